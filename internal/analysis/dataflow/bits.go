package dataflow

import (
	"fmt"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// Bits finds the bits of each integer that are always 0 or always 1. Unlike analysis.BitsOf, which
// looks a few instructions back, it goes round loops.
func Bits(g *analysis.CFG) Analysis[Known[sem.Partial]] {
	return newValueAnalysis(g, newKnownBits(g.Func)).analysis()
}

// knownBits has a flat lattice for each bit. Its transfer functions are the meanings in package sem.
type knownBits struct{ evaluator *sem.Evaluator[sem.Partial] }

func newKnownBits(f *ir.Func) knownBits {
	return knownBits{sem.NewEvaluator(sem.KnownBits{}, f.Module().Layout())}
}

// widest is the most bits of an integer that is followed. Each bit may take a visit of its own.
const widest = 128

func (knownBits) Follows(t *ir.Type) bool         { return t.IsInt() && t.Bits <= widest }
func (knownBits) Anything(t *ir.Type) sem.Partial { return sem.Anything(t.Bits) }
func (knownBits) IsAnything(a sem.Partial) bool   { return a.Unknown.Not().IsZero() }

func (d knownBits) Of(c *ir.Const) sem.Partial {
	if c.Kind != ir.ConstInt {
		return d.Anything(c.Type())
	}
	return sem.Exactly(sem.FromConst(c))
}

func (knownBits) Equal(a, b sem.Partial) bool {
	return a.Unknown.Equal(b.Unknown) && a.MustBeSet().Equal(b.MustBeSet())
}

func (knownBits) Join(a, b sem.Partial) sem.Partial {
	return sem.KnownBits{}.If(sem.Anything(1), a, b)
}

func (d knownBits) Evaluate(in *ir.Instr, operand func(ir.Value) sem.Partial) sem.Partial {
	op, operands := sem.Of(in)
	if op == nil || in.IsCall() && !analysis.IsPureIntrinsic(in) {
		return d.Anything(in.Type())
	}
	var args [][]sem.Value[sem.Partial]
	for _, v := range operands {
		if !d.Follows(v.Type()) {
			return d.Anything(in.Type())
		}
		args = append(args, []sem.Value[sem.Partial]{{Bits: operand(v), Poison: sem.Exactly(sem.Bool(false))}})
	}
	return d.evaluator.Eval(op, args...)[0].Bits
}

func (d knownBits) Assume(pred ir.Predicate, x, y sem.Partial) (sem.Partial, bool) {
	switch pred {
	case ir.IntEQ:
		conflict := x.Bits.Xor(y.Bits).And(x.Unknown.Or(y.Unknown).Not())
		return sem.Partial{Bits: x.MustBeSet().Or(y.MustBeSet()), Unknown: x.Unknown.And(y.Unknown)}, conflict.IsZero()
	case ir.IntNE:
		return x, !x.IsKnown() || !d.Equal(x, y)
	}
	return x, true
}

// longestRun is the most equal digits that are written out.
const longestRun = 8

// Format writes the highest bit first, with ? for one that is unknown. A long run is counted: "?{30}00".
func (knownBits) Format(a sem.Partial) string {
	var digits []byte
	for i := a.Bits.Width() - 1; i >= 0; i-- {
		if a.Unknown.Big().Bit(i) == 1 {
			digits = append(digits, '?')
		} else {
			digits = append(digits, '0'+byte(a.Bits.Big().Bit(i)))
		}
	}
	var text strings.Builder
	for rest := string(digits); rest != ""; {
		run := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
		if run > longestRun {
			fmt.Fprintf(&text, "%c{%d}", rest[0], run)
		} else {
			text.WriteString(rest[:run])
		}
		rest = rest[run:]
	}
	return text.String()
}
