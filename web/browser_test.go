package web

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/view/ipynb"
	"irlab/kernel/jupytertest"
)

func TestMain(m *testing.M) { jupytertest.Main(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needBrowser skips a test that could not run a script.
func needBrowser(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	testenv.Tool(t, "chromium")
	testenv.Tool(t, "node")
	if _, err := os.Stat("node_modules/playwright-core"); err != nil {
		testenv.Missing(t, "playwright-core (npm ci, in web)")
	}
}

// browse runs a script of testdata on a page, and returns what it printed.
// `go test -artifacts -outputdir DIR` keeps its screenshots.
func browse(t testing.TB, script, url string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", append([]string{filepath.Join("testdata", script)}, args...)...)
	cmd.Env = append(os.Environ(), "CHROMIUM="+testenv.Tool(t, "chromium"), "URL="+url, "SCREENSHOTS="+t.ArtifactDir())
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// writeNotebook writes a notebook with the given code cells, and returns its path.
func writeNotebook(t testing.TB, dir, name string, cells ...string) string {
	nb := ipynb.New()
	for _, cell := range cells {
		nb.Add(ipynb.Code, cell)
	}
	data, err := nb.Encode()
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	return filepath.Join(dir, name)
}
