package quick

import (
	"cmp"
	"slices"

	"irlab/internal/engine/lower"
)

// open begins a block, a loop or an if, and returns its label.
func (t *translator) open(op opcode) int {
	t.code.op(op, noResult)
	t.depth++
	return t.depth
}

func (t *translator) close() {
	t.code.op(opEnd)
	t.depth--
}

func (t *translator) branch(op opcode, label int) { t.code.with(op, t.depth-label) }

// region emits a header, if there is one, and the items after it. Each item that is branched to
// comes after the end of a block that began with the region.
func (t *translator) region(header *node, items []item) {
	direct := make([]bool, len(items)) // only reached by falling into it
	for i, it := range slices.Backward(items) {
		before := header
		if i > 0 {
			before = items[i-1].node
			if items[i-1].loop {
				before = nil
			}
		}
		direct[i] = len(it.in) == 0 || len(it.in) == 1 && it.in[0].from == before && before.fallsThrough()
		if !direct[i] {
			it.label = t.open(opBlock)
		}
	}
	next := func(i int) *node {
		if i < len(items) {
			return items[i].node
		}
		return nil
	}
	if header != nil {
		t.covered = 0
		t.beginBlock()
		t.node(header, next(0))
	}
	for i, it := range items {
		if !direct[i] {
			t.close()
			t.beginBlock()
		}
		if it.loop {
			t.loop(it)
			continue
		}
		for _, e := range it.in {
			t.covered &= e.from.touched
		}
		if len(it.in) == 1 {
			t.covered = it.in[0].from.touched
		}
		t.node(it.node, next(i+1))
	}
}

// turnsPerBatch is how many turns a tight loop takes before it pays for them.
const turnsPerBatch = 256

// loop emits a loop. The fuel is in memory, which would slow a tight one, so that counts its turns in a local.
func (t *translator) loop(it item) {
	body := func() { t.region(it.node, it.rest) }
	if t.m.maxSteps > 0 || !it.isTight() {
		it.label = t.open(opLoop)
		t.ticking(it.label, it.firstOp(), body)
		t.close()
		return
	}
	turns := t.newLocal(i32)
	batch := t.open(opLoop)
	t.code.constant(i32, turnsPerBatch)
	t.code.with(opLocalSet, turns)
	done := t.open(opBlock)
	it.label = t.open(opLoop)
	t.code.with(opLocalGet, turns)
	t.apply(opSub, i32, 1)
	t.code.with(opLocalTee, turns)
	t.code.op(opEqz)
	t.branch(opBrIf, done)
	body()
	t.close()
	t.close()

	t.mark(it.firstOp())
	t.pay(turnsPerBatch)
	t.branch(opBr, batch)
	t.close()
}

// isTight reports whether a loop has no loop inside it, and makes no call.
func (it item) isTight() bool {
	isSlow := func(inner item) bool { return inner.loop || inner.hasCall() }
	return !it.hasCall() && !slices.ContainsFunc(it.rest, isSlow)
}

func (n *node) hasCall() bool {
	return n.block != nil && slices.ContainsFunc(n.block.Ops, func(op lower.Op) bool { return op.Code == lower.Call })
}

// fallsThrough reports whether the node can reach the next one without a branch.
func (n *node) fallsThrough() bool {
	return n.block != nil && n.block.Ops[len(n.block.Ops)-1].Code != lower.Switch
}

// node emits a node, whose code is followed by that of next.
func (t *translator) node(n, next *node) {
	t.held = heldValue{}
	if n.block == nil {
		t.weigh(n)
		t.code.with(opLocalGet, t.labelLocal)
		t.code.with(opBrTable, len(n.out)-1)
		for _, e := range n.out {
			t.code.uint(t.depth - e.to.label)
		}
		return
	}
	ops := n.block.Ops
	t.mark(&ops[0])
	if t.m.maxSteps > 0 {
		t.pay(uint64(n.block.Steps))
	}
	for i := range ops[:len(ops)-1] {
		t.op(&ops[i])
	}
	n.touched = t.covered
	t.weigh(n)
	last := &ops[len(ops)-1]
	t.mark(last)
	switch last.Code {
	case lower.Jump:
		t.jump(n.out[0], next)
	case lower.Branch:
		t.conditional(last.Args[0], n.out[0], n.out[1], next)
	case lower.Switch:
		t.multiway(last, n.out)
	case lower.Return:
		t.pushAll(last.Args)
		t.code.op(opReturn)
	default:
		t.code.op(opUnreachable)
	}
}

// wazero takes time and memory that grow with the square of the length of a function's longest
// paths, and of the size of a call. These limits keep one function to a few seconds.
const (
	maxWeight    = 12_000_000
	maxLoopDepth = 1000
	maxWords     = 4096 // in one scalar, or in the arguments or the result of one call
)

// weigh estimates that cost. Each block carries a list of the checks and blocks that dominate it.
func (t *translator) weigh(n *node) {
	for _, e := range n.in {
		if h := e.from.history; h > 0 && (n.history == 0 || h < n.history) {
			n.history = h
		}
	}
	n.history, t.checks = n.history+1+t.checks, 0
	t.weight += n.history
	if t.weight > maxWeight {
		panic(errTooLarge(t.fn, "has too many blocks in a row"))
	}
}

