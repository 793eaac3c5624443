// A virtual call, and a template that is inlined.
struct Animal {
  virtual int legs(int pairs) const = 0;
};
struct Bird : Animal {
  int legs(int pairs) const override;
};
struct Spider : Animal {
  int legs(int pairs) const override;
};
int Bird::legs(int pairs) const { return pairs * 2; }
int Spider::legs(int pairs) const { return pairs * 8; }

template <typename T> T larger(T a, T b) {
  if (a < b)
    return b;
  return a;
}

int most_legs(Animal **animals, int count) {
  int most = 0;
  for (int i = 0; i < count; i++) {
    int legs = animals[i]->legs(i);
    most = larger(most, legs);
  }
  return most;
}
