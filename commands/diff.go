package commands

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/match"
	"irlab/internal/ir/srcname"
	"irlab/internal/view"
	"irlab/session"
)

func diffCommand() *command {
	return &command{
		name: "diff", group: groupLook, usage: "[CHECKPOINT] [@f]", maxArgs: 2, complete: completeAny(completeCheckpoints, completeFunctions),
		flags: []flag{
			{name: "pass", help: "compare with the module before the latest pass began"},
			{name: "exact", help: "compare the text, with every name, number and piece of debug info"},
			allFlag, jsonFlag,
		},
		summary: "show what the last change did, or all that changed since a checkpoint",
		help: "A line does not count as changed if only the names or numbers of its values have, or its debug info, or the number of its metadata. " +
			"Those are shown if nothing else has changed. @f confines it to one function.",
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

func diff(c *call) error {
	base, only, err := c.diffArgs()
	if err != nil {
		return err
	}
	var footprint *ir.Footprint
	var before version
	c.session.Peek(base, func(m *ir.Module, changed *ir.Footprint) {
		footprint = changed
		before = versionOf(m, changed, only)
	})
	after := versionOf(c.module(), footprint, only)
	changes := match.Compare(before.symbols, after.symbols)
	parts := []diffPart{{"module", before.preamble, after.preamble}}
	for _, change := range changes {
		parts = append(parts, diffPart{change.Name, change.Before, change.After})
	}
	parts = append(parts, diffPart{"metadata", before.nodes, after.nodes})
	parts = slices.DeleteFunc(parts, func(part diffPart) bool { return part.Before == part.After })
	listings := c.changeListings(changes)
	if len(listings) > 0 && !c.has("exact") {
		own := view.Diff{Title: "module", Before: withoutNumbered(before.preamble), After: withoutNumbered(after.preamble)}
		return report(c, parts, view.Group{own, c.cutListings(listings, "--all shows them, and `diff @f` one function")})
	}
	var views view.Group
	for _, part := range parts {
		views = append(views, view.Diff{Title: part.Name, Before: part.Before, After: part.After})
	}
	if len(parts) == 0 {
		views = append(views, view.Textf(view.Note, "no change"))
	}
	return report(c, parts, views)
}

// diffArgs returns the entry to compare with, and the name of the only function to compare, or "".
func (c *call) diffArgs() (base *session.Entry, only string, err error) {
	base = c.session.BeforeLastEdit()
	if base == nil {
		base = c.session.Head()
	}
	if c.has("pass") {
		base = c.session.State.BeforePass
	}
	for _, a := range c.args {
		if a.text[0] == '@' {
			g, err := c.global(a)
			if err != nil {
				return nil, "", err
			}
			only = g.Name()
			continue
		}
		base, err = c.session.Find(a.value())
		if err != nil {
			return nil, "", a.locate(err)
		}
	}
	if base == nil {
		return nil, "", c.name().errorf("no pass has run on this module")
	}
	return base, only, nil
}

// A version is what a module has for the parts that some edits touched. Only those are compared,
// so a large module costs no more than a small one.
type version struct {
	preamble string
	symbols  []match.Part
	nodes    string
}

func versionOf(m *ir.Module, changed *ir.Footprint, only string) version {
	symbols, nodes := changed.Symbols, changed.Nodes
	if changed.All {
		symbols = slices.Collect(m.Symbols())
		nodes = m.Nodes()
	}
	var v version
	if only != "" {
		symbols = slices.DeleteFunc(slices.Clone(symbols), func(g ir.GlobalValue) bool { return g.Name() != only })
		nodes = nil
	} else if changed.All || changed.Top {
		v.preamble = asm.Preamble(m)
	}
	v.symbols = match.NewCamera(m).Parts(symbols)
	var text strings.Builder
	for _, n := range nodes {
		if m.Node(n.ID) == n {
			text.WriteString(asm.Node(n) + "\n")
		}
	}
	v.nodes = text.String()
	return v
}

// withoutNumbered leaves out of a preamble the attribute groups and named metadata, whose numbers come and go.
func withoutNumbered(preamble string) string {
	var kept strings.Builder
	for line := range strings.Lines(preamble) {
		if line != "\n" && line[0] != '!' && !strings.HasPrefix(line, "attributes #") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

var diffMarks = map[byte]view.Mark{'+': view.Added, '-': view.Removed}

// changeListings has a listing for each part in which more than names and numbers have changed.
func (c *call) changeListings(changes []match.Change) []view.Listing {
	var listings []view.Listing
	var labels srcname.Labels
	for _, change := range changes {
		if len(change.Diff) == 0 {
			continue
		}
		listing := view.Listing{Title: change.Name}
		if obscureRef.MatchString(change.Name) {
			if labels == nil {
				labels = srcname.LabelsOf(c.module())
			}
			symbol, _ := builder.DecodeName(change.Name)
			listing.Title = labels.For(symbol)
		}
		for _, line := range change.Diff {
			switch {
			case line.Sign != '@':
				listing.Lines = append(listing.Lines, view.Line{Text: line.Text, Mark: diffMarks[line.Sign], Note: line.Note})
			case line.Text == "":
				listing.Lines = append(listing.Lines, view.Line{Text: "; ...", Source: true})
			default:
				listing.Lines = append(listing.Lines, view.Line{Text: "; ... in " + line.Text, Source: true})
			}
		}
		listings = append(listings, c.withSourceNames(listing))
	}
	return listings
}
