/* Merging canonical functions: a walk down two ordered trees at once. It is the fast path of
 * grafting one onto the other and normalizing. */
#include "model/function/add_functions.h"

#include "model/function/scratch.h"

typedef struct job {
  const sprof_function *left;
  const sprof_function *right;
  sprof_scratch *scratch;
  sprof_rules rules;
  sprof_conflict *conflict;
  bool failed;
} job;

/* Appends `count` lines with their targets. */
SPROF_INLINE void copy_lines(sprof_function *result, const sprof_function *from,
                             const sprof_line *line, size_t count, uint32_t frame) {
  sprof_line *copy = result->lines.items + result->lines.count;
  result->lines.count += count;
  for (; count; count--, line++, copy++) {
    *copy = *line;
    copy->first_target = (uint32_t)result->targets.count;
    copy->frame = frame;
    sprof_scratch_copy_targets(result, from, line);
  }
}

static void copy_vtables(sprof_function *result, const sprof_function *from,
                         const sprof_frame *source, uint32_t frame) {
  for (uint32_t i = 0; i < source->vtable_count; i++) {
    sprof_vtable *copy = &result->vtables.items[result->vtables.count++];
    *copy = from->vtables.items[source->first_vtable + i];
    copy->frame = frame;
  }
}

static void copy_subtree(sprof_function *result, const sprof_function *from, uint32_t root,
                         uint32_t parent) {
  uint32_t shift = (uint32_t)result->frames.count - root;
  for (uint32_t i = root; i < from->frames.items[root].end; i++) {
    const sprof_frame *source = &from->frames.items[i];
    sprof_frame *copy = &result->frames.items[result->frames.count++];
    *copy = *source;
    copy->parent = i == root ? parent : source->parent + shift;
    copy->end += shift;
    copy->first_line = (uint32_t)result->lines.count;
    copy->first_vtable = (uint32_t)result->vtables.count;
    copy_lines(result, from, sprof_frame_lines(from, source), source->line_count, i + shift);
    copy_vtables(result, from, source, i + shift);
  }
}

/* Gives `sum`, which becomes the last line of the result, the targets and flags of `a` and `b`.
 * Either may be NULL. */
static void merge_targets(job *self, const sprof_line *a, const sprof_line *b, sprof_line *sum) {
  sprof_function *result = &self->scratch->result;
  result->lines.count = (size_t)(sum + 1 - result->lines.items);
  if (a)
    sprof_scratch_copy_targets(result, self->left, a);
  if (b)
    sprof_scratch_copy_targets(result, self->right, b);
  sum->flags = (a ? a->flags : 0) | (b ? b->flags : 0);
  sum->target_count = (uint32_t)result->targets.count - sum->first_target;
  if (a && b)
    self->failed |= !sprof_scratch_settle_targets(self->scratch);
}

SPROF_INLINE void merge_lines(job *self, const sprof_frame *left, const sprof_frame *right,
                              uint32_t frame) {
  sprof_function *result = &self->scratch->result;
  const sprof_line *a = sprof_frame_lines(self->left, left), *a_end = a + left->line_count;
  const sprof_line *b = sprof_frame_lines(self->right, right), *b_end = b + right->line_count;
  sprof_line *sum = result->lines.items + result->lines.count;
  for (; a != a_end && b != b_end; sum++) {
    uint64_t a_key = sprof_location_key(a->location), b_key = sprof_location_key(b->location);
    const sprof_line *from_a = a_key <= b_key ? a++ : NULL, *from_b = b_key <= a_key ? b++ : NULL;
    const sprof_line *first = from_a ? from_a : from_b;
    *sum =
        (sprof_line){first->location, first->count, (uint32_t)result->targets.count, 0, frame, 0};
    uint32_t more = first->target_count | first->flags;
    if (a_key == b_key) {
      sum->count = sprof_add(sum->count, from_b->count, &result->overflowed);
      more |= from_b->target_count | from_b->flags;
    }
    if (SPROF_UNLIKELY(more))
      merge_targets(self, from_a, from_b, sum);
  }
  result->lines.count = (size_t)(sum - result->lines.items);
  copy_lines(result, a != a_end ? self->left : self->right, a != a_end ? a : b,
             (size_t)((a_end - a) + (b_end - b)), frame);
}

