package prove

import (
	"fmt"
	"slices"

	"irlab/internal/ir"
)

// A pointer is an address with a provenance. The provenance is the number of the block of memory
// that the pointer may be used in and, above that, the parameter that it is based on, counted from 1.
const (
	blockWidth      = 16
	provenanceWidth = blockWidth + 8
)

// The numbers of the blocks. Block 0 is where null points. Those below firstPublic were there before
// the call: the globals, and any others that the inputs need. A public block is one of the function's
// own whose address has escaped, and a private one is known to no other code.
const (
	outerWidth   = 12
	firstPublic  = 1 << outerWidth
	firstPrivate = 2 * firstPublic
	// exposed is the provenance of the bytes of an integer. Read as a pointer, they point into
	// whatever is at their address.
	exposed = 1<<provenanceWidth - 1
)

// An ObjectKind says where a block of memory comes from.
type ObjectKind uint8

// The kinds of object.
const (
	Outer     ObjectKind = iota // memory of the caller's
	Global                      // a variable or a function
	Stack                       // an alloca, or the copy of a byval argument
	Heap                        // what the function itself gets from malloc
	Exclusive                   // what a noalias parameter points to
)

// An object is a block that the code names or makes.
type object struct {
	id       uint64
	kind     ObjectKind
	made     [2]ir.Value // in each version that has it: a global, a parameter or an instruction
	size     uint64
	isSized  bool // otherwise the size is dynamic, or at least size
	dynamic  term // the size, if it is known but is no constant
	align    uint64
	readOnly bool
	marked   bool // it has lifetime markers, or belongs to a callee
	merges   bool // it may have the address of another
	contents []chunk
}

func (o *object) isPublic() bool { return o.id < firstPrivate }

func (o *object) isShared() bool { return o.made[Source] != nil && o.made[Target] != nil }

// objects is what an encoding knows about blocks.
type objects struct {
	all                []*object
	byID               map[uint64]*object
	globals            map[string]*object
	next               [3]uint64            // how many there are of globals, public blocks and private blocks
	fixed              map[ir.Value]*object // in a proof by induction, what each alloca or malloc makes
	properties         map[string]map[term]term
	unknown            []term           // the blocks that are not constants
	separated, bounded map[[3]term]bool // the axioms that have been added
}

func (e *encoding) newObject(o object, class int) *object {
	e.next[class]++
	if e.next[class] >= firstPublic/2 {
		refuse("it has too many objects")
	}
	o.id = uint64(class)*firstPublic + e.next[class]
	e.all = append(e.all, &o)
	e.byID[o.id] = &o
	return &o
}

// global returns the object of a variable or function, which both versions must define alike.
func (r *run) global(g ir.GlobalValue) *object {
	ref := ir.Ref(g)
	if o := r.globals[ref]; o != nil {
		return o
	}
	o := object{kind: Global, align: 1, isSized: true, readOnly: true}
	for side := range o.made {
		if own := r.symbol(Side(side), g); own != nil {
			o.made[side] = own
		}
	}
	if o.isShared() && !r.sameDefinition(o.made[Source], o.made[Target]) {
		refuse("the two versions define %s differently", ref)
	}
	if g.Link().Keywords.Has("extern_weak") || g.Link().AddrSpace != 0 {
		refuse("the address of %s is not modelled", ref)
	}
	if v, ok := g.(*ir.Global); ok {
		if v.Kind != ir.Variable {
			refuse("aliases such as %s are not modelled", ref)
		}
		o.size = r.layout.Size(v.ValueType)
		r.checkSize(o.size)
		// The definition that the linker finds may be larger than a declaration says.
		o.isSized = v.ValueType.IsSized() && !v.IsInterposable() && !v.IsDeclaration()
		o.readOnly = v.Constant
		o.merges = v.Constant && (v.Keywords.Has("unnamed_addr") || v.Keywords.Has("local_unnamed_addr"))
		o.align = r.globalAlignment(o.made)
	}
	r.globals[ref] = r.newObject(o, 0)
	return r.globals[ref]
}

func (e *encoding) checkSize(size uint64) {
	if size >= 1<<min(e.pointerWidth-2, 48) {
		refuse("an object of %d bytes is not modelled", size)
	}
}

