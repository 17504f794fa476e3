package asm

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A kind is a kind of token. That of a punctuation mark is the mark itself.
type kind uint8

const (
	tEOF     kind = iota
	tBad          // a character that IR has no use for
	tOpen         // a string or comment that is never closed
	tWord         // add, i32, DW_TAG_member
	tLabel        // entry:, 3:, "a b":, line:
	tLocal        // %x
	tGlobal       // @x
	tComdat       // $x
	tMeta         // !dbg, !DILocation
	tNode         // !3
	tGroup        // #3
	tRecord       // #dbg_value
	tSummary      // ^3
	tInt          // -3
	tFloat        // 1.5e3, 0x3FF0000000000000
	tString       // "text"
	tDots         // ...
)

// maxNumber is the highest number of a value, node or attribute group.
const maxNumber = 1<<31 - 2

type token struct {
	kind       kind
	newline    bool // it is the first on its line
	number     int  // of %3, @3, !3, #3 or 3:, and otherwise -1
	start, end int
	text       string // without sigil, quotes and escapes
}

// A lexer never fails, since the token after an operand may belong to a command's syntax.
type lexer struct {
	text    string
	tok     token
	prevEnd int // where the token before tok ends
}

var nameBytes = [256]bool{
	'$': true, '-': true, '.': true, '_': true,
	'0': true, true, true, true, true, true, true, true, true, true,
	'A': true, true, true, true, true, true, true, true, true, true, true, true, true,
	'N': true, true, true, true, true, true, true, true, true, true, true, true, true,
	'a': true, true, true, true, true, true, true, true, true, true, true, true, true,
	'n': true, true, true, true, true, true, true, true, true, true, true, true, true,
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

// seek makes the first token at or after offset the current one.
func (l *lexer) seek(offset int) {
	l.tok.end = min(offset, len(l.text))
	l.next()
}

// peek returns the token after the current one.
func (l *lexer) peek() token {
	ahead := *l
	ahead.next()
	return ahead.tok
}

// at returns the byte at offset i, or 0 past the end.
func (l *lexer) at(i int) byte {
	if i < len(l.text) {
		return l.text[i]
	}
	return 0
}

func (l *lexer) next() {
	text, i := l.text, l.tok.end
	l.prevEnd = i
	l.tok.newline, l.tok.number = false, -1
	for ; i < len(text); i++ {
		switch c := text[i]; c {
		case ' ', '\t', '\r':
		case '\n':
			l.tok.newline = true
		case ';':
			i = lineEnd(text, i) - 1
		case ',', '(', ')', '=', '[', ']', '{', '}', '<', '>', '*', '|', ':':
			l.set(kind(c), i, i+1, "")
			return
		case '/':
			if l.at(i+1) != '*' {
				l.bad(i)
				return
			}
			n := strings.Index(text[i+2:], "*/")
			if n < 0 {
				l.set(tOpen, i, len(text), "")
				return
			}
			i += n + 3
		default:
			l.scan(c, i)
			return
		}
	}
	l.set(tEOF, len(text), len(text), "")
}

// lineEnd returns the offset of the first newline from i on, or the length of the text.
func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(text)
}

func (l *lexer) set(k kind, start, end int, text string) {
	l.tok.kind = k
	l.tok.start = start
	l.tok.end = end
	l.tok.text = text
}

func (l *lexer) bad(i int) {
	_, size := utf8.DecodeRuneInString(l.text[i:])
	l.set(tBad, i, i+size, l.text[i:i+size])
}

func (l *lexer) nameEnd(i int) int {
	text := l.text
	for i < len(text) && nameBytes[text[i]] {
		i++
	}
	return i
}

func (l *lexer) digitsEnd(i int) int {
	for isDigit(l.at(i)) {
		i++
	}
	return i
}

func (l *lexer) scan(c byte, i int) {
	switch c {
	case '%':
		l.name(tLocal, i)
	case '@':
		l.name(tGlobal, i)
	case '!':
		l.metadata(i)
	case '^':
		l.numbered(tSummary, i)
	case '#':
		if end := l.nameEnd(i + 1); strings.HasPrefix(l.text[i:], "#dbg_") {
			l.set(tRecord, i, end, l.text[i+5:end])
		} else {
			l.numbered(tGroup, i)
		}
	case '"':
		l.quoted(tString, i, i)
		if l.tok.kind == tString && l.at(l.tok.end) == ':' {
			l.tok.kind = tLabel
			l.tok.end++
		}
	default:
		l.bare(c, i)
	}
}

