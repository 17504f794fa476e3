package session

import (
	"errors"
	"fmt"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// An Entry is a command that changed the session, and stands for the session as it was afterwards.
//
// Entries form a tree by base, whose edges are changes of the module. The order of history is
// previous, which differs from base only for a restore: that branches off from its checkpoint.
type Entry struct {
	text           string
	state          State
	previous, base *Entry
	depth          int       // in the tree
	undo           ir.Change // leads to base
	redo           ir.Change // leads here from base; known once the entry has been left that way
}

// Text returns the command.
func (e *Entry) Text() string { return e.text }

// revision returns the entry that made the module what it is after e. Entries with the same
// revision have the same module, object for object.
func (e *Entry) revision() *Entry {
	for e.base != nil && len(e.undo) == 0 {
		e = e.base
	}
	return e
}

type checkpoint struct {
	Name  string
	Entry *Entry
}

// Head returns the latest entry. That of a new session has no text.
func (s *Session) Head() *Entry { return s.mark.head }

func (s *Session) push(text string, base *Entry, edits ir.Change) {
	s.mark.head = &Entry{text: text, state: s.State, previous: s.mark.head, base: base, depth: base.depth + 1, undo: edits}
	s.mark.undone = nil
}

// route returns the entries to leave, and then those to enter, to get from the head to target.
func (s *Session) route(target *Entry) (leave, enter []*Entry) {
	for from := s.mark.head; from != target; {
		if from.depth >= target.depth {
			leave = append(leave, from)
			from = from.base
		} else {
			enter = append(enter, target)
			target = target.base
		}
	}
	slices.Reverse(enter)
	return leave, enter
}

// travel makes target the head.
func (s *Session) travel(target *Entry) {
	leave, enter := s.route(target)
	for _, e := range leave {
		s.journal.Revert(e.undo)
		e.redo = s.journal.Commit()
	}
	for _, e := range enter {
		s.journal.Revert(e.redo)
		s.journal.Commit()
	}
	s.mark.head = target
	s.State = target.state
}

// Peek calls look with the module as it was after an entry, and with the parts that differ from
// the present. It takes time in proportion to the changes in between. Look must not keep the module.
func (s *Session) Peek(at *Entry, look func(m *ir.Module, changed *ir.Footprint)) {
	leave, enter := s.route(at)
	changes := []ir.Change{s.journal.Since(0)}
	for _, e := range leave {
		changes = append(changes, e.undo)
	}
	for _, e := range enter {
		changes = append(changes, e.redo)
	}
	s.journal.Peek(look, changes...)
}

// Undo takes back the latest entry, and returns it.
func (s *Session) Undo() (*Entry, error) {
	head := s.mark.head
	if head.previous == nil {
		return nil, errors.New("there is nothing to undo")
	}
	s.travel(head.previous)
	s.mark.undone = s.mark.undone.Push(head)
	return head, nil
}

// Redo makes again the entry that was last undone, and returns it.
func (s *Session) Redo() (*Entry, error) {
	undone := s.mark.undone
	if undone == nil {
		return nil, errors.New("there is nothing to redo")
	}
	s.travel(undone.Item)
	s.mark.undone = undone.Rest
	return undone.Item, nil
}

// History returns the entries that are in force, oldest first, and those that Redo would bring back, in turn.
func (s *Session) History() (done, undone []*Entry) {
	for e := s.mark.head; e.previous != nil; e = e.previous {
		done = append(done, e)
	}
	slices.Reverse(done)
	return done, slices.Collect(s.mark.undone.All())
}

// BeforeLastEdit returns the entry before the latest one that changed the module, or nil.
func (s *Session) BeforeLastEdit() *Entry {
	for e := s.mark.head; e.previous != nil; e = e.previous {
		if len(e.undo) > 0 || e.base != e.previous {
			return e.previous
		}
	}
	return nil
}

// Checkpoint gives the present state a name, which replaces any earlier use of that name.
func (s *Session) Checkpoint(name string) {
	s.mark.checkpoints = s.mark.checkpoints.Push(checkpoint{name, s.mark.head})
}

// Checkpoints returns the names of the checkpoints, in alphabetical order.
func (s *Session) Checkpoints() []string {
	var names []string
	for c := range s.mark.checkpoints.All() {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Find returns the entry that a checkpoint names.
func (s *Session) Find(name string) (*Entry, error) {
	for c := range s.mark.checkpoints.All() {
		if c.Name == name {
			return c.Entry, nil
		}
	}
	return nil, diag.Errorf(diag.Pos{}, "there is no checkpoint named %s", name).
		WithHint("`checkpoint NAME` makes one, and `checkpoint` lists them").
		Suggest("", name, slices.Values(s.Checkpoints()))
}

// Restore goes back, or forward, to a checkpoint. That is a history entry, so it can be undone.
func (s *Session) Restore(name string) error {
	target, err := s.Find(name)
	if err != nil {
		return err
	}
	previous := s.mark.head
	s.travel(target)
	s.push(fmt.Sprint("restore ", name), target, nil)
	s.mark.head.previous = previous
	return nil
}
