/* Laying out an extbinary file: compression, offsets and the header. */
#include "base/output.h"
#include "base/parallel.h"
#include "model/format.h"
#include "writer/sections.h"
#include "writer/writer.h"

#include <libdeflate.h>

/* Level 6 is several times as fast as LLVM's zlib at 9, for a few percent in size. */
enum { DEFLATE_LEVEL = 6, ENTRY_SIZE = 32 };

static sprof_error *compress_slot(void *context, size_t item, uint32_t worker) {
  (void)worker;
  sprof_slot *slot = &((sprof_image *)context)->slots[item];
  slot->section.flags |= SPROF_ANY_COMPRESSED;
  sprof_span content = sprof_pieces_flatten(&slot->content);
  if (!content.size)
    return slot->content.failed ? sprof_no_memory() : NULL;

  sprof_buffer stream = {0};
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
  size_t bound = libdeflate_zlib_compress_bound(compressor, content.size);
  stream.failed = !compressor;
  if (compressor && sprof_buffer_reserve(&stream, bound))
    stream.size =
        libdeflate_zlib_compress(compressor, content.data, content.size, stream.data, bound);
  libdeflate_free_compressor(compressor);

  sprof_buffer sizes = {0};
  sprof_put_uleb(&sizes, content.size);
  sprof_put_uleb(&sizes, stream.size);
  sprof_pieces_free(&slot->content);
  sprof_pieces_take(&slot->content, &sizes);
  sprof_pieces_take(&slot->content, &stream);
  return slot->content.failed ? sprof_no_memory() : NULL;
}

/* The table lists the slots in their own order. In the file an offset table follows its bodies,
 * and in the default layout the symbol list too. */
static const int *file_order(const sprof_image *image) {
  static const int whole[SPROF_SLOT_COUNT] = {
      SPROF_SLOT_SUMMARY,  SPROF_SLOT_NAMES,   SPROF_SLOT_CONTEXTS,    SPROF_SLOT_BODIES,
      SPROF_SLOT_SYMBOLS,  SPROF_SLOT_OFFSETS, SPROF_SLOT_FLAT_BODIES, SPROF_SLOT_FLAT_OFFSETS,
      SPROF_SLOT_METADATA, SPROF_SLOT_INDEX,   SPROF_SLOT_CHECKSUMS};
  static const int split[SPROF_SLOT_COUNT] = {
      SPROF_SLOT_SUMMARY,  SPROF_SLOT_NAMES,       SPROF_SLOT_CONTEXTS,     SPROF_SLOT_BODIES,
      SPROF_SLOT_OFFSETS,  SPROF_SLOT_FLAT_BODIES, SPROF_SLOT_FLAT_OFFSETS, SPROF_SLOT_SYMBOLS,
      SPROF_SLOT_METADATA, SPROF_SLOT_INDEX,       SPROF_SLOT_CHECKSUMS};
  return image->split ? split : whole;
}

static void put_header(sprof_image *image, sprof_buffer *header) {
  size_t count = 0;
  for (int slot = 0; slot < SPROF_SLOT_COUNT; slot++)
    count += image->slots[slot].present;
  sprof_put_magic(header, SPROF_MAGIC_EXTBINARY);
  sprof_put_u64(header, count);
  uint64_t offset = header->size + count * ENTRY_SIZE;
  for (int i = 0; i < SPROF_SLOT_COUNT; i++) {
    sprof_slot *slot = &image->slots[file_order(image)[i]];
    slot->section.offset = offset;
    slot->section.size = slot->content.size;
    offset += slot->section.size;
  }
  for (int slot = 0; slot < SPROF_SLOT_COUNT; slot++) {
    const sprof_section *section = &image->slots[slot].section;
    const uint64_t fields[] = {section->type, section->flags, section->offset, section->size};
    for (size_t i = 0; image->slots[slot].present && i < SPROF_COUNT_OF(fields); i++)
      sprof_put_u64(header, fields[i]);
  }
}

static sprof_error *write_image(sprof_image *image, sprof_pieces *file, sprof_output *output) {
  SPROF_TRY(sprof_image_fill(image));
  if (image->options->flags & SPROF_WRITE_COMPRESS)
    SPROF_TRY(sprof_parallel_for(sprof_host_threads(image->options->host), SPROF_SLOT_INDEX,
                                 compress_slot, image));
  sprof_buffer header = {0};
  put_header(image, &header);
  sprof_pieces_take(file, &header);
  for (int i = 0; i < SPROF_SLOT_COUNT; i++) {
    const sprof_pieces *content = &image->slots[file_order(image)[i]].content;
    for (size_t k = 0; k < content->spans.count; k++)
      sprof_pieces_add(file, content->spans.items[k]);
  }
  if (file->failed)
    return sprof_no_memory();
  return sprof_output_write_pieces(output, file->spans.items, file->spans.count);
}

sprof_error *sprof_write_extbinary(const sprof_profile *profile, const sprof_write_options *options,
                                   sprof_output *output) {
  sprof_image image = {.profile = profile, .options = options};
  sprof_pieces file = {0};
  sprof_error *error = write_image(&image, &file, output);
  sprof_pieces_free(&file);
  sprof_image_free(&image);
  return error;
}
