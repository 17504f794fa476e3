package builder

import (
	"regexp"
	"strings"
	"sync"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/verify"
)

// This file has the `if` by which a front end asks about the code that it has built so far.

// questionMethods give true or false.
func questionMethods() map[string]function {
	ofType := func(test func(*ir.Type) bool) function {
		return function{"this", func(c *call) term { return truth(test(c.typ(c.args[0]))) }}
	}
	return map[string]function{
		"isVoidTy":          ofType(func(t *ir.Type) bool { return t == ir.Void }),
		"isFloatTy":         ofType(func(t *ir.Type) bool { return t == ir.Float }),
		"isDoubleTy":        ofType(func(t *ir.Type) bool { return t == ir.Double }),
		"isFloatingPointTy": ofType((*ir.Type).IsFloat),
		"isPointerTy":       ofType((*ir.Type).IsPtr),
		"isVectorTy":        ofType((*ir.Type).IsVector),
		"isIntegerTy": {"this, bits?", func(c *call) term {
			t := c.typ(c.args[0])
			return truth(t.IsInt() && (len(c.args) == 1 || t == c.intOfWidth(c.args[1])))
		}},
		"isDeclaration": {"this", func(c *call) term { return truth(c.functionArg(0).IsDeclaration()) }},
		"empty":         {"this", (*call).isEmpty},
	}
}

func truth(b bool) term {
	text := "false"
	if b {
		text = "true"
	}
	return term{expr: expr{&diag.Source{Text: text}, 0, len(text)}, kind: termLiteral}
}

func (c *call) isEmpty() term {
	if c.args[0].kind == termList {
		return truth(len(c.args[0].items) == 0)
	}
	f, isFunction := c.receiver().(*ir.Func)
	if isFunction {
		return truth(f.IsDeclaration())
	}
	return truth(c.block(c.args[0]).First() == nil)
}

// verdict is the result of verifyFunction or verifyModule, which is true if there are errors. If they
// are to be printed, or nothing looks at the result, the statement fails with them.
func (c *call) verdict(err error) term {
	if err != nil && (c.given(1) || c.depth == 1 && !c.inCondition) {
		refuse(err)
	}
	return truth(err != nil)
}

func (c *call) verifyFunction() term { return c.verdict(verify.CheckFunc(c.functionArg(0))) }

func (c *call) verifyModule() term { return c.verdict(verify.Check(c.module())) }

var guardStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(if|assert)\s*\(`) })

// guard carries out `if (CONDITION) ... else ...` or `assert(CONDITION)`, and reports whether e is one.
func (b *Builder) guard(e expr) bool {
	opening := guardStart().FindString(e.text())
	if opening == "" {
		return false
	}
	condition, rest := e.from(len(opening)-1).leading('(', ')')
	holds := b.condition(condition)
	if strings.HasPrefix(opening, "assert") {
		if !holds {
			refuse(condition.errorf("this assertion does not hold"))
		}
		return true
	}
	then, otherwise := branches(rest)
	if then.text() == "" && !strings.HasPrefix(rest.text(), "{") {
		refuse(e.errorf("this `if` has no statement"))
	}
	b.descend(e)
	if holds {
		b.statements(then)
	} else {
		b.statements(otherwise)
	}
	b.depth--
	return true
}

// leading cuts e, which begins with a bracket, into what is in that pair and what follows it.
func (e expr) leading(opener, closer byte) (inside, rest expr) {
	requireBalance(e)
	for i, c := range e.outer() {
		if c == closer && e.text()[0] == opener {
			return newExpr(e.src, e.start+1, e.start+i), e.from(i + 1)
		}
	}
	refuse(e.errorf("this %c is never closed", opener))
	return e, e
}

var elseWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^else\b`) })

// branches cuts what follows the condition of an `if` into the statements of its two sides.
func branches(e expr) (then, otherwise expr) {
	then, otherwise = e, e.upTo(0)
	if guardStart().MatchString(e.text()) {
		return then, otherwise // an else belongs to the inner if
	}
	text := e.text()
	for i := range e.outer() {
		if i > 0 && !ir.IsNameByte(text[i-1]) && text[i-1] != '%' && text[i] == 'e' && elseWord().MatchString(text[i:]) {
			then, otherwise = e.upTo(i), e.from(i+len("else"))
			break
		}
	}
	return unbraced(then), unbraced(otherwise)
}

func unbraced(e expr) expr {
	head, _, ok := e.bracketed('{', '}')
	if ok && head.text() == "" {
		return expr{e.src, e.start + 1, e.end - 1} // untrimmed, or what follows a semicolon would be cut off as a comment
	}
	return e
}

// condition evaluates tests that are joined by !, && and ||, and comparisons with == and !=.
func (b *Builder) condition(e expr) bool {
	b.descend(e)
	defer func(was bool) {
		b.inCondition = was
		b.depth--
	}(b.inCondition)
	b.inCondition = true
	for _, operator := range []string{"||", "&&", "==", "!="} {
		for i := range e.outer() {
			if strings.HasPrefix(e.text()[i:], operator) {
				return b.join(operator, e.upTo(i), e.from(i+len(operator)))
			}
		}
	}
	head, inside, isBracketed := e.bracketed('(', ')')
	switch {
	case strings.HasPrefix(e.text(), "!"):
		return !b.condition(e.from(1))
	case isBracketed && head.text() == "":
		return b.condition(inside)
	}
	t := b.settled(e)
	switch {
	case t.isBool():
		return t.boolean()
	case t.integer != nil:
		return t.integer.n.Sign() != 0
	case t.kind == termValue && t.value.Type() == ir.I1:
		refuse(e.errorf("C++'s `if` runs while the code is built, and %s has its value only when the code runs", e.text()).WithHint(noControl))
	}
	return !isAbsent(t)
}

// settled is eval, with a name looked up.
func (b *Builder) settled(e expr) term {
	t := b.eval(e)
	if t.kind == termName {
		t.kind, t.value = termValue, b.resolve(t)
	}
	return t
}

// isAbsent reports whether t is C++'s null pointer, as getTerminator gives for an unfinished block.
func isAbsent(t term) bool { return t.isNull() || t.value != nil && ir.SameValue(t.value, absent) }

// absent is the value that stands for a null pointer of C++'s own.
var absent ir.Value = ir.Zero(ir.Token)

func (b *Builder) join(operator string, left, right expr) bool {
	switch operator {
	case "||":
		return b.condition(left) || b.condition(right)
	case "&&":
		return b.condition(left) && b.condition(right)
	}
	x, y := b.settled(left), b.settled(right)
	var same bool
	switch {
	case x.integer != nil && y.integer != nil:
		same = applyOperator("^", x.integer, y.integer, left).n.Sign() == 0
	case isAbsent(x) || isAbsent(y):
		same = isAbsent(x) == isAbsent(y)
	case x.isBool() && y.isBool():
		same = x.boolean() == y.boolean()
	case x.kind == termType && y.kind == termType:
		same = x.typ == y.typ
	case x.kind == termValue && y.kind == termValue:
		same = ir.SameValue(x.value, y.value)
	default:
		refuse(left.errorf("C++'s `if` runs while the code is built, and cannot compare %s with %s", left.text(), right.text()).WithHint(noControl))
	}
	return same == (operator == "==")
}
