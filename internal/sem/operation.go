package sem

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
	"irlab/internal/sem/softfloat"
)

// An Operation is an instruction or an intrinsic call, apart from the values of its operands.
type Operation struct {
	// Name is the opcode, or the intrinsic's name without its suffixes, as in "llvm.smax".
	Name     string
	Result   *ir.Type
	Operands []*ir.Type
	Flags    ir.Flags
	Pred     ir.Predicate
	// Rounding applies unless DynamicRounding says that the mode is [Evaluator.Rounding].
	Rounding        softfloat.Mode
	DynamicRounding bool
	// Constrained says that the operation may raise floating-point exceptions that the program can see.
	Constrained bool

	*entry
	instr   *ir.Instr // for the indices of getelementptr and extractvalue, and the bundles of assume
	promise *Promise
}

// An entry is a row of one of the tables.
type entry struct {
	// names has the opcode, or the intrinsic's name with its "llvm.". Synonyms follow after spaces.
	names string
	// signature is an intrinsic's result and parameters, in the notation of package intrinsic.
	// It is "" for one whose types the notation cannot express.
	signature string
	meaning   meaning
	traits    traits
}

type traits uint8

const (
	callsLibrary traits = 1 << iota
	mayTrap             // some operands make it undefined behaviour
	movesLanes          // given constant indices, each scalar of the result is one of the operands' or poison
	pinned              // LLVM does not call it speculatable, though it cannot trap
)

var entries = sync.OnceValue(func() map[string]*entry {
	byName := make(map[string]*entry, 256)
	for _, table := range [][]entry{integerTable(), floatTable(), vectorTable(), pointerTable(), updateTable()} {
		for i := range table {
			for name := range strings.FieldsSeq(table[i].names) {
				byName[name] = &table[i]
			}
		}
	}
	return byName
})

// An Intrinsic describes one of the intrinsics whose meaning is known.
type Intrinsic struct {
	Name         string
	Signature    string // in the notation of package intrinsic, or ""
	Speculatable bool
}

// Intrinsics yields the intrinsics in the tables, in no order.
func Intrinsics() iter.Seq[Intrinsic] {
	return func(yield func(Intrinsic) bool) {
		for name, e := range entries() {
			if strings.HasPrefix(name, "llvm.") && !yield(Intrinsic{name, e.signature, e.traits&(mayTrap|pinned) == 0}) {
				return
			}
		}
	}
}

// New returns the operation with a name such as "add" or "llvm.smax", or nil if there is none.
// The caller sets the flags and the predicate.
func New(name string, result *ir.Type, operands ...*ir.Type) *Operation {
	e := entries()[name]
	if e == nil {
		return nil
	}
	return &Operation{Name: name, Result: result, Operands: operands, entry: e}
}

// Of returns the operation that a well-formed instruction or constant expression does, and the
// values that are its operands. It returns nil for one that does more than compute, for an unknown
// intrinsic, for scalable vectors and for ppc_fp128.
//
// The attributes of a call are not part of the operation: see [ArgumentPromise] and [ResultPromise].
func Of(in *ir.Instr) (*Operation, []ir.Value) {
	name, operands := in.Op.String(), in.Operands()
	constrained := false
	if in.Op == ir.OpCall {
		name, constrained = intrinsicName(in.Callee())
		operands = operands[1:]
		if name != "llvm.assume" {
			operands = in.Args()
		}
	}
	op := New(name, in.Type())
	if op == nil || !isSupported(op.Result) {
		return nil, nil
	}
	op.instr = in
	op.Flags = in.Flags
	op.Pred = in.Pred
	op.Constrained = constrained
	values := make([]ir.Value, 0, len(operands))
	for _, v := range operands {
		meta, isMeta := v.(*ir.MetaValue)
		switch {
		case isMeta:
			op.readMetadata(meta.Metadata)
		case !isSupported(v.Type()):
			return nil, nil
		default:
			op.Operands = append(op.Operands, v.Type())
			values = append(values, v)
		}
	}
	return op, values
}

// OfUpdate returns the operation of an atomicrmw, or nil. From what was in memory and the
// instruction's value, it gives what is stored.
func OfUpdate(in *ir.Instr) *Operation {
	if !isSupported(in.Type()) {
		return nil
	}
	return New("atomicrmw."+in.More().RMW, in.Type(), in.Type(), in.Type())
}

