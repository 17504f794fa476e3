package ditype

import "strconv"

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
}

// maxVisits limits one search of a type, since nested unions multiply the ways to reach a byte.
const maxVisits = 4096

// ScalarsAt returns the parts of a complete object of type t that hold the byte at an offset and
// have no parts of their own. There are several in a union or among bit-fields, and none in padding.
// An array of unknown length, or of length 0, is taken to go on for ever.
func (tb *Table) ScalarsAt(t *Type, offset uint64) []Part {
	var scalars []Part
	tb.visitAt(t, offset, func(p Part) {
		if u := tb.Complete(p.Type.Underlying()); !hasParts(u) {
			scalars = append(scalars, p)
		}
	})
	return scalars
}

func hasParts(t *Type) bool {
	return t.IsRecord() && !t.Incomplete || t.Kind == Vector || t.Kind == Array && t.Descriptor == ""
}

// visitAt calls visit for t and each part of it that holds the byte at an offset, outermost first.
func (tb *Table) visitAt(t *Type, offset uint64, visit func(Part)) {
	s := search{tb: tb, offset: offset, visit: visit}
	s.enter(Part{Type: t}, true, 0)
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
	case t.Elem.Size == 0:
		s.enter(Part{t.Elem, p.Offset, p.Path + "[0]", p.Member, p.InUnion}, true, depth+1)
	default:
		index := within / t.Elem.Size
		s.enter(Part{t.Elem, p.Offset + index*t.Elem.Size, p.Path + subscripts(t, index), p.Member, p.InUnion}, true, depth+1)
	}
}

func (s *search) enterMembers(p Part, t *Type, complete bool, depth int) {
	for _, base := range t.Bases {
		if !base.Virtual && (base.Size > 0 || s.offset < p.Offset+nextOffset(t, base.Offset)) {
			s.enter(Part{base.Type, p.Offset + base.Offset, p.Path, p.Member, p.InUnion}, false, depth+1)
		}
	}
	if complete && len(t.Bases) > 0 {
		bases, _ := s.tb.VirtualBases(t)
		for _, base := range bases {
			s.enter(Part{base.Type, p.Offset + base.Offset, p.Path, p.Member, p.InUnion}, false, depth+1)
		}
	}
	within := s.offset - p.Offset
	for i := range t.Fields {
		m := &t.Fields[i]
		end := m.Offset + m.Size
		if m.Size == 0 || t.Kind != Union && i == len(t.Fields)-1 && m.Bits == 0 {
			end = nextOffset(t, m.Offset)
		}
		if m.Offset <= within && within < end {
			s.enter(Part{m.Type, p.Offset + m.Offset, p.Path + selector(t, m), m, p.InUnion || t.Kind == Union}, true, depth+1)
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
func subscripts(array *Type, index uint64) string {
	if array.Language == Fortran {
		return "(…)"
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
		if t = last.Type.Underlying(); t.Kind == Array && t.Descriptor == "" {
			p.Type = t
			return p
		}
	}
	return Part{}
}
