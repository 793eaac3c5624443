/* Makes one call of the API for every item of a profile, for bench/growth to time. */
#include <sampleprof/sampleprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FUNCTIONS_PER_MODULE = 100 };

typedef struct subject {
  const char *path;
  sprof_profile *profile;
  uint32_t count; /* of functions */
  sprof_function *function;
  sprof_symbols *symbols; /* has every name */
  sprof_set_module *modules;
  uint32_t module_count;
} subject;

static void check(sprof_error *error) {
  if (!error)
    return;
  fprintf(stderr, "calls: %s\n", sprof_error_message(error));
  exit(2);
}

static void expect(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "calls: expected %s\n", what);
  exit(2);
}

static void find_names(subject *self) {
  for (uint32_t id = 0; id < sprof_profile_name_count(self->profile); id++) {
    sprof_name name = sprof_profile_name(self->profile, id);
    expect(sprof_profile_find_name(self->profile, name) == id, "the name");
    expect(sprof_symbols_find(self->symbols, name, true) != SPROF_NONE, "the symbol");
    (void)sprof_profile_find(self->profile, name);
    (void)sprof_profile_lists_symbol(self->profile, name);
  }
}

static void find_contexts(subject *self) {
  for (uint32_t i = 0; i < self->count; i++) {
    uint32_t length = sprof_profile_context_length(self->profile, i);
    sprof_context_frame *frames = calloc(length, sizeof *frames);
    expect(frames, "memory");
    for (uint32_t k = 0; k < length; k++)
      frames[k] = sprof_profile_context_frame(self->profile, i, k);
    expect(sprof_profile_find_context(self->profile, frames, length) == i, "the context");
    free(frames);
  }
}

static void each_frame(subject *self, void (*visit)(subject *, uint32_t)) {
  for (uint32_t i = 0; i < self->count; i++) {
    check(sprof_profile_decode(self->profile, i, self->function));
    for (uint32_t frame = 0; frame < sprof_function_frame_count(self->function); frame++)
      visit(self, frame);
  }
}

static void find_records_of(subject *self, uint32_t index) {
  const sprof_frame *frame = sprof_function_frame(self->function, index);
  const sprof_line *lines = sprof_function_lines(self->function, index);
  for (uint32_t i = 0; i < frame->line_count; i++)
    expect(sprof_function_find_line(self->function, index, lines[i].location) == &lines[i],
           "the line");
  sprof_call call = {frame->site, sprof_profile_name(self->profile, frame->name)};
  if (index)
    (void)sprof_function_find_inlinee(self->function, frame->parent, &call, 1, NULL);
  (void)sprof_function_head_estimate(self->function, index);
}

static void find_records(subject *self) { each_frame(self, find_records_of); }

static void ignore_guid(void *context, uint64_t guid) { (void)context, (void)guid; }

static void imports_of(subject *self, uint32_t frame) {
  if (sprof_function_frame(self->function, frame)->depth < 2)
    sprof_function_imports(self->function, frame, self->symbols, 1, ignore_guid, NULL);
}

static void imports(subject *self) {
  each_frame(self, imports_of);
  bool has_contexts = sprof_profile_flags(self->profile) & SPROF_PROFILE_CONTEXT;
  for (uint32_t i = 0; has_contexts && i < self->count; i++)
    check(sprof_profile_context_imports(self->profile, i, self->symbols, 1, ignore_guid, NULL));
}

static void build(subject *self) {
  sprof_builder *builder = NULL;
  sprof_profile *built = NULL;
  check(sprof_builder_new(sprof_profile_flags(self->profile), &builder));
  for (uint32_t i = self->count; i--;) {
    check(sprof_profile_decode(self->profile, i, self->function));
    sprof_builder_add_function(builder, self->function);
  }
  check(sprof_builder_finish(builder, NULL, &built));
  expect(sprof_profile_function_count(built) == self->count, "every function");
  sprof_profile_release(built);
  sprof_builder_free(builder);
}

static void select_modules(subject *self) {
  for (uint32_t i = 0; i < self->module_count; i++) {
    sprof_selection selection = {.size = sizeof selection, .symbols = self->modules[i].symbols};
    sprof_profile *part = NULL;
    check(sprof_profile_select(self->profile, &selection, &part));
    sprof_profile_release(part);
  }
}

static sprof_set *open_set(const subject *self, const sprof_set_module *modules, size_t count) {
  sprof_set *set = NULL;
  check(sprof_set_open(&(sprof_input){.path = self->path}, 1, modules, count, NULL, &set));
  return set;
}

