/* Diffs, and the trees of reports. */
#include "generate.h"
#include "testing.h"

#include <inttypes.h>
#include <math.h>

static sprof_diff *diff_of(sprof_profile *before, sprof_profile *after) {
  sprof_diff *diff = NULL;
  assert_ok(sprof_diff_new(before, after, NULL, &diff));
  sprof_profile_release(before);
  sprof_profile_release(after);
  return diff;
}

static sprof_profile *generated(uint64_t seed, uint32_t flags) {
  sprof_profile *profile = NULL;
  assert_ok(generate_profile(
      &(profile_shape){.seed = seed, .flags = flags, .function_count = 600, .symbol_list = true},
      &profile));
  return profile;
}

/* A line "DEPTH KIND NAME LINE OLD NEW" for each node. A folded one has "*N" for a name. */
static void assert_nodes(const sprof_tree *tree, const char *expected) {
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  for (size_t i = 0; i < sprof_tree_count(tree); i++) {
    const sprof_node *node = sprof_tree_node(tree, i);
    sprof_name name = sprof_tree_name(tree, node->name);
    fprintf(out, "%u %c %.*s", node->depth, "filtvhca"[node->kind], (int)name.size,
            name.text ? name.text : "");
    if (node->folded)
      fprintf(out, "*%u", node->folded);
    fprintf(out, ":%u", node->location.line);
    for (uint32_t side = 0; side < 2; side++)
      fprintf(out, node->present[side] ? " %" PRIu64 : " -", node->count[side]);
    fputc('\n', out);
  }
  fclose(out);
  assert_string_equal(text, expected);
  free(text);
}

static void changes_are_ranked_by_share(void **state) {
  (void)state;
  sprof_diff *diff = diff_of(parse("same:100:0\nup:100:0\ndown:500:0\ngone:200:0\nalso:100:1\n"),
                             parse("same:100:0\nup:1100:0\ndown:400:0\nnew:200:0\nalso:200:1\n"));
  static const struct {
    const char *name;
    uint32_t kind;
    double move;
  } expected[] = {{"up", SPROF_CHANGE_HEATED, 0.45},
                  {"down", SPROF_CHANGE_COOLED, -0.3},
                  {"gone", SPROF_CHANGE_VANISHED, -0.2},
                  {"new", SPROF_CHANGE_APPEARED, 0.1},
                  {"also", SPROF_CHANGE_OTHER, 0}};
  assert_int_equal(sprof_diff_count(diff), LENGTH_OF(expected));
  for (size_t i = 0; i < LENGTH_OF(expected); i++) {
    const sprof_change *change = sprof_diff_change(diff, i);
    assert_name(sprof_diff_context_frame(diff, i, 0).name, expected[i].name);
    assert_int_equal(change->kind, expected[i].kind);
    assert_true(fabs(change->share[1] - change->share[0] - expected[i].move) < 1e-12);
  }
  sprof_diff_free(diff);
}

static void any_one_edit_is_a_change(void **state) {
  (void)state;
  static const char text[] = "f:9:1\n 1: 2 g:3 h:1\n 1: vtables t:2\n 2.1: i:4\n  1: 4\n"
                             "  !CFGChecksum: 5\n  !Attributes: 1\n !CFGChecksum: 7\n";
  size_t edits = 0;
  for (size_t at = 2; at < sizeof text; at++) {
    bool is_name = text[at] && strchr("ghit", text[at]) && text[at - 1] == ' ';
    if (!is_name && (text[at] < '0' || text[at] > '9'))
      continue;
    char edited[sizeof text];
    memcpy(edited, text, sizeof text);
    edited[at] = (char)(is_name ? 'z' : text[at] ^ 1);
    sprof_diff *diff = diff_of(parse(text), parse(edited));
    assert_int_equal(sprof_diff_count(diff), 1);
    sprof_tree *tree = NULL;
    assert_ok(sprof_diff_function(diff, 0, &tree));
    assert_true(sprof_tree_count(tree) >= (at == 2 ? 1 : 2));
    sprof_tree_free(tree);
    sprof_diff_free(diff);
    edits++;
  }
  assert_int_equal(edits, 20);
}

