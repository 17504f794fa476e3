package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// C counts in int, and addresses have 64 bits, so a[i] extends i on every trip. But signed overflow
// is undefined in C, which clang writes as nsw, and an addition that does not overflow gives the same
// number at any width. So the counter can have 64 bits from the start. LLVM does this in indvars.

const countWidened = "LoopWiden_Variables"

// Widen is the pass loop-widen.
var Widen = &pass.Pass{
	Name:     "loop-widen",
	Summary:  "give an induction variable the width that the loop keeps extending it to",
	Counters: []string{countWidened},
	Loops:    true,
	Idle:     "no loop extends an induction variable",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			// Inner loops go first, since widening one leaves extensions of the outer counters before it.
			for _, l := range c.CFG(f).Loops().All {
				for _, iv := range l.Inductions() {
					w, obstacle := planWidening(l, iv)
					if w != nil && c.InScope(l) {
						w.apply(c)
					} else if obstacle != nil {
						c.Blocked(*obstacle)
					}
				}
			}
		}
	},
}

// A widening is the plan for one induction variable.
type widening struct {
	loop *analysis.Loop
	phi  *ir.Instr
	wide *ir.Type
	// family is the phi, and the arithmetic on it that is to be wide too, each after its operands.
	family     []*ir.Instr
	inFamily   map[ir.Value]bool
	extensions []*ir.Instr // those that become needless
	tests      []*ir.Instr // the comparisons that can be made wide
}

// cannotOverflow reports whether an instruction gives the same number when its operands are sign-extended.
func cannotOverflow(in *ir.Instr) bool {
	isArithmetic := in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul || in.Op == ir.OpShl && ir.IsConstant(in.Operand(1))
	return isArithmetic && in.Flags.Has(ir.FlagNSW)
}

func extendsSign(in *ir.Instr) bool {
	return in.Op == ir.OpSExt || in.Op == ir.OpZExt && in.Flags.Has(ir.FlagNNeg)
}

// planWidening returns neither a plan nor an obstacle if the variable is never extended.
func planWidening(l *analysis.Loop, iv *analysis.Induction) (*widening, *pass.Obstacle) {
	phi := iv.Var
	if phi.Op != ir.OpPhi || !phi.Type().IsInt() {
		return nil, nil
	}
	w := &widening{loop: l, phi: phi}
	next, _ := phi.IncomingFrom(l.Latches[0]).(*ir.Instr)
	w.gather(next)
	no := func(why, cure words.Text) (*widening, *pass.Obstacle) {
		return nil, &pass.Obstacle{Subject: phi, Why: words.Say("%s stays an %s: %s", phi, phi.Type(), why), Cure: cure}
	}
	switch {
	case len(w.extensions) == 0:
		return nil, nil
	case !w.inFamily[next]:
		return no(words.Say("its step is not nsw, so it may wrap round where a wider one would not"), words.Text{})
	case l.Preheader() == nil:
		return no(words.Say("its loop has no preheader"), words.Say("run loop-simplify first"))
	}
	saved := 0
	for _, in := range w.extensions {
		if l.Defines(in) {
			saved++
		}
	}
	for _, in := range w.family {
		if slices.ContainsFunc(in.Uses(), w.needsNarrow) {
			saved--
		}
	}
	if saved <= 0 {
		return no(words.Say("the loop would need as many truncs as it would lose extensions"), words.Text{})
	}
	return w, nil
}

// gather finds the family, and the extensions and comparisons of its members.
func (w *widening) gather(next *ir.Instr) {
	// Go forward from the phi over arithmetic whose other operands are invariant.
	w.family = []*ir.Instr{w.phi}
	w.inFamily = map[ir.Value]bool{w.phi: true}
	for i := 0; i < len(w.family); i++ {
		for _, u := range ir.SortedUses(w.family[i]) {
			if in := u.User; !w.inFamily[in] && w.loop.Defines(in) && cannotOverflow(in) && w.canBeWide(in) {
				w.inFamily[in] = true
				w.family = append(w.family, in)
			}
		}
	}
	// Go back, and keep only what leads to an extension or is the step.
	for _, in := range slices.Backward(w.family) {
		needed := in == w.phi || in == next
		for _, u := range ir.SortedUses(in) {
			if extendsSign(u.User) && (w.wide == nil || w.wide == u.User.Type()) {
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
	for _, in := range w.family {
		for _, u := range ir.SortedUses(in) {
			if test := u.User; test.Op == ir.OpICmp && w.loop.Defines(test) && w.canBeWide(test) && !slices.Contains(w.tests, test) {
				w.tests = append(w.tests, test)
			}
		}
	}
}

func (w *widening) canBeWide(in *ir.Instr) bool {
	return !slices.ContainsFunc(in.Operands(), func(v ir.Value) bool { return !w.inFamily[v] && w.loop.Defines(v) })
}

// needsNarrow reports whether a use in the loop still wants the old width.
func (w *widening) needsNarrow(u ir.Use) bool {
	return w.loop.Defines(u.User) && !w.inFamily[u.User] && !slices.Contains(w.extensions, u.User) && !slices.Contains(w.tests, u.User)
}

func (w *widening) apply(c *pass.Context) {
	j := c.Journal
	c.Step(w.phi.Func(), words.Say("widen %s", w.phi))
	wides := surgery.Copies{}
	// widen returns the wide form of a member of the family or, extending it before the loop, of an invariant.
	widen := func(v ir.Value) ir.Value {
		if n, ok := v.(*ir.Const); ok && n.Kind == ir.ConstInt {
			return ir.NewBigInt(w.wide, n.Signed())
		}
		if wides[v] == nil {
			extension := ir.NewInstr(ir.OpSExt, w.wide, v)
			extension.Origin = w.phi.Origin
			j.InsertBefore(extension, w.loop.Preheader().Terminator())
			wides[v] = extension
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
		j.SetProps(twins[i], func(p *ir.Props) { p.Flags = in.Flags & ir.FlagNSW })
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
				at = in.Block().FirstNonPhi()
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
		Why: words.Say("its arithmetic is nsw, so it gives the same numbers as an %s, and %s can go", w.wide, w.extensions),
	})
	c.EndStep()
}
