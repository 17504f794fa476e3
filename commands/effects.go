package commands

import "irlab/internal/base/script"

// commandName returns the name of an entry's command, or "" for IR and builder calls.
func commandName(e *script.Entry) string {
	cmd := commandOf(e)
	if cmd == nil {
		return ""
	}
	return cmd.name
}

// shapesSession reports whether an entry may leave something that later commands build on: an edit,
// a step of history or a checkpoint. The others only look at the module, run it or write it out.
func shapesSession(e *script.Entry) bool {
	cmd := commandOf(e)
	if cmd == nil {
		return true
	}
	switch cmd.name {
	case "open", "source", "allocator":
		return true
	case "history", "check", "why", "stats", "bench", "pipeline":
		return false
	case "checkpoint":
		return e.Text() != cmd.name
	case "pass":
		return e.Text() != "pass --list"
	}
	return cmd.group == groupBuild || cmd.group == groupHistory || cmd.group == groupTransform
}
