package verify

import (
	"slices"

	"irlab/internal/ir"
)

// This file reads the members of metadata nodes. Each function takes nil, and gives nil or "" for
// what is of another kind, so that they chain.

func member(n *ir.Node, i int) ir.Metadata {
	if n == nil || i >= len(n.Fields) {
		return nil
	}
	return n.Fields[i].Value
}

func asNode(m ir.Metadata) *ir.Node {
	n, _ := m.(*ir.Node)
	return n
}

func asValue(m ir.Metadata) ir.Value {
	v, _ := m.(ir.MDValue)
	return v.Value
}

func asInt(m ir.Metadata) *ir.Const {
	k, ok := asValue(m).(*ir.Const)
	if !ok || k.Kind != ir.ConstInt {
		return nil
	}
	return k
}

func asText(m ir.Metadata) string {
	text, _ := m.(ir.MDString)
	return string(text)
}

func isString(m ir.Metadata) bool {
	_, ok := m.(ir.MDString)
	return ok
}

// all reports whether every member passes a test.
func all(members []ir.Field, test func(ir.Metadata) bool) bool {
	return !slices.ContainsFunc(members, func(f ir.Field) bool { return !test(f.Value) })
}
