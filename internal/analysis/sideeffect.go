package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// SideEffect says what an instruction does besides giving a value, or "" if it does nothing else.
func SideEffect(in *ir.Instr) string {
	switch {
	case in.IsTerminator():
		return "ends its block"
	case in.IsPad():
		return "receives exceptions"
	case IsVolatile(in):
		return "is volatile"
	case in.Op == ir.OpCall && MarkedAlloca(in) != nil, in.CallsIntrinsic("llvm.stacksave"):
		return ""
	case in.Ordering > ir.Unordered:
		return "is atomic"
	case MemoryMode(in)&Writes != 0:
		return "may write memory"
	case MayUnwind(in):
		return "may throw"
	case MayNotReturn(in):
		return "may not return"
	case in.IsCall() && HasAsmEffect(in):
		return "is inline assembly with side effects"
	}
	return ""
}

// HasAsmEffect reports whether a call is of inline assembly that is marked sideeffect.
func HasAsmEffect(call *ir.Instr) bool {
	c, ok := call.Operand(0).(*ir.Const)
	return ok && c.Asm != nil && slices.Contains(c.Asm.Keywords, "sideeffect")
}

// MarkedAlloca returns the alloca of a lifetime marker, and nil for any other instruction.
func MarkedAlloca(in *ir.Instr) *ir.Instr {
	if !IsLifetimeMarker(in) || len(in.Args()) == 0 {
		return nil
	}
	return asOp(in.Args()[len(in.Args())-1], ir.OpAlloca)
}
