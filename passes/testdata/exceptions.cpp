// Destructors, nested handlers and rethrows, in loops and in functions small enough to inline.
extern "C" int printf(const char *, ...);

struct Guard {
  int id;
  explicit Guard(int id) : id(id) {}
  ~Guard() { printf("~%d ", id); }
};

struct Big {
  long part[5];
};

static int picky(int x) {
  if (x % 5 == 3) throw x;
  if (x % 7 == 6) throw 2.5;
  return x * 2;
}

static int guarded(int x) {
  Guard g(x);
  return picky(x) + picky(x + 1);
}

inline int forgiving(int x) {
  try {
    return guarded(x);
  } catch (int e) {
    if (e > 10) throw;
    return -e;
  }
}

static long spoil(Big b) { return b.part[1] += 3; }

int main() {
  Big big{{1, 2, 3, 4, 5}};
  long total = 0;
  for (int i = 0; i < 16; i++) {
    try {
      Guard outer(100 + i);
      for (int k = 0; k < 2 && total < 1000; k++) total += forgiving(i + k) + spoil(big);
    } catch (double) {
      total += 7;
    } catch (...) {
      if (i == 14) break;
    }
    printf("%ld\n", total);
  }
}
