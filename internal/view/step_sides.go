package view

import (
	"cmp"
	"slices"
	"strings"
)

// sides returns the listings that the step has, titled. Long ones are folded, so that both show
// the same stretches of code: those around a line that is marked in either.
func (s Step) sides() []Listing {
	const short = 30
	sides := []Listing{
		{Title: cmp.Or(s.Before.Title, "before"), Lines: withoutPredecessors(s.Before.Lines)},
		{Title: cmp.Or(s.After.Title, "after"), Lines: withoutPredecessors(s.After.Lines)},
	}
	shownIDs := map[int]bool{}
	near := make([][]bool, len(sides))
	for i, side := range sides {
		near[i] = nearMarks(side.Lines)
		for k, line := range side.Lines {
			if near[i][k] && line.ID != 0 {
				shownIDs[line.ID] = true
			}
		}
	}
	for i, side := range sides {
		if len(side.Lines) <= short {
			continue
		}
		keep := near[i]
		label := 0
		for k, line := range side.Lines {
			if line.isLabel() {
				label = k
			}
			if keep[k] || shownIDs[line.ID] {
				keep[0] = true
				keep[label] = true
				keep[k] = true
			}
		}
		sides[i].Lines = fold(side.Lines, func(k int) bool { return keep[k] })
	}
	return slices.DeleteFunc(sides, func(side Listing) bool { return len(side.Lines) == 0 })
}

// isLabel reports whether a line begins a block or a function.
func (l Line) isLabel() bool { return l.Text != "" && l.Text[0] != ' ' }

// withoutPredecessors drops the comments after labels, for which half a page has no room.
func withoutPredecessors(lines []Line) []Line {
	lines = slices.Clone(lines)
	for i, line := range lines {
		label, _, found := strings.Cut(line.Text, "  ; preds = ")
		if found && line.isLabel() {
			lines[i].Text = strings.TrimRight(label, " ")
		}
	}
	return lines
}

// nearMarks says of each line whether it is marked, or close to one that is.
func nearMarks(lines []Line) []bool {
	const context = 4
	near := make([]bool, len(lines))
	for i, line := range lines {
		if !line.marked() {
			continue
		}
		for k := max(i-context, 0); k <= min(i+context, len(lines)-1); k++ {
			near[k] = true
		}
	}
	return near
}
