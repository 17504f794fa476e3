package refine

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem"
)

// mostNumbers is how many of the integers that the code compares with are tried, with their neighbours.
const mostNumbers = 8

func intValue(t *ir.Type, n *big.Int) value {
	bits := ir.NewBigInt(t, n).Unsigned()
	if bits.BitLen() > 128 {
		return value{wide: bits}
	}
	return value{lo: ir.NewBigInt(ir.I64, bits).Lo, hi: ir.NewBigInt(ir.I64, new(big.Int).Rsh(bits, 64)).Lo}
}

func (v value) scalar(t *ir.Type) engine.Scalar {
	s := engine.ScalarValue(t, v.lo, v.hi).Parts[0]
	if v.wide != nil {
		s.Bits = wordsOf(t, sem.FromBig(t.Bits, v.wide))
	}
	if v.poison || v.undef {
		s.Undefined = wordsOf(t, sem.Int(lower.Bits(t), -1))
		s.Poison = v.poison
	}
	return s
}

func wordsOf(t *ir.Type, bits sem.BitVec) []uint64 {
	words := make([]uint64, lower.Words(t))
	for i := range words {
		words[i] = bits.Word(i)
	}
	return words
}

// offerNumbers gives a slot its small values, then those that the code compares with, then the extremes.
func (pl *plan) offerNumbers(s *slot, attrs ir.Attrs) {
	offer := func(v value) {
		if !slices.Contains(s.choices, v) {
			s.choices = append(s.choices, v)
		}
	}
	if s.typ.IsFloat() {
		for i, x := range []float64{0, 1, 2, -1, 0.5, 0.1, math.Copysign(0, -1), 1e30, math.Inf(1), math.NaN()} {
			bits := sem.Format(s.typ).FromFloat64(x)
			if i < 6 || !attrs.Has("nofpclass") {
				offer(value{lo: bits.Lo, hi: bits.Hi})
				s.edges = max(i-5, 0)
			}
		}
		return
	}
	numbers := []int64{0, 1, 2, 3, 4, -1, -2, 7, 16}
	for _, n := range pl.numbers {
		numbers = append(numbers, n-1, n, n+1)
	}
	size := func(n int64) float64 { return math.Abs(float64(n) - 0.25) }
	slices.SortFunc(numbers, func(a, b int64) int { return cmp.Compare(size(a), size(b)) })
	low, high, ranged := rangeOf(attrs)
	if ranged {
		numbers = append(slices.DeleteFunc(numbers, func(n int64) bool { return n < low || n >= high }), low)
	}
	for _, n := range numbers {
		offer(intValue(s.typ, big.NewInt(n)))
	}
	if usual := len(s.choices); !ranged {
		least := new(big.Int).Lsh(big.NewInt(1), uint(s.typ.Bits-1))
		offer(intValue(s.typ, new(big.Int).Sub(least, big.NewInt(1))))
		offer(intValue(s.typ, least))
		s.edges = len(s.choices) - usual
	}
}

// rangeOf reads the attribute range(i32 low, high).
func rangeOf(attrs ir.Attrs) (low, high int64, ok bool) {
	a, _ := attrs.Find("range")
	var width int
	_, err := fmt.Sscanf(a.Arg, "i%d %d, %d", &width, &low, &high)
	return low, high, err == nil
}

// What an object can be filled with. The last element is always zero, to end a string.
const (
	counting = iota
	zeros
	mixed
	scattered
)

func fill(data []byte, elem *ir.Type, how uint64) {
	size := elem.Bits / 8
	clear(data)
	for i := 0; how != zeros && (i+2)*size <= len(data); i++ {
		n := int64(i%100 + 1)
		if how == mixed {
			n = int64((i*5+3)%7 - 2)
		}
		if how == scattered {
			n = scatter(i, elem)
		}
		bits := uint64(n)
		if elem.IsFloat() {
			bits = sem.Format(elem).FromInt64(n).Lo
		}
		putBits(data[i*size:][:size], bits)
	}
}

