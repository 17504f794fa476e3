package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/srcname"
)

// This file finds what the words of a command name in the module. A local name is looked for in the
// function that is given, or else in the current one, and then in all. `@f:%x` names its own function.

// current returns the function that was last defined or worked on, or nil.
func (l *Lab) current() *ir.Func { return l.session.State.Func(l.session.Module()) }

// blockName returns a block's name as commands take it, without a %.
func blockName(b *ir.Block) string { return ir.Ref(b)[1:] }

// global returns the global or function that a word names; the @ may be left out.
// It may be the name in the source, such as @geo::area or @"area(double)".
func (c *call) global(a arg) (ir.GlobalValue, error) {
	name, number := builder.DecodeName(a.text)
	if g := builder.Global(c.module(), name, number); g != nil && a.text[0] != '%' {
		return g, nil
	}
	if g, err := builder.BySourceName(c.module(), a.text, -1); g != nil || err != nil {
		return g, a.locate(err)
	}
	var known []string
	labels := srcname.LabelsOf(c.module())
	for g := range c.module().Symbols() {
		known = append(known, labels.For(g.Name()))
	}
	spelling := "@" + strings.TrimPrefix(a.text, "@")
	return nil, a.errorf("the module has no %s", spelling).Suggest("", spelling, slices.Values(known))
}

// function returns the function with a body that a word names.
func (c *call) function(a arg) (*ir.Func, error) {
	g, err := c.global(a)
	if err != nil {
		return nil, err
	}
	f, ok := g.(*ir.Func)
	if !ok {
		return nil, a.errorf("%s is not a function", ir.Ref(g))
	}
	if f.IsDeclaration() {
		return nil, a.errorf("%s is only declared, so it has no code", ir.Ref(f))
	}
	return f, nil
}

// functions returns the functions that the words name. With none it is the current function or,
// if there is none, every function with a body.
func (c *call) functions(args []arg) ([]*ir.Func, error) {
	var funcs []*ir.Func
	for _, a := range args {
		f, err := c.function(a)
		if err != nil {
			return nil, err
		}
		funcs = append(funcs, f)
	}
	if f := c.current(); funcs == nil && f != nil && !f.IsDeclaration() {
		funcs = append(funcs, f)
	}
	if funcs == nil {
		funcs = slices.Collect(c.module().Definitions())
	}
	if funcs == nil {
		return nil, c.name().errorf("the module has no functions yet").WithHint("`define` one, or `open` a file")
	}
	return funcs, nil
}

// takeFunction removes a closing "in @f", or an opening "@f" that more words follow, and returns that function or nil.
func (c *call) takeFunction(args []arg) (rest []arg, f *ir.Func, err error) {
	switch n := len(args); {
	case n > 2 && args[n-2].text == "in" && isGlobalName(args[n-1].text):
		f, err = c.function(args[n-1])
		return args[:n-2], f, err
	case n > 1 && isGlobalName(args[0].text):
		f, err = c.function(args[0])
		return args[1:], f, err
	}
	return args, nil, nil
}

func isGlobalName(word string) bool { return word[0] == '@' && globalNameEnd(word) == len(word) }

// globalNameEnd returns the offset just past the name that follows a word's @. Beyond what IR
// allows, it may have the scopes, template arguments and letters of a name in the source.
func globalNameEnd(word string) int {
	if strings.HasPrefix(word, `@"`) {
		return script.NameEnd(word, 1)
	}
	for i := 1; i < len(word); i++ {
		switch {
		case strings.HasPrefix(word[i:], "::"):
			i++
		case word[i] == ':' || word[i] == '(':
			return i
		}
	}
	return len(word)
}

// qualified cuts the "@f:" off a word, and returns that function in place of f.
func (c *call) qualified(a arg, f *ir.Func) (arg, *ir.Func, error) {
	end := globalNameEnd(a.text)
	if a.text[0] != '@' || end+1 >= len(a.text) || a.text[end] != ':' {
		return a, f, nil
	}
	f, err := c.function(a.slice(0, end))
	return a.slice(end+1, len(a.text)), f, err
}

