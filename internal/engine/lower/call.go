package lower

import (
	"strings"

	"irlab/internal/engine/libc"
	"irlab/internal/ir"
)

func (l *lowerer) call(in *ir.Instr) []Value {
	calleeAttrs := in.CallAttrs()
	if f := in.Callee(); f != nil {
		if f.IsIntrinsic() {
			return l.intrinsic(in, f.Name())
		}
		calleeAttrs = &f.Attrs
	}
	if c, ok := in.Operand(0).(*ir.Const); ok && c.Asm != nil && strings.TrimSpace(c.Asm.Code) == "" {
		return l.barrier(in, c.Asm.Constraints)
	}
	types := make([]*ir.Type, len(in.Args()))
	var args []Value
	for i, arg := range in.Args() {
		types[i] = arg.Type()
		args = append(args, l.argument(in, i)...)
	}
	if in.Elem.Elem != in.Type() {
		panic(invalid("the call's result is not of the type that the function returns"))
	}
	return l.emitCall(l.pointer(in.Operand(0)), l.signature(in.Elem, types, in.CallAttrs(), calleeAttrs), args)
}

func (l *lowerer) emitCall(callee Value, sig *Signature, args []Value) []Value {
	results := l.regsFor(sig.Results)
	site := &CallSite{Callee: callee, Sig: sig, Results: make([]Reg, len(results))}
	for i, v := range results {
		site.Results[i] = v.Reg
	}
	l.effect(Call, args...).Call = site
	return results
}

// callMath calls the variant of a function of math.h that suits the first argument, and returns its result.
func (l *lowerer) callMath(name string, args ...Value) Value {
	t := args[0].Type
	switch {
	case t.Bits == 16:
		widened := l.each(len(args), func(i int) Value {
			if args[i].Type != t {
				return args[i]
			}
			return l.convert(FConvert, ir.Float, args[i])
		})
		return l.convert(FConvert, t, l.callMath(name, widened...))
	case t == ir.Float:
		name += "f"
	case t == ir.X86FP80 && l.Target.LongDouble == libc.F80, t == ir.FP128 && l.Target.LongDouble == libc.F128:
		name += "l"
	case t != ir.Double:
		panic(unsupported("%s of %s is not supported on this target", name, t))
	}
	return l.callLibrary(name, t, args...)[0]
}

func (l *lowerer) callLibrary(name string, result *ir.Type, args ...Value) []Value {
	types := make([]*ir.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
	}
	var none ir.CallAttrs
	callee := Value{Kind: Address, Type: ir.Ptr, Symbol: l.librarySymbol(name)}
	return l.emitCall(callee, l.signature(ir.FuncOf(result, types, false), types, &none, &none), args)
}
