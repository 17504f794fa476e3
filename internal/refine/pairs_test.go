//go:build unix

package refine_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
	"irlab/internal/refine"
	"irlab/internal/refine/prove"
)

// BenchmarkPairs measures check on a folder of pairs from outside the project, written as Alive2's
// tests are: each *.srctgt.ll has @src and @tgt, and a comment with "ERROR:" if the rewrite is wrong.
//
//	IRLAB_PAIRS=alive2/tests/alive-tv go test ./internal/refine -run XXX -bench Pairs -benchtime 1x -v
//
// IRLAB_SOLVER names a solver, IRLAB_UNDEF=1 asks for undef arguments, and IRLAB_ONLY is a pattern for the files.
func BenchmarkPairs(b *testing.B) {
	folder := os.Getenv("IRLAB_PAIRS")
	if folder == "" {
		b.Skip("set IRLAB_PAIRS to a folder of pairs")
	}
	only := regexp.MustCompile(os.Getenv("IRLAB_ONLY"))
	counts := map[bool]map[refine.Verdict]int{false: {}, true: {}}
	var times []time.Duration
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimSuffix(strings.TrimPrefix(path, folder+"/"), ".srctgt.ll")
		if err != nil || !strings.HasSuffix(path, ".srctgt.ll") || !only.MatchString(name) {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || !isOrdinary(string(text)) {
			return err
		}
		isWrong, isLabelled := labelOf(string(text))
		if !isLabelled {
			return nil
		}
		start := processorTime()
		r := checkPair(b, string(text))
		spent := processorTime() - start
		if r.Verdict == "" || r.Verdict == refine.Unknown && strings.HasPrefix(r.Reason, unreadable) && !readsInLLVM(path) {
			return nil
		}
		times = append(times, spent)
		counts[isWrong][r.Verdict]++
		if isWrong != (r.Verdict == refine.Differs) || !isWrong && !r.Verdict.Meets(refine.Bounded) || spent > time.Second {
			label := map[bool]string{false: "right", true: "wrong"}[isWrong]
			if d := r.Difference; d != nil {
				r.Reason = fmt.Sprint(d.Call, ": ", d.What, ": ", d.Before, "; ", d.After)
			}
			fmt.Printf("%s %s %s (%v) %s\n", label, r.Verdict, name, spent.Round(time.Millisecond), r.Reason)
		}
		return nil
	})
	if err != nil || len(times) == 0 {
		b.Fatalf("no pairs were read from %s: %v", folder, err)
	}
	share := func(isWrong bool, verdicts ...refine.Verdict) float64 {
		some, all := 0, 0
		for verdict, n := range counts[isWrong] {
			all += n
			if slices.Contains(verdicts, verdict) {
				some += n
			}
		}
		return 100 * float64(some) / float64(max(all, 1))
	}
	fmt.Println("right:", counts[false], "wrong:", counts[true])
	slices.Sort(times)
	b.ReportMetric(float64(counts[true][refine.Proved]), "wrong-proved")
	b.ReportMetric(share(true, refine.Differs), "%wrong-caught")
	b.ReportMetric(share(false, refine.Differs), "%right-alarmed")
	b.ReportMetric(share(false, refine.Proved, refine.Bounded), "%right-proved")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}

// isOrdinary leaves out the tests for assembly, for single targets and for Alive2's special modes.
func isOrdinary(text string) bool {
	return !regexp.MustCompile(`TEST-ARGS:.*(-tgt-is-asm|-disallow-ub-exploitation|-bidirectional|-max-offset)|@llvm\.(x86|aarch64|riscv)\.`).MatchString(text)
}

// labelOf reads whether a test says that its rewrite is wrong. A few say neither: they expect Alive2
// to give up or to be mistaken, or look only at its statistics.
func labelOf(text string) (isWrong, isLabelled bool) {
	has := func(pattern string) bool { return regexp.MustCompile(`(?m)^;\s*` + pattern).MatchString(text) }
	switch {
	case has(`XFAIL:`), has(`ERROR: (Couldn't prove|Unsupported)`):
		return false, false
	case has(`ERROR:`), has(`CHECK: Transformation doesn't verify`):
		return true, true
	}
	return false, !has(`CHECK`) || has(`CHECK: Transformation seems to be correct`)
}

const unreadable = "it cannot be read: "

func checkPair(b *testing.B, text string) refine.Report {
	m, err := asm.ParseString("pair", text)
	if err == nil {
		err = verify.Check(m)
	}
	if err != nil {
		return refine.Report{Verdict: refine.Unknown, Reason: unreadable + strings.SplitN(err.Error(), "\n", 2)[0]}
	}
	o := refine.Options{Solver: os.Getenv("IRLAB_SOLVER")}
	arguments := regexp.MustCompile(`TEST-ARGS:.*`).FindString(text)
	switch {
	case strings.Contains(arguments, "-disable-poison-input"):
		o.Inputs = prove.DefinedInputs
	case os.Getenv("IRLAB_UNDEF") != "" && !strings.Contains(arguments, "-disable-undef-input"):
		o.Inputs = prove.UndefInputs
	}
	if bound := regexp.MustCompile(`-src-unroll=(\d+)`).FindStringSubmatch(arguments); bound != nil {
		o.Unroll, _ = strconv.Atoi(bound[1])
	}
	// A file may have several pairs, such as @src1 and @tgt1. Its verdict is the worst of theirs.
	var worst refine.Report
	for f := range m.Definitions() {
		suffix, ok := strings.CutPrefix(f.Name(), "src")
		if !ok || m.Func("tgt"+suffix) == nil {
			continue
		}
		o.Func = "@src" + suffix
		o.NewFunc = "@tgt" + suffix
		reports, err := refine.Modules(b.Context(), text, text, o)
		if err != nil {
			return refine.Report{Verdict: refine.Unknown, Reason: strings.SplitN(err.Error(), "\n", 2)[0]}
		}
		if !reports[0].Verdict.Meets(worst.Verdict) {
			worst = reports[0]
		}
	}
	return worst
}

func readsInLLVM(path string) bool {
	return exec.Command(cmp.Or(os.Getenv("IRLAB_LLVM_AS"), "llvm-as-22"), path, "-o", os.DevNull).Run() == nil
}

// processorTime is that of this process and of the solvers that it has run.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}
