package commands

import (
	"bytes"
	"cmp"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/kballard/go-shellquote"

	"irlab/internal/engine"
	"irlab/internal/engine/engines"
	"irlab/internal/engine/libc"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
)

// runFlags returns the flags of every command that starts a run, and then the given ones.
func runFlags(more ...flag) []flag {
	return append([]flag{
		{name: "args", value: "WORDS", help: "give @main these arguments, as in --args '-n 3'"},
		{name: "input", value: "FILE", help: "take standard input from a file"},
		{name: "lenient", help: "warn of poison and uninitialised values, and go on"},
		{name: "choose", value: "LIST", help: "where LLVM allows several results, as for freeze, take these in turn; _ is the usual one"},
		{name: "max-steps", value: "N", help: "stop after N instructions"},
		{name: "max-memory", value: "SIZE", help: "stop a run that needs more memory than SIZE, such as 64MB"},
	}, more...)
}

func runCommand() *command {
	return &command{
		name: "run", group: groupRun, usage: "[@f(ARGUMENTS)]", maxArgs: many, complete: completeRun,
		flags:   runFlags(flag{name: "engine", value: "NAME", help: "use this engine, or with `all` compare them"}, jsonFlag),
		summary: "run a function, or the whole program",
		help: "Every run starts from fresh globals, and prints its result as a type and a value. An argument is a constant, " +
			"a global or a string in quotes. Extra arguments are promoted as in C, or have a type: `i64 3`.\n\n" +
			"The checked engine stops at undefined behaviour, and says where the bad value or object came from.",
		example: "run @work(2, 5, 4)\n;= i32 83",
		run:     runCode,
	}
}

func engineCommand() *command {
	return &command{
		name: "engine", group: groupRun, usage: "[NAME]", maxArgs: 1, flags: []flag{jsonFlag},
		complete: func(*Lab, string, []string) []string { return engines.Names() },
		summary:  "list the engines, or choose the one that `run` uses",
		help:     "Only the checked engine finds undefined behaviour. `profile`, `check` and the debugger always use it.",
		example:  "engine\nengine checked",
		run:      chooseEngine,
	}
}

func completeRun(l *Lab, word string, earlier []string) []string {
	if len(earlier) > 0 && earlier[len(earlier)-1] == "--engine" {
		return append(engines.Names(), "all")
	}
	return completeFunctions(l, word, earlier)
}

// callOf reads the words that say what to run. None, or a bare @main, mean the whole program.
func (c *call) callOf(args []arg) (engine.Call, error) {
	if len(args) == 0 || len(args) == 1 && strings.TrimPrefix(args[0].text, "@") == "main" {
		_, err := engine.Main(c.module())
		return engine.Call{}, err
	}
	if a, ok := c.flag("args"); ok {
		return engine.Call{}, a.errorf("--args is for the whole program; a function takes its arguments in brackets")
	}
	whole := joinArgs(args)
	f, values, err := builder.ParseCall(c.journal(), whole.pos.Source, whole.pos.Offset, whole.end())
	return engine.Call{Func: f, Args: values}, err
}

// runOptions joins the session's options, the command's flags and the console's streams.
func (c *call) runOptions() (engine.Options, error) {
	o := engine.Options{
		Options: libc.Options{
			Stdin: c.stdin, Stdout: c.stdout, Stderr: c.stderr, Env: c.Host.Environ(), Dir: c.programDir(),
			Host: c.Host, Interactive: c.console.Confirm != nil,
		},
		Args:    []string{cmp.Or(c.module().SourceFile, "main")},
		Lenient: c.Lenient || c.has("lenient"), MaxSteps: c.MaxSteps, MaxMemory: c.MaxMemory, Warn: c.warnOf,
	}
	if a, ok := c.flag("args"); ok {
		words, err := shellquote.Split(a.value())
		if err != nil {
			return o, a.errorf("cannot split the arguments: %v", err)
		}
		o.Args = append(o.Args, words...)
	}
	if a, ok := c.flag("input"); ok {
		input, err := c.readFile(a)
		if err != nil {
			return o, err
		}
		o.Stdin = bytes.NewReader(input)
	}
	if a, ok := c.flag("choose"); ok {
		choices, err := parseChoices(a)
		if err != nil {
			return o, err
		}
		o.Choices = choices
	}
	if err := c.limitFlag("max-steps", &o.MaxSteps, c.MaxSteps, func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 63) }); err != nil {
		return o, err
	}
	return o, c.limitFlag("max-memory", &o.MaxMemory, o.MemoryLimit(), humanize.ParseBytes)
}

// parseChoices reads the list that --choose takes, as a counterexample of check gives it.
func parseChoices(a arg) (choices []*big.Int, err error) {
	for word := range strings.SplitSeq(a.value(), ",") {
		n, isNumber := new(big.Int).SetString(word, 10)
		if !isNumber && word != "_" {
			return nil, a.errorf("--choose takes numbers or _ with commas between, such as 85,_,0")
		}
		choices = append(choices, n)
	}
	return choices, nil
}

// limitFlag reads a limit. A restricted session can lower the one that it has, but not raise it.
func (c *call) limitFlag(name string, limit *uint64, present uint64, parse func(string) (uint64, error)) error {
	a, ok := c.flag(name)
	if !ok {
		return nil
	}
	n, err := parse(a.value())
	if err != nil || n == 0 {
		return a.errorf("--%s needs an amount above zero, and %s is not one", name, a.text)
	}
	if c.Host.Restricted() && present != 0 && n > present {
		return a.errorf("%v", host.Refusal{Action: "raise its limits"})
	}
	*limit = n
	return nil
}

// sourceLines returns a function that gives the text of a line of the source program, or "".
func (c *call) sourceLines() func(ir.SourceLine) string {
	return engine.SourceReader(c.Host)
}

