package commands

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir/words"
	"irlab/internal/refine"
	"irlab/internal/view"
)

// mostListed is the most functions that each get a line of their own, and mostExplained the most differences that are shown in full.
const (
	mostListed    = 20
	mostExplained = 5
)

func (r checkReport) view() view.View {
	var views view.Group
	summed := map[refine.Verdict]int{}
	worst := refine.Proved
	explained := 0
	for _, f := range r.Functions {
		if !f.Verdict.Meets(worst) {
			worst = f.Verdict
		}
		switch {
		case f.Verdict == refine.Differs:
			explained++
			if explained <= mostExplained && len(f.Difference.Steps) > 0 {
				views = append(views, sideBySide(f.Difference))
			}
		case len(r.Functions) <= mostListed || f.Doubt != nil || f.Func == "@main" || f.Verdict == refine.Unknown:
			views = append(views, functionSummary(f)...)
		default:
			summed[f.Verdict]++
		}
	}
	for _, verdict := range []refine.Verdict{refine.Proved, refine.Bounded, refine.Tested} {
		if summed[verdict] > 0 {
			views = append(views, view.Textf(view.Plain, "%s: %s; --json has each", words.Count(summed[verdict], "function"), verdict))
		}
	}
	switch {
	case len(r.Functions) == 0:
		views = append(views, view.Textf(view.Good, "no difference: no function's code has changed"))
	case worst == refine.Proved:
		views = append(views, view.Textf(view.Good, "no difference found, and there is none: this is proved for every input."))
	case worst == refine.Bounded:
		views = append(views, view.Textf(view.Good, "no difference found. The proof stops at a bound: loops that run longer may still differ."))
	case worst == refine.Tested:
		views = append(views, view.Textf(view.Good, "no difference found. This is testing, not proof: other inputs may still differ."))
	}
	if r.Against != nil {
		views = append(views, r.Against.view())
	}
	return views
}

func functionSummary(f refine.Report) []view.View {
	line := view.Textf(view.Plain, "%s: proved", f.Func)
	var notes []string
	switch {
	case f.Vacuous:
		line = view.Textf(view.Warning, "%s: proved, but only because the original has undefined behaviour on every input", f.Func)
	case f.Inductive:
		line = view.Textf(view.Plain, "%s: proved, for every trip count", f.Func)
	case f.Verdict == refine.Bounded:
		line = view.Textf(view.Plain, "%s: bounded: proved while each loop runs at most %s, and %s", f.Func, words.Count(f.Bound, "time"), testSummary(f))
		notes = append(notes, "not proved for longer loops: "+f.Reason)
	case f.Verdict == refine.Tested && f.Agreed == 0:
		line = view.Textf(view.Plain, "%s: tested: %s", f.Func, f.Reason)
	case f.Verdict == refine.Tested:
		line = view.Textf(view.Plain, "%s: tested: %s", f.Func, testSummary(f))
		notes = append(notes, "not proved: "+f.Reason)
	case f.Verdict == refine.Unknown:
		line = view.Textf(view.Warning, "%s: unknown: %s", f.Func, f.Reason)
	}
	if f.Advice != "" {
		notes = append(notes, f.Advice)
	}
	if len(f.StandIns) > 0 && f.Verdict != refine.Proved {
		notes = append(notes, "with stand-ins for what is only declared: "+strings.Join(f.StandIns, ", "))
	}
	views := []view.View{line}
	for _, note := range notes {
		views = append(views, view.Textf(view.Note, "  %s", note))
	}
	if d := f.Doubt; d != nil {
		views = append(views, view.Textf(view.Warning, "  suspicious: the original of %s is still running when the new version has stopped\n  %s\n"+
			"  That is a miscompile, unless the original comes to undefined behaviour later.", d.Call, strings.Join(differenceLines(d), "\n  ")))
	}
	return views
}

func testSummary(f refine.Report) string {
	text := "the same on " + words.Count(f.Agreed, "input")
	if f.Excused > 0 {
		text += fmt.Sprintf("; %d excused by undefined behaviour in the original", f.Excused)
	}
	if f.Undecided > 0 {
		text += fmt.Sprintf("; %d undecided", f.Undecided)
	}
	if f.Obstacle != "" {
		text += " (" + f.Obstacle + ")"
	}
	return text
}

// sideBySide shows the two runs around where they part.
func sideBySide(d *refine.Difference) view.View {
	const mostCode, mostValue = 40, 20
	table := view.Table{Title: d.Call + ", step by step", Header: []string{"before", "gives", "after", "gives", ""}}
	group := view.Group{nil}
	for _, s := range d.Steps {
		mark := ""
		if s.Parts != "" {
			mark = "<-"
			group = append(group, view.Textf(view.Warning, "<- they first part here: %s", s.Parts))
		}
		table.Rows = append(table.Rows, []string{
			view.Shorten(s.Before, mostCode), view.Shorten(s.BeforeValue, mostValue), view.Shorten(s.After, mostCode), view.Shorten(s.AfterValue, mostValue), mark,
		})
	}
	group[0] = table
	return group
}

// labelled puts a label before the first of some lines, and lines up the rest under that.
func labelled(label string, lines ...string) []string {
	var all []string
	for _, line := range lines {
		all = append(all, fmt.Sprintf("%-8s%s", label, line))
		label = ""
	}
	return all
}

func differenceLines(d *refine.Difference) []string {
	return slices.Concat(labelled("where:", d.Where...), labelled("before:", d.Before), labelled("after:", append([]string{d.After}, d.Notes...)...))
}

func differenceText(d *refine.Difference, inFull bool) string {
	err := diag.Errorf(diag.Pos{}, "%s differs: %s", d.Call, d.What)
	if !inFull {
		return err.Error()
	}
	err.Notes = differenceLines(d)
	for _, hint := range d.Hints {
		err.Notes = append(err.Notes, labelled("cure:", hint)...)
	}
	// What cannot be read at a glance is left to --json.
	if text := strings.Join(d.Replay, "\n"); len(text) < 2000 {
		err.Notes = append(err.Notes, labelled("replay:", d.Replay...)...)
	}
	return err.Error()
}
