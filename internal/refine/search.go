package refine

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/ir"
)

// Limits, in executed instructions.
const (
	shortRun   = 50_000      // a made-up input
	longRun    = 50_000_000  // the program itself, an input that was given, and a function's first
	allSteps   = 200_000_000 // shared among the functions of one check
	mostSteps  = 30_000_000  // for the made-up inputs of one function, at the usual number of trials
	leastSteps = 500_000
)

// A search tries the inputs of one function.
type search struct {
	*plan
	ctx      context.Context
	spent    uint64
	standIns map[string]bool
}

// test fills in the report on f. It makes up no more inputs once the budget of steps is spent.
func (p *pair) test(ctx context.Context, f *ir.Func, budget uint64, r *Report) error {
	s := &search{plan: &plan{pair: p, f: f}, ctx: ctx, standIns: map[string]bool{}}
	defer func() { r.StandIns = slices.Sorted(maps.Keys(s.standIns)) }()
	if s.isProgram() {
		s.try(nil, longRun, r)
		return ctx.Err()
	}
	var err error
	if s.plan, err = p.newPlan(f); err != nil {
		return err
	}
	if p.Args != nil {
		in, err := s.given()
		if err != nil {
			return err
		}
		s.try(in, longRun, r)
	}
	trials := cmp.Or(p.Trials, DefaultTrials)
	budget = min(budget, mostSteps) * uint64(max(trials/DefaultTrials, 1))
	limit, start := min(budget, longRun), s.spent
	first := true
	for in := range s.inputs(trials) {
		if r.Difference != nil || s.spent-start > budget || ctx.Err() != nil {
			break
		}
		if steps := s.try(in, limit, r); first {
			limit, first = shortRun+4*steps, false
		}
	}
	return ctx.Err()
}

// isProgram reports whether the function is main, which is run as a whole program.
func (pl *plan) isProgram() bool { return pl.f.Name() == "main" && len(pl.Args) == 0 }

// inputs yields every input if there are few enough, and otherwise the simplest and then random ones.
// They are the same on every run.
func (pl *plan) inputs(most int) iter.Seq[input] {
	return func(yield func(input) bool) {
		all := 1
		for _, s := range pl.slots {
			all = min(all*len(s.choices), most+1)
		}
		r := rand.New(rand.NewPCG(1, 1))
		for n := range min(all, most) {
			in, digits := pl.simplest(), n
			plainness := r.IntN(4)
			for i, s := range pl.slots {
				if all <= most {
					in[i], digits = s.choices[digits%len(s.choices)], digits/len(s.choices)
				} else if n > 0 {
					in[i] = s.pick(r, plainness)
				}
			}
			if !yield(in) {
				return
			}
		}
	}
}

// pick favours plain values, since one extreme is often enough to make a whole input undefined.
func (s *slot) pick(r *rand.Rand, plainness int) value {
	usual := len(s.choices) - s.edges
	isNumber := s.typ != nil && !s.typ.IsPtr()
	switch {
	case (s.kind != argumentSlot || !isNumber) && r.IntN(4) < plainness:
		return s.choices[0]
	case isNumber && r.IntN(4) < plainness:
		return s.choices[r.IntN(min(usual, 8))]
	}
	return s.choices[r.IntN(len(s.choices))]
}

// try runs one input and adds the outcome to the report. It returns the first version's steps if it ended.
func (s *search) try(in input, limit uint64, r *Report) uint64 {
	v := s.judge(in, limit)
	switch v.kind {
	case agreed:
		r.Agreed++
	case excused:
		r.Excused++
		r.Obstacle = cmp.Or(r.Obstacle, v.why)
	case undecided, doubtful:
		r.Undecided++
		r.Obstacle = cmp.Or(r.Obstacle, v.why)
		if v.kind == doubtful && r.Doubt == nil {
			r.Doubt = s.report(in, v)
		}
	case differs:
		r.Difference = s.report(s.shrink(in, v, limit))
	}
	if r.Agreed > 0 && r.Undecided == 0 {
		r.Obstacle = ""
	}
	return v.steps
}

func (s *search) report(in input, v verdict) *Difference {
	d := v.difference
	if d.Call = "the program"; !s.isProgram() {
		d.Call, d.Where = s.describe(in)
	}
	return d
}

type verdictKind uint8

const (
	agreed verdictKind = iota
	excused
	undecided
	doubtful
	differs
)

