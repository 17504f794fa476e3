package link

import (
	"slices"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/modflag"
)

// This file merges module flags, as the Language Reference says under "Module Flags Metadata".

const flagList = "llvm.module.flags"

// A flag holds values of the inputs, which are mapped once all are merged.
type flag struct {
	behaviour modflag.Behaviour
	name      string
	value     ir.Metadata
	from      string // the input that had it first
	count     int    // how many inputs have it
}

// upgraded has the flags whose behaviour LLVM has changed, and sets anew as it reads an older module.
var upgraded = map[string]modflag.Behaviour{
	"PIC Level": modflag.Min, "PIE Level": modflag.Max, "branch-target-enforcement": modflag.Min,
	"sign-return-address": modflag.Min, "sign-return-address-all": modflag.Min, "sign-return-address-with-bkey": modflag.Min,
}

func (l *linker) mergeFlags() ([]*ir.Node, error) {
	var flags []*flag
	byName := map[string]*flag{}
	withFlags := 0
	for _, in := range l.inputs {
		nodes := in.Module.NamedNodes(flagList)
		withFlags += min(len(nodes), 1)
		for _, n := range nodes {
			next := &flag{from: in.Name, count: 1}
			next.behaviour, next.name, next.value = modflag.Parse(n)
			if next.behaviour == 0 {
				return nil, diag.Errorf(diag.Pos{}, "%s has a malformed module flag: %s", in.Name, asm.Node(n))
			}
			if upgraded[next.name] != 0 && (next.behaviour == modflag.Error || next.behaviour == modflag.Max) {
				next.behaviour = upgraded[next.name]
			}
			earlier := byName[next.name]
			switch {
			case next.behaviour == modflag.Require:
				flags = append(flags, next)
			case earlier == nil:
				byName[next.name] = next
				flags = append(flags, next)
			default:
				err := earlier.merge(next)
				if err != nil {
					return nil, err
				}
			}
		}
	}
	var nodes []*ir.Node
	for _, f := range flags {
		// A module that has other flags but not this one counts as giving 0.
		value, isNumber := f.value.(ir.MDValue)
		if f.behaviour == modflag.Min && f.count < withFlags && isNumber {
			f.value = ir.MDValue{Value: ir.Zero(value.Value.Type())}
		}
		behaviour := ir.MDValue{Value: ir.NewInt(ir.I32, int64(f.behaviour))}
		n := l.node(&ir.Node{Fields: []ir.Field{{Value: behaviour}, {Value: ir.MDString(f.name)}, {Value: f.value}}})
		if !slices.Contains(nodes, n) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// merge takes in the flag of the same name from a later module.
func (f *flag) merge(later *flag) error {
	f.count++
	refuse := func(what string) error {
		return diag.Errorf(diag.Pos{}, "the module flag %q has one %s in %s and another in %s", f.name, what, f.from, later.from).
			WithHint("compile both with the same options")
	}
	isExtreme := func(b modflag.Behaviour) bool { return b == modflag.Min || b == modflag.Max }
	switch {
	case f.behaviour == later.behaviour:
	case f.behaviour == modflag.Override:
		return nil
	case later.behaviour == modflag.Override:
		f.behaviour, f.value = later.behaviour, later.value
		return nil
	case f.behaviour == modflag.Warning && isExtreme(later.behaviour):
		f.behaviour = later.behaviour
	case later.behaviour != modflag.Warning || !isExtreme(f.behaviour):
		return refuse("behaviour")
	}
	switch f.behaviour {
	case modflag.Error, modflag.Override:
		if !modflag.SameValue(f.value, later.value) {
			return refuse("value")
		}
	case modflag.Min, modflag.Max:
		if (numberIn(later.value) > numberIn(f.value)) == (f.behaviour == modflag.Max) {
			f.value = later.value
		}
	case modflag.Append, modflag.AppendUnique:
		f.value = joinLists(f.value, later.value, f.behaviour == modflag.AppendUnique)
	}
	return nil
}

func numberIn(m ir.Metadata) uint64 {
	value, _ := m.(ir.MDValue)
	n, _ := ir.IntValue(value.Value)
	return uint64(n)
}

func joinLists(a, b ir.Metadata, unique bool) *ir.Node {
	joined := &ir.Node{}
	for _, m := range []ir.Metadata{a, b} {
		list, ok := m.(*ir.Node)
		if !ok {
			continue
		}
		for _, member := range list.Fields {
			isRepeat := func(earlier ir.Field) bool { return modflag.SameValue(earlier.Value, member.Value) }
			if !unique || !slices.ContainsFunc(joined.Fields, isRepeat) {
				joined.Fields = append(joined.Fields, member)
			}
		}
	}
	return joined
}
