package irbuilder

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
)

var simpleTypes = map[ir.TypeKind]string{
	ir.VoidKind: "builder.getVoidTy()", ir.HalfKind: "builder.getHalfTy()", ir.BFloatKind: "builder.getBFloatTy()",
	ir.FloatKind: "builder.getFloatTy()", ir.DoubleKind: "builder.getDoubleTy()", ir.X86FP80Kind: "Type::getX86_FP80Ty(context)",
	ir.FP128Kind: "Type::getFP128Ty(context)", ir.PPCFP128Kind: "Type::getPPC_FP128Ty(context)", ir.LabelKind: "Type::getLabelTy(context)",
	ir.MetadataKind: "Type::getMetadataTy(context)", ir.TokenKind: "Type::getTokenTy(context)", ir.X86AMXKind: "Type::getX86_AMXTy(context)",
}

func isUsual(t *ir.Type) bool { return t == ir.I8 || t == ir.I16 || t == ir.I32 || t == ir.I64 }

func number(n uint64) string { return strconv.FormatUint(n, 10) }

func (e *emitter) typ(t *ir.Type) string {
	switch {
	case simpleTypes[t.Kind] != "":
		return simpleTypes[t.Kind]
	case isUsual(t) || t == ir.I1:
		return fmt.Sprintf("builder.getInt%dTy()", t.Bits)
	case t.IsInt():
		return fmt.Sprintf("builder.getIntNTy(%d)", t.Bits)
	case t == ir.Ptr:
		return "builder.getPtrTy()"
	case t.IsPtr():
		return fmt.Sprintf("builder.getPtrTy(%d)", t.AddrSpace)
	case t.Kind == ir.ArrayKind:
		return fmt.Sprintf("ArrayType::get(%s, %d)", e.typ(t.Elem), t.Len)
	case t.Scalable:
		return fmt.Sprintf("ScalableVectorType::get(%s, %d)", e.typ(t.Elem), t.Len)
	case t.IsVector():
		return fmt.Sprintf("FixedVectorType::get(%s, %d)", e.typ(t.Elem), t.Len)
	case t.Named:
		return e.structs[t]
	case t.Kind == ir.StructKind:
		return fmt.Sprintf("StructType::get(context, {%s}, /*isPacked=*/%t)", recipe.List(t.Fields, e.typ), t.Packed)
	case t.Kind == ir.FuncKind:
		return fmt.Sprintf("FunctionType::get(%s, {%s}, /*isVarArg=*/%t)", e.typ(t.Elem), recipe.List(t.Fields, e.typ), t.Variadic)
	case t.Kind != ir.TargetKind:
		dialect.Refuse("the type %s", t)
	}
	return fmt.Sprintf("TargetExtType::get(context, %s, {%s}, {%s})", quote(t.Name), recipe.List(t.Fields, e.typ), recipe.List(t.Ints, number))
}

func (e *emitter) values(values []ir.Value) string { return "{" + recipe.List(values, e.value) + "}" }

func (e *emitter) value(v ir.Value) string {
	switch v := v.(type) {
	case *ir.Const:
		return e.constant(v)
	case *ir.MetaValue:
		return "MetadataAsValue::get(context, " + e.metadataValue(v.Metadata) + ")"
	}
	if id, ok := e.ids[v]; ok {
		return id
	}
	e.Omit("operands that unreachable code uses before it defines them", "")
	return e.constant(ir.Poison(v.Type()))
}

func (e *emitter) constant(c *ir.Const) string {
	switch t := c.Typ; c.Kind {
	case ir.ConstInt:
		return integer(c)
	case ir.ConstFloat:
		return e.float(c)
	case ir.ConstNull:
		return "ConstantPointerNull::get(" + e.typ(t) + ")"
	case ir.ConstUndef:
		return "UndefValue::get(" + e.typ(t) + ")"
	case ir.ConstPoison:
		return "PoisonValue::get(" + e.typ(t) + ")"
	case ir.ConstString:
		if text, ok := strings.CutSuffix(c.Text, "\x00"); ok {
			return "ConstantDataArray::getString(context, " + quote(text) + ")"
		}
		return "ConstantDataArray::getString(context, " + quote(c.Text) + ", /*AddNull=*/false)"
	case ir.ConstSplat:
		return fmt.Sprintf("ConstantVector::getSplat(ElementCount::get(%d, /*Scalable=*/%t), %s)", t.Len, t.Scalable, e.value(c.Elems[0]))
	case ir.ConstAggregate:
		return e.aggregate(c)
	case ir.ConstExpr:
		return e.expression(c.Expr)
	case ir.ConstBlockAddress:
		return "BlockAddress::get(" + recipe.List(c.Elems, e.value) + ")"
	case ir.ConstWrapped:
		class := map[string]string{"dso_local_equivalent": "DSOLocalEquivalent", "no_cfi": "NoCFIValue"}[c.Text]
		if class == "" {
			dialect.Refuse("a %s constant", c.Text)
		}
		return class + "::get(" + e.value(c.Elems[0]) + ")"
	}
	return "Constant::getNullValue(" + e.typ(c.Typ) + ")"
}

