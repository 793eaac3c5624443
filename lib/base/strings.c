/* Searching, sorting and uniting string tables. */
#include "base/strings.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <stdlib.h>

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

/* Strings are sorted seven bytes at a time. The key's lowest byte says how many of them the string
 * has, or MORE if it goes on, so a prefix sorts first even where the next bytes are NULs. */
enum { KEY_BYTES = 7, MORE = 8, AHEAD = 12 };

static uint64_t key_at(sprof_span text, size_t depth) {
  size_t left = text.size - depth;
  if (left > KEY_BYTES)
    return (__builtin_bswap64(sprof_load64(text.data + depth)) & ~UINT64_C(0xff)) | MORE;
  uint64_t key = left;
  for (size_t i = 0; i < left; i++)
    key |= (uint64_t)text.data[depth + i] << (56 - 8 * i);
  return key;
}

/* Ids that agree in their first `depth` bytes. */
typedef struct tie {
  uint32_t start;
  uint32_t count;
  size_t depth;
} tie;

/* Sorts the ids in the values of `pairs`. */
static bool sort_ids(const sprof_strings *table, sprof_pair *pairs, sprof_pair *spare) {
  SPROF_ARRAY(tie) ties = {0};
  bool fits = SPROF_PUSH(ties, (tie){0, table->count, 0});
  while (fits && ties.count) {
    tie run = ties.items[--ties.count];
    sprof_pair *first = pairs + run.start;
    for (uint32_t i = 0; i < run.count; i++) {
      first[i].key = table->starts[first[i].value];
      sprof_prefetch(table->bytes + first[i].key + run.depth);
    }
    for (uint32_t i = 0; i < run.count; i++)
      first[i].key = key_at(sprof_strings_at(table, (uint32_t)first[i].value), run.depth);
    sprof_sort_pairs_with(first, spare, run.count);
    for (uint32_t i = 0, end; fits && i < run.count; i = end) {
      for (end = i + 1; end < run.count && first[end].key == first[i].key;)
        end++;
      if (end - i > 1 && (first[i].key & 0xff) == MORE)
        fits = SPROF_PUSH(ties, (tie){run.start + i, end - i, run.depth + KEY_BYTES});
    }
  }
  free(ties.items);
  return fits;
}

/* One table on its way into the union. */
typedef struct input {
  const sprof_strings *table;
  uint32_t *map;
  uint32_t *order; /* the ids by string, or NULL if that is how they are */
  uint32_t next;
  sprof_span head;
} input;

static sprof_error *order_input(void *context, size_t item, uint32_t worker) {
  (void)worker;
  input *self = (input *)context + item;
  uint32_t count = self->table->count;
  uint32_t sorted = 1;
  while (sorted < count && sprof_span_compare(sprof_strings_at(self->table, sorted - 1),
                                              sprof_strings_at(self->table, sorted)) <= 0)
    sorted++;
  if (sorted >= count)
    return NULL;

  self->order = sprof_allocate(count, sizeof *self->order);
  sprof_pair *pairs = sprof_allocate(count, 2 * sizeof *pairs);
  bool fits = self->order && pairs;
  for (uint32_t i = 0; fits && i < count; i++)
    pairs[i].value = i;
  fits = fits && sort_ids(self->table, pairs, pairs + count);
  for (uint32_t i = 0; fits && i < count; i++)
    self->order[i] = (uint32_t)pairs[i].value;
  free(pairs);
  return fits ? NULL : sprof_no_memory();
}

/* Loads the input's next string, if it has one. */
static bool peek(input *self) {
  const sprof_strings *table = self->table;
  if (self->next == table->count)
    return false;
  if (self->order && table->count - self->next > 2 * AHEAD) {
    const uint8_t *soon = table->bytes + table->starts[self->order[self->next + AHEAD]];
    sprof_prefetch(&table->starts[self->order[self->next + 2 * AHEAD]]);
    sprof_prefetch(soon);
    sprof_prefetch(soon + 64);
  }
  self->head = sprof_strings_at(table, self->order ? self->order[self->next] : self->next);
  return true;
}

static void sift_down(input **heap, size_t count, size_t at) {
  input *moving = heap[at];
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && sprof_span_compare(heap[child + 1]->head, heap[child]->head) < 0;
    if (sprof_span_compare(moving->head, heap[child]->head) <= 0)
      break;
    heap[at] = heap[child];
  }
  heap[at] = moving;
}

static bool merge_inputs(input *inputs, input **heap, size_t count, sprof_string_set *out) {
  size_t live = 0;
  for (size_t i = 0; i < count; i++)
    if (peek(&inputs[i]))
      heap[live++] = &inputs[i];
  for (size_t i = live / 2; i--;)
    sift_down(heap, live, i);

  uint32_t id = SPROF_NONE;
  sprof_span last = {0};
  while (live) {
    input *least = heap[0];
    if (id == SPROF_NONE || !sprof_span_equal(least->head, last)) {
      last = least->head;
      id = sprof_string_set_append(out, last);
      if (id == SPROF_NONE)
        return false;
    }
    if (least->map)
      least->map[least->order ? least->order[least->next] : least->next] = id;
    least->next++;
    if (!peek(least))
      heap[0] = heap[--live];
    sift_down(heap, live, 0);
  }
  return true;
}

/* Room for the largest table and half as much again, which is all that runs of one program need. */
static bool reserve_union(const sprof_strings *tables, size_t count, sprof_string_set *out) {
  size_t most_strings = 0;
  size_t most_bytes = 0;
  for (size_t t = 0; t < count; t++) {
    most_strings = (size_t)sprof_max(most_strings, tables[t].count);
    if (tables[t].count && sprof_strings_are_packed(&tables[t]))
      most_bytes =
          (size_t)sprof_max(most_bytes, tables[t].ends[tables[t].count - 1] - tables[t].starts[0]);
  }
  size_t spare = count > 1;
  return sprof_buffer_reserve(&out->bytes, most_bytes + spare * most_bytes / 2) &&
         SPROF_RESERVE(out->offsets, most_strings + spare * most_strings / 2 + 2);
}

sprof_error *sprof_strings_union(const sprof_strings *tables, uint32_t *const *maps, size_t count,
                                 uint32_t threads, sprof_pool *pool, sprof_strings *out) {
  enum { WORTH_A_THREAD = 20000 };
  input *inputs = sprof_allocate_zeroed(count, sizeof *inputs);
  input **heap = (input **)sprof_allocate(count, sizeof(input *));
  sprof_error *error = NULL;
  sprof_string_set united = {0};
  if (inputs && heap) {
    size_t total = 0;
    for (size_t t = 0; t < count; t++) {
      inputs[t] = (input){.table = &tables[t], .map = maps ? maps[t] : NULL};
      total += tables[t].count;
    }
    error = sprof_parallel_for(total < WORTH_A_THREAD ? 1 : threads, count, order_input, inputs);
  }
  if (!error &&
      !(inputs && heap && reserve_union(tables, count, &united) &&
        merge_inputs(inputs, heap, count, &united) && sprof_string_set_settle(&united, pool, out)))
    error = sprof_no_memory();

  sprof_string_set_free(&united);
  for (size_t t = 0; inputs && t < count; t++)
    free(inputs[t].order);
  free(inputs);
  free((void *)heap);
  return error;
}
