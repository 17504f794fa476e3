package debug

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ditype"
	"irlab/internal/exec"
	"irlab/internal/exec/checked"
	"irlab/internal/exec/libc"
	"irlab/internal/exec/lower"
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
	value            *exec.Value
}

// datumOf wraps a value that is in registers.
func (r *Run) datumOf(v exec.Value) Datum {
	d := Datum{IR: v.Type, run: r, value: &v}
	parts, _ := r.program.Lowered.Parts(v.Type)
	size := max(d.size(), 16) + 8
	d.bytes, d.undefined = make([]byte, size), make([]byte, size)
	for i, part := range parts {
		for w, word := range v.Parts[i].Bits {
			at := part.Offset + 8*uint64(w)
			if binary.LittleEndian.PutUint64(d.bytes[at:], word); v.Parts[i].Undefined != nil {
				binary.LittleEndian.PutUint64(d.undefined[at:], v.Parts[i].Undefined[w])
			}
		}
	}
	return d
}

// datumAt returns what is at an address, with the type of like.
func (r *Run) datumAt(address uint64, like Datum) (Datum, error) {
	d := Datum{Source: like.Source, IR: like.IR, dims: like.dims, run: r, address: address}
	o, ok := r.machine.Object(address)
	switch offset := address - o.Address; {
	case address == 0:
		return d, fmt.Errorf("the pointer is null")
	case !ok || o.Kind == checked.Function:
		return d, fmt.Errorf("there is no data at %s", r.place(address))
	case o.Dead:
		return d, fmt.Errorf("the pointer is %s", o.Place(address))
	case offset > uint64(len(o.Bytes)) || d.size() > uint64(len(o.Bytes))-offset:
		return d, fmt.Errorf("that is outside %s, which has %d bytes", o.Name, o.Size)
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
	return exec.Scalar{Bits: []uint64{address}}.Text(ir.Ptr)
}

// underlying returns the source type without typedefs, or nil.
func (d Datum) underlying() *ditype.Type {
	if d.Source == nil {
		return nil
	}
	return d.run.typeAnalysis().Complete(d.Source.Underlying())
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

// part returns what lies at an offset in d, with the type of like.
func (d Datum) part(offset uint64, like Datum) Datum {
	offset = min(offset, uint64(len(d.bytes)))
	like.run, like.bytes, like.undefined = d.run, d.bytes[offset:], d.undefined[offset:]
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
		if like.dims++; like.dims == len(t.Dims) {
			like.Source, like.dims = t.Elem, 0
		}
		if count = uint64(t.Dims[d.dims].Count); t.Dims[d.dims].Count < 0 {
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
				if !m.Virtual && !yield(step, d.part(m.Offset, Datum{Source: m.Type, firstBit: m.Bit, bits: m.Bits})) {
					return
				}
			}
		}
	}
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
	case (t.Kind == ditype.Pointer || t.Kind == ditype.Reference) && t.Size == 8:
		return ir.Ptr
	case t.Encoding == ditype.Float:
		long := ir.FP128
		if d.run.program.Lowered.Target.LongDouble == libc.F80 && t.Name == "long double" {
			long = ir.X86FP80
		}
		return map[uint64]*ir.Type{2: ir.Half, 4: ir.Float, 8: ir.Double, 16: long}[t.Size]
	case t.Kind == ditype.Enum || t.Kind == ditype.Basic && t.Encoding != ditype.Complex && t.Size <= 1024:
		return ir.Int(8 * int(t.Size))
	}
	return nil
}

