package builder

import (
	"maps"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// setters has the methods that change a global, a function or an instruction that is already there.
func setters() map[string]function {
	flag := func(flag ir.Flags, ops ...ir.Opcode) function {
		return function{"this, on?", func(c *call) term {
			return c.setProps(c.instruction(ops...), func(p *ir.Props) { p.Flags = withFlag(p.Flags, flag, c.isOn()) })
		}}
	}
	wrapping := []ir.Opcode{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpTrunc}
	keyword := func(name string) function {
		return function{"this, on", func(c *call) term { return c.setKeyword(map[bool]string{true: name}[c.isOn()], name) }}
	}
	return map[string]function{
		"setInitializer": {"this, constant", (*call).setInitializer},
		"setConstant": {"this, on", func(c *call) term {
			return c.setGlobal(func(p *ir.GlobalProps) { p.Constant = c.args[1].boolean() })
		}},
		"setLinkage":     {"this, linkage", (*call).setLinkage},
		"setAlignment":   {"this, align", (*call).setAlignment},
		"setCallingConv": {"this, convention", (*call).setCallingConv},
		"setDSOLocal":    keyword("dso_local"),
		"setThreadLocal": keyword("thread_local"),
		"setVisibility":  {"this, visibility", func(c *call) term { return c.chooseKeyword(visibilities) }},
		"setUnnamedAddr": {"this, kind", func(c *call) term { return c.chooseKeyword(unnamedAddresses) }},
		"setSection":     {"this, text", (*call).setSection},

		"setTailCall":          {"this, on?", func(c *call) term { return c.setTailKind(withFlag(0, ir.FlagTail, c.isOn())) }},
		"setTailCallKind":      {"this, kind", (*call).setTailCallKind},
		"setAtomic":            {"this, ordering, scope?", (*call).setAtomic},
		"setOrdering":          {"this, ordering", (*call).setAtomic},
		"setVolatile":          flag(ir.FlagVolatile, ir.OpLoad, ir.OpStore, ir.OpCmpXchg, ir.OpAtomicRMW),
		"setWeak":              flag(ir.FlagWeak, ir.OpCmpXchg),
		"setHasNoSignedWrap":   flag(ir.FlagNSW, wrapping...),
		"setHasNoUnsignedWrap": flag(ir.FlagNUW, wrapping...),
		"setIsExact":           flag(ir.FlagExact, ir.OpSDiv, ir.OpUDiv, ir.OpAShr, ir.OpLShr),
		"setIsDisjoint":        flag(ir.FlagDisjoint, ir.OpOr),
		"setNonNeg":            flag(ir.FlagNNeg, ir.OpZExt, ir.OpUIToFP),
		"setSameSign":          flag(ir.FlagSameSign, ir.OpICmp),
		"setIsInBounds":        flag(ir.FlagInBounds, ir.OpGEP),
	}
}

var linkages = map[string]string{
	"internal": "internal", "private": "private", "common": "common", "weakany": "weak", "weakodr": "weak_odr",
	"linkonceany": "linkonce", "linkonceodr": "linkonce_odr", "externalweak": "extern_weak",
	"availableexternally": "available_externally", "appending": "appending",
}

// linkage reads an enumerator such as Function::InternalLinkage.
func linkage(t term) ir.Attrs {
	name := strings.TrimSuffix(t.enum(), "linkage")
	if name == "external" {
		return nil
	}
	if linkages[name] == "" {
		refuse(t.errorf("irlab does not know the linkage %s", t.text()).WithHint("write the definition as IR"))
	}
	return ir.Attrs{{Name: linkages[name]}}
}

// withLinkage returns keywords with another linkage. A variable with no initialiser must say that it is external.
func withLinkage(keywords, linkage ir.Attrs, declaredVariable bool) ir.Attrs {
	if linkage == nil && declaredVariable {
		linkage = ir.Attrs{{Name: "external"}}
	}
	return slices.Concat(linkage, keywords.Without(slices.AppendSeq([]string{"external"}, maps.Values(linkages))...))
}

func (c *call) setProps(in *ir.Instr, change func(*ir.Props)) term {
	c.journal.SetProps(in, change)
	c.Changed = append(c.Changed, in)
	return term{}
}

func (c *call) setGlobal(change func(*ir.GlobalProps)) term {
	g, ok := c.operand(0).(*ir.Global)
	if !ok || g.Kind != ir.Variable {
		refuse(c.args[0].errorf("%s is not a global variable", c.args[0].text()))
	}
	c.journal.SetGlobal(g, change)
	c.Defined = append(c.Defined, g)
	return term{}
}

func (c *call) setHeader(change func(*ir.Header)) term {
	f := c.functionArg(0)
	c.journal.SetHeader(f, change)
	c.Defined = append(c.Defined, f)
	return term{}
}

func (c *call) setInitializer() term {
	return c.setGlobal(func(p *ir.GlobalProps) {
		p.Init = c.constant(c.args[1], p.ValueType, "the initialiser")
		p.Keywords = p.Keywords.Without("external")
	})
}

// receiver returns what a method is called on, if that is a value. It may have no result, as a store has not.
func (c *call) receiver() ir.Value {
	if t := c.args[0]; t.kind == termName {
		return c.lookup(t)
	}
	return c.args[0].value
}

func (c *call) setLinkage() term {
	if _, ok := c.receiver().(*ir.Global); ok {
		return c.setGlobal(func(p *ir.GlobalProps) { p.Keywords = withLinkage(p.Keywords, linkage(c.args[1]), p.Init == nil) })
	}
	return c.setHeader(func(h *ir.Header) { h.Keywords = withLinkage(h.Keywords, linkage(c.args[1]), false) })
}

func (c *call) setAlignment() term {
	align := c.align(c.args[1])
	if _, ok := c.receiver().(*ir.Global); ok {
		return c.setGlobal(func(p *ir.GlobalProps) { p.Align = align })
	}
	if _, ok := c.receiver().(*ir.Func); ok {
		return c.setHeader(func(h *ir.Header) { h.Align = align })
	}
	return c.setProps(c.instruction(ir.OpAlloca, ir.OpLoad, ir.OpStore, ir.OpCmpXchg, ir.OpAtomicRMW), func(p *ir.Props) { p.Align = align })
}

func (c *call) setCallingConv() term {
	conv, ok := map[string]string{"c": "", "fast": "fastcc", "cold": "coldcc", "tail": "tailcc"}[c.args[1].enum()]
	if !ok {
		refuse(c.args[1].errorf("irlab does not know the calling convention %s", c.args[1].text()).WithHint("write it in IR"))
	}
	if _, ok := c.receiver().(*ir.Instr); !ok {
		return c.setHeader(func(h *ir.Header) { h.Attrs.Conv = conv })
	}
	return c.setProps(c.instruction(ir.OpCall, ir.OpInvoke), func(p *ir.Props) {
		extra := p.More()
		extra.Attrs.Conv, p.Extra = conv, &extra
	})
}

// changeLinkage changes what the variable or function that a method is called on has in common with the other.
func (c *call) changeLinkage(change func(*ir.Linkage)) term {
	_, isVariable := c.receiver().(*ir.Global)
	if isVariable {
		return c.setGlobal(func(p *ir.GlobalProps) { change(&p.Linkage) })
	}
	return c.setHeader(func(h *ir.Header) { change(&h.Linkage) })
}

// setKeyword puts a keyword, unless it is "", in the place of its alternatives.
func (c *call) setKeyword(keyword string, alternatives ...string) term {
	_, isVariable := c.receiver().(*ir.Global)
	if keyword == "thread_local" && !isVariable {
		refuse(c.args[0].errorf("only a variable can be thread_local"))
	}
	return c.changeLinkage(func(l *ir.Linkage) {
		l.Keywords = l.Keywords.Without(alternatives...)
		if keyword != "" {
			l.Keywords = asm.WithKeyword(l.Keywords, keyword)
		}
	})
}

// The keywords that enumerators stand for.
var (
	visibilities     = map[string]string{"defaultvisibility": "", "hiddenvisibility": "hidden", "protectedvisibility": "protected"}
	unnamedAddresses = map[string]string{"none": "", "local": "local_unnamed_addr", "global": "unnamed_addr"}
)

func (c *call) chooseKeyword(choices map[string]string) term {
	keyword, known := choices[c.args[1].enum()]
	if !known {
		refuse(c.args[1].errorf("%s does not take %s", c.callee, c.args[1].text()))
	}
	return c.setKeyword(keyword, slices.Collect(maps.Values(choices))...)
}

func (c *call) setSection() term {
	section := ir.Attr{Name: "section", Form: ir.AttrQuoted, Arg: c.args[1].string()}
	return c.changeLinkage(func(l *ir.Linkage) { l.Placement = slices.Concat(ir.Attrs{section}, l.Placement.Without("section")) })
}

func (c *call) setTailCallKind() term {
	kinds := map[string]ir.Flags{"tck_none": 0, "tck_tail": ir.FlagTail, "tck_musttail": ir.FlagMustTail, "tck_notail": ir.FlagNoTail}
	kind, known := kinds[c.args[1].enum()]
	if !known {
		refuse(c.args[1].errorf("expected CallInst::TCK_None, TCK_Tail, TCK_MustTail or TCK_NoTail"))
	}
	return c.setTailKind(kind)
}

func (c *call) setTailKind(kind ir.Flags) term {
	return c.setProps(c.instruction(ir.OpCall), func(p *ir.Props) { p.Flags = p.Flags&^(ir.FlagTail|ir.FlagMustTail|ir.FlagNoTail) | kind })
}

func (c *call) setAtomic() term {
	scope := c.takeScope()
	if len(c.args) != 2 {
		refuse(c.whole.errorf("%s takes an ordering, and then perhaps a SyncScope", c.callee))
	}
	in := c.instruction(ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpFence)
	c.setProps(in, func(p *ir.Props) {
		p.Ordering = ordering(c.args[1])
		if c.callee == "setAtomic" {
			extra := p.More()
			extra.SyncScope = scope
			p.Extra = &extra
		}
	})
	c.requireValid(in, in.Func(), c.whole, []term{})
	return term{}
}
