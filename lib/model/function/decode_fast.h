/* The fast path of decoding, over unpacked numbers. It gives up, without saying why, on anything
 * that is wrong or unusual, and leaves that to the plain one. */
#ifndef SPROF_MODEL_FUNCTION_DECODE_FAST_H
#define SPROF_MODEL_FUNCTION_DECODE_FAST_H

#include "model/function/codec.h"

/* The size of the body at the start of `bytes`, or 0. With `exact` it is expected to be all. */
size_t sprof_decode_body_fast(sprof_span bytes, bool exact, sprof_bounds bounds, uint32_t encoding,
                              sprof_function *function);

/* Whether `bytes` is a metadata record that follows the function's frames one for one. */
bool sprof_decode_metadata_fast(sprof_span bytes, uint32_t encoding, sprof_function *function);

/* The size of the metadata record at the start of `bytes`, or 0. Its content is not checked. */
size_t sprof_measure_metadata(sprof_span bytes, uint32_t encoding);

#endif
