package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/host"
	"irlab/internal/ir"
)

// Options say how to measure.
type Options struct {
	// Optimise applies a pipeline, and returns the counters of its passes.
	Optimise func(ctx context.Context, j *ir.Journal, pipeline string) ([]Counter, error)
	Run      engine.Options // the host and the limits; streams, arguments and folder are the suite's
	// Begin, if not nil, is called before each measurement.
	Begin func(program, pipeline string)
}

// A Counter is one statistic of a pass.
type Counter struct {
	Name  string
	Value int
}

// Counts are numbers of instructions. Debug records are not among them; phis are.
type Counts struct {
	Instructions uint64 `json:"instructions"`
	Loads        uint64 `json:"loads"`
	Stores       uint64 `json:"stores"`
	Phis         uint64 `json:"phis"`
}

func (c *Counts) add(in *ir.Instr, times uint64) {
	c.Instructions += times
	switch in.Op {
	case ir.OpLoad:
		c.Loads += times
	case ir.OpStore:
		c.Stores += times
	case ir.OpPhi:
		c.Phis += times
	}
}

// A Verdict says whether a run's output was right.
type Verdict string

// The verdicts.
const (
	Matches   Verdict = "matches"   // the expected output or, if there is none, that of the reference
	Reference Verdict = "reference" // no output was expected, so the later pipelines must give this one's
	Differs   Verdict = "differs"
	Failed    Verdict = "failed" // it could not be built, optimised or run to its end
)

// A Row is the measurements of one program under one pipeline.
type Row struct {
	Program  string         `json:"program"`
	Pipeline string         `json:"pipeline"`
	Counters map[string]int `json:"counters"`
	Static   Counts         `json:"static"`
	Executed Counts         `json:"executed"`
	// The seconds that the passes took, and the run in the checked engine.
	PassTime float64 `json:"pass_seconds"`
	RunTime  float64 `json:"run_seconds"`
	Output   Verdict `json:"output"`
	Problem  string  `json:"problem,omitempty"`
	Warnings int     `json:"warnings,omitempty"` // uses of poison or uninitialised values that a lenient run let pass
}

// A Result has a row for each pipeline of the first program, then of the second, and so on.
type Result struct {
	Pipelines []string `json:"pipelines"`
	Rows      []Row    `json:"results"`

	counters []string // in the order that they first appeared
	optnone  []string // the programs in which every function has that mark
}

type runner struct {
	Options
	suite  *Suite
	result *Result
}

// mostOutput bounds what one run may print, all of which is kept.
const mostOutput = 256 << 20

// A wrong pass may make a program endless, so a run gets patience times the first one's steps, and leastPatience more.
const (
	patience      = 1000
	leastPatience = 10_000_000
)

