package asm

import (
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// A parser reads entities of one unit on one goroutine. It reports a mistake by panicking with a
// *diag.Error, which [parser.try] turns into an error.
type parser struct {
	lexer
	*unit
	body     *body // the function being read, or nil
	locals   Scope // where locals come from in a typed instruction or operand
	depth    int
	expanded int      // how much text the abbreviations of types that were read stand for
	pointee  *ir.Type // T, if the type just read was written T*
	typedPtr bool     // some type was written T*
	obsolete bool     // the function has a constant expression that LLVM no longer has
	starved  bool     // the error is that the text ended
	mustTail bool     // the instruction is a musttail call

	inRecord       bool // a debug record is being read
	recordOperands []ir.Value
	spare          body // kept for its tables
	arena
}

func (u *unit) newParser() *parser { return &parser{lexer: lexer{text: u.src.Text}, unit: u} }

// incomplete is an error that also matches ErrIncomplete.
type incomplete struct{ err *diag.Error }

func (e incomplete) Error() string   { return e.err.Error() }
func (e incomplete) Unwrap() []error { return []error{e.err, ErrIncomplete} }

// refusal carries an error from a Scope up to try.
type refusal struct{ err error }

// try runs read and returns the mistake that stopped it, if any.
func (p *parser) try(read func()) (err error) {
	defer func() {
		switch e := recover().(type) {
		case nil:
		case *diag.Error:
			err = e
			if p.starved {
				err = incomplete{e}
			}
		case refusal:
			err = e.err
		default:
			panic(e)
		}
	}()
	read()
	return nil
}

func (p *parser) pos(t token) diag.Pos { return p.src.At(t.start) }

// spelling returns a token as it is written, cut short if it is long.
func (p *parser) spelling(t token) string { return shorten(p.text[t.start:t.end]) }

func (p *parser) errorAt(t token, format string, args ...any) *diag.Error {
	e := diag.Errorf(p.pos(t), format, args...)
	e.Length = t.end - t.start
	return e
}

// errorFrom makes an error that underlines all that was read from start on.
func (p *parser) errorFrom(start int, format string, args ...any) *diag.Error {
	return p.errorAt(token{start: start, end: max(start, p.prevEnd)}, format, args...)
}

func (p *parser) accept(k kind) bool {
	if p.tok.kind != k {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(k kind) {
	if p.tok.kind != k {
		panic(p.expected("'" + string(rune(k)) + "'"))
	}
	p.next()
}

// take consumes a token of a kind, which errors call what.
func (p *parser) take(k kind, what string) token {
	t := p.tok
	if t.kind != k {
		panic(p.expected(what))
	}
	p.next()
	return t
}

func (p *parser) isWord(word string) bool { return p.tok.kind == tWord && p.tok.text == word }

func (p *parser) acceptWord(word string) bool {
	if !p.isWord(word) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expectWord(word string) {
	if !p.acceptWord(word) {
		panic(p.expected("'" + word + "'"))
	}
}

// more steps through a list whose opening bracket has been read: it reports whether item i
// follows, and consumes the comma before it or else the closing bracket.
func (p *parser) more(i int, closer kind) bool {
	switch {
	case p.accept(closer):
		return false
	case i > 0 && !p.accept(','):
		panic(p.expected("',' or '" + string(rune(closer)) + "'"))
	}
	return true
}

func (p *parser) string() string { return p.take(tString, "a string in double quotes").text }

// uint reads a number of at most the given width, which errors call what.
func (p *parser) uint(what string, bits int) uint64 {
	t := p.take(tInt, what)
	n, err := strconv.ParseUint(t.text, 10, bits)
	if err != nil {
		panic(p.errorAt(t, "%s must be from 0 to %d", what, ^uint64(0)>>(64-bits)))
	}
	return n
}

// alignment reads the number after "align".
func (p *parser) alignment() uint64 {
	t := p.tok
	n := p.uint("an alignment", 64)
	if n == 0 || n&(n-1) != 0 || n > 1<<32 {
		panic(p.errorAt(t, "an alignment must be a power of two, at most 4294967296"))
	}
	return n
}

// addrSpace reads "addrspace(N)" if it is there.
func (p *parser) addrSpace() int {
	if !p.acceptWord("addrspace") {
		return 0
	}
	p.expect('(')
	var space int
	if p.tok.kind == tString {
		space = p.namedAddrSpace()
	} else {
		space = int(p.uint("an address space", 24))
	}
	p.expect(')')
	return space
}

// namedAddrSpace reads "A", "G" or "P": the address space that the data layout gives to allocas,
// to global variables or to the program's code.
func (p *parser) namedAddrSpace() int {
	letter := p.tok.text
	if letter != "A" && letter != "G" && letter != "P" {
		panic(p.expected(`an address space: a number, "A", "G" or "P"`))
	}
	p.next()
	layout := p.dataLayout
	if layout == "" && p.base != nil {
		layout = p.base.DataLayout
	}
	for item := range strings.SplitSeq(layout, "-") {
		if strings.HasPrefix(item, letter) {
			space, _ := strconv.Atoi(item[1:])
			return space
		}
	}
	return 0
}

// checkName refuses a name that is being defined, if it has a zero byte.
func (p *parser) checkName(t token) {
	if strings.IndexByte(t.text, 0) >= 0 {
		panic(p.errorAt(t, `a name cannot contain \00`))
	}
}

// parenthesized reads a balanced (...) and returns the text inside.
func (p *parser) parenthesized() string {
	p.expect('(')
	start := p.tok.start
	for depth := 0; depth > 0 || p.tok.kind != ')'; p.next() {
		switch p.tok.kind {
		case '(':
			depth++
		case ')':
			depth--
		case tEOF, tBad, tOpen, '{', '}', '=':
			panic(p.expected("')'"))
		}
	}
	text := p.text[start:max(start, p.prevEnd)]
	p.next()
	return text
}

// nest goes one level deeper into what; the caller decrements depth afterwards.
func (p *parser) nest(what string) {
	p.depth++
	if p.depth > MaxNesting {
		panic(p.errorAt(p.tok, "%s are nested more than %d deep, which is irlab's limit", what, MaxNesting))
	}
}
