/* The section table as `show --show-sec-info-only` prints it. */
#include "show/show.h"

#include "format/extbinary.h"

#include <inttypes.h>

enum { ANY_TYPE = 0 };

/* In LLVM's order. It has no label for the vtable flag, and calls a fixed-length table no more. */
static const struct {
  uint64_t type;
  uint64_t flag;
  uint64_t unless;
  const char *text;
} labels[] = {
    {ANY_TYPE, SPROF_ANY_COMPRESSED, 0, "compressed"},
    {ANY_TYPE, SPROF_ANY_FLAT, 0, "flat"},
    {SPROF_SECTION_NAMES, SPROF_NAMES_FIXED, 0, "fixlenmd5"},
    {SPROF_SECTION_NAMES, SPROF_NAMES_MD5, SPROF_NAMES_FIXED, "md5"},
    {SPROF_SECTION_NAMES, SPROF_NAMES_UNIQ, 0, "uniq"},
    {SPROF_SECTION_NAMES, SPROF_NAMES_EYTZINGER, 0, "eytzinger"},
    {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_PARTIAL, 0, "partial"},
    {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_CONTEXT, 0, "context"},
    {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_PREINLINED, 0, "preInlined"},
    {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_FS, 0, "fs-discriminator"},
    {SPROF_SECTION_OFFSETS, SPROF_OFFSETS_ORDERED, 0, "ordered"},
    {SPROF_SECTION_OFFSETS, SPROF_OFFSETS_EYTZINGER, 0, "eytzinger"},
    {SPROF_SECTION_SYMBOLS, SPROF_SYMBOLS_MD5, 0, "md5"},
    {SPROF_SECTION_METADATA, SPROF_METADATA_PROBE, 0, "probe"},
    {SPROF_SECTION_METADATA, SPROF_METADATA_ATTRIBUTES, 0, "attr"},
};

static void put_section(sprof_buffer *text, const sprof_section *section) {
  sprof_put_format(text, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {",
                   sprof_section_name(section->type), section->offset, section->size);
  const char *separator = "";
  for (size_t i = 0; i < SPROF_COUNT_OF(labels); i++) {
    if ((labels[i].type == ANY_TYPE || labels[i].type == section->type) &&
        (section->flags & (labels[i].flag | labels[i].unless)) == labels[i].flag) {
      sprof_put_format(text, "%s%s", separator, labels[i].text);
      separator = ",";
    }
  }
  sprof_put_text(text, "}\n");
}

sprof_error *sprof_reader_show_sections(const sprof_reader *reader, sprof_output *output) {
  if (sprof_reader_format(reader) != SPROF_FORMAT_EXTBINARY)
    return NULL;
  size_t count;
  const sprof_section *sections = sprof_reader_sections(reader, &count);
  sprof_buffer text = {0};
  uint64_t total_size = 0;
  uint64_t file_size = 0;
  for (size_t i = 0; i < count; i++) {
    put_section(&text, &sections[i]);
    total_size += sections[i].size;
    file_size = sprof_max(file_size, sections[i].offset + sections[i].size);
  }
  sprof_put_format(
      &text, "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64 "\nFile Size: %" PRIu64 "\n",
      count ? sections[0].offset : 0, total_size, file_size);
  return sprof_show_finish(&text, NULL, output);
}