// globalAlignment is the target's, which may be more than the source asks for.
func (e *encoding) globalAlignment(versions [2]ir.Value) (align uint64) {
	for _, version := range versions {
		g, ok := version.(*ir.Global)
		if !ok {
			continue
		}
		own := g.Align
		if own == 0 {
			own = max(e.layout.Align(g.ValueType), 1)
		}
		if own < align {
			refuse("%s has lost its alignment", ir.Ref(g))
		}
		align = own
	}
	return align
}

func (e *encoding) sameDefinition(source, target ir.Value) bool {
	g, isVariable := source.(*ir.Global)
	other, otherIsVariable := target.(*ir.Global)
	if !isVariable || !otherIsVariable {
		return isVariable == otherIsVariable
	}
	return SameVariable(g, other, e.layout)
}

// allocate returns the object that an instruction or a parameter makes. The target's is the same as
// one of the source's where it can be, since the source is free to put its own at the same address.
func (r *run) allocate(made ir.Value, kind ObjectKind, size term, align uint64) *object {
	o := object{kind: kind, align: max(align, 1)}
	if size != nil && size.Const() != nil {
		o.size = size.Const().Uint64()
		r.checkSize(o.size)
		o.isSized = true
	} else {
		o.dynamic = size
	}
	escapes := r.escapes(made)
	in, isInstr := made.(*ir.Instr)
	o.marked = kind == Stack && isInstr && (hasLifetime(in) || in.Func() != r.f || len(r.callers) > 0)
	if twin := r.twinOf(made, &o, escapes); twin != nil {
		twin.made[Target] = made
		twin.marked = twin.marked || o.marked
		r.assume(r.isAligned(r.baseOf(r.blockNumber(twin)), o.align))
		return twin
	}
	o.made[r.side] = made
	if escapes {
		return r.newObject(o, 1)
	}
	return r.newObject(o, 2)
}

func (r *run) twinOf(made ir.Value, o *object, escapes bool) *object {
	if r.side == Source {
		return nil
	}
	name := made.(ir.Named).Name()
	var first *object
	for _, other := range r.all {
		fits := other.kind == o.kind && other.made[Target] == nil && other.size == o.size && other.dynamic == o.dynamic &&
			other.isSized == o.isSized && other.align <= o.align && (other.isPublic() || !escapes)
		if !fits {
			continue
		}
		theirs := other.made[Source].(ir.Local)
		if name != "" && theirs.Name() == name {
			return other
		}
		// One that has a namesake in the target is kept for that.
		isKept := theirs.Name() != "" && theirs.Func() == r.funcs[Source] && isAllocation(r.f.Lookup(theirs.Name()))
		if !isKept && (first == nil || first.isPublic() != escapes && other.isPublic() == escapes) {
			first = other
		}
	}
	return first
}

func isAllocation(v ir.Local) bool {
	in, ok := v.(*ir.Instr)
	return ok && (in.Op == ir.OpAlloca || allocatorOf(in) != "")
}

func hasLifetime(alloca *ir.Instr) bool {
	return slices.ContainsFunc(alloca.Uses(), func(u ir.Use) bool {
		return u.User.CallsIntrinsic("llvm.lifetime.start") || u.User.CallsIntrinsic("llvm.lifetime.end")
	})
}

func (e *encoding) blockNumber(o *object) term { return e.Uint(blockWidth, o.id) }

func (e *encoding) pointerTo(o *object) lane {
	return lane{e.baseOf(e.blockNumber(o)), e.False, e.Uint(provenanceWidth, o.id)}
}

// isOneOf returns the condition that a block is one of the objects that pass a test.
func (e *encoding) isOneOf(block term, test func(*object) bool) term {
	if n := block.Const(); n != nil {
		return e.Bool(e.byID[n.Uint64()] != nil && test(e.byID[n.Uint64()]))
	}
	some := e.False
	for _, o := range e.all {
		if test(o) {
			some = e.Or(some, e.Eq(block, e.blockNumber(o)))
		}
	}
	return some
}

// memoised applies f to each branch of t, once in the whole encoding.
func (e *encoding) memoised(name string, t term, f func(term) term) term {
	if e.properties[name] == nil {
		e.properties[name] = map[term]term{}
	}
	return branchwise(e.Builder, t, e.properties[name], f)
}

func (e *encoding) blockOf(provenance term) term {
	return e.memoised("block", provenance, func(t term) term { return e.Extract(t, 0, blockWidth) })
}

func (e *encoding) parameterOf(provenance term) term {
	return e.memoised("parameter", provenance, func(t term) term { return e.Extract(t, blockWidth, provenanceWidth-blockWidth) })
}

