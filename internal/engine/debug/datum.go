package debug

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A Datum is some bytes of the program, with a type of the source or else of the IR.
type Datum struct {
	Source *ditype.Type
	IR     *ir.Type

	run              *Run
	bytes, undefined []byte // from its start to the end of what holds it
	address          uint64 // or 0 if it is not in memory
	repeat           uint64 // if not 0, it is an array of so many of its type
	dims             int    // how many dimensions of a source array have been indexed
	firstBit, bits   uint64 // of a bit-field
	value            *engine.Value
	isPieced         bool // its undefined bits are those that optimisation has lost
}

// datumOf wraps a value that is in registers.
func (r *Run) datumOf(v engine.Value) Datum {
	d := Datum{IR: v.Type, run: r, value: &v}
	parts, _ := r.program.Lowered.Parts(v.Type)
	size := max(d.size(), 16) + 8
	d.bytes, d.undefined = make([]byte, size), make([]byte, size)
	for i, part := range parts {
		for w, word := range v.Parts[i].Bits {
			if part.Type == ir.Ptr {
				word = r.machine.Stored(word)
			}
			at := part.Offset + 8*uint64(w)
			binary.LittleEndian.PutUint64(d.bytes[at:], word)
			if v.Parts[i].Undefined != nil {
				binary.LittleEndian.PutUint64(d.undefined[at:], v.Parts[i].Undefined[w])
			}
		}
	}
	return d
}

// An unreadable is the error of an address that has no data.
type unreadable string

func (e unreadable) Error() string { return string(e) }

// datumAt returns what is at an address, with the type of like. Of a record, the start is enough.
func (r *Run) datumAt(address uint64, like Datum) (Datum, error) {
	d := Datum{Source: like.Source, IR: like.IR, dims: like.dims, run: r, address: address}
	o, ok := r.machine.Object(address)
	switch offset := address - o.Address; {
	case address == 0:
		return d, unreadable("the pointer is null")
	case !ok || o.Kind == checked.Function:
		return d, unreadable("there is no data at " + r.place(address))
	case o.Dead:
		return d, unreadable("the pointer is " + o.Place(address))
	case offset > uint64(len(o.Bytes)) || d.leastSize() > uint64(len(o.Bytes))-offset:
		return d, unreadable(fmt.Sprintf("that is outside %s, which has %d bytes", o.Name, o.Size))
	default:
		d.bytes, d.undefined = o.Bytes[offset:], o.Undefined[offset:]
	}
	return d, nil
}

// place names an address.
func (r *Run) place(address uint64) string {
	if o, ok := r.machine.Object(address); ok {
		return o.Place(address)
	}
	return engine.Scalar{Bits: []uint64{address}}.Text(ir.Ptr)
}

// underlying returns the source type without typedefs, or nil.
func (d Datum) underlying() *ditype.Type {
	if d.Source == nil {
		return nil
	}
	return d.run.typeAnalysis().Complete(d.Source.Underlying())
}

// sourceType is Source, without the dimensions that have been indexed.
func (d Datum) sourceType() *ditype.Type {
	if d.dims == 0 {
		return d.Source
	}
	row := *d.underlying()
	row.Dims, row.Size = row.Dims[d.dims:], d.size()
	return &row
}

func isArray(t *ditype.Type) bool {
	return t != nil && (t.Kind == ditype.Array || t.Kind == ditype.Vector) && len(t.Dims) > 0
}

// size is 0 for an array whose length is not known.
func (d Datum) size() uint64 {
	t := d.underlying()
	switch {
	case t == nil:
		return d.run.program.Lowered.Layout.StoreSize(d.IR) * max(d.repeat, 1)
	case d.bits > 0:
		return (d.firstBit + d.bits + 7) / 8
	case isArray(t):
		size := t.Elem.Size
		for _, dim := range t.Dims[d.dims:] {
			size *= uint64(max(dim.Count, 0))
		}
		return size * max(d.repeat, 1)
	}
	return t.Size * max(d.repeat, 1)
}

// leastSize is how many bytes it takes to show something of d.
func (d Datum) leastSize() uint64 {
	if t := d.underlying(); t != nil && t.IsRecord() {
		return min(t.Size, 1)
	}
	return d.size()
}

// part returns what lies at an offset in d, with the type of like.
func (d Datum) part(offset uint64, like Datum) Datum {
	offset = min(offset, uint64(len(d.bytes)))
	like.run = d.run
	like.bytes = d.bytes[offset:]
	like.undefined = d.undefined[offset:]
	like.isPieced = d.isPieced
	if d.address != 0 {
		like.address = d.address + offset
	}
	return like
}

// elements returns the type, number and spacing of an array's elements, or false for anything else.
func (d Datum) elements() (like Datum, count, stride uint64, ok bool) {
	like = Datum{Source: d.Source, IR: d.IR, dims: d.dims, run: d.run}
	switch t := d.underlying(); {
	case d.repeat > 0:
		count = d.repeat
	case isArray(t):
		like.dims++
		if like.dims == len(t.Dims) {
			like.Source, like.dims = t.Elem, 0
		}
		length := t.Dims[d.dims].Count
		if like.dims > 0 && like.size() == 0 { // the rows' length is not known, so they are shown as one
			like.Source, like.dims = t.Elem, 0
			length = -1
		}
		count = uint64(length)
		if length < 0 {
			count = uint64(len(d.bytes)) / max(like.size(), 1)
		}
	case t == nil && (d.IR.Kind == ir.ArrayKind || d.IR.IsVector() && lower.Bits(d.IR.Elem)%8 == 0):
		like.IR, count = d.IR.Elem, d.IR.Len
	default:
		return like, 0, 0, false
	}
	if like.Source == nil {
		return like, count, d.run.program.Lowered.Layout.Size(like.IR), true
	}
	return like, count, like.size(), true
}

