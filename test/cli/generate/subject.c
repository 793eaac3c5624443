/* A program with the shapes that a profile must get right: inlining at several depths, loops within
 * a line, direct and mutual recursion, tail calls, calls through pointers and from a library. */
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static volatile int sink;

static inline int clamp(int x) { return x < 0 ? 0 : x > 99 ? sink : x; }

static inline int blend(int a, int b) {
  for (int i = 0; i < a; i++)
    sink += clamp(b - i);
  return clamp(a) + clamp(b);
}

APART int leaf(int x) {
  if (x % 7 == 0)
    sink = blend(x, 3);
  return sink + x;
}

APART int fibonacci(int n) { return n < 2 ? leaf(n) : fibonacci(n - 1) ^ fibonacci(n - 2); }

APART int odd(int n);
APART int even(int n) { return n ? odd(n - 1) * 3 + sink : leaf(4); }
APART int odd(int n) { return n ? even(n - 1) * 5 + sink : leaf(5); }

APART int second_hop(int x) { return leaf(x + sink); }
APART int first_hop(int x) { return x & 1 ? second_hop(x + 1) : even(x & 7); }

/* The two inlined copies become one, whose call has no place. */
__attribute__((always_inline)) static inline int twice(int (*work)(int), int x) {
  sink = work(x);
  return sink ? leaf(x) + 1 : 0;
}

APART int merged(int x) {
  if (x & 1)
    return twice(sink ? even : odd, x);
  return twice(sink ? leaf : fibonacci, x);
}

APART static int unrolled(const int *values, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += values[i] * i;
  return sum;
}

static int compare(const void *a, const void *b) {
  return clamp(*(const int *)a) - leaf(*(const int *)b);
}

APART int dispatch(int which, int x) {
  static int (*const volatile table[])(int) = {leaf, fibonacci, even, first_hop};
  switch (which) {
  case 0:
    return blend(x, x) + 1;
  case 1:
    return first_hop(x) + merged(x & 7);
  case 2:
    return fibonacci(x & 7) + 3;
  case 3:
    return odd(x & 15) + 4;
  default:
    return table[x & 3](x & 7) + 5;
  }
}

int main(int argc, char **argv) {
  int values[64] = {0}, rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < rounds; i++) {
    values[i & 63] = dispatch(i % 6, i & 31) & 255;
    if (i % 64 == 0)
      qsort(values, 64, sizeof *values, compare);
    sink = unrolled(values, i & 63);
  }
  printf("%d\n", sink);
}
