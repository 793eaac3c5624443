/* The public builder: a draft, and the function that is open in it. */
#include "format/context.h"
#include "format/extbinary.h"
#include "model/draft.h"
#include "model/function/scratch.h"

#include <sampleprof/builder.h>
#include <stdlib.h>

struct sprof_builder {
  sprof_draft draft;
  sprof_function function;
  uint32_t frame; /* the open one, or SPROF_NONE */
  uint32_t depth;
  sprof_buffer context;
  sprof_error *error;
};

sprof_error *sprof_builder_new(uint32_t flags, sprof_builder **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_flags(flags, 2 * SPROF_PROFILE_VTABLES - 1, "profile"));
  *out = calloc(1, sizeof **out);
  if (!*out)
    return sprof_no_memory();
  (*out)->draft.flags = flags;
  (*out)->frame = SPROF_NONE;
  return NULL;
}

void sprof_builder_free(sprof_builder *builder) {
  if (!builder)
    return;
  sprof_draft_free(&builder->draft);
  sprof_function_destroy(&builder->function);
  sprof_buffer_free(&builder->context);
  sprof_error_free(builder->error);
  free(builder);
}

/* Keeps the first error, and says whether there is none. */
static bool check(sprof_builder *builder, sprof_error *error) {
  if (builder->error)
    sprof_error_free(error);
  else
    builder->error = error;
  return !builder->error;
}

static bool require(sprof_builder *builder, bool fits) {
  return check(builder, fits ? NULL : sprof_no_memory());
}

static bool refuse(sprof_builder *builder, const char *cause) {
  return check(builder, sprof_error_new(SPROF_ERROR_ARGUMENT, cause));
}

static bool is_open(sprof_builder *builder) {
  return builder->frame != SPROF_NONE ? !builder->error
                                      : refuse(builder, "the builder has no open function");
}

static bool is_closed(sprof_builder *builder) {
  return builder->frame == SPROF_NONE ? !builder->error
                                      : refuse(builder, "the builder still has an open function");
}

static bool line_fits(sprof_builder *builder, sprof_location location) {
  return location.line <= SPROF_MAX_LINE ||
         check(builder, sprof_fail(SPROF_ERROR_LIMIT, "line offset %u is above the limit of %d",
                                   location.line, SPROF_MAX_LINE));
}

static uint32_t intern(sprof_builder *builder, sprof_name name) {
  if (!check(builder, sprof_name_check(name)))
    return 0;
  uint32_t id = sprof_draft_name(&builder->draft, name);
  require(builder, id != SPROF_NONE);
  return id;
}

/* The first function decides whether keys are names or contexts, unless the flags have. */
static bool agree_on_contexts(sprof_builder *builder, bool is_context) {
  sprof_draft *draft = &builder->draft;
  if (is_context && !(draft->flags & SPROF_PROFILE_CONTEXT) && draft->store.entries.count)
    return refuse(builder, "a context cannot be added to a profile of plain functions");
  draft->flags |= is_context ? SPROF_PROFILE_CONTEXT : 0;
  return true;
}

static void put_frame(sprof_builder *builder, sprof_context_frame frame, bool is_leaf) {
  sprof_location site = is_leaf ? (sprof_location){0} : frame.site;
  if (line_fits(builder, site))
    sprof_context_put(&builder->context, intern(builder, frame.name), site);
}

/* Opens the function whose frames have been put. */
static void begin(sprof_builder *builder, uint64_t total, uint64_t head) {
  sprof_span context = sprof_buffer_span(&builder->context);
  builder->context.size = 0;
  if (!require(builder, !builder->context.failed))
    return;
  sprof_function *function = &builder->function;
  uint32_t name = sprof_context_leaf(context);
  sprof_function_clear(function);
  function->head = head;
  function->key = builder->draft.flags & SPROF_PROFILE_CONTEXT
                      ? sprof_string_set_intern(&builder->draft.contexts, context)
                      : name;
  builder->frame = sprof_function_add_frame(function, SPROF_NONE, (sprof_location){0}, name, total);
  builder->depth = 0;
  require(builder, function->key != SPROF_NONE && builder->frame != SPROF_NONE);
}

void sprof_builder_begin_function(sprof_builder *builder, sprof_name name, uint64_t total,
                                  uint64_t head) {
  if (!is_closed(builder))
    return;
  put_frame(builder, (sprof_context_frame){.name = name}, true);
  begin(builder, total, head);
}

void sprof_builder_begin_context(sprof_builder *builder, const sprof_context_frame *frames,
                                 size_t count, uint64_t total, uint64_t head) {
  if (!is_closed(builder) || !agree_on_contexts(builder, true) ||
      !check(builder, sprof_context_check_length(count)))
    return;
  for (size_t i = 0; i < count; i++)
    put_frame(builder, frames[i], i + 1 == count);
  begin(builder, total, head);
}

