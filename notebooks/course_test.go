package notebooks_test

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/view"
	"irlab/internal/view/ipynb"
	"irlab/notebooks"
	"irlab/session"
)

var update = flag.Bool("update", false, "write the .ipynb files again")

// A recorder stores a cell's output as Jupyter would after the kernel had sent it, but with no
// regard to time: neighbouring results are one output, and so is a stream's text.
type recorder struct {
	cell   *ipynb.Cell
	views  view.Group
	stream string
	text   strings.Builder
}

func (r *recorder) flush(count int) {
	bundles := ipynb.Bundles(r.views)
	for i, bundle := range bundles {
		if i == len(bundles)-1 {
			r.cell.AddResult(bundle, count)
		} else {
			r.cell.AddResult(bundle, 0)
		}
	}
	if r.text.Len() > 0 {
		r.cell.AddStream(r.stream, r.text.String())
	}
	r.views = nil
	r.stream = ""
	r.text.Reset()
}

func (r *recorder) show(v view.View) {
	if r.stream != "" {
		r.flush(0)
	}
	r.views = append(r.views, v)
}

type streamWriter struct {
	*recorder
	name string
}

func (w streamWriter) Write(p []byte) (int, error) {
	if w.stream != w.name {
		w.flush(0)
	}
	w.stream = w.name
	return w.text.Write(p)
}

// A student runs the cells of one notebook.
type student struct {
	*testing.T
	cells *commands.Cells
	count int
}

// run runs a cell, gives it its outputs, and returns them.
func (s *student) run(cell *ipynb.Cell) string {
	s.Helper()
	s.count++
	cell.SetCount(s.count)
	cell.Outputs = cell.Outputs[:0]
	r, src := &recorder{cell: cell}, &diag.Source{Name: fmt.Sprint("cell ", s.count), Text: string(cell.Source)}
	console := commands.Console{Stdout: streamWriter{r, "stdout"}, Stderr: streamWriter{r, "stderr"}, Show: r.show, Confirm: r.show, Note: r.show}
	if err := s.cells.Run(s.Context(), session.Locator{ID: cell.ID}, src, console); err != nil {
		s.Fatal(err)
	}
	r.flush(s.count)
	return fmt.Sprintf("%s", cell.Outputs)
}

func TestCourse(t *testing.T) {
	t.Setenv("PATH", "") // a lesson needs nothing installed
	for _, lesson := range notebooks.Lessons() {
		t.Run(lesson.Name, func(t *testing.T) {
			if !strings.HasPrefix(lesson.Text, "; # ") || !strings.Contains(lesson.Text, "Goal") {
				t.Error("a lesson opens with its title and its goal")
			}
			nb, s := ipynb.FromScript(lesson.Text), &student{T: t, cells: commands.NewCells(commands.New(commands.Options{}))}
			var code []*ipynb.Cell
			for i := range nb.Cells {
				if cell := &nb.Cells[i]; cell.Kind == ipynb.Code {
					s.run(cell)
					code = append(code, cell)
				}
			}
			checkFresh(t, lesson.Name+".ipynb", nb)
			for _, cell := range code { // "Run all" again, without a restart
				if said := s.run(cell); strings.Contains(said, "no longer applies") || strings.Contains(said, "works only after") {
					t.Errorf("the second time, a cell says %s", said)
				}
			}
			solveExercise(s, lesson.Name, code)
		})
	}
}

// A notebook is downloaded and diffed, so it must stay small.
const maxNotebookBytes = 300_000

func checkFresh(t *testing.T, file string, nb *ipynb.Notebook) {
	want, err := nb.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if len(want) > maxNotebookBytes {
		t.Errorf("%s has %d bytes", file, len(want))
	}
	got, _ := os.ReadFile(file) // one that is missing is stale
	diff := view.String(view.Diff{Before: comparableText(got), After: comparableText(want)})
	if diff != "" && !*update {
		t.Errorf("%s is stale; run: go test ./notebooks -update\n%.1500s", file, diff)
	} else if diff != "" {
		if err := os.WriteFile(file, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

var storedPNG = regexp.MustCompile(`"image/png": "[^"]*`)

// comparableText has a hash of each PNG's pixels in its place, since another version of Go may
// compress the same pixels to other bytes.
func comparableText(notebook []byte) string {
	return storedPNG.ReplaceAllStringFunc(strings.ReplaceAll(string(notebook), "\r\n", "\n"), func(field string) string {
		encoded := field[strings.LastIndexByte(field, '"')+1:]
		picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
		paletted, ok := picture.(*image.Paletted)
		if err != nil || !ok {
			return field
		}
		return fmt.Sprintf("%v %v %x", paletted.Rect, paletted.Palette, sha256.Sum256(paletted.Pix))
	})
}

// solveExercise puts the solution in the cell before the goals, and runs it and them again.
func solveExercise(s *student, name string, code []*ipynb.Cell) {
	first := slices.IndexFunc(code, func(c *ipynb.Cell) bool { return strings.HasPrefix(string(c.Source), "goal ") })
	solution, err := os.ReadFile(filepath.Join("solutions", name+".irl"))
	if first < 1 || err != nil {
		s.Fatalf("a lesson ends in a cell of goals, and has a solution: %v", err)
	}
	goals := func() (said string) {
		for _, cell := range code[first:] {
			said += s.run(cell)
		}
		return said
	}
	if !strings.Contains(goals(), "not yet:") {
		s.Error("the goals are met before the exercise is solved")
	}
	code[first-1].Source = ipynb.Text(solution)
	s.run(code[first-1])
	if said := goals(); strings.Contains(said, "not yet:") || !strings.Contains(said, "met:") {
		s.Errorf("the solution does not meet the goals:\n%s", said)
	}
}

func TestEveryNotebookHasALesson(t *testing.T) {
	files, err := filepath.Glob("*.ipynb")
	if err != nil || len(files) != len(notebooks.Lessons()) {
		t.Errorf("%d lessons, but these notebooks: %v, %v", len(notebooks.Lessons()), files, err)
	}
}
