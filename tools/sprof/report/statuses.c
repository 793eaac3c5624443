/* What `sprof diff` says of each function. */
#include "statuses.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* In the order of diff's tally. */
enum { APPEARED, VANISHED, INLINED, HEATED, COOLED, CHANGED, IDENTICAL };
static const char *const words[STATUS_COUNT] = {"appeared", "vanished", "now inlined", "heated",
                                                "cooled",   "changed",  "identical"};

static uint8_t status_of_change(const sprof_change *change) {
  static const uint8_t of_kind[] = {APPEARED, VANISHED, HEATED, COOLED, CHANGED};
  return change->inlined_samples ? INLINED : of_kind[change->kind];
}

sprof_error *status_table_fill(status_table *table, const sprof_diff *diff) {
  *table = (status_table){0};
  for (uint32_t side = 0; side < 2; side++) {
    size_t count = sprof_profile_function_count(sprof_diff_profile(diff, side));
    table->of_function[side] = malloc(count + 1);
    if (!table->of_function[side])
      return cli_no_memory();
    memset(table->of_function[side], IDENTICAL, count);
  }
  table->counts[IDENTICAL] = sprof_profile_function_count(sprof_diff_profile(diff, SPROF_NEW));
  for (size_t i = 0; i < sprof_diff_count(diff); i++) {
    const sprof_change *change = sprof_diff_change(diff, i);
    uint32_t side = change->function[SPROF_NEW] == SPROF_NONE ? SPROF_OLD : SPROF_NEW;
    table->of_function[side][change->function[side]] = status_of_change(change);
    table->counts[status_of_change(change)]++;
    table->counts[IDENTICAL] -= side == SPROF_NEW;
  }
  return NULL;
}

void status_table_free(status_table *table) {
  free(table->of_function[SPROF_OLD]);
  free(table->of_function[SPROF_NEW]);
}

uint32_t status_of(const status_table *table, const uint32_t function[2]) {
  uint32_t side = function[SPROF_NEW] == SPROF_NONE ? SPROF_OLD : SPROF_NEW;
  return table->of_function[side][function[side]];
}

void add_statuses(json *out, const status_table *table) {
  json_begin_array(out, "statuses");
  for (uint32_t status = 0; status < STATUS_COUNT; status++) {
    json_begin_object(out, NULL);
    json_text(out, "word", words[status]);
    json_count(out, "count", table->counts[status]);
    json_end_object(out);
  }
  json_end_array(out);
}
