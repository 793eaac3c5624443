/* The inputs of a merge as people give them: weights, list files and directories. */
#include "base/array.h"
#include "base/buffer.h"

#include <errno.h>
#include <fts.h>
#include <sampleprof/io.h>
#include <sampleprof/merge.h>
#include <stdlib.h>
#include <sys/stat.h>

struct sprof_inputs {
  SPROF_ARRAY(sprof_input) list;
  sprof_pool paths;
};

/* Digits with at most one point among them. */
static bool parse_fixed_point(const char *text, size_t size, sprof_weight *out) {
  const char *point = memchr(text, '.', size);
  bool has_digits = size > (point ? 1U : 0U);
  while (point && text[size - 1] == '0')
    size--;
  *out = (sprof_weight){0, 1};
  for (const char *at = text; at < text + size; at++) {
    if (at == point)
      continue;
    if (*at < '0' || *at > '9' || __builtin_mul_overflow(out->numerator, 10U, &out->numerator) ||
        __builtin_add_overflow(out->numerator, *at - '0', &out->numerator) ||
        (point && at > point && __builtin_mul_overflow(out->denominator, 10U, &out->denominator)))
      return false;
  }
  return has_digits;
}

static sprof_error *parse_weight(const char *text, size_t size, sprof_weight *out) {
  while (size && (text[size - 1] == ' ' || text[size - 1] == '\t'))
    size--;
  const char *slash = memchr(text, '/', size);
  size_t before = slash ? (size_t)(slash - text) : 0;
  bool valid = slash ? sprof_parse_decimal(text, before, &out->numerator) &&
                           sprof_parse_decimal(slash + 1, size - before - 1, &out->denominator)
                     : parse_fixed_point(text, size, out);
  if (valid && out->numerator && out->denominator)
    return NULL;
  *out = (sprof_weight){0};
  return sprof_fail(SPROF_ERROR_ARGUMENT,
                    "the weight '%s' is not a positive number of at most 19 digits, such as 3, "
                    "0.25 or 1/3",
                    sprof_label_of((sprof_name){text, size, 0}).text);
}

sprof_error *sprof_weight_parse(const char *text, sprof_weight *out) {
  text = text ? text : "";
  return parse_weight(text, strlen(text), out);
}

sprof_error *sprof_inputs_new(sprof_inputs **out) {
  *out = calloc(1, sizeof **out);
  return *out ? NULL : sprof_no_memory();
}

void sprof_inputs_free(sprof_inputs *inputs) {
  if (!inputs)
    return;
  free(inputs->list.items);
  sprof_pool_free(&inputs->paths);
  free(inputs);
}

static sprof_error *add_file(sprof_inputs *inputs, const char *path, sprof_weight weight) {
  char *copy = strdup(path);
  if (!sprof_pool_adopt(&inputs->paths, copy) ||
      !SPROF_PUSH(inputs->list, (sprof_input){copy, NULL, weight}))
    return sprof_no_memory();
  return NULL;
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

static sprof_error *add_tree(sprof_inputs *inputs, FTS *tree, const char *path,
                             sprof_weight weight) {
  for (;;) {
    errno = 0;
    const FTSENT *entry = fts_read(tree);
    if (!entry)
      return errno ? sprof_fail_errno(path, "list") : NULL;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
      errno = entry->fts_errno;
      return sprof_fail_errno(entry->fts_path, "list");
    }
    /* What cannot be examined is an input too, so that reading it reports the fault. */
    if (entry->fts_info == FTS_F || entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE)
      SPROF_TRY(add_file(inputs, entry->fts_path, weight));
  }
}

sprof_error *sprof_inputs_add(sprof_inputs *inputs, const char *path, sprof_weight weight) {
  SPROF_TRY(sprof_check_path(path));
  struct stat status;
  if (!weight.numerator && !weight.denominator)
    weight = (sprof_weight){1, 1};
  if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
    return add_file(inputs, path, weight);
  char *const roots[] = {(char *)path, NULL};
  FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);
  if (!tree)
    return sprof_fail_errno(path, "list");
  sprof_error *error = add_tree(inputs, tree, path, weight);
  fts_close(tree);
  return error;
}

sprof_error *sprof_inputs_add_weighted(sprof_inputs *inputs, const char *text) {
  SPROF_TRY(sprof_check_path(text));
  const char *comma = strchr(text, ',');
  if (!comma || !comma[1])
    return sprof_fail(SPROF_ERROR_ARGUMENT, "expected WEIGHT,FILE but found '%s'", text);
  sprof_weight weight;
  SPROF_TRY(parse_weight(text, (size_t)(comma - text), &weight));
  return sprof_inputs_add(inputs, comma + 1 + strspn(comma + 1, " \t"), weight);
}

/* A line with a comma is weighted, unless it is no number before the comma and names a file. */
static sprof_error *add_line(sprof_inputs *inputs, const char *line) {
  struct stat status;
  if (!strchr(line, ',') ||
      (line[strspn(line, "0123456789./ \t")] != ',' && stat(line, &status) == 0))
    return sprof_inputs_add(inputs, line, (sprof_weight){0});
  return sprof_inputs_add_weighted(inputs, line);
}

sprof_error *sprof_inputs_add_list(sprof_inputs *inputs, const char *path) {
  sprof_list *list;
  SPROF_TRY(sprof_list_read(path, true, &list));
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < sprof_list_count(list); i++) {
    error = add_line(inputs, sprof_list_item(list, i));
    if (error && !sprof_error_path(error))
      error = sprof_error_in_file(sprof_error_at_line(error, sprof_list_line(list, i)), path);
  }
  sprof_list_free(list);
  return error;
}

sprof_error *sprof_inputs_add_all(sprof_inputs *inputs, const sprof_input_arguments *given) {
  sprof_input_arguments all;
  SPROF_TRY(sprof_options_copy(&all, sizeof all, given));
  for (size_t i = 0; i < all.path_count; i++)
    SPROF_TRY(sprof_inputs_add(inputs, all.paths[i], (sprof_weight){0}));
  for (size_t i = 0; i < all.weighted_count; i++)
    SPROF_TRY(sprof_inputs_add_weighted(inputs, all.weighted[i]));
  for (size_t i = 0; i < all.list_count; i++)
    if (!all.lists[i] || *all.lists[i])
      SPROF_TRY(sprof_inputs_add_list(inputs, all.lists[i]));
  return NULL;
}

const sprof_input *sprof_inputs_items(const sprof_inputs *inputs, size_t *count) {
  *count = inputs->list.count;
  return inputs->list.items;
}
