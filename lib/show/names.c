/* Names as `show` is asked to spell them. */
#include "show/show.h"

static void make_foldable(sprof_buffer *text) {
  for (size_t i = 0; i < text->size; i++) {
    if (text->data[i] == ';')
      text->data[i] = ',';
    else if (text->data[i] < ' ')
      text->data[i] = ' ';
  }
}

static sprof_name spelled(sprof_name name, const sprof_show_options *options) {
  if (options->spell)
    name = options->spell(options->spell_context, name);
  if (options->spell_in_place)
    options->spell_in_place(options->spell_context, &name);
  return name;
}

static bool respell(sprof_strings *table, const sprof_show_options *options, sprof_pool *pool) {
  sprof_string_set spellings = {0};
  sprof_buffer text = {0};
  bool ok = sprof_buffer_reserve(&text, 1) != NULL;
  for (uint32_t id = 0; ok && id < table->count; id++) {
    text.size = 0;
    sprof_put_name(&text, spelled(sprof_names_at(table, id), options));
    if (options->flags & SPROF_SHOW_FOLDED)
      make_foldable(&text);
    ok =
        !text.failed && sprof_string_set_append(&spellings, sprof_buffer_span(&text)) != SPROF_NONE;
  }
  ok = ok && sprof_string_set_settle(&spellings, pool, table);
  sprof_string_set_free(&spellings);
  sprof_buffer_free(&text);
  return ok;
}

sprof_error *sprof_show_respell(const sprof_profile *profile, const sprof_show_options *options,
                                sprof_profile **out) {
  if (!options->spell && !options->spell_in_place && !(options->flags & SPROF_SHOW_FOLDED)) {
    *out = sprof_profile_retain(profile);
    return NULL;
  }
  sprof_profile *shown = *out = sprof_profile_derive(profile);
  if (shown && respell(&shown->names, options, &shown->pool) &&
      (!(options->flags & SPROF_SHOW_SYMBOL_LIST) ||
       respell(&shown->symbols, options, &shown->pool)))
    return NULL;
  sprof_profile_release(shown);
  *out = NULL;
  return sprof_no_memory();
}
