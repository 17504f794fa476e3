package commands

import (
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/llirconv"
	"irlab/internal/view"
)

// This file gives the module to readers that may not hold all of it, and says what they lack.

var typedFlag = flag{name: "typed", help: "write typed pointers, for LLVM 14 and llir/llvm"}

func builderKind(summary string, emit func(*ir.Module) (program string, omitted []string, err error)) emitKind {
	return emitKind{summary: summary, text: func(c *call) (string, error) {
		program, omitted, err := emit(c.module())
		c.noteOmitted(omitted)
		return program, err
	}}
}

func (c *call) noteOmitted(omitted []string) {
	for _, line := range omitted {
		c.note("left out %s", line)
	}
}

func (c *call) typedModule() (*ir.Module, error) {
	typed, err := llirconv.Typed(c.module())
	if err != nil {
		return nil, err
	}
	c.noteOmitted(typed.Omitted())
	return typed.Module, nil
}

// moduleText returns the module as IR, with typed pointers if they were asked for.
func (c *call) moduleText() (text []byte, err error) {
	m := c.module()
	if c.has("typed") {
		m, err = c.typedModule()
		if err != nil {
			return nil, err
		}
	}
	return []byte(dialect.Exported(m)), nil
}

func (c *call) typedListing() (view.View, error) {
	if source, ok := c.flag("source"); ok {
		return nil, source.errorf("--source cannot be used with --typed")
	}
	if len(c.args) == 0 {
		text, err := c.moduleText()
		return view.Code(string(text)), err
	}
	g, err := c.global(joinArgs(c.args))
	if err != nil {
		return nil, joinArgs(c.args).errorf("--typed shows the module, a function or a global, and there is no global %s", joinArgs(c.args).text)
	}
	m, err := c.typedModule()
	if err != nil {
		return nil, err
	}
	switch typed := m.Lookup(g.Name()).(type) {
	case *ir.Func:
		return view.Code(asm.Func(typed)), nil
	case *ir.Global:
		return view.Code(asm.Global(typed)), nil
	}
	return nil, c.args[0].errorf("%s has another name with typed pointers", ir.Ref(g)).WithHint("`show --typed` shows the whole module")
}
