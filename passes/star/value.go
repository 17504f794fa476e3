package star

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"runtime"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// facts are the analyses of the function in hand. Each is made when it is first asked for after an edit.
type facts struct {
	function    *ir.Func
	version     uint64
	graph       *analysis.CFG
	aliasing    *analysis.Pointers
	guarantees  map[*ir.Block]*analysis.Guarantee // by header
	expressions map[*ir.Instr]string
}

func (it *interpreter) refresh() {
	if it.version != it.function.Version() {
		it.facts = facts{function: it.function, version: it.function.Version(), graph: it.graph}
	}
}

func (it *interpreter) cfg() *analysis.CFG {
	if it.graph == nil {
		it.graph = analysis.NewCFG(it.function)
	}
	it.graph = it.graph.Fresh()
	return it.graph
}

func (it *interpreter) pointers() *analysis.Pointers {
	it.refresh()
	if it.aliasing == nil {
		it.aliasing = analysis.NewPointers(it.function)
	}
	return it.aliasing
}

func (it *interpreter) guarantee(l *analysis.Loop) *analysis.Guarantee {
	it.refresh()
	if it.guarantees == nil {
		it.guarantees = map[*ir.Block]*analysis.Guarantee{}
	}
	if it.guarantees[l.Header] == nil {
		it.guarantees[l.Header] = l.Guarantee()
	}
	return it.guarantees[l.Header]
}

// A refusal carries an error from the middle of a property or method to [catch].
type refusal struct{ err error }

func refuse(format string, args ...any) { panic(refusal{errorf(format, args...)}) }

// errorf words its arguments as package words does.
func errorf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Pos{}, "%s", words.Say(format, args...))
}

// catch is deferred wherever Starlark calls irlab.
func (it *interpreter) catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.err
	case runtime.Error:
		if it.editor == nil || !it.editor.pending() {
			panic(cause)
		}
		*err = errorf("this cannot be answered while a change is half made")
	default:
		panic(cause)
	}
}

// inert has the methods that are the same for all that a script cannot change by assignment.
type inert struct{}

func (inert) Freeze()              {}
func (inert) Truth() starlark.Bool { return true }

// A value is an instruction, argument, block, function, global or constant, as a script sees it.
type value struct {
	inert
	it *interpreter
	v  ir.Value
}

// wrap returns v for a script, or None if it is nil.
func wrap[T interface {
	ir.Value
	comparable
}](it *interpreter, v T) starlark.Value {
	var none T
	if v == none {
		return starlark.None
	}
	return value{it: it, v: v}
}

// wrapAll returns a new list, so a script can edit the function while it goes through one.
func wrapAll[T ir.Value](it *interpreter, all iter.Seq[T]) starlark.Value {
	var list []starlark.Value
	for v := range all {
		list = append(list, value{it: it, v: v})
	}
	it.charge(len(list))
	return starlark.NewList(list)
}

func wrapSlice[T ir.Value](it *interpreter, all []T) starlark.Value {
	return wrapAll(it, slices.Values(all))
}

func (x value) String() string { return words.Say("%s", x.v).String() }

func (x value) Type() string {
	switch x.v.(type) {
	case *ir.Instr:
		return "instruction"
	case *ir.Param:
		return "argument"
	case *ir.Block:
		return "block"
	case *ir.Func:
		return "function"
	case *ir.Global:
		return "global"
	}
	return "constant"
}

// Dicts and sets keep the order of insertion, so a script cannot see that the seed varies.
var seed = maphash.MakeSeed()

func (x value) Hash() (uint32, error) {
	if _, isNamed := x.v.(ir.Named); isNamed {
		return uint32(maphash.Comparable(seed, x.v)), nil
	}
	return uint32(maphash.String(seed, x.String())), nil // equal constants may be different objects
}

// CompareSameType orders values as the function's text does, with constants last.
func (x value) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	y := other.(value)
	if op == syntax.EQL || op == syntax.NEQ {
		return ir.SameValue(x.v, y.v) == (op == syntax.EQL), nil
	}
	order := cmp.Compare(rank(x.v), rank(y.v))
	first, isInstr := x.v.(*ir.Instr)
	second, bothAre := y.v.(*ir.Instr)
	if order == 0 && isInstr && bothAre && first.Block() != nil && second.Block() != nil {
		order = ir.CompareInstrs(first, second)
	}
	if order == 0 {
		order = cmp.Compare(x.String(), y.String())
	}
	return starlark.CompareDepth(op, starlark.MakeInt(order), starlark.MakeInt(0), depth)
}

func rank(v ir.Value) int {
	const arguments, blocks, instructions, constants = 0, 1 << 28, 2 << 28, 3 << 28
	switch v := v.(type) {
	case *ir.Param:
		return arguments + v.Index()
	case *ir.Block:
		if v.Func() != nil {
			return blocks + v.Index()
		}
	case *ir.Instr:
		return instructions
	}
	return constants
}

// A member is a property, or a method if it has parameters or makes an edit.
type member[T any] struct {
	property func(it *interpreter, x T) starlark.Value
	method   func(c call, x T) starlark.Value
}

