package cli

import (
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
)

// The layers are those of docs/architecture.md.
func TestImportsRunDownward(t *testing.T) {
	layers := []string{"", "repl kernel", "commands", "session", "passes", "internal notebooks"}
	layerOf := func(path string) (top string, layer int) {
		top, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, "irlab"), "/"), "/")
		return top, slices.IndexFunc(layers, func(names string) bool { return slices.Contains(strings.Split(names, " "), top) })
	}
	for line := range strings.Lines(testenv.Output(t, "", "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		from, fromLayer := layerOf(paths[0])
		for _, path := range paths[1:] {
			if to, toLayer := layerOf(path); strings.HasPrefix(path, "irlab/") && to != from && (toLayer <= fromLayer || fromLayer < 0) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
