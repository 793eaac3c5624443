/* Merging: inputs are folded into a running sum, a batch at a time.
 *
 * With fractional weights the sum is kept in fixed point, `unit` to a sample, and rounded once at
 * the end, so that two halves make a whole. A first pass then surveys the inputs, to normalize them
 * and to choose a unit that cannot overflow. */
#include "merge/open_ahead.h"
#include "model/combine/combine.h"
#include "model/combine/each_function.h"
#include "model/context_checksums.h"
#include "model/draft.h"

#include <sampleprof/merge.h>
#include <stdlib.h>

enum {
  /* A batch has at least this many inputs, and as many bytes as the sum, so that rewriting the sum
   * costs no more than reading the inputs. */
  BATCH_MIN_INPUTS = 8,
  /* Each input may be a mapping, of which a process has only so many. */
  BATCH_MAX_INPUTS = 4096,
  INPUT_OVERHEAD = 16 * 1024,
  FINEST_UNIT = 1000000,
  KIND_FLAGS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE
};

typedef struct extent {
  sprof_u128 samples; /* the sum of the line counts */
  uint64_t largest;   /* of all counts, totals included */
} extent;

typedef struct source {
  const sprof_input *input;
  sprof_profile *profile; /* while it is loaded */
  sprof_ratio weight;
  extent extent;
  bool skipped;
} source;

typedef struct merger {
  sprof_merge_options options;
  sprof_read_options read;
  source *sources;
  size_t count;
  size_t skipped_count;
  uint64_t unit;
  sprof_profile *sum;
  const source *model; /* the first input with functions, which sets the kind */
  sprof_profile kind;  /* its flags and function count alone */
  bool warned_of_fs;
} merger;

static const char *label_of(const source *input) {
  return input->input->path ? input->input->path : "a profile in memory";
}