// property looks something up about a block. For a block that is not a known object it is a
// function, which link ties to the known objects.
func (e *encoding) property(name string, width int, block term, known func(*object) term) term {
	return e.memoised(name, block, func(block term) term {
		if n := block.Const(); n != nil && e.byID[n.Uint64()] != nil {
			return known(e.byID[n.Uint64()])
		}
		if !slices.Contains(e.unknown, block) {
			e.unknown = append(e.unknown, block)
		}
		return e.unknownProperty(name, width, block)
	})
}

// unknownProperty is the function for a property. A solver tries zeros first, so each base and
// size is a free value xor a likely one. Most axioms about blocks then hold with no search.
func (e *encoding) unknownProperty(name string, width int, block term) term {
	free := e.function(name, width, block)
	switch name {
	case "base":
		return e.Xor(free, e.likelyBase(block))
	case "size":
		return e.Xor(free, e.bytes(likelySize))
	}
	return free
}

const likelySize = 64

// likelyBase returns an address for a block that is far from every other's.
func (e *encoding) likelyBase(block term) term {
	low := e.likelyGap()
	return e.Concat(e.Trunc(e.ZExt(block, e.pointerWidth), e.pointerWidth-low), e.Uint(low, 0))
}

// likelyGap is the logarithm of the distance between two likely bases.
func (e *encoding) likelyGap() int {
	if e.pointerWidth == 32 {
		return 17
	}
	return 32
}

func (e *encoding) baseOf(block term) term {
	return e.property("base", e.pointerWidth, block, func(o *object) term {
		if o.id == 0 {
			return e.Uint(e.pointerWidth, 0)
		}
		low := min(trailingZeros(o.align), e.pointerWidth-1)
		base := e.Var(fmt.Sprint("address of block ", o.id), e.pointerWidth-low)
		base = e.Xor(base, e.Extract(e.likelyBase(e.blockNumber(o)), low, base.Width()))
		if low > 0 {
			base = e.Concat(base, e.Uint(low, 0))
		}
		return base
	})
}

func (e *encoding) sizeOf(block term) term {
	return e.property("size", e.pointerWidth, block, func(o *object) term {
		switch {
		case o.isSized:
			return e.Uint(e.pointerWidth, o.size)
		case o.dynamic != nil:
			return o.dynamic
		}
		return e.Xor(e.Var(fmt.Sprint("size of block ", o.id), e.pointerWidth), e.bytes(likelySize))
	})
}

func (e *encoding) isReadOnly(block term) term {
	return e.property("read-only", 1, block, func(o *object) term {
		if o.kind == Exclusive {
			return e.Var(fmt.Sprint("read-only block ", o.id), 1)
		}
		return e.Bool(o.readOnly)
	})
}

// isOnHeap reports whether free may be given a block.
func (e *encoding) isOnHeap(block term) term {
	return e.property("heap", 1, block, func(o *object) term {
		if o.kind == Exclusive {
			return e.Var(fmt.Sprint("heap block ", o.id), 1)
		}
		return e.Bool(o.kind == Heap)
	})
}

// link adds the axioms about blocks, once both versions have been run.
func (e *encoding) link() {
	hasUnknown := len(e.unknown) > 0
	for _, o := range e.all {
		block := e.blockNumber(o)
		base, size := e.baseOf(block), e.sizeOf(block)
		switch {
		case o.id == 0:
		case o.kind == Exclusive:
			e.assume(e.isPlaced(base, size, e.Not(e.IsNonZero(size))))
		case o.dynamic != nil:
			// The size may depend on a choice, so nothing may be assumed of it.
			e.assume(e.And(e.IsNonZero(base), e.Not(e.isHuge(base))))
		default:
			e.assume(e.And(e.isPlaced(base, size, e.False), e.Ule(e.Uint(e.pointerWidth, o.size), size)))
		}
		if hasUnknown && o.isPublic() && o.dynamic == nil {
			e.assume(e.All(
				e.Eq(e.unknownProperty("base", e.pointerWidth, block), base), e.Eq(e.unknownProperty("size", e.pointerWidth, block), size),
				e.Eq(e.function("read-only", 1, block), e.isReadOnly(block)), e.Eq(e.function("heap", 1, block), e.isOnHeap(block))))
		}
	}
	for _, block := range e.unknown {
		e.assume(e.isPlaced(e.baseOf(block), e.sizeOf(block), e.Not(e.IsNonZero(block))))
	}
}

