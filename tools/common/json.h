/* JSON for the tools, through yajl. Counts stay exact, and any bytes make a valid string. */
#ifndef SPROF_TOOLS_JSON_H
#define SPROF_TOOLS_JSON_H

#include <sampleprof/sampleprof.h>

/* Keeps its first error for json_finish(). */
typedef struct json json;

/* Indented for people, or else compact and with '<' escaped, so that it is safe inside HTML. */
sprof_error *json_start(sprof_output *output, bool indented, json **out);
/* Flushes and frees the generator. The caller commits the output. */
sprof_error *json_finish(json *out);

/* `key` is the member's name inside an object, and NULL anywhere else. */
void json_begin_object(json *out, const char *key);
void json_end_object(json *out);
void json_begin_array(json *out, const char *key);
void json_end_array(json *out);
void json_count(json *out, const char *key, uint64_t value);
void json_number(json *out, const char *key, double value);
void json_bool(json *out, const char *key, bool value);
/* NULL text is null. Invalid UTF-8 becomes U+FFFD. */
void json_text(json *out, const char *key, const char *text);
/* A string in either case: the name, or its GUID in decimal. */
void json_name(json *out, const char *key, sprof_name name);

#endif