// intrinsicName returns the name under which the tables have a function, or "". A constrained
// intrinsic has the meaning of the plain instruction or intrinsic.
func intrinsicName(f *ir.Func) (name string, constrained bool) {
	if f == nil || !f.IsIntrinsic() {
		return "", false
	}
	stem := strings.TrimPrefix(f.Name(), "llvm.")
	stem = strings.TrimPrefix(stem, "experimental.")
	stem, constrained = strings.CutPrefix(stem, "constrained.")
	for {
		switch {
		case constrained && stem == "fcmps":
			return "fcmp", true
		case entries()["llvm."+stem] != nil:
			return "llvm." + stem, constrained
		case entries()["llvm.experimental."+stem] != nil:
			return "llvm.experimental." + stem, constrained
		case constrained && entries()[stem] != nil:
			return stem, true
		}
		// Drop a suffix that spells a type. Each has a digit in it, unless it names a struct.
		dot := strings.LastIndexByte(stem, '.')
		if dot < 0 || !strings.ContainsAny(stem[dot:], "0123456789") && !strings.Contains(stem, "s_") {
			return "", false
		}
		stem = stem[:dot]
	}
}

var roundingModes = map[ir.MDString]softfloat.Mode{
	"round.tonearest": softfloat.NearestEven, "round.tonearestaway": softfloat.NearestAway,
	"round.towardzero": softfloat.TowardZero, "round.downward": softfloat.Down, "round.upward": softfloat.Up,
}

// readMetadata takes in an argument of a constrained intrinsic: a rounding mode or a predicate.
func (op *Operation) readMetadata(m ir.Metadata) {
	text, _ := m.(ir.MDString)
	mode, isMode := roundingModes[text]
	pred, isPred := ir.PredicateByName(ir.OpFCmp, string(text))
	switch {
	case text == "round.dynamic":
		op.DynamicRounding = true
	case isMode:
		op.Rounding = mode
	case isPred:
		op.Pred = pred
	}
}

func isSupported(t *ir.Type) bool {
	switch t.Kind {
	case ir.VectorKind, ir.ArrayKind:
		return !t.Scalable && isSupported(t.Elem)
	case ir.StructKind:
		return !t.Opaque && !slices.ContainsFunc(t.Fields, func(field *ir.Type) bool { return !isSupported(field) })
	}
	return t == ir.Void || t.IsInt() || t.IsPtr() || t.IsFloat() && t != ir.PPCFP128
}

// CallsLibrary reports whether the result comes from a function such as sin; see [FloatLibrary].
func (op *Operation) CallsLibrary() bool { return op.traits&callsLibrary != 0 }

// MovesLanes reports whether the operation only rearranges scalars, given constant indices.
func (op *Operation) MovesLanes() bool { return op.traits&movesLanes != 0 }

// IsApproximate reports whether a flag lets the compiler rewrite the operation into one with
// another result. The meaning given here is then only one of those that are allowed.
func (op *Operation) IsApproximate() bool {
	return op.Flags&(ir.FlagReassoc|ir.FlagARcp|ir.FlagContract|ir.FlagAFn) != 0 || op.Name == "llvm.powi" ||
		strings.HasPrefix(op.Name, "llvm.vector.partial.")
}

// maxTrapLanes bounds the vectors that Trap looks into.
const maxTrapLanes = 1 << 12

// Trap returns a way in which an operation may be undefined behaviour, whatever the values of
// those operands that are not constants.
func (op *Operation) Trap(operands []ir.Value) (cause Cause, possible bool) {
	if op.traits&mayTrap == 0 {
		return Cause{}, false
	}
	if NumScalars(op.Result) > maxTrapLanes {
		return Cause{text: "some lane is"}, true
	}
	layout, _ := ir.ParseLayout("") // the width of a pointer has no bearing
	e := NewEvaluator(KnownBits{}, layout)
	e.Usual = true
	args := make([][]Value[Partial], len(operands))
	for i, v := range operands {
		for lane := range lanes(v.Type()) {
			args[i] = append(args[i], knownLane(v, lane, e.context.width(v.Type())))
		}
	}
	e.Eval(op, args...)
	if len(e.Undefined) == 0 {
		return Cause{}, false
	}
	return e.Undefined[0].Cause, true
}

// knownLane returns what is known of one lane of an operand, which is nothing unless it is a constant integer.
func knownLane(v ir.Value, lane, width int) Value[Partial] {
	c, _ := v.(*ir.Const)
	if c != nil && c.Typ.IsVector() {
		c, _ = c.Member(uint64(lane)).(*ir.Const)
	}
	if c == nil || c.Kind != ir.ConstInt {
		return Value[Partial]{Anything(width), Anything(1)}
	}
	return Value[Partial]{Exactly(FromConst(c)), Exactly(Bool(false))}
}
