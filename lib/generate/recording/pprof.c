/* Each sample's leaf address, under the mapping that its location names. */
#include "generate/recording/pprof.h"

#include "base/array.h"
#include "base/buffer.h"
#include "base/sort.h"

#include <inttypes.h>
#include <pprof.pb-c.h>
#include <stdlib.h>

/* The counts of a profile's lines and totals are multiples of these. */
#define MAX_SAMPLES (UINT64_C(1) << 48)

/* Pairs of an id and a position in the profile's list, by id. */
typedef SPROF_ARRAY(sprof_pair) id_index;

typedef struct reader {
  const sprof_sink *sink;
  const Sprof__Pprof__Profile *profile;
  id_index locations;
  id_index mappings;
  SPROF_ARRAY(sprof_mapping) code; /* of each mapping */
  size_t value;                    /* which of a sample's */
  uint64_t period;                 /* what one sample adds to it */
} reader;

/* The format has no magic. It opens with one of its fields, and soon has a nested field 1 or the
 * empty first string. */
bool sprof_is_pprof(sprof_span start) {
  static const char tags[] = "\x0a\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70\x7a";
  size_t size = sprof_min(start.size, 128);
  return size && memchr(tags, start.data[0], sizeof tags - 1) &&
         (memchr(start.data, '\x08', size) || memmem(start.data, size, "\x32\x00\x32", 3));
}

static sprof_name string_at(const reader *self, int64_t index) {
  if (index < 0 || (uint64_t)index >= self->profile->n_strings ||
      !self->profile->strings[index].len)
    return sprof_name_of("");
  const ProtobufCBinaryData *string = &self->profile->strings[index];
  return (sprof_name){(const char *)string->data, string->len, 0};
}

/* Whether the name is one of some words, each with a blank on either side. */
static bool is_among(sprof_name name, const char *words) {
  for (const char *at = words; at[1]; at = strchr(at + 1, ' '))
    if (strcspn(at + 1, " ") == name.size && memcmp(at + 1, name.text, name.size) == 0)
      return true;
  return false;
}

/* perf_to_profile calls the samples of an event EVENT_sample. */
static bool counts_samples(sprof_name name) {
  size_t size = strlen("_sample");
  return is_among(name, " samples sample ") ||
         (name.size > size && memcmp(name.text + name.size - size, "_sample", size) == 0);
}

/* Takes a count of CPU samples if there is one, and else CPU time in periods. */
static sprof_error *choose_value(reader *self) {
  const Sprof__Pprof__Profile *profile = self->profile;
  sprof_name clock = string_at(self, profile->period_kind ? profile->period_kind->name : 0);
  bool counts_waits = is_among(clock, " wall wall-time wallclock off_cpu space contentions ");
  int best = 0;
  for (size_t i = 0; i < profile->n_value_kinds; i++) {
    sprof_name name = string_at(self, profile->value_kinds[i]->name);
    int rank = is_among(name, " cpu-samples ")           ? 3
               : counts_samples(name) && !counts_waits   ? 2
               : is_among(name, " cpu cpu-time cycles ") ? 1
                                                         : 0;
    if (rank > best) {
      best = rank;
      self->value = i;
    }
  }
  self->period = best == 1 && !counts_waits && profile->period > 0 ? (uint64_t)profile->period : 1;
  if (best)
    return NULL;
  if (!profile->n_value_kinds)
    return sprof_fail(SPROF_ERROR_MALFORMED, "is a pprof profile that has no sample types");
  sprof_name kind = counts_waits ? clock : string_at(self, profile->value_kinds[0]->name);
  return sprof_fail(SPROF_ERROR_UNSUPPORTED, "is a pprof profile of '%s', and not of CPU time",
                    sprof_label_of(kind).text);
}

/* None, unless the text is hexadecimal: Go has ids of its own. */
static sprof_build_id build_id_of(sprof_name text) {
  static const char digits[] = "0123456789abcdef0123456789ABCDEF";
  sprof_build_id id = {0};
  for (size_t i = 0; i < text.size; i++) {
    const char *digit = memchr(digits, text.text[i], sizeof digits - 1);
    if (!digit)
      return (sprof_build_id){0};
    if (i / 2 < sizeof id.bytes)
      id.bytes[i / 2] |= (uint8_t)((digit - digits) % 16 << (i % 2 ? 0 : 4));
  }
  return id;
}

static sprof_error *add_mapping(reader *self, const Sprof__Pprof__Mapping *mapping) {
  if (mapping->end < mapping->start)
    return sprof_fail(SPROF_ERROR_MALFORMED, "mapping %" PRIu64 " ends before it starts",
                      mapping->id);
  sprof_name name = string_at(self, mapping->path);
  char *path = strndup(name.text, name.size);
  if (!path || !SPROF_PUSH(self->mappings, (sprof_pair){mapping->id, self->code.count}) ||
      !SPROF_PUSH(self->code, self->sink->unmoved)) {
    free(path);
    return sprof_no_memory();
  }
  sprof_mapped_file file = {.path = path,
                            .build_id = build_id_of(string_at(self, mapping->build_id)),
                            .start = mapping->start,
                            .size = mapping->end - mapping->start,
                            .offset = mapping->offset};
  /* A profiler that could not read the mappings makes up one without a name. */
  sprof_error *error =
      *path || sprof_build_id_is_known(file.build_id)
          ? self->sink->map(self->sink->context, &file, &self->code.items[self->code.count - 1])
          : NULL;
  free(path);
  return error;
}

