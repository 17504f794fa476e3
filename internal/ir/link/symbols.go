package link

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file copies the chosen globals into the linked module. Each gets its name and place first,
// and its contents once all have theirs, since they refer to each other.

func (l *linker) copySymbols() error {
	l.mapTypes()
	for _, in := range l.inputs {
		l.hasRecords = l.hasRecords || hasDebugRecords(in.Module)
		for g := range in.Module.Symbols() {
			isKept := isShared(g) && l.chosen[g.Name()] == g || !isShared(g) && !l.discarded[g]
			if isKept {
				l.ownCopy(g)
			}
		}
	}
	l.fillCopies()
	return nil
}

func hasDebugRecords(m *ir.Module) bool {
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if in.Op == ir.OpDebug {
				return in.Debug().Intrinsic == nil
			}
		}
	}
	return false
}

// symbol returns what a global of an input stands for in the linked module.
func (l *linker) symbol(g ir.GlobalValue) ir.GlobalValue {
	if isShared(g) {
		return l.ownCopy(l.chosen[g.Name()])
	}
	return l.ownCopy(g)
}

// ownCopy returns the copy of a global itself, which is private if another was chosen for its name.
func (l *linker) ownCopy(g ir.GlobalValue) ir.GlobalValue {
	made := l.copies[g]
	if made != nil {
		return made
	}
	name := l.nameFor(g)
	linkage := l.linkageFor(g)
	switch g := g.(type) {
	case *ir.Global:
		made = ir.NewGlobal(name, ir.GlobalProps{Linkage: linkage, Kind: g.Kind, Constant: g.Constant, ValueType: l.typ(g.ValueType)})
	case *ir.Func:
		made = l.emptyFunction(g, name, linkage)
	}
	if g.Sym().IsNumbered() {
		made.Sym().MarkNumbered()
	}
	made.Sym().Origin = g.Sym().Origin
	l.out.Append(made)
	l.copies[g] = made
	l.unfilled = append(l.unfilled, g)
	return made
}

// nameFor lets a shared global keep its name, and gives any other a suffix if its name is taken.
func (l *linker) nameFor(g ir.GlobalValue) string {
	name := g.Name()
	switch {
	case g.Sym().IsNumbered():
		l.numbered++
		return strconv.Itoa(l.numbered - 1)
	case l.chosen[name] == g:
		return name
	}
	for l.chosen[name] != nil || l.out.Lookup(name) != nil {
		l.suffixes[g.Name()]++
		name = g.Name() + "." + strconv.Itoa(l.suffixes[g.Name()])
	}
	return name
}

func (l *linker) linkageFor(g ir.GlobalValue) ir.Linkage {
	if isShared(g) && l.chosen[g.Name()] == g {
		return l.mergedLinkage(g)
	}
	linkage := *g.Link()
	if isShared(g) {
		linkage.Keywords = ir.Attrs{{Name: "private"}}
		if g.Link().Keywords.Has("thread_local") {
			linkage.Keywords = asm.WithKeyword(linkage.Keywords, "thread_local")
		}
	}
	if isShared(g) || l.discarded[g] {
		linkage.Comdat = ""
	}
	return linkage
}

func (l *linker) fillCopies() {
	for len(l.unfilled) > 0 {
		g := l.unfilled[0]
		l.unfilled = l.unfilled[1:]
		l.copies[g].Link().Meta = l.attachments(g.Link().Meta)
		switch g := g.(type) {
		case *ir.Global:
			l.fillGlobal(g, l.copies[g].(*ir.Global))
		case *ir.Func:
			l.fillFunction(g, l.copies[g].(*ir.Func))
		}
	}
}

func (l *linker) fillGlobal(g, made *ir.Global) {
	made.Attrs = l.attrs(g.Attrs)
	switch {
	case g.IsDeclaration():
		isWritable := func(other ir.GlobalValue) bool {
			variable, ok := other.(*ir.Global)
			return ok && !variable.Constant
		}
		made.Constant = g.Constant && !slices.ContainsFunc(l.namesakes[g.Name()], isWritable)

	case isShared(g) && isAppending(g) && g.ValueType.Kind == ir.ArrayKind:
		made.Init = l.appended(g)
		made.ValueType = made.Init.Type()
	default:
		made.Init = l.value(g.Init)
	}
}

// appended joins the arrays that have g's name.
func (l *linker) appended(g *ir.Global) ir.Value {
	var members []ir.Value
	for _, namesake := range l.namesakes[g.Name()] {
		array, _ := namesake.(*ir.Global)
		if array == nil {
			continue
		}
		list, _ := array.Init.(*ir.Const)
		for i := uint64(0); list != nil && list.Member(i) != nil; i++ {
			if !l.constructsDiscarded(g, list.Member(i)) {
				members = append(members, l.value(list.Member(i)))
			}
		}
	}
	t := ir.ArrayOf(uint64(len(members)), l.typ(g.ValueType.Elem))
	if len(members) == 0 {
		return ir.Zero(t)
	}
	return &ir.Const{Kind: ir.ConstAggregate, Typ: t, Elems: members}
}

// constructsDiscarded reports whether an entry of the constructors or destructors is for a variable
// that was taken from another module, whose own entry does the work.
func (l *linker) constructsDiscarded(list *ir.Global, entry ir.Value) bool {
	fields, ok := entry.(*ir.Const)
	if !ok || list.Name() != "llvm.global_ctors" && list.Name() != "llvm.global_dtors" {
		return false
	}
	key, ok := fields.Member(2).(ir.GlobalValue)
	return ok && (isShared(key) && l.chosen[key.Name()] != key && !key.IsDeclaration() || !isShared(key) && l.discarded[key])
}
