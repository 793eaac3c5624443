/* The JSON inside a report:
 *
 *   profile, base   the facts of each side; `base` may be null
 *   names           each once, as shown
 *   nodes           [kind, depth, name, line, discriminator, count, base count], in preorder. The
 *                   name is an index of `names`, or minus the number of siblings that are folded
 *   functions       [index of the node, mangled name or null, peak, total, head, base total]
 *
 * Base counts are left out if there is no base. A count that a side lacks is null. */
#include "data.h"

#include "changes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Rust's generics make names of many kilobytes, which nobody reads to the end. */
enum { MAX_SHOWN_SIZE = 2048 };

typedef struct writer {
  const report_request *request;
  sprof_tree *tree;
  uint32_t *place_of_name; /* by id: 1 + its index in `names`, or 0 */
  uint32_t *names;         /* ids */
  uint32_t name_count;
  uint32_t side_count;
  uint64_t room;
  uint64_t fold_size; /* of the row of a folded node */
} writer;

/* Valid until the next call. */
static sprof_name shorten(sprof_name name) {
  static char text[MAX_SHOWN_SIZE + sizeof "…"];
  if (!name.text || name.size <= MAX_SHOWN_SIZE)
    return name;
  size_t size = MAX_SHOWN_SIZE;
  while (size > MAX_SHOWN_SIZE - 3 && (name.text[size] & 0xC0) == 0x80)
    size--;
  stpcpy(mempcpy(text, name.text, size), "…");
  return (sprof_name){text, size + strlen("…"), 0};
}

static sprof_name shown_name(const writer *state, sprof_name name) {
  return shorten(name_to_show(name, state->request->demangled));
}

static bool shows_symbol(const writer *state, sprof_name name) {
  return state->request->demangled && name.text && name.size && name.text[0] == '_';
}

static bool has_record(const sprof_node *node) {
  return node->function[SPROF_OLD] != SPROF_NONE || node->function[SPROF_NEW] != SPROF_NONE;
}

/* JavaScript would round a larger number, so it is written as a string. */
static bool fits_double(uint64_t count) { return count < UINT64_C(1) << 53; }

/* The sizes below err on the large side, and include a comma. */
static uint64_t number_size(uint64_t value) {
  uint64_t size = fits_double(value) ? 2 : 4;
  for (; value >= 10; value /= 10)
    size++;
  return size;
}

static uint64_t name_size(sprof_name name) {
  if (!name.text)
    return number_size(UINT64_MAX);
  uint64_t size = strlen("\"\",");
  for (size_t i = 0; i < name.size; i++) {
    unsigned char byte = (unsigned char)name.text[i];
    if (byte < ' ' || byte == '<' || byte >= 0x7F)
      size += strlen("\\u0000");
    else
      size += byte == '"' || byte == '\\' ? 2 : 1;
  }
  return size;
}

static uint64_t row_size(const writer *state, const sprof_node *node) {
  uint64_t size = strlen("[0,],") + number_size(node->depth) + number_size(state->name_count) +
                  number_size(node->location.line) + number_size(node->location.discriminator);
  for (uint32_t side = 2 - state->side_count; side < 2; side++)
    size += node->present[side] ? number_size(node->count[side]) : strlen("null,");
  return size;
}

static uint64_t node_size(const writer *state, const sprof_node *node, sprof_name name) {
  uint64_t size = row_size(state, node);
  if (node->name != SPROF_NONE && !state->place_of_name[node->name])
    size += name_size(shown_name(state, name));
  if (has_record(node))
    size += row_size(state, node) + strlen("null,") + (2 * number_size(node->peak)) +
            (shows_symbol(state, name) ? name_size(shorten(name)) : 0);
  return size;
}

static bool admit(void *context, const sprof_node *node, sprof_name name, size_t fold_count) {
  writer *state = context;
  uint64_t size = node_size(state, node, name);
  if (size + (fold_count * state->fold_size) > state->room)
    return false;
  state->room -= size;
  if (node->name != SPROF_NONE && !state->place_of_name[node->name]) {
    state->names[state->name_count++] = node->name;
    state->place_of_name[node->name] = state->name_count;
  }
  return true;
}

static void add_count(json *out, const char *key, uint64_t count) {
  if (fits_double(count))
    json_count(out, key, count);
  else
    json_name(out, key, (sprof_name){.guid = count});
}

static void add_side_count(json *out, bool present, uint64_t count) {
  if (present)
    add_count(out, NULL, count);
  else
    json_text(out, NULL, NULL);
}

static void add_summary(json *out, const sprof_summary *summary) {
  add_count(out, "counts", summary->count_count);
  add_count(out, "max_count", summary->max_count);
  add_count(out, "hot", sprof_summary_threshold(summary, SPROF_CUTOFF_HOT));
  add_count(out, "cold", sprof_summary_threshold(summary, SPROF_CUTOFF_COLD));
  json_begin_array(out, "cutoffs");
  for (size_t i = 0; i < summary->cutoff_count; i++) {
    json_begin_object(out, NULL);
    json_count(out, "cutoff", summary->cutoffs[i].cutoff);
    add_count(out, "min_count", summary->cutoffs[i].min_count);
    add_count(out, "count", summary->cutoffs[i].count);
    json_end_object(out);
  }
  json_end_array(out);
}

static void add_sections(json *out, const sprof_reader *reader) {
  size_t count = 0;
  const sprof_section *sections = sprof_reader_sections(reader, &count);
  json_begin_array(out, "sections");
  for (size_t i = 0; i < count; i++) {
    json_begin_object(out, NULL);
    json_text(out, "name", sprof_section_name(sections[i].type));
    json_count(out, "size", sections[i].size);
    json_end_object(out);
  }
  json_end_array(out);
}

