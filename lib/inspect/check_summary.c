/* The stored summary against the counts. */
#include "inspect/check.h"

#include "model/summary.h"

#include <inttypes.h>
#include <stdlib.h>

/* The entry with the same cutoff. Producers may choose other cutoffs than ours. */
static const sprof_cutoff *find_cutoff(const sprof_summary *summary, uint64_t cutoff) {
  for (size_t i = 0; i < summary->cutoff_count; i++)
    if (summary->cutoffs[i].cutoff == cutoff)
      return &summary->cutoffs[i];
  return NULL;
}

/* The first stored entry that the counts contradict, or NULL. */
static const sprof_cutoff *find_wrong_cutoff(const sprof_summary *stored,
                                             const sprof_summary *counted) {
  for (size_t i = 0; i < stored->cutoff_count; i++) {
    const sprof_cutoff *entry = &stored->cutoffs[i];
    const sprof_cutoff *right = find_cutoff(counted, entry->cutoff);
    if (right && (right->min_count != entry->min_count || right->count != entry->count))
      return entry;
  }
  return NULL;
}

static bool has_same_counts(const sprof_summary *stored, const sprof_summary *counted) {
  return stored->total == counted->total && stored->max_count == counted->max_count &&
         stored->count_count == counted->count_count && !find_wrong_cutoff(stored, counted);
}

static bool is_equal(const sprof_summary *stored, const sprof_summary *counted) {
  return has_same_counts(stored, counted) && stored->max_head == counted->max_head &&
         stored->function_count == counted->function_count;
}

/* A slice keeps its source's summary on purpose, and nothing in the file says so. Its mark is a
 * summary of more functions and more counts, of which no figure is too small. Leaving out contexts
 * need not lose a function or a line, but then it lowers both the total and the cutoffs. */
static bool is_of_a_superset(const sprof_summary *stored, const sprof_summary *counted,
                             bool has_contexts) {
  if (stored->total < counted->total || stored->max_count < counted->max_count ||
      stored->max_head < counted->max_head || stored->count_count < counted->count_count ||
      stored->function_count < counted->function_count)
    return false;
  if (stored->function_count > counted->function_count)
    return stored->count_count > counted->count_count || !stored->count_count;
  return has_contexts && stored->total > counted->total && find_wrong_cutoff(stored, counted);
}

static void report_differences(sprof_check *check, const sprof_section *section,
                               const sprof_summary *stored, const sprof_summary *counted) {
  const struct {
    const char *what;
    uint64_t stored;
    uint64_t counted;
  } figures[] = {
      {"total of the counts", stored->total, counted->total},
      {"largest count", stored->max_count, counted->max_count},
      {"largest head count", stored->max_head, counted->max_head},
      {"number of counts", stored->count_count, counted->count_count},
      {"number of functions", stored->function_count, counted->function_count},
  };
  for (size_t i = 0; i < SPROF_COUNT_OF(figures); i++)
    if (figures[i].stored != figures[i].counted)
      sprof_check_say(check, SPROF_FINDING_FAULT, section,
                      "the summary gives the %s as %" PRIu64 ", but the functions have %" PRIu64,
                      figures[i].what, figures[i].stored, figures[i].counted);
  const sprof_cutoff *wrong = find_wrong_cutoff(stored, counted);
  const sprof_cutoff *right = wrong ? find_cutoff(counted, wrong->cutoff) : NULL;
  if (right)
    sprof_check_say(check, SPROF_FINDING_FAULT, section,
                    "at cutoff %" PRIu64 " the summary gives %" PRIu64
                    " counts of at least %" PRIu64 ", but the functions have %" PRIu64
                    " of at least %" PRIu64,
                    wrong->cutoff, wrong->count, wrong->min_count, right->count, right->min_count);
}

/* The compiler searches the cutoffs as a sorted list, and stops if none reaches the cold one. */
static void check_cutoffs(sprof_check *check, const sprof_section *section,
                          const sprof_summary *stored) {
  uint64_t last = 0;
  for (size_t i = 0; i < stored->cutoff_count; i++) {
    uint64_t cutoff = stored->cutoffs[i].cutoff;
    if (cutoff < last || cutoff > 1000000) {
      sprof_check_say(check, SPROF_FINDING_FAULT, section,
                      "the summary's cutoff %" PRIu64 " is out of order or above a million",
                      cutoff);
      return;
    }
    last = cutoff;
  }
  if (last < SPROF_CUTOFF_COLD)
    sprof_check_say(check, SPROF_FINDING_WARNING, section,
                    "no cutoff of the summary reaches %d, where the compiler finds cold counts",
                    SPROF_CUTOFF_COLD);
}

/* Whether the summary was made without first merging the contexts of each function, or by a merge
 * that met two checksums. Which of those LLVM keeps depends on the order of a hash map. */
static bool is_merged_otherwise(sprof_check *check, const sprof_profile *profile,
                                const sprof_summary *merged) {
  const sprof_summary *stored = profile->stored_summary;
  sprof_summary *apart = NULL;
  sprof_check_found(check, SPROF_FINDING_FAULT,
                    sprof_summary_compute(profile, false, &check->inspector->reader->host, &apart));
  bool fits =
      apart && (is_equal(stored, apart) ||
                (check->has_two_builds && stored->function_count == merged->function_count &&
                 stored->total <= apart->total && stored->max_count <= stored->total));
  free(apart);
  return fits;
}

void sprof_check_summary(sprof_check *check, const sprof_profile *profile) {
  const sprof_section *section = sprof_inspector_find(check->inspector, SPROF_SECTION_SUMMARY);
  const sprof_summary *stored = profile->stored_summary;
  if (!stored && check->inspector->info.format == SPROF_FORMAT_EXTBINARY)
    sprof_check_say(check, SPROF_FINDING_WARNING, NULL,
                    "there is no summary, which the compiler needs; rewrite it with sprof convert");
  const sprof_summary *counted;
  if (!stored || sprof_check_found(check, SPROF_FINDING_FAULT,
                                   sprof_profile_fresh_summary(
                                       profile, &check->inspector->reader->host, &counted)))
    return;
  check_cutoffs(check, section, stored);
  bool has_contexts = sprof_profile_has_contexts(profile);
  if (is_equal(stored, counted) || (has_contexts && is_merged_otherwise(check, profile, counted)))
    return;
  if (!is_of_a_superset(stored, counted, has_contexts)) {
    report_differences(check, section, stored, counted);
    return;
  }
  check->is_slice = true;
  sprof_check_say(check, SPROF_FINDING_NOTE, NULL,
                  "this looks like a slice: it holds %" PRIu64 " of the %" PRIu64
                  " functions and %" PRIu64 " of the %" PRIu64 " samples in its summary",
                  counted->function_count, stored->function_count, counted->total, stored->total);
}
