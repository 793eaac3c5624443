/* What a report says of a profile as a whole. */
#include "facts.h"

#include "changes.h"
#include "values.h"

#include <string.h>

static void add_summary(json *out, const sprof_summary *summary) {
  add_count(out, "counts", summary->count_count);
  add_count(out, "max_count", summary->max_count);
  add_count(out, "hot", sprof_summary_threshold(summary, SPROF_CUTOFF_HOT));
  add_count(out, "cold", sprof_summary_threshold(summary, SPROF_CUTOFF_COLD));
  json_begin_array(out, "cutoffs");
  for (size_t i = 0; i < summary->cutoff_count; i++) {
    json_begin_object(out, NULL);
    json_count(out, "cutoff", summary->cutoffs[i].cutoff);
    add_count(out, "min_count", summary->cutoffs[i].min_count);
    add_count(out, "count", summary->cutoffs[i].count);
    json_end_object(out);
  }
  json_end_array(out);
}

static void add_sections(json *out, const sprof_reader *reader) {
  size_t count = 0;
  const sprof_section *sections = sprof_reader_sections(reader, &count);
  json_begin_array(out, "sections");
  for (size_t i = 0; i < count; i++) {
    json_begin_object(out, NULL);
    json_text(out, "name", sprof_section_name(sections[i].type));
    json_count(out, "size", sections[i].size);
    json_end_object(out);
  }
  json_end_array(out);
}

sprof_error *add_facts(json *out, const char *key, const report_input *input,
                       const sprof_profile *shown) {
  if (!input->path) {
    json_text(out, key, NULL);
    return NULL;
  }
  const sprof_summary *summary = NULL;
  sprof_error *error = sprof_profile_summary(input->profile, &summary);
  if (error)
    return error;
  json_begin_object(out, key);
  json_text(out, "path", strcmp(input->path, "-") == 0 ? "standard input" : input->path);
  json_text(out, "format", sprof_format_name(sprof_reader_format(input->reader)));
  json_flags(out, "flags", sprof_profile_flags(input->profile));
  add_count(out, "samples", sprof_profile_total_samples(shown));
  add_count(out, "functions", sprof_profile_function_count(shown));
  add_count(out, "symbols", sprof_profile_symbol_count(input->profile));
  add_summary(out, summary);
  add_sections(out, input->reader);
  json_end_object(out);
  return NULL;
}
