/* What all output formats share: options, the summary, and tables without unused names. */
#include "base/io/output.h"
#include "format/context.h"
#include "format/extbinary.h"
#include "format/gcov.h"
#include "model/combine/combine.h"
#include "model/combine/each_function.h"
#include "model/profile/count_tally.h"
#include "model/summary.h"
#include "writer/extbinary/seekable.h"
#include "writer/gcov_sources.h"
#include "writer/losses.h"
#include "writer/writer.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct job {
  sprof_write_options options;
  sprof_profile *profile; /* a reference to what is to be written, replaced step by step */
  sprof_summary *summary; /* if it had to be computed */
} job;

static sprof_error *replace(job *self, sprof_error *error, sprof_profile *const *replacement) {
  if (!error) {
    sprof_profile_release(self->profile);
    self->profile = *replacement;
  }
  return error;
}

static sprof_error *drop_vtables(void *context, uint32_t index, sprof_function *function,
                                 uint32_t worker, sprof_store *out) {
  (void)context;
  (void)index;
  (void)worker;
  function->vtables.count = 0;
  return sprof_store_add(out, function);
}

/* A probe profile is known by its metadata, of which even an empty slice needs one record, and so
 * one key. */
static sprof_error *add_spare_key(job *self) {
  static const uint8_t name[] = "sampleprof.placeholder";
  static const uint8_t context[SPROF_CONTEXT_FRAME_SIZE + 1] = {0};
  static const uint64_t name_offsets[] = {0, sizeof name};
  static const uint64_t context_offsets[] = {0, sizeof context};
  sprof_profile *padded = sprof_profile_derive(self->profile);
  if (!padded)
    return sprof_no_memory();
  if (!padded->names.count)
    padded->names = (sprof_strings){name, name_offsets, name_offsets + 1, 1};
  if (sprof_profile_has_contexts(padded))
    padded->contexts = (sprof_strings){context, context_offsets, context_offsets + 1, 1};
  return replace(self, sprof_profile_deliver(padded, sprof_profile_seal(padded, 1), &padded),
                 &padded);
}

/* One pass finds the names in use and the summary, unless reading has already found both. */
static sprof_error *survey(job *self) {
  const sprof_profile *profile = self->profile;
  sprof_write_options *options = &self->options;
  bool contextless = !(options->flags & SPROF_WRITE_SUMMARY_BY_CONTEXT);
  if (!options->summary && (contextless || !sprof_profile_has_contexts(profile)) &&
      profile->all_names_used)
    SPROF_TRY(sprof_profile_fresh_summary(profile, options->host, &options->summary));
  if (options->summary && profile->all_names_used)
    return NULL;

  sprof_tally *tally;
  sprof_error *error = sprof_tally_take(profile, contextless, options->host, &tally);
  if (!error && !options->summary) {
    error = sprof_tally_summary(tally, &self->summary);
    options->summary = self->summary;
  }
  bool all = true;
  const uint64_t *used = error ? NULL : sprof_tally_used_names(tally, profile, &all);
  sprof_profile *pruned;
  if (!all)
    error = replace(self, sprof_profile_prune(profile, used, options->host, &pruned), &pruned);
  sprof_tally_free(tally);
  return error;
}

static sprof_error *prepare_binary(job *self) {
  const sprof_profile *profile = self->profile;
  if (self->options.format == SPROF_FORMAT_EXTBINARY && profile->is_slice) {
    uint32_t asked =
        self->options.flags & (SPROF_WRITE_SUMMARY_CONTEXTLESS | SPROF_WRITE_SUMMARY_BY_CONTEXT);
    if (!self->options.summary && asked == SPROF_WRITE_SUMMARY_CONTEXTLESS)
      SPROF_TRY(sprof_profile_fresh_summary(profile, self->options.host, &self->options.summary));
    if (!self->options.summary)
      self->options.summary = profile->stored_summary;
    return profile->flags & SPROF_PROFILE_PROBE && !profile->entry_count ? add_spare_key(self)
                                                                         : NULL;
  }
  if (self->options.format != SPROF_FORMAT_EXTBINARY && profile->flags & SPROF_PROFILE_VTABLES) {
    sprof_rewrite rewrite = {.edit = drop_vtables, .flags = profile->flags};
    sprof_profile *plain;
    SPROF_TRY(replace(self, sprof_profile_rewrite(profile, &rewrite, self->options.host, &plain),
                      &plain));
  }
  return survey(self);
}

