package builder

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/verify"
)

// This file has the methods that give attributes to functions, parameters and calls.

// attributeFunctions make an attribute that has an argument.
func attributeFunctions() map[string]function {
	with := func(params string, build func(c *call, last term) ir.Attr) function {
		return function{params, func(c *call) term { return term{kind: termAttribute, attr: build(c, c.args[len(c.args)-1])} }}
	}
	bytes := func(name string) function {
		return with("context, bytes", func(c *call, last term) ir.Attr { return bytesAttr(name, c.number(last)) })
	}
	typed := func(name string) function {
		return with("context, type", func(c *call, last term) ir.Attr {
			return ir.Attr{Name: name, Form: ir.AttrParens, Type: c.sizedType(last)}
		})
	}
	return map[string]function{
		"Attribute::get": with("context, attribute, value?", func(c *call, _ term) ir.Attr { return attribute(c.args[1:]) }),
		"Attribute::getWithAlignment": with("context, align", func(c *call, last term) ir.Attr {
			return alignAttr(max(c.align(last), 1))
		}),
		"Attribute::getWithDereferenceableBytes":       bytes("dereferenceable"),
		"Attribute::getWithDereferenceableOrNullBytes": bytes("dereferenceable_or_null"),
		"Attribute::getWithByValType":                  typed("byval"),
		"Attribute::getWithStructRetType":              typed("sret"),
		"Attribute::getWithByRefType":                  typed("byref"),
	}
}

func bytesAttr(name string, n uint64) ir.Attr {
	return ir.Attr{Name: name, Form: ir.AttrParens, Arg: strconv.FormatUint(n, 10)}
}

// attributeSpellings has the enumerators that are not an attribute's name in another letter case.
var attributeSpellings = map[string]string{
	"optimizenone": "optnone", "optimizeforsize": "optsize", "optimizefordebugging": "optdebug", "zext": "zeroext", "sext": "signext",
	"returnstwice": "returns_twice", "nullpointerisvalid": "null_pointer_is_valid", "deadonunwind": "dead_on_unwind",
	"deadonreturn": "dead_on_return", "stackprotect": "ssp", "stackprotectreq": "sspreq", "stackprotectstrong": "sspstrong",
	"sanitizeaddress": "sanitize_address", "sanitizethread": "sanitize_thread", "sanitizememory": "sanitize_memory",
}

// attribute reads an enumerator such as Attribute::NoUnwind, a made attribute, or a key and perhaps its value.
func attribute(args []term) ir.Attr {
	t := args[0]
	switch {
	case t.kind == termString && len(args) > 1 && args[1].string() != "":
		return ir.Attr{Name: t.str, Form: ir.AttrKeyValue, Arg: args[1].str}
	case t.kind == termString:
		return ir.Attr{Name: t.str, Form: ir.AttrKey}
	case len(args) > 1:
		refuse(args[1].errorf("only an attribute that is named by a string takes a value here").WithHint("use Attribute::getWithAlignment or the like"))
	case t.kind == termAttribute:
		return t.attr
	}
	name := t.enum()
	spelling, differs := attributeSpellings[name]
	if differs {
		name = spelling
	}
	if asm.UseOfAttr(name) == 0 || slices.Contains([]string{"byval", "byref", "sret", "inalloca", "preallocated", "elementtype", "align"}, name) {
		refuse(t.errorf("irlab does not know the attribute %s", t.text()).WithHint("write it in the function's `define`"))
	}
	return ir.Attr{Name: name}
}

// The places for an attribute other than a parameter, which has its index.
const (
	onFunction = -2
	onResult   = -1
)

func attributeMethods() map[string]function {
	add := func(place int) function {
		return function{"this, attribute, value?", func(c *call) term { return c.addAttr(c.receiverOfAttrs(), place, attribute(c.args[1:])) }}
	}
	remove := func(place int) function {
		return function{"this, attribute", func(c *call) term { return c.removeAttr(place, c.args[1]) }}
	}
	marks := func(place int, name string) function {
		return function{"this", func(c *call) term { return c.addAttr(c.receiverOfAttrs(), place, ir.Attr{Name: name}) }}
	}
	limits := func(access string) function {
		return function{"this", func(c *call) term { return c.limitMemory(access) }}
	}
	return map[string]function{
		"addFnAttr":     add(onFunction),
		"addRetAttr":    add(onResult),
		"removeFnAttr":  remove(onFunction),
		"removeRetAttr": remove(onResult),
		"addAttr":       {"this, attribute", (*call).addArgumentAttr},
		"addParamAttr": {"this, index, attribute", func(c *call) term {
			return c.addAttr(c.receiverOfAttrs(), c.paramIndex(), attribute(c.args[2:]))
		}},
		"removeParamAttr": {"this, index, attribute", func(c *call) term { return c.removeAttr(c.paramIndex(), c.args[2]) }},
		"addDereferenceableParamAttr": {"this, index, bytes", func(c *call) term {
			return c.addAttr(c.receiverOfAttrs(), c.paramIndex(), bytesAttr("dereferenceable", c.number(c.args[2])))
		}},
		"setDoesNotThrow":          marks(onFunction, "nounwind"),
		"setDoesNotReturn":         marks(onFunction, "noreturn"),
		"setDoesNotRecurse":        marks(onFunction, "norecurse"),
		"setDoesNotFreeMemory":     marks(onFunction, "nofree"),
		"setNoSync":                marks(onFunction, "nosync"),
		"setWillReturn":            marks(onFunction, "willreturn"),
		"setMustProgress":          marks(onFunction, "mustprogress"),
		"setSpeculatable":          marks(onFunction, "speculatable"),
		"setConvergent":            marks(onFunction, "convergent"),
		"setIsNoInline":            marks(onFunction, "noinline"),
		"setReturnDoesNotAlias":    marks(onResult, "noalias"),
		"setDoesNotAccessMemory":   limits("none"),
		"setOnlyReadsMemory":       limits("read"),
		"setOnlyWritesMemory":      limits("write"),
		"setOnlyAccessesArgMemory": limits("argmem"),
	}
}

