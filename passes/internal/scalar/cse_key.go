package scalar

import (
	"encoding/binary"
	"fmt"

	"irlab/internal/ir"
)

// Keys gives equal strings to instructions that do the same to the same operands. Flags do not
// count, and nor do the attributes of calls.
type Keys struct {
	values    map[ir.Value]uint64
	types     map[*ir.Type]uint64
	constants map[string]uint64
}

// NewKeys returns a table in which no value has a number yet.
func NewKeys() Keys {
	return Keys{map[ir.Value]uint64{}, map[*ir.Type]uint64{}, map[string]uint64{}}
}

func number[K comparable](known map[K]uint64, k K) uint64 {
	if known[k] == 0 {
		known[k] = uint64(len(known)) + 1
	}
	return known[k]
}

func pack(numbers ...uint64) string {
	var key []byte
	for _, n := range numbers {
		key = binary.AppendUvarint(key, n)
	}
	return string(key)
}

// id is odd for constants, of which equal ones share it, and even for other values.
func (k Keys) id(v ir.Value) uint64 {
	c, ok := v.(*ir.Const)
	if !ok || c.Asm != nil {
		return 2 * number(k.values, v)
	}
	parts := []uint64{uint64(c.Kind), number(k.types, c.Typ), c.Lo, c.Hi}
	for _, e := range c.Elems {
		parts = append(parts, k.id(e))
	}
	key := pack(parts...) + c.Text
	if c.Big != nil {
		key += string(c.Big.Bytes())
	}
	if c.Expr != nil {
		key += fmt.Sprint(c.Expr.Flags, c.Expr.More().InRange, c.Expr.More().InRangeOperand) + k.Of(c.Expr)
	}
	return 2*number(k.constants, key) + 1
}

// ofAccess is the same for a load and for a store that it could take its value from.
func (k Keys) ofAccess(in *ir.Instr) string {
	return pack(uint64(ir.OpLoad), number(k.types, in.AccessType()), k.id(in.Address()))
}

// Of returns the key of an instruction. That of a phi includes its block, if it is in one.
func (k Keys) Of(in *ir.Instr) string {
	if in.Op == ir.OpLoad {
		return k.ofAccess(in)
	}
	var ids []uint64
	for _, v := range in.Operands() {
		ids = append(ids, k.id(v))
	}
	pred := in.Pred
	compares := in.Op.Info().Form == ir.FormCompare
	if (compares || in.Op.Info().Commutative) && ids[0] > ids[1] {
		ids[0], ids[1] = ids[1], ids[0]
		if compares {
			pred = pred.Swapped()
		}
	}
	if in.Op == ir.OpPhi && in.Block() != nil {
		ids = append(ids, k.id(in.Block()))
	}
	ids = append(ids, in.More().Indices...)
	return pack(uint64(in.Op), uint64(pred), number(k.types, in.Type()), number(k.types, in.Elem)) + pack(ids...)
}

// OfValue returns a key for a value itself.
func (k Keys) OfValue(v ir.Value) string { return pack(k.id(v)) }
