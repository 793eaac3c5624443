/* Sorting counters. */
#include "generate/count/counters.h"

#include "base/sort.h"

#include <stdlib.h>

void sprof_counters_free(sprof_counters *counters) {
  sprof_trie_free(&counters->contexts);
  free(counters->ranges.items);
  free(counters->branches.items);
  *counters = (sprof_counters){0};
}

/* Stable sorts, from the least significant field to the most. */
static void find_order(const sprof_counter *items, size_t count, sprof_pair *order) {
  for (size_t i = 0; i < count; i++)
    order[i] = (sprof_pair){items[i].to, i};
  sprof_sort_pairs_with(order, order + count, count);
  for (size_t i = 0; i < count; i++)
    order[i].key = items[order[i].value].from;
  sprof_sort_pairs_with(order, order + count, count);
  for (size_t i = 0; i < count; i++)
    order[i].key = items[order[i].value].context;
  sprof_sort_pairs_with(order, order + count, count);
}

bool sprof_counters_sort(sprof_counter_list *list) {
  sprof_pair *order = sprof_allocate(list->count, 2 * sizeof *order);
  sprof_counter *sorted = order ? sprof_allocate(list->count, sizeof *sorted) : NULL;
  if (sorted) {
    find_order(list->items, list->count, order);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
      sprof_counter next = list->items[order[i].value], *last = count ? &sorted[count - 1] : NULL;
      if (last && last->context == next.context && last->from == next.from && last->to == next.to) {
        sprof_count_up(&last->count, next.count);
        last->inlined |= next.inlined;
      } else {
        sorted[count++] = next;
      }
    }
    free(list->items);
    *list = (sprof_counter_list){sorted, count, list->count};
  }
  free(order);
  return sorted;
}

sprof_counter_run sprof_counters_take(const sprof_counter_list *list, size_t *at,
                                      uint32_t context) {
  size_t first = *at;
  while (*at < list->count && list->items[*at].context == context)
    ++*at;
  return (sprof_counter_run){*at > first ? list->items + first : NULL, *at - first};
}

static void mark(const sprof_binary *binary, uint64_t address, uint64_t *functions) {
  const sprof_function_range *range = sprof_binary_range_at(binary, address);
  if (range)
    sprof_bits_add(functions, range->function);
}

void sprof_counters_mark_profiled(const sprof_counters *counters, const sprof_binary *binary,
                                  bool addresses, uint64_t *functions) {
  for (size_t i = 0; i < counters->ranges.count; i++)
    mark(binary, counters->ranges.items[i].from, functions);
  for (size_t i = 0; i < counters->branches.count; i++) {
    mark(binary, counters->branches.items[i].from, functions);
    mark(binary, counters->branches.items[i].to, functions);
  }
  for (size_t i = 1; addresses && i < counters->contexts.nodes.count; i++)
    mark(binary, counters->contexts.nodes.items[i].edge.site, functions);
}
