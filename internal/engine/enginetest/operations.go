package enginetest

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// Operations holds an engine to package sem: each instruction and intrinsic, on the edge values of
// each type, must give a result that sem allows. It leaves out the cases for which skip is true.
func Operations(t *testing.T, run engine.Engine, skip ...func(typ, instr string) bool) {
	for _, typ := range Types {
		t.Run(typ, func(t *testing.T) {
			if typ != "i8" {
				Slow(t)
			}
			text, cases := Cases(t, typ)
			cases = slices.DeleteFunc(cases, func(c Case) bool { return len(skip) > 0 && skip[0](typ, c.Text) })
			tryCases(t, run, text, cases)
		})
	}
	t.Run("vectors", func(t *testing.T) { Expect(t, run, read(t, File(t, "vectors.ll")), read(t, File(t, "vectors.out"))) })
}

// TooWide is for engines that compile. They refuse the first two kinds of operation, and take seconds over the third.
func TooWide(typ, instr string) bool {
	width := ir.TypeByKeyword(typ).Bits
	return typ == "fp128" && (strings.Contains(instr, "llvm.frexp") || strings.Contains(instr, "llvm.ldexp")) ||
		width > 128 && strings.Contains(instr, "tofp") ||
		width > 16 && strings.Contains(instr, "llvm.clmul") || width > 64 && strings.Contains(instr, ".fix")
}

// A try is one input of a case that is neither undefined behaviour nor poison.
type try struct {
	input   []sem.BitVec
	outcome Outcome
}

func tryCases(t *testing.T, run engine.Engine, text string, cases []Case) {
	tries := make([][]try, len(cases))
	program := newProgram()
	for i, c := range cases {
		meaning := c.Meaning()
		var wanted []byte
		for _, input := range c.Inputs() {
			outcome := meaning(input)
			if outcome.Undefined || slices.Contains(outcome.Poison, true) {
				wanted = append(wanted, '0')
				continue
			}
			wanted = append(wanted, '1')
			tries[i] = append(tries[i], try{input, outcome})
		}
		program.add(c, string(wanted))
	}
	var out strings.Builder
	var options engine.Options
	options.Stdout = &out
	result, err := run(t.Context(), Parse(t, program.text(text, cases)), engine.Call{}, options)
	if err != nil || result.Status != 0 {
		t.Fatalf("status %d: %v", result.Status, err)
	}
	printed := strings.Fields(out.String())
	for i, c := range cases {
		failed := false
		for _, try := range tries[i] {
			var got []sem.BitVec
			for _, scalar := range sem.Scalars(c.Func.Result()) {
				if len(printed) == 0 {
					t.Fatalf("the output ends at %s", c.Text)
				}
				n, _ := new(big.Int).SetString(printed[0], 16)
				got = append(got, sem.FromBig(scalar.Bits, n))
				printed = printed[1:]
			}
			if !failed && !try.outcome.Allows(got) {
				failed = true
				t.Errorf("%s on %s gives %s, which sem does not allow", c.Text, hex(try.input), hex(got))
			}
		}
	}
}

func hex(values []sem.BitVec) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, fmt.Sprintf("%#x", v.Big()))
	}
	return strings.Join(texts, ", ")
}

// A program calls each case on its inputs, and prints the bits of each scalar of each result.
// The inputs are read from memory, so that no engine can fold them.
type program struct {
	functions, calls strings.Builder
	types            map[*ir.Type]bool // those that have their @sample and @show
}

func newProgram() *program { return &program{types: map[*ir.Type]bool{}} }

func (p *program) text(definitions string, cases []Case) string {
	// A case that is left out may be one that the engine refuses to compile.
	var kept strings.Builder
	for definition := range strings.SplitAfterSeq(definitions, "\n}\n") {
		declarations, function, _ := strings.Cut(definition, "define ")
		kept.WriteString(declarations)
		if slices.ContainsFunc(cases, func(c Case) bool { return strings.Contains(function, "@"+c.Func.Name()+"(") }) {
			kept.WriteString("define " + function)
		}
	}
	return `target triple = "x86_64-pc-linux-gnu"
@word = constant [8 x i8] c"%016llx\00"
declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)
` + kept.String() + p.functions.String() + "define i32 @main() {\n" + p.calls.String() + "ret i32 0\n}\n"
}

