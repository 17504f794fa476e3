package loopform

import (
	"slices"
	"sort"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
	"irlab/passes/internal/surgery"
)

const countClosed = "LCSSA_Values"

// LCSSA is the pass lcssa.
var LCSSA = &pass.Pass{
	Name:     "lcssa",
	Summary:  "send every value that is used after its loop through a phi in the loop's exit",
	Counters: []string{countClosed},
	Loops:    true,
	Idle:     "no value of a loop is used after it, except by phis in its exits",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			k := newCloser(c, f)
			k.wanted = func(l *analysis.Loop, _ ir.Use) bool { return c.InScope(l) }
			k.count = func() { c.Count(countClosed, 1) }
			for _, l := range k.cfg.Loops().All {
				c.Step(f, words.Say("close loop %s", l.Header))
				for _, b := range l.OwnBlocks() {
					k.closeAll(l, slices.Collect(b.Instrs()))
				}
			}
		}
	},
}

// A closer adds the phis of loop-closed SSA form. It leaves the graph as it is.
type closer struct {
	c      *pass.Context
	cfg    *analysis.CFG
	exits  map[*analysis.Loop][]exit // in preorder of the dominator tree
	wanted func(l *analysis.Loop, outside ir.Use) bool
	count  func()
}

type exit struct {
	block     *ir.Block
	order     int
	dedicated bool
}

func newCloser(c *pass.Context, f *ir.Func) *closer {
	return &closer{c: c, cfg: c.CFG(f), exits: map[*analysis.Loop][]exit{}}
}

func (k *closer) exitsOf(l *analysis.Loop) []exit {
	if k.exits[l] == nil {
		for _, b := range l.Exits() {
			order, _ := k.cfg.Subtree(b)
			k.exits[l] = append(k.exits[l], exit{b, order, l.SharedWith(b) == nil})
		}
		slices.SortFunc(k.exits[l], func(a, b exit) int { return a.order - b.order })
	}
	return k.exits[l]
}

// closeAll closes values of l. A new phi that lands in a loop beside l is closed too, since that
// loop's turn may have passed.
func (k *closer) closeAll(l *analysis.Loop, work []*ir.Instr) {
	for ; len(work) > 0; work = work[1:] {
		for _, phi := range k.close(work[0]) {
			if home := k.cfg.Loops().Of(phi.Block()); home != nil && !home.Encloses(l) {
				work = append(work, phi)
			}
		}
	}
}

// close routes the uses of def that lie outside its innermost loop through phis, which it returns.
func (k *closer) close(def *ir.Instr) []*ir.Instr {
	l := k.cfg.Loops().Of(def.Block())
	stays := func(u ir.Use) bool { return l.Contains(u.Block()) || !k.cfg.Reachable(u.Block()) || !k.wanted(l, u) }
	if def.Type() == ir.Token || !slices.ContainsFunc(def.Uses(), func(u ir.Use) bool { return !stays(u) }) {
		return nil
	}
	uses := slices.DeleteFunc(ir.SortedUses(def), stays)
	r := router{closer: k, loop: l, def: def, phis: map[*ir.Block]*ir.Instr{}, homes: map[ir.Value]*ir.Block{}}
	for _, u := range uses {
		k.c.Journal.SetOperand(u.User, u.Index, r.valueIn(u.Block()))
	}
	phis := r.finish()
	var blocks []*ir.Block
	for _, phi := range phis {
		if r.homes[phi] != nil {
			blocks = append(blocks, phi.Block())
		}
	}
	k.count()
	k.c.Moved(pass.Move{
		Kind: "close", What: words.Say("%s with a phi in %s", def, blocks), Instrs: append([]*ir.Instr{def}, phis...),
		Why: words.Say("%s is made in loop %s and used after it, in %s", def, l.Header, uses[0].User.Block()),
	})
	return phis
}

// A router finds the phis that carry one value out of its loop.
type router struct {
	*closer
	loop    *analysis.Loop
	def     *ir.Instr
	phis    map[*ir.Block]*ir.Instr // for each exit; inserted only if they get a use
	homes   map[ir.Value]*ir.Block
	order   []*ir.Instr
	updater *ssa.Updater
}

func (r *router) phiIn(b *ir.Block) *ir.Instr {
	if r.phis[b] == nil {
		phi := ir.NewInstr(ir.OpPhi, r.def.Type()).WithName(surgery.Suffixed(r.def, "lcssa"))
		phi.Origin = r.def.Origin
		r.phis[b] = phi
		r.homes[phi] = b
		r.order = append(r.order, phi)
	}
	return r.phis[b]
}

func (r *router) reaches(b *ir.Block) bool { return r.cfg.InstrDominates(r.def, b.First()) }

// valueIn returns what stands for the value in a block outside the loop. Most such blocks lie
// under one exit, and then the loop's other exits need not be looked at.
func (r *router) valueIn(b *ir.Block) ir.Value {
	exits := r.exitsOf(r.loop)
	order, _ := r.cfg.Subtree(b)
	if i := sort.Search(len(exits), func(i int) bool { return exits[i].order > order }) - 1; i >= 0 {
		if e := exits[i]; e.dedicated && r.cfg.Dominates(e.block, b) && r.reaches(e.block) {
			return r.phiIn(e.block)
		}
	}
	if r.updater == nil {
		r.updater = ssa.New(r.c.Journal, r.cfg, r.def.Type(), surgery.Suffixed(r.def, "merge"))
		r.updater.Origin = r.def.Origin
		for _, e := range exits {
			if r.reaches(e.block) {
				r.updater.Define(e.block, r.phiIn(e.block))
			}
		}
	}
	return r.updater.AtEnd(b)
}

// finish inserts the exit phis that are used, and returns all the new phis.
func (r *router) finish() []*ir.Instr {
	var inserted []*ir.Instr
	for done := -1; done < len(inserted); {
		done = len(inserted)
		for _, phi := range r.order {
			if phi.Block() != nil || len(phi.Uses()) == 0 {
				continue
			}
			b := r.homes[phi]
			r.c.Journal.Insert(phi, b, b.First())
			for _, p := range r.cfg.Preds(b) {
				var v ir.Value = r.def
				if !r.loop.Contains(p) && r.cfg.Reachable(p) {
					v = r.valueIn(p)
				}
				r.c.Journal.AppendOperands(phi, v, p)
			}
			inserted = append(inserted, phi)
		}
	}
	if r.updater != nil {
		inserted = append(inserted, r.updater.Phis...)
	}
	return inserted
}
