package debug

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/analysis/ditype"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
)

// A Frame is a call in progress. The zero checked.Frame in it stands for none, once the run has
// ended, and still gives the globals. It is good until the run moves.
type Frame struct {
	checked.Frame
	run *Run
}

// Frames yields the calls in progress, innermost first.
func (r *Run) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for f := range r.machine.Frames() {
			if !yield(Frame{f, r}) {
				return
			}
		}
	}
}

// Frame returns call number n from the innermost, or false and a frame of no call.
func (r *Run) Frame(n int) (Frame, bool) {
	for f := range r.Frames() {
		n--
		if n < 0 {
			return f, true
		}
	}
	return Frame{run: r}, false
}

func (f Frame) activation() *activation {
	if f.Func == nil || f.Depth >= len(f.run.calls) {
		return &activation{}
	}
	return &f.run.calls[f.Depth]
}

// Previous returns the instruction that the call executed before the one at which it stands, or nil.
func (f Frame) Previous() *ir.Instr { return f.activation().previous }

// From returns the block from which the call came to its present one, or nil.
func (f Frame) From() *ir.Block { return f.activation().from }

// Value returns the value of a constant, or of a local whose definition runs on every path to where
// the call stands. The phis of the present block all have theirs, since they take them together.
func (f Frame) Value(v ir.Value) (engine.Value, bool) {
	if f.Instr == nil || v == nil {
		return engine.Value{}, false
	}
	if def, ok := v.(*ir.Instr); ok {
		isPhiHere := def.Op == ir.OpPhi && def.Block() == f.Instr.Block()
		if def.Func() != f.Func || !isPhiHere && !f.run.graph(f.Func).InstrDominates(def, f.Instr) {
			return engine.Value{}, false
		}
	}
	return f.Frame.Value(v)
}

// latest is like Value, but also gives what an instruction that does not dominate computed when it last ran.
func (f Frame) latest(v ir.Local) (engine.Value, bool) {
	value, ok := f.Value(v)
	if in, isInstr := v.(*ir.Instr); !ok && isInstr && f.activation().completed.Bit(in.Block().Index()) == 1 && f.Keeps(in) {
		return f.Frame.Value(in)
	}
	return value, ok
}

func (r *Run) graph(f *ir.Func) *analysis.CFG {
	if r.graphs[f] == nil {
		r.graphs[f] = analysis.NewCFG(f)
	}
	return r.graphs[f]
}

// Contents returns what the object of an alloca holds, if it is alive.
func (f Frame) Contents(alloca *ir.Instr) (Datum, bool) {
	v, ok := f.Value(alloca)
	if !ok {
		return Datum{}, false
	}
	return f.run.datumOf(v).Held()
}

// ErrOptimisedOut is the Err of a variable that optimisation has left no value for.
var ErrOptimisedOut = errors.New("optimised out")

// A Variable is a variable of the source program.
type Variable struct {
	Name string
	Datum
	Err error // why it has no value
}

// scopes returns the scopes around where the call stands, innermost first.
func (f Frame) scopes() (scopes []*ir.Node, inlinedAt *ir.Node) {
	at := f.Instr
	if at.Loc == nil && f.activation().located != nil {
		at = f.activation().located
	}
	scope := at.Loc.Child("scope")
	if scope == nil {
		scope = f.Func.Meta.Get("dbg")
	}
	for ; scope != nil && !slices.Contains(scopes, scope); scope = scope.Child("scope") {
		scopes = append(scopes, scope)
	}
	return scopes, at.Loc.Child("inlinedAt")
}

// Variables returns the local variables that are in scope and not hidden, in the order of the code.
func (f Frame) Variables() []Variable {
	if f.Instr == nil {
		return nil
	}
	scopes, inlinedAt := f.scopes()
	var records []*ir.Instr
	index := map[string]int{} // by name, in records
	nesting := func(in *ir.Instr) int { return slices.Index(scopes, in.Debug().Variable().Child("scope")) }
	for in := range f.Func.Instrs() {
		if in.Op != ir.OpDebug || in.Debug().Variable() == nil || keyOf(in).inlinedAt != inlinedAt || nesting(in) < 0 {
			continue
		}
		name := in.Debug().Variable().Text("name")
		if i, ok := index[name]; !ok && name != "" && !strings.HasPrefix(name, "__") { // those are the compiler's own
			index[name], records = len(records), append(records, in)
		} else if ok && nesting(in) < nesting(records[i]) {
			records[i] = in
		}
	}
	variables := make([]Variable, len(records))
	for i, in := range records {
		d, err := f.variable(keyOf(in), 0)
		if err == nil {
			d = d.referred()
		}
		variables[i] = Variable{in.Debug().Variable().Text("name"), d, err}
	}
	return variables
}

