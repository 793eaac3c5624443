/* The JSON inside a report:
 *
 *   profile, base   the facts of each side; `base` may be null
 *   statuses        see statuses.h
 *   names           see names.h
 *   sources         see sources.h; only with a binary
 *   nodes           [kind, depth, name, offset, discriminator, count, base count], in preorder. The
 *                   name is an index of `names`, or minus the number of siblings that are folded
 *   functions       [index of the node, peak, total, head, base total, status]
 *
 * What speaks of the base is left out if there is none. A count that a side lacks is null. */
#include "data.h"

#include "changes.h"
#include "facts.h"
#include "names.h"
#include "sources.h"
#include "statuses.h"
#include "values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
  FACTS_SIZE = 8 * 1024,
  /* The tree leaves this part of the room to the names that it folds, so that they can be found. */
  FOLDED_NAMES_PART = 8,
  SOURCES_PART = 3 /* at most */
};

typedef struct writer {
  const report_request *request;
  const sprof_profile *shown[2]; /* the inputs, or their flattened forms; the old may be NULL */
  uint32_t flags;                /* of both */
  uint32_t first_side;
  sprof_diff *diff;
  status_table statuses;
  name_list *names;
  uint32_t *index_of_name; /* by the tree's id: 1 + its index in `names`, or 0 */
  size_t name_limit;
  sprof_annotation *annotation;
  source_list sources;
  sprof_tree *tree;
  uint64_t room;
  uint64_t fold_size; /* of the row of a folded node */
  size_t fold_count;
} writer;

static bool has_record(const sprof_node *node) {
  return node->function[SPROF_OLD] != SPROF_NONE || node->function[SPROF_NEW] != SPROF_NONE;
}

static uint64_t row_size(const writer *state, const sprof_node *node) {
  uint64_t size = strlen("[0,],") + count_size(node->depth) +
                  count_size(node->name == SPROF_NONE ? 0 : state->name_limit) +
                  count_size(node->location.line) + count_size(node->location.discriminator);
  size += sprof_location_offset(node->location, state->flags) < 0;
  for (uint32_t side = state->first_side; side < 2; side++)
    size += node->present[side] ? count_size(node->count[side]) : strlen("null,");
  return size;
}

static uint64_t function_size(const writer *state, const sprof_node *node) {
  uint64_t head = sprof_profile_function_head(state->shown[SPROF_NEW], node->function[SPROF_NEW]);
  uint64_t size = strlen("[0,],") + count_size(state->request->max_size);
  size += node->function[SPROF_NEW] == SPROF_NONE ? strlen("null,null,")
                                                  : count_size(node->peak) + count_size(head);
  for (uint32_t side = state->first_side; side < 2; side++)
    size += node->function[side] == SPROF_NONE ? strlen("null,") : count_size(node->count[side]);
  return size;
}

static bool admit(void *context, const sprof_node *node, sprof_name name, size_t fold_count) {
  writer *state = context;
  uint64_t size = row_size(state, node) + (has_record(node) ? function_size(state, node) : 0);
  uint64_t needed = size + (fold_count * state->fold_size);
  if (needed > state->room)
    return false;
  if (node->name != SPROF_NONE && !state->index_of_name[node->name]) {
    uint64_t spare = state->room - needed;
    uint32_t index = name_list_add(state->names, name, &spare);
    if (index == SPROF_NONE)
      return false;
    state->index_of_name[node->name] = index + 1;
    state->room = spare + needed;
  }
  state->room -= size;
  state->fold_count = fold_count;
  return true;
}

static void add_node(json *out, const writer *state, const sprof_node *node) {
  json_begin_array(out, NULL);
  json_count(out, NULL, node->kind);
  json_count(out, NULL, node->depth);
  if (node->folded)
    json_number(out, NULL, -(double)node->folded);
  else
    json_count(out, NULL, node->name == SPROF_NONE ? 0 : state->index_of_name[node->name] - 1);
  add_offset(out, sprof_location_offset(node->location, state->flags));
  json_count(out, NULL, node->location.discriminator);
  for (uint32_t side = 2; side-- > state->first_side;)
    add_count_if(out, node->present[side], node->count[side]);
  json_end_array(out);
}

static void add_function(json *out, const writer *state, size_t index) {
  const sprof_node *node = sprof_tree_node(state->tree, index);
  uint32_t now = node->function[SPROF_NEW], base = node->function[SPROF_OLD];
  json_begin_array(out, NULL);
  json_count(out, NULL, index);
  add_count_if(out, now != SPROF_NONE, node->peak);
  add_count_if(out, now != SPROF_NONE, sprof_profile_function_total(state->shown[SPROF_NEW], now));
  add_count_if(out, now != SPROF_NONE, sprof_profile_function_head(state->shown[SPROF_NEW], now));
  if (state->diff) {
    add_count_if(out, base != SPROF_NONE,
                 sprof_profile_function_total(state->shown[SPROF_OLD], base));
    json_count(out, NULL, status_of(&state->statuses, node->function));
  }
  json_end_array(out);
}

