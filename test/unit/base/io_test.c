/* Where profiles come from and go to: paths, descriptors, memory, pipes, devices and links. */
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

static void put_file(const char *path, const char *content) {
  blob_save((blob){(char *)content, strlen(content)}, path);
}

static void assert_file(const char *path, const char *content) {
  assert_same_blob(blob_of_file(path), blob_of(content, strlen(content)));
}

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

/* Frees the reader first, since profiles outlive theirs. */
static void assert_reads(sprof_reader *reader, uint32_t format) {
  sprof_profile *profile;
  assert_ok(sprof_reader_load(reader, NULL, &profile));
  assert_int_equal(sprof_reader_format(reader), format);
  assert_int_equal(sprof_reader_function_count(reader), 1);
  sprof_reader_free(reader);
  assert_text(profile, text);
  sprof_profile_release(profile);
}

static void each_format_travels_by_each_route(void **state) {
  (void)state;
  const uint32_t formats[] = {SPROF_FORMAT_TEXT, SPROF_FORMAT_RAW, SPROF_FORMAT_EXTBINARY};
  sprof_profile *profile = parse(text);
  for (size_t i = 0; i < LENGTH_OF(formats); i++) {
    sprof_write_options options = {.size = sizeof options, .format = formats[i]};
    sprof_reader *reader;
    assert_ok(sprof_profile_save(profile, "file", &options));
    assert_ok(sprof_reader_open("file", NULL, &reader));
    assert_reads(reader, formats[i]);

    blob bytes = encode_with(profile, &options);
    assert_ok(sprof_reader_open_memory(bytes.data, bytes.size, NULL, NULL, &reader));
    assert_reads(reader, formats[i]);
    assert_same_blob(blob_of_file("file"), bytes);

    int ends[2];
    sprof_output *output;
    assert_return_code(pipe(ends), 0);
    assert_ok(sprof_output_open_fd(ends[1], NULL, &output));
    assert_ok(sprof_profile_write(profile, output, &options));
    assert_ok(sprof_output_commit(output));
    sprof_output_free(output);
    assert_return_code(close(ends[1]), 0);
    assert_ok(sprof_reader_open_fd(ends[0], NULL, NULL, &reader));
    assert_reads(reader, formats[i]);
    assert_return_code(close(ends[0]), 0);
  }
  sprof_profile_release(profile);
}

static void a_descriptor_is_read_from_its_position(void **state) {
  (void)state;
  int fd = open("file", O_RDWR | O_CREAT, 0600);
  assert_true(dprintf(fd, "junk!%s", text) > 0);
  assert_int_equal(lseek(fd, 5, SEEK_SET), 5);
  sprof_reader *reader;
  assert_ok(sprof_reader_open_fd(fd, NULL, NULL, &reader));
  assert_return_code(close(fd), 0);
  assert_reads(reader, SPROF_FORMAT_TEXT);
}

static void a_copied_file_may_shrink(void **state) {
  (void)state;
  sprof_profile *profile = parse(text);
  assert_ok(sprof_profile_save(profile, "file", NULL));
  sprof_profile_release(profile);
  sprof_read_options options = {.size = sizeof options, .flags = SPROF_READ_COPY};
  sprof_reader *reader;
  assert_ok(sprof_reader_open("file", &options, &reader));
  assert_return_code(truncate("file", 0), 0);
  assert_reads(reader, SPROF_FORMAT_EXTBINARY);
}

static void the_output_may_be_the_input(void **state) {
  (void)state;
  sprof_profile *profile = parse(text);
  assert_ok(sprof_profile_save(profile, "file", NULL));
  sprof_profile_release(profile);
  assert_ok(sprof_profile_open("file", NULL, NULL, &profile));
  assert_ok(sprof_profile_save(profile, "file", &as_text));
  assert_text(profile, text);
  assert_file("file", text);
  sprof_profile_release(profile);
}

static void errors_name_the_place(void **state) {
  (void)state;
  sprof_profile *profile;
  assert_fails(sprof_profile_open("absent", NULL, NULL, &profile), SPROF_ERROR_IO, "absent");
  assert_fails(sprof_profile_open(".", NULL, NULL, &profile), SPROF_ERROR_IO, "directory");
  assert_fails(save_text("absent/file"), SPROF_ERROR_IO, "absent/file");
  put_file("bad\033", "f:1:1\n 1: 1\n oops\n");
  sprof_error *error = sprof_profile_open("bad\033", NULL, NULL, &profile);
  assert_null(profile);
  assert_string_equal(sprof_error_path(error), "bad\033");
  assert_int_equal(sprof_error_line(error), 3);
  assert_null(sprof_error_section(error));
  assert_int_equal(sprof_error_offset(error), UINT64_MAX);
  assert_non_null(strstr(sprof_error_message(error), sprof_error_cause(error)));
  assert_fails(error, SPROF_ERROR_MALFORMED, "bad\\x1b:3");
  assert_fails(sprof_error_new(SPROF_ERROR_LOSS, "100%s"), SPROF_ERROR_LOSS, "100%s");
}

static void options_are_sized(void **state) {
  (void)state;
  struct {
    sprof_read_options known;
    uint64_t later;
  } options = {.known.size = sizeof options};
  sprof_reader *reader;
  assert_ok(sprof_reader_open_memory(text, strlen(text), NULL, &options.known, &reader));
  sprof_reader_free(reader);
  options.later = 1;
  assert_fails(sprof_reader_open_memory(text, strlen(text), NULL, &options.known, &reader),
               SPROF_ERROR_UNSUPPORTED, "option");
  assert_null(reader);
}

