// A search tree and a chained hash table of words.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { int key, height; struct node *left, *right; };
struct entry { char word[8]; int count; struct entry *next; };
static struct entry *table[64];

static int height(struct node *n) { return n ? n->height : 0; }
static int larger(int a, int b) { return a > b ? a : b; }
static struct node *measured(struct node *n) { n->height = 1 + larger(height(n->left), height(n->right)); return n; }
static struct node *turn_right(struct node *n) { struct node *l = n->left; n->left = l->right; l->right = measured(n); return measured(l); }
static struct node *turn_left(struct node *n) { struct node *r = n->right; n->right = r->left; r->left = measured(n); return measured(r); }

static struct node *insert(struct node *n, int key) {
  if (!n) { n = calloc(1, sizeof *n); n->key = key; return measured(n); }
  if (key < n->key) n->left = insert(n->left, key);
  else if (key > n->key) n->right = insert(n->right, key);
  int tilt = height(n->left) - height(n->right);
  if (tilt > 1) { if (key > n->left->key) n->left = turn_left(n->left); return turn_right(n); }
  if (tilt < -1) { if (key < n->right->key) n->right = turn_right(n->right); return turn_left(n); }
  return measured(n);
}

static int contains(struct node *n, int key) {
  while (n && n->key != key) n = key < n->key ? n->left : n->right;
  return n != NULL;
}

static struct entry *find(const char *word) {
  unsigned h = 5381;
  for (const char *c = word; *c; c++) h = h * 33 ^ (unsigned char)*c;
  for (struct entry *e = table[h % 64]; e; e = e->next)
    if (strcmp(e->word, word) == 0) return e;
  struct entry *e = calloc(1, sizeof *e);
  strcpy(e->word, word);
  e->next = table[h % 64];
  return table[h % 64] = e;
}

int main(void) {
  struct node *root = NULL;
  int hits = 0;
  for (int i = 0; i < 800; i++) root = insert(root, i * 7919 % 2003);
  for (int i = 0; i < 2003; i++) hits += contains(root, i);
  for (int i = 0; i < 2000; i++) {
    char word[8] = {0};
    for (int n = i * i % 301 + 1, k = 0; n; n /= 5) word[k++] = 'a' + n % 5;
    find(word)->count++;
  }
  printf("%d %d %d\n", hits, height(root), find("b")->count);
}
