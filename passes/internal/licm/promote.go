package licm

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
)

// This file makes the moves of phase 3.

// stem returns a name to base new ones on: that of a value, if it has one.
func stem(v ir.Value, otherwise string) string {
	if named, ok := v.(ir.Named); ok && named.Name() != "" {
		return named.Name()
	}
	return otherwise
}

// promote treats a cell as mem2reg treats a variable: the preheader and the stores assign it, and
// the loads and the exits read it.
func (l *loop) promote(plan *promotion) {
	j := l.Journal
	address := plan.model.Address()
	t := plan.model.AccessType()
	u := ssa.New(j, l.cfg, t, stem(address, "cell"))
	u.Origin = plan.stores[0].Origin
	u.Numbered = true
	made := slices.Concat(plan.stores, slices.DeleteFunc(slices.Clone(plan.accesses), func(in *ir.Instr) bool { return in.Op == ir.OpStore }))
	why := plan.why
	// The value on entry. If no path needs it, poison will do.
	var before ir.Value = ir.Poison(t)
	if plan.loadFirst {
		load := ir.NewInstr(ir.OpLoad, t, address).WithName(stem(address, "cell") + ".before")
		load.Align = plan.align
		if first := plan.accesses[0]; first.Op == ir.OpLoad && l.guarantee().Runs(first) {
			load.Meta = plan.meta
		}
		load.Origin = plan.accesses[0].Origin
		l.settled[load] = true
		j.InsertBefore(load, l.preheader.Terminator())
		before = load
		made = append(made, load)
		why = words.Say("%s\nit is loaded once, as %s in %s", why, load, l.preheader)
		l.Count(countLoadHoist, 1)
	}
	u.Define(l.preheader, before)
	// Find what each load gets and what each exit must store. That inserts the phis.
	reads := u.Carry(plan.accesses)
	made = append(made, l.storeInExits(plan, u)...)
	from := plan.stores[0].Block()
	// Nothing needs the loop's own accesses now.
	for _, r := range reads {
		if l.Option(unsoundStaleLoad) {
			r.Value = before
		}
		why = mention(why, r, len(reads))
		l.pointers.Replacing(r.Load)
		j.ReplaceUses(r.Load, r.Value)
		j.Erase(r.Load)
	}
	for _, store := range plan.stores {
		j.Erase(store)
	}
	u.Tidy()
	exits := l.exits().blocks
	if len(plan.stores) > 1 || len(exits) > 1 {
		why = words.Say("%s\nin place of %s in the loop there is one in each exit: %s", why, words.Count(len(plan.stores), "store"), exits)
	}
	if l.Option(unsoundStaleLoad) && len(reads) > 0 {
		why = words.Say("%s\nwith the store gone, its loads are taken to be invariant (an unsound rule)", why)
	}
	l.Count(countStoreSink, len(plan.stores))
	l.moved(pass.Move{Kind: "sink", What: words.Whole(plan.stores[0]), From: from, To: exits[0], Why: why, Instrs: append(made, u.Phis...)})
}

// mention adds a line about a replaced load, unless there are too many to tell.
func mention(why words.Text, r ssa.Read, reads int) words.Text {
	if reads > 4 {
		return why
	}
	return words.Say("%s\nthe load %s becomes %s", why, r.Load, r.Value)
}

func (l *loop) storeInExits(plan *promotion, u *ssa.Updater) []*ir.Instr {
	var stores []*ir.Instr
	for _, b := range l.exits().blocks {
		store := ir.NewInstr(ir.OpStore, ir.Void, u.AtEntry(b), plan.model.Address())
		store.Align = plan.align
		store.Meta = plan.meta
		store.Origin = plan.stores[0].Origin
		if len(plan.stores) == 1 {
			store.Loc = plan.stores[0].Loc
		}
		l.putStore(store, b)
		stores = append(stores, store)
	}
	return stores
}

func (l *loop) putStore(store *ir.Instr, b *ir.Block) {
	e := l.exits().byName[b]
	l.Journal.Move(store, b, e.rest)
	if e.top == e.rest {
		e.top = store
	}
}

// moveStoresBlindly is the unsound rule that a store to an invariant address can go to the exit.
// It heeds only what it must for the module to verify.
func (l *loop) moveStoresBlindly(accesses []*ir.Instr) (changed bool) {
	for _, store := range accesses {
		if store.Op != ir.OpStore || len(l.exits().blocks) == 0 || l.Option(noStoreSink) {
			continue
		}
		from := store.Block()
		to := l.exits().blocks[0]
		value := store.Operand(0)
		at := l.exits().byName[to].rest
		if def, ok := store.Address().(*ir.Instr); at == nil || ok && !l.cfg.InstrDominates(def, at) {
			continue
		}
		if def, ok := value.(*ir.Instr); ok && !l.cfg.InstrDominates(def, at) {
			u := ssa.New(l.Journal, l.cfg, value.Type(), stem(store.Address(), "cell")+".last")
			u.Define(from, value)
			l.Journal.SetOperand(store, 0, u.AtEntry(to))
		}
		l.putStore(store, to)
		changed = true
		l.Count(countStoreSink, 1)
		l.moved(pass.Move{
			Kind: "sink", What: words.Whole(store), From: from, To: to, Instrs: []*ir.Instr{store},
			Why: words.Say("its address does not change, and that is taken to be enough (an unsound rule)"),
		})
	}
	return changed
}
