// The parts of the library that take several calls or a callback to try. It runs in an empty folder,
// with "12 apples\nsecond line\n3.5e1" on its standard input.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SHOW(x) printf("%s = %ld\n", #x, (long)(x))

static void input(void) {
  int n;
  char word[16], *line = NULL;
  size_t size = 0;
  long double x;
  SHOW(scanf("%d %15s", &n, word));
  SHOW(getchar());
  SHOW(getline(&line, &size, stdin));
  SHOW(ungetc('-', stdin));
  SHOW(scanf("%Lf", &x));
  printf("%d %s %s%Lg\n", n, word, line, x);
  SHOW(feof(stdin));
  SHOW(scanf("%d", &n));
  free(line);
}

static void files(void) {
  struct { char tag; long value; } padded, back;
  char text[64];
  padded.tag = 'p', padded.value = 77;
  FILE *f = fopen("data", "w+");
  SHOW(fprintf(f, "%5000s\nlast", "end"));
  SHOW(fwrite(&padded, sizeof padded, 1, f));
  SHOW(ftell(f));
  SHOW(fseek(f, 4995, SEEK_SET));
  printf("[%s]", fgets(text, sizeof text, f));
  printf("[%s]\n", fgets(text, 5, f));
  SHOW(fread(&back, sizeof back, 2, f));
  SHOW(back.value);
  SHOW(feof(f));
  rewind(f);
  SHOW(feof(f));
  SHOW(getc_unlocked(f));
  SHOW(fseek(f, 0, SEEK_CUR));
  SHOW(putc_unlocked('#', f));
  SHOW(fclose(f));
  f = fopen("data", "a");
  SHOW(ftell(f));
  SHOW(fgetc(f));
  SHOW(ferror(f) != 0);
  fputs("more", f);
  f = freopen("data", "r", f);
  SHOW(fscanf(f, "%s", text));
  puts(text);
  SHOW(fseek(f, -6, SEEK_END));
  SHOW(fread(text, 1, 60, f));
  SHOW(fputc('x', f));
  fclose(f);
  SHOW(rename("data", "moved"));
  SHOW(fopen("data", "r"));
  puts(strerror(errno));
  SHOW(fopen("moved", "wx"));
  puts(strerror(errno));
  int fd = open("moved", O_RDWR);
  SHOW(write(fd, "raw", 3));
  SHOW(lseek(fd, 1, SEEK_SET));
  SHOW(read(fd, text, 2));
  f = fdopen(fd, "r");
  SHOW(fgetc(f));
  fclose(f);
  SHOW(read(fd, text, 2));
  SHOW(remove("moved"));
  f = tmpfile();
  fputs("kept", f);
  rewind(f);
  puts(fgets(text, sizeof text, f));
}

static unsigned trail;
static int by_first_byte(const void *a, const void *b) {
  trail = trail * 31 + ((unsigned char *)a)[1] * 7 + ((unsigned char *)b)[1];
  return *(char *)a - *(char *)b;
}

static void sorting(void) {
  for (int size = 2; size < 50; size += size < 8 ? 2 : 18)
    for (int count = 0; count < 100; count = count * 3 + 1) {
      char *items = calloc(count + 1, size), key[2] = {3, 0};
      for (int i = 0; i < count; i++) items[i * size] = rand() % 9, items[i * size + 1] = i;
      qsort(items, count, size, by_first_byte);
      for (int i = 0; i < count; i++) trail = trail * 5 + items[i * size + 1];
      char *found = bsearch(key, items, count, size, by_first_byte);
      printf("%x:%ld ", trail, found ? found - items : -1);
      free(items);
    }
  char names[][8] = {"pear", "", "\xe9", "pea", "fig"};
  qsort(names, 5, 8, (int (*)(const void *, const void *))strcmp);
  for (int i = 0; i < 5; i++) printf("%s/%zu/%d ", names[i], strlen(names[i]), strcmp(names[i], names[2]) > 0);
  puts("");
}

static char *formatted(const char *format, ...) {
  va_list list, again;
  va_start(list, format);
  va_copy(again, list);
  int n = vsnprintf(NULL, 0, format, list);
  char *s = malloc(n + 1);
  vsprintf(s, format, again);
  va_end(again);
  va_end(list);
  return s;
}

static void text(void) {
  char *s = formatted("%s,,%d;%.1f %Lf %d %d %d %d %d %c", "a", 1, 2.5, 1.0L / 3, 3, 4, 5, 6, 7, 'z'), *copy = strdup(s);
  for (char *token = strtok(s, ",; "); token; token = strtok(NULL, ",; ")) printf("<%s>", token);
  for (char *rest = copy, *field; (field = strsep(&rest, ",;"));) printf("(%s)", field);
  SHOW(asprintf(&s, "%2$s %1$s", "World 1!", "Hello"));
  for (; *s; s++) printf("%c%d%d%d", toupper(*s), !isalpha(*s), !isspace(*s), !ispunct(*s));
  errno = 0;
  SHOW(strtol("99999999999999999999", NULL, 10));
  SHOW(errno == ERANGE);
  SHOW(getenv("TOUR"));
  setenv("TOUR", "on", 0);
  setenv("TOUR", "off", 0);
  puts(getenv("TOUR"));
  printf("%d %ld %lld\n", div(-7, 2).rem, ldiv(-7, 2).quot, lldiv(7, -2).rem);
  volatile double x = 5;
  printf("%.17g %.17g %.12g %.12g %f %f\n", tgamma(x), pow(x, 0.3), lgamma(x), erf(1 / x), sqrt(-x), log(x - x));
}

static void memory(void) {
  int *v = NULL;
  long total = 0;
  for (int i = 0; i < 40000; i++) (v = i % 100 ? v : realloc(v, (i + 100) * sizeof *v))[i] = i;
  for (int i = 0; i < 40000; i++) total += v[i];
  SHOW(total);
  SHOW(((int *)realloc(v, 8))[1]);
  SHOW((long)aligned_alloc(4096, 4096) % 4096);
  volatile size_t huge = -1;
  void *volatile none = calloc(huge, 2);
  SHOW(none);
}

static void calendar(void) {
  char s[64];
  struct tm t = {.tm_year = 124, .tm_mon = 1, .tm_mday = 30, .tm_min = -1};
  time_t at = timegm(&t);
  strftime(s, sizeof s, "%F %T %a %z %Z", gmtime(&at));
  printf("%ld %s %s", at, s, asctime(&t));
  SHOW(mktime(localtime(&at)) == at);
  struct timeval now;
  gettimeofday(&now, NULL);
  SHOW(labs(now.tv_sec - time(NULL)) < 60 && clock() >= 0);
}

static jmp_buf escape;
static void descend(int depth) {
  if (depth == 0) longjmp(escape, 0);
  descend(depth - 1);
  puts("not reached");
}

static void first(void) { printf("first, with no newline"); }
static void second(void) { puts("second"); }

int main(void) {
  input(), files(), sorting(), text(), memory(), calendar();
  volatile int tries = 0;
  SHOW(setjmp(escape) != 0);
  if (++tries < 3) descend(1000);
  atexit(first);
  atexit(second);
  exit(0);
}
