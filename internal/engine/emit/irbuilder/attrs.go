package irbuilder

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
)

// plainAttrs are the attributes with no argument that LLVM 19 to 22 all have.
const plainAttrs = `AllocAlign allocptr=AllocatedPointer AlwaysInline Builtin Cold Convergent
	coro_only_destroy_when_complete=CoroDestroyOnlyWhenComplete DeadOnUnwind DisableSanitizerInstrumentation
	FnRetThunkExtern Hot HybridPatchable ImmArg InlineHint InReg JumpTable MinSize MustProgress Naked Nest NoAlias
	NoBuiltin NoCallback NoCfCheck NoDuplicate NoFree NoImplicitFloat NoInline NoMerge NonLazyBind NonNull NoProfile
	NoRecurse NoRedZone NoReturn NoSanitizeBounds NoSanitizeCoverage NoSync NoUndef NoUnwind NullPointerIsValid
	optdebug=OptimizeForDebugging OptForFuzzing optnone=OptimizeNone optsize=OptimizeForSize PresplitCoroutine ReadNone
	ReadOnly Returned ReturnsTwice SafeStack SanitizeAddress SanitizeHWAddress SanitizeMemory SanitizeMemTag
	SanitizeNumericalStability SanitizeThread ShadowCallStack signext=SExt SkipProfile Speculatable
	SpeculativeLoadHardening ssp=StackProtect sspreq=StackProtectReq sspstrong=StackProtectStrong StrictFP SwiftAsync
	SwiftError SwiftSelf WillReturn Writable WriteOnly zeroext=ZExt`

// conventions names the calling conventions that are in common use.
var conventions = map[string]string{
	"fastcc": "Fast", "coldcc": "Cold", "ghccc": "GHC", "anyregcc": "AnyReg", "preserve_mostcc": "PreserveMost",
	"preserve_allcc": "PreserveAll", "preserve_nonecc": "PreserveNone", "swiftcc": "Swift", "swifttailcc": "SwiftTail",
	"tailcc": "Tail", "cxx_fast_tlscc": "CXX_FAST_TLS", "x86_stdcallcc": "X86_StdCall", "x86_fastcallcc": "X86_FastCall",
	"x86_thiscallcc": "X86_ThisCall", "x86_vectorcallcc": "X86_VectorCall", "x86_regcallcc": "X86_RegCall",
	"x86_intrcc": "X86_INTR", "x86_64_sysvcc": "X86_64_SysV", "win64cc": "Win64", "arm_apcscc": "ARM_APCS",
	"arm_aapcscc": "ARM_AAPCS", "arm_aapcs_vfpcc": "ARM_AAPCS_VFP", "aarch64_vector_pcs": "AArch64_VectorCall",
	"aarch64_sve_vector_pcs": "AArch64_SVE_VectorCall", "ptx_kernel": "PTX_Kernel", "ptx_device": "PTX_Device",
	"spir_kernel": "SPIR_KERNEL", "spir_func": "SPIR_FUNC", "amdgpu_kernel": "AMDGPU_KERNEL",
}

// callAttrs returns the calls that give a function or a call its convention and attributes.
func (e *emitter) callAttrs(attrs *ir.CallAttrs) (calls []string) {
	if id, ok := strings.CutPrefix(attrs.Conv, "cc "); ok {
		calls = append(calls, "setCallingConv("+id+")")
	} else if conventions[id] != "" {
		calls = append(calls, "setCallingConv(CallingConv::"+conventions[id]+")")
	} else if id != "" {
		dialect.Refuse("the calling convention %s", id)
	}
	fn := e.attrSet(attrs.Fn)
	result := e.attrSet(attrs.Result)
	params := recipe.List(attrs.Params, e.attrSet)
	if strings.Trim(strings.ReplaceAll(fn+result+params, noAttrs, ""), ", ") != "" {
		calls = append(calls, fmt.Sprintf("setAttributes(AttributeList::get(context, %s, %s, {%s}))", fn, result, params))
	}
	return calls
}

const noAttrs = "AttributeSet()"

// attrSet returns the member that holds a list of attributes, and makes it if it is the first such.
func (e *emitter) attrSet(list ir.Attrs) string {
	const indent = "\n      ."
	var code strings.Builder
	var words []string
	for a := range list.All() {
		switch call := e.attr(a); {
		case a.Form < ir.AttrKey && (a.Name == "nocapture" || a.Name == "captures" && a.Arg == "none"):
			code.WriteString("\n#if LLVM_VERSION_MAJOR >= 21" + indent + "addCapturesAttr(CaptureInfo::none())\n#else" +
				indent + "addAttribute(Attribute::NoCapture)\n#endif")
		case call == "":
			e.Omit("attributes", a.Name)
			continue
		default:
			code.WriteString(indent + call)
		}
		words = append(words, a.Name)
	}
	if code.Len() == 0 {
		return noAttrs
	}
	if e.attrSets[code.String()] == "" {
		id := e.names.New(strings.Join(words[:min(len(words), 2)], " "), "string", "Attrs")
		e.attrSets[code.String()] = id
		e.attrs.Line("AttributeSet %s = AttributeSet::get(context, AttrBuilder(context)%s\n  );", id, code.String())
	}
	return e.attrSets[code.String()]
}

