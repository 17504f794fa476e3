// Calls the library as the headers of macOS and of Windows make a program call it.
typedef __builtin_va_list va_list;
typedef __SIZE_TYPE__ size_t;
typedef struct file FILE;
long strtol(const char *, char **, int);
int rand(void);
typedef struct { long long quot, rem; } lldiv_t;
lldiv_t lldiv(long long, long long);

#ifdef _WIN32
FILE *__acrt_iob_func(unsigned);
int __stdio_common_vfprintf(unsigned long long, FILE *, const char *, void *, va_list);
int __stdio_common_vsprintf(unsigned long long, char *, size_t, const char *, void *, va_list);
int __stdio_common_vsscanf(unsigned long long, const char *, size_t, const char *, void *, va_list);
int *_errno(void), isalpha(int);
#define errno (*_errno())
#define stdout __acrt_iob_func(1)
#define FORWARD(call) { va_list list; __builtin_va_start(list, format); int n = call; __builtin_va_end(list); return n; }
static int fprintf(FILE *f, const char *format, ...) FORWARD(__stdio_common_vfprintf(0, f, format, 0, list))
static int snprintf(char *s, size_t size, const char *format, ...) FORWARD(__stdio_common_vsprintf(2, s, size, format, 0, list))
static int sscanf(const char *s, const char *format, ...) FORWARD(__stdio_common_vsscanf(0, s, -1, format, 0, list))
#else
extern FILE *__stdoutp;
extern struct { char magic[8], encoding[32]; void *get, *put; int invalid; unsigned classes[256]; } _DefaultRuneLocale;
int fprintf(FILE *, const char *, ...) __asm("_fprintf$UNIX2003"), sscanf(const char *, const char *, ...), *__error(void);
int __snprintf_chk(char *, size_t, int, size_t, const char *, ...);
#define errno (*__error())
#define stdout __stdoutp
#define snprintf(s, size, ...) __snprintf_chk(s, size, 0, size, __VA_ARGS__)
#define isalpha(c) (_DefaultRuneLocale.classes[c] & 0x100)
#endif

int main(void) {
  char s[8];
  long n;
  long double x;
  int length = snprintf(s, sizeof s, "%ld %.2Lf!!", -12L, 0.5L);
  int fields = sscanf(s, "%ld %Lf", &n, &x);
  fprintf(stdout, "%d [%s] %d %ld %Lg %d%d %lld\n", length, s, fields, n, x, !isalpha('a'), !isalpha('1'), lldiv(7, 4).rem);
  n = strtol("5000000000", 0, 10);
  fprintf(stdout, "%ld %d %d\n", n, errno, rand());
}
