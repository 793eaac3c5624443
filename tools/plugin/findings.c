/* The findings of `sprof match` for one module, as the compiler's warnings. */
#include "findings.h"

#include "server.h"

#include <inttypes.h>
#include <sampleprof/io.h>
#include <sampleprof/llvm.h>
#include <sampleprof/match.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 2, 3))) static void warn(LLVMModuleRef module, const char *format,
                                                       ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message;
  if (vasprintf(&message, format, arguments) >= 0) {
    plugin_warning(module, message);
    free(message);
  }
  va_end(arguments);
}

static void warn_of_miss(LLVMModuleRef module, const sprof_miss *miss) {
  char name[4096];
  if (miss->name.text)
    sprof_escape(miss->name.text, miss->name.size, name, sizeof name);
  else
    snprintf(name, sizeof name, "%" PRIu64, miss->name.guid);
  warn(module, "sampleprof: %s loses %" PRIu64 " samples: %s%s%s", name, miss->samples,
       sprof_miss_cause_name(miss->cause), *miss->detail ? ": " : "", miss->detail);
}

/* A module is only part of the program, so it is no fault that it lacks a function. Optimizers
 * misplace a few lines in a fresh profile too. */
static bool is_finding(const sprof_miss *miss, uint64_t module_samples) {
  enum { NOISE_DIVISOR = 1000 };
  return miss->cause != SPROF_MISS_ABSENT &&
         miss->samples > (miss->cause == SPROF_MISS_LINES ? module_samples / NOISE_DIVISOR : 0);
}

static void warn_of_misses(const sprof_match *match, LLVMModuleRef module) {
  const sprof_miss *miss;
  for (size_t i = 0; (miss = sprof_match_miss(match, i)); i++)
    if (is_finding(miss, sprof_match_get_totals(match)->matched_samples))
      warn_of_miss(module, miss);
}

/* The plugin runs before the pass that adds them, except on IR that has been optimized before. */
static bool has_discriminators(const sprof_module *module) {
  for (uint32_t i = 0; i < module->function_count; i++)
    for (uint32_t j = 0; j < module->functions[i].site_count; j++)
      if (module->functions[i].sites[j].location.discriminator)
        return true;
  return false;
}

static sprof_error *match_module(const sprof_profile *whole, sprof_module module,
                                 LLVMModuleRef target) {
  module.flags |= has_discriminators(&module) ? 0 : SPROF_MODULE_NO_DISCRIMINATORS;
  sprof_program program = {.size = sizeof program,
                           .modules = &module,
                           .module_count = 1,
                           .flags = SPROF_PROGRAM_PARTIAL};
  sprof_match *match;
  sprof_error *error = sprof_match_program(whole, &program, &match);
  if (!error)
    warn_of_misses(match, target);
  sprof_match_free(match);
  return error;
}

void findings_report(sprof_reader *reader, const char *path, LLVMModuleRef module) {
  sprof_profile *whole = NULL;
  sprof_module *description = NULL;
  sprof_error *error = sprof_reader_load(reader, NULL, &whole);
  if (!error)
    error = sprof_llvm_describe(module, SPROF_DESCRIBE_SITES | SPROF_DESCRIBE_UNREAD, &description);
  if (!error)
    error = match_module(whole, *description, module);
  if (error)
    warn(module, "sampleprof: cannot match %s: %s", path, sprof_error_message(error));
  sprof_error_free(error);
  sprof_llvm_description_free(description);
  sprof_profile_release(whole);
}
