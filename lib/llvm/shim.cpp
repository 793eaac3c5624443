/* What the LLVM C API lacks: discriminators, and reading broken IR without a fatal error. */
#include "shim.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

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

Parsed read_module(LLVMContext &context, const char *path, bool bodies, int &line) {
  auto file = MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return errorCodeToError(file.getError());
  StringRef bytes = (*file)->getBuffer();
  Parsed module = isBitcode(bytes.bytes_begin(), bytes.bytes_end())
                      ? read_bitcode(context, std::move(*file), bodies)
                      : read_text(context, std::move(*file), line);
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
