package llirgo

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/llir/llvm/asm/enum"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
)

// enumWords are the ends of the names in llir's package enum.
const enumWords = `AlwaysInline ArgMemOnly Builtin Cold Convergent DisableSanitizerInstrumentation Hot InaccessibleMemOnly
	InaccessibleMemOrArgMemOnly InlineHint JumpTable MinSize MustProgress Naked NoBuiltin NoCFCheck NoCallback NoDuplicate
	NoFree NoImplicitFloat NoInline NoMerge NoProfile NoRecurse NoRedZone NoReturn NoSanitizeCoverage NoSync NoUnwind
	NonLazyBind NullPointerIsValid OptForFuzzing OptNone OptSize ReadNone ReadOnly ReturnsTwice SSP SSPReq SSPStrong
	SafeStack SanitizeAddress SanitizeHWAddress SanitizeMemTag SanitizeMemory SanitizeThread ShadowCallStack Speculatable
	SpeculativeLoadHardening StrictFP Uwtable WillReturn WriteOnly
	ImmArg InReg Nest NoAlias NoCapture NonNull NoUndef Returned SignExt SwiftAsync SwiftError SwiftSelf ZeroExt
	Appending AvailableExternally Common Internal LinkOnce LinkOnceODR Private Weak WeakODR ExternWeak
	DSOLocal DSOPreemptable Default Hidden Protected DLLImport DLLExport UnnamedAddr LocalUnnamedAddr
	InitialExec LocalDynamic LocalExec Any ExactMatch Largest NoDeduplicate SameSize
	Add And FAdd FSub Max Min NAnd Or Sub UMax UMin XChg Xor
	Unordered Monotonic Acquire Release acq_rel=AcquireRelease seq_cst=SequentiallyConsistent
	AFn ARcp Contract Fast NInf NNaN NSZ Reassoc NSW NUW fastcc=Fast coldcc=Cold tailcc=Tail swiftcc=Swift`

// enum returns the constant of one of llir's enumerations that a keyword stands for.
func (e *emitter) enum(enumeration, keyword string) string {
	if e.words.Get(keyword) == "" {
		dialect.Refuse("the keyword %s", keyword)
	}
	return "enum." + enumeration + e.words.Get(keyword)
}

func (e *emitter) callAttrs(attrs *ir.CallAttrs, set setter) {
	if id, ok := strings.CutPrefix(attrs.Conv, "cc "); ok {
		set("CallingConv", id)
	} else if e.words.Get(id) != "" {
		set("CallingConv", e.enum("CallingConv", id))
	} else if id != "" {
		set("CallingConv", fmt.Sprintf("%d // %s", enum.CallingConvFromString(id), id))
	}
	if list := e.attrs("Func", attrs.Fn); !strings.HasSuffix(list, "Attribute{}") {
		set("FuncAttrs", list)
	}
	if list := e.attrs("Return", attrs.Result); !strings.HasSuffix(list, "Attribute{}") {
		set("ReturnAttrs", list)
	}
}

// attrs returns a slice of attributes for a place, which is Func, Param or Return.
func (e *emitter) attrs(place string, list ir.Attrs) string {
	return "[]ir." + place + "Attribute{" + e.attrList(place, list) + "}"
}

func (e *emitter) attrList(place string, list ir.Attrs) string {
	var codes []string
	for _, a := range list {
		if code := e.attr(place, a); code != "" {
			codes = append(codes, code)
		}
	}
	return strings.Join(codes, ", ")
}

