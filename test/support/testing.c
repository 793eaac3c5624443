/* Short ways between profiles and bytes. */
#include "testing.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

void assert_ok_at(sprof_error *error, const char *file, int line) {
  if (!error)
    return;
  print_error("unexpected error: %s\n", sprof_error_message(error));
  sprof_error_free(error);
  _fail(file, line);
}

void assert_fails_at(sprof_error *error, int32_t code, const char *text, const char *file,
                     int line) {
  bool expected =
      error && sprof_error_code(error) == code && strstr(sprof_error_message(error), text);
  if (!expected)
    print_error("expected error %d with '%s', but got %d: %s\n", code, text,
                error ? sprof_error_code(error) : 0, error ? sprof_error_message(error) : "none");
  sprof_error_free(error);
  if (!expected)
    _fail(file, line);
}

void assert_text_at(const sprof_profile *profile, const char *text, const char *file, int line) {
  blob actual = encode(profile, SPROF_FORMAT_TEXT, 0);
  _assert_string_equal(actual.data, text, file, line);
  free(actual.data);
}

void assert_name_at(sprof_name name, const char *text, const char *file, int line) {
  blob actual = name.text ? blob_of(name.text, name.size) : blob_of("<GUID>", strlen("<GUID>"));
  _assert_string_equal(actual.data, text, file, line);
  free(actual.data);
}

void assert_same_blob_at(blob actual, blob expected, const char *file, int line) {
  size_t at = 0;
  while (at < actual.size && at < expected.size && actual.data[at] == expected.data[at])
    at++;
  bool same = at == actual.size && at == expected.size;
  if (!same)
    print_error("%zu and %zu bytes differ from offset %zu:\n'%.80s'\n'%.80s'\n", actual.size,
                expected.size, at, actual.data + at, expected.data + at);
  free(actual.data);
  free(expected.data);
  if (!same)
    _fail(file, line);
}

blob blob_of(const void *bytes, size_t size) {
  blob copy = {calloc(size + 1, 1), size};
  assert_non_null(copy.data);
  if (copy.data && size)
    memcpy(copy.data, bytes, size);
  return copy;
}

blob blob_of_output(sprof_output *output) {
  size_t size;
  const void *bytes = sprof_output_bytes(output, &size);
  blob copy = blob_of(bytes, size);
  sprof_output_free(output);
  return copy;
}

blob blob_of_file(const char *path) {
  struct stat status;
  assert_return_code(stat(path, &status), 0);
  blob bytes = {calloc((size_t)status.st_size + 1, 1), (size_t)status.st_size};
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  assert_int_equal(fread(bytes.data, 1, bytes.size, file), bytes.size);
  assert_int_equal(fclose(file), 0);
  return bytes;
}

void blob_save(blob bytes, const char *path) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
  assert_int_equal(fclose(file), 0);
}

blob encode_with(const sprof_profile *profile, const sprof_write_options *options) {
  sprof_output *output;
  assert_ok(sprof_output_open_memory(&output));
  assert_ok(sprof_profile_write(profile, output, options));
  return blob_of_output(output);
}

blob encode(const sprof_profile *profile, uint32_t format, uint32_t flags) {
  sprof_write_options options = {.size = sizeof options, .format = format, .flags = flags};
  return encode_with(profile, &options);
}

sprof_error *try_decode(blob bytes, const sprof_host *host, const sprof_selection *selection,
                        sprof_profile **out) {
  sprof_read_options options = {.size = sizeof options, .host = host, .flags = SPROF_READ_COPY};
  sprof_reader *reader;
  *out = NULL;
  sprof_error *error = sprof_reader_open_memory(bytes.data, bytes.size, NULL, &options, &reader);
  if (!error)
    error = sprof_reader_load(reader, selection, out);
  sprof_reader_free(reader);
  return error;
}

sprof_profile *decode(blob bytes, const sprof_selection *selection) {
  sprof_profile *profile;
  assert_ok(try_decode(bytes, NULL, selection, &profile));
  return profile;
}

sprof_profile *parse(const char *text) { return decode((blob){(char *)text, strlen(text)}, NULL); }

sprof_profile *recode(const sprof_profile *profile, uint32_t format, uint32_t flags) {
  blob bytes = encode(profile, format, flags);
  sprof_profile *copy = decode(bytes, NULL);
  free(bytes.data);
  return copy;
}

sprof_symbols *symbols_of(const char *name, ...) {
  sprof_symbols *symbols;
  assert_ok(sprof_symbols_new(&symbols));
  va_list names;
  va_start(names, name);
  for (; name; name = va_arg(names, const char *))
    assert_ok(sprof_symbols_add(symbols, &(sprof_symbol){.name = sprof_name_of(name)}));
  va_end(names);
  return symbols;
}

sprof_name guid_name(const char *text) {
  return (sprof_name){NULL, 0, sprof_name_guid(sprof_name_of(text))};
}

void save_string(const char *path, const char *content) {
  blob_save((blob){(char *)content, strlen(content)}, path);
}

int enter_scratch_folder(void **state) {
  char folder[] = P_tmpdir "/sampleprof-test-XXXXXX";
  if (!mkdtemp(folder) || chdir(folder) != 0)
    return -1;
  *state = strdup(folder);
  return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status;
  (void)kind;
  (void)place;
  return remove(path);
}

int leave_scratch_folder(void **state) {
  enum { OPEN_FOLDERS = 8 };
  int failed = chdir("/") != 0 || nftw(*state, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
  free(*state);
  return -failed;
}
