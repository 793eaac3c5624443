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

/* A module sees only its own part of the program, so the functions that it lacks are one line. */
static void warn_of_misses(const sprof_match *match, const char *path, LLVMModuleRef module) {
  uint64_t absent = 0;
  const sprof_miss *miss;
  for (size_t i = 0; (miss = sprof_match_miss(match, i)); i++) {
    if (miss->cause == SPROF_MISS_ABSENT)
      absent++;
    else
      warn_of_miss(module, miss);
  }
  const sprof_match_totals *totals = sprof_match_get_totals(match);
  if (totals->matched_samples < totals->samples || totals->matched_functions < totals->functions)
    warn(module,
         "sampleprof: %s: %" PRIu64 " of %" PRIu64 " samples and %" PRIu64 " of %" PRIu64
         " functions match; %" PRIu64 " are not in this module",
         path, totals->matched_samples, totals->samples, totals->matched_functions,
         totals->functions, absent);
}

void findings_report(sprof_reader *reader, const char *path, LLVMModuleRef module) {
  sprof_profile *whole = NULL;
  sprof_module *description = NULL;
  sprof_match *match = NULL;
  sprof_error *error = sprof_reader_load(reader, NULL, &whole);
  if (!error)
    error = sprof_llvm_describe(module, SPROF_DESCRIBE_SITES, &description);
  if (!error)
    error = sprof_match_new(whole, description, 1, &match);
  if (error)
    warn(module, "sampleprof: cannot match: %s", sprof_error_message(error));
  else
    warn_of_misses(match, path, module);
  sprof_error_free(error);
  sprof_match_free(match);
  sprof_llvm_description_free(description);
  sprof_profile_release(whole);
}
