// Package recipe has what the writers of programs that rebuild a module share: lines of code,
// identifiers for values, and an order in which everything is made before it is used.
package recipe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// Code is lines of a program.
type Code struct {
	strings.Builder
	Indent string
}

// Line adds a line, or an empty one if format is "".
func (c *Code) Line(format string, args ...any) {
	if format != "" {
		c.WriteString(c.Indent)
		fmt.Fprintf(c, format, args...)
	}
	c.WriteByte('\n')
}

// List joins what each item is written as with commas.
func List[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return strings.Join(written, ", ")
}

// Names hands out identifiers: ASCII, in camel case, and different from all in the outer scopes.
type Names struct {
	outer *Names
	taken map[string]int // for each identifier, the last number that was put after it
}

// NewNames returns a scope in which the given words, with spaces between, are taken.
func NewNames(reserved string) *Names {
	n := &Names{taken: map[string]int{}}
	for word := range strings.FieldsSeq(reserved) {
		n.taken[word] = 1
	}
	return n
}

// Inner returns a scope inside n.
func (n *Names) Inner() *Names { return &Names{outer: n, taken: map[string]int{}} }

func (n *Names) has(id string) bool { return n != nil && (n.taken[id] > 0 || n.outer.has(id)) }

// New returns an identifier made of a name and a suffix. fallback goes before a name that is empty
// or starts with a digit.
func (n *Names) New(name, fallback, suffix string) string {
	const longest = 48
	parts := strings.FieldsFunc(name, func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') })
	for i, part := range parts {
		parts[i] = strings.ToUpper(part[:1]) + part[1:]
		if i == 0 {
			parts[i] = strings.ToLower(part[:1]) + part[1:]
		}
	}
	stem := strings.Join(parts, "")
	if stem == "" || stem[0] <= '9' {
		stem = fallback + stem
	}
	stem = stem[:min(len(stem), longest)] + suffix
	id := stem
	for n.has(id) {
		n.taken[stem] = max(n.taken[stem], 1) + 1
		id = stem + "_" + strconv.Itoa(n.taken[stem])
	}
	n.taken[id] = 1
	return id
}

// Global returns an identifier for a function or variable.
func (n *Names) Global(g ir.GlobalValue) string {
	if _, ok := g.(*ir.Func); ok {
		return n.New(g.Name(), "f", "Fn")
	}
	return n.New(g.Name(), "g", "Var")
}

// Local returns an identifier for a parameter, block or instruction.
func (n *Names) Local(v ir.Local) string {
	name, fallback := v.Name(), "v"
	if v.Type() == ir.Label {
		fallback = "block"
	}
	if in, ok := v.(*ir.Instr); ok && in.Type() == ir.Void {
		name = in.Op.String() + "Inst"
	} else if name == "" {
		name = strconv.Itoa(ir.Number(v))
	}
	return n.New(name, fallback, "")
}

// Name returns the name to give a global, which is "" for a numbered one.
func Name(g ir.GlobalValue) string {
	if g.Sym().IsNumbered() {
		return ""
	}
	return g.Name()
}

// BlockOrder returns f's blocks in an order in which to fill them: that of the text if every value
// is defined above its uses, apart from those in phis. Otherwise it is reverse post-order and then
// the unreachable blocks, which alone can still use a value that is yet to be made.
func BlockOrder(f *ir.Func) []*ir.Block {
	for in := range f.Instrs() {
		if slices.ContainsFunc(in.Uses(), func(u ir.Use) bool { return u.User.Op != ir.OpPhi && ir.CompareInstrs(u.User, in) <= 0 }) {
			g := analysis.NewCFG(f)
			return slices.Concat(g.ReversePostOrder(), slices.DeleteFunc(slices.Clone(f.Blocks()), g.Reachable))
		}
	}
	return f.Blocks()
}

// AddressTaken returns the functions that have a block whose address some constant takes. Their
// blocks must be made before any code is.
func AddressTaken(m *ir.Module) map[*ir.Func]bool {
	taken := map[*ir.Func]bool{}
	var visit func(v ir.Value)
	visit = func(v ir.Value) {
		c, ok := v.(*ir.Const)
		if !ok {
			return
		}
		if c.Kind == ir.ConstBlockAddress {
			taken[c.Elems[0].(*ir.Func)] = true
		}
		for _, part := range c.Parts() {
			visit(part)
		}
	}
	for g := range m.Globals() {
		visit(g.Init)
	}
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			for _, v := range in.Operands() {
				visit(v)
			}
		}
	}
	return taken
}

// Words maps keywords of IR to the identifiers that an API has for them.
type Words map[string]string

// NewWords takes identifiers such as NoUnwind, which stands for the keyword that has the same
// letters, and pairs such as sret=StructRet.
func NewWords(list string) Words {
	w := Words{}
	for item := range strings.FieldsSeq(list) {
		keyword, id, ok := strings.Cut(item, "=")
		if !ok {
			id = item
		}
		w[fold(keyword)] = id
	}
	return w
}

func fold(word string) string { return strings.ToLower(strings.ReplaceAll(word, "_", "")) }

// Get returns the identifier for a keyword, or "".
func (w Words) Get(keyword string) string { return w[fold(keyword)] }

// Preface returns the comment that opens a program: what it is, and what it leaves out of the module.
func Preface(what string, omitted []string) string {
	var c Code
	for line := range strings.SplitSeq(what, "\n") {
		c.Line("%s", strings.TrimSpace("// "+line))
	}
	if len(omitted) > 0 {
		c.Line("//\n// Left out of the module:")
	}
	for _, line := range omitted {
		c.Line("//   - %s", line)
	}
	return c.String()
}
