package web

import (
	"encoding/json"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/engine/enginetest"
)

// BenchmarkTab measures the site beside its peers: a bare JupyterLite, and the installed irlab.
// One iteration is enough, so give -benchtime 1x.
func BenchmarkTab(b *testing.B) {
	needBrowser(b)
	programs := []string{"matrix.ll", "calls.ll", "heap.ll"}
	paths := []string{writeNotebook(b, b.TempDir(), "empty.ipynb", "")}
	for _, program := range programs {
		kernel := "-DKERNEL=" + strings.TrimSuffix(program, ".ll")
		text := enginetest.Compile(b, "clang-22", enginetest.File(b, "speed.c"), kernel)
		dir := b.TempDir()
		check(b, folder{program: []byte(text)}.writeTo(dir))
		paths = append(paths, filepath.Join(dir, program))
	}
	url := serve(b, siteOf(b, paths...))
	bare := serve(b, bareSite(b))

	for b.Loop() {
		var tab struct {
			Bare, FirstResult float64
			Runs              []float64
		}
		check(b, json.Unmarshal(browse(b, "timing.js", url, append([]string{bare}, programs...)...), &tab))
		b.ReportMetric(float64(ownBytes(b, courseSite(b)))/1e6, "MB-of-ours")
		b.ReportMetric(tab.Bare, "s-bare-page")
		b.ReportMetric(tab.FirstResult-tab.Bare, "s-later-first-result")
		for i, program := range programs {
			b.ReportMetric(tab.Runs[i]/installedSeconds(b, paths[i+1]), "times-installed-"+program)
		}
	}
	b.ReportMetric(0, "ns/op")
}

// ownBytes returns the size of all that a site has beyond JupyterLite and its notebooks.
func ownBytes(t testing.TB, site string) (total int) {
	files, err := readFolder(filepath.Join(site, "extensions"))
	check(t, err)
	for _, data := range files {
		total += len(data)
	}
	return total
}

func bareSite(b *testing.B) string {
	dir := b.TempDir()
	check(b, folder{"jupyter-lite.json": liteConfiguration()["jupyter-lite.json"]}.writeTo(dir))
	cmd := exec.Command(testenv.Tool(b, "jupyter-lite"), "build", "--ignore-sys-prefix", "--no-sourcemaps", "--output-dir", "site")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "site")
}

// installedSeconds returns the least of three times that a program takes on the checked engine here.
func installedSeconds(b *testing.B, path string) float64 {
	lab := commands.New(commands.Options{})
	play := func(text string) { check(b, lab.PlayAll(b.Context(), &diag.Source{Text: text}, commands.Console{})) }
	play(commands.OpeningCommand(path))
	least := math.Inf(1)
	for range 3 {
		start := time.Now()
		play("run")
		least = min(least, time.Since(start).Seconds())
	}
	return least
}
