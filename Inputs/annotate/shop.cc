#include "tax.h"

volatile int sink;

__attribute__((noinline)) int log_sale(int price) {
  sink = price;
  return sink;
}

__attribute__((noinline)) int total(int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) {
    sum += tax(i + sink);
    if (sum < 0) // <b>never</b>
      sum = 0;
    sum += log_sale(sum);
  }
  return sum;
}

int main(int argc, char **) {
  int due = tax(argc);
  return total(due * 100000) == 1;
}
