package passing

import (
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
)

// The limits of one search. Past them, the verdict is Either.
const (
	searchBudget = 1000 // values
	deepestCall  = 8
)

// A frame is a function together with the calls that led to it from the one being asked about.
type frame struct {
	fn    *ir.Func
	call  *ir.Instr // nil at the top
	outer *frame
	depth int
}

func (a *Analysis) intern(f frame) *frame {
	if a.frames[f] == nil {
		a.frames[f] = &f
	}
	return a.frames[f]
}

func (a *Analysis) top(f *ir.Func) *frame { return a.intern(frame{fn: f}) }

// enter returns the frame for a call of f, or nil if f's body cannot be relied on or lies too deep.
func (a *Analysis) enter(f *ir.Func, call *ir.Instr, from *frame) *frame {
	if f.IsDeclaration() || f.IsInterposable() || len(call.Args()) < len(f.Params()) || from.depth >= deepestCall {
		return nil
	}
	return a.intern(frame{f, call, from, from.depth + 1})
}

func (f *frame) isInside(fn *ir.Func) bool {
	for ; f.outer != nil; f = f.outer {
		if f.fn == fn {
			return true
		}
	}
	return false
}

// outermost returns the instruction of the top frame that in, an instruction of f, is run by.
func (f *frame) outermost(in *ir.Instr) *ir.Instr {
	for ; f.outer != nil; f = f.outer {
		in = f.call
	}
	return in
}

type rootKind uint8

const (
	nowhere   rootKind = iota // null, undef or poison
	object                    // a global, the heap, or what a parameter or a loaded pointer points to
	stackSlot                 // an alloca of the top frame
	deadSlot                  // an alloca of a function that was called
	unseen                    // there is no telling
)

// A root is where a trace ends.
type root struct {
	kind   rootKind
	value  ir.Value
	frame  *frame
	inside ir.Value // the last getelementptr on the way, if there is one
	why    words.Text
}

// A spot is a scalar: a value in a frame or, in an aggregate, the bytes at an offset.
type spot struct {
	value ir.Value
	at    int64
	frame *frame
}

// A tracer goes from a pointer back to its roots.
type tracer struct {
	*Analysis
	seen   map[spot]bool
	budget *int
	roots  []root
	chain  []Step
}

func (a *Analysis) trace(v ir.Value, f *frame) *tracer {
	budget := searchBudget
	return a.traceWithin(v, f, &budget)
}

func (a *Analysis) traceWithin(v ir.Value, f *frame, budget *int) *tracer {
	t := &tracer{Analysis: a, seen: map[spot]bool{}, budget: budget}
	t.visit(spot{v, 0, f}, nil)
	return t
}

// callees returns the functions that a call may go to, and whether those are all.
func (a *Analysis) callees(call *ir.Instr, f *frame, budget *int) (funcs []*ir.Func, complete bool) {
	if callee := call.Callee(); callee != nil {
		return []*ir.Func{callee}, true
	}
	complete = true
	for _, r := range a.traceWithin(call.Operand(0), f, budget).roots {
		if fn, ok := r.value.(*ir.Func); ok && r.inside == nil {
			funcs = append(funcs, fn)
		} else if r.kind != nowhere {
			complete = false
		}
	}
	return funcs, complete
}

func (t *tracer) step(at ir.Value, format string, args ...any) {
	if n := len(t.chain); n == 0 || t.chain[n-1].At != at {
		t.chain = append(t.chain, Step{at, words.Say(format, args...)})
	}
}

func (t *tracer) end(kind rootKind, s spot, inside ir.Value, format string, args ...any) {
	t.roots = append(t.roots, root{kind, s.value, s.frame, inside, words.Say(format, args...)})
}

