package engine

import (
	"math"
	"testing"

	"irlab/internal/ir"
)

func TestValueText(t *testing.T) {
	double := func(x float64) Value { return ScalarValue(ir.Double, math.Float64bits(x)) }
	partly := func(t *ir.Type, bits, undefined uint64) Value {
		return Value{t, []Scalar{{Bits: []uint64{bits}, Undefined: []uint64{undefined}}}}
	}
	pair := Value{ir.StructOf(false, ir.I8, ir.ArrayOf(1, ir.Ptr)), []Scalar{{Bits: []uint64{255}}, {Bits: []uint64{0}}}}
	for want, v := range map[string]Value{
		"void":                       {Type: ir.Void},
		"i1 true":                    ScalarValue(ir.I1, 1),
		"i128 -18446744073709551616": ScalarValue(ir.Int(128), 0, math.MaxUint64),
		"double 6.5":                 double(6.5),
		"double 1200.0":              double(1200),
		"double -0.0":                double(math.Copysign(0, -1)),
		"double -0.001":              double(-0.001),
		"double 1.0e+100":            double(1e100),
		"double -inf":                double(math.Inf(-1)),
		"float 0.1":                  ScalarValue(ir.Float, uint64(math.Float32bits(0.1))),
		"x86_fp80 1.5":               ScalarValue(ir.X86FP80, 3<<62, 0x3fff),
		"i16 0x1??4":                 partly(ir.I16, 0x1234, 0x0180),
		"i5 undef":                   partly(ir.Int(5), 0, 31),
		"{ i8, [1 x ptr] } { i8 -1, [1 x ptr] [ptr null] }": pair,
	} {
		if got := v.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
