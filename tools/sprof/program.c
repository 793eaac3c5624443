/* The files that stand for a program, each read into one description. */
#include "program.h"

#include "cli.h"

#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How a file begins. Objects in the formats that are not read have a `title`. */
typedef struct magic {
  const char *bytes;
  size_t size;
  program_kind kind;
  const char *title;
  const char *lister; /* the command that makes a list of it */
} magic;

#define BYTES(text) text, sizeof(text) - 1
#define COFF PROGRAM_OBJECT, "a COFF object", "llvm-nm"
#define MACH_O PROGRAM_OBJECT, "a Mach-O file", "llvm-nm -m"

static const magic magics[] = {{BYTES(ELFMAG), .kind = PROGRAM_OBJECT},
                               {BYTES("!<arch>\n"), .kind = PROGRAM_OBJECT},
                               {BYTES("!<thin>\n"), PROGRAM_OBJECT, "a thin archive", "llvm-nm"},
                               {BYTES("\x64\x86"), COFF},
                               {BYTES("\x64\xaa"), COFF},
                               {BYTES("\x41\xa6"), COFF},
                               {BYTES("\x4c\x01"), COFF},
                               {BYTES("\xc4\x01"), COFF},
                               {BYTES("\0\0\xff\xff"), COFF},
                               {BYTES("MZ\x90\0"), PROGRAM_OBJECT, "a COFF executable", "llvm-nm"},
                               {BYTES("MZx\0"), PROGRAM_OBJECT, "a COFF executable", "llvm-nm"},
                               {BYTES("\xcf\xfa\xed\xfe"), MACH_O},
                               {BYTES("\xce\xfa\xed\xfe"), MACH_O},
                               {BYTES("\xca\xfe\xba\xbe"), MACH_O},
                               {BYTES("\x01\xdf"), PROGRAM_OBJECT, "an XCOFF object", "llvm-nm"},
                               {BYTES("\x01\xf7"), PROGRAM_OBJECT, "an XCOFF object", "llvm-nm"},
                               {BYTES("\0asm"), PROGRAM_OBJECT, "a WebAssembly object", "llvm-nm"},
                               {BYTES("BC\xc0\xde"), .kind = PROGRAM_IR},
                               {BYTES("\xde\xc0\x17\x0b"), .kind = PROGRAM_IR},
                               {BYTES("; "), .kind = PROGRAM_IR},
                               {BYTES("source_filename = "), .kind = PROGRAM_IR},
                               {BYTES("target datalayout "), .kind = PROGRAM_IR},
                               {BYTES("target triple "), .kind = PROGRAM_IR},
                               {BYTES("define "), .kind = PROGRAM_IR},
                               {BYTES("declare "), .kind = PROGRAM_IR}};

/* A pipe can be read only once, so only a regular file has a magic. */
static const magic *find_magic(const char *path) {
  char start[32];
  struct stat status;
  int file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
  if (file < 0)
    return NULL;
  ssize_t size = read(file, start, sizeof start);
  close(file);
  for (size_t i = 0; i < sizeof magics / sizeof *magics; i++)
    if (size >= (ssize_t)magics[i].size && memcmp(start, magics[i].bytes, magics[i].size) == 0)
      return &magics[i];
  return NULL;
}

program_kind program_kind_of(const char *path) {
  const magic *found = find_magic(path);
  if (found)
    return found->kind;
  const char *ending = strrchr(path, '.');
  return ending && (strcmp(ending, ".ll") == 0 || strcmp(ending, ".bc") == 0) ? PROGRAM_IR
                                                                              : PROGRAM_LIST;
}

bool program_is_file_of_symbols(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return false;
  if (!status.st_size || program_kind_of(path) != PROGRAM_LIST)
    return true;
  /* Text has no magic number. Selecting by no symbols skims it. */
  sprof_symbols *none;
  sprof_profile *profile = NULL;
  sprof_error *error = sprof_symbols_new(&none);
  sprof_selection selection = {.size = sizeof selection, .symbols = none};
  if (!error)
    error = sprof_profile_open(path, NULL, &selection, &profile);
  bool is_unknown = error && sprof_error_code(error) == SPROF_ERROR_UNRECOGNIZED;
  sprof_error_free(error);
  sprof_profile_release(profile);
  sprof_symbols_free(none);
  return is_unknown;
}

static sprof_error *refuse(const char *path, const char *title, const char *lister) {
  return cli_error(SPROF_ERROR_UNSUPPORTED,
                   "%s: this is %s, which sprof does not read; give it the list from: %s %s", path,
                   title, lister, path);
}

