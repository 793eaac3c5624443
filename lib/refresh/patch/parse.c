/* Reading a unified diff. Outside the hunks, lines that are not headers are comments, as they are
 * to patch(1): that covers commit messages, modes and binary files. */
#include "base/io/input.h"
#include "refresh/patch/patch.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct parser {
  sprof_patch *patch;
  sprof_span rest;
  sprof_span line; /* the one in hand */
  uint32_t place;
  uint32_t next[2]; /* the numbers of the lines after the file's last hunk */
  uint32_t hunk_place;
  const char *renamed_from;
  bool is_copy;
  bool is_in_file; /* hunks may follow */
  bool is_a_diff;
  sprof_string_set old_paths;
} parser;

static bool advance(parser *self) {
  if (!self->rest.size)
    return false;
  const uint8_t *end = memchr(self->rest.data, '\n', self->rest.size);
  size_t size = end ? (size_t)(end - self->rest.data) : self->rest.size;
  self->line = (sprof_span){self->rest.data, size};
  self->rest = (sprof_span){self->rest.data + size + !!end, self->rest.size - size - !!end};
  while (self->line.size && self->line.data[self->line.size - 1] == '\r')
    self->line.size--;
  self->place++;
  return true;
}

static bool starts(sprof_span text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static bool skip(sprof_span *text, const char *prefix) {
  if (!starts(*text, prefix))
    return false;
  *text = (sprof_span){text->data + strlen(prefix), text->size - strlen(prefix)};
  return true;
}

static sprof_error *malformed(const char *cause) {
  return sprof_fail(SPROF_ERROR_MALFORMED, "%s", cause);
}

static sprof_patch_file *current_file(const parser *self) {
  return &self->patch->files.items[self->patch->files.count - 1];
}

static sprof_error *add_file(parser *self, const char *old_path, const char *new_path) {
  sprof_patch *patch = self->patch;
  sprof_patch_file file = {.path = {old_path, new_path}, .place = self->place};
  file.blocks.first = file.blocks.end = (uint32_t)patch->blocks.count;
  for (int side = 0; side < 2; side++)
    file.shown[side].first = file.shown[side].end = (uint32_t)patch->shown[side].count;
  uint32_t known = sprof_string_set_view(&self->old_paths).count;
  uint32_t id =
      old_path ? sprof_string_set_intern(&self->old_paths,
                                         (sprof_span){(const uint8_t *)old_path, strlen(old_path)})
               : known;
  if (id < known && !(self->renamed_from && old_path && strcmp(self->renamed_from, old_path) == 0))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "%s is changed a second time; give one diff from the first version to the "
                      "last, not a series",
                      sprof_label_of(sprof_name_of(old_path)).text);
  self->next[SPROF_OLD] = self->next[SPROF_NEW] = 1;
  self->hunk_place = 0;
  return id != SPROF_NONE && SPROF_PUSH(patch->files, file) ? NULL : sprof_no_memory();
}

static bool ends_with(const char *path, const char *end) {
  return path && strlen(path) >= strlen(end) && strcmp(path + strlen(path) - strlen(end), end) == 0;
}

/* At "--- OLD", with "+++ NEW" to follow. The original of a copy stays as it is. */
static sprof_error *read_file_header(parser *self) {
  const char *paths[2];
  for (int side = 0; side < 2; side++) {
    if (side)
      advance(self);
    SPROF_TRY(sprof_patch_path((sprof_span){self->line.data + 4, self->line.size - 4},
                               &self->patch->pool, &paths[side]));
  }
  if (!paths[SPROF_OLD] && !paths[SPROF_NEW])
    return malformed("both paths are /dev/null");
  if (!starts(self->rest, "@@"))
    return malformed("no hunk follows the paths");
  /* These paths, which have the prefixes, replace those of the lines on renaming. */
  self->patch->files.count -= self->renamed_from && self->patch->files.count &&
                              current_file(self)->path[SPROF_OLD] == self->renamed_from &&
                              ends_with(paths[SPROF_OLD], self->renamed_from);
  self->is_in_file = self->is_a_diff = true;
  sprof_error *error = add_file(self, self->is_copy ? NULL : paths[SPROF_OLD], paths[SPROF_NEW]);
  self->renamed_from = NULL;
  return error;
}

static bool read_number(sprof_span *text, uint32_t *out) {
  size_t size = 0;
  while (size < text->size && text->data[size] >= '0' && text->data[size] <= '9')
    size++;
  uint64_t value;
  if (!sprof_parse_decimal((const char *)text->data, size, &value) || value > SPROF_MAX_SOURCE_LINE)
    return false;
  *text = (sprof_span){text->data + size, text->size - size};
  *out = (uint32_t)value;
  return true;
}

/* "@@ -START[,COUNT] +START[,COUNT] @@". An empty range names the line before it. */
static bool read_ranges(sprof_span text, uint32_t start[2], uint32_t count[2]) {
  for (int side = 0; side < 2; side++) {
    count[side] = 1;
    if (!skip(&text, side ? " +" : "@@ -") || !read_number(&text, &start[side]) ||
        (skip(&text, ",") && !read_number(&text, &count[side])))
      return false;
    start[side] += !count[side];
  }
  return skip(&text, " @@") && start[SPROF_OLD] && start[SPROF_NEW];
}

