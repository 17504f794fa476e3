#include <stdio.h>
#include <stdlib.h>

enum colour { RED, GREEN };
struct node { int value; enum colour colour : 2; struct node *next; };
static const char *title = "a list";
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};

static struct node *push(struct node *head, int value) {
  struct node *n = malloc(sizeof *n);
  n->value = value;
  n->next = head;
  if (value == 2) n->colour = GREEN;
  return n;
}

static void drop_second(struct node *head) {
  free(head->next);
}

int main(void) {
  struct node *head = NULL;
  char name[8] = "abc";
  double unset;
  for (int i = 1; i <= 3; i++)
    head = push(head, i);
  drop_second(head);
  puts(title);
  int sum = 0;
  for (struct node *p = head; p; p = p->next)
    sum += p->value;
  return sum;
}
