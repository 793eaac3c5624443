/* JSON through yajl's generator. */
#include "json.h"

#include "cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

struct json {
  yajl_gen generator;
  sprof_output *output;
  sprof_error *error;
  bool indented;
  size_t pending_size;
  char pending[1 << 16];
};

static void flush(json *out) {
  if (!out->error)
    out->error = sprof_output_write(out->output, out->pending, out->pending_size);
  out->pending_size = 0;
}

/* '<' and DEL occur only inside strings, where an escape means the same. */
static void print(void *context, const char *text, size_t size) {
  json *out = context;
  if (size <= sizeof out->pending - out->pending_size && !memchr(text, 0x7F, size) &&
      (out->indented || !memchr(text, '<', size))) {
    memcpy(out->pending + out->pending_size, text, size);
    out->pending_size += size;
    return;
  }
  for (size_t i = 0; i < size; i++) {
    if (sizeof out->pending - out->pending_size < sizeof "\\u003C")
      flush(out);
    if (text[i] == 0x7F || (text[i] == '<' && !out->indented))
      out->pending_size += (size_t)sprintf(out->pending + out->pending_size, "\\u%04X", text[i]);
    else
      out->pending[out->pending_size++] = text[i];
  }
}

static void fail(json *out, int32_t code, const char *cause) {
  if (!out->error)
    out->error = sprof_error_new(code, cause);
}

static void check(json *out, yajl_gen_status status) {
  if (status == yajl_max_depth_exceeded)
    fail(out, SPROF_ERROR_LIMIT, "the data nests too deeply for JSON output");
  else if (status != yajl_gen_status_ok)
    fail(out, SPROF_ERROR_ARGUMENT, "the JSON output is not well formed");
}

sprof_error *json_start(sprof_output *output, bool indented, json **out) {
  *out = calloc(1, sizeof **out);
  yajl_gen generator = *out ? yajl_gen_alloc(NULL) : NULL;
  if (!generator) {
    free(*out);
    *out = NULL;
    return cli_no_memory();
  }
  (*out)->generator = generator;
  (*out)->output = output;
  (*out)->indented = indented;
  yajl_gen_config(generator, yajl_gen_beautify, (int)indented);
  yajl_gen_config(generator, yajl_gen_indent_string, "  ");
  yajl_gen_config(generator, yajl_gen_print_callback, print, *out);
  return NULL;
}

sprof_error *json_finish(json *out) {
  if (!out)
    return NULL;
  flush(out);
  sprof_error *error = out->error;
  yajl_gen_free(out->generator);
  free(out);
  return error;
}

/* yajl's own check of UTF-8 lets surrogates and overlong forms through. */
static void add_string(json *out, const char *text, size_t size) {
  const unsigned char *bytes = (const unsigned char *)text;
  unsigned char seen = 0;
  for (size_t i = 0; i < size; i++)
    seen |= bytes[i];
  if (seen < 0x80) {
    check(out, yajl_gen_string(out->generator, bytes, size));
    return;
  }
  size_t capacity = (3 * size) + 1;
  char *valid = malloc(capacity);
  if (!valid) {
    fail(out, SPROF_ERROR_NO_MEMORY, "out of memory");
    return;
  }
  size = sprof_repair_utf8(text, size, valid, capacity);
  check(out, yajl_gen_string(out->generator, (const unsigned char *)valid, size));
  free(valid);
}

/* Returns whether a value may follow. yajl is left alone once anything has failed. */
static bool add_key(json *out, const char *key) {
  if (key && !out->error)
    add_string(out, key, strlen(key));
  return !out->error;
}

void json_begin_object(json *out, const char *key) {
  if (add_key(out, key))
    check(out, yajl_gen_map_open(out->generator));
}

void json_end_object(json *out) {
  if (!out->error)
    check(out, yajl_gen_map_close(out->generator));
}

void json_begin_array(json *out, const char *key) {
  if (add_key(out, key))
    check(out, yajl_gen_array_open(out->generator));
}

void json_end_array(json *out) {
  if (!out->error)
    check(out, yajl_gen_array_close(out->generator));
}

static void add_digits(json *out, const char *key, const char *digits) {
  if (add_key(out, key))
    check(out, yajl_gen_number(out->generator, digits, strlen(digits)));
}

void json_count(json *out, const char *key, uint64_t value) {
  char digits[24] = "";
  char *start = digits + sizeof digits - 1;
  do
    *--start = (char)('0' + (value % 10));
  while (value /= 10);
  add_digits(out, key, start);
}

void json_number(json *out, const char *key, double value) {
  char digits[32] = "null";
  if (isfinite(value))
    snprintf(digits, sizeof digits, "%.15g", value);
  add_digits(out, key, digits);
}

void json_bool(json *out, const char *key, bool value) {
  if (add_key(out, key))
    check(out, yajl_gen_bool(out->generator, value));
}

void json_text(json *out, const char *key, const char *text) {
  if (!add_key(out, key))
    return;
  if (text)
    add_string(out, text, strlen(text));
  else
    check(out, yajl_gen_null(out->generator));
}

void json_name(json *out, const char *key, sprof_name name) {
  if (!name.text) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, name.guid);
    json_text(out, key, digits);
  } else if (add_key(out, key)) {
    add_string(out, name.text, name.size);
  }
}
