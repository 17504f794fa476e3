static int at(const int *table, const int *index, int i) { return table[index[i]]; }

void scatter(int *table, const int *index, int n) {
  for (int i = 0; i < n; i++)
    table[i] = at(table, index, i);
}

void twice(int n, float (*rows)[64]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 64; j++)
      rows[i][j] *= 2;
}

void never(int *a, int n) {
  int off = 0;
  if (off)
    for (int i = 0; i < n; i++)
      a[i] += i;
}

void clear(int *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = 0;
}
