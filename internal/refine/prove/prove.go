package prove

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
)

// Inputs says which arguments a proof covers, where no noundef rules them out.
type Inputs uint8

// The sets of inputs.
const (
	PoisonInputs  Inputs = iota // any value, or poison
	DefinedInputs               // any value
	UndefInputs                 // any value, poison or undef
)

// Options say how to prove.
type Options struct {
	Solver smt.Solver
	Budget *smt.Budget
	Inputs Inputs
	// Unroll is the bound for loops that induction cannot prove. Zero means the largest of a few that can be afforded.
	Unroll int
	// ForEveryTrip says that a bounded proof is of no use.
	ForEveryTrip bool
	// Settled reports whether the target's version of another function is known to refine the source's.
	Settled func(ref string) bool
	// Confirm replays an input that the solver has found, and reports whether the versions really differ on it.
	Confirm func(*Counterexample) bool
	// Suspected says that a test has shown a difference already. All that is asked is whether something excuses it.
	Suspected bool
	// Asked, if not nil, is given each query whose answer "unsat" is part of the proof.
	Asked func(purpose string, query *smt.Term)
}

// An Outcome is how far a proof got.
type Outcome uint8

// The outcomes.
const (
	Unproved Outcome = iota
	Bounded
	Proved
	Refuted // Confirm has accepted a counterexample
)

// A Result is what [Functions] found.
type Result struct {
	Outcome   Outcome
	Bound     int  // of a bounded proof
	Inductive bool // the proof is by induction over the loops
	Vacuous   bool // the source has undefined behaviour on every input
	// Reason says why there is no proof, or why a proof is only bounded.
	Reason string
	// Stronger says that another solver, or a larger budget, might do better.
	Stronger bool
	// Excused says that the versions differ only where the source may have undefined behaviour, or
	// freedom, that is not modelled. A difference that a test finds is then not to be believed.
	Excused bool
	// Unconfirmed is a counterexample that Confirm did not accept.
	Unconfirmed *Counterexample

	tooLarge bool // so there is no point in looking into callees as well
}

// A problem is a pair of functions, with what is known of them however they are encoded.
type problem struct {
	Options
	funcs        [2]*ir.Func
	layout       *ir.Layout
	pointerWidth int
	captured     []uint64 // the tags of the parameters that escape
	shapes       map[*ir.Func]*shape
	escaping     map[ir.Value]bool
}

// symbol returns one version's symbol of the same name as g, or nil.
func (p *problem) symbol(side Side, g ir.GlobalValue) ir.GlobalValue {
	m := p.funcs[side].Module()
	if g.Sym().Module() == m {
		return g
	}
	if !g.Sym().IsNumbered() {
		return m.Lookup(g.Name())
	}
	for other := range m.Symbols() {
		if other.Sym().IsNumbered() && other.Name() == g.Name() {
			return other
		}
	}
	return nil
}

func (p *problem) isSettled(callee *ir.Func) bool {
	// A function may be assumed to refine itself in its recursive calls, by induction on their depth.
	// That says nothing of a recursion with no end, so the target may not gain a promise that it has one.
	if callee.Name() == p.funcs[Source].Name() && callee.Name() == p.funcs[Target].Name() {
		source, target := p.funcs[Source].Attrs.Fn, p.funcs[Target].Attrs.Fn
		isGained := func(attribute string) bool { return target.Has(attribute) && !source.Has(attribute) }
		return p.Inputs != DefinedInputs && !isGained("willreturn") && !isGained("mustprogress") && !target.Has("speculatable")
	}
	return p.Settled != nil && p.Settled(ir.Ref(callee))
}

// Functions tries to prove that a target refines a source. Both must verify. They may be in one
// module or in two, whose globals are matched by name. It fails only if it is interrupted, or if a solver fails.
func Functions(ctx context.Context, source, target *ir.Func, o Options) (result Result, err error) {
	p := &problem{Options: o, funcs: [2]*ir.Func{source, target}, shapes: map[*ir.Func]*shape{}, escaping: map[ir.Value]bool{}}
	if reason := attempt(p.prepare); reason != "" {
		return Result{Reason: reason}, nil
	}
	hasLoops := len(p.shapeOf(source).loops.All) > 0 || len(p.shapeOf(target).loops.All) > 0
	var induction Result
	if hasLoops {
		p.Budget.Within(p.Budget.Steps*2/3, func(part *smt.Budget) {
			induction, err = p.guarded(func() (Result, error) { return p.induct(ctx, part) })
		})
		if err != nil || induction.Outcome == Proved {
			return induction, err
		}
	}
	spare := int64(0)
	if p.Inputs == UndefInputs {
		spare = p.Budget.Steps / 3
	}
	p.Budget.Steps -= spare
	result, err = p.unrolled(ctx, false)
	if err == nil && result.Outcome == Unproved && !result.tooLarge && p.callsDefined() {
		// What the callees do may be needed.
		result, err = p.unrolled(ctx, true)
	}
	p.Budget.Steps = max(p.Budget.Steps, 0) + spare
	if err == nil && result.Outcome == Unproved && !result.Excused && p.Inputs == UndefInputs {
		// Undef makes every question harder, and a counterexample may not need it.
		p.Inputs = PoisonInputs
		if plain, err := p.unrolled(ctx, false); err != nil || plain.Outcome == Refuted {
			return plain, err
		}
	}
	if result.Outcome == Bounded {
		result.Reason = cmp.Or(induction.Reason, "a function that it calls has a loop")
		result.Stronger = induction.Stronger
	}
	return result, err
}

