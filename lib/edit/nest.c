/* Turning contexts into inlinees.
 *
 * A context whose caller has a profile becomes an inlinee of it, and every other one a top-level
 * function. Where several of those share a name the first supplies the attributes, so contexts are
 * taken in the order in which LLVM leaves the nodes of its tree. */
#include "format/context.h"
#include "model/combine/each_function.h"

#include <sampleprof/edit.h>
#include <stdlib.h>

typedef struct node {
  uint32_t first_callee;
  uint32_t next_sibling;
  bool has_caller;
} node;

typedef struct nester {
  sprof_profile *ordered; /* the contexts in the order of the visit, which `nodes` follow */
  node *nodes;
  bool keep_base;
  struct {
    sprof_function tree;
    SPROF_OWN_CACHE_LINES;
  } workers[SPROF_MAX_THREADS];
} nester;

/* Bytes that sort as LLVM visits: siblings by the hash of their edge, and a caller last. */
static void put_visit_key(sprof_buffer *key, sprof_span context, const uint64_t *guids) {
  sprof_location site = {0};
  for (uint32_t i = 0; i < sprof_context_length(context); i++) {
    uint64_t place = (uint64_t)site.discriminator << 32 | site.line;
    sprof_put_byte(key, 0);
    sprof_put_u64(key, __builtin_bswap64(guids[sprof_context_name(context, i)] + (33 * place)));
    site = sprof_context_site(context, i);
  }
  sprof_put_byte(key, 1);
}

/* Stores the place of each function in the visit. */
static sprof_error *rank_contexts(const sprof_profile *profile, uint32_t threads, uint32_t *ranks) {
  sprof_pool pool = {0};
  sprof_string_set keys = {0};
  sprof_buffer key = {0};
  uint64_t *guids = sprof_pool_allocate(&pool, profile->names.count, sizeof *guids);
  bool ok = guids;
  if (ok)
    sprof_names_guids(&profile->names, threads, guids);
  for (uint32_t i = 0; ok && i < profile->entry_count; i++) {
    key.size = 0;
    put_visit_key(&key, sprof_strings_at(&profile->contexts, profile->entries[i].key), guids);
    sprof_put_u32(&key, i); /* keeps colliding hashes apart */
    ok = !key.failed && sprof_string_set_append(&keys, sprof_buffer_span(&key)) != SPROF_NONE;
  }
  sprof_strings table = sprof_string_set_view(&keys), sorted;
  sprof_error *error =
      ok ? sprof_strings_union(&table, &ranks, 1, threads, &pool, &sorted) : sprof_no_memory();
  sprof_buffer_free(&key);
  sprof_string_set_free(&keys);
  sprof_pool_free(&pool);
  return error;
}

/* The function that is the caller of `context`, or SPROF_NONE. */
static uint32_t find_caller(const sprof_profile *profile, sprof_span context, sprof_buffer *key) {
  uint32_t length = sprof_context_length(context);
  if (length < 2)
    return SPROF_NONE;
  key->size = 0;
  sprof_put(key, context.data, (size_t)(length - 2) * SPROF_CONTEXT_FRAME_SIZE);
  sprof_context_put(key, sprof_context_name(context, length - 2), (sprof_location){0});
  uint32_t id =
      key->failed ? SPROF_NONE : sprof_strings_search(&profile->contexts, sprof_buffer_span(key));
  return id == SPROF_NONE ? SPROF_NONE : profile->entry_of_key[id];
}

static sprof_error *plan(nester *state, const sprof_profile *profile, uint32_t threads) {
  uint32_t count = profile->entry_count;
  sprof_pool *pool = &state->ordered->pool;
  uint32_t *ranks = sprof_pool_allocate(pool, count, sizeof *ranks);
  sprof_entry *entries = sprof_pool_allocate(pool, count, sizeof *entries);
  node *nodes = state->nodes = sprof_pool_allocate(pool, count, sizeof *nodes);
  if (!ranks || !entries || !nodes)
    return sprof_no_memory();
  SPROF_TRY(rank_contexts(profile, threads, ranks));
  for (uint32_t i = 0; i < count; i++) {
    entries[ranks[i]] = profile->entries[i];
    nodes[i] = (node){SPROF_NONE, SPROF_NONE, false};
  }
  state->ordered->entries = entries;

  sprof_buffer key = {0};
  for (uint32_t i = count; i-- > 0;) {
    uint32_t caller =
        find_caller(profile, sprof_strings_at(&profile->contexts, entries[i].key), &key);
    if (caller == SPROF_NONE)
      continue;
    nodes[i].has_caller = true;
    nodes[i].next_sibling = nodes[ranks[caller]].first_callee;
    nodes[ranks[caller]].first_callee = i;
  }
  sprof_error *error = sprof_buffer_error(&key);
  sprof_buffer_free(&key);
  return error;
}

static int compare_names(const void *a, const void *b) {
  uint32_t left = ((const sprof_target *)a)->name, right = ((const sprof_target *)b)->name;
  return (left > right) - (left < right);
}

static int compare_locations(const void *a, const void *b) {
  uint64_t left = sprof_location_key(((const sprof_line *)a)->location);
  uint64_t right = sprof_location_key(((const sprof_line *)b)->location);
  return (left > right) - (left < right);
}

/* A run of a draft's lines, in order of location. */
typedef struct body {
  size_t first_line;
  size_t line_count;
} body;

