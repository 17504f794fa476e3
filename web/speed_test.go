//go:build unix

package web

import (
	"encoding/json"
	"math"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
)

// BenchmarkTab measures the site beside its peers: a bare JupyterLite, and the installed irlab.
// One iteration is enough, so give -benchtime 1x.
func BenchmarkTab(b *testing.B) {
	needBrowser(b)
	programs := []string{"matmul.c", "calls.c", "buckets.c"}
	paths := []string{writeNotebook(b, b.TempDir(), "empty.ipynb", "")}
	for _, program := range programs {
		paths = append(paths, filepath.Join(testenv.Root(b), "bench", program))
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

// installedSeconds returns the least of three processor times that a program takes on the checked engine here.
func installedSeconds(b *testing.B, path string) float64 {
	lab := commands.New(commands.Options{})
	play := func(text string) { check(b, lab.PlayAll(b.Context(), &diag.Source{Text: text}, commands.Console{})) }
	play(commands.OpeningCommand(path))
	least := math.Inf(1)
	for range 3 {
		start := processorSeconds(b)
		play("run")
		least = min(least, processorSeconds(b)-start)
	}
	return least
}

func processorSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
