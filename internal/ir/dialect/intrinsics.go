package dialect

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
)

func baseName(f *ir.Func) string {
	if info := intrinsic.Lookup(f.Name()); info != nil {
		return strings.TrimPrefix(info.Name, "llvm.")
	}
	return ""
}

// RestoreArguments gives back the arguments that LLVM 22 took from some intrinsics. Every version
// reads the longer forms.
func (c *Copy) RestoreArguments() {
	calls := c.calls()
	for f := range c.Module.Funcs() {
		switch name, n := baseName(f), len(f.Sig.Fields); {
		case strings.HasPrefix(name, "lifetime.") && n == 1:
			c.insertArgument(f, calls[f], 0, ir.I64, func(*ir.Instr) int64 { return -1 })
		case strings.HasPrefix(name, "masked.") && n == 3:
			pointer := 0
			if f.Result() == ir.Void {
				pointer = 1
			}
			c.insertArgument(f, calls[f], pointer+1, ir.I32, func(call *ir.Instr) int64 {
				return int64(cmp.Or(call.CallAttrs().Param(pointer).Uint("align"), 1))
			})
		}
	}
}

func (c *Copy) insertArgument(f *ir.Func, calls []*ir.Instr, at int, t *ir.Type, value func(*ir.Instr) int64) {
	shifted := func(params []ir.Attrs) []ir.Attrs {
		return slices.Insert(slices.Clone(params), min(at, len(params)), nil)
	}
	f.SetSignature(ir.FuncOf(f.Result(), slices.Insert(slices.Clone(f.Sig.Fields), at, t), false))
	f.Attrs.Params = shifted(f.Attrs.Params)
	for _, call := range calls {
		longer := call.Clone(slices.Insert(slices.Clone(call.Operands()), at+1, ir.Value(ir.NewInt(t, value(call))))...)
		extra := call.More()
		extra.Attrs.Params = shifted(extra.Attrs.Params)
		longer.Elem, longer.Extra = f.Sig, &extra
		c.replace(call, longer)
	}
}

// intrinsicSince has the known intrinsics that came after LLVM 14, with the version that added each.
var intrinsicSince = map[string]int{
	"is.fpclass": 15, "memset.inline": 15, "threadlocal.address": 16,
	"ldexp": 17, "frexp": 17, "vector.reduce.fmaximum": 17, "vector.reduce.fminimum": 17, "exp10": 18,
	"scmp": 19, "ucmp": 19, "tan": 19, "asin": 19, "acos": 19, "atan": 19, "sinh": 19, "cosh": 19, "tanh": 19,
	"atan2": 20, "sincos": 20, "minimumnum": 20, "maximumnum": 20, "modf": 21,
}

// replaceNewIntrinsics expresses the intrinsics that the version lacks in other ways.
func (a *ager) replaceNewIntrinsics() {
	calls := a.calls()
	for f := range a.Module.Funcs() {
		if a.version == Oldest && len(calls[f]) > 0 && isBeyondTyping(f) {
			a.at = calls[f][0].Func()
			Refuse("the intrinsic %s", ir.Ref(f))
		}
		name := baseName(f)
		if a.version >= intrinsicSince[name] {
			continue
		}
		var expand func(e expansion) *ir.Instr
		switch name {
		case "threadlocal.address":
			expand = func(e expansion) *ir.Instr { return ir.NewInstr(ir.OpBitCast, e.call.Type(), e.call.Args()[0]) }
		case "scmp":
			expand = func(e expansion) *ir.Instr { return e.threeWay(ir.IntSGT) }
		case "ucmp":
			expand = func(e expansion) *ir.Instr { return e.threeWay(ir.IntUGT) }
		case "is.fpclass":
			expand = expansion.classify
		case "memset.inline":
			expand = func(e expansion) *ir.Instr { return e.callInstead(strings.Replace(f.Name(), ".inline", "", 1)) }
		case "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp10", "ldexp":
			expand = func(e expansion) *ir.Instr { return e.callInstead(libmName(f, name)) }
		case "frexp", "modf":
			expand = func(e expansion) *ir.Instr { return e.twoResults(libmName(f, name)) }
		default:
			expand = func(expansion) *ir.Instr {
				Refuse("the intrinsic %s", ir.Ref(f))
				return nil
			}
		}
		for _, call := range calls[f] {
			a.at = call.Func()
			a.replace(call, expand(expansion{a.Copy, call}))
		}
		a.journal.EraseSymbol(f)
	}
}

