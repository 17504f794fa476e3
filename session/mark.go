package session

import (
	"slices"

	"irlab/internal/base/list"
	"irlab/internal/engine/debug"
	"irlab/internal/view"
)

// A Mark is a whole session at one moment. It is the one means of rolling back, for a failed
// command, a goal and a notebook's cell alike. Marks are equal when nothing was done between them,
// and stay valid for the life of the session.
type Mark struct {
	lasting
	transcript *list.List[Typed]

	// What looking at the module and running it leave behind. These are not saved.
	run     runState
	profile profileState
	picture *view.View
}

// lasting is the part of a Mark that later commands build on.
type lasting struct {
	head           *Entry
	undone         *list.List[*Entry]
	checkpoints    *list.List[checkpoint]
	engine         string
	breakpoints    *list.List[*debug.Breakpoint]
	lastBreakpoint int // the highest number that has been given out
}

// Mark returns the present moment.
func (s *Session) Mark() Mark {
	m := s.mark
	m.engine = s.Engine
	return m
}

// Rewind returns to a mark, earlier or later, and leaves no trace in history.
func (s *Session) Rewind(m Mark) {
	s.travel(m.head)
	s.mark = m
	s.Engine = m.engine
}

// TakeBack is Rewind for work that has failed. The run and the profile that show the failure are
// kept, unless they are of a module that goes with it.
func (s *Session) TakeBack(m Mark) {
	if s.mark.head.revision() == m.head.revision() {
		m.run = s.mark.run
		m.profile = s.mark.profile
	}
	s.Rewind(m)
}

// SameState reports whether nothing was done between two marks but looking and running.
func (m Mark) SameState(other Mark) bool { return m.lasting == other.lasting }

// SameRuns reports whether two marks have the same profile, and the same run at the same place.
func (m Mark) SameRuns(other Mark) bool { return m.run == other.run && m.profile == other.profile }

// Picture returns the latest picture that was shown, or nil.
func (s *Session) Picture() view.View {
	if s.mark.picture == nil {
		return nil
	}
	return *s.mark.picture
}

// KeepPicture makes v the latest picture.
func (s *Session) KeepPicture(v view.View) { s.mark.picture = &v }

// Typed is a command of the transcript: one that worked, whether or not it changed anything, or
// one that failed and left a run to look at.
type Typed struct {
	Text  string
	Paths []TypedPath // in the order of the text
	// Failed says that the command failed, and Fault may name the kind of fault.
	Failed bool
	Fault  string
	// OfRun says that a command which has two meanings, as back has, was for the debug run.
	OfRun bool
}

// A TypedPath is the absolute path of the file that a stretch of a command's text names.
type TypedPath struct {
	Path       string
	Start, End int
}

// Record adds a command to the transcript.
func (s *Session) Record(t Typed) { s.mark.transcript = s.mark.transcript.Push(t) }

// Transcript returns the recorded commands, oldest first.
func (s *Session) Transcript() []Typed { return s.mark.TypedSince(Mark{}) }

// TypedSince returns the commands that were recorded after an earlier mark, oldest first.
func (m Mark) TypedSince(earlier Mark) []Typed {
	var typed []Typed
	for l := m.transcript; l != nil && l != earlier.transcript; l = l.Rest {
		typed = append(typed, l.Item)
	}
	slices.Reverse(typed)
	return typed
}
