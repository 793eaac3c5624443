/* What the writer and the reader of the private sections and of seekable zstd share. The layouts
 * are specified in docs/formats.md. */
#ifndef SPROF_FORMAT_INDEX_H
#define SPROF_FORMAT_INDEX_H

#include "base/bytes.h"

#include <sampleprof/reader.h>

enum {
  SPROF_INDEX_VERSION = 1,
  SPROF_INDEX_HEADER_SIZE = 24,
  SPROF_INDEX_GROUP = 32,      /* table entries in a block */
  SPROF_INDEX_LONG_SIZE = 255, /* in a size byte: the rest follows the block's size bytes */
  SPROF_CHECKSUMS_VERSION = 1,
  SPROF_CHECKSUM_SPAN = 64 << 10,
  SPROF_CHECKSUMS_OVERHEAD = 8
};

/* The runs of blocks, in the order of the directory. */
enum {
  SPROF_SERIES_NAMES,
  SPROF_SERIES_SYMBOLS,
  SPROF_SERIES_CONTEXTS,
  SPROF_SERIES_USES,
  SPROF_SERIES_COUNT
};

static inline uint32_t sprof_index_blocks(uint32_t entries) {
  return (uint32_t)(((uint64_t)entries + SPROF_INDEX_GROUP - 1) / SPROF_INDEX_GROUP);
}

static inline uint64_t sprof_checksum_count(uint64_t size) {
  return (size + SPROF_CHECKSUM_SPAN - 1) / SPROF_CHECKSUM_SPAN;
}

/* The check word of the index's header or of a block. */
uint32_t sprof_index_check(sprof_span bytes, uint64_t seed);
/* Folds one of LLVM's sections into the seed of the header's check word. */
uint64_t sprof_index_seed(uint64_t seed, const sprof_section *section);

enum { SPROF_SEEK_HEADER_SIZE = 8, SPROF_SEEK_FOOTER_SIZE = 9 };
#define SPROF_SEEK_FRAME_MAGIC UINT32_C(0x184d2a5e)
#define SPROF_SEEK_FOOTER_MAGIC UINT32_C(0x8f92eab1)

#endif
