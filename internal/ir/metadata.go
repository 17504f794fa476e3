package ir

import (
	"slices"
	"strconv"
)

// Metadata is a *Node, MDString, MDWord, MDValue or MDOperand. The nil Metadata is null.
type Metadata interface{ isMetadata() }

// MDString is !"text" in a tuple, or "text" in a field of a specialised node.
type MDString string

// MDWord is anything else that a specialised node holds, as written: 42, true, DW_TAG_member,
// "DIFlagPrototyped | DIFlagArtificial".
type MDWord string

// MDValue is a constant or a global, as in !{i32 7}.
type MDValue struct{ Value Value }

// MDOperand, inside a [DebugRecord], is the operand of the record's instruction with that index.
type MDOperand int

// Inline is the ID of a node that is written where it is used.
const Inline = -1

// A Node is a metadata tuple, or a specialised node such as !DILocation(line: 3, scope: !5).
type Node struct {
	ID       int // the N of !N, or Inline
	Distinct bool
	Kind     string // "DILocation"; "" for a tuple
	Fields   []Field
}

// A Field is a member of a node. Name is "" in a tuple, a DIExpression and a DIArgList.
type Field struct {
	Name  string
	Value Metadata
}

func (*Node) isMetadata()     {}
func (MDString) isMetadata()  {}
func (MDWord) isMetadata()    {}
func (MDValue) isMetadata()   {}
func (MDOperand) isMetadata() {}

// Get returns the value of a field, or nil. It and the getters below accept a nil node, so they chain.
func (n *Node) Get(name string) Metadata {
	if n != nil {
		for i := range n.Fields {
			if n.Fields[i].Name == name {
				return n.Fields[i].Value
			}
		}
	}
	return nil
}

// Child returns the node in a field, or nil.
func (n *Node) Child(name string) *Node {
	child, _ := n.Get(name).(*Node)
	return child
}

// Text returns the string or word in a field, or "".
func (n *Node) Text(name string) string {
	switch v := n.Get(name).(type) {
	case MDString:
		return string(v)
	case MDWord:
		return string(v)
	}
	return ""
}

// Int returns the number in a field, bare or typed, and whether there is one.
func (n *Node) Int(name string) (int64, bool) {
	switch v := n.Get(name).(type) {
	case MDWord:
		if i, err := strconv.ParseInt(string(v), 10, 64); err == nil {
			return i, true
		}
		u, err := strconv.ParseUint(string(v), 10, 64)
		return int64(u), err == nil
	case MDValue:
		return IntValue(v.Value)
	}
	return 0, false
}

// Is reports whether n is a node of the given kind.
func (n *Node) Is(kind string) bool { return n != nil && n.Kind == kind }

// Children returns the members of n that are nodes.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	var children []*Node
	for _, f := range n.Fields {
		if child, ok := f.Value.(*Node); ok {
			children = append(children, child)
		}
	}
	return children
}

// A MetaValue is metadata passed to a call.
type MetaValue struct{ Metadata Metadata }

// Type returns the metadata type.
func (*MetaValue) Type() *Type { return MetadataType }

// An Attachment is "!kind !node" on an instruction or a global.
type Attachment struct {
	Kind string
	Node *Node
}

// Attachments is a list of attachments. Lists are shared, so its methods never change one in place.
type Attachments []Attachment

// Get returns the first node attached under kind, or nil.
func (as Attachments) Get(kind string) *Node {
	for _, a := range as {
		if a.Kind == kind {
			return a.Node
		}
	}
	return nil
}

// Keep returns the attachments whose kind passes the test.
func (as Attachments) Keep(test func(kind string) bool) Attachments {
	return slices.DeleteFunc(slices.Clone(as), func(a Attachment) bool { return !test(a.Kind) })
}

// A DebugRecord is the body of an OpDebug instruction, whose Loc is the record's location. Values,
// constant or not, are operands of the instruction, and appear in Args as [MDOperand], directly or
// in an inline DIArgList. They are debug uses, so they never keep a value alive.
type DebugRecord struct {
	Kind string     // value, declare, assign, label, addr, declare_value
	Args []Metadata // location, variable, expression; then for assign: ID, address, expression
	// Intrinsic is the llvm.dbg function when the record was read as a call, and is written as one.
	Intrinsic *Func
}

func (r *DebugRecord) node(i int) *Node {
	if i >= len(r.Args) {
		return nil
	}
	n, _ := r.Args[i].(*Node)
	return n
}

// Variable returns the record's DILocalVariable, or nil for a label.
func (r *DebugRecord) Variable() *Node { return r.node(1) }

// Expression returns the record's DIExpression, or nil for a label.
func (r *DebugRecord) Expression() *Node { return r.node(2) }

// A SourceLine is a place in the program that a module was compiled from.
type SourceLine struct {
	Directory, File string
	Line, Column    int
}

// SourceLine decodes a DILocation, or any debug node with a line. Line is 0 if it is not known.
func (n *Node) SourceLine() SourceLine {
	line, _ := n.Int("line")
	column, _ := n.Int("column")
	file := n.Child("file")
	if file == nil {
		file = n.Child("scope").Child("file")
	}
	return SourceLine{file.Text("directory"), file.Text("filename"), int(line), int(column)}
}
