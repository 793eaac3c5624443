/* An overlap as llvm-profdata prints it. */
#include "compare/overlap.h"

#include <inttypes.h>

static void put_share_line(sprof_buffer *out, const char *title, double share) {
  sprof_put_format(out, "  %s: %.3f%%\n", title, share * 100);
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
      sprof_put_format(out, "%.2f%%", shares[i] * 100);
    else
      sprof_put_decimal(out, samples[i - SPROF_COUNT_OF(shares)]);
    pad(out, start + columns[i]);
  }
  sprof_alignment_put_key(out, &overlap->alignment, 1, index);
  sprof_put_byte(out, '\n');
}

static void put_functions(sprof_buffer *out, const sprof_overlap *overlap) {
  if (overlap->listed.count)
    sprof_put_text(out, "Function-level details:\n"
                        "Base weight    Test weight    Similarity   Overlap   Base unique   "
                        "Test unique   Base samples   Test samples   Function name\n");
  for (size_t i = 0; i < overlap->listed.count; i++)
    put_row(out, overlap, (uint32_t)overlap->listed.items[i].value);
}

sprof_error *sprof_overlap_write(const sprof_overlap *overlap, sprof_output *output) {
  const uint64_t samples[] = {overlap->totals.score.base_samples,
                              overlap->totals.score.test_samples};
  const char *labels[] = {overlap->options.base_label, overlap->options.test_label};
  sprof_buffer report = {0};
  for (size_t side = 0; side < 2; side++)
    if (!samples[side])
      sprof_put_format(&report, "Sum of sample counts for profile %s is 0.\n", labels[side]);
  if (samples[0] && samples[1]) {
    put_program(&report, overlap);
    put_functions(&report, overlap);
  }
  sprof_error *error =
      !report.failed ? sprof_output_write(output, report.data, report.size) : sprof_no_memory();
  sprof_buffer_free(&report);
  return error;
}
