/* An overlap as llvm-profdata prints it. */
#include "base/sort.h"
#include "compare/overlap.h"

#include <inttypes.h>
#include <stdlib.h>

/* Appends a share as a percentage. The decimal point is written here, because that of printf
 * follows the locale. */
static void put_percent(sprof_buffer *out, double share, int decimals) {
  size_t start = out->size;
  sprof_put_format(out, "%.*f", decimals, share * 100);
  if (out->failed)
    return;
  uint8_t *point = out->data + start + 1;
  while (*point >= '0' && *point <= '9')
    point++;
  *point = '.';
  memmove(point + 1, out->data + out->size - decimals, (size_t)decimals);
  sprof_buffer_commit(out, point + 1 + decimals);
  sprof_put_byte(out, '%');
}

static void put_share_line(sprof_buffer *out, const char *title, double share) {
  sprof_put_format(out, "  %s: ", title);
  put_percent(out, share, 3);
  sprof_put_byte(out, '\n');
}

static void put_tally(sprof_buffer *out, const char *title, const char *things,
                      sprof_overlap_tally counts) {
  put_share_line(
      out, title,
      sprof_overlap_ratio(counts.shared, counts.shared + counts.base_only + counts.test_only));
  sprof_put_format(out, "    overlap %s: %" PRIu64 "\n", things, counts.shared);
  sprof_put_format(out, "    %s unique in base profile: %" PRIu64 "\n", things, counts.base_only);
  sprof_put_format(out, "    %s unique in test profile: %" PRIu64 "\n", things, counts.test_only);
}

static void put_program(sprof_buffer *out, const sprof_overlap *overlap) {
  const sprof_overlap_totals *totals = &overlap->totals;
  const sprof_overlap_score *score = &totals->score;
  sprof_put_format(out,
                   "Profile overlap information for base_profile: %s and test_profile: %s\n"
                   "Program level:\n",
                   overlap->options.base_label, overlap->options.test_label);
  put_share_line(out, "Whole program profile similarity", score->similarity);
  put_share_line(out, "Whole program sample overlap",
                 sprof_overlap_ratio(score->shared_samples, score->union_samples));
  put_share_line(out, "  percentage of samples unique in base profile",
                 sprof_overlap_ratio(score->base_only_samples, score->base_samples));
  put_share_line(out, "  percentage of samples unique in test profile",
                 sprof_overlap_ratio(score->test_only_samples, score->test_samples));
  sprof_put_format(out, "    total samples in base profile: %" PRIu64 "\n", score->base_samples);
  sprof_put_format(out, "    total samples in test profile: %" PRIu64 "\n", score->test_samples);
  put_tally(out, "Function overlap", "functions", totals->functions);
  put_tally(out, "Hot-function overlap", "hot functions", totals->hot_functions);
  put_tally(out, "Hot-block overlap", "hot blocks", totals->hot_blocks);
}

/* Whether the function's name or context contains `text`, or is the other form of that name. */
static bool is_named(const sprof_overlap *overlap, uint32_t index, sprof_buffer *key) {
  sprof_name wanted = sprof_name_of(overlap->options.name);
  key->size = 0;
  sprof_alignment_put_key(key, &overlap->join, 1, index);
  if (key->size && memmem(key->data, key->size, wanted.text, wanted.size))
    return true;
  sprof_name name = sprof_profile_function_name(overlap->profiles[1], index);
  uint64_t guid;
  if (sprof_name_spells_guid(wanted, &guid))
    return sprof_name_guid(name) == guid;
  return !name.text && name.guid == sprof_name_guid(wanted);
}

static bool is_listed(const sprof_overlap *overlap, uint32_t index, sprof_buffer *key) {
  const sprof_overlap_options *options = &overlap->options;
  const sprof_overlap_row *row = &overlap->rows[index];
  if (options->flags & SPROF_OVERLAP_MIN_COUNT && row->max_test_count >= options->min_count)
    return true;
  return overlap->join.partners[1][index] != SPROF_NONE &&
         (row->score.similarity < options->max_similarity ||
          (options->name && *options->name && is_named(overlap, index, key)));
}

