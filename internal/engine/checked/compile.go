package checked

import (
	"math"
	"slices"
	"time"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A compiler turns one lowered function into bytecode.
type compiler struct {
	*Program
	*function
	pool     map[constant]uint32  // by value and cause, the index of the first reg
	starts   map[*lower.Block]int // the index of the first instr of each block that something jumps to
	entries  []int                // by block, how many edges lead to it
	exits    []exit
	hasStack bool // the function has an alloca or a byval parameter
}

// An exit is a terminator whose targets are filled in once every block has its place.
type exit struct {
	at    int
	block *lower.Block
}

// compiled returns the code of a defined function.
func (p *Program) compiled(s *lower.Symbol) *function {
	if f := p.functions[s]; f != nil {
		return f
	}
	defer func(start time.Time) { p.compiling += time.Since(start) }(time.Now())
	f := &function{Func: p.Lowered.Func(s), id: len(p.functions)}
	p.functions[s] = f
	c := compiler{Program: p, function: f, pool: map[constant]uint32{}, starts: map[*lower.Block]int{}, entries: make([]int, len(f.Blocks))}
	c.placeRegisters()
	c.hasStack = len(c.locals) > 0
	n := 0
	for _, b := range f.Blocks {
		n += len(b.Ops) + 1
		for _, e := range b.Edges {
			c.entries[e.To.Index]++
		}
		c.hasStack = c.hasStack || slices.ContainsFunc(b.Ops, func(op lower.Op) bool { return op.Code == lower.Alloca })
	}
	f.code = make([]instr, 0, n)
	f.source = make([]*lower.Op, 0, n)
	c.start(f.Blocks[0])
	for i := 0; i < len(c.exits); i++ { // linking compiles the targets, and so adds exits
		c.link(c.exits[i])
	}
	c.add(instr{}, f.source[len(f.source)-1]) // so that the instr after the last can be pointed at
	if !p.options.generalOnly {
		fuse(f.code)
		c.useKnownBounds()
	}
	f.size = max(f.size, 1)
	f.bytes += frameOverhead + uint64(f.size)*uint64(regSize)
	return f
}

// placeRegisters keeps the lowering's order, so the parameters come first.
func (c *compiler) placeRegisters() {
	c.words = make([]uint32, len(c.Regs))
	for i, r := range c.Regs {
		c.words[i] = uint32(c.size)
		c.size += lower.Words(r.Type)
	}
	for _, l := range c.Locals {
		c.addLocal(local{reg: c.offset(l.Reg), size: l.Size, align: l.Align, site: &site{kind: Stack, instr: l.Instr}, startsDead: lower.StartsDead(l.Instr)})
	}
	part := 0
	for i, param := range c.Sig.Params {
		if param.ByVal != nil {
			from := &site{kind: Stack, param: c.IR.Params()[i]}
			c.addLocal(local{reg: c.offset(c.Params[part]), size: param.Size, align: param.Align, site: from, byVal: true})
		}
		part += len(param.Parts)
	}
}

func (c *compiler) addLocal(l local) {
	l.site.isLocal = true
	c.locals = append(c.locals, l)
	c.bytes += min(l.size, lower.MaxObject) + objectOverhead
}

func (c *compiler) offset(r lower.Reg) uint32 { return c.words[r] * regSize }

// operand returns the offset of the register that holds an argument of op.
func (c *compiler) operand(op *lower.Op, v lower.Value) uint32 {
	if v.Kind == lower.InReg {
		return c.offset(v.Reg)
	}
	return c.constant(v, c.causeOfConstant(op, v))
}

func (c *compiler) constant(v lower.Value, from causeID) uint32 {
	k := constant{value: v, cause: from}
	word, ok := c.pool[k]
	if !ok {
		word = uint32(c.size)
		c.size += lower.Words(v.Type)
		c.pool[k] = word
		k.word = word
		c.constants = append(c.constants, k)
	}
	return word * regSize
}

func (c *compiler) add(in instr, op *lower.Op) {
	c.code = append(c.code, in)
	c.source = append(c.source, op)
}

// maxCopied bounds the operations that are compiled a second time in order to save a jump.
const maxCopied = 8

// start returns the index of a block's first instr, and compiles the block if it has none.
//
// A jump is saved by compiling its target in its place, if nothing else leads there or the target
// is short, as the test of a loop is. The last terminator then pays for the steps of all.
func (c *compiler) start(b *lower.Block) int {
	first, ok := c.starts[b]
	if ok {
		return first
	}
	first = len(c.code)
	c.starts[b] = first
	steps, copied := 0, 0
	for {
		c.body(b)
		steps += b.Steps
		next := c.continuation(b)
		if next != nil && (copied > 0 || c.entries[next.Index] > 1) {
			copied += len(next.Ops)
		}
		if next == nil || copied > maxCopied {
			c.terminator(b, steps)
			return first
		}
		c.moves(b.Edges[0])
		b = next
	}
}

// continuation returns the block that b jumps to, if that may share b's payment for its steps.
// One that calls may not, since the run could end there.
func (c *compiler) continuation(b *lower.Block) *lower.Block {
	if b.Ops[len(b.Ops)-1].Code != lower.Jump || c.options.Debug || c.options.generalOnly {
		return nil
	}
	next := b.Edges[0].To
	if slices.ContainsFunc(next.Ops, func(op lower.Op) bool { return op.Code == lower.Call || op.Code > lower.Return }) {
		return nil
	}
	return next
}

// body compiles all of a block but its terminator.
func (c *compiler) body(b *lower.Block) {
	if c.options.Profile {
		c.add(instr{op: opCount, c: uint32(b.Index)}, &b.Ops[0])
	}
	for i := range b.Ops[:len(b.Ops)-1] {
		if op := &b.Ops[i]; op.Code == lower.Call {
			c.call(op, b)
		} else {
			c.operation(op)
		}
	}
}

func (c *compiler) terminator(b *lower.Block, steps int) {
	last := &b.Ops[len(b.Ops)-1]
	in := instr{c: uint32(steps)}
	switch last.Code {
	case lower.Jump:
		c.moves(b.Edges[0])
		in.op = opJump
	case lower.Branch:
		in.op = opBranch
		in.a = c.operand(last, last.Args[0])
	case lower.Switch:
		in.op = opSwitch
		in.a = c.operand(last, last.Args[0])
		if lower.Words(last.Args[0].Type) > 1 {
			c.wideSwitch(&in, last)
		}
	case lower.Return:
		c.result(&in, last)
	}
	if len(b.Edges) > 0 {
		c.exits = append(c.exits, exit{len(c.code), b})
	}
	c.add(in, last)
}

func (c *compiler) call(op *lower.Op, b *lower.Block) {
	site := c.callSite(op)
	// A tail call needs nothing of the caller's frame, except to copy a byval argument.
	needsFrame := op.Instr.Callee().IsIntrinsic() || slices.ContainsFunc(op.Call.Sig.Params, func(p lower.Param) bool { return p.ByVal != nil })
	if op.Instr.Flags.Has(ir.FlagMustTail) && op.Call.Sig.Result == c.Sig.Result && !needsFrame {
		site.tailSteps = uint32(b.Steps)
	}
	hides := op.Instr.Flags.Has(ir.FlagTail) && !needsFrame && c.hasStack
	if hides {
		c.add(instr{op: opHideStack, pred: 1}, op)
	}
	c.add(instr{op: opCall, c: uint32(len(c.calls))}, op)
	c.calls = append(c.calls, site)
	if hides {
		c.add(instr{op: opHideStack}, op)
	}
}

// wideSwitch has the general interpreter find the number of the case, and switches on that.
func (c *compiler) wideSwitch(in *instr, op *lower.Op) {
	in.a = uint32(c.size) * regSize
	c.size++
	c.add(instr{d: in.a}, op)
}

// result gathers the scalars of a return in consecutive registers, unless there is only one.
func (c *compiler) result(in *instr, op *lower.Op) {
	in.op = opReturn
	if len(op.Args) == 0 {
		return
	}
	if len(op.Args) == 1 {
		in.a = c.operand(op, op.Args[0])
		in.b = uint32(lower.Words(op.Args[0].Type))
		return
	}
	from := c.operandWords(op)
	in.a = uint32(c.size) * regSize
	in.b = uint32(len(from))
	c.size += len(from)
	for i, offset := range from {
		c.add(instr{op: opMove, d: in.a + uint32(i)*regSize, a: offset}, op)
	}
}

// operandWords returns the offset of every word of every argument.
func (c *compiler) operandWords(op *lower.Op) []uint32 {
	offsets := make([]uint32, 0, len(op.Args))
	for _, v := range op.Args {
		offsets = appendWords(offsets, c.operand(op, v), v.Type)
	}
	return offsets
}

func appendWords(offsets []uint32, first uint32, t *ir.Type) []uint32 {
	for i := range uint32(lower.Words(t)) {
		offsets = append(offsets, first+i*regSize)
	}
	return offsets
}

func (c *compiler) moves(e lower.Edge) {
	for i := range e.Moves {
		c.operation(&e.Moves[i])
	}
}

func (c *compiler) operation(op *lower.Op) {
	switch {
	case op.Code == lower.Move:
		c.move(op, c.operand(op, op.Args[0]))
	case op.Code == lower.Unset:
		variable := c.Regs[op.Dst].Value.(*ir.Instr)
		c.move(op, c.constant(lower.Value{Kind: lower.Undef, Type: op.Type}, c.intern(cause{kind: fromVariable, instr: variable})))
	case c.options.generalOnly:
		c.add(instr{}, op)
	default:
		c.add(c.fast(op), op)
	}
}

func (c *compiler) move(op *lower.Op, from uint32) {
	for i := range uint32(lower.Words(op.Type)) {
		c.add(instr{op: opMove, d: c.offset(op.Dst) + i*regSize, a: from + i*regSize}, op)
	}
}

func (c *compiler) callSite(op *lower.Op) callSite {
	site := callSite{op: op, args: c.operandWords(op)}
	for _, r := range op.Call.Results {
		site.results = appendWords(site.results, c.offset(r), c.Regs[r].Type)
	}
	if callee := op.Call.Callee; callee.Kind == lower.Address && callee.Bits == 0 && callee.Symbol.IsFunc {
		site.direct = callee.Symbol
	} else {
		site.callee = c.operand(op, callee)
	}
	return site
}

// link fills in the targets of a terminator. The moves of a conditional edge get a place of their own.
func (c *compiler) link(e exit) {
	op := c.source[e.at]
	targets := make([]int32, len(e.block.Edges))
	for i, edge := range e.block.Edges {
		to := c.start(edge.To)
		if len(edge.Moves) > 0 && op.Code != lower.Jump {
			first := len(c.code)
			c.moves(edge)
			c.add(instr{op: opJump, d: uint32((to - len(c.code)) * instrSize)}, op)
			to = first
		}
		targets[i] = int32((to - e.at) * instrSize)
	}
	switch in := &c.code[e.at]; op.Code {
	case lower.Jump:
		in.d = uint32(targets[0])
	case lower.Branch:
		in.d, in.b = uint32(targets[0]), uint32(targets[1])
	default:
		in.b = uint32(len(c.switches))
		c.switches = append(c.switches, newSwitchTable(op, targets))
	}
}

func newSwitchTable(op *lower.Op, targets []int32) switchTable {
	t := switchTable{otherwise: targets[0]}
	if lower.Words(op.Args[0].Type) > 1 {
		t.dense = targets
		return t
	}
	least, most := ^uint64(0), uint64(0)
	for _, v := range op.Args[1:] {
		least, most = min(least, v.Bits), max(most, v.Bits)
	}
	if most-least < uint64(8*len(targets)+64) {
		t.least = least
		t.dense = slices.Repeat(targets[:1], int(most-least+1))
	} else {
		t.sparse = make(map[uint64]int32, len(targets))
	}
	for i := len(targets) - 1; i > 0; i-- {
		if v := op.Args[i].Bits; t.dense != nil {
			t.dense[v-least] = targets[i]
		} else {
			t.sparse[v] = targets[i]
		}
	}
	return t
}

// fuse makes an instr also do the work of the next, which stays as it is. So when the first falls
// back on the general interpreter, the second simply runs in its turn.
func fuse(code []instr) {
	for i := range len(code) - 1 {
		in, next := &code[i], code[i+1]
		switch {
		case in.op >= opEq && in.op <= opLessEq && next.op == opBranch && next.a == in.d:
			in.op += opEqBranch - opEq
		case in.op == opMove && next.op == opJump:
			in.op = opMoveJump
		case in.op == opIndexInBounds && next.op >= opLoad8 && next.op <= opStore64 && next.a == in.d && (next.op < opStore8 || next.b != in.d):
			in.op = opIndexLoad8 + next.op - opLoad8
		case in.op == opAddNSW32 && next.op == opLess && next.mask == 1<<31 && next.a == in.d && next.b != in.d &&
			code[i+2].op == opBranch && code[i+2].a == next.d:
			in.op = opCountUp
		}
	}
}

// useKnownBounds spares an index the search for its object, if that is a global or a local.
func (c *compiler) useKnownBounds() {
	localSizes := make(map[lower.Reg]uint64, len(c.Locals))
	for _, l := range c.Locals {
		localSizes[l.Reg] = l.Size
	}
	for i := range c.code {
		in, op := &c.code[i], c.source[i]
		if in.op != opIndexInBounds || op.N == 0 {
			continue
		}
		var room uint64 // from the base to the end of its object
		switch base := op.Args[0]; {
		case base.Kind == lower.InReg:
			room = localSizes[base.Reg]
		case base.Kind == lower.Address && base.Bits == 0 && base.Symbol.Defined && !base.Symbol.IsFunc:
			room = c.Lowered.Size(base.Symbol)
		}
		if room > 0 && room <= lower.MaxObject {
			in.op = opIndexKnown
			in.c = uint32(min(room/op.N, in.signBit()-1, math.MaxUint32))
		}
	}
}
