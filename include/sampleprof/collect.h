/* Collecting a profile inside a running program: counts per line, and the hottest call targets of
 * each call site, in fixed memory.
 *
 * Register each place once and keep its handle. Recording through a handle allocates nothing and
 * cannot fail. Unless the mode is SPROF_COLLECT_UNLOCKED, any thread may make any call at any time,
 * but for sprof_collector_free(). */
#ifndef SAMPLEPROF_COLLECT_H
#define SAMPLEPROF_COLLECT_H

#include "profile.h"

typedef struct sprof_collector sprof_collector;
typedef struct sprof_counter sprof_counter;
typedef struct sprof_site sprof_site;

/* Which targets a site keeps once it has seen more than it has slots for. */
enum {
  /* The hottest are steady. The other slots are cleared at an interval, so that a target that
   * turns hot late still gets in. */
  SPROF_TABLE_DIVIDED = 0,
  SPROF_TABLE_FIRST = 1 /* the first to arrive */
};

/* When a call takes its site's lock, and what it does if another thread has it. A skipped call
 * counts toward the site's total and its skips, but toward no target. */
enum {
  SPROF_COLLECT_SKIP_INSERTIONS = 0, /* only a target that needs a slot takes the lock */
  SPROF_COLLECT_WAIT_INSERTIONS = 1,
  SPROF_COLLECT_SKIP_UPDATES = 2, /* every call takes the lock */
  SPROF_COLLECT_WAIT_UPDATES = 3,
  SPROF_COLLECT_UNLOCKED = 4 /* one thread at a time uses the collector and its handles */
};

enum { SPROF_COLLECT_MAX_SLOTS = 64, SPROF_COLLECT_MAX_THREADS = 64 };

/* A target is any other number of the caller's choosing: an address, an index or a GUID. */
#define SPROF_NO_TARGET UINT64_MAX

typedef struct sprof_collector_options {
  size_t size;            /* sizeof(sprof_collector_options) */
  uint32_t mode;          /* SPROF_COLLECT_* */
  uint32_t table;         /* SPROF_TABLE_* */
  uint32_t slots;         /* targets per site; 0 means 8 */
  uint32_t steady_slots;  /* of a divided table, fewer than `slots`; 0 means half */
  uint32_t interval;      /* a site's calls from one clearing to the next; 0 means 2048 */
  uint32_t threads;       /* how many get counters of their own; others share. 0 means 8 */
  uint64_t profile_flags; /* SPROF_PROFILE_PARTIAL and SPROF_PROFILE_FS, for snapshots */
  /* Names a target for a snapshot, on that thread; the name is copied before the next call. It must
   * not register places or take snapshots. If it returns false the host is warned, and the calls
   * count toward their line only. Without it, targets are GUIDs. */
  bool (*name_target)(void *context, uint64_t target, sprof_name *name);
  void *name_context;
} sprof_collector_options;

SPROF_API sprof_error *sprof_collector_new(const sprof_collector_options *options,
                                           sprof_collector **out);
/* Frees the handles too. */
SPROF_API void sprof_collector_free(sprof_collector *collector);

/* A place is an inline stack of `depth` frames, from the compiled function to the innermost
 * inlinee. Each frame's `site` is where it calls the next, and the last one's is the line itself.
 * Names are copied, and the same place always gives the same handle. */
SPROF_API sprof_error *sprof_collector_line(sprof_collector *collector,
                                            const sprof_context_frame *stack, size_t depth,
                                            sprof_counter **out);
/* A site's calls count toward its line, so the line needs no counter as well. */
SPROF_API sprof_error *sprof_collector_site(sprof_collector *collector,
                                            const sprof_context_frame *stack, size_t depth,
                                            sprof_site **out);
/* The counter of a function's entries, which become its head samples. */
SPROF_API sprof_error *sprof_collector_head(sprof_collector *collector, sprof_name function,
                                            sprof_counter **out);

/* Never waits and never skips, in any mode. */
SPROF_API void sprof_counter_add(sprof_counter *counter, uint32_t count);
SPROF_API uint64_t sprof_counter_value(const sprof_counter *counter);

/* Records `count` calls. Those to SPROF_NO_TARGET count toward the total only. */
SPROF_API void sprof_site_add(sprof_site *site, uint64_t target, uint32_t count);

/* The next two structs never change. */
typedef struct sprof_site_target {
  uint64_t target;
  uint64_t count; /* of calls while it had a slot, so never more than the truth */
} sprof_site_target;

/* `total` is the sum of the targets' counts, `unplaced` and `skipped`. */
typedef struct sprof_site_totals {
  uint64_t total;
  uint64_t unplaced; /* calls that found no slot, or whose slot was cleared */
  uint64_t skipped;
} sprof_site_totals;

/* Reading takes no lock, so it makes no recording thread wait or skip. */

/* The target with the most calls so far, or SPROF_NO_TARGET with a count of 0. */
SPROF_API sprof_site_target sprof_site_hottest(const sprof_site *site);
/* Stores up to `capacity` targets, hottest first and then by value, and returns how many it stored.
 * `totals` may be NULL. */
SPROF_API size_t sprof_site_read(const sprof_site *site, sprof_site_target *targets,
                                 size_t capacity, sprof_site_totals *totals);
/* The sums over all sites. */
SPROF_API sprof_site_totals sprof_collector_totals(sprof_collector *collector);

/* A profile of everything recorded so far, without the functions that have no count. Recording may
 * go on meanwhile, and nothing is reset. `host` may be NULL. */
SPROF_API sprof_error *sprof_collector_snapshot(sprof_collector *collector, const sprof_host *host,
                                                sprof_profile **out);

#endif
