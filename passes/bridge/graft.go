package bridge

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/match"
)

// Graft makes the journal's module the same as next, by replacing only what differs, so that
// history grows by the size of the change and not by that of the module. next is used up.
//
// LLVM numbers metadata and attribute groups afresh each time that it prints, so one deleted
// instruction can alter most lines. next's are therefore first given the numbers that the module
// has for the same things. That they are matched well only saves space: whatever then differs is replaced.
func Graft(j *ir.Journal, next *ir.Module, origin string) {
	mark := j.Mark()
	g := &graft{journal: j, old: j.Module(), next: next, nodes: next.Nodes(), origin: origin}
	restore := g.renumber()
	if err := g.apply(); err != nil {
		j.Rollback(mark)
		restore()
		j.Apply(ir.ReplaceModule{Module: next})
	}
}

type graft struct {
	journal   *ir.Journal
	old, next *ir.Module
	nodes     []*ir.Node // of next
	groups    []*ir.AttrGroup
	origin    string // the name of the text that new instructions come from
}

var errWhole = errors.New("the change needs the whole module to be replaced")

// renumber gives next's nodes and groups the old module's numbers, or else unused ones.
func (g *graft) renumber() (restore func()) {
	keys := match.NodeKeys{}
	free := map[uint64][]int{}
	unused := 0
	for _, n := range g.old.Nodes() {
		free[keys.Of(n)] = append(free[keys.Of(n)], n.ID)
		unused = n.ID + 1
	}
	ids := make([]int, len(g.nodes))
	for i, n := range g.nodes {
		ids[i] = n.ID
		key := keys.Of(n)
		if len(free[key]) > 0 {
			n.ID = free[key][0]
			free[key] = free[key][1:]
		} else {
			n.ID = unused
			unused++
		}
	}
	g.renumberGroups()
	return func() {
		for i, n := range g.nodes {
			n.ID = ids[i]
		}
	}
}

func (g *graft) renumberGroups() {
	unused := 0
	for _, group := range g.old.Groups {
		unused = max(unused, group.ID+1)
	}
	for _, group := range g.next.Groups {
		same := slices.IndexFunc(g.old.Groups, func(old *ir.AttrGroup) bool {
			return slices.Equal(old.Attrs, group.Attrs) && !slices.Contains(g.groups, old)
		})
		if same >= 0 {
			group.ID = g.old.Groups[same].ID
			g.groups = append(g.groups, g.old.Groups[same])
			continue
		}
		group.ID = unused
		unused++
		g.groups = append(g.groups, &ir.AttrGroup{ID: group.ID, Attrs: group.Attrs})
	}
	slices.SortFunc(g.groups, func(a, b *ir.AttrGroup) int { return a.ID - b.ID })
}

func symbolText(symbol ir.GlobalValue) string {
	if f, ok := symbol.(*ir.Func); ok {
		return asm.Func(f)
	}
	return asm.Global(symbol.(*ir.Global)) + "\n"
}

func (g *graft) apply() error {
	code, err := g.changedSymbols()
	if err != nil {
		return err
	}
	if !slices.Equal(g.groups, g.old.Groups) {
		g.journal.SetModule(func(m *ir.ModuleProps) { m.Groups = g.groups })
	}
	// The code may use nodes that the module has yet to get, and those may mention new globals.
	if err := g.merge(code); err != nil {
		return err
	}
	if err := g.merge(g.changedNodes()); err != nil {
		return err
	}
	g.arrangeSymbols()
	g.dropNodes()
	g.setProps()
	return nil
}

// changedSymbols returns the text of the types, globals and functions that the module lacks or has otherwise.
func (g *graft) changedSymbols() (string, error) {
	var text strings.Builder
	for _, t := range g.next.Types() {
		old := g.old.LookupType(t.Name, t.Numbered)
		if old == nil {
			fmt.Fprintf(&text, "%s = type %s\n", t, t.AppendBody(nil))
		} else if !slices.Equal(old.AppendBody(nil), t.AppendBody(nil)) {
			return "", errWhole
		}
	}
	for symbol := range g.next.Symbols() {
		now := symbolText(symbol)
		old := g.old.Lookup(symbol.Name())
		switch {
		case symbol.Sym().IsNumbered(), strings.Contains(now, "blockaddress("):
			return "", errWhole // a number may now stand for another global, and an address for a block that is gone
		case old != nil && symbolText(old) == now:
			continue
		case old != nil && symbol.IsDeclaration() && !old.IsDeclaration():
			return "", errWhole
		}
		text.WriteString(now)
	}
	return text.String(), nil
}

func (g *graft) changedNodes() string {
	var text strings.Builder
	for _, n := range g.nodes {
		now := asm.Node(n)
		old := g.old.Node(n.ID)
		if old == nil || old.Kind == asm.Undefined || asm.Node(old) != now {
			text.WriteString(now + "\n")
		}
	}
	return text.String()
}

func (g *graft) merge(text string) error {
	if text == "" {
		return nil
	}
	_, err := asm.Merge(&diag.Source{Name: g.origin, Text: text}, g)
	return err
}

// Journal, Local and Undeclared make a graft an [asm.Scope], in which every name is already defined.
func (g *graft) Journal() *ir.Journal { return g.journal }

func (g *graft) Local(string, int, *ir.Type, diag.Pos) (ir.Value, error) { return nil, errWhole }

func (g *graft) Undeclared(string, *ir.Type, diag.Pos) (ir.GlobalValue, error) { return nil, errWhole }

// arrangeSymbols removes those that next lacks, and puts the others in its order.
func (g *graft) arrangeSymbols() {
	for symbol := range g.old.Symbols() {
		if g.next.Lookup(symbol.Name()) == nil {
			g.journal.EraseSymbol(symbol)
		}
	}
	present := slices.Collect(g.old.Symbols())
	moved := map[ir.GlobalValue]bool{}
	for symbol := range g.next.Symbols() {
		for moved[present[0]] {
			present = present[1:]
		}
		own := g.old.Lookup(symbol.Name())
		if own != present[0] {
			g.journal.Apply(ir.PlaceSymbol{Symbol: own, Present: true, Before: present[0]})
		}
		moved[own] = true
	}
}

func (g *graft) dropNodes() {
	kept := make(map[int]bool, len(g.nodes))
	for _, n := range g.nodes {
		kept[n.ID] = true
	}
	nodes := g.old.Nodes()
	for _, n := range nodes {
		if !kept[n.ID] {
			g.journal.Apply(ir.PlaceNode{Node: n, NextID: nodes[len(nodes)-1].ID + 1})
		}
	}
}

func (g *graft) setProps() {
	props := g.next.ModuleProps
	props.Groups = g.old.Groups
	props.Named = nil
	for _, named := range g.next.Named {
		own := ir.NamedNodes{Name: named.Name}
		for _, n := range named.Nodes {
			if n.ID != ir.Inline {
				n = g.old.Node(n.ID)
			}
			own.Nodes = append(own.Nodes, n)
		}
		props.Named = append(props.Named, own)
	}
	if !reflect.DeepEqual(props, g.old.ModuleProps) {
		g.journal.Apply(ir.SetModule{Props: props})
	}
}
