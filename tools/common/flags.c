/* Parses a command's flags into its settings. */
#include "internal.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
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

/* One spelling of a flag, and the settings that hold its field. */
typedef struct spelling {
  const cli_flag *flag;
  char *settings;
  char letter[2];
} spelling;

/* `options` is for getopt, and runs parallel to `spellings`. */
typedef struct flag_table {
  struct option *options;
  spelling *spellings;
  size_t count;
} flag_table;

enum { OPERAND = 1, KNOWN_FLAG = 2 };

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
  bool is_optional = flag->kind == CLI_IGNORED || strcmp(flag->name, "help") == 0;
  return flag->value || !is_optional;
}

static sprof_error *bad_value(const cli_flag *flag, const char *expected, const char *value) {
  return cli_error(SPROF_ERROR_ARGUMENT, "--%s takes %s, not '%s'", flag->name, expected, value);
}

static sprof_error *set_switch(const cli_flag *flag, const char *value, bool *field) {
  *field = !value || strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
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
  if (!length || digits[length] || errno)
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

/* `value` is NULL when none was given. */
static sprof_error *apply(const spelling *used, const char *value) {
  const cli_flag *flag = used->flag;
  void *field = used->settings + flag->offset;
  switch (flag->kind) {
  case CLI_REFUSED:
    return cli_error(SPROF_ERROR_UNSUPPORTED, "--%s: %s", flag->name, flag->help);
  case CLI_SWITCH:
    return set_switch(flag, value, field);
  case CLI_PICK:
    *(uint32_t *)field = flag->pick;
    return value ? bad_value(flag, "no value", value) : NULL;
  default:
    return set_value(flag, value ? value : "", field);
  }
}

static size_t count_flags(const cli_flag *flags) {
  size_t count = 0;
  while (flags[count].name)
    count++;
  return count;
}

/* A letter is entered as a long option, so that "-o=FILE" works as in LLVM, and so that a slip
 * such as "-otuput" is not taken for "-o tuput". */
static void add_flags(flag_table *table, const cli_flag *flags, void *settings) {
  for (const cli_flag *flag = flags; flag->name; flag++) {
    int argument = cli_takes_value(flag) ? required_argument : optional_argument;
    for (int is_letter = 0; is_letter <= (flag->letter != 0); is_letter++) {
      spelling *added = &table->spellings[table->count];
      *added = (spelling){flag, settings, {flag->letter, 0}};
      table->options[table->count++] =
          (struct option){is_letter ? added->letter : flag->name, argument, NULL, KNOWN_FLAG};
    }
  }
}

static const spelling *find_spelling(const flag_table *table, const char *name, size_t size) {
  for (size_t i = 0; i < table->count; i++)
    if (strlen(table->options[i].name) == size && strncmp(table->options[i].name, name, size) == 0)
      return &table->spellings[i];
  return NULL;
}

static sprof_error *unknown_flag(const flag_table *table, const char *argument, const char *name) {
  cli_suggestion suggestion = {.typed = name, .size = strcspn(name, "=")};
  for (size_t i = 0; i < table->count; i++)
    if (table->spellings[i].flag->kind != CLI_REFUSED)
      cli_offer(&suggestion, table->spellings[i].flag->name);
  int size = (int)strcspn(argument, "=");
  if (suggestion.best)
    return cli_error(SPROF_ERROR_ARGUMENT, "unknown flag '%.*s'; did you mean '--%s'?", size,
                     argument, suggestion.best);
  return cli_error(SPROF_ERROR_ARGUMENT, "unknown flag '%.*s'; --help lists the flags", size,
                   argument);
}

/* getopt also matches abbreviations, which would break as flags are added, so the name that was
 * typed is looked up again. */
static sprof_error *take_flag(const flag_table *table, const char *argument, int result) {
  const char *name = argument + (argument[1] == '-' ? 2 : 1);
  const spelling *used = find_spelling(table, name, strcspn(name, "="));
  if (used && result == KNOWN_FLAG)
    return apply(used, optarg);
  if (used)
    return cli_error(SPROF_ERROR_ARGUMENT, "%s needs a value", argument);
  used = find_spelling(table, name, 1);
  if (used && used->flag->kind == CLI_COUNT && isdigit((unsigned char)name[1]))
    return apply(used, name + 1); /* as in "-j4" */
  return unknown_flag(table, argument, name);
}

static sprof_error *take_arguments(const flag_table *table, cli_list arguments,
                                   cli_list *operands) {
  int count = (int)arguments.count;
  sprof_error *error = NULL;
  while (!error) {
    int position = optind;
    /* The leading '-' keeps the arguments in order, so getopt does not write to them. */
    int result =
        getopt_long_only(count, (char *const *)arguments.items, "-:", table->options, NULL);
    if (result == -1)
      break;
    error = result == OPERAND ? cli_append(operands, optarg)
                              : take_flag(table, arguments.items[position], result);
  }
  for (int i = optind; i < count && !error; i++)
    error = cli_append(operands, arguments.items[i]);
  return error;
}

sprof_error *cli_parse(const cli_command *command, cli_list arguments, void *settings,
                       cli_common *common, cli_list *operands) {
  size_t capacity = (2 * (count_flags(command->flags) + count_flags(cli_common_flags))) + 1;
  flag_table table = {calloc(capacity, sizeof(struct option)), calloc(capacity, sizeof(spelling)),
                      0};
  sprof_error *error = NULL;
  if (table.options && table.spellings) {
    add_flags(&table, command->flags, settings);
    add_flags(&table, cli_common_flags, common);
    error = take_arguments(&table, arguments, operands);
  } else {
    error = cli_no_memory();
  }
  free(table.options);
  free(table.spellings);
  return error;
}
