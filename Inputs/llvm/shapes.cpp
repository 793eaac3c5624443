// Virtual calls, templates, and static functions that get inlined. It goes with driver.cpp.
#include "shapes.h"

namespace {

int clamp(int value, int low, int high) {
  if (value < low)
    return low;
  return value > high ? high : value;
}

struct Square final : Shape {
  int side = 3;
  int area(int scale) const override {
    if (scale & 1)
      return side * side * scale;
    return clamp(side * scale, 1, 50);
  }
};

struct Ring final : Shape {
  int area(int scale) const override {
    int sum = 0;
    for (int i = 0; i < scale; i++)
      sum += i % 3 ? noise(i) : clamp(i, 2, 9);
    return sum;
  }
};

} // namespace

__attribute__((noinline)) static int weigh(int value) {
  int weight = 0;
  while (value > 1) {
    value = value & 1 ? 3 * value + 1 : value / 2;
    weight += clamp(value, 0, 7);
  }
  return weight;
}

const Shape *make_shape(int kind) {
  static const Square square;
  static const Ring ring;
  if (kind % 5)
    return &square;
  return &ring;
}

int total_area(const Shape *const *shapes, int count) {
  return fold(count, [&](int i) {
    int area = shapes[i]->area(i);
    if (area > 100)
      return weigh(area);
    return area + noise(area);
  });
}

int never_sampled(int value) { return value > 4 ? weigh(value) : noise(value); }
