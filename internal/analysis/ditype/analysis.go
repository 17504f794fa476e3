package ditype

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
)

// An Analysis gives the allocations of one module their types. It is not safe for concurrent use.
type Analysis struct {
	*Table
	// Source, if not nil, returns the text of a line, or "". It tells what a sizeof was applied to.
	Source func(ir.SourceLine) string

	layout     *ir.Layout
	allocators map[string]*Allocator
	inferred   map[*ir.Func]*Allocator // nil for a function that is none
	inferring  int                     // how many wrappers are being looked into
	memories   map[*ir.Func]*analysis.Memory
	done       map[ir.Value]*Allocation
	written    map[*ir.Global]bool
}

// NewAnalysis returns an analysis of m that knows the given allocators besides the usual ones.
// It does no work yet.
func NewAnalysis(m *ir.Module, registered []Allocator) *Analysis {
	a := &Analysis{
		Table: NewTable(m), layout: m.Layout(), allocators: map[string]*Allocator{}, inferred: map[*ir.Func]*Allocator{},
		memories: map[*ir.Func]*analysis.Memory{}, done: map[ir.Value]*Allocation{},
	}
	for _, allocator := range slices.Concat(KnownAllocators(), registered) {
		a.allocators[allocator.Name] = &allocator
	}
	return a
}

// Storage says where an allocation lives.
type Storage string

// The kinds of storage.
const (
	Global Storage = "global"
	Stack  Storage = "stack"
	Heap   Storage = "heap"
)

// A Place is where in the source something is declared or allocated.
type Place struct {
	File     string
	Function string // the innermost one, inlined or not; "" outside any
	Line     int
}

// An Allocation is a global, a stack slot, or the block that a call of an allocator returns.
type Allocation struct {
	Storage Storage
	Value   ir.Value // an *ir.Global or an *ir.Instr
	Place   Place
	// Name is that of the variable or, on the heap, the expression that receives the block.
	Name string
	// Type is nil if it is not known, and Notes then say why. A heap block has the type of the
	// pointer that receives it, and that is void * if there are several Candidates.
	Type       *Type
	Candidates []Candidate
	Variable   *ir.Node // the DILocalVariable or DIGlobalVariable, if there is one
	Allocator  string   // the function called
	Bytes      Amount
	Count      Amount // of the elements of a heap block or a variable-length array
	Offset     int64  // how far into a heap block its elements start
	// Whole is a larger record that starts with a heap block's element and is just as large as the
	// block, if there is one such.
	Whole    *Type
	Bounds   []string // of a Fortran array, as "lower:upper"
	Warnings []string
	Notes    []string

	extents      []uint64 // of a Fortran array, 0 where not constant
	runtimeOwned bool     // a slot that is handed to Fortran's runtime, which llvm-dimeta leaves out
}

// A Candidate is a type that an allocation or a value may have, with the reasoning that leads to it.
type Candidate struct {
	Type  *Type
	Name  string
	Steps []Step
}

// A Step is a link in a chain of reasoning: what one instruction, parameter or global shows.
type Step struct {
	At   ir.Value
	Says words.Text
}

// Element returns the type of what is stored in the allocation, or nil if that is not known.
// A heap block holds any number of them.
func (al *Allocation) Element() *Type {
	if al.Storage != Heap || al.Type == nil {
		return al.Type
	}
	if inner := al.Type.Underlying().Elem; inner != nil && inner.Underlying().Kind != Void {
		return inner
	}
	return nil
}

func (al *Allocation) notef(format string, args ...any) {
	al.Notes = append(al.Notes, fmt.Sprintf(format, args...))
}

// All returns the globals in the module's order, then what each function allocates.
// Stack slots and globals that no source variable stands behind are among them, with no Type.
func (a *Analysis) All() []*Allocation {
	var all []*Allocation
	for g := range a.module.Globals() {
		if al := a.Of(g); al != nil {
			all = append(all, al)
		}
	}
	for f := range a.module.Definitions() {
		all = append(all, a.In(f)...)
	}
	return all
}

// In returns the stack slots and heap blocks of a function, in the order of their instructions.
func (a *Analysis) In(f *ir.Func) []*Allocation {
	var all []*Allocation
	for in := range f.Instrs() {
		if in.Op != ir.OpAlloca && !in.IsCall() {
			continue
		}
		if al := a.Of(in); al != nil {
			all = append(all, al)
		}
	}
	return all
}

// Of returns the allocation that a global, an alloca or a call makes, or nil if it makes none.
// To get the type that a debug node describes, use Table.Of.
func (a *Analysis) Of(v ir.Value) *Allocation {
	al := a.done[v]
	if al != nil {
		return al
	}
	switch v := v.(type) {
	case *ir.Global:
		if v.Kind == ir.Variable && (!v.IsDeclaration() || v.Meta.Get("dbg") != nil) && !strings.HasPrefix(v.Name(), "llvm.") {
			al = a.global(v)
		}
	case *ir.Instr:
		if v.Op == ir.OpAlloca {
			al = a.slot(v)
		} else if allocator := a.allocatorOf(v); allocator != nil {
			al = a.heap(v, allocator)
		}
	}
	if al != nil {
		a.done[v] = al
	}
	return al
}

// TypesOf returns the types that any value may have in the source, judging by where it comes from.
func (a *Analysis) TypesOf(v ir.Local) []Candidate {
	w := a.newWalk()
	parts := w.held(v, 0, v.Func())
	if v.Type().IsPtr() && !slices.ContainsFunc(parts, isTypedPointer) {
		parts = append(parts, w.addresses(v, v.Func())...)
	}
	var candidates []Candidate
	for _, p := range parts {
		if !slices.ContainsFunc(candidates, func(c Candidate) bool { return Same(c.Type, p.typ) }) {
			candidates = append(candidates, Candidate{p.typ, p.expr, p.why.steps()})
		}
	}
	return candidates
}

