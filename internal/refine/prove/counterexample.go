package prove

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// A Counterexample is an input on which the target may not refine the source.
type Counterexample struct {
	Arguments [][]Scalar
	Objects   []*Object // those from outside that it needs, and the function's own that calls use
	Runs      [2]Trace
	Thrown    ir.Value // the type of what a callee throws, if a clause is to catch that
	Kind      FailureKind
	// At and Why tell of new undefined behaviour. At is nil if that is on entry.
	At  *ir.Instr
	Why string
	// Exact says that the model has nothing that a real execution could not have, so the failure is certain.
	Exact bool
	// ForAllChoices says that no choice of the source's gives what the target does.
	ForAllChoices bool
	// NeverReturned says that the result in the target's trace is one that the source cannot give.
	NeverReturned bool
	// Placed says that the input needs the objects at the addresses that the engine gave them.
	Placed bool
}

// A Scalar is an integer, a float, or a pointer with its offset in Bits.
type Scalar struct {
	Bits          *big.Int
	Poison, Undef bool
	Object        *Object // nil for a number, and for a pointer to nothing
}

// An Object is a block of memory.
type Object struct {
	Kind             ObjectKind
	Made             [2]ir.Value // the global, parameter or instruction, in each version that has it
	Size             uint64
	ReadOnly, OnHeap bool
	Contents         []Cell // at the start; every other byte is zero
	// Address is for Confirm to set, to where the engine has put the object.
	Address uint64

	block uint64
}

// A Cell is an integer or a pointer in memory.
type Cell struct {
	In     *Object
	Offset uint64
	Size   int // 1, 2, 4 or 8 bytes
	Scalar
}

// A Trace is what one version is to be told while it runs, and what it is expected to return.
type Trace struct {
	Choices []Choice
	Calls   []Call
	Result  []Scalar
}

// A Choice is one that an instruction makes.
type Choice struct {
	At   *ir.Instr
	Kind sem.Choice
	Bits sem.BitVec
}

// A Call is what an unknown function does.
type Call struct {
	At             *ir.Instr
	Callee         *Object  // of an indirect call
	Pointers       []Scalar // among its arguments
	Result         []Scalar
	Halts, Unwinds bool
	Writes         []Cell
}

// sortedReads returns the reads of memory in an order that is the same on every run.
func (e *encoding) sortedReads() []reading {
	return slices.SortedFunc(maps.Keys(e.reads), func(x, y reading) int {
		return cmp.Or(x.memory.id-y.memory.id, y.size-x.size, x.block.ID()-y.block.ID(), x.offset.ID()-y.offset.ID(), cmp.Compare(x.align, y.align))
	})
}

// A reader turns a model into a counterexample.
type reader struct {
	*encoding
	model *smt.Model
	found map[uint64]*Object
	c     *Counterexample
}

func (s *search) counterexample(f failure) *Counterexample {
	r := &reader{s.encoding, s.model, map[uint64]*Object{}, &Counterexample{Kind: f.kind, At: f.at, Why: f.why}}
	for i, p := range s.funcs[Source].Params() {
		scalars := each(s.arguments[i], r.scalar)
		for j := range scalars {
			if s.model.Holds(s.isUndef(p, j)) {
				scalars[j] = Scalar{Bits: new(big.Int), Undef: true}
			}
		}
		r.c.Arguments = append(r.c.Arguments, scalars)
	}
	for _, o := range s.all {
		if o.kind == Global && s.seesAddresses {
			r.object(o.id)
		}
	}
	reads := s.sortedReads()
	for _, cell := range r.cells(reads, func(m *memory) bool { return m.kind == initial }) {
		if cell.In.Kind != Heap && (cell.In.Kind != Stack || isParameter(cell.In.Made[Source])) {
			cell.In.Contents = append(cell.In.Contents, cell)
		}
	}
	for side, run := range s.runs {
		r.c.Runs[side] = r.trace(run, reads)
		for _, c := range run.catches {
			if s.model.Holds(c.when) {
				r.c.Thrown = c.info
			}
		}
	}
	return r.c
}

func isParameter(v ir.Value) bool {
	_, ok := v.(*ir.Param)
	return ok
}

func (r *reader) object(id uint64) *Object {
	if id == 0 || r.found[id] != nil {
		return r.found[id]
	}
	block := r.Uint(blockWidth, id)
	o := &Object{Size: r.model.Uint(r.sizeOf(block)), ReadOnly: r.model.Holds(r.isReadOnly(block)), OnHeap: r.model.Holds(r.isOnHeap(block))}
	o.block = id
	if known := r.byID[id]; known != nil {
		o.Kind = known.kind
		o.Made = known.made
	}
	r.found[id] = o
	r.c.Objects = append(r.c.Objects, o)
	return o
}

// pointer returns an address as an offset into a block.
func (r *reader) pointer(block uint64, address *big.Int) Scalar {
	o := r.object(block)
	if o == nil {
		return Scalar{Bits: address}
	}
	offset := r.Sub(r.Const(r.pointerWidth, address), r.Const(r.pointerWidth, r.model.Value(r.baseOf(r.Uint(blockWidth, block)))))
	return Scalar{Bits: smt.Signed(offset.Const(), r.pointerWidth), Object: o}
}

