package ditype

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxYAML is the most text that llvm-dimeta's schema is written out to, in bytes. The schema repeats
// a record wherever it is met, so its size can be exponential in the program's.
const MaxYAML = 32 << 20

// ErrTooMuchYAML says that the text would be longer than MaxYAML.
var ErrTooMuchYAML = errors.New("the YAML would be larger than 32 MiB, since its schema repeats a record at every mention")

// YAML returns a document in llvm-dimeta's schema for each allocation that has a type, laid out as
// LLVM's writer does it. The schema has room for one type, so a block with several candidates is
// given as void *, and the candidates are named in a comment.
func (a *Analysis) YAML(list []*Allocation) (string, error) {
	w := a.newYAMLWriter()
	for _, al := range list {
		if al.Type == nil || al.runtimeOwned {
			continue
		}
		w.text.WriteString("---\n")
		if len(al.Candidates) > 1 {
			for _, c := range al.Candidates {
				w.text.WriteString("# candidate: " + quote(c.Type.String()) + "\n")
			}
		}
		w.open(0, "SourceLoc")
		w.pair(2, "File", quote(al.Place.File))
		w.pair(2, "Function", quote(al.Place.Function))
		w.pair(2, "Line", strconv.Itoa(al.Place.Line))
		s := flatten(al.Type)
		if al.extents != nil {
			s.counts = al.extents
		}
		w.typed(0, s)
	}
	return w.result()
}

// TypesYAML returns a document with no place for each type.
func (tb *Table) TypesYAML(types []*Type) (string, error) {
	w := tb.newYAMLWriter()
	for _, t := range types {
		w.text.WriteString("---\n")
		w.typed(0, flatten(t))
	}
	return w.result()
}

// UnitsYAML returns the document that lists the retained types of compile units.
func (tb *Table) UnitsYAML(units []Unit) (string, error) {
	w := tb.newYAMLWriter()
	w.text.WriteString("---\n")
	for _, unit := range units {
		w.item = true
		w.pair(2, "CUName", quote(unit.Name))
		if len(unit.Retained) > 0 {
			w.open(2, "Types")
		}
		for _, t := range unit.Retained {
			w.item = true
			w.typed(6, flatten(t))
		}
	}
	return w.result()
}

// A shape is a type as the schema sees it: an innermost type, and a summary of what is around it.
type shape struct {
	compound   *Type // or else the three below describe a fundamental type
	name       string
	extent     uint64
	encoding   Encoding
	counts     []uint64
	qualifiers []string
	typedef    string
	vectorSize uint64
}

func flatten(t *Type) shape {
	var s shape
	var pointerSize uint64
	for ; ; t = t.Elem {
		switch t.Kind {
		case Pointer, Reference, MemberPointer:
			pointerSize = t.Size
			s.addPointer(t)
			if t.Name == vtableEntryName {
				return s.fundamental(t.Name, t.Size, "vtable_ptr")
			}
		case Qualified:
			if t.Name == "const" {
				s.qualifiers = append(s.qualifiers, "const")
			}
		case Typedef:
			s.typedef = cmp.Or(s.typedef, t.Name)
		case Array, Vector:
			s.addArray(t)
		case Void:
			return s.fundamental("void", pointerSize, "void_ptr")
		case Function:
			return s.fundamental("", pointerSize, "function_ptr")
		case String:
			return s.fundamental(cmp.Or(t.Name, "character"), max(t.Size, 1), "string")
		case Basic, Unknown:
			return s.fundamental(t.Name, t.Size, cmp.Or(t.Encoding, NoEncoding))
		default:
			s.compound = t
			return s
		}
	}
}

func (s shape) fundamental(name string, extent uint64, encoding Encoding) shape {
	s.name = name
	s.extent = extent
	s.encoding = encoding
	return s
}

func (s *shape) addPointer(t *Type) {
	switch {
	case t.Kind == Pointer:
		s.qualifiers = append(s.qualifiers, "ptr")
	case t.Kind == MemberPointer:
		s.qualifiers = append(s.qualifiers, "ptr_to_mem")
	case t.Name == "&": // the schema has no word for &&
		s.qualifiers = append(s.qualifiers, "ref")
	}
}

func (s *shape) addArray(t *Type) {
	count, _ := t.Count()
	s.counts = append(s.counts, count)
	s.qualifiers = append(s.qualifiers, t.Kind.String())
	if t.Kind == Vector {
		s.vectorSize = t.Size
	}
	if t.Descriptor == "pointer" {
		s.qualifiers = append(s.qualifiers, "ptr")
	}
}

type yamlWriter struct {
	tb     *Table
	text   strings.Builder
	item   bool // the next key starts an item of a list
	opened map[*Type]bool
}

func (tb *Table) newYAMLWriter() *yamlWriter { return &yamlWriter{tb: tb, opened: map[*Type]bool{}} }

func (w *yamlWriter) full() bool { return w.text.Len() > MaxYAML }

func (w *yamlWriter) result() (string, error) {
	if w.full() {
		return "", ErrTooMuchYAML
	}
	return w.text.String(), nil
}

func (w *yamlWriter) key(indent int, key string) {
	if w.item {
		w.text.WriteString(strings.Repeat(" ", indent-2))
		w.text.WriteString("- ")
	} else {
		w.text.WriteString(strings.Repeat(" ", indent))
	}
	w.item = false
	w.text.WriteString(key)
	w.text.WriteByte(':')
}

