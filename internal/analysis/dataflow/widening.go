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
//
// A jump to the limit usually overshoots. If the next visit finds that no edge brings so much, the
// bound comes back, which is narrowing. Doing both in one operator is from Apinis, Seidl and
// Vojdani, "How to combine widening and narrowing for non-monotonic systems of equations" (2013).

// How often one interval may change at one block. Past these it jumps straight to the limits and
// stays there, so the analysis ends.
const (
	mostGrowths    = 16
	mostNarrowings = 8
)

type widening struct {
	*valueAnalysis[Interval]
	cfg        *analysis.CFG
	thresholds map[ir.Value][]*big.Int
	growths    map[site]int
	narrowings map[site]int
}

// A site is a value at the head of a cycle.
type site struct {
	block *ir.Block
	value ir.Value
}

func newWidening(g *analysis.CFG, a *valueAnalysis[Interval]) *widening {
	w := &widening{a, g, map[ir.Value][]*big.Int{}, map[site]int{}, map[site]int{}}
	for in := range g.Func.Instrs() {
		if in.Op == ir.OpICmp && a.Follows(in.Operand(0).Type()) {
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
	for v, r := range next {
		w.set(widened, v, w.update(site{b, v}, w.get(old, v), r))
	}
	return widened
}

// update widens an interval that has grown, and narrows one that has turned out too wide.
func (w *widening) update(at site, old, next Interval) Interval {
	grown := w.Join(old, next)
	if w.Equal(grown, old) {
		narrowed := comeBack(old, next)
		if w.Equal(narrowed, old) || w.narrowings[at] == mostNarrowings {
			return old
		}
		w.narrowings[at]++
		return narrowed
	}
	w.growths[at]++
	switch {
	case w.growths[at] > mostGrowths:
		return jump(old, grown, nil)
	case w.changesAround(at.value, at.block):
		return jump(old, grown, w.thresholds[at.value])
	}
	return grown
}

// comeBack replaces each bound that is at the limit of the type by what the edges really bring.
func comeBack(old, next Interval) Interval {
	full := fullInterval(old.Width)
	if old.Low.Cmp(full.Low) == 0 {
		old.Low = next.Low
	}
	if old.High.Cmp(full.High) == 0 {
		old.High = next.High
	}
	return old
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
