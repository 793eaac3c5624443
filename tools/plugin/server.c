/* Serving a profile to LLVM's loader, one module's slice at a time.
 *
 * The loader gets its path when the pipeline is built, before there is a module. So the path names
 * a descriptor, and what the descriptor refers to is settled just before the loader runs: a slice
 * in memory, the profile's own file, or all of it converted. */
#include "server.h"

#include "findings.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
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
  uint32_t flags;
  long log_level;
  int file;
  sprof_reader *reader;
  sprof_slicer *slicer;
  sprof_error *damage; /* found on opening, and reported once there is a module */
  char *loss;          /* likewise, the first warning */
  /* Why no module can have a slice. If LLVM can read the file, the server then stands aside. */
  const char *obstacle;
  int slot; /* the descriptor that `slot_path` names, or -1 when standing aside */
  char slot_path[DESCRIPTOR_PATH_SIZE];
  char path[];
};

bool server_check_version(void) {
  void (*get_version)(unsigned *, unsigned *, unsigned *);
  *(void **)&get_version = dlsym(RTLD_DEFAULT, "LLVMGetVersion");
  unsigned major = 0, minor, patch;
  if (get_version)
    get_version(&major, &minor, &patch);
  if (major == LLVM_VERSION_MAJOR)
    return true;
  fprintf(stderr, "error: sampleprof-%d.so is the plugin for LLVM %d, but ", LLVM_VERSION_MAJOR,
          LLVM_VERSION_MAJOR);
  if (major)
    fprintf(stderr, "this is LLVM %u; load sampleprof-%u.so, or use sprof slice\n", major, major);
  else
    fputs("this LLVM is older than 16 or exports no C API; use sprof slice\n", stderr);
  return false;
}

static void name_descriptor(char *path, int descriptor) {
  snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", descriptor);
}

static sprof_error *system_error(void) { return sprof_error_new(SPROF_ERROR_IO, strerror(errno)); }

static bool note_loss(void *context, const sprof_error *warning) {
  server *state = context;
  if (!state->loss)
    state->loss = strdup(sprof_error_message(warning));
  return true;
}

/* Whether LLVM cannot read the file itself. */
static bool is_foreign(server *state) {
  uint32_t support = SPROF_LLVM_READS_ALIKE;
  if (state->reader && !state->damage)
    state->damage = sprof_reader_llvm_support(state->reader, NULL, &support);
  return support == SPROF_LLVM_CANNOT_READ;
}

/* Opens the slicer, and says what rules out slices. */
static const char *examine(server *state) {
  /* A pipe can be read, and even opened, only once. */
  struct stat status;
  if (strcmp(state->path, "-") == 0 || stat(state->path, &status) != 0 ||
      !S_ISREG(status.st_mode) || (state->file = open(state->path, O_RDONLY | O_CLOEXEC)) < 0)
    return "it is not a regular file that can be read";
  sprof_host host = {.size = sizeof host, .on_warning = note_loss, .context = state};
  sprof_read_options read = {.size = sizeof read, .host = &host};
  sprof_slice_options options = {.size = sizeof options,
                                 .flags = state->flags | SPROF_SLICE_UNTIDIED,
                                 .llvm_major = LLVM_VERSION_MAJOR,
                                 .base_name = sprof_llvm_base_name};
  const char *obstacle = NULL;
  sprof_error *error = sprof_reader_open_fd(state->file, state->path, &read, &state->reader);
  if (!error && !(error = sprof_slicer_new(state->reader, &options, &state->slicer)))
    error = sprof_slicer_obstacle(state->slicer, &obstacle);
  if (error && sprof_error_code(error) == SPROF_ERROR_UNRECOGNIZED) {
    sprof_error_free(error);
    return "it is in no format that sampleprof knows";
  }
  state->damage = error;
  return obstacle;
}

server *server_open(const char *path, uint32_t flags) {
  server *state = malloc(sizeof *state + strlen(path) + 1);
  if (!state)
    return NULL;
  const char *level = getenv("SAMPLEPROF_LOG");
  *state = (server){
      .flags = flags, .log_level = level ? strtol(level, NULL, 10) : 0, .file = -1, .slot = -1};
  memcpy(state->path, path, strlen(path) + 1);
  state->obstacle = examine(state);
  if (state->obstacle && !is_foreign(state) && !state->damage)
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
  free(state->loss);
  sprof_slicer_free(state->slicer);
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

/* Makes `slot` refer to a file in memory that holds `profile`, or for NULL the whole profile as
 * `module` needs it. */
static sprof_error *fill(server *state, int slot, const sprof_profile *profile,
                         const sprof_module *module) {
  int memory = memfd_create("sampleprof", MFD_CLOEXEC);
  if (memory < 0)
    return system_error();
  sprof_output *output;
  sprof_error *error = sprof_output_open_fd(memory, state->path, &output);
  if (!error)
    error = profile ? sprof_profile_write(profile, output, NULL)
                    : sprof_slicer_write_whole(state->slicer, module, output);
  if (!error)
    error = sprof_output_commit(output);
  if (!error && dup3(memory, slot, O_CLOEXEC) < 0)
    error = system_error();
  sprof_output_free(output);
  close(memory);
  return error;
}

static sprof_error *serve_whole(server *state, const sprof_module *module) {
  if (is_foreign(state))
    return fill(state, state->slot, NULL, module);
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

static sprof_error *serve(server *state, LLVMModuleRef module) {
  sprof_module *description = NULL;
  sprof_profile *slice = NULL, *trimmed = NULL;
  const char *obstacle = state->obstacle;
  sprof_error *error =
      obstacle && state->slot < 0 ? NULL : sprof_llvm_describe(module, 0, &description);
  if (description && !obstacle)
    error =
        sprof_slicer_slice(state->slicer, description, SPROF_SLICE_KIND_EXACT, &slice, &obstacle);
  if (!error && slice)
    error = sprof_slice_trim(slice, description, state->flags & SPROF_SLICE_STALE, &trimmed);
  if (!error && state->slot >= 0)
    error = slice ? fill(state, state->slot, trimmed, NULL) : serve_whole(state, description);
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
  sprof_error_free(error ? error : fill(state, state->slot, empty, NULL));
  sprof_profile_release(empty);
  sprof_builder_free(builder);
}

void server_load(server *state, LLVMModuleRef module) {
  sprof_error *error = state->damage ? NULL : serve(state, module);
  if (state->damage)
    sprof_error_free(error);
  else
    state->damage = error;
  if (state->loss && !state->damage)
    plugin_warning(module, state->loss);
  if (state->damage) {
    plugin_error(module, sprof_error_message(state->damage));
    serve_nothing(state);
  } else if (state->log_level >= 2 && state->reader) {
    findings_report(state->reader, state->path, module);
  }
}

int server_open_whole(server *state) {
  int slot = is_foreign(state) ? fcntl(state->slot, F_DUPFD_CLOEXEC, 0) : -1;
  /* The back end does not consult the symbol list. */
  if (slot >= 0 && (state->damage = fill(state, slot, NULL, &(sprof_module){0}))) {
    close(slot);
    return -1;
  }
  return slot;
}
