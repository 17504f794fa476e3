package passing

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"irlab/internal/analysis/ditype"
	"irlab/internal/base/testenv"
	"irlab/internal/ir/asm"
)

// TestReferences holds each way of compiling to the same verdicts, whether what a slot is for has to
// be told from debug information, from its name, or from its use alone.
func TestReferences(t *testing.T) {
	const path = "testdata/references.cpp"
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	cases := regexp.MustCompile(`(?m)^[a-z &]+[ &](\w+)\(.*//= (.*?)\r?$`).FindAllStringSubmatch(string(source), -1)
	if len(cases) != strings.Count(string(source), "//=") {
		t.Fatalf("found only %d cases", len(cases))
	}
	for _, compiler := range []string{"clang-14", "clang-19", "clang-22"} {
		for _, flags := range []string{"-g", "-fno-discard-value-names", "-fdiscard-value-names", "-g -O1 -Xclang -disable-llvm-passes"} {
			t.Run(compiler+" "+flags, func(t *testing.T) {
				args := append(strings.Fields(flags), "--target=x86_64-linux-gnu", "-w", "-S", "-emit-llvm", "-o", "-", path)
				got := verdicts(t, testenv.Output(t, "", compiler, args...))
				for _, c := range cases {
					if got[c[1]] != c[2] {
						t.Errorf("%s: %q, want %q", c[1], got[c[1]], c[2])
					}
				}
			})
		}
	}
}

// verdicts returns, for each function, what is said of the first argument of its call of take...
func verdicts(t *testing.T, text string) map[string]string {
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	a, found := New(m, ditype.NewAnalysis(m, nil)), map[string]string{}
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if in.Callee() == nil || !strings.HasPrefix(ditype.SourceName(in.Callee().Name()), "take") {
				continue
			}
			row := a.Call(in)[0]
			verdict := strings.TrimSpace(string(row.Verdict) + " " + string(row.WriteBack))
			if len(row.Warnings) > 0 {
				verdict += ", outlives"
			}
			if len(row.Chain) == 0 || len(row.Storage) == 0 {
				t.Errorf("%s: a row with no chain or no storage", f.Name())
			}
			found[ditype.SourceName(f.Name())] = verdict
		}
	}
	return found
}

func TestCyclesAndLifetimes(t *testing.T) {
	got := verdicts(t, `
declare void @take(ptr)
define ptr @last(ptr %p, i1 %c) {
entry:
  br i1 %c, label %more, label %done
more:
  %q = call ptr @last(ptr %p, i1 %c)
  ret ptr %q
done:
  ret ptr %p
}
define void @recursive(ptr %p) {
  %q = call ptr @last(ptr %p, i1 true)
  call void @take(ptr %q)
  ret void
}
define void @loop(ptr %p) {
entry:
  %slot = alloca ptr
  store ptr %p, ptr %slot
  br label %again
again:
  %old = load ptr, ptr %slot
  %new = getelementptr i8, ptr %old, i64 1
  store ptr %new, ptr %slot
  call void @take(ptr %new)
  br label %again
}
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
define void @late(i1 %c) {
entry:
  %ref.tmp = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %ref.tmp)
  br i1 %c, label %early, label %use
early:
  call void @llvm.lifetime.end.p0(i64 4, ptr %ref.tmp)
  br label %use
use:
  call void @take(ptr %ref.tmp)
  ret void
}
define void @anew() {
entry:
  %ref.tmp = alloca i32
  br label %again
again:
  call void @llvm.lifetime.start.p0(i64 4, ptr %ref.tmp)
  call void @take(ptr %ref.tmp)
  call void @llvm.lifetime.end.p0(i64 4, ptr %ref.tmp)
  br label %again
}
define ptr @own() {
  %slot = alloca i32
  ret ptr %slot
}
define void @dead() {
  %p = call ptr @own()
  call void @take(ptr %p)
  ret void
}`)
	for name, want := range map[string]string{
		"recursive": "direct", "loop": "direct",
		"dead": "temporary, outlives", "late": "temporary never, outlives", "anew": "temporary never",
	} {
		if got[name] != want {
			t.Errorf("%s: %q, want %q", name, got[name], want)
		}
	}
}

func TestSlotsThatNoRecordDescribes(t *testing.T) {
	const source = `void take(int *); void f(short s, int *other, int c) { int n = s; take(c ? &n : other); }`
	for flags, want := range map[string]string{
		"-O2 -g -fno-discard-value-names": "the variable %n",
		"-O0 -fdiscard-value-names":       "judged by its use alone",
	} {
		args := append(strings.Fields(flags), "--target=x86_64-linux-gnu", "-S", "-emit-llvm", "-o", "-", "-xc", "-")
		m, err := asm.ParseString("test.ll", testenv.Output(t, source, "clang-14", args...))
		if err != nil {
			t.Fatal(err)
		}
		var said []string
		for in := range m.Func("f").Instrs() {
			for _, row := range New(m, ditype.NewAnalysis(m, nil)).Call(in) {
				said = append(said, row.Storage...)
			}
		}
		if !strings.Contains(strings.Join(said, "; "), want) {
			t.Errorf("%s: %q, want %s", flags, said, want)
		}
	}
}
