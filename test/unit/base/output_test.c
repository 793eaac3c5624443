/* Where profiles go: files, links, descriptors, pipes and devices. It is built a second time with
 * none of Linux's calls. */
#include "testing.h"

#include <fcntl.h>
#include <glob.h>
#include <pty.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char text[] = "f:7:1\n 1: 5 g:5\n 2.3: g:2\n  0: 2\n";
static const sprof_write_options as_text = {.size = sizeof as_text, .format = SPROF_FORMAT_TEXT};

static void assert_file_count(size_t expected) {
  glob_t found;
  assert_int_equal(glob("*", GLOB_PERIOD, NULL, &found), 0);
  size_t count = found.gl_pathc - 2; /* . and .. */
  globfree(&found);
  assert_int_equal(count, expected);
}

static sprof_error *save_text(const char *path) {
  sprof_profile *profile = parse(text);
  sprof_error *error = sprof_profile_save(profile, path, &as_text);
  sprof_profile_release(profile);
  return error;
}

static void a_file_appears_only_at_the_commit(void **state) {
  (void)state;
  save_string("file", "old");
  for (int commit = 0; commit < 2; commit++) {
    sprof_output *output;
    assert_ok(sprof_output_open("file", &output));
    assert_ok(sprof_output_write(output, "new", 3));
    assert_file_holds("file", "old");
    if (commit)
      assert_ok(sprof_output_commit(output));
    sprof_output_free(output);
    assert_file_holds("file", commit ? "new" : "old");
    assert_file_count(1);
  }
}

static mode_t mode_of(const char *path) {
  struct stat status;
  assert_return_code(lstat(path, &status), 0);
  return status.st_mode;
}

static void a_replaced_file_keeps_its_mode(void **state) {
  (void)state;
  mode_t mask = umask(027);
  assert_ok(save_text("file"));
  assert_int_equal(mode_of("file"), S_IFREG | 0640);
  assert_return_code(chmod("file", 0706), 0);
  assert_ok(save_text("file"));
  assert_int_equal(mode_of("file"), S_IFREG | 0706);
  umask(mask);
}

static void links_are_followed_and_kept(void **state) {
  (void)state;
  assert_return_code(mkdir("folder", 0700), 0);
  assert_return_code(symlink("folder/second", "first"), 0);
  assert_return_code(symlink("target", "folder/second"), 0);
  for (int exists = 0; exists < 2; exists++) {
    assert_ok(save_text("first"));
    assert_true(S_ISLNK(mode_of("first")) && S_ISLNK(mode_of("folder/second")));
    assert_file_holds("folder/target", text);
    save_string("folder/target", "old");
  }
  assert_return_code(symlink("loop", "loop"), 0);
  assert_fails(save_text("loop"), SPROF_ERROR_IO, "loop");
}

static void the_longest_file_name_can_be_replaced(void **state) {
  (void)state;
  char name[256] = {0};
  memset(name, 'n', sizeof name - 1);
  save_string(name, "old");
  assert_ok(save_text(name));
  assert_file_holds(name, text);
}

static void pipes_and_devices_are_written_in_place(void **state) {
  (void)state;
  assert_return_code(mkfifo("fifo", 0600), 0);
  int fd = open("fifo", O_RDONLY | O_NONBLOCK);
  assert_ok(save_text("fifo"));
  char received[sizeof text] = {0};
  assert_int_equal(read(fd, received, sizeof received), strlen(text));
  assert_string_equal(received, text);
  assert_true(S_ISFIFO(mode_of("fifo")));
  close(fd);

  assert_ok(save_text("/dev/null"));
  assert_true(S_ISCHR(mode_of("/dev/null")));
  assert_fails(save_text("/dev/full"), SPROF_ERROR_IO, "/dev/full");
}

/* Returns the limit from before. */
static struct rlimit limit_file_size(rlim_t size) {
  struct rlimit before;
  assert_return_code(getrlimit(RLIMIT_FSIZE, &before), 0);
  assert_ptr_not_equal(signal(SIGXFSZ, SIG_IGN), SIG_ERR);
  assert_return_code(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, before.rlim_max}), 0);
  return before;
}

static void a_failed_write_leaves_the_old_file(void **state) {
  (void)state;
  save_string("file", "old");
  struct rlimit before = limit_file_size(10);
  sprof_error *error = save_text("file");
  assert_return_code(setrlimit(RLIMIT_FSIZE, &before), 0);
  assert_fails(error, SPROF_ERROR_IO, "file");
  assert_file_holds("file", "old");
  assert_file_count(1);
}

static void a_closed_pipe_is_an_error(void **state) {
  (void)state;
  int ends[2];
  assert_return_code(pipe(ends), 0);
  close(ends[0]);
  assert_ptr_not_equal(signal(SIGPIPE, SIG_DFL), SIG_ERR);
  sprof_output *output;
  assert_ok(sprof_output_open_fd(ends[1], "the pipe", &output));
  sprof_error *error = sprof_output_write(output, text, strlen(text));
  assert_fails(error ? error : sprof_output_commit(output), SPROF_ERROR_IO, "the pipe");
  sprof_output_free(output);
  close(ends[1]);
}

