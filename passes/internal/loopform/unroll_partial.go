package loopform

import (
	"slices"
	"strconv"

	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/expander"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Unrolling by a factor chains copies of the body inside one loop. That is right for any loop, if
// each copy keeps its tests. The gain comes from dropping them, and there are three cases:
//
//   - The trip count is a constant. It says in which copy the loop ends, and the others need no test.
//   - It can be computed before the loop. A prologue, which is a second loop, makes the odd trips
//     first. What is left is a multiple of the factor, so only the last copy needs its test.
//   - It is not known. Every copy keeps its test.

// everyCopy says that the loop may end in any of the copies.
const everyCopy = -1

func (b *body) unrollBy(factor int) {
	exits := scev.New(b.loop).Exits()
	b.SetLoopMeta(b.latch.Terminator(), b.markedUnrolled())
	if len(exits) == 0 {
		b.chain(factor, nil, everyCopy, words.Say("the trip count is not known, so each copy keeps its tests"))
		return
	}
	exit := exits[len(exits)-1]
	code := expander.New(b.Module().Layout())
	count := code.Count(exit)
	if n, ok := count.(*ir.Const); ok && n.Kind == ir.ConstInt {
		last := int(n.Lo % uint64(factor))
		b.chain(factor, exit, last, words.Say("%s says to go on %d times, so it can say to leave only in copy %d, and the others drop that test",
			exit.Test, n.Lo, last+1))
		return
	}
	b.addPrologue(factor, exit, code, count)
	b.chain(factor, exit, factor-1, words.Say("after the prologue the trips left are a multiple of %d, so only the last copy needs %s", factor, exit.Test))
}

// chain makes the loop's body that of several trips. Only the copy with the number last keeps the exit.
func (b *body) chain(factor int, exit *scev.Exit, last int, why words.Text) {
	concerned := append([]*ir.Instr{b.header.Terminator()}, instrsOf(b.blocks)...)
	original := duplicate{header: b.header, latch: b.latch, blocks: b.blocks}
	trips := []duplicate{original}
	after := b.latch.Next()
	for n := 1; n < factor; n++ {
		trips = append(trips, b.copyTrip(strconv.Itoa(n), after, b.arriving(trips[n-1].latch)))
	}
	// Each latch leads to the next copy, and only the last one back to the header.
	description := surgery.LoopMeta(b.latch.Terminator())
	b.SetLoopMeta(b.latch.Terminator(), nil)
	for n, trip := range trips[1:] {
		b.divert(trips[n].latch, trip)
	}
	var tests []ir.Value
	for n, trip := range trips {
		if last != everyCopy && n != last {
			tests = append(tests, b.dropExit(trip.Of(exit.From).(*ir.Block), exit.To))
		}
	}
	b.SetLoopMeta(trips[factor-1].latch.Terminator(), description)
	surgery.EraseUnused(b.Journal, tests...)
	for _, trip := range trips[1:] {
		b.straighten(trip.blocks)
	}
	b.c.Count(countPartial, 1)
	b.c.Count(countCopies, factor-1)
	b.c.Moved(pass.Move{Kind: "unroll", What: words.Say("loop %s, whose body becomes that of %d trips", b.header, factor), Why: why, Instrs: concerned})
}

// dropExit makes a block stay in its loop, and returns the condition that it tested.
func (b *body) dropExit(from, exit *ir.Block) ir.Value {
	branch := from.Terminator()
	stay := branch.Operand(1).(*ir.Block)
	if stay == exit {
		stay = branch.Operand(2).(*ir.Block)
	}
	b.Jump(from, stay)
	return branch.Operand(0)
}

// addPrologue puts a copy of the loop before it, which makes (count + 1) mod factor trips.
func (b *body) addPrologue(factor int, exit *scev.Exit, code *expander.Expander, count ir.Value) {
	// The loop might have ended before its first test, so the count may be poison where that did no harm.
	count = code.Freeze(code.Name(count, surgery.Name(b.header, "count")))
	count = code.Widen(count, ir.I64) // the factor may not fit the counter's type
	one := ir.NewInt(ir.I64, 1)
	modulus := ir.NewInt(ir.I64, int64(factor))
	odd := code.Binary(ir.OpURem, code.Binary(ir.OpAdd, code.Binary(ir.OpURem, count, modulus), one), modulus)
	code.Name(odd, surgery.Name(b.header, "odd"))
	hasOdd := code.Compare(ir.IntNE, odd, ir.Zero(ir.I64))
	code.Insert(b.Journal, b.preheader, exit.Test)

	nexts := b.arriving(b.latch)
	prologue := b.copyLoop("prologue", b.header)
	guard := surgery.Like(ir.NewInstr(ir.OpBr, ir.Void, hasOdd, prologue.header, b.header), exit.Test)
	b.Erase(b.preheader.Terminator())
	b.Insert(guard, b.preheader, nil)

	// A new latch counts the odd trips down, and then hands the variables to the main loop.
	latch := b.SplitEdges(prologue.header, []*ir.Block{prologue.latch}, surgery.Name(b.header, "prologue.latch"), b.header)
	left := b.NewPhi(prologue.header, surgery.Name(b.header, "left"), odd.(*ir.Instr), odd, b.preheader)
	fewer := ir.NewInstr(ir.OpSub, ir.I64, left, one).WithName(surgery.Name(b.header, "fewer"))
	again := ir.NewInstr(ir.OpICmp, ir.I1, fewer, ir.Zero(ir.I64))
	again.Pred = ir.IntNE
	b.Erase(latch.Terminator())
	for _, in := range []*ir.Instr{fewer, again, ir.NewInstr(ir.OpBr, ir.Void, again, prologue.header, b.header)} {
		b.Insert(surgery.Like(in, exit.Test), latch, nil)
	}
	b.AppendOperands(left, fewer, latch)
	b.MoveLoopMeta(prologue.latch.Terminator(), latch.Terminator())
	for phi := range b.header.Phis() {
		b.AppendOperands(phi, prologue.Of(nexts[phi]), latch)
	}
	b.c.Count(countCopies, 1)
	b.c.Moved(pass.Move{
		Kind: "add prologue", What: words.Say("a copy of loop %s", b.header), Instrs: append([]*ir.Instr{guard}, code.Made...),
		Why: words.Say("the trip count can be computed in %s, and the copy makes the trips that are left over when it is divided by %d", b.preheader, factor),
	})
}

const hintDisable = "llvm.loop.unroll.disable"

// hint returns a property of a loop's !llvm.loop, or nil.
func hint(l *analysis.Loop, name string) *ir.Node {
	for _, latch := range l.Latches {
		for _, node := range surgery.LoopMeta(latch.Terminator()).Children() {
			if node.Kind == "" && node.Text("") == name {
				return node
			}
		}
	}
	return nil
}

// markedUnrolled returns the loop's description with a hint that keeps it from being unrolled again.
func (b *body) markedUnrolled() *ir.Node {
	fields := []ir.Field{{}} // the first names the node itself
	if old := surgery.LoopMeta(b.latch.Terminator()); old != nil && len(old.Fields) > 0 {
		fields = slices.Clone(old.Fields)
	}
	fields = append(fields, ir.Field{Value: b.NewNode("", false, ir.Field{Value: ir.MDString(hintDisable)})})
	node := b.NewNode("", true, fields...)
	fields[0].Value = node
	return node
}
