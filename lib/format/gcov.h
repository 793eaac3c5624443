/* The constants of GCC's AutoFDO format. */
#ifndef SPROF_FORMAT_GCOV_H
#define SPROF_FORMAT_GCOV_H

#include <sampleprof/base.h>
#include <string.h>

#define SPROF_GCOV_MAGIC UINT32_C(0x67636461)
#define SPROF_GCOV_STAMP_704 UINT32_C(0x3430372a)
#define SPROF_GCOV_TAG_SUMMARY UINT32_C(0xa8000000)
#define SPROF_GCOV_TAG_NAMES UINT32_C(0xaa000000)
#define SPROF_GCOV_TAG_FUNCTIONS UINT32_C(0xac000000)
#define SPROF_GCOV_TAG_MODULES UINT32_C(0xae000000)
#define SPROF_GCOV_TAG_WORKING_SET UINT32_C(0xaf000000)

enum {
  SPROF_GCOV_LAST_VERSION = 3,
  SPROF_GCOV_CALL_TARGET = 7, /* the one kind of value profile that the format holds */
  SPROF_GCOV_WORKING_SET_COUNT = 128
};

/* The length of the symbol at the start of a name. Under SPROF_READ_GCOV_SOURCES a NUL and the
 * source file follow it; an empty file is an unknown one. */
static inline size_t sprof_symbol_size(sprof_name name) {
  return name.text ? strnlen(name.text, name.size) : 0;
}

#endif
