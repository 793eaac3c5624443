/* Telling printable text from bytes that a terminal would act on. */
#ifndef SPROF_BASE_ESCAPE_H
#define SPROF_BASE_ESCAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the UTF-8 character that starts `size` bytes. If it is not `*valid`, that is its
 * longest start that could have been, for which Unicode advises one U+FFFD. */
size_t sprof_utf8_length(const uint8_t *text, size_t size, bool *valid);

/* The length of the well-formed UTF-8 character that starts `size` bytes, or 0 if there is none or
 * it is a control character. */
size_t sprof_printable_length(const uint8_t *text, size_t size);

#endif
