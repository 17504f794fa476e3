package blame

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/verify"
	"irlab/internal/refine"
	"irlab/passes"
	"irlab/passes/bridge"
)

// A Pipeline is some passes, with the means to judge what they do.
type Pipeline struct {
	Specs   []passes.Spec
	Outside bridge.Options
	Check   refine.Options
}

// A Fault is what a pipeline does wrong with some module.
type Fault struct {
	Stage int    // the index of the guilty pass
	Pass  string // as the user spelled it
	Inner string // the guilty pass inside an LLVM pipeline, where that is known

	// A miscompilation has a report. Anything else has a kind and an error.
	Report *refine.Report
	Kind   bridge.FailureKind
	Err    error

	signature string
	input     string // of the guilty pass
	output    string // of the whole pipeline
}

// Func returns the name of the function that is miscompiled, or "".
func (f *Fault) Func() string {
	if f.Report == nil {
		return ""
	}
	name, _ := builder.DecodeName(f.Report.Func)
	return name
}

// Same reports whether another fault, which may be nil, is of the same kind in the same pass. Crashes
// must also complain of the same thing.
func (f *Fault) Same(other *Fault) bool {
	return other != nil && f.Stage == other.Stage && f.Kind == other.Kind && f.signature == other.signature
}

func (f *Fault) String() string {
	who := f.Pass
	if f.Inner != "" && f.Pass != "llvm:"+f.Inner {
		who = f.Inner + ", in " + f.Pass + ","
	}
	switch f.Kind {
	case bridge.Crash:
		return who + " fails"
	case bridge.Invalid:
		return who + " leaves invalid IR"
	}
	return who + " miscompiles " + f.Report.Func
}

// particulars are the parts of a complaint that change as a module shrinks.
var particulars = regexp.MustCompile(`[%@!](?:"[^"]*"|[-\w$.]+)|/\S+|0x[[:xdigit:]]+|\d+`)

func signatureOf(complaint string) string {
	first, _, _ := strings.Cut(complaint, "\n")
	return particulars.ReplaceAllString(first, "")
}

// Find runs the pipeline on a valid module, and returns its fault or nil.
func (p *Pipeline) Find(ctx context.Context, text string) (*Fault, error) {
	m, err := asm.ParseString("module", text)
	if err != nil {
		return nil, err
	}
	j := ir.NewJournal(m)
	versions := []string{text}
	for i, spec := range p.Specs {
		fault, err := p.apply(ctx, j, spec)
		if fault != nil {
			fault.Stage = i
			fault.Pass = spec.Pass
			fault.input = versions[i]
		}
		if fault != nil || err != nil {
			return fault, err
		}
		versions = append(versions, dialect.Exported(j.Module()))
	}
	output := versions[len(p.Specs)]
	report, err := Differing(ctx, text, output, p.Check)
	if report == nil {
		return nil, err
	}
	one := p.Check
	one.Func = report.Func
	test := Against(ctx, text, one)
	stage, err := First(len(p.Specs), func(i int) (bool, error) { return test(versions[i+1]) })
	return &Fault{Stage: stage, Pass: p.Specs[stage].Pass, Report: report, input: versions[stage], output: output}, err
}

// apply runs one pass. An error is one that is no fault of the pass.
func (p *Pipeline) apply(ctx context.Context, j *ir.Journal, spec passes.Spec) (fault *Fault, err error) {
	if bridge.Is(spec.Pass) {
		return p.applyOutside(ctx, j, spec)
	}
	failed := func(kind bridge.FailureKind, err error) *Fault {
		return &Fault{Kind: kind, Err: err, signature: signatureOf(err.Error())}
	}
	defer func() {
		if cause := recover(); cause != nil {
			fault = failed(bridge.Crash, fmt.Errorf("%v", cause))
		}
	}()
	_, err = passes.Apply(ctx, j, spec)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return failed(bridge.Crash, err), nil
	}
	if err := verify.Check(j.Module()); err != nil {
		return failed(bridge.Invalid, err), nil
	}
	return nil, nil
}

func (p *Pipeline) prepare(m *ir.Module, spec passes.Spec) (*bridge.Program, error) {
	options := p.Outside
	options.Flags = spec.Options
	return bridge.Prepare(m, spec.Pass, options)
}

func (p *Pipeline) applyOutside(ctx context.Context, j *ir.Journal, spec passes.Spec) (*Fault, error) {
	program, err := p.prepare(j.Module(), spec)
	if err != nil {
		return nil, err
	}
	m, err := program.Output(ctx)
	if failure, ok := errors.AsType[*bridge.Failure](err); ok {
		signature := fmt.Sprint(failure.Status, failure.Inner, signatureOf(failure.Complaint()))
		return &Fault{Kind: failure.Kind, Inner: failure.Inner, Err: err, signature: signature}, nil
	}
	if err == nil {
		j.Apply(ir.ReplaceModule{Module: m})
	}
	return nil, err
}

// Economise makes the pipeline judge with no more work than it takes to see a fault that it has found in a text.
func (p *Pipeline) Economise(ctx context.Context, text string, fault *Fault) error {
	if fault.Report == nil {
		return nil
	}
	one := p.Check
	one.Func = fault.Report.Func
	cheapest, err := Cheapest(ctx, text, fault.output, one)
	cheapest.Func = p.Check.Func
	p.Check = cheapest
	return err
}

// Narrow looks inside an LLVM pipeline for the pass that is guilty of a fault in a text, and names
// it in the fault. It returns the module just before the guilty pass, or as near to that as is known.
func (p *Pipeline) Narrow(ctx context.Context, text string, fault *Fault) (string, error) {
	if fault.Report == nil || !bridge.IsLLVM(fault.Pass) {
		return fault.input, nil
	}
	m, err := asm.ParseString("module", fault.input)
	if err != nil {
		return "", err
	}
	program, err := p.prepare(m, p.Specs[fault.Stage])
	if err != nil {
		return "", err
	}
	one := p.Check
	one.Func = fault.Report.Func
	guilty, err := Inside(ctx, program, 0, math.MaxInt, Against(ctx, text, one))
	if guilty == nil || err != nil {
		return fault.input, err
	}
	fault.Inner = guilty.Pass
	return dialect.Exported(guilty.Before), nil
}
