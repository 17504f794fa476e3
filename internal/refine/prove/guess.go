package prove

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

// This file makes the guesses for a cut. A wrong one does no harm, since each is tested before it is used.

// A guess is something that may be true whenever the versions are at a cut.
type guess struct {
	kind    guessKind
	side    Side
	input   *ir.Instr
	cell    *cell
	twin    ir.Value   // of the target's
	roots   []ir.Value // of the target's
	dropped bool
}

type guessKind uint8

const (
	refinedBy   guessKind = iota // the source's input or cell is refined by twin
	cellsAgree                   // the source's cell is refined by the target's
	canStore                     // the target may store to the cell
	repeatable                   // input, a load or a pure call, would give the same again
	notUndef                     // the target's input does not depend on undef
	notPoison                    // nor is it poison
	basedOn                      // it has the provenance of one of the roots
	isPublic                     // it has one that other code could have given it
	initialised                  // no byte of input, an allocation, depends on undef; with no input, no byte from outside
	alive                        // input, an allocation, is alive
)

// makeGuesses fills in a cut. With byName it guesses only what names and addresses make likely, and otherwise all that types allow.
func (in *induction) makeGuesses(c *cut, byName bool) {
	in.findLive(c, Target)
	in.findCells(c, byName)
	in.findLive(c, Source)
	twinned := in.guessTwins(c, byName)
	in.guessCells(c, byName, twinned)
	for _, input := range c.inputs[Target] {
		if in.isMadeOnce(input) || isRecomputed(Target, input) {
			continue
		}
		c.guess(guess{kind: notUndef, input: input})
		if canRepeat(input) && (twinned[input] == nil || in.depth(twinned[input]) != in.depth(input)) {
			c.guess(guess{kind: repeatable, side: Target, input: input})
		}
		if !byName || sem.ResultPromise(input).NoUndef {
			c.guess(guess{kind: notPoison, input: input})
		}
		if input.Type().IsPtr() {
			c.guess(guess{kind: isPublic, input: input})
			if roots := in.rootsOf(c, input); roots != nil {
				c.guess(guess{kind: basedOn, input: input, roots: roots})
			}
		}
	}
	in.guessObjects(c)
}

func (c *cut) guess(g guess) { c.guesses = append(c.guesses, &g) }

// depth returns how many loops are around an instruction.
func (p *problem) depth(instr *ir.Instr) (n int) {
	for l := p.shapeOf(instr.Func()).loops.Of(instr.Block()); l != nil; l = l.Parent {
		n++
	}
	return n
}

// candidates returns the values of one type that the target has at a cut.
func (c *cut) candidates(t *ir.Type) []ir.Value {
	all := slices.Clone(c.live[Target])
	for _, input := range c.inputs[Target] {
		if !slices.Contains(all, ir.Value(input)) {
			all = append(all, input)
		}
	}
	return filtered(all, func(v ir.Value) bool { return v.Type().String() == t.String() })
}

// guessTwins guesses what each of the source's inputs is in the target. It returns the target's
// inputs that are plainly one of the source's, each with that one.
func (in *induction) guessTwins(c *cut, byName bool) map[ir.Value]*ir.Instr {
	twinned := map[ir.Value]*ir.Instr{}
	for _, input := range c.inputs[Source] {
		twins := c.candidates(input.Type())
		twin := twinAmong(c.inputs[Target], input)
		switch {
		case byName && twin != nil:
			twins = []ir.Value{twin}
			twinned[twin] = input
		case canRepeat(input):
			c.guess(guess{kind: repeatable, side: Source, input: input})
			if byName && input.Op == ir.OpLoad {
				twins = in.heldAt(c, input.Address(), twins)
			}
		}
		for _, twin := range twins {
			c.guess(guess{kind: refinedBy, input: input, twin: twin})
		}
	}
	return twinned
}

