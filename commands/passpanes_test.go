package commands

import (
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/view"
)

// shownStep returns the step that the last of some commands shows.
func shownStep(t *testing.T, text string) (step view.Step) {
	t.Helper()
	show := func(v view.View) { step = v.(view.Group)[0].(view.Step) }
	if err := New(Options{}).PlayAll(t.Context(), &diag.Source{Name: "test", Text: text}, Console{Show: show}); err != nil {
		t.Fatal(err)
	}
	return step
}

func TestBothPanesHaveTheNumbersOfTheReasons(t *testing.T) {
	step := shownStep(t, `define i32 @f(i32 %0, i1 %1) {
  br label %3
3:
  %4 = phi i32 [ 0, %2 ], [ %6, %3 ]
  %5 = mul i32 %0, %0
  %6 = add i32 %4, %5
  br i1 %1, label %3, label %7
7:
  ret i32 %6
}
step licm`)
	if len(step.Before.Lines) != len(step.After.Lines) {
		t.Fatalf("the panes differ in length:\n%s%s", view.String(step.Before), view.String(step.After))
	}
	for _, line := range step.After.Lines {
		i := slices.IndexFunc(step.Before.Lines, func(l view.Line) bool { return l.ID == line.ID })
		if line.ID != 0 && !slices.Equal(strings.Fields(line.Text), strings.Fields(step.Before.Lines[i].Text)) {
			t.Errorf("%q was %q", line.Text, step.Before.Lines[i].Text)
		}
		if (line.Mark == view.Added) != strings.Contains(line.Text, step.Moves[0].Code) {
			t.Errorf("%q has mark %d", line.Text, line.Mark)
		}
	}
}

func TestAStepThatOnlyDeletesShowsWhereItDid(t *testing.T) {
	padding := strings.Repeat("store volatile i8 0, ptr %p\n", 30)
	step := shownStep(t, "define void @f(ptr %p) {\n"+padding+"store i8 1, ptr %p\n%dead = add i8 1, 2\nstore i8 2, ptr %p\n"+padding+"ret void\n}\nstep dce")
	picture, err := view.SVG(step)
	if err != nil {
		t.Fatal(err)
	}
	// Each pane has the function's first line, and folds what is before the place and what is after.
	if strings.Count(picture, "define") != 2 || strings.Count(picture, "lines") != 4 {
		t.Errorf("the picture is\n%s", picture)
	}
}
