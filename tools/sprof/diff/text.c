/* A diff for people. */
#include "diff.h"

#include "colour.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { STATUS_WIDTH = 8, PERCENT_WIDTH = 9 };

static void set_style(const listing *list, const char *style) {
  if (list->coloured)
    fputs(style, stdout);
}

static void print_side(const listing *list, uint32_t side) {
  const sprof_profile *profile = sprof_diff_profile(list->diff, side);
  uint32_t count = sprof_profile_function_count(profile);
  set_style(list, BOLD);
  fputs(side == SPROF_OLD ? "--- " : "+++ ", stdout);
  cli_print_name(sprof_name_of(list->paths[side]));
  set_style(list, PLAIN);
  printf(": %" PRIu32 " %s%s, %" PRIu64 " samples\n", count,
         sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT ? "context" : "function",
         count == 1 ? "" : "s", sprof_diff_side_of(list->diff, side)->samples);
}

static void print_threshold(const sprof_diff *diff, const char *label, uint32_t cutoff) {
  uint64_t before = threshold_of(diff, SPROF_OLD, cutoff);
  uint64_t after = threshold_of(diff, SPROF_NEW, cutoff);
  if (before != after)
    printf("%s threshold: %" PRIu64 " -> %" PRIu64 "\n", label, before, after);
}

static void print_header(const listing *list) {
  const sprof_diff_side *before = sprof_diff_side_of(list->diff, SPROF_OLD);
  const sprof_diff_side *after = sprof_diff_side_of(list->diff, SPROF_NEW);
  print_side(list, SPROF_OLD);
  print_side(list, SPROF_NEW);
  print_flag_change(before, after);
  if (is_flattened(list->diff))
    puts("only one has calling contexts, so both are compared flattened");
  if (list->by_shares)
    return;
  print_threshold(list->diff, "hot", SPROF_CUTOFF_HOT);
  print_threshold(list->diff, "cold", SPROF_CUTOFF_COLD);
  print_symbol_change(before, after);
}

static void print_tally(const listing *list) {
  const sprof_diff *diff = list->diff;
  size_t counts[SPROF_CHANGE_OTHER + 1] = {0}, inlined = 0;
  size_t same = sprof_profile_function_count(sprof_diff_profile(diff, SPROF_NEW));
  for (size_t i = 0; i < sprof_diff_count(diff); i++) {
    const sprof_change *change = sprof_diff_change(diff, i);
    *(change->inlined_samples ? &inlined : &counts[change->kind]) += 1;
    same -= change->kind != SPROF_CHANGE_VANISHED;
  }
  for (uint32_t kind = 0; kind <= SPROF_CHANGE_OTHER; kind++) {
    if (counts[kind])
      printf("%zu %s, ", counts[kind], change_word(&(sprof_change){.kind = kind}));
    if (kind == SPROF_CHANGE_VANISHED && inlined)
      printf("%zu now inlined, ", inlined);
  }
  printf("%zu %s\n", same, list->by_shares ? "steady" : "identical");
}

/* Wide enough for the largest total, and for the column's title. */
static int count_width(const sprof_diff *diff) {
  int width = (int)sizeof "old samples" - 1;
  for (uint32_t side = 0; side < 2; side++) {
    const sprof_profile *profile = sprof_diff_profile(diff, side);
    if (!sprof_profile_function_count(profile))
      continue;
    int digits = snprintf(NULL, 0, "%" PRIu64, sprof_profile_function_total(profile, 0));
    width = digits > width ? digits : width;
  }
  return width;
}

/* The start of a row. A listing can have a million, and printf is slow to convert numbers. */
typedef struct row {
  char text[192];
  size_t size;
} row;

/* Adds a right-aligned cell and the gap after it. */
static void add_cell(row *out, size_t width, const char *text) {
  size_t size = strlen(text);
  size_t padding = size < width ? width - size : 0;
  char *start = out->text + out->size;
  memset(start, ' ', padding);
  out->size += (size_t)(stpcpy(stpcpy(start + padding, text), "  ") - start);
}

/* Writes at least `least` digits before `end`, and returns where they start. */
static char *prepend_digits(char *end, uint64_t value, int least) {
  for (; value || least > 0; value /= 10, least--)
    *--end = (char)('0' + (value % 10));
  return end;
}

static void add_percent(row *out, double fraction, bool with_sign) {
  char text[24] = {[22] = '%'};
  /* A record can have more samples than all totals together. */
  uint64_t thousandths = (uint64_t)llround(fmin(fabs(fraction) * 100000, 1e18));
  char *start = prepend_digits(text + 22, thousandths % 1000, 3);
  *--start = '.';
  start = prepend_digits(start, thousandths / 1000, 1);
  if (with_sign)
    *--start = fraction < 0 ? '-' : '+';
  add_cell(out, PERCENT_WIDTH, start);
}

static void add_count(row *out, int width, bool present, uint64_t count) {
  char text[24] = "";
  add_cell(out, (size_t)width, present ? prepend_digits(text + sizeof text - 1, count, 1) : "-");
}

static void print_row(const listing *list, const char *style, const row *cells) {
  set_style(list, style);
  fwrite(cells->text, 1, cells->size, stdout);
  set_style(list, *style ? PLAIN : "");
}

