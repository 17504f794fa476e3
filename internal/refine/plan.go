package refine

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// How much input a function gets.
const (
	bufferSize  = 512
	longBuffer  = 16384 // on some inputs
	mostBuffer  = 1 << 20
	mostSlots   = 48 // in memory
	mostFields  = 8  // of one object
	mostDepth   = 3  // of buffers that point to buffers
	mostExtras  = 4  // for a variadic function
	mostReached = 200
)

// A plan is the inputs that one function can be given. An input is a value for each slot.
type plan struct {
	*pair
	f         *ir.Func
	slots     []*slot // the arguments' come first
	arguments int
	objects   []*object
	byGlobal  map[string]*object
	accesses  map[ir.Value][]access // by the base that they go through
	called    map[ir.Value]bool     // the bases that are called
	numbers   []int64               // the integers that the code mentions
	setsJump  bool
	script    *script // if the one input is a solver's
}

// A slot is one thing that varies between inputs.
type slot struct {
	kind        slotKind
	name        string
	typ         *ir.Type
	object      *object // of a field or a fill
	offset      uint64
	choices     []value // simplest first
	mayBePoison bool
	edges       int // how many of them, at the end, are extreme
}

type slotKind uint8

const (
	argumentSlot slotKind = iota // one scalar of an argument
	fieldSlot                    // a scalar in memory
	fillSlot                     // what an object holds otherwise
	standInSlot                  // what the functions that are only declared do
	extraSlot                    // an argument for the ... of a variadic function
	extrasSlot                   // how many of those are passed
	lengthSlot                   // whether the buffers are long
)

// A value is a number, a pointer or, for a fill or the stand-ins, the number of a behaviour.
type value struct {
	lo, hi        uint64
	target        *object  // with the offset in lo
	keep          bool     // a field stays as its initialiser or fill has it
	wide          *big.Int // an integer of more than 128 bits
	poison, undef bool
}

// An object is a global, or a buffer that is made for the run.
type object struct {
	name     string
	isGlobal bool
	size     uint64
	elem     *ir.Type
	tbaa     sourceType
	// The contents of a buffer that was given as a constant, and how that is written.
	text, literal    string
	readOnly, onHeap bool
	cut              uint64 // if not zero, the buffer ends after so many bytes
}

// An access is a load or store that the function makes.
type access struct {
	in     *ir.Instr
	offset int64
	exact  bool
}

func (p *pair) newPlan(f *ir.Func) (*plan, error) {
	pl := &plan{pair: p, f: f, byGlobal: map[string]*object{}, accesses: map[ir.Value][]access{}, called: map[ir.Value]bool{}}
	code, err := p.inSSA(f)
	if err != nil {
		return nil, err
	}
	globals, callsUnknown := pl.survey(code)
	var pointers []*slot
	for _, param := range f.Params() {
		parts, _ := p.before.program.Lowered.Parts(param.Type())
		for _, part := range parts {
			s := &slot{kind: argumentSlot, name: ir.Ref(param), typ: part.Type}
			s.mayBePoison = !sem.PromiseOf(param.Type(), param.Attrs()).NoUndef && !param.Attrs().Has("byval") && !param.Attrs().Has("sret")
			pl.slots = append(pl.slots, s)
			if !part.Type.IsPtr() {
				pl.offerNumbers(s, param.Attrs())
				continue
			}
			pointers = append(pointers, s)
			if !param.Type().IsPtr() {
				s.choices = []value{{target: pl.newBuffer(ir.Ref(param), nil, 0)}, {}}
			}
		}
	}
	pl.arguments = len(pl.slots)
	var shared []*object
	for _, param := range f.Params() {
		if at := slices.IndexFunc(pointers, func(s *slot) bool { return s.name == ir.Ref(param) }); param.Type().IsPtr() {
			own := pl.pointee(ir.Ref(param), []ir.Value{code.Params()[param.Index()]}, pl.extent(param), 1)
			pointers[at].choices = []value{{target: own}}
			if !isExclusive(param) && !own.isGlobal {
				shared = append(shared, own)
			}
		}
	}
	for _, g := range globals {
		if o := pl.global(ir.Ref(g)); o != nil && p.shared(o.name) != nil {
			pl.addContents(o, []ir.Value{g}, 1)
			shared = append(shared, o)
		}
	}
	for _, param := range f.Params() {
		if at := slices.IndexFunc(pointers, func(s *slot) bool { return s.name == ir.Ref(param) }); param.Type().IsPtr() {
			pl.offerAliases(pointers[at], param, shared)
		}
	}
	pl.offerFieldAliases(shared)
	if f.Sig.Variadic {
		pl.offerExtras()
	}
	if pl.mayWalkFar(code) {
		pl.slots = append(pl.slots, &slot{kind: lengthSlot, choices: []value{{}, {lo: longBuffer}}})
	}
	if callsUnknown {
		behaviours := []value{{lo: observes}, {lo: writes}, {lo: exits}}
		if p.hasHandlers() {
			behaviours = append(behaviours, value{lo: throwsFirst}, value{lo: throwsSecond})
		}
		pl.slots = append(pl.slots, &slot{kind: standInSlot, choices: behaviours})
	}
	return pl, nil
}

