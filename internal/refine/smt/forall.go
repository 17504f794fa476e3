package smt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// A Quantified asks for values of the variables of Body, and for tables of its functions, such
// that for all values of Forall there are values of Inner that make it true.
type Quantified struct {
	Body   *Term
	Forall []*Term
	Inner  []*Term
}

// mostInstances is how many values of the universal variables are tried.
const mostInstances = 40

// ErrTooManyChoices says that ExistsForall gave up.
var ErrTooManyChoices = errors.New("the original has too many choices to go through")

// ExistsForall decides a quantified formula by counterexample-guided instantiation (Solar-Lezama's
// CEGIS). It finds a candidate that works for the instances so far, looks for values of the
// universal variables that defeat it, and adds those as a new instance. The first instance has
// them all zero, and so does the model.
func ExistsForall(ctx context.Context, b *Builder, solve Solver, q Quantified, budget *Budget) (model *Model, err error) {
	defer Recover(&err)
	dependent := dependents(q.Body, q.Forall)
	q.Forall = slices.DeleteFunc(slices.Clone(q.Forall), func(v *Term) bool { return !dependent[v] })
	if len(q.Forall) == 0 {
		return solve(ctx, q.Body, budget)
	}
	instances := b.True
	var copies []map[*Term]*Term // of the inner variables, which each instance has for itself
	instantiate := func(value func(v *Term) *Term) {
		inner := map[*Term]*Term{}
		for _, v := range q.Inner {
			inner[v] = v
			if len(copies) > 0 {
				inner[v] = b.Var(fmt.Sprint(v.name, "'", len(copies)), v.width)
			}
		}
		copies = append(copies, inner)
		replacements := maps.Clone(inner)
		for _, v := range q.Forall {
			replacements[v] = value(v)
		}
		instances = b.And(instances, b.Substitute(q.Body, replacements))
	}
	instantiate(func(v *Term) *Term { return b.Uint(v.width, 0) })
	guesses := b.guessesFor(q)
	instantiate(func(v *Term) *Term { return append(guesses[v], b.Uint(v.width, 0))[0] })
	for round := range mostInstances {
		candidate, err := solve(ctx, instances, budget)
		if candidate == nil {
			return nil, err
		}
		defeated := b.True
		for _, inner := range copies {
			defeated = b.And(defeated, b.Not(b.under(candidate, b.Substitute(q.Body, inner), q.Forall)))
		}
		defeat, err := solve(ctx, defeated, budget)
		if err != nil {
			return nil, err
		}
		if defeat == nil {
			return candidate, nil
		}
		// A constant rules out few candidates. A term that has that value in this one may rule out all.
		instantiate(func(v *Term) *Term {
			value := defeat.Value(v)
			matching := slices.DeleteFunc(slices.Clone(guesses[v]), func(t *Term) bool { return candidate.Value(t).Cmp(value) != 0 })
			if turn := round % 4; turn < 3 && len(matching) > 0 {
				return matching[(round/4*3+turn)%len(matching)]
			}
			return b.Const(v.width, value)
		})
	}
	return nil, ErrTooManyChoices
}

// dependents returns the parts of body that have one of the variables in them.
func dependents(body *Term, variables []*Term) map[*Term]bool {
	wanted := map[*Term]bool{}
	for _, v := range variables {
		wanted[v] = true
	}
	found := map[*Term]bool{}
	walk(map[*Term]bool{}, func(t *Term) {
		if wanted[t] || slices.ContainsFunc(t.args, func(arg *Term) bool { return found[arg] }) {
			found[t] = true
		}
	}, body)
	return found
}

