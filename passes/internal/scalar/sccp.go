package scalar

import (
	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countConstants = "SCCP_Constants"
	countBranches  = "SCCP_Branches"
	countBlocks    = "SCCP_DeadBlocks"
)

// SCCP is the pass sccp.
var SCCP = &pass.Pass{
	Name:     "sccp",
	Summary:  "replace values that are constant on every path that can run, and drop the paths that cannot",
	Counters: []string{countConstants, countBranches, countBlocks},
	Idle:     "no instruction has a constant result and no branch a constant condition (values in memory need mem2reg first)",
	Run: func(c *pass.Context) {
		pinned := surgery.Pinned(c.Module)
		for f := range c.Funcs() {
			s := solve(f)
			c.Step(f, words.Say("propagate the constants of %s", f))
			s.replaceValues(c)
			s.prune(c, surgery.New(c.Journal, f), pinned)
		}
	},
	Explain: func(_ *pass.Context, in *ir.Instr) []pass.Obstacle {
		if in.Type() == ir.Void {
			return nil
		}
		return []pass.Obstacle{solve(in.Func()).explain(in)}
	},
}

// A solver is Wegman and Zadeck's "Constant propagation with conditional branches" (1991). It
// starts by believing that no block runs and no value is known, and gives up only what it must.
type solver struct {
	f      *ir.Func
	facts  map[*ir.Instr]fact
	runs   map[*ir.Block]bool
	taken  map[analysis.Edge]bool
	blocks []*ir.Block // newly found to run
	values []*ir.Instr // whose facts have changed
}

// A fact only ever moves one way: from nothing known, through poison, undef and one constant, to varying.
type fact struct {
	constant ir.Value
	varies   bool
}

func (a fact) known() bool { return a.varies || a.constant != nil }

func (a fact) meet(b fact) fact {
	switch {
	case a.varies || !b.known():
		return a
	case b.varies || !a.known():
		return b
	case ir.SameValue(a.constant, b.constant), fold.IsPoison(b.constant):
		return a
	case fold.IsPoison(a.constant), fold.IsUndef(a.constant):
		return b
	case fold.IsUndef(b.constant):
		return a
	}
	return fact{varies: true}
}

func solve(f *ir.Func) *solver {
	s := &solver{f: f, facts: map[*ir.Instr]fact{}, runs: map[*ir.Block]bool{f.Entry(): true}, taken: map[analysis.Edge]bool{}}
	s.blocks = []*ir.Block{f.Entry()}
	// There are two worklists. A block is read once, when it is first found to run. After that an
	// instruction is looked at again only when the fact about one of its operands changes.
	for len(s.blocks) > 0 || len(s.values) > 0 {
		if len(s.values) == 0 {
			b := s.blocks[0]
			s.blocks = s.blocks[1:]
			for in := range b.Instrs() {
				s.visit(in)
			}
			continue
		}
		changed := s.values[0]
		s.values = s.values[1:]
		for _, u := range ir.SortedUses(changed) {
			if u.User.Op == ir.OpPhi {
				s.visitEntry(u)
			} else if s.runs[u.User.Block()] {
				s.visit(u.User)
			}
		}
	}
	return s
}

func (s *solver) of(v ir.Value) fact {
	if in, ok := v.(*ir.Instr); ok {
		return s.facts[in]
	}
	if ir.IsConstant(v) {
		return fact{constant: v}
	}
	return fact{varies: true}
}

func (s *solver) learn(in *ir.Instr, more fact) {
	if now := s.facts[in].meet(more); now != s.facts[in] {
		s.facts[in] = now
		s.values = append(s.values, in)
	}
}

// visitEntry lets a phi learn from one entry, if that edge can be taken.
func (s *solver) visitEntry(u ir.Use) {
	if s.taken[analysis.Edge{From: u.Block(), To: u.User.Block()}] {
		s.learn(u.User, s.of(u.User.Operand(u.Index)))
	}
}

func (s *solver) visit(in *ir.Instr) {
	if in.Type() != ir.Void && in.Op != ir.OpPhi {
		s.learn(in, s.evaluate(in))
	}
	if in.IsTerminator() {
		s.follow(in)
	}
}

func (s *solver) evaluate(in *ir.Instr) fact {
	if in.IsTerminator() || in.IsPad() {
		return fact{varies: true}
	}
	if in.Op == ir.OpSelect {
		return s.evaluateSelect(in)
	}
	operands := make([]ir.Value, len(in.Operands()))
	varies := false
	for i, v := range in.Operands() {
		known := s.of(v)
		if !known.known() {
			return fact{}
		}
		operands[i] = known.constant
		if known.varies {
			operands[i] = v
			varies = true
		}
	}
	var result ir.Value
	switch layout := s.f.Module().Layout(); {
	case !varies:
		result = fold.Instr(layout, in, operands)
	case in.Op.Info().Form == ir.FormBinary: // x * 0 and the like
		result, _ = fold.Simplify(layout, in.Clone(operands...))
	}
	if result == nil || !ir.IsConstant(result) {
		return fact{varies: true}
	}
	return fact{constant: result}
}

func (s *solver) evaluateSelect(in *ir.Instr) fact {
	condition := s.of(in.Operand(0))
	switch n, ok := ir.IntValue(condition.constant); {
	case !condition.known():
		return fact{}
	case !ok:
		return s.of(in.Operand(1)).meet(s.of(in.Operand(2)))
	case n != 0:
		return s.of(in.Operand(1))
	}
	return s.of(in.Operand(2))
}

