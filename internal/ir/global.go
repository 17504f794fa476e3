package ir

import "irlab/internal/base/diag"

// A GlobalValue is a *Global or a *Func. Globals keep no use lists; see [Module.UsersOf].
type GlobalValue interface {
	Named
	Sym() *Symbol
	Link() *Linkage
	IsDeclaration() bool
}

// A Symbol is a global's name and its place in a module.
type Symbol struct {
	Origin diag.Pos

	name       string
	numbered   bool
	module     *Module
	prev, next GlobalValue
}

// Sym returns s, for the types that embed it.
func (s *Symbol) Sym() *Symbol { return s }

// Name returns the name without its @. For a numbered global such as @0 it is the digits.
func (s *Symbol) Name() string { return s.name }

// IsNumbered tells @0 from @"0". A numbered global keeps the number that it was read with.
func (s *Symbol) IsNumbered() bool { return s.numbered }

// MarkNumbered says of a global that is in no module yet that its name is a number.
func (s *Symbol) MarkNumbered() { s.numbered = true }

// Module returns the module that holds the global, or nil.
func (s *Symbol) Module() *Module { return s.module }

// Linkage is what variables, aliases and functions have in common.
type Linkage struct {
	// Keywords are the words before the type or "global", as written and in order: linkage,
	// preemption, visibility, DLL storage, thread_local(...), unnamed_addr, externally_initialized.
	Keywords  Attrs
	AddrSpace int
	Align     uint64
	Comdat    string // its name, also when written as a bare "comdat"; "" for none
	// Placement is the other trailing markers: section, partition, code_model, sanitizer words.
	Placement Attrs
	Meta      Attachments // !dbg too
}

// IsLocal reports whether other modules cannot name the global.
func (l *Linkage) IsLocal() bool { return l.Keywords.Has("internal") || l.Keywords.Has("private") }

// IsInterposable reports whether the linker may replace the definition with one that behaves differently.
func (l *Linkage) IsInterposable() bool {
	k := l.Keywords
	return k.Has("weak") || k.Has("linkonce") || k.Has("common") || k.Has("extern_weak")
}

// IsInterposable is [Linkage.IsInterposable], and also heeds clang's -fsemantic-interposition.
func (f *Func) IsInterposable() bool { return f.Linkage.IsInterposable() || isPreemptible(f) }

// IsInterposable is [Linkage.IsInterposable], and also heeds clang's -fsemantic-interposition.
func (g *Global) IsInterposable() bool { return g.Linkage.IsInterposable() || isPreemptible(g) }

// isPreemptible reports whether the module lets another shared object replace a definition.
func isPreemptible(g GlobalValue) bool {
	m := g.Sym().Module()
	k := g.Link().Keywords
	if m == nil || g.IsDeclaration() || g.Link().IsLocal() || k.Has("dso_local") || k.Has("hidden") || k.Has("protected") {
		return false
	}
	for _, flag := range m.NamedNodes("llvm.module.flags") {
		if flag != nil && len(flag.Fields) == 3 && flag.Fields[1].Value == MDString("SemanticInterposition") {
			value, _ := flag.Fields[2].Value.(MDValue)
			on, _ := IntValue(value.Value)
			return on != 0
		}
	}
	return false
}

// GlobalKind tells the kinds of [Global] apart.
type GlobalKind uint8

// The kinds of global other than functions.
const (
	Variable GlobalKind = iota
	Alias
	IFunc
)

// A Global is a global variable, an alias or an ifunc.
type Global struct {
	Symbol
	GlobalProps
}

// GlobalProps are the parts of a global that [Journal.SetGlobal] changes together.
type GlobalProps struct {
	Linkage
	Kind      GlobalKind
	Constant  bool
	ValueType *Type
	Init      Value // the initialiser, aliasee or resolver; nil for a declaration
	Attrs     Attrs
}

// NewGlobal returns a global that is in no module.
func NewGlobal(name string, props GlobalProps) *Global { return &Global{Symbol{name: name}, props} }

// Type returns the type of the global's address.
func (g *Global) Type() *Type { return PtrIn(g.AddrSpace) }

// Link returns the global's linkage.
func (g *Global) Link() *Linkage { return &g.Linkage }

// IsDeclaration reports whether g is defined elsewhere.
func (g *Global) IsDeclaration() bool { return g.Init == nil }
