package passing

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// judgeTemporary adds to a row what a temporary holds, what becomes of it, and what may go wrong.
func (a *Analysis) judgeTemporary(row *Row, s *slot) {
	if i := slices.IndexFunc(row.Chain, func(step Step) bool { return step.At == s.alloca }); i >= 0 {
		row.Chain[i].Says = words.Say("a temporary: %s", s.because)
	}
	addText(&row.Storage, "the slot %s%s%s", s.alloca, s.contents(), s.doubt())
	if s.fill != nil {
		row.Chain = append(row.Chain, Step{s.fill.in, words.Say("fills %s", s.alloca)})
	}
	from := row.Call
	if from == nil {
		from = s.alloca
	}
	if back := s.writeBackAfter(from, row); row.WriteBack == "" || row.WriteBack == back {
		row.WriteBack = back
	} else {
		row.WriteBack = Sometimes
	}
	s.warn(row)
}

func (s *slot) contents() words.Text {
	switch {
	case s.getter != nil:
		return words.Say(", which holds the result of %s", s.getter.Operand(0))
	case s.source == nil:
		return words.Say("%s", "")
	}
	copied := s.source
	if s.fill.in.Op == ir.OpStore {
		copied = producerOf(s.fill.in.Operand(0))
	}
	verb := "a copy of"
	if in, _ := s.fill.in.Operand(0).(*ir.Instr); s.fill.in.Op == ir.OpStore && in != copied {
		verb = "a value made from"
	}
	switch name := s.sourceName(copied); {
	case name == "":
		return words.Say(", which holds %s what is at %s", verb, s.source)
	case copied != s.source:
		return words.Say(", which holds %s `%s`", verb, name)
	case name[0] == '&':
		return words.Say(", which holds %s `%s`", verb, name[1:])
	default:
		return words.Say(", which holds %s `*%s`", verb, name)
	}
}

// writeBackAfter says whether the slot is written back after an instruction, and adds how to the chain.
func (s *slot) writeBackAfter(from *ir.Instr, row *Row) WriteBack {
	backs := s.writeBacks()
	if i := slices.IndexFunc(backs, func(b writeBack) bool { return b.in == from }); i >= 0 {
		row.Chain = append(row.Chain, Step{from, backs[i].says})
		return Always
	}
	if len(backs) == 0 && s.isLentUnseen() {
		return Unknown
	} else if len(backs) == 0 {
		return Never
	}
	var stops []*ir.Instr
	for _, b := range backs {
		stops = append(stops, b.in)
	}
	for _, e := range s.own(ends) {
		stops = append(stops, e.in)
	}
	reached, leaves := s.explore(from, stops)
	found := 0
	for _, b := range backs {
		if slices.Contains(reached, b.in) {
			row.Chain, found = append(row.Chain, Step{b.in, b.says}), found+1
		}
	}
	switch {
	case found == 0:
		return Never
	case leaves || found < len(reached):
		return Sometimes
	}
	return Always
}

// farthest is how many blocks a search for what follows an instruction looks at.
const farthest = 4096

// explore returns the stops that are the first on some path from an instruction, and whether a path
// may return without meeting any. Paths that end in an exception or in unreachable do not count.
func (s *slot) explore(from *ir.Instr, stops []*ir.Instr) (reached []*ir.Instr, leaves bool) {
	seen := map[*ir.Block]bool{}
	for todo := []*ir.Block{from.Block()}; len(todo) > 0; todo, from = todo[1:], nil {
		var first *ir.Instr
		for _, stop := range stops {
			if stop.Block() == todo[0] && (from == nil || from.Before(stop)) && (first == nil || stop.Before(first)) {
				first = stop
			}
		}
		switch end := todo[0].Terminator(); {
		case first != nil:
			if !slices.Contains(reached, first) {
				reached = append(reached, first)
			}
		case end == nil || end.Op == ir.OpRet || len(seen) > farthest:
			leaves = true
		default:
			for _, next := range s.successors(end) {
				if !seen[next] {
					seen[next], todo = true, append(todo, next)
				}
			}
		}
	}
	return reached, leaves
}

// successors returns where a terminator goes in the normal course. A test for null has only one
// outcome if the pointer is known to be null, or known to be a function, as an accessor's callback is.
func (s *slot) successors(end *ir.Instr) []*ir.Block {
	all := slices.Collect(end.Succs())
	if end.Op == ir.OpInvoke {
		return all[:1]
	}
	if !end.IsCondBr() {
		return all
	}
	test, _ := end.Operand(0).(*ir.Instr)
	if test == nil || test.Op != ir.OpICmp || test.Pred != ir.IntEQ && test.Pred != ir.IntNE || !ir.SameValue(test.Operand(1), ir.Zero(ir.Ptr)) {
		return all
	}
	var mayBeNull, mayBeSet bool
	for _, r := range s.trace(test.Operand(0), s.top(end.Func())).roots {
		_, isFunction := r.value.(*ir.Func)
		mayBeNull = mayBeNull || !isFunction
		mayBeSet = mayBeSet || r.kind != nowhere || r.inside != nil
	}
	if mayBeNull == mayBeSet {
		return all
	}
	if mayBeNull == (test.Pred == ir.IntEQ) {
		return all[:1]
	}
	return all[1:]
}

// warn adds the ways in which the row's pointer can outlive the slot.
func (s *slot) warn(row *Row) {
	concerns := func(e event) bool { return row.Call == nil || e.through == row.Call || e.at() == row.Call }
	for _, e := range s.events {
		if e.kind == keeps && (concerns(e) || e.through == nil) {
			addText(&row.Warnings, "the pointer to the temporary %s can outlive it: %s", s.alloca, e.how)
			if step := (Step{e.in, words.Say("keeps the pointer")}); !slices.ContainsFunc(row.Chain, func(old Step) bool { return old.At == e.in }) {
				row.Chain = append(row.Chain, step)
			}
		}
	}
	for _, e := range s.events {
		if e.isOwn() && e.kind <= passes && concerns(e) && s.mayHaveEnded(e.in) {
			addText(&row.Warnings, "the pointer to the temporary %s can outlive it: `%s` uses it after its lifetime has ended", s.alloca, words.Whole(e.in))
		}
	}
}

// mayHaveEnded reports whether the slot's last lifetime marker before an instruction is an end on
// some path. Going backward, it visits no more of the function than the slot's scope.
func (s *slot) mayHaveEnded(at *ir.Instr) bool {
	markers := append(s.own(ends), s.own(starts)...)
	seen := map[*ir.Block]bool{}
	for todo := []*ir.Block{at.Block()}; len(markers) > 0 && len(todo) > 0 && len(seen) <= farthest; todo, at = todo[1:], nil {
		var last *event
		for i, m := range markers {
			if m.in.Block() == todo[0] && (at == nil || m.in.Before(at)) && (last == nil || last.in.Before(m.in)) {
				last = &markers[i]
			}
		}
		if last != nil && last.kind == ends {
			return true
		}
		for _, pred := range todo[0].Preds() {
			if last == nil && !seen[pred] {
				seen[pred], todo = true, append(todo, pred)
			}
		}
	}
	return false
}
