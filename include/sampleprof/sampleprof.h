/* The whole core API. The headers of the add-on libraries are apart. */
#ifndef SAMPLEPROF_SAMPLEPROF_H
#define SAMPLEPROF_SAMPLEPROF_H

#include "annotate.h"
#include "base.h"
#include "bisect.h"
#include "builder.h"
#include "bulk.h"
#include "canon.h"
#include "collect.h"
#include "context.h"
#include "diff.h"
#include "edit.h"
#include "function.h"
#include "inspect.h"
#include "io.h"
#include "locate.h"
#include "match.h"
#include "merge.h"
#include "module.h"
#include "overlap.h"
#include "profile.h"
#include "reader.h"
#include "refresh.h"
#include "set.h"
#include "show.h"
#include "slice.h"
#include "source.h"
#include "synth.h"
#include "tree.h"
#include "writer.h"

#endif
