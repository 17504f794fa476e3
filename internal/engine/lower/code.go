package lower

// A Code says what an [Op] does. Below, a, b and c are its Args. Unless a comment says otherwise
// they and the result have one type, and the meaning is that of LLVM's instruction or intrinsic.
type Code uint8

// The pure operations, which an [Evaluator] computes.
const (
	Move Code = iota

	Add
	Sub
	Mul
	UDiv // the four divisions are undefined for a zero divisor, and the signed ones for the minimum by -1
	SDiv
	URem
	SRem
	Shl // the three shifts give poison unless b is less than the width
	LShr
	AShr
	And
	Or
	Xor
	SMin
	SMax
	UMin
	UMax
	Abs   // with FlagNSW, poison for the minimum
	CtPop //
	Ctlz  // the width if a is zero, or with FlagNUW poison
	Cttz  // likewise
	BSwap
	BitReverse
	FShl // a, b, c
	FShr

	// These give an i1: whether the operation's true result is outside the type.
	SAddOverflows
	UAddOverflows
	SSubOverflows
	USubOverflows
	SMulOverflows
	UMulOverflows

	ICmp   // an i1, by Pred, of two integers or two pointers
	FCmp   // an i1, by Pred
	Select // b if the i1 a is true, else c
	Freeze // a Move after which every bit is defined
	Index  // the pointer a plus N times b, which is sign-extended; wraps. Only with Flags may b be wide

	FAdd
	FSub
	FMul
	FDiv
	FRem
	FNeg
	FAbs
	Sqrt
	Floor
	Ceil
	FTrunc    // llvm.trunc
	Round     // ties away from zero
	RoundEven // also rint and nearbyint
	CopySign
	MinNum // C's fmin
	MaxNum
	FMA // a*b+c, rounded once

	// The conversions go from the type of a to Type.
	Trunc
	ZExt
	SExt
	Bitcast // between types of one width: an integer and a float, two floats, or i64 and ptr
	FConvert
	FPToUI // poison if out of range
	FPToSI
	UIToFP
	SIToFP

	firstImpure
)

// The operations on memory, and calls.
const (
	Load  Code = firstImpure + iota // Bytes(Type) from the address a; with Options.Checks, that must be a multiple of N
	Store                           // b to the address a, likewise
	Copy                            // c bytes, an i64, from the address b to a; N is 1 if they may overlap
	Fill                            // c bytes, an i64, at the address a with the i8 b

	Alloca       // a bytes, an i64, aligned to N, until the function returns; see also Func.Locals
	StackSave    // a ptr that only StackRestore understands
	StackRestore // releases what Alloca has made since the StackSave that gave a

	Call    // Args are the parts of the arguments in order; see CallSite
	VAStart // on the va_list at a
	VACopy  // to the va_list at a from that at b
	VAArg   // advances the va_list at a past one argument of Program.VAType(Instr.Type()), and gives its address

	// Only with Options.Checks: any operation of package sem. See Op.Meaning for which, and for the results.
	Apply
	// Only on a 32-bit target, whose pointers are as wide as any in registers, but an i32 in memory.
	Narrow // the pointer a as an i32
	Widen  // the i32 a as a pointer

	// A back end that checks nothing may skip these.
	VAEnd     // on the va_list at a
	LifeStart // of the stack object at a
	LifeEnd   //
	Unset     // Dst, a variable, holds nothing yet
	Mark      // Instr is next; see Options.Marks

	// The terminators.
	Jump        // along edge 0
	Branch      // along edge 0 if the i1 a is true, else edge 1
	Switch      // along edge i if a equals the constant Args[i], for i from 1, else edge 0
	Return      // Args are the parts of the result
	Unreachable // undefined
	Trap        // llvm.trap: the program stops abnormally
	Fail        // an error, given in Op.Fail

	NumCodes
)

// IsPure reports whether the result depends on the arguments alone, and nothing else changes.
func (c Code) IsPure() bool { return c < firstImpure }

// IsTerminator reports whether c ends a block.
func (c Code) IsTerminator() bool { return c >= Jump }

var codeNames = [NumCodes]string{
	"move", "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
	"smin", "smax", "umin", "umax", "abs", "ctpop", "ctlz", "cttz", "bswap", "bitreverse", "fshl", "fshr",
	"sadd.overflows", "uadd.overflows", "ssub.overflows", "usub.overflows", "smul.overflows", "umul.overflows",
	"icmp", "fcmp", "select", "freeze", "index",
	"fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fabs", "sqrt", "floor", "ceil", "ftrunc", "round", "roundeven",
	"copysign", "minnum", "maxnum", "fma",
	"trunc", "zext", "sext", "bitcast", "fconvert", "fptoui", "fptosi", "uitofp", "sitofp",
	"load", "store", "copy", "fill", "alloca", "stacksave", "stackrestore", "call", "va_start", "va_copy", "va_arg", "apply", "narrow", "widen",
	"va_end", "lifetime.start", "lifetime.end", "unset", "mark",
	"jump", "branch", "switch", "return", "unreachable", "trap", "fail",
}

func (c Code) String() string { return codeNames[c] }
