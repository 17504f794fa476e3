package engine

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Missing returns the fault of using a function or variable that nothing defines.
func Missing(g ir.GlobalValue) *Fault {
	what := "variable"
	if _, ok := g.(*ir.Func); ok {
		what = "function"
	}
	fault := Faultf(UnknownSymbol, "the %s %s is only declared, and the C library does not have it", what, ir.Ref(g))
	fault.Hint = linkHint
	return fault
}

const linkHint = "if another file defines it, link that in: `open FILE OTHER`, or `irlab run --extra-module OTHER FILE`"

// MissingFunction is like Missing for a call that irlab's C library cannot serve, and looks for a cure.
func MissingFunction(m *ir.Module, name string) *Fault {
	fault := Faultf(UnknownSymbol, "the function @%s is only declared, and the C library does not have it", ir.AppendName(nil, name))
	fault.Hint = missingHint(m, name)
	return fault
}

func missingHint(m *ir.Module, name string) string {
	switch {
	case strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "__cxa_") || name == "__dynamic_cast":
		return "this engine has the everyday parts of libstdc++, without threads, locales, wide characters or files of other kinds; `engine native` links all of it"
	}
	names := libc.Names()
	for g := range m.Definitions() {
		names = append(names, g.Name())
	}
	if near := diag.Nearest(name, slices.Values(names)); near != "" {
		return "did you mean @" + near + "? Or, " + linkHint
	}
	return linkHint
}

// Mismatch returns the fault of a call of type sig to f, or nil if f can take what that passes.
func Mismatch(sig *lower.Signature, f *lower.Func) *Fault {
	for i, t := range sig.ArgumentTypes() {
		if i < len(f.Params) && !lower.Interchangeable(t, f.Regs[f.Params[i]].Type) {
			return Faultf(BadCall, "%s has type %s, but the call passes %s where it takes %s", ir.Ref(f.IR), f.IR.Sig, t, f.Regs[f.Params[i]].Type)
		}
	}
	return nil
}