// heldAt picks the values that the target has loaded from an address of the source's, or keeps for a cell there.
func (in *induction) heldAt(c *cut, address ir.Value, values []ir.Value) []ir.Value {
	isThere := func(other ir.Value) bool { return in.spelling(other) == in.spelling(address) }
	kept := map[ir.Value]bool{}
	for _, each := range c.cells {
		if each.store != nil && isThere(each.address) {
			maps.Copy(kept, in.webOf(each))
		}
	}
	return filtered(values, func(v ir.Value) bool {
		load, ok := v.(*ir.Instr)
		return kept[v] || ok && load.Op == ir.OpLoad && isThere(load.Address())
	})
}

// guessCells guesses what the source has in each cell.
func (in *induction) guessCells(c *cut, byName bool, twinned map[ir.Value]*ir.Instr) {
	for _, each := range c.cells {
		twins := c.candidates(each.typ)
		switch {
		case each.store == nil:
			twins = filtered(twins, func(v ir.Value) bool { return twinned[v] == nil })
			if byName {
				twins = in.likelyContents(c, each, twins)
			}
		case byName:
			web := in.webOf(each)
			twins = filtered(twins, func(v ir.Value) bool { return web[v] })
		}
		if each.store != nil && ir.IsConstant(each.store.Operand(0)) {
			twins = append(twins, each.store.Operand(0))
		}
		for _, twin := range twins {
			c.guess(guess{kind: refinedBy, cell: each, twin: twin})
		}
		if each.store != nil {
			c.guess(guess{kind: cellsAgree, cell: each})
			c.guess(guess{kind: canStore, cell: each})
		}
	}
}

// likelyContents picks the value that has taken the place of a variable, as mem2reg leaves it: the
// header's phi that is named for the variable, or the parameter that is all that it is ever given.
func (in *induction) likelyContents(c *cut, variable *cell, values []ir.Value) []ir.Value {
	alloca := variable.address.(*ir.Instr)
	isItsPhi := func(v ir.Value) bool {
		phi, ok := v.(*ir.Instr)
		if !ok || phi.Op != ir.OpPhi || phi.Block() != c.loops[Target].Header {
			return false
		}
		number, isNamed := strings.CutPrefix(phi.Name(), alloca.Name()+".")
		return isNamed && strings.Trim(number, "0123456789") == ""
	}
	if slices.ContainsFunc(values, isItsPhi) {
		return filtered(values, isItsPhi)
	}
	writes := filtered(alloca.Uses(), func(u ir.Use) bool { return u.User.Op != ir.OpLoad && u.User.Op != ir.OpDebug })
	if len(writes) != 1 || writes[0].User.Op != ir.OpStore {
		return values
	}
	param, ok := writes[0].User.Operand(0).(*ir.Param)
	if !ok {
		return values
	}
	own := ir.Value(in.funcs[Target].Params()[param.Index()])
	return filtered(values, func(v ir.Value) bool { return v == own })
}

// guessObjects guesses that memory is alive and has been written.
func (in *induction) guessObjects(c *cut) {
	c.guess(guess{kind: initialised})
	for side, f := range in.funcs {
		for instr := range f.Instrs() {
			if !in.isMadeOnce(instr) || Side(side) == Source && !in.isOnlyInSource(instr) {
				continue
			}
			c.guess(guess{kind: initialised, side: Side(side), input: instr})
			if hasLifetime(instr) {
				c.guess(guess{kind: alive, side: Side(side), input: instr})
			}
		}
	}
}

// isMadeOnce reports whether an instruction is an alloca or a malloc that is in no loop.
func (in *induction) isMadeOnce(instr *ir.Instr) bool {
	s := in.shapeOf(instr.Func())
	return isAllocation(instr) && s.Reachable(instr.Block()) && s.loops.Of(instr.Block()) == nil
}

