// The corners of C that an engine must get right. It prints the same on every target.
#include <stdarg.h>
typedef __SIZE_TYPE__ size_t;
typedef unsigned long long u64;
int printf(const char *, ...);
int vprintf(const char *, va_list);
void *malloc(size_t), *realloc(void *, size_t), free(void *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
int atexit(void (*)(void));
#define APART __attribute__((noinline))
static volatile int one = 1;

struct flags { unsigned a : 3; int b : 7; unsigned c : 1; long long d : 40; };
struct padded { char c; double d; short s; };
struct big { int v[20]; char tail; };
struct pair { double x, y; };
struct mixed { int i; float f; double d; };

APART static void set_b(struct flags *f, int b) { f->b = b; }
APART static struct padded make_padded(int n) { struct padded p; p.c = n; p.d = n / 4.0; p.s = -n; return p; }
APART static struct big bump(struct big b) { for (int i = 0; i < 20; i++) b.v[i] += i; return b; }

static void aggregates(void) {
  struct flags f;
  set_b(&f, -5 * one);
  f.c = 1;
  if (f.b < 0 && f.c) printf("bits %d\n", f.b);
  struct padded p = make_padded(9 * one), q = p;
  printf("padded %d %g %d\n", q.c, q.d, q.s);
  struct big b = {{1, 2, 3}, 'x'}, c = bump(b);
  printf("byval %d %d %d %c\n", b.v[2], c.v[2], c.v[19], c.tail);
}

APART static void say(const char *format, ...) {
  va_list ap, again;
  va_start(ap, format);
  va_copy(again, ap);
  vprintf(format, ap);
  printf(" first %d\n", va_arg(again, int));
  va_end(again);
  va_end(ap);
}

APART static double total(int n, ...) {
  va_list ap;
  va_start(ap, n);
  double sum = 0;
  while (n--) {
    struct pair p = va_arg(ap, struct pair);
    struct mixed m = va_arg(ap, struct mixed);
    sum += p.x * p.y + m.i + m.f + m.d + va_arg(ap, struct big).v[1] + (double)va_arg(ap, long double);
  }
  va_end(ap);
  return sum;
}

static void variadic(void) {
  say("%d %s %g %lld %d %d %d %d %g", 1, "two", 3.5, 4LL << 40, 5, 6, 7, 8, 9.25);
  struct pair p = {1.5, 2};
  struct mixed m = {3, 0.25f, 8};
  struct big b = {{0, 100}};
  printf("total %g\n", total(4, p, m, b, 1.0L, p, m, b, 2.0L, p, m, b, 3.0L, p, m, b, 4.0L));
}

static void numbers(void) {
  unsigned __int128 f = 1;
  for (int i = 1; i <= 30 * one; i++) f *= i;
  __int128 s = -(__int128)f / (1000003 * one);
  printf("wide %llx %llx %lld %g\n", (u64)(f >> 64), (u64)f, (long long)(s % 997), (double)s);
  long double third = 1.0L / (3 * one);
  printf("long double %.10f %d\n", (double)(third * 3 - 0.5L), (int)(third * 100));
  int r, overflowed = __builtin_mul_overflow(1 << 20, one << 12, &r);
  printf("builtins %d %d %d %d %x\n", overflowed, r, __builtin_popcountll(0xf0f0ULL * one), __builtin_clz(one), __builtin_bswap32(0x01020304 * one));
}

typedef int v4 __attribute__((vector_size(16)));
typedef float f4 __attribute__((vector_size(16)));

APART static int dot(const short *a, const signed char *b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] > 20 ? a[i] * b[i] : -b[i];
  return sum;
}

static void vectors(void) {
  v4 a = {1, 2, 3, 4 * one}, b = __builtin_shufflevector(a, a * a, 7, 0, 5, 2), less = a < b;
  f4 f = __builtin_convertvector(b, f4) / 4;
  b[one] = 42;
  printf("vectors %d %d %d %g\n", b[0], b[1], less[2 * one], f[3]);
  short x[100];
  signed char y[100];
  for (int i = 0; i < 100; i++) x[i] = i * one, y[i] = 50 - i;
  printf("dot %d\n", dot(x, y, 99 * one));
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int twice(int x) { return 2 * x; }
static int negate(int x) { return -x; }
static int (*const table[])(int) = {twice, negate};
static struct node { struct node *next; const char *name; } ring[2] = {{ring + 1, "first"}, {ring, "second" + 3}};

APART static const char *weekday(int n) {
  switch (n) {
  case 0: return "mon";
  case 1: return "tue";
  case 2: return "wed";
  case 3: return "thu";
  default: return "later";
  }
}

static void pointers(void) {
  int *v = malloc(3 * sizeof *v);
  v[0] = 5, v[1] = -2, v[2] = 9;
  v = realloc(v, 50 * sizeof *v);
  v[3] = 1;
  qsort(v, 4, sizeof *v, ascending);
  volatile u64 hidden = (u64)(v + 2) ^ 0x5555 ^ (u64)ring, tagged = (u64)v | 1;
  printf("pointers %d %d %d\n", *(int *)(hidden ^ (u64)ring ^ 0x5555), *(int *)(tagged & ~3ULL), table[one](table[one - 1](4)));
  free(v);
  printf("tables %s %s %s\n", ring[0].next->name, weekday(2 * one), weekday(70000 * one));
}

static void control(void) {
  static void *const steps[] = {&&add, &&done};
  int n = 0, sum = 0;
add:
  sum += ++n;
  goto *steps[n >= 10 * one];
done:
  for (int i = 1; i < 200; i++) {
    int squares[i * one];
    for (int j = 0; j < i; j++) squares[j] = j * j;
    sum += squares[i / 2];
  }
  int a = 1, b = 2, c = 3;
  for (int i = 0; i < 10 * one; i++) { int t = a; a = b; b = c; c = t; }
  printf("control %d %d %d %d\n", sum, a, b, c);
  static int counter;
  int expected = 5;
  __atomic_fetch_add(&counter, 5, __ATOMIC_SEQ_CST);
  int swapped = __atomic_compare_exchange_n(&counter, &expected, 8, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  printf("atomics %d %d\n", swapped, __atomic_fetch_nand(&counter, 12, __ATOMIC_RELAXED));
}

__attribute__((constructor)) static void first(void) { printf("constructor\n"); }
static void last(void) { printf("exit handler\n"); }

int main(void) {
  atexit(last);
  aggregates();
  variadic();
  numbers();
  vectors();
  pointers();
  control();
  return 0;
}
