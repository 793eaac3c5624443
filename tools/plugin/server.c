/* Serving a profile to LLVM's loader, one module's slice at a time.
 *
 * The loader gets its path when the pipeline is built, before there is a module. So the path names
 * a descriptor, and what the descriptor refers to is settled just before the loader runs: a slice
 * in memory, the profile's own file, or all of it converted. */
#include "server.h"

#include "findings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <sampleprof/builder.h>
#include <sampleprof/llvm.h>
#include <sampleprof/slice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DESCRIPTOR_PATH_SIZE = 32 };

struct server {
  server_conditions conditions;
  long log_level;
  int file;
  sprof_reader *reader;
  sprof_error *damage; /* found on opening, and reported once there is a module */
  bool is_foreign;     /* LLVM cannot read the file */
  /* Why no module can have a slice. Unless the file is foreign, the server then stands aside. */
  const char *obstacle;
  int slot; /* the descriptor that `slot_path` names, or -1 when standing aside */
  char slot_path[DESCRIPTOR_PATH_SIZE];
  char path[];
};

static void name_descriptor(char *path, int descriptor) {
  snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", descriptor);
}

static sprof_error *system_error(void) { return sprof_error_new(SPROF_ERROR_IO, strerror(errno)); }

static const char *obstacle_of_options(const server *state) {
  if (state->conditions.remaps_names)
    return "a remapping file may match any of its functions";
  if (state->conditions.cuts_symbol_list)
    return "-profile-symbol-list-cutoff counts all of its symbols";
  if (state->conditions.reads_text_otherwise &&
      sprof_reader_format(state->reader) != SPROF_FORMAT_EXTBINARY)
    return "an option changes how LLVM reads this format";
  return NULL;
}

/* Opens the reader, and says what rules out slices. */
static const char *examine(server *state) {
  /* A pipe can be read, and even opened, only once. */
  struct stat status;
  if (strcmp(state->path, "-") == 0 || stat(state->path, &status) != 0 ||
      !S_ISREG(status.st_mode) || (state->file = open(state->path, O_RDONLY | O_CLOEXEC)) < 0)
    return "it is not a regular file that can be read";
  uint32_t support = SPROF_LLVM_READS_ALIKE;
  sprof_error *error = sprof_reader_open_fd(state->file, state->path, NULL, &state->reader);
  if (!error)
    error = sprof_reader_llvm_support(state->reader, NULL, &support);
  if (error && sprof_error_code(error) == SPROF_ERROR_UNRECOGNIZED) {
    sprof_error_free(error);
    return "it is in no format that sampleprof knows";
  }
  state->damage = error;
  state->is_foreign = support == SPROF_LLVM_CANNOT_READ;
  if (support == SPROF_LLVM_NEEDS_TIDYING || support == SPROF_LLVM_MAY_MISREAD)
    return "LLVM may read this text in its own way";
  return error ? NULL : obstacle_of_options(state);
}

server *server_open(const char *path, const server_conditions *conditions) {
  server *state = malloc(sizeof *state + strlen(path) + 1);
  if (!state)
    return NULL;
  const char *level = getenv("SAMPLEPROF_LOG");
  *state = (server){.conditions = *conditions,
                    .log_level = level ? strtol(level, NULL, 10) : 0,
                    .file = -1,
                    .slot = -1};
  memcpy(state->path, path, strlen(path) + 1);
  state->obstacle = examine(state);
  if (state->obstacle && !state->is_foreign)
    return state;
  name_descriptor(state->slot_path, state->file);
  if (access(state->slot_path, R_OK) != 0 ||
      (state->slot = fcntl(state->file, F_DUPFD_CLOEXEC, 0)) < 0)
    state->obstacle = "/proc/self/fd cannot be used";
  name_descriptor(state->slot_path, state->slot);
  return state;
}

void server_free(server *state) {
  if (!state)
    return;
  sprof_error_free(state->damage);
  sprof_reader_free(state->reader);
  if (state->slot >= 0)
    close(state->slot);
  if (state->file >= 0)
    close(state->file);
  free(state);
}

const char *server_path(const server *state) {
  return state->slot < 0 ? state->path : state->slot_path;
}

