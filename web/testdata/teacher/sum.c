#include <stdio.h>
#include "twice.h"

#ifndef LAST
#define LAST 4
#endif

int sum(int n, int k) {
  int total = 0;
  for (int i = 1; i <= n; i++)
    total += i + TWICE(k);
  return total;
}

int main(void) {
  FILE *out = fopen("sum.txt", "w");
  fprintf(out, "%d\n", sum(LAST, 1));
  fclose(out);

  int again = 0;
  FILE *in = fopen("sum.txt", "r");
  fscanf(in, "%d", &again);
  fclose(in);
  printf("the file has %d\n", again);
}