// helpers defines, once, @sample.T and @show.T for a scalar type.
func (p *program) helpers(t *ir.Type) {
	if p.types[t] {
		return
	}
	p.types[t] = true
	samples, bits := Samples(t), ir.Int(t.Bits)
	var list []string
	for _, v := range samples {
		list = append(list, fmt.Sprint(bits, " ", v))
	}
	fmt.Fprintf(&p.functions, `@samples.%[1]s = global [%[3]d x %[2]s] [%[4]s]
define %[1]s @sample.%[1]s(i32 %%n) noinline {
  %%i = urem i32 %%n, %[3]d
  %%p = getelementptr %[2]s, ptr @samples.%[1]s, i32 %%i
  %%v = load volatile %[1]s, ptr %%p, align 1
  ret %[1]s %%v
}
define void @show.%[1]s(%[1]s %%v) noinline {
  %%bits = bitcast %[1]s %%v to %[2]s
  %%all = zext %[2]s %%bits to i%[5]d
`, t, bits, len(samples), strings.Join(list, ", "), t.Bits/64*64+64)
	for word := (t.Bits - 1) / 64; word >= 0; word-- {
		fmt.Fprintf(&p.functions, "%%s%d = lshr i%d %%all, %d\n", word, t.Bits/64*64+64, 64*word)
		cast := "trunc"
		if t.Bits < 64 {
			cast = "bitcast"
		}
		fmt.Fprintf(&p.functions, "%%w%d = %s i%d %%s%[1]d to i64\ncall i32 (ptr, ...) @printf(ptr @word, i64 %%w%[1]d)\n", word, cast, t.Bits/64*64+64)
	}
	p.functions.WriteString("call i32 @putchar(i32 10)\nret void\n}\n")
}

// add has the program try a case on those of its inputs for which wanted has a 1.
func (p *program) add(c Case, wanted string) {
	var body strings.Builder
	var args []string
	n := 0 // counts the scalars of the arguments
	for _, param := range c.Func.Sig.Fields {
		p.helpers(param.Scalar())
		value := "poison"
		for lane := range sem.NumScalars(param) {
			rows, columns := pickSample(n, 1, 0), pickSample(n, 0, 1)
			fmt.Fprintf(&body, "%%a%d = mul i32 %%row, %d\n%%b%[1]d = mul i32 %%column, %[3]d\n%%c%[1]d = add i32 %%a%[1]d, %%b%[1]d\n", n, rows, columns)
			fmt.Fprintf(&body, "%%x%d = call %s @sample.%[2]s(i32 %%c%[1]d)\n", n, param.Scalar())
			if param.IsVector() {
				fmt.Fprintf(&body, "%%v%d = insertelement %s %s, %s %%x%[1]d, i32 %[5]d\n", n, param, value, param.Elem, lane)
				value = fmt.Sprintf("%%v%d", n)
			} else {
				value = fmt.Sprintf("%%x%d", n)
			}
			n++
		}
		args = append(args, fmt.Sprint(param, " ", value))
	}
	result := c.Func.Result()
	fmt.Fprintf(&body, "%%r = call %s @%s(%s)\n", result, c.Func.Name(), strings.Join(args, ", "))
	for i, t := range sem.Scalars(result) {
		p.helpers(t)
		switch {
		case result.IsVector():
			fmt.Fprintf(&body, "%%r%d = extractelement %s %%r, i32 %[1]d\n", i, result)
		case result.IsAggregate():
			fmt.Fprintf(&body, "%%r%d = extractvalue %s %%r, %[1]d\n", i, result)
		default:
			fmt.Fprintf(&body, "%%r%d = bitcast %s %%r to %[2]s\n", i, result)
		}
		fmt.Fprintf(&body, "call void @show.%s(%[1]s %%r%d)\n", t, i)
	}
	fmt.Fprintf(&p.functions, `@wanted.%[1]s = constant [%[2]d x i8] c"%[3]s"
define void @try.%[1]s() noinline {
entry:
  br label %%loop
loop:
  %%n = phi i32 [0, %%entry], [%%next, %%skip]
  %%at = getelementptr i8, ptr @wanted.%[1]s, i32 %%n
  %%digit = load i8, ptr %%at
  %%wanted = trunc i8 %%digit to i1
  br i1 %%wanted, label %%try, label %%skip
try:
  %%row = urem i32 %%n, %[4]d
  %%column = udiv i32 %%n, %[4]d
%[5]s  br label %%skip
skip:
  %%next = add i32 %%n, 1
  %%more = icmp ult i32 %%next, %[2]d
  br i1 %%more, label %%loop, label %%done
done:
  ret void
}
`, c.Func.Name(), len(wanted), wanted, len(Samples(c.Func.Sig.Fields[0].Scalar())), body.String())
	fmt.Fprintf(&p.calls, "call void @try.%s()\n", c.Func.Name())
}
