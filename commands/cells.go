package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/view"
	"irlab/session"
)

// Cells gives a Lab the habits of a notebook. The module is what the cells' latest texts build, in
// the order in which the cells first ran; Jupyter never says in what order they stand.
type Cells struct {
	lab   *Lab
	cells []cell
}

// A cell is one that has run.
type cell struct {
	id, name string
	before   moment
	entries  []cellEntry
	broken   error // why its edits are not in the module; nil if they are
}

type cellEntry struct {
	*script.Entry
	edit bool // it changed the session, and so is done again when an earlier cell changes
}

func (c cell) edits() bool {
	return slices.ContainsFunc(c.entries, func(e cellEntry) bool { return e.edit })
}

// NewCells takes charge of a Lab.
func NewCells(l *Lab) *Cells { return &Cells{lab: l} }

// Run carries out the text of a cell, after taking back what the deleted cells built. A cell whose
// id is known replaces its earlier self; one with no id is new input.
//
// If the cell fails, the session is as it was before. If it is interrupted, the commands that had
// finished stay done, unless later cells would have to be applied on top of them.
func (cs *Cells) Run(ctx context.Context, id string, deleted []string, src *diag.Source, console Console) error {
	if err := cs.forget(ctx, deleted, id, console); err != nil {
		return err
	}
	text := Split(src)
	if err := text.Err(); err != nil {
		return err
	}
	undo, fresh := cs.snapshot(), cell{id: id, name: src.Name}
	at := cs.index(id)
	if at >= 0 && slices.ContainsFunc(cs.cells[at+1:], cell.edits) {
		return cs.rerun(ctx, at, fresh, text.Entries, console)
	}
	var later []cell
	if at >= 0 {
		later = cs.rewind(at)[1:]
	}
	start := cs.lab.session.Head()
	err := cs.play(ctx, fresh, text.Entries, console)
	if err != nil && ctx.Err() == nil {
		return cs.fail(err, start, undo)
	}
	cs.reapply(context.WithoutCancel(ctx), later) // they have no edits, and only keep their places
	return err
}

// Complete is Lab.Complete at a byte offset of a cell. It also offers the names that the cell
// itself has, since it may not have run yet.
func (cs *Cells) Complete(text string, offset int) (start int, words []string) {
	start, words = cs.lab.Complete(text[:offset])
	if word := text[start:offset]; strings.HasPrefix(word, "%") || strings.HasPrefix(word, "@") {
		for i := range script.Unquoted(text) {
			if i != start && strings.HasPrefix(text[i:], word) {
				words = append(words, text[i:script.NameEnd(text, i+1)])
			}
		}
		slices.Sort(words)
	}
	return start, slices.Compact(words)
}

func (cs *Cells) index(id string) int {
	if id == "" {
		return -1
	}
	return slices.IndexFunc(cs.cells, func(c cell) bool { return c.id == id })
}

// snapshot returns a function that brings the present back.
func (cs *Cells) snapshot() func() {
	present, cells := cs.lab.now(), cs.cells
	return func() {
		cs.lab.returnTo(present)
		cs.cells = cells
	}
}

// rewind goes back to before a cell, and returns that cell and those after it.
func (cs *Cells) rewind(at int) []cell {
	removed := cs.cells[at:]
	cs.lab.returnTo(removed[0].before)
	cs.cells = slices.Clip(cs.cells[:at]) // snapshots share the array
	return removed
}

// play runs entries as the last cell, up to the first that goes wrong.
func (cs *Cells) play(ctx context.Context, c cell, entries []*script.Entry, console Console) (err error) {
	c.before = cs.lab.now()
	for _, e := range entries {
		before := cs.lab.now()
		if err = cs.lab.Play(ctx, e, console); err != nil {
			break
		}
		if !e.ExpectsFailure() {
			c.entries = append(c.entries, cellEntry{e, cs.lab.changedSince(before) || script.Command(e.Text(), isCommand) == "checkpoint"})
		}
	}
	if errors.Is(err, ErrQuit) {
		err = nil
		console.tell(view.Note, "the cell ends here; to end the kernel, shut it down in Jupyter")
	}
	if c.id != "" || len(cs.cells) > 0 { // what comes before every id is never rewound
		cs.cells = append(cs.cells, c)
	}
	return err
}

// reapply makes the edits of cells again, each cell all or nothing, and reports whether all that
// applied before still do. A cell that does not apply is kept, and is tried again next time.
func (cs *Cells) reapply(ctx context.Context, cells []cell) (intact bool) {
	defer cs.lab.setRunsAside()()
	s, intact := cs.lab.session, true
	for _, c := range cells {
		applied := c.broken == nil
		c.before, c.broken = cs.lab.now(), nil
		for _, e := range c.entries {
			if e.edit {
				c.broken = cs.lab.Execute(ctx, e.Entry, Console{})
			} else if cmd := byName()[script.Command(e.Text(), isCommand)]; cmd == nil || !cmd.unrecorded {
				s.Record(session.Typed{Text: e.Text()})
			}
			if c.broken != nil {
				cs.lab.returnTo(c.before)
				intact = intact && !applied
				break
			}
		}
		cs.cells = append(cs.cells, c)
	}
	return intact
}

