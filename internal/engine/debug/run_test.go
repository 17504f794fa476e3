package debug

import (
	"context"
	"strings"
	"testing"
	"time"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir"
)

// snapshot is all that the debugger shows at a stop.
func snapshot(r *Run) string {
	var b strings.Builder
	for f := range r.Frames() {
		b.WriteString(f.String())
		for _, v := range f.Variables() {
			if v.Err == nil {
				b.WriteString(v.Name + "=" + v.Text())
			}
		}
		f.Variadic()
	}
	blocks, _ := r.Memory(100)
	for _, block := range blocks {
		b.WriteString(block.Name + block.Value)
	}
	Picture(blocks).Draw()
	r.Leaks()
	return b.String()
}

func TestGoingBackShowsWhatGoingForwardsDid(t *testing.T) {
	enginetest.Slow(t)
	for _, level := range []string{"-O0", "-O2"} {
		m := enginetest.Parse(t, enginetest.Compile(t, "clang-19", enginetest.File(t, "language.c"), "-g", level))
		var out strings.Builder
		var options engine.Options
		options.Stdout = &out
		r, err := Start(t.Context(), m, engine.Call{}, options)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[uint64]string{}
		for r.Ending() == nil {
			if n := r.Position(); n < 3000 && n%23 == 0 {
				seen[n] = snapshot(r)
			}
			r.Move(t.Context(), Into, nil)
		}
		printed := out.String()
		if r.Ending().Fault != nil || len(seen) < 100 {
			t.Fatalf("%d stops, and the fault %v", len(seen), r.Ending().Fault)
		}
		for position, want := range seen {
			if err := r.seek(t.Context(), position); err != nil || snapshot(r) != want {
				t.Fatalf("%s: at step %d, %v:\n%s\nwant\n%s", level, position, err, snapshot(r), want)
			}
		}
		if r.Move(t.Context(), Continue, nil); out.String() != printed {
			t.Errorf("%s: output was repeated:\n%s", level, out.String())
		}
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestAnInterruptedRunCanBeLookedAt(t *testing.T) {
	m := enginetest.Parse(t, "define i32 @main() {\nentry: br label %l\nl: %i = phi i64 [0, %entry], [%n, %l]\n%n = add i64 %i, 1\nbr label %l\n}")
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	r, result, _ := Record(ctx, m, engine.Call{}, engine.Options{})
	if r == nil {
		t.Skip("the run was stopped before it began")
	}
	if err := r.Attach(t.Context(), engine.Options{}); err != nil {
		t.Fatal(err)
	}
	f, _ := r.Frame(0)
	i, _ := f.Value(m.Func("main").Lookup("i").(*ir.Instr))
	if want := (result.Steps - 1) / 3; r.Ending().Fault.Kind != engine.Interrupted || i.Parts[0].Bits[0] != want {
		t.Errorf("%%i is %v, want %d; %v", i, want, r.Ending().Fault)
	}
}
