package commands

import (
	"context"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/view"
	"irlab/session"
)

// A notebookUser runs cells, and gets back all that they said.
type notebookUser struct {
	*Cells
	page []session.PageCell // nil if the editor does not send it
}

func newNotebookUser() *notebookUser {
	return &notebookUser{Cells: NewCells(New(Options{MaxSteps: 1000}))}
}

// run names a cell for its id, so that what it says does not depend on how many have run.
func (u *notebookUser) run(ctx context.Context, at session.Locator, text string) string {
	var said strings.Builder
	show := func(v view.View) { said.WriteString(view.String(v)) }
	at.Page = u.page
	src := &diag.Source{Name: "cell " + at.ID, Text: text}
	if err := u.Run(ctx, at, src, Console{Stdout: &said, Show: show, Note: show, Confirm: show}); err != nil {
		return said.String() + "FAILED: " + err.Error()
	}
	return said.String()
}

// act carries out steps of the form "id|text|what it must say|...". "not " goes before what must not
// be said, and no step may fail unless it says FAILED. An id is followed by those of deleted cells,
// and has a + before it if it is queued. "=a b c" gives the page, with a ! after a cell that is not
// code and a _ after an empty one.
func (u *notebookUser) act(t *testing.T, steps []string) {
	for _, step := range steps {
		if ids, isPage := strings.CutPrefix(step, "="); isPage {
			u.page = nil
			for _, id := range strings.Fields(ids) {
				cell := session.PageCell{ID: id[:1], Code: !strings.HasSuffix(id, "!"), Text: "x"}
				if strings.HasSuffix(id, "_") {
					cell.Text = " \n"
				}
				u.page = append(u.page, cell)
			}
			continue
		}
		parts := strings.Split(step, "|")
		head, queued := strings.CutPrefix(parts[0], "+")
		ids := strings.Split(head, " ")
		said := u.run(t.Context(), session.Locator{ID: ids[0], Deleted: ids[1:], Queued: queued}, parts[1])
		if !strings.Contains(step, "FAILED") {
			parts = append(parts, "not FAILED")
		}
		for _, want := range parts[2:] {
			want, absent := strings.CutPrefix(want, "not ")
			if strings.Contains(said, want) == absent {
				t.Fatalf("%q said\n%s", step, said)
			}
		}
	}
}

const (
	openF   = "define i32 @f(i32 %a)\n"
	retX    = "CreateRet(%x)"
	addsOne = openF + "%x = CreateAdd(%a, 1)\n" + retX
	divides = openF + "%x = CreateSDiv(8, %a)\n" + retX
)

func TestCellsOnAPage(t *testing.T) {
	for name, steps := range map[string][]string{
		"a rerun replaces": {
			"=a b c", "a|" + openF, "b|%x = CreateAdd(%a, 1)", "b|%x = CreateMul(%a, 2)|not applied", "c|show|mul|not add"},
		"an inserted cell sees only what is above": {
			"=a c", "a|@g = global i32 1", "c|@h = global i32 2", "=a b c", "b|show|@g|not @h|not order"},
		"a moved cell": {
			"=a b c", "a|@g = global i32 1", "b|@g = global i32 2", "=b a c", "c|show|i32 1|applied the edits of cell b, cell a"},
		"edits are applied again, and runs are not": {
			"=a b c", "a|" + openF + "%x = CreateAdd(%a, 1)", "b|" + retX + "\nrun @f(1)\n;= i32 2",
			"a|" + openF + "%x = CreateAdd(%a, 5)", "c|run @f(1)|applied the edits of cell b|i32 6|not i32 2"},
		"a cell breaks, and comes back": {
			"=a b c d", "a|" + openF + "%x = CreateAdd(%a, 1)", "b|@g = global i32 0\n" + retX, "c|@h = global i32 0",
			"a|" + openF + "%y = CreateAdd(%a, 1)", "d|show @h|cell b no longer applies|cell b:2|@h = ", "d|show @g|FAILED",
			"a|" + openF + "%x = CreateAdd(%a, 2)", "d|run @f(1)|i32 3|not no longer"},
		"a failing cell builds nothing": {
			"=a b c", "a|@g = global i32 1", "b|@h = global i32 2", "b|@h = global i32 3\nnonsense|FAILED: cell b:2|as it was before", "c|show|@g|not @h"},
		"deleting, and undoing that": {
			"=a b", "a|@g = global i32 1", "=b", "b|show|not @g", "=a b", "b|show|@g"},
		"an emptied cell and a Markdown cell leave no code": {
			"=a b c", "a|@g = global i32 1", "b|@h = global i32 1", "=a_ b! c", "c|show|not @g|not @h", "=a b c", "c|show|not @g|not @h"},
		"undo takes back the edit above": {
			"=a b c d", "a|@g = global i32 1\n@h = global i32 1", "c|@i = global i32 1", "b|undo|undid: @h", "d|show|@g|@i|not @h"},
		"checkpoints are edits": {
			"=a b c d", "a|@g = global i32 1", "b|checkpoint c", "c|@h = global i32 1", "a|@g = global i32 2", "d|restore c\nshow|i32 2|not @h"},
		"no goal is met under an answer that has failed": {
			"=a b c d", "a|" + addsOne, "b|replace %x = CreateAdd(%a, 1)", "c|goal verify|met:", "b|nonsense|FAILED",
			"c|goal verify|not met:|cell b, above, has failed", "d|goal run @f(1) => i32 2|not met:", "b|rename %x %y", "c|goal verify|met:"},
		"a profile stays with its place": {
			"=a b c d", "a|" + addsOne, "b|profile @f(1)", "c|cfg --heat", "d|rename %x %y", "c|cfg --heat"},
		"so does the debugger": {
			"=a b c d", "a|" + openF + "%x = CreateAdd(%a, 1)\n%y = CreateMul(%x, 7)\nCreateRet(%y)", "b|debug @f(1)", "c|next|%y = mul",
			"d|next|ret i32", "c|next|%y = mul|not ret i32", "d|run @f(5)", "c|next\nprint %x|%y = mul|2"},
		"a run below is not seen from above": {
			"=a b c", "a|" + addsOne, "c|debug @f(1)", "b|next|FAILED|no debug run"},
		"the debugger is open only if it is": {
			"=a b c", "a|" + divides + "\nrun @f(0)|FAILED|not debugger is open|cell of its own", "a|" + divides,
			"b|run @f(0)|FAILED|debugger is open", "c|print %a|0", "b|goal run @f(0)|yet:|not debugger is open"},
		"breakpoints are edits": {
			"=a b c", "a|" + addsOne, "b|break %x", "b|break %x|breakpoint 1", "a|" + addsOne, "c|break|breakpoint 1|not breakpoint 2"},
		"a console comes after the page, and is no part of it": {
			"=a b", "a|@g = global i32 1", "|@h = global ptr @g", "b|show|not @h"},
	} {
		t.Run(name, func(t *testing.T) { newNotebookUser().act(t, steps) })
	}
}

