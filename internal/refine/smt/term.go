// Package smt has formulas over bit vectors, and the solvers that decide them.
//
// A [Builder] makes terms. It shares equal terms and simplifies as it goes, so two computations
// that differ only in their order or spelling are usually one term, and most of what `check` asks
// is answered before a solver starts. A condition is a term of one bit.
//
// What remains goes to a [Solver]: the built-in one, which turns words into gates for a SAT
// library, or z3 or cvc5 through SMT-LIB text. [ExistsForall] puts one quantifier on top of either.
package smt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"slices"
)

// An op is the operation at the root of a term.
type op uint8

const (
	opConst op = iota
	opVar
	opApply // fn(args...)
	opNot
	opAnd
	opOr // of words only: a condition is written with opAnd and opNot
	opXor
	opIte
	opEq
	opUlt
	opSlt
	opSum     // value + Σ coefficients[i]·args[i]
	opProduct // of two or more factors, in order of id
	opUDiv
	opURem
	opSDiv
	opSRem
	opShl
	opLShr
	opAShr
	opConcat  // high part, low part
	opExtract // width bits, from bit low up
	opSExt
)

// A Term is a bit vector that depends on variables. Terms never change, and two terms of one
// Builder have the same structure exactly when they are the same pointer.
type Term struct {
	op    op
	undef bool // some variable in it is marked undef
	id    int
	width int
	args  []*Term

	value        *big.Int   // of a constant, or the constant part of a sum; never negative
	coefficients []*big.Int // of a sum
	low          int        // of an extract; 1 for the conjunction that Given makes
	name         string     // of a variable
	fn           *Func      // of an application

	zeros, ones uint64 // the bits that are known; none if the term is wider than 64
}

// A Func is a function that the solvers know nothing about, except that equal arguments give
// equal results. With Fold and SMTLIB it has a meaning, which only an outside solver reasons about.
type Func struct {
	Name   string
	Width  int
	Fold   func(args []*big.Int) *big.Int
	SMTLIB func(result string, args []string) string // a formula that holds of the result
}

// Width returns the number of bits.
func (t *Term) Width() int { return t.width }

// ID tells the terms of one Builder apart. An argument has a lower one than what is made from it.
func (t *Term) ID() int { return t.id }

// Const returns the value of a constant, and nil for any other term.
func (t *Term) Const() *big.Int {
	if t.op != opConst {
		return nil
	}
	return t.value
}

// IsZero reports whether t is the constant 0, which as a condition is false.
func (t *Term) IsZero() bool { return t.op == opConst && t.value.Sign() == 0 }

// IsOnes reports whether t is the constant with every bit set, which as a condition is true.
func (t *Term) IsOnes() bool {
	return t.op == opConst && t.value.BitLen() == t.width && t.value.Cmp(allOnes(t.width)) == 0
}

// HasUndef reports whether t has a variable that [Builder.Undef] made.
func (t *Term) HasUndef() bool { return t.undef }

// IsUndef reports whether t is itself such a variable.
func (t *Term) IsUndef() bool { return t.undef && t.op == opVar }

// Branches returns the parts of an if-then-else, and nils for any other term.
func (t *Term) Branches() (condition, then, otherwise *Term) {
	if t.op != opIte {
		return nil, nil, nil
	}
	return t.args[0], t.args[1], t.args[2]
}

// ErrTooLarge says that a Builder or a solver has taken as much work or memory as it may. See [Recover].
var ErrTooLarge = errors.New("the formula is too large")

// mostWork bounds the terms that one Builder makes or looks up, and so its time and memory.
const (
	mostWork  = 3_000_000
	mostTerms = 600_000
)

// A Builder makes terms. It belongs to one goroutine.
type Builder struct {
	True, False *Term
	// Poll, if not nil, is called now and then. It may panic to stop the work.
	Poll func()

	terms   map[string]*Term
	funcs   map[string]*Func
	results map[request]*Term // of the simplifications that recurse
	key     []byte
	work    int
	allowed int64 // the work at which a budget runs out, if not zero
}

// A request names one call of a simplifying constructor.
type request struct {
	op         op
	x, y       *Term
	low, width int
}

// NewBuilder returns a builder with no terms.
func NewBuilder() *Builder {
	b := &Builder{terms: map[string]*Term{}, funcs: map[string]*Func{}, results: map[request]*Term{}}
	b.False = b.Uint(1, 0)
	b.True = b.Uint(1, 1)
	return b
}

// Size returns the number of terms made so far.
func (b *Builder) Size() int { return len(b.terms) }

// Charge calls build, and takes a step from the budget for each piece of its work. It panics, for [Recover], if the steps run out.
func (b *Builder) Charge(budget *Budget, build func()) {
	start := b.work
	b.allowed = int64(start) + max(budget.Steps, 1)
	defer func() {
		b.allowed = 0
		budget.Steps -= int64(b.work - start)
	}()
	build()
}

// Work returns how many pieces of work the builder has done.
func (b *Builder) Work() int { return b.work }

// Spend counts a piece of work against the builder's limit.
func (b *Builder) Spend() {
	b.work++
	if b.work > mostWork || len(b.terms) > mostTerms {
		panic(stop{ErrTooLarge})
	}
	if b.allowed != 0 && int64(b.work) > b.allowed {
		panic(stop{ErrBudget})
	}
	if b.work%8192 == 0 && b.Poll != nil {
		b.Poll()
	}
}

