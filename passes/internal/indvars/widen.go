package indvars

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/analysis/scev"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// C counts in int, and addresses have 64 bits, so a[i] extends i on every trip. But signed overflow
// is undefined in C, which clang writes as nsw, and an addition that does not overflow gives the same
// number at any width. So the counter can have 64 bits from the start.

// An extension is one of the two ways to widen a number.
type extension struct {
	op   ir.Opcode
	flag ir.Flags // arithmetic with this flag gives the same number on extended operands
	word string
}

var (
	signExtension = extension{ir.OpSExt, ir.FlagNSW, "nsw"}
	zeroExtension = extension{ir.OpZExt, ir.FlagNUW, "nuw"}
)

func widenings(c *pass.Context, e *scev.Evolution) []decision {
	l := e.Loop
	var decisions []decision
	for _, iv := range l.Inductions() {
		phi := iv.Var
		if phi.Op != ir.OpPhi || !phi.Type().IsInt() {
			continue
		}
		switch w, whyNot := planWidening(l, phi); {
		case w != nil:
			decisions = append(decisions, accept(phi, words.Say("%s can be widened to an %s", phi, w.wide), func() {
				// Widening another variable may have changed a test that the two share.
				if w, _ := planWidening(l, phi); w != nil {
					w.apply(c)
				}
			}))
		case !whyNot.IsZero():
			decisions = append(decisions, refuse(phi, words.Say("%s stays an %s: %s", phi, phi.Type(), whyNot), words.Text{}))
		}
	}
	return decisions
}

// A widening is the plan for one induction variable.
type widening struct {
	extension
	loop *analysis.Loop
	phi  *ir.Instr
	next *ir.Instr
	wide *ir.Type
	// family is the phi, and the arithmetic on it that is to be wide too, each after its operands.
	family     []*ir.Instr
	inFamily   map[ir.Value]bool
	extensions []*ir.Instr // those that become needless
	tests      []*ir.Instr // the comparisons that can be made wide
}

// cannotOverflow reports whether an instruction gives the same number when its operands are extended.
func (w *widening) cannotOverflow(in *ir.Instr) bool {
	isArithmetic := in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul || in.Op == ir.OpShl && ir.IsConstant(in.Operand(1))
	return isArithmetic && in.Flags.Has(w.flag) || in == w.next && w.stopsInTime()
}

// stopsInTime reports whether the loop's own test keeps the step from overflowing, as it does in
// "for (unsigned i = 0; i < n; i++)": what is less than something is not the greatest of its type.
func (w *widening) stopsInTime() bool {
	less := ir.IntULT
	if w.extension == signExtension {
		less = ir.IntSLT
	}
	for _, exit := range w.loop.CountedExits() {
		test := exit.Block.Terminator().Operand(0).(*ir.Instr)
		step, _ := ir.IntValue(exit.Step)
		if exit.Var != w.phi || exit.Pred != less || step != 1 || w.next.Op != ir.OpAdd || !slices.Contains(test.Operands(), ir.Value(exit.Tested())) {
			continue
		}
		if exit.Tested() == w.phi {
			return exit.Block != w.next.Block() && w.loop.CFG().Dominates(exit.Block, w.next.Block())
		}
		// The test comes after the step, so it has not seen the first value.
		start, isKnown := ir.IntValue(exit.Start)
		return isKnown && start >= 0 && start < 1<<min(w.phi.Type().Bits-1, 62)-1
	}
	return false
}

// isExtension reports whether an instruction extends in the way of w. A zext nneg does so in both.
func (w *widening) isExtension(in *ir.Instr) bool {
	return in.Op == w.op || in.Op == ir.OpZExt && in.Flags.Has(ir.FlagNNeg)
}

// planWidening returns neither a plan nor a reason if the variable is never extended.
func planWidening(l *analysis.Loop, phi *ir.Instr) (plan *widening, whyNot words.Text) {
	next, _ := phi.IncomingFrom(l.Latches[0]).(*ir.Instr)
	for _, kind := range []extension{signExtension, zeroExtension} {
		w := &widening{extension: kind, loop: l, phi: phi, next: next}
		w.gather()
		if len(w.extensions) == 0 {
			continue
		}
		obstacle := w.obstacle()
		if obstacle.IsZero() {
			return w, obstacle
		}
		if whyNot.IsZero() {
			whyNot = obstacle
		}
	}
	return nil, whyNot
}

func (w *widening) obstacle() words.Text {
	if !w.inFamily[w.next] {
		return words.Say("its step is not %s, so it may wrap round where a wider one would not", w.word)
	}
	saved := 0
	for _, in := range w.extensions {
		if w.loop.Defines(in) {
			saved++
		}
	}
	for _, in := range w.family {
		if slices.ContainsFunc(in.Uses(), w.needsNarrow) {
			saved--
		}
	}
	if saved <= 0 {
		return words.Say("the loop would need as many truncs as it would lose extensions")
	}
	return words.Text{}
}

