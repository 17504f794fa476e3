package pass

import (
	"slices"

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
	c.cfg = nil // what it has proved about loops may rest on flags that the last stage dropped
	stage.Pass.Run(c)
	c.EndStep()

	c.stage = nil
	c.options = options
	c.tape.obstacles = slices.Clip(c.tape.obstacles[:obstacles]) // later stages will outdate them
	return c.tape.steps > steps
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