/* The recursion is as deep as the inlining, which decoding has bounded. */
static void merge_frames(job *self, uint32_t a, uint32_t b, uint32_t parent) {
  sprof_function *result = &self->scratch->result;
  const sprof_frame *as = self->left->frames.items;
  const sprof_frame *bs = self->right->frames.items;
  uint32_t index = (uint32_t)result->frames.count++;
  sprof_frame *sum = &result->frames.items[index];
  *sum = as[a];
  sprof_frames_add(sum, &bs[b], self->rules, &result->overflowed);
  sum->parent = parent;
  sum->first_line = (uint32_t)result->lines.count;
  merge_lines(self, &as[a], &bs[b], index);
  sum->line_count = (uint32_t)result->lines.count - sum->first_line;
  sum->first_vtable = (uint32_t)result->vtables.count;
  if (as[a].vtable_count | bs[b].vtable_count) {
    copy_vtables(result, self->left, &as[a], index);
    copy_vtables(result, self->right, &bs[b], index);
    sprof_scratch_settle_vtables(self->scratch, sum);
  }

  const sprof_u128 past = ~(sprof_u128)0;
  uint32_t a_end = as[a++].end;
  uint32_t b_end = bs[b++].end;
  for (sum->inlinee_count = 0; a != a_end || b != b_end; sum->inlinee_count++) {
    sprof_u128 a_key = a != a_end ? sprof_frame_key(&as[a]) : past;
    sprof_u128 b_key = b != b_end ? sprof_frame_key(&bs[b]) : past;
    if (a_key == b_key && (as[a].checksum == bs[b].checksum ||
                           !sprof_frames_conflict(&as[a], &bs[b], self->rules, self->conflict)))
      merge_frames(self, a, b, index);
    else if (a_key <= b_key)
      copy_subtree(result, self->left, a, index);
    else
      copy_subtree(result, self->right, b, index);
    a = a_key <= b_key ? as[a].end : a;
    b = b_key <= a_key ? bs[b].end : b;
  }
  sum->end = (uint32_t)result->frames.count;
}

/* Adds what lies outside the frames, unless the roots conflict. */
static bool add_heads(sprof_function *into, const sprof_function *from, sprof_rules rules,
                      sprof_conflict *conflict) {
  if (sprof_frames_conflict(into->frames.items, from->frames.items, rules, conflict))
    return false;
  into->head = sprof_add(into->head, from->head, &into->overflowed);
  into->overflowed |= from->overflowed;
  into->flat &= from->flat;
  return true;
}

sprof_error *sprof_function_merge(sprof_function *into, const sprof_function *from,
                                  sprof_rules rules, sprof_conflict *conflict) {
  if (!add_heads(into, from, rules, conflict))
    return NULL;
  job self = {into, from, sprof_scratch_prepare(into, from), rules, conflict, false};
  if (self.scratch)
    merge_frames(&self, 0, 0, SPROF_NONE);
  if (!self.scratch || self.failed)
    return sprof_no_memory();
  sprof_scratch_publish(into);
  return NULL;
}

static size_t record_count(const sprof_function *function) {
  return function->frames.count + function->lines.count + function->targets.count +
         function->vtables.count;
}

/* A merge copies the total, so once that dwarfs a term, terms are piled up and sorted at the end.
 */
sprof_error *sprof_sum_add(sprof_sum *sum) {
  if (!sum->terms++)
    return NULL;
  sum->deferred |= !sum->eager && record_count(&sum->total) > 16 * record_count(&sum->term) + 256;
  if (!sum->deferred)
    return sprof_function_merge(&sum->total, &sum->term, sum->rules, &sum->conflict);
  if (!add_heads(&sum->total, &sum->term, sum->rules, &sum->conflict))
    return NULL;
  sprof_frame *root = sum->total.frames.items;
  if (!root->checksum)
    root->checksum = sum->term.frames.items[0].checksum;
  if (sprof_function_graft(&sum->total, SPROF_NONE, root->site, &sum->term, 0) == SPROF_NONE)
    return sprof_no_memory();
  return NULL;
}

sprof_error *sprof_sum_finish(sprof_sum *sum) {
  bool deferred = sum->deferred;
  sum->terms = 0;
  sum->deferred = false;
  return deferred ? sprof_function_normalize(&sum->total, sum->rules, &sum->conflict) : NULL;
}

void sprof_sum_free(sprof_sum *sum) {
  sprof_function_destroy(&sum->total);
  sprof_function_destroy(&sum->term);
}