static sprof_u128 common_divisor(sprof_u128 a, sprof_u128 b) {
  while (b) {
    sprof_u128 rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* In lowest terms, or as near as 64 bits allow. */
static sprof_ratio ratio_of(sprof_u128 numerator, sprof_u128 denominator) {
  sprof_u128 divisor = common_divisor(numerator, denominator);
  numerator /= divisor;
  denominator /= divisor;
  while ((numerator | denominator) >> 64) {
    numerator >>= 1;
    denominator >>= 1;
  }
  return (sprof_ratio){sprof_max((uint64_t)numerator, 1), sprof_max((uint64_t)denominator, 1)};
}

static sprof_ratio ratio_times(sprof_ratio a, sprof_ratio b) {
  return ratio_of((sprof_u128)a.numerator * b.numerator, (sprof_u128)a.denominator * b.denominator);
}

static bool ratio_is_one(sprof_ratio ratio) { return ratio.numerator == ratio.denominator; }

static sprof_error *check_kind(merger *merge, const source *input) {
  const sprof_profile *profile = input->profile;
  if (!profile->entry_count)
    return NULL;
  if (!merge->model) {
    merge->model = input;
    merge->kind.flags = profile->flags;
    merge->kind.entry_count = profile->entry_count;
  }
  SPROF_TRY(sprof_kinds_check(&merge->kind, label_of(merge->model), profile, label_of(input)));
  if (merge->warned_of_fs || !((merge->kind.flags ^ profile->flags) & SPROF_PROFILE_FS))
    return NULL;
  merge->warned_of_fs = true;
  bool is_fs = profile->flags & SPROF_PROFILE_FS;
  return sprof_warn(merge->options.host,
                    sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                               "%s has flow-sensitive discriminators and %s does not; the result "
                               "is marked fs-discriminator",
                               label_of(is_fs ? input : merge->model),
                               label_of(is_fs ? merge->model : input)));
}

static sprof_error *skip_or_fail(merger *merge, source *input, sprof_error *error) {
  uint32_t mode = merge->options.failure_mode;
  input->skipped = true;
  merge->skipped_count++;
  if (mode == SPROF_FAIL_IF_ANY || sprof_error_code(error) == SPROF_ERROR_NO_MEMORY ||
      (mode == SPROF_FAIL_IF_ALL && merge->skipped_count == merge->count))
    return error;
  return sprof_warn(merge->options.host, error);
}

/* Leaves the profile NULL if the input is skipped. */
static sprof_error *load(merger *merge, size_t index, const sprof_host *host) {
  source *input = &merge->sources[index];
  if (input->profile || input->skipped)
    return NULL;
  input->profile = sprof_profile_retain(input->input->profile);
  if (!input->profile) {
    sprof_read_options read = merge->read;
    read.host = host;
    sprof_error *error = sprof_profile_open(input->input->path, &read, NULL, &input->profile);
    if (error)
      return skip_or_fail(merge, input, error);
  }
  if (merge->options.remapping) {
    sprof_profile *original = input->profile;
    sprof_error *error =
        sprof_profile_remap(original, merge->options.remapping, host, &input->profile);
    sprof_profile_release(original);
    SPROF_TRY(sprof_error_in_file(error, label_of(input)));
  }
  return check_kind(merge, input);
}

static void unload(source *input) {
  sprof_profile_release(input->profile);
  input->profile = NULL;
}

static sprof_error *measure_function(void *context, uint32_t index, sprof_function *function,
                                     uint32_t worker) {
  (void)index;
  extent *shared = (extent *)context + worker;
  extent own = {shared->samples, sprof_max(shared->largest, function->head)};
  for (size_t i = 0; i < function->frames.count; i++)
    own.largest = sprof_max(own.largest, function->frames.items[i].total);
  for (size_t i = 0; i < function->lines.count; i++) {
    own.samples += function->lines.items[i].count;
    own.largest = sprof_max(own.largest, function->lines.items[i].count);
  }
  for (size_t i = 0; i < function->targets.count; i++)
    own.largest = sprof_max(own.largest, function->targets.items[i].count);
  for (size_t i = 0; i < function->vtables.count; i++)
    own.largest = sprof_max(own.largest, function->vtables.items[i].count);
  *shared = own;
  return NULL;
}

static sprof_error *measure(source *input, const sprof_host *host) {
  extent parts[SPROF_MAX_THREADS] = {0};
  SPROF_TRY(sprof_profile_each(input->profile, host, measure_function, parts));
  for (size_t i = 0; i < SPROF_COUNT_OF(parts); i++) {
    input->extent.samples += parts[i].samples;
    input->extent.largest = sprof_max(input->extent.largest, parts[i].largest);
  }
  return NULL;
}

static bool can_read_again(const sprof_input *input) {
  return input->profile || sprof_input_file_size(input);
}

/* The first batch stays loaded, as does whatever came through a pipe. */
static sprof_error *survey(merger *merge) {
  for (size_t i = 0; i < merge->count; i++) {
    source *input = &merge->sources[i];
    sprof_progress(merge->options.host, "measuring", i, merge->count);
    SPROF_TRY(load(merge, i, merge->options.host));
    if (input->profile)
      SPROF_TRY(measure(input, merge->options.host));
    if (i >= BATCH_MIN_INPUTS && can_read_again(input->input))
      unload(input);
  }
  return NULL;
}

static void normalize_weights(merger *merge) {
  sprof_u128 samples = 0;
  size_t sampled_count = 0;
  for (size_t i = 0; i < merge->count; i++) {
    samples += merge->sources[i].extent.samples;
    sampled_count += merge->sources[i].extent.samples != 0;
  }
  for (size_t i = 0; i < merge->count; i++) {
    source *input = &merge->sources[i];
    if (input->extent.samples)
      input->weight =
          ratio_times(input->weight, ratio_of(samples, input->extent.samples * sampled_count));
  }
}

/* The weights' common denominator if that is small, and otherwise the finest unit with room for
 * the largest sum there can be. */
static uint64_t choose_unit(const merger *merge) {
  sprof_u128 unit = 1, bound = 0;
  for (size_t i = 0; i < merge->count; i++) {
    sprof_ratio weight = merge->sources[i].weight;
    sprof_u128 largest =
        (sprof_u128)merge->sources[i].extent.largest * weight.numerator / weight.denominator + 1;
    if (largest >> 64)
      return 1;
    bound += largest;
    if (unit <= FINEST_UNIT)
      unit *= weight.denominator / common_divisor(unit, weight.denominator);
  }
  if (unit > FINEST_UNIT)
    unit = FINEST_UNIT;
  while (unit > 1 && (bound * unit) >> 64)
    unit /= 2;
  return (uint64_t)unit;
}

static sprof_error *plan_weights(merger *merge) {
  bool normalize = merge->options.flags & SPROF_MERGE_NORMALIZE, fractional = false;
  for (size_t i = 0; i < merge->count; i++)
    fractional |= merge->sources[i].weight.denominator != 1;
  merge->unit = 1;
  if (merge->count < 2 || !(normalize || fractional))
    return NULL;
  SPROF_TRY(survey(merge));
  if (normalize)
    normalize_weights(merge);
  merge->unit = choose_unit(merge);
  for (size_t i = 0; i < merge->count; i++)
    merge->sources[i].weight = ratio_times(merge->sources[i].weight, (sprof_ratio){merge->unit, 1});
  return NULL;
}

static uint64_t strings_size(const sprof_strings *table) {
  uint64_t size = 0;
  for (uint32_t i = 0; i < table->count; i++)
    size += table->ends[i] - table->starts[i];
  return size;
}

static uint64_t encoded_size(const sprof_profile *profile) {
  uint64_t size = strings_size(&profile->names) + strings_size(&profile->contexts) +
                  strings_size(&profile->symbols);
  for (uint32_t i = 0; i < profile->entry_count; i++)
    size += profile->entries[i].body_size;
  return size;
}

/* Replaces the sum by that of `parts`, of which it may be one. */
static sprof_error *replace_sum(merger *merge, const sprof_part *parts, size_t count) {
  sprof_profile *sum = NULL;
  if (count == 1 && ratio_is_one(parts->weight))
    sum = sprof_profile_retain(parts->profile);
  else
    SPROF_TRY(sprof_combine(parts, count, (sprof_rules){.check_checksums = true},
                            merge->options.host, &sum));
  sprof_profile_release(merge->sum);
  merge->sum = sum;
  return NULL;
}

/* A profile without functions takes on the kind of the others, and brings only its other flags and
 * its symbol list. */
static sprof_error *conform(const merger *merge, sprof_profile **profile) {
  const sprof_profile *old = *profile;
  if (!old || old->entry_count || merge->count == 1 ||
      !((old->flags ^ merge->kind.flags) & KIND_FLAGS))
    return NULL;
  sprof_profile *changed = sprof_profile_derive(old);
  if (!changed)
    return sprof_no_memory();
  changed->flags = (old->flags & ~(uint32_t)KIND_FLAGS) | (merge->kind.flags & KIND_FLAGS);
  changed->names = changed->contexts = (sprof_strings){0};
  sprof_profile_release(*profile);
  *profile = changed;
  return NULL;
}

static sprof_error *fold(merger *merge, source *inputs, size_t count) {
  SPROF_TRY(conform(merge, &merge->sum));
  for (size_t i = 0; i < count; i++)
    SPROF_TRY(conform(merge, &inputs[i].profile));
  sprof_part *parts = sprof_allocate(count + 1, sizeof *parts);
  if (!parts)
    return sprof_no_memory();
  size_t part_count = 0;
  if (merge->sum)
    parts[part_count++] =
        (sprof_part){.profile = merge->sum, .weight = {1, 1}, .unit = merge->unit};
  for (size_t i = 0; i < count; i++)
    if (inputs[i].profile)
      parts[part_count++] = (sprof_part){.profile = inputs[i].profile,
                                         .weight = inputs[i].weight,
                                         .label = inputs[i].input->path,
                                         .unit = merge->unit};
  sprof_error *error = part_count ? replace_sum(merge, parts, part_count) : NULL;
  free(parts);
  for (size_t i = 0; i < count; i++)
    unload(&inputs[i]);
  return error;
}

/* The inputs from `first` up to `end`, which are loaded. */
typedef struct batch {
  size_t first;
  size_t end;
  uint64_t size;
  uint64_t wanted_size;
} batch;

static bool has_room(const merger *merge, const batch *inputs) {
  size_t count = inputs->end - inputs->first;
  return inputs->end < merge->count && count < BATCH_MAX_INPUTS &&
         (count < BATCH_MIN_INPUTS || inputs->size < inputs->wanted_size);
}

static void take_input(const merger *merge, batch *inputs) {
  const sprof_profile *profile = merge->sources[inputs->end++].profile;
  if (profile && merge->count > BATCH_MIN_INPUTS)
    inputs->size += encoded_size(profile) + INPUT_OVERHEAD;
}

/* False unless every input opens without a word and is of the kind of all before it. */
static bool load_unchecked(merger *merge, batch *inputs) {
  bool usable = true;
  while (usable && has_room(merge, inputs)) {
    sprof_profile *profiles[BATCH_MIN_INPUTS] = {0};
    size_t count = (size_t)sprof_min(merge->count - inputs->end, BATCH_MIN_INPUTS);
    usable = sprof_open_ahead(merge->sources[inputs->end].input, count, &merge->read,
                              sprof_host_threads(merge->options.host), profiles);
    for (size_t i = 0; i < count; i++) {
      merge->sources[inputs->end].profile = profiles[i];
      take_input(merge, inputs);
      const sprof_profile *model =
          merge->model ? &merge->kind : merge->sources[inputs->first].profile;
      usable =
          usable && profiles[i]->entry_count && !((profiles[i]->flags ^ model->flags) & KIND_FLAGS);
    }
  }
  return usable;
}

/* Adding up decodes every body, so it can check them too, which spares a pass over each input. If
 * anything is amiss, the batch is left empty and the sum as it was, so that fold_checked() can
 * say what and where. */
static sprof_error *fold_unchecked(merger *merge, batch *inputs) {
  batch trial = *inputs;
  source *first = &merge->sources[trial.first];
  bool has_model = merge->model;
  if (!load_unchecked(merge, &trial)) {
    for (size_t i = trial.first; i < trial.end; i++)
      unload(&merge->sources[i]);
    return NULL;
  }
  for (size_t i = trial.first; i < trial.end; i++)
    SPROF_TRY(check_kind(merge, &merge->sources[i]));
  sprof_error *error = fold(merge, first, trial.end - trial.first);
  if (error && (sprof_error_code(error) == SPROF_ERROR_MALFORMED ||
                sprof_error_code(error) == SPROF_ERROR_LIMIT)) {
    sprof_error_free(error);
    if (!has_model) {
      merge->model = NULL;
      merge->kind.flags = 0;
    }
    return NULL;
  }
  *inputs = trial;
  return error;
}

static sprof_error *fold_checked(merger *merge, batch *inputs, const sprof_host *reading_host) {
  while (has_room(merge, inputs)) {
    sprof_progress(merge->options.host, "merging", inputs->end, merge->count);
    SPROF_TRY(load(merge, inputs->end, reading_host));
    take_input(merge, inputs);
  }
  return fold(merge, &merge->sources[inputs->first], inputs->end - inputs->first);
}

/* A survey has loaded some inputs, and given the warnings of all. */
static sprof_error *fold_all(merger *merge) {
  const sprof_host *host = merge->options.host;
  sprof_host silent = {.size = sizeof silent, .threads = sprof_host_threads(host)};
  bool surveyed = merge->model || merge->skipped_count;
  for (size_t i = 0; i < merge->count; i++)
    surveyed |= merge->sources[i].profile != NULL; /* one without functions is no model */
  bool only_adds = merge->count > 1 && !surveyed && !merge->options.remapping;
  for (size_t next = 0; next < merge->count;) {
    batch inputs = {next, next, 0, merge->sum ? encoded_size(merge->sum) : 0};
    sprof_progress(host, "merging", next, merge->count);
    if (only_adds && (merge->model || !next))
      SPROF_TRY(fold_unchecked(merge, &inputs));
    if (inputs.end == next)
      SPROF_TRY(fold_checked(merge, &inputs, surveyed ? &silent : host));
    next = inputs.end;
  }
  sprof_progress(host, "merging", merge->count, merge->count);
  return NULL;
}

static sprof_error *prepare(merger *merge, const sprof_input *inputs) {
  SPROF_TRY(sprof_check_flags(merge->options.flags, SPROF_MERGE_NORMALIZE, "merge"));
  if (merge->options.failure_mode > SPROF_FAIL_NEVER)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "there is no failure mode %u",
                      merge->options.failure_mode);
  SPROF_TRY(sprof_options_copy(&merge->read, sizeof merge->read, merge->options.read));
  merge->read.size = sizeof merge->read;
  for (size_t i = 0; i < merge->count; i++) {
    sprof_weight weight = inputs[i].weight;
    if (!inputs[i].path && !inputs[i].profile)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "input %zu has neither a path nor a profile", i);
    if (!weight.numerator != !weight.denominator)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "the weight of input %zu is not positive", i);
    merge->sources[i].input = &inputs[i];
    merge->sources[i].weight =
        weight.numerator ? ratio_of(weight.numerator, weight.denominator) : (sprof_ratio){1, 1};
  }
  return NULL;
}

static sprof_error *run(merger *merge, const sprof_input *inputs) {
  SPROF_TRY(prepare(merge, inputs));
  SPROF_TRY(plan_weights(merge));
  SPROF_TRY(fold_all(merge));
  if (!merge->sum)
    return sprof_draft_finish(&(sprof_draft){0}, NULL, &merge->sum);
  SPROF_TRY(
      replace_sum(merge, &(sprof_part){.profile = merge->sum, .weight = {1, merge->unit}}, 1));
  return sprof_warn_of_context_checksums(merge->sum, merge->options.host);
}

sprof_error *sprof_merge(const sprof_input *inputs, size_t count,
                         const sprof_merge_options *options, sprof_profile **out) {
  *out = NULL;
  merger merge = {.count = count};
  SPROF_TRY(sprof_options_copy(&merge.options, sizeof merge.options, options));
  merge.sources = sprof_allocate_zeroed(count, sizeof *merge.sources);
  if (!merge.sources)
    return sprof_no_memory();
  sprof_error *error = run(&merge, inputs);
  for (size_t i = 0; i < count; i++)
    unload(&merge.sources[i]);
  free(merge.sources);
  if (error)
    sprof_profile_release(merge.sum);
  else
    *out = merge.sum;
  return error;
}
