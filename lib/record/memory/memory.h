/* A private copy of another process's memory, fetched a page at a time as it is touched. */
#ifndef SPROF_RECORD_MEMORY_MEMORY_H
#define SPROF_RECORD_MEMORY_MEMORY_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Fetching is the dearest part of a burst, so the limit on pages also bounds its cost. */
enum { SPROF_PAGE_SIZE = 4096, SPROF_MEMORY_PAGES = 255, SPROF_MEMORY_SLOTS = 1024 };
enum { SPROF_MEMORY_KEPT_PAGES = 128 };

typedef struct sprof_kept_page {
  uint64_t number; /* 0 if there is none */
  uint8_t bytes[SPROF_PAGE_SIZE];
} sprof_kept_page;

typedef struct sprof_memory {
  pid_t tid;
  uint64_t vdso;
  uint64_t code_version; /* changes whenever the copy of any code may have */
  uint32_t page_count;
  uint8_t slots[SPROF_MEMORY_SLOTS]; /* open addressing: a page's index + 1 */
  uint64_t numbers[SPROF_MEMORY_PAGES];
  bool holds_code[SPROF_MEMORY_PAGES];
  bool is_recalled[SPROF_MEMORY_PAGES]; /* whether it came from `kept` */
  alignas(64) uint8_t pages[SPROF_MEMORY_PAGES][SPROF_PAGE_SIZE];
  uint32_t copies_to_skip;                       /* before any more is kept */
  sprof_kept_page kept[SPROF_MEMORY_KEPT_PAGES]; /* the code of earlier copies, by number */
} sprof_memory;

/* These two reach the process itself. */
bool sprof_memory_peek(pid_t tid, uint64_t address, void *bytes, size_t size);
bool sprof_memory_poke(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* Forgets the copy, and makes it one of that thread's process. */
void sprof_memory_reset(sprof_memory *memory, pid_t tid, uint64_t vdso);
/* These fail if a page cannot be read or is one too many. */
bool sprof_memory_load(sprof_memory *memory, uint64_t address, void *bytes, size_t size);
bool sprof_memory_store(sprof_memory *memory, uint64_t address, const void *bytes, size_t size);
/* Loads as many of the bytes as it can, and gives their number. They stay as they are for as long
 * as `code_version` does. */
size_t sprof_memory_load_code(sprof_memory *memory, uint64_t address, uint8_t *bytes, size_t size);
/* Whether the code that was recalled is still what the process has. This ends the copy, but keeps
 * its code, which later copies recall instead of fetching it. */
bool sprof_memory_confirm(sprof_memory *memory);

#endif
