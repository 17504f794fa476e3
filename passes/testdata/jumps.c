// What must survive the passes: computed gotos, setjmp, variable arguments and arrays, recursion.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static jmp_buf back;
static int calls;

static int interpret(const char *code) {
  static void *const steps[] = {&&twice, &&more, &&stop};
  int x = 1;
  goto *steps[*code++];
twice:
  x *= 2;
  goto *steps[*code++];
more:
  for (int i = 0; i < x % 4; i++) calls++;
  x += 3;
  goto *steps[*code++];
stop:
  return x;
}

static int sum(int n, ...) {
  va_list list;
  va_start(list, n);
  int total = 0;
  while (n-- > 0) total += va_arg(list, int);
  va_end(list);
  return total;
}

static int last(int n) {
  int squares[n];
  for (int i = 0; i < n; i++) squares[i] = i * i;
  return squares[n - 1];
}

static int odd(int n);
static int even(int n) { return n == 0 || odd(n - 1); }
static int odd(int n) { return n != 0 && even(n - 1); }
static void leave(int n) {
  if (++calls > n) longjmp(back, 1);
}

static int digits(int n) {
  int count = 0;
  while (n > 0 && count < 9) n /= 10, count++;
  return count;
}

int main(void) {
  if (!setjmp(back))
    for (;;) leave(4);
  for (int i = 1; i < 5; i++) {
    int x = interpret("\0\1\0\1\2");
    printf("%d %d %d %d %d %d\n", x, calls, sum(3, i, 2, 3), last(i), even(i), digits(i * 400));
  }
  return 0;
}
