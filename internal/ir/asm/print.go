package asm

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// A printer appends text to a buffer, spelled and laid out as LLVM does it.
type printer struct {
	buf      []byte
	brief    bool                       // see Brief
	lineDone func(*ir.Block, *ir.Instr) // if set, takes each line of a function in place of a newline
	record   *ir.Instr                  // the debug record being written
}

func (p *printer) str(s string)        { p.buf = append(p.buf, s...) }
func (p *printer) char(c byte)         { p.buf = append(p.buf, c) }
func (p *printer) int(n int)           { p.buf = strconv.AppendInt(p.buf, int64(n), 10) }
func (p *printer) uint(n uint64)       { p.buf = strconv.AppendUint(p.buf, n, 10) }
func (p *printer) quoted(s string)     { p.buf = ir.AppendQuoted(p.buf, s) }
func (p *printer) typ(t *ir.Type)      { p.buf = t.Append(p.buf) }
func (p *printer) ref(v ir.Named)      { p.buf = ir.AppendRef(p.buf, v) }
func (p *printer) comdatName(s string) { p.buf = ir.AppendName(append(p.buf, '$'), s) }

// comma separates item i of a list from the one before.
func (p *printer) comma(i int) {
	if i > 0 {
		p.str(", ")
	}
}

func (p *printer) endLine(b *ir.Block, in *ir.Instr) {
	if p.lineDone != nil {
		p.lineDone(b, in)
	} else {
		p.char('\n')
	}
}

// section writes n lines, after an empty one if there are any and there is text above.
func (p *printer) section(textAbove bool, n int, line func(i int)) {
	if n > 0 && (textAbove || len(p.buf) > 0) {
		p.char('\n')
	}
	for i := range n {
		line(i)
		p.char('\n')
	}
}

// head writes what comes before the globals.
func (p *printer) head(m *ir.Module) {
	if m.ID != "" {
		p.str("; ModuleID = '" + strings.NewReplacer("\n", " ", "\r", " ").Replace(m.ID) + "'\n")
	}
	for _, line := range [][2]string{{"source_filename", m.SourceFile}, {"target datalayout", m.DataLayout}, {"target triple", m.Triple}} {
		if line[1] != "" {
			p.str(line[0] + " = ")
			p.quoted(line[1])
			p.char('\n')
		}
	}
	p.section(false, len(m.Asm), func(i int) {
		p.str("module asm ")
		p.quoted(m.Asm[i])
	})
	types := m.Types()
	p.section(false, len(types), func(i int) {
		p.typ(types[i])
		p.buf = types[i].AppendBody(append(p.buf, " = type "...))
	})
	p.section(false, len(m.Comdats), func(i int) {
		p.comdatName(m.Comdats[i].Name)
		p.str(" = comdat " + m.Comdats[i].Selection)
	})
}

// tail writes what comes between the functions and the numbered nodes.
func (p *printer) tail(m *ir.Module, textAbove bool) {
	groups := slices.DeleteFunc(slices.Clone(m.Groups), func(g *ir.AttrGroup) bool { return len(g.Attrs) == 0 })
	p.section(textAbove, len(groups), func(i int) {
		p.str("attributes #")
		p.int(groups[i].ID)
		p.str(" = {")
		for _, a := range groups[i].Attrs {
			p.char(' ')
			p.attr(a, true)
		}
		p.str(" }")
	})
	p.section(textAbove, len(m.Named), func(i int) {
		p.metaName(m.Named[i].Name)
		p.str(" = !{")
		for i, n := range m.Named[i].Nodes {
			p.comma(i)
			p.nodeRef(n)
		}
		p.char('}')
	})
}

func (p *printer) attr(a ir.Attr, inGroup bool) {
	if a.Group != nil {
		p.char('#')
		p.int(a.Group.ID)
		return
	}
	if a.Form >= ir.AttrKey {
		p.quoted(a.Name)
	} else {
		p.str(a.Name)
	}
	form := a.Form
	switch { // a group spells these two differently
	case a.Name != "align" && a.Name != "alignstack" || form >= ir.AttrKey || form == ir.AttrWord:
	case inGroup:
		form = ir.AttrEquals
	case a.Name == "align":
		form = ir.AttrSpace
	default:
		form = ir.AttrParens
	}
	switch form {
	case ir.AttrSpace:
		p.char(' ')
		p.str(a.Arg)
	case ir.AttrEquals:
		p.char('=')
		p.str(a.Arg)
	case ir.AttrParens:
		p.char('(')
		if a.Type != nil {
			p.typ(a.Type)
		}
		p.str(a.Arg)
		p.char(')')
	case ir.AttrQuoted:
		p.char(' ')
		p.quoted(a.Arg)
	case ir.AttrKeyValue:
		p.char('=')
		p.quoted(a.Arg)
	}
}

// attrs writes each attribute with a space before it.
func (p *printer) attrs(attrs ir.Attrs) {
	for _, a := range attrs {
		if a.Group == nil || !p.brief {
			p.char(' ')
			p.attr(a, false)
		}
	}
}

// keywords writes the linkage keywords whose rank is from first to last.
func (p *printer) keywords(l *ir.Linkage, first, last int) {
	for rank := first; rank <= last; rank++ {
		for i, a := range l.Keywords {
			if a.Name != "external" && keywordRank(a.Name) == rank {
				p.attrs(l.Keywords[i : i+1])
			}
		}
	}
}

