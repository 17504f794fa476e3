package star

import (
	"iter"
	"math/big"
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// This file has what a script can ask of values, instructions, blocks, functions, loops and types.
// The tables are made on first use, to keep them out of irlab's start.

func property[T any](get func(*interpreter, T) starlark.Value) member[T] {
	return member[T]{property: get}
}

func method[T any](do func(call, T) starlark.Value) member[T] { return member[T]{method: do} }

func predicate[T any](holds func(T) bool) member[T] {
	return property(func(_ *interpreter, x T) starlark.Value { return starlark.Bool(holds(x)) })
}

func text[T any](get func(T) string) member[T] {
	return property(func(_ *interpreter, x T) starlark.Value { return starlark.String(get(x)) })
}

func blocks[T any](get func(*interpreter, T) []*ir.Block) member[T] {
	return property(func(it *interpreter, x T) starlark.Value { return wrapSlice(it, get(it, x)) })
}

var valueMembers = sync.OnceValue(func() members[ir.Value] {
	return members[ir.Value]{
		"name":       text(nameOf),
		"text":       text(textOf),
		"type":       property(func(_ *interpreter, v ir.Value) starlark.Value { return irType{t: v.Type()} }),
		"isConstant": predicate(ir.IsConstant),
		"isErased":   predicate(func(ir.Value) bool { return false }),
		// Any value can be asked for its opcode, which saves a test of what it is.
		"opcode":             property(func(*interpreter, ir.Value) starlark.Value { return starlark.None }),
		"signedValue":        integerValue((*ir.Const).Signed),
		"unsignedValue":      integerValue((*ir.Const).Unsigned),
		"users":              property(usersOf),
		"uses":               property(usesOf),
		"replaceAllUsesWith": method(replaceAllUsesWith),
	}
})

func nameOf(v ir.Value) string {
	if named, ok := v.(ir.Named); ok {
		return named.Name()
	}
	return ""
}

func textOf(v ir.Value) string {
	switch v := v.(type) {
	case *ir.Instr:
		return asm.Brief(v)
	case *ir.Block:
		return asm.Block(v)
	case *ir.Func:
		return asm.Func(v)
	}
	return asm.Operand(v)
}

func integerValue(read func(*ir.Const) *big.Int) member[ir.Value] {
	return property(func(_ *interpreter, v ir.Value) starlark.Value {
		if c, ok := v.(*ir.Const); ok && c.Kind == ir.ConstInt && c.Type().IsInt() {
			return starlark.MakeBigInt(read(c))
		}
		return starlark.None
	})
}

// uses returns the uses of v in the function in hand, in text order.
func (it *interpreter) uses(v ir.Value) []ir.Use {
	if local, ok := v.(ir.Local); ok {
		return ir.SortedUses(local)
	}
	var uses []ir.Use
	for in := range instructions(it.function.Instrs()) {
		it.charge(1)
		for i, operand := range in.Operands() {
			if ir.SameValue(operand, v) {
				uses = append(uses, ir.Use{User: in, Index: i})
			}
		}
	}
	return uses
}

func usersOf(it *interpreter, v ir.Value) starlark.Value {
	var users []*ir.Instr
	for _, use := range it.uses(v) {
		users = append(users, use.User)
	}
	return wrapSlice(it, slices.Compact(users))
}

func usesOf(it *interpreter, v ir.Value) starlark.Value {
	var pairs []starlark.Value
	for _, use := range it.uses(v) {
		pairs = append(pairs, starlark.Tuple{wrap(it, use.User), scriptIndex(use)})
	}
	return starlark.NewList(pairs)
}

// instructions leaves out debug records, so that a script does the same with -g as without.
func instructions(all iter.Seq[*ir.Instr]) iter.Seq[*ir.Instr] {
	return func(yield func(*ir.Instr) bool) {
		for in := range all {
			if in.Op != ir.OpDebug && !yield(in) {
				return
			}
		}
	}
}

func neighbour(step func(*ir.Instr) *ir.Instr) member[*ir.Instr] {
	return property(func(it *interpreter, in *ir.Instr) starlark.Value {
		in = step(in)
		for in != nil && in.Op == ir.OpDebug {
			in = step(in)
		}
		return wrap(it, in)
	})
}

func mayWrite(in *ir.Instr) bool { return analysis.MemoryMode(in)&analysis.Writes != 0 }

var instrMembers = sync.OnceValue(func() members[*ir.Instr] {
	type instr = *ir.Instr
	return members[instr]{
		"opcode":     text(func(in instr) string { return in.Op.String() }),
		"operands":   property(operandsOf),
		"parent":     property(func(it *interpreter, in instr) starlark.Value { return wrap(it, in.Block()) }),
		"next":       neighbour(instr.Next),
		"prev":       neighbour(instr.Prev),
		"predicate":  property(predicateOf),
		"flags":      property(flagsOf),
		"expression": property(expressionOf),
		"pointer":    property(func(it *interpreter, in instr) starlark.Value { return wrap(it, in.Address()) }),
		"callee":     property(calleeOf),
		"incoming":   property(incomingOf),
		"allocatedType": property(func(_ *interpreter, in instr) starlark.Value {
			if in.Op != ir.OpAlloca {
				return starlark.None
			}
			return irType{t: in.Elem}
		}),
		"successors": property(func(it *interpreter, in instr) starlark.Value { return wrapAll(it, in.Succs()) }),

		"isTerminator":      predicate(instr.IsTerminator),
		"isBinaryOp":        predicate(func(in instr) bool { return in.Op.Info().Form == ir.FormBinary }),
		"isCast":            predicate(func(in instr) bool { return in.Op.Info().Form == ir.FormCast }),
		"isCommutative":     predicate(func(in instr) bool { return in.Op.Info().Commutative }),
		"isSimple":          predicate(instr.IsSimpleAccess),
		"mayReadFromMemory": predicate(func(in instr) bool { return analysis.MemoryMode(in)&analysis.Reads != 0 }),
		"mayWriteToMemory":  predicate(mayWrite),
		"mayHaveSideEffects": predicate(func(in instr) bool {
			return mayWrite(in) || analysis.IsVolatile(in) || analysis.MayUnwind(in) || analysis.MayNotReturn(in)
		}),
		"isSafeToSpeculate": predicate(func(in instr) bool {
			safe, _ := analysis.Speculatable(in)
			return safe
		}),
		"isIdenticalTo": method(func(c call, in instr) starlark.Value {
			var other arg[instr]
			c.unpack("other", &other)
			same := in.SameOperation(other.v) && in.Flags == other.v.Flags && slices.EqualFunc(in.Operands(), other.v.Operands(), ir.SameValue)
			return starlark.Bool(same)
		}),

		"moveBefore":      method(moveBefore),
		"cloneBefore":     method(cloneBefore),
		"replaceWith":     method(replaceWith),
		"eraseFromParent": method(eraseFromParent),
		"setOperand":      method(setOperand),
		"setFlags":        method(setFlags),
		"addIncoming":     method(addIncoming),
		"foldBranch":      method(foldBranch),
	}
})

// operandsOf gives the arguments of a call, without its callee, so that operands[0] is what it is in LLVM.
func operandsOf(it *interpreter, in *ir.Instr) starlark.Value {
	if in.IsCall() {
		return wrapSlice(it, in.Args())
	}
	if in.Op != ir.OpPhi {
		return wrapSlice(it, in.Operands())
	}
	var values []ir.Value
	for i := range in.NumIncoming() {
		values = append(values, in.IncomingValue(i))
	}
	return wrapSlice(it, values)
}

// operandIndex turns a position in what operandsOf gives into one among all of an instruction's operands.
func operandIndex(in *ir.Instr, i int) (index int, ok bool) {
	switch {
	case in.IsCall():
		return i + 1, 0 <= i && i < len(in.Args())
	case in.Op == ir.OpPhi:
		return 2 * i, 0 <= i && i < in.NumIncoming()
	}
	return i, 0 <= i && i < len(in.Operands())
}

// scriptIndex is the inverse of operandIndex. It is None for a callee, or the block of a phi's entry.
func scriptIndex(use ir.Use) starlark.Value {
	i := use.Index
	if use.User.IsCall() {
		i--
	} else if use.User.Op == ir.OpPhi {
		i /= 2
	}
	if index, ok := operandIndex(use.User, i); !ok || index != use.Index {
		return starlark.None
	}
	return starlark.MakeInt(i)
}

func predicateOf(_ *interpreter, in *ir.Instr) starlark.Value {
	if in.Op.Info().Form != ir.FormCompare {
		return starlark.None
	}
	return starlark.String(in.Pred.String())
}

func flagsOf(_ *interpreter, in *ir.Instr) starlark.Value {
	var list []starlark.Value
	for _, f := range ir.FlagWords {
		if in.Flags.Has(f.Flag) {
			list = append(list, starlark.String(f.Word))
		}
	}
	return starlark.NewList(list)
}

func calleeOf(it *interpreter, in *ir.Instr) starlark.Value {
	if !in.IsCall() {
		return starlark.None
	}
	return wrap(it, in.Operand(0))
}

func incomingOf(it *interpreter, in *ir.Instr) starlark.Value {
	var pairs []starlark.Value
	for i := 0; in.Op == ir.OpPhi && i < in.NumIncoming(); i++ {
		pairs = append(pairs, starlark.Tuple{wrap(it, in.IncomingValue(i)), wrap(it, in.IncomingBlock(i))})
	}
	return starlark.NewList(pairs)
}

var blockMembers = sync.OnceValue(func() members[*ir.Block] {
	type block = *ir.Block
	return members[block]{
		"instructions": property(func(it *interpreter, b block) starlark.Value { return wrapAll(it, instructions(b.Instrs())) }),
		"phis":         property(func(it *interpreter, b block) starlark.Value { return wrapAll(it, b.Phis()) }),
		"firstNonPHI":  property(firstNonPhi),
		"terminator":   property(func(it *interpreter, b block) starlark.Value { return wrap(it, b.Terminator()) }),
		"parent":       property(func(it *interpreter, b block) starlark.Value { return wrap(it, b.Func()) }),
		"predecessors": blocks(func(it *interpreter, b block) []block { return it.cfg().Preds(b) }),
		"successors":   property(func(it *interpreter, b block) starlark.Value { return wrapAll(it, b.Succs()) }),
		"isReachable":  property(func(it *interpreter, b block) starlark.Value { return starlark.Bool(it.cfg().Reachable(b)) }),
		"idom":         property(func(it *interpreter, b block) starlark.Value { return wrap(it, it.cfg().Idom(b)) }),
		"children":     blocks(func(it *interpreter, b block) []block { return it.cfg().Children(b) }),
		"frontier":     blocks(func(it *interpreter, b block) []block { return it.cfg().Frontier(b) }),
		"loop":         property(func(it *interpreter, b block) starlark.Value { return wrapLoop(it, it.cfg().Loops().Of(b)) }),

		"splitPredecessors":    method(splitPredecessors),
		"mergeIntoPredecessor": method(mergeIntoPredecessor),
	}
})

func firstNonPhi(it *interpreter, b *ir.Block) starlark.Value {
	for in := range instructions(b.Instrs()) {
		if in.Op != ir.OpPhi {
			return wrap(it, in)
		}
	}
	return starlark.None
}

// ofBody is a property that only the function in hand has. Of a callee, a script sees the outside.
func ofBody(get func(*interpreter, *ir.Func) starlark.Value) member[*ir.Func] {
	return property(func(it *interpreter, f *ir.Func) starlark.Value {
		if f != it.function {
			refuse("a script looks inside one function at a time, and it is working on %s, not %s", it.function, f)
		}
		return get(it, f)
	})
}

var funcMembers = sync.OnceValue(func() members[*ir.Func] {
	type function = *ir.Func
	return members[function]{
		"args":             ofBody(func(it *interpreter, f function) starlark.Value { return wrapSlice(it, f.Params()) }),
		"entry":            ofBody(func(it *interpreter, f function) starlark.Value { return wrap(it, f.Entry()) }),
		"blocks":           ofBody(func(it *interpreter, f function) starlark.Value { return wrapSlice(it, f.Blocks()) }),
		"reversePostOrder": ofBody(func(it *interpreter, _ function) starlark.Value { return wrapSlice(it, it.cfg().ReversePostOrder()) }),
		"instructions":     ofBody(func(it *interpreter, f function) starlark.Value { return wrapAll(it, instructions(f.Instrs())) }),
		"loops":            ofBody(func(it *interpreter, _ function) starlark.Value { return wrapLoops(it, it.cfg().Loops().All) }),
		"isDeclaration":    predicate(function.IsDeclaration),
		"hasAttribute": method(func(c call, f function) starlark.Value {
			var name string
			c.unpack("name", &name)
			return starlark.Bool(f.Attrs.Fn.Has(name))
		}),
		"removeUnreachableBlocks": method(removeUnreachableBlocks),
	}
})

var loopMembers = sync.OnceValue(func() members[*analysis.Loop] {
	type natural = *analysis.Loop
	return members[natural]{
		"header":        property(func(it *interpreter, l natural) starlark.Value { return wrap(it, l.Header) }),
		"preheader":     property(func(it *interpreter, l natural) starlark.Value { return wrap(it, l.Preheader()) }),
		"latches":       blocks(func(_ *interpreter, l natural) []*ir.Block { return l.Latches }),
		"blocks":        blocks(func(_ *interpreter, l natural) []*ir.Block { return l.Blocks() }),
		"exitBlocks":    blocks(func(_ *interpreter, l natural) []*ir.Block { return l.Exits() }),
		"exitingBlocks": blocks(exitingBlocks),
		"instructions":  property(instructionsOfLoop),
		"parent":        property(func(it *interpreter, l natural) starlark.Value { return wrapLoop(it, l.Parent) }),
		"subLoops":      property(func(it *interpreter, l natural) starlark.Value { return wrapLoops(it, l.Children) }),
		"depth":         property(func(_ *interpreter, l natural) starlark.Value { return starlark.MakeInt(l.Depth) }),
		"tripCount":     property(tripCount),
		"contains": method(func(c call, l natural) starlark.Value {
			var x arg[ir.Value]
			c.unpack("x", &x)
			b, isBlock := x.v.(*ir.Block)
			return starlark.Bool(isBlock && l.Contains(b) || l.Defines(x.v))
		}),
		"isGuaranteedToExecute": method(func(c call, l natural) starlark.Value {
			var in arg[*ir.Instr]
			c.unpack("instruction", &in)
			return starlark.Bool(l.Defines(in.v) && c.guarantee(l).Runs(in.v))
		}),
		"insertPreheader": method(insertPreheader),
	}
})

func exitingBlocks(_ *interpreter, l *analysis.Loop) []*ir.Block {
	var exiting []*ir.Block
	for _, edge := range l.ExitEdges() {
		exiting = append(exiting, edge.From)
	}
	return slices.Compact(exiting)
}

func instructionsOfLoop(it *interpreter, l *analysis.Loop) starlark.Value {
	var all []*ir.Instr
	for _, b := range l.Blocks() {
		all = slices.AppendSeq(all, instructions(b.Instrs()))
	}
	return wrapSlice(it, all)
}

func tripCount(_ *interpreter, l *analysis.Loop) starlark.Value {
	if trips := l.TripCount(); trips.Count != nil && trips.Exact {
		return starlark.MakeBigInt(trips.Count)
	}
	return starlark.None
}

var typeMembers = sync.OnceValue(func() members[*ir.Type] {
	return members[*ir.Type]{
		"isInteger": predicate((*ir.Type).IsInt),
		"isFloat":   predicate((*ir.Type).IsFloat),
		"isPointer": predicate((*ir.Type).IsPtr),
		"isVector":  predicate((*ir.Type).IsVector),
		"bitWidth": property(func(_ *interpreter, t *ir.Type) starlark.Value {
			if !t.IsInt() {
				return starlark.None
			}
			return starlark.MakeInt(t.Bits)
		}),
	}
})
