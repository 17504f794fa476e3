// Where a block can be stored. The comment after an allocation is what irlab must say of it.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct S { int *first; long n; double *m; };
struct T { float *first; long n; char **m; };
struct deep { int k; struct { short *a[3]; struct S s[2]; } in; long *last; };
struct pair { long n; double *d; };
struct list { struct list *next; float *v; };
union either { char *text; long number; };
union both { char *text; float *numbers; };
union nested { struct S s; struct T t; };
typedef struct { int *data; } wrapped;
typedef struct S *handle;

void keep(void *);
void declared(unsigned short *);
int cudaMalloc(void **, size_t);
int MPI_Alloc_mem(long, int, void *);
struct S global, array[10];
extern struct T elsewhere;
_Thread_local struct S per_thread;

void local_first(void) { struct S local; local.first = malloc(8); keep(&local); } //= int * | count 2 | name local.first
void global_first(void) { global.first = malloc(4); } //= int * | count 1 | name global.first
void global_element(int i) { array[i].m = malloc(16); } //= double * | name array[…].m
void global_constant(void) { array[3].m = malloc(16); } //= double * | name array[3].m
void global_extern(void) { elsewhere.m = malloc(16); } //= char **
void pointer_extern(void) { extern long *untold; untold = malloc(8); } //= ? | note no debug information says
void thread_local(void) { per_thread.m = malloc(16); } //= double *
void indirect(struct S **pp) { (*pp)->m = malloc(8); } //= double * | name (*pp)->m
void neighbour(struct S *p) { p[2].m = malloc(8); } //= double * | name p[2].m
void before(struct S *p) { p[-1].m = malloc(8); } //= double *
void inner_array(struct deep *d, int i) { d->in.a[i] = malloc(8); } //= short * | count 4 | name d->in.a[…]
void inner_minus(struct deep *d, long i) { d->in.s[i - 1].m = malloc(8); } //= double *
void two_indices(struct deep *d, int i, int j) { d[i].in.s[j].first = malloc(8); } //= int *
void union_first(union either *u) { u->text = malloc(8); } //= char * | name u->text
void union_both(union both *u) { u->numbers = malloc(8); } //= char * or float * | note union
void union_void(union { void *any; char *text; void (*call)(void); } *u) { u->any = malloc(8); } //= char * or void *
void selected(int c, struct S *x, struct S *y) { (c ? x : y)->m = malloc(8); } //= double *
void selected_apart(int c, struct S *x, struct T *y) { *(c ? (void **)&x->m : (void **)&y->m) = malloc(8); } //= char ** or double *
void selected_member(int c, struct S *s) { *(c ? (void **)&s->first : (void **)&s->m) = malloc(8); } //= double * or int *
struct tree { int key; struct tree *left, *right; };
void selected_child(struct tree *t, int k) { *(k < t->key ? &t->left : &t->right) = malloc(24); } //= struct tree * | count 1
struct pair by_value(int n) { struct pair p; p.n = 1; p.d = malloc(n * sizeof(double)); return p; } //= double * | count n
struct S big_value(void) { struct S s = {0}; s.m = malloc(8); return s; } //= double *
wrapped literal(void) { return (wrapped){malloc(12)}; } //= int * | count 3
void by_value_parameter(struct S s) { s.m = malloc(8); keep(&s); } //= double *
void device(size_t n) { float *local; cudaMalloc((void **)&local, n * sizeof(float)); keep(local); } //= float * | count n
void window(struct S *s) { MPI_Alloc_mem(80, 0, &s->m); } //= double * | count 10
void aligned(struct S *s) { posix_memalign((void **)&s->first, 64, 64); } //= int * | count 16
double *header(size_t n) { return (double *)((char *)malloc(n * 8 + 16) + 16); } //= double * | count n | note 16 bytes into
void copied(struct S *s) { void *raw = malloc(8); s->m = raw; } //= double *
void copied_twice(struct S *s) { void *raw = malloc(8); void *again = raw; keep(again); s->first = again; } //= int *
void reused(struct S *s) {
  void *raw = malloc(8); //= double *
  s->m = raw;
  raw = malloc(8); //= int *
  s->first = raw;
}
void split(int c, struct S *s, struct T *t) { void *raw = malloc(8); if (c) { s->m = raw; keep(s); } else t->first = raw; } //= double * or float *
void opaque(void **out) { *out = malloc(8); keep(out); } //= void * | bytes 8
void cast(void *context) { ((struct T *)context)->m = malloc(8); } //= char **
void recast(struct S *s) { ((struct T *)s)->m = malloc(8); } //= char **
void walk(struct list *l) { while (l->next) l = l->next; l->v = malloc(8); } //= float *
void step(short **rows, int n) { for (short **p = rows; p < rows + n; p++) *p = malloc(8); } //= short *
void through_typedef(handle h) { h->m = malloc(8); } //= double *
struct S *find(int);
__attribute__((noinline)) struct S *lookup(int i) { return &array[i]; }
void through_call(int i) { lookup(i)->m = malloc(8); } //= double *
void through_pointer(struct S *(*get)(void)) { get()->m = malloc(8); } //= double *
void through_declared(void) { find(1)->m = malloc(8); } //= double *
void callback(void (*take)(long *)) { take(malloc(8)); } //= long *
void only_declared(void) { declared(malloc(8)); } //= -O0: ? | note only declared //= unsigned short *
void fresh(struct list *l) {
  l->next = malloc(sizeof *l); //= struct list *
  l->next->v = malloc(4); //= float *
}
void duplicate(struct T *t, const char *s) { t->m[0] = strdup(s); } //= char *
void matrix(int (**m)[3], int n) { *m = malloc(n * sizeof(int[3])); } //= int (*)[3] | count n
void functions(int (***f)(int, ...)) { *f = malloc(16); } //= int (**)(int, ...) | count 2
void container(long *member) { ((struct S *)((char *)member - offsetof(struct S, n)))->m = malloc(8); } //= double *
void union_of_structs(union nested *u) { u->t.m = malloc(8); } //= -O0: char ** //= char ** or double *
