package refine

import (
	"cmp"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/library"
)

// This file lets the engine run code for a machine that it does not know, as if for one that it does.

// pointerListTriple names a machine of 64 bits whose va_list is one pointer.
const pointerListTriple = "arm64-apple-macosx"

// tripleToRun returns the triple of a machine that the engine knows, and that the code in focus fits.
func (v *version) tripleToRun() string {
	layout := v.module.Layout()
	hasPointerList := func(in *ir.Instr) bool {
		if !in.CallsIntrinsic("llvm.va_start") {
			return false
		}
		list, ok := in.Args()[0].(*ir.Instr)
		return ok && list.Op == ir.OpAlloca && layout.Size(list.Elem) == 8
	}
	target, unknown := libc.TargetOf(v.module.Triple)
	switch {
	case libc.NamesNoMachine(v.module.Triple) && !v.isNarrow() && v.has(hasPointerList):
		return pointerListTriple
	case unknown != nil, target.PointerSize() != v.pointerSize():
		return ""
	}
	return v.module.Triple
}

// retarget sets the triple, and makes big-endian code little-endian if it cannot tell.
func (v *version) retarget(triple string) {
	maySwap := v.module.Layout().BigEndian && !v.seesByteOrder()
	v.journal.SetModule(func(p *ir.ModuleProps) {
		p.Triple = triple
		if maySwap {
			parts := strings.Split(p.DataLayout, "-")
			parts[slices.Index(parts, "E")] = "e"
			p.DataLayout = strings.Join(parts, "-")
		}
	})
}

// seesByteOrder reports whether the code in focus may behave otherwise with the bytes of each number reversed.
// It cannot if it takes no value apart, and all that it keeps in memory has one size.
func (v *version) seesByteOrder() bool {
	var size uint64
	isOtherSize := func(t *ir.Type) bool {
		size = cmp.Or(size, v.module.Layout().Size(t))
		return !isPlainNumber(t) && t != ir.Ptr || v.module.Layout().Size(t) != size
	}
	sees := v.has(func(in *ir.Instr) bool {
		switch {
		case takesApart(in):
			return true
		case in.IsCall():
			op, _ := sem.Of(in)
			known := library.Called(in)
			usesBytes := known != nil && slices.ContainsFunc(known.Params, func(p library.Param) bool { return p != library.Number && p != library.Freed })
			return usesBytes || op == nil && in.Callee().IsIntrinsic() && analysis.CallEffects(in).Args != 0
		case in.Op == ir.OpLoad, in.Op == ir.OpStore, in.Op == ir.OpAtomicRMW, in.Op == ir.OpCmpXchg:
			return isOtherSize(in.AccessType())
		}
		return false
	})
	for g := range v.module.Globals() {
		if size == 0 || g.Init == nil || ir.Ref(g) == readOnly {
			continue
		}
		for t := range engine.ScalarTypes(g.ValueType) {
			sees = sees || isOtherSize(t)
		}
	}
	return sees
}

// takesApart reports whether an instruction, or a constant in it, casts a vector to lanes of another size.
func takesApart(in *ir.Instr) bool {
	if in.Op == ir.OpBitCast && (in.Type().IsVector() || in.Operand(0).Type().IsVector()) {
		return true
	}
	var hasCast func(v ir.Value) bool
	hasCast = func(v ir.Value) bool {
		c, ok := v.(*ir.Const)
		return ok && (c.Expr != nil && takesApart(c.Expr) || c.Expr == nil && slices.ContainsFunc(c.Parts(), hasCast))
	}
	return slices.ContainsFunc(in.Operands(), hasCast)
}
