/* Ranking and explaining the repairs. */
#include "refresh/repairs.h"

#include "match/match.h"
#include "refresh/patch/files.h"

#include <stdlib.h>

typedef struct lister {
  const sprof_mover *mover;
  const sprof_strings *new_names;
  sprof_buffer *out;
} lister;

static uint8_t rename_state(const lister *self, uint32_t id) {
  return self->mover->renames ? self->mover->renames->items[id].state : SPROF_STILL_THERE;
}

static bool follows_lines(const sprof_moves *moves) {
  return moves->patch && !(sprof_profile_flags(moves->profile) & SPROF_PROFILE_PROBE);
}

/* A bit for each kind. A name that is only a call's target is listed if it is renamed. */
static uint32_t kinds_of(const lister *self, uint32_t id) {
  const sprof_moves *moves = self->mover->moves;
  uint32_t kinds = self->mover->fates[id].kinds;
  uint8_t state = moves->items[id].state;
  if (sprof_strings_at(self->new_names, id).size)
    kinds |= 1 << SPROF_REPAIR_RENAMED;
  if (!self->mover->fates[id].is_function)
    return kinds;
  if (rename_state(self, id) == SPROF_RENAME_IS_AMBIGUOUS)
    return kinds | 1 << SPROF_REPAIR_AMBIGUOUS;
  if (rename_state(self, id) == SPROF_VANISHED)
    return kinds | 1 << SPROF_REPAIR_ABSENT;
  bool is_unplaced = follows_lines(moves) &&
                     moves->patch->files.count + moves->patch->hidden_place &&
                     (state == SPROF_MOVE_UNKNOWN || state == SPROF_MOVE_HIDDEN);
  return kinds | (uint32_t)is_unplaced << SPROF_REPAIR_UNPLACED;
}

static uint64_t samples_of(const lister *self, uint32_t id, uint32_t kind) {
  const sprof_fate *fate = &self->mover->fates[id];
  switch (kind) {
  case SPROF_REPAIR_MOVED:
    return fate->moved;
  case SPROF_REPAIR_DROPPED:
    return fate->dropped;
  case SPROF_REPAIR_SPLIT:
    return fate->split;
  case SPROF_REPAIR_CHECKSUM:
    return fate->stale;
  case SPROF_REPAIR_AMBIGUOUS:
    return rename_state(self, id) == SPROF_RENAME_IS_AMBIGUOUS ? fate->samples : fate->ambiguous;
  default:
    return fate->samples;
  }
}

static void explain_drop(const lister *self, uint32_t id) {
  enum { MAX_LISTED = 4 };
  const sprof_moves *moves = self->mover->moves;
  const sprof_move *move = &moves->items[id];
  if (move->state == SPROF_MOVE_DELETED) {
    sprof_put_text(self->out, "the diff deletes it");
    return;
  }
  size_t listed = 0;
  for (size_t i = 0; move->source && i < move->source->line_count && listed <= MAX_LISTED; i++) {
    const sprof_source_line *line = &move->source->lines[i];
    if ((i && line->location.line == line[-1].location.line) ||
        sprof_moved_offset(moves, id, line->location.line) != SPROF_OFFSET_DELETED ||
        sprof_split_line(self->mover->splits, id, line->location.line))
      continue;
    sprof_put_text(self->out, listed ? ", " : "the diff deletes its code at +");
    if (listed++ < MAX_LISTED)
      sprof_put_decimal(self->out, line->location.line);
    else
      sprof_put_text(self->out, "...");
  }
  if (!listed)
    sprof_put_text(self->out, "the diff deletes some of its lines, or a call that leads to it");
}

static void explain_split(const lister *self, uint32_t id) {
  const sprof_splits *splits = self->mover->splits;
  const sprof_code_function *functions = self->mover->renames->code->functions.items;
  sprof_site_run run = sprof_sites_between(&splits->of_name, id, id);
  for (const sprof_pair *at = run.at; at != run.end; at++) {
    sprof_put_text(self->out, at == run.at ? "the diff moves code of it to " : ", ");
    sprof_match_put_name(self->out, functions[splits->items.items[at->value].function].name);
  }
}

