/* Destinations for what the library writes, and the list files that people write for it. */
#ifndef SAMPLEPROF_IO_H
#define SAMPLEPROF_IO_H

#include "base.h"

/* A file, descriptor or block of memory being written, by one thread at a time. On a terminal,
 * control bytes other than newline and tab are written as \xNN. */
typedef struct sprof_output sprof_output;

/* A regular file appears whole at sprof_output_commit(), or not at all. One that replaces another
 * is on the disk by then, and has the other's mode, group and access control list. Where only the
 * old file itself can keep those, or its folder may not be changed, the commit overwrites it, and
 * whoever has it mapped sees that. Symbolic links are followed; pipes and devices are written as
 * the bytes come. The path "-" is standard output. */
SPROF_API sprof_error *sprof_output_open(const char *path, sprof_output **out);
/* The caller keeps `fd`. `label` names it in errors and may be NULL. */
SPROF_API sprof_error *sprof_output_open_fd(int fd, const char *label, sprof_output **out);
SPROF_API sprof_error *sprof_output_open_memory(sprof_output **out);

SPROF_API sprof_error *sprof_output_write(sprof_output *output, const void *bytes, size_t size);
/* What a memory output holds, valid until its next write. */
SPROF_API const void *sprof_output_bytes(const sprof_output *output, size_t *size);
/* Puts a file in place. Nothing may be written afterwards. */
SPROF_API sprof_error *sprof_output_commit(sprof_output *output);
/* Discards a file that was not committed. */
SPROF_API void sprof_output_free(sprof_output *output);

/* Copies text for display: control bytes and invalid UTF-8 become \xNN. Like snprintf, it stores
 * at most `capacity` bytes, NUL included, and returns the length of the whole result. */
SPROF_API size_t sprof_escape(const char *text, size_t size, char *out, size_t capacity);
/* The same for JSON and others that take only UTF-8: what is invalid becomes U+FFFD, and all else
 * stays. The result is at most three times as long. */
SPROF_API size_t sprof_repair_utf8(const char *text, size_t size, char *out, size_t capacity);

/* The lines of a text file, trimmed, without the empty ones and a byte-order mark. */
typedef struct sprof_list sprof_list;

/* Reads `path`, which may be compressed, or standard input for "-". With `comments`, lines that
 * start with '#' are left out. */
SPROF_API sprof_error *sprof_list_read(const char *path, bool comments, sprof_list **out);
SPROF_API void sprof_list_free(sprof_list *list);
SPROF_API size_t sprof_list_count(const sprof_list *list);
/* The text of an item, owned by the list, and the number of the line it came from. */
SPROF_API const char *sprof_list_item(const sprof_list *list, size_t index);
SPROF_API uint64_t sprof_list_line(const sprof_list *list, size_t index);

#endif
