/* Uniting string tables. Once each table is in order, evenly spaced strings of the largest cut all
 * of them into ranges. Each range is merged by itself, and when the sizes of all are known, copied
 * to its place. */
#include "base/parallel.h"
#include "base/string_order.h"

#include <stdlib.h>

enum { RANGE_STRINGS = 4096, WORTH_A_THREAD = 20000, AHEAD = 8 };

/* One table on its way into the union. A rank is a place in its order. */
typedef struct input {
  const sprof_strings *table;
  uint32_t *map;
  uint32_t *order;  /* the ids by rank, or NULL if they are the ranks */
  uint32_t threads; /* to sort it with */
  bool repeats;
  bool is_alone;
} input;

typedef struct ranks {
  uint32_t first;
  uint32_t end;
} ranks;

typedef struct range {
  ranks *shares; /* of each input */
  sprof_span *distinct;
  uint32_t count;
  uint32_t first_id;
  uint64_t size;
  uint64_t offset;
} range;

/* A string in an ascending list. One that equals an earlier node leaves the list for `twin`. */
typedef struct node {
  sprof_span text;
  uint32_t next;
  uint32_t twin;
} node;

typedef struct job {
  input *inputs;
  size_t count;
  const input *largest;
  range *ranges;
  size_t range_count;
  uint8_t *bytes;
  uint64_t *offsets;
} job;

static uint32_t id_at(const input *self, uint32_t rank) {
  return self->order ? self->order[rank] : rank;
}

static sprof_span text_at(const input *self, uint32_t rank) {
  return sprof_strings_at(self->table, id_at(self, rank));
}

static sprof_error *order_input(void *context, size_t item, uint32_t worker) {
  (void)worker;
  input *self = (input *)context + item;
  for (uint32_t id = 1; id < self->table->count; id++) {
    int order = sprof_span_compare(text_at(self, id - 1), text_at(self, id));
    self->repeats |= order == 0;
    if (order > 0) {
      self->order = sprof_strings_order(self->table, self->threads, &self->repeats);
      return self->order ? NULL : sprof_no_memory();
    }
  }
  return NULL;
}

