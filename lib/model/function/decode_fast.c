/* The loops here have few checks. Values are range-checked together, by OR or maximum, and the
 * numbers are followed by zeros, so that a record may be read before it is known to be whole.
 *
 * Reads are safe because each can_follow() leaves `at` at or before `end`, and fewer than PADDING
 * numbers are read before the next such check. Writes are safe because a record is stored only once
 * the numbers for it are known to be there, and take_body() makes room for as many records of each
 * kind as all the numbers could spell. */
#include "model/function/decode_fast.h"

#include "base/simd/cpu.h"
#include "base/simd/unpack.h"
#include "base/uleb.h"

#include <assert.h>

enum {
  PADDING = 8,
  FIRST_WINDOW = 384,
  /* The fewest numbers that each kind of record takes. */
  TARGET_NUMBERS = 2,
  LINE_NUMBERS = 4,
  INLINEE_NUMBERS = 6
};

/* The longest unchecked run is an inlinee's site, name, total and count of lines. */
static_assert(INLINEE_NUMBERS <= PADDING, "an inlinee's start is read before it is checked");

typedef struct numbers {
  const uint64_t *at;
  const uint64_t *end;
  uint64_t wide;     /* has a bit above 31 if a location is out of range */
  uint64_t top_name; /* the highest name id */
  bool disordered;
} numbers;

/* A number takes at least a byte, so there are no more numbers than bytes. */
SPROF_INLINE bool unpack(sprof_span bytes, sprof_function *function, numbers *out) {
  if (!SPROF_RESERVE_EMPTY(function->numbers, bytes.size + SPROF_UNPACK_SLACK + PADDING))
    return false;
  uint64_t *items = function->numbers.items;
  size_t count = sprof_unpack(sprof_cpu_level(), bytes, items);
  if (count == SIZE_MAX)
    return false;
  assert(count <= bytes.size);
  memset(items + count, 0, PADDING * sizeof *items);
  *out = (numbers){items, items + count, 0, 0, false};
  return true;
}

/* Whether `count` records of `size` numbers can follow. */
SPROF_INLINE bool can_follow(const numbers *in, uint64_t count, size_t size) {
  return in->at <= in->end && count <= (size_t)(in->end - in->at) / size;
}

/* As sprof_location_key(), which would stall on a location that has just been stored in halves. */
SPROF_INLINE uint64_t next_location_key(const numbers *in) { return in->at[0] << 32 | in->at[1]; }

/* A line of more than `line_bits` bits is shifted past bit 31 of `wide`, or is there already. */
SPROF_INLINE sprof_location take_location(numbers *in, unsigned line_bits) {
  uint64_t line = *in->at++;
  uint64_t discriminator = *in->at++;
  in->wide |= line | line << (32 - line_bits) | discriminator;
  return (sprof_location){(uint32_t)line, (uint32_t)discriminator};
}

SPROF_INLINE uint32_t take_name(numbers *in) {
  in->top_name = sprof_max(in->top_name, *in->at);
  return (uint32_t)*in->at++;
}

/* Takes the `count` lines of a frame, which each take `size` numbers besides their targets. */
SPROF_INLINE bool take_lines(numbers *in, size_t size, sprof_function *function, uint32_t frame,
                             uint64_t count) {
  if (!can_follow(in, count, size))
    return false;
  sprof_line *line = function->lines.items + function->lines.count;
  uint32_t first = (uint32_t)function->targets.count;
  function->lines.count += count;
  for (uint64_t least = 0; count; count--, line++) {
    uint64_t key = next_location_key(in);
    in->disordered |= key < least;
    least = key + 1;
    sprof_location location = take_location(in, 16);
    *line = (sprof_line){location, *in->at++, first, 0, frame, 0};
    uint64_t target_count = *in->at++;
    if (SPROF_UNLIKELY(target_count)) {
      /* The rest of the lines must still fit after the targets. */
      size_t rest = (count * size) - LINE_NUMBERS;
      if (target_count > ((size_t)(in->end - in->at) - rest) / TARGET_NUMBERS)
        return false;
      line->target_count = (uint32_t)target_count;
      function->targets.count += target_count;
      for (; target_count; target_count--) {
        uint32_t name = take_name(in);
        function->targets.items[first++] = (sprof_target){.count = *in->at++, .name = name};
      }
      if (line->target_count > 1)
        in->disordered |= !sprof_targets_are_ordered(function->targets.items + line->first_target,
                                                     line->target_count);
    }
    if (size > LINE_NUMBERS)
      line->flags = (uint32_t)*in->at++;
  }
  return true;
}

