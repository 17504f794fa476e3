// Package ipynb reads and writes Jupyter's notebook files (nbformat 4), and turns replay files
// into notebooks.
package ipynb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"irlab/internal/base/diag"
)

// A Notebook is a list of cells. What irlab does not read is kept as it is.
// Here and below, fields are in the alphabetical order in which Jupyter writes them.
type Notebook struct {
	Cells    []Cell          `json:"cells"`
	Metadata json.RawMessage `json:"metadata"`
	Major    int             `json:"nbformat"`
	Minor    int             `json:"nbformat_minor"`
}

// The kinds of cell.
const (
	Code     = "code"
	Markdown = "markdown"
)

// A Cell is code, or text about it.
type Cell struct {
	Attachments json.RawMessage   `json:"attachments,omitempty"`
	Kind        string            `json:"cell_type"`
	Count       json.RawMessage   `json:"execution_count,omitempty"` // a number or null, for code
	ID          string            `json:"id,omitempty"`
	Metadata    json.RawMessage   `json:"metadata"`
	Outputs     []json.RawMessage `json:"outputs,omitzero"`
	Source      Text              `json:"source"`
}

// Text is a string that a notebook stores as a list of lines.
type Text string

// MarshalJSON writes the lines, each with its line end.
func (t Text) MarshalJSON() ([]byte, error) {
	return marshal(slices.AppendSeq([]string{}, strings.Lines(string(t))), "")
}

// UnmarshalJSON takes a list of lines or one string, as the format allows both.
func (t *Text) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*string)(t))
	}
	var lines []string
	err := json.Unmarshal(data, &lines)
	*t = Text(strings.Join(lines, ""))
	return err
}

// marshal writes JSON as Jupyter does, with <, > and & as they are.
func marshal[T any](value T, indent string) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	err := enc.Encode(value)
	return b.Bytes(), err
}

// A Language tells Jupyter how to treat the code of cells.
type Language struct {
	CodeMirror Mode   `json:"codemirror_mode"`
	Extension  string `json:"file_extension"`
	MIME       string `json:"mimetype"`
	Name       string `json:"name"`
	Pygments   string `json:"pygments_lexer"`
}

// A Mode is one of JupyterLab's languages. It is looked for by its name, and then by its MIME type.
type Mode struct {
	MIME string `json:"mime"`
	Name string `json:"name"`
}

// The kernel's names.
const (
	KernelName  = "irlab"
	DisplayName = "irlab (LLVM IR)"
)

// IRLab returns the language of our cells. Our extension has a mode for it; without that, mIRC's also
// has ; comments and %names. Pygments has a lexer for LLVM IR, which marks our commands as errors; its lexer for
// AutoIt knows ; comments, @names, numbers and strings, and accepts the rest.
func IRLab() Language {
	return Language{CodeMirror: Mode{"text/mirc", "irlab"}, Extension: ".irl", MIME: "text/x-irlab", Name: "irlab", Pygments: "autoit"}
}

type metadata struct {
	Kernel struct {
		DisplayName string `json:"display_name"`
		Language    string `json:"language"`
		Name        string `json:"name"`
	} `json:"kernelspec"`
	Language Language `json:"language_info"`
}

// New returns a notebook for the irlab kernel, with no cells.
func New() *Notebook {
	m := metadata{Language: IRLab()}
	m.Kernel.DisplayName = DisplayName
	m.Kernel.Language = m.Language.Name
	m.Kernel.Name = KernelName
	raw, _ := json.Marshal(m) // strings cannot fail
	return &Notebook{Cells: []Cell{}, Metadata: raw, Major: 4, Minor: 5}
}

// Add appends a cell that has not been run. Its id depends only on its place and its text.
func (nb *Notebook) Add(kind, source string) {
	hash := fnv.New32a()
	fmt.Fprint(hash, source)
	cell := Cell{Kind: kind, ID: fmt.Sprintf("%d-%08x", len(nb.Cells)+1, hash.Sum32()), Metadata: json.RawMessage("{}"), Source: Text(source)}
	if kind == Code {
		cell.Count, cell.Outputs = json.RawMessage("null"), []json.RawMessage{}
	}
	nb.Cells = append(nb.Cells, cell)
}

// Encode returns the notebook's file.
func (nb *Notebook) Encode() ([]byte, error) { return marshal(nb, " ") }

// Decode reads a notebook's file. It refuses one that is for another kernel.
func Decode(src *diag.Source) (*Notebook, error) {
	nb := &Notebook{}
	if err := json.Unmarshal([]byte(src.Text), nb); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, diag.Errorf(src.At(max(int(syntax.Offset)-1, 0)), "not a notebook: %v", err)
		}
		return nil, diag.Errorf(diag.Pos{}, "%s is JSON, but not a notebook", src.Name)
	}
	var m struct {
		Kernel struct{ Name, Language string } `json:"kernelspec"`
	}
	_ = json.Unmarshal(nb.Metadata, &m) // without readable metadata, it names no kernel
	switch {
	case nb.Major == 0:
		return nil, diag.Errorf(diag.Pos{}, "%s is JSON, but not a notebook", src.Name)
	case nb.Major != 4:
		return nil, diag.Errorf(diag.Pos{}, "%s is a notebook of format %d, and irlab reads format 4", src.Name, nb.Major)
	case m.Kernel.Name != "" && m.Kernel.Name != KernelName && m.Kernel.Language != IRLab().Name:
		return nil, diag.Errorf(diag.Pos{}, "%s is a notebook for the kernel %q", src.Name, m.Kernel.Name).
			WithHint("open it in Jupyter, change its kernel to irlab, and save it")
	}
	return nb, nil
}

// Sources returns the text of each code cell, named "FILE cell N". N counts code cells from 1, as
// Jupyter's prompts do after "Restart and run all".
func (nb *Notebook) Sources(file string) []*diag.Source {
	var sources []*diag.Source
	for _, cell := range nb.Cells {
		if cell.Kind == Code {
			text := strings.ReplaceAll(string(cell.Source), "\r\n", "\n")
			sources = append(sources, &diag.Source{Name: fmt.Sprintf("%s cell %d", file, len(sources)+1), Text: text})
		}
	}
	return sources
}
