/* A compiler wants to know how often code runs, and stops come by time. Three rules narrow the gap:
 *
 * - A burst is a number of instructions and not of branches, so that long blocks do not count for
 *   more, and it is long enough to even out single slow instructions.
 * - Time in the kernel earns no bursts. A stop at the end of a system call only finishes a burst
 *   that an earlier one of those calls had cut off.
 * - Stretches that were sampled more densely than the rest are thinned at the end. */
#include "record/sampler.h"

#include "base/random.h"
#include "record/program/calls.h"
#include "record/program/proc.h"
#include "record/program/stop.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

enum { BURST_INSTRUCTIONS = 4000 };

/* What a thread loses after it is let go, which we cannot time: waking up, and cold caches. */
#define RESUME_COST (35 * SPROF_MICROSECOND)
/* A thread that has run for less since its last stop would give the same sample again. */
#define MIN_RUN (15 * SPROF_MICROSECOND)
/* Stands in for the first stops, so that the pace is steady from the start. */
#define LIKELY_COST (100 * SPROF_MICROSECOND)
#define LOOK_COST (10 * SPROF_MICROSECOND)
/* A thread that has not stopped by then is waiting for a processor, or is in the kernel. */
#define TIME_TO_STOP (40 * SPROF_MICROSECOND)

static uint64_t draw(sprof_sampler *sampler, uint64_t limit) {
  return sprof_random_at(sampler->seed, sampler->draws++) % limit;
}

/* The time for the program to run, to earn `cost`. */
static uint64_t time_to_earn(const sprof_sampler *sampler, uint64_t cost) {
  double time = (double)cost * 100 / sampler->options.overhead;
  return time < 1e15 ? (uint64_t)time : (uint64_t)1e15;
}

/* The mean time between the stops of a busy thread. It aims below the limit, since being held to
 * that would make the pace uneven. */
static uint64_t gap_of(const sprof_sampler *sampler) {
  enum { LIKELY_STOPS = 32 };
  uint64_t cost = (sampler->cost + LIKELY_STOPS * LIKELY_COST) / (sampler->stops + LIKELY_STOPS);
  return sprof_max(time_to_earn(sampler, cost + cost / 8), sampler->min_gap);
}

static uint64_t own_cpu_time_since_last(sprof_sampler *sampler) {
  uint64_t before = sampler->own_cpu_time;
  sampler->own_cpu_time = sprof_clock(CLOCK_THREAD_CPUTIME_ID);
  return sampler->own_cpu_time - before;
}

static void look(sprof_sampler *sampler) {
  sprof_thread_list *list = &sampler->list;
  sprof_thread *thread =
      &list->threads.items[list->active.items[draw(sampler, list->active.count)]];
  /* One that still waits for a processor after its last stop has nothing new to show. */
  if (thread->asked_at || !sprof_thread_list_read_times(list, thread) ||
      thread->turns == thread->turns_at_stop ||
      thread->cpu_time - thread->cpu_time_at_stop < thread->respite ||
      time_to_earn(sampler, sampler->cost) > list->cpu_time ||
      sprof_thread_list_read_state(list, thread) != 'R')
    return;
  int cause = sprof_stop_ask(thread->tid);
  if (cause) {
    sampler->refusals += cause == EPERM && sprof_thread_list_read_state(list, thread) == 'R';
    return;
  }
  thread->asked_at = sprof_now();
  thread->queue_time_when_asked = thread->queue_time;
  if (thread->processor != sched_getcpu())
    sampler->stop_expected_until = thread->asked_at + TIME_TO_STOP;
  sprof_layout_check_ahead(&thread->process->layout, thread->tid);
}

static sprof_error *update_list(sprof_sampler *sampler) {
  uint64_t before = sprof_clock(CLOCK_THREAD_CPUTIME_ID);
  SPROF_TRY(sprof_thread_list_update(&sampler->list));
  uint64_t cost = sprof_clock(CLOCK_THREAD_CPUTIME_ID) - before;
  sampler->own_cpu_time += cost;
  /* On a full machine this too is the program's time, so it gets the eighth that stops leave. */
  uint64_t pause = sprof_max(time_to_earn(sampler, 8 * cost), 16 * cost);
  sampler->next_listing = sprof_now() + sprof_min(pause, sprof_max(SPROF_SECOND / 4, 100 * cost));
  return NULL;
}

