// Dynamic programming, a sieve and a checksum.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int least(int a, int b) { return a < b ? a : b; }

int distance(const char *a, const char *b) {
  static int d[100][100];
  int n = strlen(a), m = strlen(b);
  for (int i = 0; i <= n; i++)
    for (int j = 0; j <= m; j++)
      if (i == 0 || j == 0) d[i][j] = i + j;
      else d[i][j] = least(least(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
  return d[n][m];
}

int knapsack(const int *weight, const int *value, int n, int room) {
  int best[501];
  for (int w = 0; w <= room; w++) best[w] = 0;
  for (int i = 0; i < n; i++)
    for (int w = room; w >= weight[i]; w--)
      if (best[w - weight[i]] + value[i] > best[w]) best[w] = best[w - weight[i]] + value[i];
  return best[room];
}

int primes(int limit) {
  static char composite[10000];
  int count = 0;
  for (int i = 2; i < limit; i++) {
    if (composite[i]) continue;
    count++;
    for (int j = 2 * i; j < limit; j += i) composite[j] = 1;
  }
  return count;
}

uint32_t crc(const uint8_t *bytes, size_t n) {
  uint32_t c = ~0u;
  while (n--) {
    c ^= *bytes++;
    for (int k = 0; k < 8; k++) c = c & 1 ? c >> 1 ^ 0xEDB88320 : c >> 1;
  }
  return ~c;
}

int main(void) {
  char a[91] = {0}, b[91] = {0};
  int weight[400], value[400];
  for (int i = 0; i < 90; i++) a[i] = 'a' + i * i % 5, b[i] = 'a' + i * 7 % 4;
  for (int i = 0; i < 400; i++) weight[i] = 5 + i * 13 % 40, value[i] = 1 + i * 29 % 50;
  printf("%d %d %d %08x\n", distance(a, b), knapsack(weight, value, 30, 500), primes(10000), crc((uint8_t *)value, sizeof value));
}
