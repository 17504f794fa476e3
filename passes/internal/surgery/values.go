package surgery

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

// EraseUnused erases those of some values that are instructions with no use and no effect, and then
// does the same for their operands. It returns what it has erased.
func EraseUnused(j *ir.Journal, values ...ir.Value) (erased []*ir.Instr) {
	for work := slices.Clone(values); len(work) > 0; work = work[1:] {
		in, ok := work[0].(*ir.Instr)
		if ok && in.Block() != nil && in.Type() != ir.Void && len(in.Uses()) == 0 && analysis.SideEffect(in) == "" {
			j.Erase(in)
			erased = append(erased, in)
			work = append(work, in.Operands()...)
		}
	}
	return erased
}

// SoleIncoming returns the value of a phi that has only one, apart from itself. It is nil for any
// other instruction.
func SoleIncoming(cfg *analysis.CFG, phi *ir.Instr) (only ir.Value) {
	if phi.Op != ir.OpPhi {
		return nil
	}
	for i := range phi.NumIncoming() {
		switch v := phi.IncomingValue(i); {
		case v == ir.Value(phi):
		case only == nil:
			only = v
		case !ir.SameValue(v, only):
			return nil
		}
	}
	if def, ok := only.(*ir.Instr); ok && !cfg.InstrDominates(def, phi) {
		return nil
	}
	return only
}

// Copies gives, for each value of some code that is being copied, what stands for it in the copy.
type Copies map[ir.Value]ir.Value

// Of returns what stands for v, which is v itself if it is from outside that code.
func (c Copies) Of(v ir.Value) ir.Value {
	if copied := c[v]; copied != nil {
		return copied
	}
	return v
}

// Clone copies an instruction onto the copies of its operands, and names it by [Suffixed].
func (c Copies) Clone(in *ir.Instr, role string) *ir.Instr {
	operands := slices.Clone(in.Operands())
	for i, v := range operands {
		operands[i] = c.Of(v)
	}
	return in.Clone(operands...).WithName(Suffixed(in, role))
}

// CallIntrinsic returns a call that is in no block yet. It declares the intrinsic if the module does not.
func CallIntrinsic(j *ir.Journal, info *intrinsic.Info, args ...ir.Value) *ir.Instr {
	var types []*ir.Type
	for _, v := range args {
		types = append(types, v.Type())
	}
	sig, name := info.Infer(info.Name, types)
	f := j.Module().Func(name)
	if f == nil {
		f = ir.NewFunc(name, sig)
		j.AddSymbol(f)
	}
	call := ir.NewInstr(ir.OpCall, sig.Elem, append([]ir.Value{f}, args...)...)
	call.Elem = sig
	return call
}

// IsWellDefined reports whether v is known to be neither undef nor poison, and so needs no freeze.
func IsWellDefined(v ir.Value) bool {
	const depth = 4
	return isWellDefined(v, depth)
}

func isWellDefined(v ir.Value, depth int) bool {
	switch v := v.(type) {
	case ir.GlobalValue:
		return true
	case *ir.Const:
		return v.Kind == ir.ConstInt || v.Kind == ir.ConstFloat || v.Kind == ir.ConstNull
	case *ir.Param:
		return v.Attrs().Has("noundef")
	case *ir.Instr:
		switch v.Op {
		case ir.OpFreeze, ir.OpAlloca:
			return true
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpICmp, ir.OpSelect, ir.OpTrunc, ir.OpZExt, ir.OpSExt:
			// Without flags, these make no poison of their own.
			isDoubtful := func(operand ir.Value) bool { return !isWellDefined(operand, depth-1) }
			return depth > 0 && v.Flags&ir.PoisonFlags == 0 && !slices.ContainsFunc(v.Operands(), isDoubtful)
		}
		return v.Meta.Get("noundef") != nil || v.CallAttrs().Result.Has("noundef")
	}
	return false
}