static void a_file_appears_only_at_the_commit(void **state) {
  (void)state;
  put_file("file", "old");
  for (int commit = 0; commit < 2; commit++) {
    sprof_output *output;
    assert_ok(sprof_output_open("file", &output));
    assert_ok(sprof_output_write(output, "new", 3));
    assert_file("file", "old");
    if (commit)
      assert_ok(sprof_output_commit(output));
    sprof_output_free(output);
    assert_file("file", commit ? "new" : "old");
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
    assert_file("folder/target", text);
    put_file("folder/target", "old");
  }
  assert_return_code(symlink("loop", "loop"), 0);
  assert_fails(save_text("loop"), SPROF_ERROR_IO, "loop");
}

static void the_longest_file_name_can_be_replaced(void **state) {
  (void)state;
  char name[256] = {0};
  memset(name, 'n', sizeof name - 1);
  put_file(name, "old");
  assert_ok(save_text(name));
  assert_file(name, text);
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

static void a_failed_write_leaves_the_old_file(void **state) {
  (void)state;
  put_file("file", "old");
  struct rlimit before;
  assert_return_code(getrlimit(RLIMIT_FSIZE, &before), 0);
  assert_ptr_not_equal(signal(SIGXFSZ, SIG_IGN), SIG_ERR);
  assert_return_code(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, before.rlim_max}), 0);
  sprof_error *error = save_text("file");
  assert_return_code(setrlimit(RLIMIT_FSIZE, &before), 0);
  assert_fails(error, SPROF_ERROR_IO, "file");
  assert_file("file", "old");
  assert_file_count(1);
}

static void a_closed_pipe_is_an_error(void **state) {
  (void)state;
  int ends[2];
  assert_return_code(pipe(ends), 0);
  close(ends[0]);
  assert_ptr_not_equal(signal(SIGPIPE, SIG_IGN), SIG_ERR);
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
  put_file("file", "old");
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
    assert_file("file", "old");
    if (signals[i] != SIGKILL)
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

static void escaping_works_like_snprintf(void **state) {
  (void)state;
  char out[16];
  assert_int_equal(sprof_escape("a\n\xff\xc3\xa9", 5, out, sizeof out), 11);
  assert_string_equal(out, "a\\x0a\\xff\xc3\xa9");
  assert_int_equal(sprof_escape("abcdef", 6, out, 4), 6);
  assert_string_equal(out, "abc");
  assert_int_equal(sprof_escape("\x7f", 1, NULL, 0), 4);
}

/* A control byte in front turns the fast path off, and adds four bytes to the result. */
static void escaping_ascii_equals_the_plain_path(void **state) {
  (void)state;
  enum { SIZE = 5, ADDED = 4, ROOM = 16 };
  for (uint32_t round = 0; round < 256 * SIZE; round++) {
    char name[] = "\001a ~\xc3\xa9";
    name[1 + round % SIZE] = (char)(round / SIZE);
    for (size_t capacity = 1; capacity <= ROOM; capacity++) {
      char fast[ROOM + 1] = {0};
      char plain[ADDED + ROOM + 1] = {0};
      assert_int_equal(sprof_escape(name + 1, SIZE, fast, capacity) + ADDED,
                       sprof_escape(name, SIZE + 1, plain, capacity + ADDED));
      assert_memory_equal(fast, plain + ADDED, sizeof fast);
    }
  }
}

static void lists_read_as_people_save_them(void **state) {
  (void)state;
  put_file("list", "\xef\xbb\xbf one \r\n\r\n \t\n# note\n\ttwo words");
  for (size_t comments = 0; comments < 2; comments++) {
    sprof_list *list;
    assert_ok(sprof_list_read("list", comments, &list));
    assert_int_equal(sprof_list_count(list), 3 - comments);
    assert_string_equal(sprof_list_item(list, 0), "one");
    assert_string_equal(sprof_list_item(list, 2 - comments), "two words");
    assert_int_equal(sprof_list_line(list, 2 - comments), 5);
    sprof_list_free(list);
  }
}

#define IN_SCRATCH(test)                                                                           \
  cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(each_format_travels_by_each_route),
      IN_SCRATCH(a_descriptor_is_read_from_its_position),
      IN_SCRATCH(a_copied_file_may_shrink),
      IN_SCRATCH(the_output_may_be_the_input),
      IN_SCRATCH(errors_name_the_place),
      IN_SCRATCH(options_are_sized),
      IN_SCRATCH(a_file_appears_only_at_the_commit),
      IN_SCRATCH(a_replaced_file_keeps_its_mode),
      IN_SCRATCH(links_are_followed_and_kept),
      IN_SCRATCH(the_longest_file_name_can_be_replaced),
      IN_SCRATCH(pipes_and_devices_are_written_in_place),
      IN_SCRATCH(a_failed_write_leaves_the_old_file),
      IN_SCRATCH(a_closed_pipe_is_an_error),
      IN_SCRATCH(a_signal_in_mid_write_leaves_the_old_file),
      IN_SCRATCH(a_terminal_gets_no_control_bytes),
      IN_SCRATCH(escaping_works_like_snprintf),
      IN_SCRATCH(escaping_ascii_equals_the_plain_path),
      IN_SCRATCH(lists_read_as_people_save_them),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
