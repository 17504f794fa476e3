package sil

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"irlab/internal/analysis/ditype"
	"irlab/internal/analysis/passing"
	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

func lower(text string) (*ir.Module, error) { return Lower(&diag.Source{Name: "test.sil", Text: text}) }

func mustLower(t *testing.T, text string) *ir.Module {
	t.Helper()
	m, err := lower(text)
	if err != nil {
		t.Fatal(err)
	}
	if err := verify.Strict(m); err != nil {
		t.Fatal(err)
	}
	return m
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	src, err := host.Host{}.ReadText(path)
	if err != nil {
		t.Fatal(err)
	}
	return src.Text
}

// examples returns the texts of the SIL files in the repository.
func examples(t testing.TB) (texts []string) {
	paths, _ := filepath.Glob("../../../commands/testdata/origin/*.sil")
	for _, path := range append(paths, "testdata/whole.sil") {
		texts = append(texts, readFile(t, path))
	}
	return texts
}

// verdict returns what origin says of the first argument of the first call of a function.
func verdict(t *testing.T, m *ir.Module, callee string) string {
	t.Helper()
	for in := range m.Func("main").Instrs() {
		if in.Callee() == m.Func(callee) && in.Callee() != nil {
			row := passing.New(m, ditype.NewAnalysis(m, nil)).Call(in)[0]
			return strings.TrimSpace(string(row.Verdict) + " " + string(row.WriteBack))
		}
	}
	t.Fatalf("no call of %s", callee)
	return ""
}

func TestOriginalListings(t *testing.T) {
	renamed := strings.NewReplacer(
		"aaa(", "send(", ".aaa", ".send", "class A {", "class Box {\n let first = 1\n var second: Double = 2", "A()", "Box()", "$A", "$Box", "*A", "*Box",
		"#A", "#Box", ".A.", ".Box.", " A)", " Box)", "(A)", "(Box)", " A,", " Box,", " A.Type", " Box.Type", "key", "total", "String", "Int",
		`"aaa"`, "7", "%1", "%91", "bb", "block",
	)
	for name, want := range map[string]string{"temporary": "temporary never", "direct": "direct", "inout": "direct"} {
		text := readFile(t, testenv.Shared(t, "cases/sil/"+name+".sil"))
		if got := verdict(t, mustLower(t, text), "aaa"); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
		if got := verdict(t, mustLower(t, renamed.Replace(text)), "send"); got != want {
			t.Errorf("%s, renamed: %s, want %s", name, got, want)
		}
	}
}

func TestKindsOfProperty(t *testing.T) {
	text := readFile(t, "../../../commands/testdata/origin/inout.sil")
	for property, want := range map[string]string{
		"final var reading: Int = 1":                            "direct",
		"var reading = 1 { didSet { print(oldValue) } }":        "temporary always",
		"var reading: Int { get { return 1 } set(n) {} }":       "temporary always",
		"var reading: Int { get set }":                          "either",
		"var reading: Int\n{\nget { return 1 }\nset {}\n}":      "temporary always",
		"@objc private(set) dynamic var reading = 1; init() {}": "direct",
	} {
		if got := verdict(t, mustLower(t, strings.Replace(text, "var reading = 42", property, 1)), "bump"); got != want {
			t.Errorf("%s: %s, want %s", property, got, want)
		}
	}
}

func TestEveryInstructionHasItsLine(t *testing.T) {
	for _, text := range examples(t) {
		for f := range mustLower(t, text).Definitions() {
			for in := range f.Instrs() {
				if !in.Origin.IsValid() || in.Loc.SourceLine().Line != in.Origin.Line() {
					t.Errorf("%s has origin %s and line %d", asm.Brief(in), in.Origin, in.Loc.SourceLine().Line)
				}
				if number, ok := strings.CutPrefix(in.Name(), "v"); ok && strings.Trim(number, "0123456789") == "" && !strings.Contains(in.Origin.LineText(), "%"+number) {
					t.Errorf("%s points at %q", asm.Brief(in), in.Origin.LineText())
				}
			}
		}
	}
}

