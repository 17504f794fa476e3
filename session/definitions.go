package session

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
)

// A Definition is a named text that the user has written, other than IR: a pass, say, or a rule.
// Like a function it is undone, saved, and taken back with its cell. It outlasts opening another module.
type Definition struct {
	Kind, Name string
	Source     *diag.Source // nil takes an earlier definition away
}

// Define adds a definition, inside Do. It replaces any of the same kind and name.
func (s *Session) Define(d Definition) { s.State.definitions = s.State.definitions.Push(d) }

// Definitions returns the definitions of a kind, in the order of their names.
func (s *Session) Definitions(kind string) []Definition {
	var found []Definition
	seen := map[string]bool{}
	for d := range s.State.definitions.All() {
		if d.Kind != kind || seen[d.Name] {
			continue
		}
		seen[d.Name] = true
		if d.Source != nil {
			found = append(found, d)
		}
	}
	slices.SortFunc(found, func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// LatestDefinition returns the definition of a kind that was made last, if it still stands.
func (s *Session) LatestDefinition(kind string) (Definition, bool) {
	for d := range s.State.definitions.All() {
		if d.Kind == kind {
			return d, d.Source != nil
		}
	}
	return Definition{}, false
}

// PassKind is the kind of a definition that a pass reads, in place of a file of the same name.
const PassKind = "star"

// PassText returns the text of the definition of that kind with a name, or nil.
func (s *Session) PassText(name string) *diag.Source {
	for _, d := range s.Definitions(PassKind) {
		if d.Name == name {
			return d.Source
		}
	}
	return nil
}
