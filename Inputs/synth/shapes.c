/* Indirect calls of two types, and functions that are no candidates for either. */
#include <stdio.h>

int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }
int negate(int x) { return -x; }
int next(int x) { return x + 1; }
int never_taken(int x) { return x - 1; }
double half(double x) { return x / 2; }

int (*steps[])(int) = {twice, square, negate, next};
double (*scale)(double) = half;

__attribute__((noinline)) int apply(int which, int x) {
  int sum = 0;
  for (int i = 0; i < x; i++) {
    if (i % 3)
      sum += steps[which](i);
    else
      sum += never_taken(i);
  }
  return sum;
}

__attribute__((noinline)) double shrink(double x) {
  return scale(x);
}

int main(int argc, char **argv) {
  (void)argv;
  int sum = apply(argc, 10);
  printf("%d %g\n", sum, shrink(sum));
  return 0;
}
