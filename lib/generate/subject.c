/* The order of the steps, and how little of the binary each one needs. */
#include "generate/subject.h"

#include "generate/count/keys.h"
#include "generate/profile/attribute.h"
#include "generate/profile/finish.h"
#include "generate/timer/timer.h"

#include <inttypes.h>
#include <stdlib.h>

sprof_subject *sprof_subject_new(const char *path, const sprof_settings *settings,
                                 const sprof_host *host) {
  sprof_subject *subject = calloc(1, sizeof *subject);
  if (!subject)
    return NULL;
  subject->settings = settings;
  subject->host = host;
  if ((subject->facts.path = strdup(path)) && sprof_trie_init(&subject->counters.contexts))
    return subject;
  sprof_subject_free(subject);
  return NULL;
}

static void free_tallies(sprof_subject *subject) {
  for (size_t i = 0; i < SPROF_COUNT_OF(subject->tallies); i++) {
    sprof_tally_release(subject->tallies[i]);
    subject->tallies[i] = NULL;
  }
}

void sprof_subject_free(sprof_subject *subject) {
  if (!subject)
    return;
  free_tallies(subject);
  sprof_counters_free(&subject->counters);
  sprof_binary_free(subject->binary);
  free(subject->profiled);
  free((void *)subject->facts.path);
  free((void *)subject->facts.skipped);
  free(subject);
}

static sprof_error *check_binary(const sprof_binary *binary) {
  if (!binary->has_symbols)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "is stripped, and no debug file was found; name one with --debug-binary");
  if (binary->code.size > SPROF_MAX_CODE_SIZE)
    return sprof_fail(SPROF_ERROR_LIMIT, "its code spans more than 4 GiB");
  return NULL;
}

sprof_error *sprof_subject_open(sprof_subject *subject, const char *debug_path,
                                const char *dwp_path) {
  sprof_binary_options options = {debug_path, dwp_path, subject->settings->ignore_probes,
                                  !subject->settings->functions_from_symbols};
  SPROF_TRY(sprof_binary_open(subject->facts.path, &options, subject->host, &subject->binary));
  subject->build_id = sprof_build_id_of(subject->binary->file->build_id);
  return sprof_error_in_file(check_binary(subject->binary), subject->facts.path);
}

sprof_error *sprof_subject_check_debug_info(const sprof_subject *subject) {
  if (subject->binary->has_dwarf || subject->binary->uses_probes)
    return NULL;
  return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                    "has no debug information; compile with -gline-tables-only "
                    "-fdebug-info-for-profiling (GCC: -g), or name its debug file with "
                    "--debug-binary");
}

sprof_error *sprof_subject_skip(sprof_subject *subject, sprof_error *reason) {
  if (sprof_error_code(reason) == SPROF_ERROR_NO_MEMORY)
    return reason;
  free_tallies(subject);
  sprof_binary_free(subject->binary);
  subject->binary = NULL;
  const char *path = sprof_error_path(reason);
  bool is_own = !path || strcmp(path, subject->facts.path) == 0;
  free((void *)subject->facts.skipped);
  subject->facts.skipped = strdup(is_own ? sprof_error_cause(reason) : sprof_error_message(reason));
  sprof_error_free(reason);
  return subject->facts.skipped ? NULL : sprof_no_memory();
}

sprof_error *sprof_subject_load_functions(sprof_subject *subject) {
  if (!subject->has_functions)
    SPROF_TRY(sprof_binary_load_functions(subject->binary));
  subject->has_functions = true;
  return NULL;
}

static bool sort(sprof_counters *counters) {
  return sprof_counters_sort(&counters->ranges) && sprof_counters_sort(&counters->branches);
}

/* Adds the functions that hold any of the counted code. */
static void mark_counted(const sprof_binary *binary, const sprof_counters *counters,
                         uint64_t *functions) {
  for (size_t i = 0; i < counters->ranges.count; i++)
    sprof_binary_mark_functions(binary, counters->ranges.items[i].from,
                                counters->ranges.items[i].to, functions);
}

