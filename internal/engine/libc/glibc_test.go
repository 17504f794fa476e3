package libc

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/sem/softfloat"
)

// trial is a call to make both here and in glibc.
type trial struct {
	name string
	args []arg
}

type trials []trial

func (ts *trials) add(name string, args ...arg) { *ts = append(*ts, trial{name, args}) }

func (tr trial) String() string {
	var args []string
	for _, a := range tr.args {
		switch {
		case a.object != nil:
			args = append(args, strconv.Quote(strings.TrimRight(string(a.object), "#\x00")))
		case a.kind.isInteger():
			args = append(args, fmt.Sprint(extend(a.value.Lo, a.kind.size())))
		default:
			args = append(args, fmt.Sprintf("%g=%x", a.kind.format().Float64(a.value), a.value))
		}
	}
	return tr.name + "(" + strings.Join(args, ", ") + ")"
}

// rounds scales the random tests by IRLAB_LIBC_ROUNDS.
func rounds(n int) int {
	factor, _ := strconv.Atoi(os.Getenv("IRLAB_LIBC_ROUNDS"))
	return n * max(factor, 1)
}

// inGlibc makes the calls through testdata/oracle.c, which describes the two line formats.
func inGlibc(t *testing.T, ts trials) []string {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the judge is glibc on x86-64")
	}
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	oracle := filepath.Join(t.TempDir(), "oracle")
	testenv.Output(t, "", "gcc", "-w", "testdata/oracle.c", "-o", oracle, "-ldl")
	var in strings.Builder
	target, _ := TargetOf("")
	for _, tr := range ts {
		fmt.Fprintf(&in, "%s %d %d", tr.name, target.Lookup(tr.name).Result, len(tr.args))
		for _, a := range tr.args {
			fmt.Fprintf(&in, " %d %x %x %d %x", a.kind, a.value.Lo, a.value.Hi, len(a.object), a.object)
		}
		in.WriteByte('\n')
	}
	cmd := exec.CommandContext(t.Context(), oracle)
	cmd.Stdin = strings.NewReader(in.String())
	out, err := cmd.Output()
	lines := strings.Split(string(out), "\n")
	if err != nil {
		t.Fatalf("%v: %v", ts[min(len(lines), len(ts))-1], err)
	}
	return lines
}

// outcome makes a call and describes it as the oracle does.
func (l *Lib) outcome(tr trial) string {
	l.setErrno(0)
	r, values := l.invoke(tr.name, tr.args...)
	relative := func(p uint64) uint64 {
		for i, a := range tr.args {
			if a.object != nil && p-values[i].Lo <= length(a.object) {
				return uint64(i+1)<<32 | (p - values[i].Lo)
			}
		}
		return p
	}
	switch l.target.Lookup(tr.name).Result {
	case Void:
		r = Value{}
	case Ptr:
		r.Lo = relative(r.Lo)
	}
	s := fmt.Sprintf("%x %x %d", r.Lo, r.Hi, l.errno())
	for i, a := range tr.args {
		if p := values[i].Lo; a.object != nil {
			if len(a.object) == 8 {
				l.store(p, 8, relative(l.load(p, 8)))
			}
			s += fmt.Sprintf(" %x", l.m.Span(p))
		}
	}
	return s
}

func readable(outcome string) string {
	fields := strings.Fields(outcome)
	for i := 3; i < len(fields); i++ {
		var b []byte
		if _, err := fmt.Sscanf(fields[i], "%x", &b); err == nil {
			fields[i] = strconv.Quote(strings.TrimRight(string(b), "#"))
		}
	}
	return strings.Join(fields, " ")
}

