package dataflow

import (
	"fmt"
	"maps"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// mostEdges is how many of the edges into a join an explanation lists.
const mostEdges = 8

// explain walks back from a point to where a value got its fact: its definition, a store, or a join
// of paths that disagree. On the way it notes each branch that narrowed it.
func (a *valueAnalysis[V]) explain(s *Solver[Known[V]], v ir.Value, at Point) Explanation {
	known := s.At(at)
	_, isNumbered := a.values.member(v)
	definition, _ := v.(*ir.Instr)
	isDefinedHere := definition != nil && definition.Block() == at.Block && (at.AtEnd || definition.Op == ir.OpPhi)
	switch {
	case !isNumbered || !a.Follows(a.typeOf(v)):
		return Explanation{Fact: Name(v) + " is not a value of a type that this analysis follows"}
	case known == nil:
		return Explanation{Fact: ir.Ref(at.Block) + " is never reached, since no edge into it can be taken"}
	case !isDefinedHere && !a.isKept(v, at.Block):
		return Explanation{Fact: fmt.Sprintf("%s is not live at %s, so nothing is kept about it", Name(v), at)}
	}
	e := Explanation{Fact: a.describe(known, v) + " at " + at.String(), Path: []*ir.Block{at.Block}}
	_, e.Holds = known[v]
	for {
		b := at.Block
		if at.AtEnd {
			if reason := a.assignment(s, v, b); reason != "" {
				e.Reasons = append(e.Reasons, reason)
				break
			}
		}
		pred, reasons := a.source(s, v, b)
		e.Reasons = append(e.Reasons, reasons...)
		if pred == nil {
			break
		}
		e.Path = append(e.Path, pred)
		at = Point{pred, true}
	}
	slices.Reverse(e.Path)
	if len(e.Path) > 1 {
		e.Reasons = slices.Insert(e.Reasons, 0, "it comes along the path "+words.Path(e.Path).String())
	}
	return e
}

// assignment tells of the last instruction in a block that sets a value or variable, or returns "".
func (a *valueAnalysis[V]) assignment(s *Solver[Known[V]], v ir.Value, b *ir.Block) (reason string) {
	known := maps.Clone(s.In(b))
	for in := range b.Instrs() {
		sets := ir.Value(in) == v && in.Op != ir.OpPhi || a.isVariable(v) && ir.Value(a.memory.overwritten(in)) == v
		if !sets {
			a.execute(known, in)
			continue
		}
		var given []string
		for _, operand := range in.Operands() {
			if operand != v && !ir.IsConstant(operand) && a.Follows(a.typeOf(operand)) {
				given = append(given, a.describe(known, operand))
			}
		}
		a.execute(known, in)
		reason = words.Say("after `%s` in %s, %s", words.Whole(in), b, a.describe(known, v)).String()
		if given != nil {
			reason += ", given that " + List(given)
		}
	}
	return reason
}

// source returns the predecessor to which the fact at the start of a block can be traced. If the
// trail ends here, it returns nil and says why.
func (a *valueAnalysis[V]) source(s *Solver[Known[V]], v ir.Value, b *ir.Block) (pred *ir.Block, reasons []string) {
	if b == b.Func().Entry() {
		return nil, []string{"nothing is known of it at the entry"}
	}
	phi, _ := v.(*ir.Instr)
	isJoin := phi != nil && phi.Op == ir.OpPhi && phi.Block() == b
	here := a.describe(s.In(b), v)
	var met Known[V]
	for _, p := range s.Upstream(b) {
		brought := a.edge(p, b, s.Out(p))
		if brought == nil {
			reasons = append(reasons, fmt.Sprintf("the edge from %s to %s is never taken", ir.Ref(p), ir.Ref(b)))
			continue
		}
		met = a.meet(met, brought)
		reasons = append(reasons, fmt.Sprintf("on the edge from %s to %s, %s", ir.Ref(p), ir.Ref(b), a.describe(brought, v)))
		isJoin = isJoin || a.describe(brought, v) != here
		if pred == nil && !retreats(s.cfg, p, b) { // so that the walk ends
			pred = p
		}
	}
	if isJoin || pred == nil {
		if more := len(reasons) - mostEdges; more > 0 {
			reasons = append(reasons[:mostEdges], "and "+words.Count(more, "more edge"))
		}
		if a.describe(met, v) != here {
			reasons = append(reasons, "it was widened there, so that the analysis would end")
		}
		return nil, reasons
	}
	if a.describe(s.Out(pred), v) == here {
		return pred, nil
	}
	return pred, []string{words.Say("`%s` goes to %s only if %s", words.Whole(pred.Terminator()), b, here).String()}
}
