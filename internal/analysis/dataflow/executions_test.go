package dataflow_test

import (
	"math/big"
	"testing"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/engine"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// An auditor holds what an analysis says at a point against a run that is there. It returns how many
// facts it has compared, and a value that breaks one, or nil.
type auditor func(at dataflow.Point, frame debug.Frame) (compared int, broken ir.Value)

func newAuditor[V any](t *testing.T, g *analysis.CFG, a dataflow.Analysis[dataflow.Known[V]], order dataflow.Order, allows func(V, sem.BitVec) bool) auditor {
	s := dataflow.NewSolver(a, g, order)
	if err := dataflow.Finish(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	return func(at dataflow.Point, frame debug.Frame) (compared int, broken ir.Value) {
		if s.At(at) == nil {
			return 0, at.Block // it was said never to be reached
		}
		for v, fact := range s.At(at) {
			bits, ok := observe(t, frame, v)
			if !ok {
				continue
			}
			compared++
			if !allows(fact, bits) {
				return compared, v
			}
		}
		return compared, nil
	}
}

// observe returns a value, or a variable's contents, unless that is poison.
func observe(t *testing.T, frame debug.Frame, v ir.Value) (bits sem.BitVec, ok bool) {
	var text string
	width := v.Type().Bits
	if in, isInstr := v.(*ir.Instr); isInstr && in.Op == ir.OpAlloca {
		contents, _ := frame.Contents(in)
		text = contents.Text()
		width = in.Elem.Bits
	} else if value, isDefined := frame.Value(v); isDefined {
		text = value.Text()
	} else {
		t.Fatalf("there is a fact about %s where it is not defined", dataflow.Name(v))
	}
	if text == "true" || text == "false" {
		return sem.Bool(text == "true"), true
	}
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return bits, false
	}
	return sem.FromBig(width, n), true
}

func TestFactsHoldWhenTheProgramRuns(t *testing.T) {
	count := 300
	if testing.Short() {
		count = 40
	}
	total := map[string]int{}
	for seed, f := range programs(t, count) {
		g := analysis.NewCFG(f)
		order := dataflow.Orders[seed/2%len(dataflow.Orders)]
		auditors := map[string]auditor{
			"constants": newAuditor(t, g, dataflow.Constants(g), order, func(c *ir.Const, n sem.BitVec) bool { return sem.FromConst(c).Equal(n) }),
			"bits": newAuditor(t, g, dataflow.Bits(g), order, func(known sem.Partial, n sem.BitVec) bool {
				return n.And(known.Unknown.Not()).Equal(known.MustBeSet())
			}),
			"ranges": newAuditor(t, g, dataflow.Ranges(g), order, func(r dataflow.Interval, n sem.BitVec) bool {
				return r.Low.Cmp(n.SignedBig()) <= 0 && n.SignedBig().Cmp(r.High) <= 0
			}),
		}
		watch(t, f, func(at dataflow.Point, frame debug.Frame) {
			for name, audit := range auditors {
				compared, broken := audit(at, frame)
				if broken != nil {
					t.Fatalf("seed %d: %s is wrong about %s at %s", seed, name, dataflow.Name(broken), at)
				}
				total[name] += compared
			}
		})
	}
	for name, n := range total {
		if n < 1000 {
			t.Errorf("only %d facts of %s were compared", n, name)
		}
	}
	t.Log("facts compared:", total)
}

// watch runs @main on the checked engine, and calls look at the start and end of each block of f.
func watch(t *testing.T, f *ir.Func, look func(dataflow.Point, debug.Frame)) {
	run, err := debug.Start(t.Context(), f.Module(), engine.Call{}, engine.Options{MaxSteps: 3000})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = run.Close() }()
	for ; run.Ending() == nil; run.Move(t.Context(), debug.Into, nil) {
		frame, _ := run.Frame(0)
		in := frame.Instr
		if in.Func() != f {
			continue
		}
		if in == in.Block().FirstNonPhi() {
			look(dataflow.Point{Block: in.Block()}, frame)
		}
		if in.IsTerminator() {
			look(dataflow.Point{Block: in.Block(), AtEnd: true}, frame)
		}
	}
}
