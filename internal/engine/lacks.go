package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// maxLacks bounds each list that NoteLacks gives.
const maxLacks = 40

// NoteLacks adds to a fault about something that the engine lacks all else that it lacks for this
// module, so that the user need not find them one run at a time. has says whether the engine supplies a declared symbol.
func NoteLacks(ctx context.Context, f *Fault, p *lower.Program, has func(*lower.Symbol) bool) {
	if f.Kind != UnknownSymbol && f.Kind != Unsupported {
		return
	}
	missing, unsupported := lacks(ctx, p, has)
	missing = slices.DeleteFunc(missing, func(name string) bool { return strings.Contains(f.Message, name+" ") })
	if len(missing) > 0 {
		list := strings.Join(missing[:min(len(missing), maxLacks)], ", ")
		if len(missing) > maxLacks {
			list += fmt.Sprintf(" and %d more", len(missing)-maxLacks)
		}
		_ = f.Note(nil, "the module also uses these, which nothing defines: %s", list)
	}
	unsupported = slices.DeleteFunc(unsupported, func(op *lower.Op) bool { return op.Fail.Message == f.Message })
	for _, op := range unsupported[:min(len(unsupported), maxLacks)] {
		_ = f.Note(op.Instr, "also, %s:", op.Fail.Message)
	}
}

// lacks lowers the whole module. It returns the names that are used but that neither the module nor
// the library defines, and the first operation that is unsupported for each reason.
func lacks(ctx context.Context, p *lower.Program, has func(*lower.Symbol) bool) (missing []string, unsupported []*lower.Op) {
	seen := map[*lower.Symbol]bool{}
	use := func(s *lower.Symbol) {
		if s != nil && !seen[s] && s.IR != nil && !s.Defined && !s.Weak && !has(s) {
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
	for _, s := range p.Symbols {
		if !s.Defined || s.IR == nil || ctx.Err() != nil {
			continue
		}
		if !s.IsFunc {
			for _, r := range p.Data(s).Relocs {
				use(r.Symbol)
			}
			continue
		}
		for _, b := range p.Func(s).Blocks {
			for i := range b.Ops {
				visit(&b.Ops[i])
			}
			for _, e := range b.Edges {
				for i := range e.Moves {
					visit(&e.Moves[i])
				}
			}
		}
	}
	return missing, unsupported
}