// intern returns the one term that has t's structure.
func (b *Builder) intern(t Term) *Term {
	b.Spend()
	key := append(b.key[:0], byte(t.op))
	key = binary.AppendUvarint(key, uint64(t.width))
	key = binary.AppendUvarint(key, uint64(t.low))
	key = binary.AppendUvarint(key, uint64(len(t.args)))
	for _, arg := range t.args {
		key = binary.AppendUvarint(key, uint64(arg.id))
	}
	if t.value != nil {
		key = appendNumber(key, t.value)
	}
	for _, c := range t.coefficients {
		key = appendNumber(key, c)
	}
	key = append(key, t.name...)
	b.key = key
	if found := b.terms[string(key)]; found != nil {
		return found
	}
	made := new(Term)
	*made = t
	for _, arg := range t.args {
		made.undef = made.undef || arg.undef
	}
	made.zeros, made.ones = knownBits(made)
	if t.op != opConst && t.width <= 64 && made.zeros|made.ones == mask(t.width) {
		return b.Uint(t.width, made.ones)
	}
	made.id = len(b.terms)
	b.terms[string(key)] = made
	return made
}

func appendNumber(key []byte, n *big.Int) []byte {
	key = binary.AppendUvarint(key, uint64(len(n.Bits())))
	for _, word := range n.Bits() {
		key = binary.AppendUvarint(key, uint64(word))
	}
	return key
}

// node makes a term that needs nothing but its arguments, and folds it if they are constants.
func (b *Builder) node(op op, width int, args ...*Term) *Term {
	return b.folded(Term{op: op, width: width, args: args})
}

func (b *Builder) folded(t Term) *Term {
	for _, arg := range t.args {
		if arg.op != opConst {
			return b.intern(t)
		}
	}
	values := make([]*big.Int, len(t.args))
	for i, arg := range t.args {
		values[i] = arg.value
	}
	return b.Const(t.width, compute(&t, values))
}

// remember returns the result of a request, and works it out only the first time.
func (b *Builder) remember(r request, work func() *Term) *Term {
	if b.results[r] == nil {
		b.Spend()
		result := work()
		b.results[r] = result
	}
	return b.results[r]
}

// Const returns n, wrapped to a width.
func (b *Builder) Const(width int, n *big.Int) *Term {
	return b.intern(Term{op: opConst, width: width, value: wrap(n, width)})
}

// Uint returns n, wrapped to a width.
func (b *Builder) Uint(width int, n uint64) *Term { return b.Const(width, new(big.Int).SetUint64(n)) }

// Int returns n, wrapped to a width.
func (b *Builder) Int(width int, n int64) *Term { return b.Const(width, big.NewInt(n)) }

// Bool returns True or False.
func (b *Builder) Bool(holds bool) *Term {
	if holds {
		return b.True
	}
	return b.False
}

// Var returns the variable with a name and a width.
func (b *Builder) Var(name string, width int) *Term {
	return b.intern(Term{op: opVar, width: width, name: name})
}

// Undef returns a variable that is marked, so that [Builder.RenameUndef] finds it.
func (b *Builder) Undef(name string, width int) *Term {
	return b.intern(Term{op: opVar, width: width, name: "undef " + name, undef: true})
}

// Apply returns a function's result. Functions are told apart by name and by their widths.
func (b *Builder) Apply(f Func, args ...*Term) *Term {
	name := fmt.Appendf(nil, "%s:%d", f.Name, f.Width)
	for _, arg := range args {
		name = fmt.Appendf(name, ",%d", arg.width)
	}
	if b.funcs[string(name)] == nil {
		b.funcs[string(name)] = &f
	}
	t := Term{op: opApply, width: f.Width, args: slices.Clone(args), name: string(name), fn: b.funcs[string(name)]}
	if f.Fold != nil {
		return b.folded(t)
	}
	return b.intern(t)
}

func mask(width int) uint64 { return ^uint64(0) >> (64 - width) }

// knownBits works out which bits of a term are the same whatever its variables are.
func knownBits(t *Term) (zeros, ones uint64) {
	if t.width > 64 {
		return 0, 0
	}
	all := mask(t.width)
	switch t.op {
	case opConst:
		return ^t.value.Uint64() & all, t.value.Uint64()
	case opNot:
		return t.args[0].ones, t.args[0].zeros
	case opAnd:
		return t.args[0].zeros | t.args[1].zeros, t.args[0].ones & t.args[1].ones
	case opOr:
		return t.args[0].zeros & t.args[1].zeros, t.args[0].ones | t.args[1].ones
	case opXor:
		x, y := t.args[0], t.args[1]
		return x.zeros&y.zeros | x.ones&y.ones, x.zeros&y.ones | x.ones&y.zeros
	case opIte:
		return t.args[1].zeros & t.args[2].zeros, t.args[1].ones & t.args[2].ones
	case opConcat:
		high, low := t.args[0], t.args[1]
		return high.zeros<<low.width | low.zeros, high.ones<<low.width | low.ones
	case opExtract:
		return t.args[0].zeros >> t.low & all, t.args[0].ones >> t.low & all
	case opSExt:
		x := t.args[0]
		extend := func(known uint64) uint64 { return uint64(int64(known<<(64-x.width))>>(64-x.width)) & all }
		return extend(x.zeros), extend(x.ones)
	case opSum:
		// Below the lowest bit that any addend can set, the sum is its constant part.
		clear := t.width
		for i, arg := range t.args {
			clear = min(clear, int(t.coefficients[i].TrailingZeroBits())+bits.TrailingZeros64(^arg.zeros))
		}
		return ^t.value.Uint64() & mask(clear), t.value.Uint64() & mask(clear)
	}
	return 0, 0
}

// walk calls visit once for each term that the roots are made of, arguments first.
func walk(seen map[*Term]bool, visit func(*Term), roots ...*Term) {
	for _, t := range roots {
		if !seen[t] {
			seen[t] = true
			walk(seen, visit, t.args...)
			visit(t)
		}
	}
}
