/* Finding renamed functions by who calls them and what they call. The calls only propose a new
 * name: the old function's records must also fit the new one's code. */
#include "match/renames.h"

enum {
  MAX_ROUNDS = 8,      /* each finds one more link of a chain of renamed callers */
  MAX_CANDIDATES = 16, /* a call that proposes more new names than this tells nothing */
  MIN_FIT_PERCENT = 80,
  MIN_RECORDS = 3, /* that must fit, where the place of the call is no evidence */
  MIN_CALLS = 2    /* that must be the same, where no caller is */
};

static bool is_open(const sprof_renames *renames, uint32_t id) {
  return id != SPROF_NONE && sprof_rename_is_open(&renames->items[id]);
}

static bool is_candidate(const sprof_renames *renames, uint32_t function) {
  return sprof_code_flags(renames->code, function) & SPROF_CODE_HAS_SITES &&
         renames->is_new[function];
}

typedef struct evidence {
  size_t records;
  size_t calls;
} evidence;

static bool is_borne_out(const sprof_renames *renames, uint32_t id, uint32_t function,
                         evidence needed) {
  const sprof_code *code = renames->code;
  size_t count = 0;
  evidence found = {0};
  sprof_site_run records = sprof_sites_of(&renames->records, id);
  for (const sprof_pair *record = records.at; record != records.end; record++) {
    sprof_location location = sprof_site_location(record);
    if (!location.line || sprof_is_above_function(location.line))
      continue;
    uint32_t callee = sprof_successor(renames, sprof_site_callee(record));
    count++;
    found.calls += sprof_code_calls_at(code, function, location, callee);
    found.records += callee == SPROF_NONE ? sprof_code_at(code, function, location) != SPROF_NONE
                                          : sprof_code_may_call(code, function, location, callee);
  }
  return found.records >= needed.records && found.calls >= needed.calls &&
         found.records * 100 >= count * MIN_FIT_PERCENT;
}

/* Proposes for `id` each candidate among the low words of the run's values. */
static void propose(const sprof_renames *renames, uint32_t id, sprof_site_run run,
                    sprof_sites *proposals) {
  for (bool is_few = run.end - run.at <= MAX_CANDIDATES; is_few && run.at != run.end; run.at++)
    if (is_candidate(renames, (uint32_t)run.at->value))
      sprof_sites_add(proposals, id, (uint32_t)run.at->value);
}

static uint64_t call_key(const sprof_pair *site, uint32_t callee) {
  return sprof_site_key(callee, (sprof_location){sprof_site_location(site).line, 0});
}

/* Each way makes an index of the program's calls, and looks the profile's calls up in it. */
typedef enum way { SAME_SITE, SAME_CALLS, SAME_CALLER, WAY_COUNT } way;

static sprof_error *index_calls(const sprof_renames *renames, way by, sprof_sites *index) {
  const sprof_sites *sites = &renames->code->sites;
  for (size_t i = 0; i < sites->pairs.count; i++) {
    const sprof_pair *site = &sites->pairs.items[i];
    uint32_t caller = sprof_site_function(site), callee = sprof_site_callee(site);
    if (by == SAME_CALLS && callee != SPROF_NONE && is_candidate(renames, caller))
      sprof_sites_add(index, call_key(site, callee), caller);
    else if (by != SAME_CALLS && is_candidate(renames, callee))
      sprof_sites_add(index, by == SAME_SITE ? call_key(site, caller) : caller, callee);
  }
  return sprof_sites_sort(index);
}

static sprof_error *gather_proposals(const sprof_renames *renames, way by, sprof_sites *out) {
  sprof_sites index = {0};
  sprof_error *error = index_calls(renames, by, &index);
  for (size_t i = 0; !error && i < renames->records.pairs.count; i++) {
    const sprof_pair *record = &renames->records.pairs.items[i];
    uint32_t caller = sprof_site_function(record), callee = sprof_site_callee(record);
    uint32_t old = by == SAME_CALLS ? caller : callee;
    uint32_t known = sprof_successor(renames, by == SAME_CALLS ? callee : caller);
    uint64_t key = by == SAME_CALLER ? known : call_key(record, known);
    if (is_open(renames, old) && known != SPROF_NONE)
      propose(renames, old, sprof_sites_between(&index, key, key), out);
  }
  sprof_sites_free(&index);
  return error ? error : sprof_sites_sort(out);
}

static sprof_error *try_way(sprof_renames *renames, way by, size_t *count) {
  static const evidence needed[] = {[SAME_SITE] = {1, 0},
                                    [SAME_CALLS] = {MIN_RECORDS, MIN_CALLS},
                                    [SAME_CALLER] = {MIN_RECORDS, 0}};
  sprof_sites pairs = {0};
  sprof_error *error = gather_proposals(renames, by, &pairs);
  if (error) {
    sprof_sites_free(&pairs);
    return error;
  }
  size_t kept = 0;
  for (size_t i = 0; i < pairs.pairs.count; i++) {
    sprof_pair pair = pairs.pairs.items[i];
    if (is_borne_out(renames, (uint32_t)pair.key, (uint32_t)pair.value, needed[by]))
      pairs.pairs.items[kept++] = pair;
  }
  pairs.pairs.count = kept;
  return sprof_renames_settle(renames, &pairs, "the calls show it", count);
}

sprof_error *sprof_renames_by_calls(sprof_renames *renames) {
  SPROF_TRY(sprof_code_read_sites(renames->code));
  size_t count = 1;
  for (int round = 0; count && round < MAX_ROUNDS; round++) {
    count = 0;
    for (way by = 0; by < WAY_COUNT; by++)
      SPROF_TRY(try_way(renames, by, &count));
  }
  return NULL;
}
