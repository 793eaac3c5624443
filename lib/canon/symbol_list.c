/* Lists of symbols: a name on each line, or whatever nm and llvm-nm print.
 *
 *   bsd     [FILE:] [ADDRESS [SIZE]] TYPE NAME
 *   posix   [FILE: ]NAME TYPE [ADDRESS [SIZE]]
 *   sysv    [FILE:]NAME|ADDRESS|TYPE|...|SECTION
 *   darwin  [FILE: ][ADDRESS] (SEGMENT,SECTION) [non-]external NAME
 *
 * Any of them may end in a tab and a source line. Each line is judged alone, so lists may be
 * joined with cat. */
#include "base/io/input.h"
#include "canon/names.h"

#include <sampleprof/io.h>
#include <sampleprof/module.h>
#include <stdlib.h>

/* nm's letter for a function that is defined, and for a symbol that is not. */
enum { DEFINED = 'T', UNDEFINED = 'U', DATA = 'D' };

typedef struct entry {
  const char *start, *end; /* of the name */
  char type;               /* nm's letter, or 0 for a line that is only a name */
} entry;

typedef struct listing {
  sprof_module module; /* first, so that the caller's pointer is ours */
  sprof_list *lines;   /* owns the names */
  SPROF_ARRAY(sprof_module_function) functions;
  uint32_t policy;
  uint32_t flags;
  uint64_t demangled_line; /* the first on which nm has demangled a name */
  bool hints_at_underscores;
  bool exports_bare_name;
} listing;

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool starts_with(const char *at, const char *prefix) {
  return strncmp(at, prefix, strlen(prefix)) == 0;
}

static const char *find(const char *at, const char *end, const char *text) {
  return memmem(at, (size_t)(end - at), text, strlen(text));
}

static const char *skip_blanks(const char *at, const char *end) {
  while (at < end && *at == ' ')
    at++;
  return at;
}

static const char *trim_end(const char *start, const char *end) {
  while (end > start && end[-1] == ' ')
    end--;
  return end;
}

/* Past a word that is a number in any radix, or the dashes of bitcode; `at` if there is none. */
static const char *skip_number(const char *at, const char *end) {
  const char *after = at + strspn(at, "0123456789abcdefABCDEF-");
  return after == end || (after < end && *after == ' ') ? skip_blanks(after, end) : at;
}

/* nm pads an address to eight digits or more, which tells it from a name such as "add". */
static const char *skip_address(const char *at, const char *end) {
  return is_digit(*at) || strspn(at, "0123456789abcdef-") >= 8 ? skip_number(at, end) : at;
}

static bool is_type(const char *at, const char *end) {
  return at < end && (at + 1 == end || at[1] == ' ') &&
         strchr("AaBbCcDdGgIiNnPpRrSsTtUuVvWw?-", *at);
}

static bool needs_no_address(char type) { return strchr("Uvw", type); }

/* The start of an Objective-C method such as "-[Cart add:]", or NULL. */
static const char *find_method(const char *start, const char *end) {
  const char *open = start < end && end[-1] == ']' ? memrchr(start, '[', (size_t)(end - start)) : 0;
  return open && open > start && strchr("+-", open[-1]) ? open - 1 : NULL;
}

/* Skips the "FILE:" of -A, which ends at the last colon that is no part of the name. */
static const char *skip_file(const char *start, const char *end) {
  const char *method = find_method(start, end);
  for (const char *at = method ? method : end; at > start + 1; at--)
    if (at[-1] == ':' && at[-2] != ':' && *at != ':')
      return skip_blanks(at, end);
  return start;
}

static bool parse_sysv(const char *start, const char *end, entry *out) {
  const char *bars[6]; /* counted from the end, since "operator|" has one of its own */
  for (size_t i = SPROF_COUNT_OF(bars); i--; end = bars[i])
    if (!(bars[i] = memrchr(start, '|', (size_t)(end - start))))
      return false;
  const char *type = skip_blanks(bars[1] + 1, bars[2]);
  end = trim_end(start, bars[0]);
  *out = (entry){skip_file(start, end), end, *type};
  return is_type(type, bars[2]);
}

static bool parse_darwin(const char *start, const char *end, entry *out) {
  const char *scope = find(start, end, "external ");
  if (!scope || !find(start, scope, ") ") || !strchr(" -", scope[-1]))
    return false;
  char type = DATA;
  if (find(start, scope, "(undefined"))
    type = UNDEFINED;
  else if (find(start, scope, ",__text)") || find(start, scope, ",CODE)"))
    type = scope[-1] == '-' ? 't' : DEFINED;
  /* As in "_puts (from libSystem)". */
  const char *origin = type == UNDEFINED ? find(scope, end, " (") : NULL;
  end = origin ? origin : end;
  const char *method = find_method(scope, end);
  const char *blank = memrchr(start, ' ', (size_t)(end - start));
  *out = (entry){method ? method : blank + 1, end, type};
  return true;
}

