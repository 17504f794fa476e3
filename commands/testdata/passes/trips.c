int table[100];
void work(int);

void break_last(void) {
  for (int i = 0; i < 10; i++) {
    work(i);
    if (i == 5) break;
  }
}
void break_first(void) {
  for (int i = 0; i < 10; i++) {
    if (i == 4) break;
    work(i);
  }
}
void break_between(void) {
  for (int i = 0; i < 10; i++) {
    work(i);
    if (i == 3) break;
    work(i);
  }
}
void forever(void) {
  int i = 0;
  while (1) {
    work(i);
    if (++i == 12) break;
  }
}
void computed(void) {
  int n = 10;
  for (int i = 0; i < 2 * n - 1; i++) work(i);
}
void pointer(void) {
  for (int *p = table + 1; p < table + 100; p += 2) work(*p);
}
void backwards(void) {
  for (int *p = table + 7; p != table; p--) work(*p);
}
void unrelated(int *from) {
  for (int *p = from; p < table + 100; p++) work(*p);
}
