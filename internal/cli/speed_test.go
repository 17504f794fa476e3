package cli

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/engine/enginetest"
)

// These benchmarks are the method of docs/speed.md. Each runs two things in turn, and reports the ratio of their medians.

func buildIrlab(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "irlab")
	b.Setenv("CGO_ENABLED", "0")
	testenv.Output(b, "", "go", "build", "-o", path, ".")
	return path
}

// A cost is the wall time and peak memory of one run.
type cost struct{ ms, megabytes float64 }

// process measures memory in a run of its own, under GNU time, since a child's peak starts from that of its parent.
func process(b *testing.B, name string, args ...string) func() cost {
	path, peak := testenv.Tool(b, name), filepath.Join(b.TempDir(), "peak")
	megabytes := sync.OnceValue(func() float64 {
		testenv.Output(b, "", "time", append([]string{"-f", "%M", "-o", peak, path}, args...)...)
		kilobytes, _ := strconv.ParseFloat(strings.TrimSpace(contents(b, peak)), 64)
		return kilobytes / 1024
	})
	return func() cost { return cost{milliseconds(b, path, args), megabytes()} }
}

// milliseconds returns the wall time of a command, which must succeed.
func milliseconds(b *testing.B, path string, args []string) float64 {
	start := time.Now()
	err := exec.Command(path, args...).Run()
	if err != nil {
		b.Fatalf("%s %v: %v", path, args, err)
	}
	return time.Since(start).Seconds() * 1000
}

// compare reports and returns the ratio of times. It is 0 if -bench leaves the name out.
func compare(b *testing.B, name string, ours, peer func() cost) (ratio float64) {
	b.Run(name, func(b *testing.B) {
		var ms, megabytes [2][]float64
		for b.Loop() {
			for i, run := range []func() cost{ours, peer} {
				c := run()
				ms[i], megabytes[i] = append(ms[i], c.ms), append(megabytes[i], c.megabytes)
			}
		}
		median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(ms[0]), "ms")
		b.ReportMetric(median(ms[1]), "peer-ms")
		ratio = median(ms[0]) / median(ms[1])
		b.ReportMetric(ratio, "time-ratio")
		if median(megabytes[1]) > 0 {
			b.ReportMetric(median(megabytes[0]), "MB")
			b.ReportMetric(median(megabytes[0])/median(megabytes[1]), "memory-ratio")
		}
	})
	return ratio
}

// summarise reports the geometric mean of some ratios, and the worst.
func summarise(b *testing.B, ratios []float64) {
	ratios = slices.DeleteFunc(ratios, func(ratio float64) bool { return ratio == 0 })
	if len(ratios) == 0 {
		return
	}
	var logs float64
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	b.Run("all", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(math.Exp(logs/float64(len(ratios))), "geometric-mean")
		b.ReportMetric(slices.Max(ratios), "worst-ratio")
	})
}

