// Package blame finds which pass of a pipeline is guilty of a miscompilation, a crash or invalid IR,
// and tells whether another module shows the same fault.
//
// It serves irlab's own commands, and is not part of the Go API.
package blame

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/refine"
	"irlab/passes"
	"irlab/passes/bridge"
)

var wholeProgramPass = regexp.MustCompile(`llvm:.*(default<|lto|ipsccp|globalopt|deadargelim|argpromotion|attributor|called-value)`)

// IsWholeProgram reports whether a text names one of LLVM's passes that specialises internal
// functions and variables to the way that the module uses them.
func IsWholeProgram(pipeline string) bool { return wholeProgramPass.MatchString(pipeline) }

// Promote brings the values of a scratch module out of their allocas and callees, for [refine.Options].
func Promote(ctx context.Context, j *ir.Journal) error {
	specs, err := passes.Parse("mem2reg,inline<ignore-noinline;keep-functions>,mem2reg", "ignore-optnone")
	if err == nil {
		_, err = passes.ApplyAll(ctx, j, specs, bridge.Options{})
	}
	return err
}

// Differing returns the report on the first function that differs in two versions of a module, or nil.
func Differing(ctx context.Context, before, after string, o refine.Options) (*refine.Report, error) {
	o.FirstOnly = true
	o.Query = nil
	reports, err := refine.Modules(ctx, before, after, o)
	i := slices.IndexFunc(reports, func(r refine.Report) bool { return r.Verdict == refine.Differs })
	if err != nil || i < 0 {
		return nil, err
	}
	return &reports[i], nil
}

// Cheapest returns options that show a difference for the least work. A search goes through many
// versions that are right, and proving each of those so would take far longer than testing it.
func Cheapest(ctx context.Context, before, after string, o refine.Options) (refine.Options, error) {
	for _, trials := range []int{fewTrials, o.Trials} {
		tests := o
		tests.Steps = -1
		tests.Timeout = 0
		tests.Trials = trials
		found, err := Differing(ctx, before, after, tests)
		if err != nil || found != nil {
			return tests, err
		}
	}
	return o, nil
}

const fewTrials = 100

// A Test reports whether a version of the module is wrong.
type Test func(text string) (bool, error)

// Against returns the test of whether a version differs from the original.
func Against(ctx context.Context, original string, o refine.Options) Test {
	return func(text string) (bool, error) {
		found, err := Differing(ctx, original, text, o)
		return found != nil, err
	}
}

// fewVersions is how many are simply tried in turn.
const fewVersions = 12

// First returns the index of the first wrong one among n versions, of which the last is wrong.
// Of many it bisects, so if a later pass were to hide a fault again, it might find another.
func First(n int, isWrong func(i int) (bool, error)) (int, error) {
	low, high := 0, n-1
	for low < high {
		probe := low
		if n > fewVersions {
			probe = low + (high-low)/2
		}
		wrong, err := isWrong(probe)
		switch {
		case err != nil:
			return 0, err
		case wrong:
			high = probe
		default:
			low = probe + 1
		}
	}
	return low, nil
}

// A Guilty is one of LLVM's passes, with the module just before and after it.
type Guilty struct {
	bridge.Change
	Before, After *ir.Module
}

// Inside finds the guilty one among the passes of an LLVM pipeline that come after one number, as
// far as another, which leaves the module wrong. It returns nil if none of them changes anything.
func Inside(ctx context.Context, p *bridge.Program, after, upTo int, test Test) (*Guilty, error) {
	guilty, err := inside(ctx, p, after, upTo, test)
	if errors.Is(err, bridge.ErrRetrace) {
		return inside(ctx, p, after, upTo, test)
	}
	return guilty, err
}

func inside(ctx context.Context, p *bridge.Program, after, upTo int, test Test) (*Guilty, error) {
	all, err := p.Trace("").All(ctx)
	changes := slices.DeleteFunc(slices.Clone(all), func(c bridge.Change) bool { return c.Number <= after || c.Number > upTo })
	if len(changes) == 0 {
		return nil, err
	}
	i, err := First(len(changes), func(i int) (bool, error) {
		m, err := p.State(ctx, changes[i])
		if err != nil {
			return false, err
		}
		return test(asm.Module(m))
	})
	if err != nil {
		return nil, err
	}
	guilty := &Guilty{Change: changes[i]}
	if guilty.Step == 1 {
		guilty.Before, err = p.Start()
	} else {
		guilty.Before, err = p.State(ctx, all[guilty.Step-2])
	}
	if err != nil {
		return nil, err
	}
	guilty.After, err = p.State(ctx, guilty.Change)
	return guilty, err
}
