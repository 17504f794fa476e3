// Wrappers, counts, and sizes that do not fit.
#include <stdlib.h>
#include <string.h>

struct node { struct node *left, *right; int key; };
struct text { int length; short data[]; };
struct holder { struct node *node; int *numbers; struct text *text; int rows, columns; char *name; };
#define WRAPPER __attribute__((noinline))

WRAPPER void *xmalloc(size_t n) {
  if (n == 0) n = 1;
  void *p = malloc(n); //= void * | note itself an allocator
  if (!p) abort();
  return p;
}
WRAPPER void *zeroed(size_t count, size_t each) {
  void *p = xmalloc(count * each); //= void *
  memset(p, 0, count * each);
  return p;
}
WRAPPER void *xrealloc(void *p, size_t n) { p = realloc(p, n); if (!p) abort(); return p; } //= void *
WRAPPER int obtain(size_t n, void **out) { *out = malloc(n); return *out != NULL; } //= void *
WRAPPER void *lined_up(size_t n) { void *p; return posix_memalign(&p, 64, n) ? NULL : p; } //= void *
WRAPPER void *counted(size_t n) { size_t *p = malloc(n + 16); p[0] = n; return p + 2; } //= size_t *
WRAPPER void *create(void) { struct node *n = calloc(1, sizeof *n); return n; } //= struct node * | count 1
void *cache;
WRAPPER void *cached(void) { return cache ? cache : malloc(8); } //= void *
void *pool(int, size_t) __attribute__((alloc_size(2)));
struct { void (*release)(void *); void *(*allocate)(size_t); } hooks = {free, malloc};

void wrapped(volatile struct holder *h, int n) {
  h->numbers = xmalloc(n * sizeof(int)); //= int * | count n
  h->node = zeroed(3, sizeof(struct node)); //= struct node * | count 3
  h->numbers = xrealloc(h->numbers, 40); //= int * | count 10
  obtain(48, (void **)&h->node); //= struct node * | count 2
  h->numbers = lined_up(64); //= int * | count 16
  h->numbers = counted(12); //= int * | count 3
  h->numbers = pool(1, 20); //= int * | count 5
  h->numbers = hooks.allocate(24); //= int * | count 6 | note through a pointer
  h->node = create();
  h->node = cached();
}

void product(struct holder *h) { h->numbers = malloc(sizeof(int) * h->rows * h->columns); } //= int * | count h->rows * h->columns
void one_more(struct holder *h, long n) { h->numbers = malloc((n + 1) * sizeof(int)); } //= int * | count n + 1
void named(struct holder *h, long n) { size_t bytes = n * sizeof(struct node); h->node = malloc(bytes); } //= struct node * | count n
void in_bytes(struct holder *h, size_t n) { h->numbers = malloc(n); } //= int * | bytes n
void string(struct holder *h, size_t n) { h->name = malloc(n + 1); } //= char * | count n + 1
void flexible(struct holder *h, long n) { h->text = malloc(sizeof(struct text) + n * sizeof(short)); } //= struct text * | count 1 | note room for n of
void with_payload(struct holder *h, size_t n) { h->node = malloc(sizeof(struct node) + n); } //= struct node * | bytes n + 24 | count 1

void pointer_size(struct holder *h) { h->node = malloc(sizeof h->node); } //= struct node * | warning size of a pointer
void pointer_sizes(struct holder *h, long n) { h->node = malloc(n * sizeof h->node); } //= struct node * | warning size of a pointer
void other_type(struct holder *h) { h->node = malloc(sizeof(int)); } //= struct node * | warning too small
void no_sizeof(struct holder *h) { h->numbers = malloc(10); } //= int * | warning leave 2 over
void page(struct holder *h) { h->node = malloc(4096); } //= struct node * | warning right if it is a header
void wrapped_slip(struct holder *h) { h->node = xmalloc(sizeof(struct node *)); } //= struct node * | warning size of a pointer

// What sizeof was applied to shows only in the source text.
void fitting_slip(struct holder *h) { h->numbers = malloc(sizeof h->numbers); } //= int * | warning sizeof(h->numbers) is the size of a pointer
void fitting_type(struct holder *h, long n) { h->numbers = xmalloc(n * sizeof(int *)); } //= int * | warning sizeof(int*) is
void fitting_lines(struct holder *h, long n) { h->name = calloc(n, //= char * | warning sizeof(h->name) is
  sizeof (h->name)); }
void no_slip(struct holder *h) { h->numbers = malloc(2 * sizeof *h->numbers); h->rows = sizeof h->numbers; } //= int * | count 2
void rows_first(struct holder *h, long n) { h->numbers = malloc(n * sizeof(int *) + n * n * sizeof(int)); } //= int *
void fixed_payload(struct holder *h) { h->node = malloc(sizeof *h->node + 100); } //= struct node * | count 1 | note followed by 100 bytes
void one_and_more(struct holder *h, long n) { h->node = malloc(sizeof(struct node) + n * sizeof(struct node)); } //= struct node * | count n + 1

struct shape { int kind; };
struct circle { struct shape shape; double radius; } circle;
struct two_shapes { struct shape a, b; } two_shapes;
struct shape *extended(void) { return malloc(sizeof(struct circle)); } //= struct shape * | count  | note may hold one `struct circle`
struct shape *four(void) { return malloc(4 * sizeof(struct shape)); } //= struct shape * | count 4
struct shape *four_zeroed(void) { return calloc(4, 4); } //= struct shape * | count 4
struct shape *two(void) { return malloc(8); } //= struct shape * | count 2

// A count is in the terms of the variables as they are at the call.
struct vector { double *items; size_t room; };
void doubled(struct vector *v) { v->room *= 2; v->items = realloc(v->items, v->room * 8); } //= -O0: double * | count v->room //= double * | count 2 * old(v->room)
void chosen(struct vector *v) { v->room = v->room ? v->room * 2 : 3; v->items = realloc(v->items, v->room * 8); } //= double * | count v->room
void after(struct vector *v) { v->items = malloc(v->room++ * 8); } //= double * | count old(v->room)
void before(struct holder *h, int n) { n++; h->numbers = malloc(n * sizeof(int)); } //= int * | count n
void either(struct holder *h, int c, int a, int b) { int n = c ? a : b; h->numbers = malloc(n * sizeof(int)); } //= int * | count n
void narrow(struct holder *h, unsigned char n) { unsigned char m = n + 200; h->numbers = malloc(m * sizeof(int)); } //= int * | count m
void words(struct holder *h, int n) { h->numbers = calloc((n + 31) / 32, 4); } //= int * | count (n + 31) / 32
void power(struct holder *h, int k) { h->numbers = malloc(sizeof(int) << k); } //= int * | count 1 << k
void length(struct holder *h, const char *s) { h->name = malloc(strlen(s) + 1); } //= char * | count strlen(…) + 1
void as_number(size_t *out) { *out = (size_t)malloc(4); } //= ? | note stored as a number
