package commands

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/host/llvm"
)

// TestPlugin builds a student's pass against LLVM 19, or the version that IRLAB_PLUGIN names.
func TestPlugin(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles against LLVM's headers")
	}
	version := cmp.Or(os.Getenv("IRLAB_PLUGIN"), "19")
	headers := strings.TrimSpace(testenv.Output(t, "", "llvm-config-"+version, "--includedir"))
	if _, err := os.Stat(filepath.Join(headers, "llvm", "Passes", "PassBuilder.h")); err != nil {
		testenv.Missing(t, "llvm-"+version+"-dev")
	}
	t.Setenv(llvm.Opt.Setting, "opt-"+version)
	lab := newTestLab(t, "testdata/bridge")
	flags := strings.Fields(testenv.Output(t, "", testenv.Tool(t, "llvm-config-"+version), "--cxxflags"))
	testenv.Output(t, "", testenv.Tool(t, "clang++-"+version), append(flags, "-shared", "-fPIC", "-o", filepath.Join(lab.Dir, "hasty.so"), "testdata/bridge/hasty.cpp")...)
	play(t, lab, "plugin", `
open work.ll
pass llvm:hasty --plugin hasty.so
assert %ab in entry
check --against licm
;= hoist %s = load i32, ptr @scale, align 4 (%loop -> %entry)
define i32 @guarded(i32 %d) {
entry:
  br label %loop
loop:
  %safe = icmp ne i32 %d, 0
  br i1 %safe, label %divide, label %done
divide:
  %q = udiv i32 9, %d
  br i1 false, label %loop, label %done
done:
  ret i32 %d
}
pass llvm:hasty --plugin hasty.so
check
;! @guarded(0) differs: there is new undefined behaviour
`)
}

func TestRestrictedBench(t *testing.T) {
	lab := newTestLab(t, "testdata/bench")
	lab.Host = lab.Host.Confined(lab.Dir)
	outside := testenv.Root(t)
	manifest := fmt.Sprintf("programs: [{sources: echo.ll, args: a, input: %q}]", filepath.Join(outside, "go.mod"))
	if err := os.WriteFile(filepath.Join(lab.Dir, "peek.yaml"), []byte(manifest), 0o666); err != nil {
		t.Fatal(err)
	}
	play(t, lab, "restricted", `
bench . --only squares -p licm
bench squares.ll -p llvm:licm
;! a restricted session may not run other programs
bench squares.ll -o out.csv
;! a restricted session may not write files
bench peek.yaml
;! failed
bench `+quote(filepath.Join(outside, "bench"))+`
;! its own folder
`)
}

func TestOwnSuite(t *testing.T) {
	testenv.Tool(t, "clang-19")
	play(t, New(Options{}), "suite", "bench ../bench -p none -p mem2reg,inline,function-attrs,sccp,simplifycfg,loop-rotate,licm,cse,dce\n"+
		";= geometric means relative to none, over 8 of 8 programs")
}

// TestBenchLinksSources also has a manifest and an expected output as Windows editors save them.
func TestBenchLinksSources(t *testing.T) {
	testenv.Tool(t, "clang-19")
	lab := New(Options{})
	lab.Dir = t.TempDir()
	for name, text := range map[string]string{
		"bench.yaml": "\ufeffprograms:\r\n  - sources: [a.c, b.c]\r\n    flags: -DN=4 -I.\r\n    expected: a.txt\r\n",
		"a.c":        "#include <stdio.h>\nstatic int own = 1;\nint b(void);\nint main(void) { printf(\"%d\\n\", own + b()); }",
		"b.c":        "#include <b.h>\nint b(void) { return own * N; }",
		"b.h":        "static int own = 10;",
		"a.txt":      "\ufeff41\r\n",
	} {
		if err := os.WriteFile(filepath.Join(lab.Dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	play(t, lab, "link", "bench . -p none\n;= geometric means relative to none, over 1 of 1 programs")
}

func TestCheckSumsUpManyFunctions(t *testing.T) {
	var module strings.Builder
	for i := range mostListed + 1 {
		fmt.Fprintf(&module, "define i32 @f%d() {\n%%x = add i32 1, %[1]d\nret i32 %%x\n}\n", i)
	}
	play(t, newTestLab(t, "testdata"), "many", module.String()+"pass sccp\ncheck\n;= 21 functions: proved; --json has each\n")
}
