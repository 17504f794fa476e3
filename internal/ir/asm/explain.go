package asm

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file words the reader's errors.

// shorten keeps a quotation to one short line of printable text.
func shorten(s string) string {
	const limit = 80
	end := strings.IndexFunc(s, func(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 || r == utf8.RuneError })
	if end < 0 {
		end = len(s)
	}
	end = min(end, limit)
	if end == len(s) {
		return s
	}
	return strings.ToValidUTF8(s[:end], "") + "..."
}

func typeName(t *ir.Type) string { return shorten(t.String()) }

// expected makes the error for a token that is not what the grammar needs.
func (p *parser) expected(what string) *diag.Error {
	t := p.tok
	switch t.kind {
	case tEOF:
		p.starved = true
		return diag.Errorf(p.src.At(p.prevEnd), "expected %s, but the text ends here", what)
	case tOpen:
		p.starved = true
		if p.text[t.start] == '/' {
			return p.errorAt(t, "this comment is never closed")
		}
		return p.errorAt(t, "this string is never closed")
	case tBad:
		return p.badToken(t, what)
	}
	e := p.errorAt(t, "expected %s, found '%s'", what, p.spelling(t))
	if t.newline && p.prevEnd > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("line %d may be unfinished", p.src.At(p.prevEnd).Line()))
	}
	if t.kind == tString && strings.Contains(p.text[t.start:t.end], "\n") || p.prevEnd > 0 && p.text[p.prevEnd-1] == '"' && t.start == p.prevEnd {
		e.Notes = append(e.Notes, "a string before this may lack its closing quote")
	}
	if after := p.peek(); after.kind == tBad && after.start == t.end && after.text[0] >= utf8.RuneSelf {
		return p.badToken(after, what)
	}
	return e
}

func (p *parser) badToken(t token, what string) *diag.Error {
	r, size := utf8.DecodeRuneInString(t.text)
	if size < len(t.text) {
		return p.errorAt(t, "the number in %s is too large", p.spelling(t)).WithHint("the limit is %d", maxNumber)
	}
	if after, _ := utf8.DecodeRuneInString(p.text[t.end:]); strings.ContainsRune("%@$", r) {
		if after != '“' && after != '”' {
			p.starved = t.end == len(p.text)
			return p.errorAt(t, "expected a name after '%c'", r).
				WithHint(`a name with other characters than letters, digits and -$._ goes in quotes: %c"my name"`, r)
		}
		r = after
	}
	switch {
	case strings.ContainsRune("“”„‘’", r):
		return p.errorAt(t, "%c is a curly quote, as slides and word processors write them", r).WithHint(`replace it with a straight "`)
	case r == '\u00a0' || r == '\u202f' || r == '\u2007':
		return p.errorAt(t, "this is a no-break space (%U), as slides and web pages have them", r).WithHint("replace it with an ordinary space")
	case strings.ContainsRune("–—−‑", r):
		return p.errorAt(t, "%c (%U) is a dash, as slides and word processors write them", r, r).WithHint("replace it with an ordinary -")
	case r == '…':
		return p.errorAt(t, "… is an ellipsis character").WithHint("replace it with three dots: ...")
	case r == '\x1b':
		return p.errorAt(t, "these are a terminal's colour codes").WithHint("save the text without them")
	case r == utf8.RuneError || r < ' ' || r == 0x7f:
		return p.errorAt(t, "expected %s, found the byte 0x%02X", what, t.text[0])
	case r >= utf8.RuneSelf:
		return p.errorAt(t, "expected %s, found the character %#U", what, r).
			WithHint(`outside quotes and comments IR is plain ASCII; a name can be quoted, as in %%"größe"`)
	}
	e := p.errorAt(t, "expected %s, found '%c'", what, r)
	switch {
	case strings.HasPrefix(p.text[t.start:], "//"), r == '#' && t.newline:
		e.Hint = "a comment in IR starts with ;"
	case r == '\'':
		e.Hint = "IR has no character literals: write the code, such as i8 65"
	case r == '`':
		e.Hint = "remove the Markdown backticks"
	}
	return e
}

