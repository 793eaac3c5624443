/* A binary's pseudo probes. The input is .pseudo_probe_desc, MARK, and .pseudo_probe. */
#include "debuginfo/probes.h"

#include <assert.h>
#include <stdlib.h>

#define MARK "RECORDS"

static void check(const sprof_probes *probes) {
  for (size_t i = 0; i < probes->records.count; i++) {
    sprof_probe_record record = probes->records.items[i];
    assert(record.name != SPROF_NONE && record.top <= i);
    assert(record.parent == SPROF_NONE
               ? !record.depth
               : record.parent < i &&
                     record.depth == probes->records.items[record.parent].depth + 1);
    for (uint32_t j = 0; j < record.probe_count; j++)
      assert(probes->in_file_order.items[record.first_probe + j].record == i);
  }
  for (size_t i = 0; i < probes->in_file_order.count; i++) {
    sprof_probe probe = probes->in_file_order.items[i];
    assert(sprof_probes_from(probes, probe.address)->address == probe.address);
    assert(probe.type == SPROF_PROBE_BLOCK || sprof_probes_call_at(probes, probe.address));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const uint8_t *mark = memmem(bytes, size, MARK, strlen(MARK));
  if (!mark)
    return -1;
  size_t described = (size_t)(mark - bytes), count = 0;
  /* Any eight bytes of the descriptors are the GUID of a function that ran. */
  sprof_pair *guids = calloc(described + 1, sizeof *guids);
  for (; guids && count + 8 <= described; count++)
    guids[count] = (sprof_pair){sprof_load64(bytes + count), 0x1000 + count};
  if (!guids || !sprof_sort_pairs(guids, count))
    abort();

  sprof_probe_source source = {.records = {mark + strlen(MARK), size - described - strlen(MARK)},
                               .descriptors = {bytes, described},
                               .functions = guids,
                               .function_count = count,
                               .symbols = guids,
                               .symbol_count = count};
  sprof_probes probes = {0};
  sprof_string_set names = {0};
  sprof_error *error = sprof_probes_read(&probes, &source, &names);
  if (!error)
    check(&probes);
  sprof_error_free(error);
  sprof_probes_free(&probes);
  sprof_string_set_free(&names);
  free(guids);
  return 0;
}
