package prove

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// Float is a function to the built-in solver, which so proves that equal operands give equal
// results and no more. An outside solver is also told what the function is.
func (d *domain) Float(op sem.FloatOp, args []term) term {
	args = append([]term(nil), args...)
	commutes := op.Kind == sem.FloatAdd || op.Kind == sem.FloatMul || op.Kind == sem.FloatFMA
	if commutes && args[1].ID() < args[0].ID() {
		args[0], args[1] = args[1], args[0]
	}
	f := smt.Func{Name: fmt.Sprint("float ", op.Kind, op.From, op.To, op.Rounding, op.Name), Width: op.To.Bits}
	if op.Kind == sem.FloatLibrary {
		if d.run != nil {
			d.run.inexact = true
		}
		return d.Apply(f, args...)
	}
	widths := each(args, (*smt.Term).Width)
	f.Fold = func(numbers []*big.Int) *big.Int {
		vectors := make([]sem.BitVec, len(numbers))
		for i, n := range numbers {
			vectors[i] = sem.FromBig(widths[i], n)
		}
		return usualNaN(op, sem.Concrete{}.Float(op, vectors)).Big()
	}
	f.SMTLIB = floatFormula(op)
	return d.Apply(f, args...)
}

// usualNaN replaces a NaN by the one that the solvers are told of. Sem gives it its real bits.
func usualNaN(op sem.FloatOp, result sem.BitVec) sem.BitVec {
	if !op.To.IsFloat() || sem.Format(op.To).Classify(result.Float()) != softfloat.NaN {
		return result
	}
	nan := sem.Format(op.To).NaN(false)
	return sem.FromWords(op.To.Bits, nan.Lo, nan.Hi)
}

// formats gives the bits of the exponent and of the significand, as SMT-LIB counts them.
var formats = map[*ir.Type]string{ir.Half: "5 11", ir.BFloat: "8 8", ir.Float: "8 24", ir.Double: "11 53", ir.FP128: "15 113"}

var roundings = map[softfloat.Mode]string{
	softfloat.NearestEven: "RNE", softfloat.NearestAway: "RNA", softfloat.TowardZero: "RTZ", softfloat.Down: "RTN", softfloat.Up: "RTP",
}

var floatOperators = map[sem.FloatKind]string{
	sem.FloatAdd: "fp.add", sem.FloatSub: "fp.sub", sem.FloatMul: "fp.mul", sem.FloatDiv: "fp.div",
	sem.FloatSqrt: "fp.sqrt", sem.FloatFMA: "fp.fma", sem.FloatRound: "fp.roundToIntegral",
}

// floatFormula returns what SMT-LIB's theory of floats says of an operation's result, or nil if it has no such operation.
func floatFormula(op sem.FloatOp) func(result string, args []string) string {
	if op.From.IsFloat() && formats[op.From] == "" || op.To.IsFloat() && formats[op.To] == "" {
		return nil
	}
	decoded := func(t *ir.Type, bits string) string { return fmt.Sprintf("((_ to_fp %s) %s)", formats[t], bits) }
	operator, rounding := floatOperators[op.Kind], roundings[op.Rounding]
	switch op.Kind {
	case sem.FloatConvert, sem.FloatFromSigned:
		operator = "(_ to_fp " + formats[op.To] + ")"
	case sem.FloatFromUnsigned:
		operator = "(_ to_fp_unsigned " + formats[op.To] + ")"
	case sem.FloatToSigned:
		operator, rounding = fmt.Sprintf("(_ fp.to_sbv %d)", op.To.Bits), "RTZ"
	case sem.FloatToUnsigned:
		operator, rounding = fmt.Sprintf("(_ fp.to_ubv %d)", op.To.Bits), "RTZ"
	}
	if operator == "" {
		return nil
	}
	return func(result string, args []string) string {
		if op.From.IsFloat() {
			args = each(args, func(bits string) string { return decoded(op.From, bits) })
		}
		computed := fmt.Sprintf("(%s %s %s)", operator, rounding, strings.Join(args, " "))
		if !op.To.IsFloat() {
			return fmt.Sprintf("(= %s %s)", result, computed)
		}
		nan := sem.Format(op.To).NaN(false)
		return fmt.Sprintf("(let ((x %s)) (ite (fp.isNaN x) (= %s (_ bv%s %d)) (= %s x)))",
			computed, result, sem.FromWords(op.To.Bits, nan.Lo, nan.Hi), op.To.Bits, decoded(op.To, result))
	}
}

// needDefaultFloats refuses an operation that may flush denormals to zero, or in a function that changes the rounding.
func (r *run) needDefaultFloats(op *sem.Operation) {
	f := r.f
	if r.at != nil {
		f = r.at.Func()
	}
	mayFlush := func(t *ir.Type) bool { return MayFlush(f, t) }
	if f.Attrs.Fn.Has("strictfp") || mayFlush(op.Result) || slices.ContainsFunc(op.Operands, mayFlush) {
		refuse("floating point under %s is not modelled", floatMode(f.Attrs.Fn))
	}
}

// MayFlush reports whether a function's attributes let it take a denormal of type t for zero.
func MayFlush(f *ir.Func, t *ir.Type) bool {
	var general, single string // the modes for all types, and for float
	for a := range f.Attrs.Fn.All() {
		switch strings.Trim(a.Name, `"`) {
		case "denormal_fpenv":
			general, single, _ = strings.Cut(a.Arg, "float:")
		case "denormal-fp-math":
			general = a.Arg
		case "denormal-fp-math-f32":
			single = a.Arg
		}
	}
	if t.Scalar() == ir.Float && single != "" {
		return flushes(single)
	}
	return isFloat(t) && flushes(general)
}

// flushes reports whether a mode such as "ieee,preserve-sign" has anything but IEEE 754's.
func flushes(mode string) bool {
	return strings.Trim(strings.ReplaceAll(mode, "ieee", ""), ", |") != ""
}

// floatMode returns the attributes that give a function floating point other than IEEE 754's default, or "".
func floatMode(attrs ir.Attrs) (mode string) {
	for a := range attrs.All() {
		isFast := strings.Contains(a.Name, "-fp-math") && strings.Trim(a.Arg, `"`) == "true"
		if strings.Contains(a.Name, "denormal") && flushes(a.Arg) || a.Name == "strictfp" || isFast {
			mode += attributeText(a)
		}
	}
	return mode
}
