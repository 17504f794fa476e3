// Package modflag reads the members of !llvm.module.flags.
package modflag

import (
	"slices"

	"irlab/internal/ir"
)

// A Behaviour says what linking does when two modules both have a flag.
type Behaviour int64

// The behaviours, with LLVM's numbers.
const (
	Error        Behaviour = iota + 1 // the values must be the same
	Warning                           // the first value stays
	Require                           // another flag must have a given value
	Override                          // this value wins
	Append                            // the lists are joined
	AppendUnique                      // the lists are joined, less repeats
	Max                               // the larger value wins
	Min                               // the smaller value wins
)

// Parse returns the parts of !{i32 BEHAVIOUR, !"name", VALUE}. The behaviour is 0 if flag is not of that form.
func Parse(flag *ir.Node) (behaviour Behaviour, name string, value ir.Metadata) {
	if len(flag.Fields) != 3 {
		return 0, "", nil
	}
	first, _ := flag.Fields[0].Value.(ir.MDValue)
	number, _ := ir.IntValue(first.Value)
	key, isString := flag.Fields[1].Value.(ir.MDString)
	if !isString || number < int64(Error) || number > int64(Min) {
		return 0, "", nil
	}
	return Behaviour(number), string(key), flag.Fields[2].Value
}

// SameValue reports whether LLVM takes two values for one, as it does nodes that have the same
// members and are not distinct.
func SameValue(a, b ir.Metadata) bool { return comparison{}.same(a, b) }

// A comparison holds the pairs of nodes that have been met, which count as equal from then on, so that a cycle ends.
type comparison map[[2]*ir.Node]bool

func (met comparison) same(a, b ir.Metadata) bool {
	switch a := a.(type) {
	case ir.MDValue:
		b, ok := b.(ir.MDValue)
		return ok && ir.SameValue(a.Value, b.Value)
	case *ir.Node:
		b, ok := b.(*ir.Node)
		if a == b || met[[2]*ir.Node{a, b}] {
			return true
		}
		if !ok || a.Distinct || b.Distinct || a.Kind != b.Kind {
			return false
		}
		met[[2]*ir.Node{a, b}] = true
		return slices.EqualFunc(a.Fields, b.Fields, func(x, y ir.Field) bool { return x.Name == y.Name && met.same(x.Value, y.Value) })
	}
	return a == b
}
