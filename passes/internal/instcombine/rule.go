package instcombine

import (
	"math/big"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// A rule is one rewrite: "name: pattern => replacement if condition ; reason".
type rule struct {
	name, reason string // either may be empty
	text         string // from the pattern to the condition, as written
	pos          diag.Pos

	pattern, replacement *expr
	condition            *expr // may be nil
	// leaves are the variables and constants of the pattern, once each, from left to right.
	leaves []*expr
	// types are the integer types of the rule. Most stand for any width.
	types []*typeVar
}

// An expr is a node of a pattern, a replacement or a condition.
type expr struct {
	kind exprKind
	pos  diag.Pos
	typ  *typeVar

	name   string   // of a variable, a constant or an intrinsic
	number *big.Int // of a literal

	op    ir.Opcode // OpCall for an intrinsic
	flags ir.Flags
	pred  ir.Predicate
	args  []*expr
}

type exprKind uint8

const (
	variable  exprKind = iota // x: any value
	constant                  // C: any integer constant
	literal                   // 7
	least                     // MIN: the least signed number of its type
	greatest                  // MAX
	widthOf                   // width(x)
	operation                 // add x, y
)

// walk visits e, which may be nil, and then all that is below it.
func (e *expr) walk(visit func(*expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.args {
		arg.walk(visit)
	}
}

func (r *rule) walk(visit func(*expr)) {
	r.pattern.walk(visit)
	r.replacement.walk(visit)
	r.condition.walk(visit)
}

// mentions counts how often e needs the value of a variable.
func (e *expr) mentions(name string) int {
	if e == nil || e.kind == widthOf {
		return 0
	}
	count := 0
	if e.kind == variable && e.name == name {
		count = 1
	}
	for _, arg := range e.args {
		count += arg.mentions(name)
	}
	return count
}

// isConstant reports whether e can be worked out once the pattern has matched.
func (e *expr) isConstant() bool {
	for _, arg := range e.args {
		if e.kind == operation && !arg.isConstant() {
			return false
		}
	}
	return e.kind != variable
}

// title is how a message names the rule.
func (r *rule) title() string {
	return "the rule `" + r.text + "`"
}

// A typeVar is an integer type that is not known yet. Those that must be equal are joined, by union-find.
type typeVar struct {
	parent *typeVar
	fixed  int // its width, if the rule says so
	index  int // in rule.types
}

func (t *typeVar) root() *typeVar {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

// widths gives each type of a rule a width, or 0 if it has none yet.
type widths []int

func (w widths) typeOf(e *expr) *ir.Type { return ir.Int(w[e.typ.index]) }

// fixedWidths returns the widths that the rule itself states.
func (r *rule) fixedWidths() widths {
	w := make(widths, len(r.types))
	for i, t := range r.types {
		w[i] = t.fixed
	}
	return w
}

// valueOf returns the number that a literal, MIN, MAX or width(x) stands for, or nil if it does not
// fit its type as a signed number. So "mul x, 2" says nothing about i1 or i2.
func (w widths) valueOf(e *expr) *ir.Const {
	t := w.typeOf(e)
	n := e.number
	switch e.kind {
	case widthOf:
		n = big.NewInt(int64(w.typeOf(e.args[0]).Bits))
	case least:
		n = new(big.Int).Lsh(big.NewInt(-1), uint(t.Bits-1))
	case greatest:
		n = new(big.Int).Lsh(big.NewInt(-1), uint(t.Bits-1))
		n.Not(n)
	}
	if !ir.FitsSigned(n, t.Bits) {
		return nil
	}
	return ir.NewBigInt(t, n)
}

// existsAt reports whether the rule means anything at some widths: its numbers fit, and its casts go
// the right way. Outside the pattern a cast may keep the width, and then does nothing.
func (r *rule) existsAt(w widths) bool {
	exists := true
	check := func(e *expr, mayKeepWidth bool) {
		switch {
		case e.kind >= literal && e.kind <= widthOf:
			exists = exists && w.valueOf(e) != nil
		case e.kind == operation && e.op.Info().Form == ir.FormCast:
			growth := w.typeOf(e).Bits - w.typeOf(e.args[0]).Bits
			if e.op == ir.OpTrunc {
				growth = -growth
			}
			exists = exists && (growth > 0 || growth == 0 && mayKeepWidth)
		}
	}
	r.pattern.walk(func(e *expr) { check(e, false) })
	r.replacement.walk(func(e *expr) { check(e, true) })
	r.condition.walk(func(e *expr) { check(e, true) })
	return exists
}