// isBeyondTyping reports whether LLVM 14 has an intrinsic of f's name, but with other parameters or particular pointees.
func isBeyondTyping(f *ir.Func) bool {
	is := func(prefix string) bool { return strings.HasPrefix(f.Name(), "llvm."+prefix) }
	return f.Name() == "llvm.coro.end" && len(f.Sig.Fields) > 2 || is("matrix.column.major.") || is("experimental.gc.statepoint") ||
		is("objc.") && (strings.Contains(f.Name(), "Weak") || is("objc.storeStrong")) || is("ptrmask.v")
}

func libmName(f *ir.Func, name string) string {
	suffix, ok := map[*ir.Type]string{ir.Float: "f", ir.Double: "", ir.X86FP80: "l"}[f.Sig.Fields[0]]
	if !ok || name == "ldexp" && f.Sig.Fields[1] != ir.I32 {
		Refuse("the intrinsic %s", ir.Ref(f))
	}
	return name + suffix
}

// An expansion puts instructions before a call. Its methods return the last, which is not yet placed.
type expansion struct {
	*Copy
	call *ir.Instr
}

func (e expansion) place(in *ir.Instr) *ir.Instr {
	in.Loc = e.call.Loc
	e.journal.InsertBefore(in, e.call)
	return in
}

func (e expansion) compare(p ir.Predicate, x, y ir.Value) *ir.Instr {
	in := ir.NewInstr(ir.OpICmp, x.Type().WithScalar(ir.I1), x, y)
	in.Pred = p
	return e.place(in)
}

func (e expansion) threeWay(greater ir.Predicate) *ir.Instr {
	x := e.call.Args()[0]
	y := e.call.Args()[1]
	t := e.call.Type()
	above := e.place(ir.NewInstr(ir.OpZExt, t, e.compare(greater, x, y)))
	below := e.place(ir.NewInstr(ir.OpZExt, t, e.compare(greater, y, x)))
	return ir.NewInstr(ir.OpSub, t, above, below)
}

func (e expansion) callInstead(name string) *ir.Instr {
	call := e.call.Clone(append([]ir.Value{e.declare(name, e.call.Elem)}, e.call.Operands()[1:]...)...)
	return call.WithName("")
}

// twoResults calls a C function that gives its second result through a pointer.
func (e expansion) twoResults(name string) *ir.Instr {
	t, x := e.call.Type(), e.call.Args()[0]
	slot := ir.NewInstr(ir.OpAlloca, ir.Ptr)
	slot.Elem = t.Fields[1]
	e.journal.InsertBefore(slot, e.call.Func().Entry().First())
	sig := ir.FuncOf(x.Type(), []*ir.Type{x.Type(), ir.Ptr}, false)
	first := ir.NewInstr(ir.OpCall, x.Type(), e.declare(name, sig), x, slot)
	first.Elem = sig
	half := ir.NewInstr(ir.OpInsertValue, t, ir.Undef(t), e.place(first))
	half.Extra = &ir.Extra{Indices: []uint64{0}}
	whole := ir.NewInstr(ir.OpInsertValue, t, e.place(half), e.place(ir.NewInstr(ir.OpLoad, slot.Elem, slot)))
	whole.Extra = &ir.Extra{Indices: []uint64{1}}
	return whole
}