func (e *emitter) attr(place string, a ir.Attr) string {
	var n, second int64 = 0, -1
	_, _ = fmt.Sscanf(strings.ReplaceAll(a.Arg, " ", ""), "%d,%d", &n, &second) // most have one number, or none
	switch {
	case a.Group != nil:
		return e.groups[a.Group]
	case a.Form == ir.AttrKey:
		return fmt.Sprintf("ir.AttrString(%q)", a.Name)
	case a.Form == ir.AttrKeyValue:
		return fmt.Sprintf("ir.AttrPair{Key: %q, Value: %q}", a.Name, a.Arg)
	case a.Type != nil:
		return fmt.Sprintf("ir.%s{Typ: %s}", recipe.NewWords("Byval SRet ByRef InAlloca Preallocated ElementType").Get(a.Name), e.typ(a.Type))
	case a.Form == ir.AttrWord:
		return e.enum(place+"Attr", a.Name)
	}
	switch a.Name {
	case "align":
		return fmt.Sprintf("ir.Align(%d)", n)
	case "alignstack":
		return fmt.Sprintf("ir.AlignStack(%d)", n)
	case "dereferenceable":
		return fmt.Sprintf("ir.Dereferenceable{N: %d}", n)
	case "dereferenceable_or_null":
		return fmt.Sprintf("ir.Dereferenceable{N: %d, DerefOrNull: true}", n)
	case "allocsize":
		return fmt.Sprintf("ir.AllocSize{ElemSizeIndex: %d, NElemsIndex: %d}", n, second)
	}
	e.Omit("attributes", a.Name)
	return ""
}

var simpleTypes = map[*ir.Type]string{
	ir.Void: "Void", ir.I1: "I1", ir.I8: "I8", ir.I16: "I16", ir.I32: "I32", ir.I64: "I64", ir.Half: "Half", ir.Float: "Float",
	ir.Double: "Double", ir.X86FP80: "X86_FP80", ir.FP128: "FP128", ir.PPCFP128: "PPC_FP128", ir.Label: "Label",
	ir.MetadataType: "Metadata", ir.Token: "Token", ir.X86MMX: "MMX",
}

func (e *emitter) typ(t *ir.Type) string {
	switch {
	case simpleTypes[t] != "":
		return "types." + simpleTypes[t]
	case t.IsInt():
		return fmt.Sprintf("types.NewInt(%d)", t.Bits)
	case t.IsPtr() && t.AddrSpace != 0:
		return fmt.Sprintf("&types.PointerType{ElemType: %s, AddrSpace: %d}", e.typ(t.Elem), t.AddrSpace)
	case t.IsPtr() && t.Elem == ir.I8:
		return "types.I8Ptr"
	case t.IsPtr():
		return "types.NewPointer(" + e.typ(t.Elem) + ")"
	case t.Kind == ir.ArrayKind:
		return fmt.Sprintf("types.NewArray(%d, %s)", t.Len, e.typ(t.Elem))
	case t.Scalable:
		return fmt.Sprintf("&types.VectorType{Scalable: true, Len: %d, ElemType: %s}", t.Len, e.typ(t.Elem))
	case t.IsVector():
		return fmt.Sprintf("types.NewVector(%d, %s)", t.Len, e.typ(t.Elem))
	case t.Variadic:
		return fmt.Sprintf("&types.FuncType{RetType: %s, Params: []types.Type{%s}, Variadic: true}", e.typ(t.Elem), recipe.List(t.Fields, e.typ))
	case t.Kind == ir.FuncKind:
		return "types.NewFunc(" + recipe.List(append([]*ir.Type{t.Elem}, t.Fields...), e.typ) + ")"
	case t.Named:
		return e.structs[t]
	}
	return e.structBody(t)
}

func (e *emitter) structBody(t *ir.Type) string {
	switch {
	case t.Opaque:
		return "&types.StructType{Opaque: true}"
	case t.Packed:
		return "&types.StructType{Packed: true, Fields: []types.Type{" + recipe.List(t.Fields, e.typ) + "}}"
	}
	return "types.NewStruct(" + recipe.List(t.Fields, e.typ) + ")"
}

// call writes a call in Go. Empty arguments are left out.
func call(function string, args ...string) string {
	var given []string
	for _, arg := range args {
		if arg != "" {
			given = append(given, arg)
		}
	}
	return function + "(" + strings.Join(given, ", ") + ")"
}

