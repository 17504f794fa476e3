package prove

import (
	"irlab/internal/ir"
)

// escapes reports whether other code may come to have a pointer that is based on v. The passes have
// an analysis that says so too, but a proof of their work must not rest on it.
func (p *problem) escapes(v ir.Value) bool {
	known, ok := p.escaping[v]
	if ok {
		return known
	}
	p.escaping[v] = hasUse(v, func(u ir.Use) bool { return !onlyLooks(u) })
	return p.escaping[v]
}

// hasUse reports whether v, or a pointer that is based on it, has a use that passes a test.
func hasUse(v ir.Value, test func(ir.Use) bool) bool {
	seen := map[ir.Value]bool{v: true}
	work := []ir.Local{v.(ir.Local)}
	for ; len(work) > 0; work = work[1:] {
		for _, u := range work[0].Uses() {
			switch {
			case passesOn(u):
				if !seen[u.User] {
					seen[u.User] = true
					work = append(work, u.User)
				}
			case test(u):
				return true
			}
		}
	}
	return false
}

// keepsDuringCall reports whether a use may leave a copy of the pointer for a later callee to find.
func keepsDuringCall(u ir.Use) bool {
	return !onlyLooks(u) && u.User.Op != ir.OpRet
}

// lendsToCallee reports whether a use lets a callee read through the pointer.
func lendsToCallee(u ir.Use) bool { return u.User.IsCall() && !u.User.CallsIntrinsic("llvm.lifetime") }

// passesOn reports whether a use gives a result that is based on the pointer, and does nothing else with it.
func passesOn(u ir.Use) bool {
	switch u.User.Op {
	case ir.OpGEP, ir.OpBitCast, ir.OpPhi, ir.OpSelect, ir.OpFreeze:
		return true
	}
	return u.User.CallsIntrinsic("llvm.ptrmask")
}

// onlyLooks reports whether a use keeps no copy of the pointer.
func onlyLooks(u ir.Use) bool {
	in := u.User
	switch in.Op {
	case ir.OpLoad, ir.OpICmp:
		return true
	case ir.OpStore:
		return u.Index == 1
	case ir.OpCmpXchg, ir.OpAtomicRMW:
		return u.Index == 0
	case ir.OpCall, ir.OpInvoke:
		isHarmless := in.CallsIntrinsic("llvm.assume") || in.CallsIntrinsic("llvm.objectsize") || frees(in)
		return isHarmless || u.Index >= 1 && u.Index <= len(in.Args()) && !mayKeep(in, u.Index-1)
	}
	return false
}
