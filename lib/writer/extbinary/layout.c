/* Laying out an extbinary file: compression, offsets and the header. */
#include "base/parallel.h"
#include "format/extbinary.h"
#include "format/index.h"
#include "writer/extbinary/index.h"
#include "writer/extbinary/seekable.h"
#include "writer/writer.h"

#include <libdeflate.h>

/* Level 6 is several times as fast as LLVM's zlib at 9, for a few percent in size. */
enum { DEFLATE_LEVEL = 6, ENTRY_SIZE = 32 };

static sprof_error *compress_slot(void *context, size_t item, uint32_t worker) {
  (void)worker;
  sprof_slot *slot = &((sprof_image *)context)->slots[item];
  slot->section.flags |= SPROF_ANY_COMPRESSED;
  sprof_span content = sprof_span_list_flatten(&slot->content);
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
  sprof_span_list_free(&slot->content);
  sprof_span_list_take(&slot->content, &sizes);
  sprof_span_list_take(&slot->content, &stream);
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
  sprof_put_magic(header, SPROF_MAGIC_EXTBINARY,
                  sprof_max(image->options->format_version, SPROF_FILE_VERSION));
  sprof_put_u64(header, count);
  uint64_t offset = header->size + count * ENTRY_SIZE;
  for (int i = 0; i < SPROF_SLOT_COUNT; i++) {
    sprof_slot *slot = &image->slots[file_order(image)[i]];
    slot->section.offset = offset;
    slot->section.size =
        slot->section.type == SPROF_SECTION_CHECKSUMS
            ? SPROF_CHECKSUMS_OVERHEAD + sizeof(uint32_t) * sprof_checksum_count(offset)
            : slot->content.size;
    offset += slot->section.size;
  }
  for (int slot = 0; slot < SPROF_SLOT_COUNT; slot++) {
    const sprof_section *section = &image->slots[slot].section;
    const uint64_t fields[] = {section->type, section->flags, section->offset, section->size};
    for (size_t i = 0; image->slots[slot].present && i < SPROF_COUNT_OF(fields); i++)
      sprof_put_u64(header, fields[i]);
  }
}

/* A module load inflates a frame for each body and name that it needs, so with an index those
 * frames are small. A small table of names is soon inflated whole, and large frames shrink it. */
static sprof_framing framing_of(const sprof_image *image, const sprof_section *section) {
  enum { SMALL_TABLE = 4 << 20 };
  if (!image->slots[SPROF_SLOT_INDEX].present || section->type == SPROF_SECTION_OFFSETS)
    return SPROF_FRAMES_WHOLE;
  if (section->type != SPROF_SECTION_NAMES && section->type != SPROF_SECTION_SYMBOLS)
    return SPROF_FRAMES_RECORDS;
  return section->size < SMALL_TABLE ? SPROF_FRAMES_FEW_NAMES : SPROF_FRAMES_NAMES;
}

static sprof_error *write_compressed(const sprof_image *image, const sprof_span_list *file,
                                     sprof_output *output) {
  sprof_stretch stretches[SPROF_SLOT_COUNT];
  for (int i = 0; i < SPROF_SLOT_COUNT; i++) {
    const sprof_section *section = &image->slots[file_order(image)[i]].section;
    stretches[i] =
        (sprof_stretch){section->size + (i ? 0 : section->offset), framing_of(image, section)};
  }
  return sprof_write_seekable(file, stretches, SPROF_SLOT_COUNT, image->options->host, output);
}

static sprof_error *write_image(sprof_image *image, sprof_span_list *file, sprof_output *output) {
  const sprof_write_options *options = image->options;
  bool indexed = options->flags & SPROF_WRITE_INDEX;
  SPROF_TRY(sprof_image_fill(image));
  if (options->flags & SPROF_WRITE_COMPRESS)
    SPROF_TRY(sprof_parallel_for(sprof_host_threads(options->host), SPROF_SLOT_INDEX, compress_slot,
                                 image));
  if (indexed) {
    SPROF_TRY(sprof_index_fill(image));
    image->slots[SPROF_SLOT_CHECKSUMS] =
        (sprof_slot){.present = true, .section = {.type = SPROF_SECTION_CHECKSUMS}};
  }
  sprof_buffer header = {0};
  put_header(image, &header);
  sprof_span_list_take(file, &header);
  for (int i = 0; i < SPROF_SLOT_COUNT; i++) {
    const sprof_span_list *content = &image->slots[file_order(image)[i]].content;
    for (size_t k = 0; k < content->spans.count; k++)
      sprof_span_list_add(file, content->spans.items[k]);
  }
  if (indexed && !file->failed)
    SPROF_TRY(sprof_checksums_append(file, options->host));
  if (file->failed)
    return sprof_no_memory();
  if (options->flags & SPROF_WRITE_ZSTD)
    return write_compressed(image, file, output);
  return sprof_span_list_write(file, sprof_host_threads(options->host), output);
}

/* Spelled names that are hashed only because others are GUIDs take the order of their hashes, so
 * that the bytes do not depend on which merge of a tree hashed them. On request they keep LLVM's.
 */
static bool is_mixed(const sprof_profile *profile, const sprof_write_options *options) {
  uint32_t guids = sprof_names_guid_count(&profile->names);
  return guids && guids < profile->names.count &&
         !(options->flags & (SPROF_WRITE_MD5 | SPROF_WRITE_MD5_ULEB));
}

sprof_error *sprof_write_extbinary(const sprof_profile *profile, const sprof_write_options *options,
                                   sprof_output *output) {
  sprof_profile *arranged = NULL;
  if (options->flags & SPROF_WRITE_INDEX)
    SPROF_TRY(sprof_index_arrange(
        profile, options->flags & SPROF_WRITE_MD5 || profile->flags & SPROF_PROFILE_MD5,
        options->host, &arranged));
  else if (is_mixed(profile, options))
    SPROF_TRY(sprof_hash_names(profile, options->host, &arranged));
  sprof_image image = {.profile = arranged ? arranged : profile, .options = options};
  sprof_span_list file = {0};
  sprof_error *error = write_image(&image, &file, output);
  sprof_span_list_free(&file);
  sprof_image_free(&image);
  sprof_profile_release(arranged);
  return error;
}
