package passes

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
)

func generated(t *testing.T, seed uint64) *ir.Journal {
	t.Helper()
	m, err := asm.ParseString("generated.ll", loopgen.Program(seed))
	if err != nil {
		t.Fatal(err)
	}
	return ir.NewJournal(m)
}

func advanced(t *testing.T, r *Run, stride Stride) *Run {
	t.Helper()
	next, err := r.Advance(t.Context(), stride)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func started(t *testing.T, j *ir.Journal, name string) *Run {
	t.Helper()
	r, err := Start(j, Spec{Pass: name})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

type moment struct {
	text     string
	counters []Counter
}

func momentOf(j *ir.Journal, r *Run) moment { return moment{asm.Module(j.Module()), r.Counters()} }

func TestEveryPassGoesBackAndForwardExactly(t *testing.T) {
	for _, info := range List() {
		j := generated(t, 1)
		r := started(t, j, info.Name)
		runs := []*Run{r}
		moments := []moment{momentOf(j, r)}
		var changes []ir.Change
		for i := 0; !r.Done() && i < 40; i++ {
			r = advanced(t, r, []Stride{OneMove, OneStep, OneMove}[i%3])
			runs = append(runs, r)
			moments = append(moments, momentOf(j, r))
			changes = append(changes, j.Commit())
		}
		for i, change := range slices.Backward(changes) {
			j.Revert(change)
			r = runs[i]
			if !reflect.DeepEqual(momentOf(j, r), moments[i]) {
				t.Fatalf("%s: going back to stop %d did not restore it", info.Name, i)
			}
		}
		r = advanced(t, r, ToEnd)

		direct := generated(t, 1)
		whole, err := Apply(t.Context(), direct, Spec{Pass: info.Name})
		if err != nil || !reflect.DeepEqual(momentOf(j, r), momentOf(direct, whole)) {
			t.Errorf("%s: stepping and applying differ (error %v)", info.Name, err)
		}
	}
}

func TestDescribingLeavesTheModuleAlone(t *testing.T) {
	j := generated(t, 4)
	start := started(t, j, "licm")
	end := advanced(t, start, ToEnd)
	before := momentOf(j, end)
	moves := 0
	for _, s := range end.Since(start, 1000) {
		for _, m := range s.Moves {
			if moves++; m.Why == "" || m.From == "" || m.To == "" || strings.Contains(m.What+m.Why, "%?") || strings.Contains(m.Why, "%!") {
				t.Errorf("badly described: %+v", m)
			}
		}
	}
	if moves != end.Moves() || moves == 0 || !reflect.DeepEqual(momentOf(j, end), before) {
		t.Errorf("%d of %d moves described, or the module changed", moves, end.Moves())
	}
}

func TestAnInterruptedRunCanGoOn(t *testing.T) {
	j := generated(t, 5)
	r := started(t, j, "licm")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Advance(ctx, ToEnd); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want it cancelled", err)
	}
	if advanced(t, r, ToEnd).Moves() == 0 {
		t.Error("nothing moved afterwards")
	}
}

func TestParse(t *testing.T) {
	specs, err := Parse("mem2reg, licm<no-basic;no-load-sink>", "no-store-sink")
	if err != nil || specs[0].Options != nil || !slices.Equal(specs[1].Options, []string{"no-basic", "no-load-sink", "no-store-sink"}) {
		t.Errorf("got %v, %v", specs, err)
	}
	for pipeline, want := range map[string]string{
		"lcim":             "did you mean licm?",
		"licm,":            `no pass named ""`,
		"licm<no-basic":    "closing >",
		"licm<no-basik>":   "did you mean no-basic?",
		"licm<no-basic=1>": "takes no value",
	} {
		if _, err := Parse(pipeline); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pipeline, err, want)
		}
	}
}
