package intrinsic

import (
	"slices"
	"strings"
)

// families are how the names begin that belong to a target, or to a large group of intrinsics.
const families = `aarch64 amdgcn arm bpf dx hexagon loongarch mips nvvm ppc r600 riscv s390 spv ve wasm x86 xcore
	allow coro dbg eh experimental hwasan instrprof matrix objc preserve ptrauth seh vp xray`

// rare are the other intrinsics of LLVM 19 to 22 that the table does not describe.
const rare = `addressofreturnaddress adjust.trampoline alloc.token.id annotation asan.check.memaccess call.preallocated
	callbr.landingpad clear_cache clmul codeview.annotation convert.from.fp16 convert.to.fp16 fake.use fptrunc.round gcread gcroot
	gcwrite get.dynamic.area.offset get.fpenv get.fpmode get.rounding icall.branch.funnel init.trampoline localaddress localescape
	localrecover loop.decrement loop.dependence masked.compressstore masked.expandload pcmarker protected.field.ptr pseudoprobe
	ptr.annotation public.type.test read_register read_volatile_register readsteadycounter reloc.none reset.fpenv reset.fpmode
	set.fpenv set.fpmode set.loop.iterations set.rounding sincospi sponentry ssa.copy stackaddress stackguard stackprotector
	start.loop.iterations swift.async.context.addr test.set.loop.iterations test.start.loop.iterations thread.pointer
	type.checked.load type.test var.annotation vector.deinterleave vector.interleave vector.partial.reduce vector.splice
	write_register`

var undescribed = strings.Fields(families + " " + rare)

// Exists reports whether a function's name may be that of one of LLVM's intrinsics.
func Exists(name string) bool {
	if !strings.HasPrefix(name, "llvm.") {
		return false
	}
	// As in LLVM, whatever follows a known name is taken for its types.
	for {
		short := name[len("llvm."):]
		factorless := strings.TrimRight(short, "2345678") // vector.interleave2 to vector.interleave8
		if known()[name] != nil || slices.Contains(undescribed, short) || slices.Contains(undescribed, factorless) {
			return true
		}
		name = name[:strings.LastIndexByte(name, '.')]
		if name == "llvm" {
			return false
		}
	}
}

// Stem returns the name of an intrinsic without the types at its end: llvm.sqrt for llvm.sqrt.f64.
func Stem(name string) string {
	for {
		dot := strings.LastIndexByte(name, '.')
		if dot <= len("llvm") || parseSuffix(name[dot+1:]) == nil || !strings.ContainsAny(name[dot:], "0123456789") {
			return name
		}
		name = name[:dot]
	}
}