static void a_function_lists_only_what_differs(void **state) {
  (void)state;
  sprof_diff *diff = diff_of(parse("f:90:1\n 1: 5\n 2: 7 a:3 b:4\n 3: 0\n"
                                   " 4: g:9\n  1: 9\n 5: h:9\n  1: 2\n  2: 7\n"),
                             parse("f:90:2\n 1: 5\n 2: 7 b:4 c:3\n"
                                   " 4: g:9\n  1: 9\n 5: h:9\n  1: 2\n  2: 6\n 6: k:1\n"));
  sprof_tree *tree = NULL;
  assert_ok(sprof_diff_function(diff, 0, &tree));
  assert_nodes(tree, "0 f f:0 90 90\n1 h :0 1 2\n1 l :2 7 7\n2 t a:0 3 -\n2 t c:0 - 3\n"
                     "1 l :3 0 -\n1 i h:5 9 9\n2 l :2 7 6\n1 i k:6 - 1\n");
  sprof_tree_free(tree);
  assert_fails(sprof_diff_function(diff, 1, &tree), SPROF_ERROR_ARGUMENT, "no change");
  sprof_diff_free(diff);
}

static void every_kind_equals_its_md5_form(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile = generated(kind, profile_kinds[kind].flags);
    sprof_diff *diff = diff_of(profile, recode(profile, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5));
    assert_int_equal(sprof_diff_count(diff), 0);
    assert_int_equal(sprof_diff_side_of(diff, SPROF_OLD)->own_symbol_count, 0);
    sprof_diff_free(diff);
  }
}

static void contexts_meet_functions_flattened(void **state) {
  (void)state;
  sprof_diff *diff = diff_of(parse("[a:1 @ f]:5:5\n 1: 5\n[b:2 @ f]:6:6\n 1: 6\n[g]:2:2\n 1: 2\n"),
                             parse("f:11:11\n 1: 11\ng:3:3\n 1: 3\n"));
  assert_int_equal(sprof_diff_count(diff), 1);
  assert_name(sprof_diff_context_frame(diff, 0, 0).name, "g");
  assert_int_equal(sprof_diff_side_of(diff, SPROF_OLD)->flags, SPROF_PROFILE_CONTEXT);
  sprof_diff_free(diff);
}

typedef struct quota {
  size_t left;
  size_t fold_count;
} quota;

static bool admit_some(void *context, const sprof_node *node, sprof_name name, size_t fold_count) {
  (void)node;
  (void)name;
  quota *room = context;
  if (!room->left)
    return false;
  room->left--;
  room->fold_count = fold_count;
  return true;
}

static sprof_tree *tree_of(const sprof_profile *profile, const sprof_profile *base, size_t limit) {
  sprof_tree *tree = NULL;
  quota room = {limit, 1};
  sprof_tree_options options = {
      .size = sizeof options, .base = base, .admit = admit_some, .admit_context = &room};
  assert_ok(sprof_tree_new(profile, &options, &tree));
  assert_int_equal(sprof_tree_count(tree), limit - room.left + room.fold_count);
  return tree;
}

static void contexts_nest_and_the_coldest_fold(void **state) {
  (void)state;
  sprof_profile *profile = parse("[m:1 @ f]:900:0\n 1: 800 t:700 u:1\n 2: 0\n 3: 2\n"
                                 "[m:2 @ g]:3:0\n[m:2 @ g:1 @ h]:4:0\n");
  sprof_tree *tree = tree_of(profile, NULL, SIZE_MAX);
  assert_nodes(tree, "0 f m:0 - 907\n1 f f:1 - 900\n2 l :1 - 800\n3 t t:0 - 700\n3 t u:0 - 1\n"
                     "2 l :3 - 2\n1 f g:2 - 7\n2 f h:1 - 4\n");
  assert_int_equal(sprof_tree_node(tree, 0)->function[SPROF_NEW], SPROF_NONE);
  assert_int_equal(sprof_tree_node(tree, 1)->peak, 800);
  sprof_tree_free(tree);
  tree = tree_of(profile, NULL, 4);
  assert_nodes(tree, "0 f m:0 - 907\n1 f f:1 - 900\n2 l :1 - 800\n3 t t:0 - 700\n3 t *1:0 - 1\n"
                     "2 l *1:0 - 2\n1 f *2:0 - 7\n");
  sprof_tree_free(tree);
  sprof_profile_release(profile);
}

