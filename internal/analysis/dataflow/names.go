package dataflow

import (
	"strconv"
	"strings"
	"sync"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A numbering gives each of some values its number in a Set.
type numbering struct {
	values []ir.Value
	index  map[ir.Value]int
}

func newNumbering() *numbering { return &numbering{index: map[ir.Value]int{}} }

func (n *numbering) add(v ir.Value) {
	n.index[v] = len(n.values)
	n.values = append(n.values, v)
}

func (n *numbering) member(v ir.Value) (i int, ok bool) {
	i, ok = n.index[v]
	return i, ok
}

// setOf returns the set of those of some values that have a number.
func (n *numbering) setOf(values ...ir.Value) Set {
	var members []int
	for _, v := range values {
		if i, ok := n.index[v]; ok {
			members = append(members, i)
		}
	}
	return SetOf(members...)
}

// names is for GenKill.Names.
func (n *numbering) names() func() []string {
	return sync.OnceValue(func() (names []string) {
		var namer Namer
		for _, v := range n.values {
			names = append(names, namer.Name(v))
		}
		return names
	})
}

// A Namer spells the members of facts. It remembers the places of instructions, so it is good until the next edit.
type Namer struct{ places map[*ir.Instr]int }

// Name returns a value as an operand is written. An instruction with no result is named by its
// place, as commands take it: "store %i at loop:3".
func (n *Namer) Name(v ir.Value) string {
	in, ok := v.(*ir.Instr)
	if !ok || in.Type() != ir.Void {
		return asm.Operand(v)
	}
	what := in.Op.String()
	if in.Address() != nil {
		what += " " + asm.Operand(in.Address())
	} else if in.Callee() != nil {
		what += " " + ir.Ref(in.Callee())
	}
	return what + " at " + ir.Ref(in.Block())[1:] + ":" + strconv.Itoa(n.place(in))
}

func (n *Namer) place(in *ir.Instr) int {
	if n.places == nil {
		n.places = map[*ir.Instr]int{}
	}
	if n.places[in] == 0 {
		place := 0
		for each := range in.Block().Instrs() {
			if each.Op != ir.OpDebug {
				place++
				n.places[each] = place
			}
		}
	}
	return n.places[in]
}

// Name is [Namer.Name] for a single value.
func Name(v ir.Value) string { return new(Namer).Name(v) }

// List joins the members of a fact. An expression has commas of its own, so those are parted by bars.
func List(members []string) string {
	if len(members) == 0 {
		return "none"
	}
	for _, member := range members {
		if strings.Contains(member, ", ") {
			return strings.Join(members, " | ")
		}
	}
	return strings.Join(members, ", ")
}