/* Makes `slot` refer to a file in memory that holds `profile`, or for NULL the whole profile. */
static sprof_error *fill(server *state, int slot, const sprof_profile *profile) {
  int memory = memfd_create("sampleprof", MFD_CLOEXEC);
  if (memory < 0)
    return system_error();
  sprof_output *output;
  sprof_error *error = sprof_output_open_fd(memory, state->path, &output);
  if (!error)
    error = profile ? sprof_profile_write(profile, output, NULL)
                    : sprof_reader_write_whole(state->reader, NULL, output);
  if (!error)
    error = sprof_output_commit(output);
  if (!error && dup3(memory, slot, O_CLOEXEC) < 0)
    error = system_error();
  sprof_output_free(output);
  close(memory);
  return error;
}

static sprof_error *serve_whole(server *state) {
  if (state->is_foreign)
    return fill(state, state->slot, NULL);
  return dup3(state->file, state->slot, O_CLOEXEC) < 0 ? system_error() : NULL;
}

static void log_loaded(const server *state, LLVMModuleRef module, const sprof_profile *slice,
                       const char *obstacle) {
  if (state->log_level < 1)
    return;
  size_t size;
  const char *name = LLVMGetModuleIdentifier(module, &size);
  uint64_t count = state->reader ? sprof_reader_function_count(state->reader) : 0;
  if (state->obstacle)
    fprintf(stderr, "sampleprof: stood aside for %.*s and handed over all of %s: %s\n", (int)size,
            name, state->path, obstacle);
  else
    fprintf(stderr,
            "sampleprof: loaded %" PRIu64 " of %" PRIu64 " functions from %s for %.*s%s%s\n",
            slice ? sprof_profile_function_count(slice) : count, count, state->path, (int)size,
            name, slice ? "" : ", handing over the whole profile: ", slice ? "" : obstacle);
}

static sprof_error *refuse_vtables(const server *state) {
  char cause[4200];
  snprintf(cause, sizeof cause, "%s: this version of LLVM cannot read vtable counts", state->path);
  return sprof_error_new(SPROF_ERROR_UNSUPPORTED, cause);
}

static sprof_error *serve(server *state, LLVMModuleRef module) {
  sprof_module *description = NULL;
  sprof_profile *slice = NULL, *trimmed = NULL;
  const char *obstacle = state->obstacle;
  uint32_t flags = state->conditions.matches_stale ? SPROF_SLICE_STALE : 0;
  sprof_error *error = obstacle ? NULL : sprof_llvm_describe(module, 0, &description);
  if (description)
    error = sprof_reader_slice(state->reader, description, flags, &slice, &obstacle);
  if (slice && sprof_profile_flags(slice) & SPROF_PROFILE_VTABLES &&
      !state->conditions.knows_vtables)
    error = refuse_vtables(state);
  if (!error && slice)
    error = sprof_slice_trim(slice, description, flags, &trimmed);
  if (!error && state->slot >= 0)
    error = slice ? fill(state, state->slot, trimmed) : serve_whole(state);
  if (!error)
    log_loaded(state, module, slice, obstacle);
  sprof_profile_release(trimmed);
  sprof_profile_release(slice);
  sprof_llvm_description_free(description);
  return error;
}

/* The loader still runs after an error. An empty profile keeps it from adding one of its own. */
static void serve_nothing(server *state) {
  sprof_builder *builder;
  sprof_profile *empty = NULL;
  sprof_error *error = sprof_builder_new(0, &builder);
  if (!error)
    error = sprof_builder_finish(builder, NULL, &empty);
  sprof_error_free(error ? error : fill(state, state->slot, empty));
  sprof_profile_release(empty);
  sprof_builder_free(builder);
}

void server_load(server *state, LLVMModuleRef module) {
  if (!state->damage)
    state->damage = serve(state, module);
  if (state->damage) {
    plugin_error(module, sprof_error_message(state->damage));
    serve_nothing(state);
  } else if (state->log_level >= 2 && state->reader) {
    findings_report(state->reader, state->path, module);
  }
}

int server_open_whole(server *state) {
  int slot = state->is_foreign && !state->damage ? fcntl(state->slot, F_DUPFD_CLOEXEC, 0) : -1;
  if (slot >= 0 && (state->damage = fill(state, slot, NULL))) {
    close(slot);
    return -1;
  }
  return slot;
}