// isHuge returns the condition that a size or an offset is half of the address space or more.
func (e *encoding) isHuge(n term) term { return e.Extract(n, n.Width()-1, 1) }

// isPossibleSize holds of the size of every object: below 2^62 bytes, or 2^31 where pointers have 32 bits.
func (e *encoding) isPossibleSize(n term) term {
	bits := min(e.pointerWidth-1, 62)
	return e.Not(e.IsNonZero(e.Extract(n, bits, e.pointerWidth-bits)))
}

// isPlaced says what is true of every object: it is not at null, and does not wrap around.
func (e *encoding) isPlaced(base, size, mayBeNull term) term {
	return e.All(e.Or(mayBeNull, e.IsNonZero(base)), e.isPossibleSize(size), e.Ule(base, e.Add(base, size)))
}

func (e *encoding) isAligned(address term, align uint64) term {
	if align <= 1 {
		return e.True
	}
	return e.Not(e.IsNonZero(e.Trunc(address, min(trailingZeros(align), address.Width()))))
}

// separate adds the axiom that two live objects do not overlap. It is needed only where addresses are compared.
func (r *run) separate(p, q term) {
	x, y := r.blockOf(p), r.blockOf(q)
	if x == y || x.IsZero() || y.IsZero() {
		return
	}
	r.claimApart(x, y)
	key := [3]term{x, y, r.reach}
	if r.separated[key] {
		return
	}
	r.separated[key] = true
	isSolid := func(block term) term {
		return r.All(r.isAlive(r.memory, block), r.IsNonZero(r.sizeOf(block)), r.Not(r.isOneOf(block, func(o *object) bool { return o.dynamic != nil })))
	}
	// A noalias parameter has a block to itself only so that its accesses are apart. It may really be inside another.
	mayShare := func(o *object) bool { return o.kind == Exclusive || o.merges }
	isOwn := func(o *object) bool { return o.kind == Stack || o.kind == Heap }
	apart := r.Or(r.Not(r.Or(r.isOneOf(x, mayShare), r.isOneOf(y, mayShare))), r.Or(r.isOneOf(x, isOwn), r.isOneOf(y, isOwn)))
	endsBefore := func(x, y term) term { return r.Ule(r.Add(r.baseOf(x), r.sizeOf(x)), r.baseOf(y)) }
	r.assume(r.Implies(r.All(r.reach, r.Ne(x, y), isSolid(x), isSolid(y), apart), r.Or(endsBefore(x, y), endsBefore(y, x))))
}

// claimApart deals with a comparison in which one object may have taken the place of the other, which
// has ended. An object has one address in both versions, so the target would gain from the source's axiom.
func (r *run) claimApart(x, y term) {
	if x.ID() > y.ID() {
		x, y = y, x
	}
	bothLive := r.And(r.isAlive(r.memory, x), r.isAlive(r.memory, y))
	isLate := func(o *object) bool { return o.kind == Heap || o.marked }
	mayShare := r.All(r.Ne(x, y), r.IsNonZero(x), r.IsNonZero(y), r.Not(bothLive), r.Or(r.isOneOf(x, isLate), r.isOneOf(y, isLate)))
	if mayShare != r.False {
		r.claimIf(mayShare, "a comparison with a pointer to an object that has ended", []term{x, y})
	}
}

// outsideProvenance returns the provenance of a pointer that other code has made. Once the function
// has started, that may be based on a parameter or a block of its own that has escaped.
func (e *encoding) outsideProvenance(name string, started bool, args ...term) term {
	if !started {
		return e.ZExt(e.function(name+" block", outerWidth, args...), provenanceWidth)
	}
	parameter := e.Uint(provenanceWidth-blockWidth, 0)
	for _, n := range e.captured {
		isThis := e.function(fmt.Sprint(name, " is based on ", n), 1, args...)
		parameter = e.Ite(isThis, e.Uint(parameter.Width(), n), parameter)
	}
	return e.Concat(parameter, e.ZExt(e.function(name+" block", outerWidth+1, args...), blockWidth))
}

// ownerOf returns the provenance of a pointer that is made from an integer. The proof must hold
// whichever exposed object is at that address.
func (e *encoding) ownerOf(address term) term {
	if address.IsZero() {
		return e.Uint(provenanceWidth, 0)
	}
	e.inexact = true
	return e.outsideProvenance("owner", true, address)
}
