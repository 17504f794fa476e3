package ditype

import (
	"cmp"
	"fmt"
	"slices"

	"irlab/internal/ir"
)

// RowKind tells the rows of a Layout apart.
type RowKind string

// The kinds of row.
const (
	FieldRow       RowKind = "field"
	BitFieldRow    RowKind = "bit-field"
	VtableRow      RowKind = "vtable pointer"
	BaseRow        RowKind = "base"
	VirtualBaseRow RowKind = "virtual base"
	PaddingRow     RowKind = "padding"
)

// A Row is a stretch of a record. Start and Bits count bits from the start of the whole.
type Row struct {
	Kind        RowKind
	Depth       int // how many bases and members it lies inside
	Start, Bits uint64
	Name        string
	Type        *Type // nil for padding
	Opened      bool  // the rows after it, one level deeper, are its parts
	// Field is the index of the IR struct's field that holds the row's first byte, or -1.
	Field int
	// An array of records has the layout of one, and the bits in all of them that no member of the whole uses.
	Element *Layout
	Padding uint64
}

// A Layout says where everything in a complete object of a record type lies.
type Layout struct {
	Type    *Type
	Size    uint64
	Align   uint64 // 0 if not known
	Rows    []Row
	Padding uint64   // in bits, with that inside arrays
	Struct  *ir.Type // or nil
	Notes   []string
}

// maxRows is the number of rows after which members and bases are no longer opened.
const maxRows = 2000

// Layout lays out t, which must stand for a record that is defined. Bases and members that are
// records are opened; arrays are not, but the padding in their elements is counted.
func (tb *Table) Layout(t *Type) *Layout { return tb.layOut(t, map[*Type]*Layout{}) }

// layOut takes the layouts of arrays' elements from made, or adds them there.
func (tb *Table) layOut(t *Type, made map[*Type]*Layout) *Layout {
	record := tb.Complete(t.Underlying())
	l := &Layout{Type: t, Size: record.Size, Align: tb.Align(record)}
	if t.ir == nil {
		l.Struct = tb.StructFor(t)
	}
	b := layoutBuilder{tb: tb, Layout: l}
	b.addMembers(record, 0, 0, true)
	b.addPadding()
	b.addArrayPadding(made)
	for i, row := range l.Rows {
		l.Rows[i].Field = tb.fieldHolding(l.Struct, row)
	}
	return l
}

func (tb *Table) fieldHolding(s *ir.Type, row Row) int {
	if s == nil || row.Bits == 0 && row.Kind != FieldRow {
		return -1
	}
	layout, at := tb.module.Layout(), row.Start/8
	offsets := layout.Struct(s).Offsets
	after, _ := slices.BinarySearch(offsets, at+1)
	if after == 0 || at >= offsets[after-1]+layout.Size(s.Fields[after-1]) && (row.Bits != 0 || at != offsets[after-1]) {
		return -1
	}
	return after - 1
}

type layoutBuilder struct {
	*Layout
	tb      *Table
	unknown bool // some bytes belong to a base whose size or place is not known
}

func (b *layoutBuilder) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(b.Notes, note) {
		b.Notes = append(b.Notes, note)
	}
}

func (b *layoutBuilder) addMembers(t *Type, at uint64, depth int, complete bool) {
	members := slices.DeleteFunc(slices.Clone(t.Bases), func(m Member) bool { return m.Virtual })
	members = append(members, t.Fields...)
	if complete {
		virtual, ok := b.tb.VirtualBases(t)
		members = append(members, virtual...)
		if !ok {
			b.unknown = true
			b.note("The virtual bases of %s are not shown: their offsets are in its vtable, which is not in this module.", t)
		}
	}
	slices.SortStableFunc(members, func(x, y Member) int { return cmp.Compare(x.Offset*8+x.Bit, y.Offset*8+y.Bit) })
	startsWithData := slices.ContainsFunc(members, func(m Member) bool {
		return m.Offset == 0 && (m.IsVtablePointer() || isBase(m) && b.tb.dataSize(b.tb.classOf(m), 0) > 0 || b.tb.classOf(m).Incomplete)
	})
	if b.tb.isDynamic(t, 0) && !startsWithData && (complete || !b.hasVtableAt(at)) {
		b.Rows = append(b.Rows, Row{Kind: VtableRow, Depth: depth, Start: at * 8, Bits: b.tb.pointerSize * 8, Name: "_vptr$" + t.Name})
	}
	for _, m := range members {
		b.addMember(m, at, depth)
	}
}

