package analysis

import (
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// This file is type-based alias analysis, as the Language Reference describes it under "tbaa Metadata".
//
// A tag is !{base type, access type, offset}. A struct type is !{name, type, offset, ...}, and a
// scalar type is !{name, parent, 0}, so it reads like a struct whose only member is its parent.

// deepestType bounds every walk, since metadata may have cycles.
const deepestType = 64

// An accessTag says that an access is to a scalar of one type, at an offset in another type.
type accessTag struct {
	base, access *ir.Node
	offset       int64
}

func nodeAt(n *ir.Node, i int) *ir.Node {
	if n == nil || i >= len(n.Fields) {
		return nil
	}
	child, _ := n.Fields[i].Value.(*ir.Node)
	return child
}

func numberAt(n *ir.Node, i int) int64 {
	if i >= len(n.Fields) {
		return 0
	}
	value, _ := n.Fields[i].Value.(ir.MDValue)
	number, _ := ir.IntValue(value.Value)
	return number
}

// decodeTag fails for an absent tag, and for LLVM's experimental format, whose types have no name first.
func decodeTag(n *ir.Node) (tag accessTag, ok bool) {
	base, access := nodeAt(n, 0), nodeAt(n, 1)
	if base == nil || access == nil || nodeAt(access, 0) != nil {
		return tag, false
	}
	return accessTag{base, access, numberAt(n, 2)}, true
}

// sameType compares by contents, as LLVM does: two numbers may name equal nodes.
func sameType(a, b *ir.Node, depth int) bool {
	if a == b || depth == 0 {
		return true
	}
	if a == nil || b == nil || a.Distinct || b.Distinct || len(a.Fields) != len(b.Fields) {
		return false
	}
	for i, field := range a.Fields {
		switch value := field.Value.(type) {
		case *ir.Node:
			if !sameType(value, nodeAt(b, i), depth-1) {
				return false
			}
		case ir.MDValue:
			if numberAt(a, i) != numberAt(b, i) {
				return false
			}
		default:
			if value != b.Fields[i].Value {
				return false
			}
		}
	}
	return true
}

func isType(a, b *ir.Node) bool { return sameType(a, b, 8) }

func rootType(scalar *ir.Node) *ir.Node {
	for range deepestType {
		parent := nodeAt(scalar, 1)
		if parent == nil {
			break
		}
		scalar = parent
	}
	return scalar
}

// reaches walks from the tag's base type down to the scalar that it accesses, and on up through that
// scalar's parents. It reports whether the walk meets the other tag's base type at the other's offset.
func (tag accessTag) reaches(other accessTag) bool {
	t := tag.base
	offset := tag.offset
	for range deepestType {
		if isType(t, other.base) {
			return offset == other.offset || isType(other.base, other.access)
		}
		// The member that holds the offset is the last one that starts at it or before it.
		member := 1
		for i := 3; i+1 < len(t.Fields) && numberAt(t, i+1) <= offset; i += 2 {
			member = i
		}
		offset -= numberAt(t, member+1)
		t = nodeAt(t, member)
		if t == nil {
			return false
		}
	}
	return true
}

// tagsApart reports whether two !tbaa tags, either of which may be nil, promise that accesses do not overlap.
func tagsApart(a, b *ir.Node) bool {
	x, ok := decodeTag(a)
	if !ok || a == b {
		return false
	}
	y, ok := decodeTag(b)
	return ok && isType(rootType(x.access), rootType(y.access)) && !x.reaches(y) && !y.reaches(x)
}

// StrictAliasingCure says how to let a load or store leave a loop, if all that holds it
// there is accesses of other types, and clang was told not to describe types. Otherwise it is empty.
// It is as true of LLVM's licm as of ours.
func (p *Pointers) StrictAliasingCure(l *Loop, access *ir.Instr) words.Text {
	if !access.IsSimpleAccess() || !isFromClang(p.Func.Module()) || l.Defines(access.Address()) && p.varies(l, access.Address()) {
		return words.Text{}
	}
	var blocker *ir.Instr
	for _, b := range l.Blocks() {
		for other := range b.Instrs() {
			if other.Meta.Get("tbaa") != nil {
				return words.Text{}
			}
			if !p.holdsBack(access, other) {
				continue
			}
			if !p.typesWouldPart(access, other) {
				return words.Text{}
			}
			if blocker == nil {
				blocker = other
			}
		}
	}
	if blocker == nil {
		return words.Text{}
	}
	return words.Say("open the C file with -fstrict-aliasing, and TBAA will tell this %s from the %s that the loop accesses",
		access.AccessType(), blocker.AccessType())
}

// varies reports whether an address is more than a constant step from a pointer made before the loop.
func (p *Pointers) varies(l *Loop, address ir.Value) bool {
	for r := p.PlaceOf(address).root; r != nil; r = r.parent {
		if l.Defines(r.value) {
			return true
		}
	}
	return false
}

func isFromClang(m *ir.Module) bool {
	return slices.ContainsFunc(m.NamedNodes("llvm.ident"), func(n *ir.Node) bool { return strings.Contains(n.Text(""), "clang") })
}

// holdsBack reports whether another instruction keeps an access in its loop. Those that go to the
// very same bytes do not, since they leave together with it.
func (p *Pointers) holdsBack(access, other *ir.Instr) bool {
	if other.IsSimpleAccess() && other.AccessType() == access.AccessType() && p.PlaceOf(other.Address()) == p.PlaceOf(access.Address()) {
		return false
	}
	matters := Writes
	if access.Op == ir.OpStore {
		matters = Reads | Writes
	}
	may, _ := p.MayAccess(other, matters, p.LocationOf(access))
	return may
}

// typesWouldPart foresees clang's tags: different scalar types are apart, unless one is char or is
// reached through a union.
func (p *Pointers) typesWouldPart(a, b *ir.Instr) bool {
	if !b.IsSimpleAccess() || a.AccessType() == b.AccessType() || p.PlaceOf(a.Address()).root == p.PlaceOf(b.Address()).root {
		return false
	}
	for _, in := range []*ir.Instr{a, b} {
		t := in.AccessType()
		if t == ir.I8 || t.IsAggregate() || t.IsVector() {
			return false
		}
		if gep := asOp(in.Address(), ir.OpGEP); gep != nil && strings.HasPrefix(gep.Elem.Name, "union.") {
			return false
		}
	}
	return true
}
