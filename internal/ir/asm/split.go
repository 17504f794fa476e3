package asm

import "strings"

// An entity is the span of one top-level definition, up to the start of the next.
type entity struct {
	start, end int
	head       kind  // of its first token
	name       token // what it defines; for a function, the name in its header
	word       string
}

// A nodeSpan is an entity that defines a numbered node. It is kept small, since most entities are.
type nodeSpan struct{ start, end, id int }

// outline is a text cut into entities.
type outline struct {
	entities []entity
	nodes    []nodeSpan
	unclosed bool // the text ends inside brackets
}

func isTopLevelWord(word string) bool {
	switch word {
	case "define", "declare", "attributes", "source_filename", "target", "module", "uselistorder", "uselistorder_bb", "deplibs":
		return true
	}
	return false
}

// split finds where entities start by looking at the tokens outside brackets. It checks nothing:
// text that belongs to no entity is left at the end of the one before, or is a first entity of its own.
func split(text string) outline {
	o := outline{nodes: make([]nodeSpan, 0, min(strings.Count(text, "\n!"), len(text)/16))}
	open := new(int) // the end of the last entity
	l := lexer{text: text}
	var prev token
	for l.seek(0); l.tok.kind != tEOF; l.next() {
		switch t := &l.tok; t.kind {
		case '=':
			switch prev.kind {
			case tNode:
				*open = prev.start
				o.nodes = append(o.nodes, nodeSpan{prev.start, len(text), prev.number})
				open = &o.nodes[len(o.nodes)-1].end
			case tLocal, tGlobal, tComdat, tMeta, tSummary:
				open = o.begin(open, entity{prev.start, len(text), prev.kind, prev, ""})
			}
		case tWord:
			if isTopLevelWord(t.text) && (t.text != "target" || l.peek().kind != '(') {
				open = o.begin(open, entity{t.start, len(text), tWord, token{}, t.text})
			}
		case tGlobal:
			if n := len(o.entities); n > 0 && o.entities[n-1].name.kind == tEOF && o.entities[n-1].end == len(text) {
				o.entities[n-1].name = *t
			}
		case '(', '[', '{':
			t.end, o.unclosed = skipBrackets(text, t.end)
		}
		prev = l.tok
	}
	return o
}

func (o *outline) begin(open *int, e entity) *int {
	*open = e.start
	o.entities = append(o.entities, e)
	return &o.entities[len(o.entities)-1].end
}

// first returns where the first entity starts, or limit if there is none.
func (o *outline) first(limit int) int {
	if len(o.entities) > 0 {
		limit = o.entities[0].start
	}
	if len(o.nodes) > 0 {
		limit = min(limit, o.nodes[0].start)
	}
	return limit
}

var structural = [256]bool{'(': true, ')': true, '[': true, ']': true, '{': true, '}': true, '"': true, ';': true, '\n': true, '/': true}

// skipBrackets returns the offset after the bracket that closes one opened before i. If that is
// missing it stops at the next function, so that one mistake does not hide the rest of the text.
func skipBrackets(text string, i int) (end int, unclosed bool) {
	for depth := 1; i < len(text); i++ {
		if !structural[text[i]] {
			continue
		}
		switch text[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			if depth == 0 {
				return i + 1, false
			}
		case '"':
			n := strings.IndexByte(text[i+1:], '"')
			if n < 0 {
				return len(text), true
			}
			i += n + 1
		case ';':
			i = lineEnd(text, i) - 1
		case '/':
			if strings.HasPrefix(text[i:], "/*") {
				n := strings.Index(text[i+2:], "*/")
				if n < 0 {
					return len(text), true
				}
				i += n + 3
			}
		case '\n':
			if strings.HasPrefix(text[i:], "\ndefine ") || strings.HasPrefix(text[i:], "\ndeclare ") {
				return i, false
			}
		}
	}
	return len(text), true
}