static void a_signal_in_mid_write_leaves_the_old_file(void **state) {
  (void)state;
  static char megabytes[4 << 20];
  const int signals[] = {SIGINT, SIGTERM, SIGKILL};
  save_string("file", "old");
  for (size_t i = 0; i < LENGTH_OF(signals); i++) {
    pid_t child = fork();
    if (child == 0) {
      sprof_output *output;
      (void)signal(signals[i], SIG_DFL);
      if (!sprof_output_open("file", &output) &&
          !sprof_output_write(output, megabytes, sizeof megabytes))
        (void)raise(signals[i]);
      _exit(1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
    assert_file_holds("file", "old");
    assert_file_count(1);
  }
}

static void a_terminal_gets_no_control_bytes(void **state) {
  (void)state;
  int screen;
  int terminal;
  assert_return_code(openpty(&screen, &terminal, NULL, NULL, NULL), 0);
  sprof_output *output;
  assert_ok(sprof_output_open_fd(terminal, NULL, &output));
  static const char sent[] = "\033[2J\xc2\x9b\r\xc3\xa9\t\n";
  assert_ok(sprof_output_write(output, sent, strlen(sent)));
  assert_ok(sprof_output_commit(output));
  sprof_output_free(output);
  char seen[64] = {0};
  for (size_t size = 0; !strchr(seen, '\n'); size++)
    assert_int_equal(read(screen, seen + size, 1), 1);
  assert_string_equal(seen, "\\x1b[2J\\xc2\\x9b\\x0d\xc3\xa9\t\r\n");
  close(terminal);
  close(screen);
}

static void a_file_is_not_committed_after_a_failed_write(void **state) {
  (void)state;
  save_string("file", "old");
  sprof_output *output;
  assert_ok(sprof_output_open("file", &output));
  assert_ok(sprof_output_write(output, "half", 4));
  struct rlimit before = limit_file_size(4);
  sprof_error *error = sprof_output_write(output, "rest", 4);
  assert_return_code(setrlimit(RLIMIT_FSIZE, &before), 0);
  assert_fails(error, SPROF_ERROR_IO, "file");
  assert_fails(sprof_output_commit(output), SPROF_ERROR_IO, "left as it was");
  sprof_output_free(output);
  assert_file_holds("file", "old");
}

static void a_descriptor_is_replaced_unless_it_appends(void **state) {
  (void)state;
  const char *const olds[] = {"", "short", "longer than the profile that takes its place"};
  const int modes[] = {O_RDWR, O_WRONLY, O_WRONLY | O_APPEND};
  for (size_t i = 0; i < LENGTH_OF(olds) * LENGTH_OF(modes); i++) {
    const char *old = olds[i / LENGTH_OF(modes)];
    int mode = modes[i % LENGTH_OF(modes)];
    int fd = open("file", mode | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(write(fd, old, strlen(old)), strlen(old));
    char path[32];
    char expected[128];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", fd);
    (void)snprintf(expected, sizeof expected, "%s%s", mode & O_APPEND ? old : "", text);
    assert_ok(save_text(path));
    assert_file_holds("file", expected);
    assert_int_equal(lseek(fd, 0, SEEK_END), strlen(expected));
    close(fd);
  }
}

static void assert_not_held(int signal_number) {
  sigset_t held;
  assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &held), 0);
  assert_false(sigismember(&held, signal_number));
}

static void outputs_that_overlap_hold_no_signal(void **state) {
  (void)state;
  const char *const names[] = {"first", "second"};
  sprof_output *outputs[2];
  for (size_t i = 0; i < 2; i++) {
    assert_ok(sprof_output_open(names[i], &outputs[i]));
    assert_ok(sprof_output_write(outputs[i], names[i], strlen(names[i])));
    assert_not_held(SIGTERM);
  }
  for (size_t i = 0; i < 2; i++) {
    assert_ok(sprof_output_commit(outputs[i]));
    sprof_output_free(outputs[i]);
    assert_not_held(SIGTERM);
    assert_file_holds(names[i], names[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(a_file_appears_only_at_the_commit),
      IN_SCRATCH(a_replaced_file_keeps_its_mode),
      IN_SCRATCH(links_are_followed_and_kept),
      IN_SCRATCH(the_longest_file_name_can_be_replaced),
      IN_SCRATCH(pipes_and_devices_are_written_in_place),
      IN_SCRATCH(a_failed_write_leaves_the_old_file),
      IN_SCRATCH(a_closed_pipe_is_an_error),
      IN_SCRATCH(a_signal_in_mid_write_leaves_the_old_file),
      IN_SCRATCH(a_terminal_gets_no_control_bytes),
      IN_SCRATCH(a_file_is_not_committed_after_a_failed_write),
      IN_SCRATCH(a_descriptor_is_replaced_unless_it_appends),
      IN_SCRATCH(outputs_that_overlap_hold_no_signal),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
