/* The public calls, and the order in which they may come. */
#include "generate/count/unsymbolized.h"
#include "generate/recording/pprof.h"
#include "generate/recording/recording.h"
#include "generate/subjects.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum stage { SETTING, ADDING, GIVING, SPENT } stage;

struct sprof_generator {
  sprof_settings settings;
  sprof_host host;
  char *debug_path;
  char *dwp_path;
  stage stage;
  bool has_counts; /* some came as unsymbolized text */
  sprof_sample_totals totals;
  sprof_subjects subjects;
};

static sprof_error *take_options(sprof_generator *self, const sprof_generate_options *options) {
  self->settings = sprof_settings_default();
  self->host = sprof_host_copy(options->host);
  self->subjects.settings = &self->settings;
  self->subjects.host = &self->host;
  if (!options->binary)
    return options->debug_binary || options->dwp
               ? sprof_fail(SPROF_ERROR_ARGUMENT, "a debug file needs the binary that it is for")
               : NULL;
  if ((options->debug_binary && !(self->debug_path = strdup(options->debug_binary))) ||
      (options->dwp && !(self->dwp_path = strdup(options->dwp))))
    return sprof_no_memory();
  return sprof_subjects_name(&self->subjects, options->binary);
}

sprof_error *sprof_generator_new(const sprof_generate_options *given, sprof_generator **out) {
  *out = NULL;
  sprof_generate_options options;
  SPROF_TRY(sprof_options_copy(&options, sizeof options, given));
  sprof_generator *self = calloc(1, sizeof *self);
  sprof_error *error = self ? take_options(self, &options) : sprof_no_memory();
  if (error)
    sprof_generator_free(self);
  else
    *out = self;
  return error;
}

void sprof_generator_free(sprof_generator *generator) {
  if (!generator)
    return;
  sprof_subjects_free(&generator->subjects);
  free(generator->debug_path);
  free(generator->dwp_path);
  free(generator);
}

/* Goes on to a stage. The binary is opened as soon as the settings are final. */
static sprof_error *enter(sprof_generator *self, stage next, const char *action) {
  if (self->stage > next)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "it is too late to %s", action);
  bool opens = self->stage == SETTING && next > SETTING && self->subjects.is_named;
  self->stage = SPENT;
  if (opens) {
    SPROF_TRY(sprof_subject_open(self->subjects.all.items[0], self->debug_path, self->dwp_path));
    SPROF_TRY(sprof_subject_load_functions(self->subjects.all.items[0]));
  }
  self->stage = next;
  return NULL;
}

/* Work that has failed is half done. */
static sprof_error *spend_on(sprof_generator *self, sprof_error *error) {
  if (error)
    self->stage = SPENT;
  return error;
}

sprof_error *sprof_generator_set(sprof_generator *generator, const char *name, int64_t value) {
  SPROF_TRY(enter(generator, SETTING, "change a setting"));
  return sprof_settings_set(&generator->settings, name, value);
}

static sprof_error *read_text(sprof_generator *self, sprof_feed *feed, const char *label) {
  sprof_subjects *subjects = &self->subjects;
  if (!feed->window.size)
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED, "is empty");
  if (feed->window.size >= 2 && feed->window.data[0] + feed->window.data[1] == 0xff + 0xfe)
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED, "is UTF-16 text; save it as UTF-8");
  if (!subjects->is_named)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "is not perf.data or pprof, the recordings that tell which binary each "
                      "sample is from; name one with --binary");
  sprof_feed_take(feed, feed->window.size - sprof_skip_bom(feed->window).size);
  if (sprof_is_unsymbolized(feed->window)) {
    sprof_subject *subject = subjects->all.items[0];
    self->has_counts = true;
    SPROF_TRY(sprof_feed_all(feed));
    return sprof_unsymbolized_read(feed->window, subject->binary, &self->settings,
                                   &subject->counters);
  }
  sprof_sink sink = sprof_subjects_begin(subjects);
  SPROF_TRY(sprof_perf_script_read(feed, label, &sink));
  return sprof_subjects_end(subjects, label, true);
}

static sprof_error *read_recording(sprof_generator *self, sprof_feed *feed, const char *label) {
  bool is_perf_data = sprof_is_perf_data(feed->window);
  if (!is_perf_data && !sprof_is_pprof(feed->window))
    return read_text(self, feed, label);
  sprof_sink sink = sprof_subjects_begin(&self->subjects);
  SPROF_TRY(is_perf_data ? sprof_perf_data_read(feed, label, &sink)
                         : sprof_pprof_read(feed, &sink));
  return sprof_subjects_end(&self->subjects, label, false);
}