// offerExtras gives a variadic function a few more numbers, of the types that its va_args name, or else i32.
func (pl *plan) offerExtras() {
	var types []*ir.Type
	for in := range pl.f.Instrs() {
		if in.Op == ir.OpVAArg && isPlainNumber(in.Type()) {
			types = append(types, in.Type())
		}
	}
	if types == nil {
		types = []*ir.Type{ir.I32}
	}
	count := &slot{kind: extrasSlot, choices: []value{{}}}
	pl.slots = append(pl.slots, count)
	for i := range mostExtras {
		s := &slot{kind: extraSlot, typ: types[min(i, len(types)-1)]}
		pl.offerNumbers(s, nil)
		pl.slots = append(pl.slots, s)
		count.choices = append(count.choices, value{lo: uint64(i + 1)})
	}
}

// mayWalkFar reports whether the code accesses a buffer at an offset that is not a constant.
func (pl *plan) mayWalkFar(code *ir.Func) bool {
	return slices.ContainsFunc(code.Params(), func(p *ir.Param) bool {
		return slices.ContainsFunc(pl.accesses[p], func(a access) bool { return !a.exact })
	})
}

// survey notes the accesses and numbers of f and what it calls, and returns the variables they name.
func (pl *plan) survey(f *ir.Func) (globals []*ir.Global, callsUnknown bool) {
	seen := map[ir.Value]bool{f: true}
	reached := []*ir.Func{f}
	var note func(v ir.Value)
	note = func(v ir.Value) {
		if c, ok := v.(*ir.Const); ok && c.Expr != nil {
			note(c.Expr.Operand(0))
		}
		if _, isSymbol := v.(ir.GlobalValue); !isSymbol || seen[v] {
			return
		}
		seen[v] = true
		switch g := v.(type) {
		case *ir.Global:
			globals = append(globals, g)
		case *ir.Func:
			if g.IsDeclaration() {
				callsUnknown = callsUnknown || pl.isStandIn(g)
				pl.setsJump = pl.setsJump || strings.Contains(g.Name(), "setjmp")
			} else if len(reached) < mostReached {
				reached = append(reached, g)
			}
		}
	}
	for i := 0; i < len(reached); i++ {
		pointers := analysis.NewPointers(reached[i])
		for in := range reached[i].Instrs() {
			for _, v := range in.Operands() {
				note(v)
				if n, ok := ir.IntValue(v); ok && (in.Op == ir.OpICmp || in.Op == ir.OpSwitch) && len(pl.numbers) < mostNumbers && !slices.Contains(pl.numbers, n) {
					pl.numbers = append(pl.numbers, n)
				}
			}
			if in.IsCall() && !ir.IsConstant(in.Operand(0)) {
				for _, t := range pointers.Targets(in.Operand(0)) {
					pl.called[t.Base], callsUnknown = true, true
				}
			}
			if in.Op == ir.OpLoad || in.Op == ir.OpStore {
				for _, t := range pointers.Targets(in.Address()) {
					pl.accesses[t.Base] = append(pl.accesses[t.Base], access{in, t.Offset, t.Exact})
				}
			}
		}
	}
	return globals, callsUnknown
}

