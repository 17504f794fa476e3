package ir

import (
	"cmp"
	"slices"
)

// NodesWhere returns the numbered nodes that pass a test, in the order of their numbers. Most nodes
// are locations, so this is much quicker than going through Nodes for the few of another kind.
func (m *Module) NodesWhere(test func(*Node) bool) []*Node {
	var nodes []*Node
	for _, n := range m.nodes {
		if test(n) {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes
}
