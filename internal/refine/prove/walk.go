package prove

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// A shape is the control flow of a function.
type shape struct {
	*analysis.CFG
	loops *analysis.Forest
	// members has, for each loop and under nil for the function, its own blocks and the headers of
	// the loops just inside it, in reverse post-order.
	members map[*analysis.Loop][]*ir.Block
	// leaves has, for each instruction, the loops around it outside which it is used.
	leaves map[*ir.Instr][]*analysis.Loop
}

func (p *problem) shapeOf(f *ir.Func) *shape {
	if p.shapes[f] != nil {
		return p.shapes[f]
	}
	cfg := analysis.NewCFG(f)
	s := &shape{cfg, cfg.Loops(), map[*analysis.Loop][]*ir.Block{}, map[*ir.Instr][]*analysis.Loop{}}
	if len(s.loops.Irreducible) > 0 {
		refuse("%s has a cycle with more than one entry, which is not modelled", ir.Ref(f))
	}
	for _, b := range cfg.ReversePostOrder() {
		l := s.loops.Of(b)
		s.members[l] = append(s.members[l], b)
		if l == nil {
			continue
		}
		if l.Header == b {
			s.members[l.Parent] = append(s.members[l.Parent], b)
		}
		for in := range b.Instrs() {
			for _, u := range in.Uses() {
				left := s.left(b, u.Block())
				if left != nil && !slices.Contains(s.leaves[in], left) {
					s.leaves[in] = append(s.leaves[in], left)
				}
			}
		}
	}
	p.shapes[f] = s
	return s
}

// left returns the outermost loop that holds one block but not another, or nil.
func (s *shape) left(from, to *ir.Block) (left *analysis.Loop) {
	for l := s.loops.Of(from); l != nil && !l.Contains(to); l = l.Parent {
		left = l
	}
	return left
}

func (s *shape) isHeader(b *ir.Block) bool { return s.loops.Of(b) != nil && s.loops.Of(b).Header == b }

// A frame is one symbolic call of a function. It visits the blocks in order, and each visit stands
// for all the paths that lead there.
type frame struct {
	*run
	shape   *shape
	block   *ir.Block
	values  map[ir.Value]value
	last    map[*analysis.Loop]map[*ir.Instr]value // what each was the last time that it ran in a loop
	pending map[*ir.Block][]arrival
	exits   []exit
	stack   []*object

	// A frame that is cut runs one stretch from a loop header, and stops at the next headers.
	cut     bool
	earlier func(v ir.Value) value // gives the values that were computed before the stretch
	reached map[*ir.Block][]arrival
}

// An arrival is the paths that come to a block along one edge.
type arrival struct {
	state
	phis []value // and after them the value of a landingpad
}

func (r *run) newFrame(f *ir.Func) *frame {
	return &frame{
		run: r, shape: r.shapeOf(f), values: map[ir.Value]value{},
		last: map[*analysis.Loop]map[*ir.Instr]value{}, pending: map[*ir.Block][]arrival{}, reached: map[*ir.Block][]arrival{},
	}
}

// value returns an operand of the instruction in hand.
func (f *frame) value(v ir.Value) value {
	if _, isLocal := v.(ir.Local); !isLocal {
		return f.constant(v)
	}
	if in, ok := v.(*ir.Instr); ok && !f.cut {
		if l := f.shape.left(in.Block(), f.block); l != nil {
			return slices.Clone(f.last[l][in])
		}
	}
	known, ok := f.values[v]
	if !ok {
		known = f.earlier(v)
	}
	return slices.Clone(known)
}

func (f *frame) define(in *ir.Instr, v value) {
	f.values[in] = v
	if f.cut {
		return
	}
	for _, l := range f.shape.leaves[in] {
		if old := f.last[l][in]; old != nil {
			f.last[l][in] = f.either(f.reach, v, old)
		} else {
			f.last[l][in] = v
		}
	}
}

// walk runs the function from a block until every path has ended.
func (f *frame) walk(start *ir.Block, a arrival) {
	f.pending[start] = []arrival{a}
	if !f.cut {
		f.walkLoop(nil)
		return
	}
	for _, b := range f.shape.ReversePostOrder()[f.shape.Order(start):] {
		f.visit(b)
	}
}

func (f *frame) walkLoop(l *analysis.Loop) {
	for _, b := range f.shape.members[l] {
		if inner := f.shape.loops.Of(b); inner != l {
			f.unroll(inner)
		} else {
			f.visit(b)
		}
	}
}

// Limits on the trips that do not count toward the bound.
const (
	mostCertainTrips = 300
	mostExecuted     = 3000
)

