/* The whole core API. <sampleprof/llvm.h> is apart, because it needs LLVM's headers. */
#ifndef SAMPLEPROF_SAMPLEPROF_H
#define SAMPLEPROF_SAMPLEPROF_H

#include "base.h"
#include "builder.h"
#include "canon.h"
#include "edit.h"
#include "function.h"
#include "io.h"
#include "module.h"
#include "merge.h"
#include "overlap.h"
#include "profile.h"
#include "reader.h"
#include "show.h"
#include "writer.h"

#endif