type verdict struct {
	kind       verdictKind
	why        string // for excused, undecided and doubtful
	difference *Difference
	steps      uint64
}

func (s *search) judge(in input, limit uint64) verdict {
	if s.MaxSteps != 0 {
		limit = min(limit, s.MaxSteps)
	}
	old := s.run(s.before, in, limit, 0)
	defer old.close()
	switch {
	case old.broken != "":
		return verdict{kind: excused, why: "the original " + old.broken}
	case old.fault != nil && old.fault.Kind.IsUndefined():
		return verdict{kind: excused, why: "the original has " + old.fault.Heading()}
	case old.fault != nil && old.fault.Kind == engine.StepLimit:
		return s.judgeEndless(in, old, limit)
	case !old.ended():
		return verdict{kind: undecided, why: old.fault.Heading()}
	}
	patience := 10*old.steps + 20*shortRun
	now := s.run(s.after, in, patience, 0)
	defer now.close()
	if !now.ended() && !now.fault.Kind.IsUndefined() && now.fault.Kind != engine.StepLimit {
		return verdict{kind: undecided, why: now.fault.Heading()}
	}
	d := s.compare(old, now)
	if d == nil {
		return verdict{kind: agreed, steps: old.steps}
	}
	if d.What == memoryDiffers && s.setsJump {
		return verdict{kind: undecided, why: "memory differs, but setjmp saves the place of its call there"}
	}
	// Where allocas and heap blocks lie, or what the clock says, is no fault of the change.
	for _, shift := range []int{1, 6} {
		again := s.run(s.before, in, limit, shift)
		unstable := s.compare(old, again) != nil
		if again.close(); unstable {
			return verdict{kind: undecided, why: "the original's behaviour depends on addresses or on the time"}
		}
	}
	return verdict{kind: differs, difference: d}
}

// judgeEndless handles an input on which the first version is still running. If the second has
// undefined behaviour by then, the first may yet come to have it too.
func (s *search) judgeEndless(in input, old *outcome, limit uint64) verdict {
	v := verdict{kind: undecided, why: "the original runs too long"}
	if limit == longRun || limit == s.MaxSteps {
		v.why = fmt.Sprintf("the original had not ended after %d instructions", limit)
	}
	now := s.run(s.after, in, min(limit, shortRun)/50+1, 0)
	defer now.close()
	if now.fault != nil && now.fault.Kind.IsUndefined() {
		v.kind, v.difference = doubtful, s.compare(old, now)
	}
	return v
}

// shrink makes each slot as simple as it can be while the versions still differ.
func (s *search) shrink(in input, v verdict, limit uint64) (input, verdict) {
	start := s.spent
	attempt := func(i int, simpler value) bool {
		if s.spent-start > 2*longRun || s.ctx.Err() != nil {
			return false
		}
		trial := slices.Clone(in)
		trial[i] = simpler
		outcome := s.judge(trial, limit)
		if outcome.kind == differs {
			in, v = trial, outcome
		}
		return outcome.kind == differs
	}
	for changed := true; changed; {
		before := slices.Clone(in)
		for i, each := range s.slots {
			for _, simpler := range each.choices {
				if simpler == in[i] || !each.isSimpler(simpler, in[i]) || attempt(i, simpler) {
					break
				}
			}
			if each.typ != nil && each.typ.IsInt() && !in[i].keep && each.edges > 0 {
				bisect(each.number(in[i]), func(n *big.Int) bool { return attempt(i, intValue(each.typ, n)) })
			}
		}
		changed = !slices.Equal(before, in)
	}
	return in, v
}

func (s *slot) number(v value) *big.Int { return v.scalar(s.typ).Int(s.typ.Bits, true) }

// isSimpler orders a choice and a value that may not be among the choices.
func (s *slot) isSimpler(choice, v value) bool {
	if s.typ == nil || !s.typ.IsInt() || choice.keep || slices.Contains(s.choices, v) {
		return true
	}
	return s.number(choice).CmpAbs(s.number(v)) < 0
}

// bisect moves from a number that fails toward zero, as far as failing goes on.
func bisect(failing *big.Int, fails func(*big.Int) bool) {
	for passing := new(big.Int); new(big.Int).Sub(failing, passing).CmpAbs(big.NewInt(1)) > 0; {
		middle := new(big.Int).Add(passing, failing)
		if middle.Quo(middle, big.NewInt(2)); fails(middle) {
			failing = middle
		} else {
			passing = middle
		}
	}
}
