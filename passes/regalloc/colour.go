package regalloc

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"irlab/internal/ir/words"
)

// A node with fewer than K neighbours can be coloured whatever they get, so it can be put aside while
// they are. That lowers their degrees in turn. When the graph is empty the nodes come back in the
// reverse order, and each takes a colour that its neighbours have left free.

// A kind is a kind of decision.
type kind string

const (
	simplify       kind = "simplify"        // a node of low degree goes on the stack
	coalesce       kind = "coalesce"        // the two ends of a move become one node
	freeze         kind = "freeze"          // a node's moves are given up, so that it can be simplified
	potentialSpill kind = "potential spill" // a node of high degree goes on the stack, in hope
	selectColour   kind = "select"          // a node comes off the stack, and gets a register
	actualSpill    kind = "actual spill"    // a node comes off the stack, and none is free
)

// A decision is one step of the colouring.
type decision struct {
	kind      kind
	node      *node
	merged    *node // for coalesce, what has become a part of node
	what, why words.Text
}

const noRegister = -1

func registerName(register int) string { return fmt.Sprint("r", register) }

// A colouring is a run of the algorithm on one graph. Its slices are indexed as the graph's nodes are.
type colouring struct {
	*graph
	registers int // K
	decisions []decision
	register  []int // for the node that stands for a group

	into    []*node   // what a node has been coalesced into, or nil
	members [][]*node // what has been coalesced into a node, and the node itself
	// adjacent has the neighbours that are still in the graph. That of a node on the stack is as it was
	// when the node left, and so has just those that will be coloured before it.
	adjacent []map[*node]bool
	isGone   []bool  // it is on the stack, or has been coalesced
	movesOf  [][]int // as indices of graph.moves
	isOver   []bool  // for each move: it has been coalesced, or given up
	lowList  []*node // nodes that may have become ready to simplify
	nextMove int     // where the search for a move to coalesce goes on
	stack    []*node
}

func colour(g *graph, registers int, coalescing bool) *colouring {
	size := len(g.nodes)
	k := &colouring{
		graph: g, registers: registers, register: slices.Repeat([]int{noRegister}, size),
		into: make([]*node, size), members: make([][]*node, size), adjacent: make([]map[*node]bool, size),
		isGone: make([]bool, size), movesOf: make([][]int, size), isOver: slices.Repeat([]bool{!coalescing}, len(g.moves)),
		lowList: slices.Clone(g.nodes),
	}
	for i, n := range g.nodes {
		k.members[i] = []*node{n}
		k.adjacent[i] = make(map[*node]bool, len(n.neighbours))
		for _, other := range n.neighbours {
			k.adjacent[i][other] = true
		}
	}
	for i, m := range g.moves {
		k.movesOf[m.to.index] = append(k.movesOf[m.to.index], i)
		k.movesOf[m.from.index] = append(k.movesOf[m.from.index], i)
	}
	// Each is tried only if those before it have nothing to do.
	for k.simplify() || k.coalesce() || k.freeze() || k.potentialSpill() {
	}
	for _, n := range slices.Backward(k.stack) {
		k.choose(n, coalescing)
	}
	return k
}

// find returns the node that stands for n's group.
func (k *colouring) find(n *node) *node {
	for k.into[n.index] != nil {
		n = k.into[n.index]
	}
	return n
}

func (k *colouring) degree(n *node) int { return len(k.adjacent[n.index]) }

// neighbours gives those in adjacent an order, since a map has none.
func (k *colouring) neighbours(n *node) []*node {
	return slices.SortedFunc(maps.Keys(k.adjacent[n.index]), byIndex)
}

func (k *colouring) isMoveRelated(n *node) bool {
	return slices.ContainsFunc(k.movesOf[n.index], func(i int) bool { return !k.isOver[i] })
}

func (k *colouring) group(n *node) words.Text { return words.Say("%s", valuesOf(k.members[n.index])) }

func (k *colouring) decide(what kind, n *node, why words.Text) {
	k.decisions = append(k.decisions, decision{kind: what, node: n, what: k.group(n), why: why})
}

func (k *colouring) push(n *node) {
	k.isGone[n.index] = true
	k.stack = append(k.stack, n)
	for _, other := range k.neighbours(n) {
		k.unlink(other, n)
	}
}

// unlink takes gone away from n's neighbours.
func (k *colouring) unlink(n, gone *node) {
	delete(k.adjacent[n.index], gone)
	if k.degree(n) == k.registers-1 {
		k.lowList = append(k.lowList, n)
	}
}

// end takes a move out of play, which may free its ends to be simplified.
func (k *colouring) end(i int) {
	k.isOver[i] = true
	k.lowList = append(k.lowList, k.find(k.moves[i].to), k.find(k.moves[i].from))
}

func (k *colouring) simplify() bool {
	for len(k.lowList) > 0 {
		n := k.lowList[0]
		k.lowList = k.lowList[1:]
		if !k.isGone[n.index] && k.degree(n) < k.registers && !k.isMoveRelated(n) {
			k.decide(simplify, n, words.Say("it has %s left, fewer than %d, so a register will be free for it whatever they get",
				words.Count(k.degree(n), "neighbour"), k.registers))
			k.push(n)
			return true
		}
	}
	return false
}

// coalesce merges the ends of one move, if that cannot make the graph harder to colour.
func (k *colouring) coalesce() bool {
	for range k.moves {
		i := k.nextMove
		k.nextMove = (i + 1) % len(k.moves)
		if k.isOver[i] {
			continue
		}
		to := k.find(k.moves[i].to)
		from := k.find(k.moves[i].from)
		if to == from || k.adjacent[to.index][from] { // it is done already, or can never be
			k.end(i)
			return true
		}
		if heavy := k.heavyNeighbours(to, from); heavy < k.registers {
			k.merge(to, from, words.Say("a phi joins them and they do not interfere; together they have %s of degree %d or more, "+
				"fewer than %[2]d, so they can still be simplified", words.Count(heavy, "neighbour"), k.registers))
			k.end(i)
			return true
		}
	}
	return false
}