static void add_tree(json *out, const writer *state) {
  json_begin_array(out, "nodes");
  for (size_t i = 0; i < sprof_tree_count(state->tree); i++)
    add_node(out, state, sprof_tree_node(state->tree, i));
  json_end_array(out);
  json_begin_array(out, "functions");
  for (size_t i = 0; i < sprof_tree_count(state->tree); i++)
    if (has_record(sprof_tree_node(state->tree, i)))
      add_function(out, state, i);
  json_end_array(out);
}

static sprof_error *add_data(json *out, const void *context) {
  const writer *state = context;
  const report_input *inputs = state->request->inputs;
  json_begin_object(out, NULL);
  json_bool(out, "contexts", state->flags & SPROF_PROFILE_CONTEXT);
  json_bool(out, "flattened",
            state->shown[SPROF_NEW] != inputs[SPROF_NEW].profile ||
                state->shown[SPROF_OLD] != inputs[SPROF_OLD].profile);
  sprof_error *error = add_facts(out, "profile", &inputs[SPROF_NEW], state->shown[SPROF_NEW]);
  if (!error)
    error = add_facts(out, "base", &inputs[SPROF_OLD], state->shown[SPROF_OLD]);
  if (state->diff)
    add_statuses(out, &state->statuses);
  add_names(out, state->names);
  if (state->annotation)
    add_sources(out, &state->sources);
  add_tree(out, state);
  json_end_object(out);
  return error;
}

/* The report shows the very profiles that the diff compared, so that their indexes agree. */
static sprof_error *compare(writer *state) {
  sprof_error *error =
      sprof_diff_new(state->shown[SPROF_OLD], state->shown[SPROF_NEW], cli_host(), &state->diff);
  if (error)
    return error;
  for (uint32_t side = 0; side < 2; side++)
    state->shown[side] = sprof_diff_profile(state->diff, side);
  return status_table_fill(&state->statuses, state->diff);
}

static sprof_error *grow_tree(writer *state) {
  sprof_node largest = {.depth = SPROF_MAX_CONTEXT_LENGTH, .present = {true, true}};
  for (uint32_t side = state->first_side; side < 2; side++) {
    state->flags |= sprof_profile_flags(state->shown[side]);
    state->name_limit += sprof_profile_name_count(state->shown[side]);
    largest.count[side] = sprof_profile_total_samples(state->shown[side]);
  }
  state->fold_size = row_size(state, &largest) + strlen("-0");
  state->index_of_name = calloc(state->name_limit + 1, sizeof *state->index_of_name);
  if (!state->index_of_name)
    return cli_no_memory();
  sprof_tree_options options = {.size = sizeof options,
                                .host = cli_host(),
                                .base = state->shown[SPROF_OLD],
                                .admit = admit,
                                .admit_context = state,
                                .flags = SPROF_TREE_PEAK_LINES};
  return sprof_tree_new(state->shown[SPROF_NEW], &options, &state->tree);
}

static sprof_error *annotate(writer *state) {
  const report_request *request = state->request;
  const sprof_profile *profile = state->shown[SPROF_NEW];
  sprof_error *error =
      sprof_annotation_new(profile, request->sources, &request->annotate, &state->annotation);
  if (error)
    return error;
  state->sources =
      (source_list){profile, state->annotation, state->names, request->demangled, NULL};
  uint64_t part = state->room / SOURCES_PART;
  state->room -= part;
  error = source_list_fill(&state->sources, &part);
  state->room += part;
  return error;
}

static sprof_error *fill_room(writer *state) {
  sprof_error *error = name_list_new(state->shown, state->request->demangled, &state->names);
  if (!error && state->request->sources)
    error = annotate(state);
  if (error)
    return error;
  uint64_t kept = state->room / FOLDED_NAMES_PART;
  state->room -= kept;
  error = grow_tree(state);
  if (error)
    return error;
  state->room += kept - (state->fold_count * state->fold_size);
  return name_list_fill(state->names, &state->room);
}

sprof_error *write_report_data(const report_request *request, uint64_t used, sprof_output *output) {
  if (request->max_size < used + FACTS_SIZE)
    return cli_error(SPROF_ERROR_ARGUMENT, "--max-size must be at least %" PRIu64,
                     used + FACTS_SIZE);
  const sprof_profile *base = request->inputs[SPROF_OLD].profile;
  writer state = {.request = request,
                  .shown = {base, request->inputs[SPROF_NEW].profile},
                  .first_side = base ? SPROF_OLD : SPROF_NEW,
                  .room = request->max_size - used - FACTS_SIZE};
  sprof_error *error = base ? compare(&state) : NULL;
  if (!error)
    error = fill_room(&state);
  if (!error)
    error = write_json(output, false, add_data, &state);
  sprof_tree_free(state.tree);
  free(state.sources.is_kept);
  sprof_annotation_free(state.annotation);
  free(state.index_of_name);
  name_list_free(state.names);
  status_table_free(&state.statuses);
  sprof_diff_free(state.diff);
  return error;
}
