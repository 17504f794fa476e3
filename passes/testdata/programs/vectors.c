// Bodies that attract each other, with small structs passed by value.
#include <math.h>
#include <stdio.h>

typedef struct { double x, y, z; } vec;
typedef struct { vec at, speed; double mass; } body;

static vec add(vec a, vec b) { return (vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static vec scale(vec a, double k) { return (vec){a.x * k, a.y * k, a.z * k}; }
static double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

static void advance(body *all, int n, double dt) {
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      vec d = add(all[i].at, scale(all[j].at, -1));
      double square = dot(d, d) + 0.01, pull = dt / (square * sqrt(square));
      all[i].speed = add(all[i].speed, scale(d, -all[j].mass * pull));
      all[j].speed = add(all[j].speed, scale(d, all[i].mass * pull));
    }
  for (int i = 0; i < n; i++) all[i].at = add(all[i].at, scale(all[i].speed, dt));
}

int main(void) {
  body all[12];
  for (int i = 0; i < 12; i++) all[i] = (body){{i, i * i % 7, i % 3}, {0, 0, 0}, 1 + i % 4};
  for (int step = 0; step < 100; step++) advance(all, 12, 0.01);
  printf("%.4f\n", dot(all[3].at, all[5].at));
}
