package builder

import (
	"regexp"
	"strings"
	"sync"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file carries out several statements in braces: a side of an `if`, or the body of a `define`
// that has builder calls among its IR.

// statements carries out each statement of e in turn.
func (b *Builder) statements(e expr) {
	if e.text() == "" {
		return
	}
	// The text is padded so that errors give the lines and columns of the original.
	at := e.pos()
	text := strings.Repeat(" ", at.Column()-1) + strings.TrimRight(e.text(), " \t") + ";"
	src := &diag.Source{Name: e.src.Name, Text: text, LinesBefore: at.Line() - 1}
	for _, entry := range script.Split(src, func(string) bool { return false }).Entries {
		statement := newExpr(entry.Source, entry.Start(), len(entry.Source.Text))
		_, defines := script.Defines(statement.text())
		if defines {
			refuse(statement.errorf("this defines something of the module, so it cannot stand inside braces").WithHint("is a } missing above?"))
		}
		b.statement(statement)
	}
}

// A mixedBody is the body of a define that has builder calls.
type mixedBody struct {
	name        string // with its sigil
	open, close int    // the offsets of its braces
}

// mixedBodies finds the functions of a text that have builder calls in their braces.
func mixedBodies(text string) (bodies []mixedBody) {
	var current mixedBody
	depth := 0
	inDefine := false
	for i, c := range script.Unquoted(text) {
		switch {
		case depth == 0 && c == 'd' && strings.HasPrefix(text[i:], "define ") && (i == 0 || text[i-1] <= ' '):
			inDefine = true
			current = mixedBody{}
		case depth == 0 && c == '@' && current.name == "":
			current.name = text[i:script.NameEnd(text, i+1)]
		case depth == 0 && c == '{':
			current.open = i
		case depth == 1 && c == '}' && inDefine && current.name != "" && hasBuilderCall(text[current.open:i]):
			current.close = i
			bodies = append(bodies, current)
			inDefine = false
		}
		depth += script.Nesting(c)
	}
	return bodies
}

// hasBuilderCall reports whether the name of a call that IR does not have stands before a parenthesis.
func hasBuilderCall(text string) bool {
	for i, c := range script.Unquoted(text) {
		if c != '(' {
			continue
		}
		start := i
		for start > 0 && (ir.IsNameByte(text[start-1]) || text[start-1] == ':') {
			start--
		}
		name := strings.TrimPrefix(text[start:i], "llvm::")
		name = name[strings.LastIndexByte(name, '.')+1:]
		_, isFunction := cppFunctions()[name]
		_, isMethod := cppMethods()[name]
		hasSigil := start > 0 && strings.IndexByte("@%!$#", text[start-1]) >= 0
		if !hasSigil && (isFunction || isMethod || Usage(name) != "" || strings.HasPrefix(name, "Create")) {
			return true
		}
	}
	return false
}

// mixedDefinition reads a text as IR with the given bodies left out, and then builds them line by line.
func (b *Builder) mixedDefinition(src *diag.Source, bodies []mixedBody) {
	var plain strings.Builder
	copied := 0
	for _, body := range bodies {
		plain.WriteString(src.Text[copied:body.open] + "{ unreachable")
		plain.WriteString(strings.Repeat("\n", strings.Count(src.Text[body.open:body.close], "\n")))
		copied = body.close
	}
	plain.WriteString(src.Text[copied:])
	defined, err := asm.Merge(&diag.Source{Name: src.Name, Text: plain.String(), LinesBefore: src.LinesBefore}, scope{b})
	check(err)
	b.Defined = append(b.Defined, defined...)
	for _, body := range bodies {
		name, number := DecodeName(body.name)
		b.fill(Global(b.module(), name, number).(*ir.Func), expr{src, body.open + 1, body.close})
	}
	b.leave(defined)
}

var numberedResult = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*(%\d+\s*=|\d+:)`) })

// fill builds the body of a function that has only a stand-in for one.
func (b *Builder) fill(f *ir.Func, body expr) {
	entry := f.Entry()
	b.journal.Erase(entry.First())
	if !numberedResult().MatchString(body.text()) { // or else, as in IR, the entry block takes a number
		b.journal.Rename(entry, f.FreshName("entry"))
	}
	b.moveTo(entry, nil)
	b.statements(body)
}