// matchGlibc wants the same result, errno and memory from every call.
func matchGlibc(t *testing.T, ts trials) {
	want, l, failures := inGlibc(t, ts), newLib(t, Options{}), 0
	for i, tr := range ts {
		got := l.outcome(tr)
		if strings.HasSuffix(tr.name, "scanf") { // whose errno depends on where glibc meets the end of the input
			got, want[i] = strings.Replace(got, " 34 ", " 0 ", 1), strings.Replace(want[i], " 34 ", " 0 ", 1)
		}
		if got != want[i] {
			t.Errorf("%v\n got %s\nwant %s", tr, readable(got), readable(want[i]))
			if failures++; failures == 12 {
				t.FailNow()
			}
		}
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

var edgeFloats = []float64{
	0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 2, -2, 2.5, 3, -3, 10, 1000, 0.1, 9.9999995, 0.0001, 1e-5, 123456.5, 1e15, 1e22,
	math.Inf(1), math.Inf(-1), math.Float64frombits(0x7ff8 << 48), math.MaxFloat64, 0x1p-1022, 5e-324, 710, -745.2,
}

func randomFloat(r *rand.Rand, k Kind) arg {
	f := k.format()
	v := f.Div(f.FromInt64(r.Int64()-1<<62), f.FromInt64(r.Int64()>>r.IntN(8)+1))
	switch r.IntN(6) {
	case 0:
		v = f.FromFloat64(pick(r, edgeFloats...))
	case 1:
		v = f.Ldexp(v, r.IntN(2*f.MaxExp()+60)-f.MaxExp()-60)
	case 2:
		v = f.FromFloat64(float64(r.IntN(2000)-1000) / 16)
	}
	return arg{kind: k, value: v}
}

func TestPrintfMatchesGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var ts trials
	for range rounds(6000) {
		spec, args := "%", []arg{}
		for range r.IntN(3) {
			spec += pick(r, "-", "+", " ", "#", "0")
		}
		spec += pick(r, "", "", "1", "7", "24", "*") + pick(r, "", "", ".", ".0", ".1", ".3", ".17", ".30", ".*")
		for range strings.Count(spec, "*") {
			args = append(args, i32(r.IntN(30)-10))
		}
		n := int64(r.Uint64()) >> r.IntN(65) * int64(r.IntN(9)-1)
		integer, float := pick(r, "d", "i", "u", "o", "x", "X"), pick(r, "e", "E", "f", "F", "g", "g", "G", "a", "A")
		choice := pick(r, []trial{
			{pick(r, "", "h", "hh") + integer, []arg{i32(int(n))}},
			{pick(r, "l", "ll", "z", "j", "t") + integer, []arg{i64(n)}},
			{pick(r, "", "l") + float, []arg{randomFloat(r, F64)}},
			{"L" + float, []arg{randomFloat(r, F80)}},
			pick(r, trial{"c", []arg{i32(int(n))}}, trial{"s", []arg{str("some text")}}, trial{"s", []arg{ptr(Value{})}},
				trial{"p", []arg{ptr(signed(n))}}, trial{"%", nil}),
		}...)
		ts.add("snprintf", append(append([]arg{buffer("", 100), i64(pick[int64](r, 0, 5, 100, 100, 100)), str("<" + spec + choice.name + ">")}, args...), choice.args...)...)
	}
	ts.add("sprintf", buffer("", 60), str("%3$s %1$*2$d %4$.*2$f %1$x%%"), i32(255), i32(5), str("x"), f64(0.5))
	ts.add("sprintf", buffer("", 60), str("abc%n%5d%hhn %y %m"), buffer("", 6), i32(1), buffer("", 3))
	ts.add("sprintf", buffer("", 60), str("%ls %lc %.1ls"), str("a\x00\x00\x00b\x00\x00\x00\x00\x00\x00"), i32('c'), str("d\x00\x00\x00e\x00\x00"))
	matchGlibc(t, ts)
}

func randomNumeral(r *rand.Rand) string {
	if r.IntN(3) == 0 {
		a := randomFloat(r, pick(r, F32, F64, F80))
		d := directive{verb: pick[byte](r, 'g', 'e', 'a'), precision: r.IntN(25)}
		return string(d.float(nil, a.kind.format(), a.value))
	}
	s := pick(r, "", "", " ", "\n\t") + pick(r, "", "", "-", "+")
	for range 1 + r.IntN(3) {
		s += pick(r, "0", "1", "17", "089", "0x1f", "ff", ".", ".5", "e3", "e-320", "e400", "p4", " ", ",", "z",
			"9223372036854775807", "9223372036854775808", "18446744073709551616", "4294967296", "INFINITY", "inf ", "nan ")
	}
	return s
}

func TestNumbersMatchGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var ts trials
	for range rounds(2000) {
		s := str(randomNumeral(r) + "\x00\x00\x00\x00\x00\x00\x00\x00")
		ts.add(pick(r, "strtol", "strtoul"), s, buffer("", 8), i32(pick(r, 0, 0, 2, 8, 10, 16, 36)))
		ts.add(pick(r, "strtod", "strtof", "strtold"), s, buffer("", 8))
		ts.add(pick(r, "atoi", "atol", "atof"), s)
	}
	for _, s := range []string{"nan(0x12)", "nan(", "0x", "0x.p1", "1e+", "-.e1", "2.4703282292062327e-324", "2.4703282292062328e-324",
		"0x1p-1074", "1e99999999999", "0e99999999999", "9007199254740993." + strings.Repeat("0", 13000) + "1"} {
		ts.add("strtod", str(s), buffer("", 8))
	}
	matchGlibc(t, ts)
}

func TestScanfMatchesGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var ts trials
	for range rounds(5000) {
		format, input := "", ""
		for range 2 {
			format += pick(r, "", "", "", " ", ",", "%%") + "%" + pick(r, "", "", "", "1", "4", "30") + pick(r,
				"d", "i", "u", "x", "o", "hd", "hhu", "ld", "lli", "f", "lf", "Lg", "s", "c", "[0-9.]", "[^, ]", "[]a-f-]")
			input += pick(r, randomNumeral(r), randomNumeral(r), randomNumeral(r), "") + pick(r, "", " ", " ", ",", "%")
		}
		ts.add("__isoc99_sscanf", str(input), str(format+"%n"), buffer("", 160), buffer("", 160), buffer("", 6))
	}
	ts.add("__isoc99_sscanf", str("1 2 3"), str("%*d %2$d %1$d"), buffer("", 6), buffer("", 6))
	ts.add("__isoc99_sscanf", str("1"), str("%*d %d"), buffer("", 6))
	ts.add("__isoc99_sscanf", str("(nil) 0x10"), str("%p %p"), buffer("", 9), buffer("", 9))
	matchGlibc(t, ts)
}

func TestStringsMatchGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	text := func() arg {
		s := ""
		for range r.IntN(7) {
			s += pick(r, "a", "a", "b", "A", ",", "\xe9")
		}
		return buffer(s, 20)
	}
	var ts trials
	for range rounds(150) {
		n, c := i64(r.Int64N(9)), i32(pick[int](r, 'a', 'b', 0, 0xe9, -23))
		for name := range strings.FieldsSeq("strcpy stpcpy strcat strcmp strcasecmp strstr strcasestr strspn strcspn strpbrk strtok") {
			ts.add(name, text(), text())
		}
		for name := range strings.FieldsSeq("strncpy stpncpy strncat strncmp strncasecmp memcmp memcpy mempcpy memmove bcopy") {
			ts.add(name, text(), text(), n)
		}
		for name := range strings.FieldsSeq("strchr strrchr strchrnul") {
			ts.add(name, text(), c)
		}
		for name := range strings.FieldsSeq("memchr memrchr memset") {
			ts.add(name, text(), c, n)
		}
		ts.add("strlen", text())
		ts.add("strnlen", text(), n)
		ts.add("memccpy", text(), text(), c, n)
		ts.add("memmem", text(), n, text(), i64(2))
		ts.add("strtok_r", text(), text(), buffer("", 8))
	}
	for c := -128; c < 256; c++ {
		for _, class := range classes {
			ts.add("is"+class.name, i32(c))
		}
		ts.add("tolower", i32(c))
		ts.add("toupper", i32(c))
		ts.add("ffs", i32(c))
	}
	matchGlibc(t, ts)
}

