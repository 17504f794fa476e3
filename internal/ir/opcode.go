package ir

import "sync"

// An Opcode says what an instruction does.
type Opcode uint8

// The opcodes, each with the order of its operands.
const (
	OpInvalid Opcode = iota

	OpRet         // [value]
	OpBr          // dest | condition, then, else
	OpSwitch      // value, default, (constant, dest)...
	OpIndirectBr  // address, dest...
	OpInvoke      // callee, argument..., bundle operand..., normal, unwind
	OpCallBr      // callee, argument..., bundle operand..., default, indirect...
	OpResume      // value
	OpCatchSwitch // parent, handler..., [unwind, with FlagUnwindDest]
	OpCatchRet    // pad, dest
	OpCleanupRet  // pad, [unwind]
	OpUnreachable

	OpFNeg // value

	OpAdd // left, right, as for all down to OpFRem
	OpSub
	OpMul
	OpUDiv
	OpSDiv
	OpURem
	OpSRem
	OpShl
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem

	OpTrunc // value, as for all down to OpAddrSpaceCast
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToUI
	OpFPToSI
	OpUIToFP
	OpSIToFP
	OpPtrToInt
	OpPtrToAddr
	OpIntToPtr
	OpBitCast
	OpAddrSpaceCast

	OpAlloca    // [count]; Elem is the type allocated
	OpLoad      // address
	OpStore     // value, address
	OpFence     //
	OpCmpXchg   // address, expected, new
	OpAtomicRMW // address, value
	OpGEP       // base, index...; Elem is the source element type

	OpExtractElement // vector, index
	OpInsertElement  // vector, element, index
	OpShuffleVector  // left, right, mask
	OpExtractValue   // aggregate; Extra.Indices
	OpInsertValue    // aggregate, member; Extra.Indices

	OpICmp       // left, right
	OpFCmp       // left, right
	OpPhi        // (value, block)...
	OpSelect     // condition, then, else
	OpFreeze     // value
	OpCall       // callee, argument..., bundle operand...; Elem is the function type
	OpVAArg      // list
	OpLandingPad // clause...; a clause of array type is a filter, any other a catch
	OpCatchPad   // catchswitch, argument...
	OpCleanupPad // parent, argument...

	// OpDebug is a debug record, or a call to an llvm.dbg intrinsic; see [DebugRecord].
	OpDebug

	NumOpcodes
)

// A Form is a family of opcodes that are written, built and checked alike.
type Form uint8

// The forms. FormOwn is for an opcode that is like no other.
const (
	FormOwn Form = iota
	FormUnary
	FormBinary
	FormCast
	FormCompare
	FormCall
)

// A Class is a set of scalar types. A vector is in the class of its elements.
type Class uint8

// The classes.
const (
	ClassInt Class = 1 << iota
	ClassFloat
	ClassPtr
	ClassAny Class = 0
)

// Has reports whether t is in the class.
func (c Class) Has(t *Type) bool {
	s := t.Scalar()
	return c == ClassAny || c&ClassInt != 0 && s.IsInt() || c&ClassFloat != 0 && s.IsFloat() || c&ClassPtr != 0 && s.IsPtr()
}

// OpInfo is a row of the opcode table.
type OpInfo struct {
	Name        string // the keyword in IR
	Builder     string // the IRBuilder method, without "Create"
	Form        Form
	In, Out     Class // what operands, and a cast's result, may be
	Flags       Flags // the flags it may carry
	Twin        Opcode
	Terminator  bool
	Commutative bool
}

const (
	wrapFlags = FlagNUW | FlagNSW
	callFlags = FlagTail | FlagMustTail | FlagNoTail | FlagFast
)

func intOp(name, builder string, flags Flags, twin Opcode, commutative bool) OpInfo {
	return OpInfo{Name: name, Builder: builder, Form: FormBinary, In: ClassInt, Flags: flags, Twin: twin, Commutative: commutative}
}

