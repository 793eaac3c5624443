/* What diff, bisect and report share: reading two profiles, and the words for their changes. */
#ifndef SPROF_TOOLS_CHANGES_H
#define SPROF_TOOLS_CHANGES_H

#include "cli.h"
#include "json.h"

/* Fails if both paths are standard input. */
sprof_error *check_two_paths(const char *first, const char *second);
/* `read_flags` are SPROF_READ_*. */
sprof_error *open_diff(const char *old_path, const char *new_path, uint32_t read_flags,
                       sprof_diff **out);

/* Appends the JSON that `add` generates. */
sprof_error *write_json(sprof_output *output, bool indented,
                        sprof_error *(*add)(json *out, const void *context), const void *context);

/* The word for one SPROF_PROFILE_* bit, or NULL past the last. */
const char *flag_word(uint32_t bit);
void json_flags(json *out, const char *key, uint32_t flags);

uint64_t threshold_of(const sprof_diff *diff, uint32_t side, uint32_t cutoff);
/* Each prints one line, if there is such a change. */
void print_flag_change(const sprof_diff_side *before, const sprof_diff_side *after);
void print_symbol_change(const sprof_diff_side *before, const sprof_diff_side *after);

const char *change_word(const sprof_change *change);
sprof_name name_to_show(sprof_name name, bool demangled);
/* "LINE", or "LINE.DISCRIMINATOR". */
void print_location(sprof_location location);
/* The function's name, or its context as "main:3 @ f". */
void print_change_name(const sprof_diff *diff, size_t index, bool demangled);

/* Sets `*out`, which the caller frees, to whether the user's `wanted` means each change. That may
 * be a name, its GUID, a demangled name or a context. Fails if neither profile has such a one. */
sprof_error *select_changes(const sprof_diff *diff, const char *wanted, bool **out);

#endif