func (b *layoutBuilder) hasVtableAt(at uint64) bool {
	return slices.ContainsFunc(b.Rows, func(r Row) bool { return r.Kind == VtableRow && r.Start == at*8 })
}

func isBase(m Member) bool { return m.Node.Text("tag") == "DW_TAG_inheritance" }

func (b *layoutBuilder) addMember(m Member, at uint64, depth int) {
	row := Row{Kind: FieldRow, Depth: depth, Start: (at + m.Offset) * 8, Bits: m.Size * 8, Name: m.Name, Type: m.Type}
	inner := b.tb.classOf(m)
	switch {
	case m.Bits != 0:
		row.Kind = BitFieldRow
		row.Start = row.Start + m.Bit
		row.Bits = m.Bits
	case m.IsVtablePointer():
		row.Kind = VtableRow
	case isBase(m):
		// Only a base's data counts, since the derived class may use its tail padding.
		row.Kind, row.Bits = BaseRow, b.tb.dataSize(inner, 0)*8
		if m.Virtual {
			row.Kind = VirtualBaseRow
		}
	}
	if inner.Incomplete && inner.IsRecord() {
		b.unknown = b.unknown || isBase(m)
		b.note("%s is only declared in the debug information; compile with -fstandalone-debug to see inside it.", inner)
	}
	row.Opened = inner.IsRecord() && len(inner.Fields)+len(inner.Bases) > 0 && len(b.Rows) < maxRows && depth < maxDepth
	b.Rows = append(b.Rows, row)
	if row.Opened {
		b.addMembers(inner, at+m.Offset, depth+1, !isBase(m))
	}
}

// addPadding adds a row for each stretch that no member covers, inside the innermost row around it.
func (b *layoutBuilder) addPadding() {
	if b.unknown {
		return
	}
	leaves := slices.DeleteFunc(slices.Clone(b.Rows), func(r Row) bool { return r.Opened || r.Bits == 0 })
	slices.SortStableFunc(leaves, func(x, y Row) int { return cmp.Compare(x.Start, y.Start) })
	var holes [][2]uint64
	var covered uint64
	for _, r := range append(leaves, Row{Start: b.Size * 8}) {
		if r.Start > covered {
			holes = append(holes, [2]uint64{covered, r.Start})
			b.Padding += r.Start - covered
		}
		covered = max(covered, r.Start+r.Bits)
	}

	var rows []Row
	// flush adds the padding that comes before a position, split so that no row has both bits and bytes.
	flush := func(before uint64, depth int) {
		for len(holes) > 0 && holes[0][0] < before {
			start, end := holes[0][0], min(holes[0][1], before)
			if start%8 != 0 {
				end = min(end, ir.AlignUp(start, 8))
			} else if end-start > 8 {
				end &^= 7
			}
			rows = append(rows, Row{Kind: PaddingRow, Depth: depth, Start: start, Bits: end - start})
			holes[0][0] = end
			if end == holes[0][1] {
				holes = holes[1:]
			}
		}
	}
	var ends []uint64 // of the rows that are open
	for _, r := range append(b.Rows, Row{Start: b.Size * 8}) {
		for ; len(ends) > r.Depth; ends = ends[:len(ends)-1] {
			flush(ends[len(ends)-1], len(ends))
		}
		flush(r.Start, r.Depth)
		rows = append(rows, r)
		if r.Opened {
			ends = append(ends, r.Start+r.Bits)
		}
	}
	b.Rows = rows[:len(rows)-1]
}

// FromIR describes an IR type as if the source had it, so that it can be laid out with no debug
// information. Fields are named by their index.
func (tb *Table) FromIR(t *ir.Type) *Type { return tb.fromIR(t, map[*ir.Type]*Type{}, 0) }

func (tb *Table) fromIR(t *ir.Type, made map[*ir.Type]*Type, depth int) *Type {
	if made[t] != nil {
		return made[t]
	}
	layout := tb.module.Layout()
	result := &Type{Kind: Basic, Language: CPlusPlus, Name: t.String(), Size: layout.Size(t), ir: t}
	made[t] = result
	if t.Kind == ir.StructKind && depth < maxDepth {
		result.Kind = Struct
		for i, offset := range layout.Struct(t).Offsets {
			field := tb.fromIR(t.Fields[i], made, depth+1)
			result.Fields = append(result.Fields, Member{Name: fmt.Sprint(i), Type: field, Offset: offset, Size: field.Size})
		}
	}
	return result
}
