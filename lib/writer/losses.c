/* Comparing what a profile has with what a format holds. */
#include "writer/losses.h"

#include "format/extbinary.h"

typedef struct report {
  const sprof_write_options *options;
  const char *label;
  sprof_error *error;
} report;

static void warn(report *self, sprof_error *warning) {
  if (self->error)
    sprof_error_free(warning);
  else
    self->error = sprof_warn(self->options->host, sprof_error_in_file(warning, self->label));
}

static void lose(report *self, bool lost, const char *what) {
  if (lost)
    warn(self, sprof_fail(SPROF_ERROR_LOSS, "%s cannot hold %s",
                          sprof_format_name(self->options->format), what));
}

static void ignore(report *self, uint32_t flags, const char *what) {
  if (self->options->flags & flags)
    warn(self, sprof_fail(SPROF_ERROR_UNSUPPORTED, "%s is ignored: only extbinary has it", what));
}

static void report_extbinary(report *self, const sprof_profile *profile) {
  uint32_t guids = sprof_names_guid_count(&profile->names);
  if (guids && guids < profile->names.count &&
      !(self->options->flags & (SPROF_WRITE_MD5 | SPROF_WRITE_MD5_ULEB)))
    warn(self, sprof_fail(SPROF_ERROR_LOSS,
                          "%u names are known only by GUID, so the other %u are stored as MD5 too",
                          guids, profile->names.count - guids));
  uint32_t hashed = sprof_names_guid_count(&profile->symbols);
  if (hashed)
    warn(self, sprof_fail(SPROF_ERROR_LOSS,
                          "%u of the symbol list's %u entries are dropped, because no released "
                          "LLVM reads GUIDs there; sprof convert --names-from=BINARY spells them",
                          hashed, profile->symbols.count));
}

/* Text has no flags: a reader takes it for pre-inlined if any frame should be inlined. */
static void report_preinlined(report *self, const sprof_profile *profile) {
  sprof_function function = {0};
  bool marked = false;
  for (uint32_t i = 0; i < profile->entry_count && !marked && !self->error; i++) {
    self->error = sprof_profile_decode(profile, i, &function);
    for (size_t k = 0; !self->error && k < function.frames.count; k++)
      marked |= (function.frames.items[k].attributes & SPROF_ATTRIBUTE_SHOULD_INLINE) != 0;
  }
  sprof_function_destroy(&function);
  lose(self, profile->entry_count && !marked,
       "the pre-inlined flag without a should-inline attribute");
}

static void report_plainer(report *self, const sprof_profile *profile, uint32_t encodings) {
  uint32_t flags = profile->flags;
  lose(self, flags & SPROF_PROFILE_FS, "the fs-discriminator flag");
  lose(self, flags & SPROF_PROFILE_PARTIAL, "the partial flag");
  lose(self, profile->symbols.count, "the profile symbol list");
  lose(self, flags & SPROF_PROFILE_MD5 && flags & SPROF_PROFILE_UNIQ,
       "the uniq flag of an MD5 profile");
  lose(self,
       self->options->summary || profile->is_slice ? self->options->format == SPROF_FORMAT_TEXT
                                                   : false,
       "the original summary, so the compiler's thresholds will differ");
  ignore(self, SPROF_WRITE_MD5 | SPROF_WRITE_MD5_ULEB, "MD5 naming");
  ignore(self, SPROF_WRITE_COMPRESS, "compression of sections");
  ignore(self, SPROF_WRITE_PARTIAL, "the partial flag");
  ignore(self, SPROF_WRITE_INDEX, "the index");
  if (self->options->format_version > SPROF_FILE_VERSION)
    warn(self, sprof_fail(SPROF_ERROR_UNSUPPORTED,
                          "the format version is ignored: only extbinary has a later one"));
  if (self->options->format == SPROF_FORMAT_TEXT) {
    if (flags & SPROF_PROFILE_PREINLINED)
      report_preinlined(self, profile);
    return;
  }
  lose(self, flags & SPROF_PROFILE_MD5,
       "GUIDs except as decimal names, which the compiler will not match");
  lose(self, flags & SPROF_PROFILE_VTABLES, "vtable counts");
  lose(self, encodings & SPROF_ENTRY_ATTRIBUTES || flags & SPROF_PROFILE_PREINLINED,
       "attributes and the pre-inlined flag");
  ignore(self, SPROF_WRITE_SPLIT, "the split layout");
}

sprof_error *sprof_report_losses(const sprof_profile *profile, const sprof_write_options *options,
                                 const char *label) {
  bool holds_kinds =
      options->format == SPROF_FORMAT_EXTBINARY || options->format == SPROF_FORMAT_TEXT;
  if (!holds_kinds && profile->flags & (SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE))
    return sprof_error_in_file(
        sprof_fail(SPROF_ERROR_UNSUPPORTED, "%s cannot hold a %s profile; write extbinary or text",
                   sprof_format_name(options->format), sprof_profile_kind(profile->flags)),
        label);
  uint32_t encodings = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    encodings |= profile->entries[i].flags;
  report self = {options, label, NULL};
  lose(&self, encodings & SPROF_ENTRY_LINE_FLAGS, "the marks of incomplete call sites");
  if (options->format == SPROF_FORMAT_EXTBINARY)
    report_extbinary(&self, profile);
  else
    report_plainer(&self, profile, encodings);
  return self.error;
}

sprof_error *sprof_report_emptiness(const sprof_profile *profile,
                                    const sprof_write_options *options, const char *label) {
  report self = {options, label, NULL};
  if (!profile->entry_count && !profile->is_slice && !options->summary)
    warn(&self, sprof_fail(SPROF_ERROR_LOSS, "there is no function to write, and so no samples"));
  return self.error;
}
