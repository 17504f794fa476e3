package refine

import (
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A pair is the two versions, as private copies that are ready to run.
type pair struct {
	Options
	before, after *version
	text          string                   // of the first version
	promises      map[string]*ir.CallAttrs // for the stand-ins, by ir.Ref
	promoted      *ir.Module               // made when first needed
}

type version struct {
	module      *ir.Module
	symbols     map[string]ir.GlobalValue // by ir.Ref
	program     *checked.Program
	globalBytes uint64
	guards      map[*ir.Instr]string // what it means if one of those that enforce promises faults
}

// Symbols that are added to both versions, for pointers to point to.
const (
	readOnly = "@read.only.memory" // shows up a store that was not there before
	callback = "@some.function"    // is only declared, so it gets a stand-in
)

func newPair(before, after string, o Options) (*pair, error) {
	p := &pair{Options: o, text: before}
	var err error
	if p.before, err = newVersion("before", before); err != nil {
		return nil, err
	}
	if p.after, err = newVersion("after", after); err != nil {
		return nil, err
	}
	p.promises = promisesIn(p.before.module)
	order := slices.Collect(p.before.module.Symbols())
	for g := range p.after.module.Symbols() {
		if p.before.symbols[ir.Ref(g)] == nil {
			order = append(order, g)
		}
	}
	for _, v := range []*version{p.before, p.after} {
		if err := v.prepare(order); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func newVersion(name, text string) (*version, error) {
	m, err := asm.ParseString(name, text)
	if err != nil {
		return nil, err
	}
	if t := ir.ArrayOf(bufferSize, ir.I8); m.Lookup(readOnly[1:]) == nil {
		m.Append(ir.NewGlobal(readOnly[1:], ir.GlobalProps{Linkage: ir.Linkage{Align: 64}, Constant: true, ValueType: t, Init: ir.Zero(t)}))
	}
	if m.Lookup(callback[1:]) == nil {
		m.Append(ir.NewFunc(callback[1:], ir.FuncOf(ir.Void, nil, true)))
	}
	return &version{module: m, symbols: symbolsOf(m)}, nil
}

func symbolsOf(m *ir.Module) map[string]ir.GlobalValue {
	symbols := map[string]ir.GlobalValue{}
	for g := range m.Symbols() {
		symbols[ir.Ref(g)] = g
	}
	return symbols
}

// prepare puts the symbols in one order, with a dummy for each that only the other version has.
// Globals and buffers then have the same addresses in both.
func (v *version) prepare(order []ir.GlobalValue) (err error) {
	j := ir.NewJournal(v.module)
	for _, g := range order {
		own := v.symbols[ir.Ref(g)]
		if own == nil {
			own = ir.NewFunc(v.module.FreshName("absent."+g.Name()), ir.FuncOf(ir.Void, nil, false))
		}
		j.AddSymbol(own)
	}
	if err := v.defineVariables(j); err != nil {
		return err
	}
	v.enforcePromises(j)
	for g := range v.module.Globals() {
		v.globalBytes += min(v.module.Layout().Size(g.ValueType), engine.DefaultMaxMemory-min(v.globalBytes, engine.DefaultMaxMemory))
	}
	v.program, err = checked.New(v.module, checked.Options{StandIns: true})
	return err
}

// defineVariables gives zeros to the variables that neither the module nor the C library defines.
func (v *version) defineVariables(j *ir.Journal) error {
	program, err := checked.New(v.module, checked.Options{})
	if err != nil {
		return err
	}
	m := program.NewMachine(engine.Options{})
	var unknown []*ir.Global
	for g := range v.module.Globals() {
		if g.IsDeclaration() && !g.IsInterposable() && g.ValueType.IsSized() {
			address, _ := m.AddressOf(g)
			if o, ok := m.Object(address); ok && o.Kind == checked.Global {
				unknown = append(unknown, g)
			}
		}
	}
	for _, g := range unknown {
		j.SetGlobal(g, func(p *ir.GlobalProps) {
			if t := p.ValueType; t.Kind == ir.ArrayKind && t.Len == 0 { // as C declares an array of unknown length
				p.ValueType = ir.ArrayOf(bufferSize, t.Elem)
			}
			p.Init, p.Keywords = ir.Zero(p.ValueType), p.Keywords.Without("external")
		})
	}
	return m.Close()
}

// shared returns the first version's variable if it can be set and compared: both versions can
// write it, and lay it out alike.
func (p *pair) shared(ref string) *ir.Global {
	g, _ := p.before.symbols[ref].(*ir.Global)
	other, _ := p.after.symbols[ref].(*ir.Global)
	for _, each := range []*ir.Global{g, other} {
		if each == nil || each.Kind != ir.Variable || each.Constant || each.IsDeclaration() || p.WholeProgram && each.IsLocal() {
			return nil
		}
	}
	if p.before.module.Layout().Size(g.ValueType) != p.after.module.Layout().Size(other.ValueType) {
		return nil
	}
	return g
}

// inSSA returns f with its values out of allocas. It belongs to a third module, which is only read.
func (p *pair) inSSA(f *ir.Func) (*ir.Func, error) {
	if p.promoted == nil {
		m, err := asm.ParseString("before", p.text)
		if err != nil {
			return nil, err
		}
		if p.Promote != nil {
			if err := p.Promote(ir.NewJournal(m)); err != nil {
				return nil, err
			}
		}
		p.promoted = m
	}
	if twin := p.promoted.Func(f.Name()); twin != nil && !f.IsNumbered() {
		return twin, nil
	}
	return f, nil
}