// attr returns the call of AttrBuilder that adds an attribute, or "" if there is none.
func (e *emitter) attr(a ir.Attr) string {
	switch {
	case a.Form == ir.AttrKey:
		return "addAttribute(" + quote(a.Name) + ")"
	case a.Form == ir.AttrKeyValue:
		return "addAttribute(" + quote(a.Name) + ", " + quote(a.Arg) + ")"
	case a.Type != nil:
		kind := recipe.NewWords("ByVal sret=StructRet ByRef InAlloca Preallocated ElementType").Get(a.Name)
		return fmt.Sprintf("addTypeAttr(Attribute::%s, %s)", kind, e.typ(a.Type))
	case a.Form == ir.AttrWord && e.plain.Get(a.Name) != "":
		return "addAttribute(Attribute::" + e.plain.Get(a.Name) + ")"
	}
	switch a.Name {
	case "align", "alignstack", "dereferenceable", "dereferenceable_or_null":
		kind := recipe.NewWords("align=Alignment alignstack=StackAlignment Dereferenceable DereferenceableOrNull").Get(a.Name)
		return fmt.Sprintf("add%sAttr(%s)", kind, numbers(a.Arg, 1)[0])
	case "uwtable":
		return "addUWTableAttr(UWTableKind::" + recipe.NewWords("Sync Async").Get(cmp.Or(a.Arg, "async")) + ")"
	case "allocsize":
		n := append(numbers(a.Arg, 1), "std::nullopt")
		return fmt.Sprintf("addAllocSizeAttr(%s, %s)", n[0], n[1])
	case "memory":
		return "addMemoryAttr(" + memoryEffects(dialect.ParseMemory(a.Arg)) + ")"
	case "range":
		name, bounds, _ := strings.Cut(a.Arg, " ")
		return "addRangeAttr(" + constantRange(ir.TypeByKeyword(name).Bits, bounds) + ")"
	case "initializes":
		ranges := recipe.List(slices.Collect(slices.Chunk(numbers(a.Arg, 2), 2)), func(bounds []string) string {
			return constantRange(64, strings.Join(bounds, ","))
		})
		return "addInitializesAttr(ConstantRangeList(ArrayRef<ConstantRange>{" + ranges + "}))"
	case "allockind":
		return "addAllocKindAttr(" + maskOf(a.Arg, "AllocFnKind::", "Alloc Realloc Free Uninitialized Zeroed Aligned") + ")"
	case "nofpclass":
		return "addNoFPClassAttr(" + maskOf(a.Arg, "fc", `all=AllFlags Nan SNan QNan Inf ninf=NegInf pinf=PosInf norm=Normal
			nnorm=NegNormal pnorm=PosNormal sub=Subnormal nsub=NegSubnormal psub=PosSubnormal Zero nzero=NegZero pzero=PosZero`) + ")"
	}
	return ""
}

// numbers returns the integers in the argument of an attribute, of which there must be some.
func numbers(arg string, atLeast int) []string {
	list := strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune("(), \t\n", r) })
	for i, text := range list {
		n, ok := new(big.Int).SetString(text, 10)
		if !ok {
			dialect.Refuse("the attribute argument %s", strconv.Quote(arg))
		}
		list[i] = n.String()
	}
	if len(list) < atLeast {
		dialect.Refuse("the attribute argument %s", strconv.Quote(arg))
	}
	return list
}

func constantRange(bits int, bounds string) string {
	return "ConstantRange(" + recipe.List(numbers(bounds, 2)[:2], func(text string) string {
		n, _ := new(big.Int).SetString(text, 10)
		return fmt.Sprintf(`APInt(%d, "%s", 10)`, bits, ir.NewBigInt(ir.Int(bits), n).Unsigned())
	}) + ")"
}

func maskOf(arg, prefix, ids string) string {
	words := strings.FieldsFunc(arg, func(r rune) bool { return r == '"' || r == ',' || r == ' ' })
	for i, word := range words {
		words[i] = prefix + recipe.NewWords(ids).Get(word)
		if words[i] == prefix {
			dialect.Refuse("the attribute argument %s", strconv.Quote(word))
		}
	}
	return strings.Join(words, " | ")
}

func memoryEffects(m dialect.Memory) string {
	info := func(access string) string {
		return "ModRefInfo::" + map[string]string{"none": "NoModRef", "read": "Ref", "write": "Mod", "readwrite": "ModRef"}[access]
	}
	code := "MemoryEffects(" + info(m.Elsewhere()) + ")"
	if access := m.Access("argmem"); access != m.Elsewhere() {
		code += ".getWithModRef(IRMemLocation::ArgMem, " + info(access) + ")"
	}
	if access := m.Inaccessible(); access != m.Elsewhere() {
		code += ".getWithModRef(IRMemLocation::InaccessibleMem, " + info(access) + ")"
	}
	return code
}