func (t *tracer) visit(s spot, inside ir.Value) {
	if t.seen[s] {
		return
	}
	t.seen[s] = true
	*t.budget--
	if *t.budget < 0 {
		t.end(unseen, s, nil, "something more than %d steps away", searchBudget)
		return
	}
	if links := t.memory(s.frame.fn).Links(s.value); links != nil {
		t.followLinks(s, links, inside)
		return
	}
	switch v := s.value.(type) {
	case *ir.Global, *ir.Func:
		t.step(v, "a global")
		t.end(object, s, inside, "the global %s", v)
	case *ir.Param:
		t.parameter(s, v, inside)
	case *ir.Instr:
		t.instruction(s, v, inside)
	case *ir.Const:
		t.constant(s, v, inside)
	default:
		t.end(unseen, s, nil, "a value that is not defined yet")
	}
}

func (t *tracer) followLinks(s spot, links []pointer.Link, inside ir.Value) {
	switch in := ir.AsOperation(s.value); {
	case len(links) > 1:
		t.step(s.value, "one of %d pointers, depending on the path", len(links))
	case in != nil && in.Op == ir.OpGEP:
		t.step(s.value, "the address of a field or element")
		if inside == nil {
			inside = s.value
		}
	default:
		t.step(s.value, "the same address")
	}
	for _, link := range links {
		t.visit(spot{link.From, 0, s.frame}, inside)
	}
}

func (t *tracer) parameter(s spot, p *ir.Param, inside ir.Value) {
	if s.frame.call != nil && !p.Attrs().Has("byval") {
		t.step(p, "argument %d of the call of %s", p.Index(), s.frame.fn)
		t.visit(spot{s.frame.call.Args()[p.Index()], s.at, s.frame.outer}, inside)
		return
	}
	t.step(p, "a parameter, of which %s makes no copy", s.frame.fn)
	t.end(object, s, inside, "what the parameter %s points to", func() words.Text { return t.describe(p) })
}

func (t *tracer) constant(s spot, c *ir.Const, inside ir.Value) {
	switch {
	case c.Kind == ir.ConstAggregate && c.Typ.Kind == ir.StructKind && len(c.Elems) > 0:
		offsets := t.layout.Struct(c.Typ).Offsets
		after, _ := slices.BinarySearch(offsets, uint64(s.at)+1)
		t.visit(spot{c.Elems[after-1], s.at - int64(offsets[after-1]), s.frame}, inside)
	case c.IsZero() || c.Kind == ir.ConstUndef || c.Kind == ir.ConstPoison:
		t.end(nowhere, s, inside, "null")
	default:
		t.end(object, s, inside, "what is at the constant address %s", c)
	}
}

func (t *tracer) instruction(s spot, in *ir.Instr, inside ir.Value) {
	operand := func(i int, at int64) { t.visit(spot{in.Operand(i), at, s.frame}, inside) }
	switch in.Op {
	case ir.OpAlloca:
		kind := stackSlot
		t.step(in, "a stack slot")
		if s.frame.call != nil {
			kind = deadSlot
		}
		t.end(kind, s, inside, "the slot %s", in)
	case ir.OpLoad:
		t.step(in, "reads the pointer from memory")
		t.read(s, in, in.Address(), s.at, inside)
	case ir.OpCall, ir.OpInvoke:
		t.result(s, in, inside)
	case ir.OpExtractValue:
		t.step(in, "takes the pointer out of an aggregate")
		offset, _ := analysis.MemberOffset(t.layout, in)
		operand(0, s.at+offset)
	case ir.OpInsertValue:
		if offset, size := analysis.MemberOffset(t.layout, in); offset <= s.at && s.at < offset+size {
			t.step(in, "puts the pointer in an aggregate")
			operand(1, s.at-offset)
		} else {
			operand(0, s.at)
		}
	case ir.OpIntToPtr, ir.OpPtrToInt, ir.OpFreeze:
		t.step(in, "the same address")
		operand(0, s.at)
	case ir.OpSelect:
		operand(1, s.at)
		operand(2, s.at)
	case ir.OpPhi:
		for i := range in.NumIncoming() {
			operand(2*i, s.at)
		}
	default:
		if in.Op.Info().Form == ir.FormBinary && ir.IsConstant(in.Operand(1)) {
			t.step(in, "moves the address")
			operand(0, s.at)
			return
		}
		t.step(in, "computes the address")
		t.end(unseen, s, nil, "an address that %s computes", in)
	}
}

