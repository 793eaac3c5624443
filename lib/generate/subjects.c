/* The sink of the readers. */
#include "generate/subjects.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct sprof_hits {
  uint64_t samples[2];
  uint64_t serial; /* of the last sample that was counted */
} hits;

void sprof_subjects_free(sprof_subjects *subjects) {
  for (size_t i = 0; i < subjects->all.count; i++)
    sprof_subject_free(subjects->all.items[i]);
  for (size_t i = 0; i < SPROF_COUNT_OF(subjects->census); i++)
    free(subjects->census[i].hits.items);
  free((void *)subjects->all.items);
  free(subjects->real_path);
  free(subjects->by_key.items);
  sprof_string_set_free(&subjects->keys);
}

/* Appends a subject, or is NULL without memory. */
static sprof_subject *add_subject(sprof_subjects *self, const char *path) {
  for (uint32_t i = 0; i < sprof_host_threads(self->host); i++)
    if (!SPROF_PUSH(self->census[i].hits, (hits){0}))
      return NULL;
  sprof_subject *subject = sprof_subject_new(path, self->settings, self->host);
  if (subject && SPROF_PUSH(self->all, subject))
    return subject;
  sprof_subject_free(subject);
  return NULL;
}

sprof_error *sprof_subjects_name(sprof_subjects *subjects, const char *path) {
  subjects->is_named = true;
  if (!(subjects->real_path = realpath(path, NULL)))
    return sprof_fail_errno(path, "open");
  return add_subject(subjects, path) ? NULL : sprof_no_memory();
}

static bool is_kernel(const char *path) {
  return strncmp(path, SPROF_KERNEL_PATH, strlen(SPROF_KERNEL_PATH)) == 0;
}

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static bool has_base_name(const char *mapped, const char *path) {
  size_t size = strlen(base_name(path));
  mapped = base_name(mapped);
  return strncmp(mapped, base_name(path), size) == 0 &&
         (!mapped[size] || strcmp(mapped + size, " (deleted)") == 0);
}

/* Whether a mapped file goes by the name of the named binary. */
static bool is_namesake(const sprof_subjects *self, const char *path) {
  if (self->settings->kernel || is_kernel(path))
    return self->settings->kernel && is_kernel(path);
  return has_base_name(path, self->all.items[0]->facts.path) ||
         has_base_name(path, self->real_path);
}

static bool builds_differ(const sprof_subjects *self, sprof_build_id a, sprof_build_id b) {
  return !self->settings->ignore_build_id && sprof_build_id_is_known(a) &&
         sprof_build_id_is_known(b) && !sprof_build_id_equal(a, b);
}

typedef struct id_text {
  char text[(2 * sizeof(sprof_build_id)) + 1];
} id_text;

static id_text text_of(sprof_build_id id) {
  id_text out;
  size_t size = sizeof id.bytes;
  while (size > 8 && !sprof_load32(id.bytes + size - 4))
    size -= 4;
  for (size_t i = 0; i < size; i++)
    snprintf(out.text + (2 * i), 3, "%02x", id.bytes[i]);
  return out;
}

static sprof_error *wrong_build(const sprof_subject *subject, sprof_build_id recorded) {
  return sprof_error_in_file(
      sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                 "is not the build that was recorded: its build id is %s, and the recording has "
                 "%s; if the code is the same, add --ignore-build-id",
                 text_of(subject->build_id).text, text_of(recorded).text),
      subject->facts.path);
}

/* The link-time address of a mapping's start, or SPROF_NO_ADDRESS. */
static uint64_t linked_start(const sprof_binary *binary, const sprof_mapped_file *file) {
  if (is_kernel(file->path)) {
    uint64_t symbol = sprof_binary_symbol(binary, file->path + strlen(SPROF_KERNEL_PATH));
    return file->path[strlen(SPROF_KERNEL_PATH)] && symbol != SPROF_NO_ADDRESS ? symbol
                                                                               : binary->base;
  }
  if (file->offset < binary->base_offset && file->size > binary->base_offset - file->offset)
    return binary->base - (binary->base_offset - file->offset);
  return sprof_binary_address_of_offset(binary, file->offset);
}

static sprof_mapping place(const sprof_subjects *self, uint32_t index,
                           const sprof_mapped_file *file) {
  const sprof_binary *binary = self->all.items[index]->binary;
  if (!binary)
    return (sprof_mapping){file->start, (uint32_t)sprof_min(file->size, UINT32_MAX), 0, index};
  uint64_t linked = linked_start(binary, file);
  return (sprof_mapping){file->start - linked + binary->code.start, (uint32_t)binary->code.size, 0,
                         linked == SPROF_NO_ADDRESS ? SPROF_NONE : index};
}

