package builder

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"irlab/internal/base/script"
	"irlab/internal/ir"
)

// A function is something that can be called in a statement.
type function struct {
	// params names the arguments, for help and for counting them: optional ones end in ?, and a
	// list, which may also be spelled out, ends in "...". A string after the required ones is the
	// result's name if "name?" is among them.
	params string
	build  func(c *call) term
}

// A call is a function's arguments.
type call struct {
	*Builder
	whole, head expr
	callee      string // as it is in the table
	args        []term
	name        string
	after       []term   // what follows the name
	target      expr     // what a method is called on
	fastMath    ir.Flags // for a floating-point result
}

// The tables of what can be called, each made when first needed. Their functions evaluate arguments,
// and so refer back to the tables.
var builderFunctions, cppFunctions, cppMethods func() map[string]function

func init() {
	builderFunctions = sync.OnceValue(builderTable)
	cppFunctions = sync.OnceValue(cppFunctionTable)
	cppMethods = sync.OnceValue(cppMethodTable)
}

// builderTable has IRBuilder's methods, and the few that irlab adds.
func builderTable() map[string]function {
	all := map[string]function{}
	for _, part := range []map[string]function{arithmeticCalls(), castCalls(), memoryCalls(), aggregateCalls(), controlCalls(), intrinsicCalls(), compoundCalls()} {
		maps.Copy(all, part)
	}
	addFastMathCalls(all)
	return all
}

// Names returns the names of the builder's calls, sorted.
func Names() []string { return slices.Sorted(maps.Keys(builderFunctions())) }

// Usage returns a builder call with its parameters, as in "CreateAdd(left, right, name?)", or "".
func Usage(name string) string {
	if f, ok := builderFunctions()[name]; ok {
		return name + "(" + f.params + ")"
	}
	return ""
}

// call evaluates head(arguments).
func (b *Builder) call(whole, head, arguments expr) term {
	receiver, member := head.member()
	name, _, _ := strings.Cut(strings.ReplaceAll(member.text(), "llvm::", ""), "<")
	name = strings.Join(strings.Fields(name), " ")
	c := &call{Builder: b, whole: whole, head: member, callee: name, target: receiver}
	f, ok := builderFunctions()[name]
	if !ok {
		f, ok = cppFunctions()[name]
	}
	usesBuilder := ok && receiver.isName() && (Usage(name) != "" || name == "GetInsertBlock" || name == "clearFastMathFlags")
	if method, isMethod := cppMethods()[name]; !ok && isMethod && receiver.text() != "" {
		f, ok = method, true
		c.args = append(c.args, b.eval(receiver))
	}
	if word, rest := script.FirstWord(whole.text()); !ok && word != "new" && strings.HasPrefix(rest, " ") && word != name {
		b.refuseUnknown(whole) // a misspelled `run @f(1)` or `call i32 @f()`
	} else if !ok {
		b.refuseCall(member, name)
	}
	c.args = append(c.args, b.evalEach(arguments)...)
	if usesBuilder {
		b.useBuilder(receiver.text())
	}
	c.sortArguments(f.params)
	c.fastMath = b.defaultFastMath()
	return f.build(c)
}

// sortArguments takes the name out of the arguments, and checks their number.
func (c *call) sortArguments(params string) {
	list := strings.FieldsFunc(params, func(r rune) bool { return r == ',' || r == ' ' })
	required, limit := 0, len(list)
	for _, p := range list {
		if strings.HasSuffix(p, "...") {
			limit = len(c.args)
		} else if !strings.HasSuffix(p, "?") {
			required++
		}
	}
	usage := c.callee + "(" + params + ")"
	if at := slices.Index(list, "name?"); at >= 0 {
		limit = max(at, limit-(len(list)-at))
		if strings.Contains(params, "...") {
			limit = len(c.args)
		}
		i := slices.IndexFunc(c.args, func(t term) bool { return t.kind == termString })
		for ; i >= 0 && i < len(c.args); i++ {
			if c.args[i].kind == termString && i >= required && (!strings.Contains(params, "argument...") || c.namesCall(i)) {
				c.name = c.args[i].str
				c.after = c.args[i+1:]
				c.args = c.args[:i]
			}
		}
		if extra := len(list) - at - 1; len(c.after) > extra {
			refuse(c.after[extra].errorf("%s has too many arguments", c.callee).WithHint("it is %s", usage))
		}
	}
	if len(c.args) < required {
		refuse(c.whole.errorf("%s has too few arguments", c.callee).WithHint("it is %s", usage))
	}
	if len(c.args) > limit && c.args[limit].kind == termName && slices.Index(list, "name?") == limit && c.name == "" {
		refuse(c.args[limit].errorf("%s has too many arguments, or a name without its quotes", c.callee).WithHint("it is %s", usage))
	}
	if len(c.args) > limit {
		refuse(c.args[limit].errorf("%s has too many arguments", c.callee).WithHint("it is %s", usage))
	}
}

// emit inserts an instruction under the call's name. operands are the arguments that its first operands came from.
func (c *call) emit(in *ir.Instr, operands ...term) term {
	if c.name != "" && in.Type() == ir.Void {
		refuse(c.whole.errorf("this instruction has no result, so it cannot be named %q", c.name))
	}
	if takesFastMath(in) {
		in.Flags |= c.fastMath
	}
	c.insert(in.WithName(c.name), c.whole, append([]term{}, operands...))
	return valueTerm(in)
}

// operand returns argument i as a value of whatever type it has.
func (c *call) operand(i int) ir.Value { return c.value(c.args[i], nil, "") }

// option reads an optional true or false that follows the name.
func (c *call) option(i int) bool { return i < len(c.after) && c.after[i].boolean() }

// optionFlags reads one option for each flag, in order.
func (c *call) optionFlags(flags ...ir.Flags) (set ir.Flags) {
	for i, flag := range flags {
		set = withFlag(set, flag, c.option(i))
	}
	return set
}

func withFlag(flags, flag ir.Flags, on bool) ir.Flags {
	if on {
		return flags | flag
	}
	return flags &^ flag
}

// isOn reads the true or false that a setter may be given.
func (c *call) isOn() bool { return len(c.args) == 1 || c.args[1].boolean() }

// instruction returns the instruction that argument 0 names, which must have one of the opcodes.
func (c *call) instruction(ops ...ir.Opcode) *ir.Instr {
	t := c.args[0]
	if t.kind == termName {
		t.value = c.resolve(t)
	}
	v := t.value
	if block, ok := v.(*ir.Block); ok && block.Terminator() != nil {
		v = block.Terminator()
	}
	in, ok := v.(*ir.Instr)
	if !ok || !slices.Contains(ops, in.Op) {
		refuse(t.errorf("%s needs a %s, and %s is not one", c.callee, ops[0], t.text()))
	}
	c.requireAtHand(t.expr, in)
	return in
}

// extend adds operands to an instruction that is in place.
func (c *call) extend(in *ir.Instr, at int, values ...ir.Value) term {
	if len(in.Operands()) == at {
		c.journal.AppendOperands(in, values...)
	} else {
		c.journal.Apply(ir.SetOperands{Instr: in, From: at, Values: slices.Concat(values, in.Operands()[at:])})
	}
	c.requireValid(in, in.Func(), c.whole, append(make([]term, at), c.args[len(c.args)-len(values):]...))
	c.Changed = append(c.Changed, in)
	return term{}
}
