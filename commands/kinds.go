package commands

import (
	"slices"

	"irlab/internal/base/script"
)

func commandOf(e *script.Entry) *command { return byName()[script.Command(e.Text(), isCommand)] }

// Judges reports whether an entry is there to pass or fail: it has expectations, or its command is a test.
func Judges(e *script.Entry) bool {
	cmd := commandOf(e)
	return len(e.Expectations) > 0 || cmd != nil && slices.Contains([]string{"assert", "verify", "check", "goal"}, cmd.name)
}

// Builds reports whether an entry may have a part in making the module, and does not only look at it, run it or save it.
func Builds(e *script.Entry) bool {
	cmd := commandOf(e)
	return cmd == nil || cmd.group != groupLook && cmd.group != groupRun && !slices.Contains([]string{"check", "why", "stats", "save", "emit"}, cmd.name)
}
