/* One run of sprof_inspector_check(), and its stages. */
#ifndef SPROF_INSPECT_CHECK_H
#define SPROF_INSPECT_CHECK_H

#include "inspect/inspect.h"

typedef struct sprof_check {
  sprof_inspector *inspector;
  sprof_finding_fn report;
  void *context;
  uint64_t fault_count;
  uint64_t warning_count;
  bool is_slice;        /* the summary, and so the flags, are those of a larger profile */
  bool has_two_builds;  /* contexts of one function disagree on its checksum */
  sprof_error *failure; /* why the check cannot finish; nothing is reported after it */
} sprof_check;

/* Takes over `finding`, which may be NULL, and returns whether there was one. Lack of memory and a
 * failed read are no findings, but the failure of the check. */
bool sprof_check_found(sprof_check *check, uint32_t severity, sprof_error *finding);
/* A finding at the start of a section, or about the whole file if that is NULL. */
void sprof_check_say(sprof_check *check, uint32_t severity, const sprof_section *section,
                     const char *format, ...) SPROF_PRINTF(4);

/* The section table, each section's records, the offset tables against the bodies, and the
 * checksums. */
void sprof_check_sections(sprof_check *check);
/* The rest are for a file that loads. */
void sprof_check_summary(sprof_check *check, const sprof_profile *profile);
void sprof_check_names(sprof_check *check, const sprof_profile *profile);
void sprof_check_index(sprof_check *check, const sprof_profile *profile);

#endif
