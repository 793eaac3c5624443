/* A thread's registers, as the run-ahead keeps them. */
#ifndef SPROF_RECORD_CPU_X86_64_REGISTERS_H
#define SPROF_RECORD_CPU_X86_64_REGISTERS_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Places in `general`. The first sixteen are in the order of their encoding. The rest can be parts
 * of an address. */
enum {
  X86_RAX = 0,
  X86_RCX = 1,
  X86_RSP = 4,
  X86_RBP = 5,
  X86_RSI = 6,
  X86_RDI = 7,
  X86_RIP = 16,
  X86_FS = 17,
  X86_GS = 18,
  X86_ZERO = 19,
  X86_GENERAL_COUNT = 20
};

enum {
  X86_CARRY = 0x1,
  X86_PARITY = 0x4,
  X86_ADJUST = 0x10,
  X86_IS_ZERO = 0x40,
  X86_SIGN = 0x80,
  X86_DIRECTION = 0x400,
  X86_OVERFLOW = 0x800,
  X86_ARITHMETIC = X86_CARRY | X86_PARITY | X86_ADJUST | X86_IS_ZERO | X86_SIGN | X86_OVERFLOW
};

enum { X86_LONG_MODE_SEGMENT = 0x33 };
enum { X86_XMM_SIZE = 16, X86_YMM_SIZE = 32, X86_ZMM_SIZE = 64, X86_FXSAVE_SIZE = 512 };

typedef struct sprof_x86_registers {
  alignas(64) uint8_t vectors[32][X86_ZMM_SIZE];
  uint8_t floating[X86_FXSAVE_SIZE]; /* the x87 registers and MXCSR, for FXRSTOR */
  uint64_t general[X86_GENERAL_COUNT];
  uint64_t masks[8];
  uint64_t flags;
} sprof_x86_registers;

/* The size of this machine's vectors, and where ptrace puts their parts. */
typedef struct sprof_x86_layout {
  uint32_t vector_size;
  uint32_t ymm_halves;
  uint32_t zmm_halves;
  uint32_t high_zmms;
  uint32_t masks;
} sprof_x86_layout;

sprof_x86_layout sprof_x86_find_layout(void);
/* False for a 32-bit thread. One that has just been killed gives zeros. */
bool sprof_x86_read_registers(pid_t tid, const sprof_x86_layout *layout, sprof_x86_registers *out);

#endif
