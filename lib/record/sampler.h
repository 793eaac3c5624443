/* Choosing when to stop which thread, and what to do with it. A thread is traced only from the
 * request to stop until its sample has been taken. */
#ifndef SPROF_RECORD_SAMPLER_H
#define SPROF_RECORD_SAMPLER_H

#include "record/program/thread_list.h"

#include <signal.h>

/* What bursts that ended at one system call had still to go. */
typedef struct sprof_burst_debt {
  uint64_t address;
  uint32_t count;
  uint32_t instructions;
} sprof_burst_debt;

typedef struct sprof_sampler {
  sprof_record_options options;
  sprof_cpu *cpu;
  sprof_thread_list list;
  sprof_burst_recording recording;
  uint64_t next_listing;
  uint64_t next_look;
  uint64_t stop_expected_until;
  uint64_t min_gap; /* grows when the recording is full */
  uint64_t seed;
  uint64_t draws;
  uint64_t stops;
  uint64_t cost;         /* of all stops, to the program */
  uint64_t own_cpu_time; /* at the end of the last piece of work */
  uint64_t refusals;     /* threads that could not be traced */
  uint64_t foreign;      /* stops in code of another architecture */
  sprof_burst_debt debts[256];
  sprof_burst burst;
} sprof_sampler;

/* For a zeroed sampler, and options with their defaults filled in. */
sprof_error *sprof_sampler_init(sprof_sampler *sampler, const sprof_record_options *options);
/* Does what is due. */
sprof_error *sprof_sampler_run(sprof_sampler *sampler);
/* When more will be. */
uint64_t sprof_sampler_next_time(const sprof_sampler *sampler);
/* Whether a thread on another processor was asked to stop just now, and has not yet. */
bool sprof_sampler_expects_stop(const sprof_sampler *sampler);
/* Samples a thread that waitid() has reported as stopped, and lets it go even on failure. */
sprof_error *sprof_sampler_take(sprof_sampler *sampler, const siginfo_t *stop);
/* Whether a thread has been asked to stop, and has not yet. */
bool sprof_sampler_is_waiting(const sprof_sampler *sampler);
sprof_error *sprof_sampler_finish(sprof_sampler *sampler, sprof_record_summary *summary);
void sprof_sampler_free(sprof_sampler *sampler);

#endif
