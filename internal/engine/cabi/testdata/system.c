// What depends on the real C library and on the compiler's own: jumps, errno, complex division, order at exit.
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static sigjmp_buf back;
static const char *const words[] = {"exit handler", "destructor"};
static void dive(int n) {
  if (n > 3) siglongjmp(back, n);
  dive(n + 1);
  puts("not reached");
}
static void handler(void) { puts(words[0]); }
__attribute__((destructor)) static void last(void) { puts(words[1]); }

int main(int __argc, char **argv) {
  volatile int turns = 0;
  int thrown = sigsetjmp(back, 0);
  printf("%d %d\n", thrown, ++turns);
  if (turns < 3) dive(turns);
  atexit(handler);
  errno = 0;
  double root = sqrt(-__argc);
  double complex z = (__argc + 2.0 * I) / (3.0 + __argc * I);
  fprintf(stdout, "%d %d %g %g %ld\n", errno, root != root, creal(z), cimag(z), lround(2.5 * __argc));
  for (int i = 0; i < 100000; i++) { // 100 MB, unless each is released
    char buffer[1000 + __argc * (i & 7)];
    buffer[i % 1000] = i;
    turns += ((volatile char *)buffer)[i % 1000];
  }
  printf("%d\n", turns);
}
