package star

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark has no limit on memory, and a script can be stopped only between two steps. One step such
// as [0] * 1000000000 could take all there is. So each operation whose result may be far larger than
// its operands is made to ask first: the script's syntax tree gets calls to the guards below.

// maxLength is the most elements, or bytes, in one value.
const maxLength = 1_000_000

var errTooLarge = fmt.Errorf("this would make a value of more than %d elements or characters", maxLength)

// The guards have names that no script can write.
const (
	guardLength = "$length"
	guardText   = "$text"
	guardFactor = "$factor"
	guardMethod = "$method"
	guardNested = "$nested"
)

func addGuards(file *syntax.File) {
	// A tuple that is assigned to, as in "a, b = pair", makes no value.
	isTarget := map[syntax.Node]bool{}
	markTarget := func(target syntax.Expr) {
		syntax.Walk(target, func(n syntax.Node) bool {
			isTarget[n] = true
			return true
		})
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ForStmt:
			markTarget(n.Vars)
		case *syntax.ForClause:
			markTarget(n.Vars)
		case *syntax.TupleExpr:
			if isTarget[n] {
				break
			}
			for i, element := range n.List {
				n.List[i] = guarded(guardNested, element)
			}
		case *syntax.BinaryExpr:
			n.Y = guardOperand(n.Op, n.Y)
		case *syntax.AssignStmt:
			markTarget(n.LHS)
			n.RHS = guardOperand(n.Op, n.RHS)
		case *syntax.DotExpr:
			if slices.Contains([]string{"join", "replace", "format", "extend"}, n.Name.Name) {
				n.X = guarded(guardMethod, n.X)
			}
		}
		return true
	})
}

// guardOperand guards the right operand of an operator. The left one can then only grow by steps.
func guardOperand(op syntax.Token, right syntax.Expr) syntax.Expr {
	switch op {
	case syntax.PLUS, syntax.PLUS_EQ:
		return guarded(guardLength, right)
	case syntax.PERCENT, syntax.PERCENT_EQ:
		return guarded(guardText, right)
	case syntax.STAR, syntax.STAR_EQ:
		return guarded(guardFactor, right)
	}
	return right
}

func guarded(guard string, e syntax.Expr) syntax.Expr {
	start, end := e.Span()
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: start, Name: guard}, Lparen: start, Args: []syntax.Expr{e}, Rparen: end}
}

// guards returns the guards, and guarded versions of those of Starlark's own functions that need it.
func guards() starlark.StringDict {
	all := starlark.StringDict{}
	define := func(name string, guard func(starlark.Value) (starlark.Value, error)) {
		all[name] = starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			thread.Steps += uint64(length(args[0]) / 16) // copying is work too
			return guard(args[0])
		})
	}
	define(guardLength, func(v starlark.Value) (starlark.Value, error) { return v, within(length(v)) })
	define(guardText, func(v starlark.Value) (starlark.Value, error) { return v, within(printedLength(v)) })
	define(guardFactor, func(v starlark.Value) (starlark.Value, error) { return factor{v}, nil })
	define(guardMethod, func(v starlark.Value) (starlark.Value, error) { return receiver{v}, nil })
	all[guardNested] = asking(starlark.NewBuiltin(guardNested, firstArgument), guardNested, nestedLength)

	for _, name := range []string{"str", "repr", "print", "fail"} {
		all[name] = asking(starlark.Universe[name], name, func(args starlark.Tuple) int { return printedLength(args) })
	}
	// A range costs nothing until list or sorted is given it.
	for _, name := range []string{"list", "set", "sorted", "reversed", "min", "max", "all", "bytes"} {
		all[name] = asking(starlark.Universe[name], name, firstLength)
	}
	for _, name := range []string{"tuple", "enumerate", "zip"} {
		all[name] = asking(starlark.Universe[name], name, tupledLength)
	}
	return all
}

func firstArgument(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return args[0], nil
}

func within(n int) error {
	if n > maxLength {
		return errTooLarge
	}
	return nil
}

