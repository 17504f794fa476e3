package asm

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// value reads an operand of a known type.
func (p *parser) value(t *ir.Type) ir.Value {
	switch {
	case t == ir.MetadataType:
		return &ir.MetaValue{Metadata: p.metadata()}
	case p.tok.kind == tLocal:
		v := p.local(p.tok, t)
		p.next()
		return v
	}
	return p.constant(t)
}

func (p *parser) typedValue() ir.Value { return p.value(p.valueType()) }

func (p *parser) typedConstant() ir.Value { return p.constant(p.valueType()) }

func (p *parser) constant(t *ir.Type) ir.Value {
	tok := p.tok
	var v ir.Value
	switch {
	case t == ir.Label || t == ir.MetadataType || t == ir.Void || t.Kind == ir.FuncKind:
		panic(p.notAValue(t))
	case tok.kind == tInt:
		v = p.integer(t)
	case tok.kind == tFloat:
		v = p.float(t)
	case tok.kind == tGlobal:
		v = p.symbol(tok, t, nil)
	case tok.kind == tWord || tok.kind == '[' || tok.kind == '{' || tok.kind == '<':
		p.nest("constants")
		if tok.kind == tWord {
			v = p.wordConstant(t)
		} else {
			v = p.aggregate(t)
		}
		p.depth--
		if v.Type() != t {
			panic(p.errorFrom(tok.start, "this constant has type %s, but %s is wanted here", typeName(v.Type()), typeName(t)))
		}
		return v
	default:
		panic(p.notAValue(t))
	}
	p.next()
	return v
}

func (p *parser) notAValue(t *ir.Type) *diag.Error {
	tok := p.tok
	if t == ir.Label {
		e := p.expected("a block, such as %entry")
		if tok.kind == tWord || tok.kind == tInt {
			e.Hint = fmt.Sprintf("where a block is used, its name starts with %%: %%%s", p.spelling(tok))
		}
		return e
	}
	e := p.expected("a value of type " + typeName(t))
	switch {
	case tok.kind == tLocal:
		e = p.errorAt(tok, "%s is not a constant, and only a constant can stand here", p.spelling(tok))
		if p.body != nil || p.locals != nil {
			e.Hint = "compute the value with an instruction of its own"
		}
	case tok.kind == tString:
		e.Hint = `a string is an array in a global: @s = constant [3 x i8] c"hi\00"`
	case tok.kind == tWord && ir.TypeByKeyword(tok.text) != nil && !tok.newline:
		e.Hint = "the type is not repeated here"
	case tok.kind == tWord && !tok.newline:
		_ = e.WithHint("the name of a value starts with %% or @").
			Suggest("", tok.text, slices.Values([]string{"true", "false", "null", "undef", "poison", "zeroinitializer"}))
	}
	return e
}

// integer converts the current token. As in LLVM, a number that is too large wraps around.
func (p *parser) integer(t *ir.Type) *ir.Const {
	text := p.tok.text
	if !t.IsInt() {
		e := p.errorAt(p.tok, "%s is an integer, but %s is wanted here", p.spelling(p.tok), typeName(t))
		switch {
		case t.IsFloat() && strings.HasPrefix(p.text[p.tok.end:], "e"):
			e.Hint = "in IR an exponent needs a decimal point before it, as in 1.0e5"
		case t.IsFloat():
			e.Hint = fmt.Sprintf("write %s.0", p.spelling(p.tok))
		case t.IsPtr() && text == "0":
			e.Hint = "the null pointer is written null"
		case text == "0":
			e.Hint = "write zeroinitializer"
		}
		panic(e)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return p.intConst(t, n)
	}
	return ir.NewBigInt(t, p.bigInt(text, 10))
}

func (p *parser) bigInt(digits string, base int) *big.Int {
	if len(digits) > MaxDigits {
		panic(p.errorAt(p.tok, "this number has more than %d digits, which is irlab's limit", MaxDigits))
	}
	n, _ := new(big.Int).SetString(digits, base)
	return n
}

func isHexInt(word string) bool {
	return len(word) > 3 && (word[:3] == "u0x" || word[:3] == "s0x") && strings.Trim(word[3:], "0123456789abcdefABCDEF") == ""
}

