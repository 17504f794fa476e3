package bridge

import (
	"context"

	"irlab/internal/ir"
	"irlab/internal/ir/match"
)

// A Story is what a pipeline does to one function, change by change.
type Story struct {
	Start    *match.Snapshot // as opt has read it
	Chapters []Chapter

	function string
	hasLines bool
}

// A Chapter is one change to a function.
type Chapter struct {
	Change
	*match.Pairs
	Fates []match.Fate
}

// Story follows the function with a name through the pipeline, or as far as that gets.
// Its values know their source lines only if those are asked for, which takes longer.
func (p *Program) Story(ctx context.Context, function string, withLines bool) (*Story, error) {
	if known := p.story; known != nil && known.function == function && (known.hasLines || !withLines) {
		return known, nil
	}
	changes, err := p.Trace(function).All(ctx)
	if err != nil && changes == nil {
		return nil, err
	}
	start, err := p.Start()
	if err != nil {
		return nil, err
	}
	story := &Story{Start: Snapshot(start, function), function: function, hasLines: withLines}
	if withLines {
		input, err := p.Input()
		if err != nil {
			return nil, err
		}
		pairs := match.Pair(Snapshot(input, function), story.Start)
		for old, now := range pairs.Forward {
			if now != match.None {
				story.Start.Values[now].Line = pairs.Before.Values[old].Line
			}
		}
	}
	last := story.Start
	err = p.States(ctx, changes, withLines, func(c Change, m *ir.Module) error {
		pairs := match.Pair(last, Snapshot(m, function))
		story.Chapters = append(story.Chapters, Chapter{c, pairs, pairs.Fates()})
		last = pairs.After
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	p.story = story
	return story, nil
}

// Snapshot returns the function of a module that has a name, or a number. It is empty if there is none.
func Snapshot(m *ir.Module, function string) *match.Snapshot {
	return match.NewCamera(m).Take(FuncNamed(m, function))
}

// FuncNamed returns the function of a module that has a name, or a number, or else nil.
func FuncNamed(m *ir.Module, function string) *ir.Func {
	if f := m.Func(function); f != nil {
		return f
	}
	for f := range m.Funcs() {
		if f.Name() == function {
			return f
		}
	}
	return nil
}

// At returns the function as it is after the pass with a number, and how many chapters lead there.
func (s *Story) At(number int) (now *match.Snapshot, chapters int) {
	now = s.Start
	for _, chapter := range s.Chapters {
		if chapter.Number > number {
			break
		}
		now = chapter.After
		chapters++
	}
	return now, chapters
}
