package recipe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/engine/emit/irbuilder"
	"irlab/internal/engine/emit/llirgo"
	"irlab/internal/engine/enginetest"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/llirconv"
)

// The programs of both emitters are built and run, and must print the module they were made from.

// awkward has names that are not identifiers, and a use above its definition.
const awkward = `
@"??/\22" = global [3 x i8] c"??/"
@limits = global { [2 x i64], i64, float, double } { [2 x i64] [i64 -1, i64 2], i64 -9223372036854775808, float 0x7FF8000000000000, double -0.0 }
define i32 @"main.*/"(i32 %builder, i32 %int, i32 %"a b", i32 %a.b, i32 %errno, i32 %types) {
entry:
  br label %func
return:
  ret i32 %new
func:
  %new = add i32 1, 2
  %m = add i32 %builder, %int
  %must = mul i32 %"a b", %a.b
  %EOF = sub i32 %errno, %types
  br label %return
}`

// modules returns what the emitters are tried on. IRLAB_MODULES is a pattern for more files.
func modules(t *testing.T, clang string) []string {
	syntax, err := os.ReadFile("../../../ir/asm/testdata/syntax.ll")
	if err != nil {
		t.Fatal(err)
	}
	refused := regexp.MustCompile(`(?m)^(@signed|@chosen|@none|@floats|@far|declare target|!named).*$`)
	texts := []string{awkward, strings.NewReplacer("fmax", "fadd", "musttail", "tail", "(ptr %p, ...)\n  ret", "(ptr %p)\n  ret").Replace(refused.ReplaceAllString(string(syntax), ""))}
	for _, how := range []string{"sample.c -O2 -g", "sample.cpp -O2 -fno-discard-value-names"} {
		texts = append(texts, testenv.Output(t, "", clang, strings.Fields("-w -S -emit-llvm -o - ../../../ir/asm/testdata/"+how)...))
	}
	paths, _ := filepath.Glob(os.Getenv("IRLAB_MODULES"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func withoutDebugInfo(t *testing.T, text string) *dialect.Copy {
	t.Helper()
	c, err := dialect.NewCopy(enginetest.Parse(t, text))
	if err != nil {
		t.Fatal(err)
	}
	c.StripDebugInfo()
	return c
}

// sameModule compares two texts as opt prints them, apart from comments, what may be omitted, and
// the numbers and order of attribute groups and metadata.
func sameModule(t *testing.T, opt, got, want string) {
	t.Helper()
	ignored := regexp.MustCompile(`(?m) *;.*|^source_filename.*|, code_model "large", no_sanitize_address|.* @llvm.lifetime.*|^attributes #\d+ = { nounwind }| #\d+|!\d+| dead_on_return| nocreateundeforpoison| captures\([^n].*?\)`)
	lines := func(text string) []string {
		code, numbered, _ := strings.Cut(testenv.Output(t, text, opt, "-S"), "\nattributes #")
		split := func(text string) []string {
			return strings.FieldsFunc(ignored.ReplaceAllString(text, ""), func(r rune) bool { return r == '\n' })
		}
		return append(split(code), slices.Sorted(slices.Values(split("attributes #"+numbered)))...)
	}
	gotLines, wantLines := lines(got), lines(want)
	for i, line := range wantLines {
		if i >= len(gotLines) || gotLines[i] != line {
			t.Errorf("the rebuilt module has\n%s\nin place of\n%s", strings.Join(gotLines[min(i, len(gotLines)):min(i+1, len(gotLines))], ""), line)
			return
		}
	}
}

func TestIRBuilder(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the programs")
	}
	versions := []string{"22"}
	if os.Getenv("CI") == "true" { // each takes g++ some ten seconds
		versions = append(versions, "19")
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			flags := testenv.LLVMFlags(t, version)
			dir, texts := t.TempDir(), modules(t, "clang-"+version)
			// Reading LLVM's headers takes most of the time, so all the programs go in one file.
			var all, calls string
			for i, text := range texts {
				program, _, err := irbuilder.Emit(enginetest.Parse(t, text))
				if err != nil {
					t.Fatal(err)
				}
				includes, code, _ := strings.Cut(program, "using namespace llvm;")
				all += fmt.Sprintf("%s\nusing namespace llvm;\nnamespace p%d {%s}\n", includes, i, code)
				calls += fmt.Sprintf("if (p%d::main()) return 1;\nouts() << \"\\f\";\n", i)
			}
			source, program := filepath.Join(dir, "all.cpp"), filepath.Join(dir, "all")
			write(t, source, all+"int main() {\n"+calls+"}\n")

			testenv.Output(t, "", "g++", append([]string{"-std=c++17", source, "-o", program}, flags...)...)
			rebuilt := strings.Split(testenv.Output(t, "", program), "\f")
			for i, text := range texts {
				sameModule(t, "opt-"+version, rebuilt[i], asm.Module(withoutDebugInfo(t, text).Module))
			}
		})
	}
}

func TestLLIR(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the programs")
	}
	dir, root := t.TempDir(), testenv.Root(t)
	for i, text := range modules(t, "clang-22") {
		program, _, err := llirgo.Emit(enginetest.Parse(t, text))
		if err != nil {
			t.Fatal(err)
		}
		source := filepath.Join(dir, fmt.Sprint(i), "main.go")
		write(t, source, program)
		want := withoutDebugInfo(t, text)
		if err := want.TypePointers(llirconv.KeepsFloat); err != nil {
			t.Fatal(err)
		}
		sameModule(t, "opt-14", testenv.Output(t, "", "go", "-C", root, "run", source), asm.Module(want.Module))
	}
}
