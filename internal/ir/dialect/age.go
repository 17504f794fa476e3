package dialect

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// The versions of LLVM that [ForVersion] writes for.
const (
	Oldest = 14
	Newest = 22
)

// ForVersion returns the text of a valid module as a version of LLVM reads it, with its data
// layout, and a line for each kind of thing that had to be left out.
func ForVersion(m *ir.Module, version int) (text string, omitted []string, err error) {
	if version >= Newest {
		return Exported(m), nil, nil
	}
	c, err := NewCopy(m)
	if err != nil {
		return "", nil, err
	}
	if version <= Oldest {
		err = c.typePointers("LLVM 14", func(*ir.Const) bool { return true })
	} else {
		err = c.age(version)
	}
	if err != nil {
		return "", nil, err
	}
	return Exported(c.Module), c.Omitted(), nil
}

// An ager takes out of a copy what came after one version of LLVM.
type ager struct {
	*Copy
	version int
	at      ir.GlobalValue // what is being rewritten
}

// age rewrites the copy for a version that has opaque pointers.
func (c *Copy) age(version int) (err error) {
	a := &ager{Copy: c, version: version}
	defer Catch(fmt.Sprint("LLVM ", version), &a.at, &err)
	a.RestoreArguments()
	a.replaceNewIntrinsics()
	a.ageMetadata()
	for _, group := range a.Module.Groups {
		group.Attrs = a.ageAttrs(group.Attrs)
	}
	for symbol := range a.Module.Symbols() {
		a.at = symbol
		switch symbol := symbol.(type) {
		case *ir.Func:
			a.ageFunc(symbol)
		case *ir.Global:
			symbol.Placement = a.ageAttrs(symbol.Placement)
			symbol.Init = a.ageConstant(symbol.Init)
		}
	}
	return nil
}

// overloadedSince has the intrinsics whose names gained a pointer's type, with the version that added it.
var overloadedSince = map[string]int{
	"stacksave": 18, "stackrestore": 18, "va_start": 19, "va_end": 19, "va_copy": 19, "eh.typeid.for": 19,
}

func (a *ager) ageFunc(f *ir.Func) {
	f.Attrs = a.ageCallAttrs(f.Attrs)
	base := baseName(f)
	if a.version < overloadedSince[base] && a.Module.Lookup("llvm."+base) == nil {
		a.journal.Apply(ir.SetSymbolName{Symbol: f, Name: "llvm." + base})
	}
	for in := range f.Instrs() {
		a.ageOperation(in)
		for i, operand := range in.Operands() {
			aged := a.ageConstant(operand)
			if aged != operand {
				a.journal.SetOperand(in, i, aged)
			}
		}
	}
}

// newerFlags returns the flags that the version does not allow on an instruction.
func (a *ager) newerFlags(in *ir.Instr) ir.Flags {
	var newer ir.Flags
	isCast := in.Op.Info().Form == ir.FormCast
	if a.version < 18 {
		newer |= ir.FlagDisjoint | ir.FlagNNeg
	}
	if a.version < 19 && (isCast || in.Op == ir.OpGEP) {
		newer |= ir.FlagNUSW | ir.FlagNUW | ir.FlagNSW
	}
	if a.version < 19 && in.Op == ir.OpUIToFP {
		newer |= ir.FlagNNeg
	}
	if a.version < 20 {
		newer |= ir.FlagSameSign
	}
	if a.version < 20 && (isCast || in.Type().Kind == ir.StructKind) {
		newer |= ir.FlagFast
	}
	return newer
}

// dropFlags takes some flags off an instruction.
func (a *ager) dropFlags(in *ir.Instr, flags ir.Flags) {
	for _, w := range ir.FlagWords {
		if (in.Flags & flags).Has(w.Flag) {
			a.Omit("flags", in.Op.String()+" "+w.Word)
			in.Flags &^= w.Flag
		}
	}
}

