package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"irlab/internal/engine/libc"
	"irlab/internal/ir"
)

// Options choose between forms that behave alike.
type Options struct {
	// Promote keeps in a register each scalar alloca that is only loaded and stored, whole and
	// not as volatile. Code from clang -O0 gets much shorter.
	Promote bool
	// Marks puts a Mark before each instruction, phis and debug records too, and fills Func.Values.
	Marks bool
	// Checks keeps all that makes poison or undefined behaviour, for an engine that reports those.
	// Flags, attributes and metadata are then not lost, and the code may have an Apply.
	// It keeps exceptions too; see Landing.
	Checks bool
}

// A Program is a module being lowered. It is not safe for concurrent use.
type Program struct {
	Module *ir.Module
	Layout *ir.Layout
	Target libc.Target
	// Symbols has the module's functions and variables in order. Lowering a function may add
	// functions of the C library that intrinsics stand for, which are only called directly.
	Symbols []*Symbol

	options Options
	spent   int // scalars made, less those allowed for; see lowerer.spend
	symbols map[ir.GlobalValue]*Symbol
	library map[string]*Symbol
	parts   map[*ir.Type][]Part
	sizes   map[*ir.Type]uint64
}

// A Symbol is a function or a variable.
type Symbol struct {
	Index    int // in Program.Symbols
	Name     string
	IR       ir.GlobalValue // nil for a library function that the module does not declare, and for a Caller
	IsFunc   bool
	Defined  bool // otherwise it is the C library's, or missing
	Weak     bool // its address is null if it is missing
	ReadOnly bool

	fn   *Func
	data *Data
}

// New begins to lower a module. It fails only for a target that cannot be run.
func New(m *ir.Module, options Options) (*Program, error) {
	layout := m.Layout()
	target, err := targetOf(m.Triple, layout)
	if err != nil {
		return nil, err
	}
	if target.IsNarrow() && !options.Checks {
		return nil, errors.New("only the checked engine runs code for a target with 32-bit pointers")
	}
	p := &Program{
		Module: m, Layout: layout, Target: target, options: options,
		symbols: map[ir.GlobalValue]*Symbol{}, library: map[string]*Symbol{},
		parts: map[*ir.Type][]Part{}, sizes: map[*ir.Type]uint64{},
	}
	for g := range m.Symbols() {
		v, isGlobal := g.(*ir.Global)
		if isGlobal && v.Kind != ir.Variable {
			continue
		}
		p.symbols[g] = p.addSymbol(Symbol{
			Name: g.Name(), IR: g, IsFunc: !isGlobal, Defined: !g.IsDeclaration(),
			Weak: g.Link().Keywords.Has("extern_weak"), ReadOnly: isGlobal && v.Constant,
		})
	}
	return p, nil
}

// targetOf goes by the triple. Where that names no machine, the width of pointers picks one.
func targetOf(triple string, layout *ir.Layout) (libc.Target, error) {
	bits := layout.Bits(ir.Ptr)
	if layout.BigEndian || bits != 32 && bits != 64 {
		return libc.Target{}, errors.New("cannot run code for this data layout: only little-endian targets with pointers of 32 or 64 bits are supported")
	}
	if libc.NamesNoMachine(triple) && bits == 32 {
		triple = "i386-linux"
	}
	target, err := libc.TargetOf(triple)
	if err == nil && target.PointerSize() != bits/8 {
		err = fmt.Errorf("the target %q has pointers of %d bits, but the data layout gives them %d; add or correct the `target datalayout` line",
			triple, 8*target.PointerSize(), bits)
	}
	return target, err
}

func (p *Program) addSymbol(s Symbol) *Symbol {
	s.Index = len(p.Symbols)
	p.Symbols = append(p.Symbols, &s)
	return &s
}

// Symbol returns the symbol of a function or variable, or what an alias stands for. Otherwise it is nil.
func (p *Program) Symbol(g ir.GlobalValue) *Symbol {
	for range 64 {
		alias, ok := g.(*ir.Global)
		if !ok || alias.Kind != ir.Alias {
			break
		}
		g, _ = alias.Init.(ir.GlobalValue)
	}
	return p.symbols[g]
}

// librarySymbol returns the symbol of a function that an intrinsic stands for.
func (p *Program) librarySymbol(name string) *Symbol {
	if f := p.Module.Func(name); f != nil && f.IsDeclaration() {
		return p.symbols[f]
	}
	if p.library[name] == nil {
		p.library[name] = p.addSymbol(Symbol{Name: name, IsFunc: true})
	}
	return p.library[name]
}

// FunctionNamed returns the module's function of that name, or else a symbol for the library's.
func (p *Program) FunctionNamed(name string) *Symbol {
	if s := p.Symbol(p.Module.Lookup(name)); s != nil && s.IsFunc {
		return s
	}
	return p.librarySymbol(name)
}

// Constructors returns the functions that run before main, in order.
func (p *Program) Constructors() []*Symbol { return p.structors("llvm.global_ctors") }

// Destructors returns the functions that run after main and the atexit handlers, in order.
func (p *Program) Destructors() []*Symbol {
	list := p.structors("llvm.global_dtors")
	slices.Reverse(list)
	return list
}

// structors reads an array of { priority, function, data }, lowest priority first.
func (p *Program) structors(name string) []*Symbol {
	g, _ := p.Module.Lookup(name).(*ir.Global)
	if g == nil {
		return nil
	}
	array, _ := g.Init.(*ir.Const)
	if array == nil {
		return nil
	}
	type entry struct {
		priority int64
		fn       *Symbol
	}
	var entries []entry
	for _, v := range array.Elems {
		if c, ok := v.(*ir.Const); ok {
			priority, _ := ir.IntValue(c.Member(0))
			if f, ok := c.Member(1).(ir.GlobalValue); ok && p.Symbol(f) != nil && p.Symbol(f).IsFunc {
				entries = append(entries, entry{priority, p.Symbol(f)})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.priority, b.priority) })
	list := make([]*Symbol, len(entries))
	for i, e := range entries {
		list[i] = e.fn
	}
	return list
}

func unsupported(format string, args ...any) *Failure {
	return &Failure{Message: fmt.Sprintf(format, args...)}
}

func onlyChecked(what string) *Failure {
	return &Failure{NeedsChecks: true, Message: "only the checked engine can run " + what}
}

func invalid(format string, args ...any) *Failure {
	return &Failure{Invalid: true, Message: fmt.Sprintf(format, args...), Hint: "`verify` lists everything that is wrong with the module"}
}

// catch, when deferred, turns a panic with a *Failure into a result.
func catch(err **Failure) {
	switch r := recover().(type) {
	case nil:
	case *Failure:
		*err = r
	default:
		panic(r)
	}
}
