package debug

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// contents gives a live object its type: the source's if that is known and fits, else the IR's.
func (r *Run) contents(o checked.Object) Datum {
	d := Datum{run: r, bytes: o.Bytes, undefined: o.Undefined, address: o.Address}
	var maker ir.Value
	switch g, _ := o.Symbol.(*ir.Global); {
	case g != nil:
		d.IR, maker = g.ValueType, g
	case o.Param != nil:
		byVal, _ := o.Param.Attrs().Find("byval")
		d.IR = byVal.Type
	case o.Made != nil && o.Made.Op == ir.OpAlloca:
		d.IR, maker = o.Made.Elem, o.Made
	case o.Made != nil && o.Kind == checked.Heap:
		d.IR, maker = accessedAs(o.Made), r.allocationSite(o)
	}
	if maker != nil {
		// The count that new[] keeps before the elements is left out; any other header is not.
		if a := r.typeAnalysis().Of(maker); a != nil && a.Element() != nil && (a.Offset == 0 || ditype.SourceName(a.Allocator) == "new[]") {
			typed := d.part(uint64(a.Offset), Datum{Source: cmp.Or(a.Whole, a.Element()), IR: d.IR})
			if size := typed.leastSize(); size <= uint64(len(typed.bytes)) && (size > 0 || isArray(typed.underlying())) {
				d = typed
			}
		}
	}
	if d.Source == nil && (d.IR == nil || !d.IR.IsSized() || d.size() > o.Size) {
		d.IR = ir.I8
	}
	stride := d.size()
	if d.Source == nil {
		stride = r.program.Lowered.Layout.Size(d.IR)
	}
	if room := uint64(len(d.bytes)); stride > 0 && room/stride > 1 && !d.endsInFlexibleArray() {
		d.repeat = room / stride
	}
	return d
}

// allocationSite returns the call that made a heap block, looking out of wrappers to where it gets a type.
func (r *Run) allocationSite(o checked.Object) *ir.Instr {
	for _, call := range r.callers[o.Address] {
		if call == nil || !call.IsCall() {
			break
		}
		a := r.typeAnalysis().Of(call)
		if a == nil {
			break
		} else if t := a.Element(); t != nil && t.Underlying().Size > 0 {
			return call
		}
	}
	return o.Made
}

func (d Datum) endsInFlexibleArray() bool {
	t := d.underlying()
	if t == nil || len(t.Fields) == 0 {
		return false
	}
	last := t.Fields[len(t.Fields)-1].Type.Underlying()
	return isArray(last) && last.Size == 0
}

// accessedAs returns the type that the result of a call is first indexed, loaded or stored as, or nil.
// It looks through one variable, as code from clang -O0 needs.
func accessedAs(call *ir.Instr) *ir.Type {
	pointers := []*ir.Instr{call}
	for _, u := range ir.SortedUses(call) {
		if slot, ok := u.User.Address().(*ir.Instr); ok && u.User.Op == ir.OpStore && u.Index == 0 && slot.Op == ir.OpAlloca {
			for _, load := range ir.SortedUses(slot) {
				if load.User.Op == ir.OpLoad {
					pointers = append(pointers, load.User)
				}
			}
		}
	}
	var accessed *ir.Type
	for _, p := range pointers {
		for _, u := range ir.SortedUses(p) {
			if u.User.Op == ir.OpGEP && u.Index == 0 {
				return u.User.Elem
			} else if accessed == nil && u.User.Address() == ir.Value(p) {
				accessed = u.User.AccessType()
			}
		}
	}
	return accessed
}

// A Block is an object as `memory` shows it.
type Block struct {
	checked.Object
	Region string // "global", "heap", or the function of a stack frame
	Label  string // its name in the source, if that is known and differs
	Type   string
	Value  string // on one line
	Cells  []Cell
}

func (r *Run) block(o checked.Object, region string) Block {
	d := r.contents(o)
	b := Block{Object: o, Region: region, Type: d.TypeName(), Value: d.String()}
	if o.Kind == checked.Stack && o.Made != nil {
		if a := r.typeAnalysis().Of(o.Made); a != nil && a.Name != strings.TrimPrefix(o.Name, "%") {
			b.Label = a.Name
		}
	}
	b.Cells = r.cellsOf(d)
	b.Value = revealDangling(b.Value, b.Cells)
	return b
}