static void sort_targets_by_name(sprof_function *tree, body own) {
  for (size_t i = own.first_line; i < own.first_line + own.line_count; i++) {
    const sprof_line *line = &tree->lines.items[i];
    if (line->target_count > 1)
      qsort(&tree->targets.items[line->first_target], line->target_count, sizeof(sprof_target),
            compare_names);
  }
}

/* Takes the calls of `callee` off the line at `site`, marks its target, and returns how many. */
static uint64_t take_calls(sprof_function *tree, body own, sprof_location site, uint32_t callee) {
  sprof_line *line =
      own.line_count ? bsearch(&(sprof_line){.location = site}, &tree->lines.items[own.first_line],
                               own.line_count, sizeof *line, compare_locations)
                     : NULL;
  if (!line)
    return 0;
  sprof_target *target =
      line->target_count
          ? bsearch(&(sprof_target){.name = callee}, &tree->targets.items[line->first_target],
                    line->target_count, sizeof *target, compare_names)
          : NULL;
  uint64_t calls = target ? sprof_min(target->count, line->count) : 0;
  if (target)
    target->reserved = 1;
  line->count -= calls;
  if (!line->count)
    line->frame = SPROF_REMOVED;
  return calls;
}

static void drop_marked_targets(sprof_function *tree, body own) {
  for (size_t i = own.first_line; i < own.first_line + own.line_count; i++) {
    sprof_line *line = &tree->lines.items[i];
    uint32_t kept = 0;
    for (uint32_t j = 0; j < line->target_count; j++)
      if (!tree->targets.items[line->first_target + j].reserved)
        tree->targets.items[line->first_target + kept++] =
            tree->targets.items[line->first_target + j];
    line->target_count = kept;
  }
}

static sprof_error *check_depth(const sprof_function *function, uint32_t depth) {
  for (size_t i = 0; i < function->frames.count; i++)
    if (depth + function->frames.items[i].depth > SPROF_MAX_INLINE_DEPTH)
      return sprof_fail(SPROF_ERROR_LIMIT, "contexts would nest more than %d inlinees deep",
                        SPROF_MAX_INLINE_DEPTH);
  return NULL;
}

/* Appends context `index`, which `decoded` holds, and then its callees, for which `decoded` is
 * used again. Its frame is the first one added. */
static sprof_error *grow(const nester *state, sprof_function *tree, sprof_function *decoded,
                         uint32_t index, uint32_t parent, sprof_location site, uint32_t depth) {
  SPROF_TRY(check_depth(decoded, depth));
  body own = {tree->lines.count, decoded->frames.items[0].line_count};
  uint64_t total = decoded->frames.items[0].total;
  uint32_t frame = sprof_function_graft(tree, parent, site, decoded, 0);
  if (frame == SPROF_NONE)
    return sprof_no_memory();
  if (depth && state->keep_base)
    tree->frames.items[frame].attributes |= SPROF_ATTRIBUTE_DUPLICATED;
  if (state->nodes[index].first_callee == SPROF_NONE)
    return NULL;

  sort_targets_by_name(tree, own);
  for (uint32_t i = state->nodes[index].first_callee; i != SPROF_NONE;
       i = state->nodes[i].next_sibling) {
    sprof_span context =
        sprof_strings_at(&state->ordered->contexts, state->ordered->entries[i].key);
    sprof_location call = sprof_context_site(context, sprof_context_length(context) - 2);
    size_t callee = tree->frames.count;
    SPROF_TRY(sprof_profile_decode(state->ordered, i, decoded));
    SPROF_TRY(grow(state, tree, decoded, i, frame, call, depth + 1));
    total = sprof_add(total, tree->frames.items[callee].total, &tree->overflowed);
    total -= sprof_min(total, take_calls(tree, own, call, sprof_context_leaf(context)));
  }
  drop_marked_targets(tree, own);
  tree->frames.items[frame].total = total;
  return NULL;
}

static sprof_error *nest_context(void *context, uint32_t index, sprof_function *function,
                                 uint32_t worker, sprof_store *out) {
  nester *state = context;
  if (state->nodes[index].has_caller && !state->keep_base)
    return NULL;
  sprof_function *tree = &state->workers[worker].tree;
  sprof_function_clear(tree);
  tree->head = function->head;
  tree->key = sprof_profile_leaf(state->ordered, function->key);
  SPROF_TRY(grow(state, tree, function, index, SPROF_NONE, (sprof_location){0}, 0));
  SPROF_TRY(sprof_function_normalize(tree, (sprof_rules){0}, NULL));
  return sprof_store_add(out, tree);
}

sprof_error *sprof_profile_nest(const sprof_profile *profile, uint32_t flags,
                                const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_flags(flags, SPROF_NEST_KEEP_BASE, "nest"));
  if (!sprof_profile_has_contexts(profile)) {
    *out = sprof_profile_retain(profile);
    return NULL;
  }
  nester state = {.ordered = sprof_profile_derive(profile),
                  .keep_base = flags & SPROF_NEST_KEEP_BASE};
  if (!state.ordered)
    return sprof_no_memory();
  sprof_rewrite rewrite = {.edit = nest_context,
                           .context = &state,
                           .flags = profile->flags & ~(uint32_t)SPROF_PROFILE_CONTEXT,
                           .rules = {.first_attributes = true, .check_checksums = true}};
  sprof_error *error = plan(&state, profile, sprof_host_threads(host));
  if (!error)
    error = sprof_profile_rewrite(state.ordered, &rewrite, host, out);
  for (size_t i = 0; i < SPROF_COUNT_OF(state.workers); i++)
    sprof_function_destroy(&state.workers[i].tree);
  sprof_profile_release(state.ordered);
  return error;
}
