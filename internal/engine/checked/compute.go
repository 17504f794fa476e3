package checked

import (
	"math/big"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// A computer does the operations that only compute, as package sem defines them. Undefined bits are
// the unknown bits of its domain.
type computer struct {
	*lower.Evaluator[sem.Partial]
	op     *lower.Op // the operation in hand
	args   []sem.Value[sem.Partial]
	causes []causeID // of each argument, or 0 if it is defined
	chosen bool      // the undefined bits of an argument have been chosen
}

// hardware is the domain of a run. Poison has bits too, which show under --lenient, and here they are
// those that a processor would most likely give.
type hardware struct{ sem.KnownBits }

func (d hardware) Binary(op ir.Opcode, a, b sem.Partial) sem.Partial {
	if width := b.Bits.Width(); op >= ir.OpShl && op <= ir.OpAShr && width <= 64 {
		b.Bits = b.Bits.And(sem.Uint(width, 31|bit(width > 32)<<5))
	}
	return d.KnownBits.Binary(op, a, b)
}

// inTurn returns a function for Options.Choose that gives some answers one after another.
func inTurn(answers []*big.Int) func(*ir.Instr, sem.Choice, int) (sem.BitVec, bool) {
	return func(_ *ir.Instr, _ sem.Choice, width int) (sem.BitVec, bool) {
		if len(answers) == 0 {
			return sem.BitVec{}, false
		}
		answer := answers[0]
		answers = answers[1:]
		if answer == nil {
			return sem.BitVec{}, false
		}
		return sem.FromBig(width, answer), true
	}
}

func (m *Machine) newComputer() *computer {
	var domain hardware
	domain.Pick = func(kind sem.Choice, width int) (sem.BitVec, bool) {
		return m.options.Choose(m.computer.op.Instr, kind, width)
	}
	c := &computer{Evaluator: lower.NewEvaluator[sem.Partial](domain)}
	c.Usual = !m.choosing
	c.ObjectOf = func(operand, lane int) sem.Object[sem.Partial] {
		for _, t := range c.op.Meaning().Operands[:operand] {
			lane += sem.NumScalars(t)
		}
		return m.objectBehind(c.args[lane].Bits)
	}
	return c
}

// objectBehind returns the bounds of the object that a pointer was derived from. Where those are
// not known, they are all of memory.
func (m *Machine) objectBehind(pointer sem.Partial) sem.Object[sem.Partial] {
	address := pointer.Bits.Word(0)
	start := uint64(0)
	size := ^uint64(0)
	live := true
	switch o := m.find(address); {
	case !pointer.IsKnown():
	case address == 0:
		size, live = 0, false
	case o == nil:
		live = false
	case o.site.hasNoBounds():
	case o.isStale(address):
		live = false
	default:
		start = o.base
		size = o.size
		live = !o.isDead()
	}
	return sem.Object[sem.Partial]{Start: sem.Exactly(sem.Uint(64, start)), Size: sem.Exactly(sem.Uint(64, size)), Live: sem.Exactly(sem.Bool(live))}
}

func (m *Machine) partial(words []reg, t *ir.Type) sem.Partial {
	width := lower.Bits(t)
	if len(words) == 1 {
		return sem.Partial{Bits: sem.Uint(width, words[0].v), Unknown: sem.Uint(width, words[0].u)}
	}
	m.scratchWords = slices.Grow(m.scratchWords[:0], 2*len(words))[:2*len(words)]
	v, u := m.scratchWords[:len(words)], m.scratchWords[len(words):]
	for i, w := range words {
		v[i] = w.v
		u[i] = w.u
	}
	return sem.Partial{Bits: sem.FromWords(width, v...), Unknown: sem.FromWords(width, u...)}
}

// compute does a pure operation or an Apply, with all the rules for poison and undefined bits.
func (m *Machine) compute(op *lower.Op) {
	if m.computer == nil {
		m.computer = m.newComputer()
	}
	c := m.computer
	c.op = op
	c.Rounding = m.lib.Rounding
	m.readArguments(c)
	results := c.Apply(op, c.args)
	for _, condition := range c.Undefined {
		m.undefinedOperation(c, condition)
	}
	promise := op.Meaning().Promise()
	for i, result := range results {
		r := op.Dst
		if op.Code == lower.Apply {
			r = op.Meaning().Results[i]
		}
		dst := m.register(r)
		m.writeResult(c, dst, result, i)
		if promise != nil && promise.NoUndef {
			m.need(dst, op.Meaning().Subject+", which is noundef, is")
		}
	}
}

func (m *Machine) readArguments(c *computer) {
	c.args = c.args[:0]
	c.causes = c.causes[:0]
	c.chosen = false
	for _, v := range c.op.Args {
		words := m.operand(c.op, v)
		arg, poison := m.partial(words, v.Type), m.program.isPoison(words)
		var from causeID
		if r := firstUndefined(words); r != nil {
			from = r.cause
		}
		if from != 0 && !poison && m.choosing && c.op.Meaning().Promise() == nil {
			pick, ok := m.options.Choose(c.op.Instr, sem.Undef, arg.Bits.Width())
			if ok {
				arg.Bits = arg.MustBeSet().Or(pick.And(arg.Unknown))
				c.chosen = true
			}
		}
		c.args = append(c.args, sem.Value[sem.Partial]{Bits: arg, Poison: sem.Exactly(sem.Bool(poison))})
		c.causes = append(c.causes, from)
	}
	if c.op.Code == lower.Select && c.args[0].Bits.IsKnown() {
		c.causes[1+c.args[0].Bits.Bits.Word(0)] = 0 // the arm that is not picked
	}
}

// holds reports whether a condition is true. One that hangs on undefined bits is not, unless those were chosen.
func (c *computer) holds(condition sem.Partial) bool {
	return (condition.IsKnown() || c.chosen) && !condition.Bits.IsZero()
}

func (m *Machine) writeResult(c *computer, dst []reg, result sem.Value[sem.Partial], lane int) {
	unknown, from := result.Bits.Unknown, causeID(0)
	switch {
	case c.op.Code == lower.Freeze:
		unknown = sem.BitVec{}
	case c.holds(result.Poison):
		unknown = sem.Int(unknown.Width(), -1)
		from = m.causeOfPoison(c, lane)
	case !unknown.IsZero():
		from = max(m.passedOn(c, false), unknownUndef)
	}
	for i := range dst {
		dst[i] = reg{result.Bits.Bits.Word(i), unknown.Word(i), from}
	}
}

// passedOn returns the cause of the first argument that is poison, or of the first that has undefined bits, or 0.
func (m *Machine) passedOn(c *computer, poison bool) causeID {
	for _, id := range c.causes {
		if id != 0 && m.program.causes[id].isPoison() == poison {
			return id
		}
	}
	return 0
}

func (m *Machine) causeOfPoison(c *computer, lane int) causeID {
	if id := m.passedOn(c, true); id != 0 {
		return id
	}
	i := slices.IndexFunc(c.Poison, func(p sem.Condition[sem.Partial]) bool { return p.Lane == lane && c.holds(p.When) })
	if i < 0 {
		i = slices.IndexFunc(c.Poison, func(p sem.Condition[sem.Partial]) bool { return c.holds(p.When) })
	}
	if i < 0 {
		return unknownPoison
	}
	made := cause{kind: fromOperation, op: c.op, why: c.Poison[i].Cause}
	if made.why == sem.OutOfBounds {
		base := c.args[0].Bits.Bits.Word(0)
		if o := m.find(base); o != nil {
			made.site = o.site
			made.kind = fromPastObject
			if base < o.base || int64(base+c.Offsets[0].Bits.Word(0)-o.base) < 0 {
				made.kind = fromBelowObject
			}
		}
	}
	return m.program.intern(made)
}

// undefinedOperation reports a condition for undefined behaviour that is true, or that undefined bits could make true.
func (m *Machine) undefinedOperation(c *computer, condition sem.Condition[sem.Partial]) {
	meaning, why := c.op.Meaning(), condition.Cause
	certain := condition.When.IsKnown()
	culprit := max(m.passedOn(c, certain), unknownUndef)
	// lane returns the cause of one lane of an operand of a division.
	lane := func(operand int) causeID {
		return c.causes[operand*sem.NumScalars(meaning.Result)+condition.Lane]
	}
	switch {
	case why == sem.PoisonNotAllowed: // compute reports this, once the poison has its cause
	case why == sem.PoisonDivisor, why == sem.ZeroDivisor && !certain:
		m.undefinedUse(lane(1), "a division by")
	case why == sem.PoisonDividend, why == sem.DivideOverflow && !certain && lane(0) != 0:
		m.undefinedUse(lane(0), "a division by -1, which may overflow, of")
	case why == sem.PoisonAssumed, why == sem.FalseAssumption && c.causes[0] != 0:
		m.undefinedUse(c.causes[0], "llvm.assume is given")
	case !certain:
		m.undefinedUse(culprit, "whether this is defined depends on")
	case why == sem.ZeroDivisor:
		panic(engine.Faultf(engine.ZeroDivisor, "%s", why.Explain(meaning.Operation)))
	case why == sem.DivideOverflow:
		panic(engine.Faultf(engine.DivideOverflow, "%s", why.Explain(meaning.Operation)))
	case why == sem.FalseAssumption:
		panic(engine.Faultf(engine.FalseAssumption, "%s", why.Explain(meaning.Operation)))
	case m.hasWarned():
	case why == sem.FixedOverflow:
		m.stopOrWarn(engine.Faultf(engine.FixedOverflow, "%s", why.Explain(meaning.Operation)))
	case meaning.Promise() != nil:
		m.stopOrWarn(m.notDereferenceable(meaning, c.args[condition.Lane].Bits.Bits.Word(0)))
	default:
		m.stopOrWarn(engine.Faultf(engine.FalseAssumption, "%s", why.Explain(meaning.Operation)))
	}
}

// notDereferenceable words a broken promise as the read that it would let the compiler make.
func (m *Machine) notDereferenceable(meaning *lower.Meaning, address uint64) *engine.Fault {
	promise := meaning.Promise()
	f := m.accessFault(address, max(promise.Dereferenceable, promise.DereferenceableOrNull), "read")
	f.Message = meaning.Subject + " is dereferenceable, which allows " + f.Message
	f.Hint = "in C++, a reference and `this` must always name a whole, live object"
	return f
}
