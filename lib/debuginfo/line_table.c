/* The header, the file list and the line program of DWARF 2 to 5. */
#include "debuginfo/line_table.h"

#include "debuginfo/encoding.h"
#include "debuginfo/search.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct header {
  uint8_t offset_size;
  uint16_t version;
  uint8_t instruction_size;
  int8_t line_base;
  uint8_t line_range;
  uint8_t opcode_base;
  const uint8_t *operand_counts; /* of opcodes 1 to opcode_base - 1 */
  const uint8_t *program;
} header;

/* Leaves `in` at the list of folders, and ending where the table does. */
static sprof_error *read_header(sprof_cursor *in, uint64_t offset, header *out) {
  sprof_cursor_bytes(in, offset);
  uint64_t size = sprof_cursor_u32(in);
  out->offset_size = size == UINT32_MAX ? 8 : 4;
  if (size == UINT32_MAX)
    size = sprof_cursor_u64(in);
  const uint8_t *start = sprof_cursor_bytes(in, size);
  if (!start)
    return sprof_cursor_error(in);
  in->end = in->at;
  in->at = start;

  out->version = (uint16_t)sprof_read_fixed(in, 2);
  if (out->version < 2 || out->version > 5)
    sprof_cursor_fail(in, "the line table has version %u, and 2 to 5 are known", out->version);
  if (out->version >= 5)
    sprof_cursor_bytes(in, 2); /* the sizes of an address and a segment */
  uint64_t header_size = sprof_read_fixed(in, out->offset_size);
  if (header_size > sprof_cursor_left(in))
    sprof_cursor_fail(in, "the line table's header is larger than the table");
  out->program = in->at + (in->error ? 0 : header_size);
  out->instruction_size = sprof_read_byte(in);
  sprof_cursor_bytes(in, out->version >= 4 ? 2 : 1); /* operations in an instruction; is_stmt */
  out->line_base = (int8_t)sprof_read_byte(in);
  out->line_range = sprof_read_byte(in);
  out->opcode_base = sprof_read_byte(in);
  if (!out->line_range || !out->opcode_base)
    sprof_cursor_fail(in, "the line table's line range or opcode base is 0");
  out->operand_counts = sprof_cursor_bytes(in, out->opcode_base - 1U);
  return sprof_cursor_error(in);
}

static sprof_cursor cursor_of(sprof_span section) {
  return sprof_cursor_of(section, ".debug_line", 0);
}

typedef struct machine {
  header header;
  sprof_line_table *table;
  sprof_line_row row;
  size_t sequence; /* the first row of the one being made */
  /* What each special opcode adds, so that no row costs a division. */
  uint16_t address_steps[256];
  uint32_t line_steps[256];
} machine;

static const sprof_line_row first_row = {.line = 1, .file = 1};

/* Of several rows at one address, the last counts. A sequence that runs backwards loses rows. */
SPROF_INLINE bool add_row(machine *m) {
  sprof_line_table *table = m->table;
  while (table->rows.count > m->sequence &&
         table->rows.items[table->rows.count - 1].address >= m->row.address)
    table->rows.count--;
  bool added = SPROF_PUSH(table->rows, m->row);
  m->row.discriminator = 0;
  return added;
}

/* Linkers put the sequences of discarded code at 0, or at -1, from where they wrap around. */
static bool end_sequence(machine *m, bool discarded) {
  sprof_line_table *table = m->table;
  m->row.ends_sequence = true;
  if (!add_row(m) || table->rows.count > UINT32_MAX)
    return false;
  size_t last = table->rows.count - 1;
  if (discarded || last == m->sequence)
    table->rows.count = m->sequence;
  else if (!SPROF_PUSH(table->sequences,
                       (sprof_pair){m->row.address, (uint64_t)m->sequence << 32 | last}))
    return false;
  m->sequence = table->rows.count;
  m->row = first_row;
  return true;
}

