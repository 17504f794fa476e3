void add(int *restrict to, const int *from, int n) {
  for (int i = 0; i < n; i++)
    to[i] += from[i];
}

float dot(const float *a, const float *b, int n) {
  float sum = 0;
#pragma nounroll
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

static int square(int x) { return x * x; }

int main(void) {
  int a[3] = {1, 2, 3}, b[3] = {4, 5, 6};
  add(a, b, 3);
  return square(a[2]);
}
