/* Nothing tells us when a process maps code, so each sample checks the mappings that it lies in. */
#include "record/program/layout.h"

#include "record/memory/memory.h"
#include "record/program/proc.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

sprof_error *sprof_layout_read(sprof_code_layout *layout, pid_t tid,
                               sprof_burst_recording *recording) {
  layout->regions.count = layout->vdso = layout->vdso_end = 0;
  layout->latest.count = 0;
  layout->read_at = sprof_now();
  layout->serial = ++recording->layout_count;
  char *text = sprof_proc_read(&layout->text, sprof_proc("%d/maps", tid));
  uint64_t header = 0;
  const char *header_path = "";
  for (char *line; (line = strsep(&text, "\n")) && *line;) {
    /* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
    sprof_code_region region = {.id = SPROF_NONE};
    region.mapping.start = strtoull(line, &line, 16);
    region.mapping.end = strtoull(line + 1, &line, 16);
    bool is_code = line[3] == 'x';
    region.is_generated = line[2] == 'w' || line[4] == 's';
    region.mapping.offset = strtoull(line + 5, &line, 16);
    for (int skipped = 0; skipped < 2; skipped++)
      line += 1 + strcspn(line + 1, " ");
    region.path = line + strspn(line, " ");
    region.is_generated |= *region.path != '/';
    if (!region.mapping.offset) {
      header = region.mapping.start;
      header_path = region.path;
    }
    region.header = *region.path && strcmp(region.path, header_path) == 0 ? header : 0;
    if (strcmp(region.path, "[vdso]") == 0) {
      layout->vdso = region.mapping.start;
      layout->vdso_end = region.mapping.end;
    }
    if (is_code && !SPROF_PUSH(layout->regions, region))
      return sprof_no_memory();
  }
  return sprof_buffer_error(&layout->text);
}

static sprof_span find_build_id(const uint8_t *notes, size_t size, size_t alignment) {
  Elf64_Nhdr note;
  for (size_t at = 0; at + sizeof note <= size;) {
    memcpy(&note, notes + at, sizeof note);
    size_t name = at + sizeof note, value = (name + note.n_namesz + alignment - 1) & -alignment;
    if (value + note.n_descsz > size)
      break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
        memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
      return (sprof_span){notes + value, note.n_descsz};
    at = (value + note.n_descsz + alignment - 1) & -alignment;
  }
  return (sprof_span){notes, 0};
}

/* From the process, since the file may have been replaced or be in another container. */
static sprof_span read_build_id(pid_t tid, uint64_t start, uint8_t notes[SPROF_PAGE_SIZE]) {
  sprof_span id = {notes, 0};
  Elf64_Ehdr header;
  Elf64_Phdr segments[64];
  if (!sprof_memory_peek(tid, start, &header, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > SPROF_COUNT_OF(segments) ||
      !sprof_memory_peek(tid, start + header.e_phoff, segments, header.e_phnum * sizeof *segments))
    return id;
  uint64_t shift = start;
  for (size_t i = header.e_phnum; i--;) {
    if (segments[i].p_type == PT_LOAD)
      shift = start - (segments[i].p_vaddr - segments[i].p_offset);
  }
  for (size_t i = 0; i < header.e_phnum && !id.size; i++) {
    size_t size = sprof_min(segments[i].p_filesz, SPROF_PAGE_SIZE);
    if (segments[i].p_type == PT_NOTE &&
        sprof_memory_peek(tid, segments[i].p_vaddr + shift, notes, size))
      id = find_build_id(notes, size, segments[i].p_align == 8 ? 8 : 4);
  }
  return id;
}

static bool add_to_recording(sprof_code_region *region, pid_t tid,
                             sprof_burst_recording *recording) {
  static const char deleted[] = " (deleted)";
  const char *path = *region->path ? region->path : "//anon";
  size_t size = strnlen(path, PATH_MAX - 1);
  if (size >= sizeof deleted && strcmp(path + size - strlen(deleted), deleted) == 0)
    size -= strlen(deleted);
  uint8_t notes[SPROF_PAGE_SIZE];
  region->id = sprof_bursts_add_mapping(recording, region->mapping,
                                        (sprof_span){(const uint8_t *)path, size},
                                        read_build_id(tid, region->header, notes));
  return region->id != SPROF_NONE;
}

static bool is_current(const sprof_code_layout *layout, const sprof_code_region *region,
                       pid_t tid) {
  /* Only a file's mapping can be checked by itself. */
  if (*region->path != '/')
    return sprof_now() - layout->read_at < 100 * SPROF_MILLISECOND;
  sprof_proc_path link = sprof_proc("%d/map_files/%" PRIx64 "-%" PRIx64, tid, region->mapping.start,
                                    region->mapping.end);
  char path[PATH_MAX];
  ssize_t size = readlink(link.text, path, sizeof path);
  return size == (ssize_t)strlen(region->path) && memcmp(path, region->path, (size_t)size) == 0;
}

static int compare_with_region(const void *key, const void *item) {
  uint64_t address = *(const uint64_t *)key;
  const sprof_code_mapping *mapping = &((const sprof_code_region *)item)->mapping;
  return address < mapping->start ? -1 : address >= mapping->end;
}

static bool add_region_of(sprof_region_set *set, const sprof_code_layout *layout,
                          uint64_t address) {
  for (size_t i = 0; i < set->count; i++) {
    if (compare_with_region(&address, set->items[i]) == 0)
      return true;
  }
  if (!layout->regions.count || set->count == SPROF_COUNT_OF(set->items))
    return false;
  set->items[set->count] = bsearch(&address, layout->regions.items, layout->regions.count,
                                   sizeof *layout->regions.items, compare_with_region);
  return set->items[set->count] && ++set->count;
}

/* False if a branch lies in no region. */
static bool find_regions(const sprof_code_layout *layout, const sprof_burst *burst,
                         sprof_region_set *set, uint32_t *frame_count) {
  bool found = true;
  set->count = *frame_count = 0;
  for (size_t i = 0; i < burst->branch_count; i++) {
    found &= add_region_of(set, layout, burst->branches[i].source);
    found &= add_region_of(set, layout, burst->branches[i].target);
  }
  while (*frame_count < burst->frame_count &&
         add_region_of(set, layout, burst->frames[*frame_count]))
    ++*frame_count;
  return found;
}

void sprof_layout_check_ahead(sprof_code_layout *layout, pid_t tid) {
  uint64_t now = sprof_now();
  for (size_t i = 0; i < layout->latest.count; i++) {
    if (is_current(layout, layout->latest.items[i], tid))
      layout->latest.items[i]->checked_at = now;
  }
}

sprof_error *sprof_layout_place(sprof_code_layout *layout, uint64_t steady_since,
                                sprof_burst_recording *recording, sprof_burst *burst,
                                sprof_burst_sample *sample) {
  sprof_region_set *set = &layout->latest;
  uint32_t frame_count;
  bool is_known = find_regions(layout, burst, set, &frame_count);
  for (size_t i = 0; is_known && i < set->count; i++)
    is_known =
        set->items[i]->checked_at > steady_since || is_current(layout, set->items[i], sample->tid);
  if (!is_known) {
    SPROF_TRY(sprof_layout_read(layout, sample->tid, recording));
    find_regions(layout, burst, set, &frame_count);
  }
  burst->frame_count = frame_count;
  sample->layout = layout->serial;
  sample->mapping_count = set->count;
  for (size_t i = 0; i < set->count; i++) {
    if (set->items[i]->id == SPROF_NONE && !add_to_recording(set->items[i], sample->tid, recording))
      return sprof_no_memory();
    sample->mappings[i] = set->items[i]->id;
  }
  return NULL;
}

bool sprof_layout_ran_generated(const sprof_code_layout *layout) {
  for (size_t i = 0; i < layout->latest.count; i++) {
    if (layout->latest.items[i]->is_generated)
      return true;
  }
  return false;
}

void sprof_layout_free(sprof_code_layout *layout) {
  sprof_buffer_free(&layout->text);
  free(layout->regions.items);
}
