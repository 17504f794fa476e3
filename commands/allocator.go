package commands

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
)

func allocatorCommand() *command {
	return &command{
		name: "allocator", group: groupLook, usage: "[@f [result | arg N]]", maxArgs: 3,
		flags: []flag{
			{name: "arg", value: "N", help: "the same as `arg N`"},
			{name: "size", value: "N[,N]", help: "the arguments whose product is the size in bytes"},
			{name: "remove", help: "forget the function again"},
			{name: "all", help: "also list the known allocators that the module does not have"},
			jsonFlag,
		},
		complete: completeAny(completeValues, completeWords("result", "arg")),
		summary:  "tell `types` that a function allocates memory, or list those that do",
		help: "By default the block is the function's result, as with malloc. With `arg N` it is stored through argument N, " +
			"counted from 0, as with cudaMalloc. Simple wrappers are recognised without this. A registration lasts when another file is opened.",
		example: "declare ptr @arena_get(ptr, i64)\nallocator @arena_get --size 1\nallocator",
		run:     allocator,
	}
}

func (l *Lab) registeredAllocators() []ditype.Allocator {
	if list := l.session.State.Allocators; list != nil {
		return *list
	}
	return nil
}

func allocator(c *call) error {
	if len(c.args) == 0 {
		if c.has("arg") || c.has("size") || c.has("remove") {
			return c.usageError(c.name(), "say which function")
		}
		return listAllocators(c)
	}
	name, _ := builder.DecodeName(c.args[0].text)
	if c.args[0].text[0] == '%' || name == "" {
		return c.usageError(c.args[0], "expected the name of a function, found %s", c.args[0].text)
	}
	f, err := c.allocatorFunction(c.args[0], name)
	if err != nil && !c.has("remove") {
		return err
	} else if f != nil {
		name = f.Name()
	}
	registered := c.registeredAllocators()
	others := slices.DeleteFunc(slices.Clone(registered), func(a ditype.Allocator) bool { return a.Name == name })
	if c.has("remove") {
		if len(others) == len(registered) {
			return c.args[0].errorf("%s is not registered", c.args[0].text)
		}
		c.session.State.Allocators = &others
		c.confirm("%s is no longer registered", name)
		return nil
	}
	added, err := c.parseAllocator(name, f)
	if err != nil {
		return err
	}
	others = append(others, added)
	c.session.State.Allocators = &others
	c.confirm("%s allocates: its block is %s", name, blockSource(added))
	return nil
}

// allocatorFunction finds a function by its name in IR or, for C++, in the source. With no functions
// in the module yet it returns nil, so that an allocator can be registered before a file is opened.
func (c *call) allocatorFunction(word arg, name string) (*ir.Func, error) {
	if f := c.module().Func(name); f != nil {
		return f, nil
	}
	var found []*ir.Func
	var known []string
	for f := range c.module().Funcs() {
		known = append(known, f.Name())
		if source := ditype.SourceName(f.Name()); source == name || strings.HasSuffix(source, "::"+name) {
			found = append(found, f)
		}
	}
	switch {
	case len(known) == 0:
		return nil, nil
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, word.errorf("%d functions are named %s", len(found), name).WithHint("give its name in IR, such as %s", ir.Ref(found[0]))
	}
	return nil, word.errorf("the module has no function @%s", name).Suggest("@", name, slices.Values(known))
}

// parseAllocator reads the words after the function's name, and checks them against f unless it is nil.
func (c *call) parseAllocator(name string, f *ir.Func) (ditype.Allocator, error) {
	a := ditype.Allocator{Name: name, Out: ditype.Returned}
	out, hasOut := c.flag("arg")
	switch words := c.args[1:]; {
	case len(words) == 0:
	case len(words) == 1 && !hasOut && (words[0].text == "result" || words[0].text == "return"):
	case len(words) == 2 && !hasOut && (words[0].text == "arg" || words[0].text == "argument"):
		out, hasOut = words[1], true
	default:
		return a, c.usageError(joinArgs(words), "expected `result` or `arg N`, once")
	}
	var err error
	if hasOut {
		a.Out, err = argumentIndex(out, f, ir.ClassPtr, "a pointer")
		if err != nil {
			return a, err
		}
	} else if f != nil && !f.Result().IsPtr() {
		return a, c.args[0].errorf("%s returns %s, not a pointer", ir.Ref(f), f.Result()).
			WithHint("if it stores the block through an argument, say which: allocator %s arg 0", ir.Ref(f))
	}
	if size, ok := c.flag("size"); ok {
		at := 0
		for word := range strings.SplitSeq(size.text, ",") {
			i, err := argumentIndex(size.slice(at, at+len(word)), f, ir.ClassInt, "an integer")
			if err != nil {
				return a, err
			}
			a.Size, at = append(a.Size, i), at+len(word)+1
		}
	}
	return a, nil
}

func argumentIndex(word arg, f *ir.Func, class ir.Class, what string) (int, error) {
	i, err := strconv.Atoi(word.text)
	switch {
	case err != nil || i < 0:
		return 0, word.errorf("expected the number of an argument, from 0 up, found `%s`", word.text)
	case f == nil || i >= len(f.Params()) && f.Sig.Variadic:
		return i, nil
	case i >= len(f.Params()):
		return 0, word.errorf("%s has no argument %d: it takes %d, counted from 0", ir.Ref(f), i, len(f.Params()))
	case !class.Has(f.Sig.Fields[i]):
		return 0, word.errorf("argument %d of %s is %s, not %s", i, ir.Ref(f), f.Sig.Fields[i], what).WithHint("arguments are counted from 0")
	}
	return i, nil
}

func blockSource(a ditype.Allocator) string {
	if a.Out == ditype.Returned {
		return "the result"
	}
	return fmt.Sprint("stored through argument ", a.Out)
}

type allocatorRow struct {
	Name     string `json:"name"`
	Argument *int   `json:"argument,omitempty"`
	Size     []int  `json:"size,omitempty"`
	Known    string `json:"known"`
}

func listAllocators(c *call) error {
	rows := []allocatorRow{}
	table := view.Table{Header: []string{"function", "block", "size", "known"}}
	add := func(a ditype.Allocator, how string) {
		if slices.ContainsFunc(rows, func(r allocatorRow) bool { return r.Name == a.Name }) {
			return
		}
		row := allocatorRow{Name: a.Name, Size: a.Size, Known: how}
		if a.Out != ditype.Returned {
			row.Argument = &a.Out
		}
		var factors []string
		for _, i := range a.Size {
			factors = append(factors, fmt.Sprint("argument ", i))
		}
		rows = append(rows, row)
		table.Rows = append(table.Rows, []string{a.Name, blockSource(a), strings.Join(factors, " * "), how})
	}
	for _, a := range c.registeredAllocators() {
		add(a, "registered")
	}
	for _, a := range c.sourceTypes().Inferred() {
		add(a, "inferred")
	}
	for _, a := range ditype.KnownAllocators() {
		if c.has("all") || c.module().Func(a.Name) != nil {
			add(a, "built in")
		}
	}
	if len(rows) == 0 {
		return report(c, rows, view.Textf(view.Note, "the module has no allocators; `allocator --all` lists those that are built in"))
	}
	return report(c, rows, table)
}
