#include <stdbool.h>
#include <stdio.h>

// A sample in the 16-bit range is masked. Any other is an error code, and is kept.
static int masked(int sample, int below, int above) {
  int mask = sample < 0 ? below : above;
  bool is_code = !((unsigned)sample < 65536);
  return is_code ? sample : mask;
}

void mask_all(int *samples, int count, int below, int above) {
  for (int i = 0; i < count; i++)
    samples[i] = masked(samples[i], below, above);
}

int main(void) {
  int samples[] = {12, -1, 70000};
  mask_all(samples, 3, 1, 2);
  printf("%d %d %d\n", samples[0], samples[1], samples[2]);
}
