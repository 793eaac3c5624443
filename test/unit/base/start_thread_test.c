/* Placing a new thread leaves it, and its maker, free to run on all the cores that they may. */
#include "testing.h"

#include "base/system.h"

#include <sched.h>

typedef struct report {
  pthread_mutex_t gate;
  cpu_set_t cores;
} report;

static void *tell_cores(void *argument) {
  report *self = argument;
  pthread_mutex_lock(&self->gate);
  (void)sched_getaffinity(0, sizeof self->cores, &self->cores);
  pthread_mutex_unlock(&self->gate);
  return NULL;
}

static void assert_inherited(const cpu_set_t *cores) {
  assert_int_equal(sched_setaffinity(0, sizeof *cores, cores), 0);
  report found = {.gate = PTHREAD_MUTEX_INITIALIZER};
  pthread_t thread;
  pthread_mutex_lock(&found.gate);
  assert_true(sprof_system_start_thread(&thread, 1 << 20, tell_cores, &found));
  pthread_mutex_unlock(&found.gate);
  pthread_join(thread, NULL);
  assert_true(CPU_EQUAL(&found.cores, cores));
  tell_cores(&found);
  assert_true(CPU_EQUAL(&found.cores, cores));
}

static void a_thread_may_run_where_its_maker_may(void **state) {
  (void)state;
  cpu_set_t cores;
  assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
  assert_inherited(&cores);
  CPU_ZERO(&cores);
  CPU_SET((size_t)sched_getcpu(), &cores);
  assert_inherited(&cores);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_thread_may_run_where_its_maker_may)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
