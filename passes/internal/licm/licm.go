// Package licm is loop-invariant code motion. docs/licm.md states its rules.
//
// An instruction is invariant if its operands are defined outside the loop, or are invariant
// themselves (Aho, Lam, Sethi and Ullman, "Compilers", section 9.1). It may leave if that changes
// nothing that the program does:
//
//	hoist.go      phases 1 and 2: computations and loads go to the preheader
//	storesink.go  phase 3: a cell of memory is kept in SSA values, and stored once in each exit
//	loadsink.go   phase 4: a load that only later code uses goes to the exits
//	memory.go     what in the loop may read or write the same bytes
//
// Each phase is a decision, which changes nothing and gives either a reason or an obstacle, and a
// move. The pass and the question "why" both go through the same decisions.
package licm

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// The counters.
const (
	countBasic       = "LICM_Basic"
	countLoadHoist   = "LICM_LoadHoist"
	countStoreSink   = "LICM_StoreSink"
	countLoadSink    = "LICM_LoadSink"
	countNoPreheader = "LICM_NoPreheader"
	countBadStore    = "LICM_BadStore"
	countBadCalls    = "LICM_BadCalls"
)

// The options.
const (
	noBasic      = "no-basic"
	noLoadHoist  = "no-load-hoist"
	noStoreSink  = "no-store-sink"
	noLoadSink   = "no-load-sink"
	noExtensions = "no-extensions"

	unsoundOperands    = "unsound-invariant-operands"
	unsoundDominance   = "unsound-dominates-exits"
	unsoundSamePointer = "unsound-same-pointer"
	unsoundNamedMemory = "unsound-named-memory"
	unsoundStoreToExit = "unsound-store-to-exit"
	unsoundStaleLoad   = "unsound-stale-load"
)

// Pass makes one iteration over one loop in each step.
var Pass = &pass.Pass{
	Name:     "licm",
	Summary:  "move loop-invariant instructions, loads and stores out of their loops",
	Counters: []string{countBasic, countLoadHoist, countStoreSink, countLoadSink, countNoPreheader, countBadStore, countBadCalls},
	Options: []pass.Option{
		{Name: noBasic, Help: "do not hoist instructions that touch no memory"},
		{Name: noLoadHoist, Help: "do not hoist loads"},
		{Name: noStoreSink, Help: "do not sink stores"},
		{Name: noLoadSink, Help: "do not sink loads"},
		{Name: noExtensions, Help: "keep to the four phases: do not hoist calls or regroup addresses"},
		{Name: unsoundOperands, Help: "wrong: hoist whatever has invariant operands, even if it may trap"},
		{Name: unsoundDominance, Help: "wrong: take a block that dominates every exit to be sure to run"},
		{Name: unsoundSamePointer, Help: "wrong: only a store to the very same pointer holds a load back"},
		{Name: unsoundNamedMemory, Help: "wrong: take allocas and globals to be always safe to load, and written only by name"},
		{Name: unsoundStoreToExit, Help: "wrong: move any store with an invariant address to the first exit"},
		{Name: unsoundStaleLoad, Help: "wrong: once a store has been sunk, load its bytes before the loop"},
	},
	Loops:   true,
	Idle:    "there is no loop",
	Run:     run,
	Explain: explain,
}

// A function is what the loops of one function share.
type function struct {
	*pass.Context
	cfg      *analysis.CFG
	pointers *analysis.Pointers
	// settled has the loads that can no longer be counted as held, because they have been or because the pass
	// made them, and the addresses that regrouping made.
	settled    map[*ir.Instr]bool
	remainders map[*analysis.Loop]*remainder
}

func newFunction(c *pass.Context, f *ir.Func) *function {
	return &function{
		Context: c, cfg: c.CFG(f), pointers: analysis.NewPointers(f),
		settled: map[*ir.Instr]bool{}, remainders: map[*analysis.Loop]*remainder{},
	}
}

// mostExcuses is for how many loops a run that has moved nothing yet works out why.
const mostExcuses = 10

func run(c *pass.Context) {
	excuses := 0
	for f := range c.Funcs() {
		fn := newFunction(c, f)
		// Inner loops come first: what leaves one lands in its parent, and may then leave that too.
		for _, each := range fn.cfg.Loops().All {
			if !c.InScope(each) {
				continue
			}
			l := fn.newLoop(each)
			l.start()
			if l.preheader != nil {
				l.optimise()
			}
			switch {
			case l.preheader == nil:
				c.Count(countNoPreheader, 1)
				c.Blocked(l.noPreheader())
			case l.moves > 0: // the run has done something, so nobody will ask why it has not
				excuses = mostExcuses
			case excuses < mostExcuses:
				excuses++
				c.Blocked(l.excuse())
			default:
				c.Blocked(pass.Obstacle{Why: words.Say("nothing can leave %s", l.name())})
			}
			l.finish()
		}
	}
}

// optimise iterates until nothing moves. One iteration is not enough: a hoisted load can make an
// addition invariant, and that addition the address of another load.
func (l *loop) optimise() {
	for iteration := 1; ; iteration++ {
		l.Step(l.cfg.Func, words.Say("iteration %d on %s", iteration, l.name()))
		before := l.moves
		l.iterate()
		l.EndStep()
		if l.moves == before {
			break
		}
	}
	l.countHeldLoads()
	l.regroup()
}

// iterate runs the four phases on the instructions that have become invariant since the last time.
func (l *loop) iterate() {
	l.hoistComputations()
	accesses := l.hoistLoads()
	promoted := l.sinkStores(accesses)
	if promoted {
		l.forget() // the loop writes less than it did
	}
	l.sinkLoads(accesses)
	if promoted {
		l.restart()
	}
}

// hoistComputations is phase 1. Each move may add that instruction's users to the queue.
func (l *loop) hoistComputations() {
	for in := range l.plain.drain() {
		if v := l.judgeBasic(in); v.ok() {
			l.hoist(in, v)
		}
	}
}

// hoistLoads is phase 2. It returns the loads and stores with invariant addresses that are still in the loop.
func (l *loop) hoistLoads() (left []*ir.Instr) {
	for in := range l.accesses.drain() {
		if in.Op == ir.OpLoad {
			if v := l.judgeLoadHoist(in); v.ok() {
				l.hoist(in, v)
				continue
			}
		}
		left = append(left, in)
	}
	return left
}

// sinkLoads is phase 4.
func (l *loop) sinkLoads(accesses []*ir.Instr) {
	for _, in := range accesses {
		if in.Op != ir.OpLoad || !l.Defines(in) { // phase 3 may have replaced it
			continue
		}
		plan, v := l.judgeLoadSink(in)
		if v.ok() {
			l.sinkLoad(plan, v)
		} else {
			l.stuck = append(l.stuck, in)
		}
	}
}

// countHeldLoads counts the loads that a store or a call holds in the loop. Stores are tested first.
func (l *loop) countHeldLoads() {
	for _, load := range l.stuck {
		if l.settled[load] || !l.Defines(load) {
			continue
		}
		if writer, _ := l.writer(load); writer != nil {
			l.settled[load] = true
			if writer.IsCall() {
				l.Count(countBadCalls, 1)
			} else {
				l.Count(countBadStore, 1)
			}
		}
	}
}
