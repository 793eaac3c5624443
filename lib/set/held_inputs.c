/* Loading part of each input of a set, and merging the parts as the wholes would have merged. */
#include "set/held_inputs.h"

#include "base/io/input.h"
#include "model/combine/combine.h"
#include "model/summary.h"

#include <stdlib.h>

enum { KIND_FLAGS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE };

typedef struct sprof_held {
  char *label;
  sprof_profile *profile; /* or else the file */
  sprof_content file;
} held_input;

static sprof_error *hold(held_input *one, const sprof_input *input, bool copy) {
  one->label = strdup(input->path ? sprof_input_label(input->path) : "a profile in memory");
  if (!one->label)
    return sprof_no_memory();
  if (input->profile) {
    one->profile = sprof_profile_retain(input->profile);
    return NULL;
  }
  return sprof_error_in_file(sprof_input_open(input->path, copy, &one->file), one->label);
}

sprof_error *sprof_held_inputs_open(sprof_held_inputs *held, const sprof_input *inputs,
                                    size_t count, const sprof_read_options *read) {
  SPROF_TRY(sprof_options_copy(&held->read, sizeof held->read, read));
  bool copy = held->read.flags & SPROF_READ_COPY;
  held->read.size = sizeof held->read;
  held->read.host = NULL;
  held->read.flags &= ~(uint32_t)SPROF_READ_COPY;
  held->items = sprof_allocate_zeroed(count, sizeof *held->items);
  if (!held->items)
    return sprof_no_memory();
  for (size_t i = 0; i < count; i++) {
    if (!inputs[i].path && !inputs[i].profile)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "input %zu has neither a path nor a profile", i);
    SPROF_TRY(hold(&held->items[held->count++], &inputs[i], copy));
  }
  return NULL;
}

void sprof_held_inputs_free(sprof_held_inputs *held) {
  for (size_t i = 0; i < held->count; i++) {
    free(held->items[i].label);
    sprof_profile_release(held->items[i].profile);
    sprof_input_close(&held->items[i].file);
  }
  free(held->items);
  *held = (sprof_held_inputs){0};
}

/* `*has_functions` speaks of the whole input. */
static sprof_error *load(const sprof_held_inputs *held, size_t index, const sprof_host *host,
                         const sprof_selection *selection, sprof_profile **out,
                         bool *has_functions) {
  const held_input *one = &held->items[index];
  if (one->profile) {
    *has_functions = one->profile->entry_count;
    return sprof_profile_select(one->profile, selection, out);
  }
  sprof_read_options options = held->read;
  options.host = host;
  sprof_reader *reader = NULL;
  SPROF_TRY(sprof_reader_open_memory(one->file.bytes.data, one->file.bytes.size, one->label,
                                     &options, &reader));
  sprof_error *error = sprof_reader_load(reader, selection, out);
  *has_functions = sprof_reader_function_count(reader);
  sprof_reader_free(reader);
  return error;
}

typedef struct merging {
  const sprof_held_inputs *held;
  const sprof_host *host;
  sprof_input *parts;        /* each owns its profile */
  sprof_summary **summaries; /* of the wholes */
  uint32_t flags;            /* of the wholes, united */
  bool spelled;              /* some input is not an MD5 profile */
  const char *model;         /* the label of the first input with functions */
} merging;

/* An input's kind counts even if none of its functions is wanted. */
static sprof_error *unite_flags(merging *self, uint32_t flags, const char *label,
                                bool has_functions) {
  if (has_functions && self->model) {
    sprof_profile first = {.flags = self->flags, .entry_count = 1};
    sprof_profile next = {.flags = flags, .entry_count = 1};
    SPROF_TRY(sprof_kinds_check(&first, self->model, &next, label));
  }
  if (has_functions && !self->model)
    self->model = label;
  self->spelled |= has_functions && !(flags & SPROF_PROFILE_MD5);
  self->flags |= has_functions ? flags : flags & ~(uint32_t)KIND_FLAGS;
  return NULL;
}

/* A selection may keep its whole input alive, decoded or inflated. A copy does not. */
static sprof_error *load_part(merging *self, size_t index, const sprof_selection *selection) {
  sprof_profile *loaded = NULL;
  bool has_functions = false;
  SPROF_TRY(load(self->held, index, self->host, selection, &loaded, &has_functions));
  const char *label = self->held->items[index].label;
  const sprof_summary *summary = NULL;
  sprof_profile *copy = NULL;
  sprof_error *error = unite_flags(self, loaded->flags, label, has_functions);
  if (!error)
    error = sprof_profile_summary(loaded, &summary);
  if (!error && !(self->summaries[index] = sprof_summary_copy(summary)))
    error = sprof_no_memory();
  if (!error)
    error = sprof_combine(&(sprof_part){.profile = loaded}, 1, (sprof_rules){0}, self->host, &copy);
  sprof_profile_release(loaded);
  self->parts[index].path = label;
  self->parts[index].profile = copy;
  return error;
}

