/* What diff, overlap, bisect and report share: the words and the JSON for what changed. */
#ifndef SPROF_TOOLS_CHANGES_H
#define SPROF_TOOLS_CHANGES_H

#include "cli.h"
#include "json.h"
#include "profile_pair.h"

/* Appends the JSON that `add` generates. */
sprof_error *write_json(sprof_output *output, bool indented,
                        sprof_error *(*add)(json *out, const void *context), const void *context);

/* The same, indented, as the whole of the file at `path`. */
sprof_error *save_json(const char *path, sprof_error *(*add)(json *out, const void *context),
                       const void *context);

void json_flags(json *out, const char *key, uint32_t flags);
/* The members "line", "discriminator" and "offset", in a profile with these flags. */
void json_location(json *out, sprof_location location, uint32_t flags);

uint64_t threshold_of(const sprof_diff *diff, uint32_t side, uint32_t cutoff);
/* Each prints one line, if there is such a change. */
void print_flag_change(const sprof_diff_side *before, const sprof_diff_side *after);
void print_symbol_change(const sprof_diff_side *before, const sprof_diff_side *after);

const char *change_word(const sprof_change *change);
sprof_name name_to_show(sprof_name name, bool demangled);
/* The flags of both profiles that were compared. */
uint32_t compared_flags(const sprof_diff *diff);
/* "OFFSET", or "OFFSET.DISCRIMINATOR". */
void print_location(const sprof_diff *diff, sprof_location location);
/* The function's name, or its context as "main:3 @ f". */
void print_change_name(const sprof_diff *diff, size_t index, bool demangled);

#endif
