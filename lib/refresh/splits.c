/* Each line that a function loses votes for the new function that has its text, if just one has.
 * One that gets enough of its lines so is aligned with what was lost, which pairs edited lines
 * too. */
#include "refresh/splits.h"

#include <stdlib.h>

enum {
  MIN_VOTES = 2,
  MAX_LINES_PER_VOTE = 3, /* of the new function's code */
  SLACK = 8               /* rows before the first vote and after the last */
};

typedef struct finder {
  sprof_moves *moves;
  const sprof_renames *renames;
  sprof_splits *out;
  sprof_sites texts;    /* the hash of a row of code, and a new function that has it */
  uint32_t *code_sizes; /* such rows, by function of the program */
  sprof_rows lost;      /* of the function in hand; `pair` marks those that are taken */
  sprof_sites votes;    /* a new function, and an index in `lost` */
  sprof_aligner aligner;
} finder;

static const sprof_source_function *source_of(const finder *self, uint32_t function) {
  return self->renames->code->functions.items[function].source;
}

static sprof_row_reader rows_of(const finder *self, uint32_t function) {
  sprof_spot head = self->moves->program_heads[function];
  return sprof_rows_from(self->moves->patch, head.file, SPROF_NEW, head.line);
}

static sprof_error *index_new_functions(finder *self) {
  for (uint32_t i = 0; i < self->renames->code->functions.count; i++) {
    if (!self->renames->is_new[i] || !self->moves->program_heads[i].line)
      continue;
    sprof_row_reader reader = rows_of(self, i);
    sprof_row_next(&reader);
    for (uint32_t left = sprof_source_span(source_of(self, i)); --left;) {
      sprof_row row = sprof_row_next(&reader);
      if (row.kind >= SPROF_ROW_CODE) {
        sprof_sites_add(&self->texts, row.hash, i);
        self->code_sizes[i]++;
      }
    }
  }
  return sprof_sites_sort(&self->texts);
}

/* A line that was taken for edited may rather have given way to the call of the new function. */
static bool is_lost(const sprof_moves *moves, uint32_t id, sprof_row row) {
  const sprof_move *move = &moves->items[id];
  uint32_t offset = sprof_moved_offset(moves, id, row.number - move->first_line[SPROF_OLD]);
  if (offset >= SPROF_OFFSET_DELETED || row.kind < SPROF_ROW_CODE)
    return offset == SPROF_OFFSET_DELETED;
  sprof_row_reader reader =
      sprof_rows_from(moves->patch, move->file, SPROF_NEW, move->first_line[SPROF_NEW] + offset);
  return sprof_row_next(&reader).hash != row.hash;
}

static sprof_error *collect_votes(finder *self, uint32_t id) {
  const sprof_move *move = &self->moves->items[id];
  sprof_row_reader reader =
      sprof_rows_from(self->moves->patch, move->file, SPROF_OLD, move->first_line[SPROF_OLD] + 1);
  self->lost.count = self->votes.pairs.count = 0;
  for (uint32_t i = 1; i < move->count; i++) {
    sprof_row row = sprof_row_next(&reader);
    if (!is_lost(self->moves, id, row))
      continue;
    sprof_site_run owners = sprof_sites_between(&self->texts, row.hash, row.hash);
    if (row.kind >= SPROF_ROW_CODE && owners.end - owners.at == 1)
      sprof_sites_add(&self->votes, owners.at->value, self->lost.count);
    if (!SPROF_PUSH(self->lost, row))
      return sprof_no_memory();
  }
  return sprof_sites_sort(&self->votes);
}

/* Aligns the new function with the lost rows around its votes. False without memory. */
static bool align(finder *self, uint32_t id, sprof_site_run votes) {
  uint32_t function = (uint32_t)votes.at->key, span = sprof_source_span(source_of(self, function));
  size_t first = votes.at->value - sprof_min(votes.at->value, SLACK);
  size_t end = sprof_min(votes.end[-1].value + 1 + SLACK, self->lost.count);
  sprof_rows *old = &self->aligner.rows[SPROF_OLD], *now = &self->aligner.rows[SPROF_NEW];
  old->count = now->count = 0;
  if (!SPROF_RESERVE(*old, 1 + end - first) || !SPROF_RESERVE(*now, span))
    return false;
  for (sprof_row_reader reader = rows_of(self, function); now->count < span;)
    now->items[now->count++] = sprof_row_next(&reader);
  old->items[old->count++] = now->items[0];
  bool is_same_file = self->moves->program_heads[function].file == self->moves->items[id].file;
  for (size_t i = first; i < end; i++) {
    sprof_row row = self->lost.items[i];
    row.across = is_same_file ? row.across : 0;
    if (row.pair == SPROF_NONE)
      old->items[old->count++] = row;
  }
  sprof_pair_rows(&self->aligner);
  return !self->aligner.failed;
}

