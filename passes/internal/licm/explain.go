package licm

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/loopform"
	"irlab/passes/internal/pass"
)

// explain asks the pass's own decisions about an instruction, for the innermost loop around it and,
// while a loop has no preheader, for the next one out.
func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	f := newFunction(c, in.Func())
	var found []pass.Obstacle
	for each := f.cfg.Loops().Of(in.Block()); each != nil && in.Op != ir.OpDebug; each = each.Parent {
		l := f.newLoop(each)
		if l.preheader == nil {
			found = append(found, l.noPreheader())
			continue
		}
		l.foresee()
		return slices.Concat(found, []pass.Obstacle{l.explain(in)}, l.outerChance(in))
	}
	return found
}

// outerChance explains an access that l's own exits hold back, if those of a loop around it do not.
func (l *loop) outerChance(in *ir.Instr) []pass.Obstacle {
	if !in.IsSimpleAccess() || l.varying(in) != nil || l.leaving[in] {
		return nil
	}
	if v, _ := l.judge(in); v.ok() {
		return nil
	}
	for each := l.Parent; each != nil; each = each.Parent {
		outer := l.newLoop(each)
		if outer.preheader == nil {
			continue
		}
		outer.foresee()
		if outer.varying(in) != nil {
			break
		}
		if v, _ := outer.judge(in); v.ok() {
			o := outer.explain(in)
			o.Why = words.Say("but when the outer loop's turn comes, %s", o.Why)
			return []pass.Obstacle{o}
		}
	}
	return nil
}

func (l *loop) noPreheader() pass.Obstacle {
	entries := l.Entries()
	detail := words.Say("it is entered from %s", entries)
	if len(entries) == 1 {
		detail = words.Say("it is entered from %s, which does more than branch to it", entries)
	}
	o := pass.Obstacle{Why: words.Say("%s has no preheader to move anything to, so it is skipped", l.name()), Details: []words.Text{detail}}
	if loopform.CanGivePreheader(l.Loop) {
		o.Cure = words.Say("run loop-simplify first")
	}
	return o
}

// foresee notes what phases 1 and 2 will hoist, over all their iterations.
func (l *loop) foresee() {
	l.leaving = map[*ir.Instr]bool{}
	for in := range l.instrs() {
		if in.Op != ir.OpStore && l.candidate(in) && l.judgeHoist(in).ok() {
			l.leaving[in] = true
		}
	}
}

func (l *loop) judgeHoist(in *ir.Instr) verdict {
	if in.Op == ir.OpLoad {
		return l.judgeLoadHoist(in)
	}
	return l.judgeBasic(in)
}

// judge gives the decision on an instruction whose inputs are invariant, and where it can go.
func (l *loop) judge(in *ir.Instr) (v verdict, move string) {
	if v := l.pinned(in); !v.ok() {
		return v, ""
	}
	if !in.IsSimpleAccess() {
		return l.judgeBasic(in), "hoisted"
	}
	var sink verdict
	c := l.memory().cells[in]
	if len(c.stores) > 0 {
		_, sink = l.judgeStoreSink(c)
		if in.Op == ir.OpStore {
			return sink, "sunk"
		} else if sink.ok() {
			return sink, "replaced by the value stored"
		}
	}
	if l.useInside(in) == nil {
		_, v = l.judgeLoadSink(in)
		return v, "sunk"
	}
	v = l.judgeLoadHoist(in)
	if !v.ok() && !sink.ok() {
		v = v.amend(func(o *pass.Obstacle) {
			store := sink.obstacle()
			o.Details = append(append(o.Details, words.Say("and the store cannot be sunk: %s", store.Why)), store.Details...)
			if !store.Cure.IsZero() {
				o.Cure = store.Cure
			}
		})
	}
	return v, "hoisted"
}

