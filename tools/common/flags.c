/* Parses a command's flags into its settings. getopt_long_only() does not serve: it takes
 * abbreviations, which break as flags are added, and musl's stops at the operand "-". */
#include "internal.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const cli_flag cli_common_flags[] = {
    {"num-threads", 'j', CLI_COUNT, offsetof(cli_common, threads), "N",
     "Use at most N threads; 0, the default, means one for each core", 0},
    {"strict", 0, CLI_SWITCH, offsetof(cli_common, strict), NULL, "Fail on any warning", 0},
    {"help", 'h', CLI_TEXT, offsetof(cli_common, help), NULL, "Print this help", 0},
    {"version", 0, CLI_SWITCH, offsetof(cli_common, version), NULL, "Print the version", 0},
    {0}};

/* A list of flags, and the settings that hold their fields. */
typedef struct flag_set {
  const cli_flag *flags;
  char *settings;
} flag_set;

/* The command's own, and the common ones. */
enum { SET_COUNT = 2 };

sprof_error *cli_append(cli_list *list, const char *item) {
  if ((list->count & (list->count - 1)) == 0) {
    void *grown = reallocarray((void *)list->items, (list->count * 2) + 1, sizeof *list->items);
    if (!grown)
      return cli_no_memory();
    list->items = (const char **)grown;
  }
  list->items[list->count++] = item;
  return NULL;
}

void cli_free_settings(const cli_command *command, void *settings) {
  for (const cli_flag *flag = command->flags; flag->name; flag++) {
    if (flag->kind != CLI_LIST)
      continue;
    cli_list *list = (cli_list *)((char *)settings + flag->offset);
    free((void *)list->items);
    list->items = NULL; /* two flags may share a list */
  }
  free(settings);
}

bool cli_takes_value(const cli_flag *flag) {
  if (flag->kind == CLI_SWITCH || flag->kind == CLI_PICK || flag->kind == CLI_REFUSED)
    return false;
  bool is_optional =
      flag->kind == CLI_IGNORED || flag->kind == CLI_SETTING || strcmp(flag->name, "help") == 0;
  return flag->value || !is_optional;
}

static sprof_error *bad_value(const cli_flag *flag, const char *expected, const char *value) {
  return cli_error(SPROF_ERROR_ARGUMENT, "--%s takes %s, not '%s'", flag->name, expected, value);
}

/* As in LLVM, an empty value is as good as none. */
static sprof_error *set_switch(const cli_flag *flag, const char *value, bool *field) {
  *field = !value || !*value || strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
  if (*field || strcasecmp(value, "false") == 0 || strcmp(value, "0") == 0)
    return NULL;
  return bad_value(flag, "true or false", value);
}

static sprof_error *set_choice(const cli_flag *flag, const char *value, uint32_t *field) {
  const char *choice = flag->value;
  for (uint32_t position = 0; *choice; position++) {
    size_t size = strcspn(choice, "|");
    if (size == strlen(value) && strncmp(choice, value, size) == 0) {
      *field = position;
      return NULL;
    }
    choice += size + (choice[size] == '|');
  }
  return bad_value(flag, flag->value, value);
}

/* As in LLVM, a number may start with 0x, 0b or 0o, and is octal if it starts with 0 alone. */
static sprof_error *set_count(const cli_flag *flag, const char *value, uint64_t *field) {
  int base = value[0] == '0' ? 8 : 10;
  const char *digits = value;
  if (base == 8 && value[1] && strchr("xXbBo", value[1])) {
    digits += 2;
    if (value[1] != 'o')
      base = tolower(value[1]) == 'x' ? 16 : 2;
  }
  /* strtoull() would also take blanks, a sign and a second prefix. */
  size_t length = strspn(digits, base == 16 ? "0123456789abcdefABCDEF" : "0123456789");
  char *end = NULL;
  errno = 0;
  *field = strtoull(digits, &end, base);
  if (!length || digits[length] || errno == ERANGE)
    return bad_value(flag, "a whole number from 0 to 2^64 - 1", value);
  if (*end)
    return bad_value(flag, base == 8 ? "octal digits after a leading 0" : "0 and 1 after 0b",
                     value);
  return NULL;
}

static sprof_error *set_number(const cli_flag *flag, const char *value, double *field) {
  char *end = NULL;
  *field = strtod(value, &end);
  if (end == value || *end || !isfinite(*field) || *field < 0)
    return bad_value(flag, "a number that is not negative", value);
  return NULL;
}