// follow marks the edges that a terminator may take. A branch on undef or poison may take any.
func (s *solver) follow(end *ir.Instr) {
	var only *ir.Block
	if end.IsCondBr() || end.Op == ir.OpSwitch {
		condition := s.of(end.Operand(0))
		if !condition.known() {
			return
		}
		only = surgery.Taken(end, condition.constant)
	}
	for to := range end.Succs() {
		if only == nil || to == only {
			s.taken[analysis.Edge{From: end.Block(), To: to}] = true
			if !s.runs[to] {
				s.runs[to] = true
				s.blocks = append(s.blocks, to)
			}
		}
	}
	for _, u := range ir.SortedUses(end.Block()) {
		if u.User.Op == ir.OpPhi {
			s.visitEntry(ir.Use{User: u.User, Index: u.Index - 1})
		}
	}
}

// reason says why in is constant, given the operands that it had.
func (s *solver) reason(in *ir.Instr) words.Text {
	switch in.Op {
	case ir.OpPhi:
		for i := range in.NumIncoming() {
			if from := in.IncomingBlock(i); !s.taken[analysis.Edge{From: from, To: in.Block()}] {
				return words.Say("the edge from %s is never taken, and no other brings another value", from)
			}
		}
		return words.Say("no edge brings another value")
	case ir.OpLoad:
		return words.Say("it reads a constant global")
	case ir.OpSelect:
		return words.Say("it can choose no other value")
	}
	for _, v := range in.Operands() {
		if s.of(v).varies {
			return words.Say("that is its result whatever %s is", v)
		}
	}
	if fold.IsPoison(s.facts[in].constant) {
		return words.Say("its operands are constants for which `%s` gives poison", in.Op)
	}
	return words.Say("its operands are constants")
}

func (s *solver) replaceValues(c *pass.Context) {
	for _, b := range c.CFG(s.f).ReversePostOrder() {
		for in := range b.Instrs() {
			v := s.facts[in].constant
			if v == nil || in.Flags.Has(ir.FlagMustTail) {
				continue
			}
			why := s.reason(in)
			c.Journal.ReplaceUses(in, v)
			c.Journal.Erase(in)
			c.Count(countConstants, 1)
			c.Moved(pass.Move{Kind: "fold", What: words.Say("%s to %s", words.Whole(in), v), From: b, Why: why, Instrs: []*ir.Instr{in}})
		}
	}
}

func (s *solver) prune(c *pass.Context, e *surgery.Editor, pinned map[*ir.Block]bool) {
	for _, b := range s.f.Blocks() {
		end := b.Terminator()
		if !s.runs[b] || !end.IsCondBr() && end.Op != ir.OpSwitch {
			continue
		}
		if to := surgery.Taken(end, end.Operand(0)); to != nil {
			e.Jump(b, to)
			c.Count(countBranches, 1)
			c.Moved(pass.Move{Kind: "fold branch", What: words.Whole(end), From: b, Instrs: []*ir.Instr{end, b.Terminator()},
				Why: words.Say("its condition is always %s, so it always goes to %s", end.Operand(0), to)})
		}
	}
	if dead := e.Delete(surgery.Unreachable(s.f), pinned); len(dead) > 0 {
		c.Count(countBlocks, len(dead))
		c.Moved(pass.Move{Kind: "delete", What: words.Say("%s", dead), Why: words.Say("no path from the entry leads there")})
	}
}

// explain follows a value that varies back to where the variation starts.
func (s *solver) explain(in *ir.Instr) pass.Obstacle {
	switch known := s.facts[in]; {
	case !s.runs[in.Block()]:
		return pass.Obstacle{Subject: in, Why: words.Say("%s is in %s, which never runs", in, in.Block())}
	case known.constant != nil:
		return pass.Obstacle{Subject: in, Why: words.Say("%s is always %s: %s", in, known.constant, s.reason(in))}
	}
	o := pass.Obstacle{Subject: in, Why: words.Say("%s is not known to be constant", in)}
	const mostDetails = 8
	for at := in; at != nil; {
		var line words.Text
		line, at = s.cause(at, &o)
		if len(o.Details) < mostDetails || at == nil {
			o.Details = append(o.Details, line)
		}
	}
	return o
}

// cause says why in varies, and returns the instruction to ask next, if any.
func (s *solver) cause(in *ir.Instr, o *pass.Obstacle) (why words.Text, next *ir.Instr) {
	switch {
	case in.Op == ir.OpPhi:
		return words.Say("%s is a phi whose edges do not all bring one constant", in), nil
	case in.Op == ir.OpLoad:
		if from, ok := in.Address().(*ir.Instr); ok && from.Op == ir.OpAlloca {
			o.Cure = words.Say("run mem2reg first")
		}
		return words.Say("%s is loaded from memory", in), nil
	case in.IsCall():
		if f := in.Callee(); f != nil && !f.IsDeclaration() {
			o.Cure = words.Say("run inline first")
		}
		return words.Say("%s is the result of a call", in), nil
	}
	for _, v := range in.Operands() {
		if def, ok := v.(*ir.Instr); ok && s.of(v).varies {
			return words.Say("%s depends on %s", in, v), def
		} else if s.of(v).varies {
			return words.Say("%s depends on the argument %s", in, v), nil
		}
	}
	return words.Say("%s has no one result that can be worked out before the program runs", in), nil
}