// heavyNeighbours is Briggs's test. It counts the neighbours that would be of high degree if a and b were one.
func (k *colouring) heavyNeighbours(a, b *node) int {
	heavy := 0
	for n := range k.adjacent[a.index] {
		degree := k.degree(n)
		if k.adjacent[b.index][n] {
			degree-- // its two edges would be one
		}
		if degree >= k.registers {
			heavy++
		}
	}
	for n := range k.adjacent[b.index] {
		if !k.adjacent[a.index][n] && k.degree(n) >= k.registers {
			heavy++
		}
	}
	return heavy
}

func (k *colouring) merge(n, gone *node, why words.Text) {
	k.decisions = append(k.decisions, decision{coalesce, n, gone, words.Say("%s with %s", k.group(n), k.group(gone)), why})
	k.into[gone.index] = n
	k.isGone[gone.index] = true
	k.members[n.index] = slices.Concat(k.members[n.index], k.members[gone.index])
	k.movesOf[n.index] = append(k.movesOf[n.index], k.movesOf[gone.index]...)
	for _, other := range k.neighbours(gone) {
		k.adjacent[n.index][other] = true
		k.adjacent[other.index][n] = true
		k.unlink(other, gone)
	}
}

func (k *colouring) giveUpMoves(n *node) {
	for _, i := range k.movesOf[n.index] {
		if !k.isOver[i] {
			k.end(i)
		}
	}
}

func (k *colouring) freeze() bool {
	for _, n := range k.nodes {
		if !k.isGone[n.index] && k.degree(n) < k.registers {
			k.decide(freeze, n, words.Say("no node can be simplified and no move is safe to coalesce, so its moves are given up"))
			k.giveUpMoves(n)
			k.lowList = append(k.lowList, n)
			return true
		}
	}
	return false
}

func (k *colouring) cost(n *node) float64 {
	sum := 0.0
	for _, member := range k.members[n.index] {
		sum += member.cost
	}
	return sum
}

// potentialSpill is Chaitin's choice: the node whose spilling costs least for each edge that it removes.
// Its neighbours may yet share registers, so it is only put on the stack.
func (k *colouring) potentialSpill() bool {
	var best *node
	price := func(n *node) float64 { return k.cost(n) / float64(k.degree(n)) }
	for _, n := range k.nodes {
		if !k.isGone[n.index] && (best == nil || price(n) < price(best)) {
			best = n
		}
	}
	if best == nil {
		return false
	}
	why := words.Say("every node left has %s or more, and this one is the cheapest for its degree: a cost of %g for %d",
		words.Count(k.registers, "neighbour"), k.cost(best), k.degree(best))
	if math.IsInf(k.cost(best), 1) {
		why = words.Say("every node left has %s or more, and none of them can be spilled", words.Count(k.registers, "neighbour"))
	}
	k.decide(potentialSpill, best, why)
	k.giveUpMoves(best)
	k.push(best)
	return true
}

// choose is select. If it can, it takes the register at the other end of a move that was given up.
func (k *colouring) choose(n *node, coalescing bool) {
	holders := map[int]*node{}
	for _, other := range k.neighbours(n) {
		if register := k.register[k.find(other).index]; register != noRegister && holders[register] == nil {
			holders[register] = other
		}
	}
	taken := describeTaken(holders)
	register := 0
	for holders[register] != nil {
		register++
	}
	if register == k.registers {
		k.decide(actualSpill, n, words.Say("%s, and there is no other", taken))
		return
	}
	why := words.Say("%s, so it gets %s", taken, registerName(register))
	for _, i := range k.movesOf[n.index] {
		partner := k.moves[i].to
		if k.find(partner) == n {
			partner = k.moves[i].from
		}
		if wanted := k.register[k.find(partner).index]; coalescing && wanted != noRegister && holders[wanted] == nil {
			register = wanted
			why = words.Say("%s; it gets %s, which saves the copy between it and %s", taken, registerName(register), partner.value)
			break
		}
	}
	k.register[n.index] = register
	k.decide(selectColour, n, why)
}

func describeTaken(holders map[int]*node) words.Text {
	const mostNamed = 8
	switch {
	case len(holders) == 0:
		return words.Say("no neighbour has a register yet")
	case len(holders) > mostNamed:
		return words.Say("its neighbours have %d registers", len(holders))
	}
	var parts []string
	for _, register := range slices.Sorted(maps.Keys(holders)) {
		parts = append(parts, holders[register].name+" has "+registerName(register))
	}
	return words.Say("of its neighbours, %s", strings.Join(parts, ", "))
}

// spills returns the groups that have got no register.
func (k *colouring) spills() []*node {
	var spills []*node
	for _, d := range k.decisions {
		if d.kind == actualSpill {
			spills = append(spills, d.node)
		}
	}
	return spills
}

func (k *colouring) registerOf(n *node) int { return k.register[k.find(n).index] }

func (k *colouring) registersUsed() int {
	return slices.Max(append(slices.Clone(k.register), noRegister)) + 1
}

// copiesLeft returns the moves whose ends have different registers.
func (k *colouring) copiesLeft() []move {
	return slices.DeleteFunc(slices.Clone(k.moves), func(m move) bool { return k.registerOf(m.to) == k.registerOf(m.from) })
}
