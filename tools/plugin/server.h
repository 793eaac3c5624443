/* Serving a profile to LLVM's loader, one module's slice at a time. */
#ifndef SPROF_PLUGIN_SERVER_H
#define SPROF_PLUGIN_SERVER_H

#include <llvm-c/Types.h>
#include <sampleprof/slice.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the process's LLVM has the plugin's major version. If not, it prints both. */
bool server_check_version(void);

/* For one thread at a time. */
typedef struct server server;

/* `flags` are the SPROF_SLICE_* that the compiler's options call for. NULL without memory. */
server *server_open(const char *path, uint32_t flags);
void server_free(server *state);

/* What the loader should open, after server_load(). It is the profile's own path if the server
 * stands aside. */
const char *server_path(const server *state);
void server_load(server *state, LLVMModuleRef module);

/* A descriptor, which the caller owns, for all of the profile in a form that LLVM reads. It is -1
 * if the file itself will do, or is damaged. */
int server_open_whole(server *state);

/* The plugin's C++ part gives these two to the compiler. */
void plugin_error(LLVMModuleRef module, const char *message);
void plugin_warning(LLVMModuleRef module, const char *message);

#ifdef __cplusplus
}
#endif

#endif
