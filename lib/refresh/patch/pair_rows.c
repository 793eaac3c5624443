/* Pairing the rows of two versions of a function, surest first: long unchanged runs, then the best
 * alignment of each gap, then rows that changed places, and last those that replace one another. */
#include "base/sort.h"
#include "refresh/patch/align.h"

#include <stdlib.h>

enum {
  MIN_RUN = 5,        /* a diff pairs shorter ones by chance */
  SAME_CONTROL = 30,  /* likeness for starting with the same kind of keyword */
  MAX_CELLS = 1 << 14 /* of one table, which bounds the work for each row */
};

/* The rows from `first` to `end` of each side. */
typedef struct gap {
  uint32_t first[2];
  uint32_t end[2];
} gap;

static sprof_row *row_at(const sprof_aligner *self, int side, uint32_t index) {
  return &self->rows[side].items[index];
}

static uint32_t size_of(gap in, int side) { return in.end[side] - in.first[side]; }

static void join(const sprof_aligner *self, uint32_t old, uint32_t now) {
  row_at(self, SPROF_OLD, old)->pair = now;
  row_at(self, SPROF_NEW, now)->pair = old;
}

/* 0 if the rows cannot be a pair. Among equals, the diff's own choice wins. */
static uint32_t worth(const sprof_row *old, const sprof_row *now) {
  bool is_kept = old->across == now->number;
  if (old->kind == SPROF_ROW_UNSEEN || now->kind == SPROF_ROW_UNSEEN)
    return is_kept ? SPROF_SAME_TEXT : 0;
  if (old->kind != now->kind)
    return 0;
  if (old->kind != SPROF_ROW_CODE)
    return old->hash == now->hash ? (old->kind == SPROF_ROW_BRACE ? 20U : 2U) + is_kept : 0;
  uint32_t likeness = sprof_row_likeness(old, now);
  if (likeness == SPROF_SAME_TEXT)
    return 2 * SPROF_SAME_TEXT + is_kept;
  /* When a loop's head is parted in two, its counts are the condition's, whichever has more words.
   */
  likeness += old->control && old->control == now->control ? SAME_CONTROL : 0;
  if (likeness < SPROF_LIKE_TEXT)
    return 0;
  return (old->control == SPROF_ROW_LOOP) == (now->control == SPROF_ROW_LOOP) ? likeness
                                                                              : likeness / 2;
}

/* The pairs in order that are worth the most. */
static void align_by_table(sprof_aligner *self, gap in) {
  size_t height = size_of(in, SPROF_OLD), width = size_of(in, SPROF_NEW), stride = width + 1;
  if (!SPROF_RESERVE_EMPTY(self->scores, (height + 1) * stride)) {
    self->failed = true;
    return;
  }
  const sprof_row *old = row_at(self, SPROF_OLD, in.first[SPROF_OLD]);
  const sprof_row *now = row_at(self, SPROF_NEW, in.first[SPROF_NEW]);
  uint32_t *best = self->scores.items;
  memset(best + height * stride, 0, stride * sizeof *best);
  for (size_t i = height; i--;) {
    uint32_t *row = best + i * stride, *below = row + stride;
    row[width] = 0;
    for (size_t j = width; j--;)
      row[j] = (uint32_t)sprof_max(sprof_max(row[j + 1], below[j]),
                                   below[j + 1] + worth(&old[i], &now[j]));
  }
  for (uint32_t i = 0, j = 0; i < height && j < width;) {
    const uint32_t *cell = best + i * stride + j;
    uint32_t gain = worth(&old[i], &now[j]);
    if (gain && *cell == cell[stride + 1] + gain)
      join(self, in.first[SPROF_OLD] + i++, in.first[SPROF_NEW] + j++);
    else if (*cell == cell[1])
      j++;
    else
      i++;
  }
}

typedef SPROF_ARRAY(sprof_pair) pairs;

/* The old and new index of each text that just one free row of each side has, in the old order. */
static pairs find_unique(sprof_aligner *self, gap in) {
  pairs found = {0};
  for (int side = 0; side < 2; side++)
    for (uint32_t i = in.first[side]; i < in.end[side]; i++) {
      const sprof_row *row = row_at(self, side, i);
      if (row->kind >= SPROF_ROW_CODE && row->pair == SPROF_NONE)
        self->failed |= !SPROF_PUSH(found, (sprof_pair){row->hash, (uint64_t)side << 32 | i});
    }
  self->failed |= !sprof_sort_pairs(found.items, found.count);
  size_t kept = 0;
  for (size_t i = 0, end; !self->failed && i < found.count; i = end) {
    const sprof_pair *same = &found.items[i];
    for (end = i; end < found.count && found.items[end].key == same->key;)
      end++;
    if (end - i == 2 && same[0].value >> 32 != same[1].value >> 32)
      found.items[kept++] = (sprof_pair){same[0].value, (uint32_t)same[1].value};
  }
  found.count = kept;
  self->failed |= !sprof_sort_pairs(found.items, found.count);
  return found;
}

/* Where to cut a gap that is too large for a table: at a unique row near the middle that is in
 * order with its neighbours, or else in the middle. Either way the larger side shrinks by a
 * quarter. */
