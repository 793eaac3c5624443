/* The candidates for a function's new first line are those with its text or name, and those that
 * took its place. They compete by how like the old one they are, and the lines below them too. */
#include "refresh/patch/heads.h"

enum {
  MAX_WORDS = 32, /* of a head, before the name */
  REACH = 24,     /* candidates on either side, of each kind */
  SAMPLE = 12     /* rows of a body that are compared */
};

static sprof_row row_of(const sprof_patch_line *line, int side) {
  bool is_in_comment = false;
  return sprof_row_of(line, side, &is_in_comment);
}

/* The next name that a parenthesis follows, or an empty one. */
static sprof_name next_called(const sprof_patch_line *line, size_t *at, int *budget) {
  bool is_called = false;
  sprof_name word = {0};
  while (!is_called && (*budget)-- > 0 &&
         (word = sprof_next_identifier(line, at, &is_called)).size) {
  }
  return is_called ? word : (sprof_name){0};
}

/* The first rows that may be code, of at most `count` lines after a head. */
static size_t sample_body(const sprof_patch *patch, const sprof_patch_line *head, int side,
                          uint32_t count, sprof_row *out, size_t capacity) {
  sprof_row_reader reader = sprof_rows_from(patch, head->file, side, head->number[side] + 1);
  size_t size = 0;
  for (uint32_t i = 0; i < sprof_min(count, 8 * capacity) && size < capacity; i++) {
    out[size] = sprof_row_next(&reader);
    if (out[size].is_closing && out[size].indent <= row_of(head, side).indent)
      break;
    size += out[size].kind >= SPROF_ROW_CODE;
  }
  return size;
}

sprof_error *sprof_heads_index(const sprof_patch *patch, sprof_heads *out) {
  *out = (sprof_heads){.patch = patch};
  for (size_t i = 0; i < patch->lines.count; i++) {
    const sprof_patch_line *line = &patch->lines.items[i];
    if (!sprof_may_be_new_head(patch, line))
      continue;
    sprof_sites_add(&out->index, row_of(line, SPROF_NEW).hash, i);
    sprof_row first;
    if (sample_body(patch, line, SPROF_NEW, UINT32_MAX, &first, 1))
      sprof_sites_add(&out->index, ~first.hash, i);
    size_t at = 0;
    int budget = MAX_WORDS;
    for (sprof_name word; (word = next_called(line, &at, &budget)).size;)
      sprof_sites_add(&out->index, sprof_identifier_hash(word), i);
  }
  return sprof_sites_sort(&out->index);
}

typedef struct search {
  const sprof_heads *heads;
  const sprof_patch_line *line; /* the old head */
  const sprof_block *block;     /* which has it */
  sprof_row head;
  sprof_row body[SAMPLE];
  size_t body_count;
  const sprof_patch_line *best;
  uint32_t score;
  bool is_tied;
} search;

/* The percentage of the old body's first rows that are among the candidate's. */
static uint32_t body_likeness(const search *self, const sprof_patch_line *candidate) {
  sprof_row body[2 * SAMPLE];
  size_t count = sample_body(self->heads->patch, candidate, SPROF_NEW, UINT32_MAX, body,
                             sprof_min(2 * self->body_count + 2, SPROF_COUNT_OF(body)));
  uint32_t sum = 0;
  for (size_t i = 0; i < self->body_count; i++) {
    uint32_t best = 0;
    for (size_t j = 0; j < count && best < SPROF_SAME_TEXT; j++)
      best = (uint32_t)sprof_max(best, sprof_row_likeness(&self->body[i], &body[j]));
    sum += best == SPROF_SAME_TEXT ? best : best >= SPROF_LIKE_TEXT ? best / 2 : 0;
  }
  return sum / (uint32_t)sprof_max(self->body_count, 1);
}

/* A name is enough within a file. Without it, or elsewhere, the body must bear the head out. */
static void consider(search *self, const sprof_patch_line *line, bool has_name) {
  enum { SAME_FILE = 10, SAME_BLOCK = 10, SAME_LEVEL = 1, SAME_BODY = 60 };
  if (line == self->best)
    return;
  sprof_row row = row_of(line, SPROF_NEW);
  uint32_t likeness = sprof_row_likeness(&self->head, &row);
  uint32_t body = self->body_count ? body_likeness(self, line) : likeness;
  bool is_in_file = line->file == self->line->file;
  if (has_name ? !is_in_file && likeness < SPROF_SAME_TEXT && body < SAME_BODY / 2
               : body < SAME_BODY)
    return;
  uint32_t level = row.number - self->block->start[SPROF_NEW];
  uint32_t score = 1 + likeness + 2 * body + (is_in_file ? SAME_FILE : 0U);
  if (is_in_file && level < self->block->end[SPROF_NEW] - self->block->start[SPROF_NEW])
    score +=
        SAME_BLOCK +
        (has_name && level == self->head.number - self->block->start[SPROF_OLD] ? SAME_LEVEL : 0U);
  if (score < self->score)
    return;
  self->is_tied = score == self->score;
  self->score = score;
  self->best = line;
}

