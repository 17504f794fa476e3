package smt

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"
)

// A generator makes a random term twice: simplified, and exactly as written.
type generator struct {
	*Builder
	random *rand.Rand
	made   map[int][][2]*Term
}

func newGenerator(seed uint64) *generator {
	return &generator{NewBuilder(), rand.New(rand.NewPCG(seed, 7)), map[int][][2]*Term{}}
}

// plain makes a term with no simplification and no known bits.
func plain(op op, width int, args ...*Term) *Term { return &Term{op: op, width: width, args: args} }

func (g *generator) number(width int) *big.Int {
	edges := []*big.Int{zero, one, minusOne, power(width - 1), allOnes(width - 1), power(g.random.IntN(width)), big.NewInt(g.random.Int64()), big.NewInt(g.random.Int64N(9))}
	return wrap(edges[g.random.IntN(len(edges))], width)
}

func (g *generator) term(width, depth int) (simplified, written *Term) {
	if old := g.made[width]; len(old) > 0 && g.random.IntN(3) == 0 {
		pick := old[g.random.IntN(len(old))]
		return pick[0], pick[1]
	}
	simplified, written = g.fresh(width, depth)
	g.made[width] = append(g.made[width], [2]*Term{simplified, written})
	return simplified, written
}

func (g *generator) fresh(width, depth int) (simplified, written *Term) {
	if depth == 0 || g.random.IntN(8) == 0 {
		leaf := g.Var(fmt.Sprint("x", g.random.IntN(2)), width)
		if g.random.IntN(3) == 0 {
			leaf = g.Const(width, g.number(width))
		}
		return leaf, leaf
	}
	x, rawX := g.term(width, depth-1)
	y, rawY := g.term(width, depth-1)
	other := 1 + g.random.IntN(5)
	switch kind := g.random.IntN(14); {
	case kind == 0:
		return g.Not(x), plain(opNot, width, rawX)
	case kind <= 2:
		c, rawC := g.term(1, depth-1)
		return g.Ite(c, x, y), plain(opIte, width, rawC, rawX, rawY)
	case kind == 3:
		return g.Add(x, y), &Term{op: opSum, width: width, value: zero, args: []*Term{rawX, rawY}, coefficients: []*big.Int{one, one}}
	case kind == 4:
		return g.Sub(x, y), &Term{op: opSum, width: width, value: zero, args: []*Term{rawX, rawY}, coefficients: []*big.Int{one, allOnes(width)}}
	case kind == 5:
		wide, rawWide := g.term(width+other, depth-1)
		low := g.random.IntN(other + 1)
		written = &Term{op: opExtract, width: width, low: low, args: []*Term{rawWide}}
		if low == 0 {
			return g.Trunc(wide, width), written
		}
		return g.Extract(wide, low, width), written
	case kind == 6 && other < width:
		x, rawX = g.term(other, depth-1)
		y, rawY = g.term(width-other, depth-1)
		return g.Concat(x, y), plain(opConcat, width, rawX, rawY)
	case kind == 7 && other < width:
		x, rawX = g.term(other, depth-1)
		return g.SExt(x, width), plain(opSExt, width, rawX)
	case kind <= 10 && width == 1:
		x, rawX = g.term(other, depth-1)
		y, rawY = g.term(other, depth-1)
		op := opEq + op(g.random.IntN(3))
		return binaryBuilders[op](g.Builder, x, y), plain(op, 1, rawX, rawY)
	}
	ops := []op{opAnd, opAnd, opOr, opOr, opXor, opProduct, opProduct, opUDiv, opURem, opSDiv, opSRem, opShl, opLShr, opAShr}
	op := ops[g.random.IntN(len(ops))]
	return binaryBuilders[op](g.Builder, x, y), plain(op, width, rawX, rawY)
}

func (g *generator) model(t *Term) *Model {
	m := newModel()
	walk(map[*Term]bool{}, func(t *Term) {
		if t.op == opVar {
			m.values[t] = g.number(t.width)
		}
	}, t)
	return m
}

