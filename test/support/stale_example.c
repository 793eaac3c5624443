/* What a binary's DWARF would say of the example. */
#include "stale_example.h"

#include <string.h>

#define NAME(text) {text, sizeof(text) - 1, 0}
#define LINES(lines) lines, sizeof(lines) / sizeof *(lines)

enum { WORK_C, STEP_INC, OTHER_C };
enum { PUT, SPARE, OTHER_SPARE, TWICE, WORK, FUNCTION_COUNT };

static const sprof_source_file files[] = {{"/app/src/work.c", "/app", NULL},
                                          {"/app/src/step.inc", "/app", NULL},
                                          {"/app/lib/work.c", "/app", NULL}};

static const sprof_source_line put[] = {{{1, 0}, OTHER_C, 5, SPROF_NONE, 0}};
static const sprof_source_line spare[] = {{{1, 0}, WORK_C, 14, SPROF_NONE, 0},
                                          {{2, 0}, WORK_C, 15, SPROF_NONE, 0}};
static const sprof_source_line other_spare[] = {{{1, 0}, OTHER_C, 2, SPROF_NONE, 0}};
static const sprof_source_line twice[] = {{{1, 0}, WORK_C, 3, SPROF_NONE, 0},
                                          {{2, 0}, WORK_C, 4, SPROF_NONE, 0}};
static const sprof_source_line work[] = {{{1, 0}, WORK_C, 7, SPROF_NONE, 0},
                                         {{2, 0}, WORK_C, 8, SPROF_NONE, 0},
                                         {{3, 2}, WORK_C, 9, TWICE, SPROF_SOURCE_LINE_INLINED},
                                         {{5, 0}, WORK_C, 11, SPROF_NONE, 0},
                                         {{15, 0}, STEP_INC, 21, SPROF_NONE, 0},
                                         {{65530, 0}, WORK_C, 0, SPROF_NONE, 0}};

static const sprof_source_function functions[] = {
    {NAME("_Z3puti"), OTHER_C, 4, SPROF_SOURCE_OUT_OF_LINE, SPROF_NONE, LINES(put)},
    {NAME("spare"), WORK_C, 13, SPROF_SOURCE_OUT_OF_LINE, OTHER_SPARE, LINES(spare)},
    {NAME("spare"), OTHER_C, 1, SPROF_SOURCE_OUT_OF_LINE, SPROF_NONE, LINES(other_spare)},
    {NAME("twice"), WORK_C, 2, SPROF_SOURCE_INLINED, SPROF_NONE, LINES(twice)},
    {NAME("work"), WORK_C, 6, SPROF_SOURCE_OUT_OF_LINE, SPROF_NONE, LINES(work)}};

const char *stale_example_profile(bool has_contexts) {
  return has_contexts ? "[work:3.2 @ twice]:500:1\n 1: 300\n 2: 200\n"
                        "[work:2 @ _Z3puti]:9:9\n 1: 9\n[work]:100:1\n 1: 100\n"
                      : "work:1010:1\n 1: 100 _Z3puti:90 spare:10\n 2: 200\n 5: 50\n 15: 150\n"
                        " 65530: 10\n 3.2: twice:500\n  1: 300\n  2: 200\n"
                        "spare:30:1\n 1: 10\n 2: 20\n_Z3puti:9:9\n 1: 9\n";
}

static size_t base_name(void *context, const char *mangled, size_t size, char *out,
                        size_t capacity) {
  (void)context;
  if (size < 4 || !capacity || mangled[0] != '_')
    return 0;
  *out = mangled[3];
  return 1;
}

sprof_error *stale_example_refresh(const sprof_profile *profile, const char *diff, size_t size,
                                   bool has_program, sprof_refresh **out) {
  static const sprof_sources sources = {"app", files, functions, 3, FUNCTION_COUNT, 0, 0};
  static const sprof_module_frame frame = {.name = NAME("work"), .parent = SPROF_NONE};
  static const sprof_module_site call = {
      .callee = NAME("twice"), .location = {3, 4}, .kind = SPROF_SITE_CALL};
  static const sprof_module_function later[] = {{NAME("work"), &frame, &call, 1, 1, 0, 0},
                                                {.name = NAME("twice")},
                                                {.name = NAME("_Z3putl")}};
  static const sprof_module module = {later, 3, 0};
  sprof_program program = {sizeof program, &module, 1, .base_name = base_name};
  static const sprof_source_line start[] = {{{3, 0}, WORK_C, 9, SPROF_NONE, 0}},
                                 rest[] = {{{4, 0}, WORK_C, 15, SPROF_NONE, 0}};
  static const sprof_source_function parts[] = {
      {NAME("start"), WORK_C, 6, SPROF_SOURCE_OUT_OF_LINE, SPROF_NONE, LINES(start)},
      {NAME("work"), WORK_C, 11, SPROF_SOURCE_OUT_OF_LINE, SPROF_NONE, LINES(rest)}};
  static const sprof_sources split = {"later", files, parts, 1, 2, 0, 0}, *const of_module = &split;
  program.sources = size && memmem(diff, size, "start", 5) ? &of_module : NULL;
  sprof_patch *patch;
  *out = NULL;
  sprof_error *error = sprof_patch_parse(diff, size, NULL, &patch);
  sprof_refresh_options options = {.size = sizeof options,
                                   .profiled = &sources,
                                   .patch = patch,
                                   .program = has_program ? &program : NULL};
  if (!error)
    error = sprof_refresh_new(profile, &options, out);
  sprof_patch_free(patch);
  return error;
}