func (p *problem) prepare() {
	source, target := p.funcs[Source], p.funcs[Target]
	p.layout = source.Module().Layout()
	p.pointerWidth = int(p.layout.Bits(ir.Ptr))
	if cmp.Or(source.Module().DataLayout, ir.HostLayout) != cmp.Or(target.Module().DataLayout, ir.HostLayout) {
		refuse("the data layout has changed")
	}
	if p.pointerWidth != 32 && p.pointerWidth != 64 || p.layout.IndexBits(ir.Ptr) != p.pointerWidth {
		refuse("pointers of this data layout are not modelled")
	}
	p.compareHeaders()
	p.compareScopes()
	for i, param := range source.Params() {
		hasPointers := param.Type().Scalar().IsPtr() || param.Type().IsAggregate()
		if hasPointers && p.tagOf(param) != 0 && (p.escapes(param) || p.escapes(target.Params()[i])) {
			p.captured = append(p.captured, p.tagOf(param))
		}
	}
	p.shapeOf(source)
	p.shapeOf(target)
}

func (p *problem) callsDefined() bool {
	for _, f := range p.funcs {
		for in := range f.Instrs() {
			if in.Callee() != nil && !in.Callee().IsDeclaration() {
				return true
			}
		}
	}
	return false
}

// guarded does some work, and turns the ways in which it may be cut short into a reason.
func (p *problem) guarded(work func() (Result, error)) (result Result, err error) {
	reason := attempt(func() {
		defer smt.Recover(&err)
		result, err = work()
	})
	switch {
	case reason != "":
		return Result{Reason: reason}, nil
	case errors.Is(err, smt.ErrBudget):
		return Result{Reason: err.Error(), Stronger: true, tooLarge: true}, nil
	case errors.Is(err, smt.ErrTooLarge):
		return Result{Reason: err.Error(), tooLarge: true}, nil
	case errors.Is(err, smt.ErrTooManyChoices):
		return Result{Reason: err.Error()}, nil
	case errors.Is(err, context.DeadlineExceeded):
		return Result{Reason: "the time ran out", Stronger: true}, nil
	}
	return result, err
}

// usualBounds are tried in turn, for as long as the proofs succeed.
var usualBounds = []int{2, 4, 8}

// unrolled looks for a proof in which the loops are unrolled.
func (p *problem) unrolled(ctx context.Context, inlineAll bool) (best Result, err error) {
	bounds := usualBounds
	if p.Unroll > 0 {
		bounds = slices.Compact([]int{min(usualBounds[0], p.Unroll), p.Unroll})
	}
	for _, bound := range bounds {
		var result Result
		share := p.Budget.Steps
		if best.Outcome == Bounded && p.Unroll == 0 {
			share /= 4 // a larger bound is worth only so much
		}
		p.Budget.Within(share, func(part *smt.Budget) {
			result, err = p.guarded(func() (Result, error) { return p.atBound(ctx, method{bound: bound, inlineAll: inlineAll}, part) })
		})
		switch {
		case err != nil, result.Outcome == Proved, result.Outcome == Refuted:
			return result, err
		case p.ForEveryTrip:
			return Result{Reason: runsLonger}, nil
		case result.Outcome == Bounded, result.Reason == runsLonger:
			best = result
		case best.Outcome == Bounded && result.Unconfirmed == nil:
			return best, nil
		default:
			return result, nil
		}
	}
	return best, nil
}

const runsLonger = "its loops run longer than they can be unrolled"

// atBound asks whether the versions can differ while no loop goes beyond the bound.
func (p *problem) atBound(ctx context.Context, m method, budget *smt.Budget) (Result, error) {
	e := p.newEncoding(ctx, m)
	var failures []failure
	var premise term
	e.Charge(budget, func() {
		e.runWhole()
		failures = e.failures()
		premise = e.premise()
	})
	model, err := p.ask(ctx, "can the target do what the source cannot?", e.withWitness(e.Given(e.And(premise, e.assumed), e.anyFailure(failures))), budget)
	if err != nil {
		return Result{}, err
	}
	if model == nil {
		return e.extent(ctx, premise, e.withWitness, budget)
	}
	result, err := e.refute(ctx, failures, premise, budget)
	if err != nil || result.Outcome != Proved {
		return result, err
	}
	// That proof let the source choose as it liked, so any choice of its may lead beyond the bound.
	return e.extent(ctx, premise, func(formula term) term { return formula }, budget)
}

func (p *problem) ask(ctx context.Context, purpose string, query term, budget *smt.Budget) (*smt.Model, error) {
	if p.Asked != nil {
		p.Asked(purpose, query)
	}
	return p.Solver(ctx, query, budget)
}

// sideQuestion is the most steps that are spent on a question whose answer does not decide the verdict.
const sideQuestion = 300_000

// extent says how much has been proved, once the versions cannot differ within the bound.
// withChoices puts into a formula the choices that the source made in that proof.
func (e *encoding) extent(ctx context.Context, premise term, withChoices func(term) term, budget *smt.Budget) (Result, error) {
	source, target := e.runs[Source], e.runs[Target]
	defined := e.And(e.axioms, e.Not(e.anyOf(source.undefined)))
	mayHold := func(condition term) bool {
		var model *smt.Model
		var failure error
		budget.Within(sideQuestion, func(part *smt.Budget) { model, failure = e.Solver(ctx, withChoices(condition), part) })
		return model != nil || failure != nil
	}
	exceeds := mayHold(e.Given(defined, e.Or(source.exceeded, target.exceeded)))
	covers := premise == e.True || mayHold(premise)
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case !exceeds:
		return Result{Outcome: Proved, Vacuous: !covers}, nil
	case e.isEndless(ctx, defined, budget):
		return Result{Outcome: Refuted}, nil
	case !covers:
		return Result{Reason: runsLonger}, nil
	}
	return Result{Outcome: Bounded, Bound: e.bound}, nil
}
