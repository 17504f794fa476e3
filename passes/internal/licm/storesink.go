package licm

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
)

// This file has phase 3, which keeps a cell of memory in SSA values while the loop runs.

// A promotion is the plan for one cell.
type promotion struct {
	*cell
	model     *ir.Instr // the access whose address is used for the new ones
	align     uint64
	loadFirst bool // the value from before the loop is needed
	why       words.Text
}

// sinkStores handles the cells of the given accesses, and reports whether it changed any.
// It decides on all of them first, since replacing loads changes what pointers are derived from.
func (l *loop) sinkStores(accesses []*ir.Instr) bool {
	if l.Option(unsoundStoreToExit) {
		return l.moveStoresBlindly(accesses)
	}
	var plans []*promotion
	seen := map[*cell]bool{}
	for _, in := range accesses {
		if c := l.memory().cells[in]; len(c.stores) > 0 && !seen[c] {
			seen[c] = true
			if plan, v := l.judgeStoreSink(c); v.ok() {
				plans = append(plans, plan)
			}
		}
	}
	for _, plan := range plans {
		l.promote(plan)
	}
	return len(plans) > 0
}

// forget is called when stores have left the loop.
func (l *loop) forget() {
	l.pointers.Forget()
	l.knownMemory, l.knownGuarantee = nil, nil
}

func (l *loop) judgeStoreSink(c *cell) (*promotion, verdict) {
	// An unsound rule may have hoisted one of the loads.
	c.accesses = slices.DeleteFunc(c.accesses, func(in *ir.Instr) bool { return !l.Defines(in) })
	plan := &promotion{cell: c, model: c.stores[0], align: l.pointers.AlignOf(c.stores[0])}
	for _, in := range c.accesses {
		if l.varying(in) != nil {
			return nil, refuse("`%s` goes to the same address, but computes it in the loop", words.Whole(in))
		}
		if plan.align = min(plan.align, l.pointers.AlignOf(in)); in.Address() != plan.model.Address() && l.guarantee().Runs(in) {
			plan.model = in // its way of computing the address cannot give poison
		}
	}
	if v := l.untouched(c); !v.ok() {
		return nil, v
	}
	switch e := l.exits(); {
	case len(e.blocks) == 0:
		return nil, refuse("the loop has no exit to put a store in")
	case e.unfit != nil:
		return nil, e.unfit.fit
	}
	if v := l.judgePaths(plan); !v.ok() {
		return nil, v
	}
	if plan.loadFirst {
		if v := l.safeToLoadCell(plan); !v.ok() {
			return nil, v
		}
	}
	return plan, l.unlessOff(noStoreSink, verdict{why: plan.why})
}

// untouched decides whether a cell's own accesses are all that reach its bytes.
func (l *loop) untouched(c *cell) verdict {
	m, store := l.memory(), c.stores[0]
	at := l.pointers.LocationOf(store)
	own := func(in *ir.Instr) bool { return m.cells[in] == c }
	for _, writes := range []*analysis.AccessSet{m.stores, m.calls} {
		if other, why := writes.Overlapping(at, own); other != nil {
			return l.conflict(store, other, "write", why)
		}
	}
	if other, why := m.reads.Overlapping(at, own); other != nil {
		return l.conflict(store, other, "read", why)
	}
	return verdict{}
}

// judgePaths decides whether a store in every exit does no more and no less than the loop did, and
// whether the value from before the loop is needed.
func (l *loop) judgePaths(plan *promotion) verdict {
	unstored := l.unstored(plan.cell)
	bareExit := l.bareExit(unstored)
	plan.loadFirst = bareExit || unstored(firstLoads(plan.cell)...) || l.Option(unsoundStaleLoad) && len(plan.stores) < len(plan.accesses)
	const alone = "nothing else in the loop may read or write %s, "
	if address := plan.model.Address(); l.isOwnVariable(plan) {
		plan.why = words.Say(alone+"which is local and does not escape", address)
		return verdict{}
	}
	plan.why = words.Say(alone+"and every way out stores to it", plan.model.Address())
	if call := l.memory().throws; call != nil {
		return refuse("`%s` may throw (it is not nounwind), and whoever catches must see what was stored", words.Whole(call))
	}
	if call := l.memory().wanders; call != nil && l.mayJumpPast(plan) {
		return refuse("`%s` may longjmp, and the caller must then see what was stored", words.Whole(call))
	}
	if bareExit {
		return l.invented(plan.cell)
	}
	return verdict{}
}

// unstored returns a test of whether some path from the preheader reaches one of the points
// before any of the cell's stores.
func (l *loop) unstored(c *cell) func(...ssa.Point) bool {
	blocks := []*ir.Block{l.preheader}
	for _, store := range c.stores {
		blocks = append(blocks, store.Block())
	}
	flow := ssa.NewFlow(l.cfg, blocks)
	return func(points ...ssa.Point) bool { return slices.Contains(flow.Sources(points...), l.preheader) }
}

// firstLoads returns the tops of the blocks that load a cell before they store it.
func firstLoads(c *cell) []ssa.Point {
	var points []ssa.Point
	for i, in := range c.accesses {
		if in.Op == ir.OpLoad && (i == 0 || c.accesses[i-1].Block() != in.Block()) {
			points = append(points, ssa.Point{Block: in.Block()})
		}
	}
	return points
}

