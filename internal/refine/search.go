package refine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// Limits, in executed instructions.
const (
	glanceRun  = 500         // a made-up input, before a proof is tried
	shortRun   = 50_000      // one after that
	longRun    = 50_000_000  // the program itself, an input that was given, and a function's first
	allSteps   = 200_000_000 // shared among the functions of one check
	mostSteps  = 30_000_000  // for the made-up inputs of one function, at the usual number of trials
	leastSteps = 500_000
)

// A tester tries the inputs of one function, and fills in its report.
type tester struct {
	*plan
	ctx          context.Context
	report       *Report
	beforeGlance Report
	hasVolatile  bool
	paddings     map[*ir.Instr][]byte // of the original's stores
	standIns     map[string]bool

	spent, budget uint64 // instructions
	limit         uint64 // of the run that showed the difference
	failing       input  // that the report's difference is about
	chose         bool   // a run on that input had a choice to make
}

func (p *pair) newTester(ctx context.Context, f *ir.Func, budget uint64, r *Report) (*tester, error) {
	t := &tester{plan: &plan{pair: p, f: f}, ctx: ctx, report: r, standIns: map[string]bool{}}
	t.hasVolatile = p.before.has(isSeenOutside) || p.after.has(isSeenOutside)
	t.paddings = map[*ir.Instr][]byte{}
	for in := range p.before.focused {
		if padding := p.before.paddingOf(in); padding != nil {
			t.paddings[in] = padding
		}
	}
	t.budget = min(budget, mostSteps) * uint64(max(p.Trials/DefaultTrials, 1))
	err := p.running(func() (err error) {
		for _, typ := range append([]*ir.Type{f.Result()}, f.Sig.Fields...) {
			if _, failure := p.before.program.Lowered.Parts(typ); failure != nil {
				return cannotRun{fmt.Errorf("values of type %s cannot be made", typ)}
			}
		}
		if !t.isProgram() {
			t.plan, err = p.newPlan(f)
		}
		return err
	})
	if isCannotRun(err) {
		r.Skipped = err.Error()
		r.Obstacle = err.Error()
		return t, nil
	}
	return t, err
}

// isProgram reports whether the function is main, which is run as a whole program.
func (pl *plan) isProgram() bool {
	return pl.f.Name() == "main" && len(pl.Args) == 0 && pl.NewFunc == ""
}

// firstTrials is how many inputs are tried before a proof. Most wrong code fails on one of them.
const firstTrials = 40

// glance runs the program, or the input that was given, and then a few short runs on made-up inputs.
func (t *tester) glance() error {
	if t.report.Skipped != "" {
		return nil
	}
	defer t.listStandIns()
	return t.running(func() error {
		if t.isProgram() || t.Args != nil {
			in, err := t.given()
			if err != nil {
				return err
			}
			t.try(in, longRun)
		}
		if t.isProgram() {
			return t.ctx.Err()
		}
		t.beforeGlance = *t.report
		t.spent = 0
		tried := 0
		for in := range t.definedInputs(t.trials()) {
			if tried == firstTrials || !t.goesOn(t.budget/8) {
				break
			}
			t.try(in, glanceRun)
			tried++
		}
		return t.ctx.Err()
	})
}

// test tries all the made-up inputs. It begins again, since the glance has cut some runs short.
func (t *tester) test() error {
	if t.report.Skipped != "" || t.isProgram() {
		return nil
	}
	defer t.listStandIns()
	cannotRun := t.report.cannotRun
	*t.report = t.beforeGlance
	t.report.cannotRun = cannotRun
	t.spent = 0
	limit := min(t.budget, longRun)
	isFirst := true
	return t.running(func() error {
		for in := range t.definedInputs(t.trials()) {
			if !t.goesOn(t.budget) {
				break
			}
			steps := t.try(in, limit)
			if isFirst {
				limit = shortRun + 4*steps
			}
			isFirst = false
		}
		for in := range t.poisonInputs(t.trials() / 8) {
			if !t.goesOn(t.budget + t.budget/8) {
				break
			}
			t.try(in, limit)
		}
		return t.ctx.Err()
	})
}

