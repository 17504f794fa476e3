package checked

import (
	"math"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// A causeID is an index into Program.causes. Zero, in an object's causes, means never written.
type causeID uint16

// A cause is where an undefined value arose.
type cause struct {
	kind  causeKind
	instr *ir.Instr
	site  *site
	op    *lower.Op
	why   sem.Cause
}

type causeKind uint8

const (
	fromUnknown     causeKind = iota
	fromMemory                // site: an object that was read before it was written
	fromVariable              // instr: likewise, an alloca that is kept in a register
	fromUndef                 // instr has the constant as an operand
	fromInitialiser           // site: a global whose initialiser has undef in it
	fromPadding               // likewise, where C promises zeros; see lower.Hole
	fromNoArgument            // instr: a call with too few arguments
	fromNoResult              // instr: a call that expects what the callee does not return
	fromVAEnd                 // instr

	// The rest are poison.
	fromUnknownPoison
	fromPoison            // instr has the constant as an operand
	fromPoisonInitialiser // site
	fromExpired           // site: a stack object that was read outside its lifetime
	fromOperation         // op, for the reason why
	fromBelowObject       // op is a getelementptr inbounds that went below an object of site
	fromPastObject        // likewise, past its end
)

func (c cause) isPoison() bool { return c.kind >= fromUnknownPoison }

// isAddressing reports whether the poison is that of a getelementptr.
func (c cause) isAddressing() bool { return c.op != nil && c.op.Code == lower.Index }

// The causes that every program has. They also stand in for others once the IDs have run out.
const (
	unknownUndef causeID = iota + 1
	unknownPoison
)

func (p *Program) intern(c cause) causeID {
	id, ok := p.causeIDs[c]
	switch {
	case ok:
	case len(p.causes) <= math.MaxUint16:
		id = causeID(len(p.causes))
		p.causes = append(p.causes, c)
		p.causeIDs[c] = id
	case c.isPoison():
		id = unknownPoison
	default:
		id = unknownUndef
	}
	return id
}

func (p *Program) causeOfConstant(op *lower.Op, v lower.Value) causeID {
	switch v.Kind {
	case lower.Undef:
		return p.intern(cause{kind: fromUndef, instr: op.Instr})
	case lower.Poison:
		return p.intern(cause{kind: fromPoison, instr: op.Instr})
	}
	return 0
}

// causeOfSite returns the cause of what is read from an object before it is written.
func (p *Program) causeOfSite(s *site) causeID {
	if s.cause == 0 {
		s.cause = p.intern(cause{kind: fromMemory, site: s})
	}
	return s.cause
}

// firstUndefined returns the first word of a scalar that has undefined bits, or nil.
func firstUndefined(words []reg) *reg {
	for i := range words {
		if words[i].u != 0 {
			return &words[i]
		}
	}
	return nil
}

// isPoison reports whether a scalar is poison. All its bits are then undefined.
func (p *Program) isPoison(words []reg) bool {
	return words[0].u != 0 && p.causes[words[0].cause].isPoison()
}

func undefine(words []reg, t *ir.Type, from causeID) {
	for i := range words {
		words[i].u = lower.WordMask(t, i)
		words[i].cause = from
	}
}

// need stops the run, or warns, unless every bit of a scalar is defined. The use is a phrase
// such as "a branch on", which the kind of value completes.
func (m *Machine) need(words []reg, use string) {
	if r := firstUndefined(words); r != nil {
		m.undefinedUse(r.cause, use)
	}
}

func (m *Machine) undefinedUse(id causeID, use string) {
	c := m.program.causes[id]
	if c.kind == fromPadding || m.hasWarned() {
		return
	}
	var f *engine.Fault
	switch {
	case c.kind == fromExpired:
		f = engine.Faultf(engine.DanglingStack, "%s a value read from %s after its lifetime ended, or before it began", use, c.site.describe())
	case c.isPoison():
		f = engine.Faultf(engine.PoisonUsed, "%s poison", use)
	default:
		f = engine.Faultf(engine.Uninitialised, "%s an uninitialised value", use)
	}
	m.stopOrWarn(c.explain(f))
}

// hasWarned reports whether the instruction in hand has had its one warning.
func (m *Machine) hasWarned() bool { return m.options.Lenient && m.warned[m.frame.instr()] }

// stopOrWarn reports undefined behaviour that the run can go on from.
func (m *Machine) stopOrWarn(f *engine.Fault) {
	if !m.options.Lenient {
		if f.Hint != "" {
			f.Hint += "; "
		}
		f.Hint += "with --lenient this is only a warning"
		panic(f)
	}
	if !m.hasWarned() {
		m.warn(f)
	}
}

// explain adds to a fault where its value arose.
func (c cause) explain(f *engine.Fault) *engine.Fault {
	switch c.kind {
	case fromMemory:
		if c.site.instr == nil {
			return f.Note(nil, "the value was read from %s, where nothing had been stored", c.site.describe())
		}
		return f.Note(c.site.instr, "the value was read from %s, where nothing had been stored; that was made here:", c.site.describe())
	case fromVariable:
		return cause{kind: fromMemory, site: &site{kind: Stack, instr: c.instr}}.explain(f)
	case fromUndef:
		return f.Note(c.instr, "the value comes from the constant undef, which reaches this instruction:")
	case fromPoison:
		return f.Note(c.instr, "the value comes from the constant poison, which reaches this instruction:")
	case fromInitialiser:
		return f.Note(nil, "the value was read from %s, where its initialiser has undef", c.site.describe())
	case fromPoisonInitialiser:
		return f.Note(nil, "the value was read from %s, where its initialiser has poison", c.site.describe())
	case fromNoArgument:
		return f.Note(c.instr, "the value is a parameter for which this call passes no argument:")
	case fromNoResult:
		return f.Note(c.instr, "the value is the result of this call, whose callee returns no value of that type:")
	case fromVAEnd:
		return f.Note(c.instr, "the va_list was ended here:")
	case fromExpired:
		return c.site.noteOn(f)
	case fromOperation:
		meaning := c.op.Meaning()
		if meaning.Subject != "" {
			return f.Note(c.op.Instr, "the poison arose here, in %s, because %s:", meaning.Subject, c.why.Explain(meaning.Operation))
		}
		return f.Note(c.op.Instr, "the poison arose here, because %s:", c.why.Explain(meaning.Operation))
	case fromBelowObject:
		f.Hint = "C lets no pointer step below its array, as in `a - 1` or a loop that ends when `p < a`, even if nothing is read there: use an index"
		return f.Note(c.op.Instr, "the poison arose here, because the pointer went below the start of %s, which inbounds rules out:", c.site.describe())
	case fromPastObject:
		f.Hint = "C lets a pointer reach the end of its array but go no further, even if nothing is read there: compare lengths, as in `n <= end - p`"
		return f.Note(c.op.Instr, "the poison arose here, because the pointer went past the end of %s, which inbounds rules out:", c.site.describe())
	}
	return f
}
