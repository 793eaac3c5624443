/* One pass over a profile that gives each record its new line, or drops it. */
#include "refresh/rewrite.h"

#include "format/context.h"
#include "match/match.h"
#include "model/combine/each_function.h"
#include "refresh/calls.h"
#include "refresh/cut.h"

#include <stdlib.h>

static void add(_Atomic uint64_t *sum, uint64_t samples) {
  uint64_t old = atomic_load_explicit(sum, memory_order_relaxed);
  while (samples && !atomic_compare_exchange_weak(sum, &old, old + sprof_min(samples, ~old))) {
  }
}

static void charge(const sprof_mover *self, uint32_t name, uint32_t kind, uint64_t samples) {
  sprof_fate *fate = &self->fates[name];
  if (!(atomic_load_explicit(&fate->kinds, memory_order_relaxed) >> kind & 1))
    atomic_fetch_or(&fate->kinds, 1U << kind);
  add(kind == SPROF_REPAIR_MOVED      ? &fate->moved
      : kind == SPROF_REPAIR_DROPPED  ? &fate->dropped
      : kind == SPROF_REPAIR_SPLIT    ? &fate->split
      : kind == SPROF_REPAIR_CHECKSUM ? &fate->stale
                                      : &fate->ambiguous,
      samples);
}

static bool is_deleted(const sprof_mover *self, uint32_t name) {
  return self->moves->items[name].state == SPROF_MOVE_DELETED;
}

enum { STAYED = SPROF_REPAIR_KINDS, RENUMBERED };

/* Returns one of those two, or SPROF_REPAIR_MOVED, _SPLIT, _DROPPED or _AMBIGUOUS. A record is only
 * renumbered if it counts back from the function's first line, as those of line 0 do. */
static uint32_t relocate(const sprof_mover *self, uint32_t name, uint32_t callee,
                         sprof_location *location) {
  sprof_location old = *location;
  uint32_t line =
      self->moves->items[name].is_split ? sprof_split_line(self->splits, name, old.line) : 0;
  if (line) {
    location->line = line;
    return SPROF_REPAIR_SPLIT;
  }
  if (!sprof_find_moved_call(self->calls, name, callee, location)) {
    uint32_t offset = sprof_moved_offset(self->moves, name, old.line);
    if (offset != old.line && offset >= SPROF_OFFSET_DELETED)
      return offset == SPROF_OFFSET_DELETED ? SPROF_REPAIR_DROPPED : SPROF_REPAIR_AMBIGUOUS;
    location->line = offset;
  }
  if (sprof_location_key(old) == sprof_location_key(*location))
    return STAYED;
  return old.line == (-self->moves->items[name].first_line[SPROF_OLD] & 0xffff)
             ? RENUMBERED
             : SPROF_REPAIR_MOVED;
}

typedef struct pass {
  const sprof_mover *mover;
  sprof_cutter cutter;
  sprof_string_set contexts; /* under the old keys, and then one for each split */
  uint8_t *context_fates;
  atomic_bool is_changed;
} pass;

/* The function in hand. */
typedef struct edit {
  const sprof_mover *mover;
  sprof_function *function;
  uint32_t counted_end; /* the frames before it are in one whose move has been counted */
  bool is_changed;
  bool is_split;
} edit;

static void drop_deleted_targets(edit *self, sprof_line *line) {
  sprof_target *targets = self->function->targets.items;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < line->target_count; i++)
    if (!is_deleted(self->mover, targets[line->first_target + i].name))
      targets[line->first_target + kept++] = targets[line->first_target + i];
  self->is_changed |= kept != line->target_count;
  line->target_count = kept;
}

/* Advances `*at` in the function's lines, which ascend as a frame's do. */
static bool has_code(const sprof_move *move, uint32_t offset, size_t *at) {
  const sprof_source_function *source = move->source;
  while (source && *at < source->line_count && source->lines[*at].location.line < offset)
    ++*at;
  return !source || !source->first_line || source->namesake != SPROF_NONE ||
         (*at < source->line_count && source->lines[*at].location.line == offset);
}

