package bridge

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/match"
)

// A FailureKind is a way in which an outside pass goes wrong.
type FailureKind string

// The kinds of failure.
const (
	Crash   FailureKind = "crash"
	Invalid FailureKind = "invalid IR"
)

// A Failure is a fault of the pass itself, as opposed to a mistake in how it was called.
type Failure struct {
	Kind   FailureKind
	Pass   string // as the user spelled it
	Inner  string // the pass of an LLVM pipeline that is to blame, or ""
	Status int    // the program's exit status; -1 if a signal ended it

	report *diag.Error
	said   string // on standard error
}

func (f *Failure) Error() string { return f.report.Error() }
func (f *Failure) Unwrap() error { return f.report }

// Complaint returns the first line that the program wrote on its standard error or, for invalid IR,
// what the verifier says.
func (f *Failure) Complaint() string {
	for line := range strings.Lines(f.said) {
		return strings.TrimSpace(line)
	}
	return f.report.Message
}

// invalid is the failure of having printed something that does not verify. m is nil if it cannot even be read.
func (p *Program) invalid(err error, m *ir.Module) error {
	e, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	e.Notes = append(e.Notes, "the output of "+p.name+" is not valid IR, so the module stays as it was")
	if before, err := p.Input(); err == nil && m != nil {
		e.Notes = append(e.Notes, changeNotes(before, m)...)
	}
	return &Failure{Kind: Invalid, Pass: p.name, report: e}
}

// changeNotes is the start of a diff, for an error.
func changeNotes(before, after *ir.Module) []string {
	const most = 24
	var notes []string
	for _, change := range match.Compare(match.AllParts(before), match.AllParts(after)) {
		if len(change.Diff) > 0 {
			notes = append(notes, "its change to "+change.Name+":")
		}
		for _, line := range change.Diff {
			if line.Sign == '+' || line.Sign == '-' {
				notes = append(notes, string(line.Sign)+" "+line.Text)
			}
		}
	}
	if len(notes) > most {
		return append(notes[:most], fmt.Sprintf("and %d more lines", len(notes)-most))
	}
	return notes
}

// explain completes a failure of the program: with the pass that is to blame or, if opt never got
// as far as running one, with the likely cure.
func (p *Program) explain(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*Failure](err)
	if !ok {
		return err
	}
	e := failure.report
	e.Notes = excerpt(failure.said)
	if !p.isOpt() {
		e.Notes = append(e.Notes, "it failed as the pass "+p.name)
		return failure
	}
	guilty := p.culprit(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case guilty.Number == 0 && p.hasPlugin && !strings.Contains(failure.said, "command line argument"):
		return e.WithHint("a plugin must register that name, and be built for the LLVM that loads it, here version %d; set %s to use another opt",
			p.version, llvm.Opt.Setting)
	case guilty.Number == 0 && strings.Contains(failure.said, "unknown"):
		return e.WithHint("`%s --print-passes` lists LLVM's passes; for your own, add --plugin FILE.so", filepath.Base(p.path))
	case guilty.Number == 0:
		return e
	}
	failure.Inner = guilty.Pass
	e.Hint = fmt.Sprintf("`step %s` goes up to it, and `irlab reduce` shrinks the module", p.name)
	if !strings.Contains(failure.said, "Broken module") && !strings.Contains(failure.said, "Broken function") {
		e.Notes = append(e.Notes, "it failed in "+guilty.String())
		return failure
	}
	failure.Kind = Invalid
	e.Notes = append(e.Notes, guilty.String()+" left IR that does not verify")
	e.Notes = append(e.Notes, p.brokenChange(ctx, guilty)...)
	return failure
}

// culprit returns the pass that is running when opt fails, with the module verified after each.
// It has no Number if none was.
func (p *Program) culprit(ctx context.Context) Change {
	log := newLog(p)
	var last Change
	_, err := p.watch(ctx, func(line []byte) bool {
		if log.header(line) == passBegins && log.current.class != "VerifierPass" {
			last = log.current
		}
		return true
	}, p.with(append(progressFlags(-1), "-verify-each", "-disable-output")...)...)
	if err == nil || last.Number == 0 {
		return Change{}
	}
	last.Pass = p.passName(ctx, last)
	return last
}

// brokenChange shows what a pass did that left invalid IR, if that can be read.
func (p *Program) brokenChange(ctx context.Context, guilty Change) []string {
	earlier := guilty
	if !guilty.required {
		earlier.limit--
	}
	earlier.bisectLine = ""
	before, err := p.stopAfter(ctx, earlier)
	if guilty.required { // it cannot be left out, so the nearest that is known is the start
		before, err = []byte(p.input), nil
	}
	if err != nil {
		return nil
	}
	after, err := p.stopAfter(ctx, guilty)
	if err != nil {
		return nil
	}
	old, oldErr := p.parse(before)
	now, newErr := p.parse(after)
	if oldErr != nil || newErr != nil {
		return nil
	}
	return changeNotes(old, now)
}
