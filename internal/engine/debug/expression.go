package debug

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/base/diag"
)

// An Expression is a value to print or a condition to test, written as in C. Its names are
// variables of the source, SSA values such as %x, and globals such as @g, which stand for their contents.
// A heap block's name, such as heap#3, is a pointer to it.
type Expression struct {
	Text string
	root *node
}

// A node is a token with its operands: none for a name or a number, one or two for an operator.
// The right operand of "." is the member's name, and a->b is (*a).b. A cast has the token "(",
// and the right operand of "?" is a ":" with the two choices.
type node struct {
	token       string
	left, right *node
	typeName    string // of a cast or a sizeof
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:heap#\d+|[%@](?:[\w.$]+|"[^"]*")|0[xX][[:xdigit:]]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|'(?:\\.|[^'])'|` +
		namePattern + `|->|<<|>>|[=!<>]=|&&|\|\||[-+*/%<>!&|^~?:.()\[\]])`)
})

const namePattern = `[\pL_][\pL\w]*(?:::[\pL_][\pL\w]*)*`

// typePattern matches words and then stars in parentheses, and the first character after them.
var typePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\(\s*(` + namePattern + `(?:\s+` + namePattern + `)*[\s*]*)\)\s*(.?.?)`)
})

// binaryLevels has the operators from the loosest to the tightest.
var binaryLevels = [][]string{{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}}

// maxExpression bounds an expression's length, and so its nesting.
const maxExpression = 1000

type parser struct {
	text   string
	start  diag.Pos
	offset int    // of token
	token  string // "" at the end
	err    *diag.Error
}

// Parse reads an expression whose text begins at a position.
func Parse(text string, start diag.Pos) (*Expression, error) {
	if len(text) > maxExpression {
		return nil, diag.Errorf(start, "an expression may have at most %d characters", maxExpression)
	}
	p := &parser{text: text, start: start}
	p.take()
	root := p.conditional()
	if p.token != "" {
		p.fail("an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Expression{text, root}, nil
}

func (p *parser) fail(expected string) {
	if p.err == nil {
		p.err = diag.Errorf(diag.Pos{Source: p.start.Source, Offset: p.start.Offset + p.offset}, "expected %s here", expected).
			WithHint("an expression is as in C: `%%i + 1`, `p->next->value`, `a[2] > 0 && n == 3`")
	}
	p.token = ""
}

// take returns the token, and moves to the next.
func (p *parser) take() string {
	taken := p.token
	if p.err != nil {
		return taken
	}
	rest := strings.TrimLeft(p.text[p.offset+len(taken):], " \t")
	p.offset = len(p.text) - len(rest)
	p.token = tokenPattern().FindString(rest)
	if p.token == "" && rest != "" {
		p.fail("a name, a number or an operator")
	}
	return taken
}

func (p *parser) expect(token string) {
	if p.token != token {
		p.fail(token)
	}
	p.take()
}

func (p *parser) conditional() *node {
	n := p.binary(0)
	if p.token != "?" {
		return n
	}
	p.take()
	chosen := p.conditional()
	p.expect(":")
	return &node{token: "?", left: n, right: &node{token: ":", left: chosen, right: p.conditional()}}
}

// typeAhead returns the words in parentheses at the token, if they may be a type, and whether they
// must be: `(x) - 1` is a subtraction, but `(x) y` and `(x *)` are nothing else.
func (p *parser) typeAhead() (name string, certain bool) {
	m := typePattern().FindStringSubmatch(p.text[p.offset:])
	if m == nil || p.token != "(" {
		return "", false
	}
	name = strings.Join(strings.Fields(m[1]), " ")
	next := tokenPattern().FindString(m[2])
	return name, strings.ContainsAny(name, " *") || basicType(name) != nil || next == "(" || isWord(next)
}

func (p *parser) skipType() {
	for p.token != "" && p.take() != ")" {
	}
}

func (p *parser) binary(level int) *node {
	if level == len(binaryLevels) {
		return p.unary()
	}
	n := p.binary(level + 1)
	for slices.Contains(binaryLevels[level], p.token) {
		n = &node{token: p.take(), left: n, right: p.binary(level + 1)}
	}
	return n
}

func (p *parser) unary() *node {
	var n *node
	switch p.token {
	case "*", "&", "-", "!", "~":
		return &node{token: p.take(), left: p.unary()}
	case "sizeof":
		n = &node{token: p.take()}
		var certain bool
		n.typeName, certain = p.typeAhead()
		if certain {
			p.skipType()
		} else {
			n.left = p.unary()
		}
		return n
	case "(":
		if name, certain := p.typeAhead(); certain {
			p.skipType()
			return &node{token: "(", typeName: name, left: p.unary()}
		}
		p.take()
		n = p.conditional()
		p.expect(")")
	default:
		n = p.word()
	}
	for {
		switch p.token {
		case "->":
			p.take()
			n = &node{token: ".", left: &node{token: "*", left: n}, right: p.word()}
		case ".":
			n = &node{token: p.take(), left: n, right: p.word()}
		case "[":
			n = &node{token: p.take(), left: n, right: p.conditional()}
			p.expect("]")
		default:
			// In i%2 the sign is an operator, and does not start a name.
			if strings.HasPrefix(p.token, "%") && p.text[p.offset-1] != ' ' {
				p.token = "%"
			}
			return n
		}
	}
}

func isWord(token string) bool {
	return token != "" && token != "%" && !strings.ContainsAny(token[:1], "-+*/<>=!&|^~?:.()[]")
}

func (p *parser) word() *node {
	if !isWord(p.token) {
		p.fail("a name or a number")
	}
	return &node{token: p.take()}
}

// Names returns the names in the expression, other than those of members.
func (e *Expression) Names() (names []string) {
	var walk func(n *node)
	walk = func(n *node) {
		switch {
		case n == nil:
		case n.left == nil:
			if _, isNumber := literal(n.token); !isNumber && isWord(n.token) && n.token != "sizeof" {
				names = append(names, n.token)
			}
		default:
			walk(n.left)
			if n.token != "." {
				walk(n.right)
			}
		}
	}
	walk(e.root)
	return names
}