func TestSimplifierKeepsValues(t *testing.T) {
	seeds := uint64(20_000)
	if testing.Short() {
		seeds = 2000
	}
	for seed := range seeds {
		g := newGenerator(seed)
		simplified, written := g.term([]int{1, 1, 2, 4, 8, 62, 64, 70}[seed%8], 4)
		for range 12 {
			m := g.model(written)
			if got, want := m.Value(simplified), m.Value(written); got.Cmp(want) != 0 {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	}
}

func TestCircuitsComputeTheirTerms(t *testing.T) {
	for seed := range uint64(1500) {
		g := newGenerator(seed)
		_, written := g.term([]int{1, 3, 8, 11}[seed%4], 3)
		m := g.model(written)
		fixed := plain(opNot, 1, plain(opEq, 1, written, g.Const(written.width, m.Value(written))))
		walk(map[*Term]bool{}, func(v *Term) {
			if v.op == opVar {
				fixed = plain(opAnd, 1, fixed, g.Eq(v, g.Const(v.width, m.Value(v))))
			}
		}, written)
		other, err := Builtin(t.Context(), fixed, &Budget{1e7})
		if other != nil || err != nil {
			t.Fatalf("seed %d: the circuit can have another value (%v)", seed, err)
		}
	}
}

// hard is true only of the factors of a large number.
func hard(b *Builder) *Term {
	x, y := b.Var("x", 31), b.Var("y", 31)
	return b.Eq(b.Mul(b.ZExt(x, 62), b.ZExt(y, 62)), b.Uint(62, 2147483629*2147483587))
}

func TestBudgetIsCountedInSteps(t *testing.T) {
	b := NewBuilder()
	x, y := b.Var("x", 7), b.Var("y", 7)
	identity := b.Ne(b.Add(b.Mul(b.UDiv(x, y), y), b.URem(x, y)), x)
	ample := Budget{1e9}
	if m, err := Builtin(t.Context(), identity, &ample); m != nil || err != nil {
		t.Fatalf("got %v, %v", m, err)
	}
	needed := 1e9 - ample.Steps
	for range 3 {
		if _, err := Builtin(t.Context(), identity, &Budget{needed}); err != nil {
			t.Errorf("%d steps were enough once, but then: %v", needed, err)
		}
		if _, err := Builtin(t.Context(), identity, &Budget{needed - 1}); !errors.Is(err, ErrBudget) {
			t.Errorf("with one step too few, got %v", err)
		}
	}
}

// An impatient context ends when it has been asked a few times.
type impatient struct {
	context.Context
	asked int
}

func (c *impatient) Err() error {
	c.asked++
	if c.asked > 5 {
		return context.Canceled
	}
	return nil
}

func TestInterrupt(t *testing.T) {
	_, err := Builtin(&impatient{Context: t.Context()}, hard(NewBuilder()), &Budget{1e15})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFunctionsAreCongruent(t *testing.T) {
	b := NewBuilder()
	x, y, z := b.Var("x", 64), b.Var("y", 64), b.Var("z", 64)
	f := Func{Name: "f", Width: 8}
	same := b.And(b.Ule(x, y), b.Ule(y, x))
	for name, differ := range map[string]*Term{
		"function": b.Ne(b.Apply(f, x), b.Apply(f, y)),
		"product":  b.Ne(b.Mul(x, z), b.Mul(z, y)),
		"quotient": b.Ne(b.SDiv(x, z), b.SDiv(y, z)),
	} {
		if m, err := Builtin(t.Context(), b.And(same, differ), &Budget{1e6}); m != nil || err != nil {
			t.Errorf("%s of equal arguments: got %v, %v", name, m, err)
		}
		if m, err := Builtin(t.Context(), differ, &Budget{1e8}); m == nil {
			t.Errorf("%s of any arguments: got %v", name, err)
		}
	}
}

func TestExistsForall(t *testing.T) {
	b := NewBuilder()
	x, y, z := b.Var("x", 32), b.Var("y", 32), b.Var("z", 32)
	for name, c := range map[string]struct {
		q    Quantified
		want bool
	}{
		"any number is a sum":    {Quantified{Body: b.Ne(b.Add(y, z), x), Forall: []*Term{y}}, false},
		"an odd number":          {Quantified{Body: b.Ne(b.Add(y, y), x), Forall: []*Term{y}}, true},
		"three has an inverse":   {Quantified{Body: b.Ne(b.Mul(y, b.Uint(32, 3)), x), Forall: []*Term{y}}, false},
		"inner follows the rest": {Quantified{Body: b.Ne(y, z), Forall: []*Term{y}, Inner: []*Term{z}}, true},
	} {
		m, err := ExistsForall(t.Context(), b, Builtin, c.q, &Budget{1e7})
		if err != nil || (m != nil) != c.want {
			t.Errorf("%s: got %v, %v", name, m != nil, err)
		}
	}
}
