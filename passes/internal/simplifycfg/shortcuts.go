package simplifycfg

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// isEmpty reports whether b has only phis, debug records and its terminator, and whether those
// phis are used only by the terminator and on the edges that leave b.
func isEmpty(b *ir.Block) bool {
	for in := range b.Instrs() {
		if in.Op != ir.OpPhi && in.Op != ir.OpDebug && !in.IsTerminator() {
			return false
		}
	}
	for phi := range b.Phis() {
		if slices.ContainsFunc(phi.Uses(), func(u ir.Use) bool { return u.Block() != b }) {
			return false
		}
	}
	return true
}

// arriving returns what each phi of to would get on an edge that comes straight from pred and not
// through the empty block b. If pred has an edge to it already, the values must agree, and clash
// is a phi where they do not.
func arriving(pred, b, to *ir.Block) (values map[*ir.Instr]ir.Value, clash *ir.Instr) {
	values = map[*ir.Instr]ir.Value{}
	through := map[ir.Value]ir.Value{}
	for phi := range b.Phis() {
		through[phi] = incoming(phi, pred)
	}
	for _, u := range surgery.Entries(b, to) {
		values[u.User] = u.User.Operand(u.Index)
		if through[values[u.User]] != nil {
			values[u.User] = through[values[u.User]]
		}
	}
	for phi := range to.Phis() {
		if v := incoming(phi, pred); v != nil && !ir.SameValue(v, values[phi]) {
			return values, phi
		}
	}
	return values, nil
}

// incoming is phi.IncomingFrom(pred), found from whichever end is nearer. Around a long switch,
// the phi may have many entries and the block many uses.
func incoming(phi *ir.Instr, pred *ir.Block) ir.Value {
	for i, u := range pred.Uses() {
		switch {
		case u.User == phi:
			return phi.Operand(u.Index - 1)
		case i == phi.NumIncoming():
			return nil
		case phi.IncomingBlock(i) == pred:
			return phi.IncomingValue(i)
		}
	}
	return nil
}

// shortcut sends the edges from pred to the empty block b on to one of b's successors.
func (s *simplifier) shortcut(pred, b, to *ir.Block) {
	values, _ := arriving(pred, b, to)
	before := len(to.Uses())
	s.Redirect([]*ir.Block{pred}, b, to)
	for range len(to.Uses()) - before {
		for phi := range to.Phis() {
			s.AppendOperands(phi, values[phi], pred)
		}
	}
	s.revisit(pred)
}

// A block with manyEdges waits for the empty blocks below it, or the edges would be moved once for each.
const manyEdges = 16

// bypass removes a block that does nothing but jump.
func (s *simplifier) bypass(b *ir.Block) bool {
	to := surgery.Goto(b)
	if to == nil || to == b || b == s.Func.Entry() || !isEmpty(b) {
		return false
	}
	if len(b.Uses()) > manyEdges && s.queued[to] && surgery.Goto(to) != nil && isEmpty(to) {
		s.later = append(s.later, b)
		return false
	}
	preds := s.Preds(b)
	jump := b.Terminator()
	switch {
	case len(preds) == 0:
		return false
	case s.pinned[b]:
		return s.stay(b, words.Say("%s is empty, but its address is taken", b))
	case len(preds) > 1 && (s.headers[b] != nil || s.headers[to] != nil):
		return s.stay(b, words.Say("%s is empty, but without it loop %s would have more entries or back edges", b, to))
	}
	for _, p := range preds {
		if !surgery.CanRedirect(p) {
			return s.stay(b, words.Say("%s is empty, but `%s` in %s cannot be pointed elsewhere", b, p.Terminator().Op, p))
		}
		if _, clash := arriving(p, b, to); clash != nil {
			return s.stay(b, words.Say("%s is empty, but %s needs it to tell two edges from %s apart", b, clash, p))
		}
		if s.mixesLoops(p, b, to) {
			return s.stay(b, words.Say("%s is empty, but without it the branch of %s would close two loops, and !llvm.loop describes one", b, p))
		}
	}
	for _, p := range preds {
		s.shortcut(p, b, to)
	}
	if surgery.LoopMeta(jump) != nil && s.isBackEdge(b, to) {
		s.MoveLoopMeta(jump, preds[0].Terminator())
	}
	s.keepDeclares(b, to.FirstNonPhi())
	s.Delete([]*ir.Block{b}, nil)
	s.revisit(to)
	return s.moved(countBypassed, pass.Move{Kind: "bypass", What: words.Say("%s", b), Instrs: []*ir.Instr{jump},
		Why: words.Say("it does nothing but jump, so %s can go straight to %s", preds, to)})
}

func (s *simplifier) isBackEdge(from, to *ir.Block) bool {
	l := s.headers[to]
	return l != nil && l.Contains(from)
}

// mixesLoops reports whether bypassing the latch b would let one loop's description pass for another's.
func (s *simplifier) mixesLoops(pred, b, to *ir.Block) bool {
	switch {
	case !s.isBackEdge(b, to):
		return false
	case surgery.LoopMeta(pred.Terminator()) != nil:
		return true
	case surgery.LoopMeta(b.Terminator()) == nil:
		return false
	}
	return slices.ContainsFunc(slices.Collect(pred.Succs()), func(next *ir.Block) bool { return s.isBackEdge(pred, next) })
}

// keepDeclares moves b's declare records, which hold wherever they stand, before an instruction.
func (s *simplifier) keepDeclares(b *ir.Block, before *ir.Instr) {
	for in := range b.Instrs() {
		if r := in.Debug(); r != nil && r.Kind == "declare" {
			s.Move(in, before.Block(), before)
		}
	}
}

