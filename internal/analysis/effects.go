package analysis

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
	"irlab/internal/sem/library"
)

// A Mode is a set of ways to access memory.
type Mode uint8

// The modes.
const (
	Reads Mode = 1 << iota
	Writes
)

// Effects is what a call may do to each kind of memory.
type Effects struct {
	Args   Mode // what its pointer arguments point into
	Hidden Mode // what the module cannot reach, such as the state of the allocator
	Other  Mode // every global and every object that has escaped
}

// Any returns all the modes in e.
func (e Effects) Any() Mode { return e.Args | e.Hidden | e.Other }

func (e Effects) and(f Effects) Effects {
	return Effects{e.Args & f.Args, e.Hidden & f.Hidden, e.Other & f.Other}
}

const both = Reads | Writes

var (
	anything = Effects{both, both, both}
	modes    = map[string]Mode{"read": Reads, "write": Writes, "readwrite": both}
	// Before LLVM 16 there were these attributes in place of memory(...).
	olderEffects = map[string]Effects{
		"readnone": {}, "readonly": {Reads, Reads, Reads}, "writeonly": {Writes, Writes, Writes},
		"argmemonly": {Args: both}, "inaccessiblememonly": {Hidden: both}, "inaccessiblemem_or_argmemonly": {Args: both, Hidden: both},
	}
)

// DeclaredEffects returns what a list of function attributes allows, in the new spelling or the old.
func DeclaredEffects(attrs ir.Attrs) Effects {
	e := anything
	for a := range attrs.All() {
		if older, ok := olderEffects[a.Name]; ok && a.Form == ir.AttrWord {
			e = e.and(older)
		} else if a.Name == "memory" && a.Form == ir.AttrParens {
			e = e.and(parseMemory(a.Arg))
		}
	}
	return e
}

func parseMemory(text string) Effects {
	var e Effects
	for item := range strings.SplitSeq(text, ",") {
		kind, access, hasKind := strings.Cut(item, ":")
		kind = strings.TrimSpace(kind)
		mode := modes[strings.TrimSpace(access)]
		switch {
		case !hasKind:
			e = Effects{modes[kind], modes[kind], modes[kind]}
		case kind == "argmem":
			e.Args = mode
		case kind == "inaccessiblemem":
			e.Hidden = mode
		case strings.HasPrefix(kind, "target_mem"):
			e.Hidden |= mode
		default: // errnomem, or a kind that a later LLVM adds
			e.Other |= mode
		}
	}
	return e
}

func intrinsicOf(call *ir.Instr) *intrinsic.Info {
	if f := call.Callee(); f != nil {
		return intrinsic.Lookup(f.Name())
	}
	return nil
}

// CallHas reports whether a call has a function attribute: on itself, on its callee, or because it
// is to an intrinsic that always has it.
func CallHas(call *ir.Instr, attr string) bool {
	if _, ok := call.FnAttr(attr); ok {
		return true
	}
	info := intrinsicOf(call)
	return info != nil && info.Fn.Has(attr)
}

// ArgHas is like CallHas, for an attribute of argument i.
func ArgHas(call *ir.Instr, i int, attr string) bool {
	if _, ok := call.ArgAttr(i, attr); ok {
		return true
	}
	if info := intrinsicOf(call); info != nil {
		params := info.Params(len(call.Args()))
		return i < len(params) && params[i].Has(attr)
	}
	return false
}

func handlesVaList(call *ir.Instr) bool {
	return call.CallsIntrinsic("llvm.va_start") || call.CallsIntrinsic("llvm.va_end") || call.CallsIntrinsic("llvm.va_copy")
}

// IsLifetimeMarker reports whether in is a call of llvm.lifetime.start or llvm.lifetime.end.
func IsLifetimeMarker(in *ir.Instr) bool {
	return in.CallsIntrinsic("llvm.lifetime.start") || in.CallsIntrinsic("llvm.lifetime.end")
}

func mayKeep(call *ir.Instr, i int) bool {
	if a, ok := call.ArgAttr(i, "captures"); ok && a.Arg == "none" {
		return false
	}
	return !ArgHas(call, i, "nocapture") && !ArgHas(call, i, "byval") && !handlesVaList(call)
}

// harmlessBundles are the operand bundles that let a call do no more than its attributes say.
var harmlessBundles = []string{"funclet", "kcfi", "ptrauth", "convergencectrl"}

// CallEffects returns what a call may do to memory. The copy that a byval argument takes counts as a read.
func CallEffects(call *ir.Instr) Effects {
	e := DeclaredEffects(call.CallAttrs().Fn)
	if f := call.Callee(); f != nil {
		e = e.and(DeclaredEffects(f.Attrs.Fn))
	}
	if info := intrinsicOf(call); info != nil {
		e = e.and(DeclaredEffects(info.Fn))
	}
	switch {
	case handlesVaList(call):
		return Effects{Args: both}
	case call.CallsIntrinsic("llvm.stacksave"), call.CallsIntrinsic("llvm.stackrestore"):
		return Effects{Hidden: both}
	case call.CallsIntrinsic("llvm.assume"):
		return e
	case ReturnsTwice(call): // between its two returns, anything may have happened
		return anything
	case slices.ContainsFunc(call.More().Bundles, func(b ir.Bundle) bool { return !slices.Contains(harmlessBundles, b.Tag) }):
		return anything
	}
	for i, arg := range call.Args() {
		if e.Args&Reads == 0 && arg.Type().IsPtr() && ArgHas(call, i, "byval") {
			e.Args |= Reads
		}
	}
	return e
}