static void set_select(subject *self) {
  sprof_set *set = open_set(self, self->modules, self->module_count);
  for (uint32_t i = 0; i < self->module_count; i++) {
    sprof_profile *part = NULL;
    check(sprof_set_select(set, i, 0, &part));
    sprof_profile_release(part);
  }
  sprof_set_free(set);
}

static void set_find(subject *self) {
  sprof_set *set = open_set(self, &(sprof_set_module){self->symbols, 0}, 1);
  for (uint32_t id = 0; id < sprof_profile_name_count(self->profile); id++) {
    sprof_name name = sprof_profile_name(self->profile, id);
    bool contains;
    check(sprof_set_contains(set, name, &contains));
    (void)sprof_set_find(set, name);
    (void)sprof_set_home(set, name);
  }
  sprof_set_free(set);
}

static void set_synthesize(subject *self) {
  sprof_set *set = open_set(self, self->modules, 1);
  for (uint32_t id = 0; id < sprof_profile_name_count(self->profile); id++) {
    char text[32];
    (void)snprintf(text, sizeof text, "unsampled%u", id);
    sprof_module_frame frame = {.name = sprof_name_of(text), .parent = SPROF_NONE};
    sprof_module_site site = {.location = {1, 0}};
    sprof_module_function function = {frame.name, &frame, &site, .frame_count = 1, .site_count = 1};
    sprof_set_match match;
    check(sprof_set_find_or_synthesize(set, &function, &match));
  }
  sprof_set_free(set);
}

static void diff_functions(subject *self) {
  sprof_diff *diff = NULL;
  sprof_profile *none = NULL;
  check(sprof_profile_select(
      self->profile, &(sprof_selection){.size = sizeof(sprof_selection), .min_samples = UINT64_MAX},
      &none));
  check(sprof_diff_new(none, self->profile, NULL, &diff));
  for (size_t i = 0; i < sprof_diff_count(diff); i++) {
    sprof_tree *tree = NULL;
    check(sprof_diff_function(diff, i, &tree));
    sprof_tree_free(tree);
  }
  sprof_diff_free(diff);
  sprof_profile_release(none);
}

static void collect(subject *self) {
  sprof_collector *collector = NULL;
  sprof_profile *snapshot = NULL;
  check(sprof_collector_new(NULL, &collector));
  for (uint32_t id = 0; id < sprof_profile_name_count(self->profile); id++) {
    sprof_counter *counter = NULL;
    check(sprof_collector_head(collector, sprof_profile_name(self->profile, id), &counter));
    sprof_counter_add(counter, 1);
  }
  check(sprof_collector_snapshot(collector, NULL, &snapshot));
  sprof_profile_release(snapshot);
  sprof_collector_free(collector);
}

static const struct {
  const char *name;
  void (*run)(subject *);
} calls[] = {{"find-names", find_names},
             {"find-contexts", find_contexts},
             {"find-records", find_records},
             {"imports", imports},
             {"build", build},
             {"select", select_modules},
             {"set-select", set_select},
             {"set-find", set_find},
             {"set-synthesize", set_synthesize},
             {"diff-functions", diff_functions},
             {"collect", collect}};

/* One name in a hundred is a module of its own. */
static void open_subject(subject *self) {
  check(sprof_profile_open(self->path, NULL, NULL, &self->profile));
  check(sprof_function_new(&self->function));
  check(sprof_symbols_new(&self->symbols));
  self->count = sprof_profile_function_count(self->profile);
  uint32_t names = sprof_profile_name_count(self->profile);
  self->modules = calloc((names / FUNCTIONS_PER_MODULE) + 1, sizeof *self->modules);
  expect(self->modules, "memory");
  for (uint32_t id = 0; id < names; id++) {
    sprof_symbol symbol = {.name = sprof_profile_name(self->profile, id),
                           .policy = SPROF_POLICY_NONE};
    check(sprof_symbols_add(self->symbols, &symbol));
    if (id % FUNCTIONS_PER_MODULE)
      continue;
    sprof_symbols *module = NULL;
    check(sprof_symbols_new(&module));
    check(sprof_symbols_add(module, &symbol));
    self->modules[self->module_count++].symbols = module;
  }
}

int main(int argc, char **argv) {
  static subject self;
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    if (argc == 1) {
      puts(calls[i].name);
    } else if (argc == 3 && strcmp(argv[1], calls[i].name) == 0) {
      self.path = argv[2];
      open_subject(&self);
      calls[i].run(&self);
      return 0;
    }
  }
  expect(argc == 1, "CALL PROFILE, or no argument for a list of the calls");
  return 0;
}
