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

/* The size of the UTF-8 character at `text`, or 0 if there is none. yajl's own check lets
 * surrogates and overlong forms through. */
static size_t character_size(const unsigned char *text, size_t size) {
  if (text[0] < 0x80)
    return 1;
  size_t wanted = 2U + (text[0] >= 0xE0) + (text[0] >= 0xF0);
  if (text[0] < 0xC2 || text[0] > 0xF4 || wanted > size)
    return 0;
  uint32_t code = text[0] & (0x7FU >> wanted);
  for (size_t i = 1; i < wanted; i++) {
    if ((text[i] & 0xC0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3FU);
  }
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < least[wanted] || code > 0x10FFFF || is_surrogate ? 0 : wanted;
}

static void add_string(json *out, const char *text, size_t size) {
  static const unsigned char replacement[] = {0xEF, 0xBF, 0xBD};
  const unsigned char *bytes = (const unsigned char *)text;
  unsigned char seen = 0;
  for (size_t i = 0; i < size; i++)
    seen |= bytes[i];
  if (seen < 0x80) {
    check(out, yajl_gen_string(out->generator, bytes, size));
    return;
  }
  unsigned char *valid = malloc((size * sizeof replacement) + 1);
  if (!valid) {
    fail(out, SPROF_ERROR_NO_MEMORY, "out of memory");
    return;
  }
  unsigned char *end = valid;
  for (size_t i = 0; i < size;) {
    size_t taken = character_size(bytes + i, size - i);
    end = taken ? mempcpy(end, bytes + i, taken) : mempcpy(end, replacement, sizeof replacement);
    i += taken ? taken : 1;
  }
  check(out, yajl_gen_string(out->generator, valid, (size_t)(end - valid)));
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

/* Writes backwards from `end`, with zeros in front up to `width`, and returns the start. */
static char *put_decimal(char *end, uint64_t value, uint32_t width) {
  for (uint32_t i = 0; value || i < width; i++, value /= 10)
    *--end = (char)('0' + (value % 10));
  return end;
}

void json_count(json *out, const char *key, uint64_t value) {
  char digits[24] = "";
  add_digits(out, key, put_decimal(digits + sizeof digits - 1, value, 1));
}

enum { PRECISION = 15, MANTISSA_BITS = 53 };

/* The 15 digits of a value from 1e-15 up to 0.5, rounded to even, and how many places after the
 * point the first one stands. The mantissa times 5^30 fits in 128 bits, so this is exact. */
static uint64_t significant_digits(double value, uint32_t *place) {
  static const uint64_t least = UINT64_C(100000000000000);
  int exponent = 0;
  __uint128_t scaled = (uint64_t)(frexp(value, &exponent) * 0x1p53);
  scaled *= UINT64_C(30517578125); /* 5^15 */
  int shift = MANTISSA_BITS - PRECISION - exponent;
  for (*place = 1; scaled >> shift < least; ++*place, shift--)
    scaled *= 5;
  uint64_t odd = (uint64_t)(scaled >> shift) & 1;
  uint64_t digits = (uint64_t)((scaled + ((__uint128_t)1 << (shift - 1)) - 1 + odd) >> shift);
  if (digits < least * 10)
    return digits;
  --*place;
  return least;
}

/* As "%.15g" would, several times as fast. Shares are most of a large diff. */
static const char *put_fraction(char *end, double value) {
  uint32_t place = 0;
  uint64_t digits = significant_digits(fabs(value), &place);
  uint32_t decimals = PRECISION - 1;
  for (; digits % 10 == 0; digits /= 10)
    decimals--;
  if (place > 4) {
    end = put_decimal(end, place, 2);
    *--end = '-';
    *--end = 'e';
  } else {
    decimals += place;
  }
  char *start = put_decimal(end, digits, decimals + 1);
  if (decimals) {
    start--;
    start[0] = start[1];
    start[1] = '.';
  }
  if (value < 0)
    *--start = '-';
  return start;
}

void json_number(json *out, const char *key, double value) {
  char digits[32] = "null";
  if (fabs(value) >= 1e-15 && fabs(value) < 0.5) {
    add_digits(out, key, put_fraction(digits + sizeof digits - 1, value));
    return;
  }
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
