package builder

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
)

// This file has C++'s declarations: of the context and the module, of builders, and of vectors.

var setupStatement = sync.OnceValue(func() *regexp.Regexp {
	const class = `(llvm::)?(LLVMContext|Module|DataLayout|MDBuilder)\b`
	const made = `((new |(std::|llvm::)?make_unique<)` + class + `|[\w.>:-]*get(GlobalContext|Context|DataLayout)\(\)$)`
	return regexp.MustCompile(`^(#\s*include|using |delete \w+$|(llvm::|LLVM)?Initialize(Native|All)\w+\(\)$|(static )?(const )?(` + class + `[ *&]|std::unique_ptr<[^=]*$)|[\w:<>*& ]+=\s*` + made + `)`)
})

// isSetup reports whether e makes what a session has already: the headers, the context or the module.
func isSetup(e expr) bool {
	return !isInstruction(e) && e.text() != "" && e.text()[0] != '%' && setupStatement().MatchString(e.text())
}

// variable returns the name that an assignment sets, from a target such as "Value *const x" or "Type *params[]".
func (b *Builder) variable(target expr) expr {
	if head, _, ok := target.bracketed('[', ']'); ok {
		if head.isName() {
			refuse(target.errorf("irlab cannot set one member of a vector or a map").WithHint("use push_back, or a variable of its own"))
		}
		target = head
	}
	return target.lastWord()
}

// declaration carries out `TYPE name`, `TYPE name(arguments)` and `TYPE name{members}`, and reports whether e is one.
func (b *Builder) declaration(e expr) bool {
	head, inside, listed := e.bracketed('{', '}')
	if !listed {
		head, inside, _ = e.bracketed('(', ')')
		if head == e {
			inside = e.upTo(0)
		}
	}
	name := head.lastWord()
	class := head.upTo(name.start - head.start).text()
	if !name.isName() || strings.HasSuffix(class, "->") || strings.ContainsAny(class, "(%@") {
		return false
	}
	switch {
	case strings.Contains(class, "IRBuilder"):
		b.declareBuilder(e, name.text(), b.evalEach(inside))
	case strings.Contains(class, "ector<") || strings.Contains(class, "ArrayRef<"):
		b.cursor.Handles = b.cursor.Handles.With(name.text(), b.newVector(b.evalEach(inside), listed))
	case strings.HasSuffix(class, "FastMathFlags") && inside.text() == "":
		b.storeFastMath(name.text(), 0)
	case head == e && strings.HasSuffix(class, "*"):
		for _, part := range e.split() {
			b.cursor.Handles = b.cursor.Handles.With(part.lastWord().text(), Object{})
		}
	default:
		return false
	}
	return true
}

// newVector makes a vector of the members that are listed, or of what its constructor is given.
func (b *Builder) newVector(args []term, listed bool) Object {
	if !listed && len(args) > 0 && args[0].kind == termLiteral {
		n := b.number(args[0])
		switch {
		case n == 0:
			args = nil
		case len(args) != 2 || n > maxCopies:
			refuse(args[0].errorf("this constructor takes a count, up to %d, and the member to repeat", maxCopies))
		default:
			args = slices.Repeat(args[1:], int(n))
		}
	}
	args = flatten(args)
	if len(args) > maxCopies {
		refuse(args[0].errorf("a vector can be made with %d members at most", maxCopies))
	}
	return b.object(term{kind: termList, items: args})
}

// declareBuilder makes an IRBuilder with an insert point of its own. One that is given only the context starts where we are.
func (b *Builder) declareBuilder(whole expr, name string, args []term) {
	c := &call{Builder: b, whole: whole, head: whole, callee: "IRBuilder", args: args}
	b.cursor.Builders = b.cursor.Builders.With(name, Place{})
	b.useBuilder(name)
	if b.defaultFastMath() != 0 {
		b.storeFastMath(b.defaultFlagsName(), 0)
	}
	if len(args) > 0 && (!c.isContext(args[0]) || args[0].kind == termName && b.lookup(args[0]) != nil) {
		c.sortArguments(builderFunctions()["SetInsertPoint"].params)
		c.setInsertPoint()
	}
}

// useBuilder makes the insert point that of the builder with a name.
func (b *Builder) useBuilder(name string) {
	cursor := b.cursor
	if _, declared := cursor.Builders.Get(name); !declared {
		name = ""
	}
	if name == cursor.Builder {
		return
	}
	place, _ := cursor.Builders.Get(name)
	cursor.Builders = cursor.Builders.With(cursor.Builder, Place{cursor.Block, cursor.Before})
	cursor.Builder = name
	if place.Block != nil {
		cursor.Block, cursor.Before = place.Block, place.Before
		if block, _ := cursor.InsertPoint(b.module()); block != nil {
			cursor.Focus = block.Func()
		}
	}
}

// variableOperation evaluates "vector[1]", and the "it++" or "++it" that steps through a function's parameters.
func (b *Builder) variableOperation(e expr) (term, bool) {
	if head, index, ok := e.bracketed('[', ']'); ok {
		vector, _ := b.cursor.Handles.Get(head.text())
		if !vector.IsList {
			return term{}, false
		}
		i := b.number(b.eval(index))
		if i >= uint64(len(vector.Items)) {
			refuse(index.errorf("%s has %d members, numbered from 0, so none is %d", head.text(), len(vector.Items), i))
		}
		return objectTerm(vector.Items[i], e), true
	}
	name := strings.TrimSuffix(strings.TrimPrefix(e.text(), "++"), "++")
	object, _ := b.cursor.Handles.Get(name)
	param, ok := object.Value.(*ir.Param)
	if !ok {
		return term{}, false
	}
	b.requireAtHand(e, param)
	next := Object{}
	if rest := param.Func().Params()[param.Index()+1:]; len(rest) > 0 {
		next.Value = rest[0]
	}
	b.cursor.Handles = b.cursor.Handles.With(name, next)
	if strings.HasPrefix(e.text(), "++") {
		object = next
		if next.Value == nil {
			return term{}, true
		}
	}
	return valueTerm(object.Value), true
}

func (c *call) nextParam() term {
	param, ok := c.operand(0).(*ir.Param)
	if !ok {
		refuse(c.args[0].errorf("%s is not a parameter", c.args[0].text()))
	}
	step := uint64(1)
	if len(c.args) > 1 {
		step = c.number(c.args[1])
	}
	c.args[0] = valueTerm(param.Func())
	return c.param(uint64(param.Index()) + step)
}