static bool has_like_pair(const sprof_aligner *aligner, const sprof_row *old) {
  const sprof_row *now =
      old->pair == SPROF_NONE ? NULL : &aligner->rows[SPROF_NEW].items[old->pair];
  return now && old->kind >= SPROF_ROW_CODE &&
         (old->hash == now->hash || sprof_row_likeness(old, now) >= SPROF_LIKE_TEXT);
}

/* Unlike rows count only between like ones: those around them may have gone anywhere. */
static void take_rows(finder *self, uint32_t id, size_t first_vote) {
  const sprof_rows *old = &self->aligner.rows[SPROF_OLD];
  const sprof_row *row = old->items + 1, *end = old->items + old->count;
  while (row != end && !has_like_pair(&self->aligner, row))
    row++;
  while (row != end && !has_like_pair(&self->aligner, end - 1))
    end--;
  sprof_row *lost = self->lost.items + first_vote - sprof_min(first_vote, SLACK);
  for (; row != end; row++) {
    while (lost->number < row->number)
      lost++;
    if ((lost->pair = row->pair) == SPROF_NONE)
      continue;
    uint32_t offset = row->number - self->moves->items[id].first_line[SPROF_OLD];
    sprof_sites_add(&self->out->lines, (uint64_t)id << 32 | offset,
                    sprof_split_mark(self->out->items.count) + row->pair);
  }
}

/* A binary does not show the calls that it makes, so this goes by the text. */
static sprof_location find_call(const finder *self, uint32_t id, uint32_t function) {
  const sprof_code *code = self->renames->code;
  const sprof_move *move = &self->moves->items[id];
  uint32_t caller = sprof_successor(self->renames, id);
  const sprof_source_function *source = caller == SPROF_NONE ? NULL : source_of(self, caller);
  sprof_location found = {0};
  for (uint32_t i = 1, span = source ? sprof_source_span(source) : 0; i < span; i++) {
    const sprof_patch_line *line = sprof_patch_line_at(self->moves->patch, move->file, SPROF_NEW,
                                                       move->first_line[SPROF_NEW] + i);
    if (!line || !sprof_own_identifier(line, code->functions.items[function].name).size)
      continue;
    if (found.line)
      return (sprof_location){0};
    found.line = i;
  }
  const sprof_pair *known =
      found.line ? sprof_code_nearest_call(code, caller, found, function) : NULL;
  return known ? sprof_site_location(known) : found;
}

static sprof_error *split_function(finder *self, uint32_t id) {
  SPROF_TRY(collect_votes(self, id));
  for (size_t i = 0; i < self->votes.pairs.count && self->out->items.count < SPROF_MAX_SPLITS;) {
    uint32_t function = (uint32_t)self->votes.pairs.items[i].key;
    sprof_site_run votes = sprof_sites_between(&self->votes, function, function);
    size_t count = (size_t)(votes.end - votes.at), taken = self->out->lines.pairs.count;
    i += count;
    if (count < MIN_VOTES || count * MAX_LINES_PER_VOTE < self->code_sizes[function])
      continue;
    if (!align(self, id, votes))
      return sprof_no_memory();
    take_rows(self, id, votes.at->value);
    if (self->out->lines.pairs.count == taken)
      continue;
    sprof_sites_add(&self->out->of_name, id, self->out->items.count);
    if (!SPROF_PUSH(self->out->items, (sprof_split){function, find_call(self, id, function)}))
      return sprof_no_memory();
    self->moves->items[id].is_split = true;
  }
  return NULL;
}

sprof_error *sprof_splits_find(sprof_moves *moves, const sprof_renames *renames,
                               sprof_splits *out) {
  finder self = {moves, renames, out,
                 .code_sizes =
                     sprof_allocate_zeroed(renames->code->functions.count, sizeof(uint32_t))};
  sprof_error *error = self.code_sizes ? index_new_functions(&self) : sprof_no_memory();
  uint32_t count = self.texts.pairs.count ? sprof_profile_name_count(moves->profile) : 0;
  for (uint32_t id = 0; !error && id < count; id++) {
    const sprof_move *move = &moves->items[id];
    if (move->count && move->file != SPROF_NONE && move->source->namesake == SPROF_NONE)
      error = split_function(&self, id);
  }
  free(self.code_sizes);
  free(self.lost.items);
  sprof_sites_free(&self.texts);
  sprof_sites_free(&self.votes);
  sprof_aligner_free(&self.aligner);
  SPROF_TRY(error);
  SPROF_TRY(sprof_sites_sort(&out->of_name));
  return sprof_sites_sort(&out->lines);
}

void sprof_splits_free(sprof_splits *splits) {
  free(splits->items.items);
  sprof_sites_free(&splits->of_name);
  sprof_sites_free(&splits->lines);
}

uint32_t sprof_split_line(const sprof_splits *splits, uint32_t id, uint32_t offset) {
  uint64_t key = (uint64_t)id << 32 | offset;
  sprof_site_run run = sprof_sites_between(&splits->lines, key, key);
  return run.at == run.end ? 0 : (uint32_t)run.at->value;
}
