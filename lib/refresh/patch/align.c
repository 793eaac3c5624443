/* Choosing the rows of a function's two versions, and reading off where each went. */
#include "refresh/patch/align.h"

#include <stdlib.h>

enum {
  MAX_OFFSET = 0x7fff,
  SLACK = 4 /* the diff may have paired a function's last lines with those of a twin */
};

/* Where the lines from `number` on start in the new version. */
static uint32_t new_position(const sprof_patch *patch, uint32_t file, uint32_t number) {
  uint32_t across = sprof_patch_across(patch, file, SPROF_OLD, number);
  uint32_t block = sprof_patch_block_from(patch, file, SPROF_OLD, number);
  return across || block == patch->files.items[file].blocks.end
             ? across
             : patch->blocks.items[block].start[SPROF_NEW];
}

/* How far the new version of a function goes. */
typedef struct extent {
  uint32_t sure;   /* to here, for all that the unchanged lines say */
  uint32_t likely; /* after this line, */
  size_t budget;   /* at most this many more that are not empty, */
  size_t kept;     /* and this many of them unchanged */
} extent;

static extent guess_extent(const sprof_patch *patch, const sprof_rows *old_rows, sprof_spot old,
                           sprof_spot now) {
  extent result = {now.line, now.line, 3 * old_rows->count + 64, SIZE_MAX};
  uint32_t block = sprof_patch_block_from(patch, old.file, SPROF_OLD, old.line);
  uint32_t start = new_position(patch, old.file, old.line);
  uint32_t end = old_rows->items->across || block == patch->files.items[old.file].blocks.end
                     ? start
                     : patch->blocks.items[block].end[SPROF_NEW];
  if (old.file != now.file || now.line + SLACK < start || now.line > end + SLACK)
    return result;
  for (size_t i = 0, run = 0; i < old_rows->count; i++) {
    uint32_t across = old_rows->items[i].across;
    run = across && i && across == old_rows->items[i - 1].across + 1 ? run + 1 : 0;
    result.sure = run >= SLACK ? across : result.sure;
    result.likely = (uint32_t)sprof_max(result.likely, across);
  }
  if (old_rows->items->across || result.likely > now.line)
    result.kept = old_rows->items[old_rows->count - 1].across ? 1 : SLACK;
  return result;
}

static bool is_end(const sprof_rows *rows, sprof_row last, int64_t depth) {
  return last.is_closing && depth <= 0 && last.indent <= rows->items->indent && rows->count > 1;
}

/* Whether the row, after a closing brace, starts a new function that takes the rest of this one. */
static bool is_split(const sprof_patch *patch, uint32_t file, const sprof_rows *rows,
                     sprof_row row) {
  if (row.across || row.kind != SPROF_ROW_CODE || row.indent > rows->items->indent)
    return false;
  const sprof_patch_line *line = sprof_patch_line_at(patch, file, SPROF_NEW, row.number);
  return line && memchr(line->text, '(', line->size) && sprof_may_be_new_head(patch, line);
}

/* Braces tell the end for sure only if the diff shows them all. The body's own may be unseen. */
static bool read_new_rows(const sprof_patch *patch, sprof_spot now, extent bounds,
                          sprof_rows *out) {
  sprof_row_reader reader = sprof_rows_from(patch, now.file, SPROF_NEW, now.line);
  int64_t depth = 0;
  bool is_all_shown = true, is_after_brace = false;
  while (bounds.budget && bounds.kept && out->count <= MAX_OFFSET) {
    sprof_row row = sprof_row_next(&reader);
    if (is_after_brace && is_split(patch, now.file, out, row))
      break;
    if (!SPROF_PUSH(*out, row))
      return false;
    is_after_brace = row.kind == SPROF_ROW_EMPTY ? is_after_brace : is_end(out, row, 0);
    depth += row.depth + (is_all_shown && !depth && row.kind == SPROF_ROW_UNSEEN);
    is_all_shown &= row.kind != SPROF_ROW_UNSEEN;
    bounds.budget -= row.number > bounds.likely && row.kind != SPROF_ROW_EMPTY;
    bounds.kept -= row.number > bounds.likely && row.kind != SPROF_ROW_EMPTY && row.across;
    if (is_end(out, row, depth) && (is_all_shown || row.number >= bounds.sure))
      break;
  }
  return true;
}

/* Stops early at the function's closing brace, if the diff shows all that comes before it. */
static void read_old_rows(const sprof_patch *patch, sprof_spot old, uint32_t count,
                          sprof_rows *out) {
  sprof_row_reader reader = sprof_rows_from(patch, old.file, SPROF_OLD, old.line);
  int64_t depth = 0;
  for (bool is_all_shown = true; out->count < count;) {
    sprof_row row = out->items[out->count++] = sprof_row_next(&reader);
    depth += row.depth;
    is_all_shown &= row.kind != SPROF_ROW_UNSEEN;
    if (is_all_shown && is_end(out, row, depth))
      break;
  }
}

