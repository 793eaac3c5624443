/* Following a thread's next instructions on a copy of its registers and memory. Branches, the stack
 * and addresses are worked out here, and all else by the processor, through stubs. */
#include "record/cpu/x86_64/run_ahead.h"

#include "record/cpu/x86_64/decode.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  /* These two bound the time of a burst, whatever the code. */
  MAX_INSTRUCTIONS = 1 << 15,
  MAX_STRING_BYTES = 1 << 16,
  /* How far past its plan a burst may go, to end where the frame pointer can be trusted. */
  MAX_BRANCHES_TO_RETURN = 32,
  SIGNAL_STACK_SIZE = 1 << 16
};

static const int faults[] = {SIGFPE, SIGILL, SIGSEGV};

struct sprof_cpu {
  sprof_x86_layout layout;
  sprof_x86_state *state;
  size_t string_bytes_left;
  sigjmp_buf on_fault;
  struct sigaction earlier_actions[SPROF_COUNT_OF(faults)];
  stack_t earlier_stack;
  uint8_t signal_stack[SIGNAL_STACK_SIZE]; /* a stub may have the thread's stack pointer */
  sprof_memory memory;
  sprof_x86_decoder decoder;
};

/* Set while a stub runs. It faults where the thread will, as on a division by zero. */
static _Thread_local sprof_cpu *volatile in_stub __attribute__((tls_model("initial-exec")));

static void leave_stub(int signal_number) {
  sprof_cpu *cpu = in_stub;
  in_stub = NULL;
  if (cpu)
    siglongjmp(cpu->on_fault, 1);
  signal(signal_number, SIG_DFL);
}

static uint64_t address_of(const uint64_t *general, const sprof_x86_instruction *instruction) {
  uint64_t address = general[instruction->base] + general[instruction->index] * instruction->scale +
                     (uint64_t)instruction->displacement;
  return general[instruction->segment] + (instruction->short_address ? (uint32_t)address : address);
}

static bool read_operand(sprof_cpu *cpu, const sprof_x86_instruction *instruction,
                         uint64_t *value) {
  *value = address_of(cpu->state->registers.general, instruction);
  return !instruction->size || sprof_memory_load(&cpu->memory, *value, value, sizeof *value);
}

static bool push(sprof_cpu *cpu, uint64_t value) {
  uint64_t *top = &cpu->state->registers.general[X86_RSP];
  if (!sprof_memory_store(&cpu->memory, *top - sizeof value, &value, sizeof value))
    return false;
  *top -= sizeof value;
  return true;
}

static bool pop(sprof_cpu *cpu, uint64_t top, size_t destination) {
  uint64_t value, *general = cpu->state->registers.general;
  if (!sprof_memory_load(&cpu->memory, top, &value, sizeof value))
    return false;
  general[X86_RSP] = top + sizeof value;
  general[destination] = value;
  return true;
}

/* A stub has none of the marks by which a sanitizer checks the type of a function. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static bool compute(sprof_cpu *cpu, const sprof_x86_instruction *instruction) {
  uint8_t *operand = cpu->state->operand;
  uint64_t address = address_of(cpu->state->registers.general, instruction);
  /* Even a store needs the old bytes, since it may be masked. */
  if (instruction->size && !sprof_memory_load(&cpu->memory, address, operand, instruction->size))
    return false;
  in_stub = cpu;
  instruction->stub();
  in_stub = NULL;
  return !instruction->stores ||
         sprof_memory_store(&cpu->memory, address, operand, instruction->size);
}

static bool move_string(sprof_cpu *cpu, const sprof_x86_instruction *instruction) {
  uint64_t *general = cpu->state->registers.general;
  uint64_t count = instruction->repeats ? general[X86_RCX] : 1, width = instruction->width;
  if (count > cpu->string_bytes_left / width)
    return false;
  size_t size = count * width;
  cpu->string_bytes_left -= size;
  bool copies = instruction->action == X86_COPY_STRING;
  uint8_t block[256];
  /* A copy onto its own source repeats the first elements, so it must go one at a time. */
  size_t step = copies && general[X86_RDI] - general[X86_RSI] < sizeof block ? width : sizeof block;
  for (size_t i = 0; !copies && i < sizeof block; i++)
    block[i] = (uint8_t)(general[X86_RAX] >> 8 * (i & (width - 1)));
  for (size_t done = 0; done < size; done += step) {
    size_t part = size - done < step ? size - done : step;
    if ((copies && !sprof_memory_load(&cpu->memory, general[X86_RSI] + done, block, part)) ||
        !sprof_memory_store(&cpu->memory, general[X86_RDI] + done, block, part))
      return false;
  }
  general[X86_RSI] += copies ? size : 0;
  general[X86_RDI] += size;
  general[X86_RCX] -= instruction->repeats ? count : 0;
  return true;
}

