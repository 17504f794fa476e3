package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/host/llvm"
	"irlab/internal/ir/asm"
	"irlab/passes/bridge"
)

// These benchmarks compare the processor time of whole trees of processes, since nearly all of it is spent in children.

func cpuSeconds(b *testing.B, dir string, argv ...string) float64 {
	cmd := exec.CommandContext(b.Context(), testenv.Tool(b, argv[0]), argv[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%.2000s", argv, err, output)
	}
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

// stbLibrary returns a C file that holds one of Debian's stb libraries.
func stbLibrary(b *testing.B, name string) string {
	if _, err := os.Stat("/usr/include/stb/stb_" + name + ".h"); err != nil {
		testenv.Missing(b, "libstb-dev")
	}
	return fmt.Sprintf("#define STB_%s_IMPLEMENTATION\n#include <stb/stb_%s.h>\n", strings.ToUpper(name), name)
}

func BenchmarkFirstLLVMStep(b *testing.B) {
	irlab := buildIrlab(b)
	b.Setenv(llvm.Opt.Setting, "opt-22")
	for _, library := range []string{"dxt", "image_write"} {
		dir := folderWith(b, map[string]string{"in.c": "#include <string.h>\n" + stbLibrary(b, library)})
		cpuSeconds(b, dir, irlab, "opt", "in.c", "-o", "in.ll")
		b.Run(library, func(b *testing.B) {
			var ours, peer float64
			for b.Loop() {
				ours += cpuSeconds(b, dir, irlab, "in.ll", "-e", "step llvm:default<O2>")
				peer += cpuSeconds(b, dir, "opt-22", "-S", "-passes=default<O2>", "in.ll")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(strings.Count(contents(b, filepath.Join(dir, "in.ll")), "\n")), "lines")
			b.ReportMetric(ours/float64(b.N), "s")
			b.ReportMetric(ours/peer, "time-ratio")
		})
	}
}

// BenchmarkReduce plants faults in passes. llvm-reduce judges its candidates with irlab's check, which
// is told to spend no time on proofs.
func BenchmarkReduce(b *testing.B) {
	irlab := buildIrlab(b)
	b.Setenv(llvm.Opt.Setting, "opt-22")
	for _, planted := range []struct{ name, source, pipeline, edit string }{
		{"sext-for-zext", stbLibrary(b, "perlin"), "mem2reg,exec:./planted.sh", "s/zext i8/sext i8/"},
		{"off-by-one", contents(b, "bench/search.c"), "mem2reg,exec:./planted.sh", "s/icmp slt/icmp sle/"},
		{"after-O1", stbLibrary(b, "rect_pack"), "llvm:default<O1>,exec:./planted.sh", "s/sdiv/udiv/"},
		{"licm-aliasing", stbLibrary(b, "rect_pack"), "mem2reg,loop-rotate,licm<unsound-same-pointer>", ""},
	} {
		dir := folderWith(b, map[string]string{
			"in.c":       planted.source,
			"planted.sh": "#!/bin/sh\nexec sed '" + planted.edit + "'\n",
			"test.sh":    fmt.Sprintf("#!/bin/sh\n%q \"$1\" -e 'pass %s' -e 'check --trials 100 --timeout 1ms' 2>&1 | grep -q ' differs: '\n", irlab, planted.pipeline),
		})
		cpuSeconds(b, dir, "chmod", "+x", "planted.sh", "test.sh")
		cpuSeconds(b, dir, irlab, "opt", "in.c", "-o", "in.ll")
		size := func(b *testing.B, file string) float64 {
			m, err := asm.ParseString(file, contents(b, filepath.Join(dir, file)))
			if err != nil {
				b.Fatal(err)
			}
			return float64(bridge.Size(m))
		}
		b.Run(planted.name, func(b *testing.B) {
			var ours, peer float64
			for b.Loop() {
				ours += cpuSeconds(b, dir, irlab, "reduce", "in.ll", "-p", planted.pipeline, "-o", "ours.ll")
				peer += cpuSeconds(b, dir, "llvm-reduce-22", "--test=./test.sh", "in.ll", "-o", "peer.ll")
			}
			cpuSeconds(b, dir, "sh", "test.sh", "ours.ll")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(size(b, "in.ll"), "from")
			b.ReportMetric(size(b, "ours.ll"), "to")
			b.ReportMetric(size(b, "peer.ll"), "peer-to")
			b.ReportMetric(ours/float64(b.N), "s")
			b.ReportMetric(ours/peer, "time-ratio")
		})
	}
}
