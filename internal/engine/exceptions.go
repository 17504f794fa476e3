package engine

import (
	"slices"
	"strings"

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
	throws := slices.ContainsFunc(reached, func(s *lower.Symbol) bool { return s.Name == "__cxa_throw" })
	libraryThrows := slices.ContainsFunc(reached, func(s *lower.Symbol) bool {
		return !s.Defined && s.IsFunc && (isStandard(s.Name) || strings.HasPrefix(s.Name, "__cxa_bad_") || strings.HasPrefix(s.Name, "_Zn"))
	})
	var catchAll *ir.Instr
	for _, s := range reached {
		f, ok := s.IR.(*ir.Func)
		if !ok {
			continue
		}
		seen := map[*ir.Block]bool{}
		for _, pad := range catchingPads(f) {
			switch {
			case slices.ContainsFunc(pad.Operands(), namesType):
				return pad
			case catchAll != nil:
			case throws, libraryThrows && !isStandard(s.Name) && len(pad.Operands()) == 1 && endsException(pad.Block(), seen):
				catchAll = pad
			}
		}
	}
	return catchAll
}

// isStandard reports whether a mangled name is in namespace std.
func isStandard(name string) bool {
	return strings.HasPrefix(name, "_ZS") || strings.HasPrefix(name, "_ZNS") || strings.HasPrefix(name, "_ZNKS")
}

func namesType(clause ir.Value) bool {
	info, ok := clause.(*ir.Global)
	return ok && info.Name() != forcedUnwind
}

// catchingPads returns the landing pads that have clauses.
func catchingPads(f *ir.Func) (pads []*ir.Instr) {
	for _, b := range f.Blocks() {
		for in := range b.Instrs() {
			if in.Op == ir.OpLandingPad && len(in.Operands()) > 0 {
				pads = append(pads, in)
			}
		}
	}
	return pads
}

// endsException reports whether the code from a landing pad on can do other than throw again or
// terminate. It passes over the blocks in seen, which cannot.
func endsException(pad *ir.Block, seen map[*ir.Block]bool) bool {
	work := []*ir.Block{pad}
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		last := b.Terminator()
		if seen[b] || last == nil || givesUp(b) {
			continue
		}
		seen[b] = true
		switch last.Op {
		case ir.OpRet, ir.OpUnreachable:
			return true
		case ir.OpInvoke:
			normal := last.Operand(len(last.Operands()) - 2)
			work = append(work, normal.(*ir.Block))
		default:
			work = slices.AppendSeq(work, b.Succs())
		}
	}
	return false
}

func givesUp(b *ir.Block) bool {
	for in := range b.Instrs() {
		if in.IsCall() && in.Callee() != nil && slices.Contains([]string{"__cxa_rethrow", "__clang_call_terminate", "__cxa_call_unexpected"}, in.Callee().Name()) {
			return true
		}
	}
	return false
}
