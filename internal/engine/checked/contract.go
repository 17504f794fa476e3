package checked

import (
	"cmp"
	"fmt"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// This file checks what a call and its callee promise each other. What they promise of the bits of
// a value is checked by operations of its own: see lower.Apply.

// checkNoUndef reports an argument that has undefined bits, though the call or the callee says noundef.
func (m *Machine) checkNoUndef(l *link, args []reg) {
	for i, param := range l.sig.Params {
		noUndef := param.NoUndef || l.fn != nil && i < len(l.fn.Sig.Params) && l.fn.Sig.Params[i].NoUndef
		for _, part := range param.Parts {
			n := lower.Words(part.Type)
			if r := firstUndefined(args[:n]); r != nil && noUndef {
				m.undefinedUse(r.cause, fmt.Sprintf("argument %d of @%s, which is noundef, is", i+1, l.symbol.Name))
			}
			args = args[n:]
		}
	}
}

// checkReturn reports a return that noundef or noreturn rules out.
func (m *Machine) checkReturn(l *link, results []reg) {
	noUndef := l.sig.ResultNoUndef || l.fn != nil && l.fn.Sig.ResultNoUndef
	if r := firstUndefined(results); r != nil && noUndef {
		m.undefinedUse(r.cause, fmt.Sprintf("the result of @%s, which is noundef, is", l.symbol.Name))
	}
	if l.noReturn {
		m.stopOrWarn(engine.Faultf(engine.BadCall, "@%s returns, though it is marked noreturn", l.symbol.Name))
	}
}

func (l *link) promisesNoReturn() bool {
	callee, _ := l.symbol.IR.(*ir.Func)
	return callee != nil && callee.Attrs.Fn.Has("noreturn") || l.site != nil && l.instr().CallAttrs().Fn.Has("noreturn")
}

// numberedConventions has the common conventions that can be written in two ways.
var numberedConventions = map[string]string{"": "ccc", "cc 0": "ccc", "cc 8": "fastcc", "cc 9": "coldcc", "cc 10": "ghccc"}

func conventionName(attrs *ir.CallAttrs) string {
	return cmp.Or(numberedConventions[attrs.Conv], attrs.Conv)
}

func conventionFault(l *link) *engine.Fault {
	callee := l.symbol.IR.(*ir.Func)
	f := engine.Faultf(engine.BadCall, "%s has the calling convention %s, but the call uses %s",
		ir.Ref(callee), conventionName(&callee.Attrs), conventionName(l.instr().CallAttrs()))
	f.Hint = "write " + conventionName(&callee.Attrs) + " on the call too"
	return f
}