sprof_error *sprof_sampler_run(sprof_sampler *sampler) {
  if (sprof_now() >= sampler->next_listing)
    SPROF_TRY(update_list(sampler));
  size_t active = sampler->list.active.count;
  if (active && sprof_now() >= sampler->next_look) {
    look(sampler);
    uint64_t gap = sprof_max(gap_of(sampler) / active, time_to_earn(sampler, LOOK_COST));
    sampler->next_look = sprof_now() + gap / 2 + draw(sampler, gap + 1);
  }
  return NULL;
}

uint64_t sprof_sampler_next_time(const sprof_sampler *sampler) {
  return sampler->list.active.count ? sprof_min(sampler->next_listing, sampler->next_look)
                                    : sampler->next_listing;
}

bool sprof_sampler_expects_stop(const sprof_sampler *sampler) {
  return sprof_now() < sampler->stop_expected_until;
}

static sprof_burst_debt *debt_at(sprof_sampler *sampler, uint64_t address) {
  sprof_burst_debt *debt =
      &sampler->debts[sprof_random_at(0, address) % SPROF_COUNT_OF(sampler->debts)];
  if (debt->address != address)
    *debt = (sprof_burst_debt){.address = address};
  return debt;
}

/* Sends the thread back into a call that the stop has ended, and says whether there was one. */
static bool mend_call(sprof_sampler *sampler, pid_t tid, const sprof_system_call *call) {
  sprof_call_rest rest;
  if (sprof_call_resume(tid, call))
    return true;
  if (!sprof_call_is_cut_short(tid, call, &rest))
    return false;
  /* The thread may have just called exec, so no layout that we have can be trusted. */
  sprof_code_layout layout = {0};
  sprof_error_free(sprof_layout_read(&layout, tid, &sampler->recording));
  if (layout.vdso_end)
    sprof_cpu_continue_call(tid, &rest, layout.vdso_end);
  sprof_layout_free(&layout);
  return true;
}

/* `call` is the one that the thread is leaving, or NULL. Without a sample, `sample->layout` stays
 * 0. */
static sprof_error *run_ahead(sprof_sampler *sampler, sprof_thread *thread,
                              const sprof_system_call *call, sprof_burst_sample *sample) {
  sprof_burst *burst = &sampler->burst;
  sprof_code_layout *layout = &thread->process->layout;
  uint32_t instructions = BURST_INSTRUCTIONS;
  if (call) {
    sprof_burst_debt *debt = debt_at(sampler, call->return_address);
    if (!debt->count)
      return NULL;
    debt->count--;
    instructions = debt->instructions;
  }
  uint32_t branches = (uint32_t)sampler->options.branches;
  sprof_burst_plan plan = {.branches = branches ? branches : SPROF_RECORD_MIN_BRANCHES,
                           .instructions = branches ? 0 : instructions,
                           .call_stack = sampler->recording.has_stacks,
                           .vdso = layout->vdso};
  if (!sprof_cpu_run_ahead(sampler->cpu, thread->tid, plan, burst)) {
    sampler->foreign++;
    return NULL;
  }
  if (burst->after_call && !burst->is_whole && burst->instruction_count < instructions) {
    sprof_burst_debt *debt = debt_at(sampler, burst->after_call);
    debt->count++;
    debt->instructions = instructions - burst->instruction_count;
  }
  /* A burst that went further than planned, to get its branches, is kept that much less often. */
  if (!burst->branch_count || (!branches && draw(sampler, burst->reach + 1) > instructions))
    return NULL;
  *sample =
      (sprof_burst_sample){.time = sprof_now(), .pid = thread->process->pid, .tid = thread->tid};
  memcpy(sample->name, thread->name, sizeof sample->name);
  uint32_t earlier_layout = layout->serial;
  /* The check ahead holds only for a thread that stopped at once. Otherwise its system call, or
   * another thread, has had time to map something else. */
  bool was_prompt = !call && thread->queue_time == thread->queue_time_when_asked;
  uint64_t steady_since = was_prompt ? thread->asked_at : sample->time;
  SPROF_TRY(sprof_layout_place(layout, steady_since, &sampler->recording, burst, sample));
  /* Code that is swapped or generated may be as it was again soon after the thread is let go. */
  if ((layout->serial != earlier_layout || sprof_layout_ran_generated(layout)) &&
      !sprof_cpu_confirm_burst(sampler->cpu))
    sample->layout = 0;
  return NULL;
}

