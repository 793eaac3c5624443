/* Reading the system call that a stopped thread is leaving, and sending it back in. */
#include "record/cpu/cpu.h"
#include "record/cpu/x86_64/registers.h"
#include "record/memory/memory.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum {
  RED_ZONE = 128,
  SYSCALL_SIZE = 2,
  ERESTARTNOHAND = 514 /* the kernel's own code, which debuggers see but no header has */
};

bool sprof_cpu_get_call(pid_t tid, sprof_system_call *call) {
  struct user_regs_struct r;
  if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 || (int32_t)r.orig_rax < 0)
    return false;
  bool native = r.cs == X86_LONG_MODE_SEGMENT;
  *call = (sprof_system_call){.number = native ? (int64_t)r.orig_rax : -1,
                              .result = native ? (int64_t)r.rax : (int32_t)r.rax,
                              .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                              .return_address = r.rip,
                              .free_stack = r.rsp - RED_ZONE};
  return true;
}

void sprof_cpu_restart_call(pid_t tid) {
  ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)-ERESTARTNOHAND);
}

/* The stack holds the count so far, `size`, the call's number, `then`, and the registers to
 * restore. */
static const uint8_t continuation[56] = {
    0x0f, 0x05,                         /* again: syscall */
    0x48, 0x85, 0xc0, 0x78, 0x22,       /* test rax, rax; js done: an error adds nothing */
    0x48, 0x01, 0x04, 0x24,             /* add [rsp], rax */
    0x48, 0x3b, 0x44, 0x24, 0x08,       /* cmp rax, [rsp + 8] */
    0x75, 0x17,                         /* jne done */
    0x48, 0x83, 0x4c, 0x24, 0x08, 0xff, /* or qword [rsp + 8], -1 */
    0x48, 0x8b, 0x44, 0x24, 0x10,       /* mov rax, [rsp + 16] */
    0x48, 0x8b, 0x74, 0x24, 0x18,       /* mov rsi, [rsp + 24] */
    0x48, 0x8b, 0x54, 0x24, 0x20,       /* mov rdx, [rsp + 32] */
    0xeb, 0xd7,                         /* jmp again */
    0x58, 0x48, 0x83, 0xc4, 0x20,       /* done: pop rax; add rsp, 32 */
    0x5f, 0x5e, 0x5a, 0x41, 0x5a, 0x9d, /* pop rdi, rsi, rdx, r10 and the flags */
    0x59,            /* pop rcx, where any system call leaves its return address */
    0x5c, 0xff, 0xe1 /* pop rsp; jmp rcx */
};

static bool place_continuation(pid_t tid, uint64_t address) {
  uint8_t found[sizeof continuation];
  if (!sprof_memory_peek(tid, address, found, sizeof found))
    return false;
  for (size_t i = 0; i < sizeof found; i++) {
    if (found[i] && found[i] != continuation[i])
      return false;
  }
  for (size_t i = 0; i < sizeof found; i += sizeof(long)) {
    long word;
    memcpy(&word, continuation + i, sizeof word);
    if (ptrace(PTRACE_POKETEXT, tid, address + i, word) != 0)
      return false;
  }
  return true;
}

bool sprof_cpu_continue_call(pid_t tid, const sprof_call_rest *rest, uint64_t code_end) {
  struct user_regs_struct r;
  uint64_t code = code_end - sizeof continuation;
  if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 || !place_continuation(tid, code))
    return false;
  uint64_t size = rest->size ? rest->size : UINT64_MAX;
  const uint64_t popped[] = {r.rax, size,  r.orig_rax, rest->then[0], rest->then[1], r.rdi,
                             r.rsi, r.rdx, r.r10,      r.eflags,      r.rip,         r.rsp};
  r.rsp = (rest->call.free_stack - sizeof popped) & ~UINT64_C(15);
  r.rdi = rest->call.arguments[0];
  r.rsi = rest->call.arguments[1];
  r.rdx = rest->call.arguments[2];
  r.r10 = rest->call.arguments[3];
  /* The kernel steps back to the call, or after a signal handler makes it fail. */
  r.rip = code + SYSCALL_SIZE;
  r.rax = (uint64_t)-ERESTARTNOHAND;
  return sprof_memory_poke(tid, r.rsp, popped, sizeof popped) &&
         ptrace(PTRACE_SETREGS, tid, NULL, &r) == 0;
}
