package verify

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// This file checks the names of constants in debug nodes.

// constantFamilies lists, for each way that such a name begins, how it can go on in any of LLVM 10 to 22.
var constantFamilies = map[string]string{
	"DW_TAG_": `null array_type class_type entry_point enumeration_type formal_parameter imported_declaration label lexical_block
		member pointer_type reference_type compile_unit string_type structure_type subroutine_type typedef union_type
		unspecified_parameters variant common_block common_inclusion inheritance inlined_subroutine module ptr_to_member_type set_type
		subrange_type with_stmt access_declaration base_type catch_block const_type constant enumerator file_type friend namelist
		namelist_item packed_type subprogram template_type_parameter template_value_parameter thrown_type try_block variant_part
		variable volatile_type dwarf_procedure restrict_type interface_type namespace imported_module unspecified_type partial_unit
		imported_unit condition shared_type type_unit rvalue_reference_type template_alias coarray_type generic_subrange dynamic_type
		atomic_type call_site call_site_parameter skeleton_unit immutable_type format_label function_template class_template`,
	"DW_ATE_": `address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float packed_decimal
		numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII`,
	"DW_LANG_": `C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 PLI ObjC
		ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan
		C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal C_plus_plus_17 C_plus_plus_20 C17 Fortran18 Ada2005
		Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Metal Ruby Move Hylo Mips_Assembler`,
	"DW_LNAME_": `Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 ObjC ObjC_plus_plus
		OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly HIP C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP
		CPP_for_OpenCL SYCL Ruby Move Hylo Metal`,
	"DW_CC_":         "normal program nocall pass_by_reference pass_by_value",
	"DW_VIRTUALITY_": "none virtual pure_virtual",
	"DW_MACINFO_":    "define undef start_file end_file vendor_ext",
	"DW_OP_": `addr deref const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup drop over pick swap rot
		xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le lt ne skip regx fbreg bregx piece
		deref_size xderef_size nop push_object_address call2 call4 call_ref form_tls_address call_frame_cfa bit_piece implicit_value
		stack_value implicit_pointer addrx constx entry_value const_type regval_type deref_type xderef_type convert reinterpret`,
	"CSK_": "MD5 SHA1 SHA256",
	"DIFlag": `Zero Private Protected Public FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped ObjcClassComplete
		ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols SingleInheritance MultipleInheritance
		VirtualInheritance IntroducedVirtual BitField NoReturn TypePassByValue TypePassByReference EnumClass Thunk NonTrivial BigEndian
		LittleEndian AllCallsDescribed NameIsSimplified IndirectVirtualBase`,
	"DISPFlag": "Zero Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted ObjCDirect",
}

// vendors add their own constants to DWARF's, as in DW_OP_LLVM_fragment.
var vendors = strings.Fields("LLVM GNU APPLE BORLAND SUN HP ALTIUM GHS UPC PGI MIPS GDB GOOGLE INTEL WASM")

// wordFields are the fields that hold one of a few words.
var wordFields = map[string][]string{
	"emissionKind":  {"NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"},
	"nameTableKind": {"Default", "GNU", "None", "Apple"},
}

var constantNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for family, endings := range constantFamilies {
		for ending := range strings.FieldsSeq(endings) {
			names[family+ending] = true
		}
	}
	for i := range 32 {
		for _, stem := range []string{"DW_OP_lit", "DW_OP_reg", "DW_OP_breg"} {
			names[stem+strconv.Itoa(i)] = true
		}
	}
	return names
})

func isNumber(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

// isConstantOf reports whether a word is a number, or the name of a constant of a family.
func isConstantOf(family, word string) bool {
	ending, inFamily := strings.CutPrefix(word, family)
	if !inFamily {
		return isNumber(word)
	}
	vendor, _, _ := strings.Cut(ending, "_")
	return constantNames()[word] || slices.Contains(vendors, vendor)
}

// constantName checks a word, which for flags is several with bars between.
func (c *checker) constantName(n *ir.Node, field, family string, text ir.MDWord) {
	for word := range strings.SplitSeq(string(text), "|") {
		word = strings.TrimSpace(word)
		switch {
		case isConstantOf(family, word):
		case !strings.HasPrefix(word, family):
			c.errorAt(diag.Pos{}, Metadata, "the %s of %s must be a name that starts with %s", field, n, family)
		default:
			p := wrong(-1, "LLVM 10 to 22 have no constant %s", clip(word)).as(Metadata).tolerate()
			(*reported)(p.err).Suggest(family, word[len(family):], strings.FieldsSeq(constantFamilies[family]))
			c.reportAt(diag.Pos{}, p)
		}
	}
}

// expression checks the words of a DIExpression.
func (c *checker) expression(n *ir.Node) {
	for _, f := range n.Fields {
		word, _ := f.Value.(ir.MDWord)
		if !isConstantOf("DW_ATE_", string(word)) {
			c.constantName(n, "operation", "DW_OP_", word)
		}
	}
}

// fieldLimit returns the largest number that a field holds, or 0 if it takes any of 64 bits.
func fieldLimit(kind, field string) uint64 {
	switch {
	case field == "arg" || field == "column" && kind != "DILabel":
		return 1<<16 - 1
	case field == "line" || field == "align" || field == "scopeLine" || field == "discriminator":
		return 1<<32 - 1
	}
	return 0
}

// fieldCombinations checks the fields of a node that go together.
func (c *checker) fieldCombinations(n *ir.Node) {
	has := func(field string) bool { return n.Get(field) != nil }
	text := ""
	switch n.Kind {
	case "DIFile":
		if has("checksumkind") != has("checksum") {
			text = "needs both checksumkind and checksum, or neither"
		}
	case "DICompileUnit":
		if has("language") == has("sourceLanguageName") {
			text = "needs either a language or a sourceLanguageName"
		} else if has("sourceLanguageVersion") && has("language") {
			text = "can have a sourceLanguageVersion only with a sourceLanguageName"
		}
	case "DIEnumerator":
		if n.Text("isUnsigned") == "true" && strings.HasPrefix(n.Text("value"), "-") {
			text = "is unsigned, so its value cannot be negative"
		}
	case "DIGlobalVariable":
		if n.Get("name") == ir.Metadata(ir.MDString("")) {
			text = "cannot have an empty name"
		}
	}
	if text != "" {
		c.errorAt(diag.Pos{}, Metadata, "%s %s", n, text)
	}
}
