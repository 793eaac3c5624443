/* The run-ahead against its oracle: the thread itself, single-stepped. */
#include "record/cpu/x86_64/run_ahead.h"
#include "record/memory/memory.h"
#include "testing.h"

#include <Zydis/Zydis.h>
#include <math.h>
#include <regex.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

typedef void workload(uint32_t seed);

static volatile uint64_t sink;
static char text[3000];

static int compare_bytes(const void *a, const void *b) {
  return *(const char *)a - *(const char *)b;
}

static void fill_text(uint32_t seed, size_t size) {
  for (size_t i = 0; i < size; i++)
    text[i] = "abcd efg"[(seed = seed * 1103515245 + 12345) >> 29];
  text[size] = 0;
}

static void sort_and_search(uint32_t seed) {
  static char copy[sizeof text];
  fill_text(seed, 40);
  qsort(text, 40, 1, compare_bytes);
  memset(text + 40, 'x', seed % 2900);
  memmove(copy, text, 40 + seed % 2900);
  sink += strlen(copy) + strspn(text, " abc") + (strstr(text, "cd") != NULL) +
          (strrchr(text, 'e') != NULL) + (strcasecmp(text, copy + 1) > 0);
}

static void print_and_parse(uint32_t seed) {
  snprintf(text, sizeof text, "%.9g %Lf %u", seed / 7.0, seed / 3.0L, seed);
  sink += (uint64_t)strtod(text, NULL);
}

static void do_mathematics(uint32_t seed) {
  double x = seed % 1000 / 37.0 + 0.1;
  sink += sin(x) + pow(x, 1.7) + log(x) + tgamma(x) + cbrtf((float)x) + fmod(x, 0.3) > 9;
  sink += expl(x) * atanl(x) + sqrtl(x) > 99;
}

static void match_pattern(uint32_t seed) {
  static regex_t pattern;
  if (!pattern.re_nsub)
    regcomp(&pattern, "(a|b)+c.* e?f", REG_EXTENDED);
  fill_text(seed, 20);
  sink += regexec(&pattern, text, 0, NULL, 0) == 0;
}

static void compress(uint32_t seed) {
  static char packed[sizeof text];
  static ZSTD_CCtx *context;
  context = context ? context : ZSTD_createCCtx();
  fill_text(seed, 300);
  sink += ZSTD_compressCCtx(context, packed, sizeof packed, text, 300, 3);
}

static void use_atomics_and_thread_data(uint32_t seed) {
  static _Thread_local volatile uint32_t own;
  static atomic_uint shared;
  unsigned expected = seed % 4;
  own += atomic_compare_exchange_strong(&shared, &expected, seed / 4 % 4);
  if (atomic_fetch_xor(&shared, own % 2) > 1)
    sink += atomic_exchange(&shared, own % 4);
}

/* A page that does not take turns with the caller's in the table of kept pages, where it would
 * never be recalled. One at a random address sometimes does. */