func (e *emitter) values(values []ir.Value) string { return recipe.List(values, e.value) }

func (e *emitter) value(v ir.Value) string {
	switch v := v.(type) {
	case *ir.Const:
		return e.constant(v)
	case *ir.MetaValue:
		return "&metadata.Value{Value: " + e.metadataValue(v.Metadata) + "}"
	}
	if id, ok := e.ids[v]; ok {
		return id
	}
	e.Omit("operands that unreachable code uses before it defines them", "")
	return e.constant(ir.Poison(v.Type()))
}

var constructors = map[ir.ConstKind]string{
	ir.ConstNull: "Null", ir.ConstUndef: "Undef", ir.ConstPoison: "Poison", ir.ConstZero: "ZeroInitializer",
}

func (e *emitter) constant(c *ir.Const) string {
	switch c.Kind {
	case ir.ConstInt:
		return e.integer(c)
	case ir.ConstFloat:
		return e.float(c)
	case ir.ConstNone:
		return "constant.None"
	case ir.ConstString:
		return fmt.Sprintf("constant.NewCharArrayFromString(%q)", c.Text)
	case ir.ConstAggregate:
		kind := map[ir.TypeKind]string{ir.ArrayKind: "Array", ir.VectorKind: "Vector", ir.StructKind: "Struct"}[c.Typ.Kind]
		return call("constant.New"+kind, e.typ(c.Typ), e.values(c.Elems))
	case ir.ConstBlockAddress:
		return call("constant.NewBlockAddress", e.values(c.Elems))
	case ir.ConstWrapped:
		if c.Text == "" {
			return e.ids[c.Elems[0]]
		}
		return call("constant.NewNoCFI", e.values(c.Elems))
	case ir.ConstExpr:
		return e.expression(c.Expr)
	}
	return call("constant.New"+constructors[c.Kind], e.typ(c.Typ))
}

func (e *emitter) integer(c *ir.Const) string {
	switch n, ok := ir.IntValue(c); {
	case c.Typ == ir.I1 && n == 0:
		return "constant.False"
	case c.Typ == ir.I1:
		return "constant.True"
	case ok:
		return fmt.Sprintf("constant.NewInt(%s, %d)", e.typ(c.Typ), n)
	}
	return fmt.Sprintf("must(constant.NewIntFromString(%s, %q))", e.typ(c.Typ), asm.Operand(c))
}

func (e *emitter) float(c *ir.Const) string {
	x := math.Float64frombits(c.Lo)
	if c.Typ == ir.Float {
		x = float64(math.Float32frombits(uint32(c.Lo)))
	}
	// Go has no literal for an infinity, a NaN or minus zero.
	if c.Typ != ir.Double && c.Typ != ir.Float || math.IsNaN(x) || math.IsInf(x, 0) || x == 0 && c.Lo != 0 {
		return fmt.Sprintf("must(constant.NewFloatFromString(%s, %q))", e.typ(c.Typ), asm.Operand(c))
	}
	return fmt.Sprintf("constant.NewFloat(%s, %s)", e.typ(c.Typ), strconv.FormatFloat(x, 'g', -1, 64))
}

func (e *emitter) expression(in *ir.Instr) string {
	if in.Op == ir.OpGEP && in.Flags != 0 {
		return fmt.Sprintf("&constant.ExprGetElementPtr{InBounds: true, ElemType: %s, Src: %s, Indices: []constant.Constant{%s}}",
			e.typ(in.Elem), e.value(in.Operand(0)), e.values(in.Operands()[1:]))
	}
	if in.Flags != 0 {
		fields := "X: " + e.value(in.Operand(0)) + ", Y: " + e.value(in.Operand(1))
		e.properties(in, func(field string, value any) { fields += fmt.Sprintf(", %s: %v", field, value) })
		return "&constant.Expr" + in.Op.Info().Builder + "{" + fields + "}"
	}
	return "constant." + e.operation(in)
}
