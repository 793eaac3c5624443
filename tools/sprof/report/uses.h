/* How a profile uses each of its names. A report may fold the places away, but has their sums. */
#ifndef SPROF_TOOLS_REPORT_USES_H
#define SPROF_TOOLS_REPORT_USES_H

#include <sampleprof/profile.h>

/* The ways to use a name. page/model.js has the same list. */
enum {
  USE_OWN,     /* as a function, or the leaf of a context: its total */
  USE_INLINED, /* as an inlinee: its total */
  USE_CALLED,  /* as a call target: its count */
  USE_CALLER,  /* before the leaf of a context: that context's total */
  USE_COUNT
};

/* Only places with samples count. One inside another of the same name and use adds no samples. */
typedef struct use_sum {
  uint64_t samples;
  uint64_t places;
  uint64_t peak;         /* the samples of the hottest place */
  uint32_t hottest_host; /* the index of the function or context that holds that place */
  uint32_t host_count;   /* of those that hold any */
} use_sum;

typedef struct name_uses {
  use_sum as[USE_COUNT];
} name_uses;

/* `*out` is by name id. The caller frees it, after a failure too. */
sprof_error *count_uses(const sprof_profile *profile, name_uses **out);

#endif