static bool run_extended(machine *m, sprof_cursor *in, bool *discarded) {
  uint64_t size = sprof_cursor_uleb(in);
  const uint8_t *bytes = sprof_cursor_bytes(in, size);
  if (!bytes || !size)
    return true;
  sprof_cursor operand = sprof_cursor_within(in, (sprof_span){bytes + 1, size - 1});
  bool fits = true;
  if (bytes[0] == DW_LNE_end_sequence) {
    fits = end_sequence(m, *discarded);
    *discarded = false;
  } else if (bytes[0] == DW_LNE_set_address) {
    m->row.address = sprof_cursor_u64(&operand);
    *discarded |= m->row.address == 0 || m->row.address >= UINT64_MAX - 1;
  } else if (bytes[0] == DW_LNE_set_discriminator) {
    m->row.discriminator = (uint32_t)sprof_cursor_uleb(&operand);
  }
  if (operand.error)
    sprof_cursor_fail_with(in, operand.error);
  return fits;
}

/* False without memory. */
static bool run_program(machine *m, sprof_cursor *in) {
  const header *h = &m->header;
  bool discarded = false;
  while (in->at != in->end) {
    uint8_t opcode = *in->at++;
    if (opcode >= h->opcode_base) {
      m->row.address += m->address_steps[opcode];
      m->row.line += m->line_steps[opcode];
      if (!add_row(m))
        return false;
      continue;
    }
    switch (opcode) {
    case 0:
      if (!run_extended(m, in, &discarded))
        return false;
      break;
    case DW_LNS_copy:
      if (!add_row(m))
        return false;
      break;
    case DW_LNS_advance_pc:
      m->row.address += sprof_cursor_uleb(in) * h->instruction_size;
      break;
    case DW_LNS_advance_line:
      m->row.line += (uint32_t)sprof_read_signed(in);
      break;
    case DW_LNS_set_file:
      m->row.file = (uint32_t)sprof_cursor_uleb(in);
      break;
    case DW_LNS_const_add_pc:
      m->row.address += m->address_steps[255];
      break;
    case DW_LNS_fixed_advance_pc:
      m->row.address += sprof_read_fixed(in, 2);
      break;
    default:
      for (unsigned left = h->operand_counts[opcode - 1]; left; left--)
        sprof_cursor_uleb(in);
    }
  }
  return true;
}

sprof_error *sprof_line_table_read(sprof_line_table *table, sprof_span section, uint64_t offset) {
  sprof_line_table_clear(table);
  sprof_cursor in = cursor_of(section);
  machine m = {.header.line_range = 1, .table = table, .row = first_row};
  const header *h = &m.header;
  SPROF_TRY(read_header(&in, offset, &m.header));
  for (unsigned step = 0; h->opcode_base + step < 256; step++) {
    m.address_steps[h->opcode_base + step] = (uint16_t)(step / h->line_range * h->instruction_size);
    m.line_steps[h->opcode_base + step] = (uint32_t)(h->line_base + (int)(step % h->line_range));
  }
  in.at = h->program;
  if (!run_program(&m, &in) || !sprof_sort_pairs(table->sequences.items, table->sequences.count))
    sprof_cursor_fail_with(&in, sprof_no_memory());
  if (table->rows.count != m.sequence)
    sprof_cursor_fail(&in, "the line table ends in the middle of a sequence");
  return sprof_cursor_error(&in);
}

void sprof_line_table_clear(sprof_line_table *table) {
  table->rows.count = table->sequences.count = 0;
}

void sprof_line_table_free(sprof_line_table *table) {
  free(table->rows.items);
  free(table->sequences.items);
}

const sprof_line_row *sprof_line_table_find(const sprof_line_table *table, uint64_t address,
                                            uint64_t *resume) {
  size_t after = SPROF_COUNT_UP_TO(table->sequences.items, table->sequences.count, key, address);
  *resume = UINT64_MAX;
  if (after == table->sequences.count)
    return NULL;
  uint64_t bounds = table->sequences.items[after].value;
  const sprof_line_row *rows = table->rows.items + (bounds >> 32);
  size_t before = SPROF_COUNT_UP_TO(rows, (uint32_t)bounds - (bounds >> 32), address, address);
  *resume = rows->address;
  return before ? &rows[before - 1] : NULL;
}

typedef struct file_list {
  sprof_cursor in;
  header header;
  const sprof_line_sections *sections;
  sprof_line_files folders;
} file_list;