/* Of many lines under one key, those nearest to `near` in the diff. */
static void consider_key(search *self, uint64_t key, const sprof_patch_line *near, bool has_name) {
  const sprof_patch_line *lines = self->heads->patch->lines.items;
  sprof_site_run run = sprof_sites_between(&self->heads->index, key, key);
  while (run.end - run.at > 2 * REACH) {
    ptrdiff_t half = (run.end - run.at) / 2, cut = half - REACH / 2;
    if (&lines[run.at[half].value] < near)
      run.at += cut;
    else
      run.end -= cut;
  }
  for (; run.at != run.end; run.at++)
    consider(self, &lines[run.at->value], has_name);
}

static void consider_block(search *self, uint32_t level) {
  const sprof_patch *patch = self->heads->patch;
  uint32_t first = self->block->start[SPROF_NEW], end = self->block->end[SPROF_NEW];
  for (uint32_t number = first; number < end; number++) {
    /* The end of the block is where an unchanged body would follow. */
    if (number + REACH < level)
      number = level - REACH;
    else if (number > level + REACH && number + REACH < end)
      number = end - REACH;
    const sprof_patch_line *line = sprof_patch_line_at(patch, self->line->file, SPROF_NEW, number);
    if (line && sprof_may_be_new_head(patch, line))
      consider(self, line, false);
  }
}

/* The name in the new head that the old head lacks. */
static sprof_name find_new_word(const search *self) {
  size_t at = 0;
  int budget = MAX_WORDS;
  for (sprof_name word; (word = next_called(self->best, &at, &budget)).size;) {
    size_t old_at = 0;
    int old_budget = MAX_WORDS;
    sprof_name old;
    while ((old = next_called(self->line, &old_at, &old_budget)).size &&
           sprof_identifier_hash(old) != sprof_identifier_hash(word)) {
    }
    if (!old.size)
      return word;
  }
  return (sprof_name){0};
}

sprof_head sprof_heads_find(const sprof_heads *heads, sprof_spot old, uint32_t count,
                            sprof_name name) {
  const sprof_patch *patch = heads->patch;
  uint32_t across = sprof_patch_across(patch, old.file, SPROF_OLD, old.line);
  const sprof_patch_line *line =
      across ? NULL : sprof_patch_line_at(patch, old.file, SPROF_OLD, old.line);
  if (!line)
    return (sprof_head){.now = {old.file, across}};
  uint32_t block = sprof_patch_block_from(patch, old.file, SPROF_OLD, old.line);
  if (block == patch->files.items[old.file].blocks.end)
    return (sprof_head){0};
  search self = {heads, line, &patch->blocks.items[block], .head = row_of(line, SPROF_OLD)};
  self.body_count = sample_body(patch, line, SPROF_OLD, count - 1, self.body, SAMPLE);
  uint32_t level =
      (uint32_t)sprof_min(self.block->start[SPROF_NEW] + (old.line - self.block->start[SPROF_OLD]),
                          self.block->end[SPROF_NEW]);
  const sprof_patch_line *near = sprof_patch_line_at(patch, old.file, SPROF_NEW, level);
  sprof_name word = sprof_own_identifier(line, name);
  consider_key(&self, self.head.hash, near ? near : line, true);
  if (word.size)
    consider_key(&self, sprof_identifier_hash(word), near ? near : line, true);
  /* Where names are mangled, another head with this one may be an overload's. */
  const sprof_patch_line *namesake = self.best;
  if (!namesake || (word.size < name.size && row_of(namesake, SPROF_NEW).hash != self.head.hash))
    consider_block(&self, level);
  /* diff -N shows a renamed file as deleted and added. Only the body tells of a new name in it. */
  const sprof_range *left = &patch->files.items[old.file].shown[SPROF_NEW];
  if (!self.best && self.body_count && left->first == left->end &&
      self.block->start[SPROF_OLD] == 1)
    consider_key(&self, ~self.body[0].hash, line, false);
  bool is_renamed = self.best != namesake;
  if (!self.best && !word.size) /* as where a macro makes the function */
    return (sprof_head){.now = {old.file, sprof_patch_follow(patch, old)}};
  if (!self.best || self.is_tied)
    return (sprof_head){.is_ambiguous = self.is_tied};
  sprof_head head = {.now = {self.best->file, self.best->number[SPROF_NEW]}};
  if (is_renamed && word.size && (head.new_word = find_new_word(&self)).size)
    head.old_word = word;
  return head;
}
