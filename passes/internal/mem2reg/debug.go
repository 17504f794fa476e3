package mem2reg

import (
	"slices"

	"irlab/internal/ir"
)

// describeValues replaces each debug record that gives a variable's address as the alloca with
// records of the values that it takes: one at each store, and one after each phi.
func describeValues(j *ir.Journal, alloca *ir.Instr, stores, phis []*ir.Instr) {
	var records []*ir.Instr
	for _, u := range alloca.DebugUses() {
		if kind := u.User.Debug().Kind; kind == "declare" || kind == "addr" {
			records = append(records, u.User)
		}
	}
	slices.SortFunc(records, ir.CompareInstrs)
	for _, declare := range slices.Compact(records) {
		for _, store := range stores {
			j.InsertBefore(valueRecord(j, declare, store.Operand(0)), store)
		}
		for _, phi := range phis {
			at := phi.Block().FirstNonPhi()
			if at.IsPad() {
				at = at.Next()
			}
			if at != nil {
				j.InsertBefore(valueRecord(j, declare, phi), at)
			}
		}
		j.Erase(declare)
	}
}

func valueRecord(j *ir.Journal, declare *ir.Instr, v ir.Value) *ir.Instr {
	extra := declare.More()
	record := *declare.Debug()
	if !survives(record.Expression()) {
		v = ir.Poison(v.Type())
	}
	record.Kind = "value"
	if record.Intrinsic != nil {
		record.Intrinsic = valueIntrinsic(j, record.Intrinsic)
	}
	extra.Debug = &record
	in := declare.Clone(v)
	in.Extra = &extra
	return in
}

// survives reports whether an expression means the same on a variable's value as on its address.
// One that computes with the address does not.
func survives(expr *ir.Node) bool {
	if expr == nil || len(expr.Fields) == 0 {
		return true
	}
	first := expr.Fields[0].Value
	return first == ir.MDWord("DW_OP_LLVM_fragment") || first == ir.MDWord("DW_OP_deref") && len(expr.Fields) == 1
}

// valueIntrinsic returns llvm.dbg.value, which it declares like another such intrinsic if need be.
func valueIntrinsic(j *ir.Journal, like *ir.Func) *ir.Func {
	const name = "llvm.dbg.value"
	f := j.Module().Func(name)
	if f == nil {
		f = ir.NewFunc(name, like.Sig)
		f.Header = like.Header
		f.Origin = like.Origin
		j.AddSymbol(f)
	}
	return f
}
