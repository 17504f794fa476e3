package commands

import (
	"irlab/internal/engine/checked"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
	"irlab/session"
)

// runState is what the commands that run code keep from one to the next. Most of it is about the
// module as it was at one moment, and is dropped when that changes.
type runState struct {
	head    *session.Entry
	version uint64

	profile *checked.Profile

	run       *debug.Run // the debug run, or the latest on the checked engine
	isOpen    bool       // run is a debug run, or a run that faulted
	ownInput  bool       // run reads a file, and not the console
	stoppedIn *ir.Func

	// Breakpoints outlast changes to the module.
	breakpoints    []*debug.Breakpoint
	lastBreakpoint int
}

// liveRuns returns the state of runs, emptied if the module has changed. The head of history also
// moves when only the insert point does, and the journal's version when `diff` looks at the past,
// so it takes both to mean a change.
func (l *Lab) liveRuns() *runState {
	head, version := l.session.Head(), l.session.Journal().Version()
	if head != l.runs.head && version != l.runs.version {
		l.dropRuns()
	}
	l.runs.head, l.runs.version = head, version
	return &l.runs
}

func (l *Lab) dropRuns() {
	l.runs.profile = nil
	l.closeRun()
}

func (l *Lab) closeRun() {
	if l.runs.run != nil {
		_ = l.runs.run.Close() // what an abandoned program had open is of no more use
	}
	l.runs.run, l.runs.isOpen, l.runs.stoppedIn = nil, false, nil
}

// keepRun makes run, which may be nil, the one that the debugger's commands use.
func (c *call) keepRun(run *debug.Run, isOpen bool) {
	s := c.liveRuns()
	c.closeRun()
	if s.run, s.isOpen, s.ownInput = run, isOpen, c.has("input"); run != nil && c.session.State.Allocators != nil {
		run.Allocators = *c.session.State.Allocators
	}
}

// dropRunsOnEdit says so only of a run that has been stepped, not of every fault that is then put right.
func dropRunsOnEdit(c *call) {
	inUse := c.runs.stoppedIn != nil
	if c.liveRuns(); c.edited() {
		c.dropRuns()
	}
	if inUse && c.runs.run == nil && (c.edited() || c.session.Head() != c.before) {
		c.note("this change ends the debug run")
	}
}

// blockCounts returns how often each block of f ran in the latest profile, by the block's index.
// It reports false if the module has changed since, or there has been none.
func (l *Lab) blockCounts(f *ir.Func) ([]uint64, bool) {
	p := l.liveRuns().profile
	if p == nil {
		return nil, false
	}
	counts := make([]uint64, len(f.Blocks()))
	for i, b := range f.Blocks() {
		counts[i] = p.Entries(b)
	}
	return counts, true
}