func floatOp(name, builder string, twin Opcode, commutative bool) OpInfo {
	return OpInfo{Name: name, Builder: builder, Form: FormBinary, In: ClassFloat, Flags: FlagFast, Twin: twin, Commutative: commutative}
}

func castOp(name, builder string, in, out Class, flags Flags) OpInfo {
	return OpInfo{Name: name, Builder: builder, Form: FormCast, In: in, Out: out, Flags: flags}
}

// opTable describes every opcode. Twin is the opcode that does the same job on the other kind of number.
var opTable = [NumOpcodes]OpInfo{
	OpRet:         {Name: "ret", Builder: "Ret", Terminator: true},
	OpBr:          {Name: "br", Builder: "Br", Terminator: true},
	OpSwitch:      {Name: "switch", Builder: "Switch", Terminator: true},
	OpIndirectBr:  {Name: "indirectbr", Builder: "IndirectBr", Terminator: true},
	OpInvoke:      {Name: "invoke", Builder: "Invoke", Form: FormCall, Terminator: true},
	OpCallBr:      {Name: "callbr", Builder: "CallBr", Form: FormCall, Terminator: true},
	OpResume:      {Name: "resume", Builder: "Resume", Terminator: true},
	OpCatchSwitch: {Name: "catchswitch", Builder: "CatchSwitch", Flags: FlagUnwindDest, Terminator: true},
	OpCatchRet:    {Name: "catchret", Builder: "CatchRet", Terminator: true},
	OpCleanupRet:  {Name: "cleanupret", Builder: "CleanupRet", Terminator: true},
	OpUnreachable: {Name: "unreachable", Builder: "Unreachable", Terminator: true},

	OpFNeg: {Name: "fneg", Builder: "FNeg", Form: FormUnary, In: ClassFloat, Flags: FlagFast},
	OpAdd:  intOp("add", "Add", wrapFlags, OpFAdd, true),
	OpSub:  intOp("sub", "Sub", wrapFlags, OpFSub, false),
	OpMul:  intOp("mul", "Mul", wrapFlags, OpFMul, true),
	OpUDiv: intOp("udiv", "UDiv", FlagExact, OpFDiv, false),
	OpSDiv: intOp("sdiv", "SDiv", FlagExact, OpFDiv, false),
	OpURem: intOp("urem", "URem", 0, OpFRem, false),
	OpSRem: intOp("srem", "SRem", 0, OpFRem, false),
	OpShl:  intOp("shl", "Shl", wrapFlags, OpInvalid, false),
	OpLShr: intOp("lshr", "LShr", FlagExact, OpInvalid, false),
	OpAShr: intOp("ashr", "AShr", FlagExact, OpInvalid, false),
	OpAnd:  intOp("and", "And", 0, OpInvalid, true),
	OpOr:   intOp("or", "Or", FlagDisjoint, OpInvalid, true),
	OpXor:  intOp("xor", "Xor", 0, OpInvalid, true),
	OpFAdd: floatOp("fadd", "FAdd", OpAdd, true),
	OpFSub: floatOp("fsub", "FSub", OpSub, false),
	OpFMul: floatOp("fmul", "FMul", OpMul, true),
	OpFDiv: floatOp("fdiv", "FDiv", OpSDiv, false),
	OpFRem: floatOp("frem", "FRem", OpSRem, false),

	OpTrunc:         castOp("trunc", "Trunc", ClassInt, ClassInt, wrapFlags),
	OpZExt:          castOp("zext", "ZExt", ClassInt, ClassInt, FlagNNeg),
	OpSExt:          castOp("sext", "SExt", ClassInt, ClassInt, 0),
	OpFPTrunc:       castOp("fptrunc", "FPTrunc", ClassFloat, ClassFloat, FlagFast),
	OpFPExt:         castOp("fpext", "FPExt", ClassFloat, ClassFloat, FlagFast),
	OpFPToUI:        castOp("fptoui", "FPToUI", ClassFloat, ClassInt, 0),
	OpFPToSI:        castOp("fptosi", "FPToSI", ClassFloat, ClassInt, 0),
	OpUIToFP:        castOp("uitofp", "UIToFP", ClassInt, ClassFloat, FlagNNeg),
	OpSIToFP:        castOp("sitofp", "SIToFP", ClassInt, ClassFloat, 0),
	OpPtrToInt:      castOp("ptrtoint", "PtrToInt", ClassPtr, ClassInt, 0),
	OpPtrToAddr:     castOp("ptrtoaddr", "PtrToAddr", ClassPtr, ClassInt, 0),
	OpIntToPtr:      castOp("inttoptr", "IntToPtr", ClassInt, ClassPtr, 0),
	OpBitCast:       castOp("bitcast", "BitCast", ClassAny, ClassAny, 0),
	OpAddrSpaceCast: castOp("addrspacecast", "AddrSpaceCast", ClassPtr, ClassPtr, 0),

	OpAlloca:    {Name: "alloca", Builder: "Alloca", Flags: FlagInAlloca | FlagSwiftError},
	OpLoad:      {Name: "load", Builder: "Load", Flags: FlagVolatile},
	OpStore:     {Name: "store", Builder: "Store", Flags: FlagVolatile},
	OpFence:     {Name: "fence", Builder: "Fence"},
	OpCmpXchg:   {Name: "cmpxchg", Builder: "AtomicCmpXchg", Flags: FlagWeak | FlagVolatile},
	OpAtomicRMW: {Name: "atomicrmw", Builder: "AtomicRMW", Flags: FlagVolatile},
	OpGEP:       {Name: "getelementptr", Builder: "GEP", Flags: FlagInBounds | FlagNUSW | FlagNUW},

	OpExtractElement: {Name: "extractelement", Builder: "ExtractElement"},
	OpInsertElement:  {Name: "insertelement", Builder: "InsertElement"},
	OpShuffleVector:  {Name: "shufflevector", Builder: "ShuffleVector"},
	OpExtractValue:   {Name: "extractvalue", Builder: "ExtractValue"},
	OpInsertValue:    {Name: "insertvalue", Builder: "InsertValue"},

	OpICmp:       {Name: "icmp", Builder: "ICmp", Form: FormCompare, In: ClassInt | ClassPtr, Flags: FlagSameSign, Twin: OpFCmp},
	OpFCmp:       {Name: "fcmp", Builder: "FCmp", Form: FormCompare, In: ClassFloat, Flags: FlagFast, Twin: OpICmp},
	OpPhi:        {Name: "phi", Builder: "PHI", Flags: FlagFast},
	OpSelect:     {Name: "select", Builder: "Select", Flags: FlagFast},
	OpFreeze:     {Name: "freeze", Builder: "Freeze", Form: FormUnary},
	OpCall:       {Name: "call", Builder: "Call", Form: FormCall, Flags: callFlags},
	OpVAArg:      {Name: "va_arg", Builder: "VAArg"},
	OpLandingPad: {Name: "landingpad", Builder: "LandingPad", Flags: FlagCleanup},
	OpCatchPad:   {Name: "catchpad", Builder: "CatchPad"},
	OpCleanupPad: {Name: "cleanuppad", Builder: "CleanupPad"},
	OpDebug:      {Name: "#dbg"},
}

// Info returns the opcode's row of the table.
func (op Opcode) Info() *OpInfo { return &opTable[op] }

// String returns the opcode's keyword.
func (op Opcode) String() string { return opTable[op].Name }

var opsByName = sync.OnceValue(func() map[string]Opcode {
	ops := make(map[string]Opcode, NumOpcodes)
	for op := OpInvalid + 1; op < OpDebug; op++ {
		ops[op.String()] = op
	}
	return ops
})

// OpcodeByName returns the opcode with a keyword, or OpInvalid.
func OpcodeByName(name string) Opcode { return opsByName()[name] }

// OpcodeNames yields the name of every instruction that can be written.
func OpcodeNames(yield func(string) bool) {
	for op := OpInvalid + 1; op < OpDebug && yield(op.String()); {
		op++
	}
}
