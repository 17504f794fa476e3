package cli

import (
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
)

// The layers are those of docs/architecture.md.
func TestImportsRunDownward(t *testing.T) {
	layers := []string{"", "cli", "web", "repl kernel", "commands", "session", "passes", "internal notebooks"}
	layerOf := func(path string) (top string, layer int) {
		path = strings.Replace(path, "internal/cli", "cli", 1)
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

// What a restricted session may do is decided in package host, so nothing may go around it.
func TestOnlyTheHostImportsOS(t *testing.T) {
	for _, goos := range []string{"linux", "windows"} {
		t.Setenv("GOOS", goos)
		for line := range strings.Lines(testenv.Output(t, "", "go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
			paths := strings.Fields(line)
			if paths[0] == "irlab/internal/host" || slices.Contains(paths, "testing") {
				continue
			}
			for _, path := range []string{"os", "os/exec", "io/ioutil"} {
				if slices.Contains(paths, path) {
					t.Errorf("%s imports %s on %s", paths[0], path, goos)
				}
			}
		}
	}
}
