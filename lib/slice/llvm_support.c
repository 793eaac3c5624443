/* Which files LLVM reads as this library does, and handing it the others in a form that it does. */
#include "format/extbinary.h"
#include "format/llvm_text.h"
#include "reader/reader.h"
#include "slice/slicer.h"

static sprof_error *support_of_text(sprof_span text, uint32_t *out) {
  sprof_quirk_lines found[SPROF_QUIRK_COUNT];
  SPROF_TRY(sprof_find_text_quirks(text, found));
  for (size_t quirk = 0; quirk < SPROF_QUIRK_COUNT; quirk++)
    if (found[quirk].count)
      *out =
          quirk < SPROF_QUIRK_FIRST_IRREGULAR ? SPROF_LLVM_NEEDS_TIDYING : SPROF_LLVM_MAY_MISREAD;
  return NULL;
}

static sprof_error *view_whole(sprof_reader *reader, sprof_span *out) {
  return sprof_error_in_file(
      sprof_source_view(reader->source, 0, sprof_source_size(reader->source), out), reader->label);
}

/* As sprof_reader_llvm_support(), once any compression of the whole file is taken off. */
static sprof_error *support_of_content(sprof_reader *reader, uint32_t *out) {
  /* Some writers put the stamp that LLVM reads on a later layout, which has another first tag. */
  static const char gcov_start[] = "adcg*704\0\0\0\0\0\0\0\xaa";
  bool is_unread = reader->format == SPROF_FORMAT_COMPACT ||
                   reader->layout.version > SPROF_FILE_VERSION ||
                   sprof_reader_unreleased_section(reader);
  *out = is_unread ? SPROF_LLVM_CANNOT_READ : SPROF_LLVM_READS_ALIKE;
  if (reader->format != SPROF_FORMAT_TEXT && reader->format != SPROF_FORMAT_GCOV)
    return NULL;
  sprof_span bytes;
  SPROF_TRY(view_whole(reader, &bytes));
  if (reader->format == SPROF_FORMAT_TEXT)
    return support_of_text(bytes, out);
  if (bytes.size < sizeof gcov_start || memcmp(bytes.data, gcov_start, sizeof gcov_start - 1) != 0)
    *out = SPROF_LLVM_CANNOT_READ;
  return NULL;
}

/* Whether a section has `flag`. Type 0 stands for any. */
static bool has_flag(const sprof_reader *reader, uint64_t type, uint64_t flag) {
  for (size_t i = 0; i < reader->layout.section_count; i++)
    if ((!type || reader->layout.sections[i].type == type) &&
        reader->layout.sections[i].flags & flag)
      return true;
  return false;
}

sprof_error *sprof_reader_llvm_support(sprof_reader *reader, const sprof_profile *loaded,
                                       uint32_t *out) {
  *out = SPROF_LLVM_CANNOT_READ;
  if (sprof_source_compression(reader->source))
    return NULL;
  SPROF_TRY(support_of_content(reader, out));
  /* llvm-profdata turns GUIDs into such names, which then match no function. */
  if (*out == SPROF_LLVM_READS_ALIKE && loaded && loaded->flags & SPROF_PROFILE_MD5 &&
      !has_flag(reader, SPROF_SECTION_NAMES, SPROF_NAMES_MD5 | SPROF_NAMES_FIXED))
    *out = SPROF_LLVM_MAY_MISREAD;
  return NULL;
}

/* LLVM loads all of raw binary, as it does of gcov. It takes GUIDs from extbinary alone. */
static uint32_t closest_format(const sprof_reader *reader, const sprof_profile *whole) {
  if (reader->format == SPROF_FORMAT_EXTBINARY || whole->flags & SPROF_PROFILE_MD5)
    return SPROF_FORMAT_EXTBINARY;
  return reader->format == SPROF_FORMAT_TEXT ? SPROF_FORMAT_TEXT : SPROF_FORMAT_RAW;
}

/* `part`, which may be NULL, gives the symbol list. */
static sprof_error *convert_whole(sprof_reader *reader, const sprof_summary *summary,
                                  const sprof_profile *part, sprof_output *output) {
  sprof_profile *whole;
  SPROF_TRY(sprof_reader_load(reader, NULL, &whole));
  sprof_write_options options = {
      .size = sizeof options,
      .host = &reader->host,
      .format = summary ? SPROF_FORMAT_EXTBINARY : closest_format(reader, whole),
      .flags = has_flag(reader, 0, SPROF_ANY_FLAT) ? SPROF_WRITE_SPLIT : 0,
      .summary = summary ? summary : whole->stored_summary};
  /* The compiler heeds even the names that no function uses, which a slice keeps. */
  sprof_profile *as_stored = sprof_profile_derive(whole);
  sprof_profile_release(whole);
  if (!as_stored)
    return sprof_no_memory();
  as_stored->is_slice = reader->format == SPROF_FORMAT_EXTBINARY && options.summary;
  if (part)
    as_stored->symbols = part->symbols;
  sprof_error *error = sprof_profile_write(as_stored, output, &options);
  sprof_profile_release(as_stored);
  return error;
}

sprof_error *sprof_reader_write_whole(sprof_reader *reader, const sprof_summary *summary,
                                      sprof_output *output) {
  uint32_t support;
  SPROF_TRY(support_of_content(reader, &support));
  bool is_kept = support == SPROF_LLVM_READS_ALIKE ||
                 (support == SPROF_LLVM_MAY_MISREAD && !sprof_source_compression(reader->source));
  if (summary || !is_kept)
    return convert_whole(reader, summary, NULL, output);
  sprof_span bytes;
  SPROF_TRY(view_whole(reader, &bytes));
  return sprof_output_write(output, bytes.data, bytes.size);
}

/* LLVM asks the symbol list only about the module's functions, so a list of hashes loses nothing
 * when just their entries are spelled. */
static sprof_error *convert_for(sprof_slicer *slicer, const sprof_module *module,
                                sprof_output *output) {
  sprof_symbols *symbols;
  SPROF_TRY(sprof_symbols_new(&symbols));
  sprof_profile *part = NULL;
  sprof_error *error = sprof_symbols_add_module(symbols, module);
  if (!error)
    error = sprof_slicer_load(slicer, symbols, SPROF_SELECT_FOR_COMPILER, &part);
  if (!error)
    error = convert_whole(slicer->reader, slicer->options.summary, part, output);
  sprof_profile_release(part);
  sprof_symbols_free(symbols);
  return error;
}

sprof_error *sprof_slicer_write_whole(sprof_slicer *slicer, const sprof_module *module,
                                      sprof_output *output) {
  if (slicer->reader && has_flag(slicer->reader, SPROF_SECTION_SYMBOLS, SPROF_SYMBOLS_MD5))
    return convert_for(slicer, module, output);
  if (slicer->reader)
    return sprof_reader_write_whole(slicer->reader, slicer->options.summary, output);
  SPROF_TRY(sprof_slicer_load_whole(slicer));
  sprof_write_options options = {
      .size = sizeof options, .host = &slicer->host, .summary = slicer->options.summary};
  return sprof_profile_write(slicer->whole, output, &options);
}