// receiverOfAttrs returns the call or function that a method is called on.
func (c *call) receiverOfAttrs() ir.Value {
	_, isInstruction := c.receiver().(*ir.Instr)
	if isInstruction {
		return c.instruction(ir.OpCall, ir.OpInvoke, ir.OpCallBr)
	}
	return c.functionArg(0)
}

func (c *call) paramIndex() int {
	var params int
	switch owner := c.receiverOfAttrs().(type) {
	case *ir.Instr:
		params = len(owner.Args())
	case *ir.Func:
		params = len(owner.Params())
	}
	i := c.number(c.args[1])
	if i >= uint64(params) {
		refuse(c.args[1].errorf("there are %d parameters, numbered from 0, so none is %d", params, i))
	}
	return int(i)
}

func (c *call) addArgumentAttr() term {
	param, ok := c.operand(0).(*ir.Param)
	if !ok {
		refuse(c.args[0].errorf("%s is not a parameter", c.args[0].text()).WithHint("a function or call has addFnAttr and addRetAttr"))
	}
	return c.addAttr(param.Func(), param.Index(), attribute(c.args[1:]))
}

// without returns a list less the attribute that has a's name.
func without(list ir.Attrs, a ir.Attr) ir.Attrs {
	if a.Form >= ir.AttrKey {
		return list.Without(`"` + a.Name + `"`)
	}
	return list.Without(a.Name)
}

func (c *call) addAttr(owner ir.Value, place int, a ir.Attr) term {
	return c.changeAttrs(owner, place, func(list ir.Attrs, use asm.AttrUse, t *ir.Type) ir.Attrs {
		err := verify.Attr(a, use, t, c.module())
		if err != nil {
			refuse(c.args[len(c.args)-1].errorf("%s", err.Message))
		}
		return append(slices.Clip(without(list, a)), a)
	})
}

func (c *call) removeAttr(place int, t term) term {
	a := attribute([]term{t})
	return c.changeAttrs(c.receiverOfAttrs(), place, func(list ir.Attrs, _ asm.AttrUse, _ *ir.Type) ir.Attrs { return without(list, a) })
}

// changeAttrs replaces the attributes in one place of a function or call. change is told the type that they apply to.
func (c *call) changeAttrs(owner ir.Value, place int, change func(ir.Attrs, asm.AttrUse, *ir.Type) ir.Attrs) term {
	apply := func(attrs *ir.CallAttrs, sig *ir.Type, paramType func() *ir.Type) {
		switch place {
		case onFunction:
			attrs.Fn = change(attrs.Fn, asm.OnFunction, sig)
		case onResult:
			attrs.Result = change(attrs.Result, asm.OnResult, sig.Elem)
		default:
			params := make([]ir.Attrs, max(len(attrs.Params), place+1))
			copy(params, attrs.Params)
			params[place] = change(params[place], asm.OnParam, paramType())
			attrs.Params = params
		}
	}
	switch owner := owner.(type) {
	case *ir.Instr:
		c.changeCall(owner, func(e *ir.Extra) { apply(&e.Attrs, owner.Elem, func() *ir.Type { return owner.Args()[place].Type() }) })
		c.Changed = append(c.Changed, owner)
	case *ir.Func:
		c.journal.SetHeader(owner, func(h *ir.Header) { apply(&h.Attrs, owner.Sig, func() *ir.Type { return owner.Sig.Fields[place] }) })
		c.Defined = append(c.Defined, owner)
	}
	return term{}
}

// limitMemory narrows what memory(...) allows: to one kind of access, or to "argmem".
func (c *call) limitMemory(limit string) term {
	return c.changeAttrs(c.receiverOfAttrs(), onFunction, func(list ir.Attrs, _ asm.AttrUse, _ *ir.Type) ir.Attrs {
		access := "readwrite"
		old, limited := list.Find("memory")
		if limited {
			access = old.Arg
		}
		access, onlyArguments := strings.CutPrefix(access, "argmem: ")
		switch {
		case strings.Contains(access, ":"):
			refuse(c.whole.errorf("irlab cannot narrow memory(%s)", old.Arg).WithHint("write the attribute as IR"))
		case limit == "argmem":
			onlyArguments = true
		case strings.Contains(access, limit):
			access = limit
		default:
			access = "none"
		}
		if onlyArguments && access != "none" {
			access = "argmem: " + access
		}
		return list.With(ir.Attr{Name: "memory", Form: ir.AttrParens, Arg: access})
	})
}
