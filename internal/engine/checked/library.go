package checked

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
	"irlab/internal/sem/library"
)

// callLibrary calls a function of the C library. The results are good until the next call.
func (m *Machine) callLibrary(l *link, args []reg) []reg {
	first := len(m.libraryArgs)
	var undefined *reg
	for i, param := range l.sig.Params {
		for _, part := range param.Parts {
			words := args[:lower.Words(part.Type)]
			args = args[len(words):]
			if r := firstUndefined(words); r != nil && l.isIntrinsic {
				// llvm.pow and its like only compute, and may be called early.
				if undefined == nil || m.program.isPoison(words) {
					undefined = r
				}
			} else if r != nil {
				m.undefinedUse(r.cause, fmt.Sprintf("argument %d of @%s is", i+1, l.symbol.Name))
			}
			arg := libc.Value{Lo: words[0].v, Hi: words[len(words)-1].v * bit(len(words) > 1)}
			if m.narrow != nil && part.Type == ir.Ptr {
				arg.Lo = m.Stored(arg.Lo)
			}
			m.libraryArgs = append(m.libraryArgs, arg)
		}
	}
	r := m.callBinding(l, first)
	m.results = append(m.results[:0], reg{v: r.Lo}, reg{v: r.Hi})
	if len(l.sig.Results) == 1 {
		t := l.sig.Results[0].Type
		m.results = m.results[:lower.Words(t)]
		m.results[0].v &= lower.WordMask(t, 0)
		if m.narrow != nil && t == ir.Ptr {
			m.results[0].v = m.Loaded(uint64(uint32(r.Lo)))
		}
		if undefined != nil {
			undefine(m.results, t, undefined.cause)
		} else if m.spoiled.u != 0 {
			m.results[0].u = m.spoiled.u & lower.WordMask(t, 0)
			m.results[0].cause = m.spoiled.cause
		}
	} else if len(l.sig.Results) == 2 && lower.Words(l.sig.Results[0].Type) == 2 {
		m.results = append(m.results, reg{v: m.lib.Second.Lo}, reg{v: m.lib.Second.Hi})
	}
	m.spoiled.u = 0
	return m.results
}

// callBinding makes a call whose arguments are those of libraryArgs from first on, and removes them.
func (m *Machine) callBinding(l *link, first int) libc.Value {
	outer, doing := m.calling, m.doing
	m.calling, m.doing = l, l.binding.Name()
	m.lib.KeepErrno = l.isIntrinsic
	r := l.binding.Call(m.lib, m.libraryArgs[first:])
	m.poll() // a read that was cut short must not be taken for the end of the input
	m.lib.KeepErrno = false
	m.calling, m.doing = outer, doing
	m.libraryArgs = m.libraryArgs[:first]
	return r
}

// A host is a Machine as the C library sees it.
type host Machine

var _ libc.Machine = (*host)(nil)

func (m *Machine) host() *host { return (*host)(m) }

// libraryHost returns the host that takes and gives addresses as the program knows them.
func (m *Machine) libraryHost() libc.Machine {
	if m.narrow != nil {
		return narrowHost{m.host()}
	}
	return m.host()
}

func (h *host) Read(p, n uint64) []byte {
	m := (*Machine)(h)
	if o := m.slotOf(p); n <= o.size && o.canLoad(p, n) {
		data, shadow := o.bytes()
		if o.shadowMask == 0 || firstSet(shadow[p-o.base:][:n]) < 0 {
			return data[p-o.base:][:n]
		}
	}
	s := m.access(p, n, "read", false)
	if i := firstSet(s.shadow); i >= 0 {
		m.undefinedUse(m.causeAt(s.object, s.offset+uint64(i)), fmt.Sprintf("%s reads byte %d of %s, which holds", m.doing, s.offset+uint64(i), s.site.describe()))
	}
	return s.data
}

func (h *host) Write(p, n uint64) []byte {
	s := (*Machine)(h).access(p, n, "write", true)
	s.define()
	return s.data
}

func (h *host) Span(p uint64) []byte {
	m := (*Machine)(h)
	o := m.slotOf(p)
	if !o.canLoad(p, 1) {
		m.access(p, 1, "read", false)
	}
	data, _ := o.bytes()
	return data[p-o.base:]
}

func (h *host) Copy(dst, src, n uint64) { (*Machine)(h).copy(dst, src, n, true) }

