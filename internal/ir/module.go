package ir

import (
	"iter"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A Module is a unit of IR.
type Module struct {
	ModuleProps

	first, last GlobalValue
	symbols     map[symbolKey]GlobalValue
	types       []*Type
	typesByName map[symbolKey]*Type
	nodes       map[int]*Node
	nextNode    int
	standIn     func(Local) int // nil except in WithStandIns
	layout      *Layout
	sorted      []GlobalValue // by name; nil when stale
}

type symbolKey struct {
	name     string
	numbered bool
}

// ModuleProps are the parts of a module that [Journal.SetModule] changes together.
// Its slices are replaced, never changed in place.
type ModuleProps struct {
	ID         string // from the "; ModuleID" comment
	SourceFile string
	DataLayout string
	Triple     string
	Asm        []string // each "module asm" line
	Comdats    []Comdat
	Groups     []*AttrGroup
	Named      []NamedNodes
	Trailer    []string // lines that are kept as text, such as a ThinLTO summary
}

// A Comdat is "$name = comdat selection".
type Comdat struct{ Name, Selection string }

// NamedNodes is "!name = !{...}".
type NamedNodes struct {
	Name  string
	Nodes []*Node
}

// NewModule returns an empty module.
func NewModule() *Module {
	return &Module{symbols: map[symbolKey]GlobalValue{}, typesByName: map[symbolKey]*Type{}, nodes: map[int]*Node{}}
}

// Symbols yields the globals and functions in the order that they were added.
// The loop may remove the one that it was just given.
func (m *Module) Symbols() iter.Seq[GlobalValue] {
	return func(yield func(GlobalValue) bool) {
		for g := m.first; g != nil; {
			next := g.Sym().next
			if !yield(g) {
				return
			}
			g = next
		}
	}
}

func symbolsOf[T GlobalValue](m *Module) iter.Seq[T] {
	return func(yield func(T) bool) {
		for g := range m.Symbols() {
			if t, ok := g.(T); ok && !yield(t) {
				return
			}
		}
	}
}

// Funcs yields the functions, declarations included.
func (m *Module) Funcs() iter.Seq[*Func] { return symbolsOf[*Func](m) }

// Definitions yields the functions that have a body.
func (m *Module) Definitions() iter.Seq[*Func] {
	return func(yield func(*Func) bool) {
		for f := range m.Funcs() {
			if !f.IsDeclaration() && !yield(f) {
				return
			}
		}
	}
}

// Globals yields the variables, aliases and ifuncs.
func (m *Module) Globals() iter.Seq[*Global] { return symbolsOf[*Global](m) }

// Lookup returns the global or function with a name, or nil.
func (m *Module) Lookup(name string) GlobalValue { return m.symbols[symbolKey{name, false}] }

// LookupNumber returns the global or function such as @0, or nil.
func (m *Module) LookupNumber(n int) GlobalValue { return m.symbols[symbolKey{strconv.Itoa(n), true}] }

// WithPrefix returns the globals and functions whose names begin with prefix, in alphabetical order.
func (m *Module) WithPrefix(prefix string) []GlobalValue {
	if m.sorted == nil {
		m.sorted = slices.SortedFunc(m.Symbols(), func(a, b GlobalValue) int { return strings.Compare(a.Name(), b.Name()) })
	}
	from := m.sorted[sort.Search(len(m.sorted), func(i int) bool { return m.sorted[i].Name() >= prefix }):]
	return from[:sort.Search(len(from), func(i int) bool { return !strings.HasPrefix(from[i].Name(), prefix) })]
}

// Func returns the function with a name, or nil.
func (m *Module) Func(name string) *Func {
	f, _ := m.Lookup(name).(*Func)
	return f
}

// FreshName returns stem, or stem with a suffix if a global already has that name.
func (m *Module) FreshName(stem string) string {
	name := stem
	for n := 1; m.Lookup(name) != nil; n++ {
		name = stem + "." + strconv.Itoa(n)
	}
	return name
}

// Append adds a global or function to a module that is still being made.
func (m *Module) Append(g GlobalValue) { m.insert(g, nil) }

func (m *Module) insert(g, before GlobalValue) {
	s := g.Sym()
	s.module = m
	s.next = before
	s.prev = m.last
	if before != nil {
		s.prev, before.Sym().prev = before.Sym().prev, g
	} else {
		m.last = g
	}
	if s.prev != nil {
		s.prev.Sym().next = g
	} else {
		m.first = g
	}
	m.symbols[symbolKey{s.name, s.numbered}], m.sorted = g, nil
}

func (m *Module) remove(g GlobalValue) {
	s := g.Sym()
	if s.prev != nil {
		s.prev.Sym().next = s.next
	} else {
		m.first = s.next
	}
	if s.next != nil {
		s.next.Sym().prev = s.prev
	} else {
		m.last = s.prev
	}
	delete(m.symbols, symbolKey{s.name, s.numbered})
	s.module = nil
	s.prev = nil
	s.next = nil
	m.sorted = nil
}

// Types returns the named structs in the order that they were added.
func (m *Module) Types() []*Type { return m.types }

// LookupType returns the struct %name, or nil; numbered tells %0 from %"0".
func (m *Module) LookupType(name string, numbered bool) *Type {
	return m.typesByName[symbolKey{name, numbered}]
}

// AppendType adds a named struct to a module that is still being made.
func (m *Module) AppendType(t *Type) {
	m.types = append(m.types, t)
	m.typesByName[symbolKey{t.Name, t.Numbered}] = t
}

// Node returns the node !id, or nil.
func (m *Module) Node(id int) *Node { return m.nodes[id] }

// Nodes returns the numbered nodes in the order of their numbers.
func (m *Module) Nodes() []*Node {
	if m.nextNode > 4*len(m.nodes) {
		return slices.SortedFunc(maps.Values(m.nodes), func(a, b *Node) int { return a.ID - b.ID })
	}
	byID := make([]*Node, m.nextNode)
	for id, n := range m.nodes {
		byID[id] = n
	}
	return slices.DeleteFunc(byID, func(n *Node) bool { return n == nil })
}

// AppendNode adds a numbered node to a module that is still being made.
func (m *Module) AppendNode(n *Node) {
	m.nodes[n.ID] = n
	m.nextNode = max(m.nextNode, n.ID+1)
}

// NamedNodes returns the members of !name, such as "llvm.dbg.cu".
func (m *Module) NamedNodes(name string) []*Node {
	for _, named := range m.Named {
		if named.Name == name {
			return named.Nodes
		}
	}
	return nil
}

// Layout returns the module's data layout. One that is malformed counts as none; see [ParseLayout].
// With none written, it is that of x86-64 Linux.
func (m *Module) Layout() *Layout {
	if m.layout == nil || m.layout.spec != m.DataLayout {
		layout, err := ParseLayout(m.DataLayout)
		if err != nil {
			layout, _ = ParseLayout("")
			layout.spec = m.DataLayout
		}
		m.layout = layout
	}
	return m.layout
}

// UsersOf returns the instructions and the globals that mention g, also inside constants.
// It reads the whole module.
func (m *Module) UsersOf(g GlobalValue) (instrs []*Instr, globals []GlobalValue) {
	mentions := func(v Value) bool { return Mentions(v, g) }
	for user := range m.Symbols() {
		switch user := user.(type) {
		case *Global:
			if mentions(user.Init) {
				globals = append(globals, user)
			}
		case *Func:
			if mentions(user.Personality) || mentions(user.Prefix) || mentions(user.Prologue) {
				globals = append(globals, user)
			}
			for in := range user.Instrs() {
				if slices.ContainsFunc(in.operands, mentions) || in.Op == OpDebug && Value(in.Debug().Intrinsic) == g {
					instrs = append(instrs, in)
				}
			}
		}
	}
	return instrs, globals
}
