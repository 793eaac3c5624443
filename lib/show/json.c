/* Functions and places as JSON, in LLVM's layout and escapes, which no library reproduces. */
#include "show/show.h"

#include "base/escape.h"
#include "base/io/parallel_write.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STEP = 2 };

static bool is_plain(uint8_t byte) {
  return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

static size_t plain_prefix(const uint8_t *text, size_t size) {
  const uint64_t ones = UINT64_MAX / 0xff;
  size_t length = 0;
  for (; size - length >= sizeof(uint64_t); length += sizeof(uint64_t)) {
    /* Without a top bit in the word, only a byte below what is taken from it gets one. */
    uint64_t word = sprof_load64(text + length);
    uint64_t tops =
        word | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    if (tops & ones * 0x80)
      break;
  }
  while (length < size && is_plain(text[length]))
    length++;
  return length;
}

/* Writes the character at `at`, which is not plain, and returns how many bytes it took. */
static size_t put_special(sprof_buffer *out, const uint8_t *at, size_t left) {
  static const char short_escapes[0x80] = {
      ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
  if (*at < 0x80) {
    if (short_escapes[*at])
      sprof_put_format(out, "\\%c", short_escapes[*at]);
    else
      sprof_put_format(out, "\\u%04x", *at);
    return 1;
  }
  bool valid;
  size_t length = sprof_utf8_length(at, left, &valid);
  if (valid)
    sprof_put(out, at, length);
  else
    sprof_put_text(out, "\xef\xbf\xbd");
  return length;
}

static void put_string(sprof_buffer *out, sprof_name name) {
  sprof_put_byte(out, '"');
  if (!name.text)
    sprof_put_decimal(out, name.guid);
  const uint8_t *text = (const uint8_t *)name.text;
  for (size_t done = 0; text && done < name.size;) {
    size_t plain = plain_prefix(text + done, name.size - done);
    sprof_put(out, text + done, plain);
    done += plain;
    if (done < name.size)
      done += put_special(out, text + done, name.size - done);
  }
  sprof_put_byte(out, '"');
}

typedef struct printer {
  sprof_buffer *out;
  const sprof_function *function;
  size_t indent;
  bool first; /* nothing is in the innermost array or object yet */
} printer;

/* Starts a line, after a comma if one is due, with `text`. Inlined, its size is a constant. */
SPROF_INLINE void put_item(printer *json, const char *text) {
  size_t size = strlen(text);
  uint8_t *at = sprof_buffer_reserve(json->out, json->indent + size + 2);
  if (!at)
    return;
  *at = ',';
  at += !json->first;
  *at++ = '\n';
  memset(at, ' ', json->indent);
  memcpy(at + json->indent, text, size); /* NOLINT(bugprone-not-null-terminated-result) */
  sprof_buffer_commit(json->out, at + json->indent + size);
  json->first = false;
}

SPROF_INLINE void begin(printer *json, const char *text) {
  put_item(json, text);
  json->indent += STEP;
  json->first = true;
}

SPROF_INLINE void end(printer *json, const char *bracket) {
  json->indent -= STEP;
  json->first = true;
  put_item(json, bracket);
}

SPROF_INLINE void put_number(printer *json, const char *key, uint64_t value) {
  put_item(json, key);
  sprof_put_decimal(json->out, value);
}

SPROF_INLINE void put_name(printer *json, const char *key, uint32_t name) {
  put_item(json, key);
  put_string(json->out, sprof_names_at(&json->function->profile->names, name));
}

static void begin_location(printer *json, sprof_location location) {
  begin(json, "{");
  put_number(json, "\"line\": ", location.line);
  if (location.discriminator)
    put_number(json, "\"discriminator\": ", location.discriminator);
}

static sprof_error *put_line(printer *json, const sprof_line *line) {
  begin_location(json, line->location);
  put_number(json, "\"samples\": ", line->count);
  if (line->target_count) {
    begin(json, "\"calls\": [");
    for (uint32_t i = 0; i < line->target_count; i++) {
      const sprof_target *target = &json->function->targets.items[line->first_target + i];
      begin(json, "{");
      put_name(json, "\"function\": ", target->name);
      put_number(json, "\"samples\": ", target->count);
      end(json, "}");
      SPROF_TRY(sprof_chunk_spill(json->out));
    }
    end(json, "]");
  }
  end(json, "}");
  return sprof_chunk_spill(json->out);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SPROF_MAX_INLINE_DEPTH */
static sprof_error *put_frame(printer *json, uint32_t index) {
  const sprof_frame *frames = json->function->frames.items;
  const sprof_frame *frame = &frames[index];
  begin(json, "{");
  put_name(json, "\"name\": ", frame->name);
  put_number(json, "\"total\": ", frame->total);
  if (index == 0)
    put_number(json, "\"head\": ", json->function->head);
  if (frame->line_count) {
    begin(json, "\"body\": [");
    for (uint32_t i = 0; i < frame->line_count; i++)
      SPROF_TRY(put_line(json, &json->function->lines.items[frame->first_line + i]));
    end(json, "]");
  }
  if (frame->inlinee_count) {
    begin(json, "\"callsites\": [");
    for (uint32_t i = index + 1; i < frame->end; i = frames[i].end) {
      begin_location(json, frames[i].site);
      begin(json, "\"samples\": [");
      SPROF_TRY(sprof_chunk_spill(json->out));
      SPROF_TRY(put_frame(json, i));
      end(json, "]");
      end(json, "}");
    }
    end(json, "]");
  }
  end(json, "}");
  return sprof_chunk_spill(json->out);
}

static sprof_error *put_function(void *context, uint32_t index, sprof_function *function,
                                 sprof_buffer *out) {
  (void)context;
  printer json = {.out = out, .function = function, .indent = STEP, .first = index == 0};
  return put_frame(&json, 0);
}

sprof_error *sprof_show_json(const sprof_profile *profile, const sprof_host *host,
                             sprof_output *output) {
  const char *closing = profile->entry_count ? "\n]\n" : "]\n";
  SPROF_TRY(sprof_output_write(output, "[", 1));
  SPROF_TRY(sprof_profile_print(profile, host, put_function, NULL, output));
  return sprof_output_write(output, closing, strlen(closing));
}

static void put_path(printer *json, const sprof_place_path *path, bool ends_in_line,
                     uint32_t flags) {
  begin(json, "\"path\": [");
  for (size_t i = 0; i < path->count; i++) {
    sprof_location site = path->items[i].site;
    begin(json, "{");
    put_item(json, "\"name\": ");
    put_string(json->out, path->items[i].name);
    if (i + 1 < path->count || ends_in_line) {
      put_number(json, "\"line\": ", site.line);
      put_number(json, "\"discriminator\": ", site.discriminator);
      put_item(json, "\"offset\": ");
      sprof_put_format(json->out, "%" PRId64, sprof_location_offset(site, flags));
    }
    end(json, "}");
  }
  end(json, "]");
}

sprof_error *sprof_show_places_json(const sprof_profile *profile, const sprof_places *places,
                                    sprof_output *output) {
  sprof_buffer text = {0};
  sprof_place_path path = {0};
  sprof_error *error = NULL;
  printer json = {.out = &text, .indent = STEP, .first = true};
  sprof_put_byte(&text, '{');
  put_number(&json, "\"count\": ", places->count);
  put_number(&json, "\"hosts\": ", places->host_count);
  put_number(&json, "\"samples\": ", places->samples);
  if (!places->of_lines)
    put_number(&json, "\"own_samples\": ", places->own_samples);
  put_number(&json, "\"all_samples\": ", places->all_samples);
  begin(&json, "\"places\": [");
  for (size_t i = 0; !error && i < places->rows.count; i++) {
    text.failed |= !sprof_places_path(places, profile, i, &path);
    begin(&json, "{");
    put_number(&json, "\"samples\": ", ~places->rows.items[i].key);
    put_path(&json, &path, places->of_lines, profile->flags);
    end(&json, "}");
    error = sprof_show_spill(&text, output);
  }
  end(&json, "]");
  end(&json, "}\n");
  free(path.items);
  return sprof_show_finish(&text, error, output);
}
