// Package ssa turns a variable that is assigned in several blocks into SSA values.
//
// It works on demand, as in Braun and others, "Simple and efficient construction of static single
// assignment form" (2013): a question walks up to the nearest definition, opens a join where several
// may meet, and asks the same of that block's predecessors. A join whose answers all agree is dropped
// before it ever becomes a phi. Dominance frontiers say where joins can be, so the walk skips the rest.
package ssa

import (
	"maps"
	"slices"
	"strconv"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// An Updater finds the value that one variable has anywhere in a function, and inserts the phis
// that this takes and no others. Define every assignment before the first question.
// Where nothing has been assigned the variable is undef.
type Updater struct {
	Origin diag.Pos    // given to new phis
	Phis   []*ir.Instr // those inserted so far
	// Numbered names the phis name.0, name.1 and so on, as LLVM's mem2reg does.
	Numbered bool

	journal *ir.Journal
	cfg     *analysis.CFG
	typ     *ir.Type
	name    string
	number  int
	undef   ir.Value

	defs    map[*ir.Block]ir.Value
	entry   map[*ir.Block]ir.Value // may hold a *join
	pending []*join
	regions *regions
}

// A join is a phi that may turn out not to be needed.
type join struct {
	typ      *ir.Type
	block    *ir.Block
	preds    []*ir.Block
	incoming []ir.Value
	users    []*join
	became   ir.Value
}

func (j *join) Type() *ir.Type { return j.typ }

// New returns an Updater whose phis have the given type and name.
//
// With a CFG, which must be up to date, a question takes logarithmic time. With nil the Updater
// follows the function's present edges back from each question, which suits a pass that is changing them.
func New(j *ir.Journal, cfg *analysis.CFG, t *ir.Type, name string) *Updater {
	return &Updater{
		journal: j, cfg: cfg, typ: t, name: name, undef: ir.Undef(t),
		defs: map[*ir.Block]ir.Value{}, entry: map[*ir.Block]ir.Value{},
	}
}

// Define says that the variable is v at the end of b.
func (u *Updater) Define(b *ir.Block, v ir.Value) { u.defs[b] = v }

// AtEntry returns the variable's value at the top of b, before any assignment in it.
func (u *Updater) AtEntry(b *ir.Block) ir.Value { return u.settle(u.atEntry(b)) }

// AtEnd returns the variable's value at the end of b.
func (u *Updater) AtEnd(b *ir.Block) ir.Value { return u.settle(u.atEnd(b)) }

// Rewrite points a use at the variable's value there. A user in a block that assigns the variable
// is taken to come before the assignment, unless it is a phi's entry for that block.
func (u *Updater) Rewrite(use ir.Use) {
	var v ir.Value
	if use.User.Op == ir.OpPhi {
		v = u.AtEnd(use.Block())
	} else {
		v = u.AtEntry(use.Block())
	}
	if v != use.User.Operand(use.Index) {
		u.journal.SetOperand(use.User, use.Index, v)
	}
}

func (u *Updater) atEnd(b *ir.Block) ir.Value {
	if v, ok := u.defs[b]; ok {
		return v
	}
	return u.atEntry(b)
}

// atEntry goes up from b until it meets an assignment or a place where several may meet.
func (u *Updater) atEntry(b *ir.Block) ir.Value {
	var passed []*ir.Block
	v := u.entry[b]
	for v == nil {
		passed = append(passed, b)
		u.entry[b] = u.undef // the answer in a cycle that nothing enters
		above, preds := u.source(b)
		switch {
		case preds != nil:
			j := &join{typ: u.typ, block: b, preds: preds}
			u.pending = append(u.pending, j)
			v = j
		case above == nil:
			v = u.undef
		default:
			b = above
			v = u.defs[above]
			if v == nil {
				v = u.entry[b]
			}
		}
	}
	for _, each := range passed {
		u.entry[each] = v
	}
	return v
}

// source returns the block whose value b starts with, or else b's predecessors if it may need a phi.
func (u *Updater) source(b *ir.Block) (above *ir.Block, preds []*ir.Block) {
	if u.cfg == nil {
		preds = b.Preds()
		if len(preds) == 1 {
			return preds[0], nil
		}
		return nil, preds
	}
	if u.regions == nil {
		u.regions = newRegions(u.cfg, slices.Collect(maps.Keys(u.defs)))
	}
	if u.regions.joins[b] {
		return nil, u.cfg.Preds(b)
	}
	return u.regions.nearest(u.cfg.Idom(b)), nil
}

// resolve follows dropped joins to the value that they stand for.
func resolve(v ir.Value) ir.Value {
	for {
		j, ok := v.(*join)
		if !ok || j.became == nil {
			return v
		}
		if next, ok := j.became.(*join); ok && next.became != nil {
			j.became = next.became
		}
		v = j.became
	}
}

// settle completes the joins that a question has opened, and returns what v has become.
func (u *Updater) settle(v ir.Value) ir.Value {
	// Asking about a predecessor may open more joins, so the list grows as it is read.
	for i := 0; i < len(u.pending); i++ {
		j := u.pending[i]
		for _, p := range j.preds {
			in := resolve(u.atEnd(p))
			j.incoming = append(j.incoming, in)
			if used, ok := in.(*join); ok {
				used.users = append(used.users, j)
			}
		}
	}
	u.dropTrivial(slices.Clone(u.pending))
	u.insert(slices.DeleteFunc(u.pending, func(j *join) bool { return j.became != nil }))
	u.pending = nil
	return resolve(v)
}

// dropTrivial replaces each join that has only one value coming in, apart from itself, with that value.
func (u *Updater) dropTrivial(work []*join) {
	for len(work) > 0 {
		j := work[len(work)-1]
		work = work[:len(work)-1]
		if j.became != nil {
			continue
		}
		j.became = u.onlyValue(j, j.incoming)
		if j.became == nil {
			continue
		}
		// The joins that took this one in may now have only one value too.
		work = append(work, j.users...)
		if heir, ok := j.became.(*join); ok {
			heir.users = append(heir.users, j.users...)
		}
	}
}

// onlyValue returns the one value other than self among those coming in, or nil if there are several.
func (u *Updater) onlyValue(self ir.Value, incoming []ir.Value) ir.Value {
	var only ir.Value
	for _, v := range incoming {
		v = resolve(v)
		switch {
		case v == self:
		case only == nil:
			only = v
		case !ir.SameValue(v, only):
			return nil
		}
	}
	if only == nil {
		return u.undef
	}
	return only
}

// insert makes all the phis before it gives any its entries, since they may refer to each other.
func (u *Updater) insert(joins []*join) {
	if u.cfg != nil {
		slices.SortFunc(joins, func(a, b *join) int { return u.cfg.Order(a.block) - u.cfg.Order(b.block) })
	}
	for _, j := range joins {
		phi := ir.NewInstr(ir.OpPhi, u.typ).WithName(u.nextName())
		phi.Origin = u.Origin
		j.became = phi
		u.journal.Insert(phi, j.block, j.block.First())
		u.Phis = append(u.Phis, phi)
	}
	for _, j := range joins {
		operands := make([]ir.Value, 0, 2*len(j.preds))
		for i, p := range j.preds {
			operands = append(operands, resolve(j.incoming[i]), p)
		}
		u.journal.AppendOperands(j.became.(*ir.Instr), operands...)
	}
}

func (u *Updater) nextName() string {
	if !u.Numbered {
		return u.name
	}
	u.number++
	return u.name + "." + strconv.Itoa(u.number-1)
}
