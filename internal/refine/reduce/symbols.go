package reduce

import (
	"regexp"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
)

// This file has the edits to symbols, attributes, metadata and the module's own lines.

func bodies(r *reducer) (sites []func()) {
	for f := range r.module().Definitions() {
		sites = append(sites, func() { r.dropBody(f) })
	}
	if len(sites) == 1 {
		return nil
	}
	return sites
}

// dropBody leaves a function only declared.
func (r *reducer) dropBody(f *ir.Func) {
	declared := ir.NewFunc(f.Name(), f.Sig)
	declared.Attrs = f.Attrs
	declared.AddrSpace = f.AddrSpace
	r.journal.Apply(ir.SwapDefinition{Func: f, Other: declared})
}

// mentions calls found with each global in a value, which may be nil.
func mentions(v ir.Value, found func(ir.GlobalValue)) {
	switch v := v.(type) {
	case ir.GlobalValue:
		found(v)
	case *ir.Const:
		parts := v.Elems
		if v.Expr != nil {
			parts = v.Expr.Operands()
		}
		for _, part := range parts {
			mentions(part, found)
		}
	}
}

// needed returns the symbols that some others need, those included.
func (r *reducer) needed(roots []ir.GlobalValue) map[ir.GlobalValue]bool {
	needed := map[ir.GlobalValue]bool{}
	var work []ir.GlobalValue
	need := func(g ir.GlobalValue) {
		if !needed[g] {
			needed[g] = true
			work = append(work, g)
		}
	}
	for _, root := range roots {
		need(root)
	}
	for _, n := range dialect.UsedNodes(r.module()) {
		for _, field := range n.Fields {
			if v, ok := field.Value.(ir.MDValue); ok {
				mentions(v.Value, need)
			}
		}
	}
	for ; len(work) > 0; work = work[1:] {
		switch g := work[0].(type) {
		case *ir.Global:
			mentions(g.Init, need)
		case *ir.Func:
			for _, v := range []ir.Value{g.Personality, g.Prefix, g.Prologue} {
				mentions(v, need)
			}
			for in := range g.Instrs() {
				for _, v := range in.Operands() {
					mentions(v, need)
				}
				if in.Op == ir.OpDebug && in.Debug().Intrinsic != nil {
					need(in.Debug().Intrinsic)
				}
			}
		}
	}
	return needed
}

// keepOnly removes all the symbols that some others do not need.
func (r *reducer) keepOnly(roots ...ir.GlobalValue) {
	needed := r.needed(roots)
	for g := range r.module().Symbols() {
		if !needed[g] {
			r.journal.EraseSymbol(g)
		}
	}
	r.dropUnusedNodes()
}

func (r *reducer) definitions() (definitions []ir.GlobalValue) {
	for f := range r.module().Definitions() {
		definitions = append(definitions, f)
	}
	return definitions
}

// unusedSymbols has a site for each global or declaration that no code needs.
func unusedSymbols(r *reducer) (sites []func()) {
	needed := r.needed(r.definitions())
	for g := range r.module().Symbols() {
		if !needed[g] {
			sites = append(sites, func() {
				instrs, globals := r.module().UsersOf(g)
				if len(instrs)+len(globals) == 0 {
					r.journal.EraseSymbol(g)
				}
			})
		}
	}
	return sites
}

func initialValues(r *reducer) (sites []func()) {
	for g := range r.module().Globals() {
		if g.Kind == ir.Variable && g.Init != nil && !ir.SameValue(g.Init, ir.Zero(g.ValueType)) {
			sites = append(sites, func() { r.journal.SetGlobal(g, func(p *ir.GlobalProps) { p.Init = ir.Zero(p.ValueType) }) })
		}
	}
	return sites
}

// attributes has a site for each list of them on a function or a call, and for each function's linkage.
func attributes(r *reducer) (sites []func()) {
	j := r.journal
	for f := range r.module().Funcs() {
		for _, drop := range attrDrops(f.Attrs) {
			sites = append(sites, func() { j.SetHeader(f, func(h *ir.Header) { drop(&h.Attrs) }) })
		}
		if len(f.Keywords) > 0 || f.Comdat != "" || f.Align != 0 {
			sites = append(sites, func() {
				j.SetHeader(f, func(h *ir.Header) { h.Linkage = ir.Linkage{AddrSpace: h.AddrSpace, Meta: h.Meta} })
			})
		}
		if f.Personality != nil {
			sites = append(sites, func() { j.SetHeader(f, func(h *ir.Header) { h.Personality = nil }) })
		}
		for in := range f.Instrs() {
			for _, drop := range attrDrops(in.More().Attrs) {
				sites = append(sites, func() {
					extra := in.More()
					drop(&extra.Attrs)
					j.SetProps(in, func(p *ir.Props) { p.Extra = &extra })
				})
			}
		}
	}
	return sites
}

