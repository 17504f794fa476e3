package codegen

import (
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// lookAhead bounds the operations that neverWraps follows.
const lookAhead = 48

// neverWraps reports whether operation i of a block may be C's signed arithmetic, which GCC needs
// in order to count loops and to vectorise them.
//
// The flag nsw is not enough: overflow then gives poison, which does no harm unless it is used,
// and passes rely on that when they hoist. In C it is undefined at once. The two agree where the
// poison is certain to reach an address or a branch.
func (f *function) neverWraps(b *lower.Block, i int) bool {
	op := &b.Ops[i]
	if op.Code < lower.Add || op.Code > lower.Mul || !op.Flags.Has(ir.FlagNSW) || op.Type != ir.I32 && op.Type != ir.I64 || f.run != nil && f.run.Wrap {
		return false
	}
	poisoned := poison{op.Dst}
	for range lookAhead {
		i++
		op = &b.Ops[i]
		switch op.Code {
		case lower.Load, lower.Store, lower.Branch, lower.Switch:
			if poisoned.has(op.Args[0]) {
				return true
			}
		case lower.Jump:
			edge := b.Edges[0]
			for j := range edge.Moves {
				poisoned.after(&edge.Moves[j])
			}
			b, i = edge.To, -1
			continue
		}
		if op.Code == lower.Call || op.Code.IsTerminator() {
			return false
		}
		poisoned.after(op)
	}
	return false
}

// poison is the registers that are sure to hold poison.
type poison []lower.Reg

func (p poison) has(v lower.Value) bool { return v.Kind == lower.InReg && slices.Contains(p, v.Reg) }

func (p *poison) after(op *lower.Op) {
	spreads := op.Code.IsPure() && op.Code != lower.Select && op.Code != lower.Freeze && slices.ContainsFunc(op.Args, p.has)
	*p = slices.DeleteFunc(*p, func(r lower.Reg) bool { return r == op.Dst })
	if spreads {
		*p = append(*p, op.Dst)
	}
}
