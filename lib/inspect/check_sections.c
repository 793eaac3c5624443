/* The structure of a binary file. A fault ends the reading of one section or, where an offset table
 * tells where the next one starts, of one function, so that one run finds each of them. */
#include "inspect/check.h"

#include "base/sort.h"
#include "reader/extbinary/checksums.h"

#include <inttypes.h>
#include <stdlib.h>

static bool fault(sprof_check *check, sprof_error *error) {
  return sprof_check_found(check, SPROF_FINDING_FAULT, error);
}

static bool lies_inside(const sprof_file_info *info, const sprof_section *section) {
  return !section->size ||
         (section->offset <= info->size && section->size <= info->size - section->offset);
}

static void report_gap(sprof_check *check, uint64_t start, uint64_t end) {
  if (start < end && !check->fault_count && check->inspector->info.format == SPROF_FORMAT_EXTBINARY)
    sprof_check_say(check, SPROF_FINDING_WARNING, NULL,
                    "the %" PRIu64 " bytes from offset %" PRIu64 " belong to no section",
                    end - start, start);
}

/* Marks the sections that are not to be read: those that are cut short or overlap another. */
static void check_extents(sprof_check *check, sprof_pair *by_offset, bool *unread) {
  const sprof_file_info *info = &check->inspector->info;
  uint64_t end = info->header_size;
  const char *previous = "the header";
  for (size_t i = 0; i < info->section_count; i++) {
    const sprof_section *section = &info->sections[by_offset[i].value];
    if (!section->size)
      continue;
    if (!lies_inside(info, section)) {
      sprof_check_say(check, SPROF_FINDING_FAULT, section,
                      "its %" PRIu64 " bytes end past the end of the file, which has %" PRIu64
                      "; the file is truncated or damaged",
                      section->size, info->size);
    } else if (section->offset < end) {
      sprof_check_say(check, SPROF_FINDING_FAULT, section,
                      "it overlaps %s, which ends at offset %" PRIu64, previous, end);
    } else {
      report_gap(check, end, section->offset);
      end = section->offset + section->size;
      previous = sprof_section_name(section->type);
      continue;
    }
    unread[by_offset[i].value] = true;
  }
  report_gap(check, end, info->size);
}

static void check_section(sprof_check *check, const sprof_section *section,
                          sprof_listings *listings) {
  sprof_scan scan;
  if (fault(check, sprof_scan_begin(check->inspector, section, &scan)))
    return;
  scan.listings = listings;
  sprof_scan_run(&scan);
  fault(check, sprof_scan_end(&scan));
}

/* An offset table that has been read, and waits for its bodies. */
typedef struct offset_table {
  const sprof_section *section;
  sprof_listings entries; /* by body */
  bool damaged;
} offset_table;

static int compare_listings(const void *a, const void *b) {
  const sprof_listing *left = a;
  const sprof_listing *right = b;
  if (left->body != right->body)
    return left->body < right->body ? -1 : 1;
  return (left->position > right->position) - (left->position < right->position);
}

static void read_offset_table(sprof_check *check, const sprof_section *section,
                              offset_table *table) {
  uint64_t faults = check->fault_count;
  table->section = section;
  table->entries.count = 0;
  check_section(check, section, &table->entries);
  table->damaged = check->fault_count != faults;
  if (table->entries.count)
    qsort(table->entries.items, table->entries.count, sizeof(sprof_listing), compare_listings);
}

static void report_function(sprof_check *check, sprof_scan *scan, const sprof_section *section,
                            const sprof_listing *function, const char *what, uint64_t body) {
  sprof_error *error =
      sprof_fail(SPROF_ERROR_MALFORMED, "%s %s %" PRIu64,
                 sprof_label_of(sprof_scan_key(scan, function->key)).text, what, body);
  fault(check, sprof_error_at_offset(error, sprof_section_name(section->type), function->position));
}

/* Reads the bodies, starting afresh after a fault. Returns whether there was none. */
static bool check_bodies(sprof_check *check, sprof_scan *scan, const offset_table *table) {
  const sprof_cursor whole = scan->in;
  size_t next = 0;
  for (bool clean = true;; clean = false) {
    uint64_t start = (uint64_t)(scan->in.at - whole.start);
    sprof_scan_run(scan);
    sprof_error *error = sprof_cursor_error(&scan->in);
    if (!error)
      return clean;
    /* Going on after the fault, and not after the function's start, reads no byte twice. */
    start = sprof_max(start, sprof_error_offset(error) - whole.origin - 1);
    fault(check, error);
    while (next < table->entries.count && table->entries.items[next].body <= start)
      next++;
    if (next == table->entries.count ||
        table->entries.items[next].body >= sprof_cursor_left(&whole))
      return false;
    scan->in = whole;
    scan->in.at += table->entries.items[next].body;
  }
}

