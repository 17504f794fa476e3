// Package refine decides whether a new version of a function refines the old one: whether, on every
// input, it does only what the old one may do. Where the old one has undefined behaviour, or gives
// poison or undef, the new one may do anything.
//
// It has two means. Testing runs both versions on made-up inputs, in the checked engine (plan.go,
// search.go, compare.go). Package prove looks for a proof, or for an input, with a solver (proof.go).
// A difference is reported only once the engine has shown it (replay.go, explain.go).
package refine

import (
	"context"
	"slices"
	"time"

	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/refine/prove"
)

// DefaultTrials is how many inputs are made for a function, unless it has fewer or runs long.
const DefaultTrials = 500

// DefaultSteps is the solver's budget for one function, which is a few seconds of work.
const DefaultSteps = 10_000_000

// Options say what to check.
type Options struct {
	// Func is the one function to check, as "@f". If it is empty, those that differ are, and then @main.
	Func string
	// NewFunc is the name of that function in the second version, if it has another.
	NewFunc string
	// Args, if not nil, are constants for Func's parameters, which are tried before those that are made up.
	Args   []ir.Value
	Trials int
	// Unchanged asks for a verdict also on the functions that are the same in both versions.
	Unchanged bool
	// FirstOnly stops at the first function that differs.
	FirstOnly bool
	// WholeProgram says that the change may rely on how the module uses its internal functions and
	// variables, so that those cannot be given inputs of their own.
	WholeProgram bool
	// Promote brings values out of allocas in a scratch copy, so that the uses of pointers can be seen.
	Promote func(j *ir.Journal) error

	Inputs prove.Inputs
	Solver string // "z3" or "cvc5"; "" or "builtin" for irlab's own
	// Steps is the solver's budget for each function. Zero means DefaultSteps, and a negative number that nothing is to be proved.
	Steps int64
	// Timeout, if not zero, is a budget of time that takes the place of Steps. Verdicts then depend on the machine.
	Timeout time.Duration
	Unroll  int // the bound for loops, if not zero
	// Query, if not nil, is given each query of a proof, in SMT-LIB.
	Query func(function, purpose, text string)

	MaxSteps, MaxMemory uint64 // of one run, if not zero
	Host                host.Host
	Dir                 string // the only folder that the code can read
}

// A Verdict is the answer for one function.
type Verdict string

// The verdicts, from best to worst.
const (
	Proved  Verdict = "proved"  // the new version refines the old on every input
	Bounded Verdict = "bounded" // it does while no loop goes round more than Report.Bound times
	Tested  Verdict = "tested"  // there is no proof, and no difference on the inputs that were tried
	Unknown Verdict = "unknown" // nothing could be compared, or only the new version could not be run
	Differs Verdict = "differs"
)

var verdicts = []Verdict{Proved, Bounded, Tested, Unknown, Differs}

// Meets reports whether v is as good as another verdict, or better.
func (v Verdict) Meets(least Verdict) bool {
	return slices.Index(verdicts, v) <= slices.Index(verdicts, least)
}

// A Report is what checking found for one function.
type Report struct {
	Func    string  `json:"function"`
	Verdict Verdict `json:"verdict"`
	Bound   int     `json:"bound,omitempty"`
	// Inductive says that a proof is by induction over the loops.
	Inductive bool `json:"inductive,omitempty"`
	// Vacuous says that a proof holds only because the original always has undefined behaviour.
	Vacuous bool `json:"vacuous,omitempty"`
	// Reason says why the verdict is not proved, and Advice what might give a better one.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Skipped says why the function was not run at all.
	Skipped string `json:"skipped,omitempty"`
	// Of the inputs tried: those on which the versions agree, those on which the first has undefined
	// behaviour, and those on which they could not be compared, with the first reason for that.
	Agreed    int    `json:"agreed"`
	Excused   int    `json:"excused"`
	Undecided int    `json:"undecided"`
	Obstacle  string `json:"obstacle,omitempty"`
	// StandIns are the functions that were called but are only declared.
	StandIns   []string    `json:"stand_ins,omitempty"`
	Difference *Difference `json:"difference,omitempty"`
	// Doubt is an input on which the second version has undefined behaviour while the first has none yet.
	Doubt *Difference `json:"doubt,omitempty"`

	cannotRun string // why an input that may show a difference could not be run
}

