package asm

import (
	"strings"

	"irlab/internal/ir"
)

// nodeDefinition reads "!3 = ...".
func (p *parser) nodeDefinition() {
	n := p.nodes.get(p.tok.number)
	p.next()
	p.next()
	contents := ir.Node{ID: n.ID, Distinct: p.acceptWord("distinct")}
	p.nodeContents(&contents)
	if p.base != nil {
		p.scope.Journal().Apply(ir.SetNode{Node: n, Contents: contents})
	} else {
		*n = contents
	}
}

func (p *parser) attachment() ir.Attachment {
	kind := p.tok.text
	p.next()
	return ir.Attachment{Kind: kind, Node: p.node()}
}

// node reads a reference to a node, or one that is written in place.
func (p *parser) node() *ir.Node {
	if p.tok.kind == tNode {
		n := p.nodeRef(p.tok)
		p.next()
		return n
	}
	n := &ir.Node{ID: ir.Inline}
	p.nest("metadata nodes")
	p.nodeContents(n)
	p.depth--
	return n
}

func (p *parser) nodeContents(n *ir.Node) {
	if p.accept('!') {
		n.Fields = p.tuple()
		return
	}
	name := p.take(tMeta, "a metadata node, such as !0 or !{...}")
	if p.tok.kind != '(' && p.tok.kind != tEOF || !strings.Contains(name.text, "DI") && name.text[0] >= 'a' {
		panic(p.errorAt(name, "expected a metadata node, such as !0 or !{...}, found '%s'", p.spelling(name)))
	}
	p.expect('(')
	n.Kind = name.text
	mark := p.fields.mark()
	for i := 0; p.more(i, ')'); i++ {
		var field ir.Field
		if p.tok.kind == tLabel {
			field.Name = p.tok.text
			p.next()
		}
		field.Value = p.fieldValue(n.Kind, field.Name)
		p.fields.push(field)
	}
	n.Fields = p.fields.pop(mark)
}

func (p *parser) tuple() []ir.Field {
	p.expect('{')
	mark := p.fields.mark()
	for i := 0; p.more(i, '}'); i++ {
		var member ir.Metadata
		if !p.acceptWord("null") {
			member = p.nestedMetadata()
		}
		p.fields.push(ir.Field{Value: member})
	}
	return p.fields.pop(mark)
}

// holdsMetadataString reports whether a field of a specialised node writes a string as !"text".
func holdsMetadataString(kind, field string) bool {
	return field == "" || field == "extraData" || field == "value" && kind == "DITemplateValueParameter"
}

func (p *parser) fieldValue(kind, field string) ir.Metadata {
	start := p.tok.start
	switch p.tok.kind {
	case tNode:
		return p.node()
	case tString:
		return ir.MDString(p.string())
	case '{':
		if field == "operands" {
			p.nest("metadata nodes")
			defer func() { p.depth-- }()
			return &ir.Node{ID: ir.Inline, Fields: p.tuple()}
		}
	case tInt:
		return p.fieldWords()
	case tWord:
		if p.acceptWord("null") {
			return nil
		}
		if p.tok.text[0] < 'a' || ir.TypeByKeyword(p.tok.text) == nil && p.tok.text != "target" {
			return p.fieldWords()
		}
	}
	if kind == "DIArgList" && p.inRecord {
		return p.metadata()
	}
	m := p.nestedMetadata()
	if _, ok := m.(ir.MDString); ok && !holdsMetadataString(kind, field) {
		return ir.MDWord(p.text[start:p.prevEnd])
	}
	return m
}

// fieldWords reads a number or word, or several with bars between.
func (p *parser) fieldWords() ir.Metadata {
	start := p.tok.start
	for p.next(); p.accept('|'); p.next() {
		if p.tok.kind != tWord && p.tok.kind != tInt {
			panic(p.expected("a flag"))
		}
	}
	return p.word(p.text[start:p.prevEnd])
}

// nestedMetadata reads a member of a node, which cannot be a local value.
func (p *parser) nestedMetadata() ir.Metadata {
	switch p.tok.kind {
	case tNode, tMeta:
		return p.node()
	case '!':
		if p.peek().kind != tString {
			return p.node()
		}
		p.next()
		return ir.MDString(p.string())
	case tString:
		panic(p.expected("metadata").WithHint(`a metadata string starts with !, as in !"text"`))
	}
	return ir.MDValue{Value: p.typedConstant()}
}

// metadata reads an argument of a call or of a debug record.
func (p *parser) metadata() ir.Metadata {
	if k := p.tok.kind; k == tNode || k == tMeta || k == '!' {
		return p.nestedMetadata()
	}
	start := p.tok.start
	t := p.valueType()
	if t == ir.MetadataType {
		panic(p.errorFrom(start, "metadata cannot be wrapped in metadata"))
	}
	v := p.value(t)
	if p.inRecord {
		p.recordOperands = append(p.recordOperands, v)
		return ir.MDOperand(len(p.recordOperands) - 1)
	}
	if _, ok := v.(*ir.Placeholder); ok {
		panic(p.errorFrom(start, "a value must be defined before it is passed as metadata"))
	}
	return ir.MDValue{Value: v}
}

// debugRecord reads "#dbg_value(...)" and its like.
func (p *parser) debugRecord() *ir.Instr {
	first := p.tok
	count := recordArgs(first.text)
	if count == 0 {
		panic(p.errorAt(first, "there is no debug record %s", p.spelling(first)).
			WithHint("there are #dbg_value, #dbg_declare, #dbg_declare_value, #dbg_assign and #dbg_label"))
	}
	p.next()
	p.expect('(')
	mark := p.args.mark()
	p.beginRecord()
	for range count {
		p.args.push(p.metadata())
		p.expect(',')
	}
	in := p.endRecord(first.text, mark)
	in.Loc = p.node()
	p.expect(')')
	return in
}

// recordArgs returns how many arguments a kind of record has before its location, or 0.
func recordArgs(kind string) int {
	switch kind {
	case "value", "declare", "declare_value", "addr":
		return 3
	case "assign":
		return 6
	case "label":
		return 1
	}
	return 0
}

func (p *parser) beginRecord() {
	p.inRecord, p.recordOperands = true, p.recordOperands[:0]
}

// endRecord makes a debug instruction of the arguments pushed since a mark.
func (p *parser) endRecord(kind string, mark int) *ir.Instr {
	in := p.newInstr(ir.OpDebug, ir.Void, p.recordOperands...)
	in.Extra = &ir.Extra{Debug: &ir.DebugRecord{Kind: kind, Args: p.args.pop(mark)}}
	p.inRecord = false
	return in
}
