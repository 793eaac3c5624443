/* Tables of new offsets, for the functions that a patch touches. */
#include "refresh/moves.h"

#include "refresh/patch/files.h"

#include <stdlib.h>

enum { OFFSET_MASK = 0xffff };

typedef struct follower {
  sprof_moves *moves;
  const sprof_renames *renames;
  sprof_aligner aligner;
  sprof_string_set alignments; /* which the instances of a template share */
  SPROF_ARRAY(size_t) tables;  /* for each of those */
  bool failed;
} follower;

/* Line 0, which is code of no one line, counts back from the first line too. */
static uint32_t regular_offset(const sprof_moves *moves, const sprof_move *move, uint32_t offset) {
  if (offset < move->count) {
    uint16_t now = moves->offsets.items[move->table + offset];
    return now == SPROF_LINE_DELETED ? SPROF_OFFSET_DELETED : now;
  }
  if (offset && offset == (-move->first_line[SPROF_OLD] & OFFSET_MASK))
    return -move->first_line[SPROF_NEW] & OFFSET_MASK;
  if (offset < move->span || offset > INT16_MAX || move->file == SPROF_NONE)
    return offset;
  /* A merge of several builds' profiles has lines that this one has optimized away. */
  uint32_t line = sprof_patch_follow(
      moves->patch, (sprof_spot){move->file, move->first_line[SPROF_OLD] + offset});
  return line > move->first_line[SPROF_NEW] ? (line - move->first_line[SPROF_NEW]) & OFFSET_MASK
                                            : offset;
}

uint32_t sprof_moved_offset(const sprof_moves *moves, uint32_t id, uint32_t offset) {
  const sprof_move *move = &moves->items[id];
  if (move->state != SPROF_MOVE_KNOWN || offset > OFFSET_MASK)
    return offset;
  uint64_t key = (uint64_t)id << 32 | offset;
  sprof_site_run run =
      move->is_irregular ? sprof_sites_between(&moves->irregular, key, key) : (sprof_site_run){0};
  if (run.at == run.end)
    return regular_offset(moves, move, offset);
  return run.end - run.at == 1 || run.at[1].value == SPROF_OFFSET_DELETED ? (uint32_t)run.at->value
                                                                          : SPROF_OFFSET_AMBIGUOUS;
}

static uint32_t patch_file(const sprof_moves *moves, uint32_t file) {
  return file < moves->profiled->file_count ? moves->patch_files[file] : SPROF_NONE;
}

static bool is_untouched(const sprof_patch *patch, sprof_spot old, sprof_spot now, uint32_t count) {
  uint32_t block = sprof_patch_block_from(patch, old.file, SPROF_OLD, old.line);
  return old.file == now.file &&
         sprof_patch_across(patch, old.file, SPROF_OLD, old.line) == now.line &&
         (block == patch->files.items[old.file].blocks.end ||
          patch->blocks.items[block].start[SPROF_OLD] >= old.line + count);
}

static void make_table(follower *self, sprof_spot old, sprof_spot now, uint32_t count,
                       sprof_move *move) {
  sprof_moves *moves = self->moves;
  const uint32_t key[] = {old.file, old.line, now.file, now.line, count};
  uint32_t index =
      sprof_string_set_intern(&self->alignments, (sprof_span){(const uint8_t *)key, sizeof key});
  if (index == self->tables.count && SPROF_RESERVE(moves->offsets, count) &&
      sprof_align_function(&self->aligner, moves->patch, old, now, count,
                           moves->offsets.items + moves->offsets.count) &&
      SPROF_PUSH(self->tables, moves->offsets.count))
    moves->offsets.count += count;
  self->failed |= index >= self->tables.count;
  if (self->failed)
    return;
  move->table = self->tables.items[index];
  move->count = count;
}

/* The function of the program that a name stands for, or NULL. */
static const sprof_code_function *successor(const follower *self, uint32_t id) {
  if (!self->renames)
    return NULL;
  uint32_t index = sprof_successor(self->renames, id);
  return sprof_code_flags(self->renames->code, index) & SPROF_CODE_DEFINED
             ? &self->renames->code->functions.items[index]
             : NULL;
}

/* Whether the diff only says "Only in ..." of a file of that name. */
static bool is_hidden(const sprof_moves *moves, uint32_t file) {
  if (!moves->patch->hidden_place || file >= moves->profiled->file_count)
    return false;
  const char *path = moves->profiled->files[file].path, *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  return sprof_string_set_find(&moves->patch->hidden_names,
                               (sprof_span){(const uint8_t *)name, strlen(name)}) != SPROF_NONE;
}

