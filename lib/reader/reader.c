/* Opening a profile, and loading all or part of it. */
#include "reader/reader.h"

#include "canon/symbols.h"
#include "model/combine/each_function.h"
#include "model/select.h"
#include "model/summary.h"

#include <stdlib.h>

static sprof_error *new_reader(const char *label, const sprof_read_options *options,
                               sprof_reader **out) {
  size_t label_size = label ? strlen(label) + 1 : 0;
  sprof_reader *reader = *out = calloc(1, sizeof *reader + label_size);
  if (!reader)
    return sprof_no_memory();
  if (label)
    reader->label = memcpy(reader + 1, label, label_size);
  SPROF_TRY(sprof_options_copy(&reader->options, sizeof reader->options, options));
  reader->host = sprof_host_copy(reader->options.host);
  reader->options.host = &reader->host;
  SPROF_TRY(sprof_check_flags(reader->options.flags, 2 * SPROF_READ_GCOV_SOURCES - 1, "read"));
  if (!reader->options.max_inflated_size)
    reader->options.max_inflated_size = SPROF_DEFAULT_MAX_INFLATED;
  return NULL;
}

/* The common end of opening. With `damage`, a bad header is reported there. */
static sprof_error *finish_open(sprof_error *error, sprof_content *input, const char *label,
                                sprof_reader **out, sprof_error **damage) {
  sprof_reader *reader = *out;
  if (!error)
    error = sprof_source_new(input, &reader->options, &reader->source);
  if (!error && damage)
    *damage = sprof_error_in_file(sprof_read_layout(reader), label);
  else if (!error)
    error = sprof_read_layout(reader);
  if (error) {
    sprof_reader_free(reader);
    *out = NULL;
  }
  return sprof_error_in_file(error, label);
}

static bool copies(const sprof_reader *reader) { return reader->options.flags & SPROF_READ_COPY; }

sprof_error *sprof_reader_open_damaged(const char *path, const sprof_read_options *options,
                                       sprof_reader **out, sprof_error **damage) {
  if (damage)
    *damage = NULL;
  *out = NULL;
  SPROF_TRY(sprof_check_path(path));
  sprof_content input;
  sprof_error *error = new_reader(sprof_input_label(path), options, out);
  if (!error)
    error = sprof_input_open(path, copies(*out), &input);
  return finish_open(error, &input, sprof_input_label(path), out, damage);
}

sprof_error *sprof_reader_open(const char *path, const sprof_read_options *options,
                               sprof_reader **out) {
  return sprof_reader_open_damaged(path, options, out, NULL);
}

sprof_error *sprof_reader_open_fd(int fd, const char *label, const sprof_read_options *options,
                                  sprof_reader **out) {
  sprof_content input;
  sprof_error *error = new_reader(label, options, out);
  if (!error)
    error = sprof_input_open_fd(fd, copies(*out), &input);
  return finish_open(error, &input, label, out, NULL);
}

sprof_error *sprof_reader_open_damaged_memory(const void *bytes, size_t size, const char *label,
                                              const sprof_read_options *options, sprof_reader **out,
                                              sprof_error **damage) {
  sprof_content input = {.bytes = {bytes, size}};
  sprof_error *error = new_reader(label, options, out);
  if (!error && copies(*out) && size) {
    input.block = sprof_allocate(size, 1);
    if (input.block)
      input.bytes.data = memcpy(input.block, bytes, size);
    else
      error = sprof_no_memory();
  }
  return finish_open(error, &input, label, out, damage);
}

sprof_error *sprof_reader_open_memory(const void *bytes, size_t size, const char *label,
                                      const sprof_read_options *options, sprof_reader **out) {
  return sprof_reader_open_damaged_memory(bytes, size, label, options, out, NULL);
}

void sprof_reader_free(sprof_reader *reader) {
  if (!reader)
    return;
  sprof_profile_release(reader->whole);
  sprof_source_release(reader->source);
  free(reader->layout.sections);
  free(reader->layout.inflated);
  free(reader);
}

uint32_t sprof_reader_format(const sprof_reader *reader) { return reader->format; }
uint64_t sprof_reader_function_count(const sprof_reader *reader) { return reader->function_count; }

const sprof_section *sprof_reader_sections(const sprof_reader *reader, size_t *count) {
  *count = reader->layout.section_count;
  return reader->layout.sections;
}

/* The base has eight bits, and each pass adds six. */
uint32_t sprof_fs_pass_mask(uint32_t pass) {
  return pass < SPROF_FS_PASS_LAST ? (UINT32_C(0x100) << (6 * pass)) - 1 : 0;
}

static sprof_error *mask_function(void *context, uint32_t index, sprof_function *function,
                                  uint32_t worker, sprof_store *out) {
  (void)index;
  (void)worker;
  uint32_t mask = ((const sprof_reader *)context)->options.discriminator_mask;
  for (size_t i = 0; i < function->frames.count; i++)
    function->frames.items[i].site.discriminator &= mask;
  for (size_t i = 0; i < function->lines.count; i++)
    function->lines.items[i].location.discriminator &= mask;
  for (size_t i = 0; i < function->vtables.count; i++)
    function->vtables.items[i].location.discriminator &= mask;
  SPROF_TRY(sprof_function_tidy(function, (sprof_rules){0}, NULL));
  return sprof_store_add(out, function);
}

static bool has_mask(const sprof_reader *reader) {
  return reader->options.discriminator_mask && reader->options.discriminator_mask != UINT32_MAX;
}

