package irbuilder

import (
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine/emit/recipe"
	"irlab/internal/ir"
	"irlab/internal/ir/dialect"
)

func (e *emitter) body(f *ir.Func) {
	out, fn := &e.bodies, e.ids[f]
	method := e.names.New("define_"+f.Name(), "", "")
	names := e.names.Inner()
	e.calls.Line("generator.%s();", method)
	out.Indent = "    "
	fmt.Fprintf(out, "\n  void %s() {\n", method)
	for i, p := range f.Params() {
		e.ids[p] = names.Local(p)
		if len(p.Uses()) > 0 || p.Name() != "" {
			out.Line("Value *%s = %s->getArg(%d);", e.ids[p], fn, i)
		}
		if p.Name() != "" {
			out.Line("%s->setName(%s);", e.ids[p], quote(p.Name()))
		}
	}
	for _, b := range f.Blocks() {
		if !e.early[f] {
			e.ids[b] = names.Local(b)
			out.Line("BasicBlock *%s = BasicBlock::Create(context, %s, %s);", e.ids[b], quote(b.Name()), fn)
		}
	}
	for _, b := range recipe.BlockOrder(f) {
		out.Line("")
		out.Line("builder.SetInsertPoint(%s);", e.ids[b])
		for in := range b.Instrs() {
			e.instr(in, names)
		}
	}
	e.incoming(f)
	out.WriteString("  }\n")
}

func (e *emitter) incoming(f *ir.Func) {
	gap := "\n"
	for in := range f.Instrs() {
		for i := 0; in.Op == ir.OpPhi && i < in.NumIncoming(); i++ {
			e.bodies.WriteString(gap)
			e.bodies.Line("%s->addIncoming(%s, %s);", e.ids[in], e.value(in.IncomingValue(i)), e.ids[in.IncomingBlock(i)])
			gap = ""
		}
	}
}

// A creation is the call that makes an instruction, and the calls on the result that complete it.
type creation struct {
	call  string
	after []step
}

// A step is a call on an instruction. class is what the result must be cast to for it, if anything.
type step struct {
	class, call string
	since       int // the first version of LLVM to have it, if that is after 19
}

func (c *creation) then(format string, args ...any) {
	c.after = append(c.after, step{call: fmt.Sprintf(format, args...)})
}

// create starts a creation by builder.Create<method>. Empty arguments are left out.
func create(method string, args ...string) *creation {
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" })
	if n := len(args); n > 0 && args[n-1] == `""` {
		args = args[:n-1]
	}
	return &creation{call: "builder.Create" + method + "(" + strings.Join(args, ", ") + ")"}
}

func (e *emitter) instr(in *ir.Instr, names *recipe.Names) {
	out, c := &e.bodies, e.creation(in)
	c.after = append(c.after, flagSteps(in)...)
	for _, a := range in.Meta {
		c.after = append(c.after, step{class: "Instruction", call: fmt.Sprintf("setMetadata(%s, %s)", quote(a.Kind), e.nodes[a.Node])})
	}
	if len(in.Uses()) == 0 && len(c.after) == 0 && in.Op != ir.OpPhi {
		out.Line("%s;", c.call)
		return
	}
	e.ids[in] = names.Local(in)
	out.Line("auto *%s = %s;", e.ids[in], c.call)
	for _, s := range c.after {
		receiver := e.ids[in]
		if s.class != "" {
			receiver = "cast<" + s.class + ">(" + receiver + ")"
		}
		if s.since == 0 {
			out.Line("%s->%s;", receiver, s.call)
			continue
		}
		fmt.Fprintf(out, "#if LLVM_VERSION_MAJOR >= %d\n", s.since)
		out.Line("%s->%s;\n#endif", receiver, s.call)
	}
}

// flagSetters has the flags that are set after an instruction is made.
var flagSetters = map[ir.Flags]step{
	ir.FlagExact:      {"Instruction", "setIsExact()", 0},
	ir.FlagDisjoint:   {"PossiblyDisjointInst", "setIsDisjoint(true)", 0},
	ir.FlagNNeg:       {"Instruction", "setNonNeg()", 0},
	ir.FlagSameSign:   {"ICmpInst", "setSameSign()", 20},
	ir.FlagFast:       {"Instruction", "setFast(true)", 0},
	ir.FlagReassoc:    {"Instruction", "setHasAllowReassoc(true)", 0},
	ir.FlagNNaN:       {"Instruction", "setHasNoNaNs(true)", 0},
	ir.FlagNInf:       {"Instruction", "setHasNoInfs(true)", 0},
	ir.FlagNSZ:        {"Instruction", "setHasNoSignedZeros(true)", 0},
	ir.FlagARcp:       {"Instruction", "setHasAllowReciprocal(true)", 0},
	ir.FlagContract:   {"Instruction", "setHasAllowContract(true)", 0},
	ir.FlagAFn:        {"Instruction", "setHasApproxFunc(true)", 0},
	ir.FlagWeak:       {"", "setWeak(true)", 0},
	ir.FlagVolatile:   {"", "setVolatile(true)", 0},
	ir.FlagInAlloca:   {"", "setUsedWithInAlloca(true)", 0},
	ir.FlagSwiftError: {"", "setSwiftError(true)", 0},
}

func flagSteps(in *ir.Instr) (steps []step) {
	flags := in.Flags
	for _, w := range ir.FlagWords {
		if s, ok := flagSetters[w.Flag]; ok && flags.Has(w.Flag) {
			if w.Flag&ir.FlagFast != 0 && (in.Op.Info().Form == ir.FormCast || in.Type().Kind == ir.StructKind) {
				s.since = 20
			}
			steps, flags = append(steps, s), flags&^w.Flag
		}
	}
	return steps
}

