//go:build !js

package commands

import (
	"github.com/schollz/progressbar/v3"

	"irlab/internal/engine/bench"
	"irlab/internal/host"
	"irlab/internal/view"
)

// showProgress draws a bar while a suite is measured, if standard error is a terminal.
func (c *call) showProgress(o *bench.Options, runs int) (finish func()) {
	if _, ok := host.Terminal(c.stderr); !ok {
		return func() {}
	}
	// A bar that cannot be drawn is no reason to stop.
	bar := progressbar.NewOptions(runs, progressbar.OptionSetWriter(c.stderr), progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	begun := 0
	o.Begin = func(program, pipeline string) {
		bar.Describe(view.Shorten(view.Printable(program+": "+pipeline), 36))
		_ = bar.Set(begun)
		begun++
	}
	return func() { _ = bar.Clear() }
}
