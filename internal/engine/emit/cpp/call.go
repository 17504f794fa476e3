package cpp

import (
	"fmt"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

func byValue(p cabi.Piece) string { return fmt.Sprintf("ir::ByValue<%d, %d>", p.Size, p.Align) }

// carrier returns the type in which a piece is passed.
func carrier(p cabi.Piece) string {
	switch t := p.Type; {
	case p.Kind == cabi.Copy:
		return byValue(p)
	case p.Kind == cabi.Lanes && p.Size == 16:
		return "ir::Xmm"
	case p.Kind == cabi.Lanes || t == ir.BFloat:
		return "double"
	case p.SignExt && t.IsInt() && t.Bits < 32:
		return signedName(t)
	case isOdd(t) && t.Bits < 128:
		return fmt.Sprint("u", cabi.Container(t.Bits))
	}
	return typeName(p.Type)
}

func (e *emitter) resultType(sig *lower.Signature) string {
	pieces := cabi.Results(sig)
	switch {
	case cabi.ReturnsAddress(sig):
		return "Ptr"
	case len(pieces) == 0:
		return "void"
	case len(pieces) == 1:
		return carrier(pieces[0])
	case cabi.IsComplex(pieces):
		return "__complex__ long double"
	}
	var members strings.Builder
	for i, p := range pieces {
		fmt.Fprintf(&members, " %s f%d __attribute__((aligned(8)));", carrier(p), i)
	}
	if e.results[members.String()] == "" {
		name := e.names.New("Results")
		e.results[members.String()] = name
		fmt.Fprintf(&e.types.Definitions, "struct %s {%s };\n", name, &members)
	}
	return e.results[members.String()]
}

// needsFirst reports whether a function is variadic and has no fixed parameter, so that its definition must make one up.
func needsFirst(sig *lower.Signature) bool {
	_, fixed := cabi.Params(sig)
	return sig.Variadic && fixed == 0
}

// declarator returns "T name(params)". The parameters are unnamed if names is nil.
func (e *emitter) declarator(sig *lower.Signature, name string, names []string) string {
	pieces, fixed := cabi.Params(sig)
	params := make([]string, max(fixed, len(names)))
	for i := range params {
		params[i] = "u64"
		if i < fixed {
			params[i] = carrier(pieces[i])
		}
		if names != nil {
			params[i] = cabi.Join(params[i], names[i])
		}
	}
	if sig.Variadic {
		params = append(params, "...")
	}
	result := e.resultType(sig)
	if name == "main" {
		result = "int"
	}
	return result + " " + name + "(" + strings.Join(params, ", ") + ")"
}

// signature returns the type with which a function is declared. One that only an intrinsic calls has that of the call.
func (e *emitter) signature(s *lower.Symbol) *lower.Signature {
	if s.Defined {
		return e.Func(s).Sig
	}
	if f, ok := s.IR.(*ir.Func); ok {
		if sig, failure := e.Signature(f); failure == nil {
			return sig
		}
	}
	if e.implied[s] != nil {
		return e.implied[s]
	}
	return &lower.Signature{Result: ir.Void}
}

func linkage(s *lower.Symbol) string {
	if isPlainMain(s) {
		return ""
	}
	if isPublic(s) && !isMain(s) {
		return `extern "C" `
	}
	return "static "
}

func (e *emitter) prototype(s *lower.Symbol) string {
	var names []string
	if s.Defined && needsFirst(e.signature(s)) {
		names = []string{""}
	}
	return linkage(s) + e.declarator(e.signature(s), e.symbols[s], names) + e.attributes(s) + ";\n"
}

// receive returns the head of the function, and writes what puts its parameters in their registers.
func (f *function) receive() string {
	pieces, _ := cabi.Params(f.source.Sig)
	names := make([]string, len(pieces))
	for i, p := range pieces {
		regs := f.source.Params[p.First:][:p.Count]
		if p.Kind == cabi.Scalar && carrier(p) == typeName(p.Type) {
			names[i], f.regs[regs[0]].declared = f.name(regs[0]), true
			continue
		}
		names[i] = f.scope.New(cabi.RegisterName(f.source.Regs[regs[0]]) + "_passed")
		f.unpack(p, names[i], regs)
	}
	if needsFirst(f.source.Sig) {
		names = append(names, f.scope.New("first"))
	}
	if len(names) > 0 {
		f.lastParam = names[len(names)-1]
	}
	return linkage(f.source.Symbol) + f.declarator(f.source.Sig, f.symbols[f.source.Symbol], names)
}

// unpack sets the registers of a piece from x, which names it.
func (f *function) unpack(p cabi.Piece, x string, regs []lower.Reg) {
	switch name := typeName(f.source.Regs[regs[0]].Type); {
	case p.Kind == cabi.Copy:
		f.assign(regs[0], "Ptr(&"+x+")")
	case p.Kind == cabi.Lanes || p.Type == ir.BFloat:
		for i, r := range regs {
			f.assign(r, fmt.Sprintf("ir::lane<%s>(%s, %d)", name, x, i))
		}
	case isOdd(p.Type) && p.Type.Bits < 128:
		f.assign(regs[0], "ir::resize<"+name+">("+x+")")
	default:
		f.assign(regs[0], x)
	}
}

// pack returns a piece of the arguments or of the result. An extra one is not converted to a
// parameter's type, and C++ must be kept from making a double of a float.
func (f *function) pack(p cabi.Piece, scalars []lower.Value, extra bool) string {
	switch v := scalars[p.First]; {
	case p.Kind == cabi.Copy:
		return fmt.Sprintf("ir::by_value<%d, %d>(%s)", p.Size, p.Align, f.plain(v))
	case p.Kind == cabi.Lanes && p.Type == ir.Ptr:
		return "ir::pack<" + carrier(p) + ", Ptr>(" + strings.Join(f.list(scalars[p.First:][:p.Count], f.typed), ", ") + ")"
	case p.Kind == cabi.Lanes || v.Type == ir.BFloat:
		return "ir::pack<" + carrier(p) + ">(" + strings.Join(f.list(scalars[p.First:][:p.Count], f.typed), ", ") + ")"
	case extra && v.Type.IsFloat() && v.Type.Bits < 64:
		return "ir::pack<double>(" + f.typed(v) + ")"
	case p.SignExt && v.Type.IsInt() && v.Type.Bits < 32:
		return f.signed(v)
	case isOdd(v.Type) && v.Type.Bits < 128:
		return "ir::resize<" + carrier(p) + ">(" + f.plain(v) + ")"
	case extra && v.Type != ir.I32:
		return f.typed(v)
	default:
		return f.plain(v)
	}
}

func (f *function) giveBack(results []lower.Value) {
	switch pieces := cabi.Results(f.source.Sig); {
	case cabi.ReturnsAddress(f.source.Sig):
		f.line("return %s;", f.name(f.source.Params[0]))
	case len(pieces) == 0:
		f.line("return;")
	case len(pieces) == 1:
		f.line("return %s;", f.pack(pieces[0], results, false))
	default:
		members := make([]string, len(pieces))
		for i, p := range pieces {
			members[i] = f.pack(p, results, false)
			if members[i][0] == '-' {
				members[i] = cast(carrier(p), members[i]) // braces allow no narrowing
			}
		}
		f.line("return %s;", braces(members))
	}
}

// callee returns a function, converted if it is called with another type than it is declared with.
func (e *emitter) callee(s *lower.Symbol, sig *lower.Signature) string {
	declared := e.signature(s)
	if e.declarator(declared, "", nil) == e.declarator(sig, "", nil) && (!s.Defined || !needsFirst(declared)) {
		return e.symbols[s]
	}
	return "((" + e.declarator(sig, "(*)", nil) + ")" + e.symbols[s] + ")"
}

func (f *function) call(op *lower.Op) {
	site := op.Call
	pieces, fixed := cabi.Params(site.Sig)
	args := make([]string, len(pieces))
	for i, p := range pieces {
		args[i] = f.pack(p, op.Args, i >= fixed)
	}
	var x string
	if s := cabi.Callee(op); s != nil {
		x = f.callee(s, site.Sig)
	} else {
		x = "((" + f.declarator(site.Sig, "(*)", nil) + ")" + f.typed(site.Callee) + ")"
	}
	x += "(" + strings.Join(args, ", ") + ")"
	pieces = cabi.Results(site.Sig)
	switch {
	case len(pieces) == 0 || len(pieces) == 1 && pieces[0].Count == 1 && !f.regs[site.Results[0]].read:
		f.line("%s;", x)
	case len(pieces) == 1 && pieces[0].Count == 1:
		f.unpack(pieces[0], x, site.Results)
	default:
		name := f.scope.New("returned")
		f.line("auto %s = %s;", name, x)
		for i, p := range pieces {
			member := fmt.Sprintf("%s.f%d", name, i)
			if len(pieces) == 1 {
				member = name
			} else if cabi.IsComplex(pieces) {
				member = []string{"__real__ ", "__imag__ "}[i] + name
			}
			f.unpack(p, member, site.Results[p.First:][:p.Count])
		}
	}
}