static sprof_error *write_plainer(const job *self, sprof_output *output) {
  if (self->options.format == SPROF_FORMAT_TEXT)
    return sprof_write_text(self->profile, &self->options, output);
  if (self->options.format == SPROF_FORMAT_RAW)
    return sprof_write_raw(self->profile, &self->options, output);
  return sprof_write_gcov(self->profile, &self->options, output);
}

static sprof_error *write_compressed(const job *self, sprof_output *output) {
  sprof_output *memory;
  SPROF_TRY(sprof_output_open_memory(&memory));
  sprof_error *error = write_plainer(self, memory);
  sprof_span_list file = {0};
  sprof_buffer bytes = sprof_output_take(memory);
  sprof_span_list_take(&file, &bytes);
  if (!error)
    error = file.failed
                ? sprof_no_memory()
                : sprof_write_seekable(&file, &(sprof_stretch){file.size, SPROF_FRAMES_WHOLE}, 1,
                                       self->options.host, output);
  sprof_span_list_free(&file);
  sprof_output_free(memory);
  return error;
}

static sprof_error *write_format(job *self, sprof_output *output) {
  const sprof_write_options *options = &self->options;
  SPROF_TRY(sprof_report_emptiness(self->profile, options, sprof_output_label(output)));
  SPROF_TRY(sprof_choose_gcov_version(self->profile, &self->options));
  sprof_profile *fitted;
  if (self->profile->has_sources)
    SPROF_TRY(replace(self, sprof_fit_sources(self->profile, options, &fitted), &fitted));
  if (options->format != SPROF_FORMAT_TEXT)
    SPROF_TRY(prepare_binary(self));
  SPROF_TRY(sprof_report_losses(self->profile, options, sprof_output_label(output)));
  if (options->format == SPROF_FORMAT_EXTBINARY)
    return sprof_write_extbinary(self->profile, options, output);
  return (options->flags & SPROF_WRITE_ZSTD ? write_compressed : write_plainer)(self, output);
}

static sprof_error *check_options(const sprof_write_options *options, const sprof_output *output) {
  if (options->format > SPROF_FORMAT_GCOV)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "%s format cannot be written",
                      sprof_format_name(options->format));
  SPROF_TRY(sprof_check_flags((uint64_t)options->reserved << 32 | options->flags,
                              2 * SPROF_WRITE_NO_SYNC - 1, "write"));
  if (options->flags & SPROF_WRITE_INDEX && options->flags & SPROF_WRITE_MD5_ULEB)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "an index needs the fixed-length MD5 table");
  if (options->format_version && (options->format_version < SPROF_FILE_VERSION ||
                                  options->format_version > SPROF_FILE_VERSION_LAST))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "format version %" PRIu64 " cannot be written; versions %d and %d can",
                      options->format_version, SPROF_FILE_VERSION, SPROF_FILE_VERSION_LAST);
  if (options->gcov_version > SPROF_GCOV_LAST_VERSION &&
      options->gcov_version != SPROF_GCOV_AS_READ)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "there is no gcov version %u",
                      options->gcov_version);
  if (sprof_output_is_terminal(output) &&
      (options->format != SPROF_FORMAT_TEXT || options->flags & SPROF_WRITE_ZSTD))
    return sprof_fail(
        SPROF_ERROR_ARGUMENT,
        "a binary profile is not written to a terminal; name a file, or ask for text");
  return NULL;
}

sprof_error *sprof_profile_write(const sprof_profile *profile, sprof_output *output,
                                 const sprof_write_options *options) {
  job self = {0};
  SPROF_TRY(sprof_options_copy(&self.options, sizeof self.options, options));
  SPROF_TRY(check_options(&self.options, output));
  self.profile = sprof_profile_retain(profile);
  sprof_error *error = write_format(&self, output);
  sprof_profile_release(self.profile);
  free(self.summary);
  return sprof_error_in_file(error, sprof_output_label(output));
}

sprof_error *sprof_profile_save(const sprof_profile *profile, const char *path,
                                const sprof_write_options *options) {
  SPROF_TRY(sprof_check_path(path));
  sprof_write_options copy;
  SPROF_TRY(sprof_options_copy(&copy, sizeof copy, options));
  const char *extension = strrchr(path, '.');
  if (extension && strcmp(extension, ".zst") == 0)
    copy.flags |= SPROF_WRITE_ZSTD;
  sprof_output *output;
  SPROF_TRY(sprof_output_open(path, &output));
  if (copy.flags & SPROF_WRITE_NO_SYNC)
    sprof_output_skip_sync(output);
  sprof_error *error = sprof_profile_write(profile, output, &copy);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}
