/* What `show` prints after the functions: the symbol list, the summary and the hot list. */
#include "show/show.h"

#include <inttypes.h>
#include <stdlib.h>

sprof_error *sprof_show_symbol_list(const sprof_profile *profile, sprof_output *output) {
  sprof_buffer text = {0};
  sprof_put_text(&text, "======== Dump profile symbol list ========\n");
  sprof_error *error = NULL;
  for (uint32_t i = 0; !error && i < profile->symbols.count; i++) {
    sprof_put_name(&text, sprof_names_at(&profile->symbols, i));
    sprof_put_byte(&text, '\n');
    error = sprof_show_spill(&text, output);
  }
  return sprof_show_finish(&text, error, output);
}

sprof_error *sprof_show_summary(const sprof_summary *summary, sprof_output *output) {
  sprof_buffer text = {0};
  sprof_put_format(&text,
                   "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
                   "\nMaximum internal block count: 0\nTotal number of blocks: %" PRIu64
                   "\nTotal count: %" PRIu64 "\nDetailed summary:\n",
                   summary->function_count, summary->max_head, summary->count_count,
                   summary->total);
  for (size_t i = 0; i < summary->cutoff_count; i++) {
    /* LLVM works in single precision, which shows in the last digit. */
    const sprof_cutoff *entry = &summary->cutoffs[i];
    float blocks =
        summary->count_count ? 100.F * (float)entry->count / (float)summary->count_count : 0;
    float samples = 100.F * (float)entry->cutoff / 1e6F;
    sprof_put_format(&text,
                     "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                     " account for %.6g%% of the total counts.\n",
                     entry->count, (double)blocks, entry->min_count, (double)samples);
  }
  return sprof_show_finish(&text, NULL, output);
}

typedef struct heat {
  uint64_t max_count;
  uint64_t head_estimate;
} heat;

static sprof_error *measure(void *context, uint32_t index, sprof_function *function,
                            uint32_t worker) {
  (void)worker;
  heat found = {.head_estimate = sprof_function_head_estimate(function, 0)};
  for (size_t i = 0; i < function->lines.count; i++)
    found.max_count = sprof_max(found.max_count, function->lines.items[i].count);
  ((heat *)context)[index] = found;
  return NULL;
}

/* Unlike the compiler, `show` takes only an entry with exactly the hot cutoff. */
static uint64_t hot_threshold(const sprof_summary *summary) {
  for (size_t i = 0; i < summary->cutoff_count; i++)
    if (summary->cutoffs[i].cutoff == SPROF_CUTOFF_HOT)
      return summary->cutoffs[i].min_count;
  return 0;
}

static void pad_to(sprof_buffer *text, size_t line_start, size_t column) {
  size_t width = text->size - line_start;
  sprof_put_repeat(text, ' ', width < column ? column - width : 1);
}

static void put_row(sprof_buffer *text, const sprof_profile *profile, uint32_t index, heat row,
                    double all_samples) {
  enum { MAX_COLUMN = 24, HEAD_COLUMN = 42, NAME_COLUMN = 58 };
  const sprof_entry *entry = &profile->entries[index];
  size_t start = text->size;
  sprof_put_format(text, " %" PRIu64 " (%.2f%%)", entry->total,
                   all_samples > 0 ? (double)entry->total * 100 / all_samples : 0);
  pad_to(text, start, MAX_COLUMN);
  sprof_put_decimal(text, row.max_count);
  pad_to(text, start, HEAD_COLUMN);
  sprof_put_decimal(text, row.head_estimate);
  pad_to(text, start, NAME_COLUMN);
  sprof_put_key(text, profile, entry->key);
  sprof_put_byte(text, '\n');
}

static sprof_error *write_hot_list(const sprof_profile *profile, const heat *heats,
                                   uint64_t threshold, uint32_t row_limit, sprof_output *output) {
  sprof_buffer text = {0};
  uint32_t count = profile->entry_count;
  uint32_t hot_count = 0;
  uint64_t all_samples = 0;
  uint64_t hot_samples = 0;
  /* The sums wrap at 2^64, as LLVM's do. */
  for (uint32_t i = 0; i < count; i++) {
    all_samples += profile->entries[i].total;
    if (heats[i].max_count >= threshold) {
      hot_count++;
      hot_samples += profile->entries[i].total;
    }
  }
  sprof_put_format(&text,
                   "%" PRIu32 " out of %" PRIu32 " functions with profile (%.2f%%) are considered "
                   "hot functions (max sample >= %" PRIu64 ").\n",
                   hot_count, count, count ? (double)hot_count / count * 100 : 0, threshold);
  sprof_put_format(
      &text, "%" PRIu64 " out of %" PRIu64 " profile counts (%.2f%%) are from hot functions.\n",
      hot_samples, all_samples, all_samples ? (double)hot_samples / (double)all_samples * 100 : 0);
  sprof_put_text(&text,
                 " Total sample (%)       Max sample        Entry sample    Function name\n");
  uint32_t rows_left = row_limit ? row_limit : count;
  sprof_error *error = NULL;
  for (uint32_t i = 0; !error && i < count && rows_left; i++) {
    if (heats[i].max_count >= threshold) {
      put_row(&text, profile, i, heats[i], (double)all_samples);
      error = sprof_show_spill(&text, output);
      rows_left--;
    }
  }
  return sprof_show_finish(&text, error, output);
}

sprof_error *sprof_show_hot_list(const sprof_profile *profile, const sprof_summary *summary,
                                 uint32_t row_limit, const sprof_host *host, sprof_output *output) {
  heat *heats = sprof_allocate(profile->entry_count, sizeof *heats);
  if (!heats)
    return sprof_no_memory();
  sprof_error *error = sprof_profile_each(profile, host, measure, heats);
  if (!error)
    error = write_hot_list(profile, heats, hot_threshold(summary), row_limit, output);
  free(heats);
  return error;
}
