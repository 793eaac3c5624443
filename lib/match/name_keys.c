/* Cutting suffixes and hashes from mangled names, without a demangler. */
#include "match/name_keys.h"

static const char uniq[] = ".__uniq.";

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/* How many letters from `at` on are among `letters`. */
static size_t count_among(sprof_name name, size_t at, const char *letters) {
  size_t end = at;
  while (end < name.size && name.text[end] && strchr(letters, name.text[end]))
    end++;
  return end - at;
}

static bool has_at(sprof_name name, size_t at, const char *part) {
  size_t size = strlen(part);
  return at <= name.size && size <= name.size - at && memcmp(name.text + at, part, size) == 0;
}

bool sprof_name_has(sprof_name name, const char *part) {
  return name.text && memmem(name.text, name.size, part, strlen(part));
}

/* Reads the length before an identifier. It is 0 if there is none, or if it leads past the end. */
static size_t read_length(sprof_name name, size_t *at) {
  size_t size = 0;
  for (; *at < name.size && size < name.size && is_digit(name.text[*at]); ++*at)
    size = size * 10 + (size_t)(name.text[*at] - '0');
  return size <= name.size - *at ? size : 0;
}

enum { LEGACY_HASH_SIZE = sizeof "17h0123456789abcdefE" - 1 };

static bool has_legacy_hash_at(sprof_name name, size_t at) {
  return has_at(name, at, "17h") && has_at(name, at + LEGACY_HASH_SIZE - 1, "E") &&
         count_among(name, at + 3, "0123456789abcdef") == LEGACY_HASH_SIZE - 4;
}

/* Where the suffixes start. Rust's legacy names have dots of their own, before their hash. */
static size_t stem_size(sprof_name name) {
  const char *dot = name.text ? memchr(name.text, '.', name.size) : NULL;
  if (!dot)
    return name.size;
  size_t size = (size_t)(dot - name.text);
  for (size_t at = size; has_at(name, 0, "_ZN") && at < name.size; at++)
    if (has_legacy_hash_at(name, at))
      return at + LEGACY_HASH_SIZE;
  return size ? size : name.size;
}

sprof_name sprof_name_original(sprof_name name) {
  size_t size = stem_size(name);
  if (name.text && has_at(name, size, uniq)) {
    size += strlen(uniq);
    size += count_among(name, size, "0123456789");
  }
  name.size = size;
  return name;
}

sprof_name sprof_name_stem(sprof_name name, bool plain) {
  sprof_name stem = {name.text, stem_size(name), name.guid};
  if (!plain || !has_at(stem, 0, "_ZL"))
    return stem;
  size_t at = strlen("_ZL"), size = read_length(stem, &at);
  return size ? (sprof_name){stem.text + at, size, 0} : stem;
}

static bool is_legacy_rust(sprof_name stem) {
  return stem.size > LEGACY_HASH_SIZE && has_legacy_hash_at(stem, stem.size - LEGACY_HASH_SIZE);
}

bool sprof_name_is_rust(sprof_name stem) {
  return (has_at(stem, 0, "_R") && count_among(stem, 2, "CINMXY")) || is_legacy_rust(stem);
}

/* The size of a base-62 number at `at`, with the underscore that ends it; or 0. */
static size_t base62_size(sprof_name stem, size_t at) {
  enum { MAX_DIGITS = 11 };
  stem.size = sprof_min(stem.size, at + MAX_DIGITS + 1);
  size_t size =
      count_among(stem, at, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return has_at(stem, at + size, "_") ? size + 1 : 0;
}

/* In Rust's v0 scheme a crate is "Cs<hash>_", other paths may be told apart by "s<number>_", and
 * "B<position>_" refers back to what a hash of another length would shift. */
static void put_unhashed_v0(sprof_buffer *out, sprof_name stem) {
  for (size_t at = 0; at < stem.size;) {
    size_t start = at, number = base62_size(stem, at + 1);
    char letter = stem.text[at];
    if (number && (letter == 'B' || (letter == 's' && at && stem.text[at - 1] == 'C'))) {
      sprof_put_byte(out, (uint8_t)letter);
      at += 1 + number;
      continue;
    }
    if (is_digit(letter) && letter != '0') {
      size_t size = read_length(stem, &at);
      at = sprof_min(at + size + has_at(stem, at, "_"), stem.size);
    } else {
      at += 1 + (letter == 's' && number <= 3 ? number : 0);
    }
    sprof_put(out, stem.text + start, at - start);
  }
}

/* The size of a tag such as "B8ne190107" at `at`, or 0. */
static size_t version_tag_size(sprof_name stem, size_t at) {
  enum { MIN_DIGITS = 5, MAX_LETTERS = 3 };
  if (stem.text[at] != 'B')
    return 0;
  size_t start = at + 1, size = read_length(stem, &start);
  stem.size = start + size;
  size_t letters = count_among(stem, start, "abcdefghijklmnopqrstuvwxyz");
  size_t digits = count_among(stem, start + letters, "0123456789");
  return letters && letters <= MAX_LETTERS && digits >= MIN_DIGITS && letters + digits == size
             ? stem.size - at
             : 0;
}

void sprof_put_unhashed(sprof_buffer *out, sprof_name stem) {
  if (is_legacy_rust(stem)) {
    sprof_put(out, stem.text, stem.size - LEGACY_HASH_SIZE);
  } else if (sprof_name_is_rust(stem)) {
    put_unhashed_v0(out, stem);
  } else {
    for (size_t at = 0, tag; at < stem.size; at += tag ? tag : 1)
      if (!(tag = has_at(stem, 0, "_Z") ? version_tag_size(stem, at) : 0))
        sprof_put_byte(out, (uint8_t)stem.text[at]);
  }
}

/* A look-alike in an identifier is the same in both versions of a name, so it does no harm. */
void sprof_put_variant(sprof_buffer *out, sprof_name stem) {
  for (size_t at = 0; at + 2 < stem.size; at++)
    if ((stem.text[at] == 'C' || stem.text[at] == 'D') && is_digit(stem.text[at + 1]) &&
        strchr("EIB", stem.text[at + 2])) {
      sprof_put(out, stem.text + at, 2);
      return;
    }
}

bool sprof_names_are_variants(sprof_name complete, sprof_name base) {
  if (!has_at(complete, 0, "_Z") || !base.text || complete.size != base.size)
    return false;
  size_t at = 0;
  while (at < base.size && complete.text[at] == base.text[at])
    at++;
  return at && (has_at(complete, at - 1, "C1") || has_at(complete, at - 1, "D1")) &&
         base.text[at] == '2' &&
         memcmp(complete.text + at + 1, base.text + at + 1, base.size - at - 1) == 0;
}
