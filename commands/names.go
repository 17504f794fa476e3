package commands

// Names returns the names and aliases of all commands, sorted.
func Names() []string { return commandNames() }
