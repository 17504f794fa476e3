package ditype

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem/library"
)

// deepestWrapper is how many wrappers around one another are seen through.
const deepestWrapper = 16

// allocatorOf returns the allocator that an instruction calls, or nil.
func (a *Analysis) allocatorOf(in *ir.Instr) *Allocator {
	if !in.IsCall() {
		return nil
	}
	f := calleeOf(in)
	if f == nil && in.Type().IsPtr() {
		f = a.initialCallee(in)
	}
	if f == nil {
		return nil
	}
	allocator := a.allocatorFor(f)
	if allocator == nil && IsTypeNode(in.Meta.Get("heapallocsite")) { // a class's own operator new
		allocator = &Allocator{f.Name(), Returned, []int{0}}
	}
	if allocator != nil && allocator.Out == Returned && in.Type() == ir.Void {
		return nil
	}
	return allocator
}

// initialCallee returns the function that a call's pointer holds, if it is read from a variable that
// is assigned once, or from a global with an initialiser, as a library's table of hooks is.
func (a *Analysis) initialCallee(call *ir.Instr) *ir.Func {
	memory := a.memory(call.Func())
	callee := memory.CellOf(call.Operand(0)).Base
	if load, ok := callee.(*ir.Instr); ok && load.Op == ir.OpLoad {
		cell := memory.CellOf(load.Address())
		if g, ok := cell.Base.(*ir.Global); ok && g.Init != nil {
			callee = a.newWalk().memberAt(g.Init, cell.Offset, int64(a.pointerSize))
		}
	}
	f, _ := callee.(*ir.Func)
	return f
}

// Inferred returns the module's functions that are allocators without being known or registered.
func (a *Analysis) Inferred() []Allocator {
	var list []Allocator
	for f := range a.module.Funcs() {
		if allocator := a.allocatorFor(f); allocator != nil && a.allocators[f.Name()] == nil {
			list = append(list, *allocator)
		}
	}
	return list
}

// allocatorFor returns f as an allocator, or nil if it is none.
func (a *Analysis) allocatorFor(f *ir.Func) *Allocator {
	if allocator := a.allocators[f.Name()]; allocator != nil {
		return allocator
	}
	allocator, known := a.inferred[f]
	if known || a.inferring >= deepestWrapper {
		return allocator
	}
	a.inferred[f] = nil
	a.inferring++
	allocator = declaredAllocator(f)
	if allocator == nil && !f.IsDeclaration() {
		allocator = a.asWrapper(f)
	}
	a.inferring--
	a.inferred[f] = allocator
	return allocator
}

// declaredAllocator reads the attribute that C's alloc_size becomes.
func declaredAllocator(f *ir.Func) *Allocator {
	attr, ok := f.Attrs.Fn.Find("allocsize")
	if !ok || !f.Result().IsPtr() {
		return nil
	}
	allocator := &Allocator{Name: f.Name(), Out: Returned}
	for word := range strings.SplitSeq(attr.Arg, ",") {
		if i, err := strconv.Atoi(strings.TrimSpace(word)); err == nil && i >= 0 {
			allocator.Size = append(allocator.Size, i)
		}
	}
	return allocator
}

func isVoidPointer(t *Type) bool {
	return t != nil && t.Pointee() != nil && t.Pointee().Underlying().Kind == Void
}

// asWrapper recognises a function that hands on fresh blocks, or null, and nothing else: as its
// result of type void *, or through a parameter of type void **.
func (a *Analysis) asWrapper(f *ir.Func) *Allocator {
	signature := a.signatureOf(f)
	if signature == nil {
		return nil
	}
	if isVoidPointer(signature.Elem) && f.Result().IsPtr() {
		s := a.newSources(f)
		for _, b := range f.Blocks() {
			if ret := b.Terminator(); ret != nil && ret.Op == ir.OpRet && len(ret.Operands()) == 1 {
				s.add(ret.Operand(0), 0)
			}
		}
		return s.allocator(Returned)
	}
	if !slices.ContainsFunc(signature.Params, func(t *Type) bool { return isVoidPointer(t.Pointee()) }) {
		return nil
	}
	for i, param := range f.Params() {
		s := a.newSources(f)
		if t := s.parameterType(signature, f.Sig, f.Attrs.Param(0), i); t != nil && isVoidPointer(t.Pointee()) {
			s.addPutIn(analysis.Cell{Base: param}, 0)
			for _, move := range s.Moves(param) {
				if move.Writes {
					s.addWriter(move, 0)
				}
			}
			if allocator := s.allocator(i); allocator != nil {
				return allocator
			}
		}
	}
	return nil
}

