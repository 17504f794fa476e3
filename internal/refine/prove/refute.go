package prove

import (
	"context"
	"errors"
	"slices"

	"irlab/internal/refine/smt"
)

// This file turns a proof that has failed into a counterexample that the engine confirms, or into a reason.

// refute looks into a proof that has failed. The source may yet have choices that match the target,
// and then the outcome is Proved. Otherwise it looks for a small input, and has that replayed.
func (e *encoding) refute(ctx context.Context, failures []failure, premise term, budget *smt.Budget) (Result, error) {
	if len(e.runs[Source].chosen) > 0 {
		m := e.method
		m.ownChoices = true
		e = e.newEncoding(ctx, m)
		e.runWhole()
		failures = e.failures()
		premise = e.premise()
	}
	s := &search{encoding: e, ctx: ctx, budget: budget, premise: premise, body: e.anyFailure(failures)}
	if e.Asked != nil && e.ownChoices {
		e.Asked("the same, where each variable whose name has \"source\" in it is for all values", e.And(premise, s.body))
	}
	if !smt.Mentions(e.assumed, s.universal()) {
		s.premise = e.And(premise, e.assumed)
	}
	model, err := s.solve(s.body, budget)
	switch {
	case err != nil:
		return Result{}, err
	case model != nil:
		s.model = model
		return s.confirm(failures)
	case e.mixesFreezeWithUndef():
		return Result{Reason: "it leaves a value that depends on both freeze and undef, which is not modelled"}, nil
	}
	model, err = s.onlyBeyondBound()
	if model != nil {
		return Result{Reason: "how long the original runs depends on its choices, and no short run of it matches the new version"}, nil
	}
	return Result{Outcome: Proved}, err
}

// onlyBeyondBound looks for an input that the search has passed over only because some choice takes
// the source beyond the bound. Its usual run on that input is short, and no short run matches the target.
func (s *search) onlyBeyondBound() (*smt.Model, error) {
	source, target := s.runs[Source], s.runs[Target]
	if !smt.Mentions(source.exceeded, s.universal()) {
		return nil, nil
	}
	usuallyEnds := s.Not(s.withUsualChoices(source.exceeded))
	s.premise = s.All(s.axioms, s.Not(s.anyOf(source.undefined)), s.Not(target.exceeded), usuallyEnds)
	return s.solve(s.Or(source.exceeded, s.body), s.budget)
}

// insist is wish, for conditions that are worth most of the budget.
func (s *search) insist(conditions []term) bool {
	return s.requireWithin(s.budget.Steps*2/3, s.withUsualChoices(s.All(conditions...))) || s.wish(conditions...)
}

// withUsualChoices is a formula about the run of the source's that is replayed.
func (s *search) withUsualChoices(formula term) term {
	usual := map[term]term{}
	for _, v := range s.universal() {
		usual[v] = s.Uint(v.Width(), 0)
	}
	return s.Substitute(formula, usual)
}

// mixesFreezeWithUndef reports whether two members of each set were too few to compare them by.
func (e *encoding) mixesFreezeWithUndef() bool {
	var frozen []term
	for _, c := range e.runs[Source].chosen {
		if c.frozen {
			frozen = append(frozen, c.variable)
		}
	}
	return slices.ContainsFunc(e.observed, func(l lane) bool { return l.bits.HasUndef() && smt.Mentions(l.bits, frozen) })
}

// isEndless looks for an input on which only the target goes beyond the bound, and has it replayed to see whether it ever ends.
func (e *encoding) isEndless(ctx context.Context, defined term, budget *smt.Budget) bool {
	source, target := e.runs[Source], e.runs[Target]
	if source.exceeded == target.exceeded || len(source.chosen) > 0 || e.Confirm == nil {
		return false
	}
	s := &search{encoding: e, ctx: ctx, budget: budget, premise: defined, body: e.True}
	if !s.require(e.And(e.Not(source.exceeded), target.exceeded)) {
		return false
	}
	result, _ := s.confirm([]failure{{violation{when: target.exceeded, uncertain: true}, OtherEnding}})
	return result.Outcome == Refuted
}

