package lower

import "irlab/internal/ir"

// With Options.Checks, an invoke is a Call that has a Landing, and its block ends in a Branch on
// whether the call has thrown. So the way to a landing pad is an ordinary edge, with ordinary moves.
// All that an engine adds is the walk over its stack, to find the call at which to come down.

// A Landing says which exceptions a call stops. To stop one, an engine ends the calls inside this
// one, sets the three registers, and goes on at the terminator of the call's block.
type Landing struct {
	Cleanup bool // it stops any exception, with the selector 0 if no clause takes it
	Clauses []Clause

	Threw               Reg // an i1
	Exception, Selector Reg // a ptr and an i32: the value of the landingpad
}

// A Clause is a catch or a filter of a landingpad.
type Clause struct {
	// IsFilter says that the clause takes what is of none of the Types. Otherwise it takes what is of its one type.
	IsFilter bool
	Types    []*Symbol // type_info objects; nil stands for any type
	Selector int32
}

// typeID numbers a type for a selector, as llvm.eh.typeid.for does.
func typeID(info *Symbol) int32 {
	if info == nil {
		return 1
	}
	return int32(info.Index) + 2
}

func (l *lowerer) typeIDFor(in *ir.Instr, _ [][]Value) []Value {
	info := l.value(in.Args()[0]).Symbol
	return l.list(Const(in.Type(), uint64(typeID(info))))
}

// LandingPad returns the landingpad at which an invoke comes down, or nil if it has another kind of pad.
func LandingPad(invoke *ir.Instr) *ir.Instr {
	for in := range invoke.Operand(len(invoke.Operands()) - 1).(*ir.Block).Instrs() {
		if in.Op == ir.OpLandingPad {
			return in
		}
		if in.Op != ir.OpPhi && in.Op != ir.OpDebug {
			break
		}
	}
	return nil
}

func (l *lowerer) invoke(in *ir.Instr) []Value {
	targets := in.Operands()[len(in.Operands())-2:]
	var landing *Landing
	if pad := LandingPad(in); pad != nil && l.options.Checks {
		landing = l.landing(pad)
	}
	first := len(l.ops)
	values := l.result(in, l.call(in))
	l.define(in, values) // a phi on the normal edge may want it
	switch n := len(l.ops); {
	case n > 0 && l.ops[n-1].Code.IsTerminator():
	case landing == nil:
		l.terminate(Jump, nil, targets[0])
	default:
		for _, op := range l.ops[first:] {
			if op.Code == Call {
				op.Call.Landing = landing
			}
		}
		l.terminate(Branch, l.list(l.variable(landing.Threw)), targets[1], targets[0])
	}
	return values
}

// landing describes a landingpad, and clears the register that says whether a call has thrown.
func (l *lowerer) landing(pad *ir.Instr) *Landing {
	caught := l.caughtValues()
	threw := l.op(Move, Const(ir.I1, 0))
	landing := &Landing{Cleanup: pad.Flags.Has(ir.FlagCleanup), Threw: threw.Reg, Exception: caught[0].Reg, Selector: caught[1].Reg}
	for _, operand := range pad.Operands() {
		clause := Clause{IsFilter: operand.Type().Kind == ir.ArrayKind, Selector: -1}
		for _, info := range l.values(operand) {
			clause.Types = append(clause.Types, info.Symbol)
		}
		if !clause.IsFilter {
			clause.Selector = typeID(clause.Types[0])
		}
		landing.Clauses = append(landing.Clauses, clause)
	}
	return landing
}

// caughtValues returns the two registers in which an engine leaves the function an exception.
func (l *lowerer) caughtValues() []Value {
	if l.caught == nil {
		l.caught = l.list(l.reg(ir.Ptr), l.reg(ir.I32))
	}
	return l.caught
}

func (l *lowerer) landingPad(in *ir.Instr) []Value {
	parts := l.split(in.Type())
	if !l.options.Checks || len(parts) != 2 || parts[0].Type != ir.Ptr || parts[1].Type != ir.I32 {
		panic(unsupported("a landingpad of type %s cannot be run", in.Type()))
	}
	return l.each(2, func(i int) Value { return l.op(Move, l.caughtValues()[i]) })
}

func (l *lowerer) resume(in *ir.Instr) {
	l.callLibrary("_Unwind_Resume", ir.Void, l.values(in.Operand(0))[0])
	l.effect(Unreachable)
}
