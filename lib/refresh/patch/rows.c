/* Scanning lines of source. */
#include "refresh/patch/rows.h"

#include "match/name_keys.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)

static uint64_t mix(uint64_t hash, char letter) {
  return (hash ^ (uint8_t)letter) * UINT64_C(0x100000001b3);
}

uint64_t sprof_identifier_hash(sprof_name identifier) {
  uint64_t hash = FNV_BASIS;
  for (size_t i = 0; i < identifier.size; i++)
    hash = mix(hash, identifier.text[i]);
  return hash;
}

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static bool is_word(char letter) {
  return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || is_digit(letter) || letter == '_' ||
         letter & 0x80;
}

static bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

/* The end of a word, a string, a character, or else one sign. A lone ' starts a Rust lifetime. */
static size_t token_end(const sprof_patch_line *line, size_t at) {
  const char *text = line->text;
  size_t end = at + 1;
  if (is_word(text[at])) {
    while (end < line->size && is_word(text[end]))
      end++;
  } else if (text[at] == '"') {
    while (end < line->size && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    end = sprof_min(end + 1, line->size);
  } else if (text[at] == '\'' && at + 2 < line->size) {
    size_t closing = at + 2 + (text[end] == '\\');
    end = closing < line->size && text[closing] == '\'' ? closing + 1 : end;
  }
  return end;
}

/* The start of the next token, or the end of the line. */
static size_t skip_space(const sprof_patch_line *line, size_t at, bool *is_in_comment) {
  for (; at < line->size; at++) {
    char letter = line->text[at];
    if (is_blank(letter))
      continue;
    int next = at + 1 < line->size ? line->text[at + 1] : 0;
    if (*is_in_comment ? letter == '*' && next == '/' : letter == '/' && next == '*') {
      *is_in_comment = !*is_in_comment;
      at++;
    } else if (!*is_in_comment) {
      return letter == '/' && next == '/' ? line->size : at;
    }
  }
  return line->size;
}

static bool is_spelled(sprof_name word, const char *text) {
  return word.size == strlen(text) && memcmp(word.text, text, word.size) == 0;
}

static uint8_t control_of(sprof_name word) {
  if (is_spelled(word, "for") || is_spelled(word, "while"))
    return SPROF_ROW_LOOP;
  return is_spelled(word, "if") || is_spelled(word, "else") || is_spelled(word, "switch") ||
                 is_spelled(word, "match")
             ? SPROF_ROW_BRANCH
             : 0;
}

/* A word weighs twice as much as an operator, and what nearly every line has weighs nothing. */
static void add_token(sprof_row *row, sprof_name token) {
  uint64_t hash = sprof_identifier_hash(token);
  row->hash = mix(row->hash ^ hash, 0);
  char first = token.text[0];
  row->depth += (first == '{') - (first == '}');
  if (first == '(' || first == ')' || first == '{' || first == '}' || first == ';' || first == ',')
    return;
  if (row->kind != SPROF_ROW_CODE)
    row->control = control_of(token);
  row->kind = SPROF_ROW_CODE;
  hash *= UINT64_C(0x9e3779b97f4a7c15);
  sprof_bits_add(row->tokens, hash >> 57);
  if (is_word(first) || token.size > 1)
    sprof_bits_add(row->tokens, hash >> 50 & 127);
}

/* `at` is after the '#'. Two letters tell "if", "ifdef", "else", "elif" and "endif" from the rest.
 */
static uint8_t read_directive(const sprof_patch_line *line, size_t at, bool *is_in_comment) {
  static const char *const starts[] = {[SPROF_ROW_IF] = "if", "el", "en"};
  at = skip_space(line, at, is_in_comment);
  for (size_t kind = SPROF_ROW_IF; at + 2 <= line->size && kind < SPROF_COUNT_OF(starts); kind++)
    if (memcmp(line->text + at, starts[kind], 2) == 0)
      return (uint8_t)kind;
  return 0;
}

sprof_row sprof_row_of(const sprof_patch_line *line, int side, bool *is_in_comment) {
  enum { TAB_WIDTH = 8 };
  sprof_row row = {.hash = FNV_BASIS,
                   .number = line->number[side],
                   .across = line->number[!side],
                   .pair = SPROF_NONE};
  for (size_t at = 0; at < line->size && at < UINT8_MAX && is_blank(line->text[at]); at++)
    row.indent = (uint16_t)(row.indent + (line->text[at] == '\t' ? TAB_WIDTH : 1));
  size_t at = skip_space(line, 0, is_in_comment);
  if (at == line->size)
    return row;
  if (line->text[at] == '#') {
    row.directive = read_directive(line, at + 1, is_in_comment);
    return row;
  }
  row.kind = SPROF_ROW_BRACE;
  row.is_closing = line->text[at] == '}';
  while (at < line->size) {
    size_t end = token_end(line, at);
    add_token(&row, (sprof_name){line->text + at, end - at, 0});
    at = skip_space(line, end, is_in_comment);
  }
  return row;
}

bool sprof_line_is_empty(const sprof_patch_line *line) {
  bool is_in_comment = false;
  return skip_space(line, 0, &is_in_comment) == line->size;
}

sprof_row_reader sprof_rows_from(const sprof_patch *patch, uint32_t file, int side,
                                 uint32_t number) {
  return (sprof_row_reader){patch, file, side, number, sprof_patch_seek(patch, file, side, number),
                            false};
}

sprof_row sprof_row_next(sprof_row_reader *reader) {
  const sprof_patch *patch = reader->patch;
  uint32_t number = reader->number++;
  if (reader->position < patch->files.items[reader->file].shown[reader->side].end) {
    const sprof_patch_line *line = sprof_patch_shown(patch, reader->side, reader->position);
    if (line->number[reader->side] == number) {
      reader->position++;
      return sprof_row_of(line, reader->side, &reader->is_in_comment);
    }
  }
  reader->is_in_comment = false;
  uint32_t across = sprof_patch_across(patch, reader->file, reader->side, number);
  return (sprof_row){.hash = (uint64_t)reader->file << 32 | (reader->side ? across : number),
                     .number = number,
                     .across = across,
                     .pair = SPROF_NONE,
                     .kind = SPROF_ROW_UNSEEN};
}

static uint32_t count_bits(uint64_t low, uint64_t high) {
  return (uint32_t)(__builtin_popcountll(low) + __builtin_popcountll(high));
}

uint32_t sprof_row_likeness(const sprof_row *a, const sprof_row *b) {
  if (a->hash == b->hash)
    return SPROF_SAME_TEXT;
  uint32_t shared = count_bits(a->tokens[0] & b->tokens[0], a->tokens[1] & b->tokens[1]);
  if (!shared)
    return 0;
  uint32_t either = count_bits(a->tokens[0] | b->tokens[0], a->tokens[1] | b->tokens[1]);
  return (uint32_t)sprof_min(2 * SPROF_SAME_TEXT * shared / (either + shared), SPROF_SAME_TEXT - 1);
}

/* Whether a parenthesis follows. Lua, for one, also closes one around the name. */
static bool opens_call(const sprof_patch_line *line, size_t at) {
  enum { MAX_DISTANCE = 200 };
  size_t depth = 0;
  for (size_t end = sprof_min(at + MAX_DISTANCE, line->size); at < end; at++) {
    char letter = line->text[at];
    if (letter == '<' || (depth && letter == '>'))
      depth = letter == '<' ? depth + 1 : depth - 1;
    else if (!depth && !is_blank(letter) && letter != ')')
      return letter == '(';
  }
  return false;
}

sprof_name sprof_next_identifier(const sprof_patch_line *line, size_t *at, bool *is_called) {
  bool is_in_comment = false;
  for (size_t start; (start = skip_space(line, *at, &is_in_comment)) < line->size;) {
    *at = token_end(line, start);
    if (is_word(line->text[start]) && !is_digit(line->text[start])) {
      *is_called = opens_call(line, *at);
      return (sprof_name){line->text + start, *at - start, 0};
    }
  }
  return (sprof_name){0};
}

sprof_name sprof_find_identifier(sprof_name name, sprof_name identifier) {
  name = sprof_name_stem(name, false);
  if (!name.text || !identifier.size || name.size < identifier.size)
    return (sprof_name){0};
  if (name.size == identifier.size)
    return memcmp(name.text, identifier.text, name.size) == 0 ? name : (sprof_name){0};
  uint8_t digits[SPROF_DECIMAL_MAX];
  size_t length = (size_t)(sprof_write_decimal(digits, identifier.size) - digits);
  const char *end = name.text + name.size;
  for (const char *at = name.text + length; name.text[0] == '_' && at < end; at++) {
    if (!(at = memmem(at, (size_t)(end - at), identifier.text, identifier.size)))
      break;
    if (memcmp(at - length, digits, length) == 0)
      return (sprof_name){at - length, length + identifier.size, 0};
  }
  return (sprof_name){0};
}

sprof_name sprof_own_identifier(const sprof_patch_line *line, sprof_name function) {
  enum { MAX_WORDS = 64 };
  sprof_name last = {0}, word;
  bool is_called;
  size_t at = 0;
  for (int i = 0; i < MAX_WORDS && (word = sprof_next_identifier(line, &at, &is_called)).size;
       i++) {
    if (!sprof_find_identifier(function, word).size)
      continue;
    if (is_called)
      return word;
    last = word;
  }
  return last;
}

bool sprof_may_define(const sprof_patch_line *line) {
  bool is_in_comment = false;
  size_t first = skip_space(line, 0, &is_in_comment), last = first;
  for (size_t at = first; at < line->size;
       at = skip_space(line, token_end(line, at), &is_in_comment))
    last = at;
  return first < line->size && is_word(line->text[first]) && line->text[last] != ';';
}

static bool starts_statement(sprof_name word) {
  return control_of(word) || is_spelled(word, "do") || is_spelled(word, "case") ||
         is_spelled(word, "let") || is_spelled(word, "return");
}

/* Whether a brace comes before the semicolon that would end a call or a declaration. */
static bool opens_body(const sprof_patch *patch, const sprof_patch_line *line) {
  enum { MAX_HEAD_LINES = 24 };
  for (int i = 0; line && i < MAX_HEAD_LINES; i++) {
    if (memchr(line->text, '{', line->size))
      return true;
    if (memchr(line->text, ';', line->size))
      return false;
    line = sprof_patch_line_at(patch, line->file, SPROF_NEW, line->number[SPROF_NEW] + 1);
  }
  return !line;
}

bool sprof_may_be_new_head(const sprof_patch *patch, const sprof_patch_line *line) {
  size_t at = 0;
  bool is_called, is_in_comment = false;
  return !line->number[SPROF_OLD] && opens_body(patch, line) &&
         !starts_statement(sprof_next_identifier(line, &at, &is_called)) &&
         sprof_row_of(line, SPROF_NEW, &is_in_comment).kind == SPROF_ROW_CODE;
}