func (h *host) Area(p uint64) (*varargs.Layout, uint64) {
	m := (*Machine)(h)
	o := m.find(p)
	if o == nil || o.site.kind != Arguments {
		return nil, 0
	}
	if o.isDead() || o.isStale(p) {
		panic(m.deadFault(o, p, "a va_list is used to read"))
	}
	return o.site.area.Layout, o.base
}

func (h *host) Alloc(size, align uint64, by string) uint64 {
	m := (*Machine)(h)
	if size >= libc.Hopeless {
		return 0
	}
	l := m.calling
	if l == nil {
		l = &link{}
	}
	if l.heap == nil {
		l.heap = &site{kind: Heap, instr: m.frame.instr(), name: by}
	}
	m.reserve(size, l.heap)
	o := m.occupy(m.takeSlot(&m.deadHeap), l.heap, size, align)
	o.forget()
	m.allocations++
	o.number = m.allocations
	if m.OnAlloc != nil {
		m.OnAlloc(o.base)
	}
	return o.base
}

// Resize gives a heap block a new identity and a larger size, and hands its memory on. Room is added
// in proportion, so that growing a block by a little at a time takes linear time in all.
func (h *host) Resize(p, size uint64) uint64 {
	m := (*Machine)(h)
	if size <= h.BlockSize(p) || size > lower.MaxObject {
		return 0
	}
	old := *m.find(p)
	h.Free(p)
	o := m.find(h.Alloc(0, 16, m.doing))
	m.reserve(size, o.site)
	m.used -= objectOverhead
	o.size = size
	o.room = old.room
	o.data = old.data
	if size > old.room {
		o.room = size + size/4
		o.data = unsafe.Pointer(unsafe.SliceData(make([]byte, 2*o.room)))
		data, shadow := o.bytes()
		oldData, oldShadow := old.bytes()
		copy(data, oldData)
		copy(shadow, oldShadow)
	}
	_, shadow := o.bytes()
	fillBytes(shadow[old.size:], 0xff)
	if old.causes != nil {
		o.causes = new(append(*old.causes, make([]causeID, size-old.size)...))
	}
	o.open()
	return o.base
}

func (h *host) Free(p uint64) {
	m := (*Machine)(h)
	m.used -= h.BlockSize(p) + objectOverhead
	if l := m.calling; l != nil {
		if l.free == 0 {
			l.free = uint32(len(m.program.frees))
			m.program.frees = append(m.program.frees, m.frame.instr())
		}
		m.find(p).freedBy = l.free
	}
	m.bury(&m.deadHeap, uint32(p>>slotShift))
	if m.OnFree != nil {
		m.OnFree(p)
	}
}

func (h *host) BlockSize(p uint64) uint64 {
	m := (*Machine)(h)
	o := m.find(p)
	switch {
	case o == nil:
		panic(engine.Faultf(engine.InvalidFree, "%s is given the address %#x, which is in no object", m.doing, p))
	case o.site.kind != Heap:
		panic(o.site.noteOn(engine.Faultf(engine.InvalidFree, "%s is given %s, which is not a heap block", m.doing, o.site.describe())))
	case o.isDead() || o.isStale(p):
		f := m.deadFault(o, p, m.doing+" is given")
		f.Kind = engine.DoubleFree
		panic(f)
	case p != o.base:
		panic(o.site.noteOn(engine.Faultf(engine.InvalidFree, "%s is given a pointer to offset %d of a heap block, not to its start", m.doing, int64(p-o.base))))
	}
	return o.size
}

func (h *host) Static(size uint64, name string) uint64 {
	m, s := (*Machine)(h), &site{kind: Static, name: name, isLibrary: true}
	m.reserve(size, s)
	return m.occupy(m.newSlot(), s, size, 16).base
}

func (h *host) Call(fn uint64, args ...uint64) uint64 {
	m := (*Machine)(h)
	words := make([]reg, 0, 4)
	for _, v := range args {
		words = append(words, reg{v: v})
	}
	symbol := m.functionAt(fn)
	l := m.lastCallback
	if l == nil || l.symbol != symbol || len(l.sig.Params) != len(args) {
		l = m.program.link(nil, m.program.callbackType(len(args), symbol), symbol)
		m.lastCallback = l
	}
	results := m.invokeLinked(l, words)
	if len(l.sig.Results) == 0 {
		return 0
	}
	if results[0].u != 0 && len(args) >= 2 { // a comparison; what an exit handler returns does not matter
		m.undefinedUse(results[0].cause, fmt.Sprintf("@%s gives %s", symbol.Name, m.doing))
	}
	return results[0].v
}

