// Kernels for comparing interpreters; -DKERNEL=name picks one. They keep to what LLVM's own interpreter can run.
int printf(const char *, ...);
void *malloc(unsigned long), free(void *);

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int calls(void) { return fib(30); }

static double a[120][120], b[120][120], c[120][120];
int matrix(void) {
  for (int i = 0; i < 120; i++)
    for (int j = 0; j < 120; j++) a[i][j] = i - j, b[i][j] = (i * j) % 7;
  for (int i = 0; i < 120; i++)
    for (int j = 0; j < 120; j++)
      for (int k = 0; k < 120; k++) c[i][j] += a[i][k] * b[k][j];
  return c[17][93];
}

int sort(void) {
  int v[2500];
  unsigned seed = 1;
  for (int i = 0; i < 2500; i++) v[i] = (seed = seed * 1103515245 + 12345) >> 16;
  for (int i = 1; i < 2500; i++) {
    int x = v[i], j = i;
    for (; j > 0 && v[j - 1] > x; j--) v[j] = v[j - 1];
    v[j] = x;
  }
  return v[1000];
}

struct tree { struct tree *child[2]; unsigned key; };
static void insert(struct tree **at, unsigned key) {
  while (*at) at = &(*at)->child[key > (*at)->key];
  *at = malloc(sizeof **at);
  (*at)->child[0] = (*at)->child[1] = 0, (*at)->key = key;
}
static int prune(struct tree *t) {
  if (!t) return 0;
  int sum = prune(t->child[0]) + prune(t->child[1]) + t->key % 10;
  free(t);
  return sum;
}
int heap(void) {
  int sum = 0;
  for (unsigned round = 0, key = 1; round < 40; round++) {
    struct tree *root = 0;
    for (int i = 0; i < 2000; i++) insert(&root, key = key * 69069 + 1);
    sum += prune(root);
  }
  return sum;
}

struct header { unsigned kind : 3, length : 9; char tag; long offset; };
static void describe(struct header *h, int n) { h->kind = n, h->length = n >> 3, h->offset = n; }
int padding(void) {
  int sum = 0;
  for (int i = 0; i < 400000; i++) {
    struct header h;
    describe(&h, i);
    struct header copy = h;
    sum += copy.kind + copy.length;
  }
  return sum;
}

int main(void) { return printf("%d\n", KERNEL()) < 0; }