func TestRandomMatchesGlibc(t *testing.T) {
	var ts trials
	for _, seed := range []int{0, 1, 42, -7, math.MinInt32} {
		for range 40 {
			for name := range strings.FieldsSeq("rand random drand48 lrand48 mrand48") {
				ts.add(name)
			}
		}
		ts.add("srand", i32(seed))
		ts.add("srand48", i64(int64(seed)))
		for name := range strings.FieldsSeq("rand_r erand48 nrand48 jrand48") {
			ts.add(name, buffer(fmt.Sprint(seed), 12))
		}
	}
	matchGlibc(t, ts)
}

func TestCalendarMatchesGlibc(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	var ts trials
	l := newLib(t, Options{})
	for range rounds(300) {
		at := arg{kind: Ptr, object: le.AppendUint64(nil, uint64(r.Int64N(6e9)-2e9))}
		fields := arg{kind: Ptr, object: l.m.Span(l.call("gmtime_r", at, buffer("", 56)).Lo)}
		clear(fields.object[48:])
		ts.add("strftime", buffer("", 300), i64(300),
			str("%a %A %b %B %c %C %d %D %e %F %g %G %H %I %j %k %l %m %M %p %P %r %R %S %T %u %U %V %w %W %x %y %Y %% %-d %_m %^a %5Y %Ey"), fields)
		ts.add("asctime_r", fields, buffer("", 30))
	}
	matchGlibc(t, ts)
}

func mathTrials(r *rand.Rand, names string, n int) (ts trials) {
	target, _ := TargetOf("")
	for name := range strings.FieldsSeq(names) {
		for _, suffix := range []string{"", "f", "l"} {
			for range rounds(n) {
				var args []arg
				for _, k := range target.Lookup(name + suffix).Params {
					switch k {
					case Ptr:
						args = append(args, buffer("", 12))
					case I32:
						args = append(args, i32(r.IntN(300)-150))
					default:
						args = append(args, randomFloat(r, k))
					}
				}
				ts.add(name+suffix, args...)
			}
		}
	}
	return ts
}

func TestExactMathMatchesGlibc(t *testing.T) {
	matchGlibc(t, mathTrials(rand.New(rand.NewPCG(6, 6)),
		"sqrt fmod remainder fabs copysign floor ceil trunc round rint nearbyint lround llrint modf frexp ldexp ilogb", 100))
}

// The functions that glibc rounds almost correctly must nearly always give its bits. The others,
// whose errors in glibc reach a few units in the last place, must be as close as that.
func TestMathIsCloseToGlibc(t *testing.T) {
	const rounded = "exp exp2 log log2 pow sin cos tan asin acos atan atan2 hypot"
	ts := mathTrials(rand.New(rand.NewPCG(7, 7)), rounded+" exp10 expm1 log1p log10 cbrt sinh cosh tanh asinh acosh atanh", 150)
	want, l := inGlibc(t, ts), newLib(t, Options{})
	differing, total := map[string]int{}, map[string]int{}
	for i, tr := range ts {
		f := tr.args[0].kind.format()
		var theirs, ours Value
		var theirErrno, ourErrno errno
		_, err := fmt.Sscanf(want[i]+" "+l.outcome(tr), "%x %x %d %x %x %d", &theirs.Lo, &theirs.Hi, &theirErrno, &ours.Lo, &ours.Hi, &ourErrno)
		if err != nil {
			t.Fatal(err)
		}
		total[tr.name]++
		if ours != theirs {
			differing[tr.name]++
		}
		near := ours
		for range 4 {
			if isRegular(f, ours) && isRegular(f, theirs) {
				near = f.NextAfter(near, theirs)
			}
		}
		if near != theirs || ourErrno != theirErrno && f.Classify(theirs) != softfloat.Subnormal {
			t.Errorf("%v = %x, errno %d; want %x, errno %d", tr, ours, ourErrno, theirs, theirErrno)
		}
	}
	t.Logf("results that differ, of %d for each function: %v", total["exp"], differing)
	for name := range strings.FieldsSeq(rounded) {
		if differing[name]*50 > total[name] {
			t.Errorf("%s differs in %d of %d calls", name, differing[name], total[name])
		}
	}
}
