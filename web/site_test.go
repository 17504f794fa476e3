package web

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/kernel/jupytertest"
	"irlab/notebooks"
)

// courseSite returns the folder of the course's site, which is built on first use.
func courseSite(t testing.TB) string {
	irlab := jupytertest.Binary(t)
	testenv.Tool(t, "jupyter-lite")
	dir := filepath.Join(jupytertest.Scratch(), "course")
	if !machine.IsFile(filepath.Join(dir, fileList)) {
		testenv.Output(t, "", irlab, "site", dir)
	}
	return dir
}

// siteOf builds a site of other files, with the kernel of the course's.
func siteOf(t testing.TB, paths ...string) string {
	dir := t.TempDir()
	testenv.Output(t, "", jupytertest.Binary(t), append([]string{"site", "--from", courseSite(t), dir}, paths...)...)
	return dir
}

// serve serves a site from a subfolder, with no compression and no special headers, and returns its address.
func serve(t testing.TB, dir string) string {
	const subfolder = "/~ada/compilers/"
	server := httptest.NewServer(http.StripPrefix(subfolder, http.FileServer(http.Dir(dir))))
	t.Cleanup(server.Close)
	return server.URL + subfolder
}

func TestEveryLessonPlaysInATab(t *testing.T) {
	needBrowser(t)
	site := courseSite(t)
	var names []string
	for _, lesson := range notebooks.Lessons() {
		names = append(names, lesson.Name)
	}
	browse(t, "course.js", serve(t, site), names...)
}

func TestATeachersSite(t *testing.T) {
	needBrowser(t)
	testenv.Tool(t, "clang-19")
	site := siteOf(t, "testdata/teacher/from-c.irl", writeNotebook(t, t.TempDir(), "empty.ipynb", ""))
	browse(t, "tab.js", serve(t, site))
}

func TestTheTabLeavesOutWhatItCannotUse(t *testing.T) {
	t.Setenv("GOOS", "js")
	t.Setenv("GOARCH", "wasm")
	for path := range strings.FieldsSeq(testenv.Output(t, "", "go", "list", "-deps", "./tab")) {
		for _, unusable := range []string{"wazero", "zmq", "cobra", "readline", "purego", "llir/ll/", "engine/native", "net/http"} {
			if strings.Contains(path+"/", unusable) {
				t.Errorf("the tab's kernel has %s in it", path)
			}
		}
	}
}

func TestASiteHoldsWhatItsNotebooksOpenAndNoMore(t *testing.T) {
	dir := t.TempDir()
	check(t, folder{
		"a b.c": []byte("#include <stdio.h>\n#include \"inc/a.h\"\n"), "inc/a.h": []byte(`#include "b.h"`), "inc/b.h": nil,
		"more.irl": []byte("open m.ll ; a comment\r\n"), "m.ll": nil, "answer.ll": nil, "unused.c": nil,
	}.writeTo(dir))
	notebook := writeNotebook(t, dir, "n.ipynb", "open a b.c -O1", "source more.irl\nsave answer.ll")
	c, err := Site{Paths: []string{notebook}, Tell: func(string) {}}.contents()
	check(t, err)
	want := []string{"a b.c", "inc/a.h", "inc/b.h", "m.ll", "more.irl", "n.ipynb"}
	if got := slices.Sorted(maps.Keys(c.files)); !slices.Equal(got, want) || c.start != "n.ipynb" {
		t.Errorf("the site has %q, and starts with %q", got, c.start)
	}
}

func TestBuildingAgainKeepsAPersonsFilesAndDropsOurOld(t *testing.T) {
	site := Site{Out: t.TempDir()}
	build := func(files folder) error {
		earlier, err := earlierFiles(site.Out)
		if err != nil {
			return err
		}
		return site.publish(files, earlier)
	}
	check(t, folder{"thesis.tex": []byte("mine")}.writeTo(site.Out))
	if err := build(folder{"index.html": nil}); err == nil || !strings.Contains(err.Error(), "thesis.tex") {
		t.Errorf("building among a person's files gave %v", err)
	}
	check(t, os.Remove(filepath.Join(site.Out, "thesis.tex")))
	check(t, build(folder{"index.html": nil, "files/answers/a.ipynb": nil}))
	check(t, folder{"CNAME": []byte("mine")}.writeTo(site.Out))
	check(t, build(folder{"index.html": nil}))
	entries, err := filepath.Glob(filepath.Join(site.Out, "[^.]*"))
	check(t, err)
	if got := strings.ReplaceAll(strings.Join(entries, " "), site.Out+string(filepath.Separator), ""); got != "CNAME index.html "+fileList {
		t.Errorf("the folder has %s", got)
	}
}