static uint64_t add_weighted(uint64_t sum, uint64_t count, sprof_weight weight) {
  sprof_u128 product = count;
  if (weight.denominator)
    product = (product * weight.numerator + weight.denominator / 2) / weight.denominator;
  return (product + sum) >> 64 ? UINT64_MAX : (uint64_t)product + sum;
}

/* If the inputs are runs of one program, the same lines are hot in each. Counts at the same cutoff
 * then add up, and the numbers of lines and functions do not. */
static void add_summary(sprof_summary *sum, sprof_cutoff *cutoffs, const sprof_summary *part,
                        sprof_weight weight) {
  sum->total = add_weighted(sum->total, part->total, weight);
  sum->max_count = add_weighted(sum->max_count, part->max_count, weight);
  sum->max_head = add_weighted(sum->max_head, part->max_head, weight);
  sum->count_count = sprof_max(sum->count_count, part->count_count);
  sum->function_count = sprof_max(sum->function_count, part->function_count);
  for (size_t i = 0, next = 0; part->cutoff_count && i < sum->cutoff_count; i++) {
    while (next + 1 < part->cutoff_count && part->cutoffs[next].cutoff < cutoffs[i].cutoff)
      next++;
    cutoffs[i].min_count =
        add_weighted(cutoffs[i].min_count, part->cutoffs[next].min_count, weight);
    cutoffs[i].count = sprof_max(cutoffs[i].count, part->cutoffs[next].count);
  }
}

static sprof_error *estimate_summary(const merging *self, sprof_profile *merged) {
  const sprof_summary *finest = self->summaries[0];
  for (size_t i = 1; i < self->held->count; i++)
    if (self->summaries[i]->cutoff_count > finest->cutoff_count)
      finest = self->summaries[i];
  sprof_cutoff *cutoffs = NULL;
  sprof_summary *sum = sprof_summary_new(finest->cutoff_count, &cutoffs);
  if (!sprof_pool_adopt(&merged->pool, sum))
    return sprof_no_memory();
  for (size_t i = 0; i < finest->cutoff_count; i++)
    cutoffs[i].cutoff = finest->cutoffs[i].cutoff;
  for (size_t i = 0; i < self->held->count; i++)
    add_summary(sum, cutoffs, self->summaries[i], self->parts[i].weight);
  merged->stored_summary = sum;
  return NULL;
}

/* A part without functions still says which of the modules' names its input knows, and to the
 * compiler those are not cold. A merge may drop them, so they are put back here. */
static sprof_error *add_bare_names(const merging *self, const sprof_profile *sum,
                                   sprof_profile **out) {
  size_t count = self->held->count;
  sprof_profile *views = sprof_allocate_zeroed(count + 1, sizeof *views);
  sprof_part *parts = sprof_allocate_zeroed(count + 1, sizeof *parts);
  size_t used = 0;
  for (size_t i = 0; views && parts && i <= count; i++) {
    const sprof_profile *part = i < count ? self->parts[i].profile : sum;
    if (!part->entry_count) {
      views[i].flags = self->flags;
      views[i].names = part->names;
      views[i].symbols = part->symbols;
      views[i].has_symbol_list = part->has_symbol_list;
      parts[used++].profile = &views[i];
    } else if (i == count) {
      parts[used++].profile = sum;
    }
  }
  sprof_error *error =
      used ? sprof_combine(parts, used, (sprof_rules){0}, self->host, out) : sprof_no_memory();
  free(views);
  free(parts);
  return error;
}

static bool refuse_name(void *context, sprof_name name) {
  (void)context;
  (void)name;
  return false;
}

/* Replaces `*sum` by a profile that has all the names of one input too. No function is decoded. */
static sprof_error *add_all_names(const merging *self, size_t index, sprof_profile **sum) {
  sprof_selection nothing = {.size = sizeof nothing, .keep = refuse_name};
  sprof_profile *loaded = NULL;
  bool has_functions = false;
  SPROF_TRY(load(self->held, index, NULL, &nothing, &loaded, &has_functions));
  sprof_profile *old = *sum;
  sprof_profile names = {.flags = self->flags, .names = loaded->names};
  sprof_part parts[] = {{.profile = old}, {.profile = &names}};
  sprof_error *error =
      sprof_combine(parts, SPROF_COUNT_OF(parts), (sprof_rules){0}, self->host, sum);
  sprof_profile_release(old);
  sprof_profile_release(loaded);
  return error;
}

