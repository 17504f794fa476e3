package quick

import (
	"context"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
)

const hostModule = "irlab"

var importNames = [imports]string{hostFunc: "host", tickFunc: "tick"}

// A hostOp is work that the program leaves to Go. Its arguments are the words at scratch, which it
// replaces by its results.
type hostOp func(scratch uint64)

type boundOp struct {
	run     hostOp
	scratch uint64
}

// scratchFor returns scratch memory for so many words, and at least two.
func (m *machine) scratchFor(words uint64) uint64 {
	if m.scratch == 0 || words > m.scratchWords {
		m.scratchWords = max(2*words, 32)
		m.scratch = m.static(8*m.scratchWords, 16, "the arguments of a call")
	}
	return m.scratch
}

func (m *machine) putWords(p uint64, words ...uint64) {
	b := m.Write(p, 8*uint64(len(words)))
	for i, w := range words {
		le.PutUint64(b[8*i:], w)
	}
}

func (m *machine) host(ctx context.Context, stack []uint64) {
	m.poll()
	op, outer := m.hostOps[uint32(stack[0])], m.sp
	m.sp, m.hostCtx = uint32(stack[1]), ctx
	op.run(op.scratch)
	m.sp = outer
}

// fuelPerTick lasts for about a millisecond.
const fuelPerTick = 100_000

// tick is called when the fuel has run out. Returning to Go also lets its garbage collector work.
func (m *machine) tick(_ context.Context, stack []uint64) {
	m.poll()
	if int32(stack[0]) < 0 {
		panic(errStackOverflow())
	}
	stack[0] = fuelPerTick
	if m.maxSteps == 0 {
		return
	}
	used := m.granted - m.fuel.Get()
	if used > m.maxSteps {
		panic(engine.OutOfSteps(m.maxSteps))
	}
	stack[0] = min(fuelPerTick, m.maxSteps-used)
	m.granted = used + stack[0]
}

func (m *machine) poll() {
	if m.interrupted.Load() {
		panic(engine.Faultf(engine.Interrupted, "the run was stopped"))
	}
}

// link returns the way to make calls of type sig to a function. What is wrong with them is a fault only when one is made.
func (m *machine) link(sig *lower.Signature, s *lower.Symbol) hostOp {
	if s.Defined {
		return m.linkProgram(sig, m.callable(s))
	}
	m.linked[s] = true
	if isLongjmp(s) {
		return m.longjmp
	}
	f := m.prog.Target.Lookup(s.Name)
	if f == nil {
		return func(uint64) { panic(engine.MissingFunction(m.prog.Module, s.Name)) }
	}
	binding, err := sig.Bind(f)
	if err != nil {
		return failing(engine.Faultf(engine.BadCall, "%v", err))
	}
	var wide []bool
	for _, t := range sig.ArgumentTypes() {
		wide = append(wide, isWide(t))
	}
	isWidePair := len(sig.Results) == 2 && isWide(sig.Results[0].Type)
	mask := ^uint64(0)
	if len(sig.Results) > 0 {
		mask = lower.WordMask(sig.Results[0].Type, 0)
	}
	return func(scratch uint64) {
		first, b := len(m.values), m.memory.bytes[scratch-nullSize:]
		for _, twoWords := range wide {
			v := libc.Value{Lo: le.Uint64(b)}
			b = b[8:]
			if twoWords {
				v.Hi, b = le.Uint64(b), b[8:]
			}
			m.values = append(m.values, v)
		}
		r := binding.Call(m.lib, m.values[first:])
		m.values, b = m.values[:first], m.memory.bytes[scratch-nullSize:][:16]
		le.PutUint64(b, r.Lo&mask)
		le.PutUint64(b[8:], r.Hi)
		if isWidePair {
			m.putWords(scratch+16, m.lib.Second.Lo, m.lib.Second.Hi)
		}
	}
}

func failing(f *engine.Fault) hostOp { return func(uint64) { panic(f) } }

func masks(parts []lower.Part) (masks []uint64) {
	for _, part := range parts {
		for i := range lower.Words(part.Type) {
			masks = append(masks, lower.WordMask(part.Type, i))
		}
	}
	return masks
}

// maxNesting bounds how deeply the host and the program may call each other, each time on a new stack.
const maxNesting = 2000

// linkProgram is link for a function of the program. Missing arguments and results are zero.
func (m *machine) linkProgram(sig *lower.Signature, f *function) hostOp {
	if fault := engine.Mismatch(sig, f.Func); fault != nil {
		return failing(fault)
	}
	params, given := fixedParts(f.Sig), 0
	for _, t := range sig.ArgumentTypes() {
		given += lower.Words(t)
	}
	in := masks(params)
	out := masks(sig.Results)
	returned := len(masks(f.Sig.Results))
	return func(scratch uint64) {
		if m.nesting == maxNesting {
			panic(engine.Faultf(engine.StackOverflow, "the library has called back into the program %d levels deep", maxNesting))
		}
		sp := m.sp
		if f.Sig.Variadic {
			sp = m.passExtra(sig, f, scratch)
		}
		first, size := len(m.words), 3+max(len(in), len(out), returned)
		m.words = slices.Grow(m.words, size)[:first+size]
		stack, b := m.words[first:], m.Span(scratch)
		clear(stack)
		stack[0] = uint64(sp)
		stack[1] = uint64(f.slot)
		stack[2] = uint64(sp)
		for i, mask := range in[:min(given, len(in))] {
			stack[3+i] = le.Uint64(b[8*i:]) & mask
		}
		m.enter(f.thunk, stack)
		clear(stack[returned:])
		for i, mask := range out {
			stack[i] &= mask
		}
		m.putWords(scratch, stack[:len(out)]...)
		m.words = m.words[:first]
	}
}

func (m *machine) enter(pool *thunkPool, stack []uint64) {
	if len(pool.idle) == 0 {
		pool.idle = append(pool.idle, m.instance.ExportedFunction(pool.name))
	}
	thunk, outer := pool.idle[len(pool.idle)-1], m.entry
	pool.idle = pool.idle[:len(pool.idle)-1]
	m.nesting++
	m.entries++
	m.entry = m.entries
	if err := thunk.CallWithStack(m.ctx, stack); err != nil {
		panic(err)
	}
	m.nesting = m.nesting - 1
	m.entry = outer
	pool.idle = append(pool.idle, thunk)
}

// passExtra lays out variadic arguments on the stack as passArguments does, and returns where they begin.
func (m *machine) passExtra(sig *lower.Signature, f *function, scratch uint64) uint32 {
	area, types := m.prog.Area(sig, f.Sig.Fixed), sig.ArgumentTypes()
	if int64(listRoom+area.Size) > int64(int32(m.sp)) {
		panic(errStackOverflow())
	}
	sp := m.sp - uint32(listRoom+area.Size)
	list := uint64(sp) + nullSize
	area.Start(m, list, list+listRoom)
	arg := 0
	for _, p := range area.Places {
		for ; arg < p.Arg; arg++ {
			scratch += 8 * uint64(lower.Words(types[arg]))
		}
		if to := list + listRoom + p.Offset; p.Copy > 0 {
			m.Copy(to, le.Uint64(m.Read(scratch, 8)), p.Copy)
		} else {
			m.Copy(to, scratch, lower.Bytes(types[arg]))
		}
	}
	return sp
}
