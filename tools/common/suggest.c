/* Finds the word that a mistyped one was meant to be. */
#include "internal.h"

#include <string.h>
#include <sys/param.h>

enum { LONGEST_WORD = 63 };

/* Edits between two words, where swapping neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  unsigned char edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
  for (size_t i = 0; i <= a_size; i++) {
    for (size_t j = 0; j <= b_size; j++) {
      int best = (int)(i + j);
      if (i && j)
        best = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                   edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = MIN(best, edits[i - 2][j - 2] + 1);
      edits[i][j] = (unsigned char)best;
    }
  }
  return edits[a_size][b_size];
}

void cli_offer(cli_suggestion *suggestion, const char *word) {
  size_t size = strlen(word);
  if (suggestion->size < 2 || suggestion->size > LONGEST_WORD || size > LONGEST_WORD)
    return;
  size_t distance = edit_distance(suggestion->typed, suggestion->size, word, size);
  bool is_part = memmem(word, size, suggestion->typed, suggestion->size) != NULL;
  if (!is_part && distance > MAX(size, suggestion->size) / 3)
    return;
  if (!suggestion->best || distance < suggestion->distance) {
    suggestion->best = word;
    suggestion->distance = distance;
  }
}
