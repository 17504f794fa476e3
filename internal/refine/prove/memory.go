package prove

import (
	"fmt"
	"math/bits"

	"irlab/internal/refine/smt"
)

// A chunk is the contents of some bytes, with the byte at the lowest address in the lowest bits.
type chunk struct {
	bits           term
	poison, uninit term // one bit for each byte
	provenance     term // of the first byte
}

func (c chunk) size() int { return c.poison.Width() }

func (c chunk) hasUndef() bool {
	return c.bits.HasUndef() || c.poison.HasUndef() || c.uninit.HasUndef() || c.provenance.HasUndef()
}

// A place is a byte of a block, counted from its start.
type place struct{ block, offset term }

// A memory is the whole of memory at one moment, as the last change and the memory before it.
// Reading it walks back through the changes. Equal histories are one memory, whichever version made them.
type memory struct {
	id int
	change
}

// A change has the fields that its kind needs.
type change struct {
	kind     changeKind
	previous *memory
	other    *memory // merged: the memory if the condition is false
	holds    term    // merged, lived: the condition
	at, from place
	data     chunk
	size     term
	align    uint64
	call     *clobber
	header   *headerMemory
}

type changeKind uint8

const (
	initial   changeKind = iota
	merged               // previous if holds, else other
	stored               // data is put at a place
	filled               // size bytes at a place become data, which is one byte
	copied               // size bytes at a place become those at from
	reset                // every byte of a block becomes data
	lived                // a block is alive if holds
	clobbered            // a call has had its way
	atHeader             // any memory that a loop's invariant allows
)

// memories is what an encoding knows about memory.
type memories struct {
	history  map[change]*memory
	reads    map[reading]chunk
	lives    map[*memory]map[term]term
	clobbers map[string]*clobber
	shared   map[*memory]*memory // the answers of sharedPart
	// pinned are the blocks that stay alive throughout, as LLVM takes those of dereferenceable parameters to.
	pinned []term
}

type reading struct {
	memory *memory
	place
	size  int
	align uint64
}

func (e *encoding) after(c change) *memory {
	if e.history[c] == nil {
		e.history[c] = &memory{len(e.history) + 1, c}
	}
	return e.history[c]
}

func (e *encoding) initialMemory() *memory { return e.after(change{kind: initial}) }

func (e *encoding) mergedMemory(c term, x, y *memory) *memory {
	if x == y {
		return x
	}
	return e.after(change{kind: merged, holds: c, previous: x, other: y})
}

// function applies a function about which nothing is known. With no arguments it is a variable.
func (e *encoding) function(name string, width int, args ...term) term {
	if len(args) == 0 {
		return e.Var(name, width)
	}
	return e.Apply(smt.Func{Name: name, Width: width}, args...)
}

func trailingZeros(n uint64) int { return bits.TrailingZeros64(n) }

func (e *encoding) plus(p place, n int) place { return place{p.block, e.Plus(p.offset, int64(n))} }

func (e *encoding) isSamePlace(p, q place) term {
	return e.And(e.Eq(p.block, q.block), e.Eq(p.offset, q.offset))
}

// plain returns the chunk that holds an integer.
func (e *encoding) plain(bits term) chunk {
	none := e.Uint(bits.Width()/8, 0)
	return chunk{bits, none, none, e.Uint(provenanceWidth, exposed)}
}

func (e *encoding) uninitialised(size int) chunk {
	return chunk{e.Uint(8*size, 0), e.Uint(size, 0), e.Int(size, -1), e.Uint(provenanceWidth, 0)}
}

func (e *encoding) slice(c chunk, start, size int) chunk {
	return chunk{e.Extract(c.bits, 8*start, 8*size), e.Extract(c.poison, start, size), e.Extract(c.uninit, start, size), c.provenance}
}

// joined returns the chunk of some bytes that is made of pieces of a smaller size.
func (e *encoding) joined(size, step int, piece func(start int) chunk) chunk {
	c := piece(0)
	for start := step; start < size; start += step {
		next := piece(start)
		c = chunk{e.Concat(next.bits, c.bits), e.Concat(next.poison, c.poison), e.Concat(next.uninit, c.uninit), c.provenance}
	}
	return c
}

// chunkIf returns one of two chunks, and works out only those that it may be.
func (e *encoding) chunkIf(c term, then, otherwise func() chunk) chunk {
	switch c {
	case e.True:
		return then()
	case e.False:
		return otherwise()
	}
	x, y := then(), otherwise()
	return chunk{e.Ite(c, x.bits, y.bits), e.Ite(c, x.poison, y.poison), e.Ite(c, x.uninit, y.uninit), e.Ite(c, x.provenance, y.provenance)}
}

func given(c chunk) func() chunk { return func() chunk { return c } }

// read returns the bytes at a place. The result means something only if the address is a multiple of align.
func (e *encoding) read(m *memory, at place, size int, align uint64) chunk {
	key := reading{m, at, size, align}
	c, ok := e.reads[key]
	if !ok {
		e.Spend()
		c = e.readChange(m, at, size, align)
		e.reads[key] = c
	}
	return c
}

