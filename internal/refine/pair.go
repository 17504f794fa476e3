package refine

import (
	"cmp"
	"errors"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/refine/prove"
	"irlab/internal/refine/smt"
)

// A pair is private copies of the two versions.
//
// While a function is checked, each module holds only the symbols that the function leads to. So the
// cost of checking it does not grow with the rest of the module.
type pair struct {
	Options
	before, after *version
	text          string                   // of the first version
	promises      map[string]*ir.CallAttrs // for the stand-ins, by ir.Ref
	promoted      *ir.Module               // made when first needed
	solver        smt.Solver

	sameTypes bool
	unchanged map[ir.GlobalValue]bool
	settled   map[string]bool // whether the new version of a function is known to refine the old
	proofs    map[string]prove.Result
	implicit  []string // the symbols that matter though nothing names them
	inFocus   []string
}

type version struct {
	module    *ir.Module
	journal   *ir.Journal
	order     []ir.GlobalValue
	symbols   map[string]ir.GlobalValue // by ir.Ref
	mentioned map[ir.GlobalValue][]mention

	// These are set while the version is ready to run.
	program     *checked.Program
	stepwise    *checked.Program // tells of each instruction; made when first needed
	globalBytes uint64
}

// Symbols that are added to both versions, for pointers to point to.
const (
	readOnly      = "@read.only.memory" // shows up a store that was not there before
	callback      = "@some.function"    // is only declared, so it gets a stand-in
	otherCallback = "@another.function"
)

func newPair(before, after string, o Options) (p *pair, err error) {
	p = &pair{Options: o, text: before, solver: smt.Builtin, unchanged: map[ir.GlobalValue]bool{}, settled: map[string]bool{}, proofs: map[string]prove.Result{}}
	if cmp.Or(o.Solver, "builtin") != "builtin" {
		p.solver, err = smt.Outside(o.Host, o.Solver)
		if err != nil {
			return nil, err
		}
	}
	p.before, err = newVersion("before", before)
	if err != nil {
		return nil, err
	}
	p.after, err = newVersion("after", after)
	if err != nil {
		return nil, err
	}
	p.promises = promisesIn(p.before.module)
	p.sameTypes = haveSameTypes(p.before.module, p.after.module)
	p.implicit = []string{readOnly, callback, otherCallback}
	for _, v := range p.versions() {
		for _, g := range v.order {
			v.journal.EraseSymbol(g)
			if runsByItself(ir.Ref(g)) {
				p.implicit = append(p.implicit, ir.Ref(g))
			}
		}
	}
	return p, nil
}

func (p *pair) versions() [2]*version { return [2]*version{p.before, p.after} }

func newVersion(name, text string) (*version, error) {
	m, err := asm.ParseString(name, text)
	if err != nil {
		return nil, err
	}
	if t := ir.ArrayOf(bufferSize, ir.I8); m.Lookup(readOnly[1:]) == nil {
		m.Append(ir.NewGlobal(readOnly[1:], ir.GlobalProps{Linkage: ir.Linkage{Align: 64}, Constant: true, ValueType: t, Init: ir.Zero(t)}))
	}
	for _, ref := range []string{callback, otherCallback} {
		if m.Lookup(ref[1:]) == nil {
			m.Append(ir.NewFunc(ref[1:], ir.FuncOf(ir.Void, nil, true)))
		}
	}
	v := &version{
		module: m, journal: ir.NewJournal(m), order: slices.Collect(m.Symbols()),
		symbols: map[string]ir.GlobalValue{}, mentioned: map[ir.GlobalValue][]mention{},
	}
	for _, g := range v.order {
		v.symbols[ir.Ref(g)] = g
	}
	return v, nil
}

// mark returns the function that takes both modules back to how they are now.
func (p *pair) mark() (restore func()) {
	before, after := p.before.journal.Mark(), p.after.journal.Mark()
	return func() {
		p.before.journal.Rollback(before)
		p.after.journal.Rollback(after)
	}
}

