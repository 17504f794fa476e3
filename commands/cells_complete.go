package commands

import (
	"slices"
	"strings"

	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
	"irlab/session"
)

// Complete is Lab.Complete at a byte offset of a cell, as of that cell's place and function. It also
// offers the names that the cell itself has, since it may not have run yet.
func (cs *Cells) Complete(at session.Locator, text string, offset int) (start int, words []string) {
	name, from, to := definitionAround(text, offset)
	cs.glance(at, name, func() { start, words = cs.lab.Complete(text[:offset]) })
	word := text[start:offset]
	if !strings.HasPrefix(word, "%") && !strings.HasPrefix(word, "@") {
		return start, words
	}
	for i := range script.Unquoted(text) {
		inScope := word[0] == '@' || from <= i && i < to
		if i != start && inScope && strings.HasPrefix(text[i:], word) {
			words = append(words, text[i:script.NameEnd(text, i+1)])
		}
	}
	slices.Sort(words)
	return start, slices.Compact(words)
}

// Inspect is Lab.Inspect at a byte offset of a cell, as of that cell's place and function.
func (cs *Cells) Inspect(at session.Locator, text string, offset int) (v view.View) {
	name, _, _ := definitionAround(text, offset)
	cs.glance(at, name, func() { v = cs.lab.Inspect(text, offset) })
	return v
}

// glance calls look as of a cell's place. If a function is named, that is the current one.
func (cs *Cells) glance(at session.Locator, function string, look func()) {
	s := cs.lab.session
	cs.notebook.Glance(at, func() {
		if function != "" {
			name, _ := builder.DecodeName(function)
			f := s.Module().Func(name)
			if f == nil {
				f = ir.NewFunc(name, nil) // it is in no module, so there is no current function
			}
			s.State.Block = nil
			s.State.Before = nil
			s.State.Focus = f
		}
		look()
	})
}

// definitionAround finds the last `define` before an offset. It returns the function's name, or "",
// and the stretch of text from there to the next `define`.
func definitionAround(text string, offset int) (name string, from, to int) {
	lineStart := 0
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if strings.HasPrefix(code, "define ") {
			if lineStart > offset {
				return name, from, lineStart
			}
			name, _ = script.Defines(code)
			from = lineStart
		}
		lineStart += len(line)
	}
	return name, from, len(text)
}
