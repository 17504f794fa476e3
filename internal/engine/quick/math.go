package quick

import (
	_ "embed" // for math.ll
	"math"
	"slices"
	"strings"

	"irlab/internal/engine/libc/elementary"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

//go:embed math.ll
var mathText string

// mathArity lists the functions of math.h whose usual cases need no call to the host.
var mathArity = map[string]int{"sqrt": 1, "exp": 1, "log": 1, "pow": 2, "sin": 1, "cos": 1}

var mathTables = map[string]func() []float64{
	"quick.powers": elementary.PowerTable, "quick.logarithms": elementary.LogTable, "quick.sines": elementary.SineTable,
}

// mathName returns the name in mathArity that a call is to, in its double or float form, or "".
func mathName(op *lower.Op, callee *lower.Symbol) string {
	typ := ir.Double
	name, isFloat := strings.CutSuffix(callee.Name, "f")
	if isFloat {
		typ = ir.Float
	}
	isOther := func(v lower.Value) bool { return v.Type != typ }
	if callee.Defined || len(op.Args) == 0 || len(op.Args) != mathArity[name] || slices.ContainsFunc(op.Args, isOther) || op.Call.Sig.Result != typ {
		return ""
	}
	return name
}

// sqrt emits a call of sqrt. Only an argument below zero needs the library, to set errno.
func (t *translator) sqrt(op *lower.Op, callee *lower.Symbol) {
	x := op.Args[0]
	t.compareFloats(ir.FloatOGE, x, lower.Const(x.Type, 0))
	t.either(op.Call, func() {
		t.push(x)
		t.code.op(sized(opSqrt, wasmType(x.Type)))
	}, func() { t.hostCall(op, callee) })
}

// elementary emits a call that tries a function of math.ll first. The library is asked if the result
// is zero or not finite: then math.ll is unsure, or errno must be set.
func (t *translator) elementary(op *lower.Op, callee *lower.Symbol, name string) {
	vt := wasmType(op.Args[0].Type)
	t.code.with(opLocalGet, stackLocal)
	for _, v := range op.Args {
		t.push(v)
		if vt == f32 {
			t.code.op(opPromote)
		}
	}
	t.code.with(opCall, t.m.function(t.m.mathFunction(name)).index)
	if vt == f32 {
		t.code.op(opDemote)
	}
	result := t.newLocal(vt)
	t.code.with(opLocalTee, result)

	// Without its sign, and less one, a regular number is below infinity less one.
	word, infinity := i64, math.Float64bits(math.Inf(1))
	if vt == f32 {
		word, infinity = i32, uint64(math.Float32bits(float32(math.Inf(1))))
	}
	t.reinterpret(vt, word)
	t.apply(opShl, word, 1)
	t.apply(opSub, word, 1)
	t.apply(opLtU, word, infinity<<1-1)
	t.either(op.Call, func() { t.code.with(opLocalGet, result) }, func() { t.hostCall(op, callee) })
}

func (m *machine) mathFunction(name string) *lower.Symbol {
	if m.math == nil {
		m.math = lowerOwn("math.ll", mathText)
	}
	return m.math.Symbol(m.math.Module.Func("quick." + name))
}

// mathTable puts one of mathTables in memory, and returns its address.
func (m *machine) mathTable(name string) uint64 {
	table := mathTables[name]()
	p := m.static(8*uint64(len(table)), 16, "a table of math.h")
	for i, x := range table {
		m.putWords(p+8*uint64(i), math.Float64bits(x))
	}
	return p
}