// rerun replaces a cell that has edits after it.
//
// A cell that fails in its old place may need one that was put above it in the notebook, which to
// us looks like a later one. So it is also tried last, if that harms no other cell and no program
// has yet been heard from.
func (cs *Cells) rerun(ctx context.Context, at int, fresh cell, entries []*script.Entry, console Console) error {
	undo, held := cs.snapshot(), &heldConsole{to: console}
	removed := cs.rewind(at)
	old, later := removed[0], removed[1:]
	err := cs.play(ctx, fresh, entries, held.console())
	played := cs.cells[at]
	switch {
	case err == nil && !old.edits() && !played.edits():
		held.release()
		undo()
		cs.cells = slices.Clone(cs.cells)
		cs.cells[at] = played
		console.tell(view.Note, "this is as of this cell's place, before the edits of %s", namesOfEdits(later))
		return nil
	case err == nil:
		held.release()
		return cs.finish(ctx, later, undo, console)
	case held.released || ctx.Err() != nil:
	default:
		cs.rewind(at)
		if !cs.reapply(ctx, later) {
			break
		}
		again := &heldConsole{to: console}
		errAgain := cs.play(ctx, fresh, entries, again.console())
		if errAgain == nil {
			again.release()
			console.tell(view.Note, "this cell works only after %s, so that is its place from now on", namesOfEdits(later))
			return nil
		}
		if again.released || len(cs.cells[len(cs.cells)-1].entries) > len(played.entries) {
			held, err = again, errAgain // it got further there
		}
	}
	held.release()
	return cs.fail(err, nil, undo)
}

// fail takes a cell back. If the session has moved on from start, the error says so, since the
// cell's earlier commands have already been confirmed.
func (cs *Cells) fail(err error, start *session.Entry, undo func()) error {
	if cs.lab.session.Head() != start {
		err = fmt.Errorf("%w\nnote: the module is as it was before this cell was run", err)
	}
	undo()
	return err
}

// finish reapplies later cells and says what became of them.
func (cs *Cells) finish(ctx context.Context, later []cell, undo func(), console Console) error {
	cs.reapply(ctx, later)
	if ctx.Err() != nil {
		undo()
		return fmt.Errorf("interrupted while later cells were being applied again: %w", ctx.Err())
	}
	later = cs.cells[len(cs.cells)-len(later):]
	if names := namesOfEdits(later); names != "" {
		console.tell(view.Note, "applied the edits of %s again", names)
	}
	for _, c := range later {
		if c.broken != nil {
			console.tell(view.Warning, "%s no longer applies, so its edits are left out:\n%v", c.name, c.broken)
		}
	}
	return nil
}

// forget takes back deleted cells. The current cell is among them when it was cut and pasted. It
// then becomes the last, unless a later cell needs it.
func (cs *Cells) forget(ctx context.Context, deleted []string, current string, console Console) error {
	isGone := func(c cell) bool { return c.id != "" && c.id != current && slices.Contains(deleted, c.id) }
	if at := slices.IndexFunc(cs.cells, isGone); at >= 0 {
		undo, removed := cs.snapshot(), cs.cells[at:]
		kept := slices.DeleteFunc(slices.Clone(removed), isGone)
		names := namesOfEdits(slices.DeleteFunc(slices.Clone(removed), func(c cell) bool { return !isGone(c) }))
		if names == "" {
			cs.cells = slices.Concat(cs.cells[:at], kept)
		} else {
			cs.rewind(at)
			console.tell(view.Note, "took back the edits of deleted %s", names)
			if err := cs.finish(ctx, kept, undo, console); err != nil {
				return err
			}
		}
	}
	if at := cs.index(current); at >= 0 && slices.Contains(deleted, current) {
		if undo := cs.snapshot(); !cs.reapply(ctx, cs.rewind(at)[1:]) {
			undo()
		}
	}
	return nil
}

// namesOfEdits lists the cells whose edits are in the module.
func namesOfEdits(cells []cell) string {
	var names []string
	for _, c := range cells {
		if c.edits() && c.broken == nil {
			names = append(names, c.name)
		}
	}
	if len(names) > 6 {
		names = append(names[:3], "...", names[len(names)-1])
	}
	return strings.Join(names, ", ")
}

func (c Console) tell(tone view.Tone, format string, args ...any) {
	if c.Note != nil {
		c.Note(view.Textf(tone, format, args...))
	}
}
