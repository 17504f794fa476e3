package ipynb

import (
	"os"
	"slices"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/view"
)

func TestFromScript(t *testing.T) {
	script := "\n; # Title\n;\n; Text.\n\n; More.\ndefine void @\"a;\"() { ; opens\n\n; inside\n  store {} {}, ptr null\n\n}\nshow\n\n\n" +
		"run\n;= i32 1\n; stays\n\n;! stray\n\n; The end.\r\n"
	want := []string{
		"markdown:# Title\n\nText.\n\nMore.",
		"code:define void @\"a;\"() { ; opens\n\n; inside\n  store {} {}, ptr null\n\n}\nshow",
		"code:run\n;= i32 1\n; stays",
		"code:;! stray",
		"markdown:The end.",
	}
	var got []string
	for _, cell := range FromScript(script).Cells {
		got = append(got, cell.Kind+":"+string(cell.Source))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// The sample was written by Jupyter's own library, nbformat 5.11.
func TestFilesAreAsJupyterWritesThem(t *testing.T) {
	sample, err := os.ReadFile("testdata/sample.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	src, err := diag.NewSource("sample.ipynb", sample)
	if err != nil {
		t.Fatal(err)
	}
	read, err := Decode(src)
	if err != nil {
		t.Fatal(err)
	}
	made := FromScript("; <é> & co\nrun\n;= i32 1\n\nshow\n")
	made.Cells[1].SetCount(1)
	made.Cells[1].AddStream("stdout", "a\nb")
	made.Cells[1].AddResult(Bundle{HTML: "<b>x</b>", Plain: "x"}, 0)
	made.Cells[1].AddResult(Bundles(view.Text{Text: "i32 1"})[0], 1)
	for _, nb := range []*Notebook{read, made} {
		if got, err := nb.Encode(); err != nil || string(got) != src.Text {
			t.Errorf("%v\n%s", err, got)
		}
	}
	if s := read.Sources("x.ipynb"); len(s) != 2 || s[1].Name != "x.ipynb cell 2" || s[0].Text != "run\n;= i32 1" {
		t.Errorf("sources: %v", s)
	}
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		`{"nbformat":4,"cells":[{"cell_type":"code","source":"show"}]}`: "",
		"{\n \"cells\": [\n<<<<<<< HEAD":                                "x:3:1: not a notebook",
		"":                                                              "not a notebook",
		"[1]":                                                           "JSON, but not a notebook",
		"{}":                                                            "JSON, but not a notebook",
		`{"nbformat":3}`:                                                "format 3",
		`{"nbformat":4,"metadata":{"kernelspec":{"name":"python3"}}}`: `kernel "python3"`,
	} {
		nb, err := Decode(&diag.Source{Name: "x", Text: text})
		if want == "" && (err != nil || nb.Cells[0].Source != "show") || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
