package analysis

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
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
	// Walk back to a pointer whose place is known, or to one that has to be a root.
	var chain []ir.Value
	start := v
	for derived, source := range pointer.Chain(v) {
		if _, known := p.places[derived]; known || !p.hasKnownStep(derived) {
			break
		}
		chain = append(chain, derived)
		start = source
	}
	place, known := p.places[start]
	if !known {
		place = Place{root: p.intern(root{value: start})}
		p.places[start] = place
	}
	// Come forward again, adding each step.
	for _, each := range slices.Backward(chain) {
		if gep := ir.AsOperation(each); gep != nil && gep.Op == ir.OpGEP {
			place = p.step(place, gep)
			if !p.isModest(place.Offset, each.Type()) {
				place = Place{root: p.intern(root{value: each})}
			}
		}
		p.places[each] = place
	}
	return place
}

// hasKnownStep reports whether a derived pointer is its source plus a constant and scaled indices.
func (p *Pointers) hasKnownStep(derived ir.Value) bool {
	if gep := ir.AsOperation(derived); gep != nil && gep.Op == ir.OpGEP {
		return !pointer.IsScalable(gep.Elem)
	}
	_, exact := pointer.Step(p.layout, derived)
	return exact
}

// Distance returns how many bytes after from a place is, if that is a constant.
func (to Place) Distance(from Place) (bytes int64, ok bool) {
	return to.Offset - from.Offset, to.root == from.root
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
		index = in.Operand(0)
		plus = plus + n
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
		s.op = in.Op
		s.flags = in.Flags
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
