// Times LLVM's own reader on one module, called as the compiler calls it. Making the module and
// adding up the samples are left out of the time. It prints what load.c prints.
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/ProfileData/SampleProfReader.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <fstream>

using llvm::sampleprof::FunctionSamples;
using llvm::sampleprof::SampleProfileReader;

static uint64_t count_samples(const FunctionSamples &frame) {
  uint64_t samples = 0;
  for (const auto &[location, line] : frame.getBodySamples()) {
    samples += line.getSamples();
    for (const auto &[name, count] : line.getCallTargets())
      samples += count;
  }
  for (const auto &[location, inlinees] : frame.getCallsiteSamples())
    for (const auto &[name, inlinee] : inlinees)
      samples += count_samples(inlinee);
  return samples;
}

int main(int argc, char **argv) {
  std::ifstream names(argc == 3 ? argv[2] : "");
  if (!names) {
    std::fputs("usage: load_llvm PROFILE SYMBOLS\n", stderr);
    return 1;
  }
  llvm::LLVMContext context;
  llvm::Module module("module", context);
  for (std::string name; std::getline(names, name);) {
    llvm::FunctionCallee added = module.getOrInsertFunction(name, llvm::Type::getVoidTy(context));
    llvm::cast<llvm::Function>(added.getCallee())
        ->addFnAttr("sample-profile-suffix-elision-policy", "selected");
  }

  auto start = std::chrono::steady_clock::now();
  auto reader = SampleProfileReader::create(argv[1], context, *llvm::vfs::getRealFileSystem());
  std::error_code error = reader.getError();
  if (!error) {
    (*reader)->setModule(&module);
    error = (*reader)->read();
  }
  std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  if (error) {
    std::fprintf(stderr, "load_llvm: %s: %s\n", argv[1], error.message().c_str());
    return 1;
  }

  uint64_t samples = 0;
  for (const auto &[key, function] : (*reader)->getProfiles())
    samples += count_samples(function);
  std::printf("%.6f %zu %" PRIu64 "\n", seconds.count(), (*reader)->getProfiles().size(), samples);
  return 0;
}