static void move_lines(edit *self, uint32_t index, uint64_t own) {
  const sprof_mover *mover = self->mover;
  sprof_function *function = self->function;
  const sprof_frame *frame = &function->frames.items[index];
  uint64_t counts[RENUMBERED + 1] = {0}, all = 0, unfit = 0;
  uint32_t kinds = 0;
  size_t at = 0;
  for (uint32_t i = 0; i < frame->line_count; i++) {
    sprof_line *line = &function->lines.items[frame->first_line + i];
    if (!has_code(&mover->moves->items[frame->name], line->location.line, &at))
      sprof_count_up(&unfit, line->count);
    uint32_t callee =
        line->target_count == 1 ? function->targets.items[line->first_target].name : SPROF_NONE;
    uint32_t kind = relocate(mover, frame->name, callee, &line->location);
    drop_deleted_targets(self, line);
    line->frame = kind == SPROF_REPAIR_DROPPED ? SPROF_REMOVED : line->frame;
    sprof_count_up(&counts[kind], line->count);
    sprof_count_up(&all, line->count);
    kinds |= 1U << kind;
  }
  for (uint32_t i = 0; i < frame->vtable_count; i++) {
    sprof_vtable *vtable = &function->vtables.items[frame->first_vtable + i];
    uint32_t kind = relocate(mover, frame->name, SPROF_NONE, &vtable->location);
    vtable->frame = kind == SPROF_REPAIR_DROPPED ? SPROF_REMOVED : vtable->frame;
    kinds |= 1U << kind;
  }
  self->is_changed |= kinds & ~(1U << STAYED | 1U << SPROF_REPAIR_AMBIGUOUS);
  self->is_split |= kinds >> SPROF_REPAIR_SPLIT & 1;
  counts[SPROF_REPAIR_MOVED] *= index >= self->counted_end;
  for (uint32_t kind = 0; kind < SPROF_REPAIR_KINDS; kind++)
    if (kinds >> kind & 1)
      charge(mover, frame->name, kind, sprof_share(own, counts[kind], all));
  sprof_take_from_totals(self->function, index,
                         sprof_share(own, counts[SPROF_REPAIR_DROPPED], all));
  add(&mover->fates[frame->name].unfit, sprof_share(own, unfit, all));
}

/* False if the inlinee is dropped. */
static bool move_call(edit *self, uint32_t index) {
  sprof_frame *frame = &self->function->frames.items[index];
  uint32_t caller = self->function->frames.items[frame->parent].name;
  bool is_gone = is_deleted(self->mover, frame->name);
  uint32_t kind =
      is_gone ? SPROF_REPAIR_DROPPED : relocate(self->mover, caller, frame->name, &frame->site);
  self->is_changed |= kind != STAYED && kind != SPROF_REPAIR_AMBIGUOUS;
  self->is_split |= kind == SPROF_REPAIR_SPLIT;
  bool is_counted = kind == SPROF_REPAIR_MOVED && index < self->counted_end;
  if (kind < SPROF_REPAIR_KINDS)
    charge(self->mover, is_gone ? frame->name : caller, kind, is_counted ? 0 : frame->total);
  if (kind == SPROF_REPAIR_MOVED && !is_counted)
    self->counted_end = frame->end;
  if (kind != SPROF_REPAIR_DROPPED)
    return true;
  sprof_take_from_totals(self->function, frame->parent, frame->total);
  frame->parent = SPROF_REMOVED;
  return false;
}

static void check_checksum(const sprof_mover *self, const sprof_frame *frame, uint64_t own) {
  const sprof_code *code = self->renames->code;
  uint32_t function = sprof_successor(self->renames, frame->name);
  if (sprof_code_flags(code, function) & SPROF_CODE_HAS_CHECKSUM &&
      !sprof_sites_have(&code->checksums, function, frame->checksum))
    charge(self, frame->name, SPROF_REPAIR_CHECKSUM, own);
}

/* False if the function is dropped whole. */
static bool move_root(pass *work, edit *self) {
  const sprof_frame *root = self->function->frames.items;
  uint32_t kind = work->context_fates ? work->context_fates[self->function->key] : STAYED;
  kind = is_deleted(self->mover, root->name) ? SPROF_REPAIR_DROPPED : kind;
  if (kind < SPROF_REPAIR_KINDS)
    charge(self->mover, root->name, kind, root->total);
  self->counted_end = kind == SPROF_REPAIR_MOVED ? root->end : 0;
  self->is_changed = kind != STAYED;
  return kind != SPROF_REPAIR_DROPPED;
}

/* Functions come by their totals, and all that is known of them is by name. Each step here needs
 * what the one before has fetched. */
static void prefetch(const sprof_mover *self, uint32_t index) {
  enum { STEP = 3, CACHE_LINE = 64, MAX_BYTES = 8 * CACHE_LINE };
  const sprof_profile *profile = self->moves->profile;
  if (profile->entry_count - index <= 3 * STEP)
    return;
  const sprof_entry *next = &profile->entries[index + STEP], *second = next + STEP,
                    *third = second + STEP;
  sprof_prefetch(&self->moves->items[third->leaf]);
  sprof_prefetch(&self->moves->items[third->leaf].state);
  sprof_prefetch(&self->fates[third->leaf]);
  const sprof_source_function *source = self->moves->items[second->leaf].source;
  if (source) {
    sprof_prefetch(&source->first_line);
    sprof_prefetch(&source->line_count);
  }
  source = self->moves->items[next->leaf].source;
  size_t size = source ? sprof_min(source->line_count * sizeof *source->lines, MAX_BYTES) : 0;
  for (size_t at = 0; at < size; at += CACHE_LINE)
    sprof_prefetch((const char *)source->lines + at);
}