func (t *tester) trials() int { return cmp.Or(t.Trials, DefaultTrials) }

// goesOn reports whether there is a point in another input, within a budget of instructions.
func (t *tester) goesOn(budget uint64) bool {
	return t.report.Difference == nil && t.spent <= budget && t.ctx.Err() == nil
}

func (t *tester) listStandIns() { t.report.StandIns = slices.Sorted(maps.Keys(t.standIns)) }

// try runs one input and adds the outcome to the report. It returns the first version's steps if it ended.
func (t *tester) try(in input, limit uint64) uint64 {
	r := t.report
	j := t.judge(in, limit)
	switch j.kind {
	case agreed:
		r.Agreed++
	case excused:
		r.Excused++
		r.Obstacle = cmp.Or(r.Obstacle, j.why)
	case undecided, doubtful, unrunnable:
		r.Undecided++
		r.Obstacle = cmp.Or(r.Obstacle, j.why)
		if j.kind == doubtful && r.Doubt == nil {
			r.Doubt = t.described(in, j)
		}
		if j.kind == unrunnable && r.cannotRun == "" {
			r.cannotRun = "the new version cannot be run: " + j.why + ", in " + t.described(in, judgement{difference: &Difference{}}).Call
		}
	case differs:
		t.limit = limit
		t.fail(t.shrink(in, j, limit))
	}
	if r.Agreed > 0 && r.Undecided == 0 {
		r.Obstacle = ""
	}
	return j.steps
}

// fail reports an input on which the versions differ.
func (t *tester) fail(in input, j judgement) {
	t.failing = in
	t.chose = j.chose
	t.report.Difference = t.described(in, j)
}

func (t *tester) described(in input, j judgement) *Difference {
	d := j.difference
	d.Call = "the program"
	if !t.isProgram() {
		d.Call, d.Where = t.describe(in)
	}
	return d
}

// A judgement is what one input shows.
type judgement struct {
	kind       judgementKind
	why        string // unless they agreed or differ
	difference *Difference
	steps      uint64
	chose      bool
}

type judgementKind uint8

const (
	agreed judgementKind = iota
	excused
	undecided
	doubtful
	unrunnable // only the new version could not be run
	differs
)

func (t *tester) judge(in input, limit uint64) judgement {
	if t.MaxSteps != 0 {
		limit = min(limit, t.MaxSteps)
	}
	old := t.run(t.before, in, manner{limit: limit})
	defer old.close()
	switch {
	case old.broken != "":
		return judgement{kind: excused, why: "the original " + old.broken}
	case old.fault != nil && old.fault.Kind.IsUndefined():
		return judgement{kind: excused, why: "the original has " + old.fault.Heading()}
	case old.fault != nil && old.fault.Kind == engine.StepLimit:
		return t.judgeEndless(in, old, limit)
	case !old.ended():
		return judgement{kind: undecided, why: old.fault.Heading()}
	}
	now := t.run(t.after, in, manner{limit: patienceAfter(old)})
	defer now.close()
	if !now.ended() && !now.fault.Kind.IsUndefined() && now.fault.Kind != engine.StepLimit {
		return judgement{kind: unrunnable, why: now.fault.Heading()}
	}
	d := t.compare(old, now)
	if d == nil {
		return judgement{kind: agreed, steps: old.steps}
	}
	if d.What == memoryDiffers && t.setsJump {
		return judgement{kind: undecided, why: "memory differs, but setjmp saves the place of its call there"}
	}
	if why := t.beyondEngine(); why != "" {
		return judgement{kind: undecided, why: "the runs differ, but " + why}
	}
	// Where allocas and heap blocks lie, or what the clock says, is no fault of the change.
	for _, shift := range []int{1, 6} {
		again := t.run(t.before, in, manner{limit: limit, shift: shift})
		unstable := t.compare(old, again) != nil
		again.close()
		if unstable {
			return judgement{kind: undecided, why: "the original's behaviour depends on addresses or on the time"}
		}
	}
	return t.judgeChoices(in, old, now, d, limit)
}

