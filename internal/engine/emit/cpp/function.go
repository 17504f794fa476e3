package cpp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A function holds the state of writing one function.
type function struct {
	*emitter
	source *lower.Func
	scope  *cabi.Names
	regs   []register
	labels []string
	text   strings.Builder
	indent string

	lastParam string // for va_start
	stack     string // the ir::Stack, if the function restores its stack
	retry     string // the label of the atomic update in hand
	old       string // what that has loaded
}

type register struct {
	name     string
	declared bool
	read     bool
	writes   int
	home     *lower.Block // where it is written
	travels  bool         // it is used in another block, or written on an edge
}

func (e *emitter) function(s *lower.Symbol) string {
	f := &function{emitter: e, source: e.Func(s), scope: e.names.Inner(), indent: "  "}
	f.regs = make([]register, len(f.source.Regs))
	labels := cabi.NewNames(cabi.Keywords)
	for _, b := range f.source.Blocks {
		name := "nowhere"
		if b.IR != nil && b.IR.Name() != "" {
			name = b.IR.Name()
		} else if b.IR != nil {
			name = "block" + strconv.Itoa(ir.Number(b.IR))
		}
		f.labels = append(f.labels, labels.New(unreserved(name)))
	}
	head := f.receive()
	f.declare()
	for _, b := range f.source.Blocks {
		f.block(b)
	}
	return head + " {\n" + f.text.String() + "}\n"
}

func (f *function) line(format string, args ...any) {
	f.text.WriteString(f.indent)
	fmt.Fprintf(&f.text, format+"\n", args...)
}

func (f *function) name(r lower.Reg) string {
	if f.regs[r].name == "" {
		f.regs[r].name = f.scope.New(unreserved(cabi.RegisterName(f.source.Regs[r])))
	}
	return f.regs[r].name
}

// survey finds where each register is written and read.
func (f *function) survey() {
	for b, op := range cabi.Ops(f.source) {
		written := []lower.Reg{op.Dst}
		if op.Call != nil {
			written = op.Call.Results
		}
		for _, r := range written {
			if r != lower.NoReg {
				reg := &f.regs[r]
				reg.writes, reg.home = reg.writes+1, b
				reg.travels = reg.travels || op.Code == lower.Unset || op.Instr != nil && op.Instr.Op == ir.OpPhi
			}
		}
		if op.Code == lower.StackRestore || op.Code == lower.StackSave {
			f.stack = "stack"
		}
	}
	for b, op := range cabi.Ops(f.source) {
		read := op.Args
		if op.Call != nil {
			read = append(slices.Clip(read), op.Call.Callee)
		}
		for _, v := range read {
			if v.Kind == lower.InReg {
				reg := &f.regs[v.Reg]
				reg.read = true
				reg.travels = reg.travels || reg.home != b && reg.home != f.source.Blocks[0]
			}
		}
	}
}

// declare writes what must be known throughout the function. Any other register is declared where
// it is set, inside the braces of its block, which no goto enters.
func (f *function) declare() {
	f.survey()
	if f.stack != "" {
		f.stack = f.scope.New(f.stack)
		f.line("ir::Stack %s;", f.stack)
	}
	for _, local := range f.source.Locals {
		f.regs[local.Reg].declared = true
		f.line("alignas(%d) char %s[%d];", max(local.Align, 1), f.name(local.Reg), max(local.Size, 1))
	}
	var types []*ir.Type
	names := map[*ir.Type][]string{}
	for r := range f.regs {
		if reg, t := &f.regs[r], f.source.Regs[r].Type; !reg.declared && (reg.travels || reg.writes > 1) {
			reg.declared = true
			if names[t] == nil {
				types = append(types, t)
			}
			names[t] = append(names[t], f.name(lower.Reg(r))+"{}")
		}
	}
	for _, t := range types {
		list := braces(names[t])
		f.line("%s %s;", typeName(t), list[1:len(list)-1])
	}
}

