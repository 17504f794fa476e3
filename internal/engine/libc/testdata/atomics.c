// An object that no instruction can load at once, so that clang calls libatomic.
#include <stdatomic.h>
#include <stdio.h>

typedef struct { long x, y, z; } point;

int main(void) {
  _Atomic point shared;
  point expected = {0};
  atomic_store(&shared, ((point){1, 2, 3}));
  point old = atomic_exchange(&shared, ((point){4, 5, 6}));
  int first = atomic_compare_exchange_strong(&shared, &expected, ((point){0}));
  long seen = expected.x;
  int second = atomic_compare_exchange_strong(&shared, &expected, ((point){7, 8, 9}));
  point last = atomic_load(&shared);
  printf("%ld %d %ld %d %ld\n", old.x, first, seen, second, last.z);
}
