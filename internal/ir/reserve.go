package ir

// ReserveNodes makes room for n numbered nodes in a module that has none yet.
func (m *Module) ReserveNodes(n int) {
	if len(m.nodes) == 0 {
		m.nodes = make(map[int]*Node, n)
	}
}
