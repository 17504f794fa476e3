package tailcall

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// A site is a call that can become a jump.
type site struct {
	call    *ir.Instr
	pending *ir.Instr // what is done with its result before the return, or nil
}

// identities has the operations that can be accumulated, each with the operand that changes nothing.
var identities = map[ir.Opcode]int64{ir.OpAdd: 0, ir.OpMul: 1, ir.OpAnd: -1, ir.OpOr: 0, ir.OpXor: 0}

// operand returns what the pending operation combines the call's result with.
func (s site) operand() ir.Value {
	if s.pending.Operand(0) == ir.Value(s.call) {
		return s.pending.Operand(1)
	}
	return s.pending.Operand(0)
}

func (s site) why() words.Text {
	if s.pending != nil {
		return words.Say("all that is left to do after it is %s, which an accumulator can do beforehand", s.pending)
	}
	return words.Say("nothing is left to do after it but return")
}

// find decides on each of a function's calls of itself.
func find(cfg *analysis.CFG) (sites []site, obstacles []pass.Obstacle) {
	f := cfg.Func
	var calls []*ir.Instr
	for in := range f.Instrs() {
		if in.Callee() == f && cfg.Reachable(in.Block()) {
			calls = append(calls, in)
		}
	}
	if calls == nil {
		return nil, nil
	}
	frameIsNeeded := whyFrameIsNeeded(f)
	var accumulated *ir.Instr // there is one accumulator, for one operation
	for _, call := range calls {
		s, whyNot := afterCall(call)
		switch {
		case !whyNot.IsZero():
		case !frameIsNeeded.IsZero():
			whyNot = frameIsNeeded
		case s.pending != nil && accumulated != nil && s.pending.Op != accumulated.Op:
			whyNot = words.Say("it leaves `%s` to do, and the accumulator is for the `%s` of %s", s.pending.Op, accumulated.Op, accumulated)
		default:
			sites = append(sites, s)
			if s.pending != nil {
				accumulated = s.pending
			}
			continue
		}
		obstacles = append(obstacles, pass.Obstacle{Subject: call, Why: words.Say("%s stays a call: %s", call, whyNot)})
	}
	return sites, obstacles
}

// whyFrameIsNeeded says why each call of f must have a frame of its own, or is the zero Text.
func whyFrameIsNeeded(f *ir.Func) words.Text {
	noTailCalls, _ := f.Attrs.Fn.Find(`"disable-tail-calls"`)
	switch {
	case f.Sig.Variadic:
		return words.Say("%s is variadic, and phis cannot hold its further arguments", f)
	case f.IsInterposable():
		return words.Say("the linker may replace %s, and the call would then be of another function", f)
	case noTailCalls.Arg == "true" || f.Attrs.Fn.Has("presplitcoroutine"):
		return words.Say("%s is a coroutine, or is marked \"disable-tail-calls\"", f)
	}
	for _, p := range f.Params() {
		for _, name := range []string{"byval", "inalloca", "preallocated", "swifterror"} {
			if p.Attrs().Has(name) {
				return words.Say("%s is %s, so each call has its own", p, name)
			}
		}
	}
	pointers := analysis.NewPointers(f)
	for in := range f.Instrs() {
		if in.Op == ir.OpAlloca {
			if why := whyNotShared(pointers, in); !why.IsZero() {
				return why
			}
		}
		if in.IsCall() && isTiedToFrame(in) {
			return words.Say("%s needs the frame that it is made from", in)
		}
	}
	return words.Text{}
}

func isTiedToFrame(call *ir.Instr) bool {
	// After a musttail call there is no place to apply an accumulator.
	if analysis.ReturnsTwice(call) || analysis.CallHas(call, "convergent") || call.Flags.Has(ir.FlagMustTail) {
		return true
	}
	names := []string{"llvm.returnaddress", "llvm.addressofreturnaddress", "llvm.frameaddress", "llvm.localescape", "llvm.gcroot"}
	return slices.ContainsFunc(names, call.CallsIntrinsic)
}

// whyNotShared says why one alloca cannot serve every trip: a deeper call might still see the old one.
func whyNotShared(pointers *analysis.Pointers, alloca *ir.Instr) words.Text {
	f := alloca.Func()
	if alloca.Block() != f.Entry() || len(alloca.Operands()) > 0 && !ir.IsConstant(alloca.Operand(0)) {
		return words.Say("%s takes stack space that only a return gives back", alloca)
	}
	if leak := pointers.Escape(alloca); leak != nil {
		return words.Say("the address of %s escapes through %s, so a deeper call may still use this frame", alloca, leak)
	}
	for _, derived := range pointers.Derived(alloca) {
		if slices.ContainsFunc(derived.Uses(), func(u ir.Use) bool { return u.User.Callee() == f }) {
			return words.Say("the address of %s is passed to a deeper call, which may still use this frame", alloca)
		}
	}
	return words.Text{}
}

// afterCall follows a call to the return, and says what is in the way if it is not a tail call.
func afterCall(call *ir.Instr) (s site, whyNot words.Text) {
	f := call.Func()
	switch {
	case call.Op != ir.OpCall:
		return s, words.Say("it is an %s, so this frame waits for what it may throw", call.Op)
	case call.Elem != f.Sig || call.CallAttrs().Conv != f.Attrs.Conv || len(call.More().Bundles) > 0 || call.Flags.Has(ir.FlagNoTail):
		return s, words.Say("it is marked notail, has operand bundles, or does not match the function's type")
	}
	// In the call's own block, what is harmless and does not need the result can as well come first.
	s.call = call
	result := call
	for in := call.Next(); !in.IsTerminator(); in = in.Next() {
		_, canAccumulate := identities[in.Op]
		isHarmless, _ := analysis.Speculatable(in)
		needsResult := slices.Contains(in.Operands(), ir.Value(call)) || slices.Contains(in.Operands(), ir.Value(result))
		switch {
		case isMarker(in), isHarmless && !needsResult:
		case needsResult && canAccumulate && in.Type().IsInt() && len(call.Uses()) == 1 && s.pending == nil:
			s.pending = in
			result = in
		default:
			return s, words.Say("%s is left to do after it", in)
		}
	}
	return s, whyNotReturned(result)
}

func isMarker(in *ir.Instr) bool { return in.Op == ir.OpDebug || analysis.MarksLifetime(in) }

// whyNotReturned follows jumps from a result's block, since clang gives a function one return that all paths share.
func whyNotReturned(result *ir.Instr) words.Text {
	const mostJumps = 8
	b := result.Block()
	isResult := map[ir.Value]bool{result: true}
	for range mostJumps {
		end := b.Terminator()
		next := surgery.Goto(b)
		switch {
		case end.Op == ir.OpRet && (len(end.Operands()) == 0 || isResult[end.Operand(0)]):
			return words.Text{}
		case end.Op == ir.OpRet:
			return words.Say("the function then returns %s, and not its result", end.Operand(0))
		case next == nil:
			return words.Say("%s is left to do after it", end)
		}
		for in := range next.Instrs() {
			switch {
			case in.Op == ir.OpPhi:
				isResult[in] = isResult[in.IncomingFrom(b)]
			case !isMarker(in) && !in.IsTerminator():
				return words.Say("%s is left to do after it", in)
			}
		}
		b = next
	}
	return words.Say("more than %d jumps lie between it and a return", mostJumps)
}
