int f(int *a, int n) {
  int sum = 0, rows = 10;
  for (int i = 0; i < 10; i++)
    for (unsigned char j = 9; j > 1; j -= 2) {
      if (a[j] < 0)
        break;
      sum += n * rows;
    }
  int k = 0;
  do
    sum++;
  while (++k != 3);
  return sum;
}
