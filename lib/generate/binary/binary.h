/* The binary that ran. It is read in steps, each as late and as narrowly as it can be:
 *
 *   open            segments, build id, symbols; from then on `code` answers
 *   load_functions  the address ranges of all functions
 *   load_places     inline stacks and lines, of the code that ran
 *   load_probes     pseudo probes, of the functions that ran
 *
 * Addresses are those of link time. Between loads, any number of threads may query. */
#ifndef SPROF_GENERATE_BINARY_BINARY_H
#define SPROF_GENERATE_BINARY_BINARY_H

#include "base/strings.h"
#include "debuginfo/places.h"
#include "debuginfo/probes.h"
#include "generate/binary/code.h"

typedef struct sprof_binary_options {
  const char *debug_path; /* NULL looks for one by debug link and build id */
  const char *dwp_path;
  bool ignore_probes;             /* --use-dwarf-correlation */
  bool no_functions_from_symbols; /* --load-function-from-symbol=0 */
} sprof_binary_options;

typedef struct sprof_function_range {
  uint64_t start;
  uint64_t end;
  uint32_t function;
  uint32_t callee; /* if a call can enter at `start`, the id of the canonical name; or SPROF_NONE */
} sprof_function_range;

/* All the code that has one name. */
typedef struct sprof_binary_function {
  uint32_t name; /* an id, of the name as DWARF spells it */
  uint32_t extent_count;
  const sprof_extent *extents; /* also those that another function owns in `ranges` */
} sprof_binary_function;

typedef struct sprof_binary {
  const sprof_elf *file; /* path, build id, segments */
  uint64_t base;         /* of the first executable segment, rounded down to a page */
  uint64_t base_offset;  /* and its file offset, likewise */
  uint64_t first_load;   /* the first page address of a segment that is not 0, or 0 */
  bool has_dwarf;        /* in itself or in a debug file */
  bool has_symbols;      /* likewise; without them there is no code */
  bool fs;               /* its discriminators are flow-sensitive */
  bool uses_probes;      /* it has both sections, and they are not to be ignored */
  sprof_code code;

  /* From sprof_binary_load_functions(). */
  SPROF_ARRAY(sprof_binary_function) functions;
  SPROF_ARRAY(sprof_function_range) ranges; /* by start, of which no two have the same */

  sprof_places places;     /* from sprof_binary_load_places() */
  bool has_discriminators; /* one of those places has one */
  sprof_probes probes;     /* from sprof_binary_load_probes() */

  sprof_string_set names; /* equal names have equal ids; each load adds some */
  struct sprof_binary_sources *sources;
} sprof_binary;

/* A binary without DWARF or symbols opens, and says so. Errors carry the path of the file at fault.
 * `host`, which may be NULL, serves the loads too and must outlive them. */
sprof_error *sprof_binary_open(const char *path, const sprof_binary_options *options,
                               const sprof_host *host, sprof_binary **out);
void sprof_binary_free(sprof_binary *binary);

/* The address of a file offset in an executable segment's pages, or SPROF_NO_ADDRESS. */
uint64_t sprof_binary_address_of_offset(const sprof_binary *binary, uint64_t offset);
/* The value of a symbol such as the kernel's _stext, or SPROF_NO_ADDRESS. It tries them all. */
uint64_t sprof_binary_symbol(const sprof_binary *binary, const char *name);

/* Each load may be called once. This one comes first, and before any name is interned. */
sprof_error *sprof_binary_load_functions(sprof_binary *binary);
/* These two take a set of functions, from sprof_bits_new(functions.count). Others get no places
 * and no probes. */
sprof_error *sprof_binary_load_places(sprof_binary *binary, const uint64_t *functions);
sprof_error *sprof_binary_load_probes(sprof_binary *binary, const uint64_t *functions);

/* The last range that starts at or before the address, if it holds it; or NULL. */
const sprof_function_range *sprof_binary_range_at(const sprof_binary *binary, uint64_t address);
/* Adds to a set every function that owns an address from `first` to `last`, both included. */
void sprof_binary_mark_functions(const sprof_binary *binary, uint64_t first, uint64_t last,
                                 uint64_t *functions);

/* The name that a branch to the address calls, or SPROF_NONE. Loading probes may change it. */
static inline uint32_t sprof_binary_callee(const sprof_binary *binary, uint64_t address) {
  const sprof_function_range *range = sprof_binary_range_at(binary, address);
  return range && range->start == address ? range->callee : SPROF_NONE;
}

/* The text is valid until the next load. */
static inline sprof_name sprof_binary_name(const sprof_binary *binary, uint32_t id) {
  sprof_strings names = sprof_string_set_view(&binary->names);
  sprof_span text = sprof_strings_at(&names, id);
  return (sprof_name){(const char *)text.data, text.size, 0};
}

/* A place's location or a scope's site, as a profile records it. */
static inline sprof_location sprof_binary_location(const sprof_binary *binary,
                                                   sprof_location packed) {
  return (sprof_location){packed.line, sprof_discriminator_base(packed.discriminator, binary->fs)};
}

#endif