func (l *loop) explain(in *ir.Instr) pass.Obstacle {
	if l.pinned(in).ok() && l.varying(in) != nil {
		return l.explainChain(in)
	}
	v, move := l.judge(in)
	if !v.ok() {
		o := v.obstacle()
		o.Why = words.Say("%s stays in loop %s: %s", in, l.Header, o.Why)
		return o
	}
	o := pass.Obstacle{Why: words.Say("%s can leave loop %s and be %s: %s", in, l.Header, move, v.why)}
	for _, input := range slices.Compact(slices.Clone(inputs(in))) {
		if l.Defines(input) {
			o.Details = append(o.Details, words.Say("%s has to leave first, and can", input))
		}
	}
	return o
}

// longestChain is how many links of a chain of operands are spelled out.
const longestChain = 12

// explainChain follows operands down to one that stays for a reason of its own.
func (l *loop) explainChain(in *ir.Instr) pass.Obstacle {
	next := l.varying(in)
	role := "operand"
	if in.IsSimpleAccess() {
		role = "address"
	}
	o := pass.Obstacle{Why: words.Say("%s stays in loop %s: its %s %s is not invariant", in, l.Header, role, next)}
	links := 0
	for ; l.pinned(next).ok() && l.varying(next) != nil; next = l.varying(next) {
		links++
		if links <= longestChain {
			o.Details = append(o.Details, words.Say("`%s` depends on %s", words.Whole(next), l.varying(next)))
		}
	}
	if links > longestChain {
		o.Details = append(o.Details, words.Say("and so on, through %d more, down to %s", links-longestChain, next))
	}
	v, move := l.judge(next)
	if v.ok() {
		o.Why = words.Say("%s cannot leave loop %s yet: its %s %s is not known to be invariant", in, l.Header, role, l.varying(in))
		o.Details = append(o.Details, words.Say("`%s` will be %s, and a later iteration decides", words.Whole(next), move))
		return o
	}
	root := v.obstacle()
	o.Details = append(append(o.Details, words.Say("`%s` stays: %s", words.Whole(next), root.Why)), root.Details...)
	o.Cure = root.Cure
	return o
}

// excuse says why nothing left a loop.
func (l *loop) excuse() pass.Obstacle {
	for in := range l.instrs() {
		if l.candidate(in) {
			o := l.explain(in)
			o.Why = words.Say("in %s, %s", l.cfg.Func, o.Why)
			return o
		}
	}
	return pass.Obstacle{Why: words.Say("nothing in %s is invariant, apart from what never moves", l.name())}
}

// An Invariant is an instruction that gives the same value on every trip of a loop.
type Invariant struct {
	Instr *ir.Instr
	Free  bool // the pass can move it out
}

// Invariants returns the invariant instructions among a loop's own blocks, in reverse post-order.
func Invariants(c *pass.Context, loops []*analysis.Loop) [][]Invariant {
	all := make([][]Invariant, len(loops))
	var f *function
	for i, each := range loops {
		if f == nil {
			f = newFunction(c, each.Header.Func())
			f.cfg = each.CFG()
		}
		all[i] = f.newLoop(each).invariants()
	}
	return all
}

// steady reports whether what an instruction reads from memory is the same on every trip.
func (l *loop) steady(in *ir.Instr) bool {
	if in.Op == ir.OpLoad {
		return l.unwritten(in).ok()
	}
	return !in.IsCall() || l.callUnwritten(in).ok()
}

func (l *loop) invariants() []Invariant {
	var found []Invariant
	l.leaving = map[*ir.Instr]bool{}
	free := map[ir.Value]bool{}
	for _, b := range l.OwnBlocks() {
		for in := range b.Instrs() {
			if in.Type() == ir.Void || !l.candidate(in) || !l.steady(in) {
				continue
			}
			l.leaving[in] = true
			if l.preheader != nil {
				v, _ := l.judge(in)
				free[in] = v.ok()
			}
			for _, input := range inputs(in) {
				free[in] = free[in] && (free[input] || !l.Defines(input))
			}
			found = append(found, Invariant{in, free[in]})
		}
	}
	return found
}
