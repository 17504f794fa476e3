package loopform

import (
	"slices"
	"strconv"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Unrolling writes a loop's body out several times, so that fewer tests and jumps run (Allen and Cocke,
// "A catalogue of optimizing transformations", 1971). This file unrolls a loop fully, and
// unroll_partial.go by a factor.
//
// Full unrolling peels the first trip off the loop, again and again. Each peeling is right for any
// loop. But in the copy the counter is a constant, so its test folds; and when a test folds to
// "leave", what is left of the loop cannot be reached.

const (
	countFull    = "LoopUnroll_Full"
	countPartial = "LoopUnroll_Partial"
	countCopies  = "LoopUnroll_Copies"

	optionFactor       = "factor"
	optionMaxUnrolled  = "max-unrolled"
	defaultMaxUnrolled = 300
	// mostUnrolled bounds one loop, whatever the option asks for.
	mostUnrolled = 100_000
)

var unrolling = transform{decide: decideUnrolling}

// Unroll is the pass loop-unroll.
var Unroll = &pass.Pass{
	Name:     "loop-unroll",
	Summary:  "write out every trip of a short loop, or several trips of any innermost loop",
	Counters: []string{countFull, countPartial, countCopies},
	Options: []pass.Option{
		{Name: optionFactor, Number: true, Help: "keep each innermost loop, and put N trips in its body"},
		{Name: optionMaxUnrolled, Number: true, Help: "let a loop grow to N instructions (300)"},
	},
	Loops:   true,
	Idle:    "there is no loop",
	Run:     unrolling.run,
	Explain: unrolling.explain,
}

func decideUnrolling(c *pass.Context, l *analysis.Loop, pinned map[*ir.Block]bool) (*plan, *pass.Obstacle) {
	if hint(l, hintDisable) != nil {
		return nil, refusal(l, "is marked %s: it has been unrolled already, or a pragma or clang -O1 has forbidden that", hintDisable)
	}
	size := sizeOf(l.Blocks())
	limit := min(c.Number(optionMaxUnrolled, defaultMaxUnrolled), mostUnrolled)
	copies := c.Number(optionFactor, 0)
	isPartial := copies > 0
	switch {
	case copies == 1:
		return nil, refusal(l, "has one trip in its body already")
	case isPartial && len(l.Children) > 0:
		return nil, refusal(l, "has loop %s in it, and only innermost loops are unrolled by a factor", l.Children[0].Header)
	case !isPartial:
		copies = visits(l, limit/size)
	}
	if copies == 0 || copies*size > limit {
		return nil, tooLong(l, copies, size, limit)
	}
	if o := uncopyable(l, pinned); o != nil {
		return nil, o
	}
	if isPartial {
		return &plan{
			title: words.Say("unroll loop %s by %d", l.Header, copies),
			why:   words.Say("loop %s can be unrolled by %d", l.Header, copies),
			apply: func(b *body) { b.unrollBy(copies) },
		}, nil
	}
	return &plan{
		title: words.Say("unroll loop %s fully", l.Header),
		why:   words.Say("loop %s can be unrolled fully: its header runs at most %s", l.Header, words.Count(copies, "time")),
		apply: func(b *body) { b.unrollFully(copies) },
	}, nil
}

// tooLong explains a refusal. copies is 0 if the loop did not end within the limit.
func tooLong(l *analysis.Loop, copies, size, limit int) *pass.Obstacle {
	if trips := l.TripCount().Count; copies == 0 && trips != nil && trips.IsInt64() && trips.Int64() < mostUnrolled {
		copies = visits(l, int(trips.Int64())+1)
	}
	if copies == 0 {
		o := refusal(l, "is not unrolled fully: constants do not show that it ends within %s", words.Count(limit/size, "trip"))
		o.Cure = words.Say("loop-unroll<%s=4> needs no trip count", optionFactor)
		if iv := l.Inductions(); len(iv) > 0 && iv[0].Var.Op == ir.OpAlloca {
			o.Cure = words.Say("its counter %s is in memory, so run mem2reg first", iv[0].Var)
		}
		return o
	}
	o := refusal(l, "is not unrolled: %d copies of its %d instructions are more than %d", copies, size, limit)
	if copies*size <= mostUnrolled {
		o.Cure = words.Say("run loop-unroll<%s=%d>", optionMaxUnrolled, copies*size)
	}
	return o
}

// visits runs the loop on constants, and returns how many times at most its header runs each time it is
// entered. It returns 0 if constants do not show that this is limit or less.
func visits(l *analysis.Loop, limit int) int {
	var tests []*ir.Instr // the exits that every trip comes to
	for _, edge := range l.ExitEdges() {
		end := edge.From.Terminator()
		isSkipped := slices.ContainsFunc(l.Latches, func(latch *ir.Block) bool { return !l.CFG().Dominates(edge.From, latch) })
		if !isSkipped && (end.IsCondBr() || end.Op == ir.OpSwitch) {
			tests = append(tests, end)
		}
	}
	t := trip{loop: l}.following(l.Entries())
	for n := 1; n <= limit; n++ {
		isCounted := false
		for _, end := range tests {
			to := surgery.Taken(end, t.valueOf(end.Operand(0)))
			if to != nil && !l.Contains(to) {
				return n
			}
			isCounted = isCounted || to != nil
		}
		if !isCounted {
			return 0
		}
		t = t.following(l.Latches)
	}
	return 0
}

// A trip has the constants that a loop's values are on one trip, and nil for those that are not known.
type trip struct {
	loop   *analysis.Loop
	values map[ir.Value]ir.Value
}

// following returns the trip that begins when one of some blocks branches to the header.
func (t trip) following(from []*ir.Block) trip {
	next := trip{t.loop, map[ir.Value]ir.Value{}}
	for phi := range t.loop.Header.Phis() {
		v := phi.IncomingFrom(from[0])
		if !slices.ContainsFunc(from, func(b *ir.Block) bool { return !ir.SameValue(phi.IncomingFrom(b), v) }) {
			next.values[phi] = t.valueOf(v)
		}
	}
	return next
}

func (t trip) valueOf(v ir.Value) ir.Value {
	if ir.IsConstant(v) {
		return v
	}
	if known, seen := t.values[v]; seen || t.values == nil || !t.loop.Defines(v) {
		return known
	}
	t.values[v] = nil
	in := v.(*ir.Instr)
	if in.Op == ir.OpPhi || in.IsTerminator() {
		return nil
	}
	var operands []ir.Value
	for _, operand := range in.Operands() {
		known := t.valueOf(operand)
		if known == nil {
			return nil
		}
		operands = append(operands, known)
	}
	t.values[v] = fold.Instr(in.Func().Module().Layout(), in, operands)
	return t.values[v]
}

func (b *body) unrollFully(visits int) {
	from := b.preheader
	for n := 1; n <= visits && from != nil; n++ {
		phis := b.arriving(from)
		why := describeTrip(b.header, phis)
		copied := b.copyTrip(strconv.Itoa(n), b.header, phis)
		b.divert(from, copied)
		b.straighten(b.tidy(copied.blocks))
		b.c.Count(countCopies, 1)

		// What is left of the loop is now entered from the copy's latch, if at all.
		from = nil
		for _, pred := range b.Preds(b.header) {
			if pred != b.latch {
				from = pred
			}
		}
		concerned := []*ir.Instr{b.header.Terminator()}
		if from == nil {
			concerned = append(concerned, instrsOf(b.blocks)...)
			why = words.Say("%s\nits test now says to leave, so the rest of the loop is deleted", why)
			b.Delete(b.blocks, nil)
			b.c.Count(countFull, 1)
		}
		b.c.Moved(pass.Move{Kind: "peel", What: words.Say("trip %d of loop %s", n, b.header), Why: why, Instrs: concerned})
	}
}

func describeTrip(header *ir.Block, values surgery.Copies) words.Text {
	text := words.Say("the copy comes before the loop")
	for phi := range header.Phis() {
		if c, ok := values[phi].(*ir.Const); ok {
			text = words.Say("%s; in it %s is %s", text, phi, c)
		}
	}
	return text
}
