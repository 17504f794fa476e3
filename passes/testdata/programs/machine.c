// A tokeniser, a recursive-descent compiler and a stack machine for arithmetic.
#include <stdio.h>
#include <string.h>

enum op { PUSH, VAR, ADD, SUB, MUL, MOD, HALT };
struct program { unsigned char code[256]; int length; const char *text; };

static int is_digit(char c) { return c >= '0' && c <= '9'; }
static char peek(struct program *p) { while (*p->text == ' ') p->text++; return *p->text; }
static void emit(struct program *p, int byte) { p->code[p->length++] = byte; }
static void sum(struct program *p);

static void atom(struct program *p) {
  if (peek(p) == '(') { p->text++; sum(p); p->text++; return; }
  if (*p->text == 'x') { p->text++; emit(p, VAR); return; }
  int n = 0;
  while (is_digit(*p->text)) n = n * 10 + *p->text++ - '0';
  emit(p, PUSH), emit(p, n);
}

static void product(struct program *p) {
  atom(p);
  for (char c; (c = peek(p)) == '*' || c == '%';) p->text++, atom(p), emit(p, c == '*' ? MUL : MOD);
}

static void sum(struct program *p) {
  product(p);
  for (char c; (c = peek(p)) == '+' || c == '-';) p->text++, product(p), emit(p, c == '+' ? ADD : SUB);
}

static long run(const struct program *p, long x) {
  long stack[32];
  int top = 0;
  for (int pc = 0;;) switch (p->code[pc++]) {
    case PUSH: stack[top++] = p->code[pc++]; break;
    case VAR: stack[top++] = x; break;
    case ADD: top--; stack[top - 1] += stack[top]; break;
    case SUB: top--; stack[top - 1] -= stack[top]; break;
    case MUL: top--; stack[top - 1] *= stack[top]; break;
    case MOD: top--; stack[top - 1] %= stack[top]; break;
    default: return stack[0];
  }
}

int main(void) {
  long total = 0;
  for (int round = 0; round < 150; round++) {
    struct program p = {.text = "(x * x + 17 * x - 3) % 101 + (x % 7) * (200 - x % 13) - 42"};
    sum(&p);
    emit(&p, HALT);
    for (int x = 0; x < 6; x++) total += run(&p, x + round);
  }
  printf("%ld\n", total);
}