func (f *function) assign(r lower.Reg, x string) {
	if f.regs[r].declared {
		f.line("%s = %s;", f.name(r), x)
	} else {
		f.line("%s %s = %s;", typeName(f.source.Regs[r].Type), f.name(r), x)
		f.regs[r].declared = true
	}
}

// The ways to write an operand: see the emitter's methods of the same names.
func (f *function) plain(v lower.Value) string { return f.operand(v, f.emitter.plain) }
func (f *function) exact(v lower.Value) string { return f.operand(v, f.emitter.exact) }
func (f *function) typed(v lower.Value) string { return f.operand(v, f.emitter.typed) }

func (f *function) operand(v lower.Value, constant func(lower.Value) string) string {
	if v.Kind == lower.InReg {
		return f.name(v.Reg)
	}
	return constant(v)
}

func (f *function) block(b *lower.Block) {
	if b.Index > 0 {
		f.text.WriteString(f.labels[b.Index] + ": {\n")
		f.indent = "    "
		defer f.text.WriteString("  }\n")
	}
	for i := range b.Ops {
		if cabi.FenceBefore(b, i) {
			f.line("__atomic_thread_fence(__ATOMIC_SEQ_CST);")
		}
		switch op := &b.Ops[i]; {
		case op.Code.IsTerminator():
			f.terminate(b, op)
		case op.Code.IsPure():
			f.assign(op.Dst, f.compute(op))
		case op.Code == lower.Call:
			f.call(op)
		default:
			f.effect(op)
		}
	}
}

func (f *function) terminate(b *lower.Block, op *lower.Op) {
	switch op.Code {
	case lower.Jump:
		f.follow(b, b.Edges[0])
	case lower.Branch:
		condition := f.plain(op.Args[0])
		taken := b.Edges[0]
		other := b.Edges[1]
		if taken.To.Index == b.Index+1 {
			condition = "!" + condition
			taken, other = other, taken
		}
		f.guarded("if ("+condition+")", taken)
		f.follow(b, other)
	case lower.Switch:
		f.switchOn(op, b.Edges)
		f.follow(b, b.Edges[0])
	case lower.Return:
		f.giveBack(op.Args)
	case lower.Trap:
		f.line("__builtin_trap();")
	default:
		f.line("__builtin_unreachable();")
	}
}

// follow takes an edge out of b, with no goto if it leads to the next block.
func (f *function) follow(b *lower.Block, e lower.Edge) {
	for _, move := range e.Moves {
		f.assign(move.Dst, f.plain(move.Args[0]))
	}
	if e.To.Index != b.Index+1 {
		f.line("goto %s;", f.labels[e.To.Index])
	}
}

// guarded writes an edge on one line, after an if or a case.
func (f *function) guarded(guard string, e lower.Edge) {
	text := "goto " + f.labels[e.To.Index] + ";"
	if len(e.Moves) > 0 {
		moves := make([]string, len(e.Moves))
		for i, move := range e.Moves {
			moves[i] = f.name(move.Dst) + " = " + f.plain(move.Args[0]) + "; "
		}
		text = "{ " + strings.Join(moves, "") + text + " }"
	}
	f.line("%s %s", guard, text)
}

func (f *function) switchOn(op *lower.Op, edges []lower.Edge) {
	t := op.Args[0].Type
	native := t.IsInt() && cabi.IsMachineWidth(t.Bits)
	if native {
		f.line("switch (%s) {", f.typed(op.Args[0]))
		defer f.line("}")
	}
	seen := map[lower.Value]bool{}
	for i, label := range op.Args[1:] {
		if !seen[label] && native {
			f.guarded("case "+f.exact(label)+":", edges[i+1])
		} else if !seen[label] {
			f.guarded("if ("+f.typed(op.Args[0])+" == "+f.exact(label)+")", edges[i+1])
		}
		seen[label] = true
	}
}
