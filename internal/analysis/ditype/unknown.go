package ditype

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// This file names the unknowns of a size as the source does at the allocation. A variable that has
// changed since it was read is written old(n).

// farthestBack is how many instructions before an allocation are searched for assignments.
const farthestBack = 200

// assignmentsBefore returns the stores, loads and debug records that are sure to run before an
// instruction, latest first, as far back as the nearest join.
func assignmentsBefore(at *ir.Instr) (recent []*ir.Instr) {
	for range farthestBack {
		if at.Prev() != nil {
			at = at.Prev()
		} else if preds := at.Block().Preds(); len(preds) == 1 && preds[0].Terminator() != nil {
			at = preds[0].Terminator()
		} else {
			break
		}
		if at.Op == ir.OpStore || at.Op == ir.OpLoad || at.Op == ir.OpDebug {
			recent = append(recent, at)
		}
	}
	return recent
}

// nameOf returns what the source calls an integer, or "", and whether the name still stands for it.
func (w *walk) nameOf(v ir.Value, f *ir.Func) (name string, current bool) {
	if w.site != nil && w.recent == nil {
		w.recent = assignmentsBefore(w.site)
	}
	for _, b := range bindingsOf(v) {
		if names := w.named(b, v, 0); len(names) > 0 && !w.isRebound(b, v) {
			return names[0].expr, true
		} else if len(names) > 0 && name == "" {
			name = names[0].expr
		}
	}
	if name == "" {
		name = soleName(w.held(v, 0, f))
		if load, ok := v.(*ir.Instr); name != "" && (!ok || load.Op != ir.OpLoad || !w.isOverwritten(load)) {
			return name, true
		}
	}
	for _, in := range w.recent {
		if in.Op == ir.OpStore && in.Operand(0) == v && !w.isOverwritten(in) {
			if stored := soleName(w.scalarsAt(in.Address(), 0, in)); stored != "" {
				return stored, true
			}
		}
	}
	return name, false
}

// soleName returns the expression that some values agree on, unless that is only a name in the IR.
func soleName(values []typedValue) string {
	if len(values) == 0 || strings.HasPrefix(values[0].expr, "%") ||
		slices.ContainsFunc(values, func(v typedValue) bool { return v.expr != values[0].expr }) {
		return ""
	}
	return values[0].expr
}

// isRebound reports whether b's variable has another value than v at the allocation.
func (w *walk) isRebound(b binding, v ir.Value) bool {
	for _, in := range w.recent {
		if in.Op != ir.OpDebug || in.Debug().Variable() != b.variable || inlinedAt(in.Loc) != inlinedAt(b.record.Loc) || len(in.Operands()) == 0 {
			continue
		}
		var later binding
		isPlain := later.decode(in.Debug().Expression(), true) && later.offset == 0
		if c, ok := in.Operand(0).(*ir.Const); later.home || later.fragment != b.fragment || ok && (c.Kind == ir.ConstUndef || c.Kind == ir.ConstPoison) {
			continue
		}
		return in.Operand(0) != v || !isPlain
	}
	return false
}

// isOverwritten reports whether the memory that a load or store touches is stored to before the allocation.
func (w *walk) isOverwritten(access *ir.Instr) bool {
	memory := w.memory(access.Func())
	for _, in := range w.recent {
		if in == access {
			break
		}
		if in.Op == ir.OpStore && memory.CellOf(in.Address()) == memory.CellOf(access.Address()) {
			return true
		}
	}
	return false
}

var operatorSigns = map[ir.Opcode]string{
	ir.OpSDiv: "/", ir.OpUDiv: "/", ir.OpSRem: "%", ir.OpURem: "%", ir.OpAShr: ">>", ir.OpLShr: ">>", ir.OpAnd: "&",
}

// opaque returns the unknown for a value that is no sum, spelled as a formula if it has a clear one.
func (w *walk) opaque(v ir.Value, f *ir.Func) factor {
	in, _ := v.(*ir.Instr)
	switch {
	case in == nil:
	case calleeOf(in) != nil && !calleeOf(in).IsIntrinsic():
		return factor{value: v, text: SourceName(calleeName(in)) + "(…)"}
	case operatorSigns[in.Op] != "" && in.Type().Bits >= narrowest && w.enter():
		defer w.leave()
		if x, y := w.sum(in.Operand(0), f), w.sum(in.Operand(1), f); x.isClear() && y.isClear() {
			return factor{value: v, text: x.operand() + " " + operatorSigns[in.Op] + " " + y.operand(), compound: true}
		}
	}
	return factor{value: v, text: words.Say("%s", v).String(), obscure: true}
}

// withName writes s, the sum for v, by v's own name where that reads better. The nearest name is the
// best: that of the variable which is read, not of what it was set to.
func (w *walk) withName(s sum, v ir.Value, f *ir.Func) sum {
	only, isSole := s.sole()
	if !isSole && (gcd(s.divisor(), s.constant) != 1 || len(s.terms) <= 2 && s.isClear()) {
		return s
	}
	if !isSole {
		only = factor{value: v, obscure: true}
	}
	switch name, current := w.nameOf(v, f); {
	case name == "", strings.HasPrefix(name, "__") && !only.obscure: // a library's own, after inlining
		return s
	case current:
		return unknown(factor{value: only.value, text: name})
	case isSole && only.obscure || isSole && only.text == name:
		return unknown(factor{value: only.value, text: "old(" + name + ")", obscure: true})
	}
	return s
}