static bool add_line(parser *self, const bool has[2]) {
  sprof_patch *patch = self->patch;
  sprof_patch_file *file = current_file(self);
  sprof_block *block =
      file->blocks.first < file->blocks.end ? &patch->blocks.items[file->blocks.end - 1] : NULL;
  bool is_change = has[SPROF_OLD] != has[SPROF_NEW];
  if (is_change && (!block || block->end[SPROF_OLD] != self->next[SPROF_OLD])) {
    if (!SPROF_PUSH(patch->blocks, (sprof_block){.start = {self->next[0], self->next[1]}}))
      return false;
    block = &patch->blocks.items[file->blocks.end++];
  }
  size_t sign = self->line.size != 0;
  sprof_patch_line line = {.text = (const char *)self->line.data + sign,
                           .size = (uint32_t)(self->line.size - sign),
                           .file = (uint32_t)patch->files.count - 1,
                           .place = self->place};
  for (int side = 0; side < 2; side++) {
    if (has[side] && !SPROF_PUSH(patch->shown[side], (uint32_t)patch->lines.count))
      return false;
    line.number[side] = has[side] ? self->next[side]++ : 0;
    file->shown[side].end += has[side];
    if (is_change)
      block->end[side] = self->next[side];
  }
  return SPROF_PUSH(patch->lines, line);
}

/* Editors and mailers strip the blank from an empty unchanged line. */
static sprof_error *read_hunk_lines(parser *self, uint32_t left[2]) {
  while (left[SPROF_OLD] || left[SPROF_NEW]) {
    if (!advance(self))
      return sprof_fail(SPROF_ERROR_MALFORMED, "the diff ends inside the hunk of line %" PRIu32,
                        self->hunk_place);
    uint8_t sign = self->line.size ? self->line.data[0] : ' ';
    if (sign == '\\') /* No newline at end of file */
      continue;
    const bool has[2] = {sign == ' ' || sign == '-', sign == ' ' || sign == '+'};
    if ((!has[0] && !has[1]) || has[0] > left[0] || has[1] > left[1])
      return sprof_fail(SPROF_ERROR_MALFORMED,
                        "the hunk of line %" PRIu32 " lacks %" PRIu32 " old and %" PRIu32
                        " new lines, and this is not one of them",
                        self->hunk_place, left[SPROF_OLD], left[SPROF_NEW]);
    left[SPROF_OLD] -= has[SPROF_OLD];
    left[SPROF_NEW] -= has[SPROF_NEW];
    if (!add_line(self, has))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *read_hunk(parser *self) {
  uint32_t start[2], count[2];
  if (!self->is_in_file)
    return malformed("a hunk has no \"---\" and \"+++\" lines before it");
  if (!read_ranges(self->line, start, count))
    return malformed("expected \"@@ -LINE,COUNT +LINE,COUNT @@\"");
  if (start[SPROF_OLD] < self->next[SPROF_OLD] || start[SPROF_NEW] < self->next[SPROF_NEW])
    return malformed("the hunk starts before the end of the one above");
  if (start[SPROF_OLD] - self->next[SPROF_OLD] != start[SPROF_NEW] - self->next[SPROF_NEW])
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "old line %" PRIu32 " cannot be new line %" PRIu32
                      " after the hunks above; one is missing, or the diff ignores blank lines",
                      start[SPROF_OLD], start[SPROF_NEW]);
  memcpy(self->next, start, sizeof start);
  self->hunk_place = self->place;
  return read_hunk_lines(self, count);
}

/* "Only in FOLDER: NAME". A name without a dot may be a folder of code. */
static bool note_hidden(parser *self) {
  const char *text = (const char *)self->line.data, *end = text + self->line.size;
  const char *name = memrchr(text, ':', self->line.size);
  bool may_be_code = name && (!memchr(name, '.', (size_t)(end - name)) ||
                              sprof_is_source_path(name, (size_t)(end - name)));
  if (may_be_code && !self->patch->hidden_place)
    self->patch->hidden_place = self->place;
  return !may_be_code || end - name < 2 ||
         sprof_string_set_intern(
             &self->patch->hidden_names,
             (sprof_span){(const uint8_t *)name + 2, (size_t)(end - name - 2)}) != SPROF_NONE;
}

static sprof_error *read_rename(parser *self, sprof_span field, bool is_target) {
  const char *path;
  SPROF_TRY(sprof_patch_path(field, &self->patch->pool, &path));
  if (is_target)
    return self->renamed_from && path ? add_file(self, self->renamed_from, path) : NULL;
  self->renamed_from = path;
  return NULL;
}

/* Whether the line, right after a hunk, belongs to it. "-- " starts a mail's signature. */
static bool is_left_over(const parser *self) {
  sprof_span line = self->line;
  while (line.size && line.data[line.size - 1] == ' ')
    line.size--;
  if (!self->is_in_file || !line.size)
    return false;
  return line.data[0] == '+' || line.data[0] == ' ' ||
         (line.data[0] == '-' && !(starts(line, "--") && line.size <= 3));
}

static sprof_error *read_line(parser *self) {
  sprof_span line = self->line;
  if (starts(line, "--- ") && starts(self->rest, "+++ "))
    return read_file_header(self);
  if (starts(line, "@@@") || starts(line, "diff --cc "))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "this is the combined diff of a merge; give one between two versions");
  if (starts(line, "@@ ") || (self->is_in_file && starts(line, "@@")))
    return read_hunk(self);
  if (starts(line, "\033["))
    return malformed("the diff is coloured; make it with --color=never");
  if (starts(line, "*** ") && starts(self->rest, "--- "))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "this is a context diff; make it with diff -u");
  if (is_left_over(self))
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "the hunk of line %" PRIu32 " has more lines than it says", self->hunk_place);
  self->is_in_file &= !line.size || line.data[0] == '\\';
  if (starts(line, "diff ")) {
    self->is_copy = false;
    self->renamed_from = NULL;
    if (!starts(line, "diff --git ") && self->rest.size && self->rest.data[0] >= '0' &&
        self->rest.data[0] <= '9')
      return sprof_fail(SPROF_ERROR_UNSUPPORTED, "this is no unified diff; make it with diff -u");
  } else if (starts(line, "Only in ")) {
    if (!note_hidden(self))
      return sprof_no_memory();
  } else if (skip(&line, "rename from ") || skip(&line, "rename to ")) {
    return read_rename(self, line, starts(self->line, "rename to "));
  } else if (starts(line, "copy from ")) {
    self->is_copy = true;
  } else if (!starts(line, "Binary files ") && !starts(line, "Common subdirectories: ")) {
    return NULL;
  }
  self->is_a_diff = true;
  return NULL;
}

