package asm

import (
	"cmp"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// Merge adds the top-level entities of a text to the scope's module, and returns the functions and
// globals that it names. On an error the module is left as it was.
//
// A function, global or type that the module has is replaced in place, except that a declaration
// leaves a definition alone. What a number such as !3 or #0 means depends on the text. If it has
// functions or globals it is taken for a module of its own, and what it defines gets new numbers
// where they clash. If not, it is taken for lines of this module, and replaces what they define.
// A number that the text only uses means what it does in the module, or waits to be defined.
func Merge(src *diag.Source, scope Scope) (defined []ir.GlobalValue, err error) {
	j := scope.Journal()
	mark := j.Mark()
	r := newReader(&unit{src: src, base: j.Module(), scope: scope})
	err = r.read()
	if err == nil {
		err = r.try(func() {
			for _, d := range r.definitions {
				r.mergeSymbol(j, d)
				defined = append(defined, d.target)
			}
		})
	}
	if err != nil {
		j.Rollback(mark)
		return nil, err
	}
	r.mergeGroups(j)
	r.mergeProps(j)
	return defined, nil
}

// standsAlone reports whether the text's numbers are its own, and not those of the module.
func (r *reader) standsAlone() bool { return len(r.definitions) > 0 }

// placeNodes decides which node of the module each node of the text is to be.
func (r *reader) placeNodes() {
	j, spans := r.scope.Journal(), r.outline.nodes
	renumber := r.standsAlone() && slices.ContainsFunc(spans, func(s nodeSpan) bool { return r.base.Node(s.id) != nil })
	for _, span := range spans {
		switch old := r.base.Node(span.id); {
		case renumber:
			n := j.NewNode("", false)
			r.nodes.set(span.id, n)
			r.freshFrom = cmp.Or(r.freshFrom, n.ID)
		case old != nil:
			r.nodes.set(span.id, old)
		default:
			j.AddNode(r.nodes.get(span.id))
		}
	}
}

func (r *reader) mergeSymbol(j *ir.Journal, d *definition) {
	if d.target == d.value {
		j.AddSymbol(d.value)
		return
	}
	oldFunc, wasFunc := d.target.(*ir.Func)
	newFunc, isFunc := d.value.(*ir.Func)
	switch {
	case wasFunc != isFunc:
		panic(r.errorAt(d.name, "%s is already a %s", r.spelling(d.name), pick(wasFunc, "function", "global variable")).
			WithHint("choose another name, or erase the old one first"))
	case d.value.Type() != d.target.Type():
		panic(r.errorAt(d.name, "%s is already in address space %d", r.spelling(d.name), d.target.Link().AddrSpace))
	case d.value.IsDeclaration() && !d.target.IsDeclaration():
	case isFunc:
		j.Apply(ir.SwapDefinition{Func: oldFunc, Other: newFunc})
	default:
		j.Apply(ir.SetGlobal{Global: d.target.(*ir.Global), Props: d.value.(*ir.Global).GlobalProps})
	}
}

func addGroups(j *ir.Journal, groups []*ir.AttrGroup) {
	if len(groups) > 0 {
		j.SetModule(func(m *ir.ModuleProps) { m.Groups = slices.Concat(m.Groups, groups) })
	}
}

func (r *reader) mergeGroups(j *ir.Journal) {
	added := r.undefinedGroups()
	if len(r.props.Groups) > 0 {
		taken, next := map[int]*ir.AttrGroup{}, 0
		for _, g := range r.base.Groups {
			taken[g.ID] = g
		}
		for _, g := range slices.Concat(r.base.Groups, r.props.Groups, added) {
			next = max(next, g.ID+1)
		}
		for _, g := range r.props.Groups {
			switch old := taken[g.ID]; {
			case old == nil:
			case r.standsAlone():
				g.ID, next = next, next+1
			default:
				j.Apply(ir.SetGroup{Group: old, Attrs: g.Attrs})
				continue
			}
			added = append(added, g)
		}
	}
	addGroups(j, added)
}

func (r *reader) mergeProps(j *ir.Journal) {
	text := &r.props
	for _, d := range r.definitions {
		if name := d.value.Link().Comdat; name != "" && !r.comdats[name] {
			text.Comdats = append(text.Comdats, ir.Comdat{Name: name}) // the module's, or else a new one
		}
	}
	if text.SourceFile+text.DataLayout+text.Triple == "" && len(text.Asm)+len(text.Comdats)+len(text.Named) == 0 {
		return
	}
	// A pasted module does not move one that has a target to another.
	choose := func(old, given string) string {
		if r.standsAlone() {
			return cmp.Or(old, given)
		}
		return cmp.Or(given, old)
	}
	j.SetModule(func(m *ir.ModuleProps) {
		m.SourceFile = choose(m.SourceFile, text.SourceFile)
		m.DataLayout = choose(m.DataLayout, text.DataLayout)
		m.Triple = choose(m.Triple, text.Triple)
		m.Asm = slices.Concat(m.Asm, text.Asm)
		m.Comdats = mergeComdats(m.Comdats, text.Comdats)
		m.Named = r.mergeNamed(m.Named)
	})
}

func mergeComdats(old, given []ir.Comdat) []ir.Comdat {
	if len(given) == 0 {
		return old
	}
	merged, index := slices.Clone(old), map[string]int{}
	for i, c := range old {
		index[c.Name] = i
	}
	for _, c := range given {
		if _, ok := index[c.Name]; !ok {
			index[c.Name] = len(merged)
			merged = append(merged, ir.Comdat{Name: c.Name, Selection: "any"})
		}
		at := &merged[index[c.Name]]
		at.Selection = cmp.Or(c.Selection, at.Selection)
	}
	return merged
}

func (r *reader) mergeNamed(old []ir.NamedNodes) []ir.NamedNodes {
	merged := slices.Clone(old)
	for _, named := range r.props.Named {
		switch i := slices.IndexFunc(old, func(n ir.NamedNodes) bool { return n.Name == named.Name }); {
		case i < 0:
			merged = append(merged, named)
		case !r.standsAlone():
			merged[i] = named
		default:
			known := map[ir.MDString]bool{}
			for _, n := range old[i].Nodes {
				known[entryKey(named.Name, n)] = true
			}
			merged[i].Nodes = slices.Concat(old[i].Nodes, slices.DeleteFunc(named.Nodes, func(n *ir.Node) bool {
				k := entryKey(named.Name, n)
				return k != "" && known[k]
			}))
		}
	}
	return merged
}

// entryKey returns the string that must be unique among the entries of a named list, or "".
func entryKey(list string, n *ir.Node) (k ir.MDString) {
	switch {
	case list == "llvm.module.flags" && len(n.Fields) == 3:
		k, _ = n.Fields[1].Value.(ir.MDString)
	case list == "llvm.ident" && len(n.Fields) == 1:
		k, _ = n.Fields[0].Value.(ir.MDString)
	}
	return k
}
