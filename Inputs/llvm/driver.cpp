// The other half of shapes.cpp.
#include "shapes.h"

static volatile int state;

static int stir(int value) {
  if (value % 7 == 0)
    state = value;
  return value * 31 + state;
}

int noise(int value) {
  if (value & 4)
    return stir(value) & 15;
  return fold(value & 3, stir);
}

int main(int count, char **) {
  const Shape *shapes[64];
  for (int i = 0; i < 64; i++)
    shapes[i] = make_shape(stir(i + count));
  return fold(count * 100, [&](int i) { return total_area(shapes, i % 64); }) == 1;
}