static sprof_error *map_named(void *context, const sprof_mapped_file *file, sprof_mapping *out) {
  sprof_subjects *self = context;
  sprof_build_id own = self->all.items[0]->build_id;
  out->binary = SPROF_NONE;
  if (!sprof_build_id_is_known(own) || !sprof_build_id_equal(own, file->build_id)) {
    if (!is_namesake(self, file->path))
      return NULL;
    if (builds_differ(self, own, file->build_id)) {
      self->other_build = file->build_id;
      return NULL;
    }
  }
  *out = place(self, 0, file);
  self->is_mapped |= out->binary != SPROF_NONE;
  return NULL;
}

static sprof_error *verify_named(void *context, const char *path, sprof_build_id id) {
  const sprof_subjects *self = context;
  const sprof_subject *subject = self->all.items[0];
  return is_namesake(self, path) && builds_differ(self, subject->build_id, id)
             ? wrong_build(subject, id)
             : NULL;
}

static sprof_error *open_mapped(const sprof_subjects *self, sprof_subject *subject,
                                sprof_build_id recorded) {
  const char *path = subject->facts.path;
  if (is_kernel(path))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "is the kernel; use --kernel --binary=vmlinux");
  /* As in [vdso] and //anon. A pprof profile may have the relative path that pprof was given. */
  if (!path[0] || path[0] == '[' || strncmp(path, "//", 2) == 0)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "is code that comes from no file");
  SPROF_TRY(sprof_subject_open(subject, NULL, NULL));
  return builds_differ(self, subject->build_id, recorded) ? wrong_build(subject, recorded)
                                                          : sprof_subject_check_debug_info(subject);
}

/* The earlier subject that the last one is a copy of, or else the last. */
static uint32_t unite_last(sprof_subjects *self) {
  sprof_subject *last = self->all.items[self->all.count - 1];
  for (uint32_t i = 0; last->binary && i + 1 < self->all.count; i++) {
    const sprof_subject *other = self->all.items[i];
    if (other->binary && sprof_build_id_equal(other->build_id, last->build_id) &&
        (sprof_build_id_is_known(last->build_id) || !strcmp(other->facts.path, last->facts.path))) {
      sprof_subject_free(last);
      self->all.count--;
      return i;
    }
  }
  return (uint32_t)self->all.count - 1;
}

static sprof_error *map_any(void *context, const sprof_mapped_file *file, sprof_mapping *out) {
  sprof_subjects *self = context;
  sprof_buffer text = {0};
  sprof_put(&text, &file->build_id, sizeof file->build_id);
  sprof_put_text(&text, file->path);
  uint32_t key =
      text.failed ? SPROF_NONE : sprof_string_set_intern(&self->keys, sprof_buffer_span(&text));
  sprof_buffer_free(&text);
  if (key == SPROF_NONE || !SPROF_RESERVE(self->by_key, 1U))
    return sprof_no_memory();
  if (key == self->by_key.count) {
    sprof_subject *subject = add_subject(self, file->path);
    sprof_error *reason = subject ? open_mapped(self, subject, file->build_id) : sprof_no_memory();
    if (reason)
      SPROF_TRY(sprof_subject_skip(subject, reason));
    self->by_key.items[self->by_key.count++] = unite_last(self);
  }
  sprof_subject *subject = self->all.items[self->by_key.items[key]];
  sprof_error *reason =
      subject->binary && file->has_stacks ? sprof_subject_load_functions(subject) : NULL;
  if (reason)
    SPROF_TRY(sprof_subject_skip(subject, reason));
  *out = place(self, self->by_key.items[key], file);
  return NULL;
}

static sprof_error *verify_any(void *context, const char *path, sprof_build_id id) {
  const sprof_subjects *self = context;
  for (size_t i = 0; i < self->all.count; i++) {
    sprof_subject *subject = self->all.items[i];
    if (subject->binary && strcmp(subject->facts.path, path) == 0 &&
        builds_differ(self, subject->build_id, id))
      SPROF_TRY(sprof_subject_skip(subject, wrong_build(subject, id)));
  }
  return NULL;
}

/* Gives a sample to the subject that holds one of its addresses, unless that has had it. */
SPROF_INLINE sprof_fate offer(sprof_subjects *self, uint32_t worker, sprof_layout layout,
                              const sprof_sample *sample, uint64_t address) {
  const sprof_mapping *mapping = sprof_layout_find(layout, address);
  sprof_census *census = &self->census[worker];
  if (!mapping || census->hits.items[mapping->binary].serial == census->serial)
    return SPROF_FATE_ELSEWHERE;
  hits *own = &census->hits.items[mapping->binary];
  own->serial = census->serial;
  own->samples[sample->branch_count > 0] += sample->weight;
  sprof_subject *subject = self->all.items[mapping->binary];
  sprof_tally **tally = &subject->tallies[worker];
  if (!subject->binary)
    return SPROF_FATE_ELSEWHERE;
  if (!*tally && !(*tally = sprof_tally_start(subject->binary, mapping->binary,
                                              self->settings->ignore_stacks)))
    return SPROF_FATE_NO_MEMORY;
  return sprof_tally_sample(*tally, layout, sample);
}