func (e *encoding) readChange(m *memory, at place, size int, align uint64) chunk {
	before := func() chunk { return e.read(m.previous, at, size, align) }
	switch m.kind {
	case initial:
		return e.fromOutside(e.unknownBytes("memory", false, at, size))
	case atHeader:
		return m.header.read(e, at, size)
	case merged:
		return e.chunkIf(m.holds, before, func() chunk { return e.read(m.other, at, size, align) })
	case lived:
		return before()
	case clobbered:
		return m.call.read(e, at, size, before)
	}
	sameBlock := e.Eq(at.block, m.at.block)
	switch {
	case sameBlock == e.False:
		return before()
	case m.kind == reset:
		return e.chunkIf(sameBlock, func() chunk { return e.joined(size, 1, func(int) chunk { return m.data }) }, before)
	case m.kind == stored:
		return e.readStore(m, at, size, align, sameBlock)
	}
	offset := e.Sub(at.offset, m.at.offset)
	return e.joined(size, 1, func(i int) chunk {
		distance := e.Plus(offset, int64(i))
		written := given(m.data)
		if m.kind == copied {
			written = func() chunk { return e.fetch(m.previous, place{m.from.block, e.Add(m.from.offset, distance)}, 1, 1) }
		}
		return e.chunkIf(e.And(sameBlock, e.Ult(distance, m.size)), written, func() chunk { return e.read(m.previous, e.plus(at, i), 1, 1) })
	})
}

// readStore reads across a store. It compares pieces that are as large as they can be while any two
// are either at one address or apart, which for aligned accesses of one size is the whole.
func (e *encoding) readStore(m *memory, at place, size int, align uint64, sameBlock term) chunk {
	common := min(align, m.align)
	if distance := e.Sub(at.offset, m.at.offset).Const(); distance != nil {
		n := smt.Signed(distance, e.pointerWidth).Int64()
		if n >= int64(m.data.size()) || n <= -int64(size) {
			return e.read(m.previous, at, size, align)
		}
		if n >= 0 && int(n)+size <= m.data.size() {
			return e.chunkIf(sameBlock, given(e.slice(m.data, int(n), size)), func() chunk { return e.read(m.previous, at, size, align) })
		}
		common = uint64(n)
	}
	step := 1 << trailingZeros(common|uint64(size)|uint64(m.data.size()))
	return e.joined(size, step, func(i int) chunk {
		piece := func() chunk { return e.read(m.previous, e.plus(at, i), step, min(align, uint64(step))) }
		for j := 0; j < m.data.size(); j += step {
			otherwise := piece
			piece = func() chunk {
				hit := e.isSamePlace(e.plus(at, i), e.plus(m.at, j))
				return e.chunkIf(hit, given(e.slice(m.data, j, step)), otherwise)
			}
		}
		return piece()
	})
}

// unknownBytes returns bytes that other code has written. They may be poison, but are not undef.
func (e *encoding) unknownBytes(name string, started bool, at place, size int, more ...term) chunk {
	return e.joined(size, 1, func(i int) chunk {
		args := append([]term{at.block, e.plus(at, i).offset}, more...)
		c := chunk{bits: e.function(name, 8, args...), poison: e.function(name+" is poison", 1, args...), uninit: e.False}
		if i == 0 {
			// The bytes of one aligned word have one provenance.
			low := trailingZeros(uint64(e.pointerWidth / 8))
			args[1] = e.Extract(e.addressOf(at), low, e.pointerWidth-low)
			c.provenance = e.outsideProvenance(name, started, args...)
		}
		return c
	})
}

// fromOutside returns bytes that code outside the module has written, which count as an input.
func (e *encoding) fromOutside(c chunk) chunk {
	if e.Inputs == DefinedInputs {
		c.poison = e.Uint(c.size(), 0)
	}
	return c
}

// isAlive returns the condition that a block can be used.
func (e *encoding) isAlive(m *memory, block term) term {
	if e.lives[m] == nil {
		e.lives[m] = map[term]term{}
	}
	return branchwise(e.Builder, block, e.lives[m], func(block term) term {
		e.Spend()
		neverDies := func(o *object) bool { return o.kind == Global || o.kind == Stack && !o.marked }
		if e.isOneOf(block, neverDies) == e.True {
			return e.True
		}
		switch m.kind {
		case initial:
			isOwn := e.isOneOf(block, func(o *object) bool { return o.kind == Heap || o.kind == Stack })
			return e.Any(isOwn, e.Not(e.isOnHeap(block)), e.function("alive", 1, block))
		case merged:
			return e.Ite(m.holds, e.isAlive(m.previous, block), e.isAlive(m.other, block))
		case lived:
			return e.Ite(e.Eq(block, m.at.block), m.holds, e.isAlive(m.previous, block))
		case clobbered:
			return e.And(e.isAlive(m.previous, block), e.Not(m.call.frees(e, block)))
		case atHeader:
			return e.And(e.isAlive(e.initialMemory(), block), e.Not(m.header.hasEnded(e, block)))
		}
		return e.isAlive(m.previous, block)
	})
}

// mayBeFreed returns the condition that other code can free a block while the function runs.
func (e *encoding) mayBeFreed(block term) term {
	may := e.isOnHeap(block)
	for _, pinned := range e.pinned {
		may = e.And(may, e.Ne(block, pinned))
	}
	return may
}

// anyPlace returns a place that the solver is free to choose, to show that two memories differ somewhere.
func (e *encoding) anyPlace(name string) place {
	p := place{e.Var(name+" block", blockWidth), e.Var(name+" offset", e.pointerWidth)}
	e.inner = append(e.inner, p.block, p.offset)
	return p
}

func (e *encoding) newPlace() place { return e.anyPlace(fmt.Sprint("byte ", len(e.inner))) }
