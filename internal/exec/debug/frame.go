package debug

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/ditype"
	"irlab/internal/exec"
	"irlab/internal/exec/checked"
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
		if n--; n < 0 {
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
func (f Frame) Value(v ir.Value) (exec.Value, bool) {
	if f.Instr == nil || v == nil {
		return exec.Value{}, false
	}
	if def, ok := v.(*ir.Instr); ok {
		isPhiHere := def.Op == ir.OpPhi && def.Block() == f.Instr.Block()
		if def.Func() != f.Func || !isPhiHere && !f.run.graph(f.Func).InstrDominates(def, f.Instr) {
			return exec.Value{}, false
		}
	}
	return f.Frame.Value(v)
}

// latest is like Value, but also gives what an instruction that does not dominate computed when it last ran.
func (f Frame) latest(v ir.Local) (exec.Value, bool) {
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

// A variableKey tells apart the copies of a variable that inlining makes.
type variableKey struct{ variable, inlinedAt *ir.Node }

func keyOf(record *ir.Instr) variableKey {
	return variableKey{record.Debug().Variable(), record.Loc.Child("inlinedAt")}
}

// record notes a debug record that says where a variable is from now on.
func (a *activation) record(in *ir.Instr) {
	if kind := in.Debug().Kind; kind == "value" || kind == "assign" {
		if a.records == nil {
			a.records = map[variableKey]*ir.Instr{}
		}
		a.records[keyOf(in)] = in
	}
}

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
		variables[i].Name = in.Debug().Variable().Text("name")
		variables[i].Datum, variables[i].Err = f.variable(in)
	}
	return variables
}

func recordOperand(in *ir.Instr, arg int) ir.Value {
	if args := in.Debug().Args; arg < len(args) {
		if i, ok := args[arg].(ir.MDOperand); ok {
			return in.Operand(int(i))
		}
	}
	return nil
}

// variable finds the value of the variable that a debug record is about. It gives none for one that
// optimisation has cut up, or left to be computed.
func (f Frame) variable(in *ir.Instr) (Datum, error) {
	t := f.run.typeAnalysis().Table.Of(in.Debug().Variable())
	missing := fmt.Errorf("%s is optimised out here", in.Debug().Variable().Text("name"))
	location, inMemory := recordOperand(in, 0), in.Debug().Kind == "declare"
	if !inMemory {
		if in = f.activation().records[keyOf(in)]; in == nil {
			return Datum{}, missing
		}
		location = recordOperand(in, 0)
		if home, ok := recordOperand(in, 4).(*ir.Instr); ok && home.Op == ir.OpAlloca && f.run.program.Lowered.Layout.Size(home.Elem) == t.Size {
			return f.variableAt(home, t, missing)
		}
	}
	expression := in.Debug().Expression()
	if expression == nil || len(expression.Fields) > 1 || len(expression.Fields) == 1 && (inMemory || expression.Fields[0].Value != ir.MDWord("DW_OP_deref")) {
		return Datum{}, missing
	}
	if inMemory || len(expression.Fields) == 1 {
		return f.variableAt(location, t, missing)
	}
	v, ok := f.Value(location)
	if c, isConst := location.(*ir.Const); !ok || isConst && (c.Kind == ir.ConstUndef || c.Kind == ir.ConstPoison) {
		return Datum{}, missing
	}
	d := f.run.datumOf(v)
	if d.Source = t; d.size() > uint64(len(d.bytes)) {
		return Datum{}, missing
	}
	return d, nil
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

// global returns the variable that has a name in the source, preferring a static one of the frame's function.
func (f Frame) global(name string) *ir.Global {
	var found *ir.Global
	for g := range f.run.module.Globals() {
		v := g.Meta.Get("dbg").Child("var")
		if v.Text("name") != name {
			continue
		}
		if scope := v.Child("scope"); f.Func != nil && scope == f.Func.Meta.Get("dbg") {
			return g
		} else if !scope.Is("DISubprogram") {
			found = g
		}
	}
	if found == nil {
		found, _ = f.run.module.Lookup(name).(*ir.Global)
	}
	return found
}
