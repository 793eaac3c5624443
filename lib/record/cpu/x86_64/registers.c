/* Reading a stopped thread's registers. */
#include "record/cpu/x86_64/registers.h"

#include <cpuid.h>
#include <elf.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { XSAVE_SIZE = 4096 }; /* AVX-512 ends at 2688 */

static uint32_t xsave_offset(unsigned component) {
  unsigned size, offset, unused[2];
  __cpuid_count(0xd, component, size, offset, unused[0], unused[1]);
  return offset;
}

sprof_x86_layout sprof_x86_find_layout(void) {
  if (__builtin_cpu_supports("avx512bw"))
    return (sprof_x86_layout){X86_ZMM_SIZE, xsave_offset(2), xsave_offset(6), xsave_offset(7),
                              xsave_offset(5)};
  if (__builtin_cpu_supports("avx"))
    return (sprof_x86_layout){.vector_size = X86_YMM_SIZE, .ymm_halves = xsave_offset(2)};
  return (sprof_x86_layout){.vector_size = X86_XMM_SIZE};
}

static bool read_vectors(pid_t tid, const sprof_x86_layout *layout, sprof_x86_registers *out) {
  uint8_t saved[XSAVE_SIZE];
  struct iovec place = {saved, sizeof saved};
  long kind = layout->vector_size == X86_XMM_SIZE ? NT_PRFPREG : NT_X86_XSTATE;
  if (ptrace(PTRACE_GETREGSET, tid, kind, &place) != 0)
    return false;
  memcpy(out->floating, saved, sizeof out->floating);
  const uint8_t *xmms = saved + offsetof(struct user_fpregs_struct, xmm_space);
  for (size_t i = 0; i < 16; i++) {
    uint8_t *vector = out->vectors[i];
    memcpy(vector, xmms + i * X86_XMM_SIZE, X86_XMM_SIZE);
    if (layout->ymm_halves)
      memcpy(vector + X86_XMM_SIZE, saved + layout->ymm_halves + i * X86_XMM_SIZE, X86_XMM_SIZE);
    if (layout->zmm_halves)
      memcpy(vector + X86_YMM_SIZE, saved + layout->zmm_halves + i * X86_YMM_SIZE, X86_YMM_SIZE);
  }
  if (layout->vector_size == X86_ZMM_SIZE) {
    memcpy(&out->vectors[16], saved + layout->high_zmms, sizeof out->vectors / 2);
    memcpy(out->masks, saved + layout->masks, sizeof out->masks);
  }
  return true;
}

bool sprof_x86_read_registers(pid_t tid, const sprof_x86_layout *layout, sprof_x86_registers *out) {
  struct user_regs_struct r;
  if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 || !read_vectors(tid, layout, out)) {
    memset(out, 0, sizeof *out);
    return true;
  }
  const uint64_t general[X86_GENERAL_COUNT] = {
      r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi,     r.r8,     r.r9,
      r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip, r.fs_base, r.gs_base};
  memcpy(out->general, general, sizeof general);
  out->flags = r.eflags & (X86_ARITHMETIC | X86_DIRECTION);
  return r.cs == X86_LONG_MODE_SEGMENT;
}
