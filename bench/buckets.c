// An invariant division that may trap. It can leave the loop only after loop-rotate.
#include <stdio.h>

static unsigned counts[16];

void tally(unsigned n, unsigned range, unsigned buckets) {
  unsigned seed = 1;
  for (unsigned i = 0; i < n; i++) {
    seed = seed * 1103515245u + 12345u;
    counts[(seed >> 8) % range / (range / buckets)]++;
  }
}

int main(void) {
  tally(0, 1024, 0); // no trip, so no division by zero
  tally(20000, 1024, 16);
  for (int i = 0; i < 16; i++)
    printf("%u%c", counts[i], i < 15 ? ' ' : '\n');
  return 0;
}
