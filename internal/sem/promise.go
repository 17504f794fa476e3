package sem

import (
	"math/big"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// A Promise is what attributes, metadata and fast-math flags say about a value. A value that breaks
// it becomes poison, and under NoUndef poison is undefined behaviour.
type Promise struct {
	// NoUndef also rules out undef bits, which whoever runs the instructions must look for.
	NoUndef   bool
	NonNull   bool
	Align     uint64
	Ranges    [][]Range // the value is in one range of each list
	NoFPClass ClassMask
	Flags     ir.Flags // nnan, ninf and nsz
	// These are numbers of bytes. To break either is undefined behaviour.
	Dereferenceable, DereferenceableOrNull uint64
}

// A Range is the integers from Low up to but not including High. It may wrap around.
type Range struct{ Low, High BitVec }

// PoisonNotAllowed is the cause of undefined behaviour when poison meets noundef.
var PoisonNotAllowed = Cause{"noundef", "the value is poison, which noundef rules out"}

// IsEmpty reports whether the promise says nothing.
func (p Promise) IsEmpty() bool { return !p.NoUndef && p.OnlyNoUndef() }

// OnlyNoUndef reports whether the promise says nothing about the bits of a value.
func (p Promise) OnlyNoUndef() bool {
	return !p.NonNull && p.Align <= 1 && p.Ranges == nil && p.NoFPClass == 0 && p.Flags == 0 &&
		p.Dereferenceable == 0 && p.DereferenceableOrNull == 0
}

// On returns the operation that holds its one operand, of type t, to the promise. It returns nil
// if the promise is empty, or the type is one that [Of] refuses.
func (p Promise) On(t *ir.Type) *Operation {
	if p.IsEmpty() || !isSupported(t) {
		return nil
	}
	return &Operation{Name: "promise", Result: t, Operands: []*ir.Type{t}, Flags: p.Flags, entry: &promiseEntry, promise: &p}
}

// Promise returns the promise that an operation from [Promise.On] checks, and nil for any other.
func (op *Operation) Promise() *Promise { return op.promise }

const valueFlags = ir.FlagNNaN | ir.FlagNInf | ir.FlagNSZ

// PromiseOf returns what lists of attributes, taken together, promise about a value of type t.
func PromiseOf(t *ir.Type, lists ...ir.Attrs) Promise {
	var p Promise
	for _, attrs := range lists {
		for a := range attrs.All() {
			if a.Form < ir.AttrKey {
				p.addAttribute(t.Scalar(), a)
			}
		}
		if attrs.Has("byval") {
			p.Align = 0 // there it is the alignment of the copy
		}
	}
	return p
}

// ArgumentPromise returns what a call, and the function that it names, promise about argument i.
func ArgumentPromise(call *ir.Instr, i int) Promise {
	t := call.Args()[i].Type()
	lists := []ir.Attrs{call.CallAttrs().Param(i)}
	callee := call.Callee()
	if callee != nil && i < len(callee.Sig.Fields) && callee.Sig.Fields[i] == t {
		lists = append(lists, callee.Attrs.Param(i))
	}
	p := PromiseOf(t, lists...)
	if t.Scalar().IsFloat() && !isOperation(call) {
		p.Flags = call.Flags & valueFlags
	}
	return p
}

// ResultPromise returns what is promised about the result of a call, a load or a phi. Where [Of]
// gives an operation, that applies the fast-math flags, and they are left out here.
func ResultPromise(in *ir.Instr) Promise {
	var p Promise
	if in.IsCall() {
		lists := []ir.Attrs{in.CallAttrs().Result}
		callee := in.Callee()
		if callee != nil && callee.Sig.Elem == in.Type() {
			lists = append(lists, callee.Attrs.Result)
		}
		p = PromiseOf(in.Type(), lists...)
	}
	if in.Flags&valueFlags != 0 && !isOperation(in) {
		p.Flags = in.Flags & valueFlags
	}
	if in.IsCall() || in.Op == ir.OpLoad {
		for _, m := range in.Meta {
			p.addMetadata(in.Type().Scalar(), m)
		}
	}
	return p
}

func isOperation(in *ir.Instr) bool {
	op, _ := Of(in)
	return op != nil
}

var classNames = map[string]ClassMask{
	"snan": 1, "qnan": 2, "nan": 3, "ninf": 4, "nnorm": 8, "nsub": 16, "nzero": 32, "pzero": 64, "psub": 128, "pnorm": 256,
	"pinf": 512, "inf": 516, "norm": 264, "sub": 144, "zero": 96, "all": 1023,
}

func (p *Promise) addAttribute(t *ir.Type, a ir.Attr) {
	switch a.Name {
	case "range":
		// The argument reads "i8 0, 10".
		words := strings.Fields(strings.ReplaceAll(a.Arg, ",", " "))
		if len(words) == 3 && t.IsInt() {
			p.Ranges = append(p.Ranges, []Range{{parseBound(t, words[1]), parseBound(t, words[2])}})
		}
	case "nofpclass":
		for word := range strings.FieldsSeq(a.Arg) {
			mask, _ := strconv.ParseUint(word, 10, 16)
			p.NoFPClass |= classNames[word] | ClassMask(mask)
		}
	case "noundef", "nonnull":
		p.add(a.Name, 0)
	case "align", "dereferenceable", "dereferenceable_or_null":
		n, _ := strconv.ParseUint(a.Arg, 10, 64)
		p.add(a.Name, n)
	}
}

func parseBound(t *ir.Type, text string) BitVec {
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return Bool(text == "true").Resize(t.Bits)
	}
	return FromBig(t.Bits, n)
}

