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
void with_payload(struct holder *h, size_t n) { h->node = malloc(sizeof(struct node) + n); } //= struct node * | bytes n + 24

void pointer_size(struct holder *h) { h->node = malloc(sizeof h->node); } //= struct node * | warning size of a pointer
void pointer_sizes(struct holder *h, long n) { h->node = malloc(n * sizeof h->node); } //= struct node * | warning size of a pointer
void other_type(struct holder *h) { h->node = malloc(sizeof(int)); } //= struct node * | warning too small
void no_sizeof(struct holder *h) { h->numbers = malloc(10); } //= int * | warning leave 2 over
void wrapped_slip(struct holder *h) { h->node = xmalloc(sizeof(struct node *)); } //= struct node * | warning size of a pointer
