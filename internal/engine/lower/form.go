package lower

import (
	"encoding/binary"

	"irlab/internal/ir"
	"irlab/internal/sem"
)

// A Func is a lowered function.
type Func struct {
	Symbol *Symbol
	IR     *ir.Func // nil for a [Program.Caller]
	Sig    *Signature
	Params []Reg // one for each part of each parameter, in order
	Regs   []Register
	Locals []Local
	Blocks []*Block // in the order of the text; the first is the entry, and no edge leads to it
	// Values gives the scalars of each parameter and instruction, if [Options.Marks] is set.
	Values map[ir.Value][]Value
}

// A Reg is an index into [Func.Regs].
type Reg int32

// NoReg is the destination of an operation that has no result.
const NoReg Reg = -1

// A Register holds one scalar.
type Register struct {
	Type *ir.Type
	// Value is the parameter or instruction of which this is scalar number Part, or nil for a temporary.
	Value ir.Local
	Part  int
	// Variable says that Value is an alloca and that the register is its contents; see [Options.Promote].
	Variable bool
}

// A Local is stack memory of a fixed size. From the function's entry to its return, Reg holds the address.
type Local struct {
	Reg         Reg
	Size, Align uint64
	Instr       *ir.Instr // the alloca, or the instruction that needs scratch space
}

// A Block is a run of operations, of which the last and no other is a terminator.
type Block struct {
	Index int       // in Func.Blocks
	IR    *ir.Block // nil for a block that only holds the Fail of a bad edge
	Steps int       // how many IR instructions it stands for, phis included and debug records not
	Ops   []Op
	Edges []Edge // of the terminator
}

// An Edge is a way out of a block. Its moves are made when it is taken, one after the other:
// they are already ordered, and cycles broken, so that this has the effect of the phis.
type Edge struct {
	To    *Block
	Moves []Op // each is a Move
}

// An Op is one operation. [Code] says which fields each uses.
type Op struct {
	Code  Code
	Pred  ir.Predicate
	Flags ir.Flags // those that make poison and nsz, which a back end may ignore, and FlagVolatile
	Dst   Reg      // may be among the Args: read them first
	Type  *ir.Type // of Dst, or nil
	Args  []Value
	N     uint64 // a scale, a size or an alignment
	Call  *CallSite
	Fail  *Failure
	Instr *ir.Instr // where it came from; nil only in the Fail of an empty block

	meaning *Meaning
}

// A CallSite is the rest of a [Call].
type CallSite struct {
	Callee  Value      // an Address with no offset for a direct call
	Sig     *Signature // describes every argument, the extra ones too; in old C it may differ from the callee's
	Results []Reg      // one for each of Sig.Results
	Landing *Landing   // not nil for an invoke, if exceptions are kept
}

// A Failure is why some code or data could not be lowered.
type Failure struct {
	Invalid bool // the IR is ill-formed or unfinished; otherwise it is valid but not supported
	// NeedsChecks says that the code can be lowered with [Options.Checks], and so run on the checked engine.
	NeedsChecks bool
	Message     string
	Hint        string
}

func (f *Failure) Error() string { return f.Message }

// ValueKind tells the kinds of [Value] apart.
type ValueKind uint8

// The kinds of value. A back end that does not check definedness takes Undef and Poison for zero.
const (
	InReg    ValueKind = iota // the contents of Reg
	Constant                  // Bits, or Word for the wide types; a null pointer is 0
	Address                   // the address of Symbol plus Bits, which wraps; of type ptr or i64
	Undef
	Poison
)

// A Value is a scalar operand. Values can be compared with ==.
type Value struct {
	Kind   ValueKind
	Reg    Reg
	Type   *ir.Type
	Bits   uint64 // an integer is zero-extended, and a float is in its own format
	Symbol *Symbol
	high   string // a constant's words after the first, little-endian; those missing are zero
}

// Word returns bits 64*i and up of a constant.
func (v Value) Word(i int) uint64 {
	switch {
	case i == 0:
		return v.Bits
	case 8*i > len(v.high):
		return 0
	}
	return binary.LittleEndian.Uint64([]byte(v.high[8*i-8 : 8*i]))
}

// Const returns the constant of a scalar type with the given words, lowest first, cut to its width.
func Const(t *ir.Type, words ...uint64) Value {
	v := Value{Kind: Constant, Type: t}
	var high []byte
	for i, w := range words[:min(len(words), Words(t))] {
		w &= WordMask(t, i)
		if i == 0 {
			v.Bits = w
		} else {
			high = binary.LittleEndian.AppendUint64(high, w)
		}
	}
	v.high = string(high)
	return v
}

// BitVec returns the bits of a constant.
func (v Value) BitVec() sem.BitVec {
	if v.high == "" {
		return sem.Uint(Bits(v.Type), v.Bits)
	}
	words := make([]uint64, Words(v.Type))
	for i := range words {
		words[i] = v.Word(i)
	}
	return sem.FromWords(Bits(v.Type), words...)
}

func constOf(t *ir.Type, bits sem.BitVec) Value {
	words := make([]uint64, Words(t))
	for i := range words {
		words[i] = bits.Word(i)
	}
	return Const(t, words...)
}

// Bits returns the width of a scalar type.
func Bits(t *ir.Type) int {
	if t.Kind == ir.PtrKind {
		return 64
	}
	return t.Bits
}

// Bytes returns how many bytes a load or store of a scalar type moves.
func Bytes(t *ir.Type) uint64 { return uint64(Bits(t)+7) / 8 }

// Words returns how many 64-bit words a scalar type needs.
func Words(t *ir.Type) int { return (Bits(t) + 63) / 64 }

// WordMask returns the bits of word i that a scalar type uses.
func WordMask(t *ir.Type, i int) uint64 { return ^uint64(0) >> max(64*(i+1)-Bits(t), 0) }
