// Package session holds one module, with its insert point, its history and the pass in progress.
// It never prints.
//
// The names whose signatures mention a type under irlab/internal serve irlab's own commands, and
// are not part of the Go API.
package session

import (
	"irlab/internal/analysis/ditype"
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
	mark    Mark
}

// State is what undo brings back along with the module. It is copied with every history entry and
// saved field by field, so whatever it points to is plain data that never changes.
type State struct {
	builder.Cursor
	// Pass is the pass in progress or the latest one, or nil.
	Pass *PassState
	// Allocators are the functions that were registered as allocating memory, or nil.
	Allocators *[]ditype.Allocator
	// BeforePass is the entry after which the latest pass began, or nil.
	BeforePass *Entry
}

// New returns a session with an empty module.
func New() *Session {
	return &Session{journal: ir.NewJournal(ir.NewModule()), mark: Mark{head: &Entry{}}}
}

// Module returns the module. After Replace, Undo or Restore it may be another.
func (s *Session) Module() *ir.Module { return s.journal.Module() }

// Journal returns the means of changing the module, for use inside Do.
func (s *Session) Journal() *ir.Journal { return s.journal }

// Do runs one command, all or nothing. If change fails or panics, the session is left as it was.
// If it edits the module or the State, that becomes one history entry with the given text.
func (s *Session) Do(text string, change func() error) error {
	before, engine, done := s.mark, s.Engine, false
	defer func() {
		if !done {
			s.journal.Rollback(0)
			s.Rewind(before)
			s.Engine = engine
		}
	}()
	if err := change(); err != nil {
		return err
	}
	if edits := s.journal.Commit(); len(edits) > 0 || s.State != s.mark.head.state {
		s.push(text, s.mark.head, edits)
	}
	done = true
	return nil
}

// Replace puts m in place of the module, inside Do. The insert point and any pass are dropped.
func (s *Session) Replace(m *ir.Module) {
	s.journal.Apply(ir.ReplaceModule{Module: m})
	s.State = State{Allocators: s.State.Allocators}
}
