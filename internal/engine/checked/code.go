package checked

import (
	"unsafe"

	"irlab/internal/engine/lower"
)

// A reg holds one 64-bit word of a scalar. A wider scalar takes consecutive regs.
type reg struct {
	v     uint64 // unused bits are zero
	u     uint64 // the bits of v that are undefined
	cause causeID
}

const regSize = uint32(unsafe.Sizeof(reg{}))

// An instr is one instruction of the bytecode. Registers are given as byte offsets in the frame,
// and the targets of jumps as byte offsets from the instr. Whatever the opcode, a is within the frame.
type instr struct {
	op      opcode
	up      uint8 // 64 less the width of the operands
	strict  bool  // a flag makes some results poison, or leaves a choice
	pred    uint8
	d, a, b uint32 // the result and the operands
	c       uint32 // a third operand, an index into a table, or the steps that a terminator pays for
	mask    uint64 // of the result's bits, unless the opcode says otherwise
}

const instrSize = int(unsafe.Sizeof(instr{}))

type opcode uint8

const (
	opGeneral opcode = iota // left to the general interpreter

	opMove
	opMoveJump // a move, and the jump that follows it
	opSelect   // a ? b : c
	opAdd
	opAddNSW
	opAddNoWrap // with or without sign
	opSub
	opSubNSW
	opSubNoWrap
	opMul
	opMulNSW
	opMulNoWrap
	opAddNSW32
	opSubNSW32
	opCountUp // an opAddNSW32, and the signed opLessBranch on its result that follows it
	opUDiv
	opSDiv
	opURem
	opSRem
	opShl // strict means nsw, and pred nuw
	opLShr
	opAShr
	opAnd
	opOr
	opXor
	opMin // mask is the sign bit for a signed operation, else 0
	opMax
	opAbs
	opFunnel    // fshl, or with pred set fshr
	opCountBits // pred is the lower.Code: CtPop, Ctlz, Cttz or BSwap
	opOverflows // likewise

	// Comparisons; mask is as for opMin. Each of the first four has a twin that also does the branch that follows it.
	opEq
	opNe
	opLess
	opLessEq
	opEqBranch
	opNeBranch
	opLessBranch
	opLessEqBranch
	opLessSameSign // pred is 1 if equal counts too

	opTrunc
	opTruncNSW // b is 64 less the result's width
	opKeep     // a cast that keeps the bits; mask has those that must be zero
	opSExt
	opIndex         // mask is the scale
	opIndexInBounds // likewise; c is what must be added to the least index to make it 0
	opIndexKnown    // likewise, from a global or a local, so that c can be the greatest index that is in bounds

	// Promises, and llvm.assume.
	opInRange  // b and c hold the least value and the size of the range
	opPointsTo // a is not null, has the bits of c clear, and leads to mask bytes
	opAssume

	opFAdd64
	opFSub64
	opFMul64
	opFDiv64
	opFCmp64
	opSqrt64
	opMulAdd64
	opFAdd32
	opFSub32
	opFMul32
	opFDiv32
	opFCmp32
	opSqrt32
	opMulAdd32
	opFlip    // flips the bits of mask, as fneg does, or with pred set clears them
	opExtreme // minnum, or with pred set maxnum
	opRound   // pred is the lower.Code
	opFromInt // to a double, or with pred set a float; mask has the bits that must be zero
	opToInt   // from a double, or with pred set a float; strict means signed
	opWiden
	opNarrow

	// c is one less than the alignment.
	opLoad8
	opLoad16
	opLoad32
	opLoad64
	opStore8 // b to a
	opStore16
	opStore32
	opStore64
	// An opIndexInBounds, and the access through its result that follows it.
	opIndexLoad8
	opIndexLoad16
	opIndexLoad32
	opIndexLoad64
	opIndexStore8
	opIndexStore16
	opIndexStore32
	opIndexStore64

	// Only shortCut knows these. pred is Op.N, or says that a lifetime starts.
	opCopy
	opFill
	opLifetime
	opStored    // lower.Narrow
	opLoaded    // lower.Widen
	opWide      // an operation on two words
	opHideStack // or with pred clear, shows it again

	opJump   // to d
	opBranch // to d if a, else to b
	opSwitch // by the table numbered b
	opCall   // the site numbered c
	opReturn // b words, from a on
	opCount  // the block numbered c is entered
)

// A function is compiled code. It holds no state of a run.
type function struct {
	*lower.Func
	id     int
	code   []instr
	source []*lower.Op // for each instr

	words     []uint32 // for each lowered register, the index of its first reg
	size      int      // regs in a frame
	constants []constant
	locals    []local
	calls     []callSite
	switches  []switchTable
	bytes     uint64 // of stack that a call takes
}

// A constant is a register that is filled when a frame is made, and never written again.
type constant struct {
	word  uint32
	value lower.Value
	cause causeID
}

// A local is a stack object that every call has.
type local struct {
	reg         uint32
	size, align uint64
	site        *site
	byVal       bool // reg holds, on entry, the address of what to copy
	startsDead  bool // until llvm.lifetime.start
}

// A switchTable sends a value to a target, which is a byte offset from the instr.
type switchTable struct {
	least     uint64
	dense     []int32 // from least on, if the cases are close together
	sparse    map[uint64]int32
	otherwise int32
}

func (t *switchTable) target(v uint64) int32 {
	if i := v - t.least; i < uint64(len(t.dense)) {
		return t.dense[i]
	}
	if to, ok := t.sparse[v]; ok {
		return to
	}
	return t.otherwise
}

func (f *function) indexOf(pc *instr) int {
	return int(uintptr(unsafe.Pointer(pc))-uintptr(unsafe.Pointer(&f.code[0]))) / instrSize
}

func (pc *instr) plus(bytes int32) *instr { return (*instr)(unsafe.Add(unsafe.Pointer(pc), bytes)) }

func (pc *instr) next() *instr { return pc.plus(int32(instrSize)) }

// give defines the result, and returns the next instr.
func (pc *instr) give(regs unsafe.Pointer, v uint64) *instr {
	at(regs, pc.d).define(v)
	return pc.next()
}

// giveBoth defines the results of an instr and of the next, and returns the one after.
func (pc *instr) giveBoth(regs unsafe.Pointer, first, second uint64) *instr {
	at(regs, pc.d).define(first)
	return pc.next().give(regs, second)
}

// taken and notTaken return the targets of a jump or a branch.
func (pc *instr) taken() *instr    { return pc.plus(int32(pc.d)) }
func (pc *instr) notTaken() *instr { return pc.plus(int32(pc.b)) }

func at(regs unsafe.Pointer, offset uint32) *reg { return (*reg)(unsafe.Add(regs, offset)) }

// set copies a register field by field, which unlike a block copy does not stall after a store to one field.
func (r *reg) set(from *reg) { r.v, r.u, r.cause = from.v, from.u, from.cause }

func (r *reg) define(v uint64) { r.v, r.u = v, 0 }