// extent returns how many bytes a parameter's attributes promise.
func (pl *plan) extent(param *ir.Param) uint64 {
	size := max(param.Attrs().Uint("dereferenceable"), param.Attrs().Uint("dereferenceable_or_null"))
	for a := range param.Attrs().All() {
		if a.Type != nil { // byval, sret and the like
			size = max(size, pl.before.module.Layout().Size(a.Type))
		}
	}
	return size
}

func isExclusive(param *ir.Param) bool {
	return slices.ContainsFunc([]string{"noalias", "byval", "sret", "inalloca"}, param.Attrs().Has)
}

// global returns the object for a variable or function that both versions have, or nil.
func (pl *plan) global(ref string) *object {
	if o := pl.byGlobal[ref]; o != nil || pl.before.symbols[ref] == nil || pl.after.symbols[ref] == nil || pl.before.symbols[ref].Sym().Module() == nil {
		return o
	}
	o := &object{name: ref, isGlobal: true, elem: ir.I8}
	if g, ok := pl.before.symbols[ref].(*ir.Global); ok {
		o.size = pl.before.module.Layout().Size(g.ValueType)
		o.elem = g.ValueType
		for o.elem.Kind == ir.ArrayKind {
			o.elem = o.elem.Elem
		}
	}
	pl.byGlobal[ref], pl.objects = o, append(pl.objects, o)
	return o
}

// newBuffer returns a buffer for a pointer, of the kind of number that is first accessed through it.
func (pl *plan) newBuffer(pointer string, accesses []access, size uint64) *object {
	o := &object{name: fmt.Sprintf("buffer(%s)", pointer), size: max(size, bufferSize)}
	for _, a := range accesses {
		if t := a.in.AccessType().Scalar(); o.elem == nil && isPlainNumber(t) {
			o.elem = t
		}
		if a.exact && a.offset > 0 {
			o.size = max(o.size, uint64(a.offset)+pl.before.module.Layout().Size(a.in.AccessType()))
		}
	}
	o.size = min(o.size, mostBuffer)
	if o.elem == nil {
		o.elem = ir.I32
	}
	pl.objects = append(pl.objects, o)
	return o
}

// isPlainNumber reports whether t is a number that memory can be filled with.
func isPlainNumber(t *ir.Type) bool {
	return t == ir.Float || t == ir.Double || t == ir.I8 || t == ir.I16 || t == ir.I32 || t == ir.I64
}

func (pl *plan) accessesOf(bases []ir.Value) (all []access) {
	for _, base := range bases {
		all = append(all, pl.accesses[base]...)
	}
	return all
}

// pointee returns a buffer, with slots for its contents, for a pointer that is any of bases in the code.
// If the code calls that pointer, it returns a function.
func (pl *plan) pointee(pointer string, bases []ir.Value, size uint64, depth int) *object {
	if slices.ContainsFunc(bases, func(v ir.Value) bool { return pl.called[v] }) {
		return pl.global(callback)
	}
	o := pl.newBuffer(pointer, pl.accessesOf(bases), size)
	pl.addContents(o, bases, depth)
	return o
}

