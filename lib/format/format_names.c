/* What formats, flags and sections are called. */
#include "base/array.h"
#include "format/extbinary.h"

#include <assert.h>
#include <sampleprof/reader.h>

const char *sprof_format_name(uint32_t format) {
  static const char *const names[] = {"extbinary", "text", "raw binary", "gcov", "compact binary"};
  return format < SPROF_COUNT_OF(names) ? names[format] : "unknown";
}

const char *sprof_profile_flag_name(uint32_t bit) {
  static const char *const names[] = {"context", "probe", "preinlined", "fs-discriminator",
                                      "partial", "md5",   "uniq",       "vtables"};
  static_assert(1 << (SPROF_COUNT_OF(names) - 1) == SPROF_PROFILE_VTABLES, "a word for each flag");
  return bit < SPROF_COUNT_OF(names) ? names[bit] : NULL;
}

const char *sprof_section_name(uint64_t type) {
  static const struct {
    uint64_t type;
    const char *name;
  } known[] = {{0, "InvalidSection"},
               {SPROF_SECTION_SUMMARY, "ProfileSummarySection"},
               {SPROF_SECTION_NAMES, "NameTableSection"},
               {SPROF_SECTION_SYMBOLS, "ProfileSymbolListSection"},
               {SPROF_SECTION_OFFSETS, "FuncOffsetTableSection"},
               {SPROF_SECTION_METADATA, "FunctionMetadata"},
               {SPROF_SECTION_CONTEXTS, "CSNameTableSection"},
               {SPROF_SECTION_BODIES, "LBRProfileSection"},
               {SPROF_SECTION_INDEX, "SampleprofIndexSection"},
               {SPROF_SECTION_CHECKSUMS, "SampleprofChecksumSection"}};
  for (size_t i = 0; i < SPROF_COUNT_OF(known); i++)
    if (known[i].type == type)
      return known[i].name;
  return "UnknownSection";
}
