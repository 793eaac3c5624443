/* MD5 of many names at once against libmd, at every instruction set that this processor has. */
#include "generate.h"
#include "testing.h"

#include "base/simd/cpu.h"
#include "canon/md5_lanes.h"
#include "canon/names.h"

static void many_lanes_of_md5_equal_one(void **state) {
  (void)state;
  enum { LONGEST = 300 };
  uint64_t seed = 3;
  sprof_string_set set = {0};
  for (size_t size = 0; size < LONGEST; size++) {
    uint8_t text[LONGEST];
    for (size_t i = 0; i < size; i++)
      text[i] = (uint8_t)(1 + random_below(&seed, 255));
    sprof_name_key key;
    sprof_string_set_append(&set, (sprof_span){text, size});
    sprof_string_set_append(&set, sprof_name_to_span((sprof_name){.guid = seed}, &key));
  }
  sprof_strings names = sprof_string_set_view(&set);
  for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
    uint64_t guids[2 * LONGEST] = {0};
    sprof_md5_guids(level, &names, 0, names.count, guids);
    for (uint32_t id = 0; id < names.count; id++)
      assert_int_equal(guids[id], sprof_name_guid(sprof_names_at(&names, id)));
  }
  sprof_string_set_free(&set);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(many_lanes_of_md5_equal_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
