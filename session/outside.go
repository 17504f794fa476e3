package session

import (
	"context"

	"irlab/passes"
	"irlab/passes/bridge"
)

const outsideKind = "outside"

// An outsidePass is a pass that another program runs, all in one step.
type outsidePass struct{ name string }

// Next implements [Stepper].
func (p outsidePass) Next(ctx context.Context, env Env, _ passes.Stride) (Stop, error) {
	changed, err := bridge.Run(ctx, env.Journal, p.name, env.Outside)
	if err != nil {
		return Stop{}, err
	}
	if !changed {
		return Stop{Done: true, Idle: []passes.Reason{{Why: "it gave the module back as it was"}}}, nil
	}
	words := &passes.Step{Number: 1, Title: "the whole module"}
	return Stop{Done: true, Step: &Step{Number: 1, Words: words}}, nil
}

// Record implements [Stepper].
func (p outsidePass) Record() Record { return Record{outsideKind, p.name} }
