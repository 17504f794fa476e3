package builder

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
)

// This file has the parts of LLVM's C++ API that surround IRBuilder: types, constants, blocks and functions.

// cppFunctionTable has what is called by their scoped name, or on the builder or the module.
func cppFunctionTable() map[string]function {
	identity := function{"value", func(c *call) term { return c.args[0] }}
	constant := func(build func(*ir.Type) *ir.Const) function {
		return function{"type", func(c *call) term { return valueTerm(build(c.typ(c.args[0]))) }}
	}
	boolean := func(b bool) function {
		return function{"context?", func(*call) term { return valueTerm(ir.NewBool(b)) }}
	}
	nothing := function{"", func(*call) term { return term{} }}
	lanes := func(params string, scalable bool) function {
		return function{params, func(c *call) term {
			return typeTerm(c.vectorOf(c.number(c.args[0]), ir.I1, scalable || len(c.args) > 1 && c.args[1].boolean()))
		}}
	}
	measure := func(of func(*ir.Layout, *ir.Type) uint64) function {
		return function{"type", func(c *call) term { return smallInteger(of(c.module().Layout(), c.sizedType(c.args[0])), c.whole) }}
	}
	number := func(n uint64) function { return function{"", func(c *call) term { return smallInteger(n, c.whole) }} }
	all := map[string]function{
		"ConstantInt::get":             {"type, value, signed?", (*call).constantInt},
		"ConstantInt::getSigned":       {"type, value", (*call).constantInt},
		"ConstantFP::get":              {"type, value", (*call).constantFP},
		"APInt":                        {"bits, value, signed?", (*call).intN},
		"getIntN":                      {"bits, value", (*call).intN},
		"ConstantInt::getTrue":         boolean(true),
		"ConstantInt::getFalse":        boolean(false),
		"getTrue":                      boolean(true),
		"getFalse":                     boolean(false),
		"ConstantPointerNull::get":     constant(ir.Zero),
		"ConstantArray::get":           {"type, member...", (*call).constantAggregate},
		"ConstantStruct::get":          {"type, member...", (*call).constantAggregate},
		"ConstantVector::get":          {"member...", (*call).constantVector},
		"ConstantDataArray::getString": {"context, text, terminated?", (*call).constantString},
		"ConstantAggregateZero::get":   constant(ir.Zero),
		"UndefValue::get":              constant(ir.Undef),
		"PoisonValue::get":             constant(ir.Poison),
		"InlineAsm::get":               {"type, code, constraints, sideeffect?", (*call).inlineAsm},
		"BlockAddress::get":            {"function?, block", (*call).blockAddress},

		"Type::getIntNTy":           {"context, bits", (*call).intType},
		"IntegerType::get":          {"context, bits", (*call).intType},
		"getIntNTy":                 {"bits", (*call).intType},
		"PointerType::getUnqual":    {"context", func(*call) term { return typeTerm(ir.Ptr) }},
		"PointerType::get":          {"context, addrspace", (*call).pointerType},
		"ArrayType::get":            {"element, count", func(c *call) term { return typeTerm(ir.ArrayOf(c.number(c.args[1]), c.sizedType(c.args[0]))) }},
		"FixedVectorType::get":      {"element, lanes", (*call).getVectorType},
		"ScalableVectorType::get":   {"element, lanes", (*call).getVectorType},
		"VectorType::get":           {"element, lanes, scalable?", (*call).getVectorType},
		"ElementCount::get":         lanes("lanes, scalable", false),
		"ElementCount::getFixed":    lanes("lanes", false),
		"ElementCount::getScalable": lanes("lanes", true),
		"getIntPtrTy":               {"layout?", func(c *call) term { return typeTerm(c.indexType()) }},
		"FunctionType::get":         {"result, parameters?, variadic", (*call).functionType},
		"StructType::get":           {"member...", func(c *call) term { return typeTerm(c.literalStruct(c.args)) }},
		"StructType::create":        {"member..., name?, packed?", (*call).createStruct},

		"BasicBlock::Create":        {"context, name?, function?, before?", (*call).createBlock},
		"Function::Create":          {"type, linkage, symbol, module?", (*call).createFunction},
		"getFunction":               {"symbol", (*call).getGlobal},
		"getNamedGlobal":            {"symbol", (*call).getGlobal},
		"getGlobalVariable":         {"symbol, local?", (*call).getGlobal},
		"getOrInsertFunction":       {"symbol, type, parameter...", (*call).getOrInsertFunction},
		"getOrInsertGlobal":         {"symbol, type", (*call).getOrInsertGlobal},
		"std::next":                 {"parameter, count?", (*call).nextParam},
		"Intrinsic::getDeclaration": {"module, intrinsic, type...", (*call).getIntrinsic},
		"new GlobalVariable":        {"module, type, constant, linkage, initialiser, name?", (*call).newGlobal},
		"new VAArgInst":             {"list, type, name?, block?", (*call).newVAArg},
		"GetInsertBlock":            {"", func(c *call) term { block, _ := c.insertPoint(c.whole); return valueTerm(block) }},
		"getContext":                nothing,
		"getDataLayout":             nothing,
		"errs":                      nothing,
		"outs":                      nothing,
		"dbgs":                      nothing,
		"verifyFunction":            {"function, stream?", (*call).verifyFunction},
		"verifyModule":              {"module, stream?", (*call).verifyModule},
		"createBranchWeights":       {"then, else", (*call).branchWeights},

		"getTypeAllocSize":  measure((*ir.Layout).Size),
		"getTypeStoreSize":  measure((*ir.Layout).StoreSize),
		"getTypeSizeInBits": measure((*ir.Layout).Bits),
		"getABITypeAlign":   measure((*ir.Layout).Align),

		"GEPNoWrapFlags::none":                 number(0),
		"GEPNoWrapFlags::inBounds":             number(gepInBounds),
		"GEPNoWrapFlags::noUnsignedSignedWrap": number(gepNUSW),
		"GEPNoWrapFlags::noUnsignedWrap":       number(gepNUW),
		"GEPNoWrapFlags::all":                  number(gepInBounds | gepNUW),

		"MaybeAlign": {"bytes?", func(c *call) term { return append(c.args, term{})[0] }},
	}
	for _, name := range strings.Fields("APFloat Align Twine StringRef std::string cast dyn_cast cast_or_null dyn_cast_or_null static_cast ArrayRef makeArrayRef") {
		all[name] = identity
	}
	maps.Copy(all, constantFunctions())
	maps.Copy(all, attributeFunctions())
	maps.Copy(all, fastMathFunctions())
	all["getGlobalContext"] = all["getContext"]
	all["Intrinsic::getOrInsertDeclaration"] = all["Intrinsic::getDeclaration"]
	for _, class := range []string{"Constant", "ConstantInt", "ConstantFP"} {
		all[class+"::getNullValue"] = constant(ir.Zero)
		all[class+"::getAllOnesValue"] = function{"type", (*call).allOnes}
	}
	types := map[string]*ir.Type{
		"Void": ir.Void, "Half": ir.Half, "BFloat": ir.BFloat, "Float": ir.Float, "Double": ir.Double,
		"X86_FP80": ir.X86FP80, "FP128": ir.FP128, "PPC_FP128": ir.PPCFP128, "Label": ir.Label, "Token": ir.Token,
	}
	for _, bits := range []int{1, 8, 16, 32, 64, 128} {
		name := "Int" + strconv.Itoa(bits)
		types[name] = ir.Int(bits)
		all["get"+name] = function{"value", func(c *call) term { return c.intConstant(ir.Int(bits), c.args[0], false) }}
	}
	for _, scope := range []string{"", "Type::", "IntegerType::"} {
		for name, t := range types {
			all[scope+"get"+name+"Ty"] = function{"context?", func(*call) term { return typeTerm(t) }}
			all[scope+"get"+name+"PtrTy"] = function{"context?, addrspace?", (*call).pointerType}
		}
	}
	all["getPtrTy"] = function{"addrspace?", (*call).pointerType}
	return all
}

