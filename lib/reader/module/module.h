/* Loading one module of an extbinary file takes two steps. A finder, which scans the tables or
 * asks the index, says where the module's functions are. Those are then moved into a small profile
 * with a name table of its own. Until then all ids are the file's. */
#ifndef SPROF_READER_MODULE_MODULE_H
#define SPROF_READER_MODULE_MODULE_H

#include "model/function/codec.h"
#include "reader/extbinary/section_roles.h"

typedef struct sprof_candidate {
  sprof_cursor body;     /* from the start of the body, to its end or beyond */
  sprof_cursor metadata; /* what follows the key in its record; zeroed if it has none */
  uint32_t key;
  uint32_t context; /* in the finds' `contexts` */
  bool flat;
  bool exact; /* the cursor ends with the body */
} sprof_candidate;

typedef struct sprof_found_name {
  uint32_t id;
  uint32_t form;
} sprof_found_name;

typedef struct sprof_finds {
  sprof_reader *reader;
  const sprof_section_roles *roles;
  sprof_strings forms; /* the spellings of the module's symbols */
  sprof_pool scratch;  /* lasts until the load is over */

  /* The finder fills in the rest. */
  sprof_bounds bounds;
  SPROF_ARRAY(sprof_found_name) module_names;
  SPROF_ARRAY(sprof_candidate) functions; /* under any of those names, in any frame */
  sprof_string_set contexts;
  sprof_string_set symbols;
  bool names_ascend; /* known without a look */

  /* Makes the table of the names with these ids, which ascend, in `pool` or in the source. */
  sprof_error *(*fetch_names)(void *finder, const uint32_t *ids, uint32_t count, sprof_pool *pool,
                              sprof_strings *out);
  void (*close)(void *finder); /* may be NULL */
  void *finder;
} sprof_finds;

/* Each leaves `fetch_names` NULL if it cannot serve this file. */
sprof_error *sprof_find_by_index(sprof_finds *finds);
sprof_error *sprof_find_by_tables(sprof_finds *finds, const sprof_selection *selection);

/* The forms' GUIDs, in the scratch, or NULL without memory. */
uint64_t *sprof_finds_guids(sprof_finds *finds);

#endif
