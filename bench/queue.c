// Fields are reached through a pointer, and each store of an element may overwrite them.
#include <stdio.h>
#include <stdlib.h>

struct queue {
  int *items;
  int capacity, head, length;
};

void fill(struct queue *q, int first) {
  while (q->length < q->capacity) {
    q->items[(q->head + q->length) % q->capacity] = first++;
    q->length++;
  }
}

long peek(const struct queue *q) {
  long sum = 0;
  for (int i = 0; i < q->length; i++)
    sum += q->items[(q->head + i) % q->capacity];
  return sum;
}

int main(void) {
  struct queue q = {calloc(500, sizeof(int)), 500, 0, 0};
  long sum = 0;
  for (int round = 0; round < 30; round++) {
    fill(&q, round * 1000);
    sum += peek(&q);
    q.head = (q.head + 300) % q.capacity;
    q.length -= 300;
  }
  printf("%ld\n", sum);
  free(q.items);
  return 0;
}
