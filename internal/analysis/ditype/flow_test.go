package ditype

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

const target = "--target=x86_64-linux-gnu"

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := asm.ParseString("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func compile(t testing.TB, compiler, source string, args ...string) *ir.Module {
	t.Helper()
	return parse(t, testenv.Output(t, source, compiler, append([]string{target, "-g", "-S", "-emit-llvm", "-o", "-"}, args...)...))
}

// documents parses a stream of YAML documents.
func documents(t *testing.T, text string) []yaml.Node {
	t.Helper()
	var docs []yaml.Node
	for _, part := range strings.Split(text, "---\n")[1:] {
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte(part), &doc); err != nil {
			t.Fatalf("%v\n%s", err, part)
		}
		docs = append(docs, doc)
	}
	return docs
}

// scalars lists a document's keys and values in order, each with its resolved tag.
func scalars(n *yaml.Node) []string {
	list := []string{n.ShortTag() + " " + n.Value}
	for _, child := range n.Content {
		list = append(list, scalars(child)...)
	}
	return append(list, "end")
}

func TestAgreesWithDimeta(t *testing.T) {
	answers, _ := filepath.Glob("testdata/dimeta/*.yaml")
	if len(answers) == 0 {
		t.Fatal("no cases")
	}
	for _, answer := range answers {
		t.Run(filepath.Base(answer), func(t *testing.T) {
			parts := strings.Split(answer, ".")
			sources, _ := filepath.Glob(parts[0] + ".c*")
			a := NewAnalysis(compile(t, "clang-19", "", "-"+parts[1], sources[0]), nil)
			text, err := a.YAML(a.All())
			if err != nil {
				t.Fatal(err)
			}
			wantText, _ := os.ReadFile(answer)
			got, want := documents(t, strings.ReplaceAll(text, "testdata/dimeta/", "")), documents(t, string(wantText))
			if !slices.EqualFunc(got, want, func(x, y yaml.Node) bool { return reflect.DeepEqual(scalars(&x), scalars(&y)) }) {
				t.Errorf("got\n%s\nwant\n%s", text, wantText)
			}
		})
	}
}

// TestFlow checks each heap allocation in testdata/flow against the comment on its line: the type,
// "A or B" for candidates or "?" for none, then "| KEY VALUE" for whatever else must hold. A comment
// that starts with "-O0:" is for that level alone. There may be no other allocation and no other warning.
func TestFlow(t *testing.T) {
	files, _ := filepath.Glob("testdata/flow/*")
	for _, file := range files {
		compilers := []string{"clang-14", "clang-19", "clang-22"}
		if filepath.Ext(file) == ".f90" {
			compilers = []string{"flang-new-19"}
		}
		for _, compiler := range compilers {
			for _, level := range []string{"-O0", "-O2"} {
				t.Run(filepath.Base(file)+"/"+compiler+level, func(t *testing.T) { checkFlow(t, file, compiler, level) })
			}
		}
	}
}

func checkFlow(t *testing.T, file, compiler, level string) {
	args := []string{level, file}
	if strings.HasPrefix(compiler, "flang") {
		args = append(args, "-module-dir", t.TempDir())
	}
	a := NewAnalysis(compile(t, compiler, "", args...), nil)
	source, _ := os.ReadFile(file)
	lines := append(strings.Split(string(source), "\n"), make([]string, longestCall)...)
	a.Source = func(at ir.SourceLine) string {
		if filepath.Base(at.File) != filepath.Base(file) {
			return ""
		}
		return lines[at.Line-1]
	}
	byLine := map[int][]*Allocation{}
	for _, al := range a.All() {
		if al.Storage == Heap && filepath.Base(al.Place.File) == filepath.Base(file) {
			byLine[al.Place.Line] = append(byLine[al.Place.Line], al)
		}
	}
	for i, line := range lines {
		want := ""
		for _, comment := range strings.Split(line, "//= ")[1:] {
			if only, rest, limited := strings.Cut(comment, ": "); !limited || !strings.HasPrefix(only, "-O") {
				want = cmp.Or(want, comment)
			} else if only == level {
				want = rest
			}
		}
		if (want == "") != (len(byLine[i+1]) == 0) {
			t.Errorf("%s:%d: %d allocations, want %q", file, i+1, len(byLine[i+1]), want)
			continue
		}
		for _, al := range byLine[i+1] {
			for _, problem := range compare(al, strings.TrimSpace(want)) {
				t.Errorf("%s:%d: %s, want %s", file, i+1, problem, want)
			}
		}
	}
}

func compare(al *Allocation, want string) (problems []string) {
	types := []string{"?"}
	if al.Type != nil {
		types = []string{al.Type.String()}
	}
	if len(al.Candidates) > 1 {
		types = nil
		for _, c := range al.Candidates {
			types = append(types, c.Type.String())
		}
		slices.Sort(types)
	}
	parts := strings.Split(want, " | ")
	if got := strings.Join(types, " or "); got != parts[0] {
		problems = append(problems, "type "+got)
	}
	facts := map[string]string{
		"count": al.Count.Text, "bytes": al.Bytes.Text, "name": al.Name,
		"note": strings.Join(al.Notes, "; "), "warning": strings.Join(al.Warnings, "; "),
	}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, " ")
		if isProse := key == "note" || key == "warning"; facts[key] != value && (!isProse || !strings.Contains(facts[key], value)) {
			problems = append(problems, key+" "+facts[key])
		}
	}
	if len(al.Warnings) > 0 && !strings.Contains(want, "| warning") {
		problems = append(problems, "warning "+facts["warning"])
	}
	return problems
}

func TestAChoiceIsNotNamedAfterOneSide(t *testing.T) {
	a := NewAnalysis(compile(t, "clang-19", `void *malloc(unsigned long);
long *f(int c, int n, int m) { return malloc(8L * (c ? n : m)); }`, "-xc", "-", "-fno-discard-value-names"), nil)
	all := a.All()
	if got := all[len(all)-1].Count.Text; got != "%cond" {
		t.Errorf("the count is %s", got)
	}
}