func (f function) withParams(params string) function { return function{params, f.build} }

// isContext reports whether t is the LLVMContext or the Module, which irlab has no use for.
// Whatever name it goes by, that name stands for nothing here.
func (c *call) isContext(t term) bool {
	return t.kind == termNothing || t.kind == termName && !strings.ContainsAny(t.text()[:1], "%@") && c.namedType(t) == nil
}

func (c *call) intOfWidth(t term) *ir.Type {
	bits := c.number(t)
	if bits == 0 || bits > ir.MaxIntBits {
		refuse(t.errorf("an integer has from 1 to %d bits", ir.MaxIntBits))
	}
	return ir.Int(int(bits))
}

func (c *call) intType() term { return typeTerm(c.intOfWidth(c.args[len(c.args)-1])) }

// pointerType gives ptr, in the address space of the last argument if there is one.
func (c *call) pointerType() term {
	if len(c.args) == 0 || len(c.args) == 1 && c.args[0].integer == nil {
		return typeTerm(ir.Ptr)
	}
	last := c.args[len(c.args)-1]
	if c.number(last) >= 1<<24 {
		refuse(last.errorf("an address space is below 2^24"))
	}
	return typeTerm(ir.PtrIn(int(c.number(last))))
}

func (c *call) intN() term {
	return c.intConstant(c.intOfWidth(c.args[0]), c.args[1], len(c.args) > 2 && c.args[2].boolean())
}

