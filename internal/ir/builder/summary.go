package builder

import "strings"

// summaries say what calls do. A name stands for itself and for the longer names that contain it,
// of which the longest match wins: "Add" serves CreateNSWAdd, and "FAdd" serves CreateFAdd.
var summaries = map[string]string{
	"Add":  "Adds two integers, wrapping around; with nsw or nuw, an overflow gives poison.",
	"Sub":  "Subtracts two integers, wrapping around; with nsw or nuw, an overflow gives poison.",
	"Mul":  "Multiplies two integers, wrapping around; with nsw or nuw, an overflow gives poison.",
	"UDiv": "Divides unsigned integers. A zero divisor is undefined behaviour.",
	"SDiv": "Divides signed integers, rounding toward zero. A zero divisor, or an overflow, is undefined behaviour.",
	"URem": "Gives the remainder of unsigned division. A zero divisor is undefined behaviour.",
	"SRem": "Gives the remainder of signed division, with the sign of the left operand. A zero divisor, or an overflow, is undefined behaviour.",
	"Shl":  "Shifts left. Shifting by the width or more gives poison.", "LShr": "Shifts right, filling with zeros.", "AShr": "Shifts right, filling with the sign bit.",
	"And": "Gives the bitwise and.", "Or": "Gives the bitwise or.", "Xor": "Gives the bitwise exclusive or.",
	"Not": "Flips every bit, with an xor.", "Neg": "Subtracts an integer from zero.", "FNeg": "Flips the sign of a floating-point number.",
	"FAdd": "Adds floating-point numbers.", "FSub": "Subtracts floating-point numbers.", "FMul": "Multiplies floating-point numbers.",
	"FDiv": "Divides floating-point numbers.", "FRem": "Gives the floating-point remainder, as C's fmod does.",
	"BinOp": "Applies the operator that is named first.", "Logical": "Gives && or || of two conditions, as a select.",
	"ICmp":      "Compares integers or pointers, giving an i1. S is signed, and U unsigned.",
	"FCmp":      "Compares floating-point numbers, giving an i1. With a NaN, O tests are false and U tests true.",
	"CreateCmp": "Compares two values as the predicate says, with an icmp or an fcmp.", "CreateCast": "Applies the cast that is named first.",
	"IsNull": "Tests for zero or null.", "IsNotNull": "Tests for anything but zero or null.",
	"Select": "Gives one of two values, with no branch.",

	"Trunc": "Drops the high bits of an integer.", "ZExt": "Widens an integer with zeros.", "SExt": "Widens an integer with its sign.",
	"ExtOrTrunc": "Widens or narrows an integer, as its new type needs.", "IntCast": "Widens or narrows an integer, as its new type needs.",
	"FPTrunc": "Rounds to a narrower floating-point type.", "FPExt": "Widens a floating-point number.", "FPCast": "Widens or narrows a floating-point number.",
	"FPTo": "Converts a floating-point number to an integer, toward zero. One that does not fit gives poison.",
	"ToFP": "Converts a signed or unsigned integer to floating point.", "PtrTo": "Gives an address as an integer.", "IntToPtr": "Takes an integer as an address.",
	"BitCast": "Reads the same bits as another type.", "AddrSpaceCast": "Moves a pointer to another address space.",
	"PointerCast": "Converts a pointer to another pointer type or to an integer.",

	"Alloca": "Makes a stack slot, and gives its address. A count of 0 is C++'s null, and means one.",
	"Load":   "Reads memory. The type may be left out if the address is an alloca, a global or a member of one.",
	"Store":  "Writes a value to an address.", "PtrAdd": "Adds bytes to an address.",
	"GEP":          "Computes an address, and reads no memory. The first index steps over whole values of the type, and the others go into it.",
	"StructGEP":    "Computes the address of a field.",
	"GlobalString": "Adds a constant C string to the module, and gives its address.",
	"MemCpy":       "Copies bytes between ranges that do not overlap.", "MemMove": "Copies bytes between ranges that may overlap.", "MemSet": "Fills a range with a byte.",
	"Fence": "Orders the memory accesses around it.", "AtomicRMW": "Changes memory in one step, and gives the old value.",
	"AtomicCmpXchg": "Stores a value if memory holds the one expected, and gives the old value and whether it did.",
	"VAArg":         "Reads the next variadic argument from a va_list.",

	"ExtractValue": "Gives a member of a struct or array value.", "InsertValue": "Gives a struct or array value with one member changed.",
	"ExtractElement": "Gives a lane of a vector.", "InsertElement": "Gives a vector with one lane changed.",
	"ShuffleVector": "Makes a vector from the lanes of two others.", "VectorSplat": "Makes a vector with one value in every lane.",

	"Reduce": "Combines the lanes of a vector into one value.", "VScale": "Gives the factor by which scalable vectors are longer than their type says.",
	"StepVector": "Gives the vector 0, 1, 2 and so on.", "VectorReverse": "Gives a vector with its lanes in the other order.",
	"VectorSplice":  "Gives the lanes of two joined vectors from an offset on.",
	"ExtractVector": "Gives a run of a vector's lanes.", "InsertVector": "Gives a vector with a run of its lanes changed.",
	"MaskedLoad": "Reads the lanes that a mask selects.", "MaskedStore": "Writes the lanes that a mask selects.",
	"MaskedGather": "Reads each selected lane from an address of its own.", "MaskedScatter": "Writes each selected lane to an address of its own.",

	"MinNum": "Gives the smaller number, and passes over a NaN.", "MaxNum": "Gives the larger number, and passes over a NaN.",
	"Minimum": "Gives the smaller number, or NaN if either is one.", "Maximum": "Gives the larger number, or NaN if either is one.",
	"MinimumNum": "Gives the smaller number, and passes over any NaN.", "MaximumNum": "Gives the larger number, and passes over any NaN.",
	"MinimumReduce": "Gives the smallest lane of a vector.", "MaximumReduce": "Gives the largest lane of a vector.",
	"CopySign": "Gives one number with the sign of another.", "Ldexp": "Multiplies by a power of two.", "FMA": "Multiplies and adds, rounding once.",
	"IsNeg": "Tests for a negative integer.", "IsNotNeg": "Tests for an integer that is 0 or more.",
	"UnOp": "Applies the operator that is named first.", "NAryOp": "Applies the operator that is named first.",
	"OrBitCast":        "Changes the width of an integer or, if that stays the same, reads its bits as another type.",
	"BitOrPointerCast": "Reads the same bits as another type, also between pointers and integers.",
	"PtrDiff":          "Gives how many values of a type lie between two addresses.", "AggregateRet": "Returns a struct or array that is made of the members given.",

	"LifetimeStart": "Says that an alloca comes into use.", "LifetimeEnd": "Says that an alloca is no longer in use.",
	"InvariantStart": "Promises that memory does not change from here on.", "InvariantGroup": "Gives the same address, free of what !invariant.group says of it.",
	"StackSave": "Gives the top of the stack, for CreateStackRestore.", "StackRestore": "Frees what was allocated on the stack since CreateStackSave.",
	"ThreadLocalAddress": "Gives the address of this thread's copy of a variable.",
	"Assumption":         "Promises that a condition is true. If it is not, that is undefined behaviour.", "AlignmentAssumption": "Promises that an address is aligned.",
	"Malloc": "Calls malloc for a count of values of a size.", "CreateFree": "Calls free.", "CreateFreeze": "Turns poison or undef into some fixed value.",

	"SetInsertPoint":      "Makes new instructions go at the end of a block, which is made if need be, or before an instruction.",
	"ClearInsertionPoint": "Leaves no insert point.",
	"Ret":                 "Returns from the function.", "Br": "Goes to a block.", "CondBr": "Goes to one of two blocks, as an i1 says.",
	"Switch": "Goes to the block of the case that matches; AddCase adds one.", "AddCase": "Adds a case to the switch that ends the current block, or the block named.",
	"IndirectBr": "Goes to a computed blockaddress; AddDestination lists the choices.", "AddDestination": "Adds a block that an indirectbr may go to.",
	"Unreachable": "Ends a block that must never be reached.",
	"PHI":         "Gives a value that depends on the block that control came from; AddIncoming adds each choice.",
	"AddIncoming": "Adds to a phi the value that it has when control comes from a block. The value may be defined later.",
	"Call":        "Calls a function. For a pointer to one, its type goes first.", "Intrinsic": "Calls the intrinsic that an enumerator such as Intrinsic::sqrt names.",
	"Invoke": "Calls a function, and goes to one block if it returns and to another if it throws.", "CallBr": "Calls inline assembly that may jump.",
	"LandingPad": "Receives an exception; AddClause and SetCleanup say which.", "AddClause": "Adds a type that a landing pad catches, or an array of them as a filter.",
	"SetCleanup": "Makes a landing pad receive every exception.", "Resume": "Throws a received exception on.",
	"SetPersonality": "Names the routine that handles a function's exceptions.",
	"CatchSwitch":    "Chooses among Windows exception handlers; AddHandler adds one.", "AddHandler": "Adds a handler to a catchswitch.",
	"CatchPad": "Begins a Windows catch handler.", "CatchRet": "Leaves a Windows catch handler.",
	"CleanupPad": "Begins a Windows cleanup.", "CleanupRet": "Leaves a Windows cleanup.",
}

// Summary says in a sentence or two what a builder call does.
func Summary(name string) string {
	plain, takesFlags := strings.CutSuffix(name, "FMF")
	if takesFlags {
		return Summary(plain) + " The fast-math flags are a FastMathFlags, or an instruction that has them."
	}
	best := ""
	for key := range summaries {
		if strings.Contains(name, key) && (len(key) > len(best) || len(key) == len(best) && key < best) {
			best = key
		}
	}
	return summaries[best]
}