// classify expands llvm.is.fpclass. Read as unsigned integers, the bits of each class of each sign
// form one range.
func (e expansion) classify() *ir.Instr {
	x := e.call.Args()[0]
	float := x.Type().Scalar()
	fraction, ok := map[*ir.Type]uint{ir.Half: 10, ir.Float: 23, ir.Double: 52, ir.X86FP80: 63, ir.FP128: 112}[float]
	if !ok {
		Refuse("the intrinsic %s", ir.Ref(e.call.Callee()))
	}
	t := x.Type().WithScalar(ir.Int(float.Bits))
	number := func(n *big.Int) ir.Value {
		if t.IsVector() {
			return &ir.Const{Kind: ir.ConstSplat, Typ: t, Elems: []ir.Value{ir.NewBigInt(t.Elem, n)}}
		}
		return ir.NewBigInt(t, n)
	}
	power := func(n uint) *big.Int { return new(big.Int).Lsh(big.NewInt(1), n) }
	plus := func(a, b *big.Int) *big.Int { return new(big.Int).Add(a, b) }
	sign, normal := power(uint(float.Bits-1)), power(fraction)
	infinity := new(big.Int).Sub(sign, normal) // x86_fp80 has its leading one there too
	quiet := plus(infinity, power(fraction-1))
	bounds := []*big.Int{new(big.Int), big.NewInt(1), normal, infinity, plus(infinity, big.NewInt(1)), quiet, sign}
	// The mask's bit for zero, subnormal, normal, infinity, signalling and quiet NaN: positive, then negative.
	maskBits := [2][6]int{{6, 7, 8, 9, 0, 1}, {5, 4, 3, 2, 0, 1}}
	mask, _ := ir.IntValue(e.call.Args()[1])
	bits := e.place(ir.NewInstr(ir.OpBitCast, t, x))
	var result ir.Value = ir.Zero(e.call.Type())
	for negative, base := range []*big.Int{new(big.Int), sign} {
		for class, bit := range maskBits[negative] {
			if mask>>bit&1 != 0 {
				offset := e.place(ir.NewInstr(ir.OpSub, t, bits, number(plus(base, bounds[class]))))
				within := e.compare(ir.IntULT, offset, number(new(big.Int).Sub(bounds[class+1], bounds[class])))
				result = e.place(ir.NewInstr(ir.OpOr, result.Type(), result, within))
			}
		}
	}
	return ir.NewInstr(ir.OpBitCast, result.Type(), result)
}

// typedName returns the name that an intrinsic has in LLVM 14, where it spells out pointee types.
// Apart from the masked ones, which point to their data, all point to i8.
func typedName(f *ir.Func) string {
	name, base := f.Name(), baseName(f)
	switch base {
	case "va_start", "va_end", "va_copy", "stacksave", "stackrestore", "eh.typeid.for":
		return "llvm." + base
	case "":
	default:
		if full, ok := intrinsic.Lookup(name).Accepts(f.Sig); ok {
			name = full
		}
	}
	parts, pointee := strings.Split(name, "."), "i8"
	switch base {
	case "masked.load", "masked.store":
		pointee = parts[3]
	case "masked.gather", "masked.scatter":
		pointee = strings.TrimLeft(parts[3], "nxv0123456789")
	}
	pointer := regexp.MustCompile(`^((nx)?v\d+)?p\d+$`)
	for i, part := range parts {
		if pointer.MatchString(part) {
			parts[i] += pointee
		}
	}
	return strings.Join(parts, ".")
}

// maskedPointee returns what parameter i of a masked intrinsic points to, or nil.
func maskedPointee(f *ir.Func, i int) *ir.Type {
	if !strings.HasPrefix(baseName(f), "masked.") {
		return nil
	}
	data, pointer := f.Result(), 0
	if data == ir.Void {
		data, pointer = f.Sig.Fields[0], 1
	}
	switch {
	case i != pointer:
		return nil
	case f.Sig.Fields[i].IsVector():
		return data.Elem
	}
	return data
}
