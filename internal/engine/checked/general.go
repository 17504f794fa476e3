package checked

import (
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
)

// general does the operation at which the top frame stands, whatever its types and operands, and
// leaves the frame at the instr to run next.
func (m *Machine) general() {
	f := m.frame
	if m.shortCut(f.base, f.pc) {
		f.pc = f.pc.next()
		return
	}
	m.poll()
	m.scratchRegs, m.scratchWords = m.scratchRegs[:0], m.scratchWords[:0]
	op := f.op()
	switch {
	case f.pc.op >= opJump:
		m.unblock(op)
		return
	case op.Code.IsPure():
		m.compute(op)
	case op.Code.IsTerminator():
		m.terminator(op)
	case op.Code == lower.Mark:
		m.OnStep(op.Instr)
	default:
		m.effect(op)
	}
	f.pc = f.pc.next()
}

// register returns the words of a register of the top frame.
func (m *Machine) register(r lower.Reg) []reg { return m.frame.register(r) }

// operand returns the words of an argument of op. Those of a constant last until the next operation.
func (m *Machine) operand(op *lower.Op, v lower.Value) []reg {
	if v.Kind == lower.InReg {
		return m.register(v.Reg)
	}
	at, n := len(m.scratchRegs), lower.Words(v.Type)
	m.scratchRegs = slices.Grow(m.scratchRegs, n)[:at+n]
	words := m.scratchRegs[at:]
	m.fillConstant(words, v, m.program.originOfConstant(op, v))
	return words
}

func (m *Machine) fillConstant(words []reg, v lower.Value, from originID) {
	for i := range words {
		words[i] = reg{v: v.Word(i)}
	}
	switch v.Kind {
	case lower.Address:
		words[0].v += m.address(v.Symbol)
	case lower.Undef, lower.Poison:
		undefine(words, v.Type, from)
	}
}

// decisive returns argument i of op, which must be defined; use is as for need.
func (m *Machine) decisive(op *lower.Op, i int, use string) uint64 {
	words := m.operand(op, op.Args[i])
	m.need(words, use)
	return words[0].v
}

// unblock deals with what kept the loop from leaving a block: an undefined condition, or no fuel.
func (m *Machine) unblock(op *lower.Op) {
	f := m.frame
	pc := f.pc
	cond := at(f.base, pc.a)
	if pc.op != opBranch && pc.op != opSwitch || cond.u == 0 {
		m.refuel(int64(pc.c))
		return
	}
	if !m.switchIsDecided(op, cond) {
		m.undefinedUse(cond.origin, "a "+op.Code.String()+" on")
	}
	if !m.pay(pc) {
		m.refuel(int64(pc.c))
		m.pay(pc)
	}
	switch {
	case pc.op == opSwitch:
		m.switchOn(cond.v)
	case cond.v != 0:
		f.pc = pc.plus(int32(pc.d))
	default:
		f.pc = pc.plus(int32(pc.b))
	}
}

// switchIsDecided reports whether the defined bits of a switch's value already rule out every case.
func (m *Machine) switchIsDecided(op *lower.Op, cond *reg) bool {
	return op.Code == lower.Switch && len(op.Args) > 1 &&
		!slices.ContainsFunc(op.Args[1:], func(v lower.Value) bool { return (v.Bits^cond.v)&^cond.u == 0 })
}

func (m *Machine) switchOn(v uint64) {
	f := m.frame
	f.pc = f.pc.plus(f.fn.switches[f.pc.b].target(v))
}

func (m *Machine) terminator(op *lower.Op) {
	switch op.Code {
	case lower.Switch: // on a wide value; see compiler.wideSwitch
		words := m.operand(op, op.Args[0])
		m.need(words, "a switch on")
		value := lower.Const(op.Args[0].Type, m.number(words).v...)
		matches := func(v lower.Value) bool { return lower.Const(v.Type, m.number(m.operand(op, v)).v...) == value }
		at(m.frame.base, m.frame.pc.d).define(uint64(slices.IndexFunc(op.Args[1:], matches) + 1))
	case lower.Unreachable:
		if op.Instr.Op == ir.OpIndirectBr {
			panic(engine.Faultf(engine.Unreachable, "the address is not one of the blocks that this indirectbr lists"))
		}
		panic(engine.Faultf(engine.Unreachable, "the run reached an unreachable instruction"))
	case lower.Trap:
		panic(engine.Faultf(engine.Trapped, "the program called %s", ir.Ref(op.Instr.Callee())))
	default:
		panic(engine.FaultOf(op.Fail))
	}
}

