package enginetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
	"irlab/internal/sem"
	"irlab/internal/sem/softfloat"
)

// Types are those on which every operation is tried: each width that an engine treats in a way of
// its own, with some that lie between.
var Types = strings.Fields("i1 i5 i8 i16 i32 i37 i64 i80 i128 i256 half float double x86_fp80 fp128")

// A Case is one operation with its flags and types.
type Case struct {
	Text string   // the instruction, or a call
	Func *ir.Func // does the operation on its parameters, and returns the result
}

// Cases returns a module with a function for each operation on a type. The intrinsics come from
// package sem's own tables, so a new one is tried as soon as it has an entry.
func Cases(t testing.TB, typ string) (text string, cases []Case) {
	var b strings.Builder
	forms := forms(ir.TypeByKeyword(typ))
	declared := map[string]bool{"": true}
	for i, f := range forms {
		fmt.Fprintf(&b, "define %s @case%d(%s) {\n%%r = %s\nret %[1]s %%r\n}\n", f.result, i, f.params, f.instr)
		if !declared[f.declaration] {
			declared[f.declaration] = true
			b.WriteString(f.declaration + "\n")
		}
	}
	m := Parse(t, b.String())
	for i, f := range forms {
		cases = append(cases, Case{f.instr, m.Func(fmt.Sprint("case", i))})
	}
	return b.String(), cases
}

// A form is the text of a case.
type form struct{ result, params, instr, declaration string }

func forms(t *ir.Type) (list []form) {
	// add puts in a form for each of the variants, which commas separate. In the texts, T stands for t.
	add := func(result, params, pattern, variants string) {
		for variant := range strings.SplitSeq(variants, ",") {
			r := strings.NewReplacer("T", t.String())
			list = append(list, form{r.Replace(result), r.Replace(params), r.Replace(strings.Replace(pattern, "$", variant, 1)), ""})
		}
	}
	const one, two = "T %a", "T %a, T %b"
	add("T", "i1 %c, "+two, "$ i1 %c, T %a, T %b", "select")
	add("T", one, "$ T %a", "freeze")
	if t.IsInt() {
		add("T", two, "$ T %a, %b", "add,add nsw,add nuw,add nuw nsw,sub,sub nsw,sub nuw,sub nuw nsw,mul,mul nsw,mul nuw,mul nuw nsw,"+
			"udiv,udiv exact,sdiv,sdiv exact,urem,srem,shl,shl nsw,shl nuw,shl nuw nsw,lshr,lshr exact,ashr,ashr exact,and,or,or disjoint,xor")
		add("i1", two, "icmp $ T %a, %b", "eq,ne,ult,ule,ugt,uge,slt,sle,sgt,sge,samesign eq,samesign ult,samesign uge,samesign sle")
		for _, width := range []int{1, 3, 32, 64, 128, 300} {
			to := ir.Int(width).String()
			if width < t.Bits {
				add(to, one, "$ T %a to "+to, "trunc,trunc nsw,trunc nuw,trunc nuw nsw")
			} else if width > t.Bits {
				add(to, one, "$ T %a to "+to, "zext,zext nneg,sext")
			}
		}
		for _, to := range []string{"float", "double", "x86_fp80"} {
			add(to, one, "$ T %a to "+to, "sitofp,uitofp,uitofp nneg")
		}
	} else {
		add("T", two, "$ T %a, %b", "fadd,fsub,fmul,fdiv,frem,fadd nnan,fsub nsz,fmul ninf,fdiv nnan ninf nsz")
		add("i1", two, "fcmp $ T %a, %b", "false,oeq,ogt,oge,olt,ole,one,ord,uno,ueq,ugt,uge,ult,ule,une,true,nnan olt,ninf une")
		add("T", one, "$ T %a", "fneg,fneg nnan,fneg ninf nsz")
		add("T", "i1 %c, "+two, "select $ i1 %c, T %a, T %b", "nnan,ninf nsz")
		for _, to := range []string{"i1", "i8", "i32", "i64", "i128"} {
			add(to, one, "$ T %a to "+to, "fptosi,fptoui")
		}
		for _, to := range []*ir.Type{ir.Half, ir.Float, ir.Double, ir.X86FP80, ir.FP128} {
			if to.Bits < t.Bits {
				add(to.String(), one, "$ T %a to "+to.String(), "fptrunc,fptrunc ninf")
			} else if to.Bits > t.Bits {
				add(to.String(), one, "$ T %a to "+to.String(), "fpext,fpext nnan")
			}
		}
	}
	all := slices.SortedFunc(sem.Intrinsics(), func(a, b sem.Intrinsic) int { return strings.Compare(a.Name, b.Name) })
	for _, in := range all {
		list = append(list, intrinsicForms(in, t)...)
	}
	return list
}

