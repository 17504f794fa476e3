package instcombine

import (
	"errors"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
)

// This file reads rules. docs/instcombine.md gives the syntax.

// Limits on what a user may hand in, so that proving it ends soon.
const (
	mostRules  = 1000
	mostTokens = 200
)

var (
	ruleName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*([\w.-]+)\s*:`) })
	choices  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^{}]*\}`) })
	lexeme   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`=>|u>>|u[<>]=?|<<|>>|[<>=!]=|&&|\|\||%?[\w.]+|\S`)
	})
)

// parseRules reads a text with one rule on each line.
func parseRules(src *diag.Source) ([]*rule, error) {
	var rules []*rule
	offset := 0
	for line := range strings.Lines(src.Text) {
		some, err := parseLine(src.At(offset), line)
		if located, ok := errors.AsType[*diag.Error](err); ok {
			code, _, _ := strings.Cut(line, ";")
			script.NameLookalikes(located, code)
		}
		if err != nil {
			return nil, err
		}
		rules = append(rules, some...)
		if len(rules) > mostRules {
			return nil, diag.Errorf(src.At(offset), "there are more than %d rules", mostRules)
		}
		offset += len(line)
	}
	return rules, nil
}

// parseLine reads one line. With braces, as in "{add,sub} x, 0 => x", it is a rule for each choice.
func parseLine(start diag.Pos, line string) ([]*rule, error) {
	line, reason, _ := strings.Cut(line, ";")
	trimmed := strings.TrimSpace(line)
	if trimmed == "" || strings.HasPrefix(trimmed, "```") { // a fence comes with a paste from Markdown
		return nil, nil
	}
	if strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, "//") {
		return nil, diag.Errorf(start, "this is not a rule").WithHint("a comment begins with a semicolon")
	}
	name := ""
	if found := ruleName().FindStringSubmatch(line); found != nil {
		name = found[1]
		line = line[len(found[0]):]
		start.Offset += len(found[0])
	}
	count := strings.Count(choices().FindString(line), ",") + 1
	for _, at := range choices().FindAllStringIndex(line, -1) {
		if strings.Count(line[at[0]:at[1]], ",")+1 != count {
			return nil, diag.Errorf(start.Source.At(start.Offset+at[0]), "these braces need %d choices, as the first ones have", count)
		}
	}
	var rules []*rule
	for i := range min(count, mostRules+1) {
		// Blanks take the place of the other choices, so that every word keeps its column.
		chosen := choices().ReplaceAllStringFunc(line, func(group string) string {
			parts := strings.Split(group[1:len(group)-1], ",")
			before := 1 + len(strings.Join(parts[:i], "")) + i
			return strings.Repeat(" ", before) + parts[i] + strings.Repeat(" ", len(group)-before-len(parts[i]))
		})
		r, err := parseRule(start, chosen)
		if err != nil {
			return nil, err
		}
		r.name = name
		r.reason = strings.TrimSpace(reason)
		r.text = strings.NewReplacer("( ", "(", " )", ")", " ,", ",").Replace(strings.Join(strings.Fields(chosen), " "))
		rules = append(rules, r)
	}
	return rules, nil
}

type token struct {
	text string
	pos  diag.Pos
}

// A parser reads one rule by recursive descent. After an error it sees no more tokens, so every loop ends.
type parser struct {
	tokens []token // the last is empty, and stands for the end
	err    error
}

func parseRule(start diag.Pos, text string) (*rule, error) {
	p := &parser{}
	for _, at := range lexeme().FindAllStringIndex(text, mostTokens+1) {
		p.tokens = append(p.tokens, token{text[at[0]:at[1]], start.Source.At(start.Offset + at[0])})
	}
	if len(p.tokens) > mostTokens {
		return nil, diag.Errorf(start, "this rule has more than %d words and signs", mostTokens)
	}
	p.tokens = append(p.tokens, token{pos: start.Source.At(start.Offset + len(strings.TrimRightFunc(text, unicode.IsSpace)))})

	r := &rule{pos: p.tokens[0].pos}
	r.pattern = p.infix(0)
	p.expect("=>")
	r.replacement = p.infix(0)
	if p.accept("if") {
		r.condition = p.infix(0)
	}
	if p.peek() != "" {
		p.fail("the rule should end before %s", p.peek())
	}
	if p.err != nil {
		return nil, p.err
	}
	return r, r.check()
}

