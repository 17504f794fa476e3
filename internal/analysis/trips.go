package analysis

import (
	"cmp"
	"math/big"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/sem/fold"
)

// A CountedExit is a test, made on every trip, of an induction variable against an invariant bound.
type CountedExit struct {
	*Induction
	Block *ir.Block    // where the test is
	Pred  ir.Predicate // the loop goes on while "variable Pred Bound"
	Bound ir.Value

	stepped bool      // the variable is tested after the trip's step
	widened *ir.Instr // the sext or zext that it is tested through
}

// Tested returns the value that is compared with the bound, or the alloca that it is loaded from.
func (e CountedExit) Tested() *ir.Instr {
	if e.stepped && e.Var.Op == ir.OpPhi {
		return e.next
	}
	return e.Var
}

// CountedExits returns l's counted exits, in the order that a trip meets them.
func (l *Loop) CountedExits() []CountedExit {
	var exits []CountedExit
	byValue := map[ir.Value]*Induction{}
	for _, iv := range l.Inductions() {
		byValue[iv.Var] = iv
		byValue[iv.next] = iv
	}
	for _, n := range l.own {
		end := n.block.Terminator()
		if end == nil || !end.IsCondBr() || len(n.succs) != 2 || l.Encloses(n.succs[0].loop) == l.Encloses(n.succs[1].loop) {
			continue
		}
		test := asOp(end.Operand(0), ir.OpICmp)
		if test == nil || !l.onEveryTrip(n.block) {
			continue
		}
		pred := test.Pred
		if !l.Encloses(n.succs[0].loop) {
			pred = pred.Inverse()
		}
		// The variable may be on either side of the comparison.
		for side := range 2 {
			e := CountedExit{Block: n.block, Pred: pred, Bound: l.invariant(test.Operand(1-side), boundDepth)}
			if e.Bound != nil && l.matchTested(&e, test.Operand(side), byValue) {
				exits = append(exits, e)
			}
			pred = pred.Swapped()
		}
	}
	return exits
}

// boundDepth is how long a chain of operations in the loop may compute a bound.
const boundDepth = 4

// invariant returns v if it is the same on every trip, or the constant that it is known to be; else nil.
func (l *Loop) invariant(v ir.Value, depth int) ir.Value {
	if !l.Defines(v) {
		return v
	}
	in := v.(*ir.Instr)
	if in.Op == ir.OpLoad {
		return l.unchangedVariable(in)
	}
	if form := in.Op.Info().Form; depth == 0 || form != ir.FormBinary && form != ir.FormCast && in.Op != ir.OpGEP {
		return nil
	}
	operands := slices.Clone(in.Operands())
	for i := range operands {
		operands[i] = l.invariant(operands[i], depth-1)
		if operands[i] == nil {
			return nil
		}
	}
	return cmp.Or(fold.Instr(l.cfg.Func.Module().Layout(), in, operands), v)
}

// unchangedVariable is invariant for a load.
func (l *Loop) unchangedVariable(load *ir.Instr) ir.Value {
	slot := asOp(load.Address(), ir.OpAlloca)
	if slot == nil || l.Defines(slot) {
		return nil
	}
	if stores, ok := l.storesTo(slot); !ok || stores > 0 {
		return nil
	}
	if stored := l.storedOnEntry(slot); ir.IsConstant(stored) {
		return stored
	}
	return load
}

func (l *Loop) matchTested(e *CountedExit, v ir.Value, byValue map[ir.Value]*Induction) bool {
	e.widened = asOp(v, ir.OpSExt, ir.OpZExt)
	if e.widened != nil {
		v = e.widened.Operand(0)
	}
	e.Induction = byValue[v]
	if e.Induction != nil {
		e.stepped = v == ir.Value(e.next)
		return e.stepped || e.Var.Op == ir.OpPhi
	}
	load := asOp(v, ir.OpLoad)
	if load == nil || !l.Defines(load) {
		return false
	}
	e.Induction = byValue[load.Address()]
	if e.Induction == nil || e.Var.Op != ir.OpAlloca || load.Address() != ir.Value(e.Var) {
		return false
	}
	e.stepped = l.cfg.InstrDominates(e.store, load)
	return e.stepped || l.cfg.InstrDominates(load, e.store)
}

