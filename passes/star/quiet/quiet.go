// Package quiet keeps Starlark's start-up from harming a process with a limit on its address space.
//
// Starlark reserves 4 GB of addresses when its package is initialised, to make small integers faster.
// Under a limit that either fails, with a warning on standard error, or takes the room that irlab needs.
// So for that moment the log is silenced, and a limit is lowered until the attempt must fail.
//
// Go initialises the first package, in order of path, whose imports are ready. This one imports
// little, so it comes before Starlark, which waits for math/big. A test in internal/cli holds it to that.
package quiet

import (
	"io"
	"log"
)

var (
	logOutput    = log.Writer()
	restoreLimit = lowerLimit()
)

func init() { log.SetOutput(io.Discard) }

// Restore undoes the changes, once Starlark has been initialised.
func Restore() {
	log.SetOutput(logOutput)
	restoreLimit()
}