type members[T any] map[string]member[T]

func (table members[T]) find(it *interpreter, x T, name string) starlark.Value {
	switch m := table[name]; {
	case m.property != nil:
		return m.property(it, x)
	case m.method != nil:
		return it.builtin(name, func(c call) starlark.Value { return m.method(c, x) })
	}
	return nil
}

func (x value) Attr(name string) (found starlark.Value, err error) {
	defer x.it.catch(&err)
	if local, ok := x.v.(ir.Local); ok && name == "isErased" {
		return starlark.Bool(local.Func() == nil), nil
	}
	x.it.requireLive(x.v)
	switch v := x.v.(type) {
	case *ir.Instr:
		found = instrMembers().find(x.it, v, name)
	case *ir.Block:
		found = blockMembers().find(x.it, v, name)
	case *ir.Func:
		found = funcMembers().find(x.it, v, name)
	}
	if found == nil {
		found = valueMembers().find(x.it, x.v, name)
	}
	return found, nil
}

func (x value) AttrNames() []string {
	names := slices.Collect(maps.Keys(valueMembers()))
	switch x.v.(type) {
	case *ir.Instr:
		names = slices.AppendSeq(names, maps.Keys(instrMembers()))
	case *ir.Block:
		names = slices.AppendSeq(names, maps.Keys(blockMembers()))
	case *ir.Func:
		names = slices.AppendSeq(names, maps.Keys(funcMembers()))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// requireLive refuses what has been erased, or was kept from another function.
func (it *interpreter) requireLive(v ir.Value) {
	local, ok := v.(ir.Local)
	switch {
	case !ok || local.Func() == it.function:
	case local.Func() != nil:
		refuse("%s belongs to %s, and the script is working on %s", v, local.Func(), it.function)
	case local.Name() != "":
		panic(refusal{errorf("%%%s has been erased", local.Name()).WithHint(erasedHint)})
	default:
		panic(refusal{errorf("this %s has been erased", value{v: v}.Type()).WithHint(erasedHint)})
	}
}

const erasedHint = "a list that was made before still holds it; test x.isErased first"

// A loop is known by its header, so it stays good while the graph is edited.
type loop struct {
	inert
	it     *interpreter
	header *ir.Block
}

func wrapLoop(it *interpreter, l *analysis.Loop) starlark.Value {
	if l == nil {
		return starlark.None
	}
	return loop{it: it, header: l.Header}
}

func wrapLoops(it *interpreter, loops []*analysis.Loop) starlark.Value {
	var list []starlark.Value
	for _, l := range loops {
		list = append(list, wrapLoop(it, l))
	}
	return starlark.NewList(list)
}

func (l loop) String() string        { return "loop " + ir.Ref(l.header) }
func (loop) Type() string            { return "loop" }
func (l loop) Hash() (uint32, error) { return uint32(maphash.Comparable(seed, l.header)), nil }
func (loop) AttrNames() []string     { return slices.Sorted(maps.Keys(loopMembers())) }

func (l loop) Attr(name string) (found starlark.Value, err error) {
	defer l.it.catch(&err)
	l.it.requireLive(l.header)
	present := l.it.cfg().Loops().Of(l.header)
	if present == nil || present.Header != l.header {
		refuse("%s is no longer the header of a loop", l.header)
	}
	return loopMembers().find(l.it, present, name), nil
}

// An irType is a type, such as i32.
type irType struct {
	inert
	t *ir.Type
}

func (t irType) String() string        { return t.t.String() }
func (irType) Type() string            { return "type" }
func (t irType) Hash() (uint32, error) { return uint32(maphash.Comparable(seed, t.t)), nil }
func (irType) AttrNames() []string     { return slices.Sorted(maps.Keys(typeMembers())) }

func (t irType) Attr(name string) (starlark.Value, error) {
	return typeMembers().find(nil, t.t, name), nil
}

// A call is a call of one of irlab's functions or methods.
type call struct {
	*interpreter
	name  string
	args  starlark.Tuple
	named []starlark.Tuple
}

func (it *interpreter) builtin(name string, body func(call) starlark.Value) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (result starlark.Value, err error) {
		defer it.catch(&err)
		if it.function == nil {
			refuse("%s can be called only while the script is working on a function", name)
		}
		return body(call{it, name, args, named}), nil
	})
}

// unpack reads the arguments, as starlark.UnpackArgs does: pairs of a name and where to put it.
func (c call) unpack(pairs ...any) {
	if err := starlark.UnpackArgs(c.name, c.args, c.named, pairs...); err != nil {
		panic(refusal{err})
	}
}

// An arg receives a value of one kind.
type arg[T ir.Value] struct{ v T }

func (a *arg[T]) Unpack(given starlark.Value) error {
	x, _ := given.(value)
	v, ok := x.v.(T)
	if !ok {
		wanted := "value of the module"
		if kind := (value{v: a.v}).Type(); kind != "constant" {
			wanted = kind
		}
		return fmt.Errorf("got %s, want %s", given.Type(), wanted)
	}
	x.it.requireLive(v)
	a.v = v
	return nil
}
