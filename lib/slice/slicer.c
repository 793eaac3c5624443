/* A slicer's sources: one file, or the merge of several. */
#include "slice/slicer.h"

#include "reader/extbinary/section_roles.h"
#include "set/set.h"

#include <stdlib.h>

enum {
  KNOWN_FLAGS = SPROF_SLICE_STALE | SPROF_SLICE_AS_EXTBINARY | SPROF_SLICE_REMAPPED |
                SPROF_SLICE_CUTS_SYMBOLS | SPROF_SLICE_READS_OTHERWISE | SPROF_SLICE_UNTIDIED |
                SPROF_SLICE_NO_SYNC,
  /* Reading a file whole costs about as much as this many passes over its tables. */
  MAX_PASSES = 8
};

static sprof_error *start(const sprof_slice_options *options, sprof_slicer **out) {
  *out = NULL;
  sprof_slice_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  SPROF_TRY(sprof_check_flags(own.flags, KNOWN_FLAGS, "slice"));
  if (!(own.keep_within >= 0))
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a slice cannot be kept within a negative change");
  if (own.summary)
    own.flags |= SPROF_SLICE_AS_EXTBINARY;
  if (!(*out = malloc(sizeof **out)))
    return sprof_no_memory();
  **out = (sprof_slicer){.options = own,
                         .host = sprof_host_copy(own.host),
                         .namesakes = {.base_name = own.base_name, .context = own.context}};
  return NULL;
}

sprof_error *sprof_slicer_new(sprof_reader *reader, const sprof_slice_options *options,
                              sprof_slicer **out) {
  sprof_error *error = start(options, out);
  if (*out)
    (*out)->reader = reader;
  return error;
}

static sprof_error *open_merge(sprof_slicer *slicer, size_t input_count,
                               const sprof_set_options *options, const sprof_module *modules,
                               size_t module_count) {
  SPROF_TRY(sprof_symbols_new(&slicer->symbols));
  for (size_t i = 0; i < module_count; i++)
    SPROF_TRY(sprof_symbols_add_module(slicer->symbols, &modules[i]));
  return sprof_set_open(slicer->inputs, input_count, &(sprof_set_module){slicer->symbols, 0}, 1,
                        options, &slicer->set);
}

sprof_error *sprof_slicer_new_merged(const sprof_input *inputs, size_t input_count,
                                     const sprof_set_options *set_options,
                                     const sprof_module *modules, size_t module_count,
                                     const sprof_slice_options *options, sprof_slicer **out) {
  sprof_error *error = start(options, out);
  if (!*out)
    return error;
  (*out)->inputs = inputs;
  if ((error = open_merge(*out, input_count, set_options, modules, module_count))) {
    sprof_slicer_free(*out);
    *out = NULL;
  }
  return error;
}

void sprof_slicer_free(sprof_slicer *slicer) {
  if (!slicer)
    return;
  sprof_call_graph_free(&slicer->calls);
  sprof_namesakes_free(&slicer->namesakes);
  sprof_pool_free(&slicer->pool);
  sprof_profile_release(slicer->whole);
  sprof_set_free(slicer->set);
  sprof_symbols_free(slicer->symbols);
  free(slicer);
}

bool sprof_slicer_llvm_loads_all(const sprof_slicer *slicer) {
  return slicer->reader && !(slicer->options.flags & SPROF_SLICE_AS_EXTBINARY) &&
         slicer->reader->format != SPROF_FORMAT_EXTBINARY &&
         slicer->reader->format != SPROF_FORMAT_COMPACT;
}

sprof_error *sprof_slicer_load_whole(sprof_slicer *slicer) {
  if (slicer->whole)
    return NULL;
  return slicer->reader
             ? sprof_reader_load(slicer->reader, NULL, &slicer->whole)
             : sprof_set_merge_whole(slicer->set, slicer->inputs, &slicer->host, &slicer->whole);
}

sprof_error *sprof_slicer_load_names(sprof_slicer *slicer) {
  sprof_reader *reader = slicer->reader;
  if (slicer->names.count)
    return NULL;
  if (!reader || slicer->whole || reader->format != SPROF_FORMAT_EXTBINARY) {
    SPROF_TRY(sprof_slicer_load_whole(slicer));
    slicer->names = slicer->whole->names;
    return NULL;
  }
  sprof_section_roles roles;
  sprof_cursor in;
  SPROF_TRY(sprof_roles_read(reader, &roles));
  if (!roles.names)
    return NULL;
  SPROF_TRY(sprof_error_in_file(sprof_section_open(reader, roles.names, &in), reader->label));
  sprof_read_names(&in, roles.names->flags, &slicer->pool, &slicer->names);
  return sprof_error_in_file(sprof_cursor_finish(&in), reader->label);
}

/* Without an index each load passes over the file's tables, so many loads share one whole read. */
static sprof_error *load_from_file(sprof_slicer *slicer, const sprof_selection *selection,
                                   sprof_profile **out) {
  if (++slicer->load_count == MAX_PASSES && slicer->reader->format == SPROF_FORMAT_EXTBINARY) {
    sprof_section_roles roles;
    SPROF_TRY(sprof_roles_read(slicer->reader, &roles));
    if (!roles.index)
      SPROF_TRY(sprof_slicer_load_whole(slicer));
  }
  return sprof_reader_load(slicer->reader, selection, out);
}

sprof_error *sprof_slicer_load(sprof_slicer *slicer, const sprof_symbols *symbols, uint64_t flags,
                               sprof_profile **out) {
  *out = NULL;
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols, .flags = flags};
  if (slicer->reader)
    return load_from_file(slicer, &selection, out);
  return sprof_profile_select(slicer->whole ? slicer->whole : sprof_set_profile(slicer->set),
                              &selection, out);
}
