/* Where a binary's instructions start, and their lengths and kinds, as llvm-profgen sees them: the
 * executable sections but .plt are cut at every symbol, and each piece is decoded from its start.
 *
 * A piece is decoded when it is first asked about. No query fails, and threads may share them. */
#ifndef SPROF_GENERATE_BINARY_CODE_H
#define SPROF_GENERATE_BINARY_CODE_H

#include "base/sort.h"
#include "debuginfo/elf_file.h"

#include <stdatomic.h>

typedef enum sprof_instruction_kind {
  SPROF_NOT_CODE, /* no instruction starts here */
  SPROF_PLAIN,
  SPROF_CONDITIONAL_JUMP,
  SPROF_INDIRECT_JUMP,
  /* The rest are barriers: execution never falls through one without a branch record. */
  SPROF_JUMP,
  SPROF_CALL, /* direct or not */
  SPROF_RETURN
} sprof_instruction_kind;

typedef struct sprof_code_piece {
  uint64_t start;
  uint64_t end;
  sprof_span bytes; /* up to the end of the section, since the last instruction may overrun */
} sprof_code_piece;

/* Those of executable sections, by address: that, then the index in the symbol table. */
typedef SPROF_ARRAY(sprof_pair) sprof_code_symbols;

typedef struct sprof_code {
  uint64_t start;
  uint64_t size;
  /* One for each byte from `start`: 0 until it is decoded, then 0x80 | kind << 4 | length. */
  _Atomic uint8_t *marks;
  SPROF_ARRAY(sprof_code_piece) pieces; /* ascending */
  sprof_code_symbols symbols;
  uint16_t machine;
} sprof_code;

/* `code` borrows the file's bytes. */
sprof_error *sprof_code_init(sprof_code *code, const sprof_elf *file, const sprof_elf *symbols);
void sprof_code_free(sprof_code *code);

/* Decodes the piece around an address in [start, start + size), and returns its mark. */
uint8_t sprof_code_decode(const sprof_code *code, uint64_t address);

SPROF_INLINE uint8_t sprof_code_mark(const sprof_code *code, uint64_t address) {
  uint64_t offset = address - code->start;
  if (offset >= code->size)
    return 0;
  uint8_t mark = atomic_load_explicit(&code->marks[offset], memory_order_relaxed);
  return SPROF_LIKELY(mark) ? mark : sprof_code_decode(code, address);
}

SPROF_INLINE sprof_instruction_kind sprof_code_kind(const sprof_code *code, uint64_t address) {
  return (sprof_instruction_kind)(sprof_code_mark(code, address) >> 4 & 7);
}

/* 0 if no instruction starts at the address. */
SPROF_INLINE uint32_t sprof_code_length(const sprof_code *code, uint64_t address) {
  return sprof_code_mark(code, address) & 15U;
}

/* The first instruction at or after an address, the first after it and the last before it. Each
 * steps over gaps, and gives SPROF_NO_ADDRESS if there is none. */
uint64_t sprof_code_from(const sprof_code *code, uint64_t address);
static inline uint64_t sprof_code_next(const sprof_code *code, uint64_t address) {
  uint64_t next = address + sprof_max(sprof_code_length(code, address), 1);
  return sprof_code_length(code, next) ? next : sprof_code_from(code, next);
}
uint64_t sprof_code_previous(const sprof_code *code, uint64_t address);

/* The instruction before the one at `address` if that is a call, or SPROF_NO_ADDRESS. */
uint64_t sprof_code_call_before(const sprof_code *code, uint64_t address);
/* Whether `first` and `last` are instructions, in order, with no barrier before `last`. */
bool sprof_code_runs_through(const sprof_code *code, uint64_t first, uint64_t last);
/* Where a direct call or jump, conditional or not, leads. SPROF_NO_ADDRESS for anything else. */
uint64_t sprof_code_target(const sprof_code *code, uint64_t address);
/* Whether an instruction is one that fills the room before an aligned address. */
bool sprof_code_is_padding(const sprof_code *code, uint64_t address);

#endif
