// Globals that are read, and globals that are updated, on every trip: loads to hoist and stores to sink.
#include <stdio.h>

int scale = 3, bias = 7, count = 20000;
long sum, squares;
int last;

void accumulate(void) {
  for (int i = 0; i < count; i++) {
    int x = i % 97 * scale + bias * scale;
    sum += x;
    squares += x * x;
    last = x;
  }
}

int main(void) {
  accumulate();
  printf("sum %ld, squares %ld, last %d\n", sum, squares, last);
  return 0;
}
