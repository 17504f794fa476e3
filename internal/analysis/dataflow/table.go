package dataflow

import (
	"context"

	"irlab/internal/analysis"
)

// A Definition is an analysis that can be run on any function that verifies.
type Definition struct {
	Name    string
	Summary string
	// Start prepares a run, and visits no block yet.
	Start func(ctx context.Context, g *analysis.CFG, order Order) (Run, error)
}

// Builtin lists irlab's own analyses.
func Builtin() []Definition {
	return []Definition{
		define("live", "the SSA values that some path will still use", Live),
		define("live-variables", "the allocas whose contents some path will still read", LiveVariables),
		define("reaching", "the definitions and stores that some path brings here", Reaching),
		define("available", "the expressions that every path has computed", Available),
		define("busy", "the expressions that every path will compute", Busy),
		define("constants", "the values and variables that are constant", Constants),
		define("bits", "the bits that are known of each integer", Bits),
		define("ranges", "the signed bounds of each integer", Ranges),
		define("anticipated", "for pre: the busy expressions that it is safe to compute here", Anticipated),
		define("postponable", "for pre: the expressions whose computation can be put off until here", Postponable),
		define("used", "for pre: the expressions whose saved value some path will still use", Used),
	}
}

func define[F any](name, summary string, analyse func(*analysis.CFG) Analysis[F]) Definition {
	start := func(_ context.Context, g *analysis.CFG, order Order) (Run, error) {
		return NewSolver(analyse(g), g, order), nil
	}
	return Definition{name, summary, start}
}
