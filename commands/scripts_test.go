package commands

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/host"
)

// newTestLab returns a Lab that works in a copy of a folder's files, so that it may write there.
func newTestLab(t *testing.T, dir string) *Lab {
	t.Helper()
	lab := New(Options{})
	lab.Dir = t.TempDir()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		if data, err := os.ReadFile(filepath.Join(dir, e.Name())); err == nil {
			if err := os.WriteFile(filepath.Join(lab.Dir, e.Name()), data, 0o777); err != nil {
				t.Fatal(err)
			}
		}
	}
	return lab
}

// play runs replay lines, and fails the test if they do not go as they expect.
func play(t testing.TB, lab *Lab, name, text string) {
	t.Helper()
	if err := lab.PlayAll(t.Context(), &diag.Source{Name: name, Text: text}, Console{}); err != nil {
		t.Fatal(err)
	}
}

func TestScripts(t *testing.T) {
	err := filepath.WalkDir("testdata", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".irl" || filepath.Dir(path) == "testdata" {
			return err
		}
		src, err := host.Host{}.ReadText(path)
		if err != nil {
			return err
		}
		t.Run(strings.TrimPrefix(filepath.ToSlash(path), "testdata/"), func(t *testing.T) {
			first, _, _ := strings.Cut(src.Text, "\n")
			if needs, ok := strings.CutPrefix(first, "; needs:"); ok {
				for tool := range strings.FieldsSeq(needs) {
					testenv.Tool(t, tool)
				}
			}
			play(t, newTestLab(t, filepath.Dir(path)), path, src.Text)
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestExamples(t *testing.T) {
	for _, cmd := range rows() {
		t.Run(cmd.name, func(t *testing.T) {
			if cmd.summary == "" || cmd.help == "" || cmd.example == "" && cmd.name != "quit" {
				t.Error("the row needs a summary, help and an example")
			}
			if strings.Contains(cmd.example, "llvm:") {
				testenv.Tool(t, "opt-19")
			}
			play(t, newTestLab(t, "testdata"), "example", "open example.ll\n"+cmd.example)
		})
	}
}
