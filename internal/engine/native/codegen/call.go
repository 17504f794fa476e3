package codegen

import (
	"slices"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// declareFunc declares a function that the module defines.
//
// One that is variadic, or that the linker may replace, must not be inlined or specialised. The
// library has no attributes to say so. So GCC is told that it is in another object, and the
// assembler that it is another name for a hidden function.
func (g *generator) declareFunc(s *lower.Symbol) *symbol {
	source := g.Func(s)
	name, kind := g.linkage(s)
	p := g.prototypeOf(source.Sig)
	v := &symbol{name: name, isFunc: true, prototype: p}
	if source.Sig.Variadic || g.exports(s) && s.IR.Link().IsInterposable() {
		v = g.externalFunc(name, p)
		if kind == jit.Exported {
			g.assemble(".globl %s", name)
		}
		name, kind = g.private(name+"_body"), jit.Exported
		g.assemble(".set %s, %s", v.name, name)
	}
	var loc jit.Ref
	if source.IR != nil {
		place, _ := g.places.functionPlace(source.IR)
		loc = g.location(place)
	}
	v.params = g.parameters(source)
	v.body = g.t.Context("new_function", loc, kind, p.result, jit.String(name), jit.Int(len(v.params)), jit.List(v.params), jit.Int(0))
	if v.ref == 0 {
		v.ref = v.body
	}
	return v
}

// isDirect reports whether a piece is passed as the type that holds it.
func (g *generator) isDirect(p cabi.Piece) bool {
	return p.Kind == cabi.Scalar && g.carrier(p) == g.variableType(p.Type) && !isWide(p.Type)
}

// parameters makes a function's parameters. One that is direct is itself the register.
func (g *generator) parameters(source *lower.Func) (params []jit.Ref) {
	pieces, _ := cabi.Params(source.Sig)
	names := cabi.NewNames()
	for _, p := range pieces {
		t := g.carrier(p)
		name := cabi.RegisterName(source.Regs[source.Params[p.First]])
		if g.isDirect(p) {
			t = g.variableType(p.Type)
		} else {
			name = "_" + name
		}
		params = append(params, g.t.New("param", t, jit.String(names.New(name))))
	}
	if source.Sig.Variadic {
		params = append(params, g.extraParameters(pieces)...)
	}
	return params
}

// receive puts the parameters in their registers.
func (f *function) receive(params []jit.Ref) {
	pieces, _ := cabi.Params(f.source.Sig)
	for i, p := range pieces {
		regs := f.source.Params[p.First:][:p.Count]
		if f.isDirect(p) {
			f.regs[regs[0]] = params[i]
			f.names.New(cabi.RegisterName(f.source.Regs[regs[0]]))
			continue
		}
		for j, v := range f.unpack(p, params[i]) {
			f.assign(regs[j], v)
		}
	}
	if f.source.Sig.Variadic {
		f.saveArguments(pieces, params[len(pieces):])
	}
}

// pack returns a piece, made of the scalars of all the arguments or of the result.
func (f *function) pack(p cabi.Piece, scalars []value) jit.Ref {
	v := scalars[p.First]
	switch {
	case p.Kind == cabi.Copy:
		copied := f.local(f.carrier(p), "_copy")
		f.copy(f.addressOf(copied), v, p.Size)
		return copied
	case p.Kind == cabi.Lanes:
		whole := f.keep(f.int(ir.Int(8*int(p.Size)), 0))
		for i, lane := range scalars[p.First:][:p.Count] {
			f.store(f.offset(f.addressOf(whole.x), uint64(i)*lower.Bytes(p.Type)), lane)
		}
		return f.bitcast(whole.x, f.carrier(p))
	case v.t == ir.FP128:
		return f.bitcast(v.x, f.carrier(p))
	case isSoft(v.t):
		return f.bitcast(f.cast(v.x, f.ctype(ir.I32)), f.carrier(p))
	case !v.t.IsInt() || isWide(v.t):
		return v.x
	case p.SignExt:
		return f.cast(f.signed(v), f.carrier(p))
	}
	return f.cast(v.x, f.carrier(p))
}

// unpack returns the scalars of a piece, which is in a variable.
func (f *function) unpack(p cabi.Piece, x jit.Ref) []value {
	switch t := p.Type; {
	case p.Kind == cabi.Copy:
		return []value{f.addressOf(x)}
	case p.Kind == cabi.Lanes:
		lanes := make([]value, p.Count)
		for i := range lanes {
			lanes[i] = f.load(t, f.offset(f.addressOf(x), uint64(i)*lower.Bytes(t)))
		}
		return lanes
	case t == ir.FP128:
		x = f.bitcast(x, f.ctype(t))
	case isSoft(t):
		x = f.cast(f.bitcast(x, f.ctype(ir.I32)), f.ctype(t))
	case isWide(t):
		return []value{f.keep(value{t, x})}
	case t.IsInt():
		return []value{f.converted(x, t)}
	}
	return []value{{p.Type, x}}
}

// giveBack returns from the function.
func (f *function) giveBack(results []value) {
	sig := f.source.Sig
	pieces := cabi.Results(sig)
	var x jit.Ref
	switch {
	case cabi.ReturnsAddress(sig):
		x = f.register(f.source.Params[0])
	case len(pieces) == 0:
		f.returnVoid()
		return
	case len(pieces) == 1:
		x = f.pack(pieces[0], results)
	default:
		t, offsets := f.resultType(sig)
		x = f.local(t, "_result")
		for i, p := range pieces {
			f.set(f.member(x, p, offsets[i]), f.pack(p, results))
		}
	}
	f.t.Call("block_end_with_return", f.at, f.loc, x)
}

// member returns the place of a piece in a variable that holds a whole result.
func (f *function) member(result jit.Ref, p cabi.Piece, offset uint64) jit.Ref {
	return f.t.Call("rvalue_dereference", f.cast(f.offset(f.addressOf(result), offset).x, f.pointerTo(f.carrier(p))), jit.Ref(0))
}

func (f *function) callOp(op *lower.Op) {
	site, args := op.Call, f.operands(op)
	var results []value
	if s := cabi.Callee(op); s == nil {
		results = f.call(nil, f.operand(site.Callee), site.Sig, args)
	} else {
		results = f.knownCall(s, site.Sig, args)
		if results == nil {
			results = f.callSymbol(s, site.Sig, args)
		}
	}
	for i, r := range site.Results {
		f.assign(r, results[i])
	}
}

func (f *function) callSymbol(s *lower.Symbol, sig *lower.Signature, args []value) []value {
	if f.symbols[s] == nil {
		f.importSymbol(s)
	}
	return f.call(f.symbols[s], value{}, sig, args)
}

// call calls a function that is known, or else the one at an address, and returns the scalars of the result.
func (f *function) call(known *symbol, address value, sig *lower.Signature, args []value) (results []value) {
	pieces, _ := cabi.Params(sig)
	list := make(jit.List, len(pieces))
	for i, p := range pieces {
		list[i] = f.pack(p, args)
	}
	var x jit.Ref
	if p := f.prototypeOf(sig); known != nil && known.prototype.equal(p) {
		x = f.t.New("call", known.ref, jit.Int(len(list)), list)
	} else {
		if known != nil {
			address = f.hide(f.addressOfSymbol(known)) // or GCC might inline it, with the wrong types
		}
		x = f.t.New("call_through_ptr", f.cast(address.x, f.functionPointer(p)), jit.Int(len(list)), list)
	}
	pieces = cabi.Results(sig)
	if len(pieces) == 0 {
		f.eval(x)
		return nil
	}
	t, offsets := f.resultType(sig)
	result := f.local(t, "_result")
	f.set(result, x)
	if len(pieces) == 1 {
		return f.unpack(pieces[0], result)
	}
	for i, p := range pieces {
		results = append(results, f.unpack(p, f.member(result, p, offsets[i]))...)
	}
	return results
}

func (p prototype) equal(q prototype) bool {
	return p.result == q.result && p.variadic == q.variadic && slices.Equal(p.params, q.params)
}

// library calls a function of libgcc or libm.
func (f *function) library(name string, result *ir.Type, args ...value) value {
	types := make([]*ir.Type, len(args))
	for i, arg := range args {
		types[i] = arg.t
	}
	sig, _ := f.CallSignature(ir.FuncOf(result, types, false), types) // scalars cannot fail
	if f.imports[name] == nil {
		f.imports[name] = f.externalFunc(name, f.prototypeOf(sig)) // not weak, since libgcc is an archive
	}
	return f.call(f.imports[name], value{}, sig, args)[0]
}

// understood are the functions of the C library that GCC is told the meaning of, by their types.
var understood = map[string]string{
	"malloc": "ptr (i64)", "calloc": "ptr (i64, i64)", "strlen": "i64 (ptr)", "strcmp": "i32 (ptr, ptr)", "memcmp": "i32 (ptr, ptr, i64)",
	"fabs": "double (double)", "sqrt": "double (double)", "sqrtf": "float (float)", "abs": "i32 (i32)", "labs": "i64 (i64)",
}

// knownCall returns the result of a call to one of those, or nil for any other call.
func (f *function) knownCall(s *lower.Symbol, sig *lower.Signature, args []value) []value {
	declared, _ := s.IR.(*ir.Func)
	if s.Defined || s.Weak || understood[s.Name] == "" || declared == nil || declared.Sig.String() != understood[s.Name] || sig.Result != declared.Result() ||
		!slices.EqualFunc(args, declared.Sig.Fields, func(v value, t *ir.Type) bool { return v.t == t }) {
		return nil
	}
	if s.Name == "abs" || s.Name == "labs" {
		return []value{f.abs(args[0])}
	}
	result := f.keep(f.builtin(s.Name, sig.Result, args...))
	if s.Name == "sqrt" || s.Name == "sqrtf" { // the real one sets errno
		f.when(f.compareFloats(ir.FloatOLT, args[0], f.int(args[0].t, 0)), func() { f.set(result.x, f.callSymbol(s, sig, args)[0].x) })
	}
	return []value{result}
}
