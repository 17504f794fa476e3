package lower

import (
	"slices"
	"sync"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

// A Meaning ties an [Op] to package sem.
type Meaning struct {
	*sem.Operation
	Subject string // what a promise is about, as in "argument 2 of @f"
	Results []Reg  // of an Apply
}

// meaningOf names, for each pure code, the operation that it does.
var meaningOf = [firstImpure]string{
	Move: "bitcast", Add: "add", Sub: "sub", Mul: "mul", UDiv: "udiv", SDiv: "sdiv", URem: "urem", SRem: "srem",
	Shl: "shl", LShr: "lshr", AShr: "ashr", And: "and", Or: "or", Xor: "xor",
	SMin: "llvm.smin", SMax: "llvm.smax", UMin: "llvm.umin", UMax: "llvm.umax", Abs: "llvm.abs",
	CtPop: "llvm.ctpop", Ctlz: "llvm.ctlz", Cttz: "llvm.cttz", BSwap: "llvm.bswap", BitReverse: "llvm.bitreverse",
	FShl: "llvm.fshl", FShr: "llvm.fshr",
	SAddOverflows: "llvm.sadd.with.overflow", UAddOverflows: "llvm.uadd.with.overflow",
	SSubOverflows: "llvm.ssub.with.overflow", USubOverflows: "llvm.usub.with.overflow",
	SMulOverflows: "llvm.smul.with.overflow", UMulOverflows: "llvm.umul.with.overflow",
	ICmp: "icmp", FCmp: "fcmp", Select: "select", Freeze: "freeze", Index: "getelementptr",
	FAdd: "fadd", FSub: "fsub", FMul: "fmul", FDiv: "fdiv", FRem: "frem", FNeg: "fneg",
	FAbs: "llvm.fabs", Sqrt: "llvm.sqrt", Floor: "llvm.floor", Ceil: "llvm.ceil", FTrunc: "llvm.trunc", Round: "llvm.round",
	RoundEven: "llvm.roundeven", CopySign: "llvm.copysign", MinNum: "llvm.minnum", MaxNum: "llvm.maxnum", FMA: "llvm.fma",
	Trunc: "trunc", ZExt: "zext", SExt: "sext", Bitcast: "bitcast", FConvert: "fptrunc",
	FPToUI: "fptoui", FPToSI: "fptosi", UIToFP: "uitofp", SIToFP: "sitofp",
}

// codeOf is the inverse of meaningOf, with the synonyms.
var codeOf = sync.OnceValue(func() map[string]Code {
	codes := map[string]Code{"fpext": FConvert, "llvm.rint": RoundEven, "llvm.nearbyint": RoundEven}
	for code, name := range meaningOf {
		codes[name] = Code(code)
	}
	return codes
})

func (c Code) testsOverflow() bool { return c >= SAddOverflows && c <= UMulOverflows }

// poisonFlag returns the flag that stands for the second argument of abs, ctlz and cttz, or 0.
func (c Code) poisonFlag() ir.Flags {
	switch c {
	case Abs:
		return ir.FlagNSW
	case Ctlz, Cttz:
		return ir.FlagNUW
	}
	return 0
}

// Meaning returns what a pure operation or an Apply means.
func (op *Op) Meaning() *Meaning {
	if op.meaning == nil {
		op.meaning = &Meaning{Operation: op.operation()}
	}
	return op.meaning
}

func (op *Op) operation() *sem.Operation {
	if op.Code == Index {
		gep := ir.NewInstr(ir.OpGEP, ir.Ptr, ir.Poison(ir.Ptr), ir.Poison(op.Args[1].Type))
		gep.Elem = ir.ArrayOf(op.N, ir.I8)
		gep.Flags = op.Flags
		operation, _ := sem.Of(gep)
		return operation
	}
	operation := sem.New(meaningOf[op.Code], op.Type)
	operation.Flags = op.Flags
	operation.Pred = op.Pred
	for _, v := range op.Args {
		operation.Operands = append(operation.Operands, v.Type)
	}
	if op.Code.poisonFlag() != 0 {
		operation.Operands = append(operation.Operands, ir.I1)
	}
	if op.Code.testsOverflow() {
		operation.Result = ir.StructOf(false, op.Args[0].Type, ir.I1)
	}
	return operation
}

// registerLayout has the widths of registers, in which every pointer takes 64 bits.
var registerLayout = sync.OnceValue(func() *ir.Layout {
	layout, _ := ir.ParseLayout("e")
	return layout
})

// An Evaluator gives operations their meaning in some domain. A back end may leave to it any pure
// operation that it has no code for.
type Evaluator[T any] struct {
	*sem.Evaluator[T]
	no, yes  []sem.Value[T]
	operands [][]sem.Value[T]
}

// NewEvaluator returns an evaluator for a domain. It takes the usual result of every choice until
// its Usual is cleared.
func NewEvaluator[T any](d sem.Domain[T]) *Evaluator[T] {
	no, yes := d.Const(sem.Bool(false)), d.Const(sem.Bool(true))
	e := &Evaluator[T]{
		Evaluator: sem.NewEvaluator(d, registerLayout()),
		no:        []sem.Value[T]{{Bits: no, Poison: no}},
		yes:       []sem.Value[T]{{Bits: yes, Poison: no}},
	}
	e.Usual = true
	return e
}

// Apply evaluates a pure operation or an Apply, given a value for each of its Args.
func (e *Evaluator[T]) Apply(op *Op, args []sem.Value[T]) []sem.Value[T] {
	meaning := op.Meaning()
	e.operands = e.operands[:0]
	for _, t := range meaning.Operands {
		n := min(sem.NumScalars(t), len(args))
		e.operands = append(e.operands, args[:n])
		args = args[n:]
	}
	if flag := op.Code.poisonFlag(); flag != 0 {
		e.operands[1] = e.no
		if op.Flags.Has(flag) {
			e.operands[1] = e.yes
		}
	}
	results := e.Eval(meaning.Operation, e.operands...)
	if op.Code.testsOverflow() {
		return results[1:]
	}
	return results
}

// fold computes an operation of a constant expression, if its result is a constant or an address.
func fold(op Op) (Value, bool) {
	if !op.Code.IsPure() {
		return Value{}, false
	}
	if slices.ContainsFunc(op.Args, func(v Value) bool { return v.Kind != Constant }) {
		return foldAddresses(op)
	}
	args := make([]sem.Value[sem.BitVec], len(op.Args))
	for i, v := range op.Args {
		args[i] = sem.Value[sem.BitVec]{Bits: v.BitVec(), Poison: sem.Bool(false)}
	}
	e := NewEvaluator(sem.Concrete{})
	result := e.Apply(&op, args)[0]
	switch {
	case len(e.Undefined) > 0:
		return Value{}, false
	case !result.Poison.IsZero():
		return Value{Kind: Poison, Type: op.Type}, true
	}
	return constOf(op.Type, result.Bits), true
}

func foldAddresses(op Op) (Value, bool) {
	if op.Code != Add && op.Code != Sub {
		return Value{}, false
	}
	a, b := op.Args[0], op.Args[1]
	if op.Code == Add && a.Kind == Constant {
		a, b = b, a
	}
	switch {
	case a.Kind != Address:
		return Value{}, false
	case b.Kind == Constant && op.Code == Add:
		a.Bits += b.Bits
	case b.Kind == Constant:
		a.Bits -= b.Bits
	case b.Kind == Address && op.Code == Sub && a.Symbol == b.Symbol:
		a = Const(op.Type, a.Bits-b.Bits)
	default:
		return Value{}, false
	}
	return a, true
}
