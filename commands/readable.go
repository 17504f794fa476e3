package commands

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/srcname"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

// This file keeps the output of a real module readable: it cuts what is long, and gives source names.

var allFlag = flag{name: "all", help: "do not cut long output short"}

// What someone who is watching is shown at once. A script gets everything.
const (
	mostLines = 400
	mostRows  = 60
)

func (c *call) cuts() bool { return c.console.Confirm != nil && !c.has("all") && !c.has("json") }

// cutListings shows the first lines of some listings, and counts the rest. advice says how to see less.
func (c *call) cutListings(listings []view.Listing, advice string) view.Group {
	var views view.Group
	room, hidden := mostLines, 0
	for _, l := range listings {
		if c.cuts() && len(l.Lines) > room {
			hidden += len(l.Lines) - room
			l.Lines = l.Lines[:room]
		}
		room = max(room-len(l.Lines), 0)
		if len(l.Lines) > 0 {
			views = append(views, l)
		}
	}
	if hidden > 0 {
		views = append(views, view.Textf(view.Note, "... and %s; %s", words.Count(hidden, "more line"), advice))
	}
	return views
}

func (c *call) cutTable(table view.Table) view.View {
	if !c.cuts() || len(table.Rows) <= mostRows {
		return table
	}
	hidden := len(table.Rows) - mostRows
	table.Rows = table.Rows[:mostRows]
	return view.Group{table, view.Textf(view.Note, "... and %d more; --all shows them", hidden)}
}

// linePlace returns "FILE:LINE", or "" if the line is not known.
func linePlace(at ir.SourceLine) string {
	if at.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", filepath.Base(at.File), at.Line)
}

// obscureRef matches the names that may have a more readable form.
var obscureRef = regexp.MustCompile(`@(_[ZRQ][\w.$]+|"[^"\n]*")`)

// sourceNameOf returns the source name of the global that a reference spells, or "".
func (l *Lab) sourceNameOf(ref string) string {
	name, _ := builder.DecodeName(ref)
	if g := l.session.Module().Lookup(name); g != nil {
		return srcname.Of(g)
	}
	return srcname.Of(ir.NewFunc(name, nil)) // a pass may have deleted it
}

// withSourceNames notes, on each line that defines or calls a function, what that is called in the source.
func (l *Lab) withSourceNames(listing view.Listing) view.Listing {
	for i := range listing.Lines {
		line := &listing.Lines[i]
		if line.Source || line.Note != "" || !strings.Contains(line.Text, "@") {
			continue
		}
		for _, at := range obscureRef.FindAllStringIndex(line.Text, -1) {
			if at[0] == 0 || strings.HasPrefix(line.Text[at[1]:], "(") {
				line.Note = l.sourceNameOf(line.Text[at[0]:at[1]])
				break
			}
		}
	}
	return listing
}

// mangledName matches a C++ or Rust symbol, with its @ if it has one. One inside a local's name is not matched.
var mangledName = regexp.MustCompile(`(^|[@' ])(_[ZR][\w$]+(?:\.\w+)*)`)

// symbolRenamer returns a function that puts source names in the place of the symbols in some prose.
func (c *call) symbolRenamer() func(string) string {
	labels := sync.OnceValue(func() srcname.Labels {
		labels := srcname.LabelsOf(c.module())
		// LLVM also speaks of the functions that it has since inlined and deleted.
		if job := c.latestPipeline(); job != nil {
			c.session.PeekAt(job.Stops()[0], func(m *ir.Module, _ *ir.Footprint) { maps.Copy(labels, srcname.LabelsOf(m)) })
		}
		return labels
	})
	return func(text string) string {
		return mangledName.ReplaceAllStringFunc(text, func(found string) string {
			parts := mangledName.FindStringSubmatch(found)
			label := strings.TrimPrefix(labels().For(parts[2]), "@")
			if parts[1] == "'" {
				label = strings.Trim(label, `"`)
			}
			return parts[1] + label
		})
	}
}

// explainSymbols tells someone who is watching what the mangled names in a text stand for.
func (c *call) explainSymbols(text string) {
	var told []string
	for _, ref := range obscureRef.FindAllString(text, 10*maxListed) {
		name := c.sourceNameOf(ref)
		if name == "" || strings.Contains(text, name) || slices.Contains(told, ref) || len(told) == maxListed {
			continue
		}
		told = append(told, ref)
		c.confirm("%s is %s", ref, name)
	}
}

// explainSymbolsIn does the same for a result, unless that is for another program to read.
func (c *call) explainSymbolsIn(v view.View) {
	if _, raw := v.(view.Raw); raw || v == nil || c.console.Confirm == nil {
		return
	}
	for f := range c.module().Definitions() {
		if obscureRef.MatchString(ir.Ref(f)) {
			c.explainSymbols(view.String(v))
			return
		}
	}
}
