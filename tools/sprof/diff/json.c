/* A diff for scripts. */
#include "demangle.h"
#include "diff.h"

static const char *const side_keys[] = {"old", "new"};

static void add_side(json *out, const listing *list, uint32_t side) {
  const sprof_diff_side *facts = sprof_diff_side_of(list->diff, side);
  json_begin_object(out, side_keys[side]);
  json_text(out, "path", list->paths[side]);
  json_count(out, "functions", sprof_profile_function_count(sprof_diff_profile(list->diff, side)));
  json_count(out, "samples", facts->samples);
  json_flags(out, "flags", facts->flags);
  json_count(out, "hot_threshold", threshold_of(list->diff, side, SPROF_CUTOFF_HOT));
  json_count(out, "cold_threshold", threshold_of(list->diff, side, SPROF_CUTOFF_COLD));
  json_end_object(out);
}

static void add_name(json *out, const listing *list, sprof_name name) {
  json_name(out, "name", name);
  if (list->demangled)
    json_name(out, "demangled", demangle(name));
}

static void add_count(json *out, const char *key, bool present, uint64_t count) {
  if (present)
    json_count(out, key, count);
  else
    json_text(out, key, NULL);
}

/* A flat list, since inlining goes deeper than many JSON parsers do. */
static sprof_error *add_records(json *out, const listing *list, size_t index) {
  static const char *const kinds[] = {"function", "inlinee", "line",     "target",
                                      "vtable",   "head",    "checksum", "attributes"};
  sprof_tree *tree = NULL;
  sprof_error *error = sprof_diff_function(list->diff, index, &tree);
  sprof_location location = {0};
  json_begin_array(out, "records");
  for (size_t i = 1; !error && i < sprof_tree_count(tree); i++) {
    const sprof_node *node = sprof_tree_node(tree, i);
    json_begin_object(out, NULL);
    json_text(out, "kind", kinds[node->kind]);
    json_count(out, "depth", node->depth);
    if (node->kind != SPROF_NODE_TARGET)
      location = node->location;
    if (node->kind <= SPROF_NODE_VTABLE)
      json_location(out, location, compared_flags(list->diff));
    if (node->name != SPROF_NONE)
      add_name(out, list, sprof_tree_name(tree, node->name));
    for (uint32_t side = 0; side < 2; side++)
      add_count(out, side_keys[side], node->present[side], node->count[side]);
    json_end_object(out);
  }
  json_end_array(out);
  sprof_tree_free(tree);
  return error;
}

static void add_callers(json *out, const listing *list, size_t index, uint32_t count) {
  json_begin_array(out, "callers");
  for (uint32_t position = 0; position < count; position++) {
    sprof_context_frame frame = sprof_diff_context_frame(list->diff, index, position);
    json_begin_object(out, NULL);
    add_name(out, list, frame.name);
    json_location(out, frame.site, compared_flags(list->diff));
    json_end_object(out);
  }
  json_end_array(out);
}

static sprof_error *add_change(json *out, const listing *list, size_t index) {
  const sprof_change *change = sprof_diff_change(list->diff, index);
  uint32_t leaf = sprof_diff_context_length(list->diff, index) - 1;
  json_begin_object(out, NULL);
  add_name(out, list, sprof_diff_context_frame(list->diff, index, leaf).name);
  if (leaf)
    add_callers(out, list, index, leaf);
  json_text(out, "status", change_word(change));
  json_number(out, "change", change->share[SPROF_NEW] - change->share[SPROF_OLD]);
  json_number(out, "old_share", change->share[SPROF_OLD]);
  json_number(out, "new_share", change->share[SPROF_NEW]);
  add_count(out, "old_samples", change->kind != SPROF_CHANGE_APPEARED, change->total[SPROF_OLD]);
  add_count(out, "new_samples", change->kind != SPROF_CHANGE_VANISHED, change->total[SPROF_NEW]);
  if (change->kind == SPROF_CHANGE_VANISHED)
    json_count(out, "inlined_samples", change->inlined_samples);
  sprof_error *error = list->selected ? add_records(out, list, index) : NULL;
  json_end_object(out);
  return error;
}

static sprof_error *add_diff(json *out, const void *context) {
  const listing *list = context;
  const sprof_diff_side *before = sprof_diff_side_of(list->diff, SPROF_OLD);
  const sprof_diff_side *after = sprof_diff_side_of(list->diff, SPROF_NEW);
  json_begin_object(out, NULL);
  json_bool(out, "different", list->differs);
  json_bool(out, "flattened", is_flattened(list->diff));
  add_side(out, list, SPROF_OLD);
  add_side(out, list, SPROF_NEW);
  json_flags(out, "flags_added", after->flags & ~before->flags);
  json_flags(out, "flags_removed", before->flags & ~after->flags);
  json_count(out, "symbols_added", after->own_symbol_count);
  json_count(out, "symbols_removed", before->own_symbol_count);
  json_count(out, "changed_functions", sprof_diff_count(list->diff));
  json_begin_array(out, "functions");
  sprof_error *error = NULL;
  uint64_t left = list->limit;
  for (size_t i = 0; i < sprof_diff_count(list->diff) && left && !error; i++) {
    if (is_listed(list, i)) {
      error = add_change(out, list, i);
      left--;
    }
  }
  json_end_array(out);
  json_end_object(out);
  return error;
}

sprof_error *print_diff_json(const listing *list) { return save_json("-", add_diff, list); }