func TestCellsWithoutThePage(t *testing.T) {
	const g1, g2, h = "@g = global i32 1", "@g = global i32 2", "@h = global i32 0"
	for name, steps := range map[string][]string{
		"no id is new input": {
			"|" + openF, "|CreateAdd(%a, 1)", "|CreateAdd(%a, 2)", "|show|%a, 1|%a, 2"},
		"working down the page needs no comment": {
			"a|" + g1, "b|" + h + "|not order", "b|" + h + "|not order", "c|goal verify|met:|not order"},
		"a look is from the cell's place": {
			"a|" + g1, "b|show", "c|" + h, "b|show|@g|not @h|before the edits of cell c", "|show|@h"},
		"a new cell after going back may be anywhere": {
			"a|" + g1, "b|" + g2, "a|" + g1, "x|show\ngoal verify|does not say in what order|not met:",
			"a|" + g1, "+x|show|i32 1|not order", "+b|" + g2 + "|not order"},
		"so may one after Run All": {
			"a|" + g1, "+b|" + g2, "x|" + h + "|does not say in what order", "b|show|does not say in what order"},
		"a queue puts a moved cell in its place": {
			"a|show", "+b|" + g1, "+c|" + g2, "+d|show|i32 2", "a|show", "+c|" + g2, "+b|" + g1, "+d|show|i32 1"},
		"and leaves out a deleted one": {
			"a|" + g1, "+b|" + h, "+c|show", "a|" + g1, "+c|show|not @h|cell b, which stood between"},
		"a cell that has moved to the top is found out": {
			"a|" + g1, "+b|show|@g", "b|show", "+a|" + g1 + "|turn out to be above cell a", "b|show|not @g"},
		"a queue that starts lower down says what it sees": {
			"a|" + g1, "+b|" + h, "+c|show", "b|" + h, "+c|show|@g|see the edits of cell a"},
		"deleting takes back": {
			"a|" + g1, "b|@h = global ptr @g", "c|@i = global i32 1", "d a unknown|verify|cell b no longer applies", "|show|@i|not @g = "},
	} {
		t.Run(name, func(t *testing.T) { newNotebookUser().act(t, steps) })
	}
}

func TestCompletionIsFromTheCellsOwnFunction(t *testing.T) {
	u := newNotebookUser()
	u.act(t, []string{"=a b c", "a|define i32 @f(i32 %first)", "c|define i32 @g(i32 %last)"})
	for _, c := range []struct{ id, text, want string }{
		{"b", "CreateNeg(%^", "%entry %first"},
		{"a", "define i32 @f(i32 %first)\nCreateNeg(%^", "%entry %first"},
		{"b", "define i32 @new(i32 %own)\nCreateNeg(%^\ndefine i32 @other(i32 %not)", "%own"},
	} {
		offset := strings.Index(c.text, "^")
		_, words := u.Complete(session.Locator{ID: c.id, Page: u.page}, strings.Replace(c.text, "^", "", 1), offset)
		if !slices.Equal(words, strings.Fields(c.want)) {
			t.Errorf("%q: got %v, want %s", c.text, words, c.want)
		}
	}
	if prompt := u.lab.Prompt(); !strings.Contains(prompt, "@g") {
		t.Errorf("completing has moved the session to %s", prompt)
	}
}