// bareExit reports whether the loop can be left before any store. An exit that the first trip
// does not take counts only if that trip can end without a store.
func (l *loop) bareExit(unstored func(...ssa.Point) bool) bool {
	var latches, sources []ssa.Point
	for _, latch := range l.Latches {
		latches = append(latches, ssa.Point{Block: latch, AtEnd: true})
	}
	bareTrip := unstored(latches...)
	for _, e := range l.exits().edges {
		if bareTrip || !l.guarantee().Stays(e) {
			// The first exit is the likeliest, and trying it alone keeps a refusal cheap.
			if sources = append(sources, ssa.Point{Block: e.From, AtEnd: true}); len(sources) == 1 && unstored(sources...) {
				return true
			}
		}
	}
	return unstored(sources...)
}

// isOwnVariable reports whether a cell is in an alloca that does not escape, so that loading it and
// storing the same value back can do no harm.
func (l *loop) isOwnVariable(plan *promotion) bool {
	t, layout := plan.model.AccessType(), l.Module.Layout()
	hasPadding := t.IsAggregate() || layout.Bits(t)%8 != 0 // which a load and a store would not keep
	for _, target := range l.pointers.Origins(plan.model.Address()) {
		if target.Kind != analysis.Stack || !l.pointers.IsPrivate(target) || hasPadding && target.Base.(*ir.Instr).Elem != t {
			return false
		}
	}
	return true
}

// mayJumpPast reports whether a longjmp could show the caller a noalias argument that lacks a store.
// Calls are taken not to access such memory, so nothing else stands in the way.
func (l *loop) mayJumpPast(plan *promotion) bool {
	if !slices.ContainsFunc(l.pointers.Origins(plan.model.Address()), func(t analysis.Target) bool { return t.Kind == analysis.Restricted }) {
		return false
	}
	return slices.ContainsFunc(jumpFunctions, func(name string) bool { return l.Module.Func(name) != nil })
}

var jumpFunctions = []string{"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"}

// invented is the refusal to store on a path that did not.
func (l *loop) invented(c *cell) verdict {
	return refuse("a store in the exit would be one that the program may never make, to memory that may be read-only or shared").
		amend(func(o *pass.Obstacle) {
			path, atTop := l.barePath(c)
			if o.Details = []words.Text{words.Say("the path %s leaves the loop without storing", words.Path(path))}; atTop {
				o.Cure = cureRotate
			}
		})
}

// barePath returns a way through the loop that passes none of a cell's stores. atTop says that the
// only one leaves at once by the header's own test.
func (l *loop) barePath(c *cell) (path []*ir.Block, atTop bool) {
	stores := map[*ir.Block]bool{}
	for _, store := range c.stores {
		stores[store.Block()] = true
	}
	outside := func(b *ir.Block) bool { return !l.Contains(b) }
	bare := func(b *ir.Block) bool { return !stores[b] }
	goesOn := func(b *ir.Block) bool {
		return slices.Contains(l.Latches, b) || b != l.Header && slices.ContainsFunc(slices.Collect(b.Succs()), outside)
	}
	start := l.cfg.Path(l.Header, goesOn, func(b *ir.Block) bool { return bare(b) && !outside(b) })
	if start == nil {
		return l.cfg.Path(l.Header, outside, bare), true
	}
	last := len(start) - 1
	return append(start[:last], l.cfg.Path(start[last], outside, bare)...), false
}

// safeToLoadCell lets any access that is sure to run vouch for the address.
func (l *loop) safeToLoadCell(plan *promotion) verdict {
	v := l.safeToLoad(plan.model, plan.align)
	if !v.ok() && slices.ContainsFunc(plan.accesses, l.guarantee().Runs) {
		return verdict{}
	}
	return v
}

// stem returns a name to base new ones on: that of a value, if it has one.
func stem(v ir.Value, otherwise string) string {
	if named, ok := v.(ir.Named); ok && named.Name() != "" {
		return named.Name()
	}
	return otherwise
}

func (l *loop) promote(plan *promotion) {
	j, address, t := l.Journal, plan.model.Address(), plan.model.AccessType()
	u := ssa.New(j, l.cfg, t, stem(address, "cell"))
	u.Origin, u.Numbered = plan.stores[0].Origin, true
	made := slices.Concat(plan.stores, slices.DeleteFunc(slices.Clone(plan.accesses), func(in *ir.Instr) bool { return in.Op == ir.OpStore }))
	why := plan.why
	var before ir.Value = ir.Poison(t)
	if plan.loadFirst {
		load := ir.NewInstr(ir.OpLoad, t, address).WithName(stem(address, "cell") + ".before")
		load.Align, load.Origin, l.settled[load] = plan.align, plan.accesses[0].Origin, true
		j.InsertBefore(load, l.preheader.Terminator())
		before, made = load, append(made, load)
		why = words.Say("%s\nit is loaded once, as %s in %s", why, load, l.preheader)
		l.Count(countLoadHoist, 1)
	}
	u.Define(l.preheader, before)
	reads := u.Carry(plan.accesses)
	made = append(made, l.storeInExits(plan, u)...)
	from := plan.stores[0].Block()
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
		store.Align, store.Origin = plan.align, plan.stores[0].Origin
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
		from, to, value := store.Block(), l.exits().blocks[0], store.Operand(0)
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
