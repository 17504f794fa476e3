// What the width of a pointer shows in: the library's structs and out-parameters, and casts.
// It includes no header of the library, so that it compiles for any target. It prints the same on all.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
#ifdef __i386__
typedef long time_t;
#else
typedef long long time_t;
#endif
struct tm { int sec, min, hour, mday, mon, year, wday, yday, isdst; long gmtoff; const char *zone; };
extern struct file *stdout;
int printf(const char *, ...), fprintf(struct file *, const char *, ...), sscanf(const char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), vsnprintf(char *, size_t, const char *, va_list), asprintf(char **, const char *, ...);
int strcmp(const char *, const char *), posix_memalign(void **, size_t, size_t);
long strtol(const char *, char **, int), labs(long);
char *strtok_r(char *, const char *, char **), *strchr(const char *, int);
void *malloc(size_t), *realloc(void *, size_t), free(void *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
struct tm *gmtime_r(const time_t *, struct tm *);

static const char *names[] = {"pear", "fig", "apple"};
static int numbers[4] = {1, 2, 3, 4};
static uintptr_t third = (uintptr_t)&numbers[2];

static int by_name(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static void say(const char *format, ...) {
  char line[80];
  va_list list;
  va_start(list, format);
  vsnprintf(line, sizeof line, format, list);
  va_end(list);
  fprintf(stdout, "%s\n", line);
}

// A list whose links are the exclusive or of two addresses.
struct node { uintptr_t link; int value; };

static int xor_list(int n) {
  struct node *head = NULL, *before = NULL;
  for (int i = 1; i <= n; i++) {
    struct node *added = malloc(sizeof *added);
    *added = (struct node){(uintptr_t)head, i};
    if (head) head->link ^= (uintptr_t)added;
    head = added;
  }
  int sum = 0;
  for (uintptr_t from = 0; head; head = before) {
    sum += head->value;
    before = (struct node *)(head->link ^ from);
    from = (uintptr_t)head;
    free(head);
  }
  return sum;
}

int main(int argc, char **argv) {
  say("%d %d %s %lld %ld %zu %.1Lf %g", argc, argv[argc] == NULL, "text", 1LL << 40, labs(-7L), (size_t)9, 2.5L, 0.25);
  qsort(names, 3, sizeof *names, by_name);
  printf("%s %s %s %d\n", names[0], names[1], names[2], *(int *)third);

  char words[] = "12 red,green", *rest, *made;
  long n = strtol(words, &rest, 10);
  char *first = strtok_r(rest + 1, ",", &rest);
  asprintf(&made, "%ld %s %s", n, first, rest);
  printf("%s %td\n", made, strchr(made, 'g') - made);

  char text[24];
  void *back, *aligned;
  snprintf(text, sizeof text, "%p", (void *)made);
  sscanf(text, "%p", &back);
  posix_memalign(&aligned, 256, 8);
  printf("%d %d\n", back == made, (int)((uintptr_t)aligned % 256));
  made = realloc(made, 5000);
  printf("%s %d\n", made, xor_list(300));

  volatile int seven = 7;
  printf("%d %ld %lld\n", div(seven, 2).rem, ldiv(-seven, 2).quot, lldiv(1LL << 40, seven).rem);
  time_t moment = 86400 * 365;
  struct tm tm;
  gmtime_r(&moment, &tm);
  printf("%d %ld %s\n", tm.year, tm.gmtoff, tm.zone);
}
