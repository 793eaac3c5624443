/* Swapping compressed sections for their content, side by side. */
#include "debuginfo/inflate_sections.h"

#include "base/io/input.h"
#include "base/parallel.h"

#include <libdeflate.h>
#include <stddef.h>
#include <zstd.h>

enum { COMPRESS_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older C libraries lack */

/* The largest first. */
static const char *const needed[] = {".debug_info",   ".debug_str",      ".debug_line",
                                     ".debug_ranges", ".debug_rnglists", ".debug_str_offsets",
                                     ".debug_abbrev", ".debug_addr",     ".debug_line_str"};

typedef struct packed_section {
  Elf_Data *data; /* NULL if the section is absent or plain */
  sprof_span packed;
  uint32_t method;
} packed_section;

static sprof_error *damaged(size_t item, const char *cause) {
  return sprof_error_at_offset(sprof_fail(SPROF_ERROR_MALFORMED, "%s", cause), needed[item], 0);
}

static sprof_error *inflate_section(void *context, size_t item, uint32_t worker) {
  (void)worker;
  const packed_section *section = (const packed_section *)context + item;
  const Elf_Data *out = section->data;
  if (!out)
    return NULL;
  sprof_span in = section->packed;
  bool whole;
  if (section->method == COMPRESS_ZSTD) {
    whole = ZSTD_decompress(out->d_buf, out->d_size, in.data, in.size) == out->d_size;
  } else {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
      return sprof_no_memory();
    whole = libdeflate_zlib_decompress(inflater, in.data, in.size, out->d_buf, out->d_size, NULL) ==
            LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
  }
  return whole ? NULL : damaged(item, "the compressed section is damaged");
}

/* Gives the section room for its content. */
static sprof_error *prepare(sprof_elf *file, Elf_Scn *section, size_t item, packed_section *out) {
  Elf64_Shdr *header = elf64_getshdr(section);
  Elf_Data *data = elf_getdata(section, NULL);
  if (!data || header->sh_size < sizeof(Elf64_Chdr))
    return damaged(item, "the compressed section is truncated");
  const uint8_t *start = file->bytes.data + header->sh_offset;
  uint32_t method = sprof_load32(start + offsetof(Elf64_Chdr, ch_type));
  uint64_t size = sprof_load64(start + offsetof(Elf64_Chdr, ch_size));
  if (method != ELFCOMPRESS_ZLIB && method != COMPRESS_ZSTD)
    return damaged(item, "the section is compressed with neither zlib nor zstd");
  if (size > sprof_inflated_limit(SPROF_DEFAULT_MAX_INFLATED, header->sh_size))
    return damaged(item, "the compressed section claims more content than it can hold");
  void *content = sprof_pool_allocate(&file->inflated, size, 1);
  if (!content)
    return sprof_no_memory();
  sprof_span packed = {start + sizeof(Elf64_Chdr), header->sh_size - sizeof(Elf64_Chdr)};
  *out = (packed_section){data, packed, method};
  if (!sprof_elf_set_bytes(section, (sprof_span){content, size}))
    return sprof_no_memory();
  header->sh_flags &= ~(Elf64_Xword)SHF_COMPRESSED;
  return NULL;
}

static bool is_named(const char *name, const char *stem, const char *suffix) {
  return strncmp(name, stem, strlen(stem)) == 0 && strcmp(name + strlen(stem), suffix) == 0;
}

sprof_error *sprof_inflate_dwarf_sections(sprof_elf *file, const char *suffix, uint32_t threads) {
  packed_section sections[SPROF_COUNT_OF(needed)] = {0};
  size_t count = 0;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    Elf64_Shdr *header = elf64_getshdr(section);
    if (!(header->sh_flags & SHF_COMPRESSED) || header->sh_type == SHT_NOBITS)
      continue;
    const char *name = sprof_elf_section_name(file->elf, section);
    size_t item = 0;
    while (item < SPROF_COUNT_OF(needed) && !is_named(name, needed[item], suffix))
      item++;
    if (item == SPROF_COUNT_OF(needed)) {
      header->sh_type = SHT_NOBITS;
    } else {
      SPROF_TRY(inflate_section(sections, item, 0)); /* an earlier one of that name */
      SPROF_TRY(prepare(file, section, item, &sections[item]));
      count = sprof_max(count, item + 1);
    }
  }
  return sprof_parallel_for(threads, count, inflate_section, sections);
}
