package link

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file decides which of several globals of one name is kept.

// A strength orders the claims to a name. The strongest wins, and of two that are equal mostly the first.
type strength int

const (
	declaration strength = iota
	availableExternally
	inDiscardedComdat
	linkOnce
	weak
	common
	strong
)

func (l *linker) strengthOf(g ir.GlobalValue) strength {
	has := g.Link().Keywords.Has
	switch {

	case g.IsDeclaration():
		return declaration
	case has("available_externally"):
		return availableExternally
	case l.discarded[g]:
		return inDiscardedComdat
	case has("linkonce") || has("linkonce_odr"):
		return linkOnce
	case has("weak") || has("weak_odr"):
		return weak
	case has("common"):
		return common
	}
	return strong
}

// isShared reports whether other modules can refer to a global by its name.
func isShared(g ir.GlobalValue) bool { return !g.Link().IsLocal() && !g.Sym().IsNumbered() }

func isAppending(g ir.GlobalValue) bool { return g.Link().Keywords.Has("appending") }

func (l *linker) chooseSymbols() error {
	for _, in := range l.inputs {
		for g := range in.Module.Symbols() {
			if !isShared(g) {
				continue
			}
			l.namesakes[g.Name()] = append(l.namesakes[g.Name()], g)
			winner, err := l.choose(l.chosen[g.Name()], g)
			if err != nil {
				return err
			}
			l.chosen[g.Name()] = winner
		}
	}
	return nil
}

// choose returns the one that is kept of two globals of one name. The earlier may be nil.
func (l *linker) choose(earlier, later ir.GlobalValue) (ir.GlobalValue, error) {
	if earlier == nil {
		return later, nil
	}
	first, second := l.strengthOf(earlier), l.strengthOf(later)
	f, _ := earlier.(*ir.Func)
	g, _ := later.(*ir.Func)
	switch {
	case earlier.Type() != later.Type():
		return nil, l.clash(earlier, later, "%s has one address space in %s and another in %s")
	case (isAppending(earlier) || isAppending(later)) && min(first, second) > declaration:
		return earlier, l.checkAppending(earlier, later)
	case f.IsIntrinsic() && g != nil && len(f.Params()) != len(g.Params()):
		if !isLifetimeMarker(f) {
			return nil, l.clash(earlier, later, "%s has one type in %s and another in %s").WithHint("make both with one version of LLVM")
		}
		return slices.MaxFunc([]*ir.Func{f, g}, func(a, b *ir.Func) int { return len(a.Params()) - len(b.Params()) }), nil
	case first == strong && second == strong:
		return nil, l.clash(earlier, later, "%s is defined in both %s and %s").
			WithHint("keep one definition and only declare the other; or make them static in C, which is internal in IR")
	case second > first, first == availableExternally && second == availableExternally,
		first == common && second == common && l.sizeOf(later) > l.sizeOf(earlier):
		return later, nil
	}
	return earlier, nil
}

// clash makes an error of a format that takes a name and the two inputs that have it.
func (l *linker) clash(earlier, later ir.GlobalValue, format string) *diag.Error {
	err := diag.Errorf(diag.Pos{}, format, ir.Ref(earlier), l.nameOf(earlier), l.nameOf(later))
	err.Notes = []string{"the first is at " + placeOf(earlier), "the second is at " + placeOf(later)}
	return err
}

// placeOf says where a global is defined: in the source program if that is known, or else in the IR.
func placeOf(g ir.GlobalValue) string {
	info := g.Link().Meta.Get("dbg")
	line := cmp.Or(info.Child("var"), info).SourceLine()
	if line.Line == 0 {
		return g.Sym().Origin.String()
	}
	return fmt.Sprintf("%s:%d", line.File, line.Line)
}

// sizeOf returns the size of a variable, and 0 for anything else.
func (l *linker) sizeOf(g ir.GlobalValue) uint64 {
	variable, ok := g.(*ir.Global)
	if !ok || !variable.ValueType.IsSized() {
		return 0
	}
	return l.out.Layout().Size(variable.ValueType)
}

