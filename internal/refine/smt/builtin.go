package smt

import (
	"context"
	"errors"
	"math/big"
	"reflect"
	"slices"

	"github.com/go-air/gini"
)

// A Solver decides whether a condition can hold. It returns a model in which it does, or nil if
// there is none. An error means that it could not tell: [ErrBudget], [ErrTooLarge], the context's
// error, or the failure of an outside program.
type Solver func(ctx context.Context, condition *Term, budget *Budget) (*Model, error)

// A Budget is the work that may still be done. It is counted in steps, never in seconds, so an
// answer is the same on every machine. A step is one propagation of the SAT solver.
type Budget struct{ Steps int64 }

// ErrBudget says that the budget ran out.
var ErrBudget = errors.New("the solver's budget ran out")

// ErrDisagreement says that a solver's model does not make the condition true. That is a fault in irlab or in the solver.
var ErrDisagreement = errors.New("the solver's answer does not satisfy the formula")

// What other work counts as, in steps.
const (
	stepsPerGate  = 4 // to make it
	stepsPerRound = 200
)

// Within calls work with at most the given steps of the budget.
func (b *Budget) Within(steps int64, work func(part *Budget)) {
	steps = min(steps, b.Steps)
	part := Budget{steps}
	work(&part)
	b.Steps -= steps - part.Steps
}

// A stop is what work panics with when it must end: a Builder or a circuit has grown too large, or a poll has failed.
type stop struct{ error }

// Recover turns such a panic into an error.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case stop:
		*err = cause.error
	default:
		panic(cause)
	}
}

// Polling returns a function for [Builder.Poll] that stops the work when ctx ends.
func Polling(ctx context.Context) func() {
	return func() {
		if err := ctx.Err(); err != nil {
			panic(stop{err})
		}
	}
}

// Builtin is the solver that needs no other program.
//
// It uses lemmas on demand (Brummayer and Biere, "Lemmas on Demand for the Extensional Theory of
// Arrays"): it solves with the open terms free, and only when the solution gives one of them an
// impossible value does it add what rules that out, and solve again. It treats the premise of
// [Builder.Given] in the same way: it adds a part of that only when a solution breaks it.
func Builtin(ctx context.Context, condition *Term, budget *Budget) (model *Model, err error) {
	if condition.IsZero() {
		return nil, nil
	}
	defer Recover(&err)
	b := &blaster{circuit: newCircuit(Polling(ctx)), words: map[*Term]word{}}
	goal := condition
	var waiting []*Term
	if condition.op == opAnd && condition.low == 1 {
		goal = condition.args[1]
		waiting = conjuncts(condition.args[0])
	}
	batch := 1
	paidGates := 0
	b.assert(b.word(goal)[0])
	for {
		budget.Steps -= int64((len(b.gates)-paidGates)*stepsPerGate + len(b.gates)/4 + stepsPerRound)
		paidGates = len(b.gates)
		satisfiable, err := search(ctx, b.sat, budget)
		if err != nil || !satisfiable {
			return nil, err
		}
		solution := b.solution()
		if b.addCongruences(solution) {
			continue
		}
		candidate := b.model(solution)
		broken := b.nearestBroken(candidate, waiting, batch)
		if len(broken) > 0 {
			for _, part := range broken {
				b.assert(b.word(part)[0])
			}
			waiting = slices.DeleteFunc(waiting, func(part *Term) bool { return slices.Contains(broken, part) })
			batch *= 4
			continue
		}
		if b.addDefinitions(solution) {
			continue
		}
		if !candidate.Holds(condition) {
			return nil, ErrDisagreement
		}
		return candidate, nil
	}
}

// conjuncts returns the conditions of which a condition is the conjunction.
func conjuncts(condition *Term) []*Term {
	var parts []*Term
	seen := map[*Term]bool{}
	for work := []*Term{condition}; len(work) > 0; work = work[1:] {
		switch t := work[0]; {
		case seen[t]:
		case t.op == opAnd:
			work = append(work, t.args...)
		default:
			parts = append(parts, t)
		}
		seen[work[0]] = true
	}
	slices.SortFunc(parts, func(x, y *Term) int { return x.id - y.id })
	return parts
}

// nearestBroken returns some of the conditions that a model breaks: those that need the fewest new
// terms, since they are the most likely to bear on what has been asserted.
func (b *blaster) nearestBroken(m *Model, conditions []*Term, most int) []*Term {
	const farAway = 200
	var broken []*Term
	distance := map[*Term]int{}
	for _, c := range conditions {
		if m.Holds(c) {
			continue
		}
		broken = append(broken, c)
		seen := map[*Term]bool{}
		for work := []*Term{c}; len(work) > 0 && len(seen) < farAway; work = work[1:] {
			if t := work[0]; !seen[t] && b.words[t] == nil {
				seen[t] = true
				work = append(work, t.args...)
			}
		}
		distance[c] = len(seen)
	}
	slices.SortStableFunc(broken, func(x, y *Term) int { return distance[x] - distance[y] })
	return broken[:min(4*most, len(broken))]
}

