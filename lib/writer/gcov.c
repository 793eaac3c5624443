/* GCC's AutoFDO format, in the order of create_gcov: functions and call targets by name, and the
 * empty name first in the table. */
#include "format/gcov.h"
#include "model/combine/each_function.h"
#include "writer/writer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FIELD_MASK = 0xffff };

/* What one worker found in the functions. */
typedef struct findings {
  uint64_t words;
  uint64_t wide_locations;
  uint64_t odd_totals;
} findings;

typedef struct layout {
  uint32_t version;     /* 1 for "*704" too */
  uint32_t first_index; /* of name 0: 1, after the empty name, unless the profile has that */
  findings found[SPROF_MAX_THREADS];
} layout;

static bool narrow_location(sprof_location *location) {
  bool wide = (location->line | location->discriminator) > FIELD_MASK;
  location->line &= FIELD_MASK;
  location->discriminator &= FIELD_MASK;
  return wide;
}

/* Cuts locations to 16 bits a field, and counts those that had more. */
static sprof_error *narrow(sprof_function *function, uint64_t *wide_locations) {
  uint64_t wide = 0;
  for (size_t i = 0; i < function->frames.count; i++)
    wide += narrow_location(&function->frames.items[i].site);
  for (size_t i = 0; i < function->lines.count; i++)
    wide += narrow_location(&function->lines.items[i].location);
  *wide_locations += wide;
  return wide ? sprof_function_normalize(function, (sprof_rules){0}, NULL) : NULL;
}

/* Whether each total is the one that a reader works out. */
static bool totals_add_up(const sprof_function *function) {
  const sprof_frame *frames = function->frames.items;
  for (uint32_t i = 0; i < function->frames.count; i++) {
    sprof_u128 sum = 0;
    for (uint32_t j = 0; j < frames[i].line_count; j++)
      sum += function->lines.items[frames[i].first_line + j].count;
    for (uint32_t j = i + 1; j < frames[i].end; j = frames[j].end)
      sum += frames[j].total;
    if (sum != frames[i].total)
      return false;
  }
  return true;
}

static sprof_error *count_function(void *context, uint32_t index, sprof_function *function,
                                   uint32_t worker) {
  (void)index;
  findings *found = &((layout *)context)->found[worker];
  found->odd_totals += !totals_add_up(function);
  SPROF_TRY(narrow(function, &found->wide_locations));
  found->words +=
      1 + (4 * (function->frames.count + function->lines.count)) + (5 * function->targets.count);
  return NULL;
}

static sprof_error *warn_of_losses(const sprof_profile *profile, findings found,
                                   const sprof_host *host) {
  if (found.odd_totals)
    SPROF_TRY(sprof_warn(host, sprof_fail(SPROF_ERROR_LOSS,
                                          "gcov cannot hold totals: in %" PRIu64 " of %" PRIu32
                                          " functions they become the sums of the lines",
                                          found.odd_totals, profile->entry_count)));
  if (found.wide_locations)
    SPROF_TRY(sprof_warn(host, sprof_fail(SPROF_ERROR_LOSS,
                                          "gcov cannot hold discriminators or lines above 65535: "
                                          "%" PRIu64 " locations keep their low 16 bits",
                                          found.wide_locations)));
  return NULL;
}

static void put_summary(sprof_buffer *out, const sprof_summary *summary) {
  const uint64_t fields[] = {summary->total,       summary->max_count,      summary->max_head,
                             summary->count_count, summary->function_count, summary->cutoff_count};
  sprof_put_u32(out, SPROF_GCOV_TAG_SUMMARY);
  for (size_t i = 0; i < SPROF_COUNT_OF(fields); i++)
    sprof_put_u64(out, fields[i]);
  for (size_t i = 0; i < summary->cutoff_count; i++) {
    sprof_put_u32(out, (uint32_t)summary->cutoffs[i].cutoff);
    sprof_put_u64(out, summary->cutoffs[i].min_count);
    sprof_put_u64(out, summary->cutoffs[i].count);
  }
}