func TestLLVMAgrees(t *testing.T) {
	for _, text := range examples(t) {
		for _, opt := range []string{"opt-19", "opt-22"} {
			// LLVM drops debug information that it finds fault with.
			if out := testenv.Output(t, asm.Module(mustLower(t, text)), opt, "-S", "-passes=verify"); !strings.Contains(out, "DICompileUnit") {
				t.Errorf("%s dropped the debug information of\n%s", opt, text)
			}
		}
	}
	got := testenv.Output(t, asm.Module(mustLower(t, readFile(t, "testdata/whole.sil"))), "lli-19")
	if want := readFile(t, "testdata/whole.out"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestErrors(t *testing.T) {
	const head = "class A { var n = 1; let fixed = 2; var sum: Int { return n + fixed } }\nlet a = A()\n%1 = load %0 : $*A\n"
	for text, want := range map[string]string{
		"":                                      "1:1: there is no SIL",
		"class B: A {}":                         "1:8: inheritance is outside the subset",
		"struct S { var s: S }\n%1 = tuple ()":  "1:8: S contains itself",
		"%1 = load %0 : $*Int":                  "1:11: %0 is not defined, and no global of type Int",
		"/* open":                               "1:1: this comment is never closed",
		"sil @f : $() -> () {\nbb0:":            "1:20: this { is never closed",
		"sil @f : $() -> () {\nbb0:\n}":         "block bb0 ends here",
		"%1 = alloc_stack $" + deep("(", "Int"): "nested more than 64 deep",

		head + "%2 = partial_apply %1()":                               "4:6: `partial_apply` is outside the subset",
		head + "%2 = ref_element_addr %1 : $A, #A.m":                   "4:35: A has no property m",
		head + "%2 = ref_element_addr %1 : $A, #A.sum":                 "4:35: sum is a computed property",
		head + "%2 = class_method %1 : $A, #A.fixed!setter.1":          "4:31: A.fixed cannot be set",
		head + "%2 = class_method %1 : $A, #A.sum!materializeForSet.1": "4:31: A.sum cannot be set",
		head + "%2 = load %1 : $*A":                                    "4:11: expected a value of type $*A here, but this has type $A",
		head + "%1 = alloc_stack $Int":                                 "4:1: %1 is already defined",
		head + "%2 = alloc_stack $Strin":                               "did you mean String?",
		head + "%2 = alloc_stack $Array<Int>":                          "4:19: the generic type Array is outside",
		head + "%2 = load %3 : $*Int\n%3 = alloc_stack $Int":           "4:11: %3 is used where it has not been defined yet",
		head + "%2 = integer_literal $Builtin.Int8, 300":               "300 does not fit in 8 bits",
		head + "br bb9": "4:4: there is no block bb9",
		head + "%2 = class_method %1 : $A, #A.n!getter.1\n%3 = apply %2()":   "5:12: %2 takes 1 arguments, not 0",
		head + "func f() { if true {} }\n%2 = function_ref @main.f () -> ()": "4:12: `if` in a Swift body is outside",
	} {
		_, err := lower(text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s\ngave %.300v\nwant %s", text, err, want)
		}
	}
	if _, err := lower(strings.Repeat(" ", maxText+1)); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a huge file gave %v", err)
	}
}

func deep(open, inner string) string {
	return strings.Repeat(open, 1000) + inner + strings.Repeat(")", 1000)
}

// checkAny holds Lower to its contract on any text.
func checkAny(t *testing.T, text string) {
	m, err := lower(text)
	if err != nil {
		if e, ok := errors.AsType[*diag.Error](err); !ok || !e.Pos.IsValid() {
			t.Fatalf("an error with no place: %v\n%s", err, text)
		}
		return
	}
	if err := verify.Strict(m); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if _, err := asm.ParseString("lowered.ll", asm.Module(m)); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	a := passing.New(m, ditype.NewAnalysis(m, nil))
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			a.Call(in)
		}
	}
}

// TestMutations drops, doubles and replaces the tokens and lines of good files. IRLAB_SIL_LONG makes it try more.
func TestMutations(t *testing.T) {
	rounds := 250
	if os.Getenv("IRLAB_SIL_LONG") != "" {
		rounds = 3000
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, text := range examples(t) {
		tokens := lex(&diag.Source{Text: text}, 0, len(text))
		for range rounds {
			at, other := tokens[r.IntN(len(tokens))], tokens[r.IntN(len(tokens))]
			for i := 0; i < 20 && other.kind != at.kind; i++ {
				other = tokens[r.IntN(len(tokens))]
			}
			mutated := text[:at.pos.Offset] + []string{"", other.text, other.text, other.text + " " + at.text}[r.IntN(4)] + text[at.end():]
			if lines := strings.Split(text, "\n"); r.IntN(4) == 0 {
				i, j := r.IntN(len(lines)), r.IntN(len(lines))
				mutated = strings.Join(slices.Insert(slices.Delete(slices.Clone(lines), i, i+1), min(j, len(lines)-1), lines[[]int{i, j}[r.IntN(2)]]), "\n")
			}
			checkAny(t, mutated)
		}
	}
}

func FuzzLower(f *testing.F) {
	for _, text := range examples(f) {
		f.Add(text)
	}
	f.Fuzz(checkAny)
}

func TestInitialisers(t *testing.T) {
	m := mustLower(t, `
struct Point { var x: Int; let fixed = 5; var y = 0 }
let age = 3
class Person {
  let name: String
  var age: Int { didSet { print("changed") } }
  var start: Int = age
  var home = Point(x: 1, y: 2)
  init(name: String, age: Int) {
    self.name = name
    self.age = age + 1
  }
}
let p = Person(name: "P", age: 40)
func show() {
  print("\(p.name) \(p.age) \(p.start) \(p.home.x) \(p.home.fixed) \(p.home.y)")
  p.age = 1
}
%1 = function_ref @main.show () -> ()
%2 = apply %1()
`)
	if got, want := testenv.Output(t, asm.Module(m), "lli-19"), "P 41 3 1 5 2\nchanged\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
