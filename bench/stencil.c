// Heat spreads over a plate. The coefficients are invariant, and so are the row addresses.
#include <stdio.h>

enum { SIDE = 32 };
static double now[SIDE][SIDE], next[SIDE][SIDE];
double conductivity = 0.8, tick = 0.25, spacing = 1.0;

void advance(void) {
  for (int y = 1; y < SIDE - 1; y++)
    for (int x = 1; x < SIDE - 1; x++) {
      double around = now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1];
      next[y][x] = now[y][x] + conductivity * tick / (spacing * spacing) * (around - 4 * now[y][x]);
    }
  for (int y = 1; y < SIDE - 1; y++)
    for (int x = 1; x < SIDE - 1; x++)
      now[y][x] = next[y][x];
}

int main(void) {
  for (int x = 0; x < SIDE; x++)
    now[0][x] = 100;
  for (int t = 0; t < 12; t++)
    advance();
  printf("%.4f %.4f %.4f\n", now[1][16], now[3][16], now[5][16]);
  return 0;
}