func (h *host) Function(name string) uint64 {
	return (*Machine)(h).address(h.program.Lowered.FunctionNamed(name))
}

func (h *host) LibraryName(fn uint64) string {
	if symbol := (*Machine)(h).functionAt(fn); !symbol.Defined {
		return symbol.Name
	}
	return ""
}

// callbackType returns the type of a call from the library with n integer arguments.
func (p *Program) callbackType(n int, symbol *lower.Symbol) *lower.Signature {
	key := callbackKey{n, ir.Void}
	if f, ok := symbol.IR.(*ir.Func); ok && (f.Result().IsInt() || f.Result().IsPtr() || f.Result().IsAggregate()) {
		key.result = ir.I64
	}
	if p.callbacks[key] == nil {
		params := make([]*ir.Type, n)
		for i := range params {
			params[i] = ir.I64
		}
		p.callbacks[key], _ = p.Lowered.CallSignature(ir.FuncOf(key.result, params, false), params)
	}
	return p.callbacks[key]
}

type callbackKey struct {
	args   int
	result *ir.Type
}

// builtin returns the body of a library function that works on the call stack, or nil.
func builtin(name string) func(*Machine, *link, []reg) {
	switch f := library.Named(name); {
	case f.Has(library.ReturnsTwice):
		return (*Machine).setjmp
	case f.Has(library.JumpsBack):
		return (*Machine).longjmp
	}
	return nil
}

// A jmp_buf holds the frame's jumpID, the number of the call site, and the length of Machine.dynamic.
const jumpBufferSize = 16

func (m *Machine) setjmp(l *link, args []reg) {
	if len(args) < 1 || len(l.site.results) != 1 {
		panic(engine.Faultf(engine.BadCall, "setjmp takes a pointer and returns an integer"))
	}
	m.need(args[:1], "a jmp_buf at")
	f := m.frame
	if f.jumpID == 0 {
		m.lastJumpID++
		f.jumpID = m.lastJumpID
	}
	buffer := m.host().Write(args[0].v, jumpBufferSize)
	binary.LittleEndian.PutUint64(buffer, f.jumpID)
	binary.LittleEndian.PutUint32(buffer[8:], uint32(f.fn.indexOf(f.pc)))
	binary.LittleEndian.PutUint32(buffer[12:], uint32(len(m.dynamic)))
	m.deliver(l.site, []reg{{}})
}

func (m *Machine) longjmp(_ *link, args []reg) {
	if len(args) < 2 {
		panic(engine.Faultf(engine.BadCall, "longjmp takes a pointer and an integer"))
	}
	m.need(args[:2], "an argument of longjmp is")
	m.doing = "longjmp"
	buffer := m.host().Read(args[0].v, jumpBufferSize)
	m.doing = ""
	id := binary.LittleEndian.Uint64(buffer)
	index := uint64(binary.LittleEndian.Uint32(buffer[8:]))
	dynamic := uint64(binary.LittleEndian.Uint32(buffer[12:]))
	target, crosses := m.frame, false
	for ; target != nil && target.jumpID != id; target = target.parent {
		crosses = crosses || target.link.site == nil
	}
	if target == nil || id == 0 || index >= uint64(len(target.fn.code)) || target.fn.code[index].op != opCall {
		panic(engine.Faultf(engine.DanglingStack, "longjmp is given a jmp_buf that no function still running has set"))
	}
	site := &target.fn.calls[target.fn.code[index].c]
	if crosses || len(site.results) != 1 {
		panic(engine.Faultf(engine.Unsupported, "longjmp out of a function that the C library has called is not supported"))
	}
	for m.frame != target {
		m.pop()
	}
	m.popObjects(int(min(max(dynamic, uint64(target.ownObjects())), uint64(len(m.dynamic)))))
	m.hideStack(false) // the jump may come from inside a tail call
	target.pc = &target.fn.code[index]
	t := site.op.Call.Sig.Results[0].Type
	m.deliver(site, []reg{{v: max(args[1].v&lower.WordMask(t, 0), 1)}})
}