/* Loads the places of the subject's counters, and of `unwound` unless it is NULL. */
static sprof_error *load_places(sprof_subject *subject, const sprof_counters *unwound) {
  sprof_binary *binary = subject->binary;
  uint64_t *functions = sprof_bits_new(binary->functions.count);
  if (!functions)
    return sprof_no_memory();
  if (subject->profiled)
    memcpy(functions, subject->profiled,
           sprof_bits_words(binary->functions.count) * sizeof *functions);
  sprof_counters_mark_profiled(&subject->counters, binary, false, functions);
  mark_counted(binary, &subject->counters, functions);
  if (unwound) {
    sprof_counters_mark_profiled(unwound, binary, true, functions);
    mark_counted(binary, unwound, functions);
  }
  sprof_error *error = sprof_binary_load_places(binary, functions);
  subject->has_places = true;
  free(functions);
  return error;
}

/* Counts the ranges that suggest another build. */
static void judge_ranges(sprof_subject *subject, const sprof_counter_list *ranges) {
  const sprof_binary *binary = subject->binary;
  for (size_t i = 0; i < ranges->count; i++) {
    sprof_counter one = ranges->items[i];
    const sprof_function_range *holder = sprof_binary_range_at(binary, one.from);
    sprof_count_up(&subject->facts.ranges, one.count);
    if (!holder || one.to >= holder->end || sprof_code_kind(&binary->code, one.to) <= SPROF_PLAIN)
      sprof_count_up(&subject->facts.stray_ranges, one.count);
  }
}

static sprof_error *add_contexts(sprof_subject *subject, sprof_counters *unwound) {
  sprof_counters *counters = &subject->counters;
  counters->has_contexts = true;
  if (!sort(unwound))
    return sprof_no_memory();
  judge_ranges(subject, &unwound->ranges);
  if (subject->binary->uses_probes)
    return sprof_keys_of_probes(unwound, subject->settings, counters) ? NULL : sprof_no_memory();
  SPROF_TRY(load_places(subject, unwound));
  return sprof_keys_of_lines(unwound, subject->binary, subject->settings, counters)
             ? NULL
             : sprof_no_memory();
}

static sprof_error *check_stacks(const sprof_subject *subject, uint64_t without_stack) {
  if (!without_stack)
    return NULL;
  sprof_error *warning = sprof_fail(
      SPROF_ERROR_LOSS,
      "%" PRIu64 " samples lack the call stack that others have, and count as having no callers",
      without_stack);
  return sprof_warn(subject->host, sprof_error_in_file(warning, subject->facts.path));
}

sprof_error *sprof_subject_settle(sprof_subject *subject, bool addresses) {
  if (subject->is_settled)
    return NULL;
  SPROF_TRY(sprof_subject_load_functions(subject));
  sprof_counters *counters = &subject->counters, unwound = {0};
  uint64_t with_stack = 0, without_stack = 0, *invalid = &subject->facts.invalid_ranges;
  for (size_t i = 0; i < SPROF_COUNT_OF(subject->tallies); i++) {
    with_stack += subject->tallies[i] ? subject->tallies[i]->with_stack : 0;
    without_stack += subject->tallies[i] ? subject->tallies[i]->without_stack : 0;
  }
  bool unwinds = with_stack || counters->has_contexts, ok = sprof_trie_init(&unwound.contexts);
  for (size_t i = 0; ok && i < SPROF_COUNT_OF(subject->tallies); i++)
    if (subject->tallies[i])
      ok = (addresses ? sprof_tally_fold_addresses : sprof_tally_fold)(
          subject->tallies[i], unwinds ? &unwound : counters, invalid);
  free_tallies(subject);
  subject->facts.ranges = *invalid;
  if (!addresses)
    judge_ranges(subject, &counters->ranges);
  sprof_error *error = ok ? check_stacks(subject, unwinds ? without_stack : 0) : sprof_no_memory();
  if (!error && unwinds)
    error = add_contexts(subject, &unwound);
  sprof_counters_free(&unwound);
  subject->is_settled = true;
  if (!error && !sort(counters))
    error = sprof_no_memory();
  return error || !addresses ? error : sprof_timer_estimate(subject->binary, counters);
}