/* Returns the words that create_gcov would count for it. */
static uint32_t put_string(sprof_buffer *out, sprof_span text, uint32_t version) {
  uint32_t words = (uint32_t)(text.size / 4) + 1;
  sprof_put_u32(out, version >= 2 ? (uint32_t)text.size + 1 : words);
  sprof_put(out, text.data, text.size);
  sprof_put_repeat(out, 0, version >= 2 ? 1 : 4 - (text.size % 4));
  return words + 1;
}

/* Empty if the name has no source file. */
static sprof_span source_of(sprof_name name) {
  size_t start = sprof_symbol_size(name) + 1;
  return start < name.size ? (sprof_span){(const uint8_t *)name.text + start, name.size - start}
                           : (sprof_span){0};
}

static uint32_t put_name(sprof_buffer *out, sprof_name name, const sprof_string_set *files,
                         uint32_t version) {
  uint8_t digits[SPROF_DECIMAL_MAX];
  sprof_span symbol = {(const uint8_t *)name.text, sprof_symbol_size(name)};
  if (!name.text)
    symbol = (sprof_span){digits, (size_t)(sprof_write_decimal(digits, name.guid) - digits)};
  uint32_t words = put_string(out, symbol, version);
  sprof_span source = source_of(name);
  if (version >= 3)
    sprof_put_u32(out, source.size ? sprof_string_set_find(files, source) : SPROF_NONE);
  return words;
}

/* Fills `files` with the source files of the names, and writes them. */
static uint32_t put_files(sprof_buffer *out, const sprof_strings *names, sprof_string_set *files) {
  for (uint32_t id = 0; id < names->count; id++) {
    sprof_span source = source_of(sprof_names_at(names, id));
    out->failed |= source.size && sprof_string_set_intern(files, source) == SPROF_NONE;
  }
  sprof_strings table = sprof_string_set_view(files);
  uint32_t words = 0;
  sprof_put_u32(out, table.count);
  for (uint32_t i = 0; i < table.count; i++)
    words += put_string(out, sprof_strings_at(&table, i), SPROF_GCOV_LAST_VERSION);
  return words;
}

static void put_names(sprof_buffer *out, const sprof_strings *names, const layout *file) {
  sprof_put_u32(out, SPROF_GCOV_TAG_NAMES);
  size_t length_at = out->size;
  sprof_put_u32(out, 0);
  sprof_string_set files = {0};
  uint32_t words = 1 + (file->version >= 3 ? put_files(out, names, &files) : 0);
  sprof_put_u32(out, names->count + file->first_index);
  if (file->first_index)
    words += put_name(out, sprof_name_of(""), &files, file->version);
  for (uint32_t id = 0; id < names->count; id++)
    words += put_name(out, sprof_names_at(names, id), &files, file->version);
  sprof_string_set_free(&files);
  if (!out->failed)
    sprof_store32(out->data + length_at, words);
}

static void put_location(sprof_buffer *out, sprof_location location) {
  sprof_put_u32(out, location.line << 16 | location.discriminator);
}

static int compare_names(const void *a, const void *b) {
  uint32_t left = ((const sprof_target *)a)->name, right = ((const sprof_target *)b)->name;
  return (left > right) - (left < right);
}

static void put_line(sprof_buffer *out, sprof_function *function, const sprof_line *line,
                     const layout *file) {
  put_location(out, line->location);
  sprof_put_u32(out, line->target_count);
  sprof_put_u64(out, line->count);
  if (line->target_count > 1)
    qsort(&function->targets.items[line->first_target], line->target_count, sizeof(sprof_target),
          compare_names);
  for (uint32_t i = 0; i < line->target_count; i++) {
    const sprof_target *target = &function->targets.items[line->first_target + i];
    sprof_put_u32(out, SPROF_GCOV_CALL_TARGET);
    sprof_put_u64(out, target->name + file->first_index);
    sprof_put_u64(out, target->count);
  }
}

static sprof_error *put_function(void *context, uint32_t index, sprof_function *function,
                                 sprof_buffer *out) {
  (void)index;
  const layout *file = context;
  SPROF_TRY(narrow(function, &(uint64_t){0}));
  sprof_put_u64(out, function->head);
  if (file->version >= 3)
    sprof_put_u64(out, sprof_profile_timestamp(function->profile, function->key));
  for (size_t i = 0; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    if (i)
      put_location(out, frame->site);
    sprof_put_u32(out, frame->name + file->first_index);
    sprof_put_u32(out, frame->line_count);
    sprof_put_u32(out, frame->inlinee_count);
    for (uint32_t j = 0; j < frame->line_count; j++)
      put_line(out, function, &function->lines.items[frame->first_line + j], file);
  }
  return sprof_buffer_error(out);
}