func (p *Promise) addMetadata(t *ir.Type, m ir.Attachment) {
	if m.Node == nil {
		return
	}
	var numbers []BitVec
	for _, field := range m.Node.Fields {
		v, _ := field.Value.(ir.MDValue)
		c, ok := v.Value.(*ir.Const)
		if ok && c.Kind == ir.ConstInt {
			numbers = append(numbers, FromConst(c))
		}
	}
	switch {
	case len(numbers) == 0:
		p.add(m.Kind, 0)
	case m.Kind == "range" && t.IsInt():
		var union []Range
		for i := 0; i+1 < len(numbers); i += 2 {
			union = append(union, Range{numbers[i].Resize(t.Bits), numbers[i+1].Resize(t.Bits)})
		}
		p.Ranges = append(p.Ranges, union)
	default:
		p.add(m.Kind, numbers[0].Word(0))
	}
}

// add takes in what can be said both by an attribute and by metadata of the same name.
func (p *Promise) add(name string, n uint64) {
	switch name {
	case "noundef":
		p.NoUndef = true
	case "nonnull":
		p.NonNull = true
	case "align":
		p.Align = max(p.Align, n)
	case "nofpclass":
		p.NoFPClass |= ClassMask(n)
	case "dereferenceable":
		p.NoUndef = true
		p.Dereferenceable = max(p.Dereferenceable, n)
	case "dereferenceable_or_null":
		p.NoUndef = true
		p.DereferenceableOrNull = max(p.DereferenceableOrNull, n)
	}
}

var promiseEntry = entry{traits: mayTrap, meaning: func(c *context) {
	for i, v := range c.operands[0] {
		c.beginLane(i)
		t := scalarAt(c.Result, i)
		a := c.fastMath(t, c.use(v))
		c.checkPromise(t, a)
		if c.promise.NoUndef {
			c.undefinedIf(c.poison, PoisonNotAllowed)
		}
		if t.IsPtr() {
			c.checkDereferenceable(a)
		}
		c.yield(a)
	}
}}

func (c *context) checkPromise(t *ir.Type, a term) {
	p := c.promise
	if p.NonNull && t.IsPtr() {
		c.poisonIf(a.isZero(), Cause{"nonnull", "the pointer is null, which nonnull rules out"})
	}
	if p.Align > 1 && t.IsPtr() {
		c.poisonIf(a.and(a.number(int64(p.Align-1))).isZero().not(), Cause{"align", "the pointer is not aligned as align promises"})
	}
	if p.NoFPClass != 0 && t.IsFloat() {
		excluded := float{a, t}.isIn(c.constant(Uint(16, uint64(p.NoFPClass))))
		c.poisonIf(excluded, Cause{"nofpclass", "the number is of a class that nofpclass rules out"})
	}
	for _, union := range p.Ranges {
		inside := c.boolean(false)
		for _, r := range union {
			inside = inside.or(a.sub(c.constant(r.Low)).ult(c.constant(r.High.Sub(r.Low))))
		}
		c.poisonIf(inside.not(), Cause{"range", "the number is outside the range that was promised"})
	}
}

func (c *context) checkDereferenceable(address term) {
	const tooShort = "the pointer does not lead to as many live bytes as {flag} promises"
	p := c.promise
	if p.Dereferenceable > 0 {
		holds := c.isDereferenceable(0, c.constant(Uint(64, p.Dereferenceable)))
		c.undefinedIf(holds.not(), Cause{"dereferenceable", tooShort})
	}
	if p.DereferenceableOrNull > 0 {
		holds := address.isZero().or(c.isDereferenceable(0, c.constant(Uint(64, p.DereferenceableOrNull))))
		c.undefinedIf(holds.not(), Cause{"dereferenceable_or_null", tooShort})
	}
}
