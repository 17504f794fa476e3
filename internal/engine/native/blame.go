package native

import (
	"slices"

	"irlab/internal/ir"
)

// maxSuspects bounds the search for loads, in instructions.
const maxSuspects = 64

// suspects returns the accesses that may have made a fault, given the instruction that the debug
// information names. On x86 a load is often part of the machine instruction that uses its value,
// which has the place of that use.
func suspects(in *ir.Instr) (accesses []*ir.Instr) {
	if mayFault(in) {
		return []*ir.Instr{in}
	}
	seen := []*ir.Instr{in}
	for i := 0; i < len(seen) && i < maxSuspects; i++ {
		if i > 0 && mayFault(seen[i]) {
			if seen[i].Op == ir.OpLoad {
				accesses = append(accesses, seen[i])
			}
			continue
		}
		for _, v := range sources(seen[i]) {
			if def, ok := v.(*ir.Instr); ok && !slices.Contains(seen, def) && len(seen) < maxSuspects {
				seen = append(seen, def)
			}
		}
	}
	return accesses
}

// sources returns what an instruction computes with. For a load of a variable that is all that is stored in it.
func sources(in *ir.Instr) (values []ir.Value) {
	if in.Op != ir.OpLoad {
		return in.Operands()
	}
	if slot, ok := in.Address().(*ir.Instr); ok {
		for _, use := range ir.SortedUses(slot) {
			if use.User.Op == ir.OpStore && use.Index == 1 {
				values = append(values, use.User.Operand(0))
			}
		}
	}
	return values
}

// mayFault reports whether in is a call, or an access to what is not plainly a variable that allows it.
func mayFault(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpLoad, ir.OpStore:
		switch address := in.Address().(type) {
		case *ir.Instr:
			return address.Op != ir.OpAlloca
		case *ir.Global:
			return address.IsDeclaration() || address.Constant && in.Op == ir.OpStore
		}
		return true
	case ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpVAArg:
		return true
	}
	return in.IsCall()
}
