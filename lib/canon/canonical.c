/* The suffixes that the compiler cuts from a name before it looks the name up. */
#include "base/parallel.h"
#include "canon/names.h"

#include <stdatomic.h>

static const char uniq_suffix[] = ".__uniq.";

sprof_name sprof_name_of(const char *text) {
  return (sprof_name){text, text ? strlen(text) : 0, 0};
}

/* `suffix` begins and ends with a dot. It is cut only if its second dot is the name's last. */
static size_t cut(const char *text, size_t size, const char *suffix) {
  const char *last_dot = memrchr(text, '.', size);
  size_t length = strlen(suffix);
  size_t end = last_dot ? (size_t)(last_dot - text) + 1 : 0;
  return end >= length && memcmp(text + end - length, suffix, length) == 0 ? end - length : size;
}

sprof_name sprof_name_canonical(sprof_name name, uint32_t policy, bool keep_uniq) {
  const char *dot = name.text ? memchr(name.text, '.', name.size) : NULL;
  if (dot && policy == SPROF_POLICY_ALL) {
    name.size = (size_t)(dot - name.text);
  } else if (dot && policy == SPROF_POLICY_SELECTED) {
    name.size = cut(name.text, cut(name.text, name.size, ".llvm."), ".part.");
    if (!keep_uniq)
      name.size = cut(name.text, name.size, uniq_suffix);
  }
  return name;
}

/* Dots are rare, so looking for them beats a general search. */
static bool has_uniq(const uint8_t *at, const uint8_t *end) {
  const size_t length = sizeof uniq_suffix - 1;
  for (; (at = memchr(at, '.', (size_t)(end - at))) && (size_t)(end - at) >= length; at++)
    if (memcmp(at, uniq_suffix, length) == 0)
      return true;
  return false;
}

bool sprof_span_has_uniq(sprof_span stored) {
  return has_uniq(stored.data, stored.data + stored.size) && !sprof_span_is_guid(stored);
}

typedef struct search {
  const sprof_strings *names;
  atomic_bool found;
} search;

/* Names that lie end to end are first searched as one. */
static sprof_error *search_range(void *context, size_t first, size_t end) {
  search *self = context;
  const sprof_strings *names = self->names;
  if (atomic_load(&self->found) ||
      (sprof_strings_are_packed(names) &&
       !has_uniq(names->bytes + names->starts[first], names->bytes + names->starts[end])))
    return NULL;
  for (size_t id = first; id < end; id++)
    if (sprof_span_has_uniq(sprof_strings_at(names, (uint32_t)id))) {
      atomic_store(&self->found, true);
      break;
    }
  return NULL;
}

bool sprof_names_have_uniq(const sprof_strings *names, uint32_t threads) {
  enum { GRAIN = 1 << 15 };
  search self = {names, false};
  (void)sprof_parallel_ranges(threads, names->count, GRAIN, search_range, &self);
  return atomic_load(&self.found);
}
