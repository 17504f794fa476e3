package scalar

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/internal/sem/library"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Dead store elimination is liveness for memory: a store is dead if, on every path from it, its bytes
// are overwritten or cease to exist before anything can read them.

const (
	countDeadStores = "DSE_Dead"
	countIdleStores = "DSE_Unchanged"
	countDeadBlocks = "DSE_Allocations"

	// mostDSESteps is how many accesses and blocks are looked at after one store. It keeps the pass linear.
	mostDSESteps = 300
)

// DSE is the pass dse.
var DSE = &pass.Pass{
	Name:     "dse",
	Summary:  "delete stores whose values nothing can read",
	Counters: []string{countDeadStores, countIdleStores, countDeadBlocks},
	Idle:     "there is no store",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			c.Step(f, words.Say("delete the dead stores of %s", f))
			newStoreJudge(c.CFG(f)).deleteDead(c)
			deleteUnusedBlocks(c, f)
		}
	},
	Explain: func(c *pass.Context, in *ir.Instr) []pass.Obstacle {
		cfg := c.CFG(in.Func())
		if in.Op != ir.OpStore && !analysis.IsBulk(in) || !cfg.Reachable(in.Block()) {
			return nil
		}
		counter, why := newStoreJudge(cfg).judge(in)
		if counter != "" {
			why = words.Say("%s can be deleted: %s", in, why)
		}
		return []pass.Obstacle{{Subject: in, Why: why}}
	},
}

type storeJudge struct {
	cfg      *analysis.CFG
	pointers *analysis.Pointers
	// touching has, for each block, its calls and accesses. Those that have been deleted stay in it.
	touching map[*ir.Block][]*ir.Instr
	position map[*ir.Instr]int
	unread   map[ir.Value]bool
}

func newStoreJudge(cfg *analysis.CFG) *storeJudge {
	s := &storeJudge{
		cfg: cfg, pointers: analysis.NewPointers(cfg.Func),
		touching: map[*ir.Block][]*ir.Instr{}, position: map[*ir.Instr]int{}, unread: map[ir.Value]bool{},
	}
	for in := range cfg.Func.Instrs() {
		if b := in.Block(); in.IsCall() || analysis.MemoryMode(in) != 0 {
			s.position[in] = len(s.touching[b])
			s.touching[b] = append(s.touching[b], in)
		}
	}
	return s
}

// deleteDead goes backwards, since a deleted store may take with it the load that kept an earlier one alive.
func (s *storeJudge) deleteDead(c *pass.Context) {
	for _, b := range slices.Backward(s.cfg.ReversePostOrder()) {
		for _, in := range slices.Backward(s.touching[b]) {
			if in.Block() == nil || in.Op != ir.OpStore && !analysis.IsBulk(in) {
				continue
			}
			counter, why := s.judge(in)
			if counter == "" {
				c.Blocked(pass.Obstacle{Subject: in, Why: why})
				continue
			}
			c.Journal.Erase(in)
			unused := surgery.EraseUnused(c.Journal, in.Operands()...)
			if len(unused) > 0 {
				why = words.Say("%s\nnothing else used %s", why, unused)
			}
			c.Count(counter, 1)
			c.Moved(pass.Move{Kind: "delete", What: words.Whole(in), From: b, Why: why, Instrs: append([]*ir.Instr{in}, unused...)})
		}
	}
}

// deleteUnusedBlocks deletes each malloc or calloc that is left with no use but to be freed.
func deleteUnusedBlocks(c *pass.Context, f *ir.Func) {
	calls := func(in *ir.Instr, name string) bool {
		return in.Op == ir.OpCall && library.Called(in) == library.Named(name)
	}
	for _, in := range slices.Collect(f.Instrs()) {
		if in.Block() == nil || !calls(in, "malloc") && !calls(in, "calloc") {
			continue
		}
		if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !calls(u.User, "free") || len(u.User.Uses()) > 0 }) {
			continue
		}
		from := in.Block()
		gone := []*ir.Instr{in}
		for _, u := range ir.SortedUses(in) {
			gone = append(gone, u.User)
		}
		for _, each := range slices.Compact(gone) {
			c.Journal.Erase(each)
		}
		c.Count(countDeadBlocks, 1)
		c.Moved(pass.Move{Kind: "delete", What: words.Whole(in), From: from, Why: words.Say("nothing is done with the block but to free it"), Instrs: gone})
	}
}

// judge returns the counter for a store that can go, or "" for one that stays; and why.
func (s *storeJudge) judge(store *ir.Instr) (counter string, why words.Text) {
	at, ok := s.written(store)
	switch {
	case !ok:
		return "", words.Say("%s stays: it is volatile or atomic", store)
	case s.isNeverRead(at):
		return countDeadStores, words.Say("nothing ever reads %s", pointer.Base(at.Ptr))
	case s.changesNothing(store, at):
		return countIdleStores, words.Say("it puts back what %s has just loaded from there", store.Operand(0))
	}
	dead, why := s.follow(store, at)
	if !dead {
		return "", words.Say("%s stays: %s", store, why)
	}
	return countDeadStores, why
}

// written returns the bytes that a plain store, memset or memcpy writes.
func (s *storeJudge) written(in *ir.Instr) (at analysis.Location, ok bool) {
	if in.Op == ir.OpStore {
		return s.pointers.LocationOf(in), in.IsSimpleAccess()
	}
	if in.Op != ir.OpCall || !analysis.IsBulk(in) || analysis.IsVolatile(in) {
		return at, false
	}
	return s.pointers.Accesses(in)[0].Location, true
}

