#include <stdio.h>

// A counter that wraps around, and readings that may come with their sign the wrong way.
static int oriented(int reading, int reversed) { return reversed ? -reading : reading; }

unsigned balance(unsigned start, const int *readings, int count, int reversed) {
  unsigned left = start;
  for (int i = 0; i < count; i++)
    left -= oriented(readings[i], reversed);
  return left;
}

int main(void) {
  int readings[] = {5, -2, 40, 7};
  printf("%u\n", balance(100, readings, 4, 0));
}
