#include <stdlib.h>

struct A {
  int* a;
};

enum level { LOW = -1, HIGH = 7 };
typedef struct { volatile unsigned ready : 1, code : 11; enum level level; float m[2][3]; int (*hook)(char, ...); } state;
union value { char *text; double *numbers; };
state current;
void *arena(int kind, size_t n);
int device(int flags, void **out);

void foo() {
  struct A a_struct;
  a_struct.a = malloc(4);
}

void others(union value *v, state **s, int n) {
  long vla[n];
  v->text = malloc(8);
  *s = malloc(sizeof *s);
  short *pooled = arena(0, 12);
  device(0, (void **)s);
  (void)(struct A *)pooled;
}
