package asm

import (
	"strconv"

	"irlab/internal/ir"
)

func (p *printer) typed(v ir.Value) {
	p.typ(v.Type())
	p.char(' ')
	p.operand(v)
}

func (p *printer) typedList(values []ir.Value) {
	for i, v := range values {
		p.comma(i)
		p.typed(v)
	}
}

func (p *printer) enclosed(opener string, values []ir.Value, closer string) {
	p.str(opener)
	p.typedList(values)
	p.str(closer)
}

func (p *printer) operand(v ir.Value) {
	switch v := v.(type) {
	case *ir.Const:
		p.constant(v)
	case *ir.Instr:
		p.ref(v)
	case *ir.MetaValue:
		p.metadata(v.Metadata)
	case ir.Named:
		p.ref(v)
	}
}

var constantWords = [...]string{
	ir.ConstNull: "null", ir.ConstNone: "none", ir.ConstUndef: "undef", ir.ConstPoison: "poison", ir.ConstZero: "zeroinitializer",
}

func (p *printer) constant(c *ir.Const) {
	switch c.Kind {
	case ir.ConstInt:
		p.integer(c)
	case ir.ConstFloat:
		p.buf = appendFloat(p.buf, c)
	case ir.ConstAggregate:
		p.aggregate(c)
	case ir.ConstString:
		p.char('c')
		p.quoted(c.Text)
	case ir.ConstSplat:
		p.enclosed("splat (", c.Elems, ")")
	case ir.ConstExpr:
		p.constantExpr(c.Expr)
	case ir.ConstBlockAddress:
		p.str("blockaddress(")
		p.operand(c.Elems[0])
		p.str(", ")
		p.operand(c.Elems[1])
		p.char(')')
	case ir.ConstWrapped:
		switch c.Text {
		case "ptrauth":
			p.enclosed("ptrauth (", c.Elems, ")")
		case "": // see ir.WithType
			p.operand(c.Elems[0])
		default:
			p.str(c.Text + " ")
			p.operand(c.Elems[0])
		}
	case ir.ConstAsm:
		p.str("asm ")
		for _, word := range c.Asm.Keywords {
			p.str(word + " ")
		}
		p.quoted(c.Asm.Code)
		p.str(", ")
		p.quoted(c.Asm.Constraints)
	default:
		p.str(constantWords[c.Kind])
	}
}

func (p *printer) integer(c *ir.Const) {
	switch n, ok := ir.IntValue(c); {
	case c.Typ == ir.I1:
		p.buf = strconv.AppendBool(p.buf, n != 0)
	case ok:
		p.buf = strconv.AppendInt(p.buf, n, 10)
	default:
		p.buf = c.Signed().Append(p.buf, 10)
	}
}

func (p *printer) aggregate(c *ir.Const) {
	switch t := c.Typ; {
	case t.Kind == ir.ArrayKind:
		p.enclosed("[", c.Elems, "]")
	case t.IsVector():
		p.enclosed("<", c.Elems, ">")
	case len(c.Elems) == 0:
		p.str(pick(t.Packed, "<{}>", "{}"))
	case t.Packed:
		p.enclosed("<{ ", c.Elems, " }>")
	default:
		p.enclosed("{ ", c.Elems, " }")
	}
}

func (p *printer) constantExpr(in *ir.Instr) {
	p.opcode(in)
	extra := in.More()
	if extra.InRange != "" {
		p.str(" inrange(" + extra.InRange + ")")
	}
	p.str(" (")
	if in.Op == ir.OpGEP {
		p.typ(in.Elem)
		p.str(", ")
	}
	for i, v := range in.Operands() {
		p.comma(i)
		if i > 0 && i == extra.InRangeOperand {
			p.str("inrange ")
		}
		p.typed(v)
	}
	p.indices(extra.Indices)
	if in.Op.Info().Form == ir.FormCast {
		p.str(" to ")
		p.typ(in.Type())
	}
	p.char(')')
}

func (p *printer) indices(indices []uint64) {
	for _, i := range indices {
		p.str(", ")
		p.uint(i)
	}
}

func (p *printer) metaName(name string) {
	const hex = "0123456789ABCDEF"
	p.char('!')
	for i := range len(name) {
		if c := name[i]; nameBytes[c] && (i > 0 || !isDigit(c)) {
			p.char(c)
		} else {
			p.buf = append(p.buf, '\\', hex[c>>4], hex[c&15])
		}
	}
}

func (p *printer) attachments(separator string, list ir.Attachments) {
	for _, a := range list {
		if a.Node.Kind != Undefined {
			p.str(separator)
			p.metaName(a.Kind)
			p.char(' ')
			p.nodeRef(a.Node)
		}
	}
}

func (p *printer) nodeRef(n *ir.Node) {
	switch {
	case n == nil:
		p.str("null")
	case n.ID == ir.Inline:
		p.nodeContents(n)
	default:
		p.char('!')
		p.int(n.ID)
	}
}

func (p *printer) nodeDefinition(n *ir.Node) {
	if n.ID != ir.Inline {
		p.nodeRef(n)
		p.str(pick(n.Distinct, " = distinct ", " = "))
	}
	p.nodeContents(n)
}

func (p *printer) nodeContents(n *ir.Node) {
	p.char('!')
	if n.Kind == "" || n.Kind == Undefined {
		p.tuple(n)
		return
	}
	p.str(n.Kind)
	p.char('(')
	for i, field := range n.Fields {
		p.comma(i)
		if field.Name != "" {
			p.str(field.Name)
			p.str(": ")
		}
		if s, ok := field.Value.(ir.MDString); ok && !holdsMetadataString(n.Kind, field.Name) {
			p.quoted(string(s))
		} else if list, ok := field.Value.(*ir.Node); ok && field.Name == "operands" && list.ID == ir.Inline {
			p.tuple(list)
		} else {
			p.metadata(field.Value)
		}
	}
	p.char(')')
}

func (p *printer) tuple(n *ir.Node) {
	p.char('{')
	for i, field := range n.Fields {
		p.comma(i)
		p.metadata(field.Value)
	}
	p.char('}')
}

func (p *printer) metadata(m ir.Metadata) {
	switch m := m.(type) {
	case nil:
		p.str("null")
	case *ir.Node:
		p.nodeRef(m)
	case ir.MDWord:
		p.str(string(m))
	case ir.MDString:
		p.char('!')
		p.quoted(string(m))
	case ir.MDValue:
		p.typed(m.Value)
	case ir.MDOperand:
		if p.record == nil { // a DIArgList, shown apart from its record
			p.str("operand ")
			p.int(int(m))
		} else {
			p.typed(p.record.Operand(int(m)))
		}
	}
}
