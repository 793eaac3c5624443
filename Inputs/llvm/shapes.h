struct Shape {
  virtual int area(int scale) const = 0;
};

template <typename Step> int fold(int count, Step step) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += step(i);
  return sum;
}

const Shape *make_shape(int kind);
int total_area(const Shape *const *shapes, int count);
int noise(int value);