/* A forged count of sites ends at the padding, where a site has no counts. */
SPROF_INLINE bool take_vtables(numbers *in, sprof_function *function, uint32_t frame) {
  uint32_t first = (uint32_t)function->vtables.count;
  for (uint64_t sites = *in->at++; sites; sites--) {
    sprof_location location = take_location(in, 16);
    uint64_t count = *in->at++;
    if (!count || !can_follow(in, count, TARGET_NUMBERS))
      return false;
    for (; count; count--) {
      uint32_t name = take_name(in);
      if (!sprof_function_add_vtable(function, frame, location, name, *in->at++))
        return false;
    }
  }
  function->frames.items[frame].first_vtable = first;
  function->frames.items[frame].vtable_count = (uint32_t)function->vtables.count - first;
  return in->at <= in->end;
}

/* While a frame is open, its `end` counts the inlinees that are still to come. A frame is
 * stored only after all its own numbers have passed a check, which bounds `count`. */
SPROF_INLINE bool take_frames(numbers *in, uint32_t encoding, sprof_function *function) {
  sprof_frame *frames = function->frames.items;
  sprof_frame next = {.name = function->key, .parent = SPROF_NONE};
  for (uint32_t count = 0; next.depth <= SPROF_MAX_INLINE_DEPTH;) {
    uint32_t index = count++;
    uint64_t total = *in->at++;
    uint64_t lines = *in->at++;
    uint32_t first_line = (uint32_t)function->lines.count;
    if (!take_lines(in, LINE_NUMBERS + !!(encoding & SPROF_ENTRY_LINE_FLAGS), function, index,
                    lines))
      return false;
    uint64_t inlinees = *in->at++;
    if (!can_follow(in, inlinees, INLINEE_NUMBERS))
      return false;
    frames[index] = (sprof_frame){.site = next.site,
                                  .total = total,
                                  .name = next.name,
                                  .parent = next.parent,
                                  .end = (uint32_t)inlinees,
                                  .depth = next.depth,
                                  .inlinee_count = (uint32_t)inlinees,
                                  .first_line = first_line,
                                  .line_count = (uint32_t)lines};
    const sprof_frame *sibling = NULL;
    while (!frames[index].end) {
      frames[index].end = count;
      if (encoding & SPROF_ENTRY_VTABLES && !take_vtables(in, function, index))
        return false;
      if (index == 0) {
        function->frames.count = count;
        return true;
      }
      sibling = &frames[index];
      index = frames[index].parent;
    }
    frames[index].end--;
    next.parent = index;
    next.depth = frames[index].depth + 1;
    sprof_u128 key = (sprof_u128)next_location_key(in) << 64;
    next.site = take_location(in, 32);
    next.name = take_name(in);
    if (sibling)
      in->disordered |= sprof_frame_key(sibling) >= (key | next.name);
  }
  return false;
}

/* Returns how many numbers the body takes, or 0. The bytes are below 2 GiB, so every count of
 * records fits 32 bits. */
static size_t take_body(numbers in, sprof_bounds bounds, uint32_t encoding,
                        sprof_function *function) {
  const uint64_t *first = in.at;
  size_t count = (size_t)(in.end - first);
  sprof_function_clear(function);
  if (!SPROF_RESERVE_EMPTY(function->frames, count / INLINEE_NUMBERS + 2) ||
      !SPROF_RESERVE_EMPTY(function->lines, count / LINE_NUMBERS + 1) ||
      !SPROF_RESERVE_EMPTY(function->targets, count / TARGET_NUMBERS + 1) ||
      first[1] >= bounds.keys)
    return 0;
  function->head = *in.at++;
  function->key = (uint32_t)*in.at++;
  if (encoding & (SPROF_ENTRY_VTABLES | SPROF_ENTRY_LINE_FLAGS)
          ? !take_frames(&in, encoding, function)
          : !take_frames(&in, 0, function))
    return 0;
  assert(function->frames.count <= function->frames.capacity &&
         function->lines.count <= function->lines.capacity &&
         function->targets.count <= function->targets.capacity);
  function->disordered =
      function->vtables.count ? !sprof_function_is_ordered(function) : in.disordered;
  return in.wide >> 32 || in.top_name >= bounds.names ? 0 : (size_t)(in.at - first);
}

