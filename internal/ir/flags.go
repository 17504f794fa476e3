package ir

import "slices"

// Flags are the one-word markers of an instruction.
type Flags uint32

// The flags.
const (
	FlagInBounds Flags = 1 << iota
	FlagNUSW
	FlagNUW
	FlagNSW
	FlagExact
	FlagDisjoint
	FlagNNeg
	FlagSameSign
	FlagReassoc
	FlagNNaN
	FlagNInf
	FlagNSZ
	FlagARcp
	FlagContract
	FlagAFn
	FlagWeak
	FlagVolatile
	FlagInAlloca
	FlagSwiftError
	FlagTail
	FlagMustTail
	FlagNoTail
	FlagCleanup
	FlagUnwindDest // the last operand of a catchswitch is where it unwinds to

	// FlagFast is all the fast-math flags.
	FlagFast = FlagReassoc | FlagNNaN | FlagNInf | FlagNSZ | FlagARcp | FlagContract | FlagAFn
	// PoisonFlags are the flags that can make a result poison.
	PoisonFlags = FlagInBounds | FlagNUSW | FlagNUW | FlagNSW | FlagExact | FlagDisjoint | FlagNNeg | FlagSameSign | FlagNNaN | FlagNInf
)

// A FlagWord is a flag with its keyword.
type FlagWord struct {
	Flag Flags
	Word string
}

// FlagWords lists the flags that follow an opcode's keyword, in the order that LLVM prints them.
var FlagWords = []FlagWord{
	{FlagInBounds, "inbounds"}, {FlagNUSW, "nusw"}, {FlagNUW, "nuw"}, {FlagNSW, "nsw"}, {FlagExact, "exact"},
	{FlagDisjoint, "disjoint"}, {FlagNNeg, "nneg"}, {FlagSameSign, "samesign"},
	{FlagFast, "fast"}, {FlagReassoc, "reassoc"}, {FlagNNaN, "nnan"}, {FlagNInf, "ninf"}, {FlagNSZ, "nsz"},
	{FlagARcp, "arcp"}, {FlagContract, "contract"}, {FlagAFn, "afn"},
	{FlagWeak, "weak"}, {FlagVolatile, "volatile"}, {FlagInAlloca, "inalloca"}, {FlagSwiftError, "swifterror"},
}

// Has reports whether all of want are set.
func (f Flags) Has(want Flags) bool { return f&want == want }

// A Predicate is the test that a comparison makes.
type Predicate uint8

// The predicates. Those of fcmp are LLVM's bit sets: 1 equal, 2 greater, 4 less, 8 unordered.
const (
	FloatFalse Predicate = iota
	FloatOEQ
	FloatOGT
	FloatOGE
	FloatOLT
	FloatOLE
	FloatONE
	FloatORD
	FloatUNO
	FloatUEQ
	FloatUGT
	FloatUGE
	FloatULT
	FloatULE
	FloatUNE
	FloatTrue
	IntEQ
	IntNE
	IntUGT
	IntUGE
	IntULT
	IntULE
	IntSGT
	IntSGE
	IntSLT
	IntSLE
	NumPredicates
)

var predicateNames = [NumPredicates]string{
	"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true",
	"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
}

// String returns the predicate's keyword.
func (p Predicate) String() string { return predicateNames[p] }

// Opcode returns OpICmp or OpFCmp.
func (p Predicate) Opcode() Opcode {
	if p >= IntEQ {
		return OpICmp
	}
	return OpFCmp
}

// PredicateByName returns the predicate of icmp or fcmp with a keyword.
func PredicateByName(op Opcode, name string) (Predicate, bool) {
	first, end := FloatFalse, IntEQ
	if op == OpICmp {
		first, end = IntEQ, NumPredicates
	}
	i := slices.Index(predicateNames[first:end], name)
	return first + Predicate(i), i >= 0
}

// IsSigned reports whether p orders integers as signed.
func (p Predicate) IsSigned() bool { return p >= IntSGT }

// Inverse returns the predicate that holds exactly when p does not.
func (p Predicate) Inverse() Predicate {
	if p < IntEQ {
		return p ^ FloatTrue
	}
	return [...]Predicate{IntNE, IntEQ, IntULE, IntULT, IntUGE, IntUGT, IntSLE, IntSLT, IntSGE, IntSGT}[p-IntEQ]
}

// Swapped returns the predicate that gives p's answer when the operands change places.
func (p Predicate) Swapped() Predicate {
	if p < IntEQ {
		return p&FloatUEQ | p&FloatOGT<<1 | p&FloatOLT>>1
	}
	return [...]Predicate{IntEQ, IntNE, IntULT, IntULE, IntUGT, IntUGE, IntSLT, IntSLE, IntSGT, IntSGE}[p-IntEQ]
}

// An Ordering is how strongly an atomic operation is ordered.
type Ordering uint8

// The orderings.
const (
	NotAtomic Ordering = iota
	Unordered
	Monotonic
	Acquire
	Release
	AcqRel
	SeqCst
)

var orderingNames = [...]string{"", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

// String returns the ordering's keyword.
func (o Ordering) String() string { return orderingNames[o] }

// OrderingByName returns the ordering with a keyword, or NotAtomic.
func OrderingByName(name string) Ordering {
	return Ordering(max(slices.Index(orderingNames[:], name), 0))
}
