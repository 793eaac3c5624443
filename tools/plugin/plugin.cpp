/* The pass plugin. It adds no pass: it redirects the path that LLVM's own loader opens. */
#include "server.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Signals.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/SampleProfile.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif
#include <sampleprof/base.h>

#include <map>
#include <mutex>

using namespace llvm;

void plugin_error(LLVMModuleRef module, const char *message) {
  unwrap(module)->getContext().diagnose(DiagnosticInfoSampleProfile(message, DS_Error));
}

void plugin_warning(LLVMModuleRef module, const char *message) {
  unwrap(module)->getContext().diagnose(DiagnosticInfoSampleProfile(message, DS_Warning));
}

namespace {

/* PassBuilder has no getter for these two members. An explicit instantiation may name a private
 * member, and fails to build if LLVM renames it. */
std::optional<PGOOptions> &options_of(PassBuilder &builder);
TargetMachine *target_of(PassBuilder &builder);
template <auto options, auto target> struct Reach {
  friend std::optional<PGOOptions> &options_of(PassBuilder &builder) { return builder.*options; }
  friend TargetMachine *target_of(PassBuilder &builder) { return builder.*target; }
};
template struct Reach<&PassBuilder::PGOOpt, &PassBuilder::TM>;

bool is_given(StringRef name) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  return option && option->getNumOccurrences();
}

std::shared_ptr<server> open_server(const std::string &path, bool remaps_names) {
  static constexpr std::pair<const char *, uint32_t> options[] = {
      {"sample-profile-remapping-file", SPROF_SLICE_REMAPPED},
      {"profile-symbol-list-cutoff", SPROF_SLICE_CUTS_SYMBOLS},
      {"profile-isfs", SPROF_SLICE_READS_OTHERWISE},
      {"profile-summary-contextless", SPROF_SLICE_READS_OTHERWISE},
      {"salvage-stale-profile", SPROF_SLICE_STALE},
      {"salvage-unused-profile", SPROF_SLICE_STALE},
      {"report-profile-staleness", SPROF_SLICE_STALE},
      {"persist-profile-staleness", SPROF_SLICE_STALE}};
  uint32_t flags = remaps_names ? uint32_t{SPROF_SLICE_REMAPPED} : 0;
  for (auto [name, flag] : options)
    flags |= is_given(name) ? flag : 0;
  return {server_open(path.c_str(), flags), server_free};
}

/* Calls `action` with the module, just before each run of the loader. */
template <typename Action> void before_loader(PassInstrumentationCallbacks &passes, Action action) {
  passes.registerBeforeNonSkippedPassCallback([action](StringRef pass, Any unit) {
    if (pass == SampleProfileLoaderPass::name())
      action(wrap(any_cast<const Module *>(unit)));
  });
}

/* With flow-sensitive discriminators the back end reads the profile again, when the PassBuilder is
 * gone and the module has new functions. It gets all of it, kept until the process ends. */
void serve_back_end(TargetMachine &target, server *profile) {
  static std::mutex lock;
  static std::map<std::string, int> descriptors;
  std::optional<PGOOptions> options = target.getPGOOption();
  if (!options)
    return;
  std::lock_guard<std::mutex> guard(lock);
  auto [entry, is_new] = descriptors.try_emplace(options->ProfileFile);
  if (is_new)
    entry->second = server_open_whole(profile);
  if (entry->second >= 0) {
    options->ProfileFile = "/proc/self/fd/" + std::to_string(entry->second);
    target.setPGOOption(options);
  }
}

/* The profile of -fprofile-sample-use. Each of ThinLTO's threads has a builder of its own. */
void serve_pipeline(PassBuilder &builder, PassInstrumentationCallbacks &passes) {
  std::optional<PGOOptions> &options = options_of(builder);
  if (!options || options->Action != PGOOptions::SampleUse || options->ProfileFile.empty())
    return;
  auto profile = open_server(options->ProfileFile, !options->ProfileRemappingFile.empty());
  if (!profile)
    return;
  options->ProfileFile = server_path(profile.get());
  if (target_of(builder) && is_given("enable-fs-discriminator"))
    serve_back_end(*target_of(builder), profile.get());
  before_loader(passes, [profile](LLVMModuleRef module) { server_load(profile.get(), module); });
}

/* The profile of -sample-profile-file, for a loader that a pipeline names. The option belongs to
 * the process, so one thread at a time redirects it, for one run of the loader. */
void serve_option(PassInstrumentationCallbacks &passes) {
  static std::mutex lock;
  static std::string path;
  static std::shared_ptr<server> profile;
  if (!is_given("sample-profile-file"))
    return;
  auto *option =
      static_cast<cl::opt<std::string> *>(cl::getRegisteredOptions().lookup("sample-profile-file"));
  before_loader(passes, [option](LLVMModuleRef module) {
    lock.lock();
    path = option->getValue();
    if ((profile = open_server(path, false))) {
      server_load(profile.get(), module);
      option->setValue(server_path(profile.get()));
    }
  });
  passes.registerAfterPassCallback([option](StringRef pass, Any, const PreservedAnalyses &) {
    if (pass != SampleProfileLoaderPass::name())
      return;
    option->setValue(path);
    profile.reset();
    lock.unlock();
  });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  /* LLVM itself lets in any plugin with its version of the interface, which several majors share.
   * There is no safe way back: even the struct that a plugin returns differs in size. */
  if (!server_check_version()) {
    sys::RunInterruptHandlers(); /* which remove unfinished outputs */
    exit(1);
  }
  PassPluginLibraryInfo info{};
  info.APIVersion = LLVM_PLUGIN_API_VERSION;
  info.PluginName = "sampleprof";
  info.PluginVersion = SPROF_VERSION;
  info.RegisterPassBuilderCallbacks = [](PassBuilder &builder) {
    if (PassInstrumentationCallbacks *passes = builder.getPassInstrumentationCallbacks()) {
      serve_pipeline(builder, *passes);
      serve_option(*passes);
    }
  };
  return info;
}
