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
			return c.setProps(c.instruction(ops...), func(p *ir.Props) {
				if p.Flags &^= flag; len(c.args) == 1 || c.args[1].boolean() {
					p.Flags |= flag
				}
			})
		}}
	}
	return map[string]function{
		"setInitializer": {"this, constant", (*call).setInitializer},
		"setConstant": {"this, on", func(c *call) term {
			return c.setGlobal(func(p *ir.GlobalProps) { p.Constant = c.args[1].boolean() })
		}},
		"setLinkage":     {"this, linkage", (*call).setLinkage},
		"setAlignment":   {"this, align", (*call).setAlignment},
		"setCallingConv": {"this, convention", (*call).setCallingConv},
		"addFnAttr":      {"this, attribute", (*call).addFnAttr},
		"setTailCall":    flag(ir.FlagTail, ir.OpCall),
		"setVolatile":    flag(ir.FlagVolatile, ir.OpLoad, ir.OpStore),
	}
}

var linkages = map[string]string{
	"internal": "internal", "private": "private", "common": "common", "weakany": "weak", "weakodr": "weak_odr",
	"linkonceany": "linkonce", "linkonceodr": "linkonce_odr",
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
		p.Init, p.Keywords = c.constant(c.args[1], p.ValueType, "the initialiser"), p.Keywords.Without("external")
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
	return c.setProps(c.instruction(ir.OpAlloca, ir.OpLoad, ir.OpStore), func(p *ir.Props) { p.Align = align })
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

func (c *call) addFnAttr() term {
	name := c.args[1].enum()
	if ours, ok := map[string]string{"optimizenone": "optnone", "optimizeforsize": "optsize"}[name]; ok {
		name = ours
	}
	if asm.UseOfAttr(name)&asm.OnFunction == 0 || strings.HasPrefix(name, "alloc") || name == "memory" {
		refuse(c.args[1].errorf("irlab does not know the attribute %s", c.args[1].text()).WithHint("write it in the function's `define`"))
	}
	return c.setHeader(func(h *ir.Header) { h.Attrs.Fn = h.Attrs.Fn.With(ir.Attr{Name: name}) })
}
