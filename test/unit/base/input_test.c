/* Where profiles come from: paths, descriptors, memory and pipes. */
#include "testing.h"

#include <fcntl.h>
#include <unistd.h>

static const char text[] = "f:7:1\n 1: 5 g:5\n 2.3: g:2\n  0: 2\n";
static const sprof_write_options as_text = {.size = sizeof as_text, .format = SPROF_FORMAT_TEXT};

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
  assert_file_holds("file", text);
  sprof_profile_release(profile);
}

static void lists_read_as_people_save_them(void **state) {
  (void)state;
  save_string("list", "\xef\xbb\xbf one \r\n\r\n \t\n# note\n\ttwo words");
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

static void a_file_that_cannot_be_mapped_is_read(void **state) {
  (void)state;
  static const char path[] = "/sys/devices/system/cpu/possible";
  if (access(path, R_OK))
    skip_because("there is no /sys");
  sprof_list *list;
  assert_ok(sprof_list_read(path, false, &list));
  assert_int_equal(sprof_list_item(list, 0)[0], '0');
  sprof_list_free(list);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(each_format_travels_by_each_route),
      IN_SCRATCH(a_descriptor_is_read_from_its_position),
      IN_SCRATCH(a_copied_file_may_shrink),
      IN_SCRATCH(the_output_may_be_the_input),
      IN_SCRATCH(lists_read_as_people_save_them),
      IN_SCRATCH(a_file_that_cannot_be_mapped_is_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