static void print_change(const listing *list, size_t index, int width) {
  static const char *const styles[] = {RED, BLUE, RED, BLUE, ""};
  const sprof_change *change = sprof_diff_change(list->diff, index);
  row cells = {"          ", STATUS_WIDTH + 2};
  const char *status = change->inlined_samples ? "inlined" : change_word(change);
  memcpy(cells.text, status, strlen(status));
  add_percent(&cells, change->share[SPROF_NEW] - change->share[SPROF_OLD], true);
  print_row(list, styles[change->kind], &cells);

  cells.size = 0;
  for (uint32_t side = 0; side < 2; side++)
    add_percent(&cells, change->share[side], false);
  for (uint32_t side = 0; side < 2; side++)
    add_count(&cells, width, change->function[side] != SPROF_NONE, change->total[side]);
  print_row(list, "", &cells);
  print_change_name(list->diff, index, list->demangled);
  if (change->inlined_samples)
    printf("  (now inlined, with %" PRIu64 " samples)", change->inlined_samples);
  putchar('\n');
}

static void print_label(const listing *list, const sprof_tree *tree, const sprof_node *node) {
  static const char *const words[] = {"",         " inlines ", "",         "calls ",
                                      " vtable ", "head",      "checksum", "attributes"};
  printf("%*s", 2 * (int)node->depth, "");
  if (node->kind == SPROF_NODE_LINE || node->kind == SPROF_NODE_INLINEE ||
      node->kind == SPROF_NODE_VTABLE) {
    bool has_probes = sprof_diff_side_of(list->diff, SPROF_NEW)->flags & SPROF_PROFILE_PROBE;
    fputs(has_probes ? "probe " : "line ", stdout);
    print_location(list->diff, node->location);
  }
  fputs(words[node->kind], stdout);
  if (node->name != SPROF_NONE)
    cli_print_name(name_to_show(sprof_tree_name(tree, node->name), list->demangled));
  putchar('\n');
}

/* A record's change and its shares, as those of a function. */
static void print_share_move(const listing *list, const sprof_node *node, row *cells) {
  double shares[2];
  for (uint32_t side = 0; side < 2; side++) {
    uint64_t whole = list->wholes[side];
    shares[side] = whole ? (double)node->count[side] / (double)whole : 0;
  }
  row move = {0};
  add_cell(&move, STATUS_WIDTH, "");
  add_percent(&move, shares[SPROF_NEW] - shares[SPROF_OLD], true);
  print_row(list, shares[SPROF_NEW] > shares[SPROF_OLD] ? RED : BLUE, &move);
  for (uint32_t side = 0; side < 2; side++)
    add_percent(cells, shares[side], false);
}

/* The difference stands before the two counts. */
static void print_count_move(const listing *list, const sprof_node *node) {
  uint64_t before = node->count[SPROF_OLD];
  uint64_t after = node->count[SPROF_NEW];
  char delta[24] = "";
  if (before != after && node->kind < SPROF_NODE_CHECKSUM)
    snprintf(delta, sizeof delta, "%c%" PRIu64, after > before ? '+' : '-',
             after > before ? after - before : before - after);
  set_style(list, after > before ? RED : BLUE);
  printf("%41s  ", delta);
  set_style(list, PLAIN);
}

static void print_node(const listing *list, const sprof_tree *tree, const sprof_node *node,
                       int width) {
  row cells = {0};
  if (list->by_shares && node->kind < SPROF_NODE_CHECKSUM)
    print_share_move(list, node, &cells);
  else
    print_count_move(list, node);
  for (uint32_t side = 0; side < 2; side++)
    add_count(&cells, width, node->present[side], node->count[side]);
  print_row(list, "", &cells);
  print_label(list, tree, node);
}

static sprof_error *print_inside(const listing *list, size_t index, int width) {
  sprof_tree *tree = NULL;
  sprof_error *error = sprof_diff_function(list->diff, index, &tree);
  for (size_t i = 1; !error && i < sprof_tree_count(tree); i++)
    print_node(list, tree, sprof_tree_node(tree, i), width);
  sprof_tree_free(tree);
  return error;
}

sprof_error *print_diff_text(const listing *list) {
  if (!list->differs)
    return NULL;
  print_header(list);
  if (!list->selected)
    print_tally(list);
  if (!sprof_diff_count(list->diff))
    return NULL;

  int width = count_width(list->diff);
  putchar('\n');
  set_style(list, BOLD);
  printf("%-8s  %9s  %9s  %9s  %*s  %*s  function", "status", "change", "old share", "new share",
         width, "old samples", width, "new samples");
  set_style(list, PLAIN);
  putchar('\n');
  sprof_error *error = NULL;
  uint64_t count = 0;
  for (size_t i = 0; i < sprof_diff_count(list->diff) && !error && !ferror(stdout); i++) {
    if (!is_listed(list, i) || count++ >= list->limit)
      continue;
    print_change(list, i, width);
    if (list->selected)
      error = print_inside(list, i, width);
  }
  if (count > list->limit)
    printf("and %" PRIu64 " more\n", count - list->limit);
  return error;
}
