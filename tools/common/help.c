/* Help from the flag tables, in three forms: for a terminal (--help), as a manual page
 * (--help=man), and as the bare words that shell completion needs (--help=words). */
#include "internal.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 100, FLAG_WIDTH = 32, COMMAND_WIDTH = 12 };

/* The parts of a page, in one form. */
typedef struct page_form {
  const char *name;
  void (*title)(const char *program, const char *summary, const char *usage);
  void (*description)(const char *text);
  void (*heading)(const char *text);
  void (*entry)(const char *term, const char *meaning, int width);
  void (*example)(const char *text);
} page_form;

/* Fills lines from `column`, and starts later ones at `indent`. Line breaks in `text` stay. */
static void print_wrapped(const char *text, int column, int indent) {
  for (bool starts_line = true; *text;) {
    int spaces = (int)strspn(text, " ");
    int size = spaces + (int)strcspn(text + spaces, " \n");
    if (!starts_line && column + size > PAGE_WIDTH)
      column = printf("\n%*s%.*s", indent, "", size - spaces, text + spaces) - 1;
    else
      column += printf("%.*s", size, text);
    text += size;
    starts_line = *text == '\n';
    if (starts_line && *++text)
      column = printf("\n%*s", *text == '\n' ? 0 : indent, "") - 1;
  }
  putchar('\n');
}

static void plain_title(const char *program, const char *summary, const char *usage) {
  printf("%s: %s\n\nUsage: %s %s\n", program, summary, program, usage);
}

static void plain_description(const char *text) {
  putchar('\n');
  print_wrapped(text, 0, 0);
}

static void plain_heading(const char *text) { printf("\n%s:\n", text); }

static void plain_entry(const char *term, const char *meaning, int width) {
  int column = printf("  %s", term);
  if (column + 2 > width)
    column = printf("\n") - 1;
  printf("%*s", width - column, "");
  print_wrapped(meaning, width, width);
}

static void plain_example(const char *text) {
  while (*text) {
    int size = (int)strcspn(text, "\n");
    printf("  %.*s\n", size, text);
    text += size + (text[size] == '\n');
  }
}

static void print_roff(const char *text) {
  for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
    if (starts_line)
      fputs("\\&", stdout);
    if (*text == '\\')
      fputs("\\e", stdout);
    else if (*text == '\'')
      fputs("\\(aq", stdout);
    else if (*text == '-')
      fputs("\\-", stdout);
    else if (*text != '\n' || text[1])
      putchar(*text);
  }
  putchar('\n');
}

static void man_title(const char *program, const char *summary, const char *usage) {
  char page[64];
  snprintf(page, sizeof page, "%s", program);
  for (char *space = strchr(page, ' '); space; space = strchr(space, ' '))
    *space = '-';
  printf(".TH %s 1 \"\" \"sampleprof %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", page, sprof_version(),
         page);
  print_roff(summary);
  printf(".SH SYNOPSIS\n.B %s\n", program);
  print_roff(usage);
}

static void man_heading(const char *text) {
  fputs(".SH ", stdout);
  for (; *text; text++)
    putchar(toupper((unsigned char)*text));
  putchar('\n');
}

static void man_description(const char *text) {
  man_heading("Description");
  print_roff(text);
}

static void man_entry(const char *term, const char *meaning, int width) {
  (void)width;
  fputs(".TP\n.B\n", stdout);
  print_roff(term + strspn(term, " "));
  print_roff(meaning);
}

static void man_example(const char *text) {
  puts(".EX");
  print_roff(text);
  puts(".EE");
}

static const page_form *find_form(const char *name) {
  static const page_form forms[] = {
      {"", plain_title, plain_description, plain_heading, plain_entry, plain_example},
      {"man", man_title, man_description, man_heading, man_entry, man_example}};
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
    if (strcmp(forms[i].name, name) == 0)
      return &forms[i];
  return NULL;
}

static sprof_error *unknown_form(const char *name) {
  return cli_error(SPROF_ERROR_ARGUMENT, "--help takes man, words or no value, not '%s'", name);
}

static bool is_listed(const cli_flag *flag) { return flag->help && flag->kind != CLI_REFUSED; }

static void list_flags(const page_form *form, const char *heading, const cli_flag *flags) {
  if (flags->name)
    form->heading(heading);
  for (const cli_flag *flag = flags; flag->name; flag++) {
    if (!is_listed(flag))
      continue;
    char letter[] = {'-', flag->letter, ',', '\0'};
    char term[256];
    snprintf(term, sizeof term, "%3s --%s%s%s", flag->letter ? letter : "", flag->name,
             flag->value ? "=" : "", flag->value ? flag->value : "");
    form->entry(term, flag->help, FLAG_WIDTH);
  }
}

/* A flag a line. One that takes a value ends in '=', and then come its choices, if it has any. */
static void list_words(const cli_flag *flags) {
  for (const cli_flag *flag = flags; flag->name; flag++)
    if (is_listed(flag))
      printf("--%s%s%s\n", flag->name, cli_takes_value(flag) ? "=" : "",
             flag->kind == CLI_CHOICE ? flag->value : "");
}

sprof_error *cli_help_command(const char *program, const cli_command *command, const char *form) {
  if (strcmp(form, "words") == 0) {
    list_words(command->flags);
    list_words(cli_common_flags);
    return NULL;
  }
  const page_form *page = find_form(form);
  if (!page)
    return unknown_form(form);
  page->title(program, command->summary, command->usage);
  if (command->description)
    page->description(command->description);
  list_flags(page, "Flags", command->flags);
  list_flags(page, "Common flags", cli_common_flags);
  if (command->example) {
    page->heading("Examples");
    page->example(command->example);
  }
  return NULL;
}

sprof_error *cli_help_suite(const cli_suite *suite, const char *form) {
  if (strcmp(form, "words") == 0) {
    for (size_t i = 0; i < suite->command_count; i++)
      puts(suite->commands[i]->name);
    return NULL;
  }
  const page_form *page = find_form(form);
  if (!page)
    return unknown_form(form);
  page->title(suite->name, suite->summary, "COMMAND [FLAG...] [ARGUMENT...]");
  page->description("Each command has its own --help. Flags take one dash or two, and a value "
                    "follows '=' or a space. @FILE stands for the arguments in FILE.");
  page->heading("Commands");
  for (size_t i = 0; i < suite->command_count; i++)
    page->entry(suite->commands[i]->name, suite->commands[i]->summary, COMMAND_WIDTH);
  list_flags(page, "Common flags", cli_common_flags);
  page->heading("Examples");
  page->example(suite->example);
  return NULL;
}