// search returns what find gives in f. If f is nil, that is in the current function or else in all.
func search[T ir.Local](c *call, f *ir.Func, find func(*ir.Func) []T) []T {
	if f != nil {
		return find(f)
	}
	var found []T
	f = c.current()
	if f != nil {
		found = find(f)
	}
	if len(found) == 0 {
		for f := range c.module().Definitions() {
			found = append(found, find(f)...)
		}
	}
	return found
}

// maxListed is how many candidates an error lists.
const maxListed = 8

// local returns the parameter, instruction or block that a word names; the % may be left out. f may be nil.
func (c *call) local(a arg, f *ir.Func) (ir.Local, error) {
	a, f, err := c.qualified(a, f)
	if err != nil {
		return nil, err
	}
	name, number := builder.DecodeName(a.text)
	found := search(c, f, func(f *ir.Func) []ir.Local {
		if v := builder.Local(f, name, number); v != nil && a.text[0] != '@' {
			return []ir.Local{v}
		}
		return nil
	})
	if object, _ := c.session.State.Handles.Get(a.text); len(found) == 0 && f == nil {
		if v, ok := object.Value.(ir.Local); ok && v.Func() != nil && v.Func().Module() == c.module() {
			return v, nil
		}
	}
	switch len(found) {
	case 0:
		return nil, c.noLocal(a, f)
	case 1:
		return found[0], nil
	}
	var choices []string
	for _, v := range found[:min(len(found), maxListed)] {
		choices = append(choices, ir.Ref(v.Func())+":"+a.text)
	}
	return nil, a.errorf("%d functions have a %s", len(found), a.text).WithHint("say which: %s", strings.Join(choices, ", "))
}

func (c *call) noLocal(a arg, f *ir.Func) error {
	where, funcs := "the module", slices.Collect(c.module().Definitions())
	if f != nil {
		where, funcs = ir.Ref(f), []*ir.Func{f}
	}
	return a.errorf("%s has no value or block named %s", where, a.text).Suggest("%", strings.TrimPrefix(a.text, "%"), func(yield func(string) bool) {
		for _, f := range funcs {
			for v := range f.Locals() {
				if v.Name() != "" && !yield(v.Name()) {
					return
				}
			}
		}
	})
}

// block returns the block that a word names. f may be nil.
func (c *call) block(a arg, f *ir.Func) (*ir.Block, error) {
	v, err := c.local(a, f)
	if err != nil {
		return nil, err
	}
	b, ok := v.(*ir.Block)
	if !ok {
		return nil, a.errorf("%s is a value, not a block", ir.Ref(v))
	}
	return b, nil
}

// loop returns the loop whose header a word names. f may be nil.
func (c *call) loop(a arg, f *ir.Func) (*analysis.Loop, error) {
	b, err := c.block(a, f)
	if err != nil {
		return nil, err
	}
	switch loop := analysis.NewCFG(b.Func()).Loops().Of(b); {
	case loop == nil:
		return nil, a.errorf("block %s is in no loop", blockName(b)).WithHint("`loops` lists them, each under the name of its header")
	case loop.Header != b:
		return nil, a.errorf("a loop is named by its header, and %s is not one", blockName(b)).WithHint("its loop is %s", blockName(loop.Header))
	default:
		return loop, nil
	}
}

// selectorHelp tells of the ways to name something that call.thing takes.
const selectorHelp = "An instruction with no result is named by its place, as in `loop:3` for the third of block `loop`, " +
	"or by words from its text, as in `store @total` or `call @printf in loop`. " +
	"A name is looked for in the current function first; `@f:%x`, or `in @f` at the end, says where."

