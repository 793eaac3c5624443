/* What `sprof merge` does: read and add up, edit, write. */
#include "merge.h"

#include "demangle.h"
#include "program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* As in LLVM, an empty path is as good as no flag. */
static bool is_given(const char *path) { return path && *path; }

static sprof_error *gather_inputs(const merge_settings *settings, cli_list operands,
                                  sprof_inputs *inputs) {
  cli_list weighted = settings->weighted_inputs, lists = settings->input_lists;
  sprof_input_arguments arguments = {sizeof arguments, operands.items, operands.count,
                                     weighted.items,   weighted.count, lists.items,
                                     lists.count};
  return sprof_inputs_add_all(inputs, &arguments);
}

/* In the form in which it was given. */
static void print_weight(sprof_weight weight) {
  int decimals = 0;
  uint64_t rest = weight.denominator;
  for (; rest % 10 == 0; rest /= 10)
    decimals++;
  if (rest != 1)
    printf("%" PRIu64 "/%" PRIu64, weight.numerator, weight.denominator);
  else if (decimals)
    printf("%" PRIu64 ".%0*" PRIu64, weight.numerator / weight.denominator, decimals,
           weight.numerator % weight.denominator);
  else
    printf("%" PRIu64, weight.numerator);
}

static void print_inputs(const sprof_input *inputs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    print_weight(inputs[i].weight);
    putchar(',');
    cli_print_name(sprof_name_of(inputs[i].path));
    putchar('\n');
  }
}

/* A numbered gcov version implies --gcc. */
static uint32_t output_format(const merge_settings *settings) {
  if (settings->format != SPROF_NONE)
    return settings->format;
  return settings->gcov_version && settings->gcov_version != SPROF_GCOV_AS_READ
             ? SPROF_FORMAT_GCOV
             : SPROF_FORMAT_EXTBINARY;
}

static sprof_error *merge_inputs(const merge_settings *settings, const sprof_input *inputs,
                                 size_t count, sprof_profile **out) {
  sprof_read_options read = read_options(&settings->read);
  if (output_format(settings) == SPROF_FORMAT_GCOV)
    read.flags |= SPROF_READ_GCOV_SOURCES;
  sprof_remapping *remapping = NULL;
  sprof_error *error = is_given(settings->remapping_file) ? sprof_remapping_new(&remapping) : NULL;
  if (remapping)
    error = sprof_remapping_add_file(remapping, settings->remapping_file);
  sprof_merge_options options = {.size = sizeof options,
                                 .host = cli_host(),
                                 .read = &read,
                                 .remapping = remapping,
                                 .flags = settings->normalize ? SPROF_MERGE_NORMALIZE : 0,
                                 .failure_mode = settings->failure_mode};
  if (!error)
    error = sprof_merge(inputs, count, &options, out);
  sprof_remapping_free(remapping);
  return error;
}

static sprof_write_options write_options(const merge_settings *settings) {
  const char *extension = strrchr(settings->output, '.');
  const struct {
    bool wanted;
    uint32_t flag;
  } choices[] = {{settings->md5, SPROF_WRITE_MD5},
                 {settings->compress, SPROF_WRITE_COMPRESS},
                 {settings->split, SPROF_WRITE_SPLIT},
                 {settings->partial, SPROF_WRITE_PARTIAL},
                 {settings->vtables, SPROF_WRITE_VTABLES},
                 {settings->index, SPROF_WRITE_INDEX},
                 {settings->no_sync, SPROF_WRITE_NO_SYNC},
                 {extension && strcmp(extension, ".zst") == 0, SPROF_WRITE_ZSTD},
                 {!settings->read.contextless, SPROF_WRITE_SUMMARY_BY_CONTEXT}};
  sprof_write_options options = {.size = sizeof options,
                                 .host = cli_host(),
                                 .format = output_format(settings),
                                 .format_version = settings->format_version,
                                 .gcov_version = settings->gcov_version};
  for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
    options.flags |= choices[i].wanted ? choices[i].flag : 0;
  return options;
}

/* The profile in the making. After a failure, later steps are skipped. */
typedef struct pipeline {
  const merge_settings *settings;
  sprof_profile *profile;
  sprof_profile *next; /* where each edit leaves its result */
  sprof_error *error;
} pipeline;

