package builder

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
)

// cppMethodTable has what is called on a value, a type or a vector, which is their first argument.
func cppMethodTable() map[string]function {
	identity := function{"this", func(c *call) term { return c.args[0] }}
	all := map[string]function{
		"getType":             {"this", func(c *call) term { return typeTerm(c.operand(0).Type()) }},
		"getPointerTo":        {"this, addrspace?", (*call).pointerType},
		"getAllocatedType":    {"this", (*call).pointeeType},
		"getValueType":        {"this", (*call).pointeeType},
		"getFunctionType":     {"this", func(c *call) term { return typeTerm(c.functionArg(0).Sig) }},
		"getReturnType":       {"this", func(c *call) term { return typeTerm(c.functionArg(0).Result()) }},
		"arg_begin":           {"this", func(c *call) term { return c.param(0) }},
		"getArg":              {"this, index", func(c *call) term { return c.param(c.number(c.args[1])) }},
		"getEntryBlock":       {"this", (*call).entryBlock},
		"getParent":           {"this", (*call).parent},
		"getTerminator":       {"this", (*call).terminator},
		"begin":               {"this", func(c *call) term { return position(c.block(c.args[0]).First()) }},
		"getFirstNonPHI":      {"this", func(c *call) term { return position(c.block(c.args[0]).FirstNonPhi()) }},
		"getFirstInsertionPt": {"this", (*call).firstInsertionPoint},
		"end":                 {"this", func(*call) term { return term{} }},
		"setName":             {"this, text", (*call).setName},
		"setBody":             {"this, member...", (*call).setBody},
		"push_back":           {"this, item", (*call).pushBack},
		"clear":               {"this", (*call).clear},
		"size":                {"this", func(c *call) term { return objectTerm(Object{Literal: strconv.Itoa(len(c.items()))}, c.whole) }},
		"insertInto":          {"this, function", func(c *call) term { return c.adopt(0, 1) }},
		"insert":              {"this, position, block", func(c *call) term { return c.adopt(2, 0) }},
		"getBasicBlockList":   identity,
		"c_str":               identity,
		"get":                 identity,
		"getCallee":           identity,
		"setPersonalityFn":    builderFunctions()["SetPersonality"],
	}
	all["getFirstNonPHIIt"] = all["getFirstNonPHI"]
	all["emplace_back"] = all["push_back"]
	for _, part := range []map[string]function{setters(), attributeMethods(), fastMathMethods(), questionMethods()} {
		maps.Copy(all, part)
	}
	for _, name := range []string{"AddIncoming", "AddCase", "AddDestination", "AddClause", "AddHandler", "SetCleanup"} {
		all[strings.ToLower(name[:1])+name[1:]] = builderFunctions()[name]
	}
	return all
}

// position returns an instruction as a place to insert before; nil is the end of its block.
func position(in *ir.Instr) term {
	if in == nil {
		return term{}
	}
	return valueTerm(in)
}

func (c *call) terminator() term {
	last := c.block(c.args[0]).Terminator()
	if last == nil {
		return valueTerm(absent)
	}
	return valueTerm(last)
}

func (c *call) firstInsertionPoint() term {
	in := c.block(c.args[0]).FirstNonPhi()
	if in != nil && in.IsPad() {
		in = in.Next()
	}
	return position(in)
}

func (c *call) pointeeType() term {
	t := storedType(c.operand(0))
	if t == nil {
		refuse(c.args[0].errorf("%s is neither an alloca nor a global variable", c.args[0].text()))
	}
	return typeTerm(t)
}

func (c *call) param(i uint64) term {
	f := c.functionArg(0)
	if i >= uint64(len(f.Params())) {
		refuse(c.whole.errorf("%s has %d parameters, numbered from 0, so none is %d", ir.Ref(f), len(f.Params()), i))
	}
	return valueTerm(f.Params()[i])
}

func (c *call) entryBlock() term {
	f := c.functionArg(0)
	if f.IsDeclaration() {
		refuse(c.args[0].errorf("%s has no blocks yet", ir.Ref(f)))
	}
	return valueTerm(f.Entry())
}

func (c *call) parent() term {
	switch v := c.operand(0).(type) {
	case *ir.Instr:
		return valueTerm(v.Block())
	case ir.Local:
		return valueTerm(v.Func())
	}
	return term{} // the module
}

func (c *call) setName() term {
	switch v := c.operand(0).(type) {
	case ir.Local:
		c.journal.Rename(v, c.args[1].string())
	case ir.GlobalValue:
		if c.args[1].string() == "" {
			refuse(c.args[1].errorf("a global needs a name"))
		}
		check(diag.Locate(Rename(c.journal, v, c.args[1].string()), c.args[1].pos(), 0))
	default:
		refuse(c.args[0].errorf("a constant has no name"))
	}
	return term{}
}

func (c *call) setBody() term {
	t := c.typ(c.args[0])
	if !t.Opaque {
		refuse(c.args[0].errorf("only a named struct with no body yet can be given one"))
	}
	body := c.literalStruct(c.args[1:])
	c.journal.Apply(ir.SetStruct{Type: t, Fields: body.Fields, Packed: body.Packed})
	return term{}
}

// adopt stands for putting a block in a function. Here a block is in one from the start, and moves to its end.
func (c *call) adopt(block, function int) term {
	b, f := c.block(c.args[block]), c.functionArg(function)
	if b.Func() != f {
		refuse(c.args[block].errorf("%s was made in %s, and cannot move to %s", ir.Ref(b), ir.Ref(b.Func()), ir.Ref(f)).
			WithHint("give the function to BasicBlock::Create"))
	}
	if c.callee == "insert" && c.args[1].kind != termNothing {
		refuse(c.args[1].errorf("irlab takes only the function's end() here"))
	}
	if b != f.Entry() {
		c.journal.MoveBlock(b, nil)
	}
	return term{}
}

func (c *call) items() []Object {
	name := c.args[0].text()
	vector, _ := c.cursor.Handles.Get(name)
	if !vector.IsList {
		refuse(c.args[0].errorf("%s is not a std::vector", name).WithHint("declare it first: std::vector<Value*> %s;", name))
	}
	return slices.Clip(vector.Items)
}

func (c *call) setItems(items []Object) term {
	c.items()
	c.cursor.Handles = c.cursor.Handles.With(c.args[0].text(), Object{IsList: true, Items: items})
	return term{}
}

func (c *call) clear() term {
	if c.args[0].integer != nil {
		return c.changeFastMath(func(ir.Flags) ir.Flags { return 0 })
	}
	return c.setItems(nil)
}

func (c *call) pushBack() term {
	if _, ok := c.args[0].value.(*ir.Func); ok || strings.Contains(c.args[0].text(), "getBasicBlockList") {
		return c.adopt(1, 0)
	}
	if c.args[1].kind == termList {
		refuse(c.args[1].errorf("a vector holds values or types, not other vectors"))
	}
	return c.setItems(append(c.items(), c.object(c.args[1])))
}
