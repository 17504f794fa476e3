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

// table has the intrinsics that package sem gives no signature, mostly because they do more than compute.
var table = []row{
	{"vector.insert", "V0 V0 V1 i64:i", noMem},
	{"vector.extract", "V0 V1 i64:i", noMem},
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
	{"is.constant", "i1 A0", noMem + " convergent"},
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
