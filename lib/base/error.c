/* Errors, warnings and sized options. */
#include "base/error.h"

#include "base/bytes.h"
#include "base/printf.h"

#include <errno.h>
#include <inttypes.h>
#include <sampleprof/io.h>
#include <stdio.h>
#include <stdlib.h>

/* One block: the struct, and then its cause, path and message. */
struct sprof_error {
  int32_t code;
  bool is_static; /* a mark, since an add-on library has an out-of-memory error of its own */
  uint64_t line;
  uint64_t offset;
  const char *section;
  const char *path;
  const char *cause;
  const char *message;
};

enum { CAUSE_MAX = 2048, PLACE_MAX = 160 };

static const sprof_error no_memory = {.code = SPROF_ERROR_NO_MEMORY,
                                      .is_static = true,
                                      .offset = UINT64_MAX,
                                      .cause = "out of memory",
                                      .message = "out of memory"};

const char *sprof_version(void) { return SPROF_VERSION; }

sprof_error *sprof_no_memory(void) { return (sprof_error *)&no_memory; }

/* What stands between the path and the cause. */
static void describe_place(const sprof_error *parts, char place[PLACE_MAX]) {
  const char *gap = parts->path ? ": " : "";
  if (parts->line)
    (void)snprintf(place, PLACE_MAX, "%s%" PRIu64 ": ", parts->path ? ":" : "line ", parts->line);
  else if (parts->section && parts->offset != UINT64_MAX)
    (void)snprintf(place, PLACE_MAX, "%s%s, offset %" PRIu64 ": ", gap, parts->section,
                   parts->offset);
  else if (parts->section)
    (void)snprintf(place, PLACE_MAX, "%s%s: ", gap, parts->section);
  else if (parts->offset != UINT64_MAX)
    (void)snprintf(place, PLACE_MAX, "%soffset %" PRIu64 ": ", gap, parts->offset);
  else
    (void)snprintf(place, PLACE_MAX, "%s", gap);
}

static sprof_error *assemble(const sprof_error *parts) {
  char place[PLACE_MAX];
  describe_place(parts, place);
  const char *path = parts->path ? parts->path : "";
  const char *pieces[] = {path, place, parts->cause};
  size_t room = 1;
  for (size_t i = 0; i < 3; i++)
    room += sprof_escape(pieces[i], strlen(pieces[i]), NULL, 0);

  sprof_error *error = malloc(sizeof *error + strlen(parts->cause) + strlen(path) + 2 + room);
  if (!error)
    return sprof_no_memory();
  *error = *parts;
  error->is_static = false;
  char *at = (char *)(error + 1);
  error->cause = at;
  at = stpcpy(at, parts->cause) + 1;
  error->path = parts->path ? at : NULL;
  at = stpcpy(at, path) + 1;
  error->message = at;
  for (size_t i = 0, used = 0; i < 3; i++)
    used += sprof_escape(pieces[i], strlen(pieces[i]), at + used, room - used);
  return error;
}

sprof_error *sprof_error_new(int32_t code, const char *cause) {
  return assemble(&(sprof_error){.code = cause ? code : SPROF_ERROR_ARGUMENT,
                                 .offset = UINT64_MAX,
                                 .cause = cause ? cause : "the cause of an error is NULL"});
}

sprof_error *sprof_fail_va(int32_t code, const char *format, va_list arguments) {
  char cause[CAUSE_MAX];
  sprof_vsnprintf(cause, sizeof cause, format, arguments);
  return sprof_error_new(code, cause);
}

sprof_error *sprof_fail(int32_t code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  sprof_error *error = sprof_fail_va(code, format, arguments);
  va_end(arguments);
  return error;
}

sprof_error *sprof_fail_errno(const char *path, const char *action) {
  int32_t code = errno == ENOMEM ? SPROF_ERROR_NO_MEMORY : SPROF_ERROR_IO;
  return sprof_error_in_file(sprof_fail(code, "cannot %s: %s", action, strerror(errno)), path);
}

