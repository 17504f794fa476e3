package intrinsic

// Function attributes, as LLVM's Intrinsics.td gives them.
const (
	returns = "nounwind willreturn nofree nosync "
	pure    = returns + "memory(none) speculatable"
	noMem   = returns + "memory(none)"
	argMem  = returns + "memory(argmem:readwrite)"
	hidden  = returns + "memory(inaccessiblemem:readwrite)"
)

// A row describes the intrinsics that are listed in names, without their "llvm.".
//
// A signature is the result and then the parameters; "|" separates those of different LLVM versions.
// A type is a keyword, a {pair}, or a letter with the number of an overloaded type:
// I, F and P are an integer, float or pointer, or a vector of them; A is any type and V any vector;
// e is the element type of one, and b is i1 in its shape. After a colon come the parameter's
// attributes: c nocapture, r readonly, w writeonly, i immarg.
type row struct{ names, signatures, attrs string }

var table = []row{
	{"sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10 fabs floor ceil trunc " +
		"rint nearbyint round roundeven canonicalize arithmetic.fence", "F0 F0", pure},
	{"pow atan2 copysign minnum maxnum minimum maximum minimumnum maximumnum", "F0 F0 F0", pure},
	{"fma fmuladd", "F0 F0 F0 F0", pure},
	{"powi ldexp", "F0 F0 I1", pure},
	{"frexp", "{F0,I1} F0", pure},
	{"sincos modf", "{F0,F0} F0", pure},
	{"lround llround lrint llrint fptosi.sat fptoui.sat", "I0 F1", pure},
	{"is.fpclass", "b0 F0 i32:i", pure},

	{"ctpop bswap bitreverse", "I0 I0", pure},
	{"abs ctlz cttz", "I0 I0 i1:i", pure},
	{"smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat", "I0 I0 I0", pure},
	{"scmp ucmp", "I0 I1 I1", pure},
	{"fshl fshr", "I0 I0 I0 I0", pure},
	{"sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow smul.with.overflow umul.with.overflow",
		"{I0,b0} I0 I0", pure},
	{"smul.fix umul.fix smul.fix.sat umul.fix.sat sdiv.fix udiv.fix sdiv.fix.sat udiv.fix.sat", "I0 I0 I0 i32:i", noMem},
	{"ptrmask", "P0 P0 I1", pure},

	{"vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor vector.reduce.smax " +
		"vector.reduce.smin vector.reduce.umax vector.reduce.umin vector.reduce.fmax vector.reduce.fmin " +
		"vector.reduce.fmaximum vector.reduce.fminimum", "e0 V0", pure},
	{"vector.reduce.fadd vector.reduce.fmul", "e0 e0 V0", pure},
	{"vector.reverse", "V0 V0", noMem},
	{"vector.insert", "V0 V0 V1 i64:i", noMem},
	{"vector.extract", "V0 V1 i64:i", noMem},
	{"stepvector", "V0", noMem},
	{"vscale", "I0", noMem},
	{"get.active.lane.mask", "V0 I1 I1", noMem},
	{"masked.load", "V0 P1:c i32:i b0 V0|V0 P1:c b0 V0", returns + "memory(argmem:read)"},
	{"masked.store", "void V0 P1:c i32:i b0|void V0 P1:c b0", returns + "memory(argmem:write)"},
	{"masked.gather", "V0 P1 i32:i b0 V0|V0 P1 b0 V0", returns + "memory(read)"},
	{"masked.scatter", "void V0 P1 i32:i b0|void V0 P1 b0", returns + "memory(write)"},

	{"memcpy memcpy.inline memmove", "void P0:cw P1:cr I2 i1:i", "nounwind willreturn nofree memory(argmem:readwrite)"},
	{"memset memset.inline", "void P0:cw i8 I1 i1:i", "nounwind willreturn nofree memory(argmem:write)"},
	{"lifetime.start lifetime.end", "void i64:i P0:c|void P0:c", argMem},
	{"invariant.start", "ptr i64:i P0:c", argMem},
	{"invariant.end", "void ptr i64:i P0:c", argMem},
	{"launder.invariant.group", "P0 P0", hidden + " speculatable"},
	{"strip.invariant.group threadlocal.address", "P0 P0", pure},
	{"load.relative", "ptr ptr I0", returns + "memory(argmem:read)"},
	{"prefetch", "void P0:cr i32:i i32:i i32:i", returns + "memory(argmem:readwrite,inaccessiblemem:readwrite)"},
	{"stacksave", "P0", returns},
	{"stackrestore va_start va_end", "void P0", returns},
	{"va_copy", "void P0 P0", returns},
	{"returnaddress", "ptr i32:i", noMem},
	{"frameaddress", "P0 i32:i", noMem},

	{"assume", "void i1", returns + "memory(inaccessiblemem:write)"},
	{"expect", "I0 I0 I0", noMem},
	{"expect.with.probability", "I0 I0 I0 double:i", noMem},
	{"is.constant", "i1 A0", noMem + " convergent"},
	{"objectsize", "I0 P1 i1:i i1:i i1:i", pure},
	{"donothing", "void", noMem},
	{"sideeffect", "void", hidden},
	{"experimental.noalias.scope.decl", "void metadata", hidden},
	{"eh.typeid.for", "i32 P0", "nounwind memory(none)"},
	{"trap", "void", "nounwind noreturn cold memory(inaccessiblemem:write)"},
	{"ubsantrap", "void i8:i", "nounwind noreturn cold"},
	{"debugtrap", "void", "nounwind"},
	{"readcyclecounter", "i64", returns},

	{"dbg.value dbg.declare", "void metadata metadata metadata", pure},
	{"dbg.assign", "void metadata metadata metadata metadata metadata metadata", pure},
	{"dbg.label", "void metadata", pure},
}