// scatter returns numbers that look random, and are small enough that a few hundred can be added up.
func scatter(i int, elem *ir.Type) int64 {
	return int64(uint64(i+1)*0x9e3779b97f4a7c15) >> (64 - min(max(elem.Bits-10, 8), 20))
}

func putBits(data []byte, bits uint64) {
	for i := range data {
		data[i] = byte(bits >> (8 * i))
	}
}

// An input is a value for each slot of a plan.
type input []value

func (pl *plan) simplest() input {
	in := make(input, len(pl.slots))
	for i, s := range pl.slots {
		in[i] = s.choices[0]
	}
	return in
}

// given returns the input that has the arguments of Options.Args.
func (pl *plan) given() (input, error) {
	if pl.isProgram() {
		return nil, nil
	}
	var values []value
	var flatten func(v ir.Value, t *ir.Type) bool
	flatten = func(v ir.Value, t *ir.Type) bool {
		c, _ := v.(*ir.Const)
		switch {
		case c != nil && (c.Kind == ir.ConstPoison || c.Kind == ir.ConstUndef) && t.Count() == 0:
			values = append(values, value{poison: c.Kind == ir.ConstPoison, undef: c.Kind == ir.ConstUndef})
		case t.IsPtr():
			pointer, ok := pl.givenPointer(v)
			values = append(values, pointer)
			return ok
		case c != nil && c.Kind == ir.ConstInt:
			values = append(values, intValue(t, c.Unsigned()))
		case c != nil && c.Kind == ir.ConstFloat:
			values = append(values, value{lo: c.Lo, hi: c.Hi})
		case c == nil || t.Count() == 0:
			return false
		}
		for i := range t.Count() {
			if !flatten(c.Member(i), t.Member(i)) {
				return false
			}
		}
		return true
	}
	if len(pl.Args) != len(pl.f.Params()) {
		return nil, diag.Errorf(diag.Pos{}, "check passes no extra arguments to %s", ir.Ref(pl.f))
	}
	for i, arg := range pl.Args {
		if !flatten(arg, pl.f.Params()[i].Type()) {
			return nil, diag.Errorf(diag.Pos{}, "check cannot pass %s", asm.Value(arg)).
				WithHint("give numbers, null, arrays of numbers, and addresses of globals that both versions have")
		}
	}
	return append(values, pl.simplest()[pl.arguments:]...), nil
}

func (pl *plan) givenPointer(v ir.Value) (value, bool) {
	switch v := v.(type) {
	case ir.GlobalValue:
		o := pl.global(ir.Ref(v))
		return value{target: o}, o != nil
	case *ir.Const:
		switch {
		case v.Typ.IsAggregate(): // stands for a pointer to a copy of it
			layout := pl.before.module.Layout()
			if layout.Size(v.Typ) > mostBuffer {
				return value{}, false
			}
			data := make([]byte, layout.Size(v.Typ))
			o := &object{name: fmt.Sprintf("buffer(#%d)", len(pl.objects)), size: uint64(len(data)), elem: ir.I8}
			ok := encode(layout, data, v)
			o.text, o.literal = string(data), asm.Operand(v)
			if isPlainNumber(v.Typ.Elem) {
				o.elem = v.Typ.Elem
			}
			pl.objects = append(pl.objects, o)
			return value{target: o}, ok
		case v.Expr != nil && v.Expr.Op == ir.OpGEP:
			base, ok := pl.givenPointer(v.Expr.Operand(0))
			offset, variable := pl.before.module.Layout().GEPOffset(v.Expr)
			base.lo += uint64(offset)
			return base, ok && variable == nil
		}
		return value{}, v.Kind == ir.ConstNull
	}
	return value{}, false
}

// encode writes a constant that is made of plain numbers, and reports whether it is one.
func encode(layout *ir.Layout, data []byte, v ir.Value) bool {
	c, ok := v.(*ir.Const)
	switch {
	case !ok:
		return false
	case c.IsZero():
		return true
	case isPlainNumber(c.Typ):
		putBits(data[:c.Typ.Bits/8], c.Lo)
		return c.Kind == ir.ConstInt || c.Kind == ir.ConstFloat
	}
	for i := range c.Typ.Count() {
		offset := i * layout.Size(c.Typ.Member(i))
		if c.Typ.Kind == ir.StructKind {
			offset = layout.Struct(c.Typ).Offsets[i]
		}
		if !encode(layout, data[offset:], c.Member(i)) {
			return false
		}
	}
	return c.Typ.IsAggregate()
}

