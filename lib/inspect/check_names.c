/* Names and flags that keep the compiler from finding a function's samples. */
#include "inspect/check.h"

#include <inttypes.h>

/* The names with some trait. */
typedef struct tally {
  uint64_t count;
  sprof_name first;
} tally;

static void count_if(tally *found, bool holds, sprof_name name) {
  if (holds && !found->count++)
    found->first = name;
}

static void report(sprof_check *check, uint32_t severity, const sprof_section *section, tally found,
                   const char *what, const char *consequence) {
  if (found.count)
    sprof_check_say(check, severity, section, "%s (%" PRIu64 ", such as %s): %s", what, found.count,
                    sprof_label_of(found.first).text, consequence);
}

static bool has_uniq_suffix(sprof_name name) {
  static const char suffix[] = ".__uniq.";
  return name.text && memmem(name.text, name.size, suffix, sizeof suffix - 1);
}

/* The table as it is stored, since the loader makes good what it can. */
static void check_name_table(sprof_check *check, const sprof_profile *profile) {
  const sprof_stored_names *table = &check->inspector->names;
  const sprof_section *section = table->section;
  tally decimal = {0};
  tally uniq = {0};
  tally bracketed = {0};
  for (size_t i = 0; i < table->names.count; i++) {
    sprof_name name = table->names.items[i];
    uint64_t guid;
    count_if(&decimal, name.text && sprof_name_spells_guid(name, &guid), name);
    count_if(&uniq, has_uniq_suffix(name), name);
    count_if(&bracketed, name.size && name.text[0] == '[', name);
  }
  report(check, SPROF_FINDING_WARNING, section, decimal, "decimal GUIDs are stored as strings",
         "the compiler matches no function to them; rewrite the file with sprof convert");
  if (check->inspector->info.format != SPROF_FORMAT_EXTBINARY)
    return;
  if (!(section->flags & SPROF_NAMES_UNIQ))
    report(check, SPROF_FINDING_FAULT, section, uniq,
           "the uniq flag is not set, but names have the .__uniq. suffix",
           "the compiler would cut the suffix and miss them; rewrite the file with sprof convert");
  else if (!uniq.count && !check->is_slice && !(profile->flags & SPROF_PROFILE_MD5))
    sprof_check_say(check, SPROF_FINDING_WARNING, section,
                    "the uniq flag is set, but no name has the .__uniq. suffix, so the compiler "
                    "would miss each function that has one");
  if (section->flags & SPROF_NAMES_FIXED && !(section->flags & SPROF_NAMES_MD5))
    sprof_check_say(check, SPROF_FINDING_FAULT, section, "the fixlenmd5 flag is set without md5");
  if (sprof_profile_has_contexts(profile) && !check->inspector->contexts.section)
    report(check, SPROF_FINDING_WARNING, section, bracketed, "contexts are stored as strings",
           "only LLVM 13 reads that dialect; rewrite the file with sprof convert");
}

static void check_functions(sprof_check *check, const sprof_profile *profile) {
  tally suffixed = {0};
  for (uint32_t i = 0; i < profile->entry_count; i++) {
    sprof_name name = sprof_profile_function_name(profile, i);
    count_if(&suffixed, sprof_name_canonical(name, SPROF_POLICY_SELECTED, true).size != name.size,
             name);
  }
  report(check, SPROF_FINDING_WARNING, NULL, suffixed,
         "functions are named with a .llvm. or .part. suffix",
         "the compiler looks them up without it; use sprof merge --strip-suffixes");
}

/* The compiler takes a context's continuations from the entries that follow it. */
static void check_context_flags(sprof_check *check, const sprof_profile *profile) {
  const sprof_inspector *inspector = check->inspector;
  const sprof_section *offsets = sprof_inspector_find(inspector, SPROF_SECTION_OFFSETS);
  if (sprof_profile_has_contexts(profile) && inspector->contexts.section && offsets &&
      !(offsets->flags & SPROF_OFFSETS_ORDERED))
    sprof_check_say(check, SPROF_FINDING_WARNING, offsets,
                    "the offset table of a context-sensitive profile lacks the ordered flag, so "
                    "the compiler may miss contexts; rewrite the file with sprof convert");
}

void sprof_check_names(sprof_check *check, const sprof_profile *profile) {
  if (check->inspector->names.section)
    check_name_table(check, profile);
  check_context_flags(check, profile);
  check_functions(check, profile);
}