func integer(c *ir.Const) string {
	switch n, _ := ir.IntValue(c); {
	case c.Typ == ir.I1 && n == 0:
		return "builder.getFalse()"
	case c.Typ == ir.I1:
		return "builder.getTrue()"
	case isUsual(c.Typ) && n != math.MinInt64:
		return fmt.Sprintf("builder.getInt%d(%d)", c.Typ.Bits, n)
	}
	return fmt.Sprintf(`builder.getInt(APInt(%d, "%s", 10))`, c.Typ.Bits, c.Unsigned())
}

func (e *emitter) float(c *ir.Const) string {
	x := math.NaN()
	switch c.Typ {
	case ir.Double:
		x = math.Float64frombits(c.Lo)
	case ir.Float:
		x = float64(math.Float32frombits(uint32(c.Lo)))
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		bits := strings.TrimLeft(fmt.Sprintf("%X%016X", c.Hi, c.Lo), "0")
		return fmt.Sprintf(`ConstantFP::get(context, APFloat(%s->getFltSemantics(), APInt(%d, "%01s", 16)))`, e.typ(c.Typ), c.Typ.Bits, bits)
	}
	literal := strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(literal, ".e") {
		literal += ".0"
	}
	return fmt.Sprintf("ConstantFP::get(%s, %s)", e.typ(c.Typ), literal)
}

func (e *emitter) aggregate(c *ir.Const) string {
	t := c.Typ
	isNumber := func(v ir.Value) bool { _, ok := ir.IntValue(v); return ok }
	switch {
	case t.IsVector():
		return "ConstantVector::get(" + e.values(c.Elems) + ")"
	case t.Kind == ir.StructKind:
		return fmt.Sprintf("ConstantStruct::get(%s, %s)", e.typ(t), e.values(c.Elems))
	case t.Len > 0 && isUsual(t.Elem) && !slices.ContainsFunc(c.Elems, func(v ir.Value) bool { return !isNumber(v) }):
		numbers := recipe.List(c.Elems, func(v ir.Value) string { return number(v.(*ir.Const).Lo) + "u" })
		return fmt.Sprintf("ConstantDataArray::get(context, ArrayRef<uint%d_t>{%s})", t.Elem.Bits, numbers)
	}
	return fmt.Sprintf("ConstantArray::get(%s, %s)", e.typ(t), e.values(c.Elems))
}

func gepFlags(flags ir.Flags) string {
	var parts []string
	for i, flag := range []ir.Flags{ir.FlagInBounds, ir.FlagNUSW, ir.FlagNUW} {
		if flags&flag != 0 {
			parts = append(parts, "GEPNoWrapFlags::"+[...]string{"inBounds()", "noUnsignedSignedWrap()", "noUnsignedWrap()"}[i])
		}
	}
	if parts == nil {
		return "GEPNoWrapFlags::none()"
	}
	return strings.Join(parts, " | ")
}

func (e *emitter) expression(in *ir.Instr) string {
	operands, name := in.Operands(), in.Op.Info().Builder
	switch in.Op {
	case ir.OpGEP:
		flags := gepFlags(in.Flags)
		if bounds := in.More().InRange; bounds != "" {
			flags += ", " + constantRange(e.Module.Layout().IndexBits(in.Type()), bounds)
		}
		return fmt.Sprintf("ConstantExpr::getGetElementPtr(%s, %s, ArrayRef<Constant *>%s, %s)", e.typ(in.Elem), e.value(operands[0]), e.values(operands[1:]), flags)
	case ir.OpTrunc, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpBitCast, ir.OpAddrSpaceCast:
		return fmt.Sprintf("ConstantExpr::get%s(%s, %s)", name, e.value(operands[0]), e.typ(in.Type()))
	case ir.OpAdd, ir.OpSub:
		return fmt.Sprintf("ConstantExpr::get%s(%s, %s)", name, recipe.List(operands, e.value), wrapFlags(in))
	case ir.OpXor, ir.OpExtractElement, ir.OpInsertElement:
	default:
		dialect.Refuse("%s as a constant expression", in.Op)
	}
	return fmt.Sprintf("ConstantExpr::get%s(%s)", name, recipe.List(operands, e.value))
}

func wrapFlags(in *ir.Instr) string {
	return fmt.Sprintf("/*HasNUW=*/%t, /*HasNSW=*/%t", in.Flags.Has(ir.FlagNUW), in.Flags.Has(ir.FlagNSW))
}
