/* Placing samples in this process's own mappings, as those change. */
#include "record/program/layout.h"
#include "record/program/proc.h"
#include "testing.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef struct scene {
  sprof_code_layout layout;
  sprof_burst_recording recording;
  void *code;
} scene;

/* A new mapping of the file takes the place of the last. */
static void map_code(scene *self, int fd, int protection, int flags) {
  assert_true(fd >= 0);
  self->code = mmap(self->code, PAGE, PROT_READ | PROT_EXEC | protection,
                    flags | (self->code ? MAP_FIXED : 0), fd, 0);
  assert_ptr_not_equal(self->code, MAP_FAILED);
  close(fd);
}

static int open_file(void) { return open("/proc/self/exe", O_RDONLY); }

/* Gives the path that a sample in the code is put down to. */
static const char *place(scene *self, uint64_t steady_since) {
  static sprof_burst burst = {.branch_count = 1};
  burst.branches[0] = (sprof_burst_branch){(uintptr_t)self->code, (uintptr_t)self->code};
  sprof_burst_sample sample = {.tid = getpid()};
  assert_ok(sprof_layout_place(&self->layout, steady_since, &self->recording, &burst, &sample));
  assert_int_equal(sample.mapping_count, 1);
  return self->layout.latest.items[0]->path;
}

static void end(scene *self) {
  munmap(self->code, PAGE);
  sprof_layout_free(&self->layout);
  sprof_bursts_free(&self->recording);
}

static void a_check_ahead_holds_only_while_the_process_is_steady(void **state) {
  (void)state;
  scene self = {0};
  map_code(&self, open_file(), 0, MAP_PRIVATE);
  assert_non_null(strstr(place(&self, 0), "layout_test"));
  sprof_layout_check_ahead(&self.layout, getpid());
  map_code(&self, memfd_create("second", 0), 0, MAP_PRIVATE);
  assert_non_null(strstr(place(&self, 0), "layout_test"));
  assert_non_null(strstr(place(&self, sprof_now()), "second"));
  end(&self);
}

static bool is_generated(int protection, int flags) {
  scene self = {0};
  map_code(&self, open_file(), protection, flags);
  place(&self, 0);
  bool answer = sprof_layout_ran_generated(&self.layout);
  end(&self);
  return answer;
}

static void code_that_can_be_rewritten_counts_as_generated(void **state) {
  (void)state;
  assert_false(is_generated(0, MAP_PRIVATE));
  assert_true(is_generated(PROT_WRITE, MAP_PRIVATE));
  assert_true(is_generated(0, MAP_SHARED));
  assert_true(is_generated(0, MAP_PRIVATE | MAP_ANONYMOUS));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_check_ahead_holds_only_while_the_process_is_steady),
      cmocka_unit_test(code_that_can_be_rewritten_counts_as_generated)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
