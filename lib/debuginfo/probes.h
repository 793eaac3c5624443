/* The pseudo probes of a binary's functions. */
#ifndef SPROF_DEBUGINFO_PROBES_H
#define SPROF_DEBUGINFO_PROBES_H

#include "base/sort.h"
#include "base/strings.h"
#include "debuginfo/elf_file.h"

enum { SPROF_PROBE_BLOCK, SPROF_PROBE_INDIRECT_CALL, SPROF_PROBE_DIRECT_CALL };

typedef struct sprof_probe {
  uint64_t address;
  uint32_t record;
  uint32_t index;
  uint32_t discriminator;
  uint32_t type;
} sprof_probe;

/* One copy of a function: its own code, or inlined into its parent. Records are in file order, so
 * parents come first. */
typedef struct sprof_probe_record {
  uint64_t guid;
  uint64_t checksum;
  uint32_t name;        /* an id, of the descriptor's name */
  uint32_t parent;      /* SPROF_NONE at the top level */
  uint32_t depth;       /* how many parents it has; below SPROF_MAX_INLINE_DEPTH */
  uint32_t site;        /* the index of the parent's call probe, or 0 if that is unknown */
  uint32_t top;         /* the top-level record that it lies in, whatever the sites */
  uint32_t first_probe; /* its own probes, in `in_file_order` */
  uint32_t probe_count;
} sprof_probe_record;

typedef struct sprof_probes {
  SPROF_ARRAY(sprof_probe_record) records;
  SPROF_ARRAY(sprof_probe) in_file_order;
  /* The same probes by address and then in file order, and one more at SPROF_NO_ADDRESS. */
  sprof_probe *by_address;
} sprof_probes;

typedef struct sprof_probe_source {
  sprof_span records;     /* .pseudo_probe */
  sprof_span descriptors; /* .pseudo_probe_desc */
  /* Both are sorted by key, which is a GUID: the functions whose records to keep, and the symbols
   * at which their parts start, with the address. */
  const sprof_pair *functions;
  size_t function_count;
  const sprof_pair *symbols;
  size_t symbol_count;
} sprof_probe_source;

/* Interns the names of the records that it keeps. Free `probes` after a failure too. */
sprof_error *sprof_probes_read(sprof_probes *probes, const sprof_probe_source *source,
                               sprof_string_set *names);
void sprof_probes_free(sprof_probes *probes);

/* The first of `by_address` at or after an address. Never NULL. */
const sprof_probe *sprof_probes_from(const sprof_probes *probes, uint64_t address);
/* The first probe at the address that is not a block's, or NULL. */
const sprof_probe *sprof_probes_call_at(const sprof_probes *probes, uint64_t address);

#endif
