package engine

import (
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// RefuseExceptions returns the fault, before it starts, of a run that may catch an exception on an
// engine that cannot unwind, or nil. reached has the symbols that the run can reach.
func RefuseExceptions(engineName string, reached []*lower.Symbol) *Fault {
	pad := Handler(reached)
	if pad == nil {
		return nil
	}
	f := Faultf(Unsupported, "the program catches exceptions, which the %s engine cannot run", engineName)
	f.Stack = []Frame{{Func: pad.Func(), Instr: pad}}
	f.Hint = "the checked engine runs them"
	return f
}

// forcedUnwind is the type that libstdc++'s headers catch in case their thread is cancelled.
const forcedUnwind = "_ZTIN10__cxxabiv115__forced_unwindE"

// Handler returns a landing pad at which some code may catch an exception, or nil.
//
// Most C++ has landing pads that only clean up, or that catch everything and throw it again. Those
// count only if the code itself throws.
func Handler(reached []*lower.Symbol) *ir.Instr {
	var catchAll *ir.Instr
	throws := false
	for _, s := range reached {
		throws = throws || s.Name == "__cxa_throw"
		f, ok := s.IR.(*ir.Func)
		if !ok {
			continue
		}
		for _, b := range f.Blocks() {
			for in := range b.Instrs() {
				if in.Op != ir.OpLandingPad {
					continue
				}
				for _, clause := range in.Operands() {
					info, isType := clause.(*ir.Global)
					if isType && info.Name() != forcedUnwind {
						return in
					}
					catchAll = in
				}
			}
		}
	}
	if throws {
		return catchAll
	}
	return nil
}