// scalar reads a datum whose scalarType is t.
func (d Datum) scalar(t *ir.Type) exec.Scalar {
	if d.value != nil && d.value.Type == t {
		return d.value.Parts[0]
	}
	read := func(b []byte) []uint64 {
		b = slices.Clone(b[:(d.firstBit+uint64(lower.Bits(t))+7)/8])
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
	s := exec.Scalar{Bits: read(d.bytes)}
	if undefined := read(d.undefined); slices.Max(undefined) != 0 {
		s.Undefined, s.Poison = undefined, d.run.machine.IsPoison(d.address)
	} else if t.IsPtr() {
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

func isCharacter(t *ditype.Type) bool {
	return t != nil && t.Underlying().Size == 1 && t.Underlying().Encoding != ditype.Bool && t.Unqualified().Name == "char"
}

// TypeName returns the datum's type as its language spells it.
func (d Datum) TypeName() string {
	switch {
	case d.Source == nil && d.repeat > 0:
		return ir.ArrayOf(d.repeat, d.IR).String()
	case d.Source == nil:
		return d.IR.String()
	case d.repeat > 0:
		return d.Source.Declare(fmt.Sprintf("[%d]", d.repeat))
	}
	return d.Source.String()
}

// Uninitialised is how a scalar or an aggregate is shown when none of its bits has a value.
const Uninitialised = "<uninitialised>"

// maxShown bounds the scalars in the text of a datum.
const maxShown = 40

// String shows the datum on one line. An SSA value has its type in front, as `run` prints it.
func (d Datum) String() string {
	if d.Source == nil && d.value != nil {
		return d.value.String()
	}
	return d.Text()
}

// Text is like String, but never has a type in front.
func (d Datum) Text() string {
	if d.Source == nil && d.value != nil {
		return d.value.Text()
	}
	budget := maxShown
	return d.text(&budget)
}

// Held returns the contents of the live object at whose start an SSA pointer points.
func (d Datum) Held() (Datum, bool) {
	o, ok := d.run.machine.Object(d.target())
	if !ok || d.Source != nil || d.value == nil || o.Bytes == nil || o.Address != d.target() {
		return d, false
	}
	return d.run.contents(o), true
}

// leafText returns the text of a datum that is not shown member by member, or false.
func (d Datum) leafText() (string, bool) {
	if t := d.scalarType(); t != nil {
		return d.scalarText(t), true
	}
	size := min(d.size(), uint64(len(d.bytes)))
	if size > 0 && !slices.ContainsFunc(d.undefined[:size], func(b byte) bool { return b != 0xff }) && !d.run.machine.IsPoison(d.address) {
		return Uninitialised, true
	}
	if like, count, _, ok := d.elements(); ok && like.dims == 0 && (isCharacter(like.Source) || like.Source == nil && like.IR == ir.I8) {
		if text, ok := d.cString(count); ok {
			return text, true
		}
	}
	if d.members() == nil {
		return fmt.Sprintf("<%d bytes>", d.size()), true
	}
	return "", false
}

func (d Datum) text(budget *int) string {
	*budget--
	if text, ok := d.leafText(); ok {
		return text
	}
	if like, count, stride, ok := d.elements(); ok {
		return d.arrayText(like, count, stride, budget)
	}
	var parts []string
	for step, member := range d.members() {
		if *budget <= 0 {
			parts = append(parts, "...")
			break
		}
		text := member.text(budget)
		if d.Source != nil && step != "" {
			text = step[1:] + " = " + text
		}
		parts = append(parts, text)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// leastFolded is the shortest run of equal elements that is shown as one.
const leastFolded = 5

func (d Datum) arrayText(like Datum, count, stride uint64, budget *int) string {
	same := func(i, j uint64) bool {
		if stride == 0 || (j+1)*stride > uint64(len(d.bytes)) {
			return false
		}
		for k := range stride {
			a, b := i*stride+k, j*stride+k
			if d.undefined[a] != d.undefined[b] || (d.bytes[a]^d.bytes[b])&^d.undefined[a] != 0 {
				return false
			}
		}
		return true
	}
	var parts []string
	for i := uint64(0); i < count; i++ {
		if *budget <= 0 {
			parts = append(parts, "...")
			break
		}
		text, run := d.part(i*stride, like).text(budget), uint64(1)
		for i+run < count && same(i, i+run) {
			run++
		}
		if run >= leastFolded {
			text, i = fmt.Sprintf("%s (%d times)", text, run), i+run-1
		}
		parts = append(parts, text)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// cString quotes the text at the start of the datum, if a NUL ends it within n bytes and it reads as text.
func (d Datum) cString(n uint64) (string, bool) {
	const longest = 60
	for i := range min(n, uint64(len(d.bytes))) {
		switch c := d.bytes[i]; {
		case d.undefined[i] != 0 || c != 0 && c < '\t' || c == 0 && i == 0 && d.Source == nil:
			return "", false
		case c == 0:
			return strconv.Quote(string(d.bytes[:i])), true
		case i == longest:
			return strconv.Quote(string(d.bytes[:i])) + "...", true
		}
	}
	return "", false
}

func (d Datum) scalarText(holder *ir.Type) string {
	s, t := d.scalar(holder), d.underlying()
	text := s.Text(holder)
	switch {
	case text == "undef":
		return Uninitialised
	case s.Undefined != nil || t == nil || holder.IsFloat():
		return text
	case holder.IsPtr():
		if to, err := d.run.datumAt(s.Bits[0], Datum{Source: t.Elem}); err == nil && isCharacter(t.Elem) {
			if quoted, ok := to.cString(uint64(len(to.bytes))); ok {
				return text + " " + quoted
			}
		}
		return text
	}
	n := s.Int(holder.Bits, t.IsSigned())
	for _, e := range t.Enumerators {
		if t.EnumeratorValue(e) == n.String() {
			return e.Name
		}
	}
	switch {
	case t.Encoding == ditype.Bool && n.BitLen() <= 1:
		return strconv.FormatBool(n.Sign() != 0)
	case isCharacter(d.Source) && n.Int64() >= ' ' && n.Int64() <= '~':
		return fmt.Sprintf("%d %q", n, rune(n.Int64()))
	}
	return n.String()
}
