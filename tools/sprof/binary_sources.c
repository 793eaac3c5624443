/* Reading a binary's DWARF through the add-on. */
#include "binary_sources.h"

#include "addon.h"

#include <sys/stat.h>

sprof_error *binary_sources_open(binary_settings binary, const sprof_profile *profile,
                                 binary_sources *out) {
  *out = (binary_sources){0};
  if (!binary.path)
    return binary.debug_path || binary.roots.count
               ? cli_error(SPROF_ERROR_ARGUMENT, "%s needs --binary",
                           binary.debug_path ? "--debug-binary" : "--source-root")
               : NULL;
  bool by_probe = profile && sprof_profile_flags(profile) & SPROF_PROFILE_PROBE;
  sprof_source_map_options options = {.size = sizeof options,
                                      .debug_path = binary.debug_path,
                                      .flags = by_probe ? SPROF_SOURCE_MAP_BY_PROBE : 0};
  sprof_error *error = addon_load("debuginfo", "read a binary's DWARF");
  if (!error)
    error = ADDON(sprof_source_map_open)(binary.path, &options, cli_host(), &out->map);
  if (!error)
    out->sources = ADDON(sprof_source_map_sources)(out->map);
  return error;
}

void binary_sources_close(binary_sources *binary) {
  if (binary->map)
    ADDON(sprof_source_map_free)(binary->map);
}

sprof_annotate_options annotate_options(binary_settings binary) {
  struct stat status;
  return (sprof_annotate_options){.size = sizeof(sprof_annotate_options),
                                  .host = cli_host(),
                                  .roots = binary.roots.items,
                                  .root_count = binary.roots.count,
                                  .build_time = stat(binary.path, &status) ? 0 : status.st_mtime};
}

const char *text_state_word(uint32_t state) {
  static const char *const words[] = {[SPROF_TEXT_SAME] = "same",
                                      [SPROF_TEXT_UNCHECKED] = "unchecked",
                                      [SPROF_TEXT_NEWER] = "newer",
                                      [SPROF_TEXT_CHANGED] = "changed",
                                      [SPROF_TEXT_MISSING] = "missing"};
  return words[state];
}