// largeModule compiles Debian's stb libraries with debug info.
func largeModule(b *testing.B) string {
	source := ""
	for library := range strings.FieldsSeq("image image_write image_resize truetype rect_pack sprintf ds perlin dxt") {
		source += fmt.Sprintf("#define STB_%s_IMPLEMENTATION\n#include <stb/stb_%s.h>\n", strings.ToUpper(library), library)
		if library == "truetype" {
			source = "#include <stb/stb_rect_pack.h>\n" + source
		}
	}
	if _, err := os.Stat("/usr/include/stb/stb_vorbis.h"); err != nil {
		testenv.Missing(b, "libstb-dev")
	}
	path := filepath.Join(b.TempDir(), "stb.ll")
	testenv.Output(b, source+"#include <stb/stb_vorbis.h>\n", "clang-22", "-w", "-g", "-O0", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", "-xc", "-", "-o", path)
	return path
}

func BenchmarkAgainstLLVM(b *testing.B) {
	irlab, large := buildIrlab(b), largeModule(b)
	dir := folderWith(b, map[string]string{"empty.ll": "define i32 @main() {\n  ret i32 0\n}\n"})
	empty := filepath.Join(dir, "empty.ll")
	compare(b, "start", process(b, irlab, "run", empty), process(b, "lli-22", empty))
	b.Logf("the large module has %d bytes", len(contents(b, large)))
	compare(b, "read-verify-print", process(b, irlab, "opt", large), process(b, "opt-22", "-S", large))
	compare(b, "passes", process(b, irlab, "opt", "-p", "mem2reg,loop-rotate,licm", large),
		process(b, "opt-22", "-S", "-passes=mem2reg,loop-mssa(loop-rotate,licm)", large))
}

// compileKernel compiles the part of a C file that -DKERNEL names, and returns the path of the result.
func compileKernel(b *testing.B, file, name string, flags ...string) string {
	path := filepath.Join(b.TempDir(), name)
	if slices.Contains(flags, "-emit-llvm") {
		path += ".ll"
	}
	testenv.Output(b, "", "clang-22", append([]string{"-w", "-ffp-contract=off", "-DKERNEL=" + name, enginetest.File(b, file), "-o", path}, flags...)...)
	return path
}

// race compares the times of two commands that must print the same. Running them for that also fills the native engine's cache.
func race(b *testing.B, name string, ours, peer []string) (ratio float64) {
	agree := sync.OnceFunc(func() {
		got := testenv.Output(b, "", ours[0], ours[1:]...)
		want := testenv.Output(b, "", peer[0], peer[1:]...)
		if got != want {
			b.Errorf("%s prints %q, want %q", name, got, want)
		}
	})
	timed := func(command []string) func() cost {
		path := testenv.Tool(b, command[0])
		return func() cost {
			agree()
			return cost{ms: milliseconds(b, path, command[1:])}
		}
	}
	return compare(b, name, timed(ours), timed(peer))
}

func BenchmarkChecked(b *testing.B) {
	irlab := buildIrlab(b)
	for name := range strings.FieldsSeq("calls matrix sort heap padding") {
		path := compileKernel(b, "speed.c", name, "-S", "-emit-llvm")
		race(b, name, []string{irlab, "run", path}, []string{"lli-22", "-force-interpreter", path})
	}
}

const compiledKernels = "calls matrix sort sieve heap bytecode bodies strings waves"

func BenchmarkCheckedAgainstMemcheck(b *testing.B) {
	irlab := buildIrlab(b)
	var ratios []float64
	for name := range strings.FieldsSeq(compiledKernels) {
		path, native := compileKernel(b, "speed_compiled.c", name, "-S", "-emit-llvm"), compileKernel(b, "speed_compiled.c", name, "-lm")
		ratios = append(ratios, race(b, name, []string{irlab, "run", path}, []string{"valgrind", "-q", native}))
	}
	summarise(b, ratios)
}

func BenchmarkQuick(b *testing.B) {
	irlab := buildIrlab(b)
	var ratios []float64
	for _, level := range []string{"-O0", "-O2"} {
		paths := []string{compileKernel(b, "language.c", "language", level, "-S", "-emit-llvm"), compileKernel(b, "stb.c", "stb", level, "-S", "-emit-llvm")}
		for name := range strings.FieldsSeq(compiledKernels) {
			paths = append(paths, compileKernel(b, "speed_compiled.c", name, level, "-S", "-emit-llvm"))
		}
		for _, path := range paths {
			name := strings.TrimSuffix(filepath.Base(path), ".ll") + level
			ratios = append(ratios, race(b, name, []string{irlab, "run", "--engine", "quick", path}, []string{"lli-22", "-O0", path}))
		}
	}
	summarise(b, ratios)
}

func BenchmarkNative(b *testing.B) {
	irlab := buildIrlab(b)
	b.Setenv("IRLAB_CACHE", b.TempDir())
	var ratios []float64
	for name := range strings.FieldsSeq(compiledKernels) {
		peer := []string{compileKernel(b, "speed_compiled.c", name, "-O2", "-lm")}
		for _, level := range []string{"-O0", "-O2"} {
			path := compileKernel(b, "speed_compiled.c", name, level, "-S", "-emit-llvm")
			ratios = append(ratios, race(b, name+level, []string{irlab, "run", "--engine", "native", path}, peer))
		}
	}
	summarise(b, ratios)
}

func play(b *testing.B, lab *commands.Lab, text string) {
	if err := lab.PlayAll(b.Context(), &diag.Source{Text: text}, commands.Console{}); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkSmallRun times a function with a loop on the quick engine, from the command to its result.
func BenchmarkSmallRun(b *testing.B) {
	lab := commands.New(commands.Options{})
	play(b, lab, "open commands/testdata/example.ll\nengine quick")
	for b.Loop() {
		play(b, lab, "run @work(2, 5, 4)\n;= i32 83")
	}
}

// BenchmarkLargeModule times commands on one small function, with the large module open and without.
func BenchmarkLargeModule(b *testing.B) {
	example := "define i32 @work" + strings.SplitN(contents(b, "commands/testdata/example.ll"), "define i32 @work", 2)[1]
	setup := "@scale = global i32 3\n@total = global i32 0\n@last = global i32 5\n" + example + "SetInsertPoint(@work:%k)\n"
	large, small := commands.New(commands.Options{}), commands.New(commands.Options{})
	play(b, large, commands.OpeningCommand(largeModule(b))+"\n"+setup)
	play(b, small, setup)
	for _, c := range []struct {
		name string
		do   func(*commands.Lab)
	}{
		{"build-undo", func(lab *commands.Lab) { play(b, lab, "%new = CreateAdd(%a, 1)\nundo") }},
		{"step-undo", func(lab *commands.Lab) { play(b, lab, "step licm @work\nundo") }},
		{"complete", func(lab *commands.Lab) { lab.Complete("CreateAdd(%k"); lab.Complete("run @wo") }},
	} {
		timed := func(lab *commands.Lab) func() cost {
			return func() cost {
				start := time.Now()
				for range 100 {
					c.do(lab)
				}
				return cost{ms: time.Since(start).Seconds() * 10}
			}
		}
		compare(b, c.name, timed(large), timed(small))
	}
}

func repeated(n int, format string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("N", fmt.Sprint(i), "M", fmt.Sprint(i+1)).Replace(format))
	}
	return b.String()
}