func (c *call) getVectorType() term {
	t := c.vectorType(c.args[1], c.typ(c.args[0]))
	if c.callee == "ScalableVectorType::get" || len(c.args) > 2 && c.args[2].boolean() {
		t = ir.VectorOf(t.Len, t.Elem, true)
	}
	return typeTerm(t)
}

func (c *call) blockAddress() term {
	block := c.block(c.args[len(c.args)-1])
	return valueTerm(&ir.Const{Kind: ir.ConstBlockAddress, Typ: ir.Ptr, Elems: []ir.Value{block.Func(), block}})
}

func (c *call) inlineAsm() term {
	code := &ir.InlineAsm{Code: c.args[1].string(), Constraints: c.args[2].string()}
	if len(c.args) > 3 && c.args[3].boolean() {
		code.Keywords = []string{"sideeffect"}
	}
	return valueTerm(&ir.Const{Kind: ir.ConstAsm, Typ: ir.Ptr, Asm: code})
}

func (c *call) functionType() term {
	last := len(c.args) - 1
	return typeTerm(c.funcOf(c.args[0], c.args[1:last], c.args[last].boolean()))
}

func (c *call) funcOf(result term, params []term, variadic bool) *ir.Type {
	sig := ir.FuncOf(c.typ(result), c.types(params), variadic)
	if t := sig.Elem; t == ir.Label || t == ir.MetadataType || t.Kind == ir.FuncKind {
		refuse(result.errorf("a function cannot return %s", t))
	}
	for _, t := range sig.Fields {
		if t == ir.Void || t.Kind == ir.FuncKind {
			refuse(c.whole.errorf("a parameter cannot be %s", t).WithHint("a function with no parameters lists none, and one that is passed is a ptr"))
		}
	}
	return sig
}

// literalStruct reads the members of a struct, after any context and before any "packed".
func (c *call) literalStruct(args []term) *ir.Type {
	if len(args) > 0 && c.isContext(args[0]) {
		args = args[1:]
	}
	packed := c.option(0)
	if last := len(args) - 1; last >= 0 && args[last].isBool() {
		packed, args = args[last].boolean(), args[:last]
	}
	fields := c.types(args)
	if i := slices.IndexFunc(fields, func(t *ir.Type) bool { return !t.IsSized() }); i >= 0 {
		refuse(c.whole.errorf("%s has no size, so it cannot be a member of a struct", fields[i]))
	}
	return ir.StructOf(packed, fields...)
}

func (c *call) createStruct() term {
	if c.name == "" {
		refuse(c.whole.errorf("the struct needs a name").WithHint("write %%NAME = type { ... }"))
	}
	name := c.name
	for n := 0; c.module().LookupType(name, false) != nil; n++ {
		name = c.name + "." + strconv.Itoa(n)
	}
	t, body := ir.NewStruct(name), c.literalStruct(c.args)
	t.Fields = body.Fields
	t.Packed = body.Packed
	t.Opaque = len(body.Fields) == 0
	c.journal.Apply(ir.PlaceType{Type: t, Present: true})
	return typeTerm(t)
}