func (a *Analysis) memory(f *ir.Func) *analysis.Memory {
	if a.memories[f] == nil {
		a.memories[f] = analysis.NewMemory(f)
	}
	return a.memories[f]
}

func (a *Analysis) global(g *ir.Global) *Allocation {
	al := &Allocation{Storage: Global, Value: g, Bytes: exactly(int64(a.layout.Size(g.ValueType)))}
	b, ok := a.homeOf(g)
	if !ok || a.language == Fortran && strings.HasPrefix(b.variable.Text("name"), ".") {
		al.notef("no debug variable describes %s", ir.Ref(g))
		return al
	}
	al.Place = PlaceOf(b.variable)
	a.describeVariable(al, b)
	return al
}

// undescribedSlot says what can be concluded when no debug variable lives in an alloca of f.
func undescribedSlot(f *ir.Func) string {
	const none = "no debug variable describes this slot"
	subprogram := f.Meta.Get("dbg")
	switch {
	case subprogram == nil:
		return none + ", since its function has no debug info"
	case subprogram.Child("unit").Text("emissionKind") != "FullDebug":
		return none + ", since the debug info has only lines; compile with -g"
	case strings.Contains(subprogram.Text("spFlags"), "DISPFlagOptimized"):
		return none + ": the compiler made it for a temporary or a result, or optimisation lost its variable"
	}
	return none + ", so the compiler made it for a temporary or a result"
}

func (a *Analysis) slot(in *ir.Instr) *Allocation {
	al := &Allocation{Storage: Stack, Value: in, Place: PlaceOf(in.Loc)}
	size := constant(int64(a.layout.Size(in.Elem)))
	if len(in.Operands()) > 0 {
		size = a.newWalk().sum(in.Operand(0), in.Func()).times(size)
	}
	al.Bytes = size.amount()
	b, ok := a.homeOf(in)
	if !ok {
		al.Notes = []string{undescribedSlot(in.Func())}
		return al
	}
	al.Place = PlaceOf(cmp.Or(in.Loc, b.record.Loc))
	if al.Place.Line == 0 && b.record.Debug().Kind != "declare" && b.variable.Get("line") != nil {
		al.Place = PlaceOf(b.variable) // the records that optimisation makes have line 0
	}
	a.describeVariable(al, b)
	if t := al.Type.Underlying(); t.Kind == Array && t.Size == 0 && t.Descriptor == "" {
		if count, ok := size.over(t.Elem.Size); ok {
			al.Count = count.amount()
		}
	}
	al.runtimeOwned = a.language == Fortran && slices.ContainsFunc(in.Uses(), func(u ir.Use) bool {
		name := calleeName(u.User)
		return strings.HasPrefix(name, "_FortranA") && !strings.HasPrefix(name, "_FortranAioOutputAscii")
	})
	return al
}

// describeVariable fills in an allocation that holds a variable, or a part of one.
func (a *Analysis) describeVariable(al *Allocation, b binding) {
	al.Variable = b.variable
	al.Name = b.variable.Text("name")
	al.Type = a.variableType(b, al.Value)
	switch {
	case b.indirect:
		al.notef("this slot holds the address of %s, which lives elsewhere", al.Name)
		al.Type = a.PointerTo(al.Type)
	case b.fragmentSize != 0 && b.fragmentSize < al.Type.Size:
		al.notef("optimisation has split %s; this is its %d bytes from offset %d", al.Name, b.fragmentSize, b.fragment)
		whole, found := al.Type, false
		a.visitAt(Part{Type: whole}, b.fragment, func(p Part) {
			if !found && p.Offset == b.fragment && p.Type.Size == b.fragmentSize && !p.InUnion {
				al.Name = al.Name + p.Path
				al.Type = p.Type
				found = true
			}
		})
	}
}

// Reasons returns the candidates of a heap block, and for a variable its one type, with the reason.
func (a *Analysis) Reasons(al *Allocation) []Candidate {
	b, ok := a.homeOf(al.Value)
	if !ok || al.Type == nil {
		return al.Candidates
	}
	at := al.Value
	if b.record != nil {
		at = b.record
	}
	says := words.Say("debug information ties it to the variable `%s`", a.variableType(b, al.Value).Declare(b.variable.Text("name")))
	return []Candidate{{al.Type, al.Name, []Step{{at, says}}}}
}

// PlaceOf decodes a DILocation or a variable.
func PlaceOf(n *ir.Node) Place {
	line := n.SourceLine()
	return Place{line.File, SubprogramOf(n).Text("name"), line.Line}
}

// SubprogramOf returns the innermost function around a location or a variable, or nil.
func SubprogramOf(n *ir.Node) *ir.Node {
	for range maxDepth {
		n = n.Child("scope")
		if n == nil || n.Is("DISubprogram") {
			return n
		}
	}
	return nil
}

func calleeName(in *ir.Instr) string {
	if f := calleeOf(in); f != nil {
		return f.Name()
	}
	return ""
}

// calleeOf is like Instr.Callee, and also sees through an alias, and the cast that typed pointers put around a
// function that is called with another signature.
func calleeOf(in *ir.Instr) *ir.Func {
	if !in.IsCall() {
		return nil
	}
	f, _ := pointer.Base(in.Operand(0)).(*ir.Func)
	return f
}
