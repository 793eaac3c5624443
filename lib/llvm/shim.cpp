/* What the LLVM C API lacks: discriminators, demangling, and reading broken IR without a fatal
 * error. */
#include "shim.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>
#include <sampleprof/llvm.h>

using namespace llvm;

sprof_debug_place sprof_shim_place(LLVMMetadataRef location) {
  const auto *place = unwrap<DILocation>(location);
  StringRef name = place->getSubprogramLinkageName();
  const DISubprogram *function = place->getScope()->getSubprogram();
  unsigned raw = place->getDiscriminator();
  return {{name.empty() ? "" : name.data(), name.size(), 0},
          (place->getLine() - function->getLine()) & 0xffff,
          raw,
          place->getBaseDiscriminator(),
          DILocation::isPseudoProbeDiscriminator(raw)
              ? PseudoProbeDwarfDiscriminator::extractProbeIndex(raw)
              : 0,
          function->getScopeLine() ? (function->getScopeLine() - function->getLine()) & 0xffff : 0};
}

size_t sprof_llvm_base_name(void *, const char *name, size_t size, char *out, size_t capacity) {
  std::string mangled(name, size);
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str()))
    return 0;
  char *base = demangler.getFunctionBaseName(nullptr, nullptr);
  size_t base_size = base ? strlen(base) : 0;
  if (base_size && base_size <= capacity)
    memcpy(out, base, base_size);
  free(base);
  return base_size;
}

namespace {

using Parsed = Expected<std::unique_ptr<Module>>;

/* LLVM's upgrade of debug information aborts on a broken module, so both readers avoid it: this
 * one by turning it off, and the other by reading one function at a time. */
Parsed read_text(LLVMContext &context, std::unique_ptr<MemoryBuffer> file, int &line) {
  auto module = std::make_unique<Module>(file->getBufferIdentifier(), context);
  StringRef text = file->getBuffer();
  text.consume_front("\xef\xbb\xbf");
  SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), SMLoc());
  SMDiagnostic problem;
  if (!LLParser(text, sources, problem, module.get(), nullptr, context).Run(false))
    return module;
  line = problem.getLineNo();
  return createStringError(problem.getMessage());
}

Parsed read_bitcode(LLVMContext &context, std::unique_ptr<MemoryBuffer> file, bool bodies) {
  Parsed module = getOwningLazyBitcodeModule(std::move(file), context, !bodies);
  if (module && bodies)
    for (Function &function : **module)
      if (Error error = function.materialize())
        return error;
  return module;
}

/* The major version of the LLVM that wrote a file, or 0 if it does not say. */
unsigned major_of(MemoryBufferRef file, bool is_bitcode) {
  std::string producer;
  if (is_bitcode)
    producer = expectedToOptional(getBitcodeProducerString(file)).value_or("");
  StringRef version = is_bitcode ? StringRef(producer).split("LLVM").second
                                 : file.getBuffer().split("clang version ").second;
  unsigned major = 0;
  return version.consumeInteger(10, major) ? 0 : major;
}

Error too_new(unsigned major, bool is_bitcode) {
  return createStringError("LLVM " + Twine(major) +
                           " wrote it, and sampleprof was built with LLVM " +
                           Twine(LLVM_VERSION_MAJOR) +
                           (is_bitcode ? ", which reads only the names in newer bitcode"
                                       : "; names can still be read from bitcode"));
}

Parsed read_module(LLVMContext &context, const char *path, bool bodies, int &line) {
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return errorCodeToError(file.getError());
  StringRef bytes = (*file)->getBuffer();
  bool is_bitcode = isBitcode(bytes.bytes_begin(), bytes.bytes_end());
  unsigned major = major_of(**file, is_bitcode);
  if (major > LLVM_VERSION_MAJOR && is_bitcode && bodies)
    return too_new(major, is_bitcode);
  Parsed module = is_bitcode ? read_bitcode(context, std::move(*file), bodies)
                             : read_text(context, std::move(*file), line);
  if (!module && major > LLVM_VERSION_MAJOR)
    return createStringError(toString(module.takeError()) + ": " +
                             toString(too_new(major, is_bitcode)));
  if (!module || !bodies)
    return module;
  /* As in LLVM's own tools, debug information that is outdated or broken is dropped. */
  if (getDebugMetadataVersionFromModule(**module) != DEBUG_METADATA_VERSION)
    StripDebugInfo(**module);
  std::string findings;
  raw_string_ostream out(findings);
  bool has_broken_debug_info = false;
  if (verifyModule(**module, &out, &has_broken_debug_info))
    return createStringError(StringRef(findings).split('\n').first);
  if (has_broken_debug_info)
    StripDebugInfo(**module);
  return module;
}

} // namespace

LLVMModuleRef sprof_shim_read(LLVMContextRef context, const char *path, bool bodies, char *message,
                              size_t capacity) {
  int line = 0;
  Parsed module = read_module(*unwrap(context), path, bodies, line);
  if (module)
    return wrap(module->release());
  std::string place = line > 0 ? path + (":" + std::to_string(line)) : path;
  snprintf(message, capacity, "%s: cannot read as LLVM IR: %s", place.c_str(),
           toString(module.takeError()).c_str());
  return nullptr;
}
