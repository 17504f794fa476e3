package commands

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/bench"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
)

func benchCommand() *command {
	return &command{
		name: "bench", group: groupRun, usage: "SUITE", minArgs: 1, maxArgs: 1, complete: completeFiles(".yaml", ".yml", ".c", ".cpp", ".ll"),
		flags: []flag{
			{name: "p", value: "PIPELINE", help: "measure this pipeline, or `none`; may be repeated, and the first is the baseline"},
			{name: "only", value: "NAME", help: "measure this program alone; may be repeated"},
			{name: "plugin", value: "FILE", help: "have opt load a pass plugin, for llvm: passes"},
			{name: "no-time", help: "leave out the times, so that the report is the same on every run"},
			{name: "csv", help: "print the report as CSV"},
			{name: "svg", help: "print the chart as SVG"},
			jsonFlag,
			{name: "o", value: "FILE", help: "also write a .csv, .json, .svg or .txt file; may be repeated"},
		},
		summary: "measure what pipelines of passes do to a suite of programs",
		help: "SUITE is a folder of programs, a manifest, or one program. Each is built, optimised by each pipeline and run in " +
			"the checked engine. The report has the counters, static and executed counts, times, and whether the output still " +
			"matches; `bench` fails if any does not. The session's own module is not touched.",
		example: "bench squares.ll -p none -p licm",
		run:     runBench,
	}
}

// BenchCommand returns the command that measures a suite. Each flag is its spelling and then any value.
func BenchCommand(suite string, flags [][]string) string {
	line := "bench " + quote(suite)
	for _, f := range flags {
		line += " " + f[0]
		if len(f) > 1 {
			line += " " + quote(f[1])
		}
	}
	return line
}

// benchFormats gives a report in each form, by the extension of its file.
var benchFormats = map[string]func(*bench.Result) (view.View, error){
	".txt":  func(r *bench.Result) (view.View, error) { return r.View(), nil },
	".csv":  func(r *bench.Result) (view.View, error) { return r.CSV(), nil },
	".json": view.JSON[*bench.Result],
	".svg": func(r *bench.Result) (view.View, error) {
		svg, err := view.SVG(view.Picture{Figure: r.Chart()})
		return view.Raw{Text: svg}, err
	},
}

func runBench(c *call) error {
	shown, err := c.benchOutputs()
	if err != nil {
		return err
	}
	suite, err := c.openSuite()
	if err != nil {
		return err
	}
	o := bench.Options{Run: engine.Options{Lenient: c.Lenient, MaxSteps: c.MaxSteps, MaxMemory: c.MaxMemory}}
	o.Run.Host = c.Host
	o.Optimise, err = c.optimiser(suite)
	if err != nil {
		return err
	}
	finish := c.showProgress(&o, len(suite.Programs)*len(suite.Pipelines))
	result, err := suite.Measure(c.ctx, o)
	finish()
	if err != nil {
		return err
	}
	if c.has("no-time") {
		result.ForgetTimes()
	}
	v, err := benchFormats[shown](result)
	if err != nil {
		return err
	}
	c.show(v)
	for _, file := range c.flags["o"] {
		v, err = benchFormats[strings.ToLower(filepath.Ext(file.value()))](result)
		if err == nil {
			err = c.writeFile(file, []byte(view.String(v)))
		}
		if err != nil {
			return err
		}
	}
	if n := result.Wrong(); n > 0 {
		return errors.New(words.Count(n, "run") + " failed or gave the wrong output")
	}
	return nil
}

// benchOutputs checks the files to write, before the long part begins, and returns the format to show.
func (c *call) benchOutputs() (string, error) {
	for _, file := range c.flags["o"] {
		if benchFormats[strings.ToLower(filepath.Ext(file.value()))] == nil {
			return "", file.errorf("a report is written as .csv, .json, .svg or .txt")
		}
		if err := c.mayWrite(file); err != nil {
			return "", err
		}
		if _, err := c.Host.Stat(filepath.Dir(c.resolve(file.value()))); err != nil {
			return "", file.errorf("cannot write %s: %v", file.value(), host.Cause(err))
		}
	}
	switch chosen := slices.DeleteFunc([]string{"csv", "json", "svg"}, func(name string) bool { return !c.has(name) }); len(chosen) {
	case 0:
		return ".txt", nil
	case 1:
		return "." + chosen[0], nil
	}
	return "", c.name().errorf("only one of --csv, --json and --svg can be printed").WithHint("write the others with -o FILE")
}

func (c *call) openSuite() (*bench.Suite, error) {
	at := c.args[0]
	suite, err := bench.Open(c.Host, c.path(at))
	if err != nil {
		return nil, at.locate(err)
	}
	if only := c.flags["only"]; only != nil {
		if err := suite.Keep(argValues(only)); err != nil {
			return nil, joinArgs(only).locate(err)
		}
	}
	if c.has("p") {
		suite.Pipelines = argValues(c.flags["p"])
	} else if len(suite.Pipelines) == 0 {
		suite.Pipelines = bench.DefaultPipelines
	}
	return suite, nil
}

func argValues(args []arg) (values []string) {
	for _, a := range args {
		values = append(values, a.value())
	}
	return values
}

// optimiser reads the suite's pipelines, and returns the function that applies one. The paths in a
// manifest's pipelines start at the manifest.
func (c *call) optimiser(suite *bench.Suite) (func(context.Context, *ir.Journal, string) ([]bench.Counter, error), error) {
	outside := bridge.Options{Host: c.Host, Dir: suite.Dir}
	if c.has("p") {
		outside.Dir = c.Dir
	}
	for _, plugin := range c.flags["plugin"] {
		path, err := filepath.Abs(c.resolve(plugin.value()))
		if err != nil {
			return nil, err
		}
		outside.Plugins = append(outside.Plugins, path)
	}
	parsed := map[string][]passes.Spec{}
	for i, pipeline := range suite.Pipelines {
		at := c.args[0]
		if c.has("p") {
			at = c.flags["p"][i]
		}
		if slices.Contains(suite.Pipelines[:i], pipeline) {
			return nil, at.errorf("the pipeline %s is given twice", pipeline)
		}
		if pipeline == bench.NoPasses {
			continue
		}
		specs, err := passes.Parse(pipeline)
		if err != nil {
			return nil, at.locate(err)
		}
		parsed[pipeline] = specs
		if slices.ContainsFunc(specs, func(s passes.Spec) bool { return bridge.Is(s.Pass) }) {
			if err := c.allow(at, "run other programs"); err != nil {
				return nil, err
			}
		}
	}
	return func(ctx context.Context, j *ir.Journal, pipeline string) (counters []bench.Counter, err error) {
		runs, err := passes.ApplyAll(ctx, j, parsed[pipeline], outside)
		for _, run := range runs {
			if run != nil {
				for _, counter := range run.Counters() {
					counters = append(counters, bench.Counter(counter))
				}
			}
		}
		return counters, err
	}, nil
}
