package cpp

import (
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// effect writes an operation on memory.
func (f *function) effect(op *lower.Op) {
	switch a := f.list(op.Args, f.plain); op.Code {
	case lower.Load:
		f.load(op)
	case lower.Store:
		f.store(op)
	case lower.Copy:
		f.line("__builtin_%s(%s);", []string{"memcpy", "memmove"}[op.N], strings.Join(a, ", "))
	case lower.Fill:
		f.line("__builtin_memset(%s);", strings.Join(a, ", "))
	case lower.Alloca:
		f.assign(op.Dst, f.alloca(f.typed(op.Args[0]), op.N))
	case lower.StackSave:
		f.assign(op.Dst, f.stack+".top")
	case lower.StackRestore:
		f.line("%s.restore(%s);", f.stack, a[0])
	case lower.VAStart:
		f.line("__builtin_va_start(%s, %s);", list(a[0]), f.lastParam)
		if needsFirst(f.source.Sig) {
			f.line("ir::restart_list(%s, %s);", a[0], f.lastParam)
		}
	case lower.VACopy:
		f.line("__builtin_va_copy(%s, %s);", list(a[0]), list(a[1]))
	case lower.VAEnd:
		f.line("__builtin_va_end(%s);", list(a[0]))
	case lower.VAArg:
		f.nextArgument(op, a[0])
	}
}

func list(address string) string { return "*(ir::List *)" + address }

func (f *function) alloca(size string, align uint64) string {
	switch by := f.exact(lower.Const(ir.I64, align)); {
	case f.stack != "":
		return f.stack + ".allocate(" + size + ", " + by + ")"
	case align > 16:
		return "ir::aligned(__builtin_alloca(" + size + " + " + by + "), " + by + ")"
	}
	return "Ptr(__builtin_alloca(" + size + "))"
}

// nextArgument reads an argument as the type that it travels in, and gives the address of the copy.
func (f *function) nextArgument(op *lower.Op, address string) {
	t := op.Instr.Type()
	size := f.VAType(t).Size
	carrier := "u64"
	switch {
	case t == ir.X86FP80:
		carrier = "long double"
	case size > 16:
		carrier = byValue(cabi.Piece{Size: size, Align: 8})
	case (t.IsFloat() || t.IsVector()) && size > 8:
		carrier = "ir::Xmm"
	case t.IsFloat() || t.IsVector():
		carrier = "double"
	case size > 8:
		carrier = "u128"
	}
	name := f.scope.New("argument")
	f.line("auto %s = __builtin_va_arg(%s, %s);", name, list(address), carrier)
	f.assign(op.Dst, "Ptr(&"+name+")")
}

// place returns the name of the variable that an access is to the whole of, or "".
func (f *function) place(op *lower.Op, t *ir.Type) string {
	a := op.Args[0]
	if a.Kind == lower.Address && a.Bits == 0 && f.scalarVariable(a.Symbol) == t && manner(op, t) == "" && (op.Code == lower.Load || !a.Symbol.ReadOnly) {
		return f.symbols[a.Symbol]
	}
	return ""
}

// manner returns the end of the name of the function that makes an access.
func manner(op *lower.Op, t *ir.Type) string {
	switch {
	case cabi.IsAtomic(op):
		return "_atomic"
	case isOdd(t) || t == ir.I1 && op.Code == lower.Load:
		return "_bits"
	case op.Flags.Has(ir.FlagVolatile):
		return "_volatile"
	}
	return ""
}

func (f *function) load(op *lower.Op) {
	if name := f.place(op, op.Type); name != "" {
		f.assign(op.Dst, name)
		return
	}
	if cabi.IsAtomic(op) && cabi.IsUpdate(op) {
		f.retry, f.old = f.scope.New("retry_update"), f.name(op.Dst)
		f.line("%s:", f.retry)
	}
	f.assign(op.Dst, "ir::load"+manner(op, op.Type)+"<"+typeName(op.Type)+">("+f.plain(op.Args[0])+")")
}

func (f *function) store(op *lower.Op) {
	t := op.Args[1].Type
	address := f.plain(op.Args[0])
	x := f.plain(op.Args[1])
	switch name := f.place(op, t); {
	case name != "":
		f.line("%s = %s;", name, x)
	case f.retry != "":
		f.line("if (!ir::exchange<%s>(%s, %s, %s)) goto %s;", typeName(t), address, f.old, x, f.retry)
		f.retry = ""
	default:
		f.line("ir::store%s<%s>(%s, %s);", manner(op, t), typeName(t), address, x)
	}
}
