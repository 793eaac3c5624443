/* Of the copies that hold an address, the last in the unit is the innermost. */
#include "debuginfo/sweep.h"

#include <stdlib.h>

bool sprof_sweep_begin(sprof_sweep *sweep, const sprof_unit *unit) {
  size_t count = unit->extents.count;
  sweep->starts.count = sweep->active.count = sweep->next = 0;
  if (count > UINT32_MAX || !SPROF_RESERVE_EMPTY(sweep->starts, (2 * count) + 1) ||
      !SPROF_RESERVE_EMPTY(sweep->active, count))
    return false;
  for (size_t i = 0; i < count; i++)
    sweep->starts.items[i] = (sprof_pair){unit->extents.items[i].start, i};
  sprof_sort_pairs_with(sweep->starts.items, sweep->starts.items + count, count);
  sweep->starts.count = count;
  sweep->unit = unit;
  sweep->row = NULL;
  return true;
}

/* Extents are numbered in the order of their copies, and nearly always arrive innermost last. */
static void activate(sprof_sweep *sweep, uint32_t extent) {
  size_t at = sweep->active.count++;
  for (; at && sweep->active.items[at - 1] > extent; at--)
    sweep->active.items[at] = sweep->active.items[at - 1];
  sweep->active.items[at] = extent;
}

static const sprof_copy_extent *innermost(sprof_sweep *sweep, uint64_t address) {
  for (; sweep->active.count; sweep->active.count--) {
    uint32_t top = sweep->active.items[sweep->active.count - 1];
    if (sweep->unit->extents.items[top].end > address)
      return &sweep->unit->extents.items[top];
  }
  return NULL;
}

/* Sets `*end` to where the row ends. It is mostly the same as before, or the next. */
static const sprof_line_row *row_at(sprof_sweep *sweep, uint64_t address, uint64_t *end) {
  static const sprof_line_row no_row = {.file = SPROF_NONE};
  const sprof_line_row *row = sweep->row;
  if (row && row[1].address <= address)
    row = !row[1].ends_sequence && address < row[2].address ? row + 1 : NULL;
  if (!row)
    row = sprof_line_table_find(&sweep->unit->lines, address, end);
  sweep->row = row;
  if (!row)
    return &no_row;
  *end = row[1].address;
  return row;
}

sprof_stretch sprof_sweep_at(sprof_sweep *sweep, uint64_t address) {
  const sprof_pair *starts = sweep->starts.items;
  const sprof_copy_extent *inner = innermost(sweep, address);
  for (; sweep->next < sweep->starts.count && starts[sweep->next].key <= address; sweep->next++) {
    activate(sweep, (uint32_t)starts[sweep->next].value);
    inner = innermost(sweep, address);
  }
  sprof_stretch stretch = {.copy = inner ? inner->copy : SPROF_NONE};
  stretch.row = row_at(sweep, address, &stretch.end);
  if (inner)
    stretch.end = sprof_min(stretch.end, inner->end);
  if (sweep->next < sweep->starts.count)
    stretch.end = sprof_min(stretch.end, starts[sweep->next].key);
  return stretch;
}

void sprof_sweep_free(sprof_sweep *sweep) {
  free(sweep->starts.items);
  free(sweep->active.items);
}