static sprof_error *replace(sprof_error *error, const sprof_error *parts) {
  sprof_error *replacement = assemble(parts);
  sprof_error_free(error);
  return replacement;
}

sprof_error *sprof_error_in_file(sprof_error *error, const char *path) {
  if (!error || error->path || !path)
    return error;
  sprof_error parts = *error;
  parts.path = path;
  return replace(error, &parts);
}

sprof_error *sprof_error_at_line(sprof_error *error, uint64_t line) {
  if (!error || error->line)
    return error;
  sprof_error parts = *error;
  parts.line = line;
  return replace(error, &parts);
}

sprof_error *sprof_error_at_offset(sprof_error *error, const char *section, uint64_t offset) {
  if (!error || error->section || error->offset != UINT64_MAX)
    return error;
  sprof_error parts = *error;
  parts.section = section;
  parts.offset = offset;
  return replace(error, &parts);
}

void sprof_error_free(sprof_error *error) {
  if (error && !error->is_static)
    free(error);
}

int32_t sprof_error_code(const sprof_error *error) { return error->code; }
const char *sprof_error_message(const sprof_error *error) { return error->message; }
const char *sprof_error_cause(const sprof_error *error) { return error->cause; }
const char *sprof_error_path(const sprof_error *error) { return error->path; }
const char *sprof_error_section(const sprof_error *error) { return error->section; }
uint64_t sprof_error_offset(const sprof_error *error) { return error->offset; }
uint64_t sprof_error_line(const sprof_error *error) { return error->line; }

sprof_host sprof_host_copy(const sprof_host *host) {
  const size_t first_version = offsetof(sprof_host, context) + sizeof host->context;
  sprof_host known = {0};
  if (host)
    memcpy(&known, host, (size_t)sprof_min(host->size ? host->size : first_version, sizeof known));
  known.size = sizeof known;
  return known;
}

sprof_error *sprof_warn(const sprof_host *host, sprof_error *warning) {
  sprof_host known = sprof_host_copy(host);
  if (warning->code == SPROF_ERROR_NO_MEMORY ||
      (known.on_warning && !known.on_warning(known.context, warning)))
    return warning;
  sprof_error_free(warning);
  return NULL;
}

void sprof_progress(const sprof_host *host, const char *stage, uint64_t done, uint64_t total) {
  sprof_host known = sprof_host_copy(host);
  if (known.on_progress)
    known.on_progress(known.context, stage, done, total);
}

uint32_t sprof_host_threads(const sprof_host *host) {
  return (uint32_t)sprof_min(sprof_max(sprof_host_copy(host).threads, 1), SPROF_MAX_THREADS);
}

sprof_error *sprof_options_copy(void *copy, size_t size, const void *options) {
  memset(copy, 0, size);
  if (options) {
    size_t given;
    memcpy(&given, options, sizeof given);
    if (given < sizeof given)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "the `size` field of an options struct is not set");
    for (size_t i = size; i < given; i++)
      if (((const uint8_t *)options)[i])
        return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                          "an option is set that sampleprof " SPROF_VERSION " does not have");
    memcpy(copy, options, (size_t)sprof_min(given, size));
  }
  memcpy(copy, &size, sizeof size);
  return NULL;
}

sprof_error *sprof_check_flags(uint64_t flags, uint64_t known, const char *what) {
  if (!(flags & ~known))
    return NULL;
  return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                    "sampleprof " SPROF_VERSION " does not have the %s flags 0x%" PRIx64, what,
                    flags & ~known);
}

sprof_label sprof_label_of(sprof_name name) {
  sprof_label label;
  size_t most = sizeof label.text - sizeof "...";
  if (name.text)
    (void)snprintf(label.text, sizeof label.text, "%.*s%s", (int)sprof_min(name.size, most),
                   name.text, name.size > most ? "..." : "");
  else
    (void)snprintf(label.text, sizeof label.text, "%" PRIu64, name.guid);
  return label;
}
