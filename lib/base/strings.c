/* Searching string tables. */
#include "base/strings.h"

bool sprof_strings_ascend(const sprof_strings *table) {
  for (uint32_t i = 1; i < table->count; i++)
    if (sprof_span_compare(sprof_strings_at(table, i - 1), sprof_strings_at(table, i)) >= 0)
      return false;
  return true;
}

uint32_t sprof_strings_lower_bound(const sprof_strings *table, sprof_span key) {
  uint32_t low = 0;
  for (uint32_t high = table->count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (sprof_span_compare(sprof_strings_at(table, middle), key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

uint32_t sprof_strings_search(const sprof_strings *table, sprof_span key) {
  uint32_t id = sprof_strings_lower_bound(table, key);
  return id < table->count && sprof_span_equal(sprof_strings_at(table, id), key) ? id : SPROF_NONE;
}
