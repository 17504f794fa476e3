// Quicksort, heapsort and merge sort on the same numbers.
#include <stdio.h>
#include <string.h>

enum { N = 3000 };
static int data[N], work[N], spare[N];

static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }

static void quick(int *a, int low, int high) {
  if (low >= high) return;
  int pivot = a[(low + high) / 2], i = low, j = high;
  while (i <= j) {
    while (a[i] < pivot) i++;
    while (a[j] > pivot) j--;
    if (i <= j) swap(&a[i++], &a[j--]);
  }
  quick(a, low, j);
  quick(a, i, high);
}

static void sift(int *a, int root, int n) {
  for (int child; (child = 2 * root + 1) < n; root = child) {
    if (child + 1 < n && a[child] < a[child + 1]) child++;
    if (a[root] >= a[child]) break;
    swap(&a[root], &a[child]);
  }
}

static void heap(int *a, int n) {
  for (int i = n / 2 - 1; i >= 0; i--) sift(a, i, n);
  for (int i = n - 1; i > 0; i--) swap(&a[0], &a[i]), sift(a, 0, i);
}

static void merge(int *a, int n) {
  if (n < 2) return;
  int half = n / 2, i = 0, j = half, k = 0;
  merge(a, half);
  merge(a + half, n - half);
  while (i < half && j < n) spare[k++] = a[j] < a[i] ? a[j++] : a[i++];
  while (i < half) spare[k++] = a[i++];
  for (i = 0; i < k; i++) a[i] = spare[i];
}

static void report(void) {
  unsigned h = 0;
  for (int i = 0; i < N; i++) h = h * 33 + work[i];
  printf("%u\n", h);
  memcpy(work, data, sizeof data);
}

int main(void) {
  unsigned seed = 1;
  for (int i = 0; i < N; i++) data[i] = (seed = seed * 1103515245 + 12345) >> 16;
  report();
  quick(work, 0, N - 1), report();
  heap(work, N), report();
  merge(work, N), report();
}
