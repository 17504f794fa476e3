package commands

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/session"
)

var cellLines = []string{
	"open example.ll", "open example.ll", "@g = global i32 1", "@g = global i32 2", "@h = global ptr @g", "erase @g",
	divides, addsOne, "replace %x = CreateMul(%a, 3)", "rename %ab %product", "step licm", "step", "back", "pass mem2reg,licm",
	"undo", "redo", "checkpoint one", "restore one", "engine checked", "reset", "nonsense", "; a comment",
	"show", "show", "history", "stats", "why %k", "run @f(0)", "run @f(2)", "debug @work(1, 2, 3)", "next 2", "print %i", "continue",
	"break %sum", "break", "profile @work(1, 2, 3)", "cfg --heat @work", "goal run @f(2) => i32 3", "goal verify",
}

// An editor changes a page of cells at random, as a student might.
type editor struct {
	*notebookUser
	t         *testing.T
	r         *rand.Rand
	sendsPage bool
	cells     []session.PageCell
	deleted   []session.PageCell
	made      int
	log       strings.Builder
}

func (e *editor) newCell(text string) session.PageCell {
	e.made++
	return session.PageCell{ID: fmt.Sprint(e.made), Code: true, Text: text}
}

func (e *editor) randomText() string {
	lines := make([]string, 1+e.r.IntN(2))
	for i := range lines {
		lines[i] = cellLines[e.r.IntN(len(cellLines))]
	}
	return strings.Join(lines, "\n")
}

// runCells runs a stretch of the page as Jupyter does, leaving out what is empty or not code, and returns what each cell said.
func (e *editor) runCells(from, to int) (said []string) {
	if e.sendsPage {
		e.page = e.cells
	}
	for _, cell := range e.cells[from:to] {
		if cell.Code && cell.Text != "" {
			said = append(said, e.run(e.t.Context(), session.Locator{ID: cell.ID, Queued: len(said) > 0}, cell.Text))
		}
	}
	return said
}

// edit makes one change, or runs some cells. Without the page, nothing can tell of a change to the first cell's place.
func (e *editor) edit() {
	fixed := 1
	if e.sendsPage {
		fixed = 0
	}
	anywhere := func() int { return fixed + e.r.IntN(len(e.cells)+1-fixed) }
	at := anywhere()
	action := e.r.IntN(12)
	fmt.Fprintf(&e.log, "action %d at %d\n", action, at)
	if at == len(e.cells) || action == 0 {
		e.cells = slices.Insert(e.cells, at, e.newCell(e.randomText()))
		e.runCells(at, at+1)
		return
	}
	cell := e.cells[at]
	switch first, rest, hasLines := strings.Cut(cell.Text, "\n"); {
	case action == 1:
		e.cells = slices.Delete(e.cells, at, at+1)
		e.cells = slices.Insert(e.cells, anywhere(), cell)
	case action == 2 && hasLines:
		second := session.PageCell{ID: cell.ID, Code: true, Text: rest}
		e.cells = slices.Replace(e.cells, at, at+1, e.newCell(first), second)
	case action == 3 && at+1 < len(e.cells):
		cell.Text += "\n" + e.cells[at+1].Text
		e.cells = slices.Replace(e.cells, at, at+2, cell)
	case action == 4:
		e.deleted = append(e.deleted, cell)
		e.cells = slices.Delete(e.cells, at, at+1)
	case action == 5 && len(e.deleted) > 0:
		e.cells = slices.Insert(e.cells, at, e.deleted[0])
		e.deleted = e.deleted[1:]
	case action == 6:
		e.cells[at].Code = !cell.Code
	case action == 7:
		e.cells[at].Text = ""
	case action == 8:
		e.runCells(at, len(e.cells))
	case action == 9:
		e.cells[at].Text = e.randomText()
		e.runCells(at, at+1)
	default:
		e.runCells(at, at+1)
	}
}

func newEditor(t *testing.T, dir string, sendsPage bool) *editor {
	e := &editor{notebookUser: newNotebookUser(), t: t, sendsPage: sendsPage}
	e.lab.Dir = dir
	return e
}

func TestRunAllIsRestartAndRunAll(t *testing.T) {
	dir := newTestLab(t, "testdata").Dir
	for seed := range uint64(testenv.Count("IRLAB_SEEDS", 200)) {
		e := newEditor(t, dir, seed%2 == 0)
		e.r = rand.New(rand.NewPCG(seed, 1))
		e.cells = []session.PageCell{e.newCell("open example.ll")}
		e.runCells(0, 1)
		for range 30 {
			e.edit()
		}
		e.cells = append(e.cells, e.newCell("show\nhistory\nbreak"))
		fresh := newEditor(t, dir, e.sendsPage)
		fresh.cells = e.cells
		want := fresh.runCells(0, len(e.cells))
		for i, got := range e.runCells(0, len(e.cells)) {
			// Without the page, a cell that has gone is mentioned, since it may only have been passed over.
			if strings.HasPrefix(got, "this cell came right after the last") && !e.sendsPage {
				_, got, _ = strings.Cut(got, "\n")
			}
			if got != want[i] {
				t.Fatalf("seed %d: cell %d of %q said\n%s\nand after a restart\n%s\nafter\n%s", seed, i, fmt.Sprint(e.cells), got, want[i], &e.log)
			}
		}
	}
}

// A cell that is run by itself sees what a restart would give it, if the cells above were last run with the texts that they have.
func TestACellSeesThePageAboveIt(t *testing.T) {
	builds := []string{"@g = global i32 %d", "@h = global i32 %d", "@n%d = global i32 0", "reset ; %d", "@i = global i32 %d\nundo"}
	for seed := range uint64(testenv.Count("IRLAB_SEEDS", 100)) {
		r := rand.New(rand.NewPCG(seed, 2))
		e := newEditor(t, "", true)
		for i := range 20 {
			at := r.IntN(len(e.cells) + 1)
			if at < len(e.cells) && r.IntN(2) == 0 {
				cell := e.cells[at]
				e.cells = slices.Delete(e.cells, at, at+1)
				e.cells = slices.Insert(e.cells, r.IntN(len(e.cells)+1), cell)
				continue
			}
			e.cells = slices.Insert(e.cells, at, e.newCell(fmt.Sprintf(builds[r.IntN(len(builds))], i)))
			e.runCells(at, at+1)
			fresh := newEditor(t, "", true)
			fresh.cells = e.cells
			fresh.runCells(0, at+1)
			if got, want := visibleState(e.lab), visibleState(fresh.lab); got != want {
				t.Fatalf("seed %d: cell %d of %v leaves\n%s\nand after a restart\n%s", seed, at, e.cells, got, want)
			}
		}
	}
}