static void advance(pipeline *work, sprof_error *error) {
  work->error = error;
  if (error)
    return;
  sprof_profile_release(work->profile);
  work->profile = work->next;
}

#define STEP(work, wanted, edit, ...)                                                              \
  do {                                                                                             \
    if (!(work)->error && (wanted))                                                                \
      advance(work, edit((work)->profile, __VA_ARGS__, &(work)->next));                            \
  } while (0)

/* Names, and what holds their text. */
typedef struct name_pool {
  sprof_name *names;
  size_t count;
  program *files;
  sprof_profile **profiles;
} name_pool;

static sprof_error *reserve_names(name_pool *pool, size_t more) {
  sprof_name *grown = reallocarray(pool->names, pool->count + more + 1, sizeof *grown);
  if (!grown)
    return cli_no_memory();
  pool->names = grown;
  return NULL;
}

static sprof_error *take_profile_names(name_pool *pool, const sprof_profile *profile) {
  uint32_t names = sprof_profile_name_count(profile), symbols = sprof_profile_symbol_count(profile);
  sprof_error *error = reserve_names(pool, (size_t)names + symbols);
  for (uint32_t i = 0; !error && i < names; i++)
    pool->names[pool->count++] = sprof_profile_name(profile, i);
  for (uint32_t i = 0; !error && i < symbols; i++)
    pool->names[pool->count++] = sprof_profile_symbol(profile, i);
  return error;
}

/* Spelling takes `all` names. A symbol list has only the functions that the program defines. */
static sprof_error *take_program_names(name_pool *pool, const char *path, bool all, program *file) {
  sprof_error *error = program_open_names(path, all, file);
  if (!error)
    error = reserve_names(pool, file->module.function_count);
  for (uint32_t i = 0; !error && i < file->module.function_count; i++)
    if (all || !(file->module.functions[i].flags & SPROF_SYMBOL_DECLARATION))
      pool->names[pool->count++] = file->module.functions[i].name;
  return error;
}

/* A pipe can be read only once, and is taken for a list. */
static sprof_error *take_spellings(name_pool *pool, size_t index, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || program_is_file_of_symbols(path))
    return take_program_names(pool, path, true, &pool->files[index]);
  sprof_error *error = sprof_profile_open(path, NULL, NULL, &pool->profiles[index]);
  return error ? error : take_profile_names(pool, pool->profiles[index]);
}

static sprof_error *spell_names(const sprof_profile *profile, cli_list paths, sprof_profile **out) {
  name_pool pool = {.files = calloc(paths.count, sizeof(program)),
                    .profiles = (sprof_profile **)calloc(paths.count, sizeof(sprof_profile *))};
  bool allocated = pool.files && pool.profiles;
  sprof_error *error = allocated ? NULL : cli_no_memory();
  size_t opened = 0;
  for (; allocated && !error && opened < paths.count; opened++)
    error = take_spellings(&pool, opened, paths.items[opened]);
  if (!error)
    error = sprof_profile_spell_names(profile, pool.names, pool.count, cli_host(), out);
  for (size_t i = 0; i < opened; i++) {
    program_close(&pool.files[i]);
    sprof_profile_release(pool.profiles[i]);
  }
  free(pool.files);
  free((void *)pool.profiles);
  free(pool.names);
  return error;
}

static sprof_error *add_symbols(const sprof_profile *profile, const char *path,
                                sprof_profile **out) {
  name_pool pool = {0};
  program file = {0};
  sprof_error *error = take_program_names(&pool, path, false, &file);
  if (!error)
    error = sprof_profile_add_symbols(profile, pool.names, pool.count, cli_host(), out);
  program_close(&file);
  free(pool.names);
  return error;
}

static void edit_cold_contexts(pipeline *work, uint32_t write_flags) {
  const merge_settings *settings = work->settings;
  if (work->error || !(settings->trim_cold || settings->merge_cold))
    return;
  uint64_t threshold = settings->cold_count;
  if (threshold == UNSET)
    work->error = sprof_profile_threshold(work->profile, (uint32_t)settings->cold_cutoff,
                                          write_flags, cli_host(), &threshold);
  uint32_t depth = settings->cold_depth < UINT32_MAX ? (uint32_t)settings->cold_depth : UINT32_MAX;
  STEP(work, settings->merge_cold, sprof_profile_merge_cold, threshold, depth, cli_host());
  STEP(work, settings->trim_cold, sprof_profile_keep_min_samples, threshold);
}

