/* Seeded profiles of every kind. */
#include "generate.h"

#include <stdio.h>

enum { MAX_DEPTH = 6, MAX_CONTEXT = 5 };

const profile_kind profile_kinds[] = {
    {"plain", 0},
    {"probe", SPROF_PROFILE_PROBE},
    {"context", SPROF_PROFILE_CONTEXT},
    {"context probe", SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE},
    {"context preinlined", SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED},
    {"preinlined", SPROF_PROFILE_PREINLINED},
    {"probe preinlined", SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED},
    {"fs", SPROF_PROFILE_FS},
    {"partial", SPROF_PROFILE_PARTIAL},
    {"uniq", SPROF_PROFILE_UNIQ},
    {"vtables", SPROF_PROFILE_VTABLES},
    {"md5", SPROF_PROFILE_MD5},
    {"md5 context probe", SPROF_PROFILE_MD5 | SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE},
    {"fs uniq vtables", SPROF_PROFILE_FS | SPROF_PROFILE_UNIQ | SPROF_PROFILE_VTABLES},
};
const size_t profile_kind_count = sizeof profile_kinds / sizeof *profile_kinds;

uint64_t random_next(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

uint32_t random_below(uint64_t *state, uint32_t limit) {
  return (uint32_t)(random_next(state) % limit);
}

uint64_t random_width(uint64_t *state, uint32_t most_bits) {
  return random_next(state) >> (63 - random_below(state, most_bits));
}

uint32_t generated_name_count(const profile_shape *shape) { return 2 * shape->function_count + 3; }

generated_name generate_name(const profile_shape *shape, uint32_t index) {
  /* Short and long, prefixes of one another, and on both sides of MD5's 55 and 64 bytes. */
  static const char *const stems[] = {
      "f",  "f_",           "_ZN4core3fmt9Formatter",
      "_Z", "caf\xc3\xa9_", "_ZNSt3__112basic_stringIcNS_11char_traitsIcEENS_9alloc"};
  static const char filler[] = "EPKcRKS2_IJLm0ELm1EEEEvDpOT_NS0_17integral_constantIbLb1EEEEv";
  uint64_t state = shape->program << 32 ^ index;
  const char *stem = stems[random_below(&state, sizeof stems / sizeof *stems)];
  int fill = random_below(&state, 2) ? (int)random_below(&state, sizeof filler) : 0;
  bool uniq = shape->flags & SPROF_PROFILE_UNIQ && index % 3 == 0;
  generated_name name;
  (void)snprintf(name.text, sizeof name.text, "%s%u%.*s%s", stem, index, fill, filler,
                 uniq ? ".__uniq.271828182845904523536" : "");
  return name;
}

typedef struct generator {
  const profile_shape *shape;
  sprof_builder *builder;
  uint64_t state;
} generator;

static bool has(const generator *maker, uint32_t flag) { return maker->shape->flags & flag; }
static uint32_t below(generator *maker, uint32_t limit) {
  return random_below(&maker->state, limit);
}

/* Low numbers are the likelier, so that names recur. */
static uint32_t pick_name(generator *maker) {
  return below(maker, 1 + below(maker, generated_name_count(maker->shape)));
}

static sprof_name name_at(const generator *maker, uint32_t index, generated_name *storage) {
  *storage = generate_name(maker->shape, index);
  sprof_name name = sprof_name_of(storage->text);
  return has(maker, SPROF_PROFILE_MD5) ? (sprof_name){NULL, 0, sprof_name_guid(name)} : name;
}

static uint64_t pick_count(generator *maker) {
  uint32_t most_bits = maker->shape->huge_counts && !below(maker, 16) ? 50 : 24;
  uint32_t bits = below(maker, 3) ? below(maker, most_bits + 1) : 2;
  return random_next(&maker->state) & ((UINT64_C(1) << bits) - 1);
}

static sprof_location pick_location(generator *maker) {
  sprof_location location = {below(maker, 12), 0};
  if (!below(maker, 8))
    location.line = 0xffff - below(maker, 2) * below(maker, 0xffff);
  if (has(maker, SPROF_PROFILE_FS))
    location.discriminator = (uint32_t)random_next(&maker->state) & 0x84104101;
  else if (!has(maker, SPROF_PROFILE_PROBE) && !below(maker, 3))
    location.discriminator = below(maker, 2) ? below(maker, 4) : below(maker, 5000);
  return location;
}

static void add_line(generator *maker) {
  generated_name storage;
  sprof_location location = pick_location(maker);
  sprof_builder_add_line(maker->builder, location, pick_count(maker));
  for (uint32_t left = below(maker, 3) ? 0 : 1 + below(maker, 4); left; left--) {
    sprof_name target = name_at(maker, pick_name(maker), &storage);
    sprof_builder_add_target(maker->builder, location, target, pick_count(maker));
  }
  /* LLVM's text repeats the vtables of a location that also has inlinees; those are all even. */
  if (!has(maker, SPROF_PROFILE_VTABLES) || location.line % 2 == 0)
    return;
  for (uint32_t left = below(maker, 3); left; left--) {
    sprof_name vtable = name_at(maker, pick_name(maker), &storage);
    sprof_builder_add_vtable(maker->builder, location, vtable, pick_count(maker));
  }
}

static void add_metadata(generator *maker, uint32_t name) {
  uint64_t state = maker->shape->program << 32 ^ name;
  if (has(maker, SPROF_PROFILE_PROBE))
    sprof_builder_set_checksum(maker->builder, random_next(&state) >> name % 60 | 1);
  if (has(maker, SPROF_PROFILE_PREINLINED))
    sprof_builder_set_attributes(maker->builder, below(maker, 8));
  else if (has(maker, SPROF_PROFILE_CONTEXT))
    sprof_builder_set_attributes(maker->builder, below(maker, 2));
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DEPTH */
static void fill_frame(generator *maker, uint32_t name, uint32_t depth) {
  for (uint32_t left = below(maker, 20) ? below(maker, 6) : below(maker, 200); left; left--)
    add_line(maker);
  bool nests = !has(maker, SPROF_PROFILE_CONTEXT) && depth < MAX_DEPTH && below(maker, 5) < 2;
  for (uint32_t left = nests ? 1 + below(maker, 3) : 0; left; left--) {
    generated_name storage;
    uint32_t callee = pick_name(maker);
    sprof_location site = pick_location(maker);
    if (has(maker, SPROF_PROFILE_VTABLES))
      site.line &= ~1U;
    sprof_builder_begin_inlinee(maker->builder, site, name_at(maker, callee, &storage),
                                pick_count(maker));
    fill_frame(maker, callee, depth + 1);
    sprof_builder_end(maker->builder);
  }
  add_metadata(maker, name);
}

/* The latest context, of which the next often keeps a prefix, as in a real calling tree. */
typedef struct call_path {
  uint32_t names[MAX_CONTEXT];
  sprof_location sites[MAX_CONTEXT];
  uint32_t length;
} call_path;

static void add_function(generator *maker, call_path *path) {
  uint32_t length = has(maker, SPROF_PROFILE_CONTEXT) ? 1 + below(maker, MAX_CONTEXT) : 1;
  for (uint32_t i = length > 1 ? below(maker, path->length + 1) : 0; i < length; i++) {
    path->names[i] = pick_name(maker);
    path->sites[i] = pick_location(maker);
  }
  path->length = length;
  generated_name storage[MAX_CONTEXT];
  sprof_context_frame frames[MAX_CONTEXT];
  for (uint32_t i = 0; i < length; i++)
    frames[i] = (sprof_context_frame){name_at(maker, path->names[i], &storage[i]), path->sites[i]};
  frames[length - 1].site = (sprof_location){0};

  uint64_t total = pick_count(maker);
  uint64_t head = pick_count(maker);
  if (has(maker, SPROF_PROFILE_CONTEXT))
    sprof_builder_begin_context(maker->builder, frames, length, total, head);
  else
    sprof_builder_begin_function(maker->builder, frames[0].name, total, head);
  fill_frame(maker, path->names[length - 1], 0);
  sprof_builder_end(maker->builder);
}

/* A function that shows each flag, so that the flags of even a small profile follow from its text.
 */
static void add_witness(generator *maker) {
  generated_name storage;
  sprof_context_frame frame = {.name = name_at(maker, 0, &storage)};
  if (has(maker, SPROF_PROFILE_CONTEXT))
    sprof_builder_begin_context(maker->builder, &frame, 1, 1, 0);
  else
    sprof_builder_begin_function(maker->builder, frame.name, 1, 0);
  sprof_location location = {1, 0};
  sprof_builder_add_line(maker->builder, location, 1);
  if (has(maker, SPROF_PROFILE_VTABLES))
    sprof_builder_add_vtable(maker->builder, location, frame.name, 1);
  add_metadata(maker, 0);
  if (has(maker, SPROF_PROFILE_PREINLINED))
    sprof_builder_set_attributes(maker->builder, SPROF_ATTRIBUTE_SHOULD_INLINE);
  sprof_builder_end(maker->builder);
}

sprof_error *generate_profile(const profile_shape *shape, sprof_profile **out) {
  generator maker = {.shape = shape, .state = shape->seed};
  *out = NULL;
  sprof_error *error = sprof_builder_new(shape->flags, &maker.builder);
  if (error)
    return error;
  call_path path = {0};
  if (shape->function_count)
    add_witness(&maker);
  for (uint32_t i = 1; i < shape->function_count; i++)
    add_function(&maker, &path);
  for (uint32_t i = 0; shape->symbol_list && i < generated_name_count(shape); i += 2)
    sprof_builder_add_symbol(maker.builder, sprof_name_of(generate_name(shape, i).text));
  error = sprof_builder_finish(maker.builder, NULL, out);
  sprof_builder_free(maker.builder);
  return error;
}