static sprof_error *write_functions(const sprof_profile *profile, layout *file,
                                    const sprof_host *host, sprof_output *output) {
  sprof_profile *by_name = sprof_profile_derive(profile);
  sprof_entry *entries =
      by_name ? sprof_pool_allocate(&by_name->pool, profile->entry_count, sizeof *entries) : NULL;
  sprof_error *error = entries ? NULL : sprof_no_memory();
  if (entries) {
    by_name->entries = entries;
    for (uint32_t id = 0; id < profile->names.count; id++)
      if (profile->entry_of_key[id] != SPROF_NONE)
        *entries++ = profile->entries[profile->entry_of_key[id]];
    error = sprof_profile_print(by_name, host, put_function, file, output);
  }
  sprof_profile_release(by_name);
  return error;
}

/* Only GCC 8 and older use the working set. Each 128th takes the summary's next cutoff. */
static void put_trailer(sprof_buffer *out, const sprof_summary *summary) {
  sprof_put_u32(out, SPROF_GCOV_TAG_MODULES);
  sprof_put_u64(out, 0);
  sprof_put_u32(out, SPROF_GCOV_TAG_WORKING_SET);
  sprof_put_u32(out, 3 * SPROF_GCOV_WORKING_SET_COUNT);
  size_t next = 0;
  for (uint64_t i = 1; i <= SPROF_GCOV_WORKING_SET_COUNT; i++) {
    uint64_t share = sprof_min(i * 1000000 / SPROF_GCOV_WORKING_SET_COUNT, 999000);
    while (next + 1 < summary->cutoff_count && summary->cutoffs[next].cutoff < share)
      next++;
    sprof_cutoff cutoff = summary->cutoff_count ? summary->cutoffs[next] : (sprof_cutoff){0};
    sprof_put_u32(out, (uint32_t)sprof_min(cutoff.count, UINT32_MAX));
    sprof_put_u64(out, cutoff.min_count);
  }
}

/* Writes and frees the buffer. */
static sprof_error *flush(sprof_buffer *buffer, sprof_output *output) {
  sprof_error *error =
      buffer->failed ? sprof_no_memory() : sprof_output_write(output, buffer->data, buffer->size);
  sprof_buffer_free(buffer);
  return error;
}

sprof_error *sprof_write_gcov(const sprof_profile *profile, const sprof_write_options *options,
                              sprof_output *output) {
  layout file = {.version = options->gcov_version ? options->gcov_version : 1,
                 .first_index = !profile->names.count || sprof_strings_at(&profile->names, 0).size};
  SPROF_TRY(sprof_profile_each(profile, options->host, count_function, &file));
  findings found = {.words = 1};
  for (size_t i = 0; i < SPROF_COUNT_OF(file.found); i++) {
    found.words += file.found[i].words;
    found.wide_locations += file.found[i].wide_locations;
    found.odd_totals += file.found[i].odd_totals;
  }
  SPROF_TRY(warn_of_losses(profile, found, options->host));

  sprof_buffer header = {0}, trailer = {0};
  sprof_put_u32(&header, SPROF_GCOV_MAGIC);
  sprof_put_u32(&header, options->gcov_version ? options->gcov_version : SPROF_GCOV_STAMP_704);
  sprof_put_u32(&header, 0);
  if (file.version >= 3)
    put_summary(&header, options->summary);
  put_names(&header, &profile->names, &file);
  sprof_put_u32(&header, SPROF_GCOV_TAG_FUNCTIONS);
  sprof_put_u32(&header, (uint32_t)found.words);
  sprof_put_u32(&header, profile->entry_count);
  SPROF_TRY(flush(&header, output));
  SPROF_TRY(write_functions(profile, &file, options->host, output));
  put_trailer(&trailer, options->summary);
  return flush(&trailer, output);
}
