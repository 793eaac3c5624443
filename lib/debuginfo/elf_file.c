/* Opening an ELF file, and making sure that all it points to lies within it. */
#include "debuginfo/elf_file.h"

#include "base/io/other_formats.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static sprof_error *refuse(const char *kind) {
  return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                    "this is %s; only 64-bit ELF programs and shared libraries for x86-64 and "
                    "AArch64 can be read",
                    kind);
}

static sprof_error *refuse_other_format(sprof_span bytes) {
  static const struct {
    const char *magic;
    const char *kind;
  } formats[] = {{"MZ", "a Windows (COFF) binary"},
                 {"\xcf\xfa\xed\xfe", "a Mach-O binary"},
                 {"\xce\xfa\xed\xfe", "a Mach-O binary"},
                 {"\xca\xfe\xba\xbe", "a universal Mach-O binary or a Java class"},
                 {"!<arch>", "a static library"},
                 {"!<thin>", "a static library"},
                 {"BC\xc0\xde", "LLVM bitcode"},
                 {"#!", "a script"},
                 {"PERFILE2", "a perf recording"}};
  for (size_t i = 0; i < SPROF_COUNT_OF(formats); i++)
    if (sprof_span_starts_with(bytes, formats[i].magic))
      return refuse(formats[i].kind);
  return sprof_fail(SPROF_ERROR_UNRECOGNIZED,
                    bytes.size ? "this is not an ELF binary" : "the file is empty");
}

static sprof_error *check_within(const sprof_elf *file, const char *part, const char *name,
                                 uint64_t offset, uint64_t size) {
  if (offset <= file->bytes.size && size <= file->bytes.size - offset)
    return NULL;
  sprof_error *error = sprof_fail(SPROF_ERROR_MALFORMED,
                                  "the binary is truncated or damaged: %s%s needs %" PRIu64
                                  " bytes from here, and the file has %zu in all",
                                  part, name, size, file->bytes.size);
  return sprof_error_at_offset(error, NULL, offset);
}

static sprof_error *damaged(const char *part) {
  return sprof_fail(SPROF_ERROR_MALFORMED, "cannot read %s: %s", part, elf_errmsg(-1));
}

static sprof_error *check_kind(const Elf64_Ehdr *header, bool is_object) {
  if (header->e_ident[EI_CLASS] != ELFCLASS64)
    return refuse("a 32-bit binary");
  if (header->e_ident[EI_DATA] != ELFDATA2LSB)
    return refuse("a big-endian binary");
  uint16_t machine = le16toh(header->e_machine);
  if (machine != EM_X86_64 && machine != EM_AARCH64) {
    const char *name = dwelf_elf_e_machine_string(machine);
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "this is a binary for %s; only those for x86-64 and AArch64 can be read",
                      name ? name : "an unknown machine");
  }
  uint16_t type = le16toh(header->e_type);
  if (is_object)
    return NULL;
  if (type == ET_REL)
    return refuse("an object file or a kernel module");
  return type == ET_EXEC || type == ET_DYN ? NULL : refuse("a core dump or the like");
}

/* libelf would take a file that has lost its tables for one that never had any. */
static sprof_error *read_header(sprof_elf *file, bool is_object) {
  Elf64_Ehdr header;
  ssize_t size = pread(file->fd, &header, sizeof header, 0);
  if (size < 0)
    return sprof_fail_errno(file->path, "read");
  sprof_span start = {(const uint8_t *)&header, (size_t)size};
  if (!sprof_span_starts_with(start, ELFMAG))
    return refuse_other_format(start);
  SPROF_TRY(check_within(file, "its header", "", 0, sizeof header));
  SPROF_TRY(check_kind(&header, is_object));
  file->machine = le16toh(header.e_machine);
  file->fixed = le16toh(header.e_type) == ET_EXEC;
  SPROF_TRY(check_within(file, "the table of segments", "", le64toh(header.e_phoff),
                         le16toh(header.e_phnum) * sizeof(Elf64_Phdr)));
  return check_within(file, "the table of sections", "", le64toh(header.e_shoff),
                      le16toh(header.e_shnum) * sizeof(Elf64_Shdr));
}

static sprof_error *read_segments(sprof_elf *file) {
  size_t count;
  if (elf_getphdrnum(file->elf, &count))
    return damaged("the table of segments");
  const Elf64_Phdr *headers = elf64_getphdr(file->elf);
  if (count && !headers)
    return damaged("the table of segments");
  for (size_t i = 0; i < count; i++) {
    Elf64_Phdr header;
    memcpy(&header, (const char *)headers + (i * sizeof header), sizeof header);
    sprof_segment segment = {header.p_vaddr, header.p_offset, header.p_filesz,
                             header.p_flags & PF_X};
    if (header.p_type == PT_LOAD && !SPROF_PUSH(file->segments, segment))
      return sprof_no_memory();
  }
  return NULL;
}

sprof_span sprof_elf_bytes(Elf_Scn *section) {
  const Elf_Data *data = elf_getdata(section, NULL);
  return data && data->d_buf ? (sprof_span){data->d_buf, data->d_size} : (sprof_span){0};
}

