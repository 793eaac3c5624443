#pragma once

__attribute__((always_inline)) inline int tax(int price) {
  int due = price / 5;
  return due + price % 7;
}