static bool parse_posix(const char *start, const char *end, entry *out) {
  for (const char *word = start, *blank; (blank = find(word, end, " ")); word = blank + 1) {
    if (!is_type(blank + 1, end) || blank == word)
      continue;
    const char *values = skip_blanks(blank + 2, end);
    if (values == end ? !needs_no_address(blank[1])
                      : skip_number(skip_number(values, end), end) != end)
      continue;
    const char *last = skip_file(word, blank);
    *out = (entry){skip_file(start, blank), blank, blank[1]};
    return last < blank && skip_address(last, end) == last;
  }
  return false;
}

static bool parse_bsd(const char *start, const char *end, entry *out) {
  for (const char *at = start; at; at = (at = find(at, end, ":")) ? at + 1 : NULL) {
    const char *first = skip_blanks(at, end);
    const char *type = skip_address(skip_address(first, end), end);
    if (is_type(type, end) && (type != first || (needs_no_address(*type) && type + 1 < end))) {
      *out = (entry){skip_blanks(type + 1, end), end, *type};
      return !starts_with(out->start, "F ") && !starts_with(out->start, "O "); /* objdump's */
    }
  }
  return false;
}

static bool is_demangled(const char *start, const char *end) {
  return find(start, end, "(") || find(start, end, "::");
}

/* Only a demangled name or a method has blanks or commas. llvm-nm -A -j prints "FILE: NAME". */
static bool parse_name(const char *start, const char *end, entry *out) {
  *out = (entry){start, end, 0};
  const char *blank = find(start, end, " ");
  if (!blank && !find(start, end, ","))
    return true;
  if (is_digit(*start) || skip_address(start, end) != start)
    return false;
  for (; blank; blank = find(blank + 1, end, " "))
    if (blank[-1] == ':')
      out->start = blank + 1;
  return (!find(out->start, end, " ") && !find(out->start, end, ",")) ||
         is_demangled(out->start, end) || find(out->start, end, "<") ||
         find_method(out->start, end) == out->start;
}

/* The version in "memcpy@GLIBC_2.14" is no part of the name. The '@' of Windows is, in
 * "?f@@YAXXZ" and in "_f@8". */
static void cut_version(entry *symbol) {
  const char *at = find(symbol->start, symbol->end, "@");
  if (!at || at == symbol->start || find(symbol->start, at, "?"))
    return;
  char first = at[1 + (at[1] == '@')];
  if (symbol->type ? is_digit(first) : first < 'A' || first > 'Z')
    return;
  if (symbol->end - at == 4 && starts_with(at, "@plt"))
    symbol->type = UNDEFINED;
  symbol->end = at;
}

/* The labels that nm lists as local code: sections, and the marks of ARM, RISC-V and Mach-O. */
static bool is_label(const entry *symbol) {
  static const char *const prefixes[] = {".text", ".L", "$a", "$d", "$t", "$x", "ltmp"};
  for (size_t i = 0; symbol->type == 't' && i < SPROF_COUNT_OF(prefixes); i++)
    if (starts_with(symbol->start, prefixes[i]))
      return true;
  return false;
}

/* The value of COFF's "@feat.00" is odd for 32-bit x86 alone. Its last digit shows that in any
 * radix, and the line has no other odd number. */
static bool marks_32_bit_windows(const char *line, const entry *symbol) {
  if (!starts_with(symbol->start, "@feat.00"))
    return false;
  for (size_t size; *(line += strspn(line, " |:")); line += size) {
    size = strcspn(line, " |:");
    if (is_digit(*line) && strspn(line, "0123456789abcdef") == size &&
        strchr("13579bdf", line[size - 1]))
      return true;
  }
  return false;
}

/* Mach-O and 32-bit Windows put an underscore before every name, which profiles leave out. */
static void note_underscores(listing *list, const char *line, const entry *symbol) {
  const char *name = symbol->start;
  size_t size = (size_t)(symbol->end - name);
  list->exports_bare_name |= symbol->type == DEFINED && !strchr("_?@.", *name);
  list->hints_at_underscores |=
      starts_with(name, "__Z") || find(line, name, "(__TEXT,") ||
      marks_32_bit_windows(line, symbol) ||
      (size == 5 && (starts_with(name, "_main") || starts_with(name, "ltmp0")));
}

/* A name such as "_f@8" is spelled so in the compiler too. */
static void drop_underscores(listing *list) {
  for (size_t i = 0; i < list->functions.count; i++) {
    sprof_name *name = &list->functions.items[i].name;
    if (name->size > 1 && name->text[0] == '_' && !memchr(name->text, '@', name->size))
      *name = (sprof_name){name->text + 1, name->size - 1, 0};
  }
}

