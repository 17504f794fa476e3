package dataflow

import (
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// Available finds the expressions that every path has computed, with no change to an operand since.
func Available(g *analysis.CFG) Analysis[Set] {
	return newExpressions(g.Func, func(*ir.Instr) bool { return true }).available().Analysis()
}

// Busy finds the very busy expressions: those that every path will compute before an operand changes.
// As in the textbook, every call is taken to return and every loop to end. [Anticipated] does not assume that.
func Busy(g *analysis.CFG) Analysis[Set] {
	return newExpressions(g.Func, func(*ir.Instr) bool { return true }).busy().Analysis()
}

func (x *expressions) available() GenKill {
	return x.problem(Forward, Wording{
		Holds: "available", Gens: "computes it", Kills: "changes what it is computed from",
		Boundary: "nothing has computed it since the entry",
	})
}

func (x *expressions) busy() GenKill {
	return x.problem(Backward, Wording{
		Holds: "very busy", Gens: "computes it", Kills: "changes what it is computed from",
		Boundary: "the function ends without computing it",
	})
}

// Expressions returns the expression of each instruction that only computes or loads. Instructions that
// differ only in flags, or in the order of operands that commute, have the same, spelled as the first is.
func Expressions(f *ir.Func) map[*ir.Instr]string {
	x := newExpressions(f, func(*ir.Instr) bool { return true })
	texts := map[*ir.Instr]string{}
	for in, i := range x.index {
		texts[in] = x.texts[i]
	}
	return texts
}

// Spell writes what an instruction computes, without its name and flags.
func Spell(in *ir.Instr) string {
	plain := in.Clone().WithName("x")
	plain.Props = ir.Props{Pred: in.Pred, Elem: in.Elem, Extra: in.Extra}
	return strings.TrimPrefix(asm.Brief(plain), "%x = ")
}

// spellSwapped is Spell for the twin with its operands the other way round, or "" if they do not commute.
func spellSwapped(in *ir.Instr) string {
	compares := in.Op.Info().Form == ir.FormCompare
	if !compares && !in.Op.Info().Commutative {
		return ""
	}
	twin := in.Clone(in.Operand(1), in.Operand(0))
	if compares {
		twin.Pred = in.Pred.Swapped()
	}
	return Spell(twin)
}

func isExpression(in *ir.Instr) bool {
	switch in.Op {
	case ir.OpGEP, ir.OpSelect, ir.OpExtractValue, ir.OpInsertValue, ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffleVector:
		return true
	case ir.OpLoad:
		return in.IsSimpleAccess() && in.Ordering == ir.NotAtomic
	}
	form := in.Op.Info().Form
	return form == ir.FormUnary || form == ir.FormBinary || form == ir.FormCast || form == ir.FormCompare
}

// expressions numbers the expressions of a function.
type expressions struct {
	memory
	texts        []string
	computations [][]*ir.Instr // of each, in the order of the text
	index        map[*ir.Instr]int

	readers      map[ir.Value]Set // the expressions that have a value as an operand
	aliasedLoads []int            // the loads that are not of a variable
}

// newExpressions finds the expressions of the instructions that are wanted.
func newExpressions(f *ir.Func, wanted func(*ir.Instr) bool) *expressions {
	x := &expressions{memory: newMemory(f), index: map[*ir.Instr]int{}, readers: map[ir.Value]Set{}}
	byText := map[string]int{}
	readers := map[ir.Value][]int{}
	for in := range f.Instrs() {
		if !isExpression(in) || !wanted(in) {
			continue
		}
		text := Spell(in)
		i, isKnown := byText[text]
		if !isKnown {
			i = len(x.texts)
			byText[text] = i
			byText[spellSwapped(in)] = i
			x.texts = append(x.texts, text)
			x.computations = append(x.computations, nil)
			for _, operand := range in.Operands() {
				readers[operand] = append(readers[operand], i)
			}
			if in.Op == ir.OpLoad && x.variableOf(in) == nil {
				x.aliasedLoads = append(x.aliasedLoads, i)
			}
		}
		x.index[in] = i
		x.computations[i] = append(x.computations[i], in)
	}
	for operand, all := range readers {
		x.readers[operand] = SetOf(all...)
	}
	return x
}

// problem returns what the analyses of expressions have in common.
func (x *expressions) problem(d Direction, wording Wording) GenKill {
	wording.Member = "an expression that this analysis follows"
	return GenKill{
		Direction: d,
		Must:      true,
		Size:      len(x.texts),
		Names:     func() []string { return x.texts },
		Member:    x.member,
		Effect:    x.effect,
		Wording:   wording,
	}
}

func (x *expressions) member(v ir.Value) (i int, ok bool) {
	in, _ := v.(*ir.Instr)
	i, ok = x.index[in]
	return i, ok
}

// computedBy returns the set of an instruction's expression, which is empty if it has none.
func (x *expressions) computedBy(in *ir.Instr) Set {
	if i, ok := x.index[in]; ok {
		return SetOf(i)
	}
	return Set{}
}

// effect is the same in both directions. An SSA value is defined anew on each trip of a loop, and
// that is what kills the expressions that read it.
func (x *expressions) effect(in *ir.Instr) Effect {
	e := Effect{Gen: x.computedBy(in), Kill: x.readers[in]}
	if analysis.MemoryMode(in)&analysis.Writes != 0 {
		e.Kill = e.Kill.Union(x.clobberedBy(in))
	}
	return e
}

// clobberedBy returns the loads whose bytes an instruction may write.
func (x *expressions) clobberedBy(writer *ir.Instr) Set {
	if variable := x.variableOf(writer); variable != nil {
		return x.readers[variable]
	}
	var clobbered []int
	for _, i := range x.aliasedLoads {
		location := x.LocationOf(x.computations[i][0])
		location.Tag = nil // the other loads of this expression may have other tags
		if may, _ := x.MayAccess(writer, analysis.Writes, location); may {
			clobbered = append(clobbered, i)
		}
	}
	return SetOf(clobbered...)
}
