package analysis

import (
	"testing"

	"irlab/internal/ir"
	"irlab/internal/sem/fold"
)

// TestImplicationOnEveryThreeBitNumber also asks that the plain cases be found.
func TestImplicationOnEveryThreeBitNumber(t *testing.T) {
	i3 := ir.Int(3)
	layout := ir.NewModule().Layout()
	holds := func(pred ir.Predicate, x, y int64) bool {
		test := ir.NewInstr(ir.OpICmp, ir.I1, ir.NewInt(i3, x), ir.NewInt(i3, y))
		test.Pred = pred
		return !fold.Instr(layout, test, test.Operands()).(*ir.Const).IsZero()
	}
	for p := ir.IntEQ; p <= ir.IntSLE; p++ {
		for q := ir.IntEQ; q <= ir.IntSLE; q++ {
			for constants := range int64(64) {
				a, b := constants/8, constants%8
				if !implies(p, ir.NewInt(i3, a), q, ir.NewInt(i3, b)) {
					continue
				}
				for x := range int64(8) {
					if holds(p, x, a) && !holds(q, x, b) {
						t.Fatalf("x %s %d is said to imply x %s %d, but x may be %d", p, a, q, b, x)
					}
				}
			}
		}
	}
	if !implies(ir.IntSLT, ir.NewInt(i3, 1), ir.IntNE, ir.NewInt(i3, 2)) || !implies(ir.IntUGT, ir.NewInt(i3, 4), ir.IntUGE, ir.NewInt(i3, 4)) {
		t.Error("a plain implication is missed")
	}
}