/* Where an optimizer merges two instructions, it may give a function a line of its caller's. */
static uint16_t follow_stray(const sprof_patch *patch, sprof_spot old, sprof_spot now) {
  uint32_t line = sprof_patch_follow(patch, old);
  return old.file == now.file && line > now.line && line - now.line <= MAX_OFFSET
             ? (uint16_t)(line - now.line)
             : SPROF_LINE_DELETED;
}

/* One arm of an #else, as far as it is shown: the row at which it ends, going by `step`. */
static uint32_t end_of_arm(const sprof_rows *rows, uint32_t at, uint32_t step, bool *has_code) {
  *has_code = false;
  for (at += step; at && at < rows->count; at += step) {
    if (rows->items[at].directive || rows->items[at].kind == SPROF_ROW_UNSEEN)
      break;
    *has_code |= rows->items[at].has_code;
  }
  return at;
}

/* The arms of an #else look alike. If the program has code in one only, the other is no place for
 * counts, whatever the diff pairs. */
static void blank_dead_arms(sprof_rows rows[2], sprof_site_run code) {
  sprof_rows *now = &rows[SPROF_NEW];
  for (; code.at != code.end && sprof_site_location(code.at).line < now->count; code.at++)
    now->items[sprof_site_location(code.at).line].has_code = true;
  for (uint32_t i = 1; i < now->count; i++) {
    if (now->items[i].directive != SPROF_ROW_ELSE)
      continue;
    bool is_above, is_below;
    uint32_t top = end_of_arm(now, i, UINT32_MAX, &is_above),
             bottom = end_of_arm(now, i, 1, &is_below);
    for (uint32_t j = (is_above ? i : top) + 1; is_above != is_below && j < (is_above ? bottom : i);
         j++) {
      uint32_t old = now->items[j].across - rows[SPROF_OLD].items->number;
      if (old < rows[SPROF_OLD].count)
        rows[SPROF_OLD].items[old].across = 0;
      now->items[j].kind = SPROF_ROW_EMPTY;
    }
  }
}

bool sprof_align_function(sprof_aligner *aligner, const sprof_patch *patch, sprof_spot old,
                          sprof_spot now, uint32_t count, uint16_t *offsets) {
  sprof_rows *rows = aligner->rows;
  rows[SPROF_OLD].count = rows[SPROF_NEW].count = 0;
  if (!SPROF_RESERVE(rows[SPROF_OLD], count))
    return false;
  read_old_rows(patch, old, count, &rows[SPROF_OLD]);
  if (!read_new_rows(patch, now, guess_extent(patch, &rows[SPROF_OLD], old, now), &rows[SPROF_NEW]))
    return false;
  for (uint32_t i = 0; old.file != now.file && i < rows[SPROF_OLD].count; i++)
    rows[SPROF_OLD].items[i].across = 0;
  blank_dead_arms(rows, aligner->code);
  sprof_pair_rows(aligner);
  for (uint32_t i = 0; i < count; i++)
    offsets[i] = i < rows[SPROF_OLD].count
                     ? (uint16_t)sprof_min(rows[SPROF_OLD].items[i].pair, SPROF_LINE_DELETED)
                     : follow_stray(patch, (sprof_spot){old.file, old.line + i}, now);
  return !aligner->failed;
}

void sprof_aligner_free(sprof_aligner *aligner) {
  free(aligner->rows[SPROF_OLD].items);
  free(aligner->rows[SPROF_NEW].items);
  free(aligner->scores.items);
}

uint32_t sprof_patch_follow(const sprof_patch *patch, sprof_spot old) {
  enum { REACH = 32 };
  uint32_t found = sprof_patch_across(patch, old.file, SPROF_OLD, old.line);
  uint32_t index = sprof_patch_block_from(patch, old.file, SPROF_OLD, old.line);
  if (found || index == patch->files.items[old.file].blocks.end)
    return found;
  const sprof_block *block = &patch->blocks.items[index];
  sprof_row_reader reader = sprof_rows_from(patch, old.file, SPROF_OLD, old.line);
  sprof_row was = sprof_row_next(&reader);
  uint32_t level = block->start[SPROF_NEW] + (old.line - block->start[SPROF_OLD]), best = 0;
  reader = sprof_rows_from(patch, old.file, SPROF_NEW,
                           level - (uint32_t)sprof_min(level - block->start[SPROF_NEW], REACH));
  while (reader.number < sprof_min(block->end[SPROF_NEW], level + REACH)) {
    sprof_row row = sprof_row_next(&reader);
    uint32_t likeness = sprof_row_likeness(&was, &row);
    uint32_t score = (likeness + 1) * REACH - (uint32_t)abs((int)row.number - (int)level);
    if (likeness >= SPROF_LIKE_TEXT && score > best) {
      best = score;
      found = row.number;
    }
  }
  bool is_even = block->end[SPROF_OLD] - block->start[SPROF_OLD] ==
                 block->end[SPROF_NEW] - block->start[SPROF_NEW];
  return found || !is_even ? found : level;
}