// isNeverRead reports whether a location is in an object of the function's own that is only ever written.
func (s *storeJudge) isNeverRead(at analysis.Location) bool {
	object, ok := pointer.Base(at.Ptr).(*ir.Instr)
	if !ok || object.Op == ir.OpPhi || object.Op == ir.OpSelect || s.pointers.Outlives(at) {
		return false
	}
	unread, known := s.unread[object]
	if !known {
		unread = !slices.ContainsFunc(s.pointers.Derived(object), func(v ir.Local) bool { return slices.ContainsFunc(v.Uses(), readsThrough) })
		s.unread[object] = unread
	}
	return unread
}

func readsThrough(u ir.Use) bool {
	in := u.User
	if analysis.IsBulk(in) {
		return u.Index != 1
	}
	return !analysis.IsLifetimeMarker(in) && !isFree(in) && analysis.MemoryMode(in)&analysis.Reads != 0
}

func isFree(in *ir.Instr) bool { return library.Called(in) == library.Named("free") }

// changesNothing recognises "x = *p; *p = x" within a block.
func (s *storeJudge) changesNothing(store *ir.Instr, at analysis.Location) bool {
	load, ok := store.Operand(0).(*ir.Instr)
	if !ok || store.Op != ir.OpStore || load.Op != ir.OpLoad || !load.IsSimpleAccess() || load.Block() != store.Block() {
		return false
	}
	between := s.touching[store.Block()][s.position[load]:s.position[store]]
	if len(between) > mostDSESteps || s.pointers.PlaceOf(load.Address()) != s.pointers.PlaceOf(at.Ptr) {
		return false
	}
	at.Tag = nil // in C, a store of another type may reuse the bytes
	return !slices.ContainsFunc(between, func(in *ir.Instr) bool {
		may, _ := s.pointers.MayAccess(in, analysis.Writes, at)
		return may
	})
}

// follow walks every path from a store, until each has lost the value or one may read it.
func (s *storeJudge) follow(store *ir.Instr, at analysis.Location) (dead bool, why words.Text) {
	var ends []*ir.Instr
	outlives := s.pointers.Outlives(at)
	budget := mostDSESteps
	seen := map[*ir.Block]bool{}
	skip := s.position[store] + 1
	for work := []*ir.Block{store.Block()}; len(work) > 0; work = work[1:] {
		b := work[0]
		var end *ir.Instr
		for _, in := range s.touching[b][skip:] {
			budget--
			if budget < 0 {
				break
			}
			if in.Block() == nil {
				continue
			}
			if s.endsLife(in, at) {
				end = in
				break
			}
			if why := s.observes(in, at, outlives); !why.IsZero() {
				return false, why
			}
			if later, ok := s.written(in); ok && s.pointers.Covers(later, at) {
				end = in
				break
			}
		}
		skip = 0
		budget--
		if budget < 0 {
			return false, words.Say("more than %d accesses and blocks follow it, which is too many to examine", mostDSESteps)
		}
		if end != nil {
			ends = append(ends, end)
			continue
		}

		// The value is still there at the end of the block.
		leaves := true
		for next := range b.Succs() {
			leaves = false
			if why := s.cannotFollow(b, next, at, outlives); !why.IsZero() {
				return false, why
			}
			if !seen[next] {
				seen[next] = true
				work = append(work, next)
			}
		}
		if leaves || b.Terminator().Op == ir.OpCatchSwitch {
			if outlives && !s.isOnStack(at) {
				return false, words.Say("the caller may read it after %s", b.Terminator())
			}
			ends = append(ends, b.Terminator())
		}
	}
	if ends == nil {
		return true, words.Say("no path from it reads those bytes")
	}
	return true, words.Say("on every path its bytes are overwritten or cease to exist before anything reads them, at %s", ends)
}

func (s *storeJudge) isOnStack(at analysis.Location) bool {
	return !slices.ContainsFunc(s.pointers.Targets(at.Ptr), func(t analysis.Target) bool { return t.Kind != analysis.Stack })
}

func (s *storeJudge) endsLife(in *ir.Instr, at analysis.Location) bool {
	if !in.CallsIntrinsic("llvm.lifetime.end") && !isFree(in) || len(in.Args()) == 0 {
		return false
	}
	return in.Args()[len(in.Args())-1] == pointer.Base(at.Ptr)
}

// observes says how an instruction may let a stored value be seen.
func (s *storeJudge) observes(in *ir.Instr, at analysis.Location, outlives bool) words.Text {
	if may, why := s.pointers.MayAccess(in, analysis.Reads, at); may {
		return words.Say("%s may read it, since %s", in, why)
	}
	if outlives && (analysis.MayUnwind(in) || analysis.MayNotReturn(in)) {
		return words.Say("%s may throw, exit or longjmp, and the code that runs then may read it", in)
	}
	return words.Text{}
}

// cannotFollow says why the walk must not take an edge.
func (s *storeJudge) cannotFollow(from, to *ir.Block, at analysis.Location, outlives bool) words.Text {
	if s.cfg.Order(to) > s.cfg.Order(from) {
		return words.Text{}
	}
	// On another trip, the same instruction may compute another address.
	base, _ := pointer.Split(s.cfg.Func.Module().Layout(), at.Ptr)
	if def, ok := base.(*ir.Instr); ok && s.cfg.Order(def.Block()) >= s.cfg.Order(to) {
		return words.Say("a path goes back to %s, after which %s may be another address", to, at.Ptr)
	}
	if l := s.cfg.Loops().Of(to); outlives && (l == nil || l.Header != to || !l.Ends()) {
		return words.Say("the cycle through %s may never end, and the value would then stay", to)
	}
	return words.Text{}
}