/* An ELF file or an archive of them, being read. */
typedef struct elf_reading {
  const char *path;
  uint32_t policy;
  bool with_data;
  bool with_probes;
  size_t table_count;
  program *out;
} elf_reading;

static sprof_error *elf_error(const elf_reading *in) {
  return cli_error(SPROF_ERROR_MALFORMED, "%s: cannot read as ELF: %s", in->path, elf_errmsg(-1));
}

static sprof_error *add_symbol(const elf_reading *in, const char *name, size_t size,
                               bool is_defined) {
  program *out = in->out;
  uint32_t count = out->module.function_count;
  if (count == out->capacity && count < INT32_MAX) {
    size_t capacity = 2 * (size_t)count + 64;
    sprof_module_function *grown = reallocarray(out->functions, capacity, sizeof *grown);
    if (grown) {
      out->module.functions = out->functions = grown;
      out->capacity = capacity;
    }
  }
  char *copy = count < out->capacity ? strndup(name, size) : NULL;
  if (!copy)
    return cli_no_memory();
  out->functions[out->module.function_count++] =
      (sprof_module_function){.name = {copy, strlen(copy), 0},
                              .policy = in->policy,
                              .flags = is_defined ? 0 : SPROF_SYMBOL_DECLARATION};
  return NULL;
}

static sprof_error *read_symbol_table(const elf_reading *in, Elf *elf, Elf_Scn *section,
                                      size_t strings) {
  Elf_Data *data = elf_getdata(section, NULL);
  sprof_error *error = data ? NULL : elf_error(in);
  GElf_Sym symbol;
  for (int i = 0; !error && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
    unsigned type = GELF_ST_TYPE(symbol.st_info);
    bool is_defined = symbol.st_shndx != SHN_UNDEF;
    const char *name = elf_strptr(elf, strings, symbol.st_name);
    if (!name)
      return elf_error(in);
    if (strcmp(name, "__gnu_lto_slim") == 0)
      return refuse(in->path, "GCC's LTO bytecode", "gcc-nm");
    size_t size = strcspn(name, "@"); /* the version in "memcpy@GLIBC_2.14" is no part of it */
    if (*name && (type == STT_FUNC || type == STT_GNU_IFUNC ||
                  (type == STT_NOTYPE && !is_defined) || (type == STT_OBJECT && in->with_data)))
      error = add_symbol(in, name, size, is_defined);
  }
  return error;
}

/* Each descriptor is a GUID, a checksum, a ULEB128 size and a name. They name the functions that
 * are only inlined, of which -gline-tables-only leaves no linkage name in the DWARF. */
static sprof_error *read_probe_names(const elf_reading *in, Elf_Scn *section) {
  enum { HASHES = 16, MAX_SHIFT = 28 };
  Elf_Data *data = elf_getdata(section, NULL);
  const char *bytes = data ? data->d_buf : NULL;
  sprof_error *error = data ? NULL : elf_error(in);
  for (size_t at = 0, size; !error && bytes && at < data->d_size; at += size) {
    bool is_whole = false;
    size = 0;
    at += HASHES;
    for (int shift = 0; !is_whole && at < data->d_size && shift < MAX_SHIFT; shift += 7) {
      size |= (size_t)(bytes[at] & 0x7f) << shift;
      is_whole = !(bytes[at++] & 0x80);
    }
    error = is_whole && size <= data->d_size - at
                ? add_symbol(in, bytes + at, size, true)
                : cli_error(SPROF_ERROR_MALFORMED, "%s: .pseudo_probe_desc is damaged", in->path);
  }
  return error;
}

static bool has_probe_names(Elf *elf, const GElf_Shdr *header) {
  size_t names;
  const char *name =
      elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);
  return name && strcmp(name, ".pseudo_probe_desc") == 0;
}

/* Reads the symbol tables of one type. */
static sprof_error *read_object(elf_reading *in, Elf *elf, uint32_t type) {
  sprof_error *error = NULL;
  for (Elf_Scn *section = NULL; !error && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
      return elf_error(in);
    if (header.sh_type == type) {
      in->table_count++;
      error = read_symbol_table(in, elf, section, header.sh_link);
    } else if (in->with_probes && type == SHT_SYMTAB && has_probe_names(elf, &header)) {
      error = read_probe_names(in, section);
    }
  }
  return error;
}

