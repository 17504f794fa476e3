// Wide strings, paths, signals, pages, and what a program with one thread uses of threads.
#include <errno.h>
#include <libgen.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static void wide(void) {
  wchar_t s[20], c;
  char byte[8];
  wmemset(s, L'-', 20);
  wcsncpy(s, L"ab", 4);
  printf("%d %d %d\n", s[2], s[3], s[4]);
  wcsncat(wcscat(s, L"cab"), L"xyz", 2);
  wmemmove(s + 1, s, 3);
  printf("%ls %td %td %td %td %d\n", s, wcschr(s, L'b') - s, wcsrchr(s, L'b') - s, wcsstr(s, L"bx") - s, wmemchr(s, 0, 20) - s, !wcsstr(s, L"q"));
  printf("%d %d %d\n", wcsncmp(s, L"aac", 2), wcsncmp(s, L"aac", 3) < 0, wmemcmp(s, L"a\0z", 3) > 0);
  printf("%d %d %d %d", mblen("", 1), mbtowc(&c, "k", 1), wctomb(byte, L'q'), wctomb(byte, 0x3b1));
  printf(" %d %c %d %d\n", c, byte[0], btowc('a'), wctob(0x3b1));
}

static void paths(void) {
  const char *all[] = {"/usr/lib", "/usr/", "usr", "/", "", "a//b//", "..", "/a"};
  for (int i = 0; i < 8; i++) printf("[%s|%s]", dirname(strdup(all[i])), basename(strdup(all[i])));
  char small[1], *here = getcwd(0, 0);
  int fails = !getcwd(small, 1) && errno == ERANGE;
  printf("\n%c %d %d %d\n", here[0], fails, access(here, R_OK | X_OK), access("none", F_OK));
}

static void handle(int number) {
  printf("signal %d\n", number);
  if (number == SIGABRT) exit(0);
}

int main(void) {
  wide();
  paths();
  int sign;
  double gamma = lgamma_r(-0.5, &sign);
  printf("%s[%s] %.9g %.9g %.9g %d\n", localeconv()->decimal_point, localeconv()->thousands_sep, jn(2, 1.5), yn(3, 2.5), gamma, sign);

  pthread_key_t key;
  pthread_key_create(&key, 0);
  int empty = !pthread_getspecific(key);
  pthread_setspecific(key, "kept");
  printf("%d %s\n", empty, (char *)pthread_getspecific(key));

  long size = sysconf(_SC_PAGESIZE);
  char *page = mmap(0, 10, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%ld %d", (long)page % size, page[size - 1]);
  printf(" %d\n", munmap(page, 10));
  fflush(stdout);
  writev(1, (struct iovec[]){{"two ", 4}, {"parts\n", 6}}, 2);

  struct sigaction action = {.sa_handler = handle}, old;
  sigemptyset(&action.sa_mask);
  signal(SIGUSR1, SIG_IGN);
  raise(SIGUSR1), raise(SIGCHLD);
  sigaction(SIGUSR1, &action, &old);
  raise(SIGUSR1);
  printf("%d %d\n", old.sa_handler == SIG_IGN, signal(SIGABRT, handle) == SIG_DFL);
  abort();
}