// under returns t with everything but some variables fixed as a model has it.
func (b *Builder) under(m *Model, t *Term, free []*Term) *Term {
	dependent := dependents(t, free)
	r := Rewriter{b: b, done: map[*Term]*Term{}}
	r.whole = func(t *Term) *Term {
		if dependent[t] {
			return nil
		}
		return b.Const(t.width, m.Value(t))
	}
	r.applied = func(t *Term, args []*Term) *Term {
		result := b.Uint(t.width, 0)
		if t.fn.Fold != nil {
			result = b.Apply(*t.fn, args...)
		}
		for _, row := range m.tables[t.fn] {
			matches := b.True
			for i, arg := range args {
				matches = b.And(matches, b.Eq(arg, b.Const(arg.width, row.Args[i])))
			}
			result = b.Ite(matches, b.Const(t.width, row.Result), result)
		}
		return result
	}
	return r.Rewrite(t)
}

// mostGuesses bounds the terms that are kept for one variable.
const mostGuesses = 200

// guessesFor returns terms that each universal variable might have to equal: first the solutions
// of the equations that it is in, and then the other terms of its width.
func (b *Builder) guessesFor(q Quantified) map[*Term][]*Term {
	bound := dependents(q.Body, slices.Concat(q.Forall, q.Inner))
	guesses := map[*Term][]*Term{}
	tried := map[[2]*Term]bool{}
	var invert func(t, goal *Term)
	invert = func(t, goal *Term) {
		if !bound[t] || tried[[2]*Term{t, goal}] || len(tried) > 50*mostGuesses {
			return
		}
		tried[[2]*Term{t, goal}] = true
		if t.op == opVar {
			guesses[t] = append(guesses[t], goal)
		}
		for i, arg := range t.args {
			if !bound[arg] {
				continue
			}
			if wanted := b.operandFor(t, i, goal, bound); wanted != nil {
				invert(arg, wanted)
			}
		}
	}
	byWidth := map[int][]*Term{}
	walk(map[*Term]bool{}, func(t *Term) {
		if !bound[t] && t.op != opConst && len(byWidth[t.width]) < mostGuesses {
			byWidth[t.width] = append(byWidth[t.width], t)
		}
		if t.op != opEq && (t.op != opXor || t.width != 1) {
			return
		}
		for side, arg := range t.args {
			if !bound[t.args[1-side]] {
				invert(arg, t.args[1-side])
			} else if t.op == opEq && side == 0 && bound[arg] {
				invert(arg, b.Uint(arg.width, 0))
			}
		}
	}, q.Body)
	for _, v := range q.Forall {
		guesses[v] = append(guesses[v], byWidth[v.width]...)
	}
	return guesses
}

// operandFor returns a value for argument i of t that is likely to make t equal a goal, or nil.
// Other arguments that are not known are taken to be zero.
func (b *Builder) operandFor(t *Term, i int, goal *Term, bound map[*Term]bool) *Term {
	arg := t.args[i]
	switch t.op {
	case opNot:
		return b.Not(goal)
	case opAnd, opOr, opProduct, opURem, opSRem:
		return goal
	case opIte:
		if i > 0 {
			return goal
		}
	case opXor:
		if other := t.args[1-i]; !bound[other] {
			return b.Xor(goal, other)
		}
		return goal
	case opSExt:
		return b.Extract(goal, 0, arg.width)
	case opConcat:
		return b.Extract(goal, (1-i)*t.args[1].width, arg.width)
	case opExtract:
		return b.Shl(b.ZExt(goal, arg.width), b.Int(arg.width, int64(t.low)))
	case opSum:
		rest := linearOf(goal).plus(minusOne, b.Const(t.width, t.value))
		for j, other := range t.args {
			if !bound[other] {
				rest = rest.plus(new(big.Int).Neg(t.coefficients[j]), other)
			}
		}
		twos := t.coefficients[i].TrailingZeroBits()
		odd := new(big.Int).Rsh(t.coefficients[i], twos)
		halved := b.LShr(b.sum(t.width, rest), b.Uint(t.width, uint64(twos)))
		return b.Mul(halved, b.Const(t.width, odd.ModInverse(odd, power(t.width))))
	}
	return nil
}