// argumentsOf groups the scalars of an input by parameter.
func (pl *plan) argumentsOf(in input, scalar func(*slot, value) engine.Scalar) []engine.Value {
	var args []engine.Value
	at := 0
	for _, param := range pl.f.Params() {
		parts, _ := pl.before.program.Lowered.Parts(param.Type())
		arg := engine.Value{Type: param.Type()}
		for range parts {
			arg.Parts = append(arg.Parts, scalar(pl.slots[at], in[at]))
			at++
		}
		args = append(args, arg)
	}
	if at := slices.IndexFunc(pl.slots, func(s *slot) bool { return s.kind == extrasSlot }); at >= 0 {
		for i := at + 1; i <= at+int(in[at].lo); i++ {
			args = append(args, engine.Value{Type: pl.slots[i].typ, Parts: []engine.Scalar{scalar(pl.slots[i], in[i])}})
		}
	}
	return args
}

func shown(s *slot, v value) engine.Scalar {
	scalar := v.scalar(s.typ)
	if v.target != nil && !v.poison {
		scalar.Place = placeName(v.target, v.lo)
	}
	return scalar
}

// describe words an input: the call, and what is set in the memory that the function can reach.
func (pl *plan) describe(in input) (call string, where []string) {
	var args []string
	for i, arg := range pl.argumentsOf(in, shown) {
		if i < len(pl.f.Params()) {
			args = append(args, arg.Text())
		} else {
			args = append(args, arg.String())
		}
	}
	reachable := map[*object]bool{}
	for grown := true; grown; {
		grown = false
		for i, s := range pl.slots {
			if t := in[i].target; t != nil && !reachable[t] && (s.object == nil || s.object.isGlobal || reachable[s.object]) {
				reachable[t], grown = true, true
			}
		}
	}
	for _, o := range pl.objects {
		if reachable[o] && o.literal != "" {
			where = append(where, o.name+" holds "+o.literal)
		}
	}
	if pl.script != nil {
		where = pl.describeObjects(reachable)
	}
	for i, s := range pl.slots {
		switch v := in[i]; {
		case v.keep || s.object != nil && !s.object.isGlobal && !reachable[s.object]:
		case s.kind == fillSlot:
			t := s.object.elem
			contents := [...]string{
				counting: "1, 2, 3, ...", zeros: "0, 0, 0, ...", mixed: "1, -1, 4, 2, 0, ...",
				scattered: fmt.Sprintf("%d, %d, %d, ...", scatter(0, t), scatter(1, t), scatter(2, t)),
			}[v.lo]
			where = append(where, fmt.Sprintf("%s holds %s %s", s.name, s.object.elem, contents))
		case s.kind == fieldSlot:
			place := s.name
			if s.offset == 0 && s.object.size > pl.before.module.Layout().Size(s.typ) { // not the whole object
				place += "+0"
			}
			where = append(where, fmt.Sprintf("%s holds %s %s", place, s.typ, shown(s, v).Text(s.typ)))
		case s.kind == standInSlot && v.lo == writes:
			where = append(where, "each function that is only declared adds 1 to the numbers that it may write")
		case s.kind == standInSlot && v.lo == exits:
			where = append(where, "each function that is only declared calls exit(0), if it may")
		case s.kind == standInSlot && v.lo == throwsFirst:
			where = append(where, "the first call of a function that is only declared throws an int, if it may")
		case s.kind == standInSlot && v.lo == throwsSecond:
			where = append(where, "of the calls of functions that are only declared and may throw, the second throws an int")
		}
	}
	return fmt.Sprintf("%s(%s)", ir.Ref(pl.f), strings.Join(args, ", ")), where
}
