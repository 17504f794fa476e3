package scev

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A Polynomial is a sum of products of values from outside a loop, such as 4*%n + 1. With no terms
// it is 0. It has no width of its own: each factor is read as a signed number, and whoever computes
// the polynomial keeps as many of the low bits as it needs, up to 64.
type Polynomial []Term

// A Term is a constant times some values.
type Term struct {
	Coefficient int64
	Factors     []ir.Value
}

func constant(n int64) Polynomial {
	if n == 0 {
		return nil
	}
	return Polynomial{{Coefficient: n}}
}

func polynomialOf(v ir.Value) Polynomial {
	if n, ok := ir.IntValue(v); ok {
		return constant(n)
	}
	return Polynomial{{1, []ir.Value{v}}}
}

// Constant returns the value of a polynomial that has no factors, as a signed number of type t.
func (p Polynomial) Constant(t *ir.Type) (n int64, ok bool) {
	switch {
	case len(p) == 0:
		return 0, true
	case len(p) > 1 || len(p[0].Factors) > 0:
		return 0, false
	}
	return ir.IntValue(ir.NewInt(t, p[0].Coefficient))
}

// Plus returns p + q. The constant term comes last, and the others in the order in which they were met.
func (p Polynomial) Plus(q Polynomial) Polynomial {
	sum := slices.Clone(p)
	for _, term := range q {
		like := slices.IndexFunc(sum, func(t Term) bool { return slices.Equal(t.Factors, term.Factors) })
		if like >= 0 {
			sum[like].Coefficient += term.Coefficient
		} else {
			sum = append(sum, term)
		}
	}
	sum = slices.DeleteFunc(sum, func(t Term) bool { return t.Coefficient == 0 })
	slices.SortStableFunc(sum, func(a, b Term) int { return cmp.Compare(min(len(b.Factors), 1), min(len(a.Factors), 1)) })
	return sum
}

// Times returns p * q.
func (p Polynomial) Times(q Polynomial) Polynomial {
	var product Polynomial
	for _, a := range p {
		for _, b := range q {
			product = product.Plus(Polynomial{{a.Coefficient * b.Coefficient, slices.Concat(a.Factors, b.Factors)}})
		}
	}
	return product
}

// isSmall keeps repeated multiplication from making polynomials of any size.
func (p Polynomial) isSmall() bool {
	const mostTerms, mostFactors = 8, 4
	return len(p) <= mostTerms && !slices.ContainsFunc(p, func(t Term) bool { return len(t.Factors) > mostFactors })
}

// Format writes p as a number of type t.
func (p Polynomial) Format(t *ir.Type) string {
	var terms []string
	for _, term := range p {
		n, _ := ir.IntValue(ir.NewInt(t, term.Coefficient))
		var parts []string
		if n != 1 || len(term.Factors) == 0 {
			parts = append(parts, strconv.FormatInt(n, 10))
		}
		for _, v := range term.Factors {
			parts = append(parts, asm.Operand(v))
		}
		text := strings.Join(parts, "*")
		if rest, negated := strings.CutPrefix(text, "-1*"); negated {
			text = "-" + rest
		}
		if rest, negative := strings.CutPrefix(text, "-"); negative && terms != nil {
			terms = append(terms, "-", rest)
		} else if terms != nil {
			terms = append(terms, "+", text)
		} else {
			terms = append(terms, text)
		}
	}
	return cmp.Or(strings.Join(terms, " "), "0")
}