func (w *yamlWriter) open(indent int, key string) {
	if !w.full() {
		w.key(indent, key)
		w.text.WriteByte('\n')
	}
}

// pair writes a key with its value, unless that is "".
func (w *yamlWriter) pair(indent int, key, value string) {
	if value != "" && !w.full() {
		w.key(indent, key)
		w.text.WriteString(strings.Repeat(" ", 16-len(key)))
		w.text.WriteString(value)
		w.text.WriteByte('\n')
	}
}

func (w *yamlWriter) flag(indent int, key string, set bool) {
	if set {
		w.pair(indent, key, "true")
	}
}

func (w *yamlWriter) typed(indent int, s shape) {
	w.pair(indent, "Builtin", strconv.FormatBool(s.compound == nil))
	w.open(indent, "Type")
	w.shape(indent+2, s)
}

func (w *yamlWriter) shape(indent int, s shape) {
	if s.compound == nil {
		w.pair(indent, "Fundamental", fmt.Sprintf("{ Name: %s, Extent: %d, Encoding: %s }", quote(s.name), s.extent, s.encoding))
	} else {
		w.open(indent, "Compound")
		w.compound(indent+2, s.compound)
	}
	w.pair(indent, "Array", flowNumbers(s.counts))
	w.pair(indent, "Qualifiers", flow(s.qualifiers))
	if s.typedef != "" {
		w.pair(indent, "Typedef", quote(s.typedef))
	}
	if s.vectorSize != 0 {
		w.flag(indent, "Vector", true)
		w.pair(indent, "VectorSize", decimal(s.vectorSize))
	}
	w.flag(indent, "ForwardDecl", s.compound != nil && s.compound.Incomplete)
	w.flag(indent, "Recurring", w.opened[s.compound])
}

func (w *yamlWriter) compound(indent int, t *Type) {
	w.pair(indent, "Name", quote(t.Name))
	if t.Identifier != "" {
		w.pair(indent, "Identifier", quote(t.Identifier))
	}
	w.pair(indent, "Type", t.Kind.String())
	w.pair(indent, "Extent", decimal(t.Size))
	if w.opened[t] || w.full() { // indentation grows with depth, so the limit on text bounds the recursion
		return
	}
	w.opened[t] = true
	defer delete(w.opened, t)

	members, placed := t.Fields, t.Fields
	for _, e := range t.Enumerators {
		members = append(members, Member{Name: e.Name, Type: t.Elem.Underlying(), Size: t.Elem.Size})
		placed = members[:1]
	}
	var sizes, offsets []uint64
	for _, m := range placed {
		if m.Bits != 0 {
			m.Size = m.Bits / 8
		}
		sizes, offsets = append(sizes, m.Size), append(offsets, m.Offset)
	}
	w.pair(indent, "Sizes", flowNumbers(sizes))
	w.pair(indent, "Offsets", flowNumbers(offsets))
	w.bases(indent, t)
	w.members(indent, "Members", members)
	w.members(indent, "Static_Members", t.Statics, "static")
}

func (w *yamlWriter) bases(indent int, t *Type) {
	if len(t.Bases) > 0 {
		w.open(indent, "Base")
	}
	for _, base := range t.Bases {
		s := flatten(base.Type)
		w.item = true
		w.open(indent+4, "BaseClass")
		w.shape(indent+6, s)
		if base.Virtual {
			virtual, _ := w.tb.VirtualBases(t)
			if i := w.tb.indexOfBase(virtual, w.tb.classOf(base)); i >= 0 {
				base.Offset = virtual[i].Offset
			}
		}
		if base.Offset != 0 {
			w.pair(indent+4, "Offset", decimal(base.Offset))
		}
		w.flag(indent+4, "EBO", s.compound != nil && s.compound.Size == 1 && w.tb.dataSize(s.compound, 0) == 0)
	}
}

func (w *yamlWriter) members(indent int, key string, members []Member, extra ...string) {
	if len(members) > 0 {
		w.open(indent, key)
	}
	for _, m := range members {
		s := flatten(m.Type)
		s.qualifiers = append(s.qualifiers, extra...)
		w.item = true
		w.pair(indent+4, "Name", quote(m.Name))
		w.typed(indent+4, s)
	}
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

func flow(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "[ " + strings.Join(words, ", ") + " ]"
}

func flowNumbers(numbers []uint64) string {
	words := make([]string, len(numbers))
	for i, n := range numbers {
		words[i] = decimal(n)
	}
	return flow(words)
}

// quote spells a string as a YAML scalar that every version of YAML reads back as that string.
func quote(s string) string {
	plain := s != "" && !strings.ContainsAny(s[:1], "0123456789 .-") && !strings.HasSuffix(s, " ")
	for _, r := range s {
		switch {
		case r == utf8.RuneError || !strconv.IsPrint(r):
			return strconv.Quote(s)
		case r != '_' && r != ' ' && r != '.' && r != '-' && !isAlphanumeric(r):
			plain = false
		}
	}
	if plain && !isYAMLKeyword(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// isYAMLKeyword leaves out y and n, which only the letter of YAML 1.1 takes for booleans.
func isYAMLKeyword(s string) bool {
	switch strings.ToLower(s) {
	case "null", "true", "false", "yes", "no", "on", "off":
		return true
	}
	return false
}
