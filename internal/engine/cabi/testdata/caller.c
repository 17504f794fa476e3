#include "library.h"
#include <pthread.h>
#include <stdio.h>

int replaced(void) { return 40; }
static struct floats back(struct floats f, struct big b, signed char c) { return (struct floats){f.z, b.v[3], c}; }
static void *work(void *unused) { count(100000); return unused; }

int main(void) {
  struct big b = {{1, 2, 3, 4, 5}};
  struct floats f = scale((struct floats){1, 2, 3}, 1.5);
  printf("%s %d %d %d\n", greeting, counter, original(), another());
  printf("%g\n", sum(1, 1, 0.5, 2.0L, b, f));
  printf("%g\n", sum(10, 1, .5, 2, .5, 3, .5, 4, .5, 5, .5, 6, .5, 7, .5, 8, .5, 9, .5, 10, .25, 2.0L, b, f));
  printf("%ld\n", crowded(1, 2, 3, 4, 5, (struct longs){6, 7}, 8, 9, 10.0, 11L, 2.0));
  struct mixed m = swap((struct mixed){3, 4.5});
  struct three t = next((struct three){1, 2, -3});
  printf("%g %g %g %d %g %d %d %d\n", f.x, f.y, f.z, m.i, m.d, t.a, t.b, t.c);
  long double _Complex z = conjugate(1.0L + 2.0iL);
  printf("%ld %ld %Lg %Lg %Lg\n", reverse(b).v[0], b.v[0], halve((struct extended){5}).x, __real__ z, __imag__ z);
  printf("%d %ld %g %d\n", square((v4){1, 2, 3, 4})[3], (long)(widen(1L << 62, -64) >> 64), (double)third(1), narrow(-3, 5, 1));
  printf("%g\n", call_back(back, sum));
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, 0);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
  printf("%d %d\n", counter, own);
}