// notIR returns an error if a text that could not be read is plainly some other kind of file.
func notIR(src *diag.Source) error {
	head := src.Text[:min(len(src.Text), 4096)]
	refuse := func(what, hint string) error {
		return diag.Errorf(diag.Pos{}, "%s is %s, not IR text", src.Name, what).WithHint("%s", hint)
	}
	const cSource = `(?m)^\s*(#\s*(include|define|pragma|if)|typedef |using namespace |template\s*<|struct \w+\s*\{|` +
		`((static|inline|extern|const|unsigned) )*(int|void|char|long|double|float)[ *]+\w+\s*[(=;\[])`
	switch {
	case strings.HasPrefix(head, "BC\xc0\xde"), strings.HasPrefix(head, "\xde\xc0\x17\x0b"):
		return refuse("LLVM bitcode", "rename it to end in .bc, or make text with clang -S -emit-llvm or llvm-dis")
	case strings.HasPrefix(head, "\x7fELF"), strings.HasPrefix(head, "\xcf\xfa\xed\xfe"):
		return refuse("machine code", "make IR with clang -S -emit-llvm")
	case strings.Count(head, "\x00") > len(head)/3 && !strings.Contains(head, "\x00\x00"):
		return refuse("UTF-16 without a byte-order mark", "save it as UTF-8")
	case strings.Contains(head, "\x00"):
		return refuse("binary data", "make IR with clang -S -emit-llvm")
	case regexp.MustCompile(`(?m)^\s*(define|declare|target|source_filename)\s`).MatchString(head):
		return nil
	case regexp.MustCompile(cSource).MatchString(head):
		return refuse("C or C++ source", "rename it to end in .c or .cpp, and it will be compiled")
	case regexp.MustCompile(`(?m)^\s*\.(text|globl|section|file)\b`).MatchString(head):
		return refuse("assembly language", "add -emit-llvm to the clang command")
	}
	return nil
}

// cTypes maps the type names of C and Rust to those of IR.
var cTypes = map[string]string{
	"int": "i32", "unsigned": "i32", "long": "i64", "short": "i16", "char": "i8", "bool": "i1", "size_t": "i64",
	"u8": "i8", "u16": "i16", "u32": "i32", "u64": "i64", "f32": "float", "f64": "double", "pointer": "ptr",
}

func (p *parser) notAType() *diag.Error {
	e := p.expected("a type")
	switch t := p.tok; t.kind {
	case tWord:
		if name, ok := cTypes[t.text]; ok {
			return e.WithHint("in IR that type is %s", name)
		}
		if len(t.text) > 1 && t.text[0] == 'i' && strings.Trim(t.text[1:], "0123456789") == "" {
			return p.errorAt(t, "an integer type has from 1 to %d bits", ir.MaxIntBits)
		}
		names := []string{"i1", "i8", "i16", "i32", "i64"}
		for _, known := range ir.KeywordTypes {
			names = append(names, known.String())
		}
		_ = e.Suggest("", t.text, slices.Values(names))
		if p.types[key{name: t.text}] != nil {
			e.Hint = "the name of a type starts with %: %" + t.text
		}
	case ',':
		e.Hint = "remove this comma"
	case tInt:
		e.Hint = fmt.Sprintf("write the type before the value, as in i32 %s", p.spelling(t))
	case tFloat:
		e.Hint = fmt.Sprintf("write the type before the value, as in double %s", p.spelling(t))
	case tGlobal:
		e.Hint = fmt.Sprintf("write a type before %s", p.spelling(t))
	}
	return e
}

// vaListTypes are the types that clang gives va_list, which excerpts of its output tend to lack.
var vaListTypes = map[string]string{
	"struct.__va_list_tag": "{ i32, i32, ptr, ptr }",
	"struct.va_list":       "{ i32, i32, ptr, ptr }",
	"struct.__va_list":     "{ ptr, ptr, ptr, i32, i32 }",
}

func (p *parser) undefinedType(t token) *diag.Error {
	name := p.spelling(t)
	if v := p.knownLocal(t); v != nil {
		return p.errorAt(t, "expected a type, found the value %s", name).WithHint("write its type first: %s %s", typeName(v.Type()), name)
	}
	e := p.errorAt(t, "the type %s is used but never defined", name)
	if fields, ok := vaListTypes[t.text]; ok {
		return e.WithHint("define it before the code that uses it: %s = type %s", name, fields)
	}
	e.Hint = fmt.Sprintf("define it before the code that uses it: %s = type { ... }", name)
	if p.locals != nil {
		e.Hint += "; if it is a value, write its type before it"
	}
	names := keyNames(p.types)
	if p.base != nil {
		for _, known := range p.base.Types() {
			names = append(names, known.Name)
		}
	}
	return e.Suggest("%", t.text, slices.Values(names))
}

func keyNames[T any](table map[key]T) []string {
	var names []string
	for k := range maps.Keys(table) {
		if !k.numbered {
			names = append(names, k.name)
		}
	}
	return names
}

// otherOpcodes has the cure for instructions that people expect IR to have.
var otherOpcodes = map[string]string{
	"div": "use sdiv, udiv or fdiv", "rem": "use srem, urem or frem", "mod": "use srem, urem or frem",
	"cmp": "use icmp or fcmp", "shr": "use lshr or ashr", "return": "use ret", "gep": "use getelementptr",
	"jmp": "use br label %block", "goto": "use br label %block", "not": "use xor with -1", "neg": "use sub from 0, or fneg",
	"mov": "IR has no copy instruction: use the value itself",
}