func (p *parser) peek() string { return p.tokens[0].text }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(text string) bool {
	if !strings.EqualFold(p.peek(), text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail("%s is missing here", text)
	}
}

func (p *parser) fail(format string, args ...any) {
	p.failWith(diag.Errorf(p.tokens[0].pos, format, args...).WithHint("a rule looks like this: mul x, C => shl x, log2(C) if power_of_two(C)"))
}

func (p *parser) failWith(err error) {
	if p.err == nil {
		p.err = err
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

// An operator is a sign that stands for an operation. They bind as in Go.
type operator struct {
	precedence int
	op         ir.Opcode
	pred       ir.Predicate
}

var operators = map[string]operator{
	"||": {1, ir.OpOr, 0}, "&&": {2, ir.OpAnd, 0},
	"==": {3, ir.OpICmp, ir.IntEQ}, "!=": {3, ir.OpICmp, ir.IntNE},
	"<": {3, ir.OpICmp, ir.IntSLT}, "<=": {3, ir.OpICmp, ir.IntSLE}, ">": {3, ir.OpICmp, ir.IntSGT}, ">=": {3, ir.OpICmp, ir.IntSGE},
	"u<": {3, ir.OpICmp, ir.IntULT}, "u<=": {3, ir.OpICmp, ir.IntULE}, "u>": {3, ir.OpICmp, ir.IntUGT}, "u>=": {3, ir.OpICmp, ir.IntUGE},
	"+": {4, ir.OpAdd, 0}, "-": {4, ir.OpSub, 0}, "|": {4, ir.OpOr, 0}, "^": {4, ir.OpXor, 0},
	"*": {5, ir.OpMul, 0}, "&": {5, ir.OpAnd, 0}, "<<": {5, ir.OpShl, 0}, ">>": {5, ir.OpAShr, 0}, "u>>": {5, ir.OpLShr, 0},
}

// infix reads an expression whose operators all bind more tightly than the given precedence.
func (p *parser) infix(above int) *expr {
	left := p.unary()
	for operators[p.peek()].precedence > above {
		sign := p.next()
		o := operators[sign.text]
		left = apply(sign.pos, o.op, left, p.infix(o.precedence))
		left.pred = o.pred
	}
	return left
}

func apply(pos diag.Pos, op ir.Opcode, args ...*expr) *expr {
	return &expr{kind: operation, pos: pos, op: op, args: args, typ: &typeVar{}}
}

func call(pos diag.Pos, name string, args ...*expr) *expr {
	e := apply(pos, ir.OpCall, args...)
	e.name = name
	return e
}

func leaf(pos diag.Pos, kind exprKind) *expr { return &expr{kind: kind, pos: pos, typ: &typeVar{}} }

func number(pos diag.Pos, n int64) *expr {
	e := leaf(pos, literal)
	e.number = big.NewInt(n)
	return e
}

// widthNamed returns the width of a type such as i32, or 0 for any other word.
func widthNamed(word string) int {
	digits, ok := strings.CutPrefix(strings.ToLower(word), "i")
	width, err := strconv.ParseUint(digits, 10, 8)
	if !ok || err != nil {
		return 0
	}
	return int(width)
}

func (p *parser) unary() *expr {
	pos := p.tokens[0].pos
	switch {
	case widthNamed(p.peek()) > 0:
		width := widthNamed(p.next().text)
		e := p.unary()
		e.typ.fixed = width
		return e
	case p.accept("("):
		e := p.infix(0)
		p.expect(")")
		return e
	case p.accept("~"), p.accept("!"):
		return apply(pos, ir.OpXor, p.unary(), number(pos, -1))
	case p.accept("-"):
		e := p.unary()
		if e.kind == literal {
			e.number.Neg(e.number)
			return e
		}
		return apply(pos, ir.OpSub, number(pos, 0), e)
	}
	if _, isOperation := arities()[strings.ToLower(p.peek())]; isOperation {
		return p.operation()
	}
	return p.leaf()
}

func (p *parser) leaf() *expr {
	word := p.peek()
	e := leaf(p.tokens[0].pos, literal)
	n, isNumber := new(big.Int).SetString(word, 0)
	switch {
	case isNumber:
		e.number = n
	case strings.EqualFold(word, "true"):
		e.number = big.NewInt(-1)
		e.typ.fixed = 1
	case strings.EqualFold(word, "false"):
		e.number = new(big.Int)
		e.typ.fixed = 1
	case word == "MIN":
		e.kind = least
	case word == "MAX":
		e.kind = greatest
	case word == "" || word == "if" || word == "%" || word[0] != '%' && !unicode.IsLetter(rune(word[0])):
		p.fail("a value is missing here")
	case word == "undef" || word == "poison":
		p.fail("a rule cannot mention %s", word)
	case p.startsOperand(p.tokens[1].text):
		p.failWith(diag.Errorf(e.pos, "a rule has no operation named %s", word).
			WithHint("rules are about integers; see docs/instcombine.md").Suggest("", word, maps.Keys(arities())))
	case word[0] == 'C':
		e.kind = constant
		e.name = word
	default:
		e.kind = variable
		e.name = strings.TrimPrefix(word, "%")
	}
	p.next()
	return e
}

// startsOperand reports whether a word can only be the start of an operand.
func (p *parser) startsOperand(word string) bool {
	_, isOperator := operators[word]
	return !isOperator && !slices.Contains([]string{"", ",", ")", "=>", "=", "if", "to"}, strings.ToLower(word))
}

// intrinsics are those that a rule may name, with how many integers each takes.
var intrinsics = map[string]int{"smin": 2, "smax": 2, "umin": 2, "umax": 2, "fshl": 3, "fshr": 3, "ctpop": 1, "abs": 1, "cttz": 1, "ctlz": 1}

// arities says how many operands each operation has.
var arities = sync.OnceValue(func() map[string]int {
	all := map[string]int{"trunc": 1, "zext": 1, "sext": 1, "icmp": 2, "select": 3, "width": 1, "log2": 1, "power_of_two": 1}
	for op := ir.OpAdd; op <= ir.OpXor; op++ {
		all[op.String()] = 2
	}
	maps.Copy(all, intrinsics)
	return all
})

// operation reads "add nsw x, y", or the same as a call: "smax(x, y)".
func (p *parser) operation() *expr {
	word := p.next()
	name := strings.ToLower(word.text)
	e := apply(word.pos, ir.OpcodeByName(name))
	p.flags(e)
	if e.op == ir.OpICmp {
		pred, ok := ir.PredicateByName(ir.OpICmp, strings.ToLower(p.peek()))
		if !ok {
			p.fail("icmp needs a predicate here, such as eq or slt")
		}
		e.pred = pred
		p.next()
	}
	e.args = p.operands(arities()[name], word)
	if e.op.Info().Form == ir.FormCast && p.accept("to") {
		if widthNamed(p.peek()) == 0 {
			p.fail("an integer type is missing here")
		}
		e.typ.fixed = widthNamed(p.next().text)
	}
	switch {
	case name == "width":
		e.kind = widthOf
	case name == "log2":
		return call(e.pos, "cttz", e.args...)
	case name == "power_of_two":
		e = apply(e.pos, ir.OpICmp, call(e.pos, "ctpop", e.args...), number(e.pos, 1))
		e.pred = ir.IntEQ
	case intrinsics[name] > 0:
		return call(e.pos, name, e.args...)
	}
	return e
}

func (p *parser) flags(e *expr) {
	for {
		i := slices.IndexFunc(ir.FlagWords, func(f ir.FlagWord) bool { return strings.EqualFold(f.Word, p.peek()) })
		if i < 0 {
			return
		}
		flag := ir.FlagWords[i].Flag
		if !(e.op.Info().Flags & ir.PoisonFlags &^ ir.FlagFast).Has(flag) {
			p.fail("this operation cannot be %s", p.peek())
		}
		e.flags |= flag
		p.next()
	}
}

func (p *parser) operands(count int, after token) []*expr {
	if count == 1 {
		return []*expr{p.unary()}
	}
	// A bracket that touches the name opens a call. After a blank, it opens the first operand.
	asCall := p.peek() == "(" && p.tokens[0].pos.Offset == after.pos.Offset+len(after.text)
	if asCall {
		p.next()
	}
	args := []*expr{p.infix(0)}
	for len(args) < count {
		p.expect(",")
		args = append(args, p.infix(0))
	}
	if asCall {
		p.expect(")")
	}
	return args
}