// sources gathers the calls that the pointers which leave a function come from.
type sources struct {
	*walk
	*analysis.Memory
	calls   []*ir.Instr
	headers []int64 // how far into each call's block the pointer is
	visited map[ir.Value]bool
	other   bool // some pointer comes from elsewhere
}

func (a *Analysis) newSources(f *ir.Func) *sources {
	s := &sources{walk: a.newWalk(), Memory: a.memory(f), visited: map[ir.Value]bool{}}
	s.lenient = true
	return s
}

func (s *sources) add(v ir.Value, header int64) {
	if s.visited[v] || s.other {
		return
	}
	s.visited[v] = true
	if !s.enter() {
		s.other = true
		return
	}
	defer s.leave()
	in, _ := v.(*ir.Instr)
	switch links := s.Links(v); {
	case links != nil:
		for _, link := range links {
			s.other = s.other || !link.Exact
			s.add(link.From, header+link.Offset)
		}
	case in == nil:
		_, isConstant := v.(*ir.Const)
		s.other = !isConstant
	case in.Op == ir.OpLoad:
		cell := s.CellOf(in.Address())
		if slot, ok := cell.Base.(*ir.Instr); !ok || slot.Op != ir.OpAlloca {
			s.other = true
			return
		}
		s.addPutIn(cell, header)
		writers, _ := s.Writers(cell, in)
		for _, writer := range writers {
			s.addWriter(writer, header)
		}
	case s.allocatorOf(in) != nil && s.allocatorOf(in).Out == Returned:
		s.calls, s.headers = append(s.calls, in), append(s.headers, header)
	default:
		s.other = true
	}
}

func (s *sources) addWriter(writer analysis.Move, header int64) {
	if writer.Instr.Op == ir.OpStore {
		s.add(writer.Instr.Operand(0), header)
	} else {
		s.other = true
	}
}

// addPutIn adds the allocators that are told to store their block in a cell.
func (s *sources) addPutIn(cell analysis.Cell, header int64) {
	for in := range s.Func.Instrs() {
		allocator := s.allocatorOf(in)
		if allocator != nil && allocator.Out != Returned && allocator.Out < len(in.Args()) && s.CellOf(in.Args()[allocator.Out]) == cell {
			s.calls, s.headers = append(s.calls, in), append(s.headers, header)
		}
	}
}

// allocator returns the function as an allocator, if that is what its sources make it. One that
// gives its blocks a type of its own is a constructor, and its callers allocate nothing more.
func (s *sources) allocator(out int) *Allocator {
	if s.other || len(s.calls) == 0 {
		return nil
	}
	allocator := &Allocator{Name: s.Func.Name(), Out: out}
	for i, call := range s.calls {
		inner := s.allocatorOf(call)
		size := s.sizeParameters(call, inner, s.headers[i])
		if size == nil && slices.ContainsFunc(s.newWalk().follow(call, inner).evidence, func(e evidence) bool {
			return e.weight == received && (s.headers[i] == 0 || !isByte(e.target()))
		}) {
			return nil
		}
		if i == 0 {
			allocator.Size = size
		} else if n, ok := s.sizeOf(call, inner); !slices.Equal(size, allocator.Size) && (!ok || n.amount() != exactly(1)) {
			allocator.Size = nil
		}
	}
	return allocator
}

// sizeParameters returns the parameters whose product is what a call asks for besides a header, or nil.
func (s *sources) sizeParameters(call *ir.Instr, inner *Allocator, header int64) []int {
	size, ok := s.sizeOf(call, inner)
	if !ok || size.constant != header || len(size.terms) != 1 || size.terms[0].scale != 1 {
		return nil
	}
	var indices []int
	for _, f := range size.terms[0].factors {
		param, ok := f.value.(*ir.Param)
		if !ok {
			return nil
		}
		indices = append(indices, param.Index())
	}
	slices.Sort(indices)
	return indices
}

// isRawMemoryFunction reports whether a function takes memory of any type.
func isRawMemoryFunction(name string) bool {
	return strings.HasPrefix(name, "llvm.") || library.Named(name).Has(library.Untyped)
}

// Allocates reports whether a call's result is a new heap block.
func (a *Analysis) Allocates(call *ir.Instr) bool {
	allocator := a.allocatorOf(call)
	return allocator != nil && allocator.Out == Returned
}