func (p *parser) notAnInstruction(named bool) *diag.Error {
	t := p.tok
	switch {
	case named && (t.kind == tLocal || t.kind == tInt || t.kind == tFloat || t.kind == tWord && ir.TypeByKeyword(t.text) != nil):
		return p.expected("an instruction").WithHint("%s", otherOpcodes["mov"])
	case !named && p.body != nil && (t.kind == tGlobal || t.kind == tNode || t.kind == tWord && isTopLevelWord(t.text)):
		return p.errorAt(t, "the body of %s is not closed", ir.Ref(p.body.fn)).WithHint("add } before this line")
	case t.kind == tEOF && !named && p.body != nil:
		return p.expected("an instruction or '}'")
	case !named && !t.newline && p.body != nil && p.strayHint() != "":
		return p.expected("the end of the instruction").WithHint("%s", p.strayHint())
	case t.kind != tWord:
		e := p.expected("an instruction")
		e.Notes = nil
		return e
	}
	switch after := p.peek(); {
	case after.kind == '=':
		return p.expected("an instruction").WithHint("the name of a value starts with %%: %%%s", p.spelling(t))
	case after.kind == tBad && after.start == t.end:
		return p.badToken(after, "an instruction")
	case otherOpcodes[t.text] != "":
		return p.errorAt(t, "there is no instruction '%s'", t.text).WithHint("%s", otherOpcodes[t.text])
	case after.newline && !named:
		return p.errorAt(t, "there is no instruction '%s'", p.spelling(t)).
			WithHint("a label ends with a colon").Suggest("", t.text, ir.OpcodeNames)
	}
	return p.errorAt(t, "there is no instruction '%s'", p.spelling(t)).Suggest("", t.text, ir.OpcodeNames)
}

// strayHint returns the cure for a token that follows a whole instruction on its line, or "".
func (p *parser) strayHint() string {
	switch t := p.tok; {
	case t.kind == '[':
		return "an array type is written [10 x i32]"
	case t.kind != tWord:
	case t.start == p.prevEnd && isDigit(p.text[t.start-1]):
		return "a number has no suffix in IR: the type before it says what it is"
	case t.text == "align", ir.TypeByKeyword(t.text) != nil:
		return "put a comma before it"
	}
	return ""
}

func (p *parser) notTopLevel() *diag.Error {
	t := p.tok
	e := p.expected("a definition, such as a function, a global or a type")
	e.Notes = nil
	switch {
	case t.kind == '}':
		e.Hint = "this brace closes nothing"
	case t.kind == tLabel || t.kind == tWord && ir.OpcodeByName(t.text) != ir.OpInvalid:
		e.Hint = "instructions and labels go inside a function: define i32 @main() { ... }"
	case t.kind == tWord && p.peek().kind == '=':
		e.Hint = "the name of a global starts with @, and that of a type with %"
	case t.kind == tWord:
		_ = e.Suggest("", t.text, slices.Values([]string{"define", "declare", "attributes", "target", "source_filename"}))
	}
	return e
}

// wrongType makes the error for a value that does not have the type that its place needs.
func (p *parser) wrongType(t token, have, want *ir.Type) *diag.Error {
	name := p.spelling(t)
	switch {
	case want == ir.Label:
		return p.errorAt(t, "%s is a value of type %s, not a block", name, typeName(have))
	case have == ir.Label:
		return p.errorAt(t, "%s is a block, not a value of type %s", name, typeName(want))
	}
	e := p.errorAt(t, "%s has type %s, but %s is wanted here", name, typeName(have), typeName(want))
	cast := ""
	switch {
	case have.IsPtr() && !want.IsPtr():
		return e.WithHint("%s is an address; to get what it points to: load %s, ptr %s", name, typeName(want), name)
	case have.IsInt() && want == ir.I1:
		return e.WithHint("to test it: icmp ne %s %s, 0", have, name)
	case have.IsInt() && want.IsInt():
		cast = pick(have.Bits < want.Bits, pick(have == ir.I1, "zext", "sext"), "trunc")
	case have.IsFloat() && want.IsFloat() && have.Bits != want.Bits:
		cast = pick(have.Bits < want.Bits, "fpext", "fptrunc")
	case have.IsInt() && want.IsFloat():
		cast = "sitofp"
	case have.IsFloat() && want.IsInt():
		cast = "fptosi"
	default:
		return e
	}
	return e.WithHint("IR never converts by itself: %s %s %s to %s", cast, have, name, want)
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
