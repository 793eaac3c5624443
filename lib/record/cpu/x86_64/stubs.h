/* Instructions that only compute are not modelled: the processor runs them. Each is copied into a
 * stub, a small function that loads the registers it names from the copy, runs it, and stores what
 * it changed. Its memory operand is pointed at a buffer, so it can touch nothing else.
 *
 *     add rbx, [rdi + 8]        push rbx
 *                               mov  rbx, [registers.general + 3 * 8]
 *                               add  rbx, [operand]
 *                               mov  [registers.general + 3 * 8], rbx
 *                               pushf
 *                               pop  [registers.flags]
 *                               pop  rbx
 *                               ret
 *
 * The x87 registers and MXCSR stay in the processor for a whole burst, since no C code between the
 * stubs uses them. */
#ifndef SPROF_RECORD_CPU_X86_64_STUBS_H
#define SPROF_RECORD_CPU_X86_64_STUBS_H

#include "base/strings.h"
#include "record/cpu/x86_64/registers.h"

#include <Zydis/Zydis.h>

/* What stubs read and write. It is mapped just before them, within reach of RIP. */
typedef struct sprof_x86_state {
  sprof_x86_registers registers;
  alignas(64) uint8_t operand[X86_ZMM_SIZE];
  uint64_t own_stack;
} sprof_x86_state;

typedef void (*sprof_x86_stub)(void);

typedef struct sprof_x86_stubs {
  sprof_x86_state *state;
  uint8_t *code;
  size_t code_size;
  uint32_t vector_size;
  sprof_string_set instructions; /* without their addresses, so that many share a stub */
  SPROF_ARRAY(sprof_x86_stub) stubs;
} sprof_x86_stubs;

typedef struct sprof_x86_decoded {
  const uint8_t *bytes;
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} sprof_x86_decoded;

sprof_error *sprof_x86_stubs_init(sprof_x86_stubs *stubs, uint32_t vector_size);
void sprof_x86_stubs_free(sprof_x86_stubs *stubs);
/* A full set must be cleared, which ends the life of its stubs, before it is asked for another. */
bool sprof_x86_stubs_are_full(const sprof_x86_stubs *stubs);
void sprof_x86_stubs_clear(sprof_x86_stubs *stubs);
/* NULL if the instruction does more than compute, and without memory. */
sprof_x86_stub sprof_x86_stub_for(sprof_x86_stubs *stubs, const sprof_x86_decoded *decoded);

#endif