// A search narrows a model down to one that is easy to replay and to read.
type search struct {
	*encoding
	ctx           context.Context
	budget        *smt.Budget
	premise, body term
	model         *smt.Model
	failures      []failure // one of which the body says has happened, while a model is being shrunk
	keepsFailure  bool      // only the way in which the model fails is still looked at
}

func (s *search) universal() []term {
	if !s.ownChoices {
		return nil
	}
	return each(s.runs[Source].chosen, func(c choice) term { return c.variable })
}

func (s *search) solve(body term, budget *smt.Budget) (*smt.Model, error) {
	return smt.ExistsForall(s.ctx, s.Builder, s.Solver, smt.Quantified{Body: s.Given(s.premise, body), Forall: s.universal(), Inner: s.inner}, budget)
}

// require narrows the search to the models in which a condition holds, if there are any.
func (s *search) require(condition term) bool {
	return s.requireWithin(max(s.budget.Steps/8, sideQuestion), condition)
}

func (s *search) requireWithin(steps int64, condition term) bool {
	body := s.And(s.body, condition)
	// The model has only the source's usual choices, and the condition must hold for all.
	if s.model == nil || !s.model.Holds(condition) || smt.Mentions(condition, s.universal()) {
		var model *smt.Model
		s.budget.Within(steps, func(part *smt.Budget) { model = s.solveNearby(body, part) })
		if model == nil {
			return false
		}
		s.model = model
	}
	s.body = body
	return true
}

// solveNearby first looks for a model that fails in the same way as the last, which is a far smaller
// question. To rule out every other way is a whole proof, so that is given up once it has proved too hard.
func (s *search) solveNearby(body term, budget *smt.Budget) *smt.Model {
	if len(s.failures) > 1 {
		same := s.firstOf(s.failures).when
		rest := s.Substitute(body, map[term]term{same: s.True, s.Not(same): s.False})
		model, _ := s.solve(s.And(same, rest), budget)
		if model != nil || s.keepsFailure {
			return model
		}
	}
	model, err := s.solve(body, budget)
	s.keepsFailure = errors.Is(err, smt.ErrBudget)
	return model
}

// wish is require for conditions on the input, taken together or else one by one. It reports whether all hold.
func (s *search) wish(conditions ...term) bool {
	switch {
	case s.require(s.withUsualChoices(s.All(conditions...))):
		return true
	case len(conditions) > 1 && s.budget.Steps > 0:
		s.wish(conditions[:len(conditions)/2]...)
		s.wish(conditions[len(conditions)/2:]...)
	}
	return false
}

// confirm makes the model one that the checked engine can be given, and has it replayed.
func (s *search) confirm(failures []failure) (Result, error) {
	unmodelled := filtered(failures, func(f failure) bool { return f.kind == notModelled })
	if !s.require(s.Not(s.anyFailure(unmodelled))) {
		return Result{Reason: s.firstOf(unmodelled).why}, s.ctx.Err()
	}
	if !s.require(s.Not(s.doubtful)) {
		return Result{Reason: s.doubt, Excused: true}, s.ctx.Err()
	}
	keeps := func(promises []brokenPromise) term {
		return s.Not(s.anyOf(each(promises, func(b brokenPromise) violation { return b.violation })))
	}
	broken := s.runs[Source].broken
	if !s.require(keeps(filtered(broken, func(b brokenPromise) bool { return !b.uncertain }))) {
		return Result{Reason: "the original does not keep to its own attributes", Excused: true}, s.ctx.Err()
	}
	if s.Suspected {
		return Result{Outcome: Refuted}, s.ctx.Err()
	}
	s.require(keeps(broken))
	result, c := s.replay(failures, false)
	// The engine cannot show every kind of failure, so another kind gets a turn.
	others := filtered(failures, func(f failure) bool { return f.kind != c.Kind && f.kind != notModelled })
	if other := *s; result.Outcome != Refuted && other.require(s.anyFailure(others)) {
		if second, _ := other.replay(others, false); second.Outcome == Refuted {
			return second, s.ctx.Err()
		}
	}
	// The input may depend on where the objects lie, and the engine has now said where it puts them.
	if other := *s; result.Outcome != Refuted && s.seesAddresses && len(c.Objects) > 0 && other.require(s.placedAs(c)) {
		if third, _ := other.replay(failures, true); third.Outcome == Refuted {
			return third, s.ctx.Err()
		}
	}
	return result, s.ctx.Err()
}