// abiAttrs say how an argument is passed. A call and its callee must agree on them.
var abiAttrs = []string{"byval", "sret", "inalloca", "elementtype", "immarg", "signext", "zeroext"}

func attrDrops(attrs ir.CallAttrs) (drops []func(*ir.CallAttrs)) {
	essential := func(list ir.Attrs) ir.Attrs {
		return slices.DeleteFunc(slices.Collect(list.All()), func(a ir.Attr) bool { return !slices.Contains(abiAttrs, a.Name) })
	}
	if len(attrs.Fn) > 0 {
		drops = append(drops, func(a *ir.CallAttrs) { a.Fn = nil })
	}
	if len(essential(attrs.Result)) < len(attrs.Result) {
		drops = append(drops, func(a *ir.CallAttrs) { a.Result = essential(a.Result) })
	}
	for i, list := range attrs.Params {
		if len(essential(list)) < len(list) {
			drops = append(drops, func(a *ir.CallAttrs) {
				a.Params = slices.Clone(a.Params)
				a.Params[i] = essential(list)
			})
		}
	}
	return drops
}

// decorations has a site for each instruction's flags, and one for its metadata.
func decorations(r *reducer) (sites []func()) {
	const optional = ir.PoisonFlags | ir.FlagFast | ir.FlagTail | ir.FlagVolatile
	for f := range r.module().Definitions() {
		for in := range f.Instrs() {
			if in.Flags&optional != 0 {
				sites = append(sites, func() { r.journal.SetProps(in, func(p *ir.Props) { p.Flags &^= optional }) })
			}
			if len(in.Meta) > 0 {
				sites = append(sites, func() {
					r.journal.SetProps(in, func(p *ir.Props) { p.Meta = nil })
					r.dropUnusedNodes()
				})
			}
		}
	}
	return sites
}

func moduleLines(r *reducer) (sites []func()) {
	add := func(present bool, change func(*ir.ModuleProps)) {
		if present {
			sites = append(sites, func() {
				r.journal.SetModule(change)
				r.dropUnusedNodes()
			})
		}
	}
	m := r.module()
	add(m.ID != "" || m.SourceFile != "", func(p *ir.ModuleProps) {
		p.ID = ""
		p.SourceFile = ""
	})
	add(len(m.Named) > 0, func(p *ir.ModuleProps) { p.Named = nil })
	add(len(m.Asm) > 0, func(p *ir.ModuleProps) { p.Asm = nil })
	add(m.Triple != "", func(p *ir.ModuleProps) { p.Triple = "" })
	return sites
}

func (r *reducer) dropUnusedNodes() {
	used := map[*ir.Node]bool{}
	for _, n := range dialect.UsedNodes(r.module()) {
		used[n] = true
	}
	nodes := r.module().Nodes()
	for _, n := range nodes {
		if !used[n] {
			r.journal.Apply(ir.PlaceNode{Node: n, NextID: nodes[len(nodes)-1].ID + 1})
		}
	}
}

var (
	auxiliaryLine = regexp.MustCompile(`^(?:attributes (#\d+) =|(%"[^"]*"|%[-\w$.]+) = type |\$("[^"]*"|[-\w$.]+) = comdat )`)
	auxiliaryName = regexp.MustCompile(`#\d+|%"[^"]*"|%[-\w$.]+|[@$](?:"[^"]*"|[-\w$.]+)`)
)

// withoutUnused returns a module's text without the types, comdats and attribute groups that nothing uses.
func withoutUnused(text string) string {
	definitions := map[string]string{}
	var work []string
	// A comdat goes by the name of its symbol, unless another is given.
	key := func(name string) string { return strings.TrimLeft(name, "@$") }
	defined := func(line string) string {
		if line[0] != 'a' && line[0] != '%' && line[0] != '$' {
			return ""
		}
		return key(strings.Join(append(auxiliaryLine.FindStringSubmatch(line), "")[1:], ""))
	}
	for line := range strings.Lines(text) {
		if name := defined(line); name != "" {
			definitions[name] = line
		} else {
			work = append(work, line)
		}
	}
	used := map[string]bool{}
	for ; len(work) > 0 && len(used) < len(definitions); work = work[1:] {
		for _, name := range auxiliaryName.FindAllString(work[0], -1) {
			line := definitions[key(name)]
			if line != "" && !used[key(name)] && (name[0] != '@' || strings.Contains(work[0], " comdat")) {
				used[key(name)] = true
				work = append(work, line)
			}
		}
	}
	var kept strings.Builder
	afterBlank := true
	for line := range strings.Lines(text) {
		name := defined(line)
		if name != "" && !used[name] || line == "\n" && afterBlank {
			continue
		}
		afterBlank = line == "\n"
		kept.WriteString(line)
	}
	return strings.TrimRight(kept.String(), "\n") + "\n"
}
