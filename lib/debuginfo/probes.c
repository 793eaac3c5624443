/* Decoding .pseudo_probe and .pseudo_probe_desc. */
#include "debuginfo/probes.h"

#include "debuginfo/encoding.h"
#include "debuginfo/search.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TYPE_MASK = 0x0f, SENTINEL = 0x20, HAS_DISCRIMINATOR = 0x40, DELTA = 0x80 };

typedef struct decoder {
  const sprof_probe_source *source;
  sprof_probes *probes;
  sprof_cursor in;
  uint64_t address; /* of the probe before, in any record */
  bool absolute;    /* an address has been given in full, as old compilers do */
} decoder;

/* The last with that key, or NULL. */
static const sprof_pair *find(const sprof_pair *pairs, size_t count, uint64_t guid) {
  size_t after = SPROF_COUNT_UP_TO(pairs, count, key, guid);
  return after && pairs[after - 1].key == guid ? &pairs[after - 1] : NULL;
}

static uint64_t address_of_symbol(const decoder *d, uint64_t guid, uint64_t otherwise) {
  const sprof_pair *symbol = find(d->source->symbols, d->source->symbol_count, guid);
  return symbol ? symbol->value : otherwise;
}

/* `record` is SPROF_NONE if the probe is not to be kept. */
static void read_probe(decoder *d, uint32_t record) {
  sprof_cursor *in = &d->in;
  sprof_probe probe = {.record = record, .index = (uint32_t)sprof_cursor_uleb(in)};
  uint8_t flags = sprof_read_byte(in);
  if (flags & DELTA) {
    d->address += sprof_read_signed(in);
  } else if (flags & SENTINEL) {
    uint64_t guid = sprof_cursor_u64(in);
    d->address = address_of_symbol(d, guid, guid);
  } else {
    d->address = sprof_cursor_u64(in);
    d->absolute = true;
  }
  if (flags & HAS_DISCRIMINATOR)
    probe.discriminator = (uint32_t)sprof_cursor_uleb(in);
  probe.address = d->address;
  probe.type = flags & TYPE_MASK;
  if (probe.type > SPROF_PROBE_DIRECT_CALL)
    sprof_cursor_fail(in, "a probe has the unknown type %" PRIu32, probe.type);
  if (record == SPROF_NONE || flags & SENTINEL)
    return;
  d->probes->records.items[record].probe_count++;
  if (d->probes->in_file_order.count >= SPROF_NONE || !SPROF_PUSH(d->probes->in_file_order, probe))
    sprof_cursor_fail_with(in, sprof_no_memory());
}

static uint32_t add_record(decoder *d, uint64_t guid, uint32_t enclosing, uint32_t site) {
  sprof_probes *probes = d->probes;
  uint32_t index = (uint32_t)probes->records.count;
  sprof_probe_record record = {
      .guid = guid,
      .parent = enclosing,
      .depth = enclosing == SPROF_NONE ? 0 : probes->records.items[enclosing].depth + 1,
      .site = site,
      .top = index,
      .first_probe = (uint32_t)probes->in_file_order.count};
  if (enclosing != SPROF_NONE)
    record.top = probes->records.items[enclosing].top;
  if (index != SPROF_NONE && SPROF_PUSH(probes->records, record))
    return index;
  sprof_cursor_fail_with(&d->in, sprof_no_memory());
  return SPROF_NONE;
}

/* Below the top level, `enclosing` is SPROF_NONE if the record is not to be kept. */
static void read_record(decoder *d, uint32_t enclosing, uint32_t depth) {
  sprof_cursor *in = &d->in;
  if (depth >= SPROF_MAX_INLINE_DEPTH) {
    sprof_cursor_fail_with(in, sprof_fail(SPROF_ERROR_LIMIT, "calls are inlined %d deep or more",
                                          SPROF_MAX_INLINE_DEPTH));
    return;
  }
  uint32_t site = depth ? (uint32_t)sprof_cursor_uleb(in) : 0;
  uint64_t guid = sprof_cursor_u64(in);
  bool keep = depth ? enclosing != SPROF_NONE
                    : find(d->source->functions, d->source->function_count, guid) != NULL;
  if (keep && !depth && !d->absolute)
    d->address = address_of_symbol(d, guid, d->address);
  uint32_t record = keep ? add_record(d, guid, enclosing, site) : SPROF_NONE;
  uint32_t probes = sprof_cursor_count(in, 3);
  uint32_t inlinees = sprof_cursor_count(in, 11);
  for (; probes && !in->error; probes--)
    read_probe(d, record);
  for (; inlinees && !in->error; inlinees--)
    read_record(d, record, depth + 1);
}