func (l *linker) checkAppending(earlier, later ir.GlobalValue) error {
	a, _ := earlier.(*ir.Global)
	b, _ := later.(*ir.Global)
	if a == nil || b == nil || !isAppending(a) || !isAppending(b) || a.ValueType.Kind != ir.ArrayKind || b.ValueType.Kind != ir.ArrayKind {
		return l.clash(earlier, later, "%s is an appending array in only one of %s and %s")
	}
	if !l.types.alike(a.ValueType.Elem, b.ValueType.Elem) || a.Constant != b.Constant || a.Align != b.Align || !slices.Equal(a.Placement, b.Placement) {
		return l.clash(earlier, later, "the arrays %s of %s and %s cannot be appended: their elements, constness, alignment or section differ")
	}
	return nil
}

// mergedLinkage returns the linkage of a chosen global, less what its namesakes do not promise too.
func (l *linker) mergedLinkage(g ir.GlobalValue) ir.Linkage {
	linkage := *g.Link()
	for _, other := range l.namesakes[g.Name()] {
		linkage.Keywords = narrower(linkage.Keywords, other.Link().Keywords, "hidden", "protected", "")
		linkage.Keywords = narrower(linkage.Keywords, other.Link().Keywords, "", "local_unnamed_addr", "unnamed_addr")
		if l.strengthOf(g) == common && l.strengthOf(other) == common {
			linkage.Align = max(linkage.Align, other.Link().Align)
		}
	}
	return linkage
}

// narrower gives keywords whichever of some alternatives comes first, of its own and the other list's. "" stands for none of them.
func narrower(keywords, other ir.Attrs, alternatives ...string) ir.Attrs {
	rank := func(list ir.Attrs) int {
		i := slices.IndexFunc(alternatives, func(word string) bool { return word != "" && list.Has(word) })
		if i < 0 {
			return slices.Index(alternatives, "")
		}
		return i
	}
	own, theirs := rank(keywords), rank(other)
	if own <= theirs {
		return keywords
	}
	keywords = keywords.Without(alternatives[own], "default")
	if alternatives[theirs] == "" {
		return keywords
	}
	return asm.WithKeyword(keywords, alternatives[theirs])
}

// chooseComdats keeps, of the groups of globals that have one name, the one that the selection kind asks for.
func (l *linker) chooseComdats() error {
	owners := map[string]*Input{}
	positions := map[string]int{}
	for i := range l.inputs {
		in := &l.inputs[i]
		for _, comdat := range in.Module.Comdats {
			owner := owners[comdat.Name]
			if owner == nil {
				owners[comdat.Name] = in
				positions[comdat.Name] = len(l.out.Comdats)
				l.out.Comdats = append(l.out.Comdats, comdat)
				continue
			}
			var err error
			owners[comdat.Name], err = l.chooseComdat(&l.out.Comdats[positions[comdat.Name]], comdat.Selection, owner, in)
			if err != nil {
				return err
			}
		}
	}
	for _, in := range l.inputs {
		for g := range in.Module.Symbols() {
			name := g.Link().Comdat
			if name != "" && owners[name] != nil && owners[name].Module != in.Module && l.out.Comdats[positions[name]].Selection != "nodeduplicate" {
				l.discarded[g] = true
			}
		}
	}
	return nil
}

// chooseComdat returns which of two inputs a comdat is taken from. selection is the kind that the later one gives it.
func (l *linker) chooseComdat(comdat *ir.Comdat, selection string, earlier, later *Input) (*Input, error) {
	refuse := func(difference string) (*Input, error) {
		name := ir.AppendName([]byte("$"), comdat.Name)
		return nil, diag.Errorf(diag.Pos{}, "the comdat %s cannot be linked, since %s and %s differ in its %s", name, earlier.Name, later.Name, difference)
	}
	kinds := []string{comdat.Selection, selection}
	switch {
	case slices.Contains(kinds, "any") && slices.Contains(kinds, "largest"):
		comdat.Selection = "largest"
	case comdat.Selection != selection:
		return refuse("selection kind")
	}
	// The other kinds compare the variables that have the comdat's name.
	a, _ := earlier.Module.Lookup(comdat.Name).(*ir.Global)
	b, _ := later.Module.Lookup(comdat.Name).(*ir.Global)
	switch {
	case a == nil || b == nil || a.Init == nil || b.Init == nil:
	case comdat.Selection == "largest" && l.sizeOf(b) > l.sizeOf(a):
		return later, nil
	case comdat.Selection == "samesize" && l.sizeOf(a) != l.sizeOf(b):
		return refuse("size")
	case comdat.Selection == "exactmatch" && asm.Value(a.Init) != asm.Value(b.Init):
		return refuse("contents")
	}
	return earlier, nil
}