static sprof_error *move_function(void *context, uint32_t index, sprof_function *function,
                                  uint32_t worker, sprof_store *out) {
  (void)worker;
  pass *work = context;
  prefetch(work->mover, index);
  edit self = {work->mover, function, .is_changed = false};
  const sprof_frame *frames = function->frames.items;
  bool is_kept = move_root(work, &self);
  for (uint32_t at = 0; is_kept && at < frames->end;) {
    if (at && !move_call(&self, at)) {
      at = frames[at].end;
      continue;
    }
    uint64_t own = sprof_own_samples(function, at);
    add(&self.mover->fates[frames[at].name].samples, own);
    atomic_store_explicit(&self.mover->fates[frames[at].name].is_function, true,
                          memory_order_relaxed);
    if (self.mover->renames)
      check_checksum(self.mover, &frames[at], own);
    move_lines(&self, at++, own);
  }
  if (!self.is_changed) /* the result holds on to the old profile's bytes */
    return SPROF_PUSH(out->entries, self.mover->moves->profile->entries[index]) ? NULL
                                                                                : sprof_no_memory();
  if (!atomic_load_explicit(&work->is_changed, memory_order_relaxed))
    atomic_store_explicit(&work->is_changed, true, memory_order_relaxed);
  if (!is_kept)
    return NULL;
  SPROF_TRY(sprof_function_normalize(function, (sprof_rules){0}, NULL));
  return self.is_split ? sprof_cut_splits(&work->cutter, function, out)
                       : sprof_store_add(out, function);
}

/* A context goes if one of its calls does. If that is split off, it starts at the new function. */
static uint8_t move_context(const pass *work, sprof_span old, sprof_buffer *out) {
  const sprof_mover *self = work->mover;
  uint32_t fate = STAYED, length = sprof_context_length(old);
  for (uint32_t i = 0; i < length; i++) {
    uint32_t name = sprof_context_name(old, i);
    sprof_location site = sprof_context_site(old, i);
    uint32_t kind = is_deleted(self, name) ? SPROF_REPAIR_DROPPED
                    : i + 1 < length ? relocate(self, name, sprof_context_name(old, i + 1), &site)
                                     : STAYED;
    if (kind == SPROF_REPAIR_SPLIT) {
      name = work->cutter.first_name + sprof_split_index(site.line);
      site.line &= UINT16_MAX;
      out->size = 0;
      kind = SPROF_REPAIR_MOVED;
    }
    if (kind == SPROF_REPAIR_DROPPED || (fate == STAYED && kind != SPROF_REPAIR_AMBIGUOUS))
      fate = kind;
    sprof_context_put(out, name, site);
  }
  return (uint8_t)fate;
}

static bool move_contexts(pass *work, const sprof_strings *old) {
  sprof_buffer context = {0};
  bool ok = (work->context_fates = sprof_allocate(old->count, 1));
  for (uint32_t key = 0; ok && key < old->count + work->mover->splits->items.count; key++) {
    context.size = 0;
    if (key < old->count)
      work->context_fates[key] = move_context(work, sprof_strings_at(old, key), &context);
    else
      sprof_context_put(&context, work->cutter.first_name + key - old->count, (sprof_location){0});
    ok = !context.failed &&
         sprof_string_set_append(&work->contexts, sprof_buffer_span(&context)) != SPROF_NONE;
  }
  sprof_buffer_free(&context);
  return ok;
}

sprof_error *sprof_move_records(const sprof_mover *mover, const sprof_strings *names,
                                const sprof_host *host, sprof_profile **out) {
  const sprof_profile *profile = mover->moves->profile;
  pass work = {mover,
               {mover->splits, profile->names.count, sprof_profile_keys(profile)->count},
               .is_changed = names != NULL};
  sprof_profile *renamed = sprof_profile_derive(profile);
  bool ok =
      renamed && (!sprof_profile_has_contexts(profile) || move_contexts(&work, &profile->contexts));
  if (ok && names) {
    renamed->names = *names;
    renamed->loose = true;
  }
  sprof_strings contexts = sprof_string_set_view(&work.contexts);
  sprof_rewrite rewrite = {
      move_function, &work, profile->flags, &contexts, {.check_checksums = true}};
  sprof_error *error = ok ? sprof_profile_rewrite(renamed, &rewrite, host, out) : sprof_no_memory();
  if (!error && !work.is_changed) {
    sprof_profile_release(*out);
    *out = sprof_profile_retain(profile);
  }
  sprof_profile_release(renamed);
  sprof_string_set_free(&work.contexts);
  free(work.context_fates);
  return error;
}
