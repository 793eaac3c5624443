/* The repairs of a refresh, as text and as JSON. */
#include "refresh/report.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct report {
  const sprof_refresh *refresh;
  const ranking_settings *settings;
  uint64_t samples[2];
} report;

/* What is left as it was is still in the file, but the compiler may make nothing of it. */
static uint64_t carried_over(const report *self) {
  static const uint32_t unrepaired[] = {SPROF_REPAIR_AMBIGUOUS, SPROF_REPAIR_CHECKSUM,
                                        SPROF_REPAIR_UNPLACED, SPROF_REPAIR_ABSENT};
  uint64_t samples = self->samples[SPROF_NEW];
  for (size_t i = 0; i < sizeof unrepaired / sizeof *unrepaired; i++) {
    uint64_t part = sprof_refresh_total(self->refresh, unrepaired[i])->samples;
    samples -= part < samples ? part : samples;
  }
  return samples;
}

static void print_text(const report *self) {
  uint64_t all = self->samples[SPROF_OLD], carried = carried_over(self);
  printf("Samples: %.2f%% carried over (%" PRIu64 " of %" PRIu64 ")\n",
         all ? shown_percent(carried, all) : 100, carried, all);
  const sprof_repair_total *total;
  for (uint32_t kind = 0; (total = sprof_refresh_total(self->refresh, kind)); kind++)
    if (total->functions || kind <= SPROF_REPAIR_DROPPED)
      printf("  %-18s %6.2f%% in %" PRIu64 " function%s\n", sprof_repair_kind_name(kind),
             shown_percent(total->samples, all), total->functions,
             total->functions == 1 ? "" : "s");
  const sprof_repair *repair;
  size_t count = 0;
  for (; (repair = sprof_refresh_repair(self->refresh, count)); count++) {
    if (!ranking_lists(self->settings, count))
      continue;
    if (!count)
      printf("\n%12s %7s  %-18s  %s\n", "Samples", "Share", "Outcome", "Function");
    ranking_row row = {repair->name, repair->samples, sprof_repair_kind_name(repair->kind)};
    ranking_print_start(self->settings, &row, all);
    if (repair->kind == SPROF_REPAIR_RENAMED) {
      fputs(" -> ", stdout);
      ranking_print_name(self->settings, repair->new_name);
    }
    ranking_print_detail(self->settings, repair->detail);
  }
  ranking_print_end(self->settings, count);
}

static void put_report(json *out, const void *context) {
  const report *self = context;
  json_begin_object(out, NULL);
  json_begin_object(out, "samples");
  json_count(out, "total", self->samples[SPROF_OLD]);
  json_count(out, "kept", self->samples[SPROF_NEW]);
  json_count(out, "carried_over", carried_over(self));
  json_end_object(out);
  json_begin_object(out, "outcomes");
  const sprof_repair_total *total;
  for (uint32_t kind = 0; (total = sprof_refresh_total(self->refresh, kind)); kind++) {
    json_begin_object(out, sprof_repair_kind_name(kind));
    json_count(out, "functions", total->functions);
    json_count(out, "samples", total->samples);
    json_end_object(out);
  }
  json_end_object(out);
  json_begin_array(out, "functions");
  const sprof_repair *repair;
  for (size_t i = 0;
       ranking_lists(self->settings, i) && (repair = sprof_refresh_repair(self->refresh, i)); i++) {
    json_begin_object(out, NULL);
    ranking_put_name(out, self->settings, "name", "demangled", repair->name);
    json_count(out, "samples", repair->samples);
    json_text(out, "outcome", sprof_repair_kind_name(repair->kind));
    json_text(out, "detail", repair->detail);
    if (repair->kind == SPROF_REPAIR_RENAMED)
      ranking_put_name(out, self->settings, "new_name", "new_demangled", repair->new_name);
    json_end_object(out);
  }
  json_end_array(out);
  json_end_object(out);
}

sprof_error *print_refresh(const sprof_profile *old, const sprof_refresh *refresh,
                           const ranking_settings *settings) {
  report self = {refresh,
                 settings,
                 {sprof_profile_total_samples(old),
                  sprof_profile_total_samples(sprof_refresh_profile(refresh))}};
  if (settings && settings->json)
    return ranking_print_json(put_report, &self);
  if (settings)
    print_text(&self);
  else if (self.samples[SPROF_NEW] < self.samples[SPROF_OLD])
    cli_note("dropped %" PRIu64 " of %" PRIu64 " samples, whose lines the diff deletes",
             self.samples[SPROF_OLD] - self.samples[SPROF_NEW], self.samples[SPROF_OLD]);
  return NULL;
}