// gather finds the family, and the extensions and comparisons of its members.
func (w *widening) gather() {
	// Go forward from the phi over arithmetic whose other operands are invariant.
	w.family = []*ir.Instr{w.phi}
	w.inFamily = map[ir.Value]bool{w.phi: true}
	for i := 0; i < len(w.family); i++ {
		for _, u := range ir.SortedUses(w.family[i]) {
			if in := u.User; !w.inFamily[in] && w.loop.Defines(in) && w.cannotOverflow(in) && w.canBeWide(in) {
				w.inFamily[in] = true
				w.family = append(w.family, in)
			}
		}
	}
	// Go back, and keep only what leads to an extension or is the step.
	for _, in := range slices.Backward(w.family) {
		needed := in == w.phi || in == w.next
		for _, u := range ir.SortedUses(in) {
			if w.isExtension(u.User) && (w.wide == nil || w.wide == u.User.Type()) {
				w.wide = u.User.Type()
				w.extensions = append(w.extensions, u.User)
				needed = true
			}
			needed = needed || w.inFamily[u.User]
		}
		w.inFamily[in] = needed
	}
	w.family = slices.DeleteFunc(w.family, func(in *ir.Instr) bool { return !w.inFamily[in] })
	// Sign extension keeps both the signed and the unsigned order, so any comparison can be wide.
	// Zero extension keeps only the unsigned one.
	for _, in := range w.family {
		for _, u := range ir.SortedUses(in) {
			test := u.User
			keepsOrder := w.extension == signExtension || !test.Pred.IsSigned()
			if test.Op == ir.OpICmp && keepsOrder && w.loop.Defines(test) && w.canTestWide(test) && !slices.Contains(w.tests, test) {
				w.tests = append(w.tests, test)
			}
		}
	}
}

func (w *widening) canBeWide(in *ir.Instr) bool {
	return !slices.ContainsFunc(in.Operands(), func(v ir.Value) bool { return !w.inFamily[v] && w.loop.Defines(v) })
}

// canTestWide also allows a test against another counter, as in "i < j" with both moving. That one then
// has to be extended on each trip, until its own turn comes.
func (w *widening) canTestWide(test *ir.Instr) bool {
	for _, v := range test.Operands() {
		if w.inFamily[v] || !w.loop.Defines(v) {
			continue
		}
		other := v.(*ir.Instr)
		if other.Op != ir.OpPhi && w.cannotOverflow(other) {
			other, _ = other.Operand(0).(*ir.Instr)
		}
		isExtended := func(u ir.Use) bool { return w.isExtension(u.User) && u.User.Type() == w.wide }
		if other == nil || other.Op != ir.OpPhi || other.Block() != w.loop.Header || !slices.ContainsFunc(other.Uses(), isExtended) {
			return false
		}
	}
	return true
}

// needsNarrow reports whether a use in the loop still wants the old width.
func (w *widening) needsNarrow(u ir.Use) bool {
	return w.loop.Defines(u.User) && !w.inFamily[u.User] && !slices.Contains(w.extensions, u.User) && !slices.Contains(w.tests, u.User)
}

func (w *widening) placeToExtend(v ir.Value) *ir.Instr {
	switch in, _ := v.(*ir.Instr); {
	case !w.loop.Defines(v):
		return w.loop.Preheader().Terminator()
	case in.Op == ir.OpPhi:
		return surgery.FirstPlace(in.Block())
	default:
		return in.Next()
	}
}

func (w *widening) apply(c *pass.Context) {
	j := c.Journal
	c.Step(w.phi.Func(), words.Say("widen %s", w.phi))
	wides := surgery.Copies{}
	// widen returns the wide form of a member of the family or, extending it, of any other value.
	widen := func(v ir.Value) ir.Value {
		if n, ok := v.(*ir.Const); ok && n.Kind == ir.ConstInt {
			return fold.Instr(c.Module.Layout(), ir.NewInstr(w.op, w.wide, n), []ir.Value{n})
		}
		if wides[v] == nil {
			extended := ir.NewInstr(w.op, w.wide, v)
			extended.Origin = w.phi.Origin
			j.InsertBefore(extended, w.placeToExtend(v))
			wides[v] = extended
		}
		return wides[v]
	}

	// Each member gets a wide twin beside it.
	var twins []*ir.Instr
	for _, in := range w.family {
		twin := surgery.Like(ir.NewInstr(in.Op, w.wide), in).WithName(surgery.Suffixed(in, "wide"))
		j.InsertBefore(twin, in)
		wides[in] = twin
		twins = append(twins, twin)
	}
	for i, in := range w.family {
		for _, v := range slices.Clone(in.Operands()) {
			if v.Type() != ir.Label {
				v = widen(v)
			}
			j.AppendOperands(twins[i], v)
		}
		if in != w.phi {
			j.SetProps(twins[i], func(p *ir.Props) { p.Flags = w.flag })
		}
	}
	// The extensions and the tests use the twins.
	for _, in := range w.extensions {
		j.ReplaceUses(in, wides[in.Operand(0)])
		j.Erase(in)
	}
	for _, test := range w.tests {
		j.Apply(ir.SetOperands{Instr: test, Values: []ir.Value{widen(test.Operand(0)), widen(test.Operand(1))}})
	}
	// Whatever else used a member gets its twin, truncated.
	for _, in := range slices.Backward(w.family) {
		if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return !w.inFamily[u.User] }) {
			narrow := surgery.Like(ir.NewInstr(ir.OpTrunc, in.Type(), wides[in]), in).WithName(surgery.Suffixed(in, "narrow"))
			at := in
			if in == w.phi {
				at = surgery.FirstPlace(in.Block())
			}
			j.InsertBefore(narrow, at)
			j.ReplaceUses(in, narrow)
		}
		// A debugger reads the low bits of the wide value.
		j.ReplaceUses(in, wides[in])
		j.Erase(in)
	}
	c.Count(countWidened, 1)
	c.Moved(pass.Move{
		Kind: "widen", What: words.Whole(w.phi), From: w.loop.Header, Instrs: slices.Concat(w.family, twins, w.extensions),
		Why: words.Say("its arithmetic cannot overflow, so it gives the same numbers as an %s, and %s can go", w.wide, w.extensions),
	})
	c.EndStep()
}
