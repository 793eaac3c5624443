/* A table of .debug_line: its rows, and its list of files. */
#include "debuginfo/line_table.h"

#include <assert.h>
#include <stdlib.h>

/* Every address either has a row at or before it, or is told of a later one to try. */
static void look_up(const sprof_line_table *table, uint64_t address) {
  uint64_t resume = 0;
  const sprof_line_row *row = sprof_line_table_find(table, address, &resume);
  if (row)
    assert(!row->ends_sequence && row->address <= address && address < row[1].address);
  else
    assert(resume > address || resume == UINT64_MAX);
}

static void read_rows(sprof_span section) {
  sprof_line_table table = {0};
  sprof_error *error = sprof_line_table_read(&table, section, 0);
  for (size_t i = 0; !error && i < table.rows.count; i++) {
    look_up(&table, table.rows.items[i].address);
    look_up(&table, table.rows.items[i].address - 1);
  }
  sprof_error_free(error);
  sprof_line_table_free(&table);
}

static void read_files(sprof_span section) {
  sprof_line_files files = {0};
  sprof_line_sections sections = {section, section, section};
  sprof_error *error = sprof_line_files_read(&files, &sections, 0);
  for (size_t i = 0; !error && i < files.count; i++) {
    sprof_line_file file = files.items[i];
    assert(!file.name || strlen(file.name) < section.size);
    assert(!file.folder || strlen(file.folder) < section.size);
    assert(!file.md5 || (file.md5 >= section.data && file.md5 + 16 <= section.data + section.size));
  }
  sprof_error_free(error);
  free(files.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  read_rows((sprof_span){bytes, size});
  read_files((sprof_span){bytes, size});
  return 0;
}