/* Both lists ascend. A function that occurs twice is listed once, so bodies are matched by key. */
static void compare_with_table(sprof_check *check, sprof_scan *scan, const offset_table *table) {
  const sprof_listings *found = scan->listings;
  uint32_t key_limit = 0;
  for (size_t i = 0; i < found->count; i++)
    key_limit = (uint32_t)sprof_max(key_limit, found->items[i].key + 1);
  bool *listed = sprof_allocate_zeroed(key_limit, sizeof *listed);
  if (!listed) {
    fault(check, sprof_no_memory());
    return;
  }
  size_t at = 0;
  for (size_t i = 0; i < table->entries.count; i++) {
    const sprof_listing *entry = &table->entries.items[i];
    while (at < found->count && found->items[at].body < entry->body)
      at++;
    if (at == found->count || found->items[at].body != entry->body)
      report_function(check, scan, table->section, entry,
                      "is listed where no function starts, at body offset", entry->body);
    else if (found->items[at].key != entry->key)
      report_function(check, scan, table->section, entry,
                      "is listed where another function starts, at body offset", entry->body);
    if (entry->key < key_limit)
      listed[entry->key] = true;
  }
  for (size_t i = 0; i < found->count; i++)
    if (!listed[found->items[i].key])
      report_function(check, scan, scan->section, &found->items[i],
                      "is not in the offset table, so the compiler would miss it at body offset",
                      found->items[i].body);
  free(listed);
}

static void check_pair(sprof_check *check, const sprof_section *bodies, offset_table *table) {
  sprof_inspector *inspector = check->inspector;
  sprof_scan scan;
  if (fault(check, sprof_scan_begin(inspector, bodies, &scan)))
    return;
  if (inspector->info.format == SPROF_FORMAT_COMPACT) /* whose offsets are from the file's start */
    for (size_t i = 0; i < table->entries.count; i++)
      table->entries.items[i].body -= bodies->offset;
  sprof_listings found = {0};
  scan.listings = &found;
  bool clean = check_bodies(check, &scan, table);
  /* Only sound tables bound the keys. */
  if (clean && table->section && !table->damaged && !inspector->names.damaged &&
      !inspector->contexts.damaged)
    compare_with_table(check, &scan, table);
  if (!table->section && found.count && inspector->info.format == SPROF_FORMAT_EXTBINARY)
    sprof_check_say(check, SPROF_FINDING_WARNING, bodies,
                    "no offset table comes before it in the section table, so the compiler would "
                    "load none of its %zu functions; rewrite the file with sprof convert",
                    found.count);
  sprof_buffer_free(&scan.key_text);
  free(found.items);
}

static void check_records(sprof_check *check, const bool *unread) {
  const sprof_file_info *info = &check->inspector->info;
  bool compact = info->format == SPROF_FORMAT_COMPACT;
  offset_table table = {0};
  for (size_t i = 0; i < info->section_count && !check->failure; i++) {
    size_t index = compact && i >= 2 ? i ^ 1 : i; /* its offset table is last */
    const sprof_section *section = &info->sections[index];
    if (section->type == SPROF_SECTION_BODIES) {
      if (!unread[index])
        check_pair(check, section, &table);
      table.section = NULL;
      table.entries.count = 0;
    } else if (section->type == SPROF_SECTION_OFFSETS && section->size) {
      table.section = section;
      table.damaged = true;
      if (!unread[index])
        read_offset_table(check, section, &table);
    } else if (!unread[index]) {
      check_section(check, section, NULL);
    }
  }
  free(table.entries.items);
}

/* Whether the section table is whole and makes sense. A misplaced section is reported later, along
 * with any others. */
static bool check_header(sprof_check *check) {
  const sprof_inspector *inspector = check->inspector;
  const char *place = inspector->damage ? sprof_error_section(inspector->damage) : NULL;
  if (inspector->damage && (!place || strcmp(place, "header") == 0)) {
    check->fault_count++;
    check->report(check->context, SPROF_FINDING_FAULT, inspector->damage);
    return false;
  }
  sprof_section_roles roles;
  return inspector->info.format != SPROF_FORMAT_EXTBINARY ||
         !fault(check, sprof_roles_read(inspector->reader, &roles));
}

static void check_checksums(sprof_check *check) {
  sprof_checksums sums;
  fault(check, sprof_checksums_open(check->inspector->reader, &check->inspector->roles, &sums));
  for (size_t i = 0; i < sums.count; i++)
    fault(check, sprof_checksums_verify(&sums, i));
}

void sprof_check_sections(sprof_check *check) {
  const sprof_inspector *inspector = check->inspector;
  if (!check_header(check))
    return;
  size_t count = inspector->info.section_count;
  sprof_pair *by_offset = sprof_allocate(count, sizeof *by_offset);
  bool *unread = sprof_allocate_zeroed(count, sizeof *unread);
  for (size_t i = 0; by_offset && i < count; i++)
    by_offset[i] = (sprof_pair){inspector->info.sections[i].offset, i};
  if (!by_offset || !unread || !sprof_sort_pairs(by_offset, count)) {
    fault(check, sprof_no_memory());
  } else {
    check_extents(check, by_offset, unread);
    check_records(check, unread);
    if (!inspector->damage) /* a misplaced section is reason enough */
      check_checksums(check);
  }
  free(unread);
  free(by_offset);
}