/* Conditions come in pairs, of which the odd one is the opposite. */
static bool holds(uint8_t condition, uint64_t flags) {
  enum { LESS = 1 << 30 };
  static const uint32_t any_of[] = {X86_OVERFLOW, X86_CARRY,  X86_IS_ZERO, X86_CARRY | X86_IS_ZERO,
                                    X86_SIGN,     X86_PARITY, LESS,        LESS | X86_IS_ZERO};
  if (!(flags & X86_SIGN) != !(flags & X86_OVERFLOW))
    flags |= LESS;
  return ((flags & any_of[condition / 2]) != 0) != condition % 2;
}

typedef enum outcome { STUCK, WENT_ON, BRANCHED } outcome;

static outcome jump_if(sprof_cpu *cpu, const sprof_x86_instruction *instruction, bool taken) {
  if (!taken)
    return WENT_ON;
  return read_operand(cpu, instruction, &cpu->state->registers.general[X86_RIP]) ? BRANCHED : STUCK;
}

/* RIP is already past the instruction. */
static outcome execute(sprof_cpu *cpu, const sprof_x86_instruction *instruction) {
  sprof_x86_registers *registers = &cpu->state->registers;
  uint64_t value, *general = registers->general;
  switch ((sprof_x86_action)instruction->action) {
  case X86_COMPUTE:
    return compute(cpu, instruction) ? WENT_ON : STUCK;
  case X86_NOTHING:
    return WENT_ON;
  case X86_LOAD_ADDRESS:
    value = address_of(general, instruction);
    general[instruction->destination] = instruction->width == 8 ? value : (uint32_t)value;
    return WENT_ON;
  case X86_PUSH:
    return read_operand(cpu, instruction, &value) && push(cpu, value) ? WENT_ON : STUCK;
  case X86_POP:
    return pop(cpu, general[X86_RSP], instruction->destination) ? WENT_ON : STUCK;
  case X86_LEAVE:
    return pop(cpu, general[X86_RBP], X86_RBP) ? WENT_ON : STUCK;
  case X86_JUMP:
    return jump_if(cpu, instruction, true);
  case X86_JUMP_IF:
    return jump_if(cpu, instruction, holds(instruction->condition, registers->flags));
  case X86_JUMP_IF_NO_COUNT:
    return jump_if(cpu, instruction, !general[X86_RCX]);
  case X86_CALL:
    if (!read_operand(cpu, instruction, &value) || !push(cpu, general[X86_RIP]))
      return STUCK;
    general[X86_RIP] = value;
    return BRANCHED;
  case X86_RETURN:
    return pop(cpu, general[X86_RSP], X86_RIP) ? BRANCHED : STUCK;
  case X86_COPY_STRING:
  case X86_FILL_STRING:
    return move_string(cpu, instruction) ? WENT_ON : STUCK;
  case X86_CLEAR_UPPER_VECTORS:
    for (size_t i = 0; i < 16; i++)
      memset(registers->vectors[i] + X86_XMM_SIZE, 0, X86_ZMM_SIZE - X86_XMM_SIZE);
    return WENT_ON;
  case X86_SYSTEM_CALL:
  case X86_UNFORESEEABLE:
    break;
  }
  return STUCK;
}

static void follow(sprof_cpu *cpu, sprof_burst_plan plan, sprof_burst *burst) {
  uint64_t *next = &cpu->state->registers.general[X86_RIP];
  uint32_t spare = plan.call_stack ? MAX_BRANCHES_TO_RETURN : 0;
  uint32_t at_branch = 0;
  while (burst->instruction_count < MAX_INSTRUCTIONS) {
    uint64_t address = *next;
    const sprof_x86_instruction *instruction =
        sprof_x86_decode(&cpu->decoder, &cpu->memory, address);
    if (!instruction)
      return;
    *next += instruction->length;
    outcome result = execute(cpu, instruction);
    if (result == STUCK) {
      burst->after_call = instruction->action == X86_SYSTEM_CALL ? *next : 0;
      return;
    }
    burst->instruction_count++;
    burst->end = *next;
    if (result == WENT_ON)
      continue;
    burst->branches[burst->branch_count++] = (sprof_burst_branch){address, *next};
    burst->reach = at_branch;
    at_branch = burst->instruction_count;
    burst->is_whole =
        burst->branch_count == SPROF_RECORD_MAX_BRANCHES ||
        (burst->branch_count >= plan.branches && burst->instruction_count >= plan.instructions);
    /* A function that has made a call has also made its frame. */
    if (burst->branch_count == SPROF_RECORD_MAX_BRANCHES ||
        (burst->is_whole && (instruction->action == X86_RETURN || !spare--)))
      return;
  }
}

