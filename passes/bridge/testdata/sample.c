// Something for each kind of pass: loops that are unrolled, deleted and vectorised, calls that are
// inlined, a global that is folded, and what the newer versions of LLVM spell in their own ways.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int scale = 3;
_Thread_local int calls;

static inline __attribute__((always_inline)) int twice(int x) { return x + x; }

static int sum4(const int *a) {
  int s = 0;
  for (int i = 0; i < 4; i++)
    s += twice(a[i]);
  return s;
}

void add(int *restrict to, const int *from, unsigned n) {
  for (unsigned i = 0; i < n; i++)
    to[i] += from[i] * scale;
  for (int i = 0; i < 100; i++) {
  }
}

int order(int a, int b) { return (a > b) - (a < b); }

int total(int n, ...) {
  va_list list;
  va_start(list, n);
  int s = 0;
  while (n-- > 0)
    s += va_arg(list, int);
  va_end(list);
  calls++;
  return s;
}

int main(void) {
  int a[40], b[40];
  memset(a, 0, sizeof a);
  for (int i = 0; i < 40; i++)
    b[i] = i ^ 5;
  add(a, b, 37);
  printf("%d %d %d\n", sum4(a + 30), order(a[1], a[2]), total(2, a[3], a[36]));
}