static sprof_error *sort_ids(id_index *index, const char *what) {
  if (!sprof_sort_pairs(index->items, index->count))
    return sprof_no_memory();
  for (size_t i = 1; i < index->count; i++)
    if (index->items[i].key == index->items[i - 1].key)
      return sprof_fail(SPROF_ERROR_MALFORMED, "two %ss have the id %" PRIu64, what,
                        index->items[i].key);
  return NULL;
}

static int compare_id(const void *id, const void *pair) {
  uint64_t a = *(const uint64_t *)id, b = ((const sprof_pair *)pair)->key;
  return (a > b) - (a < b);
}

static sprof_error *find_id(const id_index *index, const char *what, uint64_t id, size_t *out) {
  const sprof_pair *found =
      index->count ? bsearch(&id, index->items, index->count, sizeof *found, compare_id) : NULL;
  if (!found)
    return sprof_fail(SPROF_ERROR_MALFORMED, "a sample leads to %s %" PRIu64 ", which is missing",
                      what, id);
  *out = (size_t)found->value;
  return NULL;
}

/* Sets the address and the layout, unless the stack is empty. */
static sprof_error *find_leaf(const reader *self, const Sprof__Pprof__Sample *given,
                              sprof_sample *sample) {
  if (!given->n_locations)
    return NULL;
  size_t at = 0;
  SPROF_TRY(find_id(&self->locations, "location", given->locations[0], &at));
  const Sprof__Pprof__Location *leaf = self->profile->locations[at];
  const sprof_mapping *code = self->code.count ? NULL : &self->sink->unmoved;
  if (leaf->mapping) {
    SPROF_TRY(find_id(&self->mappings, "mapping", leaf->mapping, &at));
    code = &self->code.items[at];
  }
  sample->address = leaf->address;
  sample->layout = (sprof_layout){code, code && leaf->address && code->binary != SPROF_NONE};
  return NULL;
}

static sprof_error *add_samples(const reader *self) {
  uint64_t sum = 0;
  bool has_addresses = false;
  for (size_t i = 0; i < self->profile->n_samples; i++) {
    const Sprof__Pprof__Sample *given = self->profile->samples[i];
    if (given->n_values != self->profile->n_value_kinds)
      return sprof_fail(SPROF_ERROR_MALFORMED, "sample %zu has %zu values for %zu sample types",
                        i + 1, given->n_values, self->profile->n_value_kinds);
    if (given->values[self->value] < 0)
      return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                        "sample %zu is negative, as in the difference of two profiles", i + 1);
    uint64_t value = (uint64_t)given->values[self->value];
    if (!value)
      continue;
    sprof_sample sample = {.weight = sprof_max((value + (self->period / 2)) / self->period, 1)};
    if ((sum += sample.weight) > MAX_SAMPLES)
      return sprof_fail(SPROF_ERROR_LIMIT, "has more than 2^48 samples");
    SPROF_TRY(find_leaf(self, given, &sample));
    has_addresses |= sample.address != 0;
    if (!self->sink->sample(self->sink->context, 0, &sample))
      return sprof_no_memory();
  }
  if (sum && !has_addresses)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "is a pprof profile without addresses; export it "
                                               "with its addresses and mappings");
  return sum ? NULL : sprof_fail(SPROF_ERROR_UNSUPPORTED, "is a pprof profile without samples");
}

static sprof_error *read_profile(reader *self) {
  if (self->sink->pid != UINT64_MAX)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "is a pprof profile, which has no process ids");
  if (!self->profile->n_strings)
    return sprof_fail(SPROF_ERROR_MALFORMED, "is a pprof profile that is cut short of its strings");
  SPROF_TRY(choose_value(self));
  for (size_t i = 0; i < self->profile->n_mappings; i++)
    SPROF_TRY(add_mapping(self, self->profile->mappings[i]));
  for (size_t i = 0; i < self->profile->n_locations; i++)
    if (!SPROF_PUSH(self->locations, (sprof_pair){self->profile->locations[i]->id, i}))
      return sprof_no_memory();
  SPROF_TRY(sort_ids(&self->mappings, "mapping"));
  SPROF_TRY(sort_ids(&self->locations, "location"));
  return add_samples(self);
}

/* protobuf-c fails alike on damage and without memory. */
static void *allocate(void *has_failed, size_t size) {
  void *block = malloc(size);
  *(bool *)has_failed |= size && !block;
  return block;
}

static void release(void *has_failed, void *block) {
  (void)has_failed;
  free(block);
}

sprof_error *sprof_pprof_read(sprof_feed *feed, const sprof_sink *sink) {
  SPROF_TRY(sprof_feed_all(feed));
  bool has_failed = false;
  ProtobufCAllocator allocator = {allocate, release, &has_failed};
  Sprof__Pprof__Profile *profile =
      sprof__pprof__profile__unpack(&allocator, feed->window.size, feed->window.data);
  if (!profile)
    return has_failed ? sprof_no_memory()
                      : sprof_fail(SPROF_ERROR_MALFORMED,
                                   "starts as a pprof profile does, but is damaged or cut short");
  reader self = {.sink = sink, .profile = profile};
  sprof_error *error = read_profile(&self);
  free(self.code.items);
  free(self.mappings.items);
  free(self.locations.items);
  sprof__pprof__profile__free_unpacked(profile, &allocator);
  return error;
}
