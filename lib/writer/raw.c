/* Writing raw binary. */
#include "format/extbinary.h"
#include "writer/extbinary/span_list.h"
#include "writer/writer.h"

sprof_error *sprof_write_raw(const sprof_profile *profile, const sprof_write_options *options,
                             sprof_output *output) {
  sprof_span_list file = {0};
  sprof_buffer header = {0};
  sprof_put_magic(&header, SPROF_MAGIC_RAW, SPROF_FILE_VERSION);
  sprof_put_summary(&header, options->summary);
  sprof_put_uleb(&header, profile->names.count);
  sprof_span_list_take(&file, &header);
  sprof_span_list_add_names(&file, &profile->names, 0, profile->names.count);

  sprof_function scratch = {0};
  sprof_error *error = NULL;
  for (uint32_t i = 0; i < profile->entry_count && !error; i++) {
    sprof_span body;
    error = sprof_body_as(profile, &profile->entries[i], 0, &scratch, &file.pool, &body);
    sprof_span_list_add(&file, body);
  }
  if (!error)
    error = file.failed ? sprof_no_memory()
                        : sprof_span_list_write(&file, sprof_host_threads(options->host), output);
  sprof_function_destroy(&scratch);
  sprof_span_list_free(&file);
  return error;
}
