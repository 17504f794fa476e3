package session

import (
	"context"
	"slices"

	"irlab/internal/base/script"
)

// A Notebook keeps a session in line with a page of cells: a cell sees what the cells above it
// built, as they were last run, and nothing else.
//
// Each cell is kept with the marks before and after it. So coming to a cell is a rewind, as long as
// the cells above still follow one another as they did. From the first that does not, their edits
// are made again. The cells below are left alone until one of them is run.
type Notebook struct {
	session *Session
	top     Mark // the session above the first cell
	page    page
}

// A Cell is one that has been run.
type Cell struct {
	Name string // of its latest run, as in "cell 7"
	// Broken is why its edits no longer apply, after a change above it, or nil.
	Broken error

	id            string
	commands      []cellCommand
	before, after Mark
	failed        bool // it set out to build something, and failed
	unplaced      bool // nothing has told us where it stands
}

// A cellCommand is a command that worked.
type cellCommand struct {
	entry         *script.Entry
	before, after Mark
	builds        bool // it is done again when something above it changes
}

func (c *Cell) builds() bool {
	return slices.ContainsFunc(c.commands, func(command cellCommand) bool { return command.builds })
}

// NewNotebook takes charge of a session.
func NewNotebook(s *Session) *Notebook {
	return &Notebook{session: s, page: page{byID: map[string]*Cell{}}}
}

// A Visit is one run of a cell, and what led up to it.
type Visit struct {
	Placement
	// Redone are the cells above whose edits had to be made again, and Broken those whose edits no longer apply.
	Redone, Broken []*Cell
	// Failed is a cell above that has failed or is broken, if no cell has built anything since, or else nil.
	Failed *Cell

	notebook *Notebook
	cell     *Cell
}

// Enter brings the session to just above a cell, and forgets what that cell did before. redo must
// carry out a command in silence. The only error is that of ctx.
func (n *Notebook) Enter(ctx context.Context, at Locator, name string, redo func(*script.Entry) error) (*Visit, error) {
	if n.top.head == nil {
		n.top = n.session.Mark()
	}
	cell, above, placement := n.page.place(at)
	cell.Name = name
	cell.commands = nil
	cell.Broken = nil
	cell.failed = false
	cell.before = Mark{}
	v := &Visit{Placement: placement, notebook: n, cell: cell}

	mark := n.top
	for _, c := range above {
		if c.before != mark {
			redone := n.catchUp(c, mark, redo)
			if ctx.Err() != nil {
				c.before = Mark{}
				c.Broken = nil
				return nil, ctx.Err()
			}
			if redone {
				v.Redone = append(v.Redone, c)
			}
		}
		mark = c.after
		v.pass(c)
	}
	n.session.Rewind(mark)
	n.session.dropStaleRuns()
	return v, nil
}

// pass takes note of a cell above.
func (v *Visit) pass(c *Cell) {
	switch {
	case c.Broken != nil:
		v.Broken = append(v.Broken, c)
		v.Failed = c
	case c.failed:
		v.Failed = c
	case c.builds():
		v.Failed = nil
	}
}

// catchUp makes a cell follow on from a mark, all or nothing. It reports whether edits were made again.
func (n *Notebook) catchUp(c *Cell, mark Mark, redo func(*script.Entry) error) (redone bool) {
	c.before = mark
	c.after = mark
	c.Broken = nil
	for i := range c.commands {
		command := &c.commands[i]
		if !command.builds || command.before.SameState(mark) {
			mark = command.carriedTo(mark)
			continue
		}
		n.session.Rewind(mark)
		n.session.mark.run = runState{} // so that `back` means the pass, as it did
		c.Broken = redo(command.entry)
		if c.Broken != nil {
			return false
		}
		redone = true
		command.before = mark
		command.after = n.session.Mark()
		command.after.run = mark.run
		mark = command.after
	}
	c.after = mark
	return redone
}

// carriedTo returns the mark that follows from what a command did, without doing it again. A run or
// a profile is carried too, and is of use only if the module is the one that it was made from.
func (c *cellCommand) carriedTo(mark Mark) Mark {
	if c.builds {
		mark.lasting = c.after.lasting
	}
	if c.after.run != c.before.run {
		mark.run = c.after.run
	}
	if c.after.profile != c.before.profile {
		mark.profile = c.after.profile
	}
	if c.after.picture != c.before.picture {
		mark.picture = c.after.picture
	}
	for _, typed := range c.after.TypedSince(c.before) {
		mark.transcript = mark.transcript.Push(typed)
	}
	return mark
}

// Did adds a command to the cell, which has just led from a mark to the present. mayBuild says that,
// even if it changed nothing this time, it might with other cells above it.
func (v *Visit) Did(e *script.Entry, before Mark, mayBuild bool) {
	after := v.notebook.session.Mark()
	v.cell.commands = append(v.cell.commands, cellCommand{e, before, after, mayBuild || !after.SameState(before)})
}

// Fail takes back the cell, which began at a mark. A run that faulted stays, as [Session.TakeBack]
// says. wouldBuild says that the cell did more than look.
func (v *Visit) Fail(start Mark, wouldBuild bool) {
	s := v.notebook.session
	s.TakeBack(start)
	v.cell.commands = []cellCommand{{before: start, after: s.Mark()}}
	v.cell.failed = wouldBuild
	v.notebook.page.hasFailed = true
}

// Builds reports whether the cell has had a part in making the module.
func (v *Visit) Builds() bool { return v.cell.builds() }

// Glance calls look with the session as a cell left it or, if that has not been run, as the nearest
// above it did. It runs nothing, and leaves no trace.
func (n *Notebook) Glance(at Locator, look func()) {
	s := n.session
	defer s.Rewind(s.Mark())
	c := n.page.nearest(at)
	if c != nil && len(c.commands) > 0 {
		s.Rewind(c.commands[len(c.commands)-1].after)
	}
	look()
}
