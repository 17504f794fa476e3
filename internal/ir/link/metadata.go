package link

import (
	"slices"
	"strconv"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A nodeMap gives the linked module's node for each node of an input. As in LLVM, nodes that have
// the same contents and are not distinct become one, so that two modules agree on what "int" is.
type nodeMap struct {
	mapped     map[*ir.Node]*ir.Node
	serials    map[*ir.Node]int // of the nodes that were made, which stand for them in keys
	byContents map[string]*ir.Node
	open       map[*ir.Node]bool // the nodes being made; true once a cycle has led back to one
	numbered   int
}

func newNodeMap() nodeMap {
	return nodeMap{mapped: map[*ir.Node]*ir.Node{}, serials: map[*ir.Node]int{}, byContents: map[string]*ir.Node{}, open: map[*ir.Node]bool{}}
}

// node maps a node, which may be nil.
func (l *linker) node(n *ir.Node) *ir.Node {
	m := &l.nodes
	made := m.mapped[n]
	if n == nil || made != nil {
		_, isOpen := m.open[made]
		if isOpen {
			m.open[made] = true
		}
		return made
	}
	made = &ir.Node{ID: n.ID, Distinct: n.Distinct, Kind: n.Kind, Fields: slices.Clone(n.Fields)}
	m.mapped[n] = made
	m.serials[made] = len(m.serials)
	m.open[made] = false
	for i, f := range n.Fields {
		made.Fields[i].Value = l.metadata(f.Value)
	}
	inCycle := m.open[made]
	delete(m.open, made)
	if !n.Distinct && !inCycle {
		key := m.keyOf(made)
		same := m.byContents[key]
		if same != nil {
			m.mapped[n] = same
			return same
		}
		m.byContents[key] = made
	}
	if n.ID != ir.Inline {
		made.ID = m.numbered
		m.numbered++
		l.out.AppendNode(made)
	}
	return made
}

// keyOf spells the contents of a node whose members have been mapped.
func (m *nodeMap) keyOf(n *ir.Node) string {
	key := strconv.AppendBool([]byte(n.Kind), n.ID == ir.Inline)
	for _, f := range n.Fields {
		key = append(append(key, ','), f.Name...)
		switch v := f.Value.(type) {
		case *ir.Node:
			key = strconv.AppendInt(append(key, '!'), int64(m.serials[v]), 10)
		case ir.MDOperand:
			key = strconv.AppendInt(append(key, '#'), int64(v), 10)
		case ir.MDString:
			key = strconv.AppendQuote(key, string(v))
		case ir.MDWord:
			key = append(append(key, '='), v...)
		case ir.MDValue:
			key = append(append(key, ':'), asm.Value(v.Value)...)
		}
	}
	return string(key)
}

func (l *linker) metadata(m ir.Metadata) ir.Metadata {
	switch m := m.(type) {
	case *ir.Node:
		return l.node(m)
	case ir.MDValue:
		return ir.MDValue{Value: l.value(m.Value)}
	}
	return m
}

func (l *linker) attachments(list ir.Attachments) ir.Attachments {
	list = slices.Clone(list)
	for i, a := range list {
		list[i].Node = l.node(a.Node)
	}
	return list
}

// joinNamedMetadata joins the lists of one name. The module flags are merged by their own rules.
func (l *linker) joinNamedMetadata() error {
	flags, err := l.mergeFlags()
	if err != nil {
		return err
	}
	type entry struct {
		list string
		node *ir.Node
	}
	listed := map[entry]bool{}
	positions := map[string]int{}
	for _, in := range l.inputs {
		for _, named := range in.Module.Named {
			at, known := positions[named.Name]
			if !known {
				at = len(l.out.Named)
				positions[named.Name] = at
				l.out.Named = append(l.out.Named, ir.NamedNodes{Name: named.Name})
			}
			joined := &l.out.Named[at]
			if named.Name == flagList {
				joined.Nodes = flags
				continue
			}
			for _, n := range named.Nodes {
				next := entry{named.Name, l.node(n)}
				if !listed[next] {
					listed[next] = true
					joined.Nodes = append(joined.Nodes, next.node)
				}
			}
		}
	}
	return nil
}
