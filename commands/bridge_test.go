package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/base/testenv"
	"irlab/internal/host/llvm"
	"irlab/internal/view"
)

// TestWithEachLLVM plays the .txt files of testdata/bridge. They are replay files of one line a
// command, in which ";~ TEXT" expects only a part of a line, since the rest differs between versions.
func TestWithEachLLVM(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs clang and opt")
	}
	paths, err := filepath.Glob("testdata/bridge/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no files: ", err)
	}
	for _, version := range []string{"14", "19", "22"} {
		for _, path := range paths {
			t.Run(version+"/"+filepath.Base(path), func(t *testing.T) {
				testenv.Tool(t, "sed")
				testenv.Tool(t, "clang-"+version) // which irlab is to choose by itself
				t.Setenv(llvm.Opt.Setting, testenv.Tool(t, "opt-"+version))
				text, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				playInPart(t, newTestLab(t, "testdata/bridge"), strings.Split(string(text), "\n"))
			})
		}
	}
}

func playInPart(t *testing.T, lab *Lab, lines []string) {
	var command, output string
	for i, line := range lines {
		if part, ok := strings.CutPrefix(line, ";~ "); ok {
			if !strings.Contains(output, part) {
				t.Fatalf("line %d: `%s` does not show %q:\n%s", i+1, command, part, output)
			}
			continue
		}
		if line == "" || line[0] == ';' {
			continue
		}
		command, output = line, ""
		if i+1 < len(lines) && strings.HasPrefix(lines[i+1], ";! ") {
			line += "\n" + lines[i+1]
		}
		collect := func(v view.View) { output += view.String(v) }
		if err := lab.PlayAll(t.Context(), &diag.Source{Name: "test", Text: line, LinesBefore: i}, Console{Show: collect, Note: collect}); err != nil {
			t.Fatal(err)
		}
	}
}

// TestRealMiscompilation is the task of docs/engineers.md. LLVM 14 mistakes two selects for a clamp.
func TestRealMiscompilation(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs clang and opt")
	}
	testenv.Tool(t, "clang-14")
	t.Setenv(llvm.Opt.Setting, testenv.Tool(t, "opt-14"))
	playInPart(t, newTestLab(t, "../docs/examples"), []string{
		"open levels.c",
		"pass llvm:default<O2>",
		"check --json", ";! the output differs", `;~ "pass": "llvm:default<O2>"`, `;~ "llvm_pass": "instcombine"`, `;~ "step": 11`,
		"undo",
		"step llvm:default<O2> --to 11", ";~ instcombine on @masked",
		"check", ";! the output differs", ";~ at step 11: instcombine on @masked",
		"back",
		"check --trials 50",
		"open levels.c",
		"pass llvm:default<O2> -unroll-threshold=0",
		"check", ";! the output differs", ";~ `step llvm:default<O2> --unroll-threshold=0 --to 11` goes there",
	})
}
