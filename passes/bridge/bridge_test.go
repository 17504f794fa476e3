package bridge

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/host/load"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/match"
	"irlab/internal/ir/verify"
)

const o2 = "llvm:default<O2>"

// withEachOpt runs a test with opt 14, 19 and 22, and with any others that IRLAB_MORE_OPTS lists as PATH does.
func withEachOpt(t *testing.T, test func(t *testing.T)) {
	if testing.Short() {
		t.Skip("it runs opt")
	}
	for _, opt := range append([]string{"opt-14", "opt-19", "opt-22"}, filepath.SplitList(os.Getenv("IRLAB_MORE_OPTS"))...) {
		t.Run(strings.ReplaceAll(opt, "/", "_"), func(t *testing.T) {
			t.Setenv(llvm.Opt.Setting, testenv.Tool(t, opt))
			test(t)
		})
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func compile(t testing.TB, path string, flags ...string) *ir.Module {
	t.Helper()
	testenv.Tool(t, "clang-14")
	return must(load.File(t.Context(), host.Host{}, path, flags))(t)
}

// TestNewestIRThroughEachOpt also wants the debug info to survive, since opt drops what it finds invalid.
// IRLAB_MORE_SOURCES lists further files to try.
func TestNewestIRThroughEachOpt(t *testing.T) {
	sources := append([]string{"testdata/sample.c"}, filepath.SplitList(os.Getenv("IRLAB_MORE_SOURCES"))...)
	withEachOpt(t, func(t *testing.T) {
		t.Setenv(llvm.Clang.Setting, testenv.Tool(t, "clang-22"))
		for _, source := range sources {
			for _, level := range []string{"-O0", "-O2"} {
				j := ir.NewJournal(compile(t, source, level))
				original := dialect.Exported(j.Module())
				var complaints strings.Builder
				_, err := Run(t.Context(), j, "llvm:function(sroa,instcombine),globalopt", Options{Stderr: &complaints})
				if err != nil || complaints.Len() > 0 {
					t.Fatalf("%s %s: %v\n%.500s", source, level, err, &complaints)
				}
				if source == sources[0] && testenv.Output(t, dialect.Exported(j.Module()), "lli-22") != testenv.Output(t, original, "lli-22") {
					t.Errorf("%s %s prints something else", source, level)
				}
			}
		}
	})
}

func TestOptIsToldTheLayout(t *testing.T) {
	withEachOpt(t, func(t *testing.T) {
		m := must(asm.ParseString("offset", `define i64 @f() {
			%field = getelementptr {i32, i64}, ptr null, i32 0, i32 1
			%offset = ptrtoint ptr %field to i64
			ret i64 %offset
		}`))(t)
		j := ir.NewJournal(m)
		must(Run(t.Context(), j, "llvm:instcombine", Options{}))(t)
		if text := asm.Module(j.Module()); !strings.Contains(text, "ret i64 8") || strings.Contains(text, "datalayout") {
			t.Errorf("got\n%s", text)
		}
	})
}

func differences(a, b *ir.Module) (names []string) {
	for _, change := range match.Compare(match.AllParts(a), match.AllParts(b)) {
		if len(change.Diff) > 0 {
			names = append(names, change.Name)
		}
	}
	return names
}

// TestStates goes through a whole pipeline, and holds each state to what the trace says of it.
func TestStates(t *testing.T) {
	withEachOpt(t, func(t *testing.T) {
		m := compile(t, "testdata/sample.c")
		p := must(Prepare(m, o2, Options{}))(t)
		changes := must(p.Trace("").All(t.Context()))(t)
		last := must(p.Start())(t)
		err := p.States(t.Context(), changes, false, func(c Change, now *ir.Module) error {
			for _, name := range differences(last, now) {
				f := now.Func(name[1:])
				emptied := c.Pass == "inline" // it does that to a callee that is no longer needed
				if f != nil && !f.IsDeclaration() && !emptied && !slices.Contains(c.Funcs, f.Name()) {
					t.Errorf("%s has changed %s too", c, name)
				}
			}
			last = now
			return nil
		})
		result := must(p.Result(t.Context()))(t)
		if left := differences(last, result); err != nil || left != nil {
			t.Errorf("after the last change, %v are not yet as opt leaves them: %v", left, err)
		}
		size := p.size
		names := p.builtInNames(t.Context())
		for _, c := range changes {
			size += c.Growth
			if names[squeeze(c.Pass)] != c.Pass {
				t.Errorf("opt has no pass named %s", c.Pass)
			}
		}
		if p.version > dialect.Oldest && size != Size(result) { // LLVM 14 also counts its casts
			t.Errorf("the changes add up to %d instructions, and the result has %d", size, Size(result))
		}
		checkSingleStates(t, p, m, changes)
	})
}

// checkSingleStates wants both ways to a state to agree, and a graft to give that state cheaply.
func checkSingleStates(t *testing.T, p *Program, m *ir.Module, changes []Change) {
	some := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Step%9 != 1 && !c.deletes && !c.required })
	j := ir.NewJournal(m)
	original := asm.Module(m)
	err := p.States(t.Context(), some, false, func(c Change, want *ir.Module) error {
		state := must(p.State(t.Context(), c))(t)
		text := dialect.Exported(state)
		Graft(j, state, "state")
		if err := verify.Check(j.Module()); err != nil {
			t.Errorf("%s: %v", c, err)
		}
		if left := differences(j.Module(), want); left != nil {
			t.Errorf("%s: %v differ", c, left)
		}
		respell := func(text string) string { return testenv.Output(t, text, "opt-22", "-S") }
		if respell(dialect.Exported(j.Module())) != respell(text) {
			t.Errorf("%s: the graft is not the state", c)
		}
		return nil
	})
	if err != nil || j.Module() != m {
		t.Errorf("the whole module was replaced, or: %v", err)
	}
	j.Rollback(0)
	if asm.Module(j.Module()) != original {
		t.Error("the grafts cannot be undone")
	}
}

func TestRemarksWithoutDebugInfo(t *testing.T) {
	withEachOpt(t, func(t *testing.T) {
		m := compile(t, "testdata/sample.c", "-g0")
		remarks := must(must(Prepare(m, o2, Options{}))(t).Remarks(t.Context()))(t)
		i := slices.IndexFunc(remarks, func(r Remark) bool { return r.Pass == "inline" && strings.HasPrefix(r.Text, "'sum4' inlined") })
		if i < 0 {
			t.Fatalf("no remark tells of sum4: %v", remarks)
		}
		if about := Snapshot(m, remarks[i].HomeFunc).Values[remarks[i].Value].Brief; !strings.Contains(about, "@sum4(") {
			t.Errorf("the remark is about %s", about)
		}
	})
}

// licm needs MemorySSA, and ends opt if it is run without.
func TestCrashNamesThePass(t *testing.T) {
	withEachOpt(t, func(t *testing.T) {
		j := ir.NewJournal(compile(t, "testdata/sample.c"))
		_, err := Run(t.Context(), j, "llvm:function(sroa,loop(loop-rotate,licm),dce)", Options{})
		failure, ok := errors.AsType[*Failure](err)
		if !ok || failure.Kind != Crash || failure.Inner != "licm" {
			t.Errorf("got %v", err)
		}
		_, err = Run(t.Context(), j, "llvm:nonesuch", Options{})
		if _, ok := errors.AsType[*Failure](err); ok || err == nil {
			t.Errorf("a wrong name gives %v", err)
		}
	})
}
