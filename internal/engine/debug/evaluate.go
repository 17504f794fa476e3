package debug

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
)

// Evaluate works out an expression in a frame. It changes nothing in the run.
func (e *Expression) Evaluate(f Frame) (Datum, error) { return f.evaluate(e.root) }

func (e *Expression) holds(f Frame) (bool, error) {
	n, err := f.number(e.root)
	return err == nil && !n.isZero(), err
}

func (f Frame) evaluate(n *node) (Datum, error) {
	switch {
	case n.token == "sizeof":
		return f.sizeOf(n)
	case n.token == "(":
		return f.cast(n)
	case n.token == "?":
		condition, err := f.number(n.left)
		if err != nil {
			return Datum{}, err
		} else if condition.isZero() {
			return f.evaluate(n.right.right)
		}
		return f.evaluate(n.right.left)
	case n.left == nil:
		if value, ok := literal(n.token); ok {
			return f.datum(value), nil
		}
		return f.lookup(n.token)
	case n.token == "." || n.token == "[" || n.right == nil && (n.token == "*" || n.token == "&"):
		d, err := f.evaluate(n.left)
		if err != nil {
			return Datum{}, err
		}
		return f.follow(n, d)
	}
	return f.compute(n)
}

// follow applies an operator that leads from one datum to another.
func (f Frame) follow(n *node, d Datum) (Datum, error) {
	switch n.token {
	case "*":
		return d.decayed().pointee(0)
	case "&":
		if d.address == 0 {
			return d, errors.New("that value is not in memory, so it has no address")
		}
		return d.pointerLike(d), nil
	case ".":
		if t := d.underlying(); t != nil && t.Pointee() != nil || t == nil && d.IR == ir.Ptr && d.repeat == 0 { // as for an object of Swift, or heap#3.next
			var err error
			d, err = d.pointee(0)
			if err != nil {
				return d, err
			}
		}
		if member, ok := d.member("."+n.right.token, 0); ok {
			return member.referred(), nil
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
	switch t := d.underlying(); {
	case !isArray:
		return d.pointee(i)
	case d.repeat == 0 && t != nil && d.dims+1 < len(t.Dims) && like.dims == 0:
		return d, errNoStride
	case i >= count:
		return d, fmt.Errorf("the index %d is outside an array of %d", int64(i), count)
	}
	return d.part(i*stride, like), nil
}

// member finds a member by its step, or else inside anonymous members and bases.
func (d Datum) member(step string, depth int) (Datum, bool) {
	if _, _, _, isArray := d.elements(); isArray || d.members() == nil || depth > deepestBase {
		return d, false
	}
	var unnamed []Datum
	for s, m := range d.members() {
		switch s {
		case step:
			return m, true
		case "":
			unnamed = append(unnamed, m)
		}
	}
	for _, m := range slices.Backward(unnamed) {
		if inner, ok := m.member(step, depth+1); ok {
			return inner, true
		}
	}
	return d, false
}

// pointee returns element i of what a pointer points to. An IR pointer has no type to go by, so it
// takes that of the object, or of its element or member, that starts at the address.
func (d Datum) pointee(i uint64) (Datum, error) {
	like, err := d.pointeeType()
	if err != nil {
		return Datum{}, err
	} else if i != 0 && like.size() == 0 {
		return Datum{}, errNoStride
	}
	return d.run.datumAt(d.target()+i*like.size(), like)
}

var errNoStride = errors.New("the debug information does not give the size of its elements")

func (d Datum) pointeeType() (Datum, error) {
	holder := d.scalarType()
	if holder == nil || !holder.IsPtr() {
		return d, fmt.Errorf("a value of type %s is not a pointer", d.TypeName())
	}
	if d.scalar(holder).Undefined != nil {
		return d, fmt.Errorf("the pointer is %s", d.scalarText(holder))
	}
	if t := d.underlying(); t != nil && t.Elem.Underlying().Kind != ditype.Void {
		return Datum{Source: t.Elem, run: d.run}, nil
	}
	return d.run.typedAt(d.target())
}

// pointerLike returns d's address, as a pointer to the type of like.
func (d Datum) pointerLike(like Datum) Datum {
	if like.Source == nil {
		return d.run.pointerTo(d.address, nil)
	}
	return d.run.pointerTo(d.address, d.run.typeAnalysis().PointerTo(like.sourceType()))
}

// decayed turns an array in memory into a pointer to its first element, and leaves anything else.
func (d Datum) decayed() Datum {
	if like, _, _, isArray := d.elements(); isArray && d.address != 0 {
		return d.pointerLike(like)
	}
	return d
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
		if address < d.address {
			break
		}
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
func (f Frame) compute(n *node) (Datum, error) {
	x, a, err := f.operand(n.left)
	switch {
	case err != nil:
		return x, err
	case n.token == "!":
		return f.datum(truth(a.isZero())), nil
	case n.token == "&&" && a.isZero() || n.token == "||" && !a.isZero():
		return f.datum(truth(!a.isZero())), nil
	case n.right == nil && n.token == "~":
		return f.result(arithmetic("^", a, number{integer: big.NewInt(-1)}))
	case n.right == nil:
		return f.result(arithmetic("-", truth(false), a))
	}
	y, b, err := f.operand(n.right)
	switch {
	case err != nil:
		return y, err
	case n.token == "&&" || n.token == "||":
		return f.datum(truth(!b.isZero())), nil
	case n.token == "+" && y.scalarType() == ir.Ptr:
		return f.offset(n.token, y, x, a)
	case (n.token == "+" || n.token == "-") && x.scalarType() == ir.Ptr:
		return f.offset(n.token, x, y, b)
	}
	return f.result(arithmetic(n.token, a, b))
}

func (f Frame) operand(n *node) (Datum, number, error) {
	d, err := f.evaluate(n)
	if err != nil {
		return d, number{}, err
	}
	d = d.decayed()
	value, err := d.number()
	return d, value, err
}

func (f Frame) result(n number, err error) (Datum, error) { return f.datum(n), err }

// offset adds a number of elements to a pointer, or subtracts that or another pointer.
func (f Frame) offset(operator string, pointer, other Datum, n number) (Datum, error) {
	like, err := pointer.pointeeType()
	switch isPointer := other.scalarType() == ir.Ptr; {
	case err != nil:
		return like, err
	case like.size() == 0:
		return like, errNoStride
	case isPointer && operator == "-":
		return f.datum(number{integer: big.NewInt(int64(pointer.target()-other.target()) / int64(like.size()))}), nil
	case isPointer || n.integer == nil || !n.integer.IsInt64():
		return like, errors.New("only an integer can be added to a pointer")
	case operator == "-":
		return f.run.pointerTo(pointer.target()-uint64(n.integer.Int64())*like.size(), pointer.Source), nil
	}
	return f.run.pointerTo(pointer.target()+uint64(n.integer.Int64())*like.size(), pointer.Source), nil
}
