/* Finding the profile's functions in the profiled binary, and their first lines in the patch. */
#include "match/name_keys.h"
#include "refresh/moves.h"
#include "refresh/patch/files.h"

#include <stdlib.h>

uint32_t sprof_source_span(const sprof_source_function *function) {
  for (size_t i = function->line_count; i--;) {
    const sprof_source_line *line = &function->lines[i];
    if (line->file == function->file && line->line >= function->first_line &&
        line->line - function->first_line <= INT16_MAX)
      return line->line - function->first_line + 1;
  }
  return 1;
}

static sprof_error *check_sources(const sprof_sources *sources) {
  bool has_first_lines = false;
  for (uint32_t i = 0; i < sources->function_count; i++) {
    const sprof_source_function *function = &sources->functions[i];
    if (function->namesake <= i || function->first_line > SPROF_MAX_SOURCE_LINE)
      return sprof_fail(SPROF_ERROR_MALFORMED, "%s: the debug information of %s is out of range",
                        sprof_sources_label(sources), sprof_label_of(function->name).text);
    has_first_lines |= function->first_line;
  }
  return has_first_lines ? NULL
                         : sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                      "%s does not say on which line any function starts; build it "
                                      "with -g or -fdebug-info-for-profiling",
                                      sprof_sources_label(sources));
}

static sprof_error *find_sources(sprof_moves *moves) {
  static const sprof_module no_symbols;
  sprof_program program = {sizeof program, &no_symbols, 1, .sources = &moves->profiled};
  sprof_code code = {0};
  sprof_error *error = sprof_code_index(&code, moves->profile, &program);
  for (uint32_t id = 0; !error && id < sprof_profile_name_count(moves->profile); id++) {
    uint32_t index = code.function_of_id[id];
    if (index == SPROF_NONE)
      index = sprof_code_find(&code, sprof_name_original(sprof_profile_name(moves->profile, id)));
    if (index == SPROF_NONE)
      continue;
    const sprof_source_function *source = code.functions.items[index].source;
    moves->items[id].source = source;
    moves->clues[id].spelling = code.functions.items[index].name;
    if (source->file < moves->profiled->file_count)
      moves->clues[id].file = moves->profiled->files[source->file].path;
  }
  sprof_code_release(&code);
  return error;
}

static sprof_head find_head(const sprof_moves *moves, const sprof_heads *heads,
                            const sprof_source_function *function) {
  uint32_t file = function->file < moves->profiled->file_count ? moves->patch_files[function->file]
                                                               : SPROF_NONE;
  if (file == SPROF_NONE || !function->first_line)
    return (sprof_head){.now = {SPROF_NONE, function->first_line}};
  return sprof_heads_find(heads, (sprof_spot){file, function->first_line},
                          sprof_source_span(function), function->name);
}

/* The linkage name with the identifier that the head has now. False without memory. */
static bool edit_name(sprof_pool *pool, const sprof_head *head, sprof_name_clue *clue) {
  sprof_name name = clue->spelling, part = sprof_find_identifier(name, head->old_word);
  if (!part.size)
    return true;
  uint8_t *start = sprof_pool_reserve(pool, name.size + SPROF_DECIMAL_MAX + head->new_word.size);
  if (!start)
    return false;
  size_t before = (size_t)(part.text - name.text);
  uint8_t *end = mempcpy(start, name.text, before);
  end = before ? sprof_write_decimal(end, head->new_word.size) : end;
  end = mempcpy(end, head->new_word.text, head->new_word.size);
  end = mempcpy(end, part.text + part.size, name.size - before - part.size);
  clue->edited = (sprof_name){(const char *)start, (size_t)(end - start), 0};
  sprof_pool_commit(pool, clue->edited.size);
  return true;
}

static uint64_t place_of(const sprof_source_function *function) {
  return (uint64_t)function->file << 32 | function->first_line;
}

/* A place says nothing of the instances of a template, which share one. */
static sprof_error *add_clues(sprof_moves *moves) {
  const sprof_sources *sources = moves->profiled;
  sprof_sites places = {0};
  for (uint32_t i = 0; i < sources->function_count; i++)
    sprof_sites_add(&places, place_of(&sources->functions[i]), i);
  sprof_error *error = sprof_sites_sort(&places);
  for (size_t i = 0; !error && i < places.pairs.count; i++) {
    const sprof_pair *at = &places.pairs.items[i];
    moves->heads[at->value].is_shared =
        (i && at[-1].key == at->key) || (i + 1 < places.pairs.count && at[1].key == at->key);
  }
  sprof_sites_free(&places);
  for (uint32_t id = 0; !error && id < sprof_profile_name_count(moves->profile); id++) {
    const sprof_source_function *source = moves->items[id].source;
    if (!source || source->namesake < sources->function_count)
      continue;
    const sprof_head *head = &moves->heads[source - sources->functions];
    sprof_name_clue *clue = &moves->clues[id];
    if (head->now.line && head->now.file != SPROF_NONE) {
      clue->file = moves->patch->files.items[head->now.file].path[SPROF_NEW];
      clue->line = head->is_shared ? 0 : head->now.line;
    }
    error = edit_name(&moves->pool, head, clue) ? NULL : sprof_no_memory();
  }
  return error;
}

static sprof_error *find_heads(sprof_moves *moves) {
  const sprof_sources *sources = moves->profiled;
  SPROF_TRY(check_sources(sources));
  SPROF_TRY(sprof_patch_pair_files(moves->patch, sources, SPROF_OLD, &moves->patch_files));
  moves->heads = sprof_allocate_zeroed(sources->function_count, sizeof *moves->heads);
  if (!moves->heads)
    return sprof_no_memory();
  sprof_heads heads;
  sprof_error *error = sprof_heads_index(moves->patch, &heads);
  for (uint32_t id = 0; !error && id < sprof_profile_name_count(moves->profile); id++) {
    const sprof_source_function *source = moves->items[id].source;
    for (uint32_t i = source ? (uint32_t)(source - sources->functions) : SPROF_NONE;
         i < sources->function_count; i = sources->functions[i].namesake)
      moves->heads[i] = find_head(moves, &heads, &sources->functions[i]);
  }
  sprof_sites_free(&heads.index);
  return error ? error : add_clues(moves);
}

sprof_error *sprof_moves_locate(sprof_moves *moves) {
  uint32_t count = sprof_profile_name_count(moves->profile);
  moves->items = sprof_allocate_zeroed(count, sizeof *moves->items);
  moves->clues = sprof_allocate_zeroed(count, sizeof *moves->clues);
  if (!moves->items || !moves->clues)
    return sprof_no_memory();
  if (!moves->profiled)
    return NULL;
  SPROF_TRY(find_sources(moves));
  return moves->patch ? find_heads(moves) : NULL;
}

void sprof_moves_free(sprof_moves *moves) {
  free(moves->items);
  free(moves->clues);
  free(moves->patch_files);
  free(moves->heads);
  free(moves->program_heads);
  free(moves->offsets.items);
  sprof_sites_free(&moves->irregular);
  sprof_pool_free(&moves->pool);
}
