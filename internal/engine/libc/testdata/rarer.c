// Complex numbers, options, time zones and the texts of errors.
#include <complex.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void show(long double re, long double im) { printf("(%La %La)", isnan(re) ? NAN : re, isnan(im) ? NAN : im); }

#define ARITHMETIC(T) \
  { \
    volatile T _Complex x = __builtin_complex((T)parts[i / 6], (T)parts[i % 6]), y = __builtin_complex((T)parts[j / 6], (T)parts[j % 6]); \
    T _Complex product = x * y, quotient = x / y; \
    show(__real__ product, __imag__ product), show(__real__ quotient, __imag__ quotient); \
  }

static void complexes(void) {
  double parts[] = {0, 1.1, -3, 7e5, INFINITY, NAN};
  for (int i = 0; i < 36; i++)
    for (int j = 0; j < 36; j++) {
      ARITHMETIC(float) ARITHMETIC(double) ARITHMETIC(long double) puts("");
    }
  volatile double _Complex z = 0.5 - 2 * I;
  double _Complex results[] = {cabs(z), carg(z), cexp(z), clog(z), csqrt(z), cpow(z, z), csin(z), ctanh(z), cabsf(z), csqrtf(z)};
  for (int i = 0; i < 10; i++) printf("%.6g %.6g\n", creal(results[i]), cimag(results[i]));
}

static void options(const char *letters, const char *line) {
  char *argv[20], *words = strdup(line);
  int argc = 0, flag = 0, index = -1, c;
  for (char *word = strtok(words, " "); word; word = strtok(0, " ")) argv[argc++] = word;
  struct option names[] = {{"all", 0, 0, 'a'}, {"also", 0, &flag, 7}, {"block", 1, 0, 'b'}, {"colour", 2, 0, 'c'}, {0}};
  optind = opterr = 0;
  while ((c = getopt_long(argc, argv, letters, names, &index)) != -1)
    printf("%d[%s] %d %d %d %d; ", c, optarg ? optarg : "", optind, c == '?' || c == ':' ? optopt : 0, flag, index);
  for (int i = optind; i < argc; i++) printf("<%s>", argv[i]);
  puts("");
}

static void zone(const char *name) {
  setenv("TZ", name, 1);
  tzset();
  printf("%s %ld %d:", tzname[0], timezone, daylight);
  for (time_t t = 1700000000; t < 1730000000; t += 9000000) {
    char text[60];
    struct tm fields = *localtime(&t);
    strftime(text, sizeof text, "%F %T %Z %z", &fields);
    fields.tm_isdst = daylight && t % 7 < 3 ? !fields.tm_isdst : -1;
    printf(" %s %ld", text, mktime(&fields) - t);
  }
  puts("");
}

int main(void) {
  complexes();
  const char *letters[] = {"ab:c::", ":ab:c::", "+ab:", "-ab:"};
  for (int i = 0; i < 4; i++) {
    options(letters[i], "p -ab1 x -b 2 y z -c -c3 -x - -- -a w");
    options(letters[i], "p --all f --al --als --block=1 g --bl 2 --colour --col=3 --all=4 --none -b");
  }
  zone("UTC0"), zone("EST5EDT,M3.2.0,M11.1.0"), zone("<+0530>-5:30"), zone("AEST-10AEDT,M10.1.0,M4.1.0/3");
  for (int e = -1; e < 136; e++) puts(strerror(e));
}
