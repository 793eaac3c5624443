/* A function's arrays, each as a whole. */
#include "model/function/function.h"

#include <sampleprof/bulk.h>

#define WHOLE(array)                                                                               \
  (sprof_array) { (array).items, (array).count, sizeof *(array).items }

sprof_array sprof_function_records(const sprof_function *function, uint32_t kind) {
  const sprof_array arrays[] = {[SPROF_RECORDS_FRAMES] = WHOLE(function->frames),
                                [SPROF_RECORDS_LINES] = WHOLE(function->lines),
                                [SPROF_RECORDS_TARGETS] = WHOLE(function->targets),
                                [SPROF_RECORDS_VTABLES] = WHOLE(function->vtables)};
  return kind < SPROF_COUNT_OF(arrays) ? arrays[kind] : (sprof_array){0};
}
