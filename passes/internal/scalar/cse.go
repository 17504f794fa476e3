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
	countSimplified = "CSE_Simplified"
	countReused     = "CSE_Reused"
	countLoads      = "CSE_Loads"
	countForwarded  = "CSE_StoreToLoad"
)

// CSE is the pass cse.
var CSE = &pass.Pass{
	Name:     "cse",
	Summary:  "reuse a value that has already been computed, loaded or stored on every path",
	Counters: []string{countSimplified, countReused, countLoads, countForwarded},
	Idle:     "no instruction repeats one that runs before it on every path",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			ReuseValues(c, f)
		}
	},
	Explain: func(c *pass.Context, subject *ir.Instr) (found []pass.Obstacle) {
		newScan(c.CFG(subject.Func())).walk(func(in *ir.Instr, v verdict) {
			if in != subject || in.Type() == ir.Void {
				return
			}
			switch {
			case v.value != nil:
				v.why = words.Say("%s can be replaced by %s: %s", in, v.value, v.why)
			case v.why.IsZero() && repeatable(in):
				v.why = words.Say("nothing that runs before %s on every path gives the same value", in)
			case v.why.IsZero():
				v.why = words.Say("%s cannot be replaced by an earlier one: each `%s` like it may give another result or have an effect", in, in.Op)
			}
			found = []pass.Obstacle{{Subject: in, Why: v.why}}
		})
		return found
	},
}

// ReuseValues does the work of cse on one function, as one step.
func ReuseValues(c *pass.Context, f *ir.Func) {
	c.Step(f, words.Say("remove the repeated work of %s", f))
	s := newScan(c.CFG(f))
	s.walk(func(in *ir.Instr, v verdict) {
		if v.value != nil {
			s.reuse(c, in, v)
		} else if !v.why.IsZero() {
			c.Blocked(pass.Obstacle{Subject: in, Why: v.why})
		}
	})
}

// A verdict is the value that can replace an instruction and why; or, with no value, why an earlier
// instruction like it cannot.
type verdict struct {
	value   ir.Value
	counter string
	why     words.Text
}

func (s *scan) reuse(c *pass.Context, in *ir.Instr, v verdict) {
	instrs := []*ir.Instr{in}
	from := in.Block()
	if v.counter == countReused || v.counter == countLoads {
		earlier := v.value.(*ir.Instr)
		if surgery.KeepCommonPromises(c.Journal, earlier, in) {
			s.memory.pointers.Forget()
		}
		instrs = append(instrs, earlier)
	}
	c.Journal.ReplaceUses(in, v.value)
	c.Journal.Erase(in)
	c.Count(v.counter, 1)
	c.Moved(pass.Move{Kind: "replace", What: words.Say("%s with %s", words.Whole(in), v.value), From: from, Why: v.why, Instrs: instrs})
}

// A scan goes down the dominator tree and remembers what has been computed on the way.
type scan struct {
	cfg       *analysis.CFG
	memory    *memory
	keys      Keys
	available map[string][]available // the newest last; some may be of blocks that have been left
}

type available struct {
	in     *ir.Instr
	writes *write // as of just after in
}

func newScan(cfg *analysis.CFG) *scan {
	return &scan{cfg: cfg, memory: newMemory(cfg), keys: NewKeys(), available: map[string][]available{}}
}

// walk gives each reachable instruction's verdict to act, which may replace that instruction.
func (s *scan) walk(act func(*ir.Instr, verdict)) {
	for _, b := range s.cfg.Preorder() {
		s.memory.enter(b)
		for in := range b.Instrs() {
			act(in, s.judge(in))
		}
		s.memory.leave(b)
	}
}

// repeatable reports whether in gives the same result again, if its operands and memory are the same.
func repeatable(in *ir.Instr) bool {
	switch {
	case in.Type() == ir.Void || in.Type() == ir.Token || in.IsTerminator() || in.IsPad() || in.Op == ir.OpAlloca:
		return false
	case in.Op == ir.OpLoad:
		return in.IsSimpleAccess()
	case in.Op == ir.OpCall:
		if in.Flags.Has(ir.FlagMustTail) || analysis.CallHas(in, "convergent") || analysis.HasAsmEffect(in) || analysis.ReturnsFresh(in) ||
			in.Func().Attrs.Fn.Has("presplitcoroutine") {
			return false
		}
	}
	return analysis.MemoryMode(in)&analysis.Writes == 0
}

func (s *scan) judge(in *ir.Instr) verdict {
	if !repeatable(in) {
		s.memory.note(in)
		if in.Op == ir.OpStore && in.IsSimpleAccess() {
			s.remember(s.keys.ofAccess(in), in)
		}
		return verdict{}
	}
	if v, rule := fold.Simplify(in.Func().Module().Layout(), in); v != nil {
		return verdict{v, countSimplified, words.Say("%s", rule)}
	}
	if v := surgery.SoleIncoming(s.cfg, in); v != nil {
		return verdict{v, countSimplified, words.Say("every edge brings that value")}
	}
	key := s.keys.Of(in)
	v := s.compare(in, s.lookup(key, in.Block()))
	if v.value == nil {
		s.remember(key, in)
	}
	return v
}

func (s *scan) remember(key string, in *ir.Instr) {
	s.available[key] = append(s.available[key], available{in, s.memory.newest})
}

func (s *scan) lookup(key string, b *ir.Block) *available {
	list := s.available[key]
	for len(list) > 0 && !s.cfg.Dominates(list[len(list)-1].in.Block(), b) {
		list = list[:len(list)-1]
		s.available[key] = list
	}
	if len(list) == 0 {
		return nil
	}
	return &list[len(list)-1]
}

func (s *scan) compare(in *ir.Instr, match *available) verdict {
	if match == nil {
		return verdict{}
	}
	earlier := match.in
	if in.Op == ir.OpCall && !sameCall(in, earlier) {
		return verdict{}
	}
	if analysis.MemoryMode(in) == 0 {
		return verdict{earlier, countReused, words.Say("%s computes the same, and runs before it on every path", earlier)}
	}
	if why := s.memory.changedSince(match.writes, in); !why.IsZero() {
		return verdict{why: words.Say("%s cannot take its value from %s: %s", in, earlier, why)}
	}
	switch {
	case earlier.Op == ir.OpStore:
		return verdict{earlier.Operand(0), countForwarded, words.Say("%s has put that value there, and nothing has written it since", earlier)}
	case in.Op == ir.OpLoad:
		return verdict{earlier, countLoads, words.Say("%s has loaded it, and nothing has written it since", earlier)}
	}
	return verdict{earlier, countReused, words.Say("%s makes the same call, and nothing that it reads has been written since", earlier)}
}

func sameCall(a, b *ir.Instr) bool {
	bare := a.Clone()
	bare.Flags = b.Flags
	return bare.SameOperation(b)
}
