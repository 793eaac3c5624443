/* Printing a list of functions by samples. */
#include "ranking.h"

#include "demangle.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

double percent_of(uint64_t part, uint64_t whole) {
  return whole ? (double)(100 * (long double)part / (long double)whole) : 0;
}

double shown_percent(uint64_t part, uint64_t whole) {
  return part < whole && percent_of(part, whole) > 99.99 ? 99.99 : percent_of(part, whole);
}

static uint64_t limit(const ranking_settings *settings) {
  enum { TOP_OF_TEXT = 30 };
  if (settings->top == UINT64_MAX && !settings->json)
    return TOP_OF_TEXT;
  return settings->top ? settings->top : UINT64_MAX;
}

bool ranking_lists(const ranking_settings *settings, size_t index) {
  return index < limit(settings);
}

void ranking_print_name(const ranking_settings *settings, sprof_name name) {
  cli_print_name(settings->demangle ? demangle(name) : name);
}

void ranking_print_start(const ranking_settings *settings, const ranking_row *row, uint64_t total) {
  printf("%12" PRIu64 " %6.2f%%  %-18s  ", row->samples, shown_percent(row->samples, total),
         row->kind);
  ranking_print_name(settings, row->name);
}

/* The detail is escaped already, and has each name as a word of its own. */
void ranking_print_detail(const ranking_settings *settings, const char *detail) {
  fputs(*detail ? ": " : "", stdout);
  for (size_t size; *detail; detail += size) {
    size = strcspn(detail + 1, "; ") + 1;
    size_t blank = *detail == ' ';
    sprof_name word = {detail + blank, size - blank, 0};
    sprof_name plain = settings->demangle ? demangle(word) : word;
    fwrite(detail, 1, plain.text == word.text ? size : blank, stdout);
    if (plain.text != word.text)
      cli_print_name(plain);
  }
  putchar('\n');
}

void ranking_print_end(const ranking_settings *settings, size_t count) {
  if (count > limit(settings))
    printf("and %" PRIu64 " more; --top=0 lists them all\n", count - limit(settings));
}

void ranking_put_name(json *out, const ranking_settings *settings, const char *key,
                      const char *demangled_key, sprof_name name) {
  json_name(out, key, name);
  if (settings->demangle)
    json_name(out, demangled_key, demangle(name));
}

sprof_error *ranking_print_json(void (*put)(json *out, const void *context), const void *context) {
  sprof_output *output;
  json *out;
  sprof_error *error = sprof_output_open("-", &output);
  if (!error && !(error = json_start(output, true, &out))) {
    put(out, context);
    error = json_finish(out);
  }
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}
