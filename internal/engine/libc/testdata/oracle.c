// Makes the calls that glibc_test.go describes, in glibc on x86-64.
//
// In:  name result-kind count, then for each argument: kind lo hi object-size object-in-hex
// Out: lo hi errno, then each object in hex. A pointer into argument i (from 1) is shown as
//      i<<32|offset, whether it is the result or fills an object of 8 bytes.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { VOID, I8, I16, I32, I64, PTR, F32, F64, F80 };
typedef unsigned long word;
typedef union { word w[2]; double d; long double e; } value;

static unsigned char objects[8][16384];
static int count, sizes[8];

static word relative(word p) {
  for (int i = 0; i < count; i++)
    if (sizes[i] && p - (word)objects[i] <= sizes[i]) return (word)(i + 1) << 32 | (p - (word)objects[i]);
  return p;
}

// Each class of argument has registers or stack slots of its own, so one call fits every signature.
#define CALL(T) ((T(*)(word, ...))f)(n[0], n[1], n[2], n[3], n[4], n[5], d[0], d[1], d[2], e[0], e[1], e[2])

int main(void) {
  void *library = dlopen("libm.so.6", RTLD_NOW);
  char name[64];
  int result;
  while (scanf("%63s %d %d", name, &result, &count) == 3) {
    word n[8] = {0};
    double d[3] = {0};
    long double e[3] = {0};
    for (int i = 0, ni = 0, di = 0, ei = 0; i < count; i++) {
      int kind;
      value v;
      scanf("%d %lx %lx %d", &kind, &v.w[0], &v.w[1], &sizes[i]);
      for (int j = 0; j < sizes[i]; j++) scanf("%2hhx", &objects[i][j]);
      if (kind == F80) e[ei++] = v.e;
      else if (kind >= F32) d[di++] = v.d;
      else n[ni++] = sizes[i] ? (word)objects[i] : v.w[0];
    }
    void *f = dlsym(library, name);
    value r = {0};
    errno = 0;
    if (result == F80) r.e = CALL(long double), r.w[1] &= 0xffff;
    else if (result >= F32) r.d = CALL(double);
    else r.w[0] = CALL(word);
    int error = errno;
    if (result == VOID) r.w[0] = 0;
    if (result == I32 || result == F32) r.w[0] &= 0xffffffff;
    printf("%lx %lx %d", result == PTR ? relative(r.w[0]) : r.w[0], r.w[1], error);
    for (int i = 0; i < count; i++) {
      if (sizes[i] == 8) *(word *)objects[i] = relative(*(word *)objects[i]);
      for (int j = 0; j < sizes[i]; j++) printf(j ? "%02x" : " %02x", objects[i][j]);
    }
    putchar('\n');
  }
}