/* The rank in `one` at which range number `place` starts. */
static uint32_t range_start(const job *self, const input *one, size_t place) {
  if (place == 0 || place == self->range_count)
    return place ? one->table->count : 0;
  sprof_span cut = text_at(
      self->largest, (uint32_t)((uint64_t)place * self->largest->table->count / self->range_count));
  uint32_t low = 0;
  for (uint32_t high = one->table->count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (sprof_span_compare(text_at(one, middle), cut) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Makes a list of an input's share in the nodes from `*used` on, and returns its head. */
static uint32_t list_share(const input *one, ranks share, node *nodes, uint32_t *used) {
  uint32_t head = SPROF_NONE;
  uint32_t *link = &head;
  for (uint32_t rank = share.first, last = SPROF_NONE; rank < share.end; rank++) {
    if (one->order && share.end - rank > 2 * AHEAD) {
      sprof_prefetch(&one->table->starts[one->order[rank + 2 * AHEAD]]);
      if (!one->is_alone || one->repeats)
        sprof_strings_prefetch(one->table, one->order[rank + AHEAD]);
    }
    uint32_t at = (*used)++;
    nodes[at] = (node){text_at(one, rank), SPROF_NONE, SPROF_NONE};
    if (one->repeats && last != SPROF_NONE && sprof_span_equal(nodes[last].text, nodes[at].text)) {
      nodes[at].twin = last;
    } else {
      *link = last = at;
      link = &nodes[at].next;
    }
  }
  return head;
}

static uint32_t merge_lists(node *nodes, uint32_t left, uint32_t right) {
  uint32_t head;
  uint32_t *link = &head;
  while (left != SPROF_NONE && right != SPROF_NONE) {
    int order = sprof_span_compare(nodes[left].text, nodes[right].text);
    uint32_t least = *link = order <= 0 ? left : right;
    nodes[right].twin = order ? SPROF_NONE : left;
    left = order <= 0 ? nodes[left].next : left;
    right = order >= 0 ? nodes[right].next : right;
    link = &nodes[least].next;
  }
  *link = left != SPROF_NONE ? left : right;
  return head;
}

/* Merging by halves takes one comparison for each string where the inputs are alike. */
static uint32_t merge_shares(const input *inputs, const ranks *shares, size_t count, node *nodes,
                             uint32_t *used) {
  if (count < 2)
    return count ? list_share(inputs, *shares, nodes, used) : SPROF_NONE;
  size_t half = count / 2;
  uint32_t left = merge_shares(inputs, shares, half, nodes, used);
  uint32_t right = merge_shares(inputs + half, shares + half, count - half, nodes, used);
  return merge_lists(nodes, left, right);
}

/* Numbers the strings of the list at `head` from 0, and tells the maps. */
static void number_range(const job *self, range *part, node *nodes, uint32_t head) {
  for (uint32_t at = head, next; at != SPROF_NONE; at = next) {
    next = nodes[at].next;
    nodes[at].next = part->count;
    part->distinct[part->count++] = nodes[at].text;
    part->size += nodes[at].text.size + 1;
  }
  node *at = nodes;
  for (size_t t = 0; t < self->count; t++) {
    const input *one = &self->inputs[t];
    for (uint32_t rank = part->shares[t].first; rank < part->shares[t].end; rank++, at++) {
      at->next = at->twin == SPROF_NONE ? at->next : nodes[at->twin].next;
      if (one->map)
        one->map[id_at(one, rank)] = at->next;
    }
  }
}

static sprof_error *merge_range(void *context, size_t item, uint32_t worker) {
  (void)worker;
  const job *self = context;
  range part = {.shares = sprof_allocate(self->count, sizeof *part.shares)};
  size_t total = 0;
  for (size_t t = 0; part.shares && t < self->count; t++) {
    const input *one = &self->inputs[t];
    part.shares[t] = (ranks){range_start(self, one, item), range_start(self, one, item + 1)};
    total += part.shares[t].end - part.shares[t].first;
  }
  node *nodes = part.shares && total < SPROF_NONE ? sprof_allocate(total, sizeof *nodes) : NULL;
  if (nodes) {
    uint32_t used = 0;
    uint32_t head = merge_shares(self->inputs, part.shares, self->count, nodes, &used);
    size_t distinct = 0;
    for (uint32_t at = 0; at < used; at++)
      distinct += nodes[at].twin == SPROF_NONE;
    part.distinct = sprof_allocate(distinct, sizeof *part.distinct);
    if (part.distinct)
      number_range(self, &part, nodes, head);
  }
  free(nodes);
  self->ranges[item] = part;
  return part.distinct ? NULL : sprof_no_memory();
}

static sprof_error *copy_range(void *context, size_t item, uint32_t worker) {
  (void)worker;
  const job *self = context;
  const range *part = &self->ranges[item];
  uint64_t offset = part->offset;
  for (uint32_t i = 0; i < part->count; i++) {
    sprof_span_prefetch(part->distinct[sprof_min(i + AHEAD, part->count - 1)]);
    sprof_span text = part->distinct[i];
    memcpy(self->bytes + offset, text.data, text.size);
    self->bytes[offset + text.size] = 0;
    self->offsets[part->first_id + i + 1] = offset += text.size + 1;
  }
  for (size_t t = 0; t < self->count; t++) {
    const input *one = &self->inputs[t];
    for (uint32_t rank = part->shares[t].first; one->map && rank < part->shares[t].end; rank++)
      one->map[id_at(one, rank)] += part->first_id;
  }
  return NULL;
}

static sprof_error *unite(job *self, uint32_t threads, sprof_pool *pool, sprof_strings *out) {
  SPROF_TRY(sprof_parallel_for(threads, self->count, order_input, self->inputs));
  SPROF_TRY(sprof_parallel_for(threads, self->range_count, merge_range, self));
  uint64_t count = 0;
  uint64_t size = 0;
  for (range *part = self->ranges; part < self->ranges + self->range_count; part++) {
    part->first_id = (uint32_t)count;
    part->offset = size;
    count += part->count;
    size += part->size;
  }
  self->bytes = sprof_pool_allocate(pool, (size_t)size, 1);
  self->offsets = sprof_pool_allocate(pool, (size_t)count + 1, sizeof *self->offsets);
  if (!self->bytes || !self->offsets || count > INT32_MAX)
    return sprof_no_memory();
  self->offsets[0] = 0;
  SPROF_TRY(sprof_parallel_for(threads, self->range_count, copy_range, self));
  *out = (sprof_strings){self->bytes, self->offsets, self->offsets + 1, (uint32_t)count};
  return NULL;
}

sprof_error *sprof_strings_union(const sprof_strings *tables, uint32_t *const *maps, size_t count,
                                 uint32_t threads, sprof_pool *pool, sprof_strings *out) {
  size_t total = 0;
  size_t largest = 0;
  for (size_t t = 0; t < count; t++) {
    total += tables[t].count;
    largest = tables[t].count > tables[largest].count ? t : largest;
  }
  if (!total) {
    *out = (sprof_strings){0};
    return NULL;
  }
  /* A range costs a search in every table, so with many tables ranges are larger. */
  job self = {.inputs = sprof_allocate(count, sizeof *self.inputs),
              .count = count,
              .range_count = total / (RANGE_STRINGS + 64 * count) + 1};
  self.ranges = sprof_allocate_zeroed(self.range_count, sizeof *self.ranges);
  sprof_error *error = self.inputs && self.ranges ? NULL : sprof_no_memory();
  if (self.inputs && self.ranges) {
    threads = total < WORTH_A_THREAD ? 1 : threads;
    for (size_t t = 0; t < count; t++)
      self.inputs[t] = (input){.table = &tables[t],
                               .map = maps ? maps[t] : NULL,
                               .threads = (uint32_t)sprof_max(threads / count, 1),
                               .is_alone = count == 1};
    self.largest = &self.inputs[largest];
    error = unite(&self, threads, pool, out);
    for (size_t t = 0; t < count; t++)
      free(self.inputs[t].order);
    for (size_t i = 0; i < self.range_count; i++) {
      free(self.ranges[i].shares);
      free(self.ranges[i].distinct);
    }
  }
  free(self.inputs);
  free(self.ranges);
  return error;
}
