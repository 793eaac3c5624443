/* Itanium remapping files, through the reader that the compiler itself uses. */
#include <llvm/ProfileData/SymbolRemappingReader.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/StringSaver.h>
#include <new>
#include <sampleprof/llvm_remapping.h>

using namespace llvm;

/* The reader keeps pointers into every text that it has parsed. */
struct sprof_llvm_remapping {
  BumpPtrAllocator memory;
  StringSaver texts{memory};
  SymbolRemappingReader reader;
};

static sprof_error *read_file(const char *path, sprof_llvm_remapping &remapping) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return sprof_error_new(SPROF_ERROR_IO,
                           (path + (": cannot open: " + file.getError().message())).c_str());
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xef\xbb\xbf");
  if (text.contains('\0'))
    return sprof_error_new(SPROF_ERROR_MALFORMED,
                           (path + std::string(": found a NUL byte; save it as UTF-8")).c_str());
  std::string plain = text.str();
  std::replace(plain.begin(), plain.end(), '\t', ' ');
  if (!text.contains('\n'))
    std::replace(plain.begin(), plain.end(), '\r', '\n');
  Error failure =
      remapping.reader.read(*MemoryBuffer::getMemBuffer(remapping.texts.save(plain), path));
  return failure ? sprof_error_new(SPROF_ERROR_MALFORMED, toString(std::move(failure)).c_str())
                 : nullptr;
}

sprof_error *sprof_llvm_remapping_read(const char *path, sprof_llvm_remapping **out) {
  *out = nullptr;
  if (!path)
    return sprof_error_new(SPROF_ERROR_ARGUMENT, "the path is NULL");
  std::unique_ptr<sprof_llvm_remapping> remapping(new (std::nothrow) sprof_llvm_remapping);
  sprof_error *error = remapping ? read_file(path, *remapping)
                                 : sprof_error_new(SPROF_ERROR_NO_MEMORY, "out of memory");
  if (!error)
    *out = remapping.release();
  return error;
}

void sprof_llvm_remapping_free(sprof_llvm_remapping *remapping) { delete remapping; }

/* The parser takes stack in proportion to a name. */
uint64_t sprof_llvm_remapping_class(void *remapping, const char *name, size_t size) {
  constexpr size_t max_size = 16 << 10;
  auto *self = static_cast<sprof_llvm_remapping *>(remapping);
  return self && name && size <= max_size
             ? self->reader.insert(self->texts.save(StringRef(name, size)))
             : 0;
}
