// Row addresses are invariant in the inner loop. The sum is kept in memory that may overlap the inputs.
#include <stdio.h>

enum { N = 28 };
static int a[N * N], b[N * N], c[N * N];

void multiply(int n, int *out, const int *x, const int *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        out[i * n + j] += x[i * n + k] * y[k * n + j];
}

int main(void) {
  for (int i = 0; i < N * N; i++) {
    a[i] = i % 7 - 3;
    b[i] = i % 11 - 4;
  }
  multiply(N, c, a, b);
  long trace = 0;
  for (int i = 0; i < N; i++)
    trace += c[i * N + i] * (i + 1);
  printf("weighted trace %ld\n", trace);
  return 0;
}
