package library

import "strings"

// A row describes functions that behave alike. params has a letter for each; see [Param].
type row struct {
	names, params string
	traits        Traits
	allocation    *Allocation
}

func returns(size ...int) *Allocation         { return &Allocation{Returned, size} }
func stores(out int, size ...int) *Allocation { return &Allocation{out, size} }

// floats adds the float and long double forms of some functions of math.h.
func floats(names string) string { return suffixed(names, "", "f", "l") }

func suffixed(names string, suffixes ...string) string {
	var all []string
	for name := range strings.FieldsSeq(names) {
		for _, suffix := range suffixes {
			all = append(all, name+suffix)
		}
	}
	return strings.Join(all, " ")
}

func table() []row {
	const (
		heap      = Contained | UsesHidden | SetsErrno
		operators = "_Znwm _Znam _Znwj _Znaj"
		gpu       = "cudaMalloc hipMalloc"
	)
	return []row{
		// Allocators.
		{"malloc", "-", heap | Fresh, returns(0)},
		{"calloc", "--", heap | Fresh, returns(0, 1)},
		{"realloc", "f-", heap | Fresh | Untyped, returns(1)},
		{"aligned_alloc", "--", heap | Fresh, returns(1)},
		{"reallocarray", "f--", heap | Fresh, returns(1, 2)},
		{"memalign", "--", heap | Fresh, returns(1)},
		{"valloc", "-", heap | Fresh, returns(0)},
		{"posix_memalign", "w--", heap, stores(0, 2)},
		{"strdup", "r", heap | Fresh, returns()},
		{"strndup", "r-", heap | Fresh, returns()},
		{"free", "f", Contained | UsesHidden | Untyped, nil},

		// A program may replace new and delete, so nothing more is known of them.
		{operators, "-", 0, returns(0)},
		{suffixed(operators, "RKSt9nothrow_t"), "-?", 0, returns(0)},
		{suffixed(operators, "St11align_val_t"), "--", 0, returns(0)},
		{suffixed(operators, "St11align_val_tRKSt9nothrow_t"), "--?", 0, returns(0)},
		{"_ZdlPv _ZdaPv", "?", Untyped, nil},
		{suffixed("_ZdlPv _ZdaPv", "m", "j", "St11align_val_t"), "?-", Untyped, nil},
		{suffixed("_ZdlPv _ZdaPv", "mSt11align_val_t", "jSt11align_val_t"), "?--", Untyped, nil},
		{suffixed("_ZdlPv _ZdaPv", "RKSt9nothrow_t"), "??", Untyped, nil},
		{suffixed("_ZdlPv _ZdaPv", "St11align_val_tRKSt9nothrow_t"), "?-?", Untyped, nil},

		// The allocators of CUDA, HIP, MPI and flang's runtime. Only their Allocation is stated.
		{suffixed(gpu, "", "Host", "Managed", "Async", "FromPoolAsync"), "", 0, stores(0, 1)},
		{suffixed(gpu, "Pitch", "Array", "3D", "3DArray"), "", 0, stores(0)},
		{"cudaHostAlloc hipHostMalloc hipExtMallocWithFlags", "", 0, stores(0, 1)},
		{"MPI_Alloc_mem", "", 0, stores(2, 0)},
		{suffixed("_FortranAAllocatableAllocate _FortranAPointerAllocate", "", "Source"), "", 0, stores(0)},

		// string.h
		{"memcpy memmove", "Wr-", Contained | Untyped, nil},
		{"memset", "W--", Contained | Untyped, nil},
		{"memcmp bcmp", "rr-", Contained | Untyped, nil},
		{"memchr", "R--", Contained, nil},
		{"strlen", "r", Contained, nil},
		{"strnlen", "r-", Contained, nil},
		{"strcmp strspn strcspn", "rr", Contained, nil},
		{"strncmp", "rr-", Contained, nil},
		{"strchr strrchr", "R-", Contained, nil},
		{"strstr strpbrk", "Rr", Contained, nil},
		{"strcpy stpcpy", "Wr", Contained, nil},
		{"strncpy", "Wr-", Contained, nil},
		{"strcat", "?r", Contained, nil},
		{"strncat", "?r-", Contained, nil},

		// stdlib.h and ctype.h
		{"abs labs llabs ffs ffsl ffsll", "-", Contained, nil},
		{"atoi atol atoll atof", "r", Contained | ReadsHidden | SetsErrno, nil},
		{"strtol strtoul strtoll strtoull", "Rw-", Contained | ReadsHidden | SetsErrno, nil},
		{"strtod strtof strtold", "Rw", Contained | ReadsHidden | SetsErrno, nil},
		{"rand", "", Contained | UsesHidden, nil},
		{"srand", "-", Contained | UsesHidden, nil},
		{"isalnum isalpha isdigit islower isprint ispunct isspace isupper isxdigit tolower toupper", "-", Contained | ReadsHidden, nil},

		// math.h
		{floats("fabs floor ceil trunc round"), "-", Contained, nil},
		{floats("fmin fmax copysign"), "--", Contained, nil},
		{floats("sqrt cbrt exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh"), "-", Contained | SetsErrno, nil},
		{floats("pow atan2 fmod hypot ldexp"), "--", Contained | SetsErrno, nil},

		// stdio.h. A stream may use a buffer of the program's, and may block, so none is Contained.
		{"printf puts perror scanf", "r", NoUnwind, nil},
		{"putchar", "-", NoUnwind, nil},
		{"getchar", "", NoUnwind, nil},
		{"fprintf fscanf", "mr", NoUnwind, nil},
		{"sprintf", "wr", NoUnwind, nil},
		{"snprintf", "w-r", NoUnwind, nil},
		{"sscanf", "rr", NoUnwind, nil},
		{"fputs", "rm", NoUnwind, nil},
		{"fputc putc", "-m", NoUnwind, nil},
		{"fgetc getc fflush", "m", NoUnwind, nil},
		{"fwrite", "r--m", NoUnwind, nil},
		{"fread", "w--m", NoUnwind, nil},

		// unistd.h
		{"access", "r-", NoUnwind, nil},

		// Ways to leave.
		{"exit _exit _Exit quick_exit", "-", NoReturn, nil},
		{"abort", "", NoReturn, nil},
		{"setjmp _setjmp", "?", ReturnsTwice, nil},
		{"sigsetjmp __sigsetjmp", "?-", ReturnsTwice, nil},
		{"_setjmpex __intrinsic_setjmp __intrinsic_setjmpex", "??", ReturnsTwice, nil},
		{"longjmp _longjmp siglongjmp __longjmp_chk", "?-", NoReturn | JumpsBack, nil},
	}
}
