package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/refine"
	"irlab/internal/refine/reduce"
	"irlab/passes"
	"irlab/passes/blame"
	"irlab/passes/bridge"
)

// A pipelineFailure is that some passes miscompile the module, crash on it, or leave it invalid.
type pipelineFailure struct {
	*reduction
	pipeline *blame.Pipeline
	fault    *blame.Fault

	// If the guilty one of LLVM's passes shows the miscompilation by itself, so must every candidate. The
	// module then cannot drift to another pass's fault, and most candidates are turned down by one pass.
	alone *blame.Pipeline
}

func (r *reduction) newPipelineFailure(ctx context.Context, specs []passes.Spec) *pipelineFailure {
	check := refine.Options{
		Host:         r.host,
		Promote:      func(j *ir.Journal) error { return blame.Promote(ctx, j) },
		WholeProgram: slices.ContainsFunc(specs, func(s passes.Spec) bool { return blame.IsWholeProgram(s.Pass) }),
	}
	outside := bridge.Options{Host: r.host, Plugins: r.flags.plugins}
	return &pipelineFailure{reduction: r, pipeline: &blame.Pipeline{Specs: specs, Outside: outside, Check: check}}
}

func (f *pipelineFailure) begin(ctx context.Context, text string) (start, function string, err error) {
	// Testing finds most faults, and long before a solver has proved all the other functions right.
	for _, steps := range []int64{-1, 0} {
		f.pipeline.Check.Steps = steps
		f.fault, err = f.pipeline.Find(ctx, text)
		if err != nil || f.fault != nil {
			break
		}
	}
	if err == nil && f.fault == nil {
		err = diag.Errorf(diag.Pos{}, "the passes run, and `check` finds no difference after them, so there is nothing to keep").
			WithHint("for a failure that it cannot see, write a program that can, and name it with --test")
	}
	if err == nil {
		err = f.pipeline.Economise(ctx, text, f.fault)
	}
	if err != nil {
		return "", "", err
	}
	// What the guilty pass is given needs none of the passes before it, so its parts can be taken away one by one.
	start, err = f.pipeline.Narrow(ctx, text, f.fault)
	if err != nil {
		return "", "", err
	}
	fmt.Fprintln(f.Err, f.fault)
	if start != text {
		verdict, err := f.test(ctx, start)
		if err != nil || !verdict.Fails {
			return text, f.fault.Func(), err
		}
		function = verdict.Func
	}
	if f.fault.Report != nil && f.fault.Inner != "" {
		f.alone = f.guiltyAlone(ctx, start, f.fault)
	}
	return start, cmp.Or(function, f.fault.Func()), nil
}

// guiltyAlone returns a pipeline of only the guilty pass, if that is a shorter one and shows a fault of the same kind in a text.
func (f *pipelineFailure) guiltyAlone(ctx context.Context, text string, fault *blame.Fault) *blame.Pipeline {
	alone := *f.pipeline
	alone.Specs = []passes.Spec{f.pipeline.Specs[fault.Stage]}
	if fault.Inner != "" {
		alone.Specs[0].Pass = "llvm:" + fault.Inner
	}
	if len(f.pipeline.Specs) == 1 && alone.Specs[0].Pass == fault.Pass {
		return nil
	}
	again, _ := alone.Find(ctx, text)
	if again == nil || again.Kind != fault.Kind {
		return nil
	}
	return &alone
}

func (f *pipelineFailure) test(ctx context.Context, text string) (reduce.Verdict, error) {
	if f.alone != nil {
		fault, _ := f.alone.Find(ctx, text)
		if fault == nil || fault.Report == nil {
			return reduce.Verdict{}, ctx.Err()
		}
	}
	fault, err := f.pipeline.Find(ctx, text)
	if err != nil || !f.fault.Same(fault) {
		return reduce.Verdict{}, ctx.Err() // a candidate that cannot even be judged is simply of no use
	}
	return reduce.Verdict{Fails: true, Func: fault.Func()}, nil
}

func (f *pipelineFailure) conclude(ctx context.Context, text string) error {
	fault, err := f.pipeline.Find(ctx, text)
	if err == nil && fault == nil {
		err = diag.Errorf(diag.Pos{}, "the fault does not show every time, and did not on the last run")
	}
	if err == nil {
		_, err = f.pipeline.Narrow(ctx, text, fault)
	}
	if err != nil {
		return err
	}
	f.tell(fault.String())
	if fault.Report != nil {
		d := fault.Report.Difference
		f.tell("  "+d.Call+": "+d.What, "  before: "+d.Before, "  after:  "+d.After)
	}
	f.tell("to reproduce:", "  "+f.commandLine(f.pipeline.Specs, fault))
	if alone := f.guiltyAlone(ctx, text, fault); alone != nil {
		f.tell("or, with the guilty pass alone:", "  "+f.commandLine(alone.Specs, fault))
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[-\w./=:,+@]+$`)

// shellWord quotes a word for a shell, in the way that is easiest to read.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// commandLine returns the command that shows the fault on the output.
func (f *pipelineFailure) commandLine(specs []passes.Spec, fault *blame.Fault) string {
	var names, flags []string
	for _, spec := range specs {
		name := spec.Pass
		if !bridge.Is(name) && spec.Options != nil {
			name += "<" + strings.Join(spec.Options, ";") + ">"
		}
		names = append(names, name)
	}
	pipeline := strings.Join(names, ",")
	if strings.Contains(pipeline, ";") { // which would start a comment
		pipeline = `"` + strings.ReplaceAll(pipeline, `"`, `\"`) + `"`
	}
	for _, plugin := range f.flags.plugins {
		flags = append(flags, `--plugin "`+plugin+`"`)
	}
	for _, option := range f.flags.llvmOptions {
		flags = append(flags, "-"+strings.TrimLeft(option, "-"))
	}
	words := []string{"irlab", shellWord(f.flags.output), "-e", shellWord(strings.Join(append([]string{"pass", pipeline}, flags...), " "))}
	if fault.Report != nil {
		words = append(words, "-e", "check")
	}
	if opt := f.host.Getenv(llvm.Opt.Setting); opt != "" && strings.Contains(pipeline, "llvm:") {
		words = slices.Insert(words, 0, llvm.Opt.Setting+"="+shellWord(opt))
	}
	return strings.Join(words, " ")
}
