/* The content of each section of an extbinary file that is about to be written. */
#ifndef SPROF_WRITER_EXTBINARY_SECTIONS_H
#define SPROF_WRITER_EXTBINARY_SECTIONS_H

#include "writer/extbinary/span_list.h"

#include <sampleprof/writer.h>

/* The FLAT ones are in the split layout alone. */
enum {
  SPROF_SLOT_SUMMARY,
  SPROF_SLOT_NAMES,
  SPROF_SLOT_CONTEXTS,
  SPROF_SLOT_OFFSETS,
  SPROF_SLOT_BODIES,
  SPROF_SLOT_FLAT_OFFSETS,
  SPROF_SLOT_FLAT_BODIES,
  SPROF_SLOT_SYMBOLS,
  SPROF_SLOT_METADATA,
  SPROF_SLOT_INDEX,
  SPROF_SLOT_CHECKSUMS,
  SPROF_SLOT_COUNT
};

typedef struct sprof_slot {
  bool present;
  sprof_section section;
  sprof_span_list content;
} sprof_slot;

/* Where one function went. */
typedef struct sprof_placement {
  uint64_t body;     /* in its body section */
  uint64_t metadata; /* in the metadata section */
  uint32_t body_size;
  uint32_t metadata_size;
  bool flat;
} sprof_placement;

/* The caller sets the first two fields of a zeroed image. */
typedef struct sprof_image {
  const sprof_profile *profile;
  const sprof_write_options *options;
  bool split;
  bool md5;
  sprof_slot slots[SPROF_SLOT_COUNT];
  sprof_placement *placements; /* for each entry */
} sprof_image;

/* Fills LLVM's sections, uncompressed, with their types and flags. */
sprof_error *sprof_image_fill(sprof_image *image);

/* The flag follows from the names, and is inherited where GUIDs hide them. */
bool sprof_needs_uniq_flag(const sprof_profile *profile);
void sprof_image_free(sprof_image *image);

#endif
