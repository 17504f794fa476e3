package libstdcxx

// A std::list is a ring of nodes, one of which is its header. Each begins with pointers to the next and the previous.

func (r *Runtime) next(node uint64) uint64 { return r.word(node) }

func (r *Runtime) previous(node uint64) uint64 { return r.word(node + 8) }

// chain makes each node the next of the one before it.
func (r *Runtime) chain(nodes ...uint64) {
	for i, node := range nodes[1:] {
		r.setWords(nodes[i], node)
		r.setWords(node+8, nodes[i])
	}
}

func defList(t table) {
	const class = "__detail::_List_node_base"
	t.do(in(class, "_M_hook("+class+"*)"), func(c *call) {
		node, position := c.arg[0], c.arg[1]
		c.chain(c.previous(position), node, position)
	})
	t.do(in(class, "_M_unhook()"), func(c *call) { c.chain(c.previous(c.arg[0]), c.next(c.arg[0])) })
	t.do(in(class, "_M_transfer("+class+"*, "+class+"*)"), func(c *call) {
		position := c.arg[0]
		first := c.arg[1]
		end := c.arg[2]
		if position == end {
			return
		}
		last := c.previous(end)
		c.chain(c.previous(first), end)
		c.chain(c.previous(position), first)
		c.chain(last, position)
	})
	t.do(in(class, "_M_reverse()"), func(c *call) {
		for node := c.arg[0]; ; {
			next := c.next(node)
			c.setWords(node, c.previous(node), next)
			node = next
			if node == c.arg[0] {
				return
			}
		}
	})
	t.do(in(class, "swap("+class+"&, "+class+"&)"), func(c *call) {
		// adopt gives a header the nodes from first to last, which belonged to another.
		adopt := func(header, other, first, last uint64) {
			if first == other {
				c.chain(header, header)
				return
			}
			c.chain(header, first)
			c.chain(last, header)
		}
		a, b := c.arg[0], c.arg[1]
		first, last := c.next(a), c.previous(a)
		adopt(a, b, c.next(b), c.previous(b))
		adopt(b, a, first, last)
	})
}