// webOf returns the values that the target stores to a cell, and those that phis join with them.
func (in *induction) webOf(c *cell) map[ir.Value]bool {
	web := map[ir.Value]bool{}
	var join func(v ir.Value)
	join = func(v ir.Value) {
		local, ok := v.(ir.Local)
		if !ok || web[v] || v.Type() != c.typ {
			return
		}
		web[v] = true
		if phi, ok := v.(*ir.Instr); ok && phi.Op == ir.OpPhi && in.isNew(phi) {
			for _, operand := range phi.Operands() {
				join(operand)
			}
		}
		for _, u := range local.Uses() {
			if u.User.Op == ir.OpPhi && in.isNew(u.User) {
				join(u.User)
			}
		}
	}
	for instr := range in.funcs[Target].Instrs() {
		if instr.Op == ir.OpStore && ir.SameValue(instr.Address(), c.address) {
			join(instr.Operand(0))
		}
		if instr.Op == ir.OpLoad && ir.SameValue(instr.Address(), c.address) && in.isNew(instr) {
			join(instr)
		}
	}
	return web
}

// isNew reports whether an instruction of the target's has no namesake in the source.
func (in *induction) isNew(instr *ir.Instr) bool {
	return instr.Name() == "" || in.funcs[Source].Lookup(instr.Name()) == nil
}

// twinAmong returns the target's input that has the name of one of the source's. One with no name
// is known by its place among those like it, unless it is a load, which is likely to have moved.
func twinAmong(inputs []*ir.Instr, input *ir.Instr) *ir.Instr {
	if input.Name() == "" && input.Op == ir.OpLoad {
		return nil
	}
	wanted := nameOf(input)
	for _, other := range inputs {
		if other.Op == input.Op && other.Type().String() == input.Type().String() && nameOf(other) == wanted {
			return other
		}
	}
	return nil
}

// nameOf returns an instruction's name, or else its place among those like it, which does not change when others are renumbered.
func nameOf(in *ir.Instr) string {
	if in.Name() != "" {
		return in.Name()
	}
	place, count := 0, 0
	for other := range in.Func().Instrs() {
		if other == in {
			place = count
		}
		if other.Name() == "" && other.Op == in.Op && other.Type() == in.Type() {
			count++
		}
	}
	return fmt.Sprint(place, " of ", count)
}

// mostRoots bounds the pointers that another may be guessed to be based on.
const mostRoots = 4

// rootsOf returns the pointers that a phi is derived from, if the target has them all at the cut.
func (in *induction) rootsOf(c *cut, phi *ir.Instr) (roots []ir.Value) {
	seen := map[ir.Value]bool{}
	var walk func(v ir.Value)
	walk = func(v ir.Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		instr, _ := v.(*ir.Instr)
		switch {
		case instr == nil || instr.Op != ir.OpPhi && instr.Op != ir.OpGEP && instr.Op != ir.OpSelect:
			roots = append(roots, v)
		case instr.Op == ir.OpGEP:
			walk(instr.Operand(0))
		default:
			for _, operand := range instr.Operands() {
				if operand.Type().IsPtr() {
					walk(operand)
				}
			}
		}
	}
	walk(phi)
	isMissing := func(v ir.Value) bool {
		instr, ok := v.(*ir.Instr)
		if !ok {
			return false
		}
		isEarlier := instr.Block() != phi.Block() && in.shapeOf(in.funcs[Target]).Dominates(instr.Block(), phi.Block())
		return !isEarlier || isInput(instr) && !slices.Contains(c.inputs[Target], instr)
	}
	if len(roots) > mostRoots || slices.ContainsFunc(roots, isMissing) {
		return nil
	}
	return roots
}

// standing returns the guesses that have not been dropped, and pass a test.
func (c *cut) standing(test func(*guess) bool) (found []*guess) {
	for _, g := range c.guesses {
		if !g.dropped && test(g) {
			found = append(found, g)
		}
	}
	return found
}

func (c *cut) says(kind guessKind, input *ir.Instr) bool {
	return slices.ContainsFunc(c.guesses, func(g *guess) bool { return !g.dropped && g.kind == kind && g.input == input })
}
