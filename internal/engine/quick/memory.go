package quick

import (
	"math/bits"
	"slices"
)

// A pointer is an address in linear memory plus nullSize, so that taking nullSize from one at or
// near null gives an address beyond the end. Memory begins with the stack, which grows down and so
// also overflows to beyond the end. The rest is pages of globals and heap blocks. Functions have
// pointers above all memory.
const (
	nullSize      = 1 << 20
	pageSize      = 1 << 16
	maxStack      = 64 << 20
	maxMemory     = 0xe000_0000
	functionBase  = 0xf000_0000
	functionShift = 4 // from a place in the table to an offset from functionBase
)

// memory is the linear memory and its allocator.
//
// Free small blocks lie in a list for each size class, linked through their first word and marked
// in their second. The heads of the lists, and the block size of each page, are in linear memory
// for malloc and free in library.ll. A program can therefore spoil them, as it can glibc's.
type memory struct {
	bytes    []byte // with the capacity that is reserved
	capacity uint64 // the most that it may grow to
	release  func()
	// grown, if set, tells the running module how many pages it has gained.
	grown func(pages uint32)

	stack        uint64 // its size, and so its top
	lists, sizes uint64 // the addresses of those two tables
	used, limit  uint64 // a page of small blocks counts whole, but the first of each class is free
	pages        []*span
	firstFree    int // no page before it is free
	classUsed    [classes]bool
	static       struct{ next, end uint64 }
}

// A span is a run of pages that holds blocks of one size, or none if it holds globals or the stack.
type span struct{ start, pages, blockSize uint64 }

const (
	maxSmall = pageSize / 2 // the size of the largest block that shares its page
	classes  = 64
	freeMark = 0x5ee0f7ee5ee0f7ee // xor the block's pointer
)

func newMemory(limit uint64) *memory {
	m := &memory{limit: limit, stack: min(maxStack, max(pageSize, limit&^(pageSize-1)))}
	// Gaps between blocks take room too, but pages that are never written cost nothing.
	m.capacity = min(maxMemory, m.stack+(2*min(limit, maxMemory)+2*classes*pageSize)&^(pageSize-1))
	m.reserve()
	m.sizes, m.lists = m.stack, m.stack+2*pageSize
	m.newSpan(m.lists/pageSize+1, 1)
	m.static.next = nullSize + m.lists + 8*classes
	m.static.end = nullSize + m.size()
	return m
}

func (m *memory) size() uint64 { return uint64(len(m.bytes)) }

// Reallocate and Free make the memory wazero's. It is already as large as wazero asks.
func (m *memory) Reallocate(size uint64) []byte { return m.bytes[:size] }

func (m *memory) Free() {}

// newSpan takes the first run of free pages that is long enough, or returns nil.
func (m *memory) newSpan(pages, align uint64) *span {
	for m.firstFree < len(m.pages) && m.pages[m.firstFree] != nil {
		m.firstFree++
	}
	aligned := func(page uint64) uint64 {
		return ((page*pageSize+nullSize+align-1)&^(align-1) - nullSize + pageSize - 1) / pageSize
	}
	first := aligned(uint64(m.firstFree))
	for i := first; i < first+pages && i < uint64(len(m.pages)); i++ {
		if s := m.pages[i]; s != nil {
			first = aligned(s.start/pageSize + s.pages)
			i = first - 1
		}
	}
	if !m.extend(first + pages) {
		return nil
	}
	s := &span{start: first * pageSize, pages: pages}
	m.assign(s)
	return s
}

// extend makes the memory at least so many pages long, if it may be.
func (m *memory) extend(pages uint64) bool {
	if pages*pageSize > m.capacity {
		return false
	}
	if more := int(pages) - len(m.pages); more > 0 {
		m.pages = append(m.pages, make([]*span, more)...)
		m.bytes = slices.Grow(m.bytes, more*pageSize)[:pages*pageSize]
		if m.grown != nil {
			m.grown(uint32(more))
		}
	}
	return true
}

func (m *memory) assign(s *span) {
	for i := range s.pages {
		m.pages[s.start/pageSize+i] = s
	}
}

func pagesFor(size uint64) uint64 { return (size + pageSize - 1) / pageSize }

// sizeClass rounds a small size up: by 16 bytes to 512, and then by quarters of a doubling.
func sizeClass(size uint64) (class int, rounded uint64) {
	size = max(size, 1) - 1
	if size < 512 {
		return int(size / 16), size | 15 + 1
	}
	shift := bits.Len64(size) - 3
	return 4*shift + int(size>>shift), (size>>shift + 1) << shift
}