// placedAs returns the condition that the arguments point into the objects of an earlier counterexample, and that those lie where the engine put them.
func (s *search) placedAs(c *Counterexample) term {
	all := s.True
	for _, o := range c.Objects {
		if block := s.Uint(blockWidth, o.block); o.Address != 0 {
			all = s.All(all, s.Eq(s.baseOf(block), s.bytes(o.Address)), s.Eq(s.sizeOf(block), s.bytes(o.Size)))
		}
	}
	for i, arg := range c.Arguments {
		for j, scalar := range arg {
			if scalar.Object != nil {
				all = s.And(all, s.Eq(s.blockOf(s.arguments[i][j].provenance), s.Uint(blockWidth, scalar.Object.block)))
			}
		}
	}
	return all
}

func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// firstOf returns the first of some failures that the model has.
func (s *search) firstOf(failures []failure) failure {
	return failures[max(slices.IndexFunc(failures, func(f failure) bool { return s.model.Holds(f.when) }), 0)]
}

// shrinkingSteps is the budget for making one counterexample small. It is apart from the proof's, which may have been spent.
const shrinkingSteps = 6_000_000

// replay shrinks the model, and gives it to the engine. It leaves the search as it was.
// isPlaced says that the objects already have the engine's addresses.
func (s *search) replay(failures []failure, isPlaced bool) (Result, *Counterexample) {
	start := *s
	defer func() { *s = start }()
	s.budget = &smt.Budget{Steps: shrinkingSteps}
	certain := filtered(failures, func(f failure) bool { return f.kind != notModelled && !f.uncertain })
	isUncertain := func(f failure) bool { return f.kind != notModelled && f.uncertain }
	isExact := !slices.ContainsFunc(failures, isUncertain) || s.require(s.anyFailure(certain))
	if isExact {
		failures = certain
	}
	s.failures = failures
	// All the wishes together leave the solver little to search, and are often granted.
	wishes := s.wishes()
	s.require(s.withUsualChoices(s.All(slices.Concat(s.realism(isPlaced), slices.Concat(wishes...))...)))
	isExact = s.insist(s.realism(isPlaced)) && isExact
	isOneMember := s.ownChoices && s.require(s.returnsAnother())
	s.shrink(wishes)
	f := s.firstOf(failures)
	c := s.counterexample(f)
	c.NeverReturned = isOneMember
	c.Exact = isExact && !s.inexact && !s.opaque && s.model.IsExact()
	c.ForAllChoices = s.model.IsExact()
	c.Placed = isPlaced
	switch {
	case s.Confirm != nil && s.Confirm(c):
		return Result{Outcome: Refuted}, c
	case !s.model.IsExact():
		return Result{Reason: "this solver cannot reason about floating-point arithmetic", Stronger: true}, c
	case f.uncertain && f.why != "":
		return Result{Reason: "in the new version " + f.why}, c
	case s.opaque:
		const reason = "the proof would need to know what a function of the module does, but cannot follow a call that is recursive or may be replaced"
		return Result{Reason: reason, Unconfirmed: c}, c
	}
	return Result{Reason: "the solver's counterexample did not show a difference when it was run", Unconfirmed: c}, c
}

// returnsAnother returns the condition that both versions return, and that one look at the results tells them apart.
func (e *encoding) returnsAnother() term {
	source, target := e.runs[Source], e.runs[Target]
	if len(source.returns) == 0 || len(target.returns) == 0 {
		return e.False
	}
	x, y := e.returned(source.returns), e.returned(target.returns)
	return e.All(x.reach, y.reach, e.Not(e.anyOf(target.undefined)), e.Not(e.refinesValue(x.result, y.result)))
}