// wordConstant reads a constant that starts with a keyword. The caller checks its type.
func (p *parser) wordConstant(t *ir.Type) ir.Value {
	tok := p.tok
	var c *ir.Const
	switch word := tok.text; word {
	case "true":
		c = p.intConst(ir.I1, 1)
	case "false":
		c = p.intConst(ir.I1, 0)
	case "null":
		c = ir.Zero(t)
		if !t.IsPtr() {
			panic(p.errorAt(tok, "null is a pointer, but %s is wanted here", typeName(t)).WithHint("write %s", Operand(c)))
		}
	case "none":
		c = ir.Zero(ir.Token)
	case "zeroinitializer":
		c = ir.Zero(t)
	case "undef":
		c = ir.Undef(t)
	case "poison":
		c = ir.Poison(t)
	case "c":
		return p.stringConstant(t)
	case "splat":
		return p.splat(t)
	case "blockaddress":
		return p.blockAddress(t)
	case "dso_local_equivalent", "no_cfi", "ptrauth":
		return p.wrapped(t)
	default:
		if op := ir.OpcodeByName(word); op != ir.OpInvalid && (!tok.newline || p.body == nil) {
			return p.constantExpr(op)
		}
		if !isHexInt(word) || !t.IsInt() {
			panic(p.notAValue(t))
		}
		n := p.bigInt(word[3:], 16)
		if word[0] == 's' && n.Sign() != 0 { // LLVM takes the highest bit that is set for the sign
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
		}
		c = ir.NewBigInt(t, n)
	}
	p.next()
	return c
}

func (p *parser) stringConstant(t *ir.Type) *ir.Const {
	start := p.tok.start
	p.next()
	text := p.string()
	if t.Kind != ir.ArrayKind || t.Elem != ir.I8 || t.Len != uint64(len(text)) {
		e := p.errorFrom(start, "this string has %d bytes, so its type is [%[1]d x i8], not %s", len(text), typeName(t))
		if strings.Contains(text, `\n`) || strings.HasSuffix(text, `\0`) {
			e.Hint = `an escape is two hexadecimal digits: \0A for a newline, \00 for the final zero`
		}
		panic(e)
	}
	return &ir.Const{Kind: ir.ConstString, Typ: t, Text: text}
}

func (p *parser) splat(t *ir.Type) *ir.Const {
	start := p.tok.start
	p.next()
	p.expect('(')
	lane := p.typedConstant()
	p.expect(')')
	if !t.IsVector() || t.Elem != lane.Type() {
		panic(p.errorFrom(start, "this is a vector of %s, but %s is wanted here", typeName(lane.Type()), typeName(t)))
	}
	return &ir.Const{Kind: ir.ConstSplat, Typ: t, Elems: []ir.Value{lane}}
}

func (p *parser) blockAddress(t *ir.Type) *ir.Const {
	p.next()
	p.expect('(')
	f := p.symbol(p.take(tGlobal, "a function"), t, nil)
	p.expect(',')
	block := p.take(tLocal, "a block")
	p.expect(')')
	c := &ir.Const{Kind: ir.ConstBlockAddress, Typ: t, Elems: []ir.Value{f, ir.NewBlock(block.text)}}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addresses = append(p.addresses, blockAddress{c, block})
	return c
}

func (p *parser) wrapped(t *ir.Type) *ir.Const {
	c := &ir.Const{Kind: ir.ConstWrapped, Typ: t, Text: p.tok.text}
	p.next()
	if c.Text != "ptrauth" {
		c.Elems = []ir.Value{p.symbol(p.take(tGlobal, "a function"), t, nil)}
		return c
	}
	p.expect('(')
	c.Elems = []ir.Value{p.typedConstant()}
	for c.Typ = c.Elems[0].Type(); p.more(1, ')'); {
		c.Elems = append(c.Elems, p.typedConstant())
	}
	return c
}

