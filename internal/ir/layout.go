package ir

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"sync"
)

// TooLarge is the size of every type whose size does not fit in 63 bits.
const TooLarge = math.MaxInt64

// A Layout gives the sizes and alignments of types on one target, in bytes. It is safe for
// concurrent use. Types without a size count as empty, and scalable vectors as their minimum.
type Layout struct {
	BigEndian bool

	spec      string
	ints      map[int]uint64 // alignments, by width in bits
	floats    map[int]uint64
	vectors   map[int]uint64
	pointers  map[int]pointerLayout // by address space
	aggregate uint64
	structs   sync.Map // *Type to *StructLayout
}

type pointerLayout struct {
	bits, indexBits int
	align           uint64
}

// A StructLayout is the size, alignment and field offsets of a struct.
type StructLayout struct {
	Size, Align uint64
	Offsets     []uint64
}

// HostLayout is the data layout of x86-64 Linux, which a module has when it names none.
const HostLayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

// ParseLayout reads the string of a "target datalayout" line.
func ParseLayout(spec string) (*Layout, error) {
	l := &Layout{
		spec:      spec,
		ints:      map[int]uint64{1: 1, 8: 1, 16: 2, 32: 4, 64: 4},
		floats:    map[int]uint64{},
		vectors:   map[int]uint64{},
		pointers:  map[int]pointerLayout{0: {64, 64, 8}},
		aggregate: 1,
	}
	if spec == "" {
		spec = HostLayout
	}
	for item := range strings.SplitSeq(spec, "-") {
		if !l.parseItem(item) {
			return nil, fmt.Errorf("%q is not a valid part of a data layout", item)
		}
	}
	return l, nil
}

func (l *Layout) parseItem(item string) bool {
	if item == "" {
		return false
	}
	if !strings.Contains("ifvpa", item[:1]) {
		l.BigEndian = item == "E" || l.BigEndian && item != "e"
		return strings.Contains("eEmnSPAGFs", item[:1])
	}
	var n []int
	for i, field := range strings.Split(item[1:], ":") {
		if i == 0 {
			field = "0" + strings.TrimLeft(field, "ue")
		}
		value, err := strconv.ParseUint(field, 10, 24)
		if err != nil {
			return false
		}
		n = append(n, int(value))
	}
	at := 1
	if item[0] == 'p' {
		at = 2
	}
	if len(n) <= at || n[at]%8 != 0 || n[at]&(n[at]-1) != 0 {
		return false
	}
	align := uint64(max(n[at]/8, 1))
	switch item[0] {
	case 'i':
		l.ints[n[0]] = align
	case 'f':
		l.floats[n[0]] = align
	case 'v':
		l.vectors[n[0]] = align
	case 'a':
		l.aggregate = align
	case 'p':
		p := pointerLayout{n[1], n[1], align}
		if len(n) > 4 {
			p.indexBits = n[4]
		}
		l.pointers[n[0]] = p
		return p.bits > 0 && p.indexBits > 0
	}
	return true
}

func (l *Layout) pointer(t *Type) pointerLayout {
	if p, ok := l.pointers[t.Scalar().AddrSpace]; ok {
		return p
	}
	return l.pointers[0]
}

// IndexBits returns the width in which getelementptr computes offsets from a pointer of type t.
func (l *Layout) IndexBits(t *Type) int { return l.pointer(t).indexBits }

// Bits returns the width of a scalar or vector, with no padding.
func (l *Layout) Bits(t *Type) uint64 {
	switch t.Kind {
	case PtrKind:
		return uint64(l.pointer(t).bits)
	case VectorKind:
		return saturatingMul(t.Len, l.Bits(t.Elem))
	case ArrayKind, StructKind:
		return saturatingMul(l.Size(t), 8)
	}
	return uint64(t.Bits)
}

// StoreSize returns how many bytes a store of t may write.
func (l *Layout) StoreSize(t *Type) uint64 {
	switch t.Kind {
	case ArrayKind:
		return saturatingMul(t.Len, l.Size(t.Elem))
	case StructKind:
		return l.Struct(t).Size
	}
	return (l.Bits(t) + 7) / 8
}