static sprof_error *set_value(const cli_flag *flag, const char *value, void *field) {
  switch (flag->kind) {
  case CLI_CHOICE:
    return set_choice(flag, value, field);
  case CLI_COUNT:
    return set_count(flag, value, field);
  case CLI_NUMBER:
    return set_number(flag, value, field);
  case CLI_LIST:
    return cli_append(field, value);
  case CLI_TEXT:
    *(const char **)field = value;
    return NULL;
  default:
    return NULL;
  }
}

static sprof_error *set_setting(const cli_flag *flag, const char *value, cli_setting *field) {
  bool is_on = false;
  uint64_t count = 0;
  sprof_error *error = NULL;
  *field = (cli_setting){-1, true};
  if (!flag->value) {
    error = set_switch(flag, value, &is_on);
    field->value = is_on;
  } else if (strcmp(value ? value : "", "-1") != 0) {
    error = set_count(flag, value ? value : "", &count);
    field->value = count < INT64_MAX ? (int64_t)count : INT64_MAX;
  }
  return error;
}

/* `value` is NULL when none was given. */
static sprof_error *apply(const cli_flag *flag, void *field, const char *value) {
  switch (flag->kind) {
  case CLI_REFUSED:
    return cli_error(SPROF_ERROR_UNSUPPORTED, "--%s: %s", flag->name, flag->help);
  case CLI_SWITCH:
    return set_switch(flag, value, field);
  case CLI_SETTING:
    return set_setting(flag, value, field);
  case CLI_PICK:
    *(uint32_t *)field = flag->pick;
    return value ? bad_value(flag, "no value", value) : NULL;
  default:
    return set_value(flag, value ? value : "", field);
  }
}

/* A letter counts as a name, so that "-o=FILE" works as in LLVM, and so that a slip such as
 * "-otuput" is not taken for "-o tuput". */
static const cli_flag *find_flag(const flag_set *sets, const char *name, size_t size,
                                 void **field) {
  for (const flag_set *set = sets; set < sets + SET_COUNT; set++) {
    for (const cli_flag *flag = set->flags; flag->name; flag++) {
      if ((size == 1 && name[0] == flag->letter) ||
          (strlen(flag->name) == size && strncmp(flag->name, name, size) == 0)) {
        *field = set->settings + flag->offset;
        return flag;
      }
    }
  }
  return NULL;
}

static sprof_error *unknown_flag(const flag_set *sets, const char *argument, const char *name) {
  cli_suggestion suggestion = {.typed = name, .size = strcspn(name, "=")};
  for (const flag_set *set = sets; set < sets + SET_COUNT; set++)
    for (const cli_flag *flag = set->flags; flag->name; flag++)
      if (flag->kind != CLI_REFUSED)
        cli_offer(&suggestion, flag->name);
  int size = (int)strcspn(argument, "=");
  if (suggestion.best)
    return cli_error(SPROF_ERROR_ARGUMENT, "unknown flag '%.*s'; did you mean '--%s'?", size,
                     argument, suggestion.best);
  return cli_error(SPROF_ERROR_ARGUMENT, "unknown flag '%.*s'; --help lists the flags", size,
                   argument);
}

/* Takes the flag at `*position`, and steps on to its value if that is the next argument. */
static sprof_error *take_flag(const flag_set *sets, cli_list arguments, size_t *position) {
  const char *argument = arguments.items[*position];
  const char *name = argument + (argument[1] == '-' ? 2 : 1);
  size_t size = strcspn(name, "=");
  void *field = NULL;
  const cli_flag *flag = find_flag(sets, name, size, &field);
  if (!flag) {
    flag = find_flag(sets, name, 1, &field);
    if (flag && flag->kind == CLI_COUNT && isdigit((unsigned char)name[1]))
      return apply(flag, field, name + 1); /* as in "-j4" */
    return unknown_flag(sets, argument, name);
  }
  if (name[size] || !cli_takes_value(flag))
    return apply(flag, field, name[size] ? name + size + 1 : NULL);
  if (++*position == arguments.count)
    return cli_error(SPROF_ERROR_ARGUMENT, "%s needs a value", argument);
  return apply(flag, field, arguments.items[*position]);
}

sprof_error *cli_parse(const cli_command *command, cli_list arguments, void *settings,
                       cli_common *common, cli_list *operands) {
  const flag_set sets[SET_COUNT] = {{command->flags, settings}, {cli_common_flags, (char *)common}};
  bool takes_flags = true;
  sprof_error *error = NULL;
  for (size_t i = 1; i < arguments.count && !error; i++) {
    const char *argument = arguments.items[i];
    if (!takes_flags || argument[0] != '-' || !argument[1])
      error = cli_append(operands, argument);
    else if (strcmp(argument, "--") == 0)
      takes_flags = false;
    else
      error = take_flag(sets, arguments, &i);
  }
  return error;
}
