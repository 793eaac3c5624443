/* A synthetic profile for whole modules: which definitions get samples, and the base under them. */
#include "model/profile/profile.h"
#include "synth/synthesize_function.h"

#include <sampleprof/merge.h>
#include <sampleprof/synth.h>
#include <stdlib.h>

typedef struct synthesis {
  sprof_synth_options options;
  sprof_synthesis synthesis;
  uint32_t flags;
  bool *in_base; /* by the base's names: whether it is a function, or the leaf of a context */
  sprof_string_set names;                            /* canonical */
  SPROF_ARRAY(const sprof_module_function *) chosen; /* for each of those names */
  const sprof_module_function *siteless;             /* the first definition without sites */
  size_t siteless_count;
} synthesis;

static const char *kind_name(bool probes) { return probes ? "probes" : "lines"; }

static sprof_error *choose_kind(synthesis *self, const sprof_module *modules, size_t count) {
  const sprof_profile *base = self->options.base;
  bool has_base = base && base->entry_count;
  self->flags = has_base ? base->flags & SPROF_SYNTHESIZED_FLAGS : 0;
  self->synthesis = (sprof_synthesis){self->options.seed, !has_base || base->keeps_uniq,
                                      self->flags & SPROF_PROFILE_CONTEXT};
  const char *model = has_base ? "the base profile" : NULL;
  for (size_t i = 0; i < count; i++) {
    bool has_sites = false;
    for (uint32_t j = 0; j < modules[i].function_count; j++)
      has_sites |= modules[i].functions[j].site_count != 0;
    if (!has_sites)
      continue;
    bool probes = modules[i].flags & SPROF_MODULE_PROBES;
    if (model && probes != (bool)(self->flags & SPROF_PROFILE_PROBE))
      return sprof_fail(SPROF_ERROR_INCOMPATIBLE, "module %zu goes by %s, but %s goes by %s", i + 1,
                        kind_name(probes), model, kind_name(!probes));
    self->flags |= probes ? SPROF_PROFILE_PROBE : 0;
    model = model ? model : "an earlier one";
  }
  return NULL;
}

static sprof_error *index_base(synthesis *self) {
  const sprof_profile *base = self->options.base;
  self->in_base = sprof_allocate_zeroed(base ? base->names.count : 0, sizeof *self->in_base);
  if (!self->in_base)
    return sprof_no_memory();
  for (uint32_t i = 0; base && i < base->entry_count; i++)
    self->in_base[sprof_profile_leaf(base, base->entries[i].key)] = true;
  return NULL;
}

static bool base_has(const synthesis *self, sprof_name name) {
  uint32_t id = self->options.base ? sprof_profile_find_name(self->options.base, name) : SPROF_NONE;
  return id != SPROF_NONE && self->in_base[id];
}

/* Of definitions with one canonical name, the least name wins, which is the one without a suffix.
 * Among namesakes the fuller one does, so that the order of modules has no say. */
static bool comes_first(const sprof_module_function *a, const sprof_module_function *b) {
  sprof_name_key keys[2];
  int order = sprof_span_compare(sprof_name_to_span(a->name, &keys[0]),
                                 sprof_name_to_span(b->name, &keys[1]));
  return order ? order < 0 : a->site_count > b->site_count;
}

static sprof_error *consider(synthesis *self, const sprof_module_function *function) {
  if (function->flags & SPROF_SYMBOL_DECLARATION)
    return NULL;
  sprof_name name =
      sprof_name_canonical(function->name, function->policy, self->synthesis.keep_uniq);
  if ((name.text && !name.size) || base_has(self, name))
    return NULL;
  if (!function->site_count) {
    self->siteless = self->siteless ? self->siteless : function;
    self->siteless_count++;
    return NULL;
  }
  sprof_name_key key;
  uint32_t id = sprof_string_set_intern(&self->names, sprof_name_to_span(name, &key));
  if (id == SPROF_NONE || (id == self->chosen.count && !SPROF_PUSH(self->chosen, function)))
    return sprof_no_memory();
  if (comes_first(function, self->chosen.items[id]))
    self->chosen.items[id] = function;
  return NULL;
}

static sprof_error *report_siteless(const synthesis *self, bool any_sites) {
  if (!self->siteless)
    return NULL;
  if (!any_sites)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "no function has lines or probes to put counts on; "
                                            "compile with -gline-tables-only");
  return sprof_warn(self->options.host,
                    sprof_fail(SPROF_ERROR_LOSS,
                               "functions without lines or probes get no samples: %zu, such as %s",
                               self->siteless_count, sprof_label_of(self->siteless->name).text));
}

static sprof_error *choose_functions(synthesis *self, const sprof_module *modules, size_t count) {
  bool any_sites = false;
  for (size_t i = 0; i < count; i++)
    for (uint32_t j = 0; j < modules[i].function_count; j++) {
      SPROF_TRY(consider(self, &modules[i].functions[j]));
      any_sites |= modules[i].functions[j].site_count != 0;
    }
  return report_siteless(self, any_sites);
}

static sprof_error *synthesize_all(const synthesis *self, sprof_profile **out) {
  sprof_builder *builder = NULL;
  sprof_error *error = sprof_builder_new(self->flags, &builder);
  for (size_t i = 0; !error && i < self->chosen.count; i++)
    error = sprof_synthesize_function(&self->synthesis, self->chosen.items[i], builder);
  if (!error)
    error = sprof_builder_finish(builder, self->options.host, out);
  sprof_builder_free(builder);
  return error;
}

static sprof_error *run(synthesis *self, const sprof_module *modules, size_t count,
                        sprof_profile **out) {
  SPROF_TRY(choose_kind(self, modules, count));
  SPROF_TRY(index_base(self));
  SPROF_TRY(choose_functions(self, modules, count));
  if (!self->options.base)
    return synthesize_all(self, out);
  sprof_profile *made = NULL;
  SPROF_TRY(synthesize_all(self, &made));
  sprof_input inputs[] = {{.profile = self->options.base}, {.profile = made}};
  sprof_merge_options options = {.size = sizeof options, .host = self->options.host};
  sprof_error *error = sprof_merge(inputs, SPROF_COUNT_OF(inputs), &options, out);
  sprof_profile_release(made);
  return error;
}

sprof_error *sprof_synthesize(const sprof_module *modules, size_t count,
                              const sprof_synth_options *options, sprof_profile **out) {
  *out = NULL;
  synthesis self = {0};
  SPROF_TRY(sprof_options_copy(&self.options, sizeof self.options, options));
  sprof_error *error = run(&self, modules, count, out);
  free(self.in_base);
  sprof_string_set_free(&self.names);
  free(self.chosen.items);
  return error;
}
