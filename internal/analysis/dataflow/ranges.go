package dataflow

import (
	"math/big"
	"strconv"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// Ranges finds signed bounds for each integer. It is the interval analysis of Cousot and Cousot,
// "Static determination of dynamic properties of programs" (1976); widening.go makes it end.
func Ranges(g *analysis.CFG) Analysis[Known[Interval]] {
	values := newValueAnalysis(g, intervals{newKnownBits(g.Func)})
	a := values.analysis()
	a.Widen = newWidening(g, values).widen
	return a
}

type intervals struct{ bits knownBits }

func (d intervals) Follows(t *ir.Type) bool    { return d.bits.Follows(t) }
func (intervals) Anything(t *ir.Type) Interval { return fullInterval(t.Bits) }
func (d intervals) IsAnything(r Interval) bool { return d.Equal(r, fullInterval(r.Width)) }
func (d intervals) Of(c *ir.Const) Interval    { return intervalOfBits(d.bits.Of(c)) }
func (intervals) Equal(a, b Interval) bool     { return a.Low.Cmp(b.Low) == 0 && a.High.Cmp(b.High) == 0 }

func (intervals) Join(a, b Interval) Interval {
	return Interval{lesser(a.Low, b.Low), greater(a.High, b.High), a.Width}
}

// Evaluate takes the best of two views: that of arithmetic, and that of the bits, which every operation has.
func (d intervals) Evaluate(in *ir.Instr, operand func(ir.Value) Interval) Interval {
	byBits := intervalOfBits(d.bits.Evaluate(in, func(v ir.Value) sem.Partial { return operand(v).bits() }))
	_, operands := sem.Of(in)
	var args []Interval
	for _, v := range operands {
		if !d.Follows(v.Type()) {
			return byBits
		}
		args = append(args, operand(v))
	}
	bounds, ok := d.bound(in, args)
	if !ok {
		return byBits
	}
	// With nsw, a result that does not fit is poison, of which nothing is claimed.
	fitting := bounds.intersect(fullInterval(bounds.Width))
	if in.Flags.Has(ir.FlagNSW) && !fitting.isEmpty() {
		bounds = fitting
	}
	both := bounds.wrapped().intersect(byBits)
	if both.isEmpty() {
		return byBits
	}
	return both
}

// bound returns the bounds of an operation's exact result, which may not fit in its type.
func (d intervals) bound(in *ir.Instr, args []Interval) (bounds Interval, ok bool) {
	width := in.Type().Bits
	switch {
	case len(args) == 1 && in.Op == ir.OpZExt:
		return Interval{args[0].unsigned().Low, args[0].unsigned().High, width}, true
	case len(args) == 1 && (in.Op == ir.OpSExt || in.Op == ir.OpTrunc):
		return Interval{args[0].Low, args[0].High, width}, true
	case len(args) != 2:
		return Interval{}, false
	}
	a, b := args[0], args[1]
	switch in.Op {
	case ir.OpAdd:
		return corners(a, b, (*big.Int).Add), true
	case ir.OpSub:
		return corners(a, b, (*big.Int).Sub), true
	case ir.OpMul:
		return corners(a, b, (*big.Int).Mul), true
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return boundDivision(in.Op, a, b)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return boundShift(in.Op, a, b)
	case ir.OpAnd:
		return Interval{zero, lesser(a.unsigned().High, b.unsigned().High), width}, true
	case ir.OpICmp:
		return d.compare(in.Pred, a, b), true
	}
	switch {
	case in.CallsIntrinsic("llvm.smin"):
		return Interval{lesser(a.Low, b.Low), lesser(a.High, b.High), width}, true
	case in.CallsIntrinsic("llvm.smax"):
		return Interval{greater(a.Low, b.Low), greater(a.High, b.High), width}, true
	}
	return Interval{}, false
}

func boundDivision(op ir.Opcode, a, b Interval) (bounds Interval, ok bool) {
	if op == ir.OpUDiv || op == ir.OpURem {
		a = a.unsigned()
		b = b.unsigned()
	}
	if op == ir.OpSRem || op == ir.OpURem {
		// A remainder has the dividend's sign, and is nearer to zero than both operands.
		most := minus(greater(b.High, minus(zero, b.Low)), one)
		bounds = Interval{lesser(a.Low, zero), greater(a.High, zero), a.Width}.intersect(Interval{minus(zero, most), most, a.Width})
		return bounds, !bounds.isEmpty()
	}
	if b.Low.Sign() == 0 {
		b.Low = one // the run does not go on after a division by zero
	}
	if b.isEmpty() || b.Low.Sign() != b.High.Sign() {
		return Interval{}, false
	}
	return corners(a, b, (*big.Int).Quo), true
}

func boundShift(op ir.Opcode, a, amount Interval) (bounds Interval, ok bool) {
	// A shift by the width or more is poison.
	amount = amount.unsigned().intersect(Interval{zero, big.NewInt(int64(a.Width - 1)), a.Width})
	if amount.isEmpty() {
		return Interval{}, false
	}
	if op == ir.OpLShr {
		a = a.unsigned()
	}
	return corners(a, amount, func(result, x, n *big.Int) *big.Int {
		if op == ir.OpShl {
			return result.Lsh(x, uint(n.Uint64()))
		}
		return result.Rsh(x, uint(n.Uint64()))
	}), true
}

func (d intervals) compare(pred ir.Predicate, a, b Interval) Interval {
	_, mayHold := d.Assume(pred, a, b)
	_, mayFail := d.Assume(pred.Inverse(), a, b)
	if mayHold == mayFail {
		return fullInterval(1)
	}
	return d.Of(ir.NewBool(mayHold))
}

func (intervals) Assume(pred ir.Predicate, x, y Interval) (Interval, bool) {
	r := x
	if pred != ir.IntEQ && pred != ir.IntNE && !pred.IsSigned() {
		r = x.unsigned()
		y = y.unsigned()
	}
	switch pred {
	case ir.IntEQ:
		r = r.intersect(y)
	case ir.IntNE: // an interval can lose only an end
		if y.isSingle() && y.Low.Cmp(r.Low) == 0 {
			r.Low = plus(r.Low, one)
		} else if y.isSingle() && y.Low.Cmp(r.High) == 0 {
			r.High = minus(r.High, one)
		}
	case ir.IntSLT, ir.IntULT:
		r.High = lesser(r.High, minus(y.High, one))
	case ir.IntSLE, ir.IntULE:
		r.High = lesser(r.High, y.High)
	case ir.IntSGT, ir.IntUGT:
		r.Low = greater(r.Low, plus(y.Low, one))
	case ir.IntSGE, ir.IntUGE:
		r.Low = greater(r.Low, y.Low)
	}
	if r.isEmpty() {
		return x, false
	}
	r = r.wrapped().intersect(x)
	return r, !r.isEmpty()
}

// Format writes "0..9", with min and max for the limits of the type.
func (intervals) Format(r Interval) string {
	if r.isSingle() && r.Width == 1 {
		return strconv.FormatBool(r.Low.Sign() != 0)
	}
	if r.isSingle() {
		return r.Low.String()
	}
	full := fullInterval(r.Width)
	return choose(r.Low.Cmp(full.Low) == 0, "min", r.Low.String()) + ".." + choose(r.High.Cmp(full.High) == 0, "max", r.High.String())
}
