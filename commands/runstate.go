package commands

import "irlab/internal/ir"

// runState is what the commands that run code keep from one to the next.
type runState struct{}

// blockCounts returns how often each block of f ran in the latest profile, by the block's index.
// It reports false if the module has changed since, or there has been none.
func (*Lab) blockCounts(*ir.Func) ([]uint64, bool) { return nil, false }
