// Package session holds one module and all the state around it: the insert point, history, the pass
// in progress, runs and breakpoints, and a notebook's cells. It never prints.
//
// The names whose signatures mention a type under irlab/internal serve irlab's own commands, and
// are not part of the Go API.
package session

import (
	"irlab/internal/analysis/ditype"
	"irlab/internal/base/list"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
)

// A Session is a module and all that has been done to it. It is not safe for concurrent use.
type Session struct {
	// State may be changed inside Do, which records it.
	State State
	// Engine names the engine that runs code; "" is the checked one. Undo leaves it alone.
	Engine string

	journal *ir.Journal
	mark    Mark // the present, but for Engine
	runs    runPool
}

// State is what undo brings back along with the module. It is copied with every history entry, so
// whatever it points to never changes. A new field needs a place in format2.go.
type State struct {
	builder.Cursor
	// Progress is the latest stop of the latest pass, or of whatever else was stepped, or nil.
	Progress *Progress
	// Allocators are the functions that were registered as allocating memory, or nil.
	Allocators *[]ditype.Allocator
	// BeforePass is the entry after which the latest pass began, or nil.
	BeforePass *Entry

	// beforeEdit is nil while the module is as Progress left it. After an edit it is the last entry of which that was true.
	beforeEdit  *Entry
	definitions *list.List[Definition]
}

// New returns a session with an empty module.
func New() *Session {
	return &Session{journal: ir.NewJournal(ir.NewModule()), mark: Mark{lasting: lasting{head: &Entry{}}}}
}

// Module returns the module. After Replace, Undo or Restore it may be another.
func (s *Session) Module() *ir.Module { return s.journal.Module() }

// Journal returns the means of changing the module, for use inside Do.
func (s *Session) Journal() *ir.Journal { return s.journal }

// Do runs one command, all or nothing. If change fails or panics, the session is left as it was,
// except that a run which has faulted stays there to be looked at.
// If it edits the module or the State, that becomes one history entry with the given text.
func (s *Session) Do(text string, change func() error) error {
	before := s.Mark()
	worked := false
	defer func() {
		s.noteRunPosition()
		if !worked {
			s.journal.Rollback(0)
			s.TakeBack(before)
		}
	}()
	if err := change(); err != nil {
		return err
	}
	if s.EndsProgress() {
		s.State.beforeEdit = s.mark.head
	}
	edits := s.journal.Commit()
	if len(edits) > 0 || s.State != s.mark.head.state {
		s.push(text, s.mark.head, edits)
	}
	s.dropStaleRuns()
	worked = true
	return nil
}

// Replace puts m in place of the module, inside Do. The insert point and any pass are dropped.
func (s *Session) Replace(m *ir.Module) {
	s.journal.Apply(ir.ReplaceModule{Module: m})
	s.State = State{Allocators: s.State.Allocators, definitions: s.State.definitions}
}
