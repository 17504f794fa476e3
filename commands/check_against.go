package commands

import (
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
)

// missedMoves compares someone's pass with ours, by what ours finds to do before and after it.
type missedMoves struct {
	Pass     string         `json:"pass"`
	Possible int            `json:"possible"` // moves, on the original
	Missed   int            `json:"missed"`
	Steps    []*passes.Step `json:"steps"`
}

// findMissed runs our pass on a copy of each version. What it can still do in the second was missed.
func (c *call) findMissed(pass, function, before, after string) (*missedMoves, error) {
	if bridge.Is(pass) {
		return nil, diag.Errorf(diag.Pos{}, "--against takes one of irlab's own passes, which can give reasons")
	}
	specs, err := passes.Parse(pass)
	if err != nil {
		return nil, err
	}
	if len(specs) != 1 {
		return nil, diag.Errorf(diag.Pos{}, "--against takes one pass, not a pipeline")
	}
	specs[0].Func = function
	missed := &missedMoves{Pass: specs[0].Pass}
	for i, text := range []string{before, after} {
		m, err := asm.ParseString("module", text)
		if err != nil {
			return nil, err
		}
		start, err := passes.Start(ir.NewJournal(m), specs[0])
		if err != nil {
			return nil, err
		}
		end, err := start.Advance(c.ctx, passes.ToEnd)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			missed.Possible = end.Moves()
		} else {
			missed.Missed = end.Moves()
			missed.Steps = append([]*passes.Step{}, end.Since(start, mostMissedSteps)...)
		}
	}
	return missed, nil
}

const mostMissedSteps = 100

func (m *missedMoves) view() view.View {
	if m.Missed == 0 {
		return view.Textf(view.Good, "no move was missed: %s makes %s on the original, and finds none left", m.Pass, words.Count(m.Possible, "move"))
	}
	views := view.Group{view.Textf(view.Warning, "missed %s: %s makes %d on the original, and can still make these", words.Count(m.Missed, "move"), m.Pass, m.Possible)}
	left := m.Missed
	for _, s := range m.Steps {
		views = append(views, stepView(m.Pass, s))
		left -= len(s.Moves)
	}
	if left > 0 {
		views = append(views, view.Textf(view.Note, "and %d more", left))
	}
	return views
}
