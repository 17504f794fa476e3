package smt

import (
	"fmt"
	"math/big"
	"strings"
)

// A script is a query in SMT-LIB 2.6. Each term has a name made from its id, so no text of the
// user's is ever part of a command.
type script struct {
	text    strings.Builder
	funcs   map[*Func]string
	queried []*Term // those whose values make up a model
	floats  bool
}

// SMTLIB returns the query whether a condition can hold, as any solver reads it.
func SMTLIB(condition *Term) string { return newScript(condition).String() }

func newScript(condition *Term) *script {
	s := &script{funcs: map[*Func]string{}}
	walk(map[*Term]bool{}, s.define, condition)
	fmt.Fprintf(&s.text, "(assert %s)\n(check-sat)\n", formula(condition))
	return s
}

func (s *script) String() string {
	logic := "QF_BV"
	switch {
	case s.floats:
		logic = "ALL"
	case len(s.funcs) > 0:
		logic = "QF_UFBV"
	}
	return "(set-option :produce-models true)\n(set-logic " + logic + ")\n" + s.text.String()
}

// isFormula reports whether t is written with the sort Bool, and not as a vector of one bit.
func isFormula(t *Term) bool {
	return t.width == 1 && t.op >= opNot && t.op <= opSlt
}

func literal(width int, n *big.Int) string { return fmt.Sprintf("(_ bv%s %d)", n, width) }

func sort(width int) string { return fmt.Sprintf("(_ BitVec %d)", width) }

func vector(t *Term) string {
	switch {
	case t.op == opConst:
		return literal(t.width, t.value)
	case isFormula(t):
		return fmt.Sprintf("(ite t%d #b1 #b0)", t.id)
	}
	return fmt.Sprint("t", t.id)
}

func formula(t *Term) string {
	if isFormula(t) {
		return fmt.Sprint("t", t.id)
	}
	return "(= " + vector(t) + " #b1)"
}

func each(terms []*Term, write func(*Term) string) []string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = write(t)
	}
	return texts
}

func list(head string, rest ...string) string {
	return "(" + head + " " + strings.Join(rest, " ") + ")"
}

var (
	connectives = map[op]string{opNot: "not", opAnd: "and", opXor: "xor", opIte: "ite"}
	operators   = map[op]string{
		opNot: "bvnot", opAnd: "bvand", opOr: "bvor", opXor: "bvxor", opEq: "=", opUlt: "bvult", opSlt: "bvslt",
		opProduct: "bvmul", opUDiv: "bvudiv", opURem: "bvurem", opSDiv: "bvsdiv", opSRem: "bvsrem",
		opShl: "bvshl", opLShr: "bvlshr", opAShr: "bvashr", opConcat: "concat",
	}
)

func (s *script) define(t *Term) {
	switch t.op {
	case opConst:
	case opVar:
		fmt.Fprintf(&s.text, "(declare-const t%d %s) ; %+q\n", t.id, sort(t.width), t.name)
		s.queried = append(s.queried, t)
	case opApply:
		s.defineApplication(t)
	default:
		kind := sort(t.width)
		if isFormula(t) {
			kind = "Bool"
		}
		// An equation, since z3 takes time that grows with the square to expand a chain of define-fun.
		fmt.Fprintf(&s.text, "(declare-const t%d %s)(assert (= t%[1]d %[3]s))\n", t.id, kind, expression(t))
	}
}

func (s *script) defineApplication(t *Term) {
	if s.funcs[t.fn] == "" {
		s.funcs[t.fn] = fmt.Sprint("f", len(s.funcs))
		sorts := each(t.args, func(arg *Term) string { return sort(arg.width) })
		fmt.Fprintf(&s.text, "(declare-fun %s (%s) %s) ; %+q\n", s.funcs[t.fn], strings.Join(sorts, " "), sort(t.width), t.fn.Name)
	}
	args := each(t.args, vector)
	fmt.Fprintf(&s.text, "(define-fun t%d () %s %s)\n", t.id, sort(t.width), list(s.funcs[t.fn], args...))
	if t.fn.SMTLIB != nil {
		fmt.Fprintf(&s.text, "(assert %s)\n", t.fn.SMTLIB(vector(t), args))
		s.floats = true
	}
	s.queried = append(append(s.queried, t), t.args...)
}

func expression(t *Term) string {
	args := each(t.args, vector)
	switch {
	case t.width == 1 && connectives[t.op] != "":
		return list(connectives[t.op], each(t.args, formula)...)
	case t.op == opIte:
		return list("ite", formula(t.args[0]), args[1], args[2])
	case t.op == opExtract:
		return list(fmt.Sprintf("(_ extract %d %d)", t.low+t.width-1, t.low), args...)
	case t.op == opSExt:
		return list(fmt.Sprintf("(_ sign_extend %d)", t.width-t.args[0].width), args...)
	case t.op == opSum:
		for i, c := range t.coefficients {
			if c.Cmp(one) != 0 {
				args[i] = list("bvmul", literal(t.width, c), args[i])
			}
		}
		return list("bvadd", append(args, literal(t.width, t.value))...)
	}
	return list(operators[t.op], args...)
}