static void filter_functions(pipeline *work) {
  const merge_settings *settings = work->settings;
  if (work->error || !(settings->keep_pattern || settings->drop_pattern))
    return;
  uint32_t count = sprof_profile_function_count(work->profile);
  sprof_filter_options options = {.size = sizeof options,
                                  .host = cli_host(),
                                  .keep = settings->keep_pattern,
                                  .drop = settings->drop_pattern,
                                  .flags = settings->filter_inlinees ? SPROF_FILTER_INLINEES : 0,
                                  .is_alias = demangles_to};
  STEP(work, true, sprof_profile_apply_filter, &options);
  if (!work->error)
    cli_note("%" PRIu32 " of %" PRIu32 " functions in the original profile are filtered.",
             count - sprof_profile_function_count(work->profile), count);
}

static void edit(pipeline *work, const sprof_write_options *options) {
  const merge_settings *settings = work->settings;
  const sprof_host *host = cli_host();
  if (!work->error && settings->drop_symbols)
    advance(work, sprof_profile_drop_symbols(work->profile, &work->next));
  STEP(work, is_given(settings->symbol_file), add_symbols, settings->symbol_file);
  STEP(work, settings->name_files.count, spell_names, settings->name_files);
  STEP(work, settings->strip_suffixes, sprof_profile_strip_suffixes, host);
  edit_cold_contexts(work, options->flags & SPROF_WRITE_SUMMARY_BY_CONTEXT);
  STEP(work, settings->layout == LAYOUT_FLAT, sprof_profile_flatten, host);
  STEP(work, settings->layout == LAYOUT_NEST, sprof_profile_nest,
       settings->keep_base ? SPROF_NEST_KEEP_BASE : 0, host);
  STEP(work, settings->folded_group_size != UNSET, sprof_profile_drop_folded,
       settings->folded_group_size);
  filter_functions(work);
  STEP(work, settings->min_samples, sprof_profile_keep_min_samples, settings->min_samples);
  STEP(work, settings->keep_share != 100, sprof_profile_keep_share, settings->keep_share);
  STEP(work, settings->keep_hottest != UNSET, sprof_profile_keep_hottest, settings->keep_hottest);
  STEP(work, settings->max_targets != UNSET, sprof_profile_limit_targets, settings->max_targets,
       host);
  STEP(work, settings->size_limit, sprof_profile_limit_size, settings->size_limit, options);
}

static sprof_error *check_settings(const merge_settings *settings, size_t input_count) {
  const char *fault = NULL;
  if (!input_count)
    fault = "no input files specified";
  else if (settings->filter_inlinees && !settings->keep_pattern && !settings->drop_pattern)
    fault = "--filter-inlinees needs --function or --no-function";
  else if (settings->cold_cutoff > SPROF_CUTOFF_COLD)
    fault = "--profile-summary-cutoff-cold is at most 999999";
  else if (settings->gcov_version && settings->gcov_version != SPROF_GCOV_AS_READ &&
           output_format(settings) != SPROF_FORMAT_GCOV)
    fault = "--gcov-version applies only to --gcc";
  return fault ? cli_error(SPROF_ERROR_ARGUMENT, "%s", fault) : NULL;
}

static sprof_error *run(const merge_settings *settings, const sprof_inputs *list) {
  size_t count;
  const sprof_input *inputs = sprof_inputs_items(list, &count);
  pipeline work = {.settings = settings, .error = check_settings(settings, count)};
  if (work.error)
    return work.error;
  if (settings->dump_inputs) {
    print_inputs(inputs, count);
    return NULL;
  }
  sprof_write_options options = write_options(settings);
  work.error = merge_inputs(settings, inputs, count, &work.profile);
  edit(&work, &options);
  if (!work.error)
    work.error = sprof_profile_save(work.profile, settings->output, &options);
  sprof_profile_release(work.profile);
  return work.error;
}

int merge_run(const void *settings, cli_list operands) {
  sprof_inputs *inputs;
  sprof_error *error = sprof_inputs_new(&inputs);
  if (!error)
    error = gather_inputs(settings, operands, inputs);
  if (!error)
    error = run(settings, inputs);
  sprof_inputs_free(inputs);
  return cli_report(error);
}
