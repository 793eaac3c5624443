/* Whether a profile has samples enough, by the rule of llvm-profgen. */
#include "model/combine/each_function.h"

#include <stdlib.h>

enum { MILLION = 1000000 };

typedef struct weighed {
  double density;
  double samples;
} weighed;

static sprof_error *weigh(void *context, uint32_t index, sprof_function *function,
                          uint32_t worker) {
  (void)worker;
  sprof_u128 sum = 0;
  for (size_t i = 0; i < function->lines.count; i++)
    sum += function->lines.items[i].count;
  double samples = (double)sum;
  ((weighed *)context)[index] =
      (weighed){sum ? samples / (double)function->lines.count : 0, samples};
  return NULL;
}

static int densest_first(const void *a, const void *b) {
  double left = ((const weighed *)a)->density;
  double right = ((const weighed *)b)->density;
  return (left < right) - (left > right);
}

static double density_of_hot(weighed *functions, size_t count, uint64_t cutoff) {
  qsort(functions, count, sizeof *functions, densest_first);
  double all = 0;
  for (size_t i = 0; i < count; i++)
    all += functions[i].samples;
  double density = 0;
  double seen = 0;
  for (size_t i = 0; i < count && seen * (double)MILLION < all * (double)cutoff; i++) {
    seen += functions[i].samples;
    density = functions[i].density;
  }
  return density;
}

/* The figure is printed as two integers, which no locale changes. */
static sprof_error *describe(double density) {
  if (density == 0)
    return sprof_fail(SPROF_ERROR_LOSS, "the profile holds no samples");
  double factor = (double)SPROF_DENSITY_ENOUGH / density;
  unsigned long long tenths = (unsigned long long)(factor * 10 + 0.5);
  return sprof_fail(SPROF_ERROR_LOSS,
                    "the profile has too few samples to optimize well: it needs about %llu.%llu "
                    "times as many; record for longer, or more often",
                    tenths / 10, tenths % 10);
}

sprof_error *sprof_profile_density(const sprof_profile *profile, uint64_t cutoff,
                                   const sprof_host *host, double *out) {
  *out = 0;
  if (!cutoff || cutoff > MILLION)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the density's cutoff is from 1 to %d", MILLION);
  weighed *functions = sprof_allocate(profile->entry_count, sizeof *functions);
  sprof_error *error =
      functions ? sprof_profile_each(profile, host, weigh, functions) : sprof_no_memory();
  if (!error)
    *out = density_of_hot(functions, profile->entry_count, cutoff);
  free(functions);
  return error;
}

sprof_error *sprof_profile_check_density(const sprof_profile *profile, const sprof_host *host,
                                         double *density) {
  double found;
  sprof_error *error = sprof_profile_density(profile, SPROF_CUTOFF_HOT, host, &found);
  if (density)
    *density = found;
  return error || found >= (double)SPROF_DENSITY_ENOUGH ? error : sprof_warn(host, describe(found));
}