// unroll goes round a loop as often as the bound allows. A trip on which the loop cannot be left
// does not count, so a loop with a constant trip count is followed to its end.
func (f *frame) unroll(l *analysis.Loop) {
	f.last[l] = map[*ir.Instr]value{}
	counted := 0
	for trips := 0; len(f.pending[l.Header]) > 0 && counted <= f.bound; trips++ {
		before := f.waitingOutside(l)
		f.walkLoop(l)
		if f.waitingOutside(l) > before || trips >= mostCertainTrips || f.executed > mostExecuted {
			counted++
		}
	}
	for _, a := range f.pending[l.Header] {
		if f.inductive {
			f.state = a.state
			f.giveUpIf(f.True, "a function that it calls has a loop")
		} else {
			f.exceeded = f.Or(f.exceeded, a.reach)
		}
	}
	delete(f.pending, l.Header)
}

func (f *frame) waitingOutside(l *analysis.Loop) (n int) {
	for _, exit := range l.Exits() {
		n += len(f.pending[exit])
	}
	return n
}

// merge joins paths that exclude each other.
func (e *encoding) merge(arrivals []arrival) arrival {
	all := arrivals[len(arrivals)-1]
	for _, a := range slices.Backward(arrivals[:len(arrivals)-1]) {
		c := smt.Telling(a.reach, all.reach)
		phis := make([]value, len(a.phis))
		for i := range phis {
			phis[i] = e.either(c, a.phis[i], all.phis[i])
		}
		all = arrival{state{e.Or(a.reach, all.reach), e.mergedMemory(c, a.memory, all.memory), e.Ite(c, a.count, all.count)}, phis}
	}
	return all
}

// returned joins the ways in which a function returns.
func (e *encoding) returned(exits []exit) exit {
	all := e.merge(each(exits, func(x exit) arrival { return arrival{x.state, []value{x.result}} }))
	return exit{all.state, all.phis[0]}
}

func (f *frame) visit(b *ir.Block) {
	if len(f.pending[b]) == 0 {
		return
	}
	a := f.merge(f.pending[b])
	delete(f.pending, b)
	f.state = a.state
	for in := range b.Instrs() {
		if f.reach == f.False {
			return
		}
		f.block = b
		f.at = in
		f.executed++
		f.Spend()
		reason := attempt(func() {
			switch {
			case in.Op == ir.OpDebug:
			case in.Op == ir.OpPhi, in.Op == ir.OpLandingPad:
				f.define(in, a.phis[0])
				a.phis = a.phis[1:]
			case in.IsTerminator():
				f.leave(in)
			default:
				result := f.execute(in)
				f.claimMetadata(in, result)
				f.define(in, result)
			}
		})
		if reason != "" {
			f.giveUpIf(f.True, reason)
		}
	}
}

func (f *frame) execute(in *ir.Instr) value {
	operands := func() []value { return each(in.Operands(), f.value) }
	switch in.Op {
	case ir.OpCall:
		return f.call(in)
	case ir.OpAlloca:
		return f.alloca(in)
	case ir.OpFence, ir.OpCmpXchg, ir.OpAtomicRMW:
		return f.special(in, operands())
	case ir.OpLoad:
		if !in.IsSimpleAccess() {
			return f.special(in, operands())
		}
		return f.load(in, f.value(in.Address()))
	case ir.OpStore:
		if !in.IsSimpleAccess() {
			return f.special(in, operands())
		}
		f.store(in, f.value(in.Operand(0)), f.value(in.Address()))
		return nil
	}
	op, values := sem.Of(in)
	if op == nil {
		refuse("%s is not modelled", in.Op)
	}
	return f.compute(op, each(values, f.value))
}

func (f *frame) leave(in *ir.Instr) {
	switch {
	case in.Op == ir.OpRet:
		f.ret(in)
	case in.Op == ir.OpInvoke:
		f.invoke(in)
	case in.Op == ir.OpResume:
		f.resume(in)
	case in.Op == ir.OpUnreachable:
		f.undefinedIf(f.True, "it reaches unreachable")
	case in.IsCondBr():
		c := f.decisive(f.value(in.Operand(0)), "the condition").bits
		f.jump(in.Operand(1).(*ir.Block), c)
		f.jump(in.Operand(2).(*ir.Block), f.Not(c))
	case in.Op == ir.OpBr:
		f.jump(in.Operand(0).(*ir.Block), f.True)
	case in.Op == ir.OpSwitch:
		x := f.decisive(f.value(in.Operand(0)), "the condition").bits
		none := f.True
		for pair := range slices.Chunk(in.Operands()[2:], 2) {
			matches := f.Eq(x, f.value(pair[0])[0].bits)
			none = f.And(none, f.Not(matches))
			f.jump(pair[1].(*ir.Block), matches)
		}
		f.jump(in.Operand(1).(*ir.Block), none)
	default:
		refuse("%s is not modelled", in.Op)
	}
}

