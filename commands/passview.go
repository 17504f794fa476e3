package commands

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

// describeSteps returns the first steps between two stops, and a view of each.
func (c *call) describeSteps(from, to *session.Progress, limit int) ([]*passes.Step, []view.Step) {
	var views []view.Step
	var panes *stepPanes
	steps := c.session.Retell(from, to, limit, func(s *session.Step, after bool) {
		hasPanes := s.Words.Picture == nil
		if after && hasPanes {
			views[len(views)-1].After = panes.after(c.journal())
		}
		if after {
			return
		}
		v := stepView(to.Name(), s.Words)
		if hasPanes {
			panes = newStepPanes(s)
			v.Before = panes.before()
		}
		views = append(views, v)
	})
	return steps, views
}

// pictureOf returns a step's own picture, or nil.
func pictureOf(s *passes.Step) view.View {
	if s.Picture == nil {
		return nil
	}
	return s.Picture()
}

func stepView(pass string, s *passes.Step) view.Step {
	v := view.Step{Title: fmt.Sprintf("%s step %d: %s", pass, s.Number, s.Title)}
	if !strings.Contains(s.Title, s.Func) {
		v.Title += " in " + s.Func
	}
	for _, m := range s.Moves {
		v.Moves = append(v.Moves, view.Move{Action: m.Kind, Code: m.What, From: m.From, To: m.To, Reason: m.Why})
	}
	return v
}

func (c *call) stepPages(title string, from, to *session.Progress, limit int) view.Pages {
	pages := view.Pages{Title: title}
	steps, views := c.describeSteps(from, to, limit)
	for i, v := range views {
		page := view.Page{View: v}
		// Pictures are large, so a whole pass has them only when its steps are asked for.
		if steps[i].Picture != nil && c.has("steps") && i < mostPages {
			page.Title = v.Title
			v.Title = ""
			page.View = view.Group{v, pictureOf(steps[i])}
		}
		pages.Pages = append(pages.Pages, page)
	}
	return pages
}

func undoneView(pass string, s *passes.Step) view.View {
	v := stepView(pass, s)
	v.Title = "took back " + v.Title
	if bridge.Is(pass) { // its moves may be very many, and `diff` shows them better
		v.Moves = nil
	}
	for i := range v.Moves {
		m := &v.Moves[i]
		m.Action = "undo " + m.Action
		m.Reason = ""
		if m.From != "" && m.To != "" {
			m.From, m.To = m.To, m.From
		}
	}
	slices.Reverse(v.Moves)
	return v
}

var numberedValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[0-9]`) })

// numberingNote says whose numbers the unnamed values in some steps have, since any move can change them.
func numberingNote(steps []*passes.Step) view.View {
	for _, s := range steps {
		if slices.ContainsFunc(s.Moves, func(m passes.Move) bool { return numberedValue().MatchString(m.What + m.Why) }) {
			return view.Textf(view.Note, "unnamed values have the numbers from before the step; `show` has the present ones")
		}
	}
	return nil
}

func reasonsView(reasons []passes.Reason, indent string) view.Group {
	var g view.Group
	for _, r := range reasons {
		g = append(g, view.Text{Text: indent + strings.ReplaceAll(r.Why, "\n", "\n  "+indent)})
		for _, detail := range r.Details {
			g = append(g, view.Text{Text: indent + "  " + detail})
		}
		if r.Cure != "" {
			g = append(g, view.Text{Tone: view.Good, Text: indent + "  cure: " + r.Cure})
		}
	}
	return g
}

func idleView(r passReport) view.View {
	if first := r.Reasons[0]; len(r.Reasons) == 1 && first.Details == nil && first.Cure == "" {
		return view.Textf(view.Plain, "%s changed nothing: %s", r.Pass, first.Why)
	}
	return view.Group{view.Textf(view.Plain, "%s changed nothing:", r.Pass), reasonsView(r.Reasons, "  ")}
}
