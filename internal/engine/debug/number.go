package debug

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// A number is an exact integer or, if that is nil, a double.
type number struct {
	integer *big.Int
	float   float64
}

func truth(b bool) number {
	if b {
		return number{integer: big.NewInt(1)}
	}
	return number{integer: new(big.Int)}
}

func (n number) double() float64 {
	if n.integer != nil {
		n.float, _ = n.integer.Float64()
	}
	return n.float
}

func (n number) isZero() bool { return n.double() == 0 }

func literal(token string) (number, bool) {
	switch {
	case token == "true" || token == "false" || token == "null" || token == "NULL" || token == "nullptr":
		return truth(token == "true"), true
	case strings.HasPrefix(token, "'"):
		c, _, _, err := strconv.UnquoteChar(strings.Replace(token[1:], `\0`, `\000`, 1), '\'')
		return number{integer: big.NewInt(int64(c))}, err == nil
	case token == "" || token[0] < '0' || token[0] > '9':
		return number{}, false
	}
	if n, ok := new(big.Int).SetString(token, 0); ok {
		return number{integer: n}, true
	}
	x, err := strconv.ParseFloat(token, 64)
	return number{float: x}, err == nil
}

// datum gives a computed number a type that shows it bare.
func (f Frame) datum(n number) Datum {
	v := engine.ScalarValue(ir.Double, math.Float64bits(n.float))
	if n.integer != nil {
		t := ir.Int(max(n.integer.BitLen()+1, 64))
		var words []uint64
		for _, w := range ir.NewBigInt(t, n.integer).Unsigned().Bits() {
			words = append(words, uint64(w))
		}
		v = engine.ScalarValue(t, words...)
	}
	d := f.run.datumOf(v)
	d.value = nil
	return d
}

func (f Frame) number(n *node) (number, error) {
	_, value, err := f.operand(n)
	return value, err
}

func (d Datum) number() (number, error) {
	t := d.scalarType()
	if t == nil && d.members() == nil && d.size() > uint64(len(d.bytes)) {
		return number{}, errors.New("a value in it is " + outOfBounds)
	} else if t == nil {
		return number{}, fmt.Errorf("a value of type %s is not a number", d.TypeName())
	}
	s := d.scalar(t)
	switch {
	case s.Undefined != nil:
		return number{}, fmt.Errorf("a value in it is %s", d.scalarText(t))
	case t.IsFloat():
		return number{float: sem.Format(t).Float64(softfloat.Bits{Lo: s.Bits[0], Hi: s.Bits[len(s.Bits)-1] * uint64(len(s.Bits)-1)})}, nil
	case d.Source != nil:
		return number{integer: s.Int(lower.Bits(t), d.Source.IsSigned())}, nil
	}
	return number{integer: s.Int(lower.Bits(t), t.IsInt() && t != ir.I1)}, nil
}

const farthestShift = 128

func arithmetic(operator string, a, b number) (number, error) {
	x := a.double()
	y := b.double()
	exact := a.integer != nil && b.integer != nil
	if exact && strings.ContainsAny(operator, "<>=") && operator != "<<" && operator != ">>" {
		x, y = float64(a.integer.Cmp(b.integer)), 0
	}
	if answer, ok := map[string]bool{"==": x == y, "!=": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y}[operator]; ok {
		return truth(answer), nil
	}
	if result, ok := map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y}[operator]; ok && !exact {
		return number{float: result}, nil
	}
	switch {
	case !exact:
		return a, fmt.Errorf("%s needs integers", operator)
	case y == 0 && (operator == "/" || operator == "%"):
		return a, errors.New("the divisor is zero")
	case (operator == "<<" || operator == ">>") && (y < 0 || y > farthestShift):
		return a, fmt.Errorf("a shift must be by 0 to %d bits", farthestShift)
	case operator == "<<":
		return number{integer: new(big.Int).Lsh(a.integer, uint(y))}, nil
	case operator == ">>":
		return number{integer: new(big.Int).Rsh(a.integer, uint(y))}, nil
	}
	do := map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
		"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
	}
	return number{integer: do[operator](new(big.Int), a.integer, b.integer)}, nil
}
