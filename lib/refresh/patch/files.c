/* A binary and a diff have the same paths under different prefixes, and many files share a base
 * name. So each file of the binary is paired with the diff's that has the longest ending in common,
 * and the pairs vote for the two prefixes. The text that the diff shows settles what is left. */
#include "refresh/patch/files.h"

#include "refresh/patch/rows.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the text says for and against a pairing. */
typedef struct evidence {
  uint64_t fits;
  uint64_t misfits;
  const sprof_source_function *function; /* of the first misfit */
  const sprof_patch_line *line;
  bool is_head;
} evidence;

typedef struct pairing {
  evidence found;
  uint32_t root;
  uint32_t common; /* components */
  bool is_whole;   /* they are all of the path within the diff's tree */
} pairing;

typedef struct root {
  uint64_t whole_files;
  uint64_t files;
  int64_t fit;
  sprof_span prefix; /* the binary's */
} root;

typedef struct pairer {
  const sprof_patch *patch;
  const sprof_sources *sources;
  int side;
  uint32_t *files;
  pairing *pairings;
  sprof_string_set endings;
  SPROF_ARRAY(uint32_t) owners; /* for each ending, the file with the shortest path */
  sprof_string_set root_keys;
  SPROF_ARRAY(root) roots;
} pairer;

static sprof_span span_of(const char *text) {
  return (sprof_span){(const uint8_t *)text, strlen(text)};
}

static const char *next_ending(const char *path) {
  const char *slash = strchr(path, '/');
  return slash ? slash + 1 : NULL;
}

static uint32_t count_components(const char *path) {
  uint32_t count = 0;
  for (; path; path = next_ending(path))
    count++;
  return count;
}

/* The endings that count: more would take quadratic time, and say nothing new. */
static const char *longest_ending(const char *path) {
  enum { MAX_COMPONENTS = 32 };
  for (uint32_t count = count_components(path); count > MAX_COMPONENTS; count--)
    path = next_ending(path);
  return path;
}

static const char *path_of(const pairer *self, uint32_t file) {
  return self->patch->files.items[file].path[self->side];
}

static bool index_endings(pairer *self) {
  for (uint32_t file = 0; file < self->patch->files.count; file++) {
    const char *path = path_of(self, file);
    for (const char *at = longest_ending(path); at; at = next_ending(at)) {
      uint32_t id = sprof_string_set_intern(&self->endings, span_of(at));
      if (id == SPROF_NONE || (id == self->owners.count && !SPROF_PUSH(self->owners, file)))
        return false;
      if (count_components(path) < count_components(path_of(self, self->owners.items[id])))
        self->owners.items[id] = file;
    }
  }
  return true;
}

/* Whether `ending` holds all that follows "a/", "v1/" or whatever else sets the two trees apart. */
static bool is_whole(const sprof_patch_file *file, int side, const char *ending) {
  const char *path = file->path[side], *other = file->path[!side], *inside = next_ending(path);
  if (ending == path || (ending == inside && (!other || strcmp(path, other) != 0)))
    return true;
  size_t size = strlen(ending) + 1, other_size = other ? strlen(other) : 0;
  if (other_size <= size || strcmp(other + other_size - size, ending - 1) != 0)
    return false;
  /* It is if the folders above it differ. */
  const char *mine = ending - 1, *theirs = other + other_size - size;
  while (mine > path && theirs > other && mine[-1] == theirs[-1] && mine[-1] != '/')
    mine--, theirs--;
  return (mine > path && mine[-1] != '/') || (theirs > other && theirs[-1] != '/');
}

static bool pair_file(pairer *self, uint32_t index, sprof_buffer *key) {
  const char *path = self->sources->files[index].path, *ending = longest_ending(path);
  uint32_t id = SPROF_NONE;
  while (ending && (id = sprof_string_set_find(&self->endings, span_of(ending))) == SPROF_NONE)
    ending = next_ending(ending);
  self->files[index] = id < self->owners.count ? self->owners.items[id] : SPROF_NONE;
  if (!ending || self->files[index] == SPROF_NONE)
    return true;
  const char *theirs = path_of(self, self->files[index]);
  size_t their_prefix = strlen(theirs) - strlen(ending);
  root fresh = {.prefix = {(const uint8_t *)path, (size_t)(ending - path)}};
  key->size = 0;
  sprof_put(key, fresh.prefix.data, fresh.prefix.size);
  sprof_put_byte(key, 0);
  sprof_put(key, theirs, their_prefix);
  id = key->failed ? SPROF_NONE : sprof_string_set_intern(&self->root_keys, sprof_buffer_span(key));
  self->pairings[index] = (pairing){
      .root = id,
      .common = count_components(ending),
      .is_whole = ending == path || is_whole(&self->patch->files.items[self->files[index]],
                                             self->side, theirs + their_prefix)};
  return id != SPROF_NONE && (id < self->roots.count || SPROF_PUSH(self->roots, fresh));
}