// alloc returns a pointer to a heap block, or 0.
func (m *memory) alloc(size, align uint64) uint64 {
	if align > 16 && size <= maxSmall { // blocks whose size is a power of two are aligned to it
		size = 1 << bits.Len64(max(size, align)-1)
	}
	if size > maxSmall {
		if size > m.limit-m.used || align > maxStack {
			return 0
		}
		s := m.newSpan(pagesFor(size), align)
		if s == nil {
			return 0
		}
		s.blockSize = s.pages * pageSize
		m.used = min(m.limit, m.used+s.blockSize)
		return s.start + nullSize
	}
	class, size := sizeClass(size)
	if le.Uint64(m.list(class)) == 0 && !m.refill(class, size) {
		return 0
	}
	p := le.Uint64(m.list(class))
	if p-nullSize > m.size()-16 {
		panic(errSpoiltHeap())
	}
	block := m.bytes[p-nullSize:]
	copy(m.list(class), block)
	le.PutUint64(block[8:], 0)
	return p
}

// list returns the head of a free list.
func (m *memory) list(class int) []byte { return m.bytes[m.lists+8*uint64(class):][:8] }

func (m *memory) push(class int, p uint64) {
	block := m.bytes[p-nullSize:]
	copy(block, m.list(class))
	le.PutUint64(block[8:], p^freeMark)
	le.PutUint64(m.list(class), p)
}

func (m *memory) refill(class int, size uint64) bool {
	cost := pageSize * uint64(bit(m.classUsed[class]))
	if cost > m.limit-m.used {
		return false
	}
	s := m.newSpan(1, 1)
	if s == nil {
		return false
	}
	s.blockSize = size
	m.classUsed[class] = true
	m.used = m.used + cost
	le.PutUint16(m.bytes[m.sizes+2*((s.start+nullSize)/pageSize):], uint16(size))
	for i := pageSize / size; i > 0; i-- {
		m.push(class, s.start+nullSize+(i-1)*size)
	}
	return true
}

// block returns the span of the live heap block at p. It faults if there is none.
func (m *memory) block(p uint64) *span {
	if page := (p - nullSize) / pageSize; page < uint64(len(m.pages)) && m.pages[page] != nil && m.pages[page].blockSize > 0 {
		s := m.pages[page]
		offset := p - nullSize - s.start
		if offset%s.blockSize == 0 && offset+s.blockSize <= s.pages*pageSize && le.Uint64(m.bytes[p-nullSize+8:]) != p^freeMark {
			return s
		}
	}
	panic(errInvalidFree())
}

func (m *memory) free(p uint64) {
	s := m.block(p)
	if s.blockSize <= maxSmall {
		class, _ := sizeClass(s.blockSize)
		m.push(class, p)
		return
	}
	m.used -= min(m.used, s.blockSize)
	clear(m.pages[s.start/pageSize:][:s.pages])
	m.firstFree = min(m.firstFree, int(s.start/pageSize))
}

// resize returns p if its block has room for size bytes and is not far too large, and otherwise 0.
// The last block in memory grows where it is.
func (m *memory) resize(p, size uint64) uint64 {
	s := m.block(p)
	first := s.start / pageSize
	end := s.start/pageSize + pagesFor(min(size, maxMemory))
	if s.blockSize > maxSmall && size > s.blockSize && int(first+s.pages) == len(m.pages) && size-s.blockSize <= m.limit-m.used && m.extend(end) {
		m.used = min(m.limit, m.used+(end-first-s.pages)*pageSize)
		s.pages, s.blockSize = end-first, (end-first)*pageSize
		m.assign(s)
	}
	if size > s.blockSize || size < s.blockSize/4 {
		return 0
	}
	return p
}

// allocStatic returns a pointer to zeros that are never freed, or 0.
func (m *memory) allocStatic(size, align uint64) uint64 {
	if size > m.limit-m.used || align > maxStack {
		return 0
	}
	p := (m.static.next + align - 1) &^ (align - 1)
	size = max(size, 1)
	if p+size > m.static.end {
		fresh := m.size()
		s := m.newSpan(pagesFor(size), align)
		if s == nil {
			return 0
		}
		clear(m.bytes[min(s.start, fresh):min(s.start+s.pages*pageSize, fresh)])
		p = s.start + nullSize
		m.static.end = p + s.pages*pageSize
	}
	m.static.next, m.used = p+size, min(m.limit, m.used+size)
	return p
}