// asking returns a function that calls fn, unless the size of its result would be too large.
func asking(fn starlark.Value, name string, size func(args starlark.Tuple) int) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		given := slices.Clone(args)
		for _, pair := range named {
			given = append(given, pair[1])
		}
		n := size(given)
		if err := within(n); err != nil {
			return nil, err
		}
		thread.Steps += uint64(n / 4)
		return starlark.Call(thread, fn, args, named)
	})
}

// length is a value's elements or bytes, an integer's bits, and 0 for anything else.
func length(v starlark.Value) int {
	if n, ok := v.(starlark.Int); ok {
		if _, isSmall := n.Int64(); !isSmall {
			return n.BigInt().BitLen()
		}
	}
	return max(starlark.Len(v), 0)
}

func firstLength(args starlark.Tuple) int {
	if len(args) == 0 {
		return 0
	}
	return length(args[0])
}

// nestedLength counts the elements of the tuples among some values, and of the tuples in those. That is
// the work of hashing them, which is one step, and which doubles when a tuple holds another twice.
func nestedLength(values starlark.Tuple) int {
	total := 0
	for pending := []starlark.Tuple{values}; len(pending) > 0 && total <= maxLength; {
		last := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, element := range last {
			if inner, ok := element.(starlark.Tuple); ok {
				total += len(inner)
				pending = append(pending, inner)
			}
		}
	}
	return total
}

// tupledLength is the size of the tuples that can be made from the elements of some sequences.
func tupledLength(sequences starlark.Tuple) int {
	total := firstLength(sequences)
	for _, sequence := range sequences {
		if elements, ok := sequence.(starlark.Iterable); ok && total <= maxLength && length(sequence) <= maxLength {
			total += nestedLength(slices.Collect(starlark.Elements(elements)))
		}
	}
	return total
}

// printedLength is about how long v is as text. A list that holds another twice is twice as long,
// so it stops counting once it is past the limit.
func printedLength(v starlark.Value) int {
	total := 0
	for pending := []starlark.Value{v}; len(pending) > 0 && total <= maxLength; {
		last := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		total += 1 + length(last)
		switch last := last.(type) {
		case *starlark.Dict:
			for key, element := range last.Entries() {
				pending = append(pending, key, element)
			}
		case *starlark.List, starlark.Tuple, *starlark.Set:
			pending = slices.AppendSeq(pending, starlark.Elements(last.(starlark.Iterable)))
		}
	}
	return total
}

// A factor is the right operand of *, which Starlark asks to do the multiplication.
type factor struct{ starlark.Value }

func (f factor) Binary(op syntax.Token, left starlark.Value, _ starlark.Side) (starlark.Value, error) {
	size := length(left) + length(f.Value) // of a product of integers
	for _, pair := range [][2]starlark.Value{{left, f.Value}, {f.Value, left}} {
		if times, err := starlark.AsInt32(pair[1]); err == nil && starlark.Len(pair[0]) > 0 {
			size = starlark.Len(pair[0]) * min(times, maxLength+1)
		}
	}
	if err := within(size); err != nil {
		return nil, err
	}
	return starlark.Binary(op, left, f.Value)
}

// A receiver is what stands before .join, .replace, .format or .extend.
type receiver struct{ starlark.Value }

func (receiver) AttrNames() []string { return nil }

func (r receiver) Attr(name string) (starlark.Value, error) {
	owner, ok := r.Value.(starlark.HasAttrs)
	if !ok {
		return nil, nil
	}
	method, err := owner.Attr(name)
	if method == nil {
		return nil, err
	}
	text, _ := starlark.AsString(r.Value)
	return asking(method, name, func(args starlark.Tuple) int {
		switch name {
		case "extend":
			return firstLength(args)
		case "join":
			return printedLength(args) + firstLength(args)*len(text)
		case "format":
			return printedLength(args) * strings.Count(text, "{")
		}
		if len(args) < 2 {
			return 0
		}
		old, _ := starlark.AsString(args[0])
		return len(text) + strings.Count(text, old)*length(args[1])
	}), nil
}
