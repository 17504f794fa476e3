package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/host/llvm"
	"irlab/internal/view"
)

func docPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages: ", err)
	}
	return append(pages, "README.md")
}

// A block marked irl is a replay file, and one marked transcript is commands after their prompts,
// each above exactly what it prints. Those of a page share a session, in a copy of docs/. Further
// words of the mark name the programs that the block needs; one such as opt-14 is also the one that irlab
// then uses. A block marked console is shell commands after "$ ", each above lines that it prints.
func TestDocExamples(t *testing.T) {
	fence := regexp.MustCompile("(?ms)^```(irl|transcript|console)( [^\n]*)?\n(.*?)^```")
	for _, page := range docPages(t) {
		t.Run(page, func(t *testing.T) {
			text, lab := contents(t, page), commands.New(commands.Options{})
			lab.Dir = t.TempDir()
			if err := os.CopyFS(lab.Dir, os.DirFS("docs")); err != nil {
				t.Fatal(err)
			}
			for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
				for tool := range strings.FieldsSeq(text[max(at[4], 0):max(at[5], 0)]) {
					path := testenv.Tool(t, cmp.Or(usualVersions[tool], tool))
					if strings.HasPrefix(tool, "opt") {
						t.Setenv(llvm.Opt.Setting, filepath.Base(path))
					}
				}
				src := &diag.Source{Name: page, Text: text[at[6]:at[7]], LinesBefore: strings.Count(text[:at[6]], "\n")}
				switch text[at[2]:at[3]] {
				case "transcript":
					checkTranscript(t, lab, src)
				case "console":
					checkConsole(t, lab.Dir, src)
				default:
					if err := lab.PlayAll(t.Context(), src, commands.Console{}); err != nil {
						t.Fatal(err)
					}
				}
			}
		})
	}
}

var usualVersions = map[string]string{"clang": "clang-22", "opt": "opt-22", "flang": "flang-19"}

// checkConsole runs each command in a shell. The lines below it must be among those that it prints,
// in order; "..." stands for others.
func checkConsole(t *testing.T, dir string, src *diag.Source) {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts many programs")
	}
	const asIrlab = `irlab() { IRLAB_TEST_AS_MAIN=1 "$0" "$@"; }; `
	var unread string
	for line := range strings.Lines(src.Text) {
		command, isCommand := strings.CutPrefix(line, "$ ")
		if isCommand {
			cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "sh"), "-c", asIrlab+command, selfPath(t))
			cmd.Dir = dir
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s%v\n%s", command, err, output)
			}
			unread = string(output)
			continue
		}
		_, rest, found := strings.Cut(unread, line)
		switch {
		case found:
			unread = rest
		case line != "...\n":
			t.Fatalf("the block at line %d wants %q in:\n%s", src.LinesBefore+1, line, unread)
		}
	}
}

func checkTranscript(t *testing.T, lab *commands.Lab, src *diag.Source) {
	t.Helper()
	var got strings.Builder
	show := func(v view.View) { got.WriteString(view.String(v)) }
	for _, e := range commands.Split(src).Entries {
		got.WriteString(lab.Prompt() + strings.ReplaceAll(e.Text(), "\n     ", "\n...> ") + "\n")
		if err := lab.Execute(t.Context(), e, commands.Console{Stdout: &got, Show: show, Confirm: show, Note: show}); err != nil {
			t.Fatal(err)
		}
	}
	if got.String() != src.Text {
		t.Errorf("the transcript at line %d is stale; it should be:\n%s", src.LinesBefore+1, &got)
	}
}

func TestDocLinks(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#: ]+)(#[^)]*)?\)`)
	readme := contents(t, "README.md")
	for _, page := range docPages(t) {
		for _, m := range link.FindAllStringSubmatch(contents(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), m[1])); err != nil {
				t.Errorf("%s links to %s, which is not there", page, m[1])
			}
		}
		if page != "README.md" && !strings.Contains(readme, "("+filepath.ToSlash(page)+")") {
			t.Errorf("README.md does not list %s", page)
		}
	}
}

func TestGoInDocsIsInATest(t *testing.T) {
	files, err := filepath.Glob("*/*_test.go")
	if err != nil {
		t.Fatal(err)
	}
	var tested strings.Builder
	for _, file := range append(files, "internal/sem/worked_example_test.go") {
		tested.WriteString(strings.Join(strings.Fields(contents(t, file)), " "))
	}
	fence := regexp.MustCompile("(?ms)^```go\n(.*?)^```")
	for _, page := range docPages(t) {
		for _, m := range fence.FindAllStringSubmatch(contents(t, page), -1) {
			if !strings.Contains(tested.String(), strings.Join(strings.Fields(m[1]), " ")) {
				t.Errorf("%s has code that no test has:\n%s", page, m[1])
			}
		}
	}
}
