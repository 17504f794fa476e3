package debug

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis/ditype"
	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
)

// An UnknownName is the error of a name that means nothing where it is looked up.
type UnknownName struct{ Name, Nearest string }

func (e *UnknownName) Error() string {
	if e.Nearest != "" {
		return fmt.Sprintf("nothing here is named %s; did you mean %s?", e.Name, e.Nearest)
	}
	return "nothing here is named " + e.Name
}

// lookup finds a name. One with no sigil is looked for as the source would, and is else an SSA value or a global.
func (f Frame) lookup(token string) (Datum, error) {
	if digits, ok := strings.CutPrefix(token, "heap#"); ok {
		return f.run.heapPointer(digits)
	}
	name, numbered := builder.DecodeName(token)
	var known []string
	if token[0] != '%' && token[0] != '@' {
		variables := f.Variables()
		for _, v := range variables {
			known = append(known, v.Name)
			if v.Name == token {
				return v.Datum, v.Err
			}
		}
		if i := slices.Index(known, "this"); i >= 0 && variables[i].Err == nil {
			object, err := variables[i].pointee(0)
			if object.Source != nil {
				if member, ok := object.member("."+token, 0); ok {
					return member.referred(), err
				}
			}
		}
		if g := f.global(token); g != nil && g.Meta.Get("dbg") != nil {
			return f.run.globalDatum(g)
		}
		if n, t, ok := f.run.typeAnalysis().Enumerator(token); ok {
			return f.datum(number{integer: engine.Scalar{Bits: []uint64{uint64(n)}}.Int(64, t.IsSigned())}), nil
		}
	}
	// With debug information, a bare name that is out of scope must not find its alloca.
	if f.Func != nil && (token[0] == '%' || token[0] != '@' && f.Func.Meta.Get("dbg") == nil) {
		if local := builder.Local(f.Func, name, numbered); local != nil && local.Type() != ir.Label && f.Instr != nil {
			if v, ok := f.latest(local); ok {
				return f.run.datumOf(v), nil
			}
			return Datum{}, fmt.Errorf("%s has no value here: its definition is not on every path to this point", ir.Ref(local))
		}
		for v := range f.Func.Locals() {
			known = append(known, ir.Ref(v))
		}
	}
	if g := builder.Global(f.run.module, name, numbered); g != nil && token[0] != '%' {
		return f.run.globalDatum(g)
	}
	return Datum{}, &UnknownName{token, diag.Nearest(token, slices.Values(known))}
}

// heapPointer returns the address of the heap block with a number, as an SSA value would hold it.
func (r *Run) heapPointer(digits string) (Datum, error) {
	number, _ := strconv.Atoi(digits) // one that is too large is no block's
	address, ok := r.machine.HeapBlock(number)
	if !ok {
		return Datum{}, fmt.Errorf("there is no heap#%s here: it is not yet allocated, or was freed long ago", digits)
	}
	pointer := engine.ScalarValue(ir.Ptr, address)
	pointer.Parts[0].Place = r.place(address)
	return r.datumOf(pointer), nil
}

// globalDatum returns the contents of a variable, or the address of a function.
func (r *Run) globalDatum(g ir.GlobalValue) (Datum, error) {
	if _, isFunc := g.(*ir.Func); g.IsDeclaration() && !isFunc {
		return Datum{}, fmt.Errorf("%s is only declared", ir.Ref(g))
	}
	address, err := r.machine.AddressOf(g)
	if err != nil {
		return Datum{}, err
	}
	if o, ok := r.machine.Object(address); ok && o.Bytes != nil {
		return r.contents(o), nil
	}
	return r.pointerTo(address, nil), nil
}

// global returns the variable that has a name in the source, preferring a static one of the frame's function.
func (f Frame) global(name string) *ir.Global {
	var found *ir.Global
	for g := range f.run.module.Globals() {
		v := g.Meta.Get("dbg").Child("var")
		if v.Text("name") != name && (!strings.Contains(name, "::") || !strings.HasSuffix("::"+ditype.SourceName(g.Name()), "::"+name)) {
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