// ageOperation rewrites all of an instruction, or of a constant expression, but its operands.
func (a *ager) ageOperation(in *ir.Instr) {
	a.dropFlags(in, a.newerFlags(in))
	if in.Op == ir.OpPtrToAddr {
		in.Op = ir.OpPtrToInt
	}
	if in.Extra == nil {
		return
	}
	extra := in.More()
	extra.Attrs = a.ageCallAttrs(extra.Attrs)
	if a.version < 19 && extra.InRange != "" {
		a.Omit("flags", "inrange")
		extra.InRange = ""
	}
	in.Extra = &extra
}

// ageConstant returns v, which may be nil or no constant, as the version has it.
func (a *ager) ageConstant(v ir.Value) ir.Value {
	c, ok := v.(*ir.Const)
	if !ok || c.Kind != ir.ConstExpr && c.Kind != ir.ConstAggregate && c.Kind != ir.ConstSplat {
		return v
	}
	aged := *c
	switch {
	case c.Kind == ir.ConstExpr:
		aged.Expr = c.Expr.Clone(a.ageConstants(c.Expr.Operands())...)
		a.ageOperation(aged.Expr)
	case c.Kind == ir.ConstSplat && a.version < 18:
		if c.Typ.Scalable || c.Typ.Len > longestSplat {
			Refuse("a splat of type %s", c.Typ)
		}
		aged.Kind = ir.ConstAggregate
		aged.Elems = slices.Repeat(a.ageConstants(c.Elems), int(c.Typ.Len))
	default:
		aged.Elems = a.ageConstants(c.Elems)
	}
	return &aged
}

func (a *ager) ageConstants(values []ir.Value) []ir.Value {
	aged := make([]ir.Value, len(values))
	for i, v := range values {
		aged[i] = a.ageConstant(v)
	}
	return aged
}

// attrSince has the attributes that came after LLVM 15, with the version that added each.
var attrSince = map[string]int{
	"skipprofile": 16, "nofpclass": 17,
	"dead_on_unwind": 18, "writable": 18, "optdebug": 18, "coro_only_destroy_when_complete": 18, "code_model": 18,
	"range": 19, "initializes": 19, "sanitize_numerical_stability": 19, "hybrid_patchable": 19,
	"noext": 20, "nodivergencesource": 20, "coro_elide_safe": 20, "sanitize_type": 20,
	"sanitize_realtime": 20, "sanitize_realtime_blocking": 20,
	"captures": 21, "dead_on_return": 21,
	"nocreateundeforpoison": 22, "sanitize_alloc_token": 22,
}

func (a *ager) ageAttrs(list ir.Attrs) (aged ir.Attrs) {
	for _, attr := range list {
		switch {
		case attr.Group != nil || attr.Form >= ir.AttrKey:
			aged = append(aged, attr)
		case attr.Name == "memory" && a.version < 16:
			aged = append(aged, a.memoryWords(attr.Arg)...)
		case attr.Name == "memory":
			attr.Arg = a.ageMemory(attr.Arg)
			aged = append(aged, attr)
		case a.version >= attrSince[attr.Name]:
			aged = append(aged, attr)
		case attr.Name == "captures" && attr.Arg == "none":
			aged = append(aged, ir.Attr{Name: "nocapture"})
		default:
			a.Omit("attributes", attr.Name)
		}
	}
	return aged
}

// ageMemory merges each newer location of a memory(...) attribute into the one that it was split from.
func (a *ager) ageMemory(arg string) string {
	hasErrno := a.version >= 21
	if !strings.Contains(arg, "target_mem") && (hasErrno || !strings.Contains(arg, "errnomem")) {
		return arg
	}
	m := ParseMemory(arg)
	known := fmt.Sprintf("argmem: %s, inaccessiblemem: %s", m.Access("argmem"), m.Inaccessible())
	if hasErrno {
		return fmt.Sprintf("%s, %s, errnomem: %s", m[""], known, m.Access("errnomem"))
	}
	return m.Elsewhere() + ", " + known
}

func (a *ager) ageCallAttrs(attrs ir.CallAttrs) ir.CallAttrs {
	attrs.Fn = a.ageAttrs(attrs.Fn)
	attrs.Result = a.ageAttrs(attrs.Result)
	attrs.Params = slices.Clone(attrs.Params)
	for i, list := range attrs.Params {
		attrs.Params[i] = a.ageAttrs(list)
	}
	return attrs
}
