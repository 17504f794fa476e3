// Package notebooks holds the course. Each lesson is written once, as the replay file NAME.irl;
// README.md says how, and how NAME.ipynb is made from it.
package notebooks

import (
	"cmp"
	"embed"
	"slices"
	"strings"
)

// A file that a lesson opens is embedded too, and so is on the course's site.
//
//go:embed *.irl
var files embed.FS

// Materials returns the files that lessons open, by name.
func Materials() map[string][]byte {
	materials := map[string][]byte{}
	entries, _ := files.ReadDir(".") // what is embedded can be read
	for _, entry := range entries {
		if !isLesson(entry.Name()) {
			materials[entry.Name()], _ = files.ReadFile(entry.Name())
		}
	}
	return materials
}

func isLesson(name string) bool { return strings.HasSuffix(name, ".irl") }

// A Lesson is one replay file of the course.
type Lesson struct {
	Name  string // the file's, without .irl
	Title string // from its first line, "; # Title"
	Text  string
}

// course is the order in which to take the lessons. Others follow, by name.
var course = []string{"first", "branches", "varargs", "loops", "licm", "hoisting", "dominance", "dataflow", "values", "aliasing", "poison", "peephole", "deadcode", "redundancy", "motion", "induction", "unrolling", "registers", "starlark", "measuring", "types", "engines", "debugging", "pointers"}

// Lessons returns the course in order.
func Lessons() []Lesson {
	entries, _ := files.ReadDir(".") // what is embedded can be read
	var lessons []Lesson
	for _, entry := range entries {
		if !isLesson(entry.Name()) {
			continue
		}
		data, _ := files.ReadFile(entry.Name())
		text := strings.ReplaceAll(string(data), "\r\n", "\n")
		title, _, _ := strings.Cut(text, "\n")
		lessons = append(lessons, Lesson{strings.TrimSuffix(entry.Name(), ".irl"), strings.TrimLeft(title, "; #"), text})
	}
	place := func(l Lesson) int { return cmp.Or(slices.Index(course, l.Name)+1, len(course)+1) }
	slices.SortStableFunc(lessons, func(a, b Lesson) int { return place(a) - place(b) })
	return lessons
}