static uint8_t *map_code_apart_from(workload *caller) {
  enum { PERIOD = SPROF_MEMORY_KEPT_PAGES * SPROF_PAGE_SIZE };
  uint8_t *pages =
      mmap(NULL, PERIOD, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uintptr_t distance = ((uintptr_t)caller + PERIOD / 2 - (uintptr_t)pages) % PERIOD;
  return pages + (distance - distance % SPROF_PAGE_SIZE);
}

static void rewrite_own_code(uint32_t seed) {
  static uint8_t *code;
  if (!code)
    code = map_code_apart_from(rewrite_own_code);
  /* test edi, edi; js or jns over a nop; ret */
  memcpy(code, (const uint8_t[]){0x85, 0xff, (uint8_t)(0x78 + (seed >> 9 & 1)), 1, 0x90, 0xc3}, 6);
  __asm__ volatile("lea -128(%%rsp), %%rsp; call *%0; lea 128(%%rsp), %%rsp"
                   :
                   : "r"(code), "D"(seed)
                   : "memory", "cc");
}

/* Forms that compilers seldom choose. */
static void use_rare_forms(uint32_t seed) {
  uint64_t count = seed % 5, bits[4] = {seed, 1, 2, 3}, number = seed % 256;
  char *from = text, *to = text + 1 + seed % 3;
  __asm__ volatile("jrcxz 1f; rep movsb; 1: mov $3, %%ecx; 2: loop 2b"
                   : "+c"(count), "+S"(from), "+D"(to)
                   :
                   : "memory");
  __asm__ volatile("bt %1, %0; jc 1f; btc %1, %0; 1:" : "+m"(bits) : "r"(number) : "cc");
  __asm__ volatile("lea 5(%k0,%k0,2), %w0; xchg %h0, %b0; stc; rcl $3, %0; jp 1f; bswap %0; 1:"
                   : "+Q"(number)
                   :
                   : "cc");
  sink += bits[0] + number;
}

/* The child shares our code addresses. It has warmed up, and is stopped. */
static pid_t start(workload *work) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (!child) {
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    for (uint32_t i = 0;; i++) {
      if (i == 100)
        raise(SIGSTOP);
      work(i * 2654435761U);
    }
  }
  assert_int_equal(waitpid(child, NULL, 0), child);
  return child;
}

static void finish(pid_t child, sprof_cpu *cpu) {
  sprof_cpu_free(cpu);
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
}

static uint64_t next_address(pid_t child) {
  return (uint64_t)ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), NULL);
}

/* Runs one instruction, and says whether it was a taken branch. */
static bool step(pid_t child, sprof_burst_branch *branch) {
  branch->source = next_address(child);
  const long code[] = {ptrace(PTRACE_PEEKTEXT, child, branch->source, NULL),
                       ptrace(PTRACE_PEEKTEXT, child, branch->source + sizeof(long), NULL)};
  ZydisDisassembledInstruction decoded;
  assert_true(ZYAN_SUCCESS(
      ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code, sizeof code, &decoded)));
  ZydisInstructionCategory category = decoded.info.meta.category;
  do {
    int status;
    assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WSTOPSIG(status), SIGTRAP);
    branch->target = next_address(child);
  } while (category == ZYDIS_CATEGORY_STRINGOP && branch->target == branch->source);
  return category == ZYDIS_CATEGORY_UNCOND_BR ||
         branch->target != branch->source + decoded.info.length;
}

static void assert_thread_follows(pid_t child, const sprof_cpu *cpu, const sprof_burst *burst) {
  size_t count = 0;
  sprof_burst_branch branch;
  for (size_t i = 0; i < burst->instruction_count; i++) {
    if (!step(child, &branch))
      continue;
    assert_true(count < burst->branch_count);
    assert_int_equal(burst->branches[count].source, branch.source);
    assert_int_equal(burst->branches[count++].target, branch.target);
  }
  assert_int_equal(count, burst->branch_count);
  assert_int_equal(burst->end, next_address(child));

  sprof_x86_layout layout = sprof_x86_find_layout();
  sprof_x86_registers real = {0};
  const sprof_x86_registers *ahead = sprof_x86_registers_ahead(cpu);
  assert_true(sprof_x86_read_registers(child, &layout, &real));
  assert_memory_equal(ahead->general, real.general, X86_RIP * sizeof *real.general);
  assert_memory_equal(ahead->vectors, real.vectors, sizeof real.vectors);
  assert_memory_equal(ahead->masks, real.masks, sizeof real.masks);
}

