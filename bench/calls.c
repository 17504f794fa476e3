// A call in the loop may write the globals, until function-attrs or inline shows that it does not.
#include <stdio.h>

int low = 40, high = 200, trips = 12000;

static int clamp(int x, int least, int most) { return x < least ? least : x > most ? most : x; }

long total(void) {
  long sum = 0;
  for (int i = 0; i < trips; i++)
    sum += clamp(i * 37 % 256, low, high) * (high - low);
  return sum;
}

int main(void) {
  printf("%ld\n", total());
  return 0;
}
