package debug

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/builder"
	"irlab/internal/diag"
	"irlab/internal/ditype"
	"irlab/internal/exec"
	"irlab/internal/exec/lower"
	"irlab/internal/ir"
	"irlab/internal/softfloat"
)

// Evaluate works out an expression in a frame. It changes nothing in the run.
func (e *Expression) Evaluate(f Frame) (Datum, error) { return f.evaluate(e.root) }

func (e *Expression) holds(f Frame) (bool, error) {
	n, err := f.number(e.root)
	return err == nil && !n.isZero(), err
}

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
	v := exec.ScalarValue(ir.Double, math.Float64bits(n.float))
	if n.integer != nil {
		t := ir.Int(max(n.integer.BitLen()+1, 64))
		var words []uint64
		for _, w := range ir.NewBigInt(t, n.integer).Unsigned().Bits() {
			words = append(words, uint64(w))
		}
		v = exec.ScalarValue(t, words...)
	}
	d := f.run.datumOf(v)
	d.value = nil
	return d
}

func (f Frame) number(n *node) (number, error) {
	d, err := f.evaluate(n)
	if err != nil {
		return number{}, err
	}
	t := d.scalarType()
	if t == nil {
		return number{}, fmt.Errorf("a value of type %s is not a number", d.TypeName())
	}
	s := d.scalar(t)
	switch {
	case s.Undefined != nil:
		return number{}, fmt.Errorf("a value in it is %s", d.scalarText(t))
	case t.IsFloat():
		return number{float: lower.Format(t).Float64(softfloat.Bits{Lo: s.Bits[0], Hi: s.Bits[len(s.Bits)-1] * uint64(len(s.Bits)-1)})}, nil
	case d.Source != nil:
		return number{integer: s.Int(lower.Bits(t), d.Source.IsSigned())}, nil
	}
	return number{integer: s.Int(lower.Bits(t), t.IsInt() && t != ir.I1)}, nil
}

func (f Frame) evaluate(n *node) (Datum, error) {
	switch {
	case n.left == nil:
		if value, ok := literal(n.token); ok {
			return f.datum(value), nil
		}
		return f.lookup(n.token)
	case n.token == "." || n.token == "[" || n.right == nil && (n.token == "*" || n.token == "&"):
		d, err := f.evaluate(n.left)
		if err != nil {
			return d, err
		}
		return f.follow(n, d)
	}
	result, err := f.compute(n)
	return f.datum(result), err
}

// follow applies an operator that leads from one datum to another.
func (f Frame) follow(n *node, d Datum) (Datum, error) {
	switch n.token {
	case "*":
		return d.pointee(0)
	case "&":
		if d.address == 0 {
			return d, errors.New("that value is not in memory, so it has no address")
		}
		pointer := f.run.datumOf(exec.ScalarValue(ir.Ptr, d.address))
		if pointer.value = nil; d.Source != nil && d.dims == 0 {
			pointer.Source = f.run.typeAnalysis().PointerTo(d.Source)
		}
		return pointer, nil
	case ".":
		if t := d.underlying(); t != nil && t.Kind == ditype.Reference {
			var err error
			if d, err = d.pointee(0); err != nil {
				return d, err
			}
		}
		if member, ok := d.member("."+n.right.token, 0); ok {
			return member, nil
		}
		return d, fmt.Errorf("%s has no member named %s", d.TypeName(), n.right.token)
	}
	index, err := f.number(n.right)
	if err != nil {
		return d, err
	} else if index.integer == nil || !index.integer.IsInt64() {
		return d, errors.New("an index must be an integer")
	}
	i := uint64(index.integer.Int64())
	like, count, stride, isArray := d.elements()
	switch {
	case !isArray:
		return d.pointee(i)
	case i >= count:
		return d, fmt.Errorf("the index %d is outside an array of %d", int64(i), count)
	}
	return d.part(i*stride, like), nil
}

// member finds a member by its step, also inside bases and anonymous members.
func (d Datum) member(step string, depth int) (Datum, bool) {
	if _, _, _, isArray := d.elements(); isArray || d.members() == nil || depth > 32 {
		return d, false
	}
	for s, m := range d.members() {
		switch s {
		case step:
			return m, true
		case "":
			if inner, ok := m.member(step, depth+1); ok {
				return inner, true
			}
		}
	}
	return d, false
}

// pointee returns element i of what a pointer points to. An IR pointer has no type to go by, so it
// takes that of the object, or of its element or member, that starts at the address.
func (d Datum) pointee(i uint64) (Datum, error) {
	holder := d.scalarType()
	if holder == nil || !holder.IsPtr() {
		return d, fmt.Errorf("a value of type %s is not a pointer", d.TypeName())
	}
	if d.scalar(holder).Undefined != nil {
		return d, fmt.Errorf("the pointer is %s", d.scalarText(holder))
	}
	like := Datum{run: d.run}
	if t := d.underlying(); t != nil && t.Elem.Underlying().Kind != ditype.Void {
		like.Source = t.Elem
	} else {
		var err error
		if like, err = d.run.typedAt(d.target()); err != nil {
			return d, err
		}
	}
	return d.run.datumAt(d.target()+i*like.size(), like)
}

