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
	m.scratchRegs = m.scratchRegs[:0]
	op := f.op()
	switch {
	case f.pc.op >= opJump:
		m.unblock(op)
		return
	case op.Code.IsPure(), op.Code == lower.Apply:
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
	m.fillConstant(words, v, m.program.causeOfConstant(op, v))
	return words
}

func (m *Machine) fillConstant(words []reg, v lower.Value, from causeID) {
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

// pointer is like decisive, for the address of an access of n bytes. If a getelementptr made it
// poison by leaving its object, then the access itself tells the story best.
func (m *Machine) pointer(op *lower.Op, i int, n uint64, verb, use string) uint64 {
	address := m.operand(op, op.Args[i])[0]
	if address.u != 0 && m.program.causes[address.cause].isAddressing() {
		m.access(address.v, n, verb, false)
	}
	return m.decisive(op, i, use)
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
	m.undefinedUse(cond.cause, "a "+op.Code.String()+" on")
	if !m.pay(pc) {
		m.refuel(int64(pc.c))
		m.pay(pc)
	}
	switch {
	case pc.op == opSwitch:
		m.switchOn(cond.v)
	case cond.v != 0:
		f.pc = pc.taken()
	default:
		f.pc = pc.notTaken()
	}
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
		value := m.partial(words, op.Args[0].Type).Bits
		matches := func(v lower.Value) bool { return v.BitVec().Equal(value) }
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
		address := m.pointer(op, 0, lower.Bytes(op.Type), "load", "a load through")
		m.checkAlignment(op, address, op.Type)
		m.load(m.register(op.Dst), op.Type, address)
	case lower.Store:
		t := op.Args[1].Type
		address := m.pointer(op, 0, lower.Bytes(t), "store", "a store through")
		m.checkAlignment(op, address, t)
		m.store(address, m.operand(op, op.Args[1]), t)
	case lower.Copy:
		if n := m.decisive(op, 2, "a copy whose length is"); n > 0 {
			m.copy(m.pointer(op, 0, n, "write", "a copy to"), m.pointer(op, 1, n, "read", "a copy from"), n, op.N != 0)
		}
	case lower.Fill:
		if n := m.decisive(op, 2, "a memset whose length is"); n > 0 {
			m.fill(m.pointer(op, 0, n, "write", "a memset through"), n, m.operand(op, op.Args[1])[0])
		}
	case lower.Narrow:
		convertPointer(&m.register(op.Dst)[0], m.operand(op, op.Args[0])[0], op.Type, m.Stored)
	case lower.Widen:
		convertPointer(&m.register(op.Dst)[0], m.operand(op, op.Args[0])[0], op.Type, m.Loaded)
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
	default:
		m.variadic(op)
	}
}

func (m *Machine) variadic(op *lower.Op) {
	list := m.decisive(op, 0, "a va_list at")
	abi := m.program.Lowered.Target.ABI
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
		m.find(m.frame.area).site.area.Start(m.libraryHost(), m.Stored(list), m.Stored(m.frame.area))
		m.frame.noteList(list)
	case lower.VACopy:
		m.copy(list, m.decisive(op, 1, "a va_list at"), abi.ListSize(), true)
		m.frame.noteList(list)
	case lower.VAEnd:
		m.fill(list, abi.ListSize(), reg{u: 0xff, cause: m.program.intern(cause{kind: fromVAEnd, instr: op.Instr})})
	case lower.VAArg:
		address, err := abi.Next(m.libraryHost(), m.Stored(list), m.program.Lowered.VAType(op.Instr.Type()))
		if err != nil {
			panic(argumentFault(err))
		}
		m.register(op.Dst)[0].define(m.Loaded(address))
	}
	m.doing = ""
}

func argumentFault(err *varargs.Error) *engine.Fault {
	if err.Missing {
		return engine.Faultf(engine.MissingArgument, "%s", err.Message)
	}
	return engine.Faultf(engine.MistypedArgument, "%s", err.Message)
}