static sprof_move follow_function(follower *self, uint32_t id, const sprof_source_function *source,
                                  bool is_alone) {
  const sprof_moves *moves = self->moves;
  const sprof_head *head = &moves->heads[source - moves->profiled->functions];
  const sprof_code_function *later = is_alone ? successor(self, id) : NULL;
  sprof_spot old = {patch_file(moves, source->file), source->first_line};
  sprof_spot now = head->now;
  self->aligner.code = (sprof_site_run){0};
  if (later) {
    const sprof_code *code = self->renames->code;
    uint32_t index = (uint32_t)(later - code->functions.items);
    if (old.file != SPROF_NONE && moves->program_heads[index].line)
      now = moves->program_heads[index];
    self->aligner.code = sprof_sites_of(&code->sites, index);
  }
  sprof_move move = {source,
                     {old.line, now.line},
                     sprof_source_span(source),
                     old.file == now.file ? old.file : SPROF_NONE,
                     .state = SPROF_MOVE_KNOWN};
  bool may_live = later || head->is_ambiguous || (!self->renames && moves->patch->hidden_place) ||
                  (self->renames && self->renames->items[id].state == SPROF_RENAME_IS_AMBIGUOUS);
  if (!old.line)
    move.state = SPROF_MOVE_UNKNOWN;
  else if (old.file == SPROF_NONE && is_hidden(moves, source->file))
    move.state = SPROF_MOVE_HIDDEN;
  else if (!now.line)
    move.state = may_live ? SPROF_MOVE_HIDDEN : SPROF_MOVE_DELETED;
  else if (old.file != SPROF_NONE && !is_untouched(moves->patch, old, now, move.span))
    make_table(self, old, now, move.span, &move);
  return move;
}

static bool is_regular(const sprof_source_function *source, const sprof_source_line *line) {
  return !line->line ||
         (line->file == source->file && line->line - source->first_line <= INT16_MAX);
}

static void add_irregular(follower *self, uint32_t id, const sprof_move *move) {
  sprof_moves *moves = self->moves;
  for (size_t i = 0; i < move->source->line_count; i++) {
    const sprof_source_line *line = &move->source->lines[i];
    uint32_t offset = line->location.line & OFFSET_MASK, now = SPROF_OFFSET_DELETED;
    uint32_t file = patch_file(moves, line->file), number = line->line;
    if (move->state == SPROF_MOVE_KNOWN && is_regular(move->source, line))
      now = regular_offset(moves, move, offset);
    else if (move->state == SPROF_MOVE_KNOWN &&
             (file == SPROF_NONE || number > SPROF_MAX_SOURCE_LINE ||
              (number = sprof_patch_follow(moves->patch, (sprof_spot){file, number}))))
      now = (number - move->first_line[SPROF_NEW]) & OFFSET_MASK;
    else if (move->state != SPROF_MOVE_KNOWN && move->state != SPROF_MOVE_DELETED)
      now = offset;
    sprof_sites_add(&moves->irregular, (uint64_t)id << 32 | offset, now);
  }
}

/* A profile has the sum of the functions that share a name. */
static void follow_name(follower *self, uint32_t id) {
  const sprof_sources *sources = self->moves->profiled;
  sprof_move *move = &self->moves->items[id];
  const sprof_source_function *first = move->source;
  bool is_irregular = first->namesake < sources->function_count;
  *move = follow_function(self, id, first, !is_irregular);
  for (size_t i = 0; !is_irregular && i < first->line_count; i++)
    is_irregular = !is_regular(first, &first->lines[i]);
  if (is_irregular)
    add_irregular(self, id, move);
  for (uint32_t i = first->namesake; i < sources->function_count;
       i = sources->functions[i].namesake) {
    sprof_move other = follow_function(self, id, &sources->functions[i], false);
    add_irregular(self, id, &other);
    if (move->state != SPROF_MOVE_KNOWN && other.state != SPROF_MOVE_DELETED)
      *move = other;
  }
  move->source = first;
  move->is_irregular = is_irregular;
  if (move->state == SPROF_MOVE_DELETED && successor(self, id))
    move->state = SPROF_MOVE_HIDDEN;
}

/* Where the program's own lines say that its functions start. */
static sprof_error *find_program_heads(sprof_moves *moves, const sprof_code *code) {
  const sprof_program *program = &code->program;
  size_t count = program->sources ? program->module_count : 0;
  uint32_t **files = (uint32_t **)sprof_allocate_zeroed(count, sizeof *files);
  moves->program_heads = sprof_allocate_zeroed(code->functions.count, sizeof(sprof_spot));
  sprof_error *error = files && moves->program_heads ? NULL : sprof_no_memory();
  for (size_t i = 0; !error && i < count; i++)
    if (program->sources[i])
      error = sprof_patch_pair_files(moves->patch, program->sources[i], SPROF_NEW, &files[i]);
  for (size_t i = 0; !error && i < code->functions.count; i++) {
    const sprof_source_function *source = code->functions.items[i].source;
    uint32_t module = code->functions.items[i].module;
    if (source && source->namesake == SPROF_NONE && source->first_line <= SPROF_MAX_SOURCE_LINE &&
        source->file < program->sources[module]->file_count &&
        files[module][source->file] != SPROF_NONE)
      moves->program_heads[i] = (sprof_spot){files[module][source->file], source->first_line};
  }
  for (size_t i = 0; files && i < count; i++)
    free(files[i]);
  free((void *)files);
  return error;
}

sprof_error *sprof_moves_follow(sprof_moves *moves, const sprof_renames *renames) {
  follower self = {moves, renames, .failed = false};
  sprof_error *error = renames ? find_program_heads(moves, renames->code) : NULL;
  for (uint32_t id = 0; !error && !self.failed && id < sprof_profile_name_count(moves->profile);
       id++)
    if (moves->items[id].source)
      follow_name(&self, id);
  free(self.tables.items);
  sprof_string_set_free(&self.alignments);
  sprof_aligner_free(&self.aligner);
  if (!error && self.failed)
    error = sprof_no_memory();
  return error ? error : sprof_sites_sort(&moves->irregular);
}