func (p *parser) aggregate(t *ir.Type) *ir.Const {
	start := p.tok.start
	closer, fits := kind('>'), t.IsVector() && !t.Scalable
	packed := p.tok.kind == '<' && p.peek().kind == '{'
	switch {
	case p.tok.kind == '[':
		closer, fits = ']', t.Kind == ir.ArrayKind
	case p.tok.kind == '{' || packed:
		closer = '}'
		fits = t.Kind == ir.StructKind && t.Packed == packed && !t.Opaque
	}
	if !fits {
		panic(p.expected("a value of type " + typeName(t)).WithHint("an array is [...], a struct {...}, a packed struct <{...}> and a vector <...>"))
	}
	p.next()
	if packed {
		p.next()
	}
	mark := p.values.mark()
	for i := 0; p.more(i, closer); i++ {
		at := p.tok.start
		member := p.valueType()
		if want := t.Member(uint64(i)); want != nil && want != member {
			panic(p.errorFrom(at, "member %d of %s has type %s, not %s", i, typeName(t), typeName(want), typeName(member)))
		}
		p.values.push(p.constant(member))
	}
	if packed {
		p.expect('>')
	}
	members := p.values.pop(mark)
	if uint64(len(members)) != t.Count() {
		panic(p.errorFrom(start, "%s has %d members, but this constant has %d", typeName(t), t.Count(), len(members)))
	}
	return &ir.Const{Kind: ir.ConstAggregate, Typ: t, Elems: members}
}

// constantOperands counts the operands of the constant expressions that have a form of their own.
var constantOperands = [ir.NumOpcodes]int{
	ir.OpFNeg: 1, ir.OpSelect: 3, ir.OpExtractElement: 2, ir.OpInsertElement: 3, ir.OpShuffleVector: 3,
	ir.OpExtractValue: 1, ir.OpInsertValue: 2,
}

func (p *parser) constantExpr(op ir.Opcode) ir.Value {
	first := p.tok
	info := op.Info()
	p.next()
	props := ir.Props{Flags: p.flags(op)}
	if info.Form == ir.FormCompare {
		props.Pred = p.predicate(op)
	}
	var extra ir.Extra
	if op == ir.OpGEP && p.acceptWord("inrange") {
		extra.InRange = p.parenthesized()
	}
	if p.tok.kind != '(' {
		panic(p.errorAt(first, "an instruction cannot be the operand of another").
			WithHint("put it on a line of its own, with a name, and use the name here"))
	}
	p.next()
	var in *ir.Instr
	switch {
	case op == ir.OpGEP:
		in = p.constantGEP(&props, &extra, first.start)
	case info.Form == ir.FormCast:
		v := p.typedConstant()
		p.expectWord("to")
		in = p.newInstr(op, p.valueType(), v)
		p.expect(')')
		if op == ir.OpBitCast && v.Type() == in.Type() {
			return v
		}
	case info.Form == ir.FormBinary || info.Form == ir.FormCompare:
		in = p.constantOperation(op, 2, &extra, first)
	case constantOperands[op] > 0:
		in = p.constantOperation(op, constantOperands[op], &extra, first)
	default:
		panic(p.errorAt(first, "%s cannot be a constant expression", op))
	}
	in.Props = props
	if extra.InRange != "" || extra.InRangeOperand != 0 || extra.Indices != nil {
		in.Extra = new(extra)
	}
	in.Origin = p.pos(first)
	p.obsolete = p.obsolete || p.isObsolete(op)
	return &ir.Const{Kind: ir.ConstExpr, Typ: in.Type(), Expr: in}
}

func (p *parser) constantOperation(op ir.Opcode, count int, extra *ir.Extra, first token) *ir.Instr {
	operands := make([]ir.Value, count)
	for i := range operands {
		if i > 0 {
			p.expect(',')
		}
		operands[i] = p.typedConstant()
	}
	if op == ir.OpExtractValue || op == ir.OpInsertValue {
		extra.Indices = p.indices()
	}
	p.expect(')')
	return p.newInstr(op, p.resultOf(op, operands, extra.Indices, first.start), operands...)
}

func (p *parser) constantGEP(props *ir.Props, extra *ir.Extra, start int) *ir.Instr {
	props.Elem = p.elementType("getelementptr")
	operands := []ir.Value{p.constant(p.valueType())}
	for p.more(1, ')') {
		if p.acceptWord("inrange") {
			extra.InRangeOperand = len(operands)
		}
		operands = append(operands, p.typedConstant())
	}
	t := p.gepType(operands, start)
	if extra.InRangeOperand != 0 && p.typedPtr {
		extra.InRange = p.upgradeInRange(props.Elem, operands, extra.InRangeOperand)
		extra.InRangeOperand = 0
	}
	return p.newInstr(ir.OpGEP, t, operands...)
}