// bare scans a label, keyword, number or comdat name.
func (l *lexer) bare(c byte, i int) {
	end := l.nameEnd(i)
	switch word := l.text[i:end]; {
	case end > i && l.at(end) == ':':
		l.set(tLabel, i, end+1, word)
		if isDigit(c) {
			if n, err := strconv.Atoi(word); err == nil && n <= maxNumber {
				l.tok.number = n
			}
		}
	case (c|0x20)-'a' < 26 || c == '_':
		l.set(tWord, i, end, word)
	case isDigit(c) || (c == '-' || c == '+') && isDigit(l.at(i+1)):
		l.literal(i)
	case c == '$':
		l.name(tComdat, i)
	case strings.HasPrefix(word, "..."):
		l.set(tDots, i, i+3, "")
	default:
		l.bad(i)
	}
}

func (l *lexer) literal(start int) {
	k, i := tInt, l.digitsEnd(start+1)
	switch {
	case l.at(i) == 'x' && l.text[start:i] == "0" && nameBytes[l.at(i+1)]:
		k, i = tFloat, l.nameEnd(i)
	case l.at(i) == '.':
		k, i = tFloat, l.digitsEnd(i+1)
		if l.at(i)|0x20 == 'e' {
			digits := i + 1
			if l.at(digits) == '-' || l.at(digits) == '+' {
				digits++
			}
			if isDigit(l.at(digits)) {
				i = l.digitsEnd(digits)
			}
		}
	}
	l.set(k, start, i, l.text[start:i])
}

// name scans a sigil and the name or number after it.
func (l *lexer) name(k kind, i int) {
	switch c := l.at(i + 1); {
	case c == '"':
		l.quoted(k, i, i+1)
	case isDigit(c):
		l.numbered(k, i)
	case nameBytes[c]:
		end := l.nameEnd(i + 1)
		l.set(k, i, end, l.text[i+1:end])
	default:
		l.bad(i)
	}
}

func (l *lexer) numbered(k kind, start int) {
	text := l.text
	i := start + 1
	n := int64(0)
	for ; i < len(text) && isDigit(text[i]); i++ {
		n = min(n*10+int64(text[i]-'0'), maxNumber+1)
	}
	switch {
	case i == start+1:
		l.bad(start)
	case n > maxNumber:
		l.set(tBad, start, i, text[start:i])
	default:
		l.set(k, start, i, text[start+1:i])
		l.tok.number = int(n)
	}
}

func (l *lexer) metadata(start int) {
	if isDigit(l.at(start + 1)) {
		l.numbered(tNode, start)
		return
	}
	end := l.nameEnd(start + 1)
	escaped := l.at(end) == '\\'
	for l.at(end) == '\\' {
		end = l.nameEnd(end + 1)
	}
	switch name := l.text[start+1 : end]; {
	case name == "":
		l.set('!', start, end, "")
	case escaped:
		l.set(tMeta, start, end, unescape(name))
	default:
		l.set(tMeta, start, end, name)
	}
}

func (l *lexer) quoted(k kind, start, quote int) {
	n := strings.IndexByte(l.text[quote+1:], '"')
	if n < 0 {
		l.set(tOpen, start, len(l.text), "")
		return
	}
	l.set(k, start, quote+n+2, unescape(l.text[quote+1:quote+1+n]))
}

// unescape decodes \XX and \\. As in LLVM, any other backslash stands for itself.
func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c != '\\':
		case i+1 < len(s) && s[i+1] == '\\':
			i++
		case i+2 < len(s) && isHex(s[i+1]) && isHex(s[i+2]):
			c = hexValue(s[i+1])<<4 | hexValue(s[i+2])
			i += 2
		}
		b.WriteByte(c)
	}
	return b.String()
}

func hexValue(c byte) byte {
	if isDigit(c) {
		return c - '0'
	}
	return (c | 0x20) - 'a' + 10
}