func (p *printer) addrSpace(before string, space int) {
	if space != 0 {
		p.str(before)
		p.str("addrspace(")
		p.int(space)
		p.char(')')
	}
}

func (p *printer) align(before string, align uint64) {
	if align != 0 {
		p.str(before)
		p.str("align ")
		p.uint(align)
	}
}

// placement writes section, comdat and alignment, each after a separator.
func (p *printer) placement(g ir.GlobalValue, separator string) {
	l := g.Link()
	for _, a := range l.Placement {
		p.str(separator)
		p.attr(a, false)
	}
	if l.Comdat != "" {
		p.str(separator)
		p.str("comdat")
		if l.Comdat != g.Name() || g.Sym().IsNumbered() {
			p.char('(')
			p.comdatName(l.Comdat)
			p.char(')')
		}
	}
	p.align(separator, l.Align)
}

func (p *printer) symbol(g ir.GlobalValue) {
	switch g := g.(type) {
	case *ir.Func:
		p.function(g)
	case *ir.Global:
		p.global(g)
		p.char('\n')
	}
}

func (p *printer) global(g *ir.Global) {
	p.ref(g)
	p.str(" =")
	if g.Init == nil && !g.Keywords.Has("extern_weak") {
		p.str(" external")
	}
	p.keywords(&g.Linkage, 0, keywordRank("unnamed_addr"))
	if g.Kind == ir.Variable {
		p.addrSpace(" ", g.AddrSpace)
		p.keywords(&g.Linkage, keywordRank("externally_initialized"), keywordRank("externally_initialized"))
		p.str(pick(g.Constant, " constant ", " global "))
		p.typ(g.ValueType)
		if g.Init != nil {
			p.char(' ')
			p.operand(g.Init)
		}
	} else {
		p.str(pick(g.Kind == ir.Alias, " alias ", " ifunc "))
		p.typ(g.ValueType)
		p.str(", ")
		if ir.AsOperation(g.Init) != nil {
			p.operand(g.Init)
		} else {
			p.typed(g.Init)
		}
	}
	p.placement(g, ", ")
	p.attachments(", ", g.Meta)
	p.attrs(g.Attrs)
}

func (p *printer) header(f *ir.Func) {
	if f.IsDeclaration() {
		p.str("declare")
		p.attachments(" ", f.Meta)
	} else {
		p.str("define")
	}
	p.keywords(&f.Linkage, 0, keywordRank("dllimport"))
	p.resultAttrs(&f.Attrs)
	p.char(' ')
	p.typ(f.Result())
	p.char(' ')
	p.ref(f)
	p.parameters(f)
	p.keywords(&f.Linkage, keywordRank("unnamed_addr"), keywordRank("unnamed_addr"))
	p.addrSpace(" ", f.AddrSpace)
	p.attrs(f.Attrs.Fn)
	p.placement(f, " ")
	if f.GC != "" {
		p.str(" gc ")
		p.quoted(f.GC)
	}
	for i, v := range []ir.Value{f.Prefix, f.Prologue, f.Personality} {
		if v != nil {
			p.str([]string{" prefix ", " prologue ", " personality "}[i])
			p.typed(v)
		}
	}
	if !f.IsDeclaration() {
		p.attachments(" ", f.Meta)
	}
}

func (p *printer) resultAttrs(attrs *ir.CallAttrs) {
	if attrs.Conv != "" {
		p.char(' ')
		p.str(attrs.Conv)
	}
	p.attrs(attrs.Result)
}

func (p *printer) parameters(f *ir.Func) {
	p.char('(')
	for i, param := range f.Params() {
		p.comma(i)
		p.typ(param.Type())
		p.attrs(param.Attrs())
		if param.Name() != "" || !f.IsDeclaration() {
			p.char(' ')
			p.ref(param)
		}
	}
	if f.Sig.Variadic {
		p.comma(len(f.Params()))
		p.str("...")
	}
	p.char(')')
}

func (p *printer) function(f *ir.Func) {
	p.header(f)
	if !f.IsDeclaration() {
		p.str(" {")
		for b := f.Entry(); b != nil; b = b.Next() {
			p.endLine(nil, nil)
			p.block(b)
		}
		p.char('}')
	}
	p.endLine(nil, nil)
}

func (p *printer) block(b *ir.Block) {
	// An entry block with no name has no label, unless it would then have no line at all.
	if b.Prev() != nil || b.Name() != "" || b.First() == nil {
		p.label(b)
		p.endLine(b, nil)
	}
	for in := b.First(); in != nil; in = in.Next() {
		p.str("  ")
		if in.Op == ir.OpDebug && in.Debug().Intrinsic == nil {
			p.str("  ")
		}
		p.instr(in)
		p.endLine(b, in)
	}
}

// predsColumn is where the comment after a label starts.
const predsColumn = 50

func (p *printer) label(b *ir.Block) {
	start := len(p.buf)
	p.ref(b)
	p.buf = append(slices.Delete(p.buf, start, start+1), ':')
	if b.Prev() == nil {
		return
	}
	for p.char(' '); len(p.buf)-start < predsColumn; {
		p.char(' ')
	}
	preds := b.Preds()
	p.str(pick(len(preds) == 0, "; No predecessors!", "; preds = "))
	for i, pred := range slices.Backward(preds) {
		p.comma(len(preds) - 1 - i)
		p.ref(pred)
	}
}
