// A program that knows library.c only by the header that irlab writes for it.
#include "generated.h"
#include <stdio.h>

int main(void) {
  struct big b = {{1, 2, 3, 4, 5}};
  struct swap_result m = swap(3, 4.5);
  irlab_floatx2 xy = {1, 2};
  printf("%s %d %d %d\n", (const char *)greeting, counter, own, another());
  printf("%ld %d %g %g\n", (long)reverse(b).f0[0], m.f0, m.f1, scale(xy, 3, 2).f0[1]);
  printf("%g %d\n", sum(0, 2.0L, b, xy, 0.0), narrow(-3, 5, true));
}
