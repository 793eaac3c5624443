/* Packing and compressing pprof's messages. */
#include "pprof/encoder.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { MAPPING_ID = 1, GZIP_LEVEL = 1 };

static void put(sprof_pprof_encoder *encoder, const Sprof__Pprof__Profile *part) {
  uint8_t *at = sprof_buffer_reserve(&encoder->bytes, sprof__pprof__profile__get_packed_size(part));
  if (at)
    sprof_buffer_commit(&encoder->bytes, at + sprof__pprof__profile__pack(part, at));
}

/* Stores the key's number, and tells whether it is new. */
static bool enter(sprof_pprof_encoder *encoder, sprof_string_set *set, const void *key, size_t size,
                  uint32_t *number) {
  uint32_t count = sprof_string_set_view(set).count;
  *number = sprof_string_set_intern(set, (sprof_span){key, size});
  encoder->bytes.failed |= *number == SPROF_NONE;
  return *number == count;
}

/* Protobuf's strings are UTF-8, and strict readers refuse a whole profile for one that is not. */
static uint32_t add_name(sprof_pprof_encoder *encoder, sprof_name name) {
  enum { GUID_ROOM = 32 };
  size_t room = (name.text ? 3 * name.size : 0) + GUID_ROOM;
  uint8_t *text = sprof_buffer_reserve(&encoder->text, room);
  encoder->bytes.failed |= !text;
  if (!text)
    return 0;
  size_t size = name.text ? sprof_repair_utf8(name.text, name.size, (char *)text, room)
                          : (size_t)(sprof_write_decimal(text, name.guid) - text);
  uint32_t index;
  if (enter(encoder, &encoder->strings, text, size, &index)) {
    Sprof__Pprof__Profile part = SPROF__PPROF__PROFILE__INIT;
    part.n_strings = 1;
    part.strings = &(ProtobufCBinaryData){size, text};
    put(encoder, &part);
  }
  return index;
}

static uint32_t add_text(sprof_pprof_encoder *encoder, const char *text) {
  return add_name(encoder, sprof_name_of(text ? text : ""));
}

void sprof_pprof_begin(sprof_pprof_encoder *encoder, const sprof_sources *sources) {
  add_text(encoder, "");
  Sprof__Pprof__ValueKind samples = SPROF__PPROF__VALUE_KIND__INIT, totals = samples;
  samples.name = add_text(encoder, "samples");
  totals.name = add_text(encoder, "totals");
  samples.unit = totals.unit = add_text(encoder, "count");

  /* pprof looks for the binary of a mapping that does not say that it has its symbols. */
  Sprof__Pprof__Mapping mapping = SPROF__PPROF__MAPPING__INIT;
  mapping.id = MAPPING_ID;
  mapping.path = add_text(encoder, sources ? sources->label : NULL);
  mapping.has_functions = mapping.has_inlinees = true;
  mapping.has_files = mapping.has_lines = sources != NULL;

  Sprof__Pprof__Profile part = SPROF__PPROF__PROFILE__INIT;
  part.n_value_kinds = SPROF_PPROF_VALUE_COUNT;
  part.value_kinds = (Sprof__Pprof__ValueKind *[]){&samples, &totals};
  part.default_kind = samples.name;
  part.n_mappings = 1;
  part.mappings = (Sprof__Pprof__Mapping *[]){&mapping};
  put(encoder, &part);
}

uint32_t sprof_pprof_function(sprof_pprof_encoder *encoder, sprof_name shown, sprof_name stored,
                              const char *file, uint32_t first_line) {
  Sprof__Pprof__Function function = SPROF__PPROF__FUNCTION__INIT;
  function.name = add_name(encoder, shown);
  function.system_name = add_name(encoder, stored);
  function.file = add_text(encoder, file);
  function.first_line = first_line;
  const int64_t key[] = {function.system_name, function.file, first_line};
  uint32_t number;
  if (enter(encoder, &encoder->functions, key, sizeof key, &number)) {
    function.id = number + 1;
    Sprof__Pprof__Profile part = SPROF__PPROF__PROFILE__INIT;
    part.n_functions = 1;
    part.functions = (Sprof__Pprof__Function *[]){&function};
    put(encoder, &part);
  }
  return number + 1;
}

uint32_t sprof_pprof_location(sprof_pprof_encoder *encoder, const sprof_pprof_line *lines,
                              size_t count) {
  assert(count <= SPROF_COUNT_OF(encoder->lines));
  uint32_t number;
  if (!enter(encoder, &encoder->locations, lines, count * sizeof *lines, &number))
    return number + 1;
  Sprof__Pprof__Line *inmost_first[SPROF_COUNT_OF(encoder->lines)];
  for (size_t i = 0; i < count; i++) {
    Sprof__Pprof__Line *line = inmost_first[count - 1 - i] = &encoder->lines[i];
    sprof__pprof__line__init(line);
    line->function = lines[i].function;
    line->line = lines[i].line;
  }
  Sprof__Pprof__Location location = SPROF__PPROF__LOCATION__INIT;
  location.id = number + 1;
  location.mapping = MAPPING_ID;
  location.n_lines = count;
  location.lines = inmost_first;
  Sprof__Pprof__Profile part = SPROF__PPROF__PROFILE__INIT;
  part.n_locations = 1;
  part.locations = (Sprof__Pprof__Location *[]){&location};
  put(encoder, &part);
  return number + 1;
}

void sprof_pprof_sample(sprof_pprof_encoder *encoder, const uint64_t *stack, size_t depth,
                        const int64_t values[SPROF_PPROF_VALUE_COUNT]) {
  Sprof__Pprof__Sample sample = SPROF__PPROF__SAMPLE__INIT;
  sample.n_locations = depth;
  sample.locations = (uint64_t *)stack;
  sample.n_values = SPROF_PPROF_VALUE_COUNT;
  sample.values = (int64_t *)values;
  Sprof__Pprof__Profile part = SPROF__PPROF__PROFILE__INIT;
  part.n_samples = 1;
  part.samples = (Sprof__Pprof__Sample *[]){&sample};
  put(encoder, &part);
}

sprof_error *sprof_pprof_end(const sprof_pprof_encoder *encoder, sprof_output *output) {
  const sprof_buffer *bytes = &encoder->bytes;
  SPROF_TRY(sprof_buffer_error(bytes));
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
  size_t room = libdeflate_gzip_compress_bound(compressor, bytes->size);
  void *packed = compressor ? sprof_allocate(room, 1) : NULL;
  size_t size =
      packed ? libdeflate_gzip_compress(compressor, bytes->data, bytes->size, packed, room) : 0;
  sprof_error *error = size ? sprof_output_write(output, packed, size) : sprof_no_memory();
  free(packed);
  libdeflate_free_compressor(compressor);
  return error;
}

void sprof_pprof_encoder_free(sprof_pprof_encoder *encoder) {
  sprof_buffer_free(&encoder->bytes);
  sprof_buffer_free(&encoder->text);
  sprof_string_set_free(&encoder->strings);
  sprof_string_set_free(&encoder->functions);
  sprof_string_set_free(&encoder->locations);
}
