package refine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/ir"
	"irlab/internal/refine/prove"
)

// This file says which functions are checked.

// subjects returns the functions of the first version to check. A caller of one that cannot be
// checked on its own is checked in its place.
func (p *pair) subjects() ([]*ir.Func, error) {
	if p.Func != "" {
		f, _ := p.before.symbols[p.Func].(*ir.Func)
		if f == nil || f.IsDeclaration() {
			return nil, diag.Errorf(diag.Pos{}, "%s was not defined before the change, so there is nothing to compare it with", p.Func)
		}
		return []*ir.Func{f}, nil
	}
	globalsDiffer := slices.ContainsFunc(p.before.order, func(g ir.GlobalValue) bool {
		_, isVariable := g.(*ir.Global)
		return isVariable && !p.isUnchanged(g)
	})
	var definitions, work []*ir.Func
	wanted := map[*ir.Func]bool{}
	callers := map[ir.GlobalValue][]*ir.Func{}
	for _, g := range p.before.order {
		f, ok := g.(*ir.Func)
		if !ok || f.IsDeclaration() {
			continue
		}
		definitions = append(definitions, f)
		for _, m := range p.before.mentions(f) {
			callers[m.symbol] = append(callers[m.symbol], f)
		}
		if p.Unchanged || globalsDiffer || !p.isUnchanged(f) {
			wanted[f] = true
			work = append(work, f)
		}
	}
	changed := len(work) > 0
	for ; len(work) > 0; work = work[1:] {
		if p.unfit(work[0]) == "" {
			continue
		}
		for _, caller := range callers[work[0]] {
			if !wanted[caller] {
				wanted[caller] = true
				work = append(work, caller)
			}
		}
	}
	main, _ := p.before.symbols["@main"].(*ir.Func)
	subjects := slices.DeleteFunc(definitions, func(f *ir.Func) bool {
		mayGo := f.IsLocal() || f.Keywords.Has("linkonce_odr") || f.Keywords.Has("linkonce") || f.Keywords.Has("available_externally")
		return !wanted[f] || f == main || p.counterpart(f) == nil && mayGo
	})
	if changed && main != nil && !main.IsDeclaration() {
		subjects = append(subjects, main)
	}
	return subjects, nil
}

// isUnchanged reports whether both versions define a symbol of the first alike.
func (p *pair) isUnchanged(g ir.GlobalValue) bool {
	known, ok := p.unchanged[g]
	if ok {
		return known
	}
	switch other := p.after.symbols[ir.Ref(g)].(type) {
	case *ir.Func:
		f, ok := g.(*ir.Func)
		known = ok && p.sameTypes && prove.SameCode(f, other)
	case *ir.Global:
		v, ok := g.(*ir.Global)
		known = ok && prove.SameVariable(v, other, p.before.module.Layout()) && p.alignment(other) >= p.alignment(v)
	}
	p.unchanged[g] = known
	return known
}

func (p *pair) alignment(g *ir.Global) uint64 {
	if g.Align != 0 || !g.ValueType.IsSized() {
		return g.Align
	}
	return p.before.module.Layout().Align(g.ValueType)
}

// haveSameTypes reports whether two modules have one data layout, and agree on each named type that both have.
func haveSameTypes(before, after *ir.Module) bool {
	differs := func(t *ir.Type) bool {
		other := after.LookupType(t.Name, t.Numbered)
		return other != nil && string(other.AppendBody(nil)) != string(t.AppendBody(nil))
	}
	return cmp.Or(before.DataLayout, ir.HostLayout) == cmp.Or(after.DataLayout, ir.HostLayout) && !slices.ContainsFunc(before.Types(), differs)
}

// counterpart returns the second version's definition of f, or nil.
func (p *pair) counterpart(f *ir.Func) *ir.Func {
	ref := ir.Ref(f)
	if ref == p.Func {
		ref = cmp.Or(p.NewFunc, ref)
	}
	other, _ := p.after.symbols[ref].(*ir.Func)
	if other == nil || other.IsDeclaration() {
		return nil
	}
	return other
}

// unfit says why f cannot be checked on its own, or gives "".
func (p *pair) unfit(f *ir.Func) string {
	other := p.counterpart(f)
	switch {
	case other == nil:
		return "it is no longer defined"
	case other.Sig.String() != f.Sig.String(), !p.sameTypes && spelledOut(other.Sig) != spelledOut(f.Sig):
		return "its type has changed"
	case p.WholeProgram && f.IsLocal():
		return "it is internal, and the pass may rely on how it is called"
	}
	return ""
}

// spelledOut returns the scalars that a function takes and gives, whatever names their structs have.
func spelledOut(signature *ir.Type) (text string) {
	for _, t := range append([]*ir.Type{signature.Elem}, signature.Fields...) {
		text += fmt.Sprint(slices.Collect(engine.ScalarTypes(t)))
	}
	return text
}

// A mention is a use of one symbol by another.
type mention struct {
	symbol ir.GlobalValue
	isCall bool
}

// mentions returns the symbols that a function's body or a variable's initialiser names.
func (v *version) mentions(g ir.GlobalValue) []mention {
	found, ok := v.mentioned[g]
	if ok {
		return found
	}
	seen := map[mention]bool{}
	var note func(v ir.Value, isCall bool)
	note = func(v ir.Value, isCall bool) {
		switch v := v.(type) {
		case ir.GlobalValue:
			if m := (mention{v, isCall}); !seen[m] {
				seen[m] = true
				found = append(found, m)
			}
		case *ir.Const:
			for _, part := range v.Parts() {
				note(part, false)
			}
		}
	}
	switch g := g.(type) {
	case *ir.Global:
		note(g.Init, false)
	case *ir.Func:
		note(g.Personality, false)
		for in := range g.Instrs() {
			for i, operand := range in.Operands() {
				note(operand, i == 0 && in.IsCall())
			}
			if callees := in.Meta.Get("callees"); callees != nil {
				for _, field := range callees.Fields {
					callee, _ := field.Value.(ir.MDValue)
					note(callee.Value, false)
				}
			}
		}
	}
	v.mentioned[g] = found
	return found
}

// reachable returns the names of the symbols that some others lead to, in either version.
// Those that run before main, such as constructors, count as reached.
func (p *pair) reachable(refs ...string) []string {
	var all []string
	seen := map[string]bool{}
	work := slices.Concat(refs, p.implicit)
	for ; len(work) > 0; work = work[1:] {
		if seen[work[0]] {
			continue
		}
		seen[work[0]] = true
		all = append(all, work[0])
		for _, v := range p.versions() {
			for _, m := range v.mentions(v.symbols[work[0]]) {
				work = append(work, ir.Ref(m.symbol))
			}
		}
	}
	return all
}

func runsByItself(ref string) bool { return strings.HasPrefix(ref, "@llvm.global_") }