// members yields the parts of a record or an array, each with a step such as ".next" or "[2]".
// A base or an anonymous member has the step "". It is nil for a scalar.
func (d Datum) members() iter.Seq2[string, Datum] {
	like, count, stride, isArray := d.elements()
	t := d.underlying()
	if !isArray && (t == nil && d.IR.Kind != ir.StructKind || t != nil && !t.IsRecord()) {
		return nil
	}
	return func(yield func(string, Datum) bool) {
		switch {
		case isArray:
			for i := uint64(0); i < count && yield(fmt.Sprintf("[%d]", i), d.part(i*stride, like)); i++ {
			}
		case t == nil:
			offsets := d.run.program.Lowered.Layout.Struct(d.IR).Offsets
			for i := 0; i < len(offsets) && yield(fmt.Sprint(".", i), d.part(offsets[i], Datum{IR: d.IR.Fields[i]})); i++ {
			}
		default:
			for _, m := range slices.Concat(t.Bases, t.Fields) {
				step := strings.TrimSuffix("."+m.Name, ".")
				member := d.part(m.Offset, Datum{Source: m.Type, firstBit: m.Bit, bits: m.Bits})
				found := true
				if m.Virtual {
					member, found = d.virtualBase(m)
				}
				if found && !yield(step, member) {
					return
				}
			}
		}
	}
}

// deepestBase bounds how far bases and anonymous members are looked into.
const deepestBase = 32

// virtualBase finds a virtual base as the program does, by the offset in the object's vtable.
func (d Datum) virtualBase(m ditype.Member) (Datum, bool) {
	back, _ := m.Node.Int("offset")
	entry, err := d.run.datumAt(d.part(0, Datum{IR: ir.Ptr}).target()-uint64(back), Datum{IR: ir.I64})
	if err != nil || d.address == 0 {
		return d, false
	}
	base, err := d.run.datumAt(d.address+binary.LittleEndian.Uint64(entry.bytes), Datum{Source: m.Type})
	return base, err == nil
}

// referred returns what d refers to if it is a reference that can be followed, and otherwise d.
func (d Datum) referred() Datum {
	if t := d.underlying(); t != nil && t.Kind == ditype.Reference {
		if to, err := d.pointee(0); err == nil {
			return to
		}
	}
	return d
}

// scalarType returns the IR type that holds a scalar, or nil if there is none.
func (d Datum) scalarType() *ir.Type {
	t := d.underlying()
	switch {
	case d.members() != nil || d.size() > uint64(len(d.bytes)) || d.size() == 0:
		return nil
	case t == nil && (d.IR.IsInt() || d.IR.IsPtr() || d.IR.IsFloat() && d.IR != ir.PPCFP128):
		return d.IR
	case t == nil:
		return nil
	case d.bits > 0:
		return ir.Int(int(d.bits))
	case (t.Kind == ditype.Pointer || t.Kind == ditype.Reference) && t.Size == d.run.program.Lowered.Target.PointerSize():
		return ir.Ptr
	case t.Encoding == ditype.Float:
		long := ir.FP128
		if d.run.program.Lowered.Target.LongDouble == libc.F80 && t.Name == "long double" {
			long = ir.X86FP80
		}
		return map[uint64]*ir.Type{2: ir.Half, 4: ir.Float, 8: ir.Double, 12: long, 16: long}[t.Size]
	case t.Kind == ditype.Enum || t.Kind == ditype.Basic && t.Encoding != ditype.Complex && t.Size <= 1024:
		return ir.Int(8 * int(t.Size))
	}
	return nil
}

// scalar reads a datum whose scalarType is t.
func (d Datum) scalar(t *ir.Type) engine.Scalar {
	if d.value != nil && d.value.Type == t {
		return d.value.Parts[0]
	}
	read := func(b []byte) []uint64 {
		b = slices.Clone(b[:(d.firstBit+d.run.program.Lowered.Layout.Bits(t)+7)/8])
		slices.Reverse(b)
		n := new(big.Int).SetBytes(b)
		words := make([]uint64, lower.Words(t))
		for i, w := range n.Rsh(n, uint(d.firstBit)).Bits() {
			if i < len(words) {
				words[i] = uint64(w) & lower.WordMask(t, i)
			}
		}
		return words
	}
	s := engine.Scalar{Bits: read(d.bytes)}
	if undefined := read(d.undefined); slices.Max(undefined) != 0 {
		s.Undefined, s.Poison = undefined, d.run.machine.IsPoison(d.address)
	} else if t.IsPtr() {
		s.Bits[0] = d.run.machine.Loaded(s.Bits[0])
		s.Place = d.run.place(s.Bits[0])
	}
	return s
}

// target returns where a defined pointer points, or 0.
func (d Datum) target() uint64 {
	if t := d.scalarType(); t != nil && t.IsPtr() && d.scalar(t).Undefined == nil {
		return d.scalar(t).Bits[0]
	}
	return 0
}
