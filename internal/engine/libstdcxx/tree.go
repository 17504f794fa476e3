package libstdcxx

// This file balances the red-black trees of std::map and std::set, after Cormen, Leiserson, Rivest
// and Stein, "Introduction to Algorithms", chapter 13.
//
// A node begins with its colour and three pointers. The tree's header is a red node whose parent
// is the root, and whose children are the least and the greatest node. It is the root's parent, and end().

// A side is the offset of a node's pointer to one of its children.
type side uint64

const (
	parentAt      = 8
	left     side = 16
	right    side = 24
)

func (s side) other() side { return left + right - s }

type colour uint64

const (
	red colour = iota
	black
)

type tree struct {
	*Runtime
	header uint64
}

func (t tree) parent(node uint64) uint64 { return t.word(node + parentAt) }

func (t tree) child(node uint64, s side) uint64 { return t.word(node + uint64(s)) }

// isRed is false for a missing child.
func (t tree) isRed(node uint64) bool { return node != 0 && t.colour(node) == red }

func (t tree) colour(node uint64) colour { return colour(t.load(node, 4)) }

func (t tree) paint(node uint64, c colour) { t.store(node, 4, uint64(c)) }

func (t tree) root() uint64 { return t.parent(t.header) }

// sideOf says which child a node is. A missing one is told by its parent's null pointer.
func (t tree) sideOf(node, parent uint64) side {
	if t.child(parent, left) == node {
		return left
	}
	return right
}

// attach makes child, which may be null, a child of node.
func (t tree) attach(node uint64, s side, child uint64) {
	t.setWords(node+uint64(s), child)
	if child != 0 {
		t.setWords(child+parentAt, node)
	}
}

// transplant puts replacement, which may be null, where node hangs.
func (t tree) transplant(node, replacement uint64) {
	parent := t.parent(node)
	if parent != t.header {
		t.attach(parent, t.sideOf(node, parent), replacement)
		return
	}
	t.setWords(t.header+parentAt, replacement)
	if replacement != 0 {
		t.setWords(replacement+parentAt, t.header)
	}
}

// rotate moves a node down to one side, and its other child up into its place.
func (t tree) rotate(node uint64, s side) {
	riser := t.child(node, s.other())
	t.attach(node, s.other(), t.child(riser, s))
	t.transplant(node, riser)
	t.attach(riser, s, node)
}

// extreme returns the last node on one side of a subtree.
func (t tree) extreme(node uint64, s side) uint64 {
	for t.child(node, s) != 0 {
		node = t.child(node, s)
	}
	return node
}

// isHeader tells the header from the root, which is also its own grandparent, by the colour.
func (t tree) isHeader(node uint64) bool {
	return t.isRed(node) && (t.parent(node) == 0 || t.parent(t.parent(node)) == node)
}

// neighbour returns the next node in order towards one side, or the header if there is none.
func (t tree) neighbour(node uint64, s side) uint64 {
	if t.isHeader(node) {
		if s == right || t.parent(node) == 0 {
			t.system.Misuse("an iterator of a map or set is moved past its end")
		}
		return t.child(node, right)
	}
	if child := t.child(node, s); child != 0 {
		return t.extreme(child, s.other())
	}
	for {
		parent := t.parent(node)
		if t.child(parent, s) != node || t.isHeader(parent) {
			return parent
		}
		node = parent
	}
}

func (t tree) insert(node, parent uint64, s side) {
	t.paint(node, red)
	t.setWords(node+parentAt, parent, 0, 0)
	if parent == t.header {
		t.setWords(t.header+parentAt, node, node, node)
	} else {
		t.attach(parent, s, node)
		if t.child(t.header, s) == parent {
			t.setWords(t.header+uint64(s), node)
		}
	}
	// The one flaw left is that node and its parent may both be red.
	for node != t.root() && t.isRed(t.parent(node)) {
		parent := t.parent(node)
		grandparent := t.parent(parent)
		s := t.sideOf(parent, grandparent)
		t.paint(grandparent, red)
		if uncle := t.child(grandparent, s.other()); t.isRed(uncle) {
			// Recolouring moves the flaw two levels up.
			t.paint(parent, black)
			t.paint(uncle, black)
			node = grandparent
			continue
		}
		if t.sideOf(node, parent) != s {
			t.rotate(parent, s)
			parent = node
		}
		t.paint(parent, black)
		t.rotate(grandparent, s.other())
		break
	}
	t.paint(t.root(), black)
}

func (t tree) erase(node uint64) {
	least, greatest := t.child(t.header, left), t.child(t.header, right)
	if node == least {
		t.setWords(t.header+uint64(left), t.neighbour(node, right))
	}
	if node == greatest {
		t.setWords(t.header+uint64(right), t.neighbour(node, left))
	}

	// A node with two children gives its place and colour to its successor, which has one at most.
	leaving := node
	if t.child(node, left) != 0 && t.child(node, right) != 0 {
		leaving = t.extreme(t.child(node, right), left)
	}
	orphan := t.child(leaving, left) | t.child(leaving, right)
	parent := t.parent(leaving)
	lost := t.colour(leaving)
	t.transplant(leaving, orphan)
	if leaving != node {
		t.transplant(node, leaving)
		t.attach(leaving, left, t.child(node, left))
		t.attach(leaving, right, t.child(node, right))
		t.paint(leaving, t.colour(node))
		if parent == node {
			parent = leaving
		}
	}
	if lost == black {
		t.restoreBlack(orphan, parent)
	}
}

// restoreBlack mends a tree in which the paths through node, which may be null, lack one black node.
func (t tree) restoreBlack(node, parent uint64) {
	for node != t.root() && !t.isRed(node) {
		s := t.sideOf(node, parent)
		sibling := t.child(parent, s.other())
		if t.isRed(sibling) {
			t.paint(sibling, black)
			t.paint(parent, red)
			t.rotate(parent, s)
			sibling = t.child(parent, s.other())
		}
		near, far := t.child(sibling, s), t.child(sibling, s.other())
		if !t.isRed(near) && !t.isRed(far) {
			// Now the paths through the sibling lack one too, so the flaw moves up.
			t.paint(sibling, red)
			node = parent
			parent = t.parent(node)
			continue
		}
		if !t.isRed(far) {
			t.rotate(sibling, s.other())
			sibling, far = near, sibling
		}
		t.paint(sibling, t.colour(parent))
		t.paint(parent, black)
		t.paint(far, black)
		t.rotate(parent, s)
		return
	}
	if node != 0 {
		t.paint(node, black)
	}
}

func defTree(t table) {
	const node = "_Rb_tree_node_base"
	t.def("_Rb_tree_increment("+node+"*)", func(c *call) uint64 { return tree{Runtime: c.Runtime}.neighbour(c.arg[0], right) })
	t.def("_Rb_tree_decrement("+node+"*)", func(c *call) uint64 { return tree{Runtime: c.Runtime}.neighbour(c.arg[0], left) })
	t.do("_Rb_tree_insert_and_rebalance(bool, "+node+"*, "+node+"*, "+node+"&)", func(c *call) {
		s := right
		if c.arg[0]&1 != 0 {
			s = left
		}
		tree{c.Runtime, c.arg[3]}.insert(c.arg[1], c.arg[2], s)
	})
	t.def("_Rb_tree_rebalance_for_erase("+node+"*, "+node+"&)", func(c *call) uint64 {
		if c.arg[0] == c.arg[1] {
			c.system.Misuse("end() of a map or set is erased")
		}
		tree{c.Runtime, c.arg[1]}.erase(c.arg[0])
		return c.arg[0]
	})
}
