package commands

import (
	"slices"

	"irlab/internal/engine/debug"
	"irlab/session"
)

// A moment is all that commands can set: the session, and the settings that undo leaves alone.
// A run in progress is not part of it.
type moment struct {
	mark           session.Mark
	head           *session.Entry
	engine         string
	breakpoints    []*debug.Breakpoint
	lastBreakpoint int
}

func (l *Lab) now() moment {
	s := l.session
	return moment{s.Mark(), s.Head(), s.Engine, slices.Clone(l.runs.breakpoints), l.runs.lastBreakpoint}
}

func (l *Lab) returnTo(m moment) {
	l.session.Rewind(m.mark)
	l.session.Engine, l.runs.breakpoints, l.runs.lastBreakpoint = m.engine, slices.Clone(m.breakpoints), m.lastBreakpoint
}

// changedSince reports whether history has moved or a setting differs.
func (l *Lab) changedSince(m moment) bool {
	return l.session.Head() != m.head || l.session.Engine != m.engine || !slices.Equal(l.runs.breakpoints, m.breakpoints)
}

// setRunsAside hides the debug run and the profile until the returned function is called. Edits in
// between do not end them, so they are of use again if the session returns to where they were made.
func (l *Lab) setRunsAside() (bringBack func()) {
	aside := l.runs
	l.runs = runState{breakpoints: aside.breakpoints, lastBreakpoint: aside.lastBreakpoint}
	return func() {
		l.closeRun()
		aside.breakpoints, aside.lastBreakpoint = l.runs.breakpoints, l.runs.lastBreakpoint
		l.runs = aside
	}
}