func (m *Machine) effect(op *lower.Op) {
	switch op.Code {
	case lower.Load:
		m.load(m.register(op.Dst), op.Type, m.decisive(op, 0, "a load through"))
	case lower.Store:
		m.store(m.decisive(op, 0, "a store through"), m.operand(op, op.Args[1]), op.Args[1].Type)
	case lower.Copy:
		if n := m.decisive(op, 2, "a copy whose length is"); n > 0 {
			m.copy(m.decisive(op, 0, "a copy to"), m.decisive(op, 1, "a copy from"), n, op.N != 0)
		}
	case lower.Fill:
		if n := m.decisive(op, 2, "a memset whose length is"); n > 0 {
			m.fill(m.decisive(op, 0, "a memset through"), n, m.operand(op, op.Args[1])[0])
		}
	case lower.Alloca:
		size := m.decisive(op, 0, "an alloca whose size is")
		m.register(op.Dst)[0].define(m.pushObject(m.program.siteOf(op), size, op.N))
	case lower.StackSave:
		m.register(op.Dst)[0].define(uint64(len(m.dynamic)))
	case lower.StackRestore:
		m.popObjects(int(min(max(m.decisive(op, 0, "a stackrestore of"), uint64(m.frame.ownObjects())), uint64(len(m.dynamic)))))
	case lower.LifeStart, lower.LifeEnd:
		if address := m.operand(op, op.Args[0])[0]; address.u == 0 {
			m.setLifetime(address.v, op.Code == lower.LifeStart)
		}
	case lower.Assume:
		if cond := m.operand(op, op.Args[0])[0]; cond.v|cond.u == 0 {
			panic(engine.Faultf(engine.FalseAssumption, "the condition of llvm.assume is false"))
		}
	default:
		m.variadic(op)
	}
}

func (m *Machine) variadic(op *lower.Op) {
	list, abi := m.decisive(op, 0, "a va_list at"), m.program.Lowered.Target.ABI
	m.doing = op.Code.String()
	if o := m.find(list); o != nil && o.loadEnd > list && o.loadEnd-list < abi.ListSize() {
		f := engine.Faultf(engine.OutOfBounds, "%s needs a va_list of %d bytes on this target, but %s has room for %d",
			op.Code, abi.ListSize(), o.site.describe(), o.loadEnd-list).Note(o.site.instr, "the object was made here:")
		if abi == varargs.SysV {
			f.Hint = "on x86-64 a va_list is { i32, i32, ptr, ptr }"
		}
		panic(f)
	}
	switch op.Code {
	case lower.VAStart:
		m.find(m.frame.area).site.area.Start(m.host(), list, m.frame.area)
		m.frame.noteList(list)
	case lower.VACopy:
		m.copy(list, m.decisive(op, 1, "a va_list at"), abi.ListSize(), true)
		m.frame.noteList(list)
	case lower.VAEnd:
		m.fill(list, abi.ListSize(), reg{u: 0xff, origin: m.program.intern(origin{kind: fromVAEnd, instr: op.Instr})})
	case lower.VAArg:
		address, err := abi.Next(m.host(), list, m.program.Lowered.VAType(op.Instr.Type()))
		if err != nil {
			panic(argumentFault(err))
		}
		m.register(op.Dst)[0].define(address)
	}
	m.doing = ""
}

func argumentFault(err *varargs.Error) *engine.Fault {
	if err.Missing {
		return engine.Faultf(engine.MissingArgument, "%s", err.Message)
	}
	return engine.Faultf(engine.MistypedArgument, "%s", err.Message)
}
