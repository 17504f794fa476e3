package licm

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
)

// This file has the decisions of phase 3, which keeps a cell of memory in SSA values while the loop runs.
// That is scalar promotion, after Lu and Cooper, "Register promotion in C programs" (1997).

// A promotion is the plan for one cell.
type promotion struct {
	*cell
	model     *ir.Instr // the access whose address is used for the new ones
	align     uint64
	meta      ir.Attachments // for the new accesses
	loadFirst bool           // the value from before the loop is needed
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
	l.knownMemory = nil
	l.knownGuarantee = nil
}

// judgeStoreSink decides on a cell that the loop stores to.
func (l *loop) judgeStoreSink(c *cell) (*promotion, verdict) {
	// An unsound rule may have hoisted one of the loads.
	c.accesses = slices.DeleteFunc(c.accesses, func(in *ir.Instr) bool { return !l.Defines(in) })
	plan := &promotion{cell: c, model: c.stores[0], align: l.pointers.AlignOf(c.stores[0])}
	// The new accesses need an address from outside the loop, and may promise only what all the old ones did.
	for _, in := range c.accesses {
		if l.varying(in) != nil {
			return nil, refuse("`%s` goes to the same address, but computes it in the loop", words.Whole(in))
		}
		plan.align = min(plan.align, l.pointers.AlignOf(in))
	}
	if tag := l.tagOf(c); tag != nil {
		plan.meta = ir.Attachments{{Kind: "tbaa", Node: tag}}
	}
	if v := l.chooseModel(plan); !v.ok() {
		return nil, v
	}
	// Memory is out of date while the loop runs, so nothing else may look at it or change it.
	if v := l.untouched(c); !v.ok() {
		return nil, v
	}
	// It is brought up to date on every way out.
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

// chooseModel picks an access whose address is not poison whenever any of the others is used.
// One place can be computed in ways that promise different things about overflow.
func (l *loop) chooseModel(plan *promotion) verdict {
	odd := slices.IndexFunc(plan.accesses, func(in *ir.Instr) bool { return !sameComputation(in.Address(), plan.model.Address(), 8) })
	if odd < 0 {
		return verdict{}
	}
	for _, in := range plan.accesses {
		if inside, _ := l.pointers.CanLoad(l.pointers.LocationOf(in), 1, l.preheader); inside || l.guarantee().Runs(in) {
			plan.model = in
			return verdict{}
		}
	}
	return refuse("%s and %s are one address computed in two ways, and either could be poison where it is not used",
		plan.model.Address(), plan.accesses[odd].Address())
}

// sameComputation reports whether two values are made by the same operations, flags included.
func sameComputation(a, b ir.Value, depth int) bool {
	x, y := ir.AsOperation(a), ir.AsOperation(b)
	if ir.SameValue(a, b) || x == nil || y == nil || depth == 0 {
		return ir.SameValue(a, b)
	}
	form := x.Op.Info().Form
	return (x.Op == ir.OpGEP || form == ir.FormCast || form == ir.FormBinary || analysis.IsPureIntrinsic(x)) && x.SameOperation(y) &&
		slices.EqualFunc(x.Operands(), y.Operands(), func(a, b ir.Value) bool { return sameComputation(a, b, depth-1) })
}

// untouched decides whether a cell's own accesses are all that reach its bytes.
func (l *loop) untouched(c *cell) verdict {
	m := l.memory()
	store := c.stores[0]
	at := l.pointers.LocationOf(store)
	at.Tag = l.tagOf(c)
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
	// The old value is needed if a path reaches a load, or an exit, before any store.
	plan.loadFirst = bareExit || unstored(firstLoads(plan.cell)...) || l.Option(unsoundStaleLoad) && len(plan.stores) < len(plan.accesses)
	jumps := l.memory().wanders != nil && l.pointers.Outlives(l.pointers.LocationOf(plan.model))
	const alone = "nothing else in the loop may read or write %s, "
	if address := plan.model.Address(); l.isOwnVariable(plan.model) && !jumps {
		plan.why = words.Say(alone+"which is local and does not escape", address)
		return verdict{}
	}
	plan.why = words.Say(alone+"and every way out stores to it", plan.model.Address())
	// An exception and a longjmp are ways out of the loop that have no block to put a store in.
	if call := l.memory().throws; call != nil {
		return refuse("`%s` may throw (it is not nounwind), and whoever catches must see what was stored", words.Whole(call))
	}
	if jumps {
		return l.jumpedPast()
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
			sources = append(sources, ssa.Point{Block: e.From, AtEnd: true})
			if len(sources) == 1 && unstored(sources...) {
				return true
			}
		}
	}
	return unstored(sources...)
}

// isOwnVariable reports whether a cell is in an alloca that does not escape, so that loading it and
// storing the same value back can do no harm.
func (l *loop) isOwnVariable(access *ir.Instr) bool {
	t := access.AccessType()
	layout := l.Module.Layout()
	hasPadding := t.IsAggregate() || layout.Bits(t)%8 != 0 // which a load and a store would not keep
	for _, target := range l.pointers.Targets(access.Address()) {
		if target.Kind != analysis.Stack || !l.pointers.IsPrivate(target) || hasPadding && target.Base.(*ir.Instr).Elem != t {
			return false
		}
	}
	return true
}

// jumpedPast is the refusal to leave a store for an exit that a call may never let the loop reach.
func (l *loop) jumpedPast() verdict {
	reader := words.Say("the caller")
	if setjmp := l.pointers.Setjmp(); setjmp != nil {
		reader = words.Say("the code after `%s`", words.Whole(setjmp))
	}
	return refuse("`%s` may longjmp, and %s must then see what was stored", words.Whole(l.memory().wanders), reader)
}

// tagOf returns the !tbaa that holds for a cell as a whole, or nil. An own variable has none: it is
// stored to on paths that the program's own accesses, and so their tags, say nothing about.
func (l *loop) tagOf(c *cell) *ir.Node {
	tag := c.stores[0].Meta.Get("tbaa")
	differs := func(in *ir.Instr) bool { return in.Meta.Get("tbaa") != tag }
	if tag == nil || slices.ContainsFunc(c.accesses, differs) || l.isOwnVariable(c.stores[0]) {
		return nil
	}
	return tag
}

// invented is the refusal to store on a path that did not.
func (l *loop) invented(c *cell) verdict {
	return refuse("a store in the exit would be one that the program may never make, to memory that may be read-only or shared").
		amend(func(o *pass.Obstacle) {
			path, atTop := l.barePath(c)
			o.Details = []words.Text{words.Say("the path %s leaves the loop without storing", words.Path(path))}
			if atTop {
				o.Cure = l.cureByRotating()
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
