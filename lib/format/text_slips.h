/* What the text reader refuses as a call target, and the writer must therefore mark. */
#ifndef SPROF_FORMAT_TEXT_SLIPS_H
#define SPROF_FORMAT_TEXT_SLIPS_H

#include "base/strings.h"

static inline bool sprof_byte_among(uint8_t byte, const char *set) {
  return byte && strchr(set, byte);
}

/* Whether a name is really a target whose count has a slip in it, run together with the next one:
 * "f: 2 g", "f:1.5 g", "f:2, g". A name with a blank or a bracket before its first colon is taken
 * to be demangled, and is not. */
static inline bool sprof_hides_a_count(sprof_span name) {
  size_t at = 0;
  while (at < name.size && !sprof_byte_among(name.data[at], ": \t<([{"))
    at++;
  if (at == name.size || name.data[at++] != ':')
    return false;
  while (at < name.size && sprof_byte_among(name.data[at], " \t+-"))
    at++;
  if (at == name.size || !sprof_byte_among(name.data[at], "0123456789"))
    return false;
  while (at < name.size && sprof_byte_among(name.data[at], "0123456789.eE+-"))
    at++;
  /* 0xc2 starts a no-break space. */
  return at < name.size && sprof_byte_among(name.data[at], " \t\v\f,;#\xc2");
}

#endif
