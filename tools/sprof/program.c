/* The files that stand for a program, each read into one description. */
#include "program.h"

#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

program_kind program_kind_of(const char *path) {
  static const struct {
    const char *start;
    program_kind kind;
  } magics[] = {{ELFMAG, PROGRAM_ELF},
                {"!<arch>\n", PROGRAM_ELF},
                {"!<thin>\n", PROGRAM_ELF},
                {"BC\xc0\xde", PROGRAM_IR},
                {"\xde\xc0\x17\x0b", PROGRAM_IR},
                {"; ", PROGRAM_IR},
                {"source_filename ", PROGRAM_IR},
                {"target ", PROGRAM_IR},
                {"define ", PROGRAM_IR},
                {"declare ", PROGRAM_IR}};
  char start[32] = "";
  struct stat status;
  int file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
  if (file >= 0) {
    if (read(file, start, sizeof start - 1) < 0)
      *start = 0;
    close(file);
  }
  for (size_t i = 0; i < sizeof magics / sizeof *magics; i++)
    if (strncmp(start, magics[i].start, strlen(magics[i].start)) == 0)
      return magics[i].kind;
  const char *ending = strrchr(path, '.');
  return ending && (strcmp(ending, ".ll") == 0 || strcmp(ending, ".bc") == 0) ? PROGRAM_IR
                                                                              : PROGRAM_LIST;
}

static sprof_error *add_function(program *out, const char *name, size_t size, bool is_defined) {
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
    return cli_error(SPROF_ERROR_NO_MEMORY, "out of memory");
  out->functions[out->module.function_count++] = (sprof_module_function){
      .name = {copy, size, 0}, .flags = is_defined ? 0 : SPROF_SYMBOL_DECLARATION};
  return NULL;
}

/* The version in "memcpy@GLIBC_2.14" is no part of the name. */
static sprof_error *add_linker_symbol(program *out, const char *name, bool is_defined) {
  return add_function(out, name, strcspn(name, "@"), is_defined);
}

/* A line of nm is "[ADDRESS] TYPE NAME", with an address of eight digits or more. */
static sprof_error *add_line(program *out, const char *line) {
  size_t digits = strspn(line, "0123456789abcdef");
  const char *type = digits >= 8 && line[digits] == ' ' ? line + digits + 1 : line;
  bool is_undefined = type == line && strchr("Uw", *type);
  if (!*type || type[1] != ' ' || (type == line && !is_undefined))
    return add_function(out, line, strlen(line), true);
  return is_undefined || strchr("TtWi", *type) ? add_linker_symbol(out, type + 2, !is_undefined)
                                               : NULL;
}

static sprof_error *read_list(const char *path, program *out) {
  sprof_list *list;
  sprof_error *error = sprof_list_read(path, true, &list);
  for (size_t i = 0; !error && i < sprof_list_count(list); i++)
    error = add_line(out, sprof_list_item(list, i));
  sprof_list_free(list);
  return error;
}

static sprof_error *elf_error(const char *path) {
  return cli_error(SPROF_ERROR_MALFORMED, "%s: cannot read as ELF: %s", path, elf_errmsg(-1));
}

static sprof_error *read_symbol_table(const char *path, Elf *elf, Elf_Scn *section, size_t strings,
                                      program *out) {
  Elf_Data *data = elf_getdata(section, NULL);
  sprof_error *error = data ? NULL : elf_error(path);
  GElf_Sym symbol;
  for (int i = 0; !error && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
    unsigned type = GELF_ST_TYPE(symbol.st_info);
    bool is_defined = symbol.st_shndx != SHN_UNDEF;
    if (type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !is_defined)) {
      const char *name = elf_strptr(elf, strings, symbol.st_name);
      error = name ? add_linker_symbol(out, name, is_defined) : elf_error(path);
    }
  }
  return error;
}

/* Reads the symbol tables of one type, and counts them in `*found`. */
static sprof_error *read_object(const char *path, Elf *elf, uint32_t type, program *out,
                                size_t *found) {
  sprof_error *error = NULL;
  for (Elf_Scn *section = NULL; !error && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
      return elf_error(path);
    if (header.sh_type == type) {
      ++*found;
      error = read_symbol_table(path, elf, section, header.sh_link, out);
    }
  }
  return error;
}

static sprof_error *read_archive(const char *path, int file, Elf *archive, program *out) {
  sprof_error *error = NULL;
  size_t found = 0;
  Elf *member;
  for (Elf_Cmd next = ELF_C_READ; !error && (member = elf_begin(file, next, archive));) {
    const Elf_Arhdr *header = elf_getarhdr(member);
    if (elf_kind(member) == ELF_K_ELF)
      error = read_object(path, member, SHT_SYMTAB, out, &found);
    else if (header && header->ar_name[0] != '/')
      error = cli_error(SPROF_ERROR_UNSUPPORTED,
                        "%s: %s is not ELF; extract it and name it instead", path, header->ar_name);
    next = elf_next(member);
    elf_end(member);
  }
  return error;
}

static sprof_error *read_linked(const char *path, Elf *elf, program *out) {
  size_t found = 0;
  sprof_error *error = read_object(path, elf, SHT_SYMTAB, out, &found);
  if (error || found || (error = read_object(path, elf, SHT_DYNSYM, out, &found)))
    return error;
  if (!found)
    return cli_error(SPROF_ERROR_MALFORMED, "%s: no symbol table: it is stripped or cut short",
                     path);
  cli_note("%s is stripped, so only the functions that it exports are known", path);
  return NULL;
}

static sprof_error *read_elf(const char *path, program *out) {
  int file = open(path, O_RDONLY);
  if (file < 0)
    return cli_error(SPROF_ERROR_IO, "%s: cannot open: %s", path, strerror(errno));
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(file, ELF_C_READ, NULL);
  sprof_error *error;
  if (!elf)
    error = elf_error(path);
  else if (elf_kind(elf) == ELF_K_AR)
    error = read_archive(path, file, elf, out);
  else if (elf_kind(elf) == ELF_K_ELF)
    error = read_linked(path, elf, out);
  else
    error = cli_error(SPROF_ERROR_UNSUPPORTED, "%s: a thin archive or a damaged ELF header", path);
  elf_end(elf);
  close(file);
  return error;
}

sprof_error *program_open(const char *path, program_kind kind, uint32_t policy, ir_detail detail,
                          program *out) {
  *out = (program){0};
  if (kind == PROGRAM_IR) {
    sprof_error *error = ir_read(path, detail, &out->ir);
    if (!error)
      out->module = *out->ir;
    return error;
  }
  sprof_error *error = kind == PROGRAM_ELF ? read_elf(path, out) : read_list(path, out);
  for (uint32_t i = 0; i < out->module.function_count; i++)
    out->functions[i].policy = policy;
  return error;
}

void program_close(program *file) {
  for (uint32_t i = 0; file->functions && i < file->module.function_count; i++)
    free((void *)file->functions[i].name.text);
  free(file->functions);
  ir_free(file->ir);
}
