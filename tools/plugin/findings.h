/* The findings of `sprof match` for one module, as the compiler's warnings. */
#ifndef SPROF_PLUGIN_FINDINGS_H
#define SPROF_PLUGIN_FINDINGS_H

#include <llvm-c/Types.h>
#include <sampleprof/reader.h>

void findings_report(sprof_reader *reader, const char *path, LLVMModuleRef module);

#endif
