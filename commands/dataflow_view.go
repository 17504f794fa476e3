package commands

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis/dataflow"
	"irlab/internal/ir"
	"irlab/internal/view"
)

type factsReport struct {
	Function string       `json:"function"`
	Blocks   []blockFacts `json:"blocks"`
}

type blockFacts struct {
	Name string   `json:"name"`
	In   []string `json:"in"`
	Out  []string `json:"out"`
	// Gen and Kill are nil unless they were asked for, and the analysis has them.
	Gen  []string `json:"gen,omitzero"`
	Kill []string `json:"kill,omitzero"`
}

func newFactsReport(run dataflow.Run, withGenKill bool) factsReport {
	f := run.CFG().Func
	r := factsReport{Function: f.Name()}
	for _, b := range f.Blocks() {
		facts := blockFacts{Name: blockName(b), In: run.Facts(dataflow.Point{Block: b}), Out: run.Facts(dataflow.Point{Block: b, AtEnd: true})}
		if withGenKill {
			facts.addGenKill(run, b)
		}
		r.Blocks = append(r.Blocks, facts)
	}
	return r
}

func (facts *blockFacts) addGenKill(run dataflow.Run, b *ir.Block) {
	if gen, kill, ok := run.GenKill(b); ok {
		facts.Gen = append([]string{}, gen...)
		facts.Kill = append([]string{}, kill...)
	}
}

// factsListing has a line for each set, which begins with the name of its block.
func factsListing(title string, run dataflow.Run, r factsReport) view.View {
	const widestName = 24
	width := 0
	for _, facts := range r.Blocks {
		width = max(width, min(len(facts.Name), widestName))
	}
	listing := view.Listing{Title: title}
	for i, facts := range r.Blocks {
		add := func(side string, members []string) {
			if members != nil {
				listing.Lines = append(listing.Lines, view.Line{Text: fmt.Sprintf("  %-*s  %-5s %s", width, facts.Name, side, dataflow.List(members))})
			}
		}
		add("in:", facts.In)
		if !run.CFG().Reachable(run.CFG().Func.Blocks()[i]) {
			listing.Lines[len(listing.Lines)-1].Note = "unreachable"
		}
		add("gen:", facts.Gen)
		add("kill:", facts.Kill)
		add("out:", facts.Out)
	}
	return listing
}

// factsGraph is the CFG with the facts above and below each block's code. visited may be nil.
func factsGraph(title string, run dataflow.Run, r factsReport, visited *ir.Block) view.Graph {
	f := run.CFG().Func
	graph, _ := flowGraph(f)
	graph.Title = title
	for i, facts := range r.Blocks {
		mark := view.Added
		if f.Blocks()[i] == visited {
			mark = view.Current
		}
		node := &graph.Nodes[i]
		node.Role = ""
		if !run.CFG().Reachable(f.Blocks()[i]) {
			node.Role = "unreachable"
		}
		node.Lines = slices.Concat(
			factLines("in:", facts.In, view.Line{Mark: mark}), node.Lines,
			factLines("gen:", facts.Gen, view.Line{Source: true}), factLines("kill:", facts.Kill, view.Line{Source: true}),
			factLines("out:", facts.Out, view.Line{Mark: mark}),
		)
	}
	waiting, _ := run.Worklist(len(r.Blocks))
	for place, b := range waiting {
		graph.Nodes[b.Index()].Role = fmt.Sprintf("worklist #%d", place+1)
	}
	return graph
}

// factLines breaks a set into lines of a box, between its members. A nil set has none.
func factLines(side string, members []string, style view.Line) (lines []view.Line) {
	const columns, mostLines = 56, 8
	if members == nil {
		return nil
	}
	for len(lines) == 0 || len(members) > 0 {
		n := min(1, len(members))
		for n < len(members) && len(dataflow.List(members[:n+1])) <= columns {
			n++
		}
		line := style
		line.Text = side + " " + dataflow.List(members[:n])
		if len(lines) == mostLines {
			line.Text = fmt.Sprintf("%s and %d more", side, len(members))
			n = len(members)
		}
		lines = append(lines, line)
		members = members[n:]
		side = strings.Repeat(".", len(side))
	}
	return lines
}
