/* Checking a file: the order of the stages, and what can be said of its format alone. */
#include "inspect/check.h"

#include "format/llvm_text.h"
#include "model/context_checksums.h"

#include <inttypes.h>

bool sprof_check_found(sprof_check *check, uint32_t severity, sprof_error *finding) {
  if (!finding)
    return false;
  finding = sprof_error_in_file(finding, check->inspector->reader->label);
  int32_t code = sprof_error_code(finding);
  if (!check->failure && (code == SPROF_ERROR_NO_MEMORY || code == SPROF_ERROR_IO)) {
    check->failure = finding;
    return true;
  }
  check->fault_count += severity == SPROF_FINDING_FAULT;
  check->warning_count += severity == SPROF_FINDING_WARNING;
  if (!check->failure)
    check->report(check->context, severity, finding);
  sprof_error_free(finding);
  return true;
}

void sprof_check_say(sprof_check *check, uint32_t severity, const sprof_section *section,
                     const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  sprof_error *finding =
      sprof_fail_va(severity == SPROF_FINDING_FAULT ? SPROF_ERROR_MALFORMED : SPROF_ERROR_LOSS,
                    format, arguments);
  va_end(arguments);
  if (section)
    finding = sprof_error_at_offset(finding, sprof_section_name(section->type), section->offset);
  sprof_check_found(check, severity, finding);
}

static bool pass_on_warning(void *context, const sprof_error *warning) {
  sprof_check *check = context;
  check->warning_count++;
  check->report(check->context, SPROF_FINDING_WARNING, warning);
  return true;
}

/* The loader's warnings are findings too. */
static sprof_error *load(sprof_check *check, sprof_profile **out) {
  sprof_reader *reader = check->inspector->reader;
  sprof_host host = reader->host;
  reader->host = (sprof_host){.size = sizeof host,
                              .threads = host.threads,
                              .on_warning = pass_on_warning,
                              .context = check};
  sprof_error *error = sprof_reader_load(reader, NULL, out);
  reader->host = host;
  return error;
}

/* One warning for each way in which LLVM would refuse or misread the text, at its first line. */
static void check_text(sprof_check *check, sprof_span text) {
  sprof_quirk_lines found[SPROF_QUIRK_COUNT];
  if (sprof_check_found(check, SPROF_FINDING_FAULT, sprof_find_text_quirks(text, found)))
    return;
  for (sprof_text_quirk quirk = SPROF_QUIRK_NONE; quirk < SPROF_QUIRK_COUNT; quirk++) {
    uint64_t count = found[quirk].count;
    if (!count)
      continue;
    sprof_error *warning =
        sprof_fail(SPROF_ERROR_LOSS, "%s (%" PRIu64 " such line%s); %s",
                   sprof_quirk_consequence(quirk), count, count == 1 ? "" : "s",
                   quirk < SPROF_QUIRK_FIRST_LASTING ? "rewrite the file with sprof convert"
                                                     : "convert the file to extbinary");
    sprof_check_found(check, SPROF_FINDING_WARNING,
                      sprof_error_at_line(warning, found[quirk].first));
  }
}

static void check_format(sprof_check *check) {
  const sprof_file_info *info = &check->inspector->info;
  if (info->format == SPROF_FORMAT_COMPACT)
    sprof_check_say(check, SPROF_FINDING_WARNING, NULL,
                    "LLVM 17 and later cannot read compact binary; rewrite it with sprof convert");
  if (info->version > SPROF_FILE_VERSION)
    sprof_check_say(check, SPROF_FINDING_WARNING, NULL,
                    "LLVM 22 and earlier refuse version %" PRIu64 "; rewrite it with sprof convert",
                    info->version);
  const sprof_section *unreleased = sprof_reader_unreleased_section(check->inspector->reader);
  if (unreleased)
    sprof_check_say(check, SPROF_FINDING_WARNING, unreleased,
                    "LLVM 23 and earlier cannot read an Eytzinger table or an MD5 symbol list; "
                    "rewrite the file with sprof convert");
  if (info->compression)
    sprof_check_say(check, SPROF_FINDING_NOTE, NULL,
                    "the compiler reads a %s file only through the sampleprof plugin",
                    info->compression);
  sprof_span text;
  if (info->format == SPROF_FORMAT_TEXT &&
      !sprof_check_found(check, SPROF_FINDING_FAULT,
                         sprof_source_view(check->inspector->reader->source, 0, info->size, &text)))
    check_text(check, text);
}

static bool stop_at_first(void *context, const sprof_error *warning) {
  (void)context;
  (void)warning;
  return false;
}

/* Under this host a call's first warning is its result. */
static sprof_host stopping_host(const sprof_check *check) {
  return (sprof_host){.size = sizeof(sprof_host),
                      .threads = check->inspector->reader->host.threads,
                      .on_warning = stop_at_first};
}

/* What is doubtful in the samples is only noted, since the file that holds them is sound. */
static void check_profile(sprof_check *check, const sprof_profile *profile) {
  sprof_host host = stopping_host(check);
  check->has_two_builds =
      sprof_check_found(check, SPROF_FINDING_NOTE, sprof_warn_of_context_checksums(profile, &host));
  sprof_check_summary(check, profile);
  sprof_check_names(check, profile);
  sprof_check_index(check, profile);
  check_format(check);
  /* More samples would not help a file that has worse to mend. */
  if (!check->is_slice && !check->fault_count && !check->warning_count)
    sprof_check_found(check, SPROF_FINDING_NOTE, sprof_profile_check_density(profile, &host, NULL));
}

sprof_error *sprof_inspector_check(sprof_inspector *inspector, sprof_finding_fn report,
                                   void *context) {
  sprof_check check = {.inspector = inspector, .report = report, .context = context};
  sprof_check_sections(&check);
  /* The loader would only repeat the first fault. */
  if (check.fault_count || check.failure)
    return check.failure;
  sprof_profile *profile;
  if (!sprof_check_found(&check, SPROF_FINDING_FAULT, load(&check, &profile))) {
    check_profile(&check, profile);
    sprof_profile_release(profile);
  }
  return check.failure;
}
