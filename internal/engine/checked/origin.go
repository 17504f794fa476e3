package checked

import (
	"math"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// An originID is an index into Program.origins. Zero, in an object's origins, means never written.
type originID uint16

// An origin is where an undefined value arose.
type origin struct {
	kind  originKind
	instr *ir.Instr
	site  *site
	op    *lower.Op
}

type originKind uint8

const (
	fromUnknown    originKind = iota
	fromMemory                // site: an object that was read before it was written
	fromVariable              // instr: likewise, an alloca that is kept in a register
	fromUndef                 // instr has the constant as an operand
	fromExpired               // site: a stack object that was read after its lifetime ended
	fromNoArgument            // instr: a call with too few arguments
	fromNoResult              // instr: a call that expects what the callee does not return
	fromVAEnd                 // instr

	fromUnknownPoison
	fromPoison    // instr has the constant as an operand
	fromOperation // op made poison
)

// The origins that every program has. They also stand in for others once the IDs have run out.
const (
	unknownOrigin originID = iota + 1
	unknownPoison
)

func (p *Program) intern(o origin) originID {
	id, ok := p.originIDs[o]
	switch {
	case ok:
	case len(p.origins) <= math.MaxUint16:
		id = originID(len(p.origins))
		p.origins, p.originIDs[o] = append(p.origins, o), id
	case o.kind >= fromUnknownPoison:
		id = unknownPoison
	default:
		id = unknownOrigin
	}
	return id
}

func (p *Program) originOfConstant(op *lower.Op, v lower.Value) originID {
	switch v.Kind {
	case lower.Undef:
		return p.intern(origin{kind: fromUndef, instr: op.Instr})
	case lower.Poison:
		return p.intern(origin{kind: fromPoison, instr: op.Instr})
	}
	return 0
}

// originOfSite returns the origin of what is read from an object before it is written.
func (p *Program) originOfSite(s *site) originID {
	if s.origin == 0 {
		s.origin = p.intern(origin{kind: fromMemory, site: s})
	}
	return s.origin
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

func (p *Program) isPoison(words []reg, t *ir.Type) bool {
	for i, w := range words {
		if w.u != lower.WordMask(t, i) {
			return false
		}
	}
	return p.origins[words[0].origin].kind >= fromUnknownPoison
}

func undefine(words []reg, t *ir.Type, from originID) {
	for i := range words {
		words[i].u, words[i].origin = lower.WordMask(t, i), from
	}
}

// need stops the run, or warns, unless every bit of a scalar is defined. The use is a phrase
// such as "a branch on", which the kind of value completes.
func (m *Machine) need(words []reg, use string) {
	if r := firstUndefined(words); r != nil {
		m.undefinedUse(r.origin, use)
	}
}

func (m *Machine) undefinedUse(id originID, use string) {
	o := m.program.origins[id]
	if m.options.Lenient && o.kind != fromExpired && m.warned[m.frame.instr()] {
		return
	}
	var f *engine.Fault
	switch {
	case o.kind == fromExpired:
		panic(engine.Faultf(engine.DanglingStack, "%s a value read from %s after its lifetime ended", use, o.site.describe()).
			Note(o.site.instr, "the object was made here:"))
	case o.kind >= fromUnknownPoison:
		f = engine.Faultf(engine.PoisonUsed, "%s poison", use)
	default:
		f = engine.Faultf(engine.Uninitialised, "%s an uninitialised value", use)
	}
	if f = o.explain(f); !m.options.Lenient {
		f.Hint = "with --lenient this is only a warning"
		panic(f)
	}
	m.warn(f)
}

// explain adds to a fault where its value arose.
func (o origin) explain(f *engine.Fault) *engine.Fault {
	switch o.kind {
	case fromMemory:
		if o.site.instr == nil {
			return f.Note(nil, "the value was read from %s, where nothing had been stored", o.site.describe())
		}
		return f.Note(o.site.instr, "the value was read from %s, where nothing had been stored; that was made here:", o.site.describe())
	case fromVariable:
		return origin{kind: fromMemory, site: &site{kind: Stack, instr: o.instr}}.explain(f)
	case fromUndef:
		return f.Note(o.instr, "the value comes from the constant undef, which reaches this instruction:")
	case fromPoison:
		return f.Note(o.instr, "the value comes from the constant poison, which reaches this instruction:")
	case fromNoArgument:
		return f.Note(o.instr, "the value is a parameter for which this call passes no argument:")
	case fromNoResult:
		return f.Note(o.instr, "the value is the result of this call, whose callee returns no value of that type:")
	case fromVAEnd:
		return f.Note(o.instr, "the va_list was ended here:")
	case fromOperation:
		return f.Note(o.op.Instr, "the poison arose here, because %s:", whyPoison(o.op))
	}
	return f
}

func whyPoison(op *lower.Op) string {
	flag := ""
	for _, w := range ir.FlagWords {
		if op.Flags.Has(w.Flag) && flag == "" {
			flag = w.Word
		} else if op.Flags.Has(w.Flag) {
			flag += " " + w.Word
		}
	}
	switch op.Code {
	case lower.Add, lower.Sub, lower.Mul:
		return "the " + op.Code.String() + " overflowed, which " + flag + " rules out"
	case lower.Shl, lower.LShr, lower.AShr:
		if flag == "" {
			return "the shift is by at least the width of " + op.Type.String()
		}
		return "the shift is by at least the width of " + op.Type.String() + ", or loses bits that " + flag + " says it keeps"
	case lower.UDiv, lower.SDiv:
		return "the exact division left a remainder"
	case lower.FPToSI, lower.FPToUI:
		return "the number does not fit in " + op.Type.String()
	case lower.Abs:
		return "the least " + op.Type.String() + " has no absolute value"
	case lower.Ctlz, lower.Cttz:
		return "the operand is zero"
	}
	return "the promise of " + flag + " does not hold"
}