static void count_misfit(evidence *found, const sprof_source_function *function,
                         const sprof_patch_line *line, bool is_head) {
  if (!found->misfits++ || (is_head && !found->is_head))
    *found = (evidence){found->fits, found->misfits, function, line, is_head};
}

/* Macros, lambdas and operators leave a function's name off its first line. It is only wrong if a
 * line nearby has the definition. */
static bool is_defined_nearby(const pairer *self, const sprof_patch_line *head, sprof_name name) {
  enum { REACH = 40 };
  size_t at = (size_t)(head - self->patch->lines.items);
  if (name.size > 2 && (memcmp(name.text, "_ZZ", 3) == 0 || memcmp(name.text, "_R", 2) == 0))
    return false;
  for (size_t i = at - sprof_min(at, REACH); i < sprof_min(at + REACH, self->patch->lines.count);
       i++) {
    const sprof_patch_line *line = &self->patch->lines.items[i];
    if (line->file != head->file || !sprof_may_define(line) || line->text[0] == ' ' ||
        line->text[0] == '\t')
      continue;
    /* Of a mangled name, only one without scopes is sure to be the function's own. */
    sprof_name word = sprof_own_identifier(line, name), part = sprof_find_identifier(name, word);
    size_t after = word.size ? (size_t)(word.text - line->text) + word.size : line->size;
    if (after < line->size && strchr("( ", line->text[after]) && part.text - name.text <= 3 &&
        (part.text == name.text || name.text[2] != 'N'))
      return true;
  }
  return false;
}

static const sprof_patch_line *shown_line(const pairer *self, uint32_t file, uint32_t number) {
  return file < self->sources->file_count && self->files[file] != SPROF_NONE
             ? sprof_patch_line_at(self->patch, self->files[file], self->side, number)
             : NULL;
}

/* How many lines from the function's first on the diff does not show. Most are far from any hunk.
 */
static uint32_t count_unshown(const pairer *self, const sprof_source_function *function) {
  uint32_t file =
      function->file < self->sources->file_count ? self->files[function->file] : SPROF_NONE;
  if (file == SPROF_NONE)
    return 0;
  uint32_t at = sprof_patch_seek(self->patch, file, self->side, function->first_line);
  return (at == self->patch->files.items[file].shown[self->side].end
              ? UINT32_MAX
              : sprof_patch_shown(self->patch, self->side, at)->number[self->side]) -
         function->first_line;
}

static void weigh_function(const pairer *self, const sprof_source_function *function) {
  uint32_t unshown = count_unshown(self, function);
  const sprof_patch_line *head =
      unshown ? NULL : shown_line(self, function->file, function->first_line);
  if (head && sprof_own_identifier(head, function->name).size)
    self->pairings[function->file].found.fits++;
  else if (head && (sprof_line_is_empty(head) || is_defined_nearby(self, head, function->name)))
    count_misfit(&self->pairings[function->file].found, function, head, true);
  for (size_t i = 0; i < function->line_count; i++) {
    const sprof_source_line *code = &function->lines[i];
    if (code->file == function->file && code->line - function->first_line < unshown)
      continue;
    const sprof_patch_line *line =
        i && code->line == code[-1].line ? NULL : shown_line(self, code->file, code->line);
    if (line && sprof_line_is_empty(line))
      count_misfit(&self->pairings[code->file].found, function, line, false);
    else if (line)
      self->pairings[code->file].found.fits++;
  }
}

/* A compiler may put a stray line anywhere, but not one in fifty. */
static bool is_refuted(const evidence *found) { return found->misfits * 50 > found->fits; }

static bool is_better(const root *a, const root *b) {
  if (a->whole_files != b->whole_files)
    return a->whole_files > b->whole_files;
  if (a->files != b->files)
    return a->files > b->files;
  return a->fit != b->fit ? a->fit > b->fit : a->prefix.size < b->prefix.size;
}