static sprof_fate offer_all(sprof_subjects *self, uint32_t worker, sprof_layout layout,
                            const sprof_sample *sample) {
  if (!sample->branch_count)
    return offer(self, worker, layout, sample, sample->address);
  sprof_fate fate = SPROF_FATE_ELSEWHERE;
  for (size_t i = 0; layout.count && i < 2 * sample->branch_count; i++) {
    uint64_t address = sprof_load64(sample->branches + (i / 2 * SPROF_BRANCH_SIZE) + (i % 2 * 8));
    fate = (sprof_fate)sprof_max(fate, offer(self, worker, layout, sample, address));
    if (fate != SPROF_FATE_ELSEWHERE && self->is_named)
      break;
  }
  return fate;
}

static bool count_sample(void *context, uint32_t worker, const sprof_sample *sample) {
  sprof_subjects *self = context;
  sprof_census *census = &self->census[worker];
  census->serial++;
  sprof_fate fate = offer_all(self, worker, sample->layout, sample);
  if (fate == SPROF_FATE_ELSEWHERE)
    fate = offer_all(self, worker, sample->kernel, sample);
  if (fate == SPROF_FATE_NO_MEMORY)
    return false;
  census->fates[sample->branch_count > 0][fate] += sample->weight;
  return true;
}

sprof_sink sprof_subjects_begin(sprof_subjects *subjects) {
  subjects->is_mapped = false;
  subjects->other_build = (sprof_build_id){0};
  sprof_sink sink = {map_any,
                     verify_any,
                     count_sample,
                     subjects,
                     subjects->host,
                     subjects->settings->pid,
                     {.binary = SPROF_NONE},
                     &subjects->unread};
  if (subjects->is_named) {
    const sprof_code *code = &subjects->all.items[0]->binary->code;
    sink.map = map_named;
    sink.verify = verify_named;
    sink.unmoved = (sprof_mapping){code->start, (uint32_t)code->size, 0, 0};
  }
  return sink;
}

sprof_error *sprof_subjects_end(sprof_subjects *subjects, const char *label, bool is_text) {
  if (!subjects->is_named)
    return NULL;
  const sprof_subject *subject = subjects->all.items[0];
  const char *name = base_name(subject->facts.path);
  sprof_error *warning = NULL;
  if (sprof_build_id_is_known(subjects->other_build)) {
    if (!subjects->is_mapped)
      return wrong_build(subject, subjects->other_build);
    warning = sprof_fail(SPROF_ERROR_LOSS, "another build of %s ran too, and is left out: %s", name,
                         text_of(subjects->other_build).text);
  } else if (subjects->is_mapped) {
    return NULL;
  } else if (subjects->settings->kernel) {
    return sprof_fail(SPROF_ERROR_INCOMPATIBLE, "does not say where the kernel lies: it has no "
                                                "mapping named " SPROF_KERNEL_PATH);
  } else if (!is_text) {
    warning = sprof_fail(SPROF_ERROR_LOSS, "no process maps a file with the name or build id of %s",
                         name);
  } else if (!subject->binary->file->fixed) {
    warning = sprof_fail(SPROF_ERROR_LOSS,
                         "has no mapping of %s, which is taken to lie at its link-time addresses; "
                         "give `perf script` --show-mmap-events",
                         name);
  }
  return warning ? sprof_warn(subjects->host, sprof_error_in_file(warning, label)) : NULL;
}

sprof_sample_totals sprof_subjects_total(sprof_subjects *subjects) {
  const uint32_t workers = sprof_host_threads(subjects->host);
  uint64_t fates[2][SPROF_FATE_NO_MEMORY] = {0}, all[2] = {0};
  for (uint32_t worker = 0; worker < workers; worker++) {
    for (size_t kind = 0; kind < 2; kind++) {
      for (size_t fate = 0; fate < SPROF_FATE_NO_MEMORY; fate++) {
        fates[kind][fate] += subjects->census[worker].fates[kind][fate];
        all[kind] += subjects->census[worker].fates[kind][fate];
      }
    }
  }
  size_t kind = all[1] || !all[0];
  for (size_t i = 0; i < subjects->all.count; i++) {
    subjects->all.items[i]->facts.samples = 0;
    for (uint32_t worker = 0; worker < workers; worker++)
      subjects->all.items[i]->facts.samples += subjects->census[worker].hits.items[i].samples[kind];
  }
  const sprof_unread *unread = &subjects->unread;
  return (sprof_sample_totals){.samples =
                                   all[0] + all[1] + unread->other_processes + unread->incomplete,
                               .other_processes = unread->other_processes,
                               .other_code = fates[kind][SPROF_FATE_ELSEWHERE],
                               .without_branches = unread->incomplete + (kind ? all[0] : 0),
                               .unreliable_stack = fates[kind][SPROF_FATE_UNRELIABLE],
                               .lost = unread->lost,
                               .timer = !kind};
}
