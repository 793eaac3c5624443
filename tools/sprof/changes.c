/* What diff, overlap, bisect and report share. */
#include "changes.h"

#include "demangle.h"

#include <inttypes.h>
#include <stdio.h>

sprof_error *write_json(sprof_output *output, bool indented,
                        sprof_error *(*add)(json *out, const void *context), const void *context) {
  json *out = NULL;
  sprof_error *error = json_start(output, indented, &out);
  if (!error)
    error = add(out, context);
  sprof_error *late = json_finish(out);
  if (!error)
    return late;
  sprof_error_free(late);
  return error;
}

sprof_error *save_json(const char *path, sprof_error *(*add)(json *out, const void *context),
                       const void *context) {
  sprof_output *output = NULL;
  sprof_error *error = sprof_output_open(path, &output);
  if (!error)
    error = write_json(output, true, add, context);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}

void json_flags(json *out, const char *key, uint32_t flags) {
  json_begin_array(out, key);
  for (uint32_t bit = 0; sprof_profile_flag_name(bit); bit++)
    if (flags & 1U << bit)
      json_text(out, NULL, sprof_profile_flag_name(bit));
  json_end_array(out);
}

void json_location(json *out, sprof_location location, uint32_t flags) {
  json_count(out, "line", location.line);
  json_count(out, "discriminator", location.discriminator);
  json_number(out, "offset", (double)sprof_location_offset(location, flags));
}

uint64_t threshold_of(const sprof_diff *diff, uint32_t side, uint32_t cutoff) {
  return sprof_summary_threshold(sprof_diff_side_of(diff, side)->summary, cutoff);
}

void print_flag_change(const sprof_diff_side *before, const sprof_diff_side *after) {
  if (before->flags == after->flags)
    return;
  fputs("flags:", stdout);
  for (uint32_t bit = 0; sprof_profile_flag_name(bit); bit++)
    if ((before->flags ^ after->flags) & 1U << bit)
      printf(" %c%s", after->flags & 1U << bit ? '+' : '-', sprof_profile_flag_name(bit));
  putchar('\n');
}

void print_symbol_change(const sprof_diff_side *before, const sprof_diff_side *after) {
  if (before->own_symbol_count || after->own_symbol_count)
    printf("symbol list: %" PRIu32 " added, %" PRIu32 " removed\n", after->own_symbol_count,
           before->own_symbol_count);
}

const char *change_word(const sprof_change *change) {
  static const char *const words[] = {"appeared", "vanished", "heated", "cooled", "changed"};
  return words[change->kind];
}

sprof_name name_to_show(sprof_name name, bool demangled) {
  return demangled ? demangle(name) : name;
}

uint32_t compared_flags(const sprof_diff *diff) {
  return sprof_profile_flags(sprof_diff_profile(diff, SPROF_OLD)) |
         sprof_profile_flags(sprof_diff_profile(diff, SPROF_NEW));
}

void print_location(const sprof_diff *diff, sprof_location location) {
  printf("%" PRId64, sprof_location_offset(location, compared_flags(diff)));
  if (location.discriminator)
    printf(".%" PRIu32, location.discriminator);
}

void print_change_name(const sprof_diff *diff, size_t index, bool demangled) {
  uint32_t length = sprof_diff_context_length(diff, index);
  for (uint32_t position = 0; position < length; position++) {
    sprof_context_frame frame = sprof_diff_context_frame(diff, index, position);
    cli_print_name(name_to_show(frame.name, demangled));
    if (position + 1 < length) {
      putchar(':');
      print_location(diff, frame.site);
      fputs(" @ ", stdout);
    }
  }
}