/* Applies the options to a profile that has just been read, which a failure releases. */
static sprof_error *apply_options(sprof_reader *reader, sprof_profile **profile) {
  sprof_profile *read = *profile;
  if (reader->options.flags & SPROF_READ_ASSUME_FS && reader->format != SPROF_FORMAT_EXTBINARY)
    read->flags |= SPROF_PROFILE_FS;
  if (!(read->flags & SPROF_PROFILE_FS) || !has_mask(reader))
    return NULL;
  sprof_rewrite rewrite = {.edit = mask_function, .context = reader, .flags = read->flags};
  sprof_error *error = sprof_profile_rewrite(read, &rewrite, &reader->host, profile);
  if (!error && read->stored_summary)
    error = sprof_profile_store_summary(*profile, read->stored_summary);
  sprof_profile_release(read);
  return sprof_profile_deliver(*profile, error, profile);
}

/* All of the file, or with `symbols` what sprof_read_text() and sprof_read_raw() keep. */
static sprof_error *read_file(sprof_reader *reader, const sprof_symbols *symbols,
                              sprof_profile **out) {
  if (reader->format == SPROF_FORMAT_EXTBINARY)
    return sprof_read_extbinary(reader, out);
  sprof_span bytes;
  SPROF_TRY(sprof_source_view(reader->source, 0, sprof_source_size(reader->source), &bytes));
  if (reader->format == SPROF_FORMAT_TEXT)
    return sprof_read_text(reader, bytes, symbols, out);
  if (reader->format == SPROF_FORMAT_GCOV)
    return sprof_read_gcov(reader, bytes, out);
  return sprof_read_raw(reader, bytes, symbols, out);
}

/* Leaves `*out` NULL if the file must be read whole. */
static sprof_error *load_module(sprof_reader *reader, const sprof_selection *selection,
                                sprof_profile **out) {
  uint32_t *form_ids =
      sprof_allocate(sprof_symbols_forms(selection->symbols).count, sizeof *form_ids);
  sprof_profile *module = NULL;
  sprof_error *error =
      form_ids ? sprof_read_module(reader, selection, form_ids, &module) : sprof_no_memory();
  if (module)
    error = apply_options(reader, &module);
  if (module)
    error = sprof_select(module, selection, form_ids, &reader->host, out);
  sprof_profile_release(module);
  free(form_ids);
  return error;
}

/* Skipping takes a pass over the whole file, so a reader that is asked again reads it all once. A
 * mask adds counts up, and the summary of text is of those sums. */
static bool can_skip(const sprof_reader *reader, const sprof_symbols *symbols) {
  bool masks = reader->options.flags & SPROF_READ_ASSUME_FS && reader->options.discriminator_mask;
  return (reader->format == SPROF_FORMAT_RAW || (reader->format == SPROF_FORMAT_TEXT && !masks)) &&
         !reader->has_skipped && !sprof_symbols_have_guids(symbols);
}

/* Leaves `*out` NULL if the file must be read whole. */
static sprof_error *load_by_skipping(sprof_reader *reader, const sprof_selection *selection,
                                     sprof_profile **out) {
  sprof_profile *part = NULL;
  SPROF_TRY(read_file(reader, selection->symbols, &part));
  if (!part)
    return NULL;
  reader->has_skipped = true;
  SPROF_TRY(apply_options(reader, &part));
  sprof_error *error = sprof_select(part, selection, NULL, &reader->host, out);
  sprof_profile_release(part);
  return error;
}

static sprof_error *load(sprof_reader *reader, const sprof_selection *selection,
                         sprof_profile **out) {
  bool by_module = selection->symbols && !reader->whole;
  if (by_module && reader->format == SPROF_FORMAT_EXTBINARY)
    SPROF_TRY(load_module(reader, selection, out));
  else if (by_module && can_skip(reader, selection->symbols))
    SPROF_TRY(load_by_skipping(reader, selection, out));
  if (*out)
    return NULL;
  if (!reader->whole) {
    SPROF_TRY(read_file(reader, NULL, &reader->whole));
    SPROF_TRY(apply_options(reader, &reader->whole));
    reader->function_count = reader->whole->entry_count;
    /* A compiler's load of an empty slice is no surprise. */
    if (!reader->function_count && !selection->symbols)
      SPROF_TRY(sprof_reader_warn(
          reader,
          sprof_fail(SPROF_ERROR_LOSS, "the profile holds no function, and so no samples")));
  }
  return sprof_select(reader->whole, selection, NULL, &reader->host, out);
}

sprof_error *sprof_reader_load(sprof_reader *reader, const sprof_selection *selection,
                               sprof_profile **out) {
  *out = NULL;
  sprof_selection checked;
  SPROF_TRY(sprof_selection_copy(&checked, selection));
  return sprof_error_in_file(load(reader, &checked, out), reader->label);
}

sprof_error *sprof_profile_open(const char *path, const sprof_read_options *options,
                                const sprof_selection *selection, sprof_profile **out) {
  *out = NULL;
  sprof_reader *reader;
  SPROF_TRY(sprof_reader_open(path, options, &reader));
  sprof_error *error = sprof_reader_load(reader, selection, out);
  sprof_reader_free(reader);
  return error;
}

sprof_error *sprof_profile_open_unchecked(const char *path, const sprof_read_options *options,
                                          sprof_profile **out) {
  *out = NULL;
  sprof_reader *reader;
  SPROF_TRY(sprof_reader_open(path, options, &reader));
  reader->trusts_bodies = !has_mask(reader);
  sprof_error *error = read_file(reader, NULL, out);
  if (!error)
    error = apply_options(reader, out);
  sprof_reader_free(reader);
  return error;
}