// intrinsicForms returns calls of an intrinsic whose first parameter has the type t, or is a vector of t.
func intrinsicForms(in sem.Intrinsic, t *ir.Type) (list []form) {
	patterns := strings.Fields(in.Signature)
	if len(patterns) < 2 || in.Name == "llvm.bswap" && t.Bits%16 != 0 || strings.Contains(in.Name, ".fix") && t.Bits < 4 {
		return nil
	}
	isFloat := strings.Contains(in.Signature, "F") || strings.HasPrefix(in.Name, "llvm.vector.reduce.f")
	if isFloat != t.IsFloat() || strings.Contains(in.Signature, "P") {
		return nil
	}
	// The type that the first parameter has is t, and any other that is left open is i32.
	main := patterns[len(patterns)-1][:2]
	if main[0] != 'V' {
		main = patterns[1]
	}
	vector := ir.VectorOf(3, t, false)
	resolve := func(pattern string) *ir.Type {
		switch {
		case pattern == "V0":
			return vector
		case pattern == main || pattern == "e0":
			return t
		case pattern == "b0":
			return ir.I1
		case pattern[0] == 'I':
			return ir.I32
		}
		return ir.TypeByKeyword(strings.TrimSuffix(pattern, ":i"))
	}
	first, second, isPair := strings.Cut(strings.Trim(patterns[0], "{}"), ",")
	result := resolve(first)
	if isPair {
		result = ir.StructOf(false, result, resolve(second))
	}
	var types []*ir.Type
	var params []string
	immediates := []string{""}
	for i, pattern := range patterns[1:] {
		types = append(types, resolve(pattern))
		if strings.HasSuffix(pattern, ":i") {
			immediates = immediatesFor(in.Name, types[i], t)
		} else {
			params = append(params, fmt.Sprintf("%s %%%c", types[i], 'a'+i))
		}
	}
	sig := ir.FuncOf(result, types, false)
	name, _ := intrinsic.Lookup(in.Name).Accepts(sig)
	if sem.New(in.Name, result, types...).CallsLibrary() {
		return nil
	}
	_, parameterTypes, _ := strings.Cut(strings.TrimPrefix(sig.String(), result.String()), "(")
	declaration := fmt.Sprintf("declare %s @%s(%s", result, name, parameterTypes)
	for _, immediate := range immediates {
		call := fmt.Sprintf("call %s @%s(%s%s)", result, name, strings.Join(params, ", "), immediate)
		list = append(list, form{result.String(), strings.Join(params, ", "), call, declaration})
	}
	return list
}

// immediatesFor returns the values to try for the last argument of an intrinsic, each after a comma.
func immediatesFor(name string, immediate, t *ir.Type) (list []string) {
	values := fmt.Sprint("0 2 ", t.Bits-1) // the scale of a fixed-point number
	switch {
	case immediate == ir.I1:
		values = "false true"
	case immediate == ir.Double:
		values = "0.5"
	case name == "llvm.is.fpclass":
		values = "1 2 4 8 16 32 64 128 256 512 504"
	}
	for v := range strings.FieldsSeq(values) {
		list = append(list, fmt.Sprintf(", %s %s", immediate, v))
	}
	return list
}