// Size returns the distance between consecutive values of t in an array, which is C's sizeof.
func (l *Layout) Size(t *Type) uint64 {
	if t.Kind == ArrayKind {
		return l.StoreSize(t)
	}
	return AlignUp(l.StoreSize(t), l.Align(t))
}

// Align returns the alignment that the ABI asks of t.
func (l *Layout) Align(t *Type) uint64 {
	var exact map[int]uint64
	switch {
	case t.IsInt():
		return l.intAlign(t.Bits)
	case t.IsPtr():
		return l.pointer(t).align
	case t.Kind == ArrayKind:
		return l.Align(t.Elem)
	case t.Kind == StructKind && t.Packed:
		return 1
	case t.Kind == StructKind:
		return max(l.Struct(t).Align, l.aggregate)
	case t.IsFloat():
		exact = l.floats
	default:
		exact = l.vectors
	}
	if align, ok := exact[int(l.Bits(t))]; ok {
		return align
	}
	return 1 << min(bits.Len64(max(l.StoreSize(t), 1)-1), 62)
}

// intAlign takes the entry for the next width up, or else for the widest.
func (l *Layout) intAlign(width int) uint64 {
	if align, ok := l.ints[width]; ok {
		return align
	}
	above, widest := math.MaxInt, 0
	for w := range l.ints {
		if w > width {
			above = min(above, w)
		}
		widest = max(widest, w)
	}
	return l.ints[min(above, widest)]
}

// Struct returns the layout of a struct type, which must not contain itself.
func (l *Layout) Struct(t *Type) *StructLayout {
	if known, ok := l.structs.Load(t); ok {
		return known.(*StructLayout)
	}
	s := &StructLayout{Align: 1, Offsets: make([]uint64, len(t.Fields))}
	for i, f := range t.Fields {
		if !t.Packed {
			align := l.Align(f)
			s.Size, s.Align = AlignUp(s.Size, align), max(s.Align, align)
		}
		s.Offsets[i] = s.Size
		s.Size = min(s.Size+l.Size(f), TooLarge)
	}
	s.Size = AlignUp(s.Size, s.Align)
	l.structs.Store(t, s)
	return s
}

// AlignUp rounds n up to a multiple of align, which is a power of two.
func AlignUp(n, align uint64) uint64 { return min((n+align-1)&^(align-1), TooLarge) }

func saturatingMul(a, b uint64) uint64 {
	if hi, lo := bits.Mul64(a, b); hi == 0 && lo < TooLarge {
		return lo
	}
	return TooLarge
}

// A ScaledIndex is a part of an address that is not a constant: Index, sign-extended, times Scale bytes.
type ScaledIndex struct {
	Index Value
	Scale int64
}

// GEPOffset splits what a well-formed getelementptr adds to its base into a constant number of
// bytes, which wraps around, and the indices that are not integer constants.
func (l *Layout) GEPOffset(gep *Instr) (offset int64, variable []ScaledIndex) {
	t := gep.Elem
	for i, index := range gep.operands[1:] {
		outer := t
		if i > 0 {
			var field int
			t, field = StepInto(outer, index)
			if outer.Kind == StructKind {
				offset += int64(l.Struct(outer).Offsets[field])
				continue
			}
		}
		scale := int64(l.Stride(outer, t))
		if n, ok := IntValue(index); ok {
			offset += n * scale
		} else {
			variable = append(variable, ScaledIndex{index, scale})
		}
	}
	return offset, variable
}

// Stride returns how far a getelementptr moves for each t, when an index steps from outer into t.
// For its first index the two are the same. The lanes of a vector have no padding, whatever their alignment.
func (l *Layout) Stride(outer, t *Type) uint64 {
	if outer != t && outer.IsVector() {
		return l.StoreSize(t)
	}
	return l.Size(t)
}