// firstOp returns the operation that stands for a node in a call stack.
func (n *node) firstOp() *lower.Op {
	if n.block == nil {
		n = n.out[0].to
	}
	return &n.block.Ops[0]
}

// ticking emits the body of a loop, so that each turn uses one unit of fuel. The call to the host comes
// after the body, out of its way, and restarts the loop. Under a step limit each block pays for itself.
func (t *translator) ticking(loop int, at *lower.Op, body func()) {
	if t.m.maxSteps > 0 {
		body()
		return
	}
	empty := t.open(opBlock)
	t.burn(1)
	t.branch(opBrIf, empty)
	body()
	t.close()
	t.mark(at)
	t.tick()
	t.branch(opBr, loop)
}

// pay uses up fuel, and calls the host if it has run out.
func (t *translator) pay(amount uint64) {
	t.burn(amount)
	t.open(opIf)
	t.tick()
	t.close()
}

// burn uses up fuel, and pushes whether it has run out.
func (t *translator) burn(amount uint64) {
	t.code.with(opGlobalGet, fuelGlobal)
	t.apply(opSub, i64, amount)
	t.code.with(opGlobalSet, fuelGlobal)
	t.code.with(opGlobalGet, fuelGlobal)
	t.apply(opLtS, i64, 0)
}

func (t *translator) tick() {
	t.code.with(opLocalGet, stackLocal)
	t.code.with(opCall, tickFunc)
	t.code.with(opGlobalSet, fuelGlobal)
}

func (e *edge) isPlain() bool { return len(e.moves) == 0 && e.label < 0 }

func (t *translator) jump(e *edge, next *node) {
	for i := range e.moves {
		t.op(&e.moves[i])
	}
	if e.label >= 0 {
		t.code.constant(i32, uint64(e.label))
		t.code.with(opLocalSet, t.labelLocal)
	}
	if e.to != next {
		t.branch(opBr, e.to.label)
	}
}

func (t *translator) conditional(condition lower.Value, yes, no *edge, next *node) {
	t.push(condition)
	switch {
	case yes.to == next && no.to != next: // an else keeps the comparison next to the branch that uses it
		t.open(opIf)
		t.code.op(opElse)
		t.jump(no, nil)
		t.close()
		t.jump(yes, next)
		return
	case yes.isPlain():
		t.branch(opBrIf, yes.to.label)
	default:
		t.open(opIf)
		t.jump(yes, nil)
		t.close()
	}
	t.jump(no, next)
}

// A choice is one case of a switch.
type choice struct {
	value uint64
	label int
}

// multiway emits a switch. Each edge that has moves gets a block to land in.
func (t *translator) multiway(op *lower.Op, edges []*edge) {
	var landings []*edge
	labels := make([]int, len(edges))
	landed := map[*lower.Block]int{}
	for i, e := range edges {
		target := e.from.block.Edges[i].To
		labels[i] = e.to.label
		if !e.isPlain() {
			if landed[target] == 0 {
				landed[target], landings = t.open(opBlock), append(landings, e)
			}
			labels[i] = landed[target]
		}
	}
	if selector := op.Args[0]; isWide(selector.Type) {
		for i, value := range op.Args[1:] {
			t.wideEqual(selector, value)
			t.branch(opBrIf, labels[i+1])
		}
		t.branch(opBr, labels[0])
	} else {
		choices := make([]choice, len(edges)-1)
		for i := range choices {
			choices[i] = choice{op.Args[i+1].Bits, labels[i+1]}
		}
		slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.value, b.value) })
		t.choose(selector, slices.CompactFunc(choices, func(a, b choice) bool { return a.value == b.value }), labels[0])
	}
	for _, e := range slices.Backward(landings) {
		t.close()
		t.jump(e, nil)
	}
}

// choose branches by a table where the cases are dense, and by binary search where they are not.
func (t *translator) choose(selector lower.Value, choices []choice, otherwise int) {
	vt, n := wasmType(selector.Type), len(choices)
	if n <= 3 {
		for _, c := range choices {
			t.push(selector)
			t.apply(opEq, vt, c.value)
			t.branch(opBrIf, c.label)
		}
		t.branch(opBr, otherwise)
		return
	}
	first, span := choices[0].value, choices[n-1].value-choices[0].value
	if span >= uint64(4*n) {
		t.push(selector)
		t.apply(opLtU, vt, choices[n/2].value)
		t.open(opIf)
		t.choose(selector, choices[:n/2], otherwise)
		t.close()
		t.choose(selector, choices[n/2:], otherwise)
		return
	}
	if vt == i64 {
		t.push(selector)
		t.apply(opSub, vt, first)
		t.apply(opGtU, vt, span)
		t.branch(opBrIf, otherwise)
	}
	t.push(selector)
	t.apply(opSub, vt, first)
	t.resize(vt, i32)
	t.code.with(opBrTable, int(span)+1)
	for i := range span + 1 {
		label := otherwise
		if choices[0].value == first+i {
			label, choices = choices[0].label, choices[1:]
		}
		t.code.uint(t.depth - label)
	}
	t.code.uint(t.depth - otherwise)
}