static const char *read_path(file_list *list, uint64_t form) {
  if (form == DW_FORM_string)
    return sprof_read_string(&list->in);
  sprof_span texts = form == DW_FORM_strp ? list->sections->strings : list->sections->line_strings;
  uint64_t offset = sprof_read_fixed(&list->in, list->header.offset_size);
  if (offset < texts.size && memchr(texts.data + offset, 0, texts.size - offset))
    return (const char *)texts.data + offset;
  sprof_cursor_fail(&list->in, "a file's name lies outside the section of strings");
  return "";
}

static const char *folder_at(file_list *list, uint64_t index) {
  if (index < list->folders.count)
    return list->folders.items[index].name;
  sprof_cursor_fail(&list->in, "a file is in folder %" PRIu64 " of %zu", index,
                    list->folders.count);
  return "";
}

static void read_field(file_list *list, uint64_t content, uint64_t form, sprof_line_file *file) {
  static const uint8_t sizes[] = {
      [DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4, [DW_FORM_data8] = 8};
  sprof_cursor *in = &list->in;
  if (form == DW_FORM_string || form == DW_FORM_strp || form == DW_FORM_line_strp) {
    const char *text = read_path(list, form);
    if (content == DW_LNCT_path)
      file->name = text;
  } else if (form == DW_FORM_udata || (form < sizeof sizes && sizes[form])) {
    uint64_t number =
        form == DW_FORM_udata ? sprof_cursor_uleb(in) : sprof_read_fixed(in, sizes[form]);
    if (content == DW_LNCT_directory_index)
      file->folder = folder_at(list, number);
  } else if (form == DW_FORM_data16) {
    const uint8_t *bytes = sprof_cursor_bytes(in, 16);
    if (content == DW_LNCT_MD5)
      file->md5 = bytes;
  } else if (form == DW_FORM_block) {
    sprof_cursor_bytes(in, sprof_cursor_uleb(in));
  } else {
    sprof_cursor_fail(in, "the list of files has a field of the unknown form 0x%" PRIx64, form);
  }
}

static void add_file(file_list *list, sprof_line_files *files, sprof_line_file file) {
  if (!SPROF_PUSH(*files, file))
    sprof_cursor_fail_with(&list->in, sprof_no_memory());
}

/* DWARF 5 describes the fields, and then gives the entries. */
static void read_described_list(file_list *list, sprof_line_files *files) {
  sprof_cursor *in = &list->in;
  uint64_t fields[UINT8_MAX][2];
  uint8_t field_count = sprof_read_byte(in);
  for (unsigned i = 0; i < field_count; i++) {
    fields[i][0] = sprof_cursor_uleb(in);
    fields[i][1] = sprof_cursor_uleb(in);
  }
  for (uint32_t left = sprof_cursor_count(in, 1); left && !in->error; left--) {
    sprof_line_file file = {"", "", NULL};
    for (unsigned i = 0; i < field_count; i++)
      read_field(list, fields[i][0], fields[i][1], &file);
    add_file(list, files, file);
  }
}

/* Before that, both lists count from 1 and end with an empty name. */
static void read_plain_lists(file_list *list, sprof_line_files *files) {
  sprof_cursor *in = &list->in;
  add_file(list, &list->folders, (sprof_line_file){.name = ""});
  for (const char *name; *(name = sprof_read_string(in));)
    add_file(list, &list->folders, (sprof_line_file){.name = name});
  add_file(list, files, (sprof_line_file){0});
  for (const char *name; *(name = sprof_read_string(in));) {
    add_file(list, files, (sprof_line_file){name, folder_at(list, sprof_cursor_uleb(in)), NULL});
    sprof_cursor_uleb(in); /* its time */
    sprof_cursor_uleb(in); /* its size */
  }
}

sprof_error *sprof_line_files_read(sprof_line_files *files, const sprof_line_sections *sections,
                                   uint64_t offset) {
  files->count = 0;
  file_list list = {.in = cursor_of(sections->tables), .sections = sections};
  SPROF_TRY(read_header(&list.in, offset, &list.header));
  if (list.header.version >= 5) {
    read_described_list(&list, &list.folders);
    /* Folder 0 is the compiler's own, which the unit names too. */
    if (list.folders.count)
      list.folders.items[0].name = "";
    read_described_list(&list, files);
  } else {
    read_plain_lists(&list, files);
  }
  free(list.folders.items);
  return sprof_cursor_error(&list.in);
}
