package commands

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/view"
	"irlab/session"
)

// longestListed is the most blocks that a function may have for a step to come with its code.
const longestListed = 300

// stepPanes lists a function before a step and after it. An instruction or block has the same id in
// both listings, and an unnamed value the same number, which is the one that the step's words use.
type stepPanes struct {
	f       *ir.Func
	moved   map[*ir.Instr]bool
	ids     map[ir.Local]int
	numbers map[ir.Local]int // of the unnamed values, before the step
}

func newStepPanes(s *session.Step) *stepPanes {
	p := &stepPanes{f: s.Func, moved: map[*ir.Instr]bool{}, ids: map[ir.Local]int{}, numbers: map[ir.Local]int{}}
	for _, in := range slices.Concat(s.Instrs...) {
		p.moved[in] = true
	}
	return p
}

func (p *stepPanes) isListed() bool {
	return p.f != nil && p.f.Module() != nil && len(p.f.Blocks()) <= longestListed
}

func (p *stepPanes) before() view.Listing {
	if !p.isListed() {
		return view.Listing{}
	}
	for _, v := range unnamedValues(p.f) {
		p.numbers[v] = ir.Number(v)
	}
	return p.listing(view.Removed)
}

// numberPrefix makes a name of a number for as long as it takes to print a function.
const numberPrefix = "irlab.number."

func (p *stepPanes) after(j *ir.Journal) view.Listing {
	if !p.isListed() {
		return view.Listing{}
	}
	// Values that are new are numbered on from the old ones, so that no number has two meanings.
	renumbered := map[ir.Local]int{}
	next := len(p.numbers)
	for _, v := range unnamedValues(p.f) {
		number, isOld := p.numbers[v]
		if !isOld {
			number = next
			next++
		}
		renumbered[v] = number
	}
	defer j.Rollback(j.Mark())
	for v, number := range renumbered {
		j.Apply(ir.SetLocalName{Value: v, Name: numberPrefix + strconv.Itoa(number)})
	}
	listing := p.listing(view.Added)
	for i := range listing.Lines {
		listing.Lines[i].Text = strings.ReplaceAll(listing.Lines[i].Text, numberPrefix, "")
	}
	if _, entryIsUnnamed := renumbered[p.f.Entry()]; entryIsUnnamed {
		// Such a block has no label line, except for the name that it has just been lent.
		listing.Lines = slices.DeleteFunc(listing.Lines, func(l view.Line) bool { return l.ID == p.id(p.f.Entry()) })
	}
	return listing
}

func unnamedValues(f *ir.Func) []ir.Local {
	return slices.DeleteFunc(slices.Collect(f.Locals()), func(v ir.Local) bool { return v.Name() != "" || v.Type() == ir.Void })
}

func (p *stepPanes) id(v ir.Local) int {
	if p.ids[v] == 0 {
		p.ids[v] = len(p.ids) + 1
	}
	return p.ids[v]
}

func (p *stepPanes) listing(mark view.Mark) view.Listing {
	var listing view.Listing
	for _, line := range asm.Lines(p.f) {
		shown := view.Line{Text: line.Text}
		if line.Instr != nil {
			shown.ID = p.id(line.Instr)
		} else if line.Block != nil {
			shown.ID = p.id(line.Block)
		}
		if p.moved[line.Instr] {
			shown.Mark = mark
		}
		listing.Lines = append(listing.Lines, shown)
	}
	return listing
}
