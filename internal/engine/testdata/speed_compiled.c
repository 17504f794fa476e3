// Kernels that run long enough for the quality of machine code to count; -DKERNEL=name picks one.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned seed = 1;
static unsigned next(void) { return (seed = seed * 1103515245 + 12345) >> 8; }

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static long calls(void) { return fib(38); }

enum { N = 450 };
static double a[N][N], b[N][N], c[N][N];
static long matrix(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = next() % 9, b[i][j] = next() % 7;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
  return c[seed % N][93];
}

static long sort(void) {
  int v[25000];
  for (int i = 0; i < 25000; i++) {
    int x = next(), j = i;
    for (; j > 0 && v[j - 1] > x; j--) v[j] = v[j - 1];
    v[j] = x;
  }
  return v[1000];
}

static long sieve(void) {
  long count = 0, n = 30000000;
  char *composite = calloc(n, 1);
  for (long i = 2; i < n; i++)
    if (!composite[i]) {
      count++;
      for (long j = i * i; j < n; j += i) composite[j] = 1;
    }
  return count;
}

struct tree { struct tree *child[2]; };
static struct tree *grow(int depth) {
  struct tree *t = malloc(sizeof *t);
  for (int i = 0; i < 2; i++) t->child[i] = depth ? grow(depth - 1) : 0;
  return t;
}
static long fell(struct tree *t) {
  long n = t ? 1 + fell(t->child[0]) + fell(t->child[1]) : 0;
  if (t) free(t);
  return n;
}
static long heap(void) {
  long n = 0;
  for (int i = 0; i < 200; i++) n += fell(grow(14));
  return n;
}

static long bytecode(void) {
  unsigned char code[64];
  unsigned long x = 1, y = 2;
  for (int i = 0; i < 64; i++) code[i] = next() % 6;
  for (int i = 0; i < 60000000; i++)
    switch (code[i & 63]) {
    case 0: x += y; break;
    case 1: y ^= x >> 3; break;
    case 2: x *= 31; break;
    case 3: y -= i; break;
    case 4: if (x & 1024) y++; break;
    default: x = x << 7 | x >> 57;
    }
  return x ^ y;
}

static long bodies(void) {
  struct { double at[3], speed[3]; } body[8];
  for (int i = 0; i < 24; i++) body[i / 3].at[i % 3] = next() % 100, body[i / 3].speed[i % 3] = 0;
  for (int step = 0; step < 200000; step++)
    for (int i = 0; i < 8; i++) {
      for (int j = 0; j < 8; j++) {
        double d[3], r = 1;
        for (int k = 0; k < 3; k++) d[k] = body[j].at[k] - body[i].at[k], r += d[k] * d[k];
        r *= sqrt(r);
        for (int k = 0; k < 3; k++) body[i].speed[k] += d[k] / r;
      }
      for (int k = 0; k < 3; k++) body[i].at[k] += body[i].speed[k] / 4096;
    }
  return body[0].at[0];
}

static int order(const void *p, const void *q) { return strcmp(p, q); }
static long strings(void) {
  static char words[200000][12];
  long total = 0;
  for (int i = 0; i < 200000; i++) sprintf(words[i], "%x", next());
  qsort(words, 200000, 12, order);
  for (int i = 0; i < 200000; i++) total += strlen(words[i]) * strtol(words[i], 0, 16) % (i + 1);
  return total;
}

static long waves(void) {
  double total = 0;
  for (int i = 1; i < 3000000; i++) total += sin(i * 0.01) * exp(-i * 1e-6) + log(i);
  return total;
}

int main(void) { printf("%ld\n", KERNEL()); }
