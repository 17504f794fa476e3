// Functions whose arguments and results clang passes in every way that x86-64 System V has.
// caller.c, which another compiler builds, calls them, and they call it back.
#include "library.h"
#include <stdarg.h>

int counter = 7;
const char greeting[] = "hello";
__thread int own = 3;
static int ready;
__attribute__((constructor)) static void start(void) { ready = 1; }
__attribute__((weak)) int replaced(void) { return 0; }
int original(void) { return ready + replaced() + own; }
int another(void) __attribute__((alias("original")));

double sum(int n, ...) {
  va_list ap;
  va_start(ap, n);
  double total = 0;
  while (n--) {
    total += va_arg(ap, int);
    total += va_arg(ap, double);
  }
  total += va_arg(ap, long double);
  total += va_arg(ap, struct big).v[4];
  total += va_arg(ap, struct floats).z;
  va_end(ap);
  return total;
}

long crowded(long a, long b, long c, long d, long e, struct longs spilled, long f, long g, double x, ...) {
  va_list ap;
  va_start(ap, x);
  long next = va_arg(ap, long);
  double last = va_arg(ap, double);
  va_end(ap);
  return a + b + c + d + e + 100 * spilled.a + 1000 * spilled.b + f * g + x + next * last;
}

struct floats scale(struct floats f, float by) { return (struct floats){f.x * by, f.y * by, f.z * by}; }
struct mixed swap(struct mixed m) { return (struct mixed){m.d, m.i}; }
struct three next(struct three t) { return (struct three){t.a + 1, t.b + 1, t.c + 1}; }
struct big reverse(struct big b) { return (struct big){{b.v[4], b.v[3], b.v[2], b.v[1], b.v[0]}}; }
struct extended halve(struct extended e) { return (struct extended){e.x / 2}; }
long double _Complex conjugate(long double _Complex z) { return ~z; }
v4 square(v4 v) { return v * v; }
__int128 widen(long a, long b) { return (__int128)a * b; }
__float128 third(__float128 x) { return x / 3; }
signed char narrow(signed char a, unsigned short b, _Bool c) { return a * c - b; }

double call_back(struct floats (*f)(struct floats, struct big, signed char), double (*g)(int, ...)) {
  struct floats r = f((struct floats){1, 2, 3}, (struct big){{1, 2, 3, 4, 5}}, -2);
  return r.x + r.y + r.z + g(1, 2, 0.5, 0.25L, (struct big){{0, 0, 0, 0, 8}}, r);
}

void count(int times) {
  while (times--) __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
  own++;
}