static uint32_t elect_root(pairer *self) {
  for (uint32_t i = 0; i < self->sources->file_count; i++) {
    const pairing *pair = &self->pairings[i];
    if (self->files[i] == SPROF_NONE)
      continue;
    root *vote = &self->roots.items[pair->root];
    vote->files++;
    vote->whole_files += pair->is_whole;
    vote->fit +=
        is_refuted(&pair->found) ? -(int64_t)pair->found.misfits : (int64_t)pair->found.fits;
  }
  uint32_t best = 0;
  for (uint32_t i = 1; i < self->roots.count; i++)
    best = is_better(&self->roots.items[i], &self->roots.items[best]) ? i : best;
  return best;
}

/* A program may be built from several copies of the tree, or with its prefixes mapped. */
static bool stands_alone(const pairer *self, uint32_t index, const root *elected) {
  const pairing *pair = &self->pairings[index];
  const char *path = self->sources->files[index].path;
  bool is_inside = elected->prefix.size &&
                   strncmp(path, (const char *)elected->prefix.data, elected->prefix.size) == 0;
  return !is_inside && pair->is_whole && !pair->found.misfits &&
         (pair->common > 1 || pair->found.fits > 2);
}

static sprof_error *refuse(const pairer *self, uint32_t index) {
  const evidence *found = &self->pairings[index].found;
  sprof_error *error = sprof_fail(
      SPROF_ERROR_INCOMPATIBLE,
      "the diff does not fit %s, in which %s %s line %" PRIu32 " of %s; is it reversed, or from "
      "another version?",
      sprof_sources_label(self->sources), sprof_label_of(found->function->name).text,
      found->is_head ? "starts on" : "has code on", found->line->number[self->side],
      self->sources->files[index].path);
  return sprof_error_at_line(error, found->line->place);
}

/* A diff of documents alone is rightly about no file of the binary. */
static sprof_error *refuse_unrelated(const pairer *self) {
  for (uint32_t file = 0; file < self->patch->files.count; file++) {
    const char *path = path_of(self, file);
    const sprof_patch_file *in = &self->patch->files.items[file];
    if (path && sprof_is_source_path(path, strlen(path)) &&
        in->shown[self->side].first < in->shown[self->side].end)
      return sprof_error_at_line(
          sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                     "the diff does not fit %s, which was built from neither %s nor any other of "
                     "its files",
                     sprof_sources_label(self->sources), path),
          in->place);
  }
  return NULL;
}

static sprof_error *pair_all(pairer *self) {
  sprof_buffer key = {0};
  bool ok = self->files && self->pairings && index_endings(self);
  for (uint32_t i = 0; ok && i < self->sources->file_count; i++)
    ok = pair_file(self, i, &key);
  sprof_buffer_free(&key);
  if (!ok)
    return sprof_no_memory();
  if (!self->roots.count)
    return self->side == SPROF_OLD ? refuse_unrelated(self) : NULL;
  for (uint32_t i = 0; i < self->sources->function_count; i++)
    weigh_function(self, &self->sources->functions[i]);
  uint32_t elected = elect_root(self);
  for (uint32_t i = 0; i < self->sources->file_count; i++) {
    if (self->files[i] == SPROF_NONE)
      continue;
    if (self->pairings[i].root == elected && is_refuted(&self->pairings[i].found))
      return refuse(self, i);
    if (self->pairings[i].root != elected && !stands_alone(self, i, &self->roots.items[elected]))
      self->files[i] = SPROF_NONE;
  }
  return NULL;
}

sprof_error *sprof_patch_pair_files(const sprof_patch *patch, const sprof_sources *sources,
                                    int side, uint32_t **out) {
  pairer self = {.patch = patch,
                 .sources = sources,
                 .side = side,
                 .files = *out = sprof_allocate(sources->file_count, sizeof **out),
                 .pairings = sprof_allocate_zeroed(sources->file_count, sizeof *self.pairings)};
  sprof_error *error = pair_all(&self);
  free(self.pairings);
  free(self.owners.items);
  free(self.roots.items);
  sprof_string_set_free(&self.endings);
  sprof_string_set_free(&self.root_keys);
  return sprof_error_in_file(error, patch->label);
}