func (c *call) warnOf(f *engine.Fault) {
	f.Source = c.sourceLines()
	c.send(c.console.Note, view.Textf(view.Warning, "warning: %v", f))
}

// runFailure lets a fault quote the source.
func (c *call) runFailure(err error) error {
	if f, ok := errors.AsType[*engine.Fault](err); ok {
		f.Source = c.sourceLines()
	}
	return err
}

// A runReport is how a run ended. Result is empty if the program called exit.
type runReport struct {
	Engine         string  `json:"engine"`
	Result         string  `json:"result"`
	Status         int     `json:"status"`
	Output         string  `json:"output"`
	Steps          uint64  `json:"steps,omitempty"`
	CompileSeconds float64 `json:"compile_seconds"`
	RunSeconds     float64 `json:"run_seconds"`
	Error          string  `json:"error,omitempty"`
	Differs        string  `json:"differs,omitempty"`
}

func newRunReport(engineName string, r *engine.Result, output []byte) runReport {
	data := runReport{
		Engine: engineName, Status: r.Status, Output: string(output), Steps: r.Steps,
		CompileSeconds: r.Compile.Seconds(), RunSeconds: r.Elapsed.Seconds(),
	}
	if r.Value.Type != nil {
		data.Result = r.Value.String()
	}
	return data
}

// maxKeptOutput bounds the output of a program that goes into a JSON report.
const maxKeptOutput = 64 << 20

// keepOutput sends a run's output to the buffer that it returns, if the report is to be JSON.
func (c *call) keepOutput(o *engine.Options) *bytes.Buffer {
	output := &bytes.Buffer{}
	if c.has("json") {
		o.Stdout = output
		o.MaxOutput = maxKeptOutput
	}
	return output
}

func runCode(c *call) error {
	what, err := c.callOf(c.args)
	if err != nil {
		return err
	}
	options, err := c.runOptions()
	if err != nil {
		return err
	}
	name, chosen := c.flag("engine")
	if a, ok := c.flag("choose"); ok && cmp.Or(name.text, c.session.Engine, engines.All[0].Name) != engines.All[0].Name {
		return a.errorf("only the checked engine can be told what to choose").WithHint("add `--engine checked`")
	}
	if name.text == "all" {
		return c.compareEngines(what, options)
	}
	picked, err := engines.Find(cmp.Or(name.text, c.session.Engine), c.Host)
	if err != nil && chosen {
		return name.locate(err)
	} else if err != nil {
		return err
	}
	output := c.keepOutput(&options)
	var result *engine.Result
	c.session.CloseRun()
	if picked.Name == engines.All[0].Name {
		result, err = c.runRecorded(what, options)
	} else {
		result, err = picked.Run(c.ctx, c.module(), what, options)
	}
	if err != nil {
		return c.runFailure(err)
	}
	return report(c, newRunReport(picked.Name, result, output.Bytes()), view.Code(result.String()))
}

func shortDuration(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return strconv.FormatFloat(d.Seconds()*1000, 'f', 2, 64) + " ms"
}

// compareEngines shows the output once and a row for each engine. It fails if they disagree, or if the run does.
func (c *call) compareEngines(what engine.Call, options engine.Options) error {
	c.session.CloseRun()
	trials := engines.Compare(c.ctx, c.module(), what, options)
	table := view.Table{Header: []string{"engine", "compile", "run", "result"}}
	var data []runReport
	var differences []string
	ran := 0
	for _, t := range trials {
		row := newRunReport(t.Engine, t.Result, t.Stdout)
		row.Differs = t.Differs
		outcome := t.Outcome()
		if t.Err != nil {
			row.Error = outcome
		}
		if t.Skipped {
			outcome = "skipped: " + outcome
		} else {
			ran++
		}
		if t.Differs != "" {
			differences = append(differences, t.Differs)
		}
		data = append(data, row)
		table.Rows = append(table.Rows, []string{t.Engine, shortDuration(t.Result.Compile), shortDuration(t.Result.Elapsed), outcome})
	}
	first := trials[max(slices.IndexFunc(trials, func(t engines.Trial) bool { return !t.Skipped }), 0)]
	views := view.Group{table}
	if len(differences) == 0 && first.Err == nil && ran > 1 {
		views = append(views, view.Textf(view.Good, "the %d engines agree", ran))
	}
	if !c.has("json") {
		if _, err := c.stdout.Write(first.Stdout); err != nil {
			return err
		}
		_, _ = c.stderr.Write(first.Stderr) // there is nowhere to report a failure of this stream
	}
	if err := cmp.Or(report(c, data, views), c.ctx.Err(), c.runFailure(first.Err)); err != nil || len(differences) == 0 {
		return err
	}
	err := c.name().errorf("the engines disagree")
	err.Notes = differences
	return err.WithHint("a program that prints addresses, the time or random numbers can differ without any being wrong")
}

type engineReport struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Current bool   `json:"current"`
}

func chooseEngine(c *call) error {
	if len(c.args) == 1 {
		e, err := engines.Find(c.args[0].text, c.Host)
		if err != nil {
			return c.args[0].locate(err)
		}
		c.session.Engine = e.Name
		c.confirm("`run` now uses the %s engine", e.Name)
		if e.Caveat != "" {
			c.note("%s", e.Caveat)
		}
		return nil
	}
	var data []engineReport
	var table view.Table
	for _, e := range engines.All {
		row := engineReport{e.Name, e.Summary, e.Name == cmp.Or(c.session.Engine, engines.All[0].Name)}
		mark := ""
		if row.Current {
			mark = "*"
		}
		data = append(data, row)
		table.Rows = append(table.Rows, []string{mark, e.Name, e.Summary})
	}
	return report(c, data, table)
}
