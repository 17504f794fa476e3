package checked

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// maxLacks bounds each list that noteLacks gives.
const maxLacks = 40

// noteLacks adds to a fault about something that the engine lacks all else that it lacks for this
// module, so that the user need not find them one run at a time.
func (m *Machine) noteLacks(f *engine.Fault) {
	if f.Kind != engine.UnknownSymbol && f.Kind != engine.Unsupported {
		return
	}
	missing, unsupported := m.lacks()
	missing = slices.DeleteFunc(missing, func(name string) bool { return strings.Contains(f.Message, name+" ") })
	if len(missing) > 0 {
		list := strings.Join(missing[:min(len(missing), maxLacks)], ", ")
		if len(missing) > maxLacks {
			list += fmt.Sprintf(" and %d more", len(missing)-maxLacks)
		}
		f.Note(nil, "the module also uses these, which nothing defines: %s", list)
	}
	unsupported = slices.DeleteFunc(unsupported, func(op *lower.Op) bool { return op.Fail.Message == f.Message })
	for _, op := range unsupported[:min(len(unsupported), maxLacks)] {
		f.Note(op.Instr, "also, %s:", op.Fail.Message)
	}
}

// lacks lowers the whole module. It returns the names that are used but that neither the module nor
// the library defines, and the first operation that is unsupported for each reason.
func (m *Machine) lacks() (missing []string, unsupported []*lower.Op) {
	lowered := m.program.Lowered
	seen := map[*lower.Symbol]bool{}
	use := func(s *lower.Symbol) {
		if s != nil && !seen[s] && s.IR != nil && !s.Defined && !s.Weak && !m.libraryHas(s) {
			missing = append(missing, ir.Ref(s.IR))
		}
		seen[s] = true
	}
	reasons := map[string]bool{}
	visit := func(op *lower.Op) {
		for _, v := range op.Args {
			use(v.Symbol)
		}
		if op.Call != nil {
			use(op.Call.Callee.Symbol)
		}
		if op.Fail != nil && !op.Fail.Invalid && !reasons[op.Fail.Message] {
			reasons[op.Fail.Message] = true
			unsupported = append(unsupported, op)
		}
	}
	for _, s := range lowered.Symbols[:m.program.symbols] {
		if !s.Defined || !s.IsFunc || m.interrupted() != nil {
			continue
		}
		for _, b := range lowered.Func(s).Blocks {
			for i := range b.Ops {
				visit(&b.Ops[i])
			}
		}
	}
	return missing, unsupported
}

func (m *Machine) libraryHas(s *lower.Symbol) (has bool) {
	if s.IsFunc {
		return builtin(s.Name) != nil || m.program.Lowered.Target.Lookup(s.Name) != nil
	}
	// Asking makes the variable, for which there may be no room.
	_, _ = m.guard(func() { has = m.lib.Global(s.Name) != 0 })
	return has
}
