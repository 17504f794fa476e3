package engine

import (
	"slices"
	"strings"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// forcedUnwind is the type that libstdc++'s headers catch in case their thread is cancelled.
const forcedUnwind = "_ZTIN10__cxxabiv115__forced_unwindE"

// Handler returns a landing pad at which some code may catch an exception, or nil.
//
// Most C++ has catch-all pads that the programmer did not write. The compiler's terminate the program
// when a noexcept function throws, and the standard headers' clean up and throw again. Neither kind counts.
func Handler(reached []*lower.Symbol) *ir.Instr {
	programThrows := slices.ContainsFunc(reached, func(s *lower.Symbol) bool { return s.Name == "__cxa_throw" })
	libraryThrows := slices.ContainsFunc(reached, mayThrow)
	var catchAll *ir.Instr
	for _, s := range reached {
		f, ok := s.IR.(*ir.Func)
		if !ok {
			continue
		}
		seen := map[*ir.Block]bool{}
		for _, pad := range catchingPads(f) {
			if slices.ContainsFunc(pad.Operands(), namesType) {
				return pad
			}
			// A stream turns what the library throws into its badbit, in a pad that also names forcedUnwind.
			isStreams := len(pad.Operands()) > 1
			isOwn := !isStandard(s.Name) && !isStreams
			mayBeReached := programThrows || libraryThrows && isOwn
			if catchAll == nil && mayBeReached && endsException(pad.Block(), seen) {
				catchAll = pad
			}
		}
	}
	return catchAll
}

// mayThrow reports whether a symbol is a function of the C++ library, other than those that handle exceptions.
func mayThrow(s *lower.Symbol) bool {
	isNew := strings.HasPrefix(s.Name, "_Zn")
	isFailedCast := strings.HasPrefix(s.Name, "__cxa_bad_")
	return s.IsFunc && !s.Defined && (isStandard(s.Name) || isNew || isFailedCast)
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

// givesUp reports whether a block throws its exception again, or terminates the program.
func givesUp(b *ir.Block) bool {
	ways := []string{"__cxa_rethrow", "__clang_call_terminate", "__cxa_call_unexpected"}
	for in := range b.Instrs() {
		if in.IsCall() && in.Callee() != nil && slices.Contains(ways, in.Callee().Name()) {
			return true
		}
	}
	return false
}
