package prove

import (
	"fmt"
	"iter"
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// This file has loads and stores: when they are allowed, and how values lie in bytes.

func (e *encoding) placeOf(pointer lane) place {
	block := e.blockOf(pointer.provenance)
	return place{block, e.Distance(e.baseOf(block), pointer.bits)}
}

func (e *encoding) addressOf(at place) term { return e.Add(e.baseOf(at.block), at.offset) }

// placed takes the bits of a pointer about which nothing is known for its offset, and gives it the
// address to match. That leaves it as free as it was, and spares the solver a subtraction at each access.
func (e *encoding) placed(pointer lane) lane {
	pointer.bits = e.addressOf(place{e.blockOf(pointer.provenance), pointer.bits})
	return pointer
}

func (e *encoding) bytes(n uint64) term { return e.Uint(e.pointerWidth, n) }

// isInside returns the condition that some bytes lie within their block.
func (e *encoding) isInside(at place, size term) term {
	base, whole := e.baseOf(at.block), e.sizeOf(at.block)
	offset := at.offset
	if whole.Const() != nil && size.Const() != nil {
		return e.And(e.Ule(size, whole), e.isAtMost(offset, e.Sub(whole, size), base, whole))
	}
	return e.And(e.isAtMost(offset, whole, base, whole), e.Ule(size, e.Sub(whole, offset)))
}

// isAtMost returns the condition that an offset into an object is at most a limit, which is within the object.
//
// A SAT solver is slow to see that what is before a pointer and what is after it add up to the
// object. So the condition says that neither is negative, which needs no such sum, and what does
// follow from the sum is added as an axiom.
func (e *encoding) isAtMost(offset, limit, base, size term) term {
	isDynamic := func(o *object) bool {
		return o.dynamic != nil && (o.dynamic == size || size.Const() == nil && !e.isPlainSize(size))
	}
	if offset.Const() != nil && limit.Const() != nil || slices.ContainsFunc(e.all, isDynamic) {
		return e.Ule(offset, limit)
	}
	left := e.Sub(limit, offset)
	isWithin := e.Ule(offset, limit)
	if limit.Const() == nil {
		isWithin = e.Not(e.Or(e.isHuge(offset), e.isHuge(left)))
	}
	if key := [3]term{offset, limit, base}; !e.bounded[key] && (limit == size || e.Ule(limit, size) == e.True) {
		e.bounded[key] = true
		address := e.Add(base, offset)
		e.assume(e.Implies(isWithin, e.All(e.isPossibleSize(offset), e.isPossibleSize(left), e.Ule(base, address), e.Ule(address, e.Add(base, size)))))
	}
	return isWithin
}

// isPlainSize reports whether a size is that of one block, and not a choice among several.
func (e *encoding) isPlainSize(size term) bool {
	condition, _, _ := size.Branches()
	return condition == nil
}

// access records the undefined behaviour of reading or writing through a pointer. It returns the
// condition that a read finds a stack object outside its lifetime, which gives poison.
func (r *run) access(pointer lane, size term, align uint64, mode analysis.Mode) (isDead term) {
	at := r.placeOf(pointer)
	touches := r.IsNonZero(size)
	r.undefinedIf(r.And(touches, r.Not(r.isAligned(pointer.bits, align))), fmt.Sprintf("the address is not a multiple of %d, as align promises", align))
	r.undefinedIf(r.And(touches, r.Not(r.isInside(at, size))), "the access is outside its object")
	isDead = r.And(touches, r.Not(r.isAlive(r.memory, at.block)))
	if mode&analysis.Writes != 0 {
		r.undefinedIf(isDead, "the object is not alive")
		r.undefinedIf(r.And(touches, r.isReadOnly(at.block)), "the object is read-only")
	} else {
		r.undefinedIf(r.And(isDead, r.isOnHeap(at.block)), "the object has been freed")
		isDead = r.And(isDead, r.isOneOf(at.block, func(o *object) bool { return o.marked }))
	}
	r.touch(pointer, touches, mode, true)
	return isDead
}

func (r *run) alignOf(in *ir.Instr) uint64 {
	if in.Align != 0 {
		return in.Align
	}
	return r.layout.Align(in.AccessType())
}

// A field is a part of a value that is loaded or stored in one piece: a scalar, or a vector whose
// lanes are not whole bytes.
type field struct {
	typ    *ir.Type
	offset int
}

func (e *encoding) fields(t *ir.Type) iter.Seq[field] {
	var walk func(t *ir.Type, offset int, yield func(field) bool) bool
	walk = func(t *ir.Type, offset int, yield func(field) bool) bool {
		if !t.IsAggregate() && (!t.IsVector() || e.width(t.Elem)%8 != 0) {
			return yield(field{t, offset})
		}
		for i := range t.Count() {
			if !walk(t.Member(i), offset+e.memberOffset(t, i), yield) {
				return false
			}
		}
		return true
	}
	return func(yield func(field) bool) { walk(t, 0, yield) }
}

func (e *encoding) memberOffset(t *ir.Type, i uint64) int {
	switch t.Kind {
	case ir.StructKind:
		return int(e.layout.Struct(t).Offsets[i])
	case ir.VectorKind:
		return int(i) * e.width(t.Elem) / 8
	}
	return int(i * e.layout.Size(t.Elem))
}

func alignAt(align uint64, offset int) uint64 { return 1 << trailingZeros(align|uint64(offset)) }

// inMemoryOrder turns a number into its bytes, or back.
func (e *encoding) inMemoryOrder(bits term) term {
	if !e.layout.BigEndian {
		return bits
	}
	swapped := e.Extract(bits, 0, 8)
	for low := 8; low < bits.Width(); low += 8 {
		swapped = e.Concat(swapped, e.Extract(bits, low, 8))
	}
	return swapped
}

// encode returns the bytes of one field.
func (r *run) encode(t *ir.Type, v value) chunk {
	size := int(r.layout.StoreSize(t))
	l := v[0]
	if t.IsVector() {
		// Poison is kept by the byte, so that of one such lane would spread to its neighbours.
		someIsPoison := r.Any(each(v, func(l lane) term { return l.poison })...)
		r.giveUpIf(r.And(someIsPoison, r.Not(r.All(each(v, func(l lane) term { return l.poison })...))), "poison in part of a byte is not modelled")
		l = r.compute(sem.New("bitcast", ir.Int(r.width(t)), t), []value{v})[0]
	}
	if l.bits.IsUndef() && l.poison == r.False {
		return r.uninitialised(size)
	}
	if spare := 8*size - l.bits.Width(); spare > 0 {
		l.bits = r.Concat(r.choose("padding", spare, false).variable, l.bits)
	}
	c := r.plain(r.inMemoryOrder(l.bits))
	c.poison = r.SExt(l.poison, size)
	if l.provenance != nil {
		c.provenance = l.provenance
	}
	return c
}

// decode returns the value of one field.
func (r *run) decode(t *ir.Type, c chunk) value {
	bits := c.bits
	if !c.uninit.IsZero() {
		anything := r.choose(fmt.Sprint("uninitialised ", c.uninit.ID()), bits.Width(), true).variable
		bits = r.joined(c.size(), 1, func(i int) chunk {
			return r.plain(r.Ite(r.Extract(c.uninit, i, 1), r.Extract(anything, 8*i, 8), r.Extract(c.bits, 8*i, 8)))
		}).bits
	}
	l := lane{bits: r.Extract(r.inMemoryOrder(bits), 0, r.width(t)), poison: r.IsNonZero(c.poison)}
	switch {
	case t.IsVector():
		return r.compute(sem.New("bitcast", t, ir.Int(r.width(t))), []value{{l}})
	case t.IsPtr():
		isInteger := r.isInteger(c)
		l.provenance = c.provenance
		if isInteger != r.False {
			l.provenance = r.Ite(isInteger, r.ownerOf(l.bits), c.provenance)
		}
	}
	return value{l}
}

// peek returns the value at a place, whether or not a load from there is allowed.
func (r *run) peek(m *memory, at place, t *ir.Type, align uint64) value {
	r.scalars(t)
	var v value
	for f := range r.fields(t) {
		c := r.fetch(m, r.plus(at, f.offset), int(r.layout.StoreSize(f.typ)), alignAt(align, f.offset))
		v = append(v, r.decode(f.typ, c)...)
	}
	return v
}

func (r *run) load(in *ir.Instr, address value) value {
	t := in.Type()
	pointer := r.decisive(address, "the address")
	size := r.layout.StoreSize(t)
	isDead := r.access(pointer, r.bytes(size), r.alignOf(in), analysis.Reads)
	r.noteMetadata(in, pointer, size)
	if t.IsInt() && t.Bits%8 != 0 {
		// What such a load gives is defined only if a store of the same type came before.
		r.claim("a load of "+t.String(), []term{pointer.bits})
		isOther := func(stored *ir.Type) bool { return stored != t && t.Bits > 8 }
		r.doubtIf(r.Bool(slices.ContainsFunc(r.oddStores, isOther)), "it may load as "+t.String()+" what it stored as another type")
	}
	v := r.peek(r.memory, r.placeOf(pointer), t, r.alignOf(in))
	for i := range v {
		v[i].poison = r.Or(v[i].poison, isDead)
	}
	return r.hold(sem.ResultPromise(in), t, v)
}

func (r *run) store(in *ir.Instr, v, address value) {
	t := in.AccessType()
	pointer := r.decisive(address, "the address")
	size := r.layout.StoreSize(t)
	r.access(pointer, r.bytes(size), r.alignOf(in), analysis.Writes)
	r.noteMetadata(in, pointer, size)
	at := r.placeOf(pointer)
	for _, l := range v {
		r.captureByStore(l, at.block)
	}
	if t.IsInt() && t.Bits%8 != 0 {
		r.claim("a load of "+t.String(), []term{pointer.bits})
	}
	if !t.IsAggregate() && r.width(t)%8 != 0 {
		r.oddStores = append(r.oddStores, t)
	}
	if r.side == Source {
		r.assumeWhole(at, t)
	}
	r.put(at, t, v, r.alignOf(in))
}

// assumeWhole assumes that a scalar which the source overwrites was not partly poison when the run
// began. LLVM assumes so too, whenever it loads a cell before a loop and stores it back afterwards.
func (r *run) assumeWhole(at place, t *ir.Type) {
	start := r.memory
	for start.previous != nil {
		start = start.previous
	}
	r.assumed = r.And(r.assumed, r.isWhole(start, at, t))
}

// assumeLeftWhole also assumes that no call so far has made it partly poison.
func (r *run) assumeLeftWhole(at place, t *ir.Type) {
	r.assumeWhole(at, t)
	for _, v := range r.events {
		r.assumed = r.And(r.assumed, r.Implies(r.isWhole(v.memory, at, t), r.isWhole(v.after, at, t)))
	}
}

// isWhole returns the condition that all the bytes of a scalar are poison, or none is.
func (e *encoding) isWhole(m *memory, at place, t *ir.Type) term {
	size := int(e.layout.StoreSize(t))
	if sem.NumScalars(t) != 1 || size == 1 {
		return e.True
	}
	poison := e.read(m, at, size, 1).poison
	return e.Or(e.Eq(poison, e.Uint(size, 0)), e.Eq(poison, e.Int(size, -1)))
}

// put writes a value at a place, whether or not a store is allowed there.
func (r *run) put(at place, t *ir.Type, v value, align uint64) {
	r.scalars(t)
	// Undef in two places is two sets, so a variable is stored only once under its own name.
	v = r.rename(v, "store", func(key string, old term) term {
		if r.stored[old] {
			old = r.choose(key, old.Width(), true).variable
		}
		r.stored[old] = true
		return old
	})
	end := 0
	write := func(offset int, c chunk) {
		r.memory = r.after(change{kind: stored, previous: r.memory, at: r.plus(at, offset), data: c, align: alignAt(align, offset)})
		end = offset + c.size()
	}
	for f := range r.fields(t) {
		if f.offset > end {
			write(end, r.uninitialised(f.offset-end))
		}
		n := sem.NumScalars(f.typ)
		write(f.offset, r.encode(f.typ, v[:n]))
		v = v[n:]
	}
	if size := int(r.layout.StoreSize(t)); size > end {
		write(end, r.uninitialised(size-end))
	}
}

// Limits on the constants whose contents are modelled, in bytes.
const (
	mostConstant = 1 << 14
	mostTable    = 1 << 10 // when the offset is not known
)

// fetch is read, for a place that may be in a constant.
func (e *encoding) fetch(m *memory, at place, size int, align uint64) chunk {
	result := func() chunk { return e.read(m, at, size, align) }
	for _, o := range e.namedIn(at.block) {
		if !o.readOnly || o.kind != Global {
			continue
		}
		contents := e.contentsOf(o)
		if contents == nil || at.offset.Const() == nil && len(contents) > mostTable {
			e.inexact = true
			continue
		}
		otherwise := result
		result = func() chunk {
			inTable := func() chunk { return e.lookUp(contents, at.offset, size, int(min(align, o.align))) }
			return e.chunkIf(e.Eq(at.block, e.blockNumber(o)), inTable, otherwise)
		}
	}
	return result()
}

// namedIn returns the objects that are among the branches of a block.
func (e *encoding) namedIn(block term) (named []*object) {
	branchwise(e.Builder, block, map[term]term{}, func(t term) term {
		if n := t.Const(); n != nil && e.byID[n.Uint64()] != nil {
			named = append(named, e.byID[n.Uint64()])
		}
		return e.False
	})
	return named
}

func (e *encoding) lookUp(contents []chunk, offset term, size, step int) chunk {
	at := func(start int) chunk { return e.joined(size, 1, func(i int) chunk { return contents[start+i] }) }
	result := e.plain(e.Uint(8*size, 0)) // outside the constant, where a load is undefined
	if n := offset.Const(); n != nil {
		if n.IsUint64() && n.Uint64() < uint64(len(contents)) && int(n.Uint64())+size <= len(contents) {
			return at(int(n.Uint64()))
		}
		return result
	}
	for start := 0; start+size <= len(contents); start += step {
		result = e.chunkIf(e.Eq(offset, e.bytes(uint64(start))), given(at(start)), given(result))
	}
	return result
}

// contentsOf returns each byte of a constant global, or nil if they are not known.
func (e *encoding) contentsOf(o *object) []chunk {
	side := Source
	if o.made[side] == nil {
		side = Target
	}
	g, ok := o.made[side].(*ir.Global)
	if o.contents != nil || !ok || g.Init == nil || !o.isSized || o.size > mostConstant || g.Keywords.Has("externally_initialized") {
		return o.contents
	}
	contents := make([]chunk, o.size)
	for i := range contents {
		contents[i] = e.uninitialised(1)
	}
	r := e.runs[side]
	var lay func(v ir.Value, offset int)
	lay = func(v ir.Value, offset int) {
		t := v.Type()
		c, _ := v.(*ir.Const)
		switch {
		case c != nil && c.Kind == ir.ConstZero:
			for i := range int(e.layout.StoreSize(t)) {
				contents[offset+i] = e.plain(e.Uint(8, 0))
			}
		case c != nil && c.Expr == nil && (t.IsAggregate() || t.IsVector() && e.width(t.Elem)%8 == 0):
			for i := range t.Count() {
				lay(c.Member(i), offset+e.memberOffset(t, i))
			}
		case t.IsVector():
			refuse("the contents of %s are not modelled", ir.Ref(g))
		default:
			l := r.constant(v)[0]
			size := int(e.layout.StoreSize(t))
			if !l.bits.IsUndef() {
				l.bits = e.ZExt(l.bits, 8*size)
			}
			whole := r.encode(t, value{l})
			for i := range size {
				contents[offset+i] = e.slice(whole, i, 1)
			}
		}
	}
	lay(g.Init, 0)
	o.contents = contents
	return contents
}
