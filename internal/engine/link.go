package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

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
	if isRust(g.Name()) {
		fault.Hint = rustHint
	}
	return fault
}

const rustHint = "this is in Rust's standard library, which rustc leaves out of the IR. Give irlab the .rs file, or have it put in: " +
	"`rustc --emit=llvm-ir,link -C lto=fat -C codegen-units=1 -C panic=abort FILE.rs`"

// isRust reports whether a symbol has one of rustc's two manglings. The older is C++'s, and ends in a hash.
func isRust(name string) bool {
	return regexp.MustCompile(`^(_R[CINMXY]|_ZN.*17h[0-9a-f]{16}E$|__rust_)`).MatchString(name)
}

const linkHint = "if another file defines it, link that in: `open FILE OTHER`, or `irlab run --extra-module OTHER FILE`"

// MissingFunction is like Missing for a call that irlab's C library cannot serve, and looks for a cure.
func MissingFunction(m *ir.Module, name string) *Fault {
	fault := Faultf(UnknownSymbol, "the function @%s is only declared, and the C library does not have it", ir.AppendName(nil, name))
	fault.Hint = missingHint(m, name)
	return fault
}

func missingHint(m *ir.Module, name string) string {
	source, err := demangle.ToString(name, demangle.NoParams, demangle.NoTemplateParams)
	switch {
	case isRust(name):
		return rustHint
	case strings.Contains(source, "std::") || strings.HasPrefix(name, "__cxa_"):
		return "this engine has the everyday parts of libstdc++, but not " + cmp.Or(source, name) + "; `engine native` links all of it"
	case err == nil:
		return "in C++ this is " + source + "; " + linkHint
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