static sprof_error *read_text(sprof_patch *patch, sprof_span text) {
  if (starts(text, "\xff\xfe") || starts(text, "\xfe\xff"))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "the diff is in UTF-16; save it as UTF-8");
  if (text.size > 1 && !memchr(text.data, '\n', text.size) &&
      memchr(text.data, '\r', text.size - 1))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "the diff's lines end in CR alone; save it with LF");
  parser self = {.patch = patch, .rest = sprof_skip_bom(text)};
  sprof_error *error = NULL;
  bool is_blank = true;
  while (!error && advance(&self)) {
    is_blank &= !self.line.size;
    error = read_line(&self);
  }
  sprof_string_set_free(&self.old_paths);
  if (!error && !is_blank && !self.is_a_diff)
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED,
                      "found no unified diff; make one with git diff or diff -ruN");
  return error ? sprof_error_at_line(error, self.place) : NULL;
}

static const char *keep_text(sprof_patch *patch, const char *text, size_t size) {
  char *copy = sprof_pool_allocate(&patch->pool, size + 1, 1);
  if (copy && size)
    memcpy(copy, text, size);
  if (copy)
    copy[size] = '\0';
  return copy;
}

sprof_error *sprof_patch_parse(const char *text, size_t size, const char *label,
                               sprof_patch **out) {
  *out = NULL;
  label = label ? label : "the diff";
  if (!text && size)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the text is NULL");
  if (size > INT32_MAX)
    return sprof_error_in_file(sprof_fail(SPROF_ERROR_LIMIT, "a diff may have at most 2 GiB"),
                               label);
  sprof_patch *patch = calloc(1, sizeof *patch);
  const char *copy = patch ? keep_text(patch, text, size) : NULL;
  sprof_error *error = copy && (patch->label = keep_text(patch, label, strlen(label)))
                           ? read_text(patch, (sprof_span){(const uint8_t *)copy, size})
                           : sprof_no_memory();
  if (error)
    sprof_patch_free(patch);
  else
    *out = patch;
  return sprof_error_in_file(error, label);
}

sprof_error *sprof_patch_read(const char *path, sprof_patch **out) {
  *out = NULL;
  sprof_content input = {0};
  sprof_error *error = sprof_input_open(path, false, &input);
  if (!error)
    error = sprof_input_decompress(&input, SPROF_DEFAULT_MAX_INFLATED);
  if (!error)
    error = sprof_patch_parse((const char *)input.bytes.data, input.bytes.size,
                              sprof_input_label(path), out);
  sprof_input_close(&input);
  return sprof_error_in_file(error, sprof_input_label(path));
}

void sprof_patch_free(sprof_patch *patch) {
  if (!patch)
    return;
  free(patch->files.items);
  free(patch->blocks.items);
  free(patch->lines.items);
  free(patch->shown[SPROF_OLD].items);
  free(patch->shown[SPROF_NEW].items);
  sprof_string_set_free(&patch->hidden_names);
  sprof_pool_free(&patch->pool);
  free(patch);
}

size_t sprof_patch_file_count(const sprof_patch *patch) { return patch->files.count; }