func intConst(v ir.Value) *ir.Const {
	if c, ok := v.(*ir.Const); ok && c.Kind == ir.ConstInt {
		return c
	}
	return nil
}

// stride returns the signed constant that each trip adds to the variable, or nil.
func (iv *Induction) stride() *big.Int {
	c := intConst(iv.Step)
	if c == nil {
		return nil
	}
	n := c.Signed()
	if iv.next.Type().IsPtr() {
		return n
	}
	if iv.Down {
		n.Neg(n)
	}
	return ir.NewBigInt(iv.next.Type(), n).Signed()
}

// direction is 1 if the loop goes on while the variable is below the bound, -1 if above, else 0.
// strict says that it stops at the bound itself.
func (e CountedExit) direction() (sign int, strict bool) {
	switch e.Pred {
	case ir.IntSLT, ir.IntULT, ir.IntSLE, ir.IntULE:
		return 1, e.Pred == ir.IntSLT || e.Pred == ir.IntULT
	case ir.IntSGT, ir.IntUGT, ir.IntSGE, ir.IntUGE:
		return -1, e.Pred == ir.IntSGT || e.Pred == ir.IntUGT
	}
	return 0, false
}

// asIntegers restates the test of a pointer with made-up addresses, if its start and its bound are
// a constant distance apart. A pointer that stays in bounds does not wrap, so they keep its order.
func (e CountedExit) asIntegers() CountedExit {
	p := NewPointers(e.Block.Func())
	start, bound := p.PlaceOf(e.Start), p.PlaceOf(e.Bound)
	sign, _ := e.direction()
	if start.root != bound.root || p.layout.IndexBits(e.next.Type()) != 64 || sign != 0 && (e.Pred.IsSigned() || !e.next.Flags.Has(ir.FlagInBounds)) {
		return e
	}
	const middle = 1 << 62
	iv := *e.Induction
	iv.Start = ir.NewInt(ir.I64, middle+start.Offset)
	e.Bound = ir.NewInt(ir.I64, middle+bound.Offset)
	e.Induction = &iv
	return e
}

// passes returns how many times the test says to go on before it says to leave, or nil.
func (e CountedExit) passes() *big.Int {
	if e.next.Type().IsPtr() && e.Start != nil {
		e = e.asIntegers()
	}
	start := intConst(e.Start)
	bound := intConst(e.Bound)
	step := e.stride()
	if start == nil || bound == nil || step == nil {
		return nil
	}
	sign, strict := e.direction()
	// Work in the integers that the variable's bits stand for, as the test reads them.
	signed, signedBound := e.Pred.IsSigned(), e.Pred.IsSigned()
	if e.widened != nil {
		signed = e.widened.Op == ir.OpSExt
		if signed && sign != 0 && !signedBound {
			return nil
		}
		signedBound = signedBound || signed
	}
	wrap := func(n *big.Int) *big.Int { return read(ir.NewBigInt(start.Typ, n), signed) }
	first, limit := read(start, signed), read(bound, signedBound)
	if e.stepped { // the first test sees the variable after one step
		first = wrap(first.Add(first, step))
	}
	distance := new(big.Int).Sub(limit, first)
	switch {
	case e.Pred == ir.IntEQ && distance.Sign() != 0:
		return new(big.Int)
	case e.Pred == ir.IntEQ && step.Sign() != 0:
		return big.NewInt(1)
	case e.Pred == ir.IntNE && wrap(limit).Cmp(limit) == 0:
		return stepsToCover(distance, step, start.Typ.Bits)
	case sign == 0:
		return nil
	case !strict: // i <= n is i < n + 1
		distance.Add(distance, big.NewInt(int64(sign)))
	}
	if distance.Sign() != sign { // the first test fails
		return new(big.Int)
	}
	if step.Sign() != sign { // it moves away from the bound
		return nil
	}
	// n is distance / step, rounded away from zero.
	n := new(big.Int).Add(distance, step)
	n.Sub(n, big.NewInt(int64(sign)))
	n.Quo(n, step)
	last := new(big.Int).Mul(n, step)
	last.Add(last, first)
	if wrap(last).Cmp(last) != 0 {
		return nil // the variable wraps around before it gets there
	}
	return n
}

