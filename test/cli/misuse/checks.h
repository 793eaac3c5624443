/* What the generated program is made of. Each case runs in a process of its own, so that a crash
 * names its function, and so that nothing need be freed. */
#include <fcntl.h>
#include <sampleprof/sampleprof.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNKNOWN_FLAG = 1 << 30, PAST_ALL_FIXTURES = 100 };

static int failures;

static void give_up(const char *why) {
  fprintf(stderr, "%s\n", why);
  _exit(1);
}

#define CASE(label, ...)                                                                           \
  do {                                                                                             \
    int status = 1;                                                                                \
    if (fork() == 0) {                                                                             \
      __VA_ARGS__;                                                                                 \
      _exit(0);                                                                                    \
    }                                                                                              \
    wait(&status);                                                                                 \
    failures += status != 0;                                                                       \
    dprintf(status ? STDERR_FILENO : STDOUT_FILENO, "%s %s\n", status ? "FAILED" : "ok", label);   \
  } while (0)

static void must(sprof_error *error) {
  if (error)
    give_up(sprof_error_message(error));
}

#define MADE(type, ...)                                                                            \
  ({                                                                                               \
    type *out;                                                                                     \
    must(__VA_ARGS__);                                                                             \
    out;                                                                                           \
  })

static sprof_profile *profile(void) {
  return MADE(sprof_profile, sprof_profile_open("first.afdo", NULL, NULL, &out));
}

static sprof_function *decoded(void) {
  sprof_function *function = MADE(sprof_function, sprof_function_new(&out));
  must(sprof_profile_decode(profile(), 0, function));
  return function;
}

static sprof_symbols *symbols(void) {
  sprof_symbols *map = MADE(sprof_symbols, sprof_symbols_new(&out));
  must(sprof_symbols_add(map, &(sprof_symbol){.name = sprof_name_of("main")}));
  return map;
}

static void ignore_guid(void *context, uint64_t guid) {}
static void ignore_record(void *context, const sprof_record *record) {}
static void ignore_finding(void *context, uint32_t severity, const sprof_error *finding) {}

static int32_t code_of(const sprof_error *error) { return error ? sprof_error_code(error) : 0; }

/* The sound call shows that the misuse is what is refused. */
static void expect_refusal(int32_t code, sprof_error *sound, sprof_error *misused) {
  if (code_of(sound) == code)
    must(sound);
  if (code_of(misused) != code)
    give_up(misused ? sprof_error_message(misused) : "it is accepted");
}

static bool is_refusal(sprof_error *error) { return code_of(error) == SPROF_ERROR_ARGUMENT; }
static bool is_null(const void *pointer) { return !pointer; }
static bool is_none(uint64_t number) { return !number || number == SPROF_NONE; }
static bool is_empty(sprof_name name) { return !name.size && !name.guid; }
static bool is_no_frame(sprof_context_frame frame) { return is_empty(frame.name); }
static bool is_no_symbol(sprof_symbol symbol) { return is_empty(symbol.name); }
static bool is_nowhere(sprof_position position) { return position.file == SPROF_NONE; }

#define IS_NOTHING(result)                                                                         \
  _Generic((result),                                                                               \
      sprof_error *: is_refusal,                                                                   \
      uint32_t: is_none,                                                                           \
      uint64_t: is_none,                                                                           \
      sprof_name: is_empty,                                                                        \
      sprof_context_frame: is_no_frame,                                                            \
      sprof_symbol: is_no_symbol,                                                                  \
      sprof_position: is_nowhere,                                                                  \
      default: is_null)(result)

/* Tries each `number` up to one past the end, wherever that is, and then the largest. */
#define SURVIVES(type, ...)                                                                        \
  for (type number = PAST_ALL_FIXTURES; number != (type) - 3; number--)                            \
  (void)(__VA_ARGS__)

#define IS_HARMLESS(type, ...)                                                                     \
  for (type number = PAST_ALL_FIXTURES; number != (type) - 3; number--)                            \
    if (!IS_NOTHING(__VA_ARGS__) && number >= PAST_ALL_FIXTURES)                                   \
  give_up("it gives something")

static bool hear_warning(void *context, const sprof_error *warning) { return ++*(int *)context; }
static void hear_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
  ++*(int *)context;
}

/* A `host` without its size hears as much as one with it, and gets the same result. */
#define IS_HEARD_ALIKE(...)                                                                        \
  int heard[2] = {0};                                                                              \
  int32_t codes[2];                                                                                \
  for (size_t i = 0; i < 2; i++) {                                                                 \
    const sprof_host *host =                                                                       \
        &(sprof_host){i * sizeof *host, 1, hear_warning, hear_progress, &heard[i]};                \
    codes[i] = code_of(__VA_ARGS__);                                                               \
  }                                                                                                \
  if (heard[0] != heard[1] || codes[0] != codes[1])                                                \
  give_up("it makes a difference")
