package commands

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/view"
	"irlab/internal/view/ipynb"
)

// A Passage is the text of a replay file, or of one code cell of a notebook.
type Passage struct {
	*diag.Source
	MayFail bool // the cell is tagged raises-exception
}

// ReadReplay returns the passages of a replay file or a notebook.
func ReadReplay(h host.Host, path string) ([]Passage, error) {
	src, err := h.ReadText(path)
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(src.Text, 0) {
		return nil, fmt.Errorf("%s is binary data, not a replay file", path)
	}
	if extension(path) != ".ipynb" {
		return []Passage{{Source: src}}, nil
	}
	nb, err := ipynb.Decode(src)
	if err != nil {
		return nil, err
	}
	sources := nb.Sources(path)
	var passages []Passage
	for _, cell := range nb.Cells {
		if cell.Kind == ipynb.Code {
			passages = append(passages, Passage{sources[len(passages)], cell.MayFail()})
		}
	}
	return passages, nil
}

// Attempt calls play, which carries out a passage. If that fails and may, it is taken back, as a
// notebook takes back a cell, and the failure is shown as a note.
func (l *Lab) Attempt(ctx context.Context, p Passage, console Console, play func() error) error {
	start := l.session.Mark()
	err := play()
	if err == nil || !p.MayFail || errors.Is(err, ErrQuit) || ctx.Err() != nil {
		return err
	}
	l.session.TakeBack(start)
	console.tell(view.Error, "error, as the cell's tag allows: %v", err)
	return nil
}