// addContents adds a slot for each scalar that the code loads from a fixed place in o, and one for
// the rest. A pointer among them gets a buffer of its own, so that lists and tables can be walked.
func (pl *plan) addContents(o *object, bases []ir.Value, depth int) {
	layout := pl.before.module.Layout()
	o.tbaa = sourceTypeOf(pl.accessesOf(bases))
	if !o.isGlobal || isPlainNumber(o.elem) && o.size > layout.Size(o.elem) {
		fills := []value{{lo: counting}, {lo: zeros}, {lo: mixed}, {lo: scattered}}
		if o.isGlobal {
			fills = append([]value{{keep: true}}, fills[0], fills[2])
		}
		pl.slots = append(pl.slots, &slot{kind: fillSlot, name: o.name, object: o, choices: fills})
	}
	var offsets []int64
	loads := map[int64][]ir.Value{}
	for _, a := range pl.accessesOf(bases) {
		t := a.in.Type()
		if !a.exact && t.IsPtr() && !o.isGlobal { // a table of pointers
			for i := range int64(mostFields / 2) {
				offset := i * int64(layout.Size(t))
				offsets = append(offsets, offset)
				loads[offset] = append(loads[offset], a.in)
			}
		} else if a.exact && a.offset >= 0 && uint64(a.offset)+layout.Size(t) <= o.size && (t.IsPtr() || isPlainNumber(t)) {
			offsets = append(offsets, a.offset)
			loads[a.offset] = append(loads[a.offset], a.in)
		}
	}
	slices.Sort(offsets)
	offsets = slices.Compact(offsets)
	for _, offset := range offsets[:min(len(offsets), mostFields)] {
		if len(pl.slots)-pl.arguments >= mostSlots {
			return
		}
		s := &slot{kind: fieldSlot, name: placeName(o, uint64(offset)), typ: loads[offset][0].Type(), object: o, offset: uint64(offset)}
		pl.slots = append(pl.slots, s)
		if o.isGlobal || !s.typ.IsPtr() {
			s.choices = []value{{keep: true}}
		}
		switch {
		case !s.typ.IsPtr():
			pl.offerNumbers(s, nil)
		case depth < mostDepth:
			name := fmt.Sprint("#", len(pl.objects))
			s.choices = append(s.choices, value{target: pl.pointee(name, loads[offset], 0, depth+1)}, value{})
		default:
			s.choices = append(s.choices, value{})
		}
	}
}

func placeName(o *object, offset uint64) string {
	if offset == 0 {
		return o.name
	}
	return fmt.Sprintf("%s%+d", o.name, int64(offset))
}

// offerAliases lets a pointer argument be null, or point into what the function also reaches another way.
func (pl *plan) offerAliases(s *slot, param *ir.Param, shared []*object) {
	own := s.choices[0].target
	needed := pl.extent(param)
	attrs := param.Attrs()
	if needed == attrs.Uint("dereferenceable_or_null") && !attrs.Has("nonnull") {
		s.choices = append(s.choices, value{})
	}
	if isExclusive(param) || own.isGlobal {
		return
	}
	var shifted []value
	for _, o := range shared {
		if o != own && o.tbaa.mayAlias(own.tbaa) && o.size >= needed && (!o.isGlobal || attrs.Uint("align") <= pl.before.module.Layout().Align(o.elem)) {
			s.choices = append(s.choices, value{target: o})
			if step := max(pl.before.module.Layout().Size(own.elem), attrs.Uint("align")); step+max(needed, 1) <= o.size && !own.tbaa.isRecord {
				shifted = append(shifted, value{target: o, lo: step})
			}
		}
	}
	s.choices = append(s.choices, shifted...)
	if needed <= bufferSize && !attrs.Has("writable") {
		s.choices = append(s.choices, value{target: pl.global(readOnly)})
	}
}

// offerFieldAliases does the same for the pointers in memory.
func (pl *plan) offerFieldAliases(shared []*object) {
	for _, s := range pl.slots {
		if s.kind == fieldSlot && s.typ.IsPtr() && !slices.Contains(s.choices, value{target: pl.global(callback)}) {
			own := slices.IndexFunc(s.choices, func(v value) bool { return v.target != nil })
			for _, o := range shared[:min(len(shared), mostFields)] {
				if own < 0 || o.tbaa.mayAlias(s.choices[own].target.tbaa) {
					s.choices = append(s.choices, value{target: o})
				}
			}
		}
	}
}
