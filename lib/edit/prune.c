/* Making a profile smaller by its counts. */
#include "model/combine/each_function.h"

#include <inttypes.h>
#include <math.h>
#include <sampleprof/edit.h>
#include <stdlib.h>

sprof_error *sprof_profile_keep_hottest(const sprof_profile *profile, uint64_t count,
                                        sprof_profile **out) {
  *out = NULL;
  bool *keep = sprof_allocate(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  for (uint32_t i = 0; i < profile->entry_count; i++)
    keep[i] = i < count;
  sprof_error *error = sprof_profile_subset(profile, keep, out);
  free(keep);
  return error;
}

sprof_error *sprof_profile_keep_share(const sprof_profile *profile, double percent,
                                      sprof_profile **out) {
  /* Parts per billion keep a decimal percentage exact, and the products within 128 bits. */
  enum { WHOLE = 1000000000 };
  *out = NULL;
  if (!(percent >= 0 && percent <= 100))
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the share to keep, %g, is not from 0 to 100 percent",
                      percent);
  sprof_u128 total = 0, kept = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    total += profile->entries[i].total;
  sprof_u128 wanted = total * (uint64_t)ceil((percent * 1e7) - 1e-4);
  uint32_t count = 0;
  while (count < profile->entry_count && (kept * WHOLE < wanted || percent == 100))
    kept += profile->entries[count++].total;
  return sprof_profile_keep_hottest(profile, count, out);
}

sprof_error *sprof_profile_keep_min_samples(const sprof_profile *profile, uint64_t samples,
                                            sprof_profile **out) {
  uint32_t count = 0;
  while (count < profile->entry_count && profile->entries[count].total >= samples)
    count++;
  return sprof_profile_keep_hottest(profile, count, out);
}

static sprof_error *written_size(const sprof_profile *profile, const sprof_write_options *options,
                                 size_t *size) {
  sprof_output *output;
  SPROF_TRY(sprof_output_open_memory(&output));
  sprof_error *error = sprof_profile_write(profile, output, options);
  if (!error)
    sprof_output_bytes(output, size);
  sprof_output_free(output);
  return error;
}

/* Leaves in `*trial` the last profile that it tried. */
static sprof_error *shrink(const sprof_profile *profile, uint64_t limit,
                           const sprof_write_options *options, sprof_profile **trial) {
  for (;;) {
    size_t size = 0;
    SPROF_TRY(written_size(*trial, options, &size));
    if (size <= limit)
      return NULL;
    double count = sprof_profile_function_count(*trial), ratio = (double)limit / (double)size;
    double kept = fmin(count - 1, round(count * ratio * ratio));
    /* LLVM gives up when its estimate is 0, even if the hottest function would fit. */
    if (count < 2)
      return sprof_fail(SPROF_ERROR_LIMIT,
                        "Too much profile data: %zu bytes are left with at most one function, and "
                        "the limit is %" PRIu64,
                        size, limit);
    sprof_profile_release(*trial);
    SPROF_TRY(sprof_profile_keep_hottest(profile, (uint64_t)fmax(kept, 1), trial));
  }
}

sprof_error *sprof_profile_limit_size(const sprof_profile *profile, uint64_t size,
                                      const sprof_write_options *options, sprof_profile **out) {
  *out = NULL;
  sprof_write_options trial_options;
  SPROF_TRY(sprof_options_copy(&trial_options, sizeof trial_options, options));
  sprof_host silent = {.size = sizeof silent, .threads = sprof_host_threads(trial_options.host)};
  trial_options.size = sizeof trial_options;
  trial_options.host = &silent;
  sprof_profile *trial = sprof_profile_retain(profile);
  sprof_error *error = shrink(profile, size, &trial_options, &trial);
  if (error)
    sprof_profile_release(trial);
  else
    *out = trial;
  return error;
}

/* All of a function's records, without its own name and its metadata. */
static void put_records(sprof_buffer *out, const sprof_function *function) {
  sprof_put_uleb(out, function->head);
  for (uint32_t i = 0; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    const uint64_t fields[] = {i ? frame->name : 0, sprof_location_key(frame->site),
                               frame->total,        frame->end,
                               frame->line_count,   frame->vtable_count};
    sprof_put(out, fields, sizeof fields);
  }
  sprof_put(out, function->lines.items, function->lines.count * sizeof(sprof_line));
  for (size_t i = 0; i < function->targets.count; i++) {
    sprof_put_uleb(out, function->targets.items[i].name);
    sprof_put_uleb(out, function->targets.items[i].count);
  }
  sprof_put(out, function->vtables.items, function->vtables.count * sizeof(sprof_vtable));
}

/* Marks the large groups among `count` functions that have one total. */
static sprof_error *mark_groups(const sprof_profile *profile, uint32_t first, uint32_t count,
                                uint64_t group_size, sprof_function *function, bool *keep) {
  sprof_string_set bodies = {0};
  sprof_buffer body = {0};
  struct {
    uint32_t group;        /* of function `first` + i */
    uint32_t member_count; /* of group i */
  } *tally = sprof_allocate_zeroed(count, sizeof *tally);
  if (!tally)
    return sprof_no_memory();
  sprof_error *error = NULL;
  for (uint32_t i = 0; i < count && !(error = sprof_profile_decode(profile, first + i, function));
       i++) {
    body.size = 0;
    put_records(&body, function);
    uint32_t group =
        body.failed ? SPROF_NONE : sprof_string_set_intern(&bodies, sprof_buffer_span(&body));
    if (group == SPROF_NONE) {
      error = sprof_no_memory();
      break;
    }
    tally[i].group = group;
    tally[group].member_count++;
  }
  for (uint32_t i = 0; i < count; i++)
    keep[first + i] = tally[tally[i].group].member_count < group_size;
  free(tally);
  sprof_buffer_free(&body);
  sprof_string_set_free(&bodies);
  return error;
}

sprof_error *sprof_profile_drop_folded(const sprof_profile *profile, uint64_t group_size,
                                       sprof_profile **out) {
  *out = NULL;
  if (group_size < 2)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a group of folded functions has at least 2 members");
  bool *keep = sprof_allocate(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  sprof_function function = {0};
  sprof_error *error = NULL;
  for (uint32_t first = 0, end = 0; !error && first < profile->entry_count; first = end) {
    while (end < profile->entry_count &&
           profile->entries[end].total == profile->entries[first].total)
      keep[end++] = true;
    if (end - first >= group_size)
      error = mark_groups(profile, first, end - first, group_size, &function, keep);
  }
  if (!error)
    error = sprof_profile_subset(profile, keep, out);
  sprof_function_destroy(&function);
  free(keep);
  return error;
}

static sprof_error *cut_targets(void *context, uint32_t index, sprof_function *function,
                                uint32_t worker, sprof_store *out) {
  (void)index, (void)worker;
  uint64_t limit = *(const uint64_t *)context;
  bool changed = false;
  for (size_t i = 0; i < function->lines.count; i++) {
    sprof_line *line = &function->lines.items[i];
    changed |= line->target_count > limit;
    line->target_count = (uint32_t)sprof_min(line->target_count, limit);
  }
  if (changed)
    SPROF_TRY(sprof_function_normalize(function, (sprof_rules){0}, NULL));
  return sprof_store_add(out, function);
}

sprof_error *sprof_profile_limit_targets(const sprof_profile *profile, uint64_t count,
                                         const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  sprof_rewrite rewrite = {.edit = cut_targets, .context = &count, .flags = profile->flags};
  return sprof_profile_rewrite(profile, &rewrite, host, out);
}