func (e *emitter) creation(in *ir.Instr) *creation {
	info, name := in.Op.Info(), quote(in.Name())
	switch {
	case in.IsCall():
		return e.call(in)
	case in.IsPad() || in.IsTerminator():
		return e.control(in)
	case in.Op >= ir.OpAlloca && in.Op <= ir.OpGEP:
		return e.memory(in)
	case in.Op == ir.OpPhi:
		return create("PHI", e.typ(in.Type()), fmt.Sprint(in.NumIncoming()), name)
	}
	operands := recipe.List(in.Operands(), e.value)
	wraps := in.Flags & (ir.FlagNUW | ir.FlagNSW)
	switch {
	case in.Op == ir.OpBitCast && in.Type() == in.Operand(0).Type(): // CreateBitCast would make nothing
		return &creation{call: fmt.Sprintf("builder.Insert(new BitCastInst(%s, %s), %s)", operands, e.typ(in.Type()), name)}
	case in.Op == ir.OpTrunc && wraps != 0:
		return create("Trunc", operands, e.typ(in.Type()), name, strings.ReplaceAll(wrapFlags(in), "Has", "Is"))
	case in.Op == ir.OpPtrToAddr:
		e.Omit("the difference between ptrtoaddr and ptrtoint", "")
		return create("PtrToInt", operands, e.typ(in.Type()), name)
	case info.Form == ir.FormCast || in.Op == ir.OpVAArg:
		return create(info.Builder, operands, e.typ(in.Type()), name)
	case wraps == ir.FlagNSW && in.Op != ir.OpShl:
		return create("NSW"+info.Builder, operands, name)
	case wraps != 0:
		return create(info.Builder, operands, name, wrapFlags(in))
	case in.Op == ir.OpFCmp && (in.Pred == ir.FloatTrue || in.Pred == ir.FloatFalse):
		return create("FCmp", "CmpInst::FCMP_"+strings.ToUpper(in.Pred.String()), operands, name)
	case info.Form == ir.FormCompare:
		return create(info.Builder+strings.ToUpper(in.Pred.String()), operands, name)
	case in.Op == ir.OpExtractValue || in.Op == ir.OpInsertValue:
		return create(info.Builder, operands, "{"+recipe.List(in.More().Indices, number)+"}", name)
	}
	return create(info.Builder, operands, name)
}

var orderings = [...]string{
	ir.Unordered: "Unordered", ir.Monotonic: "Monotonic", ir.Acquire: "Acquire", ir.Release: "Release",
	ir.AcqRel: "AcquireRelease", ir.SeqCst: "SequentiallyConsistent",
}

// atomicity returns an instruction's orderings and scope as arguments.
func atomicity(in *ir.Instr) string {
	code, extra := "AtomicOrdering::"+orderings[in.Ordering], in.More()
	if in.Op == ir.OpCmpXchg {
		code += ", AtomicOrdering::" + orderings[extra.FailureOrdering]
	}
	if extra.SyncScope != "" {
		code += ", context.getOrInsertSyncScopeID(" + quote(extra.SyncScope) + ")"
	}
	return code
}

func (e *emitter) memory(in *ir.Instr) (c *creation) {
	name := quote(in.Name())
	operands := recipe.List(in.Operands(), e.value)
	aligned := ""
	align := ""
	if in.Align != 0 {
		aligned, align = "Aligned", fmt.Sprintf("Align(%d)", in.Align)
	}
	switch in.Op {
	case ir.OpAlloca:
		return e.alloca(in, operands, align)
	case ir.OpGEP:
		base, indices := e.value(in.Operand(0)), e.values(in.Operands()[1:])
		switch in.Flags {
		case 0:
			return create("GEP", e.typ(in.Elem), base, indices, name)
		case ir.FlagInBounds:
			return create("InBoundsGEP", e.typ(in.Elem), base, indices, name)
		}
		return create("GEP", e.typ(in.Elem), base, indices, name, gepFlags(in.Flags))
	case ir.OpFence:
		return create("Fence", atomicity(in))
	case ir.OpLoad:
		c = create(aligned+"Load", e.typ(in.Type()), operands, align, name)
	case ir.OpStore:
		c = create(aligned+"Store", operands, align)
	default:
		return readModifyWrite(in, operands)
	}
	if in.Ordering != ir.NotAtomic {
		c.then("setAtomic(%s)", atomicity(in))
	}
	return c
}

func (e *emitter) alloca(in *ir.Instr, count, align string) *creation {
	if count == "" {
		count = "nullptr"
	}
	if space := in.Type().AddrSpace; space != 0 {
		count = fmt.Sprint(space, ", ", count)
	}
	c := create("Alloca", e.typ(in.Elem), count, quote(in.Name()))
	if align != "" {
		c.then("setAlignment(%s)", align)
	}
	return c
}

func readModifyWrite(in *ir.Instr, operands string) *creation {
	operation := ""
	if rmw := in.More().RMW; rmw != "" {
		operation = recipe.NewWords("Xchg Add Sub And Nand Or Xor Max Min UMax UMin FAdd FSub FMax FMin UIncWrap UDecWrap").Get(rmw)
		if operation == "" {
			dialect.Refuse("atomicrmw %s", rmw)
		}
		operation = "AtomicRMWInst::" + operation
	}
	c := create(in.Op.Info().Builder, operation, operands, fmt.Sprintf("MaybeAlign(%d)", in.Align), atomicity(in))
	if in.Name() != "" {
		c.then("setName(%s)", quote(in.Name()))
	}
	return c
}