static void pad(sprof_buffer *out, size_t end) {
  sprof_put_repeat(out, ' ', out->size < end ? end - out->size : 1);
}

static void put_row(sprof_buffer *out, const sprof_overlap *overlap, uint32_t index) {
  static const size_t columns[] = {15, 30, 43, 53, 67, 81, 96, 111};
  const sprof_overlap_score *score = &overlap->rows[index].score, *whole = &overlap->totals.score;
  const double shares[] = {sprof_overlap_ratio(score->base_samples, whole->base_samples),
                           sprof_overlap_ratio(score->test_samples, whole->test_samples),
                           score->similarity,
                           sprof_overlap_ratio(score->shared_samples, score->union_samples),
                           sprof_overlap_ratio(score->base_only_samples, score->base_samples),
                           sprof_overlap_ratio(score->test_only_samples, score->test_samples)};
  const uint64_t samples[] = {score->base_samples, score->test_samples};
  size_t start = out->size;
  for (size_t i = 0; i < SPROF_COUNT_OF(columns); i++) {
    if (i < SPROF_COUNT_OF(shares))
      put_percent(out, shares[i], 2);
    else
      sprof_put_decimal(out, samples[i - SPROF_COUNT_OF(shares)]);
    pad(out, start + columns[i]);
  }
  sprof_alignment_put_key(out, &overlap->join, 1, index);
  sprof_put_byte(out, '\n');
}

static bool put_functions(sprof_buffer *out, const sprof_overlap *overlap) {
  SPROF_ARRAY(sprof_pair) listed = {0};
  sprof_buffer key = {0};
  bool ok = true;
  for (uint32_t i = 0; ok && i < overlap->profiles[1]->entry_count; i++)
    if (is_listed(overlap, i, &key))
      ok = SPROF_PUSH(listed, (sprof_pair){~overlap->rows[i].score.base_samples, i});
  ok = ok && !key.failed && sprof_sort_pairs(listed.items, listed.count);
  if (listed.count)
    sprof_put_text(out, "Function-level details:\n"
                        "Base weight    Test weight    Similarity   Overlap   Base unique   "
                        "Test unique   Base samples   Test samples   Function name\n");
  for (size_t i = 0; i < listed.count; i++)
    put_row(out, overlap, (uint32_t)listed.items[i].value);
  sprof_buffer_free(&key);
  free(listed.items);
  return ok;
}

/* A part of a name cannot be found among hashes, and an empty list would not say so. */
static sprof_error *warn_of_hashes(const sprof_overlap *overlap) {
  const sprof_overlap_options *options = &overlap->options;
  if (!options->name || !*options->name || !(overlap->profiles[1]->flags & SPROF_PROFILE_MD5))
    return NULL;
  sprof_buffer key = {0};
  bool found = false;
  for (uint32_t i = 0; !found && i < overlap->profiles[1]->entry_count; i++)
    found = is_named(overlap, i, &key);
  bool failed = key.failed;
  sprof_buffer_free(&key);
  if (failed)
    return sprof_no_memory();
  if (found)
    return NULL;
  return sprof_warn(options->host, sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                              "'%s' is no whole name of %s, and a part of one "
                                              "cannot match MD5 hashes",
                                              options->name, options->test_label));
}

sprof_error *sprof_overlap_write(const sprof_overlap *overlap, sprof_output *output) {
  SPROF_TRY(warn_of_hashes(overlap));
  const uint64_t samples[] = {overlap->totals.score.base_samples,
                              overlap->totals.score.test_samples};
  const char *labels[] = {overlap->options.base_label, overlap->options.test_label};
  sprof_buffer report = {0};
  for (size_t side = 0; side < 2; side++)
    if (!samples[side])
      sprof_put_format(&report, "Sum of sample counts for profile %s is 0.\n", labels[side]);
  bool ok = true;
  if (samples[0] && samples[1]) {
    put_program(&report, overlap);
    ok = put_functions(&report, overlap);
  }
  sprof_error *error = ok && !report.failed ? sprof_output_write(output, report.data, report.size)
                                            : sprof_no_memory();
  sprof_buffer_free(&report);
  return error;
}
