package analysis

import (
	"slices"

	"irlab/internal/ir"
)

// A Place is an address as a symbolic part plus a number of bytes. Places can be compared with ==:
// a[i] has one Place however many times it is computed, and a[i+1] differs from it only in Offset.
//
// That holds for one value of each variable, so it says nothing about two different trips of a loop
// in which the symbolic part varies.
type Place struct {
	root   *root
	Offset int64
}

// A root is a base, or another root plus a scaled index.
type root struct {
	parent *root
	value  ir.Value
	scale  int64
}

func (p *Pointers) intern(r root) *root {
	if p.roots[r] == nil {
		p.roots[r] = &r
	}
	return p.roots[r]
}

// PlaceOf returns the Place of a pointer.
func (p *Pointers) PlaceOf(v ir.Value) Place {
	var chain []ir.Value
	place, known := p.places[v]
	for !known {
		place = Place{root: p.intern(root{value: v})}
		p.places[v] = place // final for a base, and an end to the cycles that unreachable code may have
		in := ir.AsOperation(v)
		if in != nil && (in.Op == ir.OpPhi || in.Op == ir.OpSelect) {
			break
		}
		links := p.Links(v)
		if links == nil || !links[0].Exact && (in.Op != ir.OpGEP || isScalable(in.Elem)) {
			break
		}
		chain, v = append(chain, v), links[0].From
		place, known = p.places[v]
	}
	for _, each := range slices.Backward(chain) {
		if in := ir.AsOperation(each); in != nil && in.Op == ir.OpGEP {
			if place = p.step(place, in); !p.isModest(place.Offset, each.Type()) {
				place = p.places[each]
			}
		}
		p.places[each] = place
	}
	return place
}

// step returns where a getelementptr leads from the place of its base.
func (p *Pointers) step(from Place, gep *ir.Instr) Place {
	offset, variable := p.layout.GEPOffset(gep)
	from.Offset += offset
	for _, term := range variable {
		index, plus := splitIndex(term.Index)
		from.Offset += plus * term.Scale
		from.root = p.intern(root{from.root, p.class(index, classDepth), term.Scale})
	}
	return from
}

// splitIndex writes an index, which a getelementptr reads as signed, as another plus a constant.
func splitIndex(index ir.Value) (rest ir.Value, plus int64) {
	for range classDepth {
		in, ok := index.(*ir.Instr)
		if ok && in.Op == ir.OpSExt {
			index = in.Operand(0)
			continue
		}
		if !ok || in.Op != ir.OpAdd && in.Op != ir.OpSub || !in.Flags.Has(ir.FlagNSW) {
			break
		}
		n, ok := ir.IntValue(in.Operand(1))
		if !ok {
			break
		}
		if in.Op == ir.OpSub {
			n = -n
		}
		index, plus = in.Operand(0), plus+n
	}
	return index, plus
}

// A shape is an integer constant, or an operation on the classes of its operands.
type shape struct {
	op       ir.Opcode
	flags    ir.Flags
	typ      *ir.Type
	operands [2]ir.Value
	constant int64
}

// classDepth is how far into an index's arithmetic two computations of it are compared.
const classDepth = 8

// class returns one value to stand for all that are computed in the same way as v.
func (p *Pointers) class(v ir.Value, depth int) ir.Value {
	if known := p.classes[v]; known != nil {
		return known
	}
	s := shape{typ: v.Type()}
	if n, ok := ir.IntValue(v); ok {
		s.constant = n
	} else if in, ok := v.(*ir.Instr); ok && depth > 0 && (in.Op.Info().Form == ir.FormBinary || in.Op.Info().Form == ir.FormCast) {
		s.op, s.flags = in.Op, in.Flags
		for i, operand := range in.Operands() {
			s.operands[i] = p.class(operand, depth-1)
		}
	} else {
		return v
	}
	if p.shapes[s] == nil {
		p.shapes[s] = v
	}
	p.classes[v] = p.shapes[s]
	return p.classes[v]
}

// A Stripped pointer is Base plus Offset bytes plus each of Variable.
type Stripped struct {
	Base     ir.Value
	Offset   int64
	Variable []ir.ScaledIndex
}

// Strip follows a pointer back through getelementptrs, casts and aliases, and stops at a phi or a select.
func (p *Pointers) Strip(v ir.Value) Stripped {
	s := Stripped{Base: v}
	for seen := map[ir.Value]bool{}; !seen[s.Base]; {
		seen[s.Base] = true
		in, links := ir.AsOperation(s.Base), p.Links(s.Base)
		if links == nil || in != nil && (in.Op == ir.OpPhi || in.Op == ir.OpSelect || in.CallsIntrinsic("llvm.ptrmask")) {
			break
		}
		if in != nil && in.Op == ir.OpGEP {
			_, variable := p.layout.GEPOffset(in)
			s.Variable = append(variable, s.Variable...)
		}
		s.Base, s.Offset = links[0].From, s.Offset+links[0].Offset
	}
	return s
}
