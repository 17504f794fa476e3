// Package match works out which instruction became which, given a function before and after a
// change that was not recorded, such as one of LLVM's passes. Diffs that ignore renumbering, and
// the story of an instruction through an outside pipeline, are both read off that.
//
// It is inference. Names are trusted first, since LLVM keeps them; unnamed values are recognised
// by what they compute and by what uses them.
package match

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A Snapshot is a function as plain data, which stays as it is when the module changes.
type Snapshot struct {
	Ref    string  // "@f"
	Values []Value // the parameters, then each block followed by its instructions, without debug records
	header line
}

// A Kind tells the values of a function apart.
type Kind uint8

// The kinds of value.
const (
	Param Kind = iota
	Block
	Instr
)

// None stands where there is no value's index.
const None = -1

// A Value is a parameter, block or instruction. It is known by its index in [Snapshot.Values].
type Value struct {
	Kind  Kind
	Name  string // "" if it is numbered or has no result
	Ref   string // "%x" or "%3"; "" if it has no result
	Brief string // an instruction on one line, without metadata
	Block int    // an instruction's
	Line  ir.SourceLine

	op       ir.Opcode
	typ      string
	operands []operand
	line
}

type operand struct {
	local int    // None for a constant
	text  string // as it is written
}

// A line is how something is shown, and what of that counts as a difference.
type line struct {
	text  string   // without the debug location
	shape string   // with no local's name, and with what metadata and attribute groups hold in place of their numbers
	attrs []string // the members of its attribute groups
}

// A Camera takes snapshots of one module, for as long as that does not change.
type Camera struct {
	module *ir.Module
	keys   NodeKeys
}

// NewCamera returns a camera for a module.
func NewCamera(m *ir.Module) *Camera { return &Camera{m, NodeKeys{}} }

// Locals returns the values of f in the order of a snapshot's.
func Locals(f *ir.Func) []ir.Local {
	var locals []ir.Local
	for _, p := range f.Params() {
		locals = append(locals, p)
	}
	for _, b := range f.Blocks() {
		locals = append(locals, b)
		for in := range b.Instrs() {
			if in.Op != ir.OpDebug {
				locals = append(locals, in)
			}
		}
	}
	return locals
}

// Take returns a snapshot of f. That of a nil function is empty.
func (c *Camera) Take(f *ir.Func) *Snapshot {
	if f == nil {
		return &Snapshot{}
	}
	locals := Locals(f)
	s := &Snapshot{Ref: ir.Ref(f), Values: make([]Value, len(locals))}
	index := make(map[ir.Local]int, len(locals))
	refs := make(map[string]bool, len(locals))
	for i, local := range locals {
		index[local] = i
		s.Values[i] = Value{Name: local.Name(), Block: None, typ: local.Type().String()}
		if local.Type() != ir.Void {
			s.Values[i].Ref = ir.Ref(local)
			refs[s.Values[i].Ref] = true
		}
	}
	s.header = c.line(asm.Header(f), refs, f.Attrs.Fn)
	for i, local := range locals {
		v := &s.Values[i]
		switch local := local.(type) {
		case *ir.Block:
			v.Kind = Block
			v.line = line{text: v.Ref[1:] + ":", shape: "label"}
		case *ir.Instr:
			v.Kind = Instr
			v.Block = index[local.Block()]
			v.Brief = asm.Brief(local)
			v.Line = local.Loc.SourceLine()
			v.op = local.Op
			v.operands = operandsOf(local, index)
			v.line = c.line("  "+asm.Instr(local), refs, local.More().Attrs.Fn)
		}
	}
	return s
}

func operandsOf(in *ir.Instr, index map[ir.Local]int) []operand {
	operands := make([]operand, len(in.Operands()))
	for i, v := range in.Operands() {
		operands[i] = operand{None, asm.Operand(v)}
		local, _ := v.(ir.Local)
		if at, ok := index[local]; ok {
			operands[i].local = at
		}
	}
	return operands
}

var (
	debugAttachment = regexp.MustCompile(`,? !(dbg|DIAssignID) !\d+`)
	// Strings come first, so that nothing inside one is taken for a name or a number.
	token = regexp.MustCompile(`[%@]?"[^"]*"|%[-\w$.]+|[!#]\d+`)
)

// WithoutDebugInfo returns a line of IR without its debug location.
func WithoutDebugInfo(text string) string {
	if !strings.Contains(text, " !") {
		return text
	}
	return debugAttachment.ReplaceAllString(text, "")
}

func (c *Camera) line(text string, refs map[string]bool, attrs ir.Attrs) line {
	text = WithoutDebugInfo(text)
	l := line{text: text}
	for attr := range attrs.All() {
		l.attrs = append(l.attrs, attrText(attr))
	}
	slices.Sort(l.attrs)
	l.shape = token.ReplaceAllStringFunc(text, func(word string) string {
		switch {
		case refs[word]:
			return "%"
		case word[0] == '#':
			return strings.Join(l.attrs, " ")
		case word[0] == '!':
			id, _ := strconv.Atoi(word[1:])
			return "!" + strconv.FormatUint(c.keys.Of(c.module.Node(id)), 36)
		}
		return word
	})
	return l
}

func attrText(a ir.Attr) string {
	switch {
	case a.Form == ir.AttrKey:
		return strconv.Quote(a.Name)
	case a.Form == ir.AttrKeyValue:
		return fmt.Sprintf("%q=%q", a.Name, a.Arg)
	case a.Arg != "":
		return a.Name + "(" + a.Arg + ")"
	}
	return a.Name
}

// Size returns the number of instructions.
func (s *Snapshot) Size() int {
	size := 0
	for i := range s.Values {
		if s.Values[i].Kind == Instr {
			size++
		}
	}
	return size
}

// NodeKeys recognises metadata nodes by what they say, whatever their numbers. Two nodes that say
// the same have one key, also in different modules.
type NodeKeys map[*ir.Node]uint64

var seed = maphash.MakeSeed()

// identifying has the fields of debug info that say which thing a node is about. The others list
// what it contains, which may change while it remains the same thing.
var identifying = map[string]bool{"": true, "scope": true, "inlinedAt": true, "file": true, "var": true, "type": true, "baseType": true}

// Of returns the key of a node, which may be nil.
func (keys NodeKeys) Of(n *ir.Node) uint64 {
	key, known := keys[n]
	if known || n == nil {
		return key
	}
	keys[n] = 0 // what a cycle sees
	var h maphash.Hash
	h.SetSeed(seed)
	write := func(text string) { maphash.WriteComparable(&h, text) }
	write(n.Kind)
	maphash.WriteComparable(&h, n.Distinct)
	for _, field := range n.Fields {
		switch value := field.Value.(type) {
		case *ir.Node:
			// A loop's list of hints begins with where it is in the source, which is only debug info.
			if identifying[field.Name] && (n.Kind != "" || !value.Is("DILocation")) {
				maphash.WriteComparable(&h, keys.Of(value))
			}
		case ir.MDString:
			write(field.Name + string(value))
		case ir.MDWord:
			write(field.Name + string(value))
		case ir.MDValue:
			write(asm.Value(value.Value))
		}
	}
	keys[n] = h.Sum64()
	return keys[n]
}