/* libdw asks for the cooked data in some versions, and for the raw data in others. */
bool sprof_elf_set_bytes(Elf_Scn *section, sprof_span bytes) {
  Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
  if (!views[0] || !views[1])
    return false;
  for (size_t i = 0; i < SPROF_COUNT_OF(views); i++) {
    views[i]->d_buf = (void *)bytes.data;
    views[i]->d_size = bytes.size;
    views[i]->d_type = ELF_T_BYTE;
  }
  elf64_getshdr(section)->sh_size = bytes.size;
  return true;
}

static sprof_error *read_symbols(sprof_elf *file, Elf_Scn *section, const Elf64_Shdr *header) {
  sprof_span symbols = sprof_elf_bytes(section);
  sprof_span names = sprof_elf_bytes(elf_getscn(file->elf, header->sh_link));
  if (symbols.size != header->sh_size || !names.size || names.data[names.size - 1])
    return sprof_error_at_offset(sprof_fail(SPROF_ERROR_MALFORMED, "the symbol table is damaged"),
                                 NULL, header->sh_offset);
  file->symbols = (const Elf64_Sym *)symbols.data;
  file->symbol_count = symbols.size / sizeof(Elf64_Sym);
  file->symbol_names = names;
  return NULL;
}

static sprof_error *read_sections(sprof_elf *file) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (!header)
      return damaged("the table of sections");
    if (header->sh_type != SHT_NOBITS)
      SPROF_TRY(check_within(file, "section ", sprof_elf_section_name(file->elf, section),
                             header->sh_offset, header->sh_size));
    if (header->sh_type == SHT_SYMTAB)
      SPROF_TRY(read_symbols(file, section, header));
  }
  return NULL;
}

static sprof_error *open_file(sprof_elf *file, bool is_object) {
  struct stat status;
  file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->fd < 0 || fstat(file->fd, &status))
    return sprof_fail_errno(file->path, "open");
  if (!S_ISREG(status.st_mode))
    return sprof_fail(SPROF_ERROR_IO, "a binary must be a regular file, and this is %s",
                      S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
  file->bytes.size = (size_t)status.st_size;
  SPROF_TRY(read_header(file, is_object));

  /* The mapping is private, so that a compressed section can be swapped for its content. */
  elf_version(EV_CURRENT);
  file->elf = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
  if (!file->elf || !(file->bytes.data = (const uint8_t *)elf_rawfile(file->elf, NULL)))
    return damaged("the binary");
  SPROF_TRY(read_segments(file));
  SPROF_TRY(read_sections(file));
  const void *id;
  ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
  if (id_size > 0)
    file->build_id = (sprof_span){id, (size_t)id_size};
  /* There may be thousands. libdw needs the descriptor only to find what dwz moved elsewhere. */
  if (!sprof_elf_section(file->elf, ".gnu_debugaltlink").size) {
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
  }
  return NULL;
}

static sprof_error *open_path(sprof_elf *file, const char *path, bool is_object) {
  *file = (sprof_elf){.path = strdup(path), .fd = -1};
  return file->path ? sprof_error_in_file(open_file(file, is_object), path) : sprof_no_memory();
}

sprof_error *sprof_elf_open(sprof_elf *file, const char *path) {
  return open_path(file, path, false);
}

sprof_error *sprof_elf_open_object(sprof_elf *file, const char *path) {
  return open_path(file, path, true);
}

void sprof_elf_close(sprof_elf *file) {
  elf_end(file->elf);
  if (file->path && file->fd >= 0)
    close(file->fd);
  sprof_pool_free(&file->inflated);
  free(file->segments.items);
  free(file->path);
  *file = (sprof_elf){0};
}

const char *sprof_elf_section_name(Elf *elf, Elf_Scn *section) {
  size_t names;
  const Elf64_Shdr *header = elf64_getshdr(section);
  const char *name =
      header && !elf_getshdrstrndx(elf, &names) ? elf_strptr(elf, names, header->sh_name) : NULL;
  return name ? name : "";
}

sprof_span sprof_elf_section(Elf *elf, const char *name) {
  sprof_span bytes = {0};
  for (Elf_Scn *section = NULL; !bytes.size && (section = elf_nextscn(elf, section));)
    if (strcmp(sprof_elf_section_name(elf, section), name) == 0)
      bytes = sprof_elf_bytes(section);
  return bytes;
}

const sprof_segment *sprof_elf_first_code(const sprof_elf *file) {
  for (size_t i = 0; i < file->segments.count; i++)
    if (file->segments.items[i].executable)
      return &file->segments.items[i];
  return NULL;
}

uint64_t sprof_elf_find_symbol(const sprof_elf *file, const char *name) {
  for (size_t i = 0; i < file->symbol_count; i++) {
    const Elf64_Sym *symbol = &file->symbols[i];
    if (symbol->st_shndx != SHN_UNDEF && strcmp(sprof_elf_symbol_name(file, symbol), name) == 0)
      return symbol->st_value;
  }
  return SPROF_NO_ADDRESS;
}
