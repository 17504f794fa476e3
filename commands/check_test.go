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
	"irlab/internal/refine"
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

// TestACounterexampleCanBePasted plays the lines that check gives, and expects the run that it described.
func TestACounterexampleCanBePasted(t *testing.T) {
	const prelude = "@g = global i32 0\ndeclare i32 @ask(i32)\n"
	for name, c := range map[string]struct{ signature, before, after string }{
		"poison": {"i1 @f(i1 %a, i1 %b)", "%r = select i1 %a, i1 %b, i1 false; ret i1 %r", "%r = and i1 %a, %b; ret i1 %r"},
		"freeze": {"i8 @f(i8 %x)", "ret i8 0", "%a = freeze i8 %x; %b = freeze i8 %x; %r = sub i8 %a, %b; ret i8 %r"},
		"undef":  {"i8 @f()", "ret i8 0", "%a = freeze i8 undef; %r = and i8 %a, 16; ret i8 %r"},
		"buffer": {"i32 @f(ptr %p, ptr %q)", "store i32 7, ptr %p; %v = load i32, ptr %q; ret i32 %v", "%v = load i32, ptr %q; store i32 7, ptr %p; ret i32 %v"},
		"global": {"i1 @f()", "ret i1 false", "%v = load i32, ptr @g; %w = mul i32 %v, 3; %r = icmp eq i32 %w, 370371; ret i1 %r"},
		"callee": {"i1 @f()", "call i32 @ask(i32 1); ret i1 false", "%v = call i32 @ask(i32 1); %r = icmp eq i32 %v, 98765; ret i1 %r"},
	} {
		module := func(body string) string {
			return prelude + "define " + c.signature + " {\n" + strings.ReplaceAll(body, ";", "\n") + "\n}\n"
		}
		reports, err := refine.Modules(t.Context(), module(c.before), module(c.after), refine.Options{})
		if err != nil || reports[0].Difference == nil {
			t.Fatalf("%s: got %+v, %v", name, reports, err)
		}
		d := reports[0].Difference
		lines := module(c.after) + strings.Join(d.Replay, "\n")
		result := strings.TrimPrefix(d.After, "returns ")
		play(t, newTestLab(t, "testdata"), name, lines+"\n;= "+result)
		play(t, newTestLab(t, "testdata"), name, strings.Replace(lines, "\nrun ", "\ndebug ", 1)+"\ncontinue\n;= the run has ended: "+result)
	}
}

func TestCheckAgainstAFile(t *testing.T) {
	lab := newTestLab(t, "testdata")
	const reference = "define i8 @f(i8 %x) {\nret i8 %x\n}\ndefine i8 @g() {\nret i8 1\n}\n"
	if err := os.WriteFile(filepath.Join(lab.Dir, "reference.ll"), []byte(reference), 0o666); err != nil {
		t.Fatal(err)
	}
	play(t, lab, "reference", `
check reference.ll
;! does not define both @src and @tgt
define i8 @other() {
  ret i8 1
}
check reference.ll
;! defines no function that the other version does
define i8 @f(i8 %x) {
  %r = add i8 %x, 0
  ret i8 %r
}
check @f reference.ll --require proved
check reference.ll
;! @g: it is no longer defined
`)
}
