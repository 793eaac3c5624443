/* A bytecode interpreter that profiles its own dispatch, for its next build.
 *
 *   interpreter interpreter.afdo
 *   clang -O2 -gline-tables-only -fprofile-sample-use=interpreter.afdo \
 *     -Rpass=pgo-icall-prom -c interpreter.c */
#include <sampleprof/sampleprof.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct machine {
  const uint8_t *next; /* NULL once it has halted */
  uint64_t value;
  uint32_t repeats;
} machine;

/* LLVM promotes calls only to functions that it can find by name, so these are not static. */
void op_add(machine *vm) { vm->value += *vm->next++; }
void op_multiply(machine *vm) { vm->value *= *vm->next++; }
void op_fold(machine *vm) { vm->value ^= vm->value >> 17; }
void op_repeat(machine *vm) { vm->next += --vm->repeats ? -*vm->next : 1; }
void op_halt(machine *vm) { vm->next = NULL; }

enum { ADD, MULTIPLY, FOLD, REPEAT, HALT };
static void (*const handlers[])(machine *) = {op_add, op_multiply, op_fold, op_repeat, op_halt};
static const char *const names[] = {"op_add", "op_multiply", "op_fold", "op_repeat", "op_halt"};

/* A profile counts lines from the first of their function. */
enum { INTERPRET_LINE = __LINE__ + 1 };
void interpret(machine *vm, sprof_counter *entries, sprof_site *dispatch) {
  sprof_counter_add(entries, 1);
  while (vm->next) {
    uint8_t opcode = *vm->next++;
    sprof_site_add(dispatch, opcode, 1);
    handlers[opcode](vm);
  }
}
enum { DISPATCH_LINE = __LINE__ - 3 };

/* A target is any number that we can name later. Here it is the opcode. */
static bool name_handler(void *context, uint64_t opcode, sprof_name *name) {
  (void)context;
  *name = sprof_name_of(names[opcode]);
  return true;
}

static sprof_error *run_program(sprof_collector *collector) {
  sprof_name function = sprof_name_of("interpret");
  sprof_context_frame place = {function, {DISPATCH_LINE - INTERPRET_LINE, 0}};
  sprof_counter *entries = NULL;
  sprof_site *dispatch = NULL;
  sprof_error *error = sprof_collector_head(collector, function, &entries);
  if (!error)
    error = sprof_collector_site(collector, &place, 1, &dispatch);
  if (error)
    return error;

  static const uint8_t program[] = {MULTIPLY, 31, ADD,      7, MULTIPLY, 13, FOLD,
                                    MULTIPLY, 5,  MULTIPLY, 3, REPEAT,   12, HALT};
  machine vm = {.next = program, .repeats = 100000};
  interpret(&vm, entries, dispatch);

  sprof_site_target hottest = sprof_site_hottest(dispatch);
  printf("result: %" PRIu64 "\nhottest: %s, %" PRIu64 " calls\n", vm.value, names[hottest.target],
         hottest.count);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: interpreter OUTPUT\n", stderr);
    return 1;
  }
  /* The profile is partial: the functions that we do not count are not known to be cold. */
  sprof_collector_options options = {.size = sizeof options,
                                     .mode = SPROF_COLLECT_UNLOCKED,
                                     .profile_flags = SPROF_PROFILE_PARTIAL,
                                     .name_target = name_handler};
  sprof_collector *collector = NULL;
  sprof_profile *profile = NULL;
  sprof_error *error = sprof_collector_new(&options, &collector);
  if (!error)
    error = run_program(collector);
  if (!error)
    error = sprof_collector_snapshot(collector, NULL, &profile);
  if (!error)
    error = sprof_profile_save(profile, argv[1], NULL);
  sprof_profile_release(profile);
  sprof_collector_free(collector);

  if (!error)
    return 0;
  fprintf(stderr, "interpreter: %s\n", sprof_error_message(error));
  sprof_error_free(error);
  return 1;
}
