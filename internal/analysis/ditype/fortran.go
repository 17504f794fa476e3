package ditype

import (
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// Flang keeps an ALLOCATABLE or POINTER in a descriptor, which extends the CFI_cdesc_t of
// ISO_Fortran_binding.h. These are its offsets on 64-bit targets.
const (
	elementLengthAt = 8
	versionAt       = 16
	rankAt          = 20
	typeCodeAt      = 21
	attributeAt     = 22
	dimensionsAt    = 24 // for each: lower bound, extent, stride; then the address of a derived type's table
	dimensionSize   = 24

	firstVersion     = 20180515
	pointerAttribute = 1
	highestRank      = 15
)

// A descriptor is what is known of one before an instruction or, with none, from its initialiser.
type descriptor struct {
	*walk
	cell   analysis.Cell
	before *ir.Instr
}

func (d descriptor) field(offset, size int64) ir.Value {
	if d.before == nil {
		return nil
	}
	return d.valueAt(d.cell.Plus(offset), size, d.before)
}

// fixedField is like field, for one that allocation leaves as a global's initialiser has it.
func (d descriptor) fixedField(offset, size int64) ir.Value {
	v := d.field(offset, size)
	if g, ok := d.cell.Base.(*ir.Global); ok && v == nil && g.Init != nil {
		return d.memberAt(g.Init, d.cell.Offset+offset, size)
	}
	return v
}

func (d descriptor) number(offset, size int64) (int64, bool) {
	v := d.fixedField(offset, size)
	if v == nil {
		return 0, false
	}
	s := d.sum(v, d.before.Func())
	return s.constant, len(s.terms) == 0
}

func (d descriptor) isValid() bool {
	version, ok := d.number(versionAt, 4)
	rank, hasRank := d.number(rankAt, 1)
	return ok && version >= firstVersion && hasRank && rank >= 0 && rank <= highestRank
}

// element returns the type that the descriptor itself names, or nil.
func (d descriptor) element() *Type {
	if !d.isValid() {
		return nil
	}
	rank, _ := d.number(rankAt, 1)
	code, _ := d.number(typeCodeAt, 1)
	length, _ := d.number(elementLengthAt, 8)
	// The codes are the CFI_type_ constants of flang's ISO_Fortran_binding.h.
	switch size := uint64(max(length, 0)); {
	case code >= 7 && code <= 11:
		return intrinsicType("integer", size)
	case code >= 12 && code <= 15, code == 39:
		return intrinsicType("logical", size)
	case code >= 25 && code <= 31:
		return intrinsicType("real", size)
	case code >= 32 && code <= 38:
		return intrinsicType("complex", size)
	case code == 40:
		return intrinsicType("character", size)
	case code == 42:
		return d.derivedType(d.fixedField(dimensionsAt+rank*dimensionSize, 8))
	}
	return nil
}

func intrinsicType(name string, size uint64) *Type {
	if name == "character" {
		return &Type{Kind: String, Language: Fortran, Size: size}
	}
	encoding := map[string]Encoding{"integer": Signed, "logical": Bool, "real": Float, "complex": Complex}[name]
	return &Type{Kind: Basic, Language: Fortran, Name: name, Size: size, Encoding: encoding}
}

// valueAt returns the scalar of a size that a cell certainly holds before an instruction, or nil.
func (w *walk) valueAt(cell analysis.Cell, size int64, before *ir.Instr) ir.Value {
	if !w.enter() {
		return nil
	}
	defer w.leave()
	memory := w.memory(before.Func())
	writers, complete := memory.Writers(cell, before)
	if g, ok := cell.Base.(*ir.Global); ok && g.Init != nil && g.Constant {
		return w.memberAt(g.Init, cell.Offset, size)
	}
	if len(writers) != 1 || !complete {
		return nil
	}
	writer, within := writers[0].Instr, cell.Offset-writers[0].Offset
	if _, from := analysis.CopyOf(writer); from != nil {
		return w.valueAt(memory.CellOf(from).Plus(within), size, writer)
	} else if writer.Op != ir.OpStore {
		return nil
	}
	return w.memberAt(writer.Operand(0), within, size)
}

// memberAt returns the scalar of a size at an offset in a value, or nil if there is none to be found.
func (w *walk) memberAt(v ir.Value, offset, size int64) ir.Value {
	for ; v != nil && offset >= 0 && w.budget > 0; w.budget-- {
		t := v.Type()
		if t.Count() == 0 {
			if offset == 0 && int64(w.layout.Size(t)) == size {
				return v
			}
			if n, ok := ir.IntValue(v); ok && offset+size <= int64(w.layout.Size(t)) && offset < 8 && !w.layout.BigEndian {
				return ir.NewInt(ir.Int(int(size)*8), n>>(8*offset))
			}
			return nil
		}
		switch in, _ := v.(*ir.Instr); {
		case in == nil:
			v, offset = w.constantMember(v, offset)
		case in.Op == ir.OpLoad:
			return w.valueAt(w.memory(in.Func()).CellOf(in.Address()).Plus(offset), size, in)
		case in.Op != ir.OpInsertValue:
			return nil
		default:
			v = in.Operand(0)
			if at, length := analysis.MemberOffset(w.layout, in); at <= offset && offset < at+length {
				v, offset = in.Operand(1), offset-at
			}
		}
	}
	return nil
}

// constantMember returns the member of a constant that holds an offset, and the offset in it.
func (w *walk) constantMember(v ir.Value, offset int64) (ir.Value, int64) {
	c, ok := v.(*ir.Const)
	if !ok {
		return nil, 0
	}
	if c.Typ.Kind == ir.StructKind {
		offsets := w.layout.Struct(c.Typ).Offsets
		after, _ := slices.BinarySearch(offsets, uint64(offset)+1)
		return c.Member(uint64(after - 1)), offset - int64(offsets[after-1])
	}
	each := max(int64(w.layout.Size(c.Typ.Elem)), 1)
	return c.Member(uint64(offset / each)), offset % each
}

// bounds are those of one dimension.
type bounds struct{ lower, extent sum }

// readDescriptor gives a Fortran allocation its bounds, and the type that it has at run time.
func (a *Analysis) readDescriptor(al *Allocation, p *pursuit) {
	if len(p.landings) == 0 {
		return
	}
	first := p.landings[0]
	d := descriptor{a.newWalk(), first.cell, first.by}
	var element *Type
	var dims []bounds
	if first.by == p.call {
		element, dims = d.fromRuntimeCalls()
	} else {
		// Optimised code stores the fields one by one, so look from the far side of them.
		for d.before = d.before.Next(); d.before != nil && !d.before.IsTerminator() && !d.before.IsCall(); {
			d.before = d.before.Next()
		}
		if d.before == nil || !d.isValid() {
			return
		}
		element, dims = d.element(), d.dimensions()
	}
	a.applyDescriptor(al, d, element, dims)
}

func (d descriptor) dimensions() []bounds {
	rank, _ := d.number(rankAt, 1)
	dims := make([]bounds, min(max(rank, 0), highestRank))
	for i := range dims {
		at := dimensionsAt + int64(i)*dimensionSize
		dims[i] = bounds{d.bound(d.field(at, 8)), d.bound(d.field(at+8, 8))}
	}
	return dims
}

func (d descriptor) bound(v ir.Value) sum {
	if v == nil {
		return unknown(factor{text: "?", obscure: true})
	}
	return d.sum(v, d.before.Func())
}

// fromRuntimeCalls reads the calls that prepare a descriptor for the runtime's allocator. They come
// just before it, in its block.
func (d descriptor) fromRuntimeCalls() (element *Type, dims []bounds) {
	memory := d.memory(d.before.Func())
	var calls []*ir.Instr
	for in, n := d.before.Prev(), 0; in != nil && n < walkBudget; in, n = in.Prev(), n+1 {
		name := calleeName(in)
		if !strings.HasPrefix(name, "_FortranA") || len(in.Args()) < 2 || memory.CellOf(in.Args()[0]) != d.cell {
			continue
		}
		if strings.HasSuffix(name, "eallocate") || d.allocatorOf(in) != nil {
			break
		}
		calls = append(calls, in)
	}
	element = d.element()
	for _, call := range slices.Backward(calls) {
		switch name, args := calleeName(call), call.Args(); {
		case strings.HasSuffix(name, "SetBounds") && len(args) == 4:
			if i, ok := ir.IntValue(args[1]); ok && i >= 0 && i < highestRank {
				for int64(len(dims)) <= i {
					dims = append(dims, bounds{d.bound(nil), d.bound(nil)})
				}
				lower := d.bound(args[2])
				dims[i] = bounds{lower, d.bound(args[3]).plus(lower.times(constant(-1))).plus(constant(1))}
			}
		case strings.Contains(name, "Derived"):
			element = d.derivedType(args[1])
		case strings.Contains(name, "Character"):
			length, _ := ir.IntValue(args[1])
			element = intrinsicType("character", uint64(max(length, 0)))
		case strings.HasSuffix(name, "ApplyMold"):
			mold := descriptor{d.walk, memory.CellOf(args[1]), call}
			element, dims = mold.element(), mold.dimensions()
		}
	}
	return element, dims
}

func (a *Analysis) applyDescriptor(al *Allocation, d descriptor, element *Type, dims []bounds) {
	declared := al.Element()
	switch {
	case element == nil || element.Kind != String && Same(element, declared):
		element = declared
		if declared != nil && a.mayStandIn(declared) && !d.isValid() {
			al.notef("flang before version 20 describes a derived type as integer, and this descriptor is filled in elsewhere")
		}
	case declared != nil && declared.Kind == Basic && element.Kind == Basic:
		element = declared
	case len(al.Candidates) == 0:
		al.Candidates = []Candidate{{}}
		fallthrough
	case len(al.Candidates) == 1:
		c := &al.Candidates[0]
		c.Steps = append(c.Steps, Step{al.Value, words.Say("the descriptor says that the elements are `%s`", element)})
	}
	if element == nil {
		return
	}
	t := &Type{Kind: Array, Language: Fortran, Elem: element, Descriptor: "allocatable"}
	count := constant(1)
	if attribute, _ := d.number(attributeAt, 1); attribute == pointerAttribute || strings.HasPrefix(al.Allocator, "_FortranAPointer") {
		t.Descriptor = "pointer"
	}
	var shape []string
	for _, b := range dims {
		dim := Dim{Count: AtRunTime, Lower: b.lower.constant, Variable: len(b.lower.terms) > 0}
		if len(b.extent.terms) == 0 {
			b.extent.constant = max(b.extent.constant, 0)
			dim.Count = b.extent.constant
		}
		t.Dims, count = append(t.Dims, dim), count.times(b.extent)
		al.extents = append(al.extents, a.assumedExtent(al, b.extent))
		shape = append(shape, b.lower.amount().Text+":"+b.lower.plus(b.extent).plus(constant(-1)).amount().Text)
	}
	al.Bounds = shape
	if len(dims) == 0 {
		if al.Type != nil && al.Type.Kind == Array {
			t.Dims, count = al.Type.Dims, unknown(factor{text: "?", obscure: true})
		} else {
			t = a.PointerTo(element)
		}
	}
	al.Type = t
	if !strings.Contains(count.amount().Text, "?") {
		al.Count = count.amount()
		if element.Size != 0 {
			al.Bytes = count.times(constant(int64(element.Size))).amount()
		}
	}
	if len(al.Candidates) == 1 {
		al.Candidates[0].Type = t
	}
}

// assumedExtent returns an extent for llvm-dimeta's schema, which takes a global that the module
// never assigns at its initial value. It is 0 if that does not make the extent a constant.
func (a *Analysis) assumedExtent(al *Allocation, extent sum) uint64 {
	n := extent.constant
	for _, t := range extent.terms {
		for _, f := range t.factors {
			load, _ := f.value.(*ir.Instr)
			if load == nil || load.Op != ir.OpLoad {
				return 0
			}
			g, _ := load.Address().(*ir.Global)
			if g == nil || g.Init == nil || a.isWritten(g) {
				return 0
			}
			initial, _ := ir.IntValue(g.Init)
			t.scale *= initial
			if initial != 0 {
				al.notef("%s starts as %d, and nothing in this module changes it", f.text, initial)
			}
		}
		n += t.scale
	}
	return uint64(max(n, 0))
}

// isWritten reports whether any instruction does more with a global than load it.
func (a *Analysis) isWritten(g *ir.Global) bool {
	if a.written == nil {
		a.written = map[*ir.Global]bool{}
		for f := range a.module.Definitions() {
			for in := range f.Instrs() {
				for _, operand := range in.Operands() {
					if used, ok := operand.(*ir.Global); ok && in.Op != ir.OpLoad && in.Op != ir.OpDebug {
						a.written[used] = true
					}
				}
			}
		}
	}
	return a.written[g]
}
