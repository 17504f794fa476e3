package dataflow

import (
	"math/big"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A counter's interval grows by one on each visit, which for an i32 could go on four billion times.
// So a bound that has moved jumps ahead: to the next threshold, which is a constant that the
// program compares the counter with, or else to the limit of its type. See Blanchet and others,
// "A static analyzer for large safety-critical software" (2003).

// mostGrowths is how often an interval may grow at one block before the thresholds are given up.
const mostGrowths = 16

type widening struct {
	*valueAnalysis[Interval]
	cfg        *analysis.CFG
	thresholds map[ir.Value][]*big.Int
	growths    map[growth]int
}

type growth struct {
	block *ir.Block
	value ir.Value
}

func newWidening(g *analysis.CFG, a *valueAnalysis[Interval]) *widening {
	w := &widening{a, g, map[ir.Value][]*big.Int{}, map[growth]int{}}
	for in := range g.Func.Instrs() {
		if in.Op == ir.OpICmp && a.follows(in.Operand(0).Type()) {
			w.addThresholds(in.Operand(0), in.Operand(1))
			w.addThresholds(in.Operand(1), in.Operand(0))
		}
	}
	return w
}

// addThresholds notes a comparison with a constant, for the value compared and for what it is a step away from.
func (w *widening) addThresholds(compared, bound ir.Value) {
	const farthest = 4
	c, ok := bound.(*ir.Const)
	if !ok || c.Kind != ir.ConstInt {
		return
	}
	for range farthest {
		in, ok := compared.(*ir.Instr)
		if !ok {
			return
		}
		w.thresholds[in] = append(w.thresholds[in], minus(c.Signed(), one), c.Signed(), plus(c.Signed(), one))
		if in.Op != ir.OpLoad && in.Op != ir.OpAdd && in.Op != ir.OpSub && in.Op.Info().Form != ir.FormCast {
			return
		}
		compared = in.Operand(0)
	}
}

func (w *widening) widen(b *ir.Block, old, next Known[Interval]) Known[Interval] {
	if old == nil || next == nil {
		return w.meet(old, next)
	}
	widened := Known[Interval]{}
	for v, r := range w.meet(old, next) {
		if !w.equal(r, old[v]) {
			w.growths[growth{b, v}]++
			if w.growths[growth{b, v}] > mostGrowths {
				r = jump(old[v], r, nil)
			} else if w.changesAround(v, b) {
				r = jump(old[v], r, w.thresholds[v])
			}
		}
		w.set(widened, v, r)
	}
	return widened
}

// changesAround reports whether the loop that a block heads assigns a value. Any other value, such
// as an outer loop's counter, has been widened where it is assigned.
func (w *widening) changesAround(v ir.Value, header *ir.Block) bool {
	in, ok := v.(*ir.Instr)
	if !ok || !w.isVariable(v) {
		return ok && in.Block() == header
	}
	loop := w.cfg.Loops().Of(header)
	for _, u := range in.Uses() {
		if u.User.Op == ir.OpStore && (loop == nil || loop.Contains(u.User.Block())) {
			return true
		}
	}
	return false
}

// jump takes each bound that has moved on to the next threshold.
func jump(old, grown Interval, thresholds []*big.Int) Interval {
	r := fullInterval(grown.Width)
	for _, t := range thresholds {
		if t.Cmp(grown.Low) <= 0 {
			r.Low = greater(r.Low, t)
		}
		if t.Cmp(grown.High) >= 0 {
			r.High = lesser(r.High, t)
		}
	}
	if grown.Low.Cmp(old.Low) == 0 {
		r.Low = old.Low
	}
	if grown.High.Cmp(old.High) == 0 {
		r.High = old.High
	}
	return r
}