static void bursts_are_what_the_thread_then_does(void **state) {
  enum { INSTRUCTIONS = 12000 };
  static sprof_burst burst;
  workload *work = (workload *)*state;
  pid_t child = start(work);
  sprof_cpu *cpu;
  assert_null(sprof_cpu_new(&cpu));
  size_t followed = 0, bursts = 0, whole = 0;
  for (; followed < INSTRUCTIONS; followed += burst.instruction_count + 1, bursts++) {
    assert_true(sprof_cpu_run_ahead(cpu, child, (sprof_burst_plan){.branches = 32}, &burst));
    assert_thread_follows(child, cpu, &burst);
    whole += burst.is_whole;
    if (!burst.is_whole)
      step(child, &(sprof_burst_branch){0});
  }
  finish(child, cpu);
  /* Some rare forms end a burst, and there it only matters that what came before is right. */
  if (work != use_rare_forms)
    assert_in_range(bursts - whole, 0, bursts / 10);
}

/* One workload's code stays as it is, and the other's changes with each round. */
static void recalled_code_gives_the_same_burst_or_none(void **state) {
  enum { BURSTS = 300 };
  static sprof_burst burst;
  workload *work = (workload *)*state;
  pid_t child = start(work);
  sprof_cpu *cpu;
  assert_null(sprof_cpu_new(&cpu));
  size_t lost = 0;
  for (size_t i = 0; i < BURSTS; i++) {
    assert_true(sprof_cpu_run_ahead(cpu, child, (sprof_burst_plan){.branches = 5}, &burst));
    if (sprof_cpu_confirm_burst(cpu))
      assert_thread_follows(child, cpu, &burst);
    else
      lost++;
    /* The sampler may ask twice, which must not count as another burst. */
    assert_true(sprof_cpu_confirm_burst(cpu));
    step(child, &(sprof_burst_branch){0});
  }
  finish(child, cpu);
  if (work == rewrite_own_code)
    assert_in_range(lost, 1, BURSTS / 100);
  else
    assert_int_equal(lost, 0);
}

static void divide_by_zero(uint32_t seed) {
  if (seed == 100 * 2654435761U)
    __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" ::: "rax", "rcx", "rdx", "cc");
}

static void read_nowhere(uint32_t seed) {
  if (seed == 100 * 2654435761U)
    __asm__ volatile("mov 8, %%ecx" ::: "rcx");
}

static void a_burst_ends_where_the_thread_will_fault(void **state) {
  static sprof_burst burst;
  pid_t child = start((workload *)*state);
  sprof_cpu *cpu;
  assert_null(sprof_cpu_new(&cpu));
  /* raise() may have system calls left to make. */
  do {
    step(child, &(sprof_burst_branch){0});
    assert_true(sprof_cpu_run_ahead(cpu, child, (sprof_burst_plan){.branches = 1000}, &burst));
  } while (burst.after_call);
  assert_false(burst.is_whole);
  int status;
  ptrace(PTRACE_CONT, child, NULL, NULL);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WSTOPSIG(status) == SIGFPE || WSTOPSIG(status) == SIGSEGV);
  assert_int_equal(burst.end, next_address(child));
  finish(child, cpu);
}

#define WITH(test, work) {#test ": " #work, test, NULL, NULL, (void *)(work)}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH(bursts_are_what_the_thread_then_does, sort_and_search),
      WITH(bursts_are_what_the_thread_then_does, print_and_parse),
      WITH(bursts_are_what_the_thread_then_does, do_mathematics),
      WITH(bursts_are_what_the_thread_then_does, match_pattern),
      WITH(bursts_are_what_the_thread_then_does, compress),
      WITH(bursts_are_what_the_thread_then_does, use_atomics_and_thread_data),
      WITH(bursts_are_what_the_thread_then_does, rewrite_own_code),
      WITH(bursts_are_what_the_thread_then_does, use_rare_forms),
      WITH(recalled_code_gives_the_same_burst_or_none, print_and_parse),
      WITH(recalled_code_gives_the_same_burst_or_none, rewrite_own_code),
      WITH(a_burst_ends_where_the_thread_will_fault, divide_by_zero),
      WITH(a_burst_ends_where_the_thread_will_fault, read_nowhere)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