static void a_peak_line_can_come_with_its_function(void **state) {
  (void)state;
  sprof_profile *profile = parse("f:900:0\n 1: 2\n 2: i:5\n  1: 3\ng:800:0\n 1: 700\n");
  sprof_tree *tree = NULL;
  sprof_tree_options options = {.size = sizeof options,
                                .admit = admit_some,
                                .admit_context = &(quota){.left = 3},
                                .flags = SPROF_TREE_PEAK_LINES};
  assert_ok(sprof_tree_new(profile, &options, &tree));
  assert_nodes(tree, "0 f f:0 - 900\n1 i i:2 - 5\n2 l :1 - 3\n1 l *1:0 - 2\n0 f *1:0 - 800\n");
  sprof_tree_free(tree);
  sprof_profile_release(profile);
}

static void assert_accounts_for(const sprof_tree *tree, uint32_t side,
                                const sprof_profile *profile) {
  uint64_t samples = 0;
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++)
    samples += sprof_profile_function_total(profile, i);
  for (size_t i = 0; i < sprof_tree_count(tree); i++)
    samples -= sprof_tree_node(tree, i)->depth ? 0 : sprof_tree_node(tree, i)->count[side];
  assert_int_equal(samples, 0);
}

static void folding_loses_no_sample(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *base = generated(1, profile_kinds[kind].flags);
    sprof_profile *profile = generated(2, profile_kinds[kind].flags);
    for (size_t limit = 0; limit < 100000; limit = (limit * 40) + 1) {
      sprof_tree *tree = tree_of(profile, base, limit);
      assert_accounts_for(tree, SPROF_OLD, base);
      assert_accounts_for(tree, SPROF_NEW, profile);
      sprof_tree_free(tree);
    }
    sprof_profile_release(base);
    sprof_profile_release(profile);
  }
}

static void threads_change_nothing(void **state) {
  (void)state;
  sprof_profile *before = generated(1, 0);
  sprof_profile *after = NULL;
  assert_ok(sprof_profile_limit_targets(before, 1, NULL, &after));
  sprof_diff *parallel = NULL;
  assert_ok(sprof_diff_new(before, after, &(sprof_host){.size = sizeof(sprof_host), .threads = 4},
                           &parallel));
  sprof_diff *serial = diff_of(before, after);
  assert_in_range(sprof_diff_count(serial), 1, sprof_profile_function_count(before) - 1);
  assert_int_equal(sprof_diff_count(parallel), sprof_diff_count(serial));
  for (size_t i = 0; i < sprof_diff_count(serial); i++)
    assert_int_equal(sprof_diff_change(parallel, i)->function[0],
                     sprof_diff_change(serial, i)->function[0]);
  sprof_diff_free(parallel);
  sprof_diff_free(serial);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(changes_are_ranked_by_share),
                                     cmocka_unit_test(any_one_edit_is_a_change),
                                     cmocka_unit_test(a_function_lists_only_what_differs),
                                     cmocka_unit_test(every_kind_equals_its_md5_form),
                                     cmocka_unit_test(contexts_meet_functions_flattened),
                                     cmocka_unit_test(contexts_nest_and_the_coldest_fold),
                                     cmocka_unit_test(a_peak_line_can_come_with_its_function),
                                     cmocka_unit_test(folding_loses_no_sample),
                                     cmocka_unit_test(threads_change_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
