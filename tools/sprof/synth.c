/* sprof synth: a made-up profile for some modules. */
#include "commands.h"
#include "ir.h"

#include <stdlib.h>

typedef struct synth_settings {
  cli_list modules;
  uint64_t seed;
  const char *base;
  const char *output;
  uint32_t format;
  bool probes;
  bool md5;
} synth_settings;

static sprof_error *synthesize(const synth_settings *settings, const sprof_profile *base,
                               sprof_profile **out) {
  size_t count = settings->modules.count;
  sprof_module **read = (sprof_module **)calloc(count, sizeof *read);
  sprof_module *modules = calloc(count, sizeof *modules);
  sprof_error *error = read && modules ? NULL : cli_no_memory();
  bool probes = settings->probes || (base && sprof_profile_flags(base) & SPROF_PROFILE_PROBE);
  size_t done = 0;
  for (; read && modules && done < count; done++) {
    if ((error =
             ir_read(settings->modules.items[done], probes ? IR_PROBES : IR_SITES, &read[done])))
      break;
    modules[done] = *read[done];
  }
  sprof_synth_options options = {sizeof options, cli_host(), settings->seed, base};
  if (!error)
    error = sprof_synthesize(modules, count, &options, out);
  while (done--)
    ir_free(read[done]);
  free((void *)read);
  free(modules);
  return error;
}

static int run(const void *given, cli_list operands) {
  (void)operands;
  const synth_settings *settings = given;
  if (!settings->modules.count)
    return cli_report(cli_error(SPROF_ERROR_ARGUMENT, "name a module with --module=FILE"));
  if (!settings->output)
    return cli_report(cli_error(SPROF_ERROR_ARGUMENT, "name the output with -o FILE"));
  sprof_read_options reading = {.size = sizeof reading, .host = cli_host()};
  sprof_write_options writing = {.size = sizeof writing,
                                 .host = cli_host(),
                                 .format = settings->format,
                                 .flags = settings->md5 ? SPROF_WRITE_MD5 : 0};
  sprof_profile *base = NULL;
  sprof_profile *profile = NULL;
  sprof_error *error =
      settings->base ? sprof_profile_open(settings->base, &reading, NULL, &base) : NULL;
  if (!error)
    error = synthesize(settings, base, &profile);
  if (!error)
    error = sprof_profile_save(profile, settings->output, &writing);
  sprof_profile_release(profile);
  sprof_profile_release(base);
  return cli_report(error);
}

#define FIELD(name) offsetof(synth_settings, name)

static const cli_flag flags[] = {
    {"module", 0, CLI_LIST, FIELD(modules), "FILE", "A module, as bitcode or textual IR", 0},
    {"seed", 0, CLI_COUNT, FIELD(seed), "N", "Choose other counts and targets (default: 0)", 0},
    {"base", 0, CLI_TEXT, FIELD(base), "PROFILE",
     "Keep all of this profile, and add only the functions that it lacks", 0},
    {"probes", 0, CLI_SWITCH, FIELD(probes), NULL,
     "Insert pseudo-probes first, as -fpseudo-probe-for-profiling will", 0},
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Where to write the profile", 0},
    {"extbinary", 0, CLI_PICK, FIELD(format), NULL, "Write extensible binary (the default)",
     SPROF_FORMAT_EXTBINARY},
    {"text", 0, CLI_PICK, FIELD(format), NULL, "Write text", SPROF_FORMAT_TEXT},
    {"use-md5", 0, CLI_SWITCH, FIELD(md5), NULL, "Store GUIDs in place of names", 0},
    {0}};

const cli_command command_synth = {
    .name = "synth",
    .summary = "Make up a profile for a module, to test a compiler with",
    .usage = "[FLAG...] --module=FILE -o FILE",
    .description =
        "Gives each defined function counts on its real lines or probes, and each indirect call up "
        "to three of the module's address-taken functions of its type as targets. What a function "
        "gets depends only on the seed and on that function.",
    .example = "clang -O2 -gline-tables-only -Xclang -disable-llvm-passes -emit-llvm -c app.c\n"
               "sprof synth --module=app.bc --seed=7 -o app.afdo\n"
               "clang -O2 -gline-tables-only -fprofile-sample-use=app.afdo -c app.c",
    .flags = flags,
    .settings_size = sizeof(synth_settings),
    .run = run};