// read follows a pointer that reader takes from memory. In a variable, that leads to whatever was
// stored there. Any other memory holds a pointer that was not made for this call.
func (t *tracer) read(s spot, reader *ir.Instr, address ir.Value, at int64, inside ir.Value) {
	memory := t.memory(s.frame.fn)
	cell := memory.CellOf(address).Plus(at)
	var writers []analysis.Move
	variable, _ := cell.Base.(*ir.Instr)
	if variable != nil && variable.Op == ir.OpAlloca {
		writers, _ = memory.Writers(cell, reader)
	}
	for _, w := range writers {
		if _, from := analysis.CopyOf(w.Instr); from != nil && !t.seen[spot{w.Instr, cell.Offset, s.frame}] {
			t.seen[spot{w.Instr, cell.Offset, s.frame}] = true
			t.step(w.Instr, "copied it there")
			t.read(s, w.Instr, from, cell.Offset-w.Offset, inside)
		} else if w.Instr.Op == ir.OpStore {
			t.step(w.Instr, "put it there")
			t.visit(spot{w.Instr.Operand(0), cell.Offset - w.Offset, s.frame}, inside)
		}
	}
	if len(writers) == 0 || memory.Escape(variable) != nil {
		t.end(object, s, inside, "what %s points to", func() words.Text { return t.describe(s.value) })
	}
}

// The C library's functions that return a pointer into their first argument, and those that return
// one to storage of their own.
var (
	intoFirstArgument = strings.Fields("memchr memcpy memmove memset strcat strchr strcpy strncat strncpy strpbrk strrchr strstr fgets")
	intoLibrary       = strings.Fields("fopen fdopen tmpfile getenv strerror strtok localtime gmtime __errno_location __ctype_b_loc __cxa_allocate_exception __cxa_begin_catch")
)

func (t *tracer) result(s spot, call *ir.Instr, inside ir.Value) {
	funcs, complete := t.callees(call, s.frame, t.budget)
	if !complete {
		t.step(call, "the function that is called is not known")
		t.end(unseen, s, nil, "what the function in %s returns, which cannot be seen", call.Operand(0))
	}
	for _, f := range funcs {
		inner := t.enter(f, call, s.frame)
		returned := slices.IndexFunc(f.Params(), func(p *ir.Param) bool { return p.Attrs().Has("returned") })
		if f.IsDeclaration() && slices.Contains(intoFirstArgument, f.Name()) {
			returned = 0
		}
		switch {
		case call.Type().IsPtr() && t.types.Allocates(call):
			t.step(call, "allocates a block")
			t.end(object, s, inside, "the heap block from %s", f)
		case s.frame.isInside(f): // its other paths are being followed; it may also hand back what it is given
			for _, arg := range call.Args() {
				if arg.Type().IsPtr() {
					t.visit(spot{arg, 0, s.frame}, inside)
				}
			}
		case inner != nil:
			t.step(call, "the body of %s is known, so the search goes on there", f)
			for _, ret := range t.returnsOf(f) {
				t.step(ret, "returns it")
				t.visit(spot{ret.Operand(0), s.at, inner}, inside)
			}
		case returned >= 0 && returned < len(call.Args()):
			t.step(call, "returns a pointer into its argument %d", returned)
			t.visit(spot{call.Args()[returned], 0, s.frame}, inside)
		case slices.Contains(intoLibrary, f.Name()) || f.Attrs.Result.Has("noalias") || call.CallAttrs().Result.Has("noalias"):
			t.step(call, "returns storage of its own")
			t.end(object, s, inside, "the storage that %s returns", f)
		default:
			t.step(call, "the body of %s cannot be seen", f)
			t.end(unseen, s, nil, "what %s returns, which cannot be seen: it may be the storage, or a copy", f)
		}
	}
}

func (a *Analysis) returnsOf(f *ir.Func) []*ir.Instr {
	returns, known := a.returns[f]
	if !known {
		for _, b := range f.Blocks() {
			if ret := b.Terminator(); ret != nil && ret.Op == ir.OpRet && len(ret.Operands()) == 1 {
				returns = append(returns, ret)
			}
		}
		a.returns[f] = returns
	}
	return returns
}
