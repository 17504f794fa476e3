package debug

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/diag"
)

// An Expression is a value to print or a condition to test, written as in C. Its names are
// variables of the source, SSA values such as %x, and globals such as @g, which stand for their contents.
type Expression struct {
	Text string
	root *node
}

// A node is a token with its operands: none for a name or a number, one or two for an operator.
// The right operand of "." is the member's name, and a->b is (*a).b.
type node struct {
	token       string
	left, right *node
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[%@](?:[\w.$]+|"[^"]*")|0[xX][[:xdigit:]]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|'(?:\\.|[^'])'|[\pL_][\pL\w]*|->|[=!<>]=|&&|\|\||[-+*/%<>!&.()\[\]])`)
})

// binaryLevels has the operators from the loosest to the tightest.
var binaryLevels = [][]string{{"||"}, {"&&"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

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
	root := p.binary(0)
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
	p.offset, p.token = len(p.text)-len(rest), tokenPattern().FindString(rest)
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

func (p *parser) binary(level int) *node {
	if level == len(binaryLevels) {
		return p.unary()
	}
	n := p.binary(level + 1)
	for slices.Contains(binaryLevels[level], p.token) {
		n = &node{p.take(), n, p.binary(level + 1)}
	}
	return n
}

func (p *parser) unary() *node {
	var n *node
	switch p.token {
	case "*", "&", "-", "!":
		return &node{token: p.take(), left: p.unary()}
	case "(":
		p.take()
		n = p.binary(0)
		p.expect(")")
	default:
		n = p.word()
	}
	for {
		switch p.token {
		case "->":
			p.take()
			n = &node{".", &node{token: "*", left: n}, p.word()}
		case ".":
			n = &node{p.take(), n, p.word()}
		case "[":
			n = &node{p.take(), n, p.binary(0)}
			p.expect("]")
		default:
			return n
		}
	}
}

func (p *parser) word() *node {
	if p.token == "" || p.token == "%" || strings.ContainsAny(p.token[:1], "-+*/<>=!&|.()[]") {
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
			if _, isNumber := literal(n.token); !isNumber {
				names = append(names, n.token)
			}
		default:
			if walk(n.left); n.token != "." {
				walk(n.right)
			}
		}
	}
	walk(e.root)
	return names
}