/* A body of unknown size is tried in a window that grows until it fits. */
size_t sprof_decode_body_fast(sprof_span bytes, bool exact, sprof_bounds bounds, uint32_t encoding,
                              sprof_function *function) {
  enum { LAST_WINDOW = 16 << 20 };
  for (size_t size = exact ? INT32_MAX : FIRST_WINDOW;; size *= 4) {
    sprof_span window = {bytes.data, (size_t)sprof_min(size, bytes.size)};
    numbers in;
    if (!unpack(window, function, &in))
      return 0;
    size_t used = take_body(in, bounds, encoding, function);
    if (used && in.at + used == in.end && window.data[window.size - 1] < 0x80)
      return window.size;
    if (used)
      return sprof_packed_size(window, used);
    if (size >= bytes.size || size >= LAST_WINDOW)
      return 0;
  }
}

/* The few numbers of one frame are not worth unpacking. */
static bool take_root_metadata(sprof_span bytes, uint32_t encoding, sprof_frame *root) {
  sprof_stream in = {bytes.data, bytes.data + bytes.size, false};
  uint64_t checksum = encoding & SPROF_ENTRY_CHECKSUMS ? sprof_stream_wide(&in) : 0;
  uint64_t attributes = encoding & SPROF_ENTRY_ATTRIBUTES ? sprof_stream_small(&in) : 0;
  uint64_t inlinees = encoding & SPROF_ENTRY_NESTED ? sprof_stream_small(&in) : 0;
  if (in.failed || in.at != in.end || attributes > UINT32_MAX || inlinees)
    return false;
  root->checksum = checksum;
  root->attributes = (uint32_t)attributes;
  return true;
}

/* The count of numbers is checked first, so neither loop can pass the end. Nothing is stored until
 * all of the record is known to fit the frames. */
bool sprof_decode_metadata_fast(sprof_span bytes, uint32_t encoding, sprof_function *function) {
  bool nested = encoding & SPROF_ENTRY_NESTED;
  bool checksums = encoding & SPROF_ENTRY_CHECKSUMS;
  bool attributes = encoding & SPROF_ENTRY_ATTRIBUTES;
  size_t count = nested ? function->frames.count : 1;
  if (count == 1)
    return take_root_metadata(bytes, encoding, function->frames.items);
  numbers in;
  if (!unpack(bytes, function, &in) ||
      (size_t)(in.end - in.at) != count * (3U + nested + checksums + attributes) - 3)
    return false;
  uint64_t differs = 0;
  const uint64_t *at = in.at;
  for (size_t i = 0; i < count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    if (i) {
      differs |=
          (at[0] ^ frame->site.line) | (at[1] ^ frame->site.discriminator) | (at[2] ^ frame->name);
      at += 3;
    }
    at += checksums;
    differs |= attributes ? *at++ >> 32 : 0;
    differs |= nested ? *at++ ^ frame->inlinee_count : 0;
  }
  for (size_t i = 0; i < count && !differs; i++, in.at += 3U + nested) {
    function->frames.items[i].checksum = checksums ? *in.at++ : 0;
    function->frames.items[i].attributes = attributes ? (uint32_t)*in.at++ : 0;
  }
  return !differs;
}

/* Passes `count` numbers, at most eight, or returns NULL. It loads only whole words that lie before
 * `end`, and leaves a record that ends after the last of those to the plain path. */
SPROF_INLINE const uint8_t *pass(const uint8_t *at, const uint8_t *end, unsigned count) {
  for (; count && end - at >= 8; at += 8) {
    for (uint64_t stops = ~sprof_load64(at) & UINT64_C(0x8080808080808080); stops;
         stops &= stops - 1)
      if (!--count)
        return at + (unsigned)__builtin_ctzll(stops) / 8 + 1;
  }
  return count ? NULL : at;
}

size_t sprof_measure_metadata(sprof_span bytes, uint32_t encoding) {
  const uint8_t *end = bytes.data + bytes.size;
  unsigned fields =
      (unsigned)!!(encoding & SPROF_ENTRY_CHECKSUMS) + !!(encoding & SPROF_ENTRY_ATTRIBUTES);
  const uint8_t *at = pass(bytes.data, end, fields);
  for (size_t pending = 0; at && encoding & SPROF_ENTRY_NESTED; pending--) {
    if (at == end || *at >= 0x80)
      return 0;
    pending += *at++;
    if (!pending)
      break;
    at = pass(at, end, 3 + fields);
  }
  return at ? (size_t)(at - bytes.data) : 0;
}