func (f *frame) jump(to *ir.Block, condition term, caught ...value) {
	a := arrival{state: f.state}
	a.reach = f.And(f.reach, condition)
	if a.reach == f.False {
		return
	}
	for phi := range to.Phis() {
		a.phis = append(a.phis, f.hold(sem.ResultPromise(phi), phi.Type(), f.value(phi.IncomingFrom(f.block))))
	}
	a.phis = append(a.phis, caught...)
	if f.cut && f.shape.isHeader(to) {
		f.reached[to] = append(f.reached[to], a)
	} else {
		f.pending[to] = append(f.pending[to], a)
	}
}

func (f *frame) ret(in *ir.Instr) {
	fn := in.Func()
	var result value
	if len(in.Operands()) > 0 {
		result = f.use(f.value(in.Operand(0)), "ret")
		for _, p := range fn.Params() {
			if p.Attrs().Has("returned") && p.Type() == fn.Result() {
				differs := f.Not(f.refinesValue(result, f.use(f.value(p), "ret")))
				f.breakIf("returned", differs, "it does not return the argument that is marked returned", !result.hasUndef())
			}
		}
		promise := sem.PromiseOf(fn.Result(), fn.Attrs.Result)
		result = f.hold(promise, fn.Result(), result)
		if promise.Dereferenceable+promise.DereferenceableOrNull > 0 && fn.Result().IsPtr() && len(f.callers) == 0 {
			isLocal := f.isOneOf(f.blockOf(result[0].provenance), func(o *object) bool { return o.kind == Stack })
			f.undefinedIf(isLocal, "the result is marked dereferenceable, but points into the function's own stack")
		}
	}
	if fn.Attrs.Fn.Has("noreturn") {
		f.undefinedIf(f.True, "it returns, though it is marked noreturn")
	}
	if len(f.callers) == 0 {
		for _, l := range result {
			f.capture(l, f.True, "returns")
		}
	}
	f.exits = append(f.exits, exit{f.state, result})
}

func (f *frame) alloca(in *ir.Instr) value {
	f.scalars(in.Type())
	if !in.Elem.IsSized() || in.Elem.Scalable || in.Flags != 0 {
		refuse("an alloca of this kind is not modelled")
	}
	size := f.bytes(f.layout.Size(in.Elem))
	if len(in.Operands()) > 0 {
		count := f.decisive(f.value(in.Operand(0)), "the size").bits
		var overflows term
		size, overflows = f.product(count, size)
		f.undefinedIf(overflows, "the alloca is larger than any stack")
	}
	if f.isPossibleSize(size) == f.False {
		f.reach = f.False
		return nil
	}
	o := f.objectOf(in, Stack, size, f.allocaAlignment(in))
	f.stack = append(f.stack, o)
	f.begin(o, f.uninitialised(1), f.Bool(!startsDead(in)))
	return value{f.pointerTo(o)}
}

func (e *encoding) allocaAlignment(in *ir.Instr) uint64 {
	if in.Align != 0 {
		return in.Align
	}
	return e.layout.Align(in.Elem)
}

func startsDead(alloca *ir.Instr) bool {
	return slices.ContainsFunc(alloca.Uses(), func(u ir.Use) bool { return u.User.CallsIntrinsic("llvm.lifetime.start") })
}

// product multiplies two sizes, and gives the condition that no object can be so large.
func (e *encoding) product(x, y term) (size, overflows term) {
	wide := 2 * max(x.Width(), y.Width(), e.pointerWidth)
	whole := e.Mul(e.ZExt(x, wide), e.ZExt(y, wide))
	size = e.Trunc(whole, e.pointerWidth)
	return size, e.Or(e.IsNonZero(e.Extract(whole, e.pointerWidth, wide-e.pointerWidth)), e.Not(e.isPossibleSize(size)))
}

// objectOf returns the object that an instruction makes. In a proof by induction it must be the same
// in every stretch, so it has been made beforehand.
func (f *frame) objectOf(in *ir.Instr, kind ObjectKind, size term, align uint64) *object {
	o := f.fixed[in]
	switch {
	case !f.cut:
		return f.allocate(in, kind, size, align)
	case o == nil:
		refuse("an alloca in a loop is not modelled")
	case o.isSized || f.ahead:
	case f.side == Source || !o.isShared():
		f.assume(f.Implies(f.And(f.reach, f.isPossibleSize(size)), f.Eq(f.sizeOf(f.blockNumber(o)), size)))
	default:
		f.giveUpIf(f.And(f.isPossibleSize(size), f.Ne(f.sizeOf(f.blockNumber(o)), size)), "the two versions allocate different sizes")
	}
	return o
}

// begin gives every byte of an object the same contents, and says whether it is alive.
func (r *run) begin(o *object, contents chunk, alive term) {
	block := place{block: r.blockNumber(o)}
	r.memory = r.after(change{kind: reset, previous: r.memory, at: block, data: contents})
	r.setAlive(block.block, alive)
}

func (r *run) setAlive(block, alive term) {
	if r.isAlive(r.memory, block) != alive {
		r.memory = r.after(change{kind: lived, previous: r.memory, at: place{block: block}, holds: alive})
	}
}
