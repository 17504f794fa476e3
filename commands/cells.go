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

// Cells gives a Lab the habits of a notebook: a cell sees what the cells above it built, as they
// were last run. [session.Notebook] keeps track of that, and this file runs the commands and does the talking.
type Cells struct {
	lab      *Lab
	notebook *session.Notebook
}

// NewCells takes charge of a Lab.
func NewCells(l *Lab) *Cells { return &Cells{l, session.NewNotebook(l.session)} }

// Run carries out the text of a cell, in place of whatever that cell did before.
//
// A cell that fails builds nothing. If it is interrupted, the commands that had finished stay done.
func (cs *Cells) Run(ctx context.Context, at session.Locator, src *diag.Source, console Console) error {
	lab := cs.lab
	redo := func(e *script.Entry) error { return lab.Execute(ctx, e, Console{}) }
	visit, err := cs.notebook.Enter(lab.Host.Polling(ctx), at, src.Name, redo)
	if err != nil {
		return fmt.Errorf("interrupted while the cells above were being applied again: %w", err)
	}
	tellOfCellsAbove(console, visit)

	start := lab.session.Mark()
	text := Split(src)
	err = text.Err()
	wouldBuild := err != nil || slices.ContainsFunc(text.Entries, shapesSession)
	if err == nil {
		err = cs.play(ctx, visit, text.Entries, console)
	}
	if len(visit.Below) > 0 && (err != nil || !visit.Builds()) {
		console.tell(view.Note, "this is as of this cell's place, before the edits of %s; if it has been moved, use Run All", namesOf(visit.Below))
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	hadEdited := !lab.session.Mark().SameState(start)
	visit.Fail(start, wouldBuild)
	if !lab.session.IsDebugging() {
		replaceDebugHint(err, "a cell that fails is taken back, so to debug this, put the run in a cell of its own")
	}
	if hadEdited {
		// The cell's earlier commands have already been confirmed.
		return fmt.Errorf("%w\nnote: the module is as it was before this cell", err)
	}
	return err
}

// play runs the entries of a cell, up to the first that goes wrong.
func (cs *Cells) play(ctx context.Context, visit *session.Visit, entries []*script.Entry, console Console) error {
	lab := cs.lab
	defer func() { lab.doubt = "" }()
	for _, e := range entries {
		lab.doubt = doubtAt(visit)
		before := lab.session.Mark()
		wasDebugging := lab.session.IsDebugging()
		err := lab.Play(ctx, e, console)
		if errors.Is(err, ErrQuit) {
			console.tell(view.Note, "the cell ends here; to end the kernel, shut it down in Jupyter")
			return nil
		}
		if err != nil {
			return err
		}
		movedTheRun := wasDebugging && commandName(e) == "back"
		visit.Did(e, before, shapesSession(e) && !e.ExpectsFailure() && !movedTheRun)
	}
	return nil
}

// doubtAt returns why a goal cannot be said to be met at this point of a cell, or "".
func doubtAt(visit *session.Visit) string {
	switch {
	case visit.Failed != nil && !visit.Builds():
		return visit.Failed.Name + ", above, has failed, so what it builds is not in the module"
	case len(visit.Unsure) > 0:
		return "it depends on the order of the cells, which is not known; Run All settles that"
	}
	return ""
}

// tellOfCellsAbove says what the user could not tell from the page.
func tellOfCellsAbove(console Console, v *session.Visit) {
	if len(v.Unsure) > 0 {
		console.tell(view.Warning, "this editor does not say in what order the cells stand, so this cell may be above or below %s. "+
			"New cells are run after the others until Run All shows the order.", namesOf(v.Unsure))
	}
	if len(v.Overtaken) > 0 {
		console.tell(view.Warning, "the cells that have just run turn out to be above %s, whose edits they saw; use Run All once more", namesOf(v.Overtaken))
	}
	if len(v.Unseen) > 0 {
		console.tell(view.Note, "these cells see the edits of %s, above them; if that is no longer there, restart the kernel", namesOf(v.Unseen))
	}
	if len(v.Skipped) > 0 {
		console.tell(view.Note, "this cell came right after the last, so the edits of %s, which stood between them, are left out", namesOf(v.Skipped))
	}
	if len(v.Redone) > 0 {
		console.tell(view.Note, "applied the edits of %s again", namesOf(v.Redone))
	}
	for _, c := range v.Broken {
		console.tell(view.Warning, "%s no longer applies, so its edits are left out:\n%v", c.Name, c.Broken)
	}
}

func namesOf(cells []*session.Cell) string {
	var names []string
	for _, c := range cells {
		names = append(names, c.Name)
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
