/* Inlined copies and hot lines as a table. */
#include "show/show.h"

#include "format/context_text.h"

#include <inttypes.h>
#include <stdlib.h>

static double percent(uint64_t part, uint64_t whole) {
  return whole ? 100 * (double)part / (double)whole : 0;
}

static void put_title(sprof_buffer *text, const sprof_places *places, bool has_contexts) {
  static const char *const things[2][2] = {{"inlined copies", "inlined copy"},
                                           {"sampled lines", "sampled line"}};
  sprof_put_format(text, "%" PRIu64 " %s in %" PRIu64 " %s%s: %" PRIu64 " samples, %.3f%% of all\n",
                   places->count, things[places->of_lines][places->count == 1], places->host_count,
                   has_contexts ? "context" : "function", places->host_count == 1 ? "" : "s",
                   places->samples, percent(places->samples, places->all_samples));
  if (places->own_samples)
    sprof_put_format(text, "as a function of its own: %" PRIu64 " samples\n", places->own_samples);
}

/* As sprof_put_frame() would, but with offsets that may be negative. */
static void put_path(sprof_buffer *text, const sprof_place_path *path, bool ends_in_line,
                     uint32_t flags) {
  for (size_t i = 0; i < path->count; i++) {
    sprof_location site = path->items[i].site;
    sprof_put_text(text, i ? SPROF_FRAME_SEPARATOR : "");
    sprof_put_name(text, path->items[i].name);
    if (i + 1 == path->count && !ends_in_line)
      break;
    int64_t offset = sprof_location_offset(site, flags);
    sprof_put_text(text, offset < 0 ? ":-" : ":");
    sprof_put_location(text, (sprof_location){(uint32_t)imaxabs(offset), site.discriminator});
  }
}

sprof_error *sprof_show_places_text(const sprof_profile *profile, const sprof_places *places,
                                    sprof_output *output) {
  sprof_buffer text = {0};
  sprof_place_path path = {0};
  sprof_error *error = NULL;
  put_title(&text, places, sprof_profile_has_contexts(profile));
  if (places->count)
    sprof_put_format(&text, "\n%12s  %8s  place\n", "samples", "share");
  for (size_t i = 0; !error && i < places->rows.count; i++) {
    uint64_t samples = ~places->rows.items[i].key;
    text.failed |= !sprof_places_path(places, profile, i, &path);
    sprof_put_format(&text, "%12" PRIu64 "  %7.3f%%  ", samples,
                     percent(samples, places->all_samples));
    put_path(&text, &path, places->of_lines, profile->flags);
    sprof_put_byte(&text, '\n');
    error = sprof_show_spill(&text, output);
  }
  if (places->count > places->rows.count)
    sprof_put_format(&text, "and %" PRIu64 " more\n", places->count - places->rows.count);
  free(path.items);
  return sprof_show_finish(&text, error, output);
}
