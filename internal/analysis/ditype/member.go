package ditype

import (
	"slices"
	"strconv"
	"strings"
)

// A Part is an object inside another: a member, an element, or a member of one of those.
type Part struct {
	Type   *Type
	Offset uint64 // from the start of the whole
	// Path leads from the whole to the part, as in ".rows[2].data". Bases and anonymous members add
	// nothing to it, as in the source.
	Path string
	// Member is the innermost field on the path, or nil if there is none.
	Member *Member
	// InUnion says that the path picked one alternative of a union.
	InUnion bool

	// strides are the steps of the unknown indices in an offset that no array on the path accounts for.
	strides []int64
}

// inner returns the part of type t that lies some bytes into p.
func (p Part) inner(t *Type, offset uint64, path string) Part {
	p.Type = t
	p.Offset = p.Offset + offset
	p.Path = p.Path + path
	return p
}

// withoutMultiples returns the strides that do not step over whole elements of a size.
func withoutMultiples(strides []int64, size uint64) []int64 {
	return slices.DeleteFunc(slices.Clone(strides), func(s int64) bool { return size != 0 && s%int64(size) == 0 })
}

// maxVisits limits one search of a type, since nested unions multiply the ways to reach a byte.
const maxVisits = 4096

// ScalarsAt returns the parts of a complete object of type t that hold the byte at an offset and
// have no parts of their own. There are several in a union or among bit-fields, and none in padding.
// An array of unknown length, or of length 0, is taken to go on for ever.
func (tb *Table) ScalarsAt(t *Type, offset uint64) []Part {
	var scalars []Part
	tb.visitAt(Part{Type: t}, offset, func(p Part) {
		if u := tb.Complete(p.Type.Underlying()); !hasParts(u) {
			scalars = append(scalars, p)
		}
	})
	return scalars
}

func hasParts(t *Type) bool {
	return t.IsRecord() && !t.Incomplete || t.Kind == Vector || t.Kind == Array && t.Descriptor == ""
}

// visitAt calls visit for whole and each part of it that holds the byte at an offset, outermost first.
func (tb *Table) visitAt(whole Part, offset uint64, visit func(Part)) {
	s := search{tb: tb, offset: offset, visit: visit}
	s.enter(whole, true, 0)
}

type search struct {
	tb     *Table
	offset uint64
	visit  func(Part)
	visits int
}

// enter visits p if it holds the byte sought. A base class is not complete: its virtual bases lie
// wherever the derived class puts them.
func (s *search) enter(p Part, complete bool, depth int) {
	t := s.tb.Complete(p.Type.Underlying())
	if s.offset < p.Offset || depth > maxDepth || s.visits > maxVisits {
		return
	}
	within := s.offset - p.Offset
	if within >= t.Size && t.Size != 0 && !isOpenEnded(t) {
		return
	}
	s.visits++
	s.visit(p)
	switch {
	case !hasParts(t):
	case t.IsRecord():
		s.enterMembers(p, t, complete, depth)
	default:
		size := max(t.Elem.Size, 1)
		index, strides := within/size, withoutMultiples(p.strides, size)
		element := p.inner(t.Elem, index*size, subscripts(t, index, len(strides) < len(p.strides)))
		element.strides = strides
		s.enter(element, true, depth+1)
	}
}

func (s *search) enterMembers(p Part, t *Type, complete bool, depth int) {
	for _, base := range t.Bases {
		if !base.Virtual && (base.Size > 0 || s.offset < p.Offset+nextOffset(t, base.Offset)) {
			s.enter(p.inner(base.Type, base.Offset, ""), false, depth+1)
		}
	}
	if complete && len(t.Bases) > 0 {
		bases, _ := s.tb.VirtualBases(t)
		for _, base := range bases {
			s.enter(p.inner(base.Type, base.Offset, ""), false, depth+1)
		}
	}
	within := s.offset - p.Offset
	for i := range t.Fields {
		m := &t.Fields[i]
		end := m.Offset + m.Size
		if u := m.Type.Underlying(); i == len(t.Fields)-1 && (u.Kind == Array && u.Size == 0 || isOpenEnded(u)) {
			end = endless
		}
		if m.Offset <= within && within < end {
			field := p.inner(m.Type, m.Offset, selector(t, m))
			field.Member, field.InUnion = m, p.InUnion || t.Kind == Union
			s.enter(field, true, depth+1)
		}
	}
}

const endless = 1 << 62

// nextOffset returns where the first member of t that lies after an offset starts, or endless.
func nextOffset(t *Type, after uint64) uint64 {
	next := uint64(endless)
	for _, list := range [][]Member{t.Bases, t.Fields} {
		for _, m := range list {
			if m.Offset > after {
				next = min(next, m.Offset)
			}
		}
	}
	return next
}

func selector(record *Type, m *Member) string {
	switch {
	case m.Name == "":
		return ""
	case record.Language == Fortran:
		return "%" + m.Name
	}
	return "." + m.Name
}

// subscripts spells the position of an array's element, counted through all its dimensions.
func subscripts(array *Type, index uint64, varies bool) string {
	switch {
	case array.Language == Fortran:
		return "(…)"
	case varies:
		return strings.Repeat("[…]", len(array.Dims))
	}
	text := ""
	for i := len(array.Dims) - 1; i > 0; i-- {
		if count := array.Dims[i].Count; count > 0 {
			text = "[" + strconv.FormatUint(index%uint64(count), 10) + "]" + text
			index /= uint64(count)
		}
	}
	return "[" + strconv.FormatUint(index, 10) + "]" + text
}

// isOpenEnded reports whether t is a record that ends in a flexible array.
func isOpenEnded(t *Type) bool {
	array := trailingArray(t).Type
	return array != nil && array.Size == 0
}

// trailingArray returns the array that a struct ends in, or the zero Part.
func trailingArray(t *Type) Part {
	var p Part
	for range maxDepth {
		if t.Kind != Struct && t.Kind != Class || len(t.Fields) == 0 {
			break
		}
		last := &t.Fields[len(t.Fields)-1]
		p.Offset, p.Member = p.Offset+last.Offset, last
		t = last.Type.Underlying()
		if t.Kind == Array && t.Descriptor == "" {
			p.Type = t
			return p
		}
	}
	return Part{}
}

// Same reports whether a and b are one type, apart from typedefs and qualifiers.
func Same(a, b *Type) bool {
	for ; a != nil && b != nil; a, b = a.Elem, b.Elem {
		a, b = a.Underlying(), b.Underlying()
		if a == b {
			return true
		}
		switch {
		case a.IsRecord() && b.IsRecord() && (a.Incomplete || b.Incomplete):
			return a.Scope+a.Name == b.Scope+b.Name
		case a.Kind != b.Kind, a.Name != b.Name, a.Scope != b.Scope, a.Size != b.Size, !slices.Equal(a.Dims, b.Dims):
			return false
		case a.Kind == Function:
			return a.String() == b.String()
		case a.IsRecord():
			return a.Node.SourceLine() == b.Node.SourceLine() && slices.EqualFunc(a.Fields, b.Fields, func(x, y Member) bool { return x.Name == y.Name })
		}
	}
	return a == b
}
