package pass

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// A Stage is one pass of a pipeline, with its options.
type Stage struct {
	Pass    *Pass
	Options []string
}

// CountersOf returns the counters of some stages, once each. A pass that runs them must list those.
func CountersOf(stages []Stage) []string {
	var counters []string
	for _, stage := range stages {
		for _, name := range stage.Pass.Counters {
			if !slices.Contains(counters, name) {
				counters = append(counters, name)
			}
		}
	}
	return counters
}

// RunStage runs another pass as a part of this one, whose own options it gets too. Its steps become
// steps of this run, with its name before their titles. It reports whether there were any.
//
// The outer pass must be CrossesFunctions, so that every function has been verified at the start.
func (c *Context) RunStage(stage Stage) (changed bool) {
	options := c.options
	steps := c.tape.steps
	obstacles := len(c.tape.obstacles)

	c.stage = stage.Pass
	c.options = slices.Concat(stage.Options, options)
	c.cfg = nil                                          // what it has proved about loops may rest on flags that the last stage dropped
	if c.settled == nil || stage.Pass.CrossesFunctions { // what it learns of a callee may make work in any caller
		c.settled = map[attempt]uint64{}
	}
	stage.Pass.Run(c)
	c.EndStep()

	c.stage = nil
	c.options = options
	c.tape.obstacles = slices.Clip(c.tape.obstacles[:obstacles]) // later stages will outdate them
	return c.tape.steps > steps
}

// An attempt is a stage at work on one function.
type attempt struct {
	pass    *Pass
	options string
	f       *ir.Func
}

// visit gives a function to the pass, and reports whether that wants more. A pipeline comes back to the
// same passes several times, and spares them the functions that they left alone and that have not changed since.
func (c *Context) visit(f *ir.Func, yield func(*ir.Func) bool) bool {
	if c.stage == nil || c.stage.CrossesFunctions {
		return yield(f)
	}
	key := attempt{c.stage, strings.Join(c.options, ";"), f}
	before := f.Version()
	if version, tried := c.settled[key]; tried && version == before {
		return true
	}
	more := yield(f)
	if f.Version() == before {
		c.settled[key] = before
	}
	return more
}

// titled puts the name of the stage in progress, if there is one, before a step's title.
func (c *Context) titled(title words.Text) words.Text {
	if c.stage == nil {
		return title
	}
	return words.Say("%s: %s", c.stage.Name, title)
}

// WithOptions returns a copy of a context for Pass.Explain, with the options that a stage would get.
func (c *Context) WithOptions(options ...string) *Context {
	return NewContext(c.Journal, c.pass, c.scope, slices.Concat(options, c.options))
}