static void explain(const lister *self, uint32_t id, uint32_t kind) {
  const sprof_renames *renames = self->mover->renames;
  const sprof_moves *moves = self->mover->moves;
  if (kind == SPROF_REPAIR_RENAMED) {
    sprof_put_text(self->out, renames ? renames->items[id].reason : "the diff shows it");
  } else if (kind == SPROF_REPAIR_DROPPED) {
    explain_drop(self, id);
  } else if (kind == SPROF_REPAIR_SPLIT) {
    explain_split(self, id);
  } else if (kind == SPROF_REPAIR_AMBIGUOUS &&
             rename_state(self, id) == SPROF_RENAME_IS_AMBIGUOUS) {
    sprof_put_ambiguity(self->out, renames->code, &renames->items[id]);
  } else if (kind == SPROF_REPAIR_AMBIGUOUS) {
    sprof_put_text(self->out,
                   "the diff parts lines that have one offset; if they are of functions of "
                   "one name, compile with -funique-internal-linkage-names");
  } else if (kind == SPROF_REPAIR_CHECKSUM) {
    sprof_put_text(self->out, "its CFG has changed; -mllvm -salvage-stale-profile may recover it");
  } else if (kind == SPROF_REPAIR_UNPLACED && moves->items[id].state == SPROF_MOVE_HIDDEN) {
    sprof_put_text(self->out, moves->patch->hidden_place
                                  ? "it may be in a file that the diff leaves out; use diff -ruN"
                                  : "the diff does not show where it went");
  } else if (kind == SPROF_REPAIR_UNPLACED) {
    sprof_match_put_name(self->out, sprof_name_of(sprof_sources_label(moves->profiled)));
    sprof_put_text(self->out, " has no lines for it");
  }
  sprof_put_byte(self->out, 0);
}

static bool add_repair(const lister *self, uint32_t id, uint32_t kind, sprof_repairs *out) {
  const sprof_moves *moves = self->mover->moves;
  sprof_repair repair = {.name = sprof_profile_name(moves->profile, id),
                         .samples = samples_of(self, id, kind),
                         .kind = kind};
  sprof_name spelling = moves->clues[id].spelling;
  if (!repair.name.text && spelling.text) {
    uint8_t *copy = sprof_pool_reserve(&out->spellings, spelling.size + 1);
    if (!copy)
      return false;
    *(char *)mempcpy(copy, spelling.text, spelling.size) = '\0';
    sprof_pool_commit(&out->spellings, spelling.size + 1);
    repair.name = (sprof_name){(const char *)copy, spelling.size, 0};
  }
  if (kind == SPROF_REPAIR_RENAMED)
    repair.new_name = sprof_names_at(self->new_names, id);
  explain(self, id, kind);
  out->items[out->count++] = repair;
  out->totals[kind].functions++;
  sprof_count_up(&out->totals[kind].samples, repair.samples);
  return true;
}

sprof_error *sprof_repairs_list(const sprof_mover *mover, const sprof_strings *new_names,
                                sprof_repairs *out) {
  const lister self = {mover, new_names, &out->details};
  SPROF_ARRAY(sprof_pair) order = {0};
  bool ok = true;
  for (uint32_t id = 0; ok && id < new_names->count; id++)
    for (uint32_t kind = 0, kinds = kinds_of(&self, id); ok && kinds >> kind; kind++)
      if (kinds >> kind & 1)
        ok =
            SPROF_PUSH(order, (sprof_pair){~samples_of(&self, id, kind), (uint64_t)id << 8 | kind});
  ok = ok && sprof_sort_pairs(order.items, order.count) &&
       (out->items = sprof_allocate(order.count, sizeof *out->items));
  for (size_t i = 0; ok && i < order.count; i++)
    ok = add_repair(&self, (uint32_t)(order.items[i].value >> 8), (uint8_t)order.items[i].value,
                    out);
  free(order.items);
  if (!ok || out->details.failed)
    return sprof_no_memory();
  for (size_t i = 0, at = 0; i < out->count; i++) {
    out->items[i].detail = (const char *)out->details.data + at;
    at += strlen(out->items[i].detail) + 1;
  }
  return NULL;
}

void sprof_repairs_free(sprof_repairs *repairs) {
  free(repairs->items);
  sprof_pool_free(&repairs->spellings);
  sprof_buffer_free(&repairs->details);
}

const char *sprof_repair_kind_name(uint32_t kind) {
  static const char *const names[SPROF_REPAIR_KINDS] = {"moved",
                                                        "renamed",
                                                        "dropped",
                                                        "ambiguous",
                                                        "new checksum",
                                                        "unplaced",
                                                        "not in the program",
                                                        "split off"};
  return kind < SPROF_REPAIR_KINDS ? names[kind] : NULL;
}
