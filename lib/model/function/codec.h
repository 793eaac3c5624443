/* A function to and from the encoding of LLVM's binary formats. `encoding` is SPROF_ENTRY_*. */
#ifndef SPROF_MODEL_FUNCTION_CODEC_H
#define SPROF_MODEL_FUNCTION_CODEC_H

#include "base/cursor.h"
#include "model/profile/profile.h"

/* What the ids of a body must stay below. */
typedef struct sprof_bounds {
  uint32_t names;
  uint32_t keys;
} sprof_bounds;

static inline sprof_bounds sprof_profile_bounds(const sprof_profile *profile) {
  return (sprof_bounds){profile->names.count, sprof_profile_keys(profile)->count};
}

/* Reads one function's body into a draft in preorder, with the key as the name of frame 0. `exact`
 * is a hint that the cursor holds no more. False if the bytes are not as LLVM would write them. */
bool sprof_decode_body(sprof_cursor *in, bool exact, sprof_bounds bounds, uint32_t encoding,
                       sprof_function *function);
/* The same, a byte at a time, into a canonical function. It is what explains a failure. */
void sprof_decode_body_plain(sprof_cursor *in, sprof_bounds bounds, uint32_t encoding,
                             sprof_function *function);

/* Reads the metadata record that the cursor holds, from after its key, into the decoded body. With
 * a NULL `function` it only finds the end of the next record among many. */
void sprof_decode_metadata(sprof_cursor *in, uint32_t name_count, uint32_t encoding,
                           sprof_function *function);

/* The checksum and attributes of frame 0 of an entry that has been checked. The rest is zero. */
sprof_frame sprof_decode_root_metadata(const sprof_entry *entry);

/* Decodes an entry of the profile. That of a loose profile may come out of order. */
sprof_error *sprof_decode_entry(const sprof_profile *profile, const sprof_entry *entry,
                                sprof_function *function);

/* The encoding that holds all of a canonical function, and no more. */
uint32_t sprof_encoding_of(const sprof_function *function);
/* Room enough for the body and the metadata together. */
size_t sprof_encoded_bound(const sprof_function *function);
/* Both return the end of what they wrote. The metadata starts after the key. */
uint8_t *sprof_encode_body(uint8_t *at, const sprof_function *function, uint32_t encoding);
uint8_t *sprof_encode_metadata(uint8_t *at, const sprof_function *function, uint32_t encoding);

/* The offsets from `start` of the name ids that have been written, but for the key. */
typedef struct sprof_marks {
  const uint8_t *start;
  uint8_t *next; /* each is 32 bits, and may be unaligned */
} sprof_marks;

/* The same two, which also note where the names are. The metadata's `marks` may be NULL. */
uint8_t *sprof_encode_body_marked(uint8_t *at, const sprof_function *function, uint32_t encoding,
                                  sprof_marks *marks);
uint8_t *sprof_encode_metadata_marked(uint8_t *at, const sprof_function *function,
                                      uint32_t encoding, sprof_marks *marks);

#endif
