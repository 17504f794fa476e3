package llirconv_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	llasm "github.com/llir/llvm/asm"
	llir "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/llirconv"
	"irlab/internal/ir/verify"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// throughLLIR returns a module as llir prints it, having checked that irlab can take it back.
func throughLLIR(t *testing.T, text string) string {
	t.Helper()
	converted, _, err := llirconv.To(enginetest.Parse(t, text))
	if err != nil {
		t.Fatal(err)
	}
	back, err := llirconv.From(converted)
	if err == nil {
		err = verify.Strict(back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return converted.String()
}

func typedText(t *testing.T, text string) string {
	t.Helper()
	c, err := llirconv.Typed(enginetest.Parse(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return asm.Module(c.Module)
}

func TestProgramsBehaveTheSameOnLLVM14(t *testing.T) {
	reports, _ := filepath.Glob(enginetest.File(t, "reports/*.ll"))
	for _, path := range append(reports, "testdata/newer.ll", "-O0", "-O2") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var text string
			if strings.HasPrefix(path, "-O") {
				text = enginetest.Compile(t, "clang-22", enginetest.File(t, "language.c"), path)
			} else {
				text = read(t, path)
			}
			want := testenv.Output(t, text, "lli-22", "-O0")
			for _, typed := range []string{typedText(t, text), throughLLIR(t, text)} {
				if got := testenv.Output(t, typed, "lli-14", "-O0", "--jit-kind=mcjit"); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			}
		})
	}
}

func TestDebugInfoSurvives(t *testing.T) {
	for _, how := range []string{"sample.c -O0", "sample.c -O2", "sample.cpp -O2", "sample.cpp -O1 --target=x86_64-pc-windows-msvc"} {
		t.Run(how, func(t *testing.T) {
			text := testenv.Output(t, "", "clang-22", strings.Fields("-w -g -S -emit-llvm -o - ../asm/testdata/"+how)...)
			throughLLIR(t, text)
			if read := testenv.Output(t, typedText(t, text), "opt-14", "-S"); !strings.Contains(read, "call void @llvm.dbg.") {
				t.Error("opt-14 dropped the debug info")
			}
		})
	}
}

func TestOddSyntax(t *testing.T) {
	text := regexp.MustCompile(`(?m)^(@signed|@chosen|@floats|@far|declare target|!5 =).*$|, !5`).ReplaceAllString(read(t, "../asm/testdata/syntax.ll"), "")
	text = strings.NewReplacer("fmax", "fadd", "musttail", "tail", "(ptr %p, ...)\n  ret", "(ptr %p)\n  ret").Replace(text)
	throughLLIR(t, text)
	testenv.Output(t, typedText(t, text), "opt-14", "-disable-output")
}

func TestPointersGetTheTypesOfTheirUses(t *testing.T) {
	const text = `%node = type { i32, ptr }
define i32 @first(ptr %list, ptr %out) {
  %list.addr = alloca ptr
  store ptr %list, ptr %list.addr
  %again = load ptr, ptr %list.addr
  %field = getelementptr %node, ptr %again, i32 0, i32 0
  %x = load i32, ptr %field
  store double 1.0, ptr %out
  store i32 %x, ptr %out
  ret i32 %x
}`
	got := typedText(t, text)
	if !strings.Contains(got, "@first(%node* %list, double* %out)") || strings.Count(got, "bitcast") != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestInvariantMarkersGetTheirOwnType(t *testing.T) {
	got := typedText(t, `define void @f(ptr %p) {
  %marker = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  call void @llvm.invariant.end.p0(ptr %marker, i64 4, ptr %p)
  ret void
}`)
	if !strings.Contains(got, "call {}* @llvm.invariant.start.p0i8") || !strings.Contains(got, "end.p0i8({}* %marker") {
		t.Errorf("got\n%s", got)
	}
}

func TestLossesAreNamed(t *testing.T) {
	c, err := llirconv.Typed(enginetest.Parse(t, "define range(i8 0, 9) i8 @f(i8 %x) memory(none) {\n%y = or disjoint i8 %x, 1\nret i8 %y\n}"))
	if want := []string{"attributes: range", "flags: or disjoint"}; err != nil || !slices.Equal(c.Omitted(), want) {
		t.Errorf("got %q, %v; want %q", c.Omitted(), err, want)
	}
	for text, want := range map[string]string{
		"declare void @f(ptr swifterror)": "swifterror",
		"declare i1 @llvm.coro.end(ptr, i1, token)\ndefine void @f() {\ncall i1 @llvm.coro.end(ptr null, i1 0, token none)\nret void\n}": "@llvm.coro.end, which @f has",
		"@g = global bfloat 1.0": "the type bfloat, which @g has",
		"define void @f(ptr %p) {\natomicrmw uinc_wrap ptr %p, i8 1 seq_cst\nret void\n}": "uinc_wrap on i8, which @f has",
		"define void @f() {\nentry:\n}": "no terminator",
	} {
		if _, _, err := llirconv.To(enginetest.Parse(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// llir is a second reader: what it makes of clang 14's output must be what irlab makes of it.
func TestLLIRReadsClang14AsWeDo(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		text := enginetest.Compile(t, "clang-14", enginetest.File(t, "speed.c"), level, "-g")
		theirs, err := llasm.ParseString("speed.ll", text)
		if err != nil {
			t.Fatal(err)
		}
		viaLLIR, err := llirconv.From(theirs)
		if err != nil {
			t.Fatal(err)
		}
		for f := range enginetest.Parse(t, text).Definitions() {
			if got, want := asm.Func(f), asm.Func(viaLLIR.Func(f.Name())); got != want {
				t.Fatalf("we read\n%s\nllir reads\n%s", got, want)
			}
		}
	}
}

func TestFromAvoidsTheTrapsOfLLIRsPrinter(t *testing.T) {
	m := llir.NewModule()
	tenth, minusOne := constant.NewFloat(types.Float, 0.1), constant.NewInt(types.I1, -1)
	m.NewGlobalDef("all", constant.NewStruct(nil, tenth, minusOne, constant.NewFloat(types.FP128, 1), constant.NewFloat(types.Half, 0.1),
		constant.NewFloat(types.Double, math.Inf(-1))))
	entry := m.NewFunc("f", types.Void).NewBlock("")
	entry.NewAlloca(types.I8)
	entry.NewAlloca(types.I16)
	if _, err := llirconv.From(m); err != nil {
		t.Fatal(err)
	}
	slices.Reverse(entry.Insts) // their numbers are now stale
	converted, err := llirconv.From(m)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"{ float 0x3FB99999A0000000, i1 true, fp128 0xL00000000000000003FFF000000000000, half 0xH2E66, double 0xFFF0000000000000 }",
		"%1 = alloca i16\n  %2 = alloca i8\n}",
	} {
		if got := asm.Module(converted); !strings.Contains(got, want) {
			t.Errorf("the module lacks %q:\n%s", want, got)
		}
	}
	if x, _ := tenth.X.Float64(); x != 0.1 || minusOne.X.Int64() != -1 || entry.Term != nil {
		t.Error("the caller's module was changed")
	}
	entry.Insts = append(entry.Insts, &llir.InstAdd{})
	if _, err := llirconv.From(m); err == nil {
		t.Error("an instruction with no operands was taken")
	}
}
