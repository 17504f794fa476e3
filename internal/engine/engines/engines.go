// Package engines is the table of the ways to run code.
package engines

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/host"
)

// An Engine is a row of the table.
type Engine struct {
	Name    string
	Summary string // one line, in lower case
	Run     engine.Engine
	// Caveat, if there is one, is told to whoever chooses the engine.
	Caveat string
	// Unconfined says that the code it runs can do anything, so a restricted session may not use it.
	Unconfined bool
}

// All lists the engines. The first is the default.
var All = []Engine{
	{Name: "checked", Summary: "an interpreter that stops at undefined behaviour, and says where", Run: checked.Run},
	quickEngine,
	{Name: "native", Summary: "optimised machine code from libgccjit, with the real C library", Run: runNative, Unconfined: true},
}

// Names returns the engines' names.
func Names() []string {
	names := make([]string, len(All))
	for i, e := range All {
		names[i] = e.Name
	}
	return names
}

// Find returns the engine with a name, or for "" the default. The error is a *diag.Error with no place.
func Find(name string, h host.Host) (Engine, error) {
	i := slices.IndexFunc(All, func(e Engine) bool { return e.Name == name || name == "" })
	switch {
	case i < 0:
		return Engine{}, diag.Errorf(diag.Pos{}, "there is no engine named %s", name).
			WithHint("the engines are: %s", strings.Join(Names(), ", ")).Suggest("", name, slices.Values(Names()))
	case All[i].Unconfined:
		if err := h.MayRun("use the " + name + " engine"); err != nil {
			return Engine{}, diag.Errorf(diag.Pos{}, "%v", err)
		}
	}
	return All[i], nil
}
