/* Saving a slice so that a build redoes no more than it must. */
#include "base/io/input.h"
#include "base/io/output.h"
#include "model/profile/profile.h"
#include "slice/drift.h"
#include "slice/slicer.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <zstd.h>

static bool is_regular_file(const char *path) {
  struct stat status;
  return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool names_zstd(const char *path) {
  const char *ending = strrchr(path, '.');
  return ending && strcmp(ending, ".zst") == 0;
}

/* An old file that cannot be read is simply replaced. */
static bool holds(const char *path, sprof_span bytes) {
  sprof_content old = {0};
  sprof_error *error = sprof_input_open(path, false, &old);
  bool is_same = !error && bytes.size && sprof_span_equal(old.bytes, bytes);
  sprof_error_free(error);
  sprof_input_close(&old);
  return is_same;
}

static sprof_error *replace(const sprof_slicer *slicer, const char *path, sprof_span bytes,
                            sprof_slice_outcome *outcome) {
  if (is_regular_file(path) && holds(path, bytes))
    return NULL;
  sprof_output *output;
  SPROF_TRY(sprof_output_open(path, &output));
  if (slicer->options.flags & SPROF_SLICE_NO_SYNC)
    sprof_output_skip_sync(output);
  sprof_error *error = sprof_output_write(output, bytes.data, bytes.size);
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  outcome->is_written = !error;
  return error;
}

static sprof_error *replace_packed(const sprof_slicer *slicer, const char *path, sprof_span bytes,
                                   sprof_slice_outcome *outcome) {
  size_t size = ZSTD_compressBound(bytes.size);
  uint8_t *packed = sprof_allocate(size, 1);
  if (packed)
    size = ZSTD_compress(packed, size, bytes.data, bytes.size, ZSTD_CLEVEL_DEFAULT);
  sprof_error *error = packed && !ZSTD_isError(size)
                           ? replace(slicer, path, (sprof_span){packed, size}, outcome)
                           : sprof_no_memory();
  free(packed);
  return error;
}

/* Saves `profile`, or for NULL the whole. */
static sprof_error *save(sprof_slicer *slicer, const sprof_module *module,
                         const sprof_profile *profile, const char *path,
                         sprof_slice_outcome *outcome) {
  sprof_write_options options = {.size = sizeof options,
                                 .host = &slicer->host,
                                 .flags = names_zstd(path) ? SPROF_WRITE_ZSTD : 0,
                                 .summary = slicer->options.summary};
  /* Only a comparison with an old file needs all the bytes at once. */
  if (profile && !is_regular_file(path)) {
    SPROF_TRY(sprof_profile_save(profile, path, &options));
    outcome->is_written = true;
    return NULL;
  }
  sprof_output *memory;
  SPROF_TRY(sprof_output_open_memory(&memory));
  sprof_error *error = profile ? sprof_profile_write(profile, memory, &options)
                               : sprof_slicer_write_whole(slicer, module, memory);
  sprof_span bytes;
  bytes.data = sprof_output_bytes(memory, &bytes.size);
  if (!error)
    error = !profile && names_zstd(path) ? replace_packed(slicer, path, bytes, outcome)
                                         : replace(slicer, path, bytes, outcome);
  sprof_output_free(memory);
  return error;
}

static sprof_error *may_stay(const sprof_slicer *slicer, const sprof_module *module,
                             const sprof_profile *slice, const char *path, bool *out) {
  *out = false;
  if (slicer->options.keep_within == 0 || !is_regular_file(path))
    return NULL;
  sprof_profile *old;
  sprof_error *error = sprof_profile_open(path, NULL, NULL, &old);
  if (error && sprof_error_code(error) == SPROF_ERROR_NO_MEMORY)
    return error;
  sprof_error_free(error);
  double drift = 0;
  error = old ? sprof_slice_drift(old, slice, slicer->options.summary, module, &drift) : NULL;
  *out = old && 100 * drift <= slicer->options.keep_within;
  sprof_profile_release(old);
  return error;
}

sprof_error *sprof_slicer_save(sprof_slicer *slicer, const sprof_module *module, uint32_t kind,
                               const char *path, sprof_slice_outcome *outcome) {
  *outcome = (sprof_slice_outcome){0};
  SPROF_TRY(sprof_check_path(path));
  sprof_profile *slice;
  SPROF_TRY(sprof_slicer_slice(slicer, module, kind, &slice, &outcome->obstacle));
  if (!slice)
    return save(slicer, module, NULL, path, outcome);
  bool stays;
  sprof_error *error = may_stay(slicer, module, slice, path, &stays);
  if (!error && !stays)
    error = save(slicer, module, slice, path, outcome);
  sprof_profile_release(slice);
  return error;
}