// thread takes a predecessor past a block that only branches on a phi, if its entry is a constant.
// That is how clang's && and || come out.
func (s *simplifier) thread(b *ir.Block) (threaded bool) {
	end := b.Terminator()
	if !end.IsCondBr() || s.headers[b] != nil {
		return false
	}
	phi, ok := end.Operand(0).(*ir.Instr)
	if !ok || phi.Op != ir.OpPhi || phi.Block() != b || !isEmpty(b) {
		return false
	}
	for _, p := range s.Preds(b) {
		entries := surgery.Entries(p, b)
		at := slices.IndexFunc(entries, func(u ir.Use) bool { return u.User == phi })
		if at < 0 || phi.NumIncoming() == 1 || p.Terminator().Op != ir.OpBr {
			continue
		}
		condition := phi.Operand(entries[at].Index)
		to := surgery.Taken(end, condition)
		// Going on to another such block could go round for ever, in a cycle that is not a loop.
		if to == nil || s.headers[to] != nil || s.threaded[analysis.Edge{From: p, To: to}] || to == b {
			continue
		}
		if _, clash := arriving(p, b, to); clash != nil {
			continue
		}
		s.threaded[analysis.Edge{From: p, To: to}] = true
		s.shortcut(p, b, to)
		for _, u := range entries {
			s.RemoveEntry(u.User, u.Index)
		}
		s.revisitAround(b)
		threaded = s.moved(countBypassed, pass.Move{Kind: "thread", What: words.Say("the edge from %s past %s to %s", p, b, to),
			Why: words.Say("on that edge %s is %s, so the branch is decided", phi, condition), Instrs: []*ir.Instr{p.Terminator(), phi}})
		if phi.Block() == nil {
			break
		}
	}
	return threaded
}

// Turning an if into selects runs both arms, so it pays only when they are tiny.
const (
	mostSpeculated = 2
	mostSelects    = 3
)

// arm returns the instructions of a block that only b enters, and where it then jumps, if the
// block is cheap and safe to run in any case.
func (s *simplifier) arm(arm *ir.Block) (work []*ir.Instr, join *ir.Block) {
	if _, edges := surgery.SoleEdge(arm); edges != 1 || s.pinned[arm] || surgery.Goto(arm) == nil {
		return nil, nil
	}
	for in := range arm.Instrs() {
		if in.Op == ir.OpDebug || in.IsTerminator() {
			continue
		}
		if safe, _ := analysis.Speculatable(in); !safe || in.IsCall() || in.Op == ir.OpPhi || len(work) == mostSpeculated {
			return nil, nil
		}
		work = append(work, in)
	}
	return work, surgery.Goto(arm)
}

// makeSelects replaces a branch whose arms meet again at once with a select for each phi there.
func (s *simplifier) makeSelects(b *ir.Block) bool {
	end := b.Terminator()
	if !end.IsCondBr() {
		return false
	}
	yes := end.Operand(1).(*ir.Block)
	no := end.Operand(2).(*ir.Block)
	yesWork, yesJoin := s.arm(yes)
	noWork, noJoin := s.arm(no)
	join := yesJoin
	switch {
	case yesJoin != nil && yesJoin == noJoin:
	case yesJoin == no:
		no = b
		noWork = nil
	case noJoin == yes:
		join = noJoin
		yes = b
		yesWork = nil
	default:
		return false
	}
	work := append(yesWork, noWork...)
	arms := slices.DeleteFunc([]*ir.Block{yes, no}, func(x *ir.Block) bool { return x == b })
	choices := choicesAt(join, yes, no)
	if join == b || s.headers[join] != nil || len(work) > mostSpeculated || len(choices) > mostSelects {
		return false
	}
	for _, in := range work {
		s.Move(in, b, end)
		s.SetProps(in, func(p *ir.Props) {
			p.Loc = nil
			p.Meta = nil
		})
	}
	instrs := append([]*ir.Instr{end}, work...)
	for _, c := range choices {
		choice := surgery.Like(ir.NewInstr(ir.OpSelect, c.phi.Type(), end.Operand(0), c.phi.Operand(c.yes), c.phi.Operand(c.no)), end)
		s.InsertBefore(choice.WithName(surgery.Suffixed(c.phi, "choice")), end)
		s.SetOperand(c.phi, c.yes, choice)
		s.SetOperand(c.phi, c.no, choice)
		instrs = append(instrs, choice)
	}
	for _, each := range arms {
		s.keepDeclares(each, end)
		s.shortcut(b, each, join)
	}
	s.Delete(arms, nil)
	s.Jump(b, join)
	s.revisit(join)
	s.revisitAround(b)
	return s.moved(countSelects, pass.Move{Kind: "flatten", What: words.Whole(end), From: b, Instrs: instrs,
		Why: words.Say("its arms meet at once in %s, and do little and nothing that can trap, so %s can do the choosing", join, words.Count(len(choices), "select"))})
}

// A choice is a phi that gets different values from two blocks, with the operands that hold them.
type choice struct {
	phi     *ir.Instr
	yes, no int
}

func choicesAt(join, yes, no *ir.Block) []choice {
	other := map[*ir.Instr]int{}
	for _, u := range surgery.Entries(no, join) {
		other[u.User] = u.Index
	}
	var choices []choice
	for _, u := range surgery.Entries(yes, join) {
		if !ir.SameValue(u.User.Operand(u.Index), u.User.Operand(other[u.User])) {
			choices = append(choices, choice{u.User, u.Index, other[u.User]})
		}
	}
	slices.SortFunc(choices, func(a, b choice) int { return ir.CompareInstrs(a.phi, b.phi) })
	return choices
}