sprof_error *sprof_generator_add(sprof_generator *generator, const char *path) {
  SPROF_TRY(sprof_check_path(path));
  SPROF_TRY(enter(generator, ADDING, "add a recording"));
  const char *label = sprof_input_label(path);
  sprof_feed feed;
  sprof_error *error = sprof_feed_open(&feed, path);
  if (!error)
    error = read_recording(generator, &feed, label);
  sprof_feed_close(&feed);
  sprof_sample_totals *totals = &generator->totals;
  if (!error)
    *totals = sprof_subjects_total(&generator->subjects);
  if (totals->timer && generator->has_counts)
    *totals =
        (sprof_sample_totals){.samples = totals->samples, .without_branches = totals->samples};
  return spend_on(generator, sprof_error_in_file(error, label));
}

const sprof_sample_totals *sprof_generator_totals(const sprof_generator *generator) {
  return &generator->totals;
}

uint32_t sprof_generator_binary_count(const sprof_generator *generator) {
  return (uint32_t)generator->subjects.all.count;
}

const sprof_sampled_binary *sprof_generator_binary(const sprof_generator *generator,
                                                   uint32_t index) {
  const sprof_subjects *subjects = &generator->subjects;
  return index < subjects->all.count ? &subjects->all.items[index]->facts : NULL;
}

/* The subject whose result is asked for, if it can have one. */
static sprof_error *choose(sprof_generator *self, uint32_t index, sprof_subject **out) {
  if (index >= self->subjects.all.count)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "there is no binary number %" PRIu32, index);
  if (self->stage == SETTING)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "no recording has been added");
  SPROF_TRY(enter(self, GIVING, "take a result"));
  const sprof_sampled_binary *facts = &(*out = self->subjects.all.items[index])->facts;
  if (facts->skipped)
    return sprof_error_in_file(sprof_error_new(SPROF_ERROR_UNSUPPORTED, facts->skipped),
                               facts->path);
  if (facts->samples || self->has_counts)
    return NULL;
  return sprof_error_in_file(
      sprof_fail(SPROF_ERROR_INCOMPATIBLE, "none of the %" PRIu64 " samples is in this binary%s",
                 self->totals.samples, self->totals.other_processes ? " and that process" : ""),
      facts->path);
}

/* A subject that has failed is skipped from then on, and the others are not harmed. */
static sprof_error *give_up_on(sprof_generator *self, sprof_subject *subject, sprof_error *error) {
  if (!error)
    return NULL;
  error = sprof_error_in_file(error, subject->facts.path);
  sprof_error *reason = sprof_error_new(sprof_error_code(error), sprof_error_cause(error));
  reason = sprof_error_in_file(reason, sprof_error_path(error));
  sprof_error_free(spend_on(self, sprof_subject_skip(subject, reason)));
  return error;
}

sprof_error *sprof_generator_profile(sprof_generator *generator, uint32_t index,
                                     sprof_profile **out) {
  *out = NULL;
  sprof_subject *subject = NULL;
  SPROF_TRY(choose(generator, index, &subject));
  sprof_error *error = sprof_subject_settle(subject, generator->totals.timer);
  if (!error)
    error = sprof_subject_profile(subject, out);
  return give_up_on(generator, subject, error);
}

sprof_error *sprof_generator_write_counts(sprof_generator *generator, uint32_t index,
                                          sprof_output *output) {
  sprof_subject *subject = NULL;
  SPROF_TRY(choose(generator, index, &subject));
  if (subject->is_prepared)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a binary's counts come before its profile");
  SPROF_TRY(give_up_on(generator, subject, sprof_subject_settle(subject, generator->totals.timer)));
  return sprof_unsymbolized_write(&subject->counters, subject->binary, &generator->settings,
                                  output);
}

sprof_error *sprof_generator_refine(sprof_generator *generator, const sprof_profile *profile,
                                    sprof_profile **out) {
  *out = NULL;
  if (!generator->subjects.is_named || generator->stage != SETTING)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "refining needs a new generator with a binary");
  SPROF_TRY(enter(generator, SPENT, "refine"));
  return sprof_subject_refine(generator->subjects.all.items[0], profile, out);
}
