package regalloc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes/internal/pass"
)

// A Report is one colouring of a function as it stands. If it has spills, the pass would insert their
// code and colour again.
type Report struct {
	Function  string  `json:"function"`
	Registers int     `json:"registers"` // K
	Used      int     `json:"used"`
	Pressure  int     `json:"pressure"` // the most values that are live at once
	Values    []Value `json:"values"`
	// Spilled has the values that get no register.
	Spilled []string `json:"spilled"`
	Copies  []Copy   `json:"copies"`

	colouring *colouring
	lines     []rangeLine
}

// A Value is a node of the interference graph.
type Value struct {
	Name       string   `json:"name"`
	Register   *int     `json:"register"`
	Cost       *float64 `json:"cost"` // of spilling it; nil if that cannot be done
	Interferes []string `json:"interferes"`
	// Range has the lines after which it is live, as "block:N". The first instruction is 1, and 0 is the block's start.
	Range []string `json:"range"`
}

// A Copy is an entry of a phi whose two ends have different registers.
type Copy struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Block string `json:"block"` // where the edge comes from
}

// Colour reports on a function, with the options of the pass. It changes nothing.
func Colour(j *ir.Journal, f *ir.Func, options []string) (*Report, error) {
	if err := pass.Check(f); err != nil {
		return nil, err
	}
	k, obstacle := analyse(pass.NewContext(j, Pass, pass.Scope{}, options), f)
	if obstacle != nil {
		return nil, errors.New(obstacle.Why.String())
	}
	r := &Report{
		Function: ir.Ref(f), Registers: k.registers, Used: k.registersUsed(), Pressure: k.pressure,
		Values: []Value{}, Spilled: []string{}, Copies: []Copy{}, colouring: k,
	}
	for _, n := range k.nodes {
		v := Value{Name: n.name, Interferes: namesOf(n.neighbours)}
		if canSpill(n.value) {
			v.Cost = &n.cost
		}
		if register := k.registerOf(n); register != noRegister {
			v.Register = &register
		} else {
			r.Spilled = append(r.Spilled, n.name)
		}
		r.Values = append(r.Values, v)
	}
	for _, m := range k.copiesLeft() {
		r.Copies = append(r.Copies, Copy{m.from.name, m.to.name, label(m.pred)})
	}
	for _, b := range f.Blocks() {
		if k.cfg.Reachable(b) {
			r.addRanges(b)
		}
	}
	return r, nil
}

func label(b *ir.Block) string { return strings.TrimPrefix(ir.Ref(b), "%") }

func (r *Report) addRanges(b *ir.Block) {
	k := r.colouring
	var lines []rangeLine
	var atStart liveSet
	k.walk(b, func(in *ir.Instr, live liveSet) {
		atStart = live // walk goes on changing this set, and leaves it as it is after the phis
		if in != nil {
			lines = append(lines, rangeLine{text: "  " + asm.Brief(in), live: slices.SortedFunc(maps.Keys(live), byIndex)})
		}
	})
	for phi := range b.Phis() {
		delete(atStart, k.nodeOf[phi])
	}
	lines = append(lines, rangeLine{text: label(b) + ":", isLabel: true, live: slices.SortedFunc(maps.Keys(atStart), byIndex)})
	slices.Reverse(lines)
	for i, line := range lines {
		place := label(b) + ":" + strconv.Itoa(i)
		for _, n := range line.live {
			r.Values[n.index].Range = append(r.Values[n.index].Range, place)
		}
	}
	r.lines = append(r.lines, lines...)
}

// Ranges shows the code, with what is live after each line.
func (r *Report) Ranges() view.View {
	listing := view.Listing{Title: "live ranges of " + r.Function}
	for _, line := range r.lines {
		listing.Lines = append(listing.Lines, view.Line{Text: line.text, Note: strings.Join(namesOf(line.live), " ")})
	}
	const mostLines = 200
	if len(r.Values) > mostDrawn || len(r.lines) > mostLines {
		return listing
	}
	return view.Picture{Figure: rangeFigure{r.colouring, r.lines}, Twin: listing}
}

// Graph shows the interference graph, before any decision.
func (r *Report) Graph() view.View {
	k := r.colouring
	return k.picture(0, view.Group{view.Textf(view.Plain, "interference graph of %s", r.Function), k.adjacency()})
}

// Result shows which value gets which register, and what does not fit.
func (r *Report) Result() view.View {
	k := r.colouring
	g := view.Group{view.Textf(view.Plain, "%s uses %d of %s; %s", r.Function, r.Used, words.Count(r.Registers, "register"), k.describePressure())}
	g = append(g, k.picture(len(k.decisions), k.assignment()))
	for _, each := range r.Copies {
		g = append(g, view.Textf(view.Plain, "copy: %s to %s, on the edge from %s", each.From, each.To, each.Block))
	}
	if len(r.Spilled) > 0 {
		cure := fmt.Sprintf("`pass regalloc --%s=%d` inserts the spill code, and colours again", OptionRegisters, r.Registers)
		g = append(g, view.Textf(view.Warning, "to be spilled: %s", strings.Join(r.Spilled, " ")), view.Textf(view.Note, "%s", cure))
	}
	return g
}
