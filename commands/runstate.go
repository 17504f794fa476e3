package commands

import (
	"irlab/internal/exec/checked"
	"irlab/internal/ir"
	"irlab/session"
)

// runState is what the commands that run code keep from one to the next. All of it is about the
// module as it was at one moment, and is dropped when that changes.
type runState struct {
	head    *session.Entry
	version uint64

	profile *checked.Profile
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

func (l *Lab) dropRuns() { l.runs.profile = nil }

func init() {
	afterCommand = append(afterCommand, func(c *call) {
		if c.liveRuns(); c.edited() {
			c.dropRuns()
		}
	})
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