func read(c *ir.Const, signed bool) *big.Int {
	if signed {
		return c.Signed()
	}
	return c.Unsigned()
}

// stepsToCover returns the least n for which n*step is distance, modulo 2 to the power bits, or nil.
func stepsToCover(distance, step *big.Int, bits int) *big.Int {
	if distance.Sign() == 0 {
		return distance
	}
	twos := step.TrailingZeroBits()
	if step.Sign() == 0 || distance.TrailingZeroBits() < twos {
		return nil
	}
	// Divide all three by the step's factors of two. The step is then odd, and so has an inverse.
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(bits)-twos)
	n := new(big.Int).Rsh(step, twos)
	n.ModInverse(n.Mod(n, modulus), modulus)
	return n.Mul(n, distance.Rsh(distance, twos)).Mod(n, modulus)
}

// certain reports whether the test says to leave sooner or later, in any run that is not undefined.
func (e CountedExit) certain() bool {
	if e.passes() != nil {
		return true
	}
	step := e.stride()
	if step == nil || step.Sign() == 0 || e.next.Type().IsPtr() {
		return false
	}
	// Were the step to overflow, the test would branch on poison.
	if e.next.Op != ir.OpTrunc && (e.next.Flags.Has(ir.FlagNSW) || e.next.Flags.Has(ir.FlagNUW)) {
		return true
	}
	// An odd step takes the variable through every value, the bound among them.
	_, strict := e.direction()
	return e.widened == nil && step.Bit(0) == 1 && (strict || e.Pred == ir.IntNE)
}

// Ends reports whether l's back edges are known to be taken only finitely often, once it is entered.
// That is so if it counts towards a bound, or if it must make progress and has no way to.
func (l *Loop) Ends() bool {
	l.ends = l.ends || slices.ContainsFunc(l.CountedExits(), CountedExit.certain) || l.mustProgress() && !l.interacts()
	return l.ends
}

// mustProgress reports whether it is undefined for l to run for ever and do nothing observable.
func (l *Loop) mustProgress() bool {
	if attrs := l.cfg.Func.Attrs.Fn; attrs.Has("mustprogress") || attrs.Has("willreturn") {
		return true
	}
	isMustProgress := func(hint *ir.Node) bool { return hint.Kind == "" && hint.Text("") == "llvm.loop.mustprogress" }
	for _, latch := range l.Latches {
		hints := latch.Terminator().Meta.Get("llvm.loop").Children()
		// A branch with two back edges closes two loops of the source, and its hints are for only one.
		if !slices.ContainsFunc(hints, isMustProgress) || l.cfg.backEdges(latch) > 1 {
			return false
		}
	}
	return true
}

func (g *CFG) backEdges(from *ir.Block) int {
	count := 0
	for to := range from.Succs() {
		if g.Dominates(to, from) {
			count++
		}
	}
	return count
}

// interacts reports whether l may do anything that the world outside the program can observe.
func (l *Loop) interacts() bool {
	for _, n := range l.nodes() {
		for in := range n.block.Instrs() {
			if IsVolatile(in) || in.Ordering != ir.NotAtomic {
				return true
			}
			if in.IsCall() && !IsBulk(in) && !IsLifetimeMarker(in) && (MemoryMode(in)&Writes != 0 || MayNotReturn(in)) {
				return true
			}
		}
	}
	return false
}