/* Gives a count of 0 to all the code of each function that ran, or of every function. */
static bool fill_zeros(sprof_subject *subject) {
  const sprof_binary *binary = subject->binary;
  sprof_counter_list *ranges = &subject->counters.ranges;
  uint64_t *ran = sprof_bits_new(binary->functions.count);
  bool ok = ran;
  if (ok)
    sprof_counters_mark_profiled(&(sprof_counters){.ranges = *ranges}, binary, false, ran);
  for (size_t i = 0; ok && i < binary->functions.count; i++) {
    sprof_binary_function function = binary->functions.items[i];
    if (!subject->settings->fill_all_functions && !sprof_bits_have(ran, i))
      continue;
    for (uint32_t j = 0; ok && j < function.extent_count; j++)
      ok = SPROF_PUSH(*ranges, (sprof_counter){.from = function.extents[j].start,
                                               .to = function.extents[j].end - 1});
  }
  free(ran);
  return ok && sprof_counters_sort(ranges);
}

/* Loads what a profile of the counters, or of the profiled functions, needs. */
static sprof_error *load(sprof_subject *subject, bool has_contexts) {
  sprof_binary *binary = subject->binary;
  subject->is_prepared = true;
  if (binary->uses_probes)
    SPROF_TRY(sprof_binary_load_probes(binary, subject->profiled));
  bool needs_sizes = has_contexts && subject->settings->preinline;
  return !subject->has_places && (!binary->uses_probes || needs_sizes) ? load_places(subject, NULL)
                                                                       : NULL;
}

static sprof_error *prepare(sprof_subject *subject) {
  const sprof_binary *binary = subject->binary;
  sprof_counters *counters = &subject->counters;
  SPROF_TRY(sprof_subject_check_debug_info(subject));
  if (!(subject->profiled = sprof_bits_new(binary->functions.count)))
    return sprof_no_memory();
  sprof_counters_mark_profiled(counters, binary, binary->uses_probes, subject->profiled);
  if (!counters->has_contexts && !fill_zeros(subject))
    return sprof_no_memory();
  SPROF_TRY(load(subject, counters->has_contexts));
  subject->facts.lacks_discriminators = !binary->uses_probes && !binary->has_discriminators;
  return NULL;
}

sprof_error *sprof_subject_profile(sprof_subject *subject, sprof_profile **out) {
  static sprof_error *(*const attribute[2][2])(sprof_draft *, const sprof_counters *,
                                               const sprof_settings *) = {
      {sprof_attribute_lines, sprof_attribute_line_contexts},
      {sprof_attribute_probes, sprof_attribute_probe_contexts}};
  const sprof_binary *binary = subject->binary;
  const sprof_counters *counters = &subject->counters;
  if (!subject->is_prepared)
    SPROF_TRY(prepare(subject));
  sprof_draft draft;
  sprof_profile *counted = NULL;
  sprof_error *error = sprof_draft_init(&draft, binary, counters->has_contexts);
  if (!error)
    error =
        attribute[binary->uses_probes][counters->has_contexts](&draft, counters, subject->settings);
  if (!error)
    error = sprof_draft_build(&draft, subject->host, &counted);
  sprof_draft_release(&draft);
  if (!error)
    error = sprof_finish(counted, binary, subject->profiled, subject->settings, subject->host, out);
  sprof_profile_release(counted);
  return error;
}

sprof_error *sprof_subject_refine(sprof_subject *subject, const sprof_profile *profile,
                                  sprof_profile **out) {
  const sprof_binary *binary = subject->binary;
  SPROF_TRY(sprof_subject_load_functions(subject));
  uint64_t *leaves = sprof_bits_new(sprof_profile_name_count(profile));
  if (!leaves || !(subject->profiled = sprof_bits_new(binary->functions.count))) {
    free(leaves);
    return sprof_no_memory();
  }
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++)
    sprof_bits_add(leaves,
                   sprof_profile_find_name(profile, sprof_profile_function_name(profile, i)));
  for (size_t i = 0; i < binary->functions.count; i++) {
    uint32_t id = sprof_profile_find_name(
        profile, sprof_binary_name(binary, binary->functions.items[i].name));
    if (id != SPROF_NONE && sprof_bits_have(leaves, id))
      sprof_bits_add(subject->profiled, i);
  }
  free(leaves);
  SPROF_TRY(load(subject, sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT));
  return sprof_finish(profile, binary, subject->profiled, subject->settings, subject->host, out);
}