func (r *reader) scalar(l lane) Scalar {
	switch {
	case r.model.Holds(l.poison):
		return Scalar{Bits: new(big.Int), Poison: true}
	case l.provenance != nil:
		return r.pointer(r.model.Uint(r.blockOf(l.provenance)), r.model.Value(l.bits))
	}
	return Scalar{Bits: r.model.Value(l.bits)}
}

// cells returns what the model has in some memories, wherever they were read.
func (r *reader) cells(reads []reading, wanted func(*memory) bool) []Cell {
	var numbers, pointers []Cell
	seen := map[string]bool{}
	for _, read := range reads {
		if !wanted(read.memory) || r.model.Uint(read.block) == 0 {
			continue
		}
		c := r.reads[read]
		id := r.model.Uint(read.block)
		size := r.model.Uint(r.sizeOf(r.Uint(blockWidth, id)))
		start := r.model.Uint(read.offset)
		if start >= size || size-start < uint64(read.size) {
			continue
		}
		add := func(cells *[]Cell, offset uint64, size int, s Scalar) {
			isNew := false
			for i := range uint64(size) {
				key := fmt.Sprint(id, offset+i, s.Object != nil)
				isNew = isNew || !seen[key]
				seen[key] = true
			}
			if isNew {
				*cells = append(*cells, Cell{r.object(id), offset, size, s})
			}
		}
		step := 1 << trailingZeros(uint64(read.size|8))
		if r.model.Holds(r.Or(r.IsNonZero(c.poison), r.IsNonZero(c.uninit))) && !r.model.Holds(r.Eq(c.poison, r.Int(read.size, -1))) {
			step = 1
		}
		for i := 0; i < read.size; i += step {
			part := r.slice(c, i, step)
			if !r.model.Holds(part.uninit) {
				add(&numbers, start+uint64(i), step, Scalar{Bits: r.model.Value(r.inMemoryOrder(part.bits)), Poison: r.model.Holds(part.poison)})
			}
		}
		block := r.model.Uint(c.provenance) & (1<<blockWidth - 1)
		holdsPointer := 8*read.size == r.pointerWidth && block != 0 && block != 1<<blockWidth-1 && !r.model.Holds(r.IsNonZero(c.poison))
		if holdsPointer && r.model.Uint(r.baseOf(r.Uint(blockWidth, block))) != 0 {
			s := r.pointer(block, r.model.Value(r.inMemoryOrder(c.bits)))
			if s.Bits.IsUint64() && s.Bits.Uint64() <= s.Object.Size {
				add(&pointers, start, read.size, s)
			}
		}
	}
	return append(numbers, pointers...)
}

func (r *reader) trace(run *run, reads []reading) (t Trace) {
	for _, p := range run.picks {
		if r.model.Holds(p.when) && (p.operand == nil || r.model.LeadsToUndef(p.operand)) {
			t.Choices = append(t.Choices, Choice{p.at, p.kind, sem.FromBig(p.bits.Width(), r.model.Value(p.bits))})
		}
	}
	for _, v := range slices.Concat(run.events, run.pureCalls) {
		if !r.model.Holds(v.reach) {
			continue
		}
		call := Call{At: v.at, Result: each(v.result, r.scalar), Halts: r.model.Holds(v.halts), Unwinds: r.model.Holds(v.unwinds)}
		for _, l := range slices.Concat(v.args...) {
			if l.provenance != nil {
				call.Pointers = append(call.Pointers, r.scalar(l))
			}
		}
		if v.calleeBlock != nil {
			call.Callee = r.object(r.model.Uint(v.calleeBlock))
		}
		if v.after != v.memory {
			// Each version reads only some of what the call leaves, and both must be told all of that.
			isThisCall := func(m *memory) bool {
				return m.kind == clobbered && r.model.Uint(m.call.number) == r.model.Uint(v.count)
			}
			written := slices.DeleteFunc(slices.Clone(reads), func(read reading) bool { return !isThisCall(read.memory) || !r.isWritten(read) })
			call.Writes = r.cells(written, isThisCall)
		}
		t.Calls = append(t.Calls, call)
	}
	if len(run.returns) > 0 {
		t.Result = each(r.returned(run.returns).result, r.scalar)
	}
	return t
}

// isWritten reports whether a call changes some of the bytes that were read after it.
func (r *reader) isWritten(read reading) bool {
	if !r.model.Holds(read.memory.call.reaches(r.encoding, read.block)) {
		return false
	}
	now := r.reads[read]
	old := r.read(read.memory.previous, read.place, read.size, read.align)
	fresh := read.memory.call.written(r.encoding, read.place, read.size)
	isFresh := r.model.Holds(r.And(r.Eq(now.bits, fresh.bits), r.Not(r.IsNonZero(now.uninit))))
	return isFresh || r.model.Holds(r.Any(r.Ne(now.bits, old.bits), r.Ne(now.poison, old.poison), r.Ne(now.uninit, old.uninit)))
}
