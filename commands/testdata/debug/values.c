#include <stdlib.h>

enum colour { RED, GREEN = 5 };
struct point { int x, y; double weight; };
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
const char *word = "hello";

int table(int n) {
  int m[n][n + 1], (*rows)[n + 1] = m;
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= n; j++) m[i][j] = 10 * i + j;
  enum colour colour = GREEN;
  struct point *small = malloc(sizeof small);
  void *raw = small;
  small->x = 7;
  small->weight = 1;
  return colour;
}

int long_ago(void) {
  int *kept = NULL;
  for (int i = 0; i < 100000; i++) {
    int *p = malloc(2 * sizeof *p);
    if (i == 10) kept = p + 1;
    free(p);
  }
  return *kept;
}

int unset(void) {
  int never;
  return never ? 1 : 2 / never;
}
