package indvars

import (
	"math/bits"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/expander"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Strength reduction often leaves a counter with nothing to do but end the loop. Linear-function test
// replacement ends it when another variable reaches its last value instead, and the counter can go.

// A counter is a phi of the header, and the one instruction that adds a constant to it.
type counter struct {
	phi, next *ir.Instr
	start     ir.Value
	stride    int64
}

func countersOf(e *scev.Evolution) []counter {
	var counters []counter
	for phi := range e.Loop.Header.Phis() {
		r := e.Of(phi)
		if r == nil || !r.IsAffine() {
			continue
		}
		start, value := e.Loop.StartAndNext(phi)
		next := value.(*ir.Instr)
		stride, _ := r.Step.Constant(r.Type)
		isSimple := next.Operand(0) == ir.Value(phi) && !slices.ContainsFunc(next.Operands()[1:], func(v ir.Value) bool {
			_, isNumber := ir.IntValue(v)
			return !isNumber
		})
		if stride != 0 && isSimple {
			counters = append(counters, counter{phi, next, start, stride})
		}
	}
	return counters
}

// onlySteers reports whether nothing uses a counter but its own step and a test.
func (k counter) onlySteers(test *ir.Instr) bool {
	isOther := func(u ir.Use) bool { return u.User != k.phi && u.User != k.next && u.User != test }
	return !slices.ContainsFunc(k.phi.Uses(), isOther) && !slices.ContainsFunc(k.next.Uses(), isOther)
}

// eliminations decides on one counter at most, since the next decision would depend on this one.
func eliminations(c *pass.Context, e *scev.Evolution) []decision {
	counters := countersOf(e)
	for _, exit := range e.Exits() {
		i := slices.IndexFunc(counters, func(k counter) bool { return k.phi == exit.Variable.Basis })
		if i < 0 || len(exit.Test.Uses()) > 1 || !counters[i].onlySteers(exit.Test) {
			continue
		}
		idle := counters[i]
		var refusals []decision
		for _, heir := range counters {
			switch {
			case heir.phi == idle.phi || heir.onlySteers(nil):
			case countBits(c, exit)+bits.TrailingZeros64(uint64(heir.stride)) > e.Of(heir.phi).Type.Bits:
				// A variable with an even stride takes only some of its type's values, and repeats them sooner.
				why := words.Say("%s only steers the loop, but %s cannot take over its test: "+
					"with a step of %d it may wrap round, and meet its last value too soon", idle.phi, heir.phi, heir.stride)
				refusals = append(refusals, refuse(idle.phi, why, words.Text{}))
			default:
				why := words.Say("%s only steers the loop, and %s can take over its test", idle.phi, heir.phi)
				return []decision{accept(idle.phi, why, func() { eliminate(c, e.Loop, exit, idle, heir) })}
			}
		}
		return refusals
	}
	return nil
}

// countBits returns how many bits are enough for an exit's count.
func countBits(c *pass.Context, exit *scev.Exit) int {
	count := expander.New(c.Module.Layout()).Count(exit)
	if n, ok := count.(*ir.Const); ok && n.Kind == ir.ConstInt {
		return n.Unsigned().BitLen()
	}
	width := exit.Variable.Type.Bits
	if !exit.Pred.IsSigned() {
		return width
	}
	// A counter that has been widened still goes between two numbers that are narrow.
	return min(width, max(signedBits(exit.Variable.Start), signedBits(exit.Bound.Start))+1)
}

// signedBits returns how many bits are enough for a polynomial's value, sign included.
func signedBits(p scev.Polynomial) int {
	widest := 0
	for _, term := range p {
		width := bits.Len64(uint64(max(term.Coefficient, -term.Coefficient))) + 1
		for _, v := range term.Factors {
			if in, ok := v.(*ir.Instr); ok && (in.Op == ir.OpSExt || in.Op == ir.OpZExt) {
				v = in.Operand(0)
			}
			width += v.Type().Bits
		}
		widest = max(widest, width)
	}
	return widest + len(p)
}

func eliminate(c *pass.Context, l *analysis.Loop, exit *scev.Exit, idle, heir counter) {
	j := c.Journal
	preheader := l.Preheader()
	branch := exit.From.Terminator()
	c.Step(preheader.Func(), words.Say("eliminate %s", idle.phi))

	// The loop is about to branch on the heir, which must therefore never be poison.
	j.SetProps(heir.next, func(p *ir.Props) { p.Flags &^= ir.PoisonFlags })
	startCode := expander.New(c.Module.Layout())
	start := startCode.Freeze(heir.start)
	startCode.Insert(j, preheader, exit.Test)
	for _, u := range surgery.Entries(preheader, l.Header) {
		if u.User == heir.phi {
			j.SetOperand(u.User, u.Index, start)
		}
	}

	tested := heir.phi
	if l.CFG().InstrDominates(heir.next, branch) {
		tested = heir.next
	}
	code := expander.New(c.Module.Layout())
	count := code.Name(code.Count(exit), surgery.Name(exit.From, "count"))
	last := code.Name(code.OnTrip(scev.New(l).Of(tested), count), surgery.Suffixed(heir.phi, "end"))
	code.Insert(j, preheader, exit.Test)

	test := surgery.Like(ir.NewInstr(ir.OpICmp, ir.I1, tested, last), exit.Test)
	test.Pred = ir.IntNE
	if branch.Operand(1) == ir.Value(exit.To) {
		test.Pred = ir.IntEQ
	}
	j.InsertBefore(test, branch)
	j.SetOperand(branch, 0, test)
	gone := []*ir.Instr{idle.phi, idle.next, exit.Test}
	for _, in := range gone {
		j.Erase(in)
	}
	j.Rename(test, exit.Test.Name())
	c.Count(countEliminated, 1)
	c.Moved(pass.Move{
		Kind: "eliminate", What: words.Whole(idle.phi), From: l.Header, Instrs: slices.Concat(gone, []*ir.Instr{test, heir.next}, code.Made),
		Why: words.Say("only `%s` needs it, and the loop can as well end when %s reaches its last value", words.Whole(exit.Test), heir.phi),
	})
}
