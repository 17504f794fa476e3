package checked

import (
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

type callSite struct {
	op            *lower.Op
	args, results []uint32 // the offset of each word
	direct        *lower.Symbol
	callee        uint32 // the register, if the call is not direct
	last          *link
	plain         *link  // last, if the call is direct and may be one for callPlainly
	tailSteps     uint32 // for a musttail call, those of its block, whose return will not be reached
}

// A link is what calls of one type, from one place, need to know of one callee.
type link struct {
	site        *callSite // nil for calls from Go
	sig         *lower.Signature
	symbol      *lower.Symbol
	argTypes    []*ir.Type // of each scalar
	isIntrinsic bool       // the call stands for one, such as llvm.sin

	fn    *function
	exact bool // fn takes and returns just the scalars of sig, with no extra arguments
	// wrongConvention says that the call and the callee differ in their calling conventions.
	wrongConvention bool
	noReturn        bool
	area            *site // for the extra arguments, if fn is variadic

	binding *libc.Binding
	// passesWords says that the library takes the call's scalars as they are, and gives at most one word back.
	passesWords bool
	builtin     func(m *Machine, l *link, args []reg)
	heap        *site  // of the blocks that the library allocates during the call
	free        uint32 // the call's index in Program.frees, or 0
}

type linkKey struct {
	sig    *lower.Signature
	symbol *lower.Symbol
}

func (l *link) instr() *ir.Instr {
	if l.site == nil {
		return nil
	}
	return l.site.op.Instr
}

// call starts the call at which the top frame stands or, for a library function, makes it.
func (m *Machine) call() {
	caller := m.frame
	site := &caller.fn.calls[caller.pc.c]
	symbol := site.direct
	if symbol == nil {
		callee := at(caller.base, site.callee)
		if callee.u != 0 {
			m.undefinedUse(callee.cause, "a call through")
		}
		symbol = m.functionAt(callee.v)
	}
	l := site.last
	if l == nil || l.symbol != symbol {
		l = m.program.link(site, site.op.Call.Sig, symbol)
		site.last = l
		if l.exact && site.direct != nil && site.tailSteps == 0 && len(l.fn.locals) == 0 {
			site.plain = l
		}
	}
	if l.passesWords && m.callLibraryPlainly(l, site) {
		return
	}
	if l.exact {
		f := m.prepare(l)
		var undefined uint64
		for i, offset := range site.args {
			arg := at(caller.base, offset)
			undefined |= arg.u
			f.regs[i].set(arg)
		}
		if undefined != 0 {
			m.checkNoUndef(l, f.regs)
		}
		if site.tailSteps > 0 {
			m.replace(f, site.tailSteps)
		}
		m.enter(f)
		return
	}
	if l.wrongConvention {
		m.stopOrWarn(conventionFault(l))
	}
	first := len(m.args)
	for _, offset := range site.args {
		m.args = append(m.args, *at(caller.base, offset))
	}
	switch args := m.args[first:]; {
	case l.fn != nil:
		m.enterWith(l, args)
	case l.builtin != nil:
		l.builtin(m, l, args)
	default:
		m.deliver(site, m.callLibrary(l, args))
	}
	m.args = m.args[:first]
}

func (m *Machine) functionAt(address uint64) *lower.Symbol {
	o := m.find(address)
	switch {
	case address == 0:
		panic(engine.Faultf(engine.NullPointer, "a call through a null pointer"))
	case o == nil:
		panic(engine.Faultf(engine.BadCall, "a call to address %#x, where there is no function", address))
	case o.site.kind != Function || address != o.base:
		panic(engine.Faultf(engine.BadCall, "a call through a pointer into %s, and not to a function", o.site.describe()))
	}
	return o.site.symbol
}

// link connects calls of type sig to a function, or stops the run if they cannot call it.
func (p *Program) link(from *callSite, sig *lower.Signature, symbol *lower.Symbol) *link {
	if l := p.links[linkKey{sig, symbol}]; l != nil {
		return l
	}
	l := &link{site: from, sig: sig, symbol: symbol}
	l.noReturn = l.promisesNoReturn()
	l.isIntrinsic = from != nil && l.instr().Callee().IsIntrinsic()
	l.argTypes = sig.ArgumentTypes()
	callee, _ := symbol.IR.(*ir.Func)
	if from != nil && callee != nil && !l.isIntrinsic {
		l.wrongConvention = conventionName(l.instr().CallAttrs()) != conventionName(&callee.Attrs)
	}
	if symbol.Defined {
		l.fn = p.compiled(symbol)
		l.exact = !l.fn.Sig.Variadic && sig.SameParts(l.fn.Sig) && !l.wrongConvention && !l.noReturn
		if l.fn.Sig.Variadic {
			l.area = &site{kind: Arguments, instr: l.instr(), area: p.Lowered.Area(sig, l.fn.Sig.Fixed)}
		}
		if fault := engine.Mismatch(sig, l.fn.Func); fault != nil {
			panic(fault)
		}
	} else {
		l.bind(p)
	}
	p.links[linkKey{sig, symbol}] = l
	return l
}

func (l *link) bind(p *Program) {
	l.builtin = builtin(l.symbol.Name)
	switch f := p.Lowered.Target.Lookup(l.symbol.Name); {
	case l.builtin != nil:
	case f != nil:
		binding, err := l.sig.Bind(f)
		if err != nil {
			panic(engine.Faultf(engine.BadCall, "%v", err))
		}
		l.binding = binding
		isWide := func(t *ir.Type) bool { return lower.Words(t) > 1 }
		givesWord := len(l.sig.Results) == 0 || len(l.sig.Results) == 1 && !isWide(l.sig.Results[0].Type)
		l.passesWords = givesWord && !slices.ContainsFunc(l.argTypes, isWide) && !l.wrongConvention && !p.Lowered.Target.IsNarrow()
	case p.options.StandIns:
		l.builtin = standIn
	default:
		panic(engine.MissingFunction(p.Lowered.Module, l.symbol.Name))
	}
}

// convert copies a scalar to the registers of an interchangeable type.
func (m *Machine) convert(dst []reg, t *ir.Type, src []reg, from *ir.Type) {
	switch {
	case m.narrow == nil || t.IsPtr() == from.IsPtr():
	case t.IsPtr():
		convertPointer(&dst[0], src[0], t, func(v uint64) uint64 { return m.Loaded(uint64(uint32(v))) })
		return
	default:
		convertPointer(&dst[0], src[0], t, func(v uint64) uint64 { return m.Stored(v) & lower.WordMask(t, 0) })
		return
	}
	for i := range dst {
		mask := lower.WordMask(t, i)
		dst[i] = reg{src[i].v & mask, src[i].u & mask, src[i].cause}
	}
	if m.program.isPoison(src) {
		undefine(dst, t, src[0].cause)
	}
}

// enterWith starts a call whose type may differ from the callee's, or that has extra arguments.
// A parameter that gets no argument is undefined.
func (m *Machine) enterWith(l *link, args []reg) {
	if firstUndefined(args) != nil {
		m.checkNoUndef(l, args)
	}
	f := m.prepare(l)
	rest := args
	for i, r := range l.fn.Params {
		dst, t := f.register(r), l.fn.Regs[r].Type
		if len(rest) < len(dst) {
			undefine(dst, t, m.program.intern(cause{kind: fromNoArgument, instr: l.instr()}))
			continue
		}
		m.convert(dst, t, rest, l.argTypes[i])
		rest = rest[len(dst):]
	}
	if l.area != nil {
		f.area = m.passExtra(l, args)
	}
	m.enter(f)
}

// passExtra stores the extra arguments of a call in a new object, and returns its address.
func (m *Machine) passExtra(l *link, args []reg) uint64 {
	area := l.area.area
	base := m.pushObject(l.area, area.Size, 16)
	places := area.Places
	n := 0 // counts the scalars of the call
	for _, param := range l.sig.Params {
		for _, part := range param.Parts {
			value := args[:lower.Words(part.Type)]
			args = args[len(value):]
			if len(places) > 0 && places[0].Arg == n {
				m.passOne(base, places[0], param, value, part.Type)
				places = places[1:]
			}
			n++
		}
	}
	m.find(base).loadEnd = base // so that each load is compared with what was passed
	return base
}

func (m *Machine) passOne(area uint64, place lower.Place, param lower.Param, value []reg, t *ir.Type) {
	to := area + place.Offset
	if place.Reference != 0 {
		m.store(area+place.Reference, []reg{{v: m.Stored(to)}}, ir.I32)
	}
	switch {
	case param.ByVal != nil && place.Copy > 0:
		m.need(value, "a byval argument at")
		m.copy(to, value[0].v, place.Copy, true)
	case param.ByVal != nil:
	case t == ir.Ptr && m.narrow != nil:
		var address [1]reg
		convertPointer(&address[0], value[0], ir.I32, m.Stored)
		m.store(to, address[:], ir.I32)
	default:
		m.store(to, value, t)
	}
}

// convertResults gives what the callee returned as what the call expects, in m.results.
func (l *link) convertResults(m *Machine, returned []reg) []reg {
	results := m.results[:0]
	for i, part := range l.sig.Results {
		n := lower.Words(part.Type)
		results = append(results, make([]reg, n)...)
		dst := results[len(results)-n:]
		if i < len(l.fn.Sig.Results) && len(returned) >= n && lower.Interchangeable(part.Type, l.fn.Sig.Results[i].Type) {
			m.convert(dst, part.Type, returned, l.fn.Sig.Results[i].Type)
			returned = returned[n:]
		} else {
			undefine(dst, part.Type, m.program.intern(cause{kind: fromNoResult, instr: l.instr()}))
			returned = nil
		}
	}
	return results
}

// maxNesting bounds how deeply the library and the program may call each other, which takes Go's stack.
const maxNesting = 10_000

// invoke calls a function from Go. The results are good until the next call.
func (m *Machine) invoke(symbol *lower.Symbol, sig *lower.Signature, args []reg) []reg {
	return m.invokeLinked(m.program.link(nil, sig, symbol), args)
}

func (m *Machine) invokeLinked(l *link, args []reg) []reg {
	switch {
	case l.builtin != nil:
		panic(engine.Faultf(engine.Unsupported, "@%s can be called only by the program itself", l.symbol.Name))
	case l.fn == nil:
		return m.callLibrary(l, args)
	case m.nesting == maxNesting:
		panic(engine.Faultf(engine.StackOverflow, "the library has called back into the program %d levels deep", maxNesting))
	}
	doing := m.doing
	m.doing = ""
	m.nesting++
	m.enterWith(l, args)
	thrown := m.runCatching()
	m.nesting--
	m.doing = doing
	if thrown != nil {
		thrown.Resume()
	}
	return m.results
}