void sprof_builder_begin_inlinee(sprof_builder *builder, sprof_location site, sprof_name name,
                                 uint64_t total) {
  if (!is_open(builder) || !line_fits(builder, site) ||
      !check(builder, ++builder->depth > SPROF_MAX_INLINE_DEPTH ? sprof_too_deep() : NULL))
    return;
  builder->frame = sprof_function_add_frame(&builder->function, builder->frame, site,
                                            intern(builder, name), total);
  require(builder, builder->frame != SPROF_NONE);
}

void sprof_builder_end(sprof_builder *builder) {
  if (!is_open(builder))
    return;
  builder->frame = builder->function.frames.items[builder->frame].parent;
  builder->depth--;
  if (builder->frame == SPROF_NONE &&
      check(builder, sprof_function_normalize(&builder->function, (sprof_rules){0}, NULL)))
    check(builder, sprof_draft_add(&builder->draft, &builder->function));
}

void sprof_builder_add_line(sprof_builder *builder, sprof_location location, uint64_t count) {
  if (is_open(builder) && line_fits(builder, location))
    require(builder, sprof_function_add_line(&builder->function, builder->frame, location, count));
}

void sprof_builder_add_target(sprof_builder *builder, sprof_location location, sprof_name name,
                              uint64_t count) {
  sprof_builder_add_line(builder, location, 0);
  if (!builder->error)
    require(builder, sprof_function_add_target(&builder->function, intern(builder, name), count));
}

void sprof_builder_add_vtable(sprof_builder *builder, sprof_location location, sprof_name name,
                              uint64_t count) {
  if (is_open(builder) && line_fits(builder, location))
    require(builder, sprof_function_add_vtable(&builder->function, builder->frame, location,
                                               intern(builder, name), count));
}

void sprof_builder_set_checksum(sprof_builder *builder, uint64_t checksum) {
  if (is_open(builder))
    builder->function.frames.items[builder->frame].checksum = checksum;
}

void sprof_builder_set_attributes(sprof_builder *builder, uint32_t attributes) {
  if (is_open(builder))
    builder->function.frames.items[builder->frame].attributes = attributes;
}

static void translate(sprof_builder *builder, const sprof_profile *from, uint32_t *name) {
  *name = intern(builder, sprof_names_at(&from->names, *name));
}

void sprof_builder_add_function(sprof_builder *builder, const sprof_function *function) {
  const sprof_profile *from = function->profile;
  if (!is_closed(builder) ||
      !(function->frames.count || refuse(builder, "no function has been decoded")) ||
      !agree_on_contexts(builder, sprof_profile_has_contexts(from)))
    return;
  uint32_t index = from->entry_of_key[function->key];
  for (uint32_t i = 0, count = sprof_profile_context_length(from, index); i < count; i++)
    put_frame(builder, sprof_profile_context_frame(from, index, i), i + 1 == count);
  begin(builder, 0, function->head);

  sprof_function *copy = &builder->function;
  copy->frames.count = 0;
  if (builder->error ||
      !require(builder, sprof_function_graft(copy, SPROF_NONE, (sprof_location){0}, function, 0) !=
                            SPROF_NONE))
    return;
  for (size_t i = 0; i < copy->frames.count; i++)
    translate(builder, from, &copy->frames.items[i].name);
  for (size_t i = 0; i < copy->targets.count; i++)
    translate(builder, from, &copy->targets.items[i].name);
  for (size_t i = 0; i < copy->vtables.count; i++)
    translate(builder, from, &copy->vtables.items[i].name);
  /* Whether a GUID stands for a name with the suffix is known only from the flag. */
  if (from->flags & SPROF_PROFILE_MD5)
    builder->draft.flags |= from->flags & SPROF_PROFILE_UNIQ;
  sprof_builder_end(builder);
}

void sprof_builder_add_symbol(sprof_builder *builder, sprof_name name) {
  sprof_name_key key;
  if (check(builder, sprof_name_check(name)))
    require(builder, sprof_string_set_append(&builder->draft.symbols,
                                             sprof_name_to_span(name, &key)) != SPROF_NONE);
}

sprof_error *sprof_builder_finish(sprof_builder *builder, const sprof_host *host,
                                  sprof_profile **out) {
  *out = NULL;
  if (!is_closed(builder))
    return sprof_error_new(sprof_error_code(builder->error), sprof_error_cause(builder->error));
  return sprof_draft_finish(&builder->draft, host, out);
}
