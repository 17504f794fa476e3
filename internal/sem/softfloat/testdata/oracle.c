// Reads a format's number and three operands to a line, and prints what gcc and glibc make of
// them on x86-64, in the order of results() in softfloat_test.go.
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <string.h>

static void show(const void *p, int size) {
  unsigned long w[2] = {0};
  memcpy(w, p, size);
  printf("%lx:%lx ", w[1], w[0]);
}

#define SHOW(T, size, x) { T r = x; show(&r, size); }
#define ALL(T, size, S) { \
  T a, b, c; \
  memcpy(&a, w, sizeof a), memcpy(&b, w + 2, sizeof a), memcpy(&c, w + 4, sizeof a); \
  T results[] = {a + b, a - b, a * b, a / b, fmod##S(a, b), remainder##S(a, b), fma##S(a, b, c), sqrt##S(a), \
    rint##S(a), round##S(a), trunc##S(a), floor##S(a), ceil##S(a), nextafter##S(a, b), ldexp##S(a, (signed char)w[2]), \
    (long)w[0], w[0], (__int128)((unsigned __int128)w[2] << 64 | w[0])}; \
  for (int i = 0; i < sizeof results / sizeof a; i++) show(&results[i], size); \
  SHOW(_Float16, 2, a) SHOW(float, 4, a) SHOW(double, 8, a) SHOW(long double, 10, a) SHOW(_Float128, 16, a) \
  SHOW(int, 4, a == b ? 1 : a > b ? 2 : a < b ? 4 : 8) \
  SHOW(long, 8, fabs##S(a) < 0x1p63 ? (long)a : 1UL << 63) \
}

int main(void) {
  unsigned long w[6];
  int format;
  while (scanf("%d %lx %lx %lx %lx %lx %lx", &format, w, w + 1, w + 2, w + 3, w + 4, w + 5) == 7) {
    if (format == 2) ALL(float, 4, f)
    if (format == 3) ALL(double, 8, )
    if (format == 4) ALL(long double, 10, l)
    if (format == 5) ALL(_Float128, 16, f128)
    putchar('\n');
  }
}
