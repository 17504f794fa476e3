package sil

import (
	"strings"

	"irlab/internal/ir"
)

// printArguments lowers Swift's print, which alone may have strings with interpolations.
func (b *builder) printArguments(c *cursor) value {
	var p printer
	c.expect("(")
	c.list(")", func() {
		if p.format.Len() > 0 {
			p.format.WriteByte(' ')
		}
		if next := c.peekAt(1).text; c.peek().kind == stringToken && (next == "," || next == ")") {
			b.interpolate(&p, c.next(), c.depth)
		} else {
			b.add(&p, b.expression(c, nil))
		}
	})
	return b.finish(&p)
}

// printLine prints values with blanks between them.
func (b *builder) printLine(values []value) value {
	var p printer
	for i, v := range values {
		if i > 0 {
			p.format.WriteByte(' ')
		}
		b.add(&p, v)
	}
	return b.finish(&p)
}

// A printer gathers one call of printf.
type printer struct {
	format strings.Builder
	args   []ir.Value
}

func (b *builder) interpolate(p *printer, literal token, depth int) {
	literally := strings.NewReplacer("%", "%%", "\x00", "").Replace
	start, end := 1, len(literal.text)-1
	for i := start; i < end; i++ {
		if literal.text[i] != '\\' {
			continue
		}
		i++
		if literal.text[i] != '(' {
			continue
		}
		p.format.WriteString(literally(literal.unescape(literal.text[start : i-1])))
		closer := i
		for open := 1; open > 0; open += nesting(token{text: literal.text[closer : closer+1]}) {
			closer++
			if closer >= end {
				literal.failf("an interpolation in this string is never closed")
			}
		}
		inner := cursor{tokens: lex(b.source, literal.pos.Offset+i+1, literal.pos.Offset+closer), last: literal, depth: depth}
		b.add(p, b.wholeExpression(inner, nil))
		start, i = closer+1, closer
	}
	p.format.WriteString(literally(literal.unescape(literal.text[start:end])))
}

func (b *builder) add(p *printer, v value) {
	format, args := "", []ir.Value{v.ir}
	switch t := v.typ; {
	case t.kind == stringType:
		format = "%.*s"
		args = []ir.Value{b.op("length", ir.OpTrunc, ir.I32, b.extract("count", v.ir, 1)), b.extract("bytes", v.ir, 0)}
	case t.ir == ir.I1:
		format = "%s"
		args[0] = b.op("word", ir.OpSelect, ir.Ptr, v.ir, b.text("true"), b.text("false"))
	case t.kind == intType && isUnsigned(t):
		format, args[0] = "%llu", b.widen(ir.OpZExt, v.ir, ir.I64)
	case t.kind == intType:
		format, args[0] = "%lld", b.widen(ir.OpSExt, v.ir, ir.I64)
	case t.kind == floatType:
		format, args[0] = "%g", b.widen(ir.OpFPExt, v.ir, ir.Double)
	case t.ir == ir.Ptr:
		format = "%p"
	default:
		b.at.outside("printing a value of type " + t.name)
	}
	p.format.WriteString(format)
	p.args = append(p.args, args...)
}

func (b *builder) widen(op ir.Opcode, v ir.Value, to *ir.Type) ir.Value {
	if v.Type() == to {
		return v
	}
	return b.op("wide", op, to, v)
}

func (b *builder) finish(p *printer) value {
	b.callC("printed", b.libc("printf", ir.I32, ir.Ptr), append([]ir.Value{b.text(p.format.String() + "\n")}, p.args...)...)
	return void()
}