// BenchmarkTenfold runs a script against the same script at a tenth of its size.
func BenchmarkTenfold(b *testing.B) {
	const head, work = "define i32 @main() {\nentry:\n%p = alloca i32\nstore i32 1, ptr %p\n%v0 = load i32, ptr %p\nbr label %b0\n", "verify\npass mem2reg,licm\nrun\nshow\n"
	irlab := buildIrlab(b)
	for _, c := range []struct {
		name   string
		n      int
		script func(n int) string
	}{
		{"instructions", 20_000, func(n int) string {
			return head + "b0:\n" + repeated(n, "%vM = add i32 %vN, 1\n") + "ret i32 0\n}\n" + work
		}},
		{"blocks", 10_000, func(n int) string {
			return head + repeated(n, "bN:\nstore i32 N, ptr %p\nbr label %bM\n") + fmt.Sprintf("b%d:\nret i32 0\n}\n", n) + work
		}},
		{"nested-loops", 100, func(n int) string {
			return head + repeated(n, "bN:\nbr label %bM\neM:\nbr i1 false, label %bN, label %eN\n") +
				fmt.Sprintf("b%d:\nbr label %%e%[1]d\ne0:\nret i32 0\n}\n", n) + work
		}},
		{"metadata", 20_000, func(n int) string {
			return repeated(n, "!N = !{i32 N, !M}\n") + fmt.Sprintf("!%d = !{}\n!all = !{!0}\nverify\nshow\n", n)
		}},
		{"history", 5_000, func(n int) string {
			return "define i32 @f(i32 %v0)\n" + repeated(n, "auto vM = builder.CreateAdd(vN, 1);\n") + strings.Repeat("undo\n", n) + strings.Repeat("redo\n", n)
		}},
	} {
		dir := folderWith(b, map[string]string{"large.irl": c.script(10 * c.n), "small.irl": c.script(c.n)})
		run := func(name string) func() cost { return process(b, irlab, "replay", "--check", filepath.Join(dir, name)) }
		compare(b, c.name, run("large.irl"), run("small.irl"))
	}
}