// isOrdered reports whether in is a fence, or an atomic access that orders others.
func isOrdered(in *ir.Instr) bool { return in.Ordering > ir.Unordered }

// MemoryMode returns all the ways in which an instruction may access memory. Fences and ordered
// atomics count as reading and writing.
func MemoryMode(in *ir.Instr) Mode {
	switch {
	case in.IsCall():
		return CallEffects(in).Any()
	case isOrdered(in), in.Op == ir.OpVAArg, in.Op == ir.OpCatchPad, in.Op == ir.OpCatchRet:
		return both
	case in.Op == ir.OpLoad:
		return Reads
	case in.Op == ir.OpStore:
		return Writes
	}
	return 0
}

// IsVolatile reports whether in is a volatile access, or a volatile memcpy, memmove or memset.
func IsVolatile(in *ir.Instr) bool {
	if IsBulk(in) {
		volatile, _ := ir.IntValue(in.Args()[3])
		return volatile != 0
	}
	return in.Flags.Has(ir.FlagVolatile)
}

// IsBulk reports whether in is a call of llvm.memcpy, llvm.memmove or llvm.memset.
func IsBulk(in *ir.Instr) bool {
	return (in.CallsIntrinsic("llvm.memcpy") || in.CallsIntrinsic("llvm.memmove") || in.CallsIntrinsic("llvm.memset")) &&
		len(in.Args()) == 4 && intrinsicOf(in) != nil
}

// MayUnwind reports whether in is a call that may throw.
func MayUnwind(in *ir.Instr) bool { return in.IsCall() && !CallHas(in, "nounwind") }

// MayNotReturn reports whether in is a call that may exit, jump away or run for ever.
func MayNotReturn(in *ir.Instr) bool { return in.IsCall() && !CallHas(in, "willreturn") }

// ReturnsTwice reports whether in is a call such as setjmp, to which a later call may jump back.
func ReturnsTwice(in *ir.Instr) bool {
	f := in.Callee()
	if f != nil && f.IsDeclaration() && library.Named(f.Name()).Has(library.ReturnsTwice) {
		return true
	}
	return in.IsCall() && CallHas(in, "returns_twice") || in.CallsIntrinsic("llvm.eh.sjlj.setjmp")
}

// ReturnsFresh reports whether in is a call whose result points to memory that nothing else does.
func ReturnsFresh(in *ir.Instr) bool {
	f := in.Callee()
	return in.CallAttrs().Result.Has("noalias") || f != nil && f.Attrs.Result.Has("noalias") || library.Called(in).Has(library.Fresh)
}

// An Access is one thing that an instruction may do to memory.
type Access struct {
	Location      // Ptr is nil for every global and every object that has escaped
	Mode     Mode // never empty
}

// Accesses returns what an instruction may do to the memory that the function can reach.
// Ending an object's life, or starting it, counts as writing it.
func (p *Pointers) Accesses(in *ir.Instr) []Access {
	if in.IsCall() {
		return p.callAccesses(in)
	}
	mode := MemoryMode(in)
	if mode == 0 {
		return nil
	}
	var accesses []Access
	if in.Address() != nil {
		accesses = append(accesses, Access{p.LocationOf(in), mode})
	}
	if isOrdered(in) || accesses == nil {
		accesses = append(accesses, Access{Mode: both})
	}
	return accesses
}

func (p *Pointers) callAccesses(call *ir.Instr) []Access {
	var accesses []Access
	if call.CallsIntrinsic("llvm.stackrestore") {
		for _, alloca := range p.stackFacts().dynamic {
			accesses = append(accesses, Access{Location{Ptr: alloca, Size: Around}, Writes})
		}
		return accesses
	}
	e := CallEffects(call)
	size := int64(Around)
	if IsBulk(call) {
		size = Onward
		if ir.IsConstant(call.Args()[2]) {
			if n, ok := ir.IntValue(call.Args()[2]); ok && n >= 0 && n < hugeSize {
				size = n
			}
		}
	}
	for i, arg := range call.Args() {
		if !arg.Type().Scalar().IsPtr() {
			continue
		}
		if mode := e.Args & argMode(call, i); arg.Type().IsVector() {
			e.Other |= mode
		} else if mode != 0 {
			accesses = append(accesses, Access{Location{Ptr: arg, Size: size}, mode})
		}
	}
	if e.Other != 0 {
		accesses = append(accesses, Access{Mode: e.Other})
	}
	return accesses
}

func argMode(call *ir.Instr, i int) Mode {
	switch {
	case ArgHas(call, i, "byval"):
		return Reads
	case ArgHas(call, i, "readnone"):
		return 0
	case ArgHas(call, i, "readonly"):
		return Reads
	case ArgHas(call, i, "writeonly"):
		return Writes
	}
	return both
}
