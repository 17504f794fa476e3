package quick

import (
	_ "embed" // for library.ll
	"slices"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

//go:embed library.ll
var libraryText string

// standIns lists the functions of library.ll, so that a program that calls none need not read it.
var standIns = []string{"malloc", "free", "strlen", "strcmp", "qsort"}

// standIn returns the function of library.ll that serves a direct call of type sig to a function of
// the C library, or else that function. Its steps must not count, so a step limit rules it out.
func (m *machine) standIn(s *lower.Symbol, sig *lower.Signature) *lower.Symbol {
	if s.Defined || m.maxSteps > 0 || m.programOf(s) != m.prog || !slices.Contains(standIns, s.Name) {
		return s
	}
	if m.library == nil {
		m.library = lowerOwn("library.ll", libraryText)
		module := m.library.Module
		m.addresses[m.library.Symbol(module.Lookup("quick.lists"))] = m.memory.lists + nullSize
		m.addresses[m.library.Symbol(module.Lookup("quick.sizes"))] = m.memory.sizes + nullSize
	}
	if own := m.library.Symbol(m.library.Module.Func("quick." + s.Name)); sig.SameParts(m.library.Func(own).Sig) {
		return own
	}
	return s
}

// lowerOwn reads one of the engine's own files of IR.
func lowerOwn(name, text string) *lower.Program {
	module, err := asm.ParseString(name, text)
	if err != nil {
		panic(err)
	}
	p, err := lower.New(module, lower.Options{})
	if err != nil {
		panic(err)
	}
	return p
}

// programOf tells the symbols of library.ll and math.ll from those of the program.
func (m *machine) programOf(s *lower.Symbol) *lower.Program {
	for _, p := range []*lower.Program{m.library, m.math} {
		if p != nil && s.Index < len(p.Symbols) && p.Symbols[s.Index] == s {
			return p
		}
	}
	return m.prog
}

// constantCall returns what a call gives, if it only asks where the library keeps something.
// errno and the macros of ctype.h make such a call at every use.
func (m *machine) constantCall(s *lower.Symbol, sig *lower.Signature) (pointer uint64, ok bool) {
	switch s.Name {
	case "__errno_location", "__error", "_errno", "__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc":
		if !s.Defined && len(sig.Params) == 0 && sig.Result == ir.Ptr {
			scratch := m.scratchFor(2)
			m.link(sig, s)(scratch)
			return le.Uint64(m.Read(scratch, 8)), true
		}
	}
	return 0, false
}
