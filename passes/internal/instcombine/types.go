package instcombine

import (
	"cmp"
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file checks a rule that has been read, and works out which of its parts have the same type.

// mostTypes bounds the types whose widths are free, since a proof tries their combinations.
const mostTypes = 4

type checker struct {
	names map[string]*expr // the first mention of each variable and constant
	err   error
}

func (c *checker) fail(e *expr, format string, args ...any) {
	if c.err == nil {
		c.err = diag.Errorf(e.pos, format, args...)
	}
}

// check also numbers the rule's types.
func (r *rule) check() error {
	c := &checker{names: map[string]*expr{}}
	if r.pattern.kind != operation {
		c.fail(r.pattern, "a pattern must be an operation, such as add x, 0")
	}
	r.pattern.walk(func(e *expr) {
		if (e.kind == variable || e.kind == constant) && c.names[e.name] == nil {
			c.names[e.name] = e
			r.leaves = append(r.leaves, e)
		}
	})
	r.walk(c.infer)
	c.same(r.replacement, r.pattern.typ)
	if r.condition != nil {
		c.same(r.condition, &typeVar{fixed: 1})
		r.condition.walk(c.checkCondition)
	}
	c.numberTypes(r)
	return c.err
}

// same says that an expression has a type.
func (c *checker) same(e *expr, t *typeVar) {
	a, b := e.typ.root(), t.root()
	if a == b {
		return
	}
	if a.fixed != 0 && b.fixed != 0 && a.fixed != b.fixed {
		c.fail(e, "this is an i%d, and an i%d is needed here", a.fixed, b.fixed)
	}
	b.fixed = cmp.Or(b.fixed, a.fixed)
	a.parent = b
}

func (c *checker) infer(e *expr) {
	switch {
	case e.kind == variable || e.kind == constant:
		if c.names[e.name] == nil {
			c.fail(e, "%s is not in the pattern, so it has no value", e.name)
			return
		}
		c.same(e, c.names[e.name].typ)
	case e.kind != operation || e.op.Info().Form == ir.FormCast: // a cast has two types
	case e.op == ir.OpICmp:
		c.same(e, &typeVar{fixed: 1})
		c.same(e.args[1], e.args[0].typ)
	case e.op == ir.OpSelect:
		c.same(e.args[0], &typeVar{fixed: 1})
		c.same(e.args[1], e.typ)
		c.same(e.args[2], e.typ)
	default:
		for _, arg := range e.args {
			c.same(arg, e.typ)
		}
	}
}

// checkCondition keeps variables out of operations that can give poison. A condition on a variable is
// decided from its known bits, and those say nothing about poison.
func (c *checker) checkCondition(e *expr) {
	total := []ir.Opcode{ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpICmp, ir.OpTrunc, ir.OpZExt, ir.OpSExt}
	if e.kind == operation && !e.isConstant() && (e.flags != 0 || !slices.Contains(total, e.op)) {
		c.fail(e, "in a condition, this operation takes only constants, whose names start with C")
	}
}

// numberTypes points every expression at the root of its type, and sees to it that a match fixes them all.
func (c *checker) numberTypes(r *rule) {
	list := func(e *expr) {
		e.typ = e.typ.root()
		if !slices.Contains(r.types, e.typ) {
			e.typ.index = len(r.types)
			r.types = append(r.types, e.typ)
		}
	}
	r.pattern.walk(list)
	free := 0
	for _, t := range r.types {
		if t.fixed == 0 {
			free++
		}
	}
	if free > mostTypes {
		c.fail(r.pattern, "this pattern has more than %d types of unknown width", mostTypes)
	}
	matched := len(r.types)
	r.walk(list)
	r.walk(func(e *expr) {
		if e.kind == widthOf && e.typ.index >= matched { // as in width(x) < width(y)
			e.typ.fixed = cmp.Or(e.typ.fixed, 32)
		}
	})
	r.walk(func(e *expr) {
		if e.typ.index >= matched && e.typ.fixed == 0 {
			c.fail(e, "the pattern does not decide the type of this; write one before it, as in i32 5")
		}
	})
}