// thing returns the global, local or instruction that one or more words name; see selectorHelp. f may be nil.
func (c *call) thing(args []arg, f *ir.Func) (ir.Named, error) {
	args, named, err := c.takeFunction(args)
	if err != nil {
		return nil, err
	} else if named != nil {
		f = named
	}
	first, f, err := c.qualified(args[0], f)
	if err != nil {
		return nil, err
	}
	isOpcode := ir.OpcodeByName(first.text) != ir.OpInvalid
	switch colon := strings.LastIndexByte(first.text, ':'); {
	case len(args) > 1 && !isOpcode:
		return nil, args[1].errorf("expected one name, but %s follows %s", args[1].text, args[0].text)
	case len(args) > 1:
		return c.described(append([]arg{first}, args[1:]...), f)
	case first.text[0] == '@' || strings.Contains(first.text, "::"):
		return c.global(first)
	case colon > 0 && !strings.HasSuffix(first.text, `"`):
		return c.placed(first.slice(0, colon), first.slice(colon+1, len(first.text)), f)
	}
	v, err := c.local(first, f)
	if err != nil && isOpcode {
		return c.described([]arg{first}, f)
	}
	if err == nil {
		return v, nil
	}
	if g, missing := c.global(first); missing == nil {
		return g, nil
	}
	return nil, err
}

func kindOf(v ir.Named) string {
	switch v.(type) {
	case *ir.Func:
		return "a function"
	case *ir.Global:
		return "a global"
	case *ir.Param:
		return "a parameter"
	case *ir.Block:
		return "a block"
	}
	return "an instruction"
}

// realInstrs returns a block's instructions without its debug records.
func realInstrs(b *ir.Block) []*ir.Instr {
	return slices.DeleteFunc(slices.Collect(b.Instrs()), func(in *ir.Instr) bool { return in.Op == ir.OpDebug })
}

// placeOf returns the "BLOCK:N" that names an instruction.
func placeOf(in *ir.Instr) string {
	return blockName(in.Block()) + ":" + strconv.Itoa(slices.Index(realInstrs(in.Block()), in)+1)
}

func (c *call) placed(block, position arg, f *ir.Func) (*ir.Instr, error) {
	b, err := c.block(block, f)
	if err != nil {
		return nil, err
	}
	n, err := position.count()
	if err != nil {
		return nil, err
	}
	instrs := realInstrs(b)
	if n > len(instrs) {
		return nil, position.errorf("block %s has only %d instructions", blockName(b), len(instrs))
	}
	return instrs[n-1], nil
}

func textWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n,()[]", r) })
}

// described finds the one instruction with an opcode whose text has all the other words.
func (c *call) described(args []arg, f *ir.Func) (*ir.Instr, error) {
	whole := joinArgs(args)
	var block *ir.Block
	if n := len(args); n > 2 && args[n-2].text == "in" {
		var err error
		block, err = c.block(args[n-1], f)
		if err != nil {
			return nil, err
		}
		args, f = args[:n-2], block.Func()
	}
	op := ir.OpcodeByName(args[0].text)
	wanted := slices.DeleteFunc(textWords(joinArgs(args).text), func(w string) bool { return w == "to" || w == "from" })
	found := search(c, f, func(f *ir.Func) (found []*ir.Instr) {
		for in := range f.Instrs() {
			if in.Op != op || block != nil && in.Block() != block {
				continue
			}
			has := textWords(asm.Brief(in))
			if !slices.ContainsFunc(wanted, func(w string) bool { return !slices.Contains(has, w) && !slices.Contains(has, "%"+w) }) {
				found = append(found, in)
			}
		}
		return found
	})
	switch len(found) {
	case 0:
		return nil, whole.errorf("no instruction matches `%s`", whole.text)
	case 1:
		return found[0], nil
	}
	return nil, listInstrs(whole.errorf("%d instructions match `%s`", len(found), whole.text), found).WithHint("name one by its place, as listed")
}

// listInstrs adds the first few instructions to an error, each under the name of its place.
func listInstrs(err *diag.Error, instrs []*ir.Instr) *diag.Error {
	for _, in := range instrs[:min(len(instrs), maxListed)] {
		err.Notes = append(err.Notes, fmt.Sprintf("%s:%s  %s", ir.Ref(in.Func()), placeOf(in), asm.Brief(in)))
	}
	if len(instrs) > maxListed {
		err.Notes = append(err.Notes, fmt.Sprintf("and %d more", len(instrs)-maxListed))
	}
	return err
}
