package commands

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"irlab/internal/base/diag"
	"irlab/internal/view"
)

// A notebookUser runs cells, and gets back all that they said.
type notebookUser struct {
	*Cells
	count int
}

func newNotebookUser() *notebookUser { return &notebookUser{Cells: NewCells(New(Options{}))} }

func (u *notebookUser) run(ctx context.Context, id, text string, deleted ...string) string {
	var said strings.Builder
	show := func(v view.View) { said.WriteString(view.String(v)) }
	u.count++
	src := &diag.Source{Name: fmt.Sprint("cell ", u.count), Text: text}
	if err := u.Run(ctx, id, deleted, src, Console{Stdout: &said, Show: show, Note: show}); err != nil {
		return said.String() + "FAILED: " + err.Error()
	}
	return said.String()
}

func TestCells(t *testing.T) {
	const open, ret = "define i32 @f(i32 %a)\n", "CreateRet(%x)"
	// A step is "id|text|what it must say|...". An id is followed by those of deleted cells, and
	// "not " goes before what must not be said. No step may fail unless it says FAILED.
	for name, steps := range map[string][]string{
		"a rerun replaces": {
			"a|" + open, "b|%x = CreateAdd(%a, 1)", "b|%x = CreateMul(%a, 2)|not applied", "|show|mul|not add"},
		"no id is new input": {
			"|" + open, "|CreateAdd(%a, 1)", "|CreateAdd(%a, 2)", "|show|%a, 1|%a, 2"},
		"later edits are applied again, and runs are not": {
			"a|" + open + "%x = CreateAdd(%a, 1)", "|" + ret + "\nrun @f(1)\n;= i32 2",
			"a|" + open + "%x = CreateAdd(%a, 5)|applied the edits of cell 2|not i32", "|run @f(1)|i32 6"},
		"a later cell breaks, and comes back": {
			"a|" + open + "%x = CreateAdd(%a, 1)", "b|@g = global i32 0\n" + ret, "c|@h = global i32 0",
			"a|" + open + "%y = CreateAdd(%a, 1)|cell 2 no longer applies|cell 2:2|applied the edits of cell 3", "|show|@h|not @g",
			"a|" + open + "%x = CreateAdd(%a, 2)|not no longer", "|run @f(1)|i32 3"},
		"a failing cell changes nothing": {
			"a|@g = global i32 1", "b|@h = global i32 2\nnonsense|FAILED: cell 2:2|as it was before", "|show|not @h",
			"c|@i = global ptr @g", "a|@g = global i32 9\nnonsense|FAILED", "|show|global i32 1|@i"},
		"a look is from the cell's place": {
			"a|@g = global i32 1", "b|show", "c|@h = global i32 2", "b|show|@g|not @h|before the edits of cell 3", "|show|@h"},
		"a cell that needs a later one moves": {
			"a|" + open + "CreateRet(0)", "b|@g = global i32 7",
			"a|show\n" + open + "%x = CreateLoad(@g)\n" + ret + "|only after cell 2", "b|@g = global i32 8", "|run @f(0)|i32 8"},
		"deleting takes back": {
			"a|@g = global i32 1", "b|@h = global ptr @g", "c|@i = global i32 1",
			"d a unknown|verify|deleted cell 1|cell 2 no longer applies", "|show|@i|not @g"},
		"cut and paste moves a cell to the end": {
			"a|show", "b|@g = global i32 1", "a a|show|@g"},
		"unless another needs it": {
			"a|@g = global i32 1", "b|@h = global ptr @g", "a a|@g = global i32 2|not no longer", "|show|i32 2|@h"},
		"breakpoints are edits, and a debug run outlasts later cells": {
			"a|" + open + "%x = CreateAdd(%a, 1)\n%y = CreateAdd(%x, 1)\n" + ret, "b|debug @f(1)", "c|break %y", "d|continue|breakpoint 1", "e|@g = global i32 0",
			"b|debug @f(2)", "c|break %y", "d|continue|breakpoint 1"},
		"checkpoints and undo are edits": {
			"a|@g = global i32 1", "b|checkpoint c", "c|@h = global i32 1\n@i = global i32 1\nundo",
			"a|@g = global i32 2", "|show|@h|not @i", "|restore c\nshow|i32 2|not @h"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newNotebookUser()
			for _, step := range steps {
				parts := strings.Split(step, "|")
				ids := strings.Split(parts[0], " ")
				said := u.run(t.Context(), ids[0], parts[1], ids[1:]...)
				if !strings.Contains(step, "FAILED") {
					parts = append(parts, "not FAILED")
				}
				for _, want := range parts[2:] {
					if want, absent := strings.CutPrefix(want, "not "); strings.Contains(said, want) == absent {
						t.Fatalf("%q said\n%s", step, said)
					}
				}
			}
		})
	}
}

// After any reruns and deletions, the module is what a new session makes of the cells' latest texts.
func TestCellsAgreeWithAFreshRun(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		u, order, texts := newNotebookUser(), []string{}, map[string]string{}
		ids := rapid.SampledFrom([]string{"a", "b", "c", "d"})
		for i := range rapid.IntRange(1, 15).Draw(rt, "steps") {
			id, deleted := ids.Draw(rt, "id"), rapid.SliceOfN(ids, 0, 1).Draw(rt, "deleted")
			text := fmt.Sprintf(rapid.SampledFrom([]string{"@%s = global i32 %d", "; %s %d", "@%s = global i32 %d\nnonsense"}).Draw(rt, "text"), id, i)
			for _, gone := range deleted {
				delete(texts, gone)
			}
			if !strings.Contains(u.run(t.Context(), id, text, deleted...), "FAILED") {
				if texts[id] == "" {
					order = append(strings.Fields(strings.ReplaceAll(strings.Join(order, " "), id, "")), id)
				}
				texts[id] = text
			}
		}
		fresh := newNotebookUser()
		for _, id := range order {
			fresh.run(t.Context(), "", texts[id])
		}
		if got, want := u.run(t.Context(), "", "show"), fresh.run(t.Context(), "", "show"); got != want {
			rt.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}