// Samples returns the edge values of a scalar type, and a few random ones.
func Samples(t *ir.Type) (list []sem.BitVec) {
	random := rand.New(rand.NewPCG(1, 2))
	one := sem.Uint(t.Bits, 1)
	top := one.Shl(uint(t.Bits - 1))
	if t.IsInt() {
		list = []sem.BitVec{one.Sub(one), one, one.Neg(), top, top.Not(), sem.Uint(t.Bits, uint64(t.Bits)), sem.Uint(t.Bits, uint64(t.Bits-1)),
			sem.Uint(t.Bits, 2), sem.Int(t.Bits, -6), one.Shl(uint(t.Bits / 2))}
		for i := range 3 {
			n := sem.FromWords(t.Bits, random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
			list = append(list, n.LShr(uint(i*t.Bits/3)))
		}
		return list[:min(len(list), 1<<min(t.Bits, 8))]
	}
	f := sem.Format(t)
	number := func(v softfloat.Bits) sem.BitVec { return sem.FromWords(t.Bits, v.Lo, v.Hi) }
	for _, x := range []float64{0, 1, -2.5, 0.5, 0.1, -128.75, 255.5, 1 << 31, -(1 << 63), 1 << 64} {
		list = append(list, number(f.FromFloat64(x)))
	}
	infinity := number(f.Inf(false))
	greatest := number(f.NextAfter(f.Inf(false), softfloat.Bits{}))
	signaling := infinity.Or(one)
	return append(list, top, one, greatest, infinity, infinity.Or(top), number(f.NaN(false)), signaling)
}

// Inputs returns the scalars of the arguments for each try of a case. The first two take every pair of samples.
func (c Case) Inputs() (inputs [][]sem.BitVec) {
	var samples [][]sem.BitVec
	for _, param := range c.Func.Sig.Fields {
		for _, t := range sem.Scalars(param) {
			samples = append(samples, Samples(t))
		}
	}
	count := len(samples[0])
	if len(samples) > 1 {
		count *= len(samples[1])
	}
	for n := range count {
		row, column := n%len(samples[0]), n/len(samples[0])
		input := make([]sem.BitVec, len(samples))
		for i, values := range samples {
			input[i] = values[pickSample(i, row, column)%len(values)]
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// pickSample says which sample scalar number i gets. The test programs count in the same way.
func pickSample(i, row, column int) int {
	if i == 0 {
		return row
	}
	return column + (i-1)*row
}

// An Outcome is what package sem says of one try, with the usual choices.
type Outcome struct {
	Undefined bool
	Poison    []bool // for each scalar of the result

	eval func(pick func(sem.Choice, int) (sem.BitVec, bool)) []sem.Value[sem.BitVec]
}

// Meaning returns a function that evaluates the case.
func (c Case) Meaning() func(input []sem.BitVec) Outcome {
	op, operands := sem.Of(c.Func.Entry().First())
	var picker func(sem.Choice, int) (sem.BitVec, bool)
	e := sem.NewEvaluator(sem.Concrete{Pick: func(kind sem.Choice, width int) (sem.BitVec, bool) { return picker(kind, width) }}, nil)
	return func(input []sem.BitVec) Outcome {
		args := make([][]sem.Value[sem.BitVec], len(operands))
		for i, v := range operands {
			var bits []sem.BitVec
			if constant, ok := v.(*ir.Const); ok {
				bits = []sem.BitVec{sem.FromConst(constant)}
			} else {
				n := sem.NumScalars(v.Type())
				bits, input = input[:n], input[n:]
			}
			for _, b := range bits {
				args[i] = append(args[i], sem.Value[sem.BitVec]{Bits: b, Poison: sem.Bool(false)})
			}
		}
		o := Outcome{eval: func(pick func(sem.Choice, int) (sem.BitVec, bool)) []sem.Value[sem.BitVec] {
			picker = pick
			return e.Eval(op, args...)
		}}
		for _, v := range o.eval(func(sem.Choice, int) (sem.BitVec, bool) { return sem.BitVec{}, false }) {
			o.Poison = append(o.Poison, !v.Poison.IsZero())
		}
		o.Undefined = len(e.Undefined) > 0
		return o
	}
}

// Allows reports whether some choices give a result, or poison in its place. It searches them depth first.
func (o Outcome) Allows(got []sem.BitVec) bool {
	var path []uint64 // the picks so far; those that follow are 0
	for {
		var limits []uint64
		results := o.eval(func(kind sem.Choice, width int) (sem.BitVec, bool) {
			if kind == sem.AnyValue {
				return got[len(got)-1].Resize(width), true
			}
			limits = append(limits, 1<<width)
			if len(path) < len(limits) {
				path = append(path, 0)
			}
			return sem.Uint(width, path[len(limits)-1]), true
		})
		if slices.EqualFunc(results, got, func(want sem.Value[sem.BitVec], got sem.BitVec) bool {
			return !want.Poison.IsZero() || want.Bits.Equal(got)
		}) {
			return true
		}
		path = path[:len(limits)]
		for len(path) > 0 && path[len(path)-1]+1 == limits[len(path)-1] {
			path = path[:len(path)-1]
		}
		if len(path) == 0 {
			return false
		}
		path[len(path)-1]++
	}
}
