/* Files that people mistake for sample profiles. */
#include "base/io/other_formats.h"

#include "base/array.h"

const char *sprof_describe_other_format(sprof_span prefix) {
  static const char instrumentation[] =
      "this is an instrumentation profile, not a sample profile; use llvm-profdata for it";
  static const char recording[] = "this is a perf recording, not a sample profile; convert it "
                                  "with sprof generate";
  static const char wide[] = "this is UTF-16 or UTF-32 text; save it as UTF-8";
  static const char *const foreign[][2] = {
      {"\xfflprofi\x81", instrumentation},
      {"\x81rforpl\xff", instrumentation},
      {"\x81Rforpl\xff", instrumentation},
      {"\xfflprofr\x81", instrumentation},
      {"\x81rforpm\xff", "this is a memory profile, not a sample profile; use llvm-profdata"},
      {"PERFILE2", recording},
      {"2ELIFREP", recording},
      {"\177ELF", "this is an ELF file, not a sample profile"},
      {"BC\xc0\xde", "this is LLVM bitcode, not a sample profile"},
      {"\x04\x22\x4d\x18", "this is lz4 data; decompress it, or use zstd, gzip, xz or bzip2"},
      {"PK\x03\x04", "this is a zip archive; unpack it first"},
      {"\xff\xfe", wide},
      {"\xfe\xff", wide}};
  for (size_t i = 0; i < SPROF_COUNT_OF(foreign); i++)
    if (sprof_span_starts_with(prefix, foreign[i][0]))
      return foreign[i][1];
  return NULL;
}