// A Difference is the smallest input found on which the versions disagree.
type Difference struct {
	Call   string   `json:"call"`
	Where  []string `json:"where,omitempty"` // the rest of the input: memory, choices, and what stand-ins do
	What   string   `json:"what"`
	Before string   `json:"before"`
	After  string   `json:"after"`
	Notes  []string `json:"notes,omitempty"`
	// Steps are the two runs side by side, around where they first part.
	Steps []Step `json:"steps,omitempty"`
	// Hints say what would make the new version right.
	Hints []string `json:"hints,omitempty"`
	// Replay are lines that run the new version on the input. The last is a run command, which may also be debug.
	Replay []string `json:"replay,omitempty"`
}

// Modules compares two versions of a module, which verify and are given as text.
func Modules(ctx context.Context, before, after string, o Options) ([]Report, error) {
	p, err := newPair(before, after, o)
	if err != nil {
		return nil, err
	}
	subjects, err := p.subjects()
	if err != nil {
		return nil, err
	}
	var reports []Report
	for _, f := range subjects {
		r, err := p.check(ctx, f, max(allSteps/uint64(len(subjects)), leastSteps))
		if err != nil {
			return nil, err
		}
		reports = append(reports, r)
		if o.FirstOnly && r.Verdict == Differs {
			break
		}
	}
	return reports, p.creditProgram(ctx, reports)
}

// check gives the verdict on one function. It tests a little, then tries to prove, and tests the
// rest if there is no proof. The tests make up no more inputs once a budget of instructions is spent.
func (p *pair) check(ctx context.Context, f *ir.Func, budget uint64) (Report, error) {
	r := Report{Func: ir.Ref(f), Verdict: Unknown, Skipped: p.unfit(f)}
	if r.Skipped != "" {
		r.Reason = r.Skipped
		if f.IsLocal() {
			r.Verdict = Tested
			r.Reason = "it is checked only through its callers, because " + r.Skipped
		}
		return r, nil
	}
	if p.NewFunc == "" && p.isUntouched(r.Func) {
		r.Verdict = Proved
		return r, nil
	}
	defer p.focus(f)()
	t, err := p.newTester(ctx, f, budget, &r)
	if err != nil {
		return r, err
	}
	if err := t.glance(); err != nil {
		return r, err
	}
	// The engine does not know all that may excuse the original, so a proof may yet overrule it.
	mayBeExcused := r.Difference != nil && t.mayBeExcused()
	var proof prove.Result
	if r.Difference == nil || mayBeExcused || p.Query != nil {
		proof, err = t.prove()
		if err != nil {
			return r, err
		}
	}
	switch {
	case proof.Outcome != prove.Proved && r.Difference == nil:
		err = t.test()
		if proof.Excused {
			r.Difference = nil
		}
	case proof.Outcome == prove.Proved && mayBeExcused:
		r.Difference = nil
	case proof.Excused && r.Difference != nil:
		r.Difference = nil
	case proof.Outcome == prove.Proved && r.Difference != nil:
		return r, disagreement(f, "the solver found no difference, but the checked engine found one at "+r.Difference.Call)
	}
	if err == nil && r.Difference != nil {
		err = t.explain()
	}
	p.conclude(&r, proof)
	return r, err
}

func (p *pair) conclude(r *Report, proof prove.Result) {
	r.Reason = proof.Reason
	switch {
	case r.Difference != nil:
		r.Verdict = Differs
		r.Reason = ""
	case proof.Outcome == prove.Proved:
		r.Verdict = Proved
		r.Inductive = proof.Inductive
		r.Vacuous = proof.Vacuous
		r.Doubt = nil
	case r.cannotRun != "":
		r.Reason = r.cannotRun
	case proof.Outcome == prove.Bounded:
		r.Verdict = Bounded
		r.Bound = proof.Bound
	case r.Agreed > 0, proof.Excused:
		r.Verdict = Tested
	case r.Obstacle != "":
		r.Reason = "on no input could the two versions be compared (" + r.Obstacle + "), and there is no proof: " + proof.Reason
	}
	if proof.Stronger && r.Verdict != Differs {
		r.Advice = p.advice()
	}
}

// advice names what might prove more.
func (p *pair) advice() string {
	switch {
	case p.Host.MayRun("run a solver") != nil:
		return "a longer --timeout might help"
	case p.Solver == "z3":
		return "--solver cvc5 or a longer --timeout might help"
	}
	return "--solver z3 or a longer --timeout might help"
}