// variable finds the value of a variable. Depth counts the arrays whose length it is needed for.
func (f Frame) variable(key variableKey, depth int) (Datum, error) {
	t := f.run.typeAnalysis().Table.Of(key.variable)
	if depth == 0 {
		t = f.withLengths(t, key.inlinedAt)
	}
	missing := fmt.Errorf("%s is %w here", key.variable.Text("name"), ErrOptimisedOut)
	for _, in := range f.run.recordsOf(f.Func)[key] {
		if home := f.homeOf(in, t); home != nil && in.Debug().Kind != "value" {
			return f.variableAt(home, t, missing)
		}
		// A variable that is built in the place of the function's result has its address in a slot.
		if steps, _, end := pieceOf(in); in.Debug().Kind == "declare" && isDereference(steps) && end == wholeVariable {
			slot, err := f.variableAt(recordOperand(in, 0), f.run.typeAnalysis().PointerTo(t), missing)
			if err != nil {
				return slot, err
			}
			return slot.pointee(0)
		}
	}
	records := f.activation().inForce(key)
	if len(records) == 1 && f.homeOf(records[0], t) != nil {
		return f.variableAt(f.homeOf(records[0], t), t, missing)
	}
	if d, ok := f.pieced(records, t); ok {
		return d, nil
	}
	return Datum{}, missing
}

// recordsOf returns the debug records of a function, by variable.
func (r *Run) recordsOf(f *ir.Func) map[variableKey][]*ir.Instr {
	if r.records[f] == nil {
		r.records[f] = map[variableKey][]*ir.Instr{}
		for in := range f.Instrs() {
			if in.Op == ir.OpDebug {
				r.records[f][keyOf(in)] = append(r.records[f][keyOf(in)], in)
			}
		}
	}
	return r.records[f]
}

// withLengths gives a variable-length array the lengths that it has in this call.
func (f Frame) withLengths(t *ditype.Type, inlinedAt *ir.Node) *ditype.Type {
	if u := t.Underlying(); !isArray(u) || u.Size != 0 || u.Descriptor != "" {
		return t
	}
	array := *t.Underlying()
	array.Dims = slices.Clone(array.Dims)
	for i, subrange := range array.Node.Child("elements").Children() {
		if length := subrange.Child("count"); i < len(array.Dims) && length.Is("DILocalVariable") {
			d, err := f.variable(variableKey{length, inlinedAt}, 1)
			if err != nil {
				continue
			}
			if n, err := d.number(); err == nil && n.integer != nil && n.integer.IsUint64() && n.integer.BitLen() < 32 {
				array.Dims[i].Count = n.integer.Int64()
			}
		}
	}
	return &array
}

func (f Frame) variableAt(location ir.Value, t *ditype.Type, missing error) (Datum, error) {
	address, ok := f.Value(location)
	if alloca, isInstr := location.(*ir.Instr); !ok && isInstr && alloca.Op == ir.OpAlloca {
		return Datum{}, fmt.Errorf("it has no memory yet: %s has not run", ir.Ref(alloca))
	}
	if !ok || !address.Type.IsPtr() || address.Parts[0].Undefined != nil {
		return Datum{}, missing
	}
	return f.run.datumAt(address.Parts[0].Bits[0], Datum{Source: t})
}

func (r *Run) typeAnalysis() *ditype.Analysis {
	if r.types == nil {
		r.types = ditype.NewAnalysis(r.module, r.Allocators)
	}
	return r.types
}

// FuncName names a function as the source does if the IR's name is mangled.
func FuncName(f *ir.Func) string {
	if name := ditype.SourceName(f.Name()); name != f.Name() {
		return name
	}
	return ir.Ref(f)
}
