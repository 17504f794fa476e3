// C that makes clang use as much of IR as it can, with no headers, so that it builds for any target.
typedef int v4 __attribute__((vector_size(16)));
struct big { long a[9]; };
struct bits { unsigned a : 3, b : 9; char c; } __attribute__((packed));
union number { float f; long l; };
enum colour { red = -1, green = 7 };

_Thread_local int counter = 3;
static const char *const names[] = {"one", "t\"wo\n", 0};
int table[4] = {1, 2, 3};
int *inside = &table[2];
long double wide = 1.1L;
float narrow = 0.1f;
unsigned __int128 huge = (unsigned __int128)1 << 100;
extern int weak_one __attribute__((weak));
struct bits packed = {1, 2, 3};
union number either = {.l = 5};
__asm__("# at the top");

int printf(const char *, ...);
int unprototyped();

struct big pass(struct big b, enum colour c) { b.a[c & 7]++; return b; }
v4 lanes(v4 a, v4 b) { a[1] = b[2]; return __builtin_shufflevector(a, b, 0, 5, 2, 7) * (v4){3, 3, 3, 3}; }
_Complex double square(_Complex double z) { return z * z; }
int is_linked(void) { return (&weak_one != 0) + unprototyped(1, 2.0); }

double sum(int n, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, n);
    double total = 0;
    while (n--) total += __builtin_va_arg(list, double);
    __builtin_va_end(list);
    return total;
}

int atomics(_Atomic int *p) {
    int old = 1;
    __c11_atomic_thread_fence(__ATOMIC_SEQ_CST);
    __c11_atomic_signal_fence(__ATOMIC_ACQUIRE);
    __c11_atomic_compare_exchange_weak(p, &old, 2, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    *p = *p + 1;
    return (*p)++;
}

int jumps(int n) {
    static void *const targets[] = {&&even, &&odd};
    int cell, lengths[n];
    __asm__ volatile("" : "=m"(cell) : "r"(lengths) : "memory");
    __asm__ goto("" : : "r"(n) : : odd);
    goto *targets[n & 1];
even:
    switch (n) { case 2: return counter; case 4: case 6: return printf(names[n / 4], narrow); }
odd:
    return cell;
}