/* In a merge, a name anywhere in one input spells a GUID of another, and the result is an MD5
 * profile only if some GUID is left. So a mix of the two kinds takes the whole name tables. */
static sprof_error *spell_guids(merging *self, const sprof_selection *selection,
                                sprof_profile **sum) {
  for (size_t i = 0; i < self->held->count; i++)
    SPROF_TRY(add_all_names(self, i, sum));
  sprof_profile *wide = *sum;
  if (!sprof_names_guid_count(&wide->names))
    self->flags &= ~(uint32_t)SPROF_PROFILE_MD5;
  sprof_error *error = sprof_profile_select(wide, selection, sum);
  sprof_profile_release(wide);
  return error;
}

static sprof_error *merge_parts(merging *self, const sprof_input *inputs,
                                const sprof_symbols *symbols, sprof_profile **out) {
  /* One input's context may continue a context that only another has, so which contexts a module
   * wants is decided after the merge. */
  sprof_selection selection = {
      .size = sizeof selection, .symbols = symbols, .flags = SPROF_SELECT_FOR_COMPILER};
  size_t count = self->held->count;
  for (size_t i = 0; i < count; i++) {
    sprof_progress(self->host, "loading", i, count);
    self->parts[i].weight = inputs[i].weight;
    SPROF_TRY(load_part(self, i, &selection));
  }
  sprof_progress(self->host, "loading", count, count);
  sprof_merge_options options = {.size = sizeof options, .host = self->host};
  sprof_profile *sum = NULL;
  SPROF_TRY(sprof_merge(self->parts, count, &options, &sum));
  sprof_error *error = add_bare_names(self, sum, out);
  sprof_profile_release(sum);
  if (!*out)
    return error;
  if (self->spelled && self->flags & SPROF_PROFILE_MD5)
    SPROF_TRY(spell_guids(self, &selection, out));
  (*out)->flags = self->flags;
  return count ? estimate_summary(self, *out) : NULL;
}

sprof_error *sprof_held_inputs_merge(const sprof_held_inputs *held, const sprof_input *inputs,
                                     const sprof_symbols *symbols, const sprof_host *host,
                                     sprof_profile **out) {
  *out = NULL;
  merging self = {.held = held, .host = host};
  self.parts = sprof_allocate_zeroed(held->count, sizeof *self.parts);
  self.summaries = (sprof_summary **)sprof_allocate_zeroed(held->count, sizeof *self.summaries);
  bool allocated = self.parts && self.summaries;
  sprof_error *error = allocated ? merge_parts(&self, inputs, symbols, out) : sprof_no_memory();
  for (size_t i = 0; allocated && i < held->count; i++) {
    sprof_profile_release((sprof_profile *)self.parts[i].profile);
    free(self.summaries[i]);
  }
  free(self.parts);
  free((void *)self.summaries);
  if (error) {
    sprof_profile_release(*out);
    *out = NULL;
  }
  return error;
}

typedef struct listing {
  sprof_string_set names;
  bool failed;
} listing;

/* Refusing every function spares the decoding of any. */
static bool note_name(void *context, sprof_name name) {
  listing *list = context;
  sprof_name_key key;
  list->failed |=
      sprof_string_set_intern(&list->names, sprof_name_to_span(name, &key)) == SPROF_NONE;
  return false;
}

static sprof_error *list_into(const sprof_held_inputs *held, listing *list, sprof_profile *result) {
  sprof_selection selection = {.size = sizeof selection, .keep = note_name, .keep_context = list};
  for (size_t i = 0; i < held->count && !list->failed; i++) {
    sprof_profile *nothing = NULL;
    bool has_functions = false;
    SPROF_TRY(load(held, i, NULL, &selection, &nothing, &has_functions));
    sprof_profile_release(nothing);
  }
  if (list->failed)
    return sprof_no_memory();
  sprof_strings names = sprof_string_set_view(&list->names);
  SPROF_TRY(sprof_names_union(&names, NULL, 1, 1, &result->pool, &result->names));
  if (sprof_names_guid_count(&result->names))
    result->flags |= SPROF_PROFILE_MD5;
  return NULL;
}

sprof_error *sprof_held_inputs_list(const sprof_held_inputs *held, sprof_profile **out) {
  listing list = {0};
  *out = sprof_profile_new(0);
  sprof_error *error = *out ? list_into(held, &list, *out) : sprof_no_memory();
  sprof_string_set_free(&list.names);
  if (error) {
    sprof_profile_release(*out);
    *out = NULL;
  }
  return error;
}
