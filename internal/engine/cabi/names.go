package cabi

import (
	"strconv"
	"strings"

	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Keywords are the words that C or C++ keeps for itself, and the macros that GCC defines unasked.
const Keywords = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
	compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete do
	double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace new
	noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return
	short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
	typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq linux unix std`

// Names hands out C identifiers that differ from each other, and from those of an outer scope.
type Names struct {
	outer *Names
	taken map[string]int // for each name, the last suffix that was tried on it
}

// NewNames returns a scope in which the words of the texts are taken.
func NewNames(reserved ...string) *Names {
	n := &Names{taken: map[string]int{}}
	for _, text := range reserved {
		for word := range strings.FieldsSeq(text) {
			n.taken[word] = 1
		}
	}
	return n
}

// Inner returns a scope whose names hide none of n's.
func (n *Names) Inner() *Names { return &Names{outer: n, taken: map[string]int{}} }

// Taken reports whether a name is in use.
func (n *Names) Taken(name string) bool {
	return n != nil && (n.taken[name] > 0 || n.outer.Taken(name))
}

// New returns an identifier as like want as can be.
func (n *Names) New(want string) string {
	stem := Identifier(want)
	name, suffix := stem, max(n.taken[stem], 1)
	for n.Taken(name) {
		suffix++
		name = stem + "_" + strconv.Itoa(suffix)
	}
	n.taken[name], n.taken[stem] = 1, suffix
	return name
}

// Identifier turns any name into one that C accepts, unless it is a keyword.
func Identifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.TrimLeft(name, ".\x01"))
	if name == "" || name[0] >= '0' && name[0] <= '9' {
		return "v" + name
	}
	return name
}

// LocalName returns what to call a parameter, instruction or block. One that has only a number
// takes the name of the source variable that it is, if debug records give that.
func LocalName(v ir.Local) string {
	if v == nil {
		return "t"
	}
	if v.Name() != "" {
		return v.Name()
	}
	if name := VariableName(v); name != "" {
		return name
	}
	return strconv.Itoa(ir.Number(v))
}

// VariableName returns the source variable that an alloca or a parameter is, or "".
func VariableName(v ir.Local) string {
	if in, ok := v.(*ir.Instr); ok && in.Op != ir.OpAlloca {
		return ""
	}
	for _, use := range v.DebugUses() {
		if record := use.User.Debug(); record != nil {
			return record.Variable().Text("name")
		}
	}
	return ""
}

// RegisterName returns what to call a register: after its value, and its place in that if there are several.
func RegisterName(r lower.Register) string {
	name := LocalName(r.Value)
	if r.Value != nil && (r.Value.Type().IsAggregate() || r.Value.Type().IsVector()) {
		name += "_" + strconv.Itoa(r.Part)
	}
	return name
}

// Quote writes bytes as a string literal that C, C++ and the GNU assembler all read alike.
func Quote(text string) string {
	b := []byte{'"'}
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c == '\t':
			b = append(b, `\t`...)
		case c < ' ' || c > '~' || c == '?' && i > 0 && text[i-1] == '?':
			b = append(b, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}

// AsmName writes a symbol's name for the assembler. It reports false if no spelling is safe.
func AsmName(name string) (string, bool) {
	if Identifier(name) == name {
		return name, true
	}
	ok := name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune("\"\\@%;#,{}|\x7f", r) })
	return `"` + name + `"`, ok
}

// CheckNames returns an error for the first symbol that the linker must know by a name which cannot be written.
func CheckNames(p *lower.Program, symbols []*lower.Symbol, exports bool) error {
	failure := &lower.Failure{Message: "the assembler cannot spell this name", Hint: "`rename` it, or make it internal"}
	for _, s := range symbols {
		if _, ok := AsmName(LinkName(s)); !ok && (IsImported(s) || exports && IsExported(s.IR)) {
			return Error(failure, s, nil)
		}
	}
	for alias := range Aliases(p) {
		if _, ok := AsmName(alias.Name()); !ok && exports {
			return Error(failure, &lower.Symbol{IR: alias}, nil)
		}
	}
	return nil
}
