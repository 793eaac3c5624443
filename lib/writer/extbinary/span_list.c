/* Lists of spans, and the records that go into them. */
#include "writer/extbinary/span_list.h"

#include "format/extbinary.h"
#include "model/function/codec.h"

#include <stdlib.h>

void sprof_span_list_add(sprof_span_list *list, sprof_span bytes) {
  if (!bytes.size)
    return;
  list->size += bytes.size;
  sprof_span *last = list->spans.count ? &list->spans.items[list->spans.count - 1] : NULL;
  if (last && last->data + last->size == bytes.data)
    last->size += bytes.size;
  else
    list->failed |= !SPROF_PUSH(list->spans, bytes);
}

void sprof_span_list_take(sprof_span_list *list, sprof_buffer *buffer) {
  list->failed |= buffer->failed;
  if (buffer->data && sprof_pool_adopt(&list->pool, buffer->data))
    sprof_span_list_add(list, sprof_buffer_span(buffer));
  else
    list->failed |= buffer->data != NULL;
  *buffer = (sprof_buffer){0};
}

sprof_span sprof_span_list_flatten(sprof_span_list *list) {
  if (list->spans.count > 1) {
    sprof_buffer whole = {0};
    sprof_buffer_reserve(&whole, (size_t)list->size);
    for (size_t i = 0; i < list->spans.count && !whole.failed; i++)
      sprof_put(&whole, list->spans.items[i].data, list->spans.items[i].size);
    list->spans.count = 0;
    list->size = 0;
    sprof_span_list_take(list, &whole);
  }
  return list->spans.count ? list->spans.items[0] : (sprof_span){(const uint8_t *)"", 0};
}

uint64_t *sprof_span_list_starts(const sprof_span_list *list) {
  uint64_t *starts = sprof_allocate(list->spans.count, sizeof *starts);
  uint64_t offset = 0;
  for (size_t i = 0; starts && i < list->spans.count; offset += list->spans.items[i++].size)
    starts[i] = offset;
  return starts;
}

sprof_span sprof_span_list_range(const sprof_span_list *list, const uint64_t *starts,
                                 uint64_t offset, size_t size, sprof_buffer *spare) {
  enum { AHEAD = 8 };
  size_t low = 0;
  for (size_t high = list->spans.count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    if (starts[middle] <= offset)
      low = middle;
    else
      high = middle;
  }
  uint8_t *gathered = sprof_buffer_reserve(spare, size);
  for (size_t done = 0; gathered && done < size; low++) {
    sprof_span_prefetch(list->spans.items[sprof_min(low + AHEAD, list->spans.count - 1)]);
    sprof_span span = list->spans.items[low];
    size_t skipped = (size_t)(offset + done - starts[low]);
    size_t taken = (size_t)sprof_min(span.size - skipped, size - done);
    if (taken == size)
      return (sprof_span){span.data + skipped, size};
    memcpy(gathered + done, span.data + skipped, taken);
    done += taken;
  }
  return (sprof_span){gathered, size};
}

void sprof_span_list_free(sprof_span_list *list) {
  free(list->spans.items);
  sprof_pool_free(&list->pool);
  *list = (sprof_span_list){0};
}

void sprof_put_magic(sprof_buffer *buffer, uint64_t magic, uint64_t version) {
  sprof_put_uleb(buffer, magic);
  sprof_put_uleb(buffer, version);
}

void sprof_put_summary(sprof_buffer *buffer, const sprof_summary *summary) {
  const uint64_t totals[] = {summary->total,       summary->max_count,      summary->max_head,
                             summary->count_count, summary->function_count, summary->cutoff_count};
  for (size_t i = 0; i < SPROF_COUNT_OF(totals); i++)
    sprof_put_uleb(buffer, totals[i]);
  for (size_t i = 0; i < summary->cutoff_count; i++) {
    sprof_put_uleb(buffer, summary->cutoffs[i].cutoff);
    sprof_put_uleb(buffer, summary->cutoffs[i].min_count);
    sprof_put_uleb(buffer, summary->cutoffs[i].count);
  }
}

void sprof_span_list_add_names(sprof_span_list *list, const sprof_strings *names, uint32_t first,
                               uint32_t end) {
  if (!sprof_names_guid_count(names)) {
    bool packed = sprof_strings_are_packed(names);
    for (uint32_t id = first, last; id < end; id = last + 1) {
      last = packed ? end - 1 : id;
      sprof_span_list_add(list, (sprof_span){names->bytes + names->starts[id],
                                             (size_t)(names->ends[last] - names->starts[id])});
    }
    return;
  }
  sprof_buffer text = {0};
  for (uint32_t id = first; id < end; id++) {
    sprof_put_name(&text, sprof_names_at(names, id));
    sprof_put_byte(&text, 0);
  }
  sprof_span_list_take(list, &text);
}

sprof_error *sprof_body_as(const sprof_profile *profile, const sprof_entry *entry,
                           uint32_t encoding, sprof_function *scratch, sprof_pool *pool,
                           sprof_span *out) {
  *out = (sprof_span){entry->body, entry->body_size};
  if ((entry->flags & (SPROF_ENTRY_VTABLES | SPROF_ENTRY_LINE_FLAGS)) == encoding)
    return NULL;
  SPROF_TRY(sprof_decode_entry(profile, entry, scratch));
  uint8_t *body = sprof_pool_reserve(pool, sprof_encoded_bound(scratch));
  if (!body)
    return sprof_no_memory();
  *out = (sprof_span){body, (size_t)(sprof_encode_body(body, scratch, encoding) - body)};
  sprof_pool_commit(pool, out->size);
  return NULL;
}