// Memory returns up to limit objects of each kind: globals, the stack from the innermost call
// outwards, and the heap. Private constants, which are mostly string literals, are left out, and so
// are the vtables and type information of C++. An object with a dangling pointer is shown even past the limit.
func (r *Run) Memory(limit int) (blocks []Block, omitted int) {
	add := func(objects []checked.Object, region func(i int) string) {
		shown := r.shown(objects, limit)
		omitted += len(objects) - len(shown)
		for _, i := range shown {
			blocks = append(blocks, r.block(objects[i], region(i)))
		}
	}
	var globals []checked.Object
	for g := range r.module.Globals() {
		if g.Kind != ir.Variable || g.IsDeclaration() || g.Constant && (g.Keywords.Has("private") || strings.HasPrefix(g.Name(), "_ZT")) ||
			strings.HasPrefix(g.Name(), "llvm.") {
			continue
		}
		address, _ := r.machine.AddressOf(g) // with none there is no object
		if o, ok := r.machine.Object(address); ok && o.Bytes != nil {
			globals = append(globals, o)
		}
	}
	add(globals, func(int) string { return "global" })

	var stack []checked.Object
	var frames []string // of each object on the stack
	var inner checked.Frame
	depth := 0
	for f := range r.machine.Frames() {
		for _, o := range f.Objects(inner) {
			stack = append(stack, o)
			frames = append(frames, fmt.Sprintf("#%d %s", depth, FuncName(f.Func)))
		}
		inner = f
		depth++
	}
	add(stack, func(i int) string { return frames[i] })
	add(r.heap(), func(int) string { return "heap" })
	return blocks, omitted
}

// heap returns the live heap blocks, oldest first.
func (r *Run) heap() (objects []checked.Object) {
	for o := range r.machine.Objects() {
		if o.Kind == checked.Heap {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b checked.Object) int { return a.Number - b.Number })
	return objects
}

// Reachable returns up to limit objects: the one that a pointer points into or else that holds the
// datum, and those that it leads to.
func (r *Run) Reachable(from Datum, limit int) (blocks []Block, omitted int, err error) {
	address := from.address
	if t := from.scalarType(); t != nil && t.IsPtr() {
		if _, err := from.pointee(0); from.target() == 0 {
			return nil, 0, err
		}
		address = from.target()
	} else if address == 0 {
		return nil, 0, errors.New("that is not a pointer, and not in memory")
	}
	if _, err := r.datumAt(address, Datum{IR: ir.StructOf(false)}); err != nil {
		return nil, 0, err
	}
	first, _ := r.machine.Object(address)
	objects := r.closure([]checked.Object{first})
	for _, i := range r.shown(objects, limit) {
		o := objects[i]
		region := [...]string{checked.Global: "global", checked.Stack: "stack", checked.Heap: "heap", checked.Arguments: "stack", checked.Static: "library"}[o.Kind]
		blocks = append(blocks, r.block(o, region))
	}
	return blocks, len(objects) - len(blocks), nil
}

// closure adds to some objects all the live ones that they lead to. Any eight defined bytes that
// hold an address count as a pointer: no ordinary number looks like one.
func (r *Run) closure(objects []checked.Object) []checked.Object {
	seen := map[uint64]bool{}
	for _, o := range objects {
		seen[o.Address] = true
	}
	for i := 0; i < len(objects); i++ {
		o, size := objects[i], int(r.program.Lowered.Target.PointerSize())
		for at := 0; at+size <= len(o.Bytes); at++ {
			address := r.machine.PointerIn(o.Bytes[at:])
			to, ok := r.machine.Object(address)
			if ok && to.Bytes != nil && address-to.Address <= to.Size && !seen[to.Address] && slices.Max(o.Undefined[at:][:size]) == 0 {
				seen[to.Address] = true
				objects = append(objects, to)
			}
		}
	}
	return objects
}

// A Leak is the heap blocks from one call that have not been freed.
type Leak struct {
	Site          *ir.Instr
	Type          string // of the first
	Blocks, Bytes uint64
	Reachable     bool // some live object or SSA value still leads to them
}

// Leaks groups the live heap blocks, lost ones first and then by size.
func (r *Run) Leaks() []Leak {
	reachable := map[uint64]bool{}
	for _, o := range r.closure(r.roots()) {
		reachable[o.Address] = true
	}
	var leaks []Leak
	index := map[Leak]int{}
	for _, o := range r.heap() {
		key := Leak{Site: r.allocationSite(o), Reachable: reachable[o.Address]}
		i, ok := index[key]
		if !ok {
			i, index[key] = len(leaks), len(leaks)
			key.Type = r.contents(o).TypeName()
			leaks = append(leaks, key)
		}
		leaks[i].Blocks++
		leaks[i].Bytes += o.Size
	}
	slices.SortStableFunc(leaks, func(a, b Leak) int {
		if a.Reachable != b.Reachable {
			return map[bool]int{true: 1, false: -1}[a.Reachable]
		}
		return int(b.Bytes) - int(a.Bytes)
	})
	return leaks
}

// roots returns the objects that are not on the heap, and those that the SSA values of the calls or the result point to.
func (r *Run) roots() (roots []checked.Object) {
	for o := range r.machine.Objects() {
		if o.Kind != checked.Heap {
			roots = append(roots, o)
		}
	}
	var values []engine.Value
	if r.ending != nil {
		values = append(values, r.ending.Result.Value)
	}
	for f := range r.Frames() {
		for local := range f.Func.Locals() {
			if v, ok := f.Value(local); ok {
				values = append(values, v)
			}
		}
	}
	for _, v := range values {
		for _, s := range v.Parts {
			if o, ok := r.machine.Object(s.Bits[0]); ok && o.Kind == checked.Heap && !o.Dead {
				roots = append(roots, o)
			}
		}
	}
	return roots
}
