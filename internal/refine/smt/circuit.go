package smt

import (
	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

// A wire is the output of a gate: twice the gate's index, plus one if it is inverted.
type wire int32

const (
	low  wire = 0
	high wire = 1
)

func (w wire) not() wire      { return w ^ 1 }
func (w wire) inverted() bool { return w&1 != 0 }

type gateKind uint8

const (
	inputGate gateKind = iota
	andGate
	xorGate
	muxGate      // b if a, else c
	majorityGate // the carry of a full adder
)

type gate struct {
	kind    gateKind
	a, b, c wire
}

// mostGates bounds the memory of one query, at about 400 MB once they are clauses.
const mostGates = 1_000_000

// pollEvery is how many gates are made, or become clauses, between two polls.
const pollEvery = 4096

// A circuit is a graph of gates in which equal gates are shared. Only the gates that an assertion
// depends on become clauses, by Tseitin's transformation.
type circuit struct {
	gates    []gate
	shared   map[gate]wire
	sat      *gini.Gini
	literals []z.Lit // for each gate, once the SAT solver has it
	used     z.Var   // of the solver's variables
	poll     func()
}

func newCircuit(poll func()) *circuit {
	c := &circuit{shared: map[gate]wire{}, sat: gini.New(), poll: poll}
	c.assert(c.input().not()) // the first gate is the constant
	return c
}

func (c *circuit) add(g gate) wire {
	if len(c.gates) >= mostGates {
		panic(stop{ErrTooLarge})
	}
	if len(c.gates)%pollEvery == 0 {
		c.poll()
	}
	c.gates = append(c.gates, g)
	c.literals = append(c.literals, z.LitNull)
	return wire(2 * (len(c.gates) - 1))
}

func (c *circuit) input() wire { return c.add(gate{}) }

func (c *circuit) share(g gate) wire {
	w, ok := c.shared[g]
	if !ok {
		w = c.add(g)
		c.shared[g] = w
	}
	return w
}

func (c *circuit) and(x, y wire) wire {
	x, y = min(x, y), max(x, y)
	switch x {
	case low, y.not():
		return low
	case high, y:
		return y
	}
	return c.share(gate{kind: andGate, a: x, b: y})
}

func (c *circuit) or(x, y wire) wire { return c.and(x.not(), y.not()).not() }

func (c *circuit) xor(x, y wire) wire {
	inversion := (x ^ y) & 1
	x, y = min(x, y)&^1, max(x, y)&^1
	switch x {
	case y:
		return inversion
	case low:
		return y ^ inversion
	}
	return c.share(gate{kind: xorGate, a: x, b: y}) ^ inversion
}

func (c *circuit) mux(choice, x, y wire) wire {
	switch {
	case choice.inverted():
		return c.mux(choice.not(), y, x)
	case choice == low, x == y:
		return y
	case x == y.not():
		return c.xor(choice, y)
	case x == high, x == choice:
		return c.or(choice, y)
	case x == low, x == choice.not():
		return c.and(choice.not(), y)
	case y == high, y == choice.not():
		return c.or(choice.not(), x)
	case y == low, y == choice:
		return c.and(choice, x)
	case x.inverted():
		return c.mux(choice, x.not(), y.not()).not()
	}
	return c.share(gate{muxGate, choice, x, y})
}

func (c *circuit) majority(x, y, z wire) wire {
	first, last := min(x, y, z), max(x, y, z)
	middle := x ^ y ^ z ^ first ^ last
	switch {
	case first == middle, middle == last:
		return middle
	case first == middle.not():
		return last
	case middle == last.not():
		return first
	case first == low:
		return c.and(middle, last)
	case first.inverted():
		return c.majority(first.not(), middle.not(), last.not()).not()
	}
	return c.share(gate{majorityGate, first, middle, last})
}

func (c *circuit) clause(literals ...z.Lit) {
	for _, literal := range literals {
		c.sat.Add(literal)
	}
	c.sat.Add(z.LitNull)
}

// assert makes the SAT solver keep a wire high.
func (c *circuit) assert(w wire) { c.clause(c.literal(w)) }

// literal returns the SAT solver's name for a wire, and gives it the clauses that define the wire.
func (c *circuit) literal(w wire) z.Lit {
	if c.literals[w/2] == z.LitNull {
		c.literals[w/2] = c.define(c.gates[w/2])
	}
	if w.inverted() {
		return c.literals[w/2].Not()
	}
	return c.literals[w/2]
}

// newLiteral returns a variable that no clause has yet. The library forgets its last solution
// whenever it gains a variable, so it is given many at a time, and most rounds begin where the last one ended.
func (c *circuit) newLiteral() z.Lit {
	const leastSpare = 256
	if c.used == c.sat.MaxVar() {
		for range max(2*c.used, leastSpare) {
			c.sat.Lit()
		}
	}
	c.used++
	return c.used.Pos()
}

func (c *circuit) define(g gate) z.Lit {
	if g.kind == inputGate {
		return c.newLiteral()
	}
	x := c.literal(g.a)
	y := c.literal(g.b)
	w := c.literal(g.c)
	out := c.newLiteral()
	if out.Var()%pollEvery == 0 {
		c.poll()
	}
	switch g.kind {
	case andGate:
		c.clause(out.Not(), x)
		c.clause(out.Not(), y)
		c.clause(out, x.Not(), y.Not())
	case xorGate:
		c.clause(out.Not(), x, y)
		c.clause(out.Not(), x.Not(), y.Not())
		c.clause(out, x.Not(), y)
		c.clause(out, x, y.Not())
	case muxGate:
		c.clause(out.Not(), x.Not(), y)
		c.clause(out, x.Not(), y.Not())
		c.clause(out.Not(), x, w)
		c.clause(out, x, w.Not())
	case majorityGate:
		for _, two := range [][2]z.Lit{{x, y}, {x, w}, {y, w}} {
			c.clause(out.Not(), two[0], two[1])
			c.clause(out, two[0].Not(), two[1].Not())
		}
	}
	return out
}

// levels is the value of every gate of a circuit.
type levels []bool

func (l levels) at(w wire) bool { return l[w/2] != w.inverted() }

// solution evaluates the circuit on the inputs that the SAT solver found. The others are low.
func (c *circuit) solution() levels {
	l := make(levels, len(c.gates))
	for i, g := range c.gates {
		x := l.at(g.a)
		y := l.at(g.b)
		w := l.at(g.c)
		switch g.kind {
		case inputGate:
			l[i] = c.literals[i] != z.LitNull && c.sat.Value(c.literals[i])
		case andGate:
			l[i] = x && y
		case xorGate:
			l[i] = x != y
		case muxGate:
			l[i] = x && y || !x && w
		case majorityGate:
			l[i] = x && y || w && (x || y)
		}
	}
	return l
}