static __attribute__((noinline)) void load_floating(const uint8_t *saved) {
  __asm__ volatile("fxrstor64 (%0)"
                   :
                   : "r"(saved)
                   : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                     "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

static void follow_until_fault(sprof_cpu *cpu, sprof_burst_plan plan, sprof_burst *burst) {
  alignas(16) uint8_t own[X86_FXSAVE_SIZE];
  __asm__ volatile("fxsave64 %0" : "=m"(own));
  load_floating(cpu->state->registers.floating);
  if (!sigsetjmp(cpu->on_fault, 0))
    follow(cpu, plan, burst);
  load_floating(own);
}

static void walk_frames(sprof_cpu *cpu, sprof_burst *burst) {
  const uint64_t *general = cpu->state->registers.general;
  struct {
    uint64_t outer;
    uint64_t return_address;
  } frame;
  burst->frames[burst->frame_count++] = burst->end;
  for (uint64_t at = general[X86_RBP], floor = general[X86_RSP];
       burst->frame_count < SPROF_BURST_MAX_FRAMES && at >= floor &&
       sprof_memory_load(&cpu->memory, at, &frame, sizeof frame) && frame.return_address;
       floor = at + sizeof frame, at = frame.outer)
    burst->frames[burst->frame_count++] = frame.return_address;
}

bool sprof_cpu_run_ahead(sprof_cpu *cpu, pid_t tid, sprof_burst_plan plan, sprof_burst *burst) {
  sprof_x86_registers *registers = &cpu->state->registers;
  burst->instruction_count = burst->branch_count = burst->frame_count = burst->reach = 0;
  burst->after_call = 0;
  burst->is_whole = false;
  if (!sprof_x86_read_registers(tid, &cpu->layout, registers))
    return false;
  burst->end = registers->general[X86_RIP];
  sprof_memory_reset(&cpu->memory, tid, plan.vdso);
  cpu->string_bytes_left = MAX_STRING_BYTES;
  if (!(registers->flags & X86_DIRECTION))
    follow_until_fault(cpu, plan, burst);
  if (plan.call_stack)
    walk_frames(cpu, burst);
  return true;
}

bool sprof_cpu_confirm_burst(sprof_cpu *cpu) { return sprof_memory_confirm(&cpu->memory); }

const sprof_x86_registers *sprof_x86_registers_ahead(const sprof_cpu *cpu) {
  return &cpu->state->registers;
}

sprof_error *sprof_cpu_new(sprof_cpu **out) {
  *out = NULL;
  sprof_cpu *cpu =
      mmap(NULL, sizeof *cpu, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (cpu == MAP_FAILED)
    return sprof_no_memory();
  cpu->layout = sprof_x86_find_layout();
  sprof_error *error = sprof_x86_decoder_init(&cpu->decoder, cpu->layout.vector_size);
  if (error) {
    munmap(cpu, sizeof *cpu);
    return error;
  }
  cpu->state = cpu->decoder.stubs.state;
  stack_t stack = {.ss_sp = cpu->signal_stack, .ss_size = sizeof cpu->signal_stack};
  sigaltstack(&stack, &cpu->earlier_stack);
  struct sigaction action = {.sa_handler = leave_stub, .sa_flags = SA_ONSTACK | SA_NODEFER};
  sigset_t handled;
  sigemptyset(&handled);
  for (size_t i = 0; i < SPROF_COUNT_OF(faults); i++) {
    sigaction(faults[i], &action, &cpu->earlier_actions[i]);
    sigaddset(&handled, faults[i]);
  }
  sigprocmask(SIG_UNBLOCK, &handled, NULL);
  *out = cpu;
  return NULL;
}

void sprof_cpu_free(sprof_cpu *cpu) {
  if (!cpu)
    return;
  for (size_t i = 0; i < SPROF_COUNT_OF(faults); i++)
    sigaction(faults[i], &cpu->earlier_actions[i], NULL);
  sigaltstack(&cpu->earlier_stack, NULL);
  sprof_x86_decoder_free(&cpu->decoder);
  munmap(cpu, sizeof *cpu);
}