// search runs the SAT solver. The library can only be stopped from another goroutine, at a moment
// that varies, but its search is the same each time. So an answer counts only if the steps that it
// took are within the budget, and then it does not matter when the solver was looked at.
func search(ctx context.Context, sat *gini.Gini, budget *Budget) (satisfiable bool, err error) {
	start := propagations(sat)
	running := sat.GoSolve()
	for {
		result, paused := running.Pause()
		spent := propagations(sat) - start
		err = ctx.Err()
		if err == nil && spent > budget.Steps {
			err = ErrBudget
		}
		if paused {
			running.Unpause()
		}
		switch {
		case err != nil:
			if paused {
				running.Stop()
			}
			budget.Steps = 0
			return false, err
		case !paused:
			budget.Steps -= spent
			return result == 1, nil
		}
	}
}

// propagations reads the SAT solver's own count of its work, which it does not export.
func propagations(sat *gini.Gini) int64 {
	return reflect.ValueOf(sat).Elem().FieldByName("xo").Elem().FieldByName("Trail").Elem().FieldByName("Props").Int()
}

// operands returns an open term's arguments with their values. Those of a product are in order
// of value, since their order does not matter.
func (b *blaster) operands(t *Term, solution levels) (words []word, values []*big.Int) {
	for _, arg := range t.args {
		words = append(words, b.words[arg])
	}
	if t.op == opProduct {
		slices.SortStableFunc(words, func(x, y word) int { return solution.number(x).Cmp(solution.number(y)) })
	}
	for _, w := range words {
		values = append(values, solution.number(w))
	}
	return words, values
}

// addCongruences finds open terms with equal arguments and different results, and rules that out.
func (b *blaster) addCongruences(solution levels) (added bool) {
	type call struct {
		op    op
		width int
		point
	}
	type instance struct {
		args   []word
		result word
	}
	seen := map[call][]instance{}
	for _, t := range b.open {
		args, values := b.operands(t, solution)
		key := call{t.op, t.width, pointAt(t.fn, values)}
		result := solution.number(b.words[t])
		// The nearest that disagrees is enough for one round, and keeps the lemmas from growing with the square.
		for _, other := range slices.Backward(seen[key]) {
			if solution.number(other.result).Cmp(result) != 0 {
				b.assertImplies(slices.Concat(args...), slices.Concat(other.args...), b.words[t], other.result)
				added = true
				break
			}
		}
		seen[key] = append(seen[key], instance{args, b.words[t]})
	}
	return added
}

// assertImplies asserts that x = y whenever p = q.
func (b *blaster) assertImplies(p, q, x, y word) {
	premise := b.literal(b.equal(p, q))
	for i := range x {
		if x[i] != y[i] {
			b.clause(premise.Not(), b.literal(x[i]), b.literal(y[i].not()))
			b.clause(premise.Not(), b.literal(x[i].not()), b.literal(y[i]))
		}
	}
}

// mostFoldingRounds is how long the solver is told single results of functions that it has no circuit for.
const mostFoldingRounds = 12

// addDefinitions finds open terms whose values are wrong, and gives them their circuits.
func (b *blaster) addDefinitions(solution levels) (added bool) {
	b.definitionRounds++
	for _, t := range b.open {
		if t.op == opApply && (t.fn.Fold == nil || b.definitionRounds > mostFoldingRounds) {
			continue
		}
		args, values := b.operands(t, solution)
		right := compute(t, values)
		if right.Cmp(solution.number(b.words[t])) == 0 {
			continue
		}
		added = true
		if t.op != opApply {
			b.assertImplies(word{low}, word{low}, b.words[t], b.operation(t))
			continue
		}
		inputs := slices.Concat(args...)
		b.assertImplies(inputs, constant(len(inputs), solution.number(inputs)), b.words[t], constant(t.width, right))
	}
	return added
}

func (b *blaster) model(solution levels) *Model {
	m := newModel()
	for _, v := range b.variables {
		m.values[v] = solution.number(b.words[v])
	}
	for _, t := range b.open {
		if t.op == opApply {
			_, values := b.operands(t, solution)
			m.addRow(t.fn, Row{values, solution.number(b.words[t])})
		}
	}
	return m
}
