/* Instructions in the form that the run-ahead follows, each decoded once. */
#ifndef SPROF_RECORD_CPU_X86_64_DECODE_H
#define SPROF_RECORD_CPU_X86_64_DECODE_H

#include "record/cpu/x86_64/stubs.h"
#include "record/memory/memory.h"

typedef enum sprof_x86_action {
  X86_UNFORESEEABLE,
  X86_SYSTEM_CALL,
  X86_COMPUTE, /* by its stub */
  X86_NOTHING,
  X86_LOAD_ADDRESS,
  X86_PUSH,
  X86_POP,
  X86_LEAVE,
  X86_JUMP,
  X86_JUMP_IF,
  X86_JUMP_IF_NO_COUNT,
  X86_CALL,
  X86_RETURN,
  X86_COPY_STRING,
  X86_FILL_STRING,
  X86_CLEAR_UPPER_VECTORS
} sprof_x86_action;

/* It holds wherever its bytes are found. */
typedef struct sprof_x86_instruction {
  uint64_t seen_at; /* the address and the memory's code_version at which they last were */
  uint64_t seen_in;
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
  uint8_t length;
  sprof_x86_stub stub;
  /* The operand is segment + base + index * scale + displacement, or the `size` bytes there. So a
   * register, a constant and the target of a jump are all operands of size 0. */
  int32_t displacement;
  uint8_t segment, base, index, scale;
  uint8_t size;
  bool short_address;
  bool stores;
  bool repeats;
  uint8_t action;
  uint8_t width;       /* of the destination, or of a string's elements, in bytes */
  uint8_t destination; /* of LEA and POP */
  uint8_t condition;   /* of a jump, as it is encoded */
} sprof_x86_instruction;

enum { X86_CACHE_SLOTS = 1 << 20, X86_CACHE_INSTRUCTIONS = 1 << 19 };

typedef struct sprof_x86_decoder {
  ZydisDecoder zydis;
  sprof_x86_stubs stubs;
  uint32_t count;
  uint32_t slots[X86_CACHE_SLOTS]; /* by address: the latest instruction there, as its index + 1 */
  sprof_x86_instruction instructions[X86_CACHE_INSTRUCTIONS];
} sprof_x86_decoder;

/* For a zeroed decoder. */
sprof_error *sprof_x86_decoder_init(sprof_x86_decoder *decoder, uint32_t vector_size);
void sprof_x86_decoder_free(sprof_x86_decoder *decoder);
const sprof_x86_instruction *sprof_x86_decode_anew(sprof_x86_decoder *decoder, sprof_memory *memory,
                                                   uint64_t address);

/* The instruction at `address`, valid until the next call, or NULL if there is none. */
static inline const sprof_x86_instruction *
sprof_x86_decode(sprof_x86_decoder *decoder, sprof_memory *memory, uint64_t address) {
  uint32_t slot = decoder->slots[address % X86_CACHE_SLOTS];
  const sprof_x86_instruction *known = slot ? &decoder->instructions[slot - 1] : NULL;
  return known && known->seen_at == address && known->seen_in == memory->code_version
             ? known
             : sprof_x86_decode_anew(decoder, memory, address);
}

#endif
