package smt

import (
	"math/big"
	"slices"
)

var (
	zero = new(big.Int)
	one  = big.NewInt(1)
)

func power(n int) *big.Int { return new(big.Int).Lsh(one, uint(n)) }

var smallOnes = func() (table [129]*big.Int) {
	for width := range table {
		table[width] = new(big.Int).Sub(power(width), one)
	}
	return table
}()

func allOnes(width int) *big.Int {
	if width < len(smallOnes) {
		return smallOnes[width]
	}
	return new(big.Int).Sub(power(width), one)
}

// wrap returns n modulo 2^width. Numbers are shared, so none is ever changed in place.
func wrap(n *big.Int, width int) *big.Int {
	if n.Sign() >= 0 && n.BitLen() <= width {
		return n
	}
	return new(big.Int).And(n, allOnes(width))
}

// Signed reads the bits of n as a number with a sign.
func Signed(n *big.Int, width int) *big.Int {
	if n.Bit(width-1) == 0 {
		return n
	}
	return new(big.Int).Sub(n, power(width))
}

func truth(holds bool) *big.Int {
	if holds {
		return one
	}
	return zero
}

// compute gives the value of t from those of its arguments. Division by zero is as SMT-LIB has it.
func compute(t *Term, args []*big.Int) *big.Int {
	r := new(big.Int)
	x, y := args[0], args[len(args)-1]
	signed := func(n *big.Int) *big.Int { return Signed(n, t.args[0].width) }
	distance := func() uint {
		if y.IsUint64() && y.Uint64() < uint64(t.width) {
			return uint(y.Uint64())
		}
		return uint(t.width)
	}
	switch t.op {
	case opApply:
		r = t.fn.Fold(args)
	case opNot:
		r.Not(x)
	case opAnd:
		r.And(x, y)
	case opOr:
		r.Or(x, y)
	case opXor:
		r.Xor(x, y)
	case opIte:
		return args[2-x.Sign()]
	case opEq:
		return truth(x.Cmp(y) == 0)
	case opUlt:
		return truth(x.Cmp(y) < 0)
	case opSlt:
		return truth(signed(x).Cmp(signed(y)) < 0)
	case opSum:
		r.Set(t.value)
		for i, arg := range args {
			r.Add(r, new(big.Int).Mul(t.coefficients[i], arg))
		}
	case opProduct:
		r.Set(one)
		for _, arg := range args {
			r.Mul(r, arg)
		}
	case opUDiv:
		if y.Sign() == 0 {
			return allOnes(t.width)
		}
		r.Quo(x, y)
	case opURem:
		if y.Sign() == 0 {
			return x
		}
		r.Rem(x, y)
	case opSDiv:
		switch {
		case y.Sign() != 0:
			r.Quo(signed(x), signed(y))
		case signed(x).Sign() < 0:
			return one
		default:
			return allOnes(t.width)
		}
	case opSRem:
		if y.Sign() == 0 {
			return x
		}
		r.Rem(signed(x), signed(y))
	case opShl:
		r.Lsh(x, distance())
	case opLShr:
		r.Rsh(x, distance())
	case opAShr:
		r.Rsh(signed(x), distance())
	case opConcat:
		r.Or(r.Lsh(x, uint(t.args[1].width)), y)
	case opExtract:
		r.Rsh(x, uint(t.low))
	case opSExt:
		r = signed(x)
	}
	return wrap(r, t.width)
}

// A Model gives every variable a value and every function a table. What it does not list is zero.
type Model struct {
	values map[*Term]*big.Int // of the variables, and of the terms evaluated so far
	tables map[*Func][]Row
	rows   map[point]*big.Int
}

// A Row is a function's result for some arguments.
type Row struct {
	Args   []*big.Int
	Result *big.Int
}

// A point is a function with the values of its arguments.
type point struct {
	fn   *Func
	args string
}

func pointAt(fn *Func, args []*big.Int) point {
	var key []byte
	for _, arg := range args {
		key = appendNumber(key, arg)
	}
	return point{fn, string(key)}
}

func newModel() *Model {
	return &Model{values: map[*Term]*big.Int{}, tables: map[*Func][]Row{}, rows: map[point]*big.Int{}}
}

func (m *Model) addRow(fn *Func, row Row) {
	at := pointAt(fn, row.Args)
	if m.rows[at] == nil {
		m.rows[at] = row.Result
		m.tables[fn] = append(m.tables[fn], row)
	}
}

// Value returns the value of any term. The caller must not change it.
func (m *Model) Value(t *Term) *big.Int {
	if t.op == opConst {
		return t.value
	}
	if known := m.values[t]; known != nil {
		return known
	}
	args := make([]*big.Int, len(t.args))
	for i, arg := range t.args {
		args[i] = m.Value(arg)
	}
	result := zero
	switch {
	case t.op == opVar:
	case t.op != opApply:
		result = compute(t, args)
	case m.rows[pointAt(t.fn, args)] != nil:
		result = m.rows[pointAt(t.fn, args)]
	case t.fn.Fold != nil:
		result = compute(t, args)
	}
	m.values[t] = result
	return result
}

// Holds reports whether a condition is true.
func (m *Model) Holds(t *Term) bool { return m.Value(t).Sign() != 0 }

// LeadsToUndef reports whether t has a variable that is marked undef, outside the branches that the model does not take.
func (m *Model) LeadsToUndef(t *Term) bool {
	seen := map[*Term]bool{}
	for work := []*Term{t}; len(work) > 0; work = work[1:] {
		switch t := work[0]; {
		case !t.undef || seen[t]:
		case t.op == opVar:
			return true
		case t.op == opIte && !t.args[0].undef:
			work = append(work, t.args[2-m.Value(t.args[0]).Sign()])
		default:
			work = append(work, t.args...)
		}
		seen[work[0]] = true
	}
	return false
}

// Uint returns the value of a term of at most 64 bits.
func (m *Model) Uint(t *Term) uint64 { return m.Value(t).Uint64() }

// IsExact reports whether each function that has a meaning has its true results in the model.
func (m *Model) IsExact() bool {
	for fn, rows := range m.tables {
		wrong := func(row Row) bool { return fn.Fold(row.Args).Cmp(row.Result) != 0 }
		if fn.Fold != nil && slices.ContainsFunc(rows, wrong) {
			return false
		}
	}
	return true
}