/* Goes through the descriptors once, and gives each to the records that wait for it. */
static sprof_error *describe(sprof_probes *probes, sprof_span section, const sprof_pair *by_guid,
                             sprof_string_set *names) {
  sprof_probe_record *records = probes->records.items;
  sprof_cursor in = sprof_cursor_of(section, ".pseudo_probe_desc", 0);
  while (sprof_cursor_left(&in)) {
    uint64_t guid = sprof_cursor_u64(&in);
    uint64_t checksum = sprof_cursor_u64(&in);
    uint32_t size = sprof_cursor_count(&in, 1);
    sprof_span text = {sprof_cursor_bytes(&in, size), size};
    const sprof_pair *last = find(by_guid, probes->records.count, guid);
    if (in.error || !last || records[last->value].name != SPROF_NONE)
      continue;
    uint32_t name = sprof_string_set_intern(names, text);
    if (name == SPROF_NONE)
      return sprof_no_memory();
    for (size_t at = (size_t)(last - by_guid) + 1; at-- && by_guid[at].key == guid;) {
      records[by_guid[at].value].name = name;
      records[by_guid[at].value].checksum = checksum;
    }
  }
  for (size_t i = 0; i < probes->records.count && !in.error; i++)
    if (records[i].name == SPROF_NONE)
      sprof_cursor_fail(&in, "function %" PRIu64 " has probes but no descriptor", records[i].guid);
  return sprof_cursor_error(&in);
}

static sprof_error *name_records(sprof_probes *probes, sprof_span section, sprof_pair *order,
                                 sprof_string_set *names) {
  for (size_t i = 0; i < probes->records.count; i++) {
    probes->records.items[i].name = SPROF_NONE;
    order[i] = (sprof_pair){probes->records.items[i].guid, i};
  }
  return sprof_sort_pairs(order, probes->records.count) ? describe(probes, section, order, names)
                                                        : sprof_no_memory();
}

static bool sort_by_address(sprof_probes *probes, sprof_pair *order) {
  size_t count = probes->in_file_order.count;
  for (size_t i = 0; i < count; i++)
    order[i] = (sprof_pair){probes->in_file_order.items[i].address, i};
  if (!sprof_sort_pairs(order, count) ||
      !(probes->by_address = sprof_allocate(count + 1, sizeof *probes->by_address)))
    return false;
  for (size_t i = 0; i < count; i++)
    probes->by_address[i] = probes->in_file_order.items[order[i].value];
  probes->by_address[count] = (sprof_probe){.address = SPROF_NO_ADDRESS, .record = SPROF_NONE};
  return true;
}

sprof_error *sprof_probes_read(sprof_probes *probes, const sprof_probe_source *source,
                               sprof_string_set *names) {
  decoder d = {source, probes, sprof_cursor_of(source->records, ".pseudo_probe", 0), 0, false};
  while (sprof_cursor_left(&d.in))
    read_record(&d, SPROF_NONE, 0);
  SPROF_TRY(sprof_cursor_error(&d.in));

  sprof_pair *order =
      sprof_allocate(sprof_max(probes->records.count, probes->in_file_order.count), sizeof *order);
  sprof_error *error = order && sort_by_address(probes, order)
                           ? name_records(probes, source->descriptors, order, names)
                           : sprof_no_memory();
  free(order);
  return error;
}

void sprof_probes_free(sprof_probes *probes) {
  free(probes->records.items);
  free(probes->in_file_order.items);
  free(probes->by_address);
}

const sprof_probe *sprof_probes_from(const sprof_probes *probes, uint64_t address) {
  const sprof_probe *all = probes->by_address;
  return address ? all + SPROF_COUNT_UP_TO(all, probes->in_file_order.count, address, address - 1)
                 : all;
}

const sprof_probe *sprof_probes_call_at(const sprof_probes *probes, uint64_t address) {
  const sprof_probe *end = probes->by_address + probes->in_file_order.count;
  for (const sprof_probe *probe = sprof_probes_from(probes, address);
       probe != end && probe->address == address; probe++)
    if (probe->type != SPROF_PROBE_BLOCK)
      return probe;
  return NULL;
}