// typedAt returns the outermost thing other than an array that starts at an address.
func (r *Run) typedAt(address uint64) (Datum, error) {
	if _, err := r.datumAt(address, Datum{IR: ir.I8}); err != nil {
		return Datum{}, err
	}
	o, _ := r.machine.Object(address)
	d := r.contents(o)
descend:
	for range 64 {
		if like, _, stride, isArray := d.elements(); isArray && stride > 0 {
			d = d.part((address-d.address)/stride*stride, like)
			continue
		}
		if d.address == address {
			return d, nil
		} else if d.members() == nil {
			break
		}
		for _, m := range d.members() {
			if address-m.address < m.size() {
				d = m
				continue descend
			}
		}
		break
	}
	return Datum{}, fmt.Errorf("no member starts at %s", o.Place(address))
}

// compute does arithmetic, which is exact on integers, and logic.
func (f Frame) compute(n *node) (number, error) {
	a, err := f.number(n.left)
	switch {
	case err != nil:
		return a, err
	case n.token == "!":
		return truth(a.isZero()), nil
	case n.right == nil:
		return arithmetic("-", truth(false), a)
	case n.token == "&&" && a.isZero() || n.token == "||" && !a.isZero():
		return truth(!a.isZero()), nil
	}
	b, err := f.number(n.right)
	if err != nil || n.token == "&&" || n.token == "||" {
		return truth(!b.isZero()), err
	}
	if strings.Contains("+-*/%", n.token) && (f.isPointer(n.left) || f.isPointer(n.right)) {
		return a, errors.New("pointers take no arithmetic here; write &p[1]")
	}
	return arithmetic(n.token, a, b)
}

func (f Frame) isPointer(n *node) bool {
	if n.right != nil && n.token != "." && n.token != "[" || n.token == "-" || n.token == "!" {
		return false
	}
	d, err := f.evaluate(n)
	return err == nil && d.scalarType() == ir.Ptr
}

func arithmetic(operator string, a, b number) (number, error) {
	x, y, exact := a.double(), b.double(), a.integer != nil && b.integer != nil
	if exact && strings.ContainsAny(operator, "<>=") {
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
	}
	do := map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem, "&": (*big.Int).And,
	}
	return number{integer: do[operator](new(big.Int), a.integer, b.integer)}, nil
}

// An UnknownName is the error of a name that means nothing where it is looked up.
type UnknownName struct{ Name, Nearest string }

func (e *UnknownName) Error() string {
	if e.Nearest != "" {
		return fmt.Sprintf("nothing here is named %s; did you mean %s?", e.Name, e.Nearest)
	}
	return "nothing here is named " + e.Name
}

// lookup finds a name. One with no sigil is a source variable, or else an SSA value or a global.
func (f Frame) lookup(token string) (Datum, error) {
	name, number := builder.DecodeName(token)
	var known []string
	if token[0] != '%' && token[0] != '@' {
		for _, v := range f.Variables() {
			if known = append(known, v.Name); v.Name == token {
				return v.Datum, v.Err
			}
		}
		if g := f.global(token); g != nil && g.Meta.Get("dbg") != nil {
			return f.run.globalDatum(g)
		}
	}
	// With debug information, a bare name that is out of scope must not find its alloca.
	if f.Func != nil && (token[0] == '%' || token[0] != '@' && f.Func.Meta.Get("dbg") == nil) {
		if local := builder.Local(f.Func, name, number); local != nil && local.Type() != ir.Label && f.Instr != nil {
			if v, ok := f.latest(local); ok {
				return f.run.datumOf(v), nil
			}
			return Datum{}, fmt.Errorf("%s has no value here: its definition is not on every path to this point", ir.Ref(local))
		}
		for v := range f.Func.Locals() {
			known = append(known, ir.Ref(v))
		}
	}
	if g := builder.Global(f.run.module, name, number); g != nil && token[0] != '%' {
		return f.run.globalDatum(g)
	}
	return Datum{}, &UnknownName{token, diag.Nearest(token, slices.Values(known))}
}

// globalDatum returns the contents of a variable, or the address of a function.
func (r *Run) globalDatum(g ir.GlobalValue) (Datum, error) {
	if _, isFunc := g.(*ir.Func); g.IsDeclaration() && !isFunc {
		return Datum{}, fmt.Errorf("%s is only declared", ir.Ref(g))
	}
	address, err := r.machine.AddressOf(g)
	if err != nil {
		return Datum{}, err
	}
	if o, ok := r.machine.Object(address); ok && o.Bytes != nil {
		return r.contents(o), nil
	}
	pointer := r.datumOf(exec.ScalarValue(ir.Ptr, address))
	pointer.value = nil
	return pointer, nil
}
