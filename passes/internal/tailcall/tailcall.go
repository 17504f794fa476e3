// Package tailcall turns recursion into a loop, where a function's call of itself is the last thing
// that it does (Steele, "Debunking the 'expensive procedure call' myth", 1977). The caller's frame is
// then of no more use, so the callee can have it: the arguments go to phis, and the call is a jump.
//
// In "return n * f(n-1)" a multiplication is left to do. It is associative and commutative, so it can be
// done before the call, into an accumulator, and each return that is left multiplies by that.
//
// find.go decides, and this file makes the loop.
package tailcall

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

const (
	countCalls        = "TailCallElim_Calls"
	countAccumulators = "TailCallElim_Accumulators"
)

// Pass works on one function in each step.
var Pass = &pass.Pass{
	Name:     "tailcallelim",
	Summary:  "turn a function's call of itself into a jump to its start, if nothing is left to do after it",
	Counters: []string{countCalls, countAccumulators},
	Idle:     "no function calls itself",
	Run: func(c *pass.Context) {
		pinned := surgery.Pinned(c.Module)
		for f := range c.Funcs() {
			sites, obstacles := find(c.CFG(f))
			for _, o := range obstacles {
				c.Blocked(o)
			}
			if len(sites) > 0 {
				c.Step(f, words.Say("turn the recursion of %s into a loop", f))
				eliminate(c, f, sites, pinned)
			}
		}
	},
	Explain: explain,
}

func explain(c *pass.Context, in *ir.Instr) []pass.Obstacle {
	if !in.IsCall() {
		return nil
	}
	if in.Callee() != in.Func() {
		return []pass.Obstacle{{Subject: in, Why: words.Say("%s is not a call of %s itself, so it cannot become a jump to its start", in, in.Func())}}
	}
	sites, obstacles := find(c.CFG(in.Func()))
	for _, s := range sites {
		if s.call == in {
			return []pass.Obstacle{{Subject: in, Why: words.Say("%s can become a jump: %s", in, s.why())}}
		}
	}
	return slices.DeleteFunc(obstacles, func(o pass.Obstacle) bool { return o.Subject != ir.Value(in) })
}

// A loop is a function whose old entry has become a header.
type loop struct {
	*surgery.Editor
	c           *pass.Context
	header      *ir.Block
	arguments   []*ir.Instr // the phi of each parameter; nil for one that every call passes on unchanged
	accumulator *ir.Instr
}

func eliminate(c *pass.Context, f *ir.Func, sites []site, pinned map[*ir.Block]bool) {
	l := &loop{Editor: surgery.New(c.Journal, f), c: c, header: f.Entry()}
	l.makeHeader(sites)
	if i := slices.IndexFunc(sites, func(s site) bool { return s.pending != nil }); i >= 0 {
		l.addAccumulator(sites[i].pending)
	}
	for _, s := range sites {
		l.jump(s, pinned)
	}
}

// makeHeader puts a new entry before the old one. The allocas go there, so that all trips share one frame.
func (l *loop) makeHeader(sites []site) {
	name := l.header.Name()
	l.Rename(l.header, "tailrecurse")
	entry := l.NewBlock(name, l.header)
	entry.Origin = l.header.Origin
	for in := range l.header.Instrs() {
		if in.Op == ir.OpAlloca {
			l.Move(in, entry, nil)
		}
	}
	jump := ir.NewBr(l.header)
	jump.Origin = sites[0].call.Origin
	l.Insert(jump, entry, nil)

	var phis []*ir.Instr
	l.arguments = make([]*ir.Instr, len(l.Func.Params()))
	for i, p := range l.Func.Params() {
		if !slices.ContainsFunc(sites, func(s site) bool { return s.call.Args()[i] != ir.Value(p) }) {
			continue
		}
		phi := ir.NewInstr(ir.OpPhi, p.Type()).WithName(surgery.Suffixed(p, "now"))
		phi.Origin = jump.Origin
		l.Insert(phi, l.header, l.header.FirstNonPhi())
		l.ReplaceUses(p, phi)
		l.AppendOperands(phi, p, entry)
		l.arguments[i] = phi
		phis = append(phis, phi)
	}
	l.c.Moved(pass.Move{
		Kind: "add header", What: words.Say("at the start of %s", l.Func), Instrs: phis,
		Why: words.Say("nothing may branch to an entry block, so the old one now follows a new one, with a phi for each parameter that changes"),
	})
}

// addAccumulator makes each return combine its value with a phi that starts as the operation's identity.
func (l *loop) addAccumulator(pending *ir.Instr) {
	identity := ir.NewInt(pending.Type(), identities[pending.Op])
	l.accumulator = l.NewPhi(l.header, "accumulator", pending, identity, l.Func.Entry())
	made := []*ir.Instr{l.accumulator}
	for _, b := range l.Func.Blocks() {
		if ret := b.Terminator(); ret.Op == ir.OpRet {
			total := l.accumulate(pending.Op, ret.Operand(0), ret, "total")
			l.SetOperand(ret, 0, total)
			made = append(made, total)
		}
	}
	l.c.Count(countAccumulators, 1)
	l.c.Moved(pass.Move{
		Kind: "add accumulator", What: words.Say("for %s", words.Whole(pending)), Instrs: made,
		Why: words.Say("`%s` may be done in any order, so a phi that starts at %s can gather what the calls leave to do", pending.Op, identity),
	})
}

// accumulate gives its result no flags: in the new order a partial result may overflow where none did.
func (l *loop) accumulate(op ir.Opcode, v ir.Value, before *ir.Instr, name string) *ir.Instr {
	in := surgery.Like(ir.NewInstr(op, v.Type(), l.accumulator, v), before).WithName(name)
	l.InsertBefore(in, before)
	return in
}

func (l *loop) jump(s site, pinned map[*ir.Block]bool) {
	b := s.call.Block()
	end := b.Terminator()
	for i, phi := range l.arguments {
		if phi != nil {
			l.AppendOperands(phi, s.call.Args()[i], b)
		}
	}
	concerned := []*ir.Instr{s.call}
	if s.pending != nil {
		l.AppendOperands(l.accumulator, l.accumulate(s.pending.Op, s.operand(), end, "accumulated"), b)
		concerned = append(concerned, s.pending)
	} else if l.accumulator != nil {
		l.AppendOperands(l.accumulator, l.accumulator, b)
	}
	l.SetTerminator(b, surgery.Like(ir.NewBr(l.header), s.call))
	// Only the way to the old return used these.
	for _, in := range concerned {
		l.Replace(in, in)
	}
	if end.Op == ir.OpRet {
		surgery.EraseUnused(l.Journal, end.Operands()...)
	}
	l.deleteCutOff(end, pinned)
	l.c.Count(countCalls, 1)
	l.c.Moved(pass.Move{
		Kind: "replace", What: words.Say("%s with a jump to the start", words.Whole(s.call)), From: b, Why: s.why(),
		Instrs: append(concerned, b.Terminator()),
	})
}

// deleteCutOff deletes the blocks on the way to the return that only an old jump led to.
func (l *loop) deleteCutOff(jump *ir.Instr, pinned map[*ir.Block]bool) {
	for jump.Op == ir.OpBr {
		next := jump.Operand(0).(*ir.Block)
		if _, edges := surgery.SoleEdge(next); edges > 0 {
			return
		}
		jump = next.Terminator()
		l.Delete([]*ir.Block{next}, pinned)
	}
}