static sprof_error *add_symbol(listing *list, entry symbol) {
  cut_version(&symbol);
  bool is_declared = symbol.type && needs_no_address(symbol.type);
  bool is_code = !symbol.type || strchr("TtWiUw", symbol.type);
  if (symbol.start == symbol.end || is_label(&symbol) ||
      !(is_code || list->flags & SPROF_LIST_DATA))
    return NULL;
  sprof_module_function function = {.name = {symbol.start, (size_t)(symbol.end - symbol.start), 0},
                                    .policy = list->policy,
                                    .flags = is_declared ? SPROF_SYMBOL_DECLARATION : 0};
  SPROF_TRY(sprof_name_check(function.name));
  if (list->functions.count == INT32_MAX)
    return sprof_fail(SPROF_ERROR_LIMIT, "the list has more than %d symbols", INT32_MAX);
  return SPROF_PUSH(list->functions, function) ? NULL : sprof_no_memory();
}

static bool is_heading(const char *start, const char *end) {
  return end[-1] == ':' || (starts_with(start, "Name  ") && find(start, end, " Class ")) ||
         find(start, end, ": no symbols");
}

/* nm -a -P lists the linker's own source file, which has no name. */
static bool is_nameless(const char *start, const char *end) {
  start = skip_file(start, end);
  size_t size = (size_t)(end - start);
  return (size == 3 || size == 5) && memcmp(start, "a 0 0", size) == 0;
}

static sprof_error *add_line(listing *list, const char *line, uint64_t number) {
  const char *tab = line + strcspn(line, "\t"), *end = trim_end(line, tab);
  if (is_heading(line, end) || is_nameless(line, end))
    return NULL;
  if (find(line, end, "\xc2\xa0"))
    return sprof_fail(SPROF_ERROR_MALFORMED, "found a no-break space; use a plain one");
  entry symbol;
  if (parse_sysv(line, end, &symbol) || parse_darwin(line, end, &symbol) ||
      parse_posix(line, end, &symbol) || parse_bsd(line, end, &symbol)) {
    note_underscores(list, line, &symbol);
    if (!list->demangled_line && !find_method(symbol.start, symbol.end) &&
        is_demangled(symbol.start, symbol.end))
      list->demangled_line = number;
  } else if (!parse_name(line, end, &symbol) || (*tab && !strchr(tab, ':'))) {
    return sprof_fail(SPROF_ERROR_MALFORMED, "'%s' is neither a name nor a line that nm prints",
                      sprof_label_of(sprof_name_of(line)).text);
  }
  return add_symbol(list, symbol);
}

static sprof_error *add_lines(listing *list, const sprof_host *host, const char *label) {
  bool in_archive_index = false; /* whose lines are "NAME in MEMBER" */
  for (size_t i = 0; i < sprof_list_count(list->lines); i++) {
    const char *line = sprof_list_item(list->lines, i);
    uint64_t number = sprof_list_line(list->lines, i);
    in_archive_index = (in_archive_index && strstr(line, " in ")) ||
                       strcmp(line, "Archive index:") == 0 || strcmp(line, "Archive map") == 0;
    if (!in_archive_index)
      SPROF_TRY(sprof_error_at_line(add_line(list, line, number), number));
  }
  if (list->hints_at_underscores && !list->exports_bare_name)
    drop_underscores(list);
  if (!list->demangled_line)
    return NULL;
  sprof_error *warning =
      sprof_fail(SPROF_ERROR_LOSS, "nm has demangled the names, but a compiler's "
                                   "profile has mangled ones; run it without -C");
  return sprof_warn(host,
                    sprof_error_in_file(sprof_error_at_line(warning, list->demangled_line), label));
}

sprof_error *sprof_module_read_list(const char *path, uint32_t policy, uint32_t flags,
                                    const sprof_host *host, sprof_module **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_path(path));
  SPROF_TRY(sprof_check_flags(flags, SPROF_LIST_DATA, "list"));
  if (policy > SPROF_POLICY_NONE)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "%u is not a suffix policy", policy);
  listing *list = malloc(sizeof *list);
  if (!list)
    return sprof_no_memory();
  *list = (listing){.policy = policy, .flags = flags};
  sprof_error *error = sprof_list_read(path, true, &list->lines);
  if (!error)
    error = add_lines(list, host, sprof_input_label(path));
  if (error) {
    sprof_module_list_free(&list->module);
    return sprof_error_in_file(error, sprof_input_label(path));
  }
  list->module = (sprof_module){list->functions.items, (uint32_t)list->functions.count, 0};
  *out = &list->module;
  return NULL;
}

void sprof_module_list_free(sprof_module *module) {
  listing *list = (listing *)module;
  if (!list)
    return;
  sprof_list_free(list->lines);
  free(list->functions.items);
  free(list);
}
