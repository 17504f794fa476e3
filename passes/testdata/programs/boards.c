// Eight queens, the game of life and a flood fill.
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 24 };
struct point { int x, y; };
static unsigned char grid[SIZE][SIZE], next[SIZE][SIZE];

static bool safe(const int *column, int row, int at) {
  for (int r = 0; r < row; r++)
    if (column[r] == at || column[r] - at == row - r || at - column[r] == row - r) return false;
  return true;
}

static int queens(int *column, int row, int n) {
  if (row == n) return 1;
  int ways = 0;
  for (int at = 0; at < n; at++)
    if (safe(column, row, at)) column[row] = at, ways += queens(column, row + 1, n);
  return ways;
}

static bool inside(struct point p) { return p.x >= 0 && p.x < SIZE && p.y >= 0 && p.y < SIZE; }

static void live(void) {
  for (int y = 0; y < SIZE; y++)
    for (int x = 0; x < SIZE; x++) {
      int n = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          if ((dx || dy) && inside((struct point){x + dx, y + dy})) n += grid[y + dy][x + dx];
      next[y][x] = n == 3 || (n == 2 && grid[y][x]);
    }
  memcpy(grid, next, sizeof grid);
}

static int flood(struct point start) {
  static const struct point moves[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
  struct point queue[SIZE * SIZE + 1];
  int head = 0, tail = 0;
  for (queue[tail++] = start; head < tail; head++)
    for (int i = 0; i < 4; i++) {
      struct point p = {queue[head].x + moves[i].x, queue[head].y + moves[i].y};
      if (inside(p) && !grid[p.y][p.x]) grid[p.y][p.x] = 1, queue[tail++] = p;
    }
  return tail;
}

int main(void) {
  int column[8];
  for (int i = 0; i < SIZE * SIZE; i++) grid[i / SIZE][i % SIZE] = i * i % 7 < 2;
  for (int i = 0; i < 4; i++) live();
  printf("%d %d\n", queens(column, 0, 7), flood((struct point){0, 0}));
}