// focus puts the symbols that f leads to into both modules, in one order, with a dummy for each that
// only the other version has. Globals and buffers then have the same addresses in both.
func (p *pair) focus(f *ir.Func) (restore func()) {
	restore = p.mark()
	refs := []string{ir.Ref(f), ir.Ref(p.counterpart(f))}
	for _, arg := range p.Args {
		for _, m := range p.before.mentions(ir.NewGlobal("", ir.GlobalProps{Init: arg})) {
			refs = append(refs, ir.Ref(m.symbol))
		}
	}
	p.inFocus = p.reachable(refs...)
	for _, v := range p.versions() {
		for _, ref := range p.inFocus {
			own := v.symbols[ref]
			if own == nil {
				own = ir.NewFunc(v.module.FreshName("absent."+ref[1:]), ir.FuncOf(ir.Void, nil, false))
			}
			v.journal.AddSymbol(own)
		}
	}
	return restore
}

// A cannotRun is why the engine refuses a whole module.
type cannotRun struct{ error }

// running does some work with both versions ready to run. That changes them, so no proof is made meanwhile.
func (p *pair) running(work func() error) error {
	defer p.mark()()
	triple := p.before.tripleToRun()
	for _, v := range p.versions() {
		if err := v.prepare(triple); err != nil {
			return cannotRun{err}
		}
	}
	return work()
}

func isCannotRun(err error) bool {
	_, ok := errors.AsType[cannotRun](err)
	return ok
}

func (v *version) prepare(triple string) (err error) {
	v.retarget(triple)
	if err := v.defineVariables(); err != nil {
		return err
	}
	v.globalBytes = 0
	for g := range v.module.Globals() {
		v.globalBytes += min(v.module.Layout().Size(g.ValueType), engine.DefaultMaxMemory-min(v.globalBytes, engine.DefaultMaxMemory))
	}
	v.stepwise = nil
	v.program, err = checked.New(v.module, checked.Options{StandIns: true})
	return err
}

// watched returns the program that tells of each instruction.
func (v *version) watched() *checked.Program {
	if v.stepwise == nil {
		v.stepwise, _ = checked.New(v.module, checked.Options{StandIns: true, Debug: true}) // it fails only where prepare has
	}
	return v.stepwise
}

// defineVariables gives zeros to the variables that neither the module nor the C library defines.
func (v *version) defineVariables() error {
	declared := slices.DeleteFunc(slices.Collect(v.module.Globals()), func(g *ir.Global) bool {
		return !g.IsDeclaration() || g.IsInterposable() || !g.ValueType.IsSized()
	})
	if len(declared) == 0 {
		return nil
	}
	program, err := checked.New(v.module, checked.Options{})
	if err != nil {
		return err
	}
	m := program.NewMachine(engine.Options{})
	unknown := slices.DeleteFunc(declared, func(g *ir.Global) bool {
		address, _ := m.AddressOf(g)
		o, ok := m.Object(address)
		return !ok || o.Kind != checked.Global
	})
	for _, g := range unknown {
		v.journal.SetGlobal(g, func(p *ir.GlobalProps) {
			if t := p.ValueType; t.Kind == ir.ArrayKind && t.Len == 0 { // as C declares an array of unknown length
				p.ValueType = ir.ArrayOf(bufferSize, t.Elem)
			}
			p.Init = ir.Zero(p.ValueType)
			p.Keywords = p.Keywords.Without("external")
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
		if each == nil || each.Module() == nil || each.Kind != ir.Variable || each.Constant || each.IsDeclaration() || p.WholeProgram && each.IsLocal() {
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
	if p.Promote == nil || f.IsNumbered() {
		return f, nil
	}
	if p.promoted == nil {
		m, err := asm.ParseString("before", p.text)
		if err != nil {
			return nil, err
		}
		if err := p.Promote(ir.NewJournal(m)); err != nil {
			return nil, err
		}
		p.promoted = m
	}
	return cmp.Or(p.promoted.Func(f.Name()), f), nil
}

// focused yields the instructions of one version's functions that are in focus.
func (v *version) focused(yield func(*ir.Instr) bool) {
	for f := range v.module.Definitions() {
		for in := range f.Instrs() {
			if !yield(in) {
				return
			}
		}
	}
}

// has reports whether an instruction in focus passes a test.
func (v *version) has(test func(*ir.Instr) bool) bool {
	for in := range v.focused {
		if test(in) {
			return true
		}
	}
	return false
}