static uint64_t sum_of_totals(const sprof_profile *profile) {
  uint64_t sum = 0;
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++)
    if (__builtin_add_overflow(sum, sprof_profile_function_total(profile, i), &sum))
      return UINT64_MAX;
  return sum;
}

static sprof_error *add_facts(json *out, const char *key, const writer *state, uint32_t side) {
  const report_input *input = &state->request->inputs[side];
  if (!input->path) {
    json_text(out, key, NULL);
    return NULL;
  }
  const sprof_summary *summary = NULL;
  sprof_error *error = sprof_profile_summary(input->profile, &summary);
  if (error)
    return error;
  const sprof_profile *shown = sprof_tree_profile(state->tree, side);
  json_begin_object(out, key);
  json_text(out, "path", strcmp(input->path, "-") == 0 ? "standard input" : input->path);
  json_text(out, "format", sprof_format_name(sprof_reader_format(input->reader)));
  json_flags(out, "flags", sprof_profile_flags(input->profile));
  add_count(out, "samples", sum_of_totals(shown));
  add_count(out, "functions", sprof_profile_function_count(shown));
  add_count(out, "symbols", sprof_profile_symbol_count(input->profile));
  add_summary(out, summary);
  add_sections(out, input->reader);
  json_end_object(out);
  return NULL;
}

static void add_node(json *out, const writer *state, const sprof_node *node) {
  json_begin_array(out, NULL);
  json_count(out, NULL, node->kind);
  json_count(out, NULL, node->depth);
  if (node->folded)
    json_number(out, NULL, -(double)node->folded);
  else
    json_count(out, NULL, node->name == SPROF_NONE ? 0 : state->place_of_name[node->name] - 1);
  json_count(out, NULL, node->location.line);
  json_count(out, NULL, node->location.discriminator);
  for (uint32_t side = 2; side-- > 2 - state->side_count;)
    add_side_count(out, node->present[side], node->count[side]);
  json_end_array(out);
}

static void add_function(json *out, const writer *state, size_t index) {
  const sprof_node *node = sprof_tree_node(state->tree, index);
  sprof_name name = sprof_tree_name(state->tree, node->name);
  json_begin_array(out, NULL);
  json_count(out, NULL, index);
  if (shows_symbol(state, name))
    json_name(out, NULL, shorten(name));
  else
    json_text(out, NULL, NULL);
  add_side_count(out, node->function[SPROF_NEW] != SPROF_NONE, node->peak);
  for (uint32_t side = 2; side-- > 2 - state->side_count;) {
    const sprof_profile *profile = sprof_tree_profile(state->tree, side);
    uint32_t function = node->function[side];
    bool present = function != SPROF_NONE;
    add_side_count(out, present, present ? sprof_profile_function_total(profile, function) : 0);
    if (side == SPROF_NEW)
      add_side_count(out, present, present ? sprof_profile_function_head(profile, function) : 0);
  }
  json_end_array(out);
}

static void add_tree(json *out, const writer *state) {
  json_begin_array(out, "names");
  for (uint32_t i = 0; i < state->name_count; i++)
    json_name(out, NULL, shown_name(state, sprof_tree_name(state->tree, state->names[i])));
  json_end_array(out);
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
  const sprof_profile *shown = sprof_tree_profile(state->tree, SPROF_NEW);
  uint32_t flags =
      sprof_profile_flags(shown) | sprof_profile_flags(sprof_tree_profile(state->tree, SPROF_OLD));
  json_begin_object(out, NULL);
  json_bool(out, "contexts", flags & SPROF_PROFILE_CONTEXT);
  json_bool(out, "flattened", shown != state->request->inputs[SPROF_NEW].profile);
  sprof_error *error = add_facts(out, "profile", state, SPROF_NEW);
  if (!error)
    error = add_facts(out, "base", state, SPROF_OLD);
  add_tree(out, state);
  json_end_object(out);
  return error;
}

sprof_error *write_report_data(const report_request *request, uint64_t used, sprof_output *output) {
  enum { FACTS_SIZE = 8 * 1024 };
  const sprof_profile *profile = request->inputs[SPROF_NEW].profile;
  const sprof_profile *base = request->inputs[SPROF_OLD].profile;
  if (request->max_size < used + FACTS_SIZE)
    return cli_error(SPROF_ERROR_ARGUMENT, "--max-size must be at least %" PRIu64,
                     used + FACTS_SIZE);
  size_t name_limit =
      (size_t)sprof_profile_name_count(profile) + (base ? sprof_profile_name_count(base) : 0) + 1;
  writer state = {.request = request,
                  .place_of_name = calloc(name_limit, sizeof *state.place_of_name),
                  .names = calloc(name_limit, sizeof *state.names),
                  .side_count = base ? 2 : 1,
                  .room = request->max_size - used - FACTS_SIZE};
  sprof_node largest = {.depth = SPROF_MAX_INLINE_DEPTH,
                        .present = {true, true},
                        .count = {base ? sum_of_totals(base) : 0, sum_of_totals(profile)}};
  state.fold_size = row_size(&state, &largest) + strlen("-0");
  sprof_tree_options options = {.size = sizeof options,
                                .host = cli_host(),
                                .base = base,
                                .admit = admit,
                                .admit_context = &state};
  sprof_error *error = state.place_of_name && state.names
                           ? sprof_tree_new(profile, &options, &state.tree)
                           : cli_no_memory();
  if (!error)
    error = write_json(output, false, add_data, &state);
  sprof_tree_free(state.tree);
  free(state.place_of_name);
  free(state.names);
  return error;
}
