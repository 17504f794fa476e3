package dataflow_test

import (
	"iter"
	"slices"
	"testing"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/loopgen"
	"irlab/passes"
)

// programs yields generated functions with their seeds: the odd ones in SSA form, and the even ones with allocas.
func programs(t *testing.T, usual int) iter.Seq2[int, *ir.Func] {
	return func(yield func(int, *ir.Func) bool) {
		for seed := range testenv.Count("IRLAB_DATAFLOW", usual) {
			m, err := asm.ParseString("generated", loopgen.Arithmetic(uint64(seed)))
			if err == nil && seed%2 == 1 {
				_, err = passes.Apply(t.Context(), ir.NewJournal(m), passes.Spec{Pass: "mem2reg"})
			}
			if err != nil {
				t.Fatal(err)
			}
			if !yield(seed, m.Func("f")) {
				return
			}
		}
	}
}

func solved(t *testing.T, name string, f *ir.Func, order dataflow.Order) dataflow.Run {
	t.Helper()
	run, err := passes.AnalysisSpec(name, "", order).StartAnalysis(t.Context(), f)
	if err == nil {
		err = dataflow.Finish(t.Context(), run)
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// A search looks for a path, one instruction at a time, to a goal that no obstacle comes before.
// It knows nothing of gen, kill or lattices.
type search struct {
	cfg       *analysis.CFG
	backward  bool
	goal      func(*ir.Instr) bool
	obstacle  func(*ir.Instr) bool
	onEdge    func(from, to *ir.Block) bool // a goal; may be nil
	endIsGoal bool                          // the function's entry or, going forward, a return
}

func (s search) from(p dataflow.Point) bool {
	seen := map[*ir.Block]bool{}
	var enter, leave func(b *ir.Block) bool
	enter = func(b *ir.Block) bool {
		if seen[b] || !s.cfg.Reachable(b) {
			return false
		}
		seen[b] = true
		instrs := slices.Collect(b.Instrs())
		if s.backward {
			slices.Reverse(instrs)
		}
		for _, in := range instrs {
			if s.goal(in) || s.obstacle(in) {
				return s.goal(in)
			}
		}
		return leave(b)
	}
	leave = func(b *ir.Block) bool {
		next := slices.Collect(b.Succs())
		if s.backward {
			next = b.Preds()
		}
		return len(next) == 0 && s.endIsGoal || slices.ContainsFunc(next, func(to *ir.Block) bool { return s.onEdge != nil && s.onEdge(b, to) || enter(to) })
	}
	if p.AtEnd == s.backward {
		return enter(p.Block)
	}
	return leave(p.Block)
}

func never(*ir.Instr) bool { return false }

func is(v ir.Value) func(*ir.Instr) bool {
	return func(in *ir.Instr) bool { return ir.Value(in) == v }
}

func accesses(op ir.Opcode, address ir.Value) func(*ir.Instr) bool {
	return func(in *ir.Instr) bool { return in.Op == op && in.Address() == address }
}

// definition returns the name of a value in an analysis's sets, and whether it belongs at a point.
// The name is "" for one that the test has no view of.
func definition(name string, g *analysis.CFG, expressions map[*ir.Instr]string, v ir.Value) (member string, holds func(dataflow.Point) bool) {
	in, _ := v.(*ir.Instr)
	switch {
	case name == "live" && v.Type() != ir.Void:
		uses := func(user *ir.Instr) bool { return user.Op != ir.OpPhi && slices.Contains(user.Operands(), v) }
		feedsPhi := func(from, to *ir.Block) bool {
			return slices.ContainsFunc(slices.Collect(to.Phis()), func(phi *ir.Instr) bool { return phi.IncomingFrom(from) == v })
		}
		return dataflow.Name(v), search{cfg: g, goal: uses, obstacle: is(v), onEdge: feedsPhi}.from
	case in == nil:
	case name == "live-variables" && in.Op == ir.OpAlloca:
		return dataflow.Name(v), search{cfg: g, goal: accesses(ir.OpLoad, v), obstacle: accesses(ir.OpStore, v)}.from
	case name == "reaching" && in.Op == ir.OpStore:
		return dataflow.Name(v), search{cfg: g, backward: true, goal: is(v), obstacle: accesses(ir.OpStore, in.Address())}.from
	case name == "reaching" && in.Op == ir.OpPhi:
		return dataflow.Name(v), search{cfg: g, backward: true, goal: is(v), obstacle: never}.from
	case (name == "available" || name == "busy") && expressions[in] != "":
		computes := func(other *ir.Instr) bool { return expressions[other] == expressions[in] }
		spoils := func(other *ir.Instr) bool {
			_, loadsGlobal := in.Address().(*ir.Global)
			return slices.Contains(in.Operands(), ir.Value(other)) || accesses(ir.OpStore, in.Address())(other) ||
				loadsGlobal && other.IsCall() && !other.Callee().IsIntrinsic()
		}
		failure := search{cfg: g, backward: name == "available", goal: spoils, obstacle: computes, endIsGoal: true}
		return expressions[in], func(p dataflow.Point) bool { return !failure.from(p) }
	}
	return "", nil
}

func points(g *analysis.CFG) (all []dataflow.Point) {
	for _, b := range g.ReversePostOrder() {
		all = append(all, dataflow.Point{Block: b}, dataflow.Point{Block: b, AtEnd: true})
	}
	return all
}

func TestSetsAreWhatThePathsSay(t *testing.T) {
	for _, name := range []string{"live", "live-variables", "reaching", "available", "busy"} {
		held := 0
		for seed, f := range programs(t, 40) {
			run := solved(t, name, f, dataflow.Orders[seed/2%len(dataflow.Orders)])
			expressions := dataflow.Expressions(f)
			for _, at := range points(run.CFG()) {
				facts := run.Facts(at)
				for v := range f.Locals() {
					_, isBlock := v.(*ir.Block)
					member, holds := definition(name, run.CFG(), expressions, v)
					if member == "" || isBlock {
						continue
					}
					if slices.Contains(facts, member) != holds(at) {
						t.Fatalf("seed %d: %s has %q at %s, and for %s the paths say %v", seed, name, facts, at, member, holds(at))
					}
					if holds(at) {
						held++
					}
				}
			}
		}
		if held < 50 {
			t.Errorf("%s: only %d facts held", name, held)
		}
	}
}

func TestExplanationsFollowRealPaths(t *testing.T) {
	for _, d := range dataflow.Builtin() {
		for seed, f := range programs(t, 4) {
			run := solved(t, d.Name, f, dataflow.Natural)
			for _, at := range points(run.CFG()) {
				for in := range f.Instrs() {
					e, err := run.Why(t.Context(), in, at)
					if err != nil || e.Holds && e.Path == nil || e.Path != nil && (len(e.Reasons) == 0 || !isPathAt(e.Path, at, run.Direction())) {
						t.Fatalf("seed %d, %s at %s: %q, %q, %v", seed, d.Name, at, e.Fact, e.Reasons, err)
					}
				}
			}
		}
	}
}

func isPathAt(path []*ir.Block, at dataflow.Point, d dataflow.Direction) bool {
	for i, b := range path[1:] {
		if !slices.Contains(b.Preds(), path[i]) {
			return false
		}
	}
	if d == dataflow.Forward {
		return path[len(path)-1] == at.Block
	}
	return path[0] == at.Block
}

func TestSetOperations(t *testing.T) {
	a := dataflow.SetOf(1, 63, 64, 700)
	b := dataflow.SetOf(700, 63, 129)
	for _, c := range []struct {
		got  dataflow.Set
		want []int
	}{
		{a.Union(b), []int{1, 63, 64, 129, 700}},
		{a.Intersect(b), []int{63, 700}},
		{a.Minus(b), []int{1, 64}},
		{dataflow.Universe(129).Minus(dataflow.Universe(128)), []int{128}},
		{dataflow.Universe(64).Intersect(a), []int{1, 63}},
	} {
		if got := slices.Collect(c.got.Members()); !slices.Equal(got, c.want) || !c.got.Equal(dataflow.SetOf(c.want...)) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