static sprof_pair choose_cut(sprof_aligner *self, gap in) {
  int larger = size_of(in, SPROF_NEW) > size_of(in, SPROF_OLD);
  sprof_pair cut = {in.first[SPROF_OLD] + size_of(in, SPROF_OLD) / 2,
                    in.first[SPROF_NEW] + size_of(in, SPROF_NEW) / 2};
  int64_t middle = (int64_t)(larger ? cut.value : cut.key), reach = size_of(in, larger) / 4;
  pairs unique = find_unique(self, in);
  bool is_found = false;
  for (size_t i = 0; i < unique.count; i++) {
    const sprof_pair *at = &unique.items[i];
    int64_t position = (int64_t)(larger ? at->value : at->key);
    if ((i && at[-1].value > at->value) || (i + 1 < unique.count && at[1].value < at->value))
      continue;
    if (llabs(position - middle) <= reach) {
      reach = llabs(position - middle);
      cut = *at;
      is_found = true;
    } else if (!is_found && larger) { /* keep it on its side of the cut */
      cut.key = position < middle ? sprof_max(cut.key, at->key + 1) : sprof_min(cut.key, at->key);
    } else if (!is_found) {
      cut.value =
          position < middle ? sprof_max(cut.value, at->value + 1) : sprof_min(cut.value, at->value);
    }
  }
  free(unique.items);
  return cut;
}

static void align_gap(sprof_aligner *self,
                      gap in) { /* NOLINT(misc-no-recursion): see choose_cut() */
  uint64_t cells = (uint64_t)size_of(in, SPROF_OLD) * size_of(in, SPROF_NEW);
  if (!cells || self->failed)
    return;
  if (cells <= MAX_CELLS) {
    align_by_table(self, in);
    return;
  }
  sprof_pair cut = choose_cut(self, in);
  align_gap(self, (gap){{in.first[0], in.first[1]}, {(uint32_t)cut.key, (uint32_t)cut.value}});
  align_gap(self, (gap){{(uint32_t)cut.key, (uint32_t)cut.value}, {in.end[0], in.end[1]}});
}

static gap whole(const sprof_aligner *self) {
  return (gap){{1, 1},
               {(uint32_t)self->rows[SPROF_OLD].count, (uint32_t)self->rows[SPROF_NEW].count}};
}

static void align_between_runs(sprof_aligner *self) {
  gap rest = whole(self);
  const sprof_row *old = row_at(self, SPROF_OLD, 0);
  uint32_t head = row_at(self, SPROF_NEW, 0)->number;
  for (uint32_t i = 1, size; i < rest.end[SPROF_OLD]; i += size + !size) {
    uint32_t now = old[i].across - head;
    for (size = 0; old[i].across > head && i + size < rest.end[SPROF_OLD] &&
                   now + size < rest.end[SPROF_NEW] && old[i + size].across == head + now + size;)
      size++;
    if (size < MIN_RUN)
      continue;
    align_gap(self, (gap){{rest.first[0], rest.first[1]}, {i, now}});
    for (uint32_t j = 0; j < size; j++)
      join(self, i + j, now + j);
    rest.first[SPROF_OLD] = i + size;
    rest.first[SPROF_NEW] = now + size;
  }
  align_gap(self, rest);
}

static bool is_free(const sprof_aligner *self, int side, uint32_t index) {
  return index < self->rows[side].count && row_at(self, side, index)->pair == SPROF_NONE;
}

/* A unique row takes along its neighbours that are alike. */
static void join_reordered(sprof_aligner *self) {
  pairs unique = find_unique(self, whole(self));
  for (size_t i = 0; i < unique.count; i++)
    join(self, (uint32_t)unique.items[i].key, (uint32_t)unique.items[i].value);
  for (size_t i = 0; i < 2 * unique.count; i++) {
    uint32_t step = i % 2 ? 1 : UINT32_MAX;
    uint32_t old = (uint32_t)unique.items[i / 2].key + step;
    uint32_t now = (uint32_t)unique.items[i / 2].value + step;
    for (; is_free(self, SPROF_OLD, old) && is_free(self, SPROF_NEW, now) &&
           worth(row_at(self, SPROF_OLD, old), row_at(self, SPROF_NEW, now));
         old += step, now += step)
      join(self, old, now);
  }
  free(unique.items);
}

/* The end of the free rows from `index` on, and how many of them may be code. */
static uint32_t skip_free(const sprof_aligner *self, int side, uint32_t index, uint32_t *code) {
  for (*code = 0; is_free(self, side, index); index++)
    *code += row_at(self, side, index)->kind >= SPROF_ROW_CODE;
  return index;
}

/* Lines that give way to as many others were edited in place, however little is left of them. The
 * new side's end is only a guess, so there it may have more. */
static void join_replaced(const sprof_aligner *self) {
  for (uint32_t old = 1, count[2]; old < self->rows[SPROF_OLD].count; old++) {
    if (!is_free(self, SPROF_OLD, old))
      continue;
    uint32_t now = row_at(self, SPROF_OLD, old - 1)->pair + 1;
    uint32_t end = skip_free(self, SPROF_OLD, old, &count[SPROF_OLD]);
    uint32_t new_end = skip_free(self, SPROF_NEW, now, &count[SPROF_NEW]);
    bool is_last = end == self->rows[SPROF_OLD].count;
    bool is_even = new_end - now == end - old;
    bool is_replaced = count[0] == count[1] || (is_last && count[0] < count[1]);
    for (; (is_even || is_replaced) && old < end && now < new_end; old++) {
      bool is_code = row_at(self, SPROF_OLD, old)->kind >= SPROF_ROW_CODE;
      while (!is_even && is_code && row_at(self, SPROF_NEW, now)->kind < SPROF_ROW_CODE)
        now++;
      const sprof_row *row = row_at(self, SPROF_NEW, now);
      bool is_added = !row->across || row_at(self, SPROF_OLD, old)->across;
      if (is_even ? row->kind != SPROF_ROW_EMPTY : is_code && (is_added || !is_last))
        join(self, old, now);
      now += is_even || is_code;
    }
    old = end;
  }
}

void sprof_pair_rows(sprof_aligner *aligner) {
  join(aligner, 0, 0);
  align_between_runs(aligner);
  join_reordered(aligner);
  join_replaced(aligner);
}
