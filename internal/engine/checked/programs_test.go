package checked

import (
	"bytes"
	"context"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
)

// runGeneral is the engine with none of its short cuts.
func runGeneral(ctx context.Context, module *ir.Module, call engine.Call, options engine.Options) (*engine.Result, error) {
	p, err := New(module, Options{generalOnly: true})
	if err != nil {
		return &engine.Result{}, err
	}
	return p.NewMachine(options).Run(ctx, call)
}

func TestReports(t *testing.T) {
	enginetest.Reports(t, Run)
	enginetest.Reports(t, runGeneral)
}

func TestOperationsAgreeWithSem(t *testing.T) { enginetest.Operations(t, Run) }

func TestLanguageOnEveryTarget(t *testing.T) {
	enginetest.Language(t, Run, "x86_64-pc-linux-gnu", "arm64-apple-macos", "aarch64-linux-gnu", "x86_64-pc-windows-msvc",
		"i386-linux-gnu", "wasm32-unknown-unknown", "riscv32-unknown-elf")
}

// The two listings of the article on va_list: clang's expansion, and the va_arg instruction.
func TestVAListArticle(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "seeds/va-list.txt"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), "using clang.")
	expanded, rest, _ := strings.Cut(rest, "This code is")
	_, rest, _ = strings.Cut(rest, "is reasonable.")
	short, _, _ := strings.Cut(rest, "Summary")
	ints, doubles := []engine.Value{engine.ScalarValue(ir.I32, 10)}, []engine.Value{engine.ScalarValue(ir.I64, 10)}
	for i := range 10 {
		ints, doubles = append(ints, engine.ScalarValue(ir.I32, uint64(i))), append(doubles, engine.ScalarValue(ir.Double, math.Float64bits(float64(i))))
	}
	check := func(listing, want string, args []engine.Value) {
		m := enginetest.Parse(t, listing)
		p, _ := New(m, Options{})
		result, err := p.NewMachine(engine.Options{}).Call(t.Context(), slices.Collect(m.Definitions())[0], args...)
		if err != nil || result.String() != want {
			t.Errorf("got %v, %v; want %s", result, err, want)
		}
	}
	check("%struct.__va_list_tag = type { i32, i32, i8*, i8* }\n"+expanded, "i32 45", ints)
	check(short, "double 45.0", doubles)
}

// These are too new for the lli that judges the other operations.
func TestIntrinsicsOfLLVM22(t *testing.T) {
	enginetest.Expect(t, Run, `
target triple = "arm64-apple-macos"
@format = constant [16 x i8] c"%d %d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
  %a = alloca [8 x i32]
  store [8 x i32] zeroinitializer, ptr %a
  call void @llvm.experimental.memset.pattern.p0.i64.i64(ptr %a, i64 u0x700000005, i64 3, i1 false)
  %all = load [8 x i32], ptr %a
  %first = extractvalue [8 x i32] %all, 0
  %last = extractvalue [8 x i32] %all, 5
  %past = extractvalue [8 x i32] %all, 6
  %some = call i32 @llvm.experimental.vector.extract.last.active.v3i32(<3 x i32> <i32 1, i32 2, i32 3>, <3 x i1> <i1 1, i1 1, i1 0>, i32 9)
  %none = call i32 @llvm.experimental.vector.extract.last.active.v3i32(<3 x i32> <i32 1, i32 2, i32 3>, <3 x i1> zeroinitializer, i32 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %first, i32 %last, i32 %past, i32 %some, i32 %none)
  ret i32 0
}
declare void @llvm.experimental.memset.pattern.p0.i64.i64(ptr, i64, i64, i1)
declare i32 @llvm.experimental.vector.extract.last.active.v3i32(<3 x i32>, <3 x i1>, i32)`, "5 7 0 2 9\n")
}

func TestSTB(t *testing.T) { enginetest.STB(t, Run, "-O1") }

func TestCsmith(t *testing.T) { enginetest.Csmith(t, Run) }

// The loop is several times slower if its helpers are called, and not inlined.
func TestTheLoopInlinesItsHelpers(t *testing.T) {
	enginetest.Slow(t)
	report, err := exec.Command(testenv.Tool(t, "go"), "build", "-gcflags=-m=2", ".").CombinedOutput()
	if err != nil || !bytes.Contains(report, []byte("can inline (*Machine).pay")) {
		t.Fatalf("%v\n%.500s", err, report)
	}
	for _, line := range regexp.MustCompile(`run\.go.*(considered 'big'|cannot inline \(\*(object|instr)\)).*`).FindAll(report, -1) {
		t.Errorf("%s", line)
	}
}