/* The thread has been let go. Its wait for a processor before it could stop was no loss to it. */
static void settle(sprof_sampler *sampler, sprof_thread *thread, uint64_t let_go_at) {
  uint64_t held = let_go_at - thread->asked_at;
  held -= sprof_min(held, thread->queue_time - thread->queue_time_when_asked);
  uint64_t worked =
      sprof_min(own_cpu_time_since_last(sampler), let_go_at - thread->asked_at + 2 * LOOK_COST);
  sampler->cost += sprof_max(held, worked) + RESUME_COST;
  sampler->stops++;
  sampler->next_look += sprof_min(held, worked);
  uint64_t ran = thread->cpu_time - thread->cpu_time_at_stop;
  thread->period = ((thread->period ? thread->period : gap_of(sampler)) * 31 + ran) / 32;
  thread->cpu_time_at_stop = thread->cpu_time;
  thread->turns_at_stop = thread->turns;
  thread->asked_at = 0;
}

static sprof_error *keep(sprof_sampler *sampler, sprof_burst_sample sample) {
  sprof_burst_recording *recording = &sampler->recording;
  if (!sprof_bursts_add(recording, sample, &sampler->burst))
    return sprof_no_memory();
  while (recording->size > sampler->options.max_size) {
    sampler->min_gap = sprof_bursts_usual_period(recording) * 3 / 2 + 1;
    sprof_bursts_thin(recording, sampler->min_gap);
  }
  return NULL;
}

sprof_error *sprof_sampler_take(sprof_sampler *sampler, const siginfo_t *stop) {
  pid_t tid = stop->si_pid;
  sampler->stop_expected_until = 0;
  sprof_system_call call;
  bool is_in_call = sprof_cpu_get_call(tid, &call);
  bool was_waiting = is_in_call && mend_call(sampler, tid, &call);
  sprof_thread *thread = sprof_thread_list_find(&sampler->list, tid);
  bool is_known =
      thread && thread->asked_at && sprof_thread_list_read_times(&sampler->list, thread);
  sprof_burst_sample sample = {0};
  sprof_error *error = NULL;
  if (is_known && !was_waiting && thread->cpu_time - thread->cpu_time_at_stop > MIN_RUN)
    error = run_ahead(sampler, thread, is_in_call ? &call : NULL, &sample);
  /* A signal of its own may have stopped it first, and is handed back. */
  long signal_number = stop->si_status >> 8 == PTRACE_EVENT_STOP ? 0 : stop->si_status;
  uint64_t let_go_at = sprof_now();
  ptrace(PTRACE_DETACH, tid, NULL, signal_number);
  if (!is_known)
    return error;
  bool stands = sprof_cpu_confirm_burst(sampler->cpu) && sample.layout;
  settle(sampler, thread, let_go_at);
  /* Each stop in one long transfer takes a little more of the thread's stack, so they grow rare. */
  thread->respite = was_waiting ? thread->respite + thread->respite / 4 + 5 * LIKELY_COST : 0;
  sample.period = thread->period;
  return error || !stands ? error : keep(sampler, sample);
}

bool sprof_sampler_is_waiting(const sprof_sampler *sampler) {
  for (size_t i = 0; i < sampler->list.threads.count; i++) {
    if (sampler->list.threads.items[i].asked_at)
      return true;
  }
  return false;
}

sprof_error *sprof_sampler_init(sprof_sampler *sampler, const sprof_record_options *options) {
  sampler->options = *options;
  sampler->seed = sprof_now();
  sampler->recording.has_stacks = options->flags & SPROF_RECORD_CALL_STACKS;
  return sprof_cpu_new(&sampler->cpu);
}

sprof_error *sprof_sampler_finish(sprof_sampler *sampler, sprof_record_summary *summary) {
  /* Small differences of pace are not worth the samples that evening them out would cost. */
  sprof_bursts_thin(&sampler->recording, sprof_bursts_usual_period(&sampler->recording) * 3 / 4);
  summary->stops = sampler->stops;
  summary->stopped_seconds = (double)sampler->cost / SPROF_SECOND;
  summary->cpu_seconds = (double)sampler->list.cpu_time / SPROF_SECOND;
  return sprof_bursts_summarize(&sampler->recording, summary);
}

void sprof_sampler_free(sprof_sampler *sampler) {
  sprof_cpu_free(sampler->cpu);
  sprof_thread_list_free(&sampler->list);
  sprof_bursts_free(&sampler->recording);
}