// patienceAfter is how long the new version may run, given that the old has ended.
func patienceAfter(old *outcome) uint64 { return 10*old.steps + 20*shortRun }

// judgeEndless handles an input on which the first version is still running. If the second has
// undefined behaviour by then, the first may yet come to have it too.
func (t *tester) judgeEndless(in input, old *outcome, limit uint64) judgement {
	j := judgement{kind: undecided, why: "the original runs too long"}
	if limit == longRun || limit == t.MaxSteps {
		j.why = fmt.Sprintf("the original had not ended after %d instructions", limit)
	}
	now := t.run(t.after, in, manner{limit: min(limit, shortRun)/50 + 1})
	defer now.close()
	if now.fault != nil && now.fault.Kind.IsUndefined() {
		j.kind = doubtful
		j.difference = t.compare(old, now)
	}
	return j
}

// shrink makes each slot as simple as it can be while the versions still differ.
func (t *tester) shrink(in input, j judgement, limit uint64) (input, judgement) {
	start := t.spent
	attempt := func(i int, simpler value) bool {
		if t.spent-start > 2*longRun || t.ctx.Err() != nil {
			return false
		}
		trial := slices.Clone(in)
		trial[i] = simpler
		outcome := t.judge(trial, limit)
		if outcome.kind == differs {
			in = trial
			j = outcome
		}
		return outcome.kind == differs
	}
	for changed := true; changed; {
		before := slices.Clone(in)
		for i, each := range t.slots {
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
	return in, j
}

func (s *slot) number(v value) *big.Int { return v.scalar(s.typ).Int(s.typ.Bits, true) }

// isSimpler orders a choice and a value that may not be among the choices.
func (s *slot) isSimpler(choice, v value) bool {
	if s.typ == nil || !s.typ.IsInt() || choice.keep || v.poison || slices.Contains(s.choices, v) {
		return true
	}
	return s.number(choice).CmpAbs(s.number(v)) < 0
}

// bisect moves from a number that fails toward zero, as far as failing goes on.
func bisect(failing *big.Int, fails func(*big.Int) bool) {
	for passing := new(big.Int); new(big.Int).Sub(failing, passing).CmpAbs(big.NewInt(1)) > 0; {
		middle := new(big.Int).Add(passing, failing)
		middle.Quo(middle, big.NewInt(2))
		if fails(middle) {
			failing = middle
		} else {
			passing = middle
		}
	}
}

// creditProgram deals with the functions for which no input could be made up. If the whole program
// has run one and has come out the same, then it has been tested after all.
func (p *pair) creditProgram(ctx context.Context, reports []Report) error {
	isUntested := func(r Report) bool { return r.Verdict == Unknown && r.cannotRun == "" && r.Skipped == "" }
	last := len(reports) - 1
	if !slices.ContainsFunc(reports, isUntested) || reports[last].Func != "@main" || reports[last].Agreed == 0 {
		return nil
	}
	main := p.before.symbols["@main"].(*ir.Func)
	defer p.focus(main)()
	return p.running(func() error {
		program, err := checked.New(p.before.module, checked.Options{StandIns: true, Profile: true})
		if err != nil {
			return err
		}
		t := &tester{plan: &plan{pair: p, f: main}, ctx: ctx, standIns: map[string]bool{}}
		o := t.run(p.before, nil, manner{limit: longRun, program: program})
		defer o.close()
		profile := o.machine.Profile()
		for i, r := range reports {
			if isUntested(r) && profile.Entries(p.before.symbols[r.Func].(*ir.Func).Entry()) > 0 {
				reports[i].Verdict = Tested
				reports[i].Reason = "it was compared only as the program calls it: " + r.Reason
			}
		}
		return ctx.Err()
	})
}
