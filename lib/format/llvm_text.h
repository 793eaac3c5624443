/* Where LLVM refuses a text profile that sampleprof reads, or reads it differently. */
#ifndef SPROF_FORMAT_LLVM_TEXT_H
#define SPROF_FORMAT_LLVM_TEXT_H

#include "base/bytes.h"

#include <sampleprof/base.h>

typedef enum sprof_text_quirk {
  SPROF_QUIRK_NONE,
  /* The first two are untidiness: the text differs from clean text in nothing else. */
  SPROF_QUIRK_BYTE_ORDER_MARK,
  SPROF_QUIRK_TRAILING_BLANK,
  SPROF_QUIRK_TAB,
  SPROF_QUIRK_END_COMMENT,
  SPROF_QUIRK_BEFORE_HEADER,
  SPROF_QUIRK_NO_SPACE,
  SPROF_QUIRK_EXTRA_BLANK,
  SPROF_QUIRK_REPEATED_TARGET,
  SPROF_QUIRK_AFTER_METADATA,
  SPROF_QUIRK_ERASED_ATTRIBUTES,
  SPROF_QUIRK_CONTEXT_SITE,
  SPROF_QUIRK_UNKNOWN_LINE,
  /* Writing the text again does not mend the rest. */
  SPROF_QUIRK_GUID,
  SPROF_QUIRK_COLON_IN_NAME,
  SPROF_QUIRK_BRACKET,
  SPROF_QUIRK_NAME_SIZES,
  SPROF_QUIRK_INLINEE_CHECKSUM,
  SPROF_QUIRK_COUNT,
  SPROF_QUIRK_FIRST_IRREGULAR = SPROF_QUIRK_TAB,
  SPROF_QUIRK_FIRST_LASTING = SPROF_QUIRK_GUID
} sprof_text_quirk;

/* The lines that have one quirk. */
typedef struct sprof_quirk_lines {
  uint64_t count;
  uint64_t first;
} sprof_quirk_lines;

/* Takes any bytes, and fails only without memory. LLVM reads the text as sampleprof does if every
 * count is 0. The entry for SPROF_QUIRK_NONE stays so. */
sprof_error *sprof_find_text_quirks(sprof_span text, sprof_quirk_lines found[SPROF_QUIRK_COUNT]);

/* What LLVM does with such a line, as a clause for a message. */
const char *sprof_quirk_consequence(sprof_text_quirk quirk);

#endif