/* Where the member whose header is at `offset` ends by that header, or 0 if there is none. libelf
 * shortens a member to what the file holds, and ends an archive at damage, without a word. */
static off_t member_end(int file, off_t offset) {
  struct ar_hdr header;
  if (pread(file, &header, sizeof header, offset) != (ssize_t)sizeof header ||
      memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
    return 0;
  off_t size = strtoll(header.ar_size, NULL, 10);
  return size < 0 ? 0 : offset + (off_t)sizeof header + size;
}

static bool is_whole_archive(int file, Elf *archive) {
  off_t size = lseek(file, 0, SEEK_END);
  for (off_t offset = SARMAG; offset < size; offset += offset & 1)
    if (!(offset = member_end(file, offset)) || offset > size)
      return false;
  /* Only the index tells of a cut between two members. */
  size_t count = 0;
  const Elf_Arsym *index = elf_getarsym(archive, &count);
  for (size_t i = 0; index && i < count; i++)
    if (index[i].as_name && index[i].as_off >= (size_t)size)
      return false;
  return true;
}

static sprof_error *read_archive(elf_reading *in, int file, Elf *archive) {
  if (!is_whole_archive(file, archive))
    return cli_error(SPROF_ERROR_MALFORMED, "%s: the archive is cut short or damaged", in->path);
  sprof_error *error = NULL;
  Elf *member;
  for (Elf_Cmd next = ELF_C_READ; !error && (member = elf_begin(file, next, archive));) {
    const Elf_Arhdr *header = elf_getarhdr(member);
    if (elf_kind(member) == ELF_K_ELF)
      error = read_object(in, member, SHT_SYMTAB);
    else if (header && header->ar_name[0] != '/')
      error = refuse(in->path, "an archive with a member that is not ELF", "llvm-nm");
    next = elf_next(member);
    elf_end(member);
  }
  return error;
}

static sprof_error *read_linked(elf_reading *in, Elf *elf) {
  sprof_error *error = read_object(in, elf, SHT_SYMTAB);
  if (error || in->table_count || (error = read_object(in, elf, SHT_DYNSYM)))
    return error;
  if (!in->table_count)
    return cli_error(SPROF_ERROR_MALFORMED, "%s: no symbol table: it is stripped or cut short",
                     in->path);
  cli_note("%s is stripped, so only the functions that it exports are known", in->path);
  return NULL;
}

static sprof_error *read_elf(elf_reading *in) {
  const magic *found = find_magic(in->path);
  if (found && found->title)
    return refuse(in->path, found->title, found->lister);
  int file = open(in->path, O_RDONLY);
  if (file < 0)
    return cli_error(SPROF_ERROR_IO, "%s: cannot open: %s", in->path, strerror(errno));
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(file, ELF_C_READ, NULL);
  sprof_error *error;
  if (!elf)
    error = elf_error(in);
  else if (elf_kind(elf) == ELF_K_AR)
    error = read_archive(in, file, elf);
  else if (elf_kind(elf) == ELF_K_ELF)
    error = read_linked(in, elf);
  else
    error = cli_error(SPROF_ERROR_MALFORMED, "%s: the ELF header is damaged", in->path);
  elf_end(elf);
  close(file);
  return error;
}

static sprof_error *read_program(const char *path, program_kind kind, uint32_t policy,
                                 ir_detail detail, bool with_data, program *out) {
  *out = (program){0};
  if (kind == PROGRAM_OBJECT)
    return read_elf(&(elf_reading){path, policy, with_data, detail == IR_PROBES, .out = out});
  sprof_error *error = kind == PROGRAM_IR
                           ? ir_read(path, detail, &out->ir)
                           : sprof_module_read_list(path, policy, with_data ? SPROF_LIST_DATA : 0,
                                                    cli_host(), &out->list);
  if (!error)
    out->module = out->ir ? *out->ir : *out->list;
  return error;
}

sprof_error *program_open(const char *path, program_kind kind, uint32_t policy, ir_detail detail,
                          program *out) {
  return read_program(path, kind, policy, detail, false, out);
}

sprof_error *program_open_names(const char *path, bool with_data, program *out) {
  return read_program(path, program_kind_of(path), SPROF_POLICY_NONE, IR_NAMES, with_data, out);
}

void program_close(program *file) {
  for (uint32_t i = 0; file->functions && i < file->module.function_count; i++)
    free((void *)file->functions[i].name.text);
  free(file->functions);
  sprof_module_list_free(file->list);
  ir_free(file->ir);
}
