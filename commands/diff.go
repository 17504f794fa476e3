package commands

import (
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
	"irlab/session"
)

func diffCommand() *command {
	return &command{
		name: "diff", group: groupLook, usage: "[CHECKPOINT]", maxArgs: 1, complete: completeCheckpoints,
		flags:   []flag{{name: "pass", help: "compare with the module before the latest pass began"}, jsonFlag},
		summary: "show what the last change did, or all that changed since a checkpoint",
		help:    "Only the functions and globals that were touched are compared, so a large module costs no more than a small one.",
		example: "checkpoint start\nrename %ab %product\ndiff\ndiff start",
		run:     diff,
	}
}

// A diffPart is a function, a global, a metadata node or the rest of the module, before and after.
// What did not exist has no text.
type diffPart struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func diff(c *call) (err error) {
	base := c.session.BeforeLastEdit()
	switch {
	case len(c.args) > 0:
		if base, err = c.session.Find(c.args[0].value()); err != nil {
			return c.args[0].locate(err)
		}
	case c.has("pass"):
		if base = c.session.State.BeforePass; base == nil {
			return c.name().errorf("no pass has run on this module")
		}
	case base == nil:
		base = c.session.Head()
	}
	parts := c.changesSince(base)
	var views view.Group
	for _, part := range parts {
		views = append(views, view.Diff{Title: part.Name, Before: part.Before, After: part.After})
	}
	if len(parts) == 0 {
		views = append(views, view.Textf(view.Note, "no change"))
	}
	return report(c, parts, views)
}

func (c *call) changesSince(base *session.Entry) []diffPart {
	var changed *ir.Footprint
	var before []diffPart
	c.session.Peek(base, func(m *ir.Module, footprint *ir.Footprint) {
		changed, before = footprint, partTexts(m, footprint)
	})
	parts := []diffPart{}
	for i, now := range partTexts(c.module(), changed) {
		if now.After != before[i].After {
			parts = append(parts, diffPart{now.Name, before[i].After, now.After})
		}
	}
	return parts
}

// partTexts gives the text that m has, as After, for each part of a footprint.
func partTexts(m *ir.Module, changed *ir.Footprint) []diffPart {
	if changed.All {
		return []diffPart{{Name: "module", After: asm.Module(m)}}
	}
	var parts []diffPart
	if changed.Top {
		parts = append(parts, diffPart{Name: "module", After: asm.Preamble(m)})
	}
	for _, g := range changed.Symbols {
		part := diffPart{Name: ir.Ref(g)}
		if f, isFunc := g.(*ir.Func); isFunc && f.Module() == m {
			part.After = asm.Func(f)
		} else if g.Sym().Module() == m {
			part.After = asm.Global(g.(*ir.Global)) + "\n"
		}
		parts = append(parts, part)
	}
	var nodes strings.Builder
	for _, n := range changed.Nodes {
		if m.Node(n.ID) == n {
			nodes.WriteString(asm.Node(n) + "\n")
		}
	}
	return append(parts, diffPart{Name: "metadata", After: nodes.String()})
}