// Measure runs every program under every pipeline. What goes wrong with one is recorded in its
// row, so the only error is the context's.
func (s *Suite) Measure(ctx context.Context, o Options) (*Result, error) {
	r := &runner{o, s, &Result{Pipelines: s.Pipelines}}
	for _, p := range s.Programs {
		var t *trial
		var broken error
		for i, pipeline := range s.Pipelines {
			if o.Begin != nil {
				o.Begin(p.Name, pipeline)
			}
			if i == 0 {
				t, broken = r.prepare(ctx, p)
			}
			row := Row{Program: p.Name, Pipeline: pipeline, Counters: map[string]int{}}
			err := broken
			if err == nil {
				err = t.measure(ctx, &row)
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err != nil {
				row.Output, row.Problem = Failed, err.Error()
			}
			r.result.Rows = append(r.result.Rows, row)
		}
	}
	return r.result, nil
}

// A trial is one program, ready to be measured.
type trial struct {
	*runner
	Program
	journal *ir.Journal
	input   []byte
	// What a run must give, once that is known. The status is always that of the first run.
	output *string
	status *int
	steps  uint64  // of the first run that ended
	asText *string // the expected output less what an editor may have added: CRLF, a byte-order mark
}

func (r *runner) mayRead(name string) error {
	if _, err := r.Run.Host.Stat(r.suite.path(name)); err != nil {
		return errorf("cannot read %s: %v", name, host.Cause(err))
	}
	return nil
}

func (r *runner) read(name string) ([]byte, error) {
	if err := r.mayRead(name); err != nil {
		return nil, err
	}
	return r.Run.Host.ReadFile(r.suite.path(name))
}

func (r *runner) prepare(ctx context.Context, p Program) (t *trial, err error) {
	t = &trial{runner: r, Program: p}
	if p.Input != "" {
		t.input, err = r.read(p.Input)
		if err != nil {
			return nil, err
		}
	}
	if p.Expected != "" {
		data, err := r.read(p.Expected)
		if err != nil {
			return nil, err
		}
		t.output = new(t.relevant(string(data)))
		if src, err := diag.NewSource(p.Expected, data); err == nil {
			t.asText = new(t.relevant(src.Text))
		}
	}
	m, err := r.build(ctx, p)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(slices.Collect(m.Definitions()), func(f *ir.Func) bool { return !f.Attrs.Fn.Has("optnone") }) {
		r.result.optnone = append(r.result.optnone, p.Name)
	}
	t.journal = ir.NewJournal(m)
	return t, nil
}

// relevant returns output without the lines to ignore.
func (t *trial) relevant(text string) string {
	if t.ignore == nil {
		return text
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !t.ignore.MatchString(strings.TrimSuffix(line, "\n")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func (t *trial) measure(ctx context.Context, row *Row) error {
	defer t.journal.Rollback(0)
	if row.Pipeline != NoPasses {
		start := time.Now()
		counters, err := t.Optimise(ctx, t.journal, row.Pipeline)
		if err != nil {
			return err
		}
		row.PassTime = time.Since(start).Seconds()
		for _, c := range counters {
			row.Counters[c.Name] += c.Value
			if !slices.Contains(t.result.counters, c.Name) {
				t.result.counters = append(t.result.counters, c.Name)
			}
		}
	}
	m := t.journal.Module()
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if in.Op != ir.OpDebug {
				row.Static.add(in, 1)
			}
		}
	}
	return t.run(ctx, m, row)
}

func (t *trial) run(ctx context.Context, m *ir.Module, row *Row) error {
	program, err := checked.New(m, checked.Options{Profile: true})
	if err != nil {
		return err
	}
	var stdout bytes.Buffer
	o := t.Run
	o.Stdin = bytes.NewReader(t.input)
	o.Stdout = &stdout
	o.MaxOutput = mostOutput
	o.Dir = t.suite.Dir
	o.Args = append([]string{t.Name}, t.Args...)
	o.Lenient = o.Lenient || t.Lenient
	bounded := o.MaxSteps == 0 && t.status != nil
	if bounded {
		o.MaxSteps = patience*t.steps + leastPatience
	}
	machine := program.NewMachine(o)
	result, err := machine.Run(ctx, engine.Call{})
	err = cmp.Or(err, machine.Close())
	if err != nil {
		if fault, ok := errors.AsType[*engine.Fault](err); ok && bounded && fault.Kind == engine.StepLimit {
			return fmt.Errorf("it is still running after over %d times the instructions of the first run", patience)
		} else if ok && len(fault.Stack) > 0 {
			return fmt.Errorf("%s, in %s", fault.Heading(), fault.Stack[0])
		}
		return err
	}
	row.RunTime = result.Elapsed.Seconds()
	row.Warnings = len(result.Warnings)
	t.steps = cmp.Or(t.steps, machine.Steps())
	profile := machine.Profile()
	for f := range m.Definitions() {
		for _, b := range f.Blocks() {
			for in, times := range profile.Counts(b) {
				row.Executed.add(in, times)
			}
		}
	}
	row.Output, row.Problem = t.judge(t.relevant(stdout.String()), result.Status)
	return nil
}

func (t *trial) judge(output string, status int) (Verdict, string) {
	if t.status == nil {
		t.status = &status
	}
	switch {
	case t.output == nil:
		t.output = &output
		return Reference, ""
	case output != *t.output && (t.asText == nil || output != *t.asText):
		return Differs, firstDifference(output, *cmp.Or(t.asText, t.output))
	case status != *t.status:
		return Differs, fmt.Sprintf("the exit status is %d, and was %d", status, *t.status)
	}
	return Matches, ""
}

func firstDifference(got, want string) string {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	const around = 40
	start := max(strings.LastIndexByte(got[:at], '\n')+1, at-around)
	excerpt := func(text string) string {
		if start == len(text) {
			return "missing"
		}
		text = text[start:min(at+around, len(text))]
		return strconv.Quote(strings.SplitAfter(text, "\n")[0])
	}
	return fmt.Sprintf("line %d of the output is %s, and should be %s", strings.Count(got[:at], "\n")+1, excerpt(got), excerpt(want))
}
