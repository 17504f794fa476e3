package licm

import (
	"cmp"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
)

// memory is everything that a loop does to memory. Moving a load out does not make it wrong, since
// nothing in the loop writes what that load reads.
type memory struct {
	stores  *analysis.AccessSet // what instructions other than calls may write
	calls   *analysis.AccessSet // what calls may write
	reads   *analysis.AccessSet
	throws  *ir.Instr // the first call that may unwind
	wanders *ir.Instr // the first call that may not return
	// The first instructions that may write a global or escaped object, and what the module cannot reach.
	writesOutside, writesHidden *ir.Instr

	cells map[*ir.Instr]*cell
	// storeTo has a store for each pointer that is stored through, for the rule that looks no further.
	storeTo map[ir.Value]*ir.Instr
}

// A cell is the simple accesses of one address and one type, in reverse post-order.
type cell struct {
	accesses []*ir.Instr
	stores   []*ir.Instr
}

func (l *loop) memory() *memory {
	if l.knownMemory != nil {
		return l.knownMemory
	}
	p := l.pointers
	m := &memory{
		stores: p.NewAccessSet(), calls: p.NewAccessSet(), reads: p.NewAccessSet(),
		cells: map[*ir.Instr]*cell{}, storeTo: map[ir.Value]*ir.Instr{},
	}
	type key struct {
		place analysis.Place
		typ   *ir.Type
	}
	cells := map[key]*cell{}
	touching := l.touching()
	ssa.SortInstrs(l.cfg, touching)
	for _, in := range touching {
		m.add(p, in)
		if !in.IsSimpleAccess() {
			continue
		}
		k := key{p.PlaceOf(in.Address()), in.AccessType()}
		if cells[k] == nil {
			cells[k] = &cell{}
		}
		c := cells[k]
		m.cells[in] = c
		c.accesses = append(c.accesses, in)
		if in.Op == ir.OpStore {
			m.storeTo[in.Address()] = in
			c.stores = append(c.stores, in)
		}
	}
	l.knownMemory = m
	return m
}

func (m *memory) add(p *analysis.Pointers, in *ir.Instr) {
	writes := m.stores
	if in.IsCall() {
		writes = m.calls
		if analysis.CallEffects(in).Hidden&analysis.Writes != 0 {
			m.writesHidden = cmp.Or(m.writesHidden, in)
		}
		if analysis.MayUnwind(in) {
			m.throws = cmp.Or(m.throws, in)
		}
		if analysis.MayNotReturn(in) {
			m.wanders = cmp.Or(m.wanders, in)
		}
	}
	for _, a := range p.Accesses(in) {
		if a.Mode&analysis.Writes != 0 {
			writes.Add(in, a.Location)
			if m.writesOutside == nil && (a.Ptr == nil || isExposed(p, a.Location)) {
				m.writesOutside = in
			}
		}
		if a.Mode&analysis.Reads != 0 {
			m.reads.Add(in, a.Location)
		}
	}
}

func isExposed(p *analysis.Pointers, at analysis.Location) bool {
	exposed, _ := p.Exposed(at)
	return exposed
}

// writer returns something in the loop that may write what a load reads, and why it may; or nil.
// It is a call only if nothing else will do.
func (l *loop) writer(load *ir.Instr) (*ir.Instr, words.Text) {
	m := l.memory()
	at := l.pointers.LocationOf(load)
	switch {
	case l.pointers.IsConstant(at):
		return nil, words.Text{}
	case l.Option(unsoundSamePointer):
		return m.storeTo[at.Ptr], words.Say("both go through %s", at.Ptr)
	case l.trustsName(load):
		return m.stores.Overlapping(at, func(in *ir.Instr) bool { return !l.trustsName(in) })
	}
	if store, why := m.stores.Overlapping(at, nil); store != nil {
		return store, why
	}
	return m.calls.Overlapping(at, nil)
}

// trustsName reports whether the unsound rule about allocas and globals is on and covers an access.
func (l *loop) trustsName(access *ir.Instr) bool {
	if !l.Option(unsoundNamedMemory) || access.Address() == nil {
		return false
	}
	return !slices.ContainsFunc(l.pointers.Targets(access.Address()), func(t analysis.Target) bool {
		return t.Kind != analysis.Stack && t.Kind != analysis.Global
	})
}

// unwritten decides whether a load gives the same value on every trip.
func (l *loop) unwritten(load *ir.Instr) verdict {
	writer, why := l.writer(load)
	switch {
	case writer != nil:
		return l.conflict(load, writer, "write", why)
	case l.pointers.IsConstant(l.pointers.LocationOf(load)):
		return allow("it reads a constant")
	case l.Option(unsoundSamePointer):
		return allow("no store in the loop goes through %s (an unsound rule)", load.Address())
	case l.trustsName(load):
		return allow("no store in the loop names its variable (an unsound rule)")
	}
	return allow("nothing in the loop may write it")
}

// conflict is the refusal to move an access because another instruction may read or write its bytes.
func (l *loop) conflict(access, other *ir.Instr, verb string, why words.Text) verdict {
	return refuse("`%s` in %s may %s the same bytes", words.Whole(other), other.Block(), verb).because(why).
		amend(func(o *pass.Obstacle) { o.Cure = l.cureConflict(access, other) })
}