// functionArg returns the function that argument i names. A C++ variable that was never set, such
// as the `function` of a pasted fragment, is taken for the one being built.
func (c *call) functionArg(i int) *ir.Func {
	t := c.args[i]
	if t.kind == termName && c.isContext(t) && c.lookup(t) == nil {
		return c.function(t.expr)
	}
	f, ok := c.operand(i).(*ir.Func)
	if !ok {
		refuse(t.errorf("%s is not a function", t.text()))
	}
	return f
}

func (c *call) createBlock() term {
	c.args = c.after
	if len(c.args) == 0 || c.args[0].isNull() {
		c.args = []term{valueTerm(c.function(c.whole))}
	}
	f := c.functionArg(0)
	var before *ir.Block
	if len(c.args) > 1 && !c.args[1].isNull() {
		before = c.block(c.args[1])
		if before.Func() != f || before == f.Entry() {
			refuse(c.args[1].errorf("the new block can only go before a block of %s other than its entry", ir.Ref(f)))
		}
	}
	// `define` has already made the entry block that a C++ program would make now.
	if entry := f.Entry(); entry != nil && entry.Name() == c.name && entry.First() == nil && entry.Next() == nil {
		return valueTerm(entry)
	}
	return valueTerm(c.newBlock(f, c.name, before, c.whole))
}

func (c *call) signature(t term) *ir.Type {
	sig := c.typ(t)
	if sig.Kind != ir.FuncKind {
		refuse(t.errorf("expected a function type, from FunctionType::get"))
	}
	return sig
}

func (c *call) newFunction(symbol term, sig *ir.Type) *ir.Func {
	if symbol.string() == "" {
		refuse(symbol.errorf("the function needs a name"))
	}
	f := ir.NewFunc(symbol.string(), sig)
	f.Origin = c.whole.pos()
	return f
}

func (c *call) createFunction() term {
	f := c.newFunction(c.args[2], c.signature(c.args[0]))
	f.Keywords = linkage(c.args[1])
	c.cursor.Focus = c.addFunction(f)
	return valueTerm(c.cursor.Focus)
}

func (c *call) getGlobal() term {
	name := c.args[0].string()
	g := c.module().Lookup(name)
	if g == nil {
		g = c.declare(name, nil)
	}
	if g == nil {
		refuse(c.undefined("@"+name, c.args[0].pos()))
	}
	return valueTerm(g)
}

func (c *call) getOrInsertFunction() term {
	if g := c.module().Lookup(c.args[0].string()); g != nil {
		return valueTerm(g)
	}
	sig := c.typ(c.args[1])
	if sig.Kind != ir.FuncKind {
		sig = c.funcOf(c.args[1], slices.DeleteFunc(c.args[2:], term.isNull), false) // older LLVM ends the list with a null
	}
	return valueTerm(c.addFunction(c.newFunction(c.args[0], sig)))
}

func (c *call) newGlobal() term {
	props := ir.GlobalProps{ValueType: c.sizedType(c.args[1]), Constant: c.args[2].boolean()}
	props.Keywords = linkage(c.args[3])
	if !c.args[4].isNull() {
		props.Init = c.constant(c.args[4], props.ValueType, "the initialiser")
	}
	return c.addGlobal(c.name, props)
}

func (c *call) getOrInsertGlobal() term {
	if g := c.module().Lookup(c.args[0].string()); g != nil {
		return valueTerm(g)
	}
	return c.addGlobal(c.args[0].string(), ir.GlobalProps{ValueType: c.sizedType(c.args[1])})
}

func (c *call) addGlobal(name string, props ir.GlobalProps) term {
	props.Keywords = withLinkage(nil, props.Keywords, props.Init == nil)
	g := ir.NewGlobal(c.module().FreshName(cmp.Or(name, "global")), props)
	g.Origin = c.whole.pos()
	c.journal.AddSymbol(g)
	c.Defined = append(c.Defined, g)
	return valueTerm(g)
}

// newVAArg appends to the block that it is given, and leaves the insert point where it is.
func (c *call) newVAArg() term {
	if len(c.after) > 0 {
		defer func(was Cursor) { c.cursor.Block, c.cursor.Before = was.Block, was.Before }(*c.cursor)
		c.args = append(c.args, c.after[0])
		c.setInsertPoint()
	}
	return c.vaArg()
}
