package loopform

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/intrinsic"
	"irlab/internal/ir/words"
	"irlab/internal/sem/fold"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/surgery"
)

// Idiom recognition finds a loop that does, an element at a time, what the library does in one call.
// It takes the store out of the loop, and leaves the loop itself, which may now be empty, to adce.

const (
	countMemset = "LoopIdiom_Memset"
	countMemcpy = "LoopIdiom_Memcpy"
)

// Idiom is the pass loop-idiom.
var Idiom = &pass.Pass{
	Name:     "loop-idiom",
	Summary:  "replace a loop's filling or copying of an array with memset or memcpy",
	Counters: []string{countMemset, countMemcpy},
	Loops:    true,
	Idle:     "no innermost loop has a store",
	Run: func(c *pass.Context) {
		for f := range c.Funcs() {
			pointers := analysis.NewPointers(f)
			for _, l := range c.CFG(f).Loops().All {
				if len(l.Children) > 0 || !c.InScope(l) {
					continue
				}
				for _, b := range l.Blocks() {
					for _, in := range slices.Collect(b.Instrs()) {
						if in.Op != ir.OpStore {
							continue
						}
						if found, whyNot := findIdiom(pointers, l, in); found != nil {
							found.apply(c)
						} else {
							c.Blocked(pass.Obstacle{Subject: in, Why: words.Say("%s stays in loop %s: %s", in, l.Header, whyNot)})
						}
					}
				}
			}
		}
	},
}

// An idiom is a store that fills or copies consecutive elements.
type idiom struct {
	loop  *analysis.Loop
	exit  analysis.CountedExit
	store *ir.Instr
	load  *ir.Instr // for a copy
	fill  ir.Value  // for a fill, the byte
}

// mostIdiomInstrs bounds the loops that are looked at, since each store is set against all the rest.
const mostIdiomInstrs = 64

func findIdiom(pointers *analysis.Pointers, l *analysis.Loop, store *ir.Instr) (found *idiom, whyNot words.Text) {
	f := l.Header.Func()
	layout := f.Module().Layout()
	if len(l.OwnBlocks()) > 1 || l.Preheader() == nil {
		return nil, words.Say("the loop is not one block with a preheader")
	}
	var body []*ir.Instr
	for in := range l.Header.Instrs() {
		if in.Op != ir.OpDebug {
			body = append(body, in)
		}
		if len(body) > mostIdiomInstrs {
			return nil, words.Say("the loop has more than %d instructions", mostIdiomInstrs)
		}
	}
	exits := l.CountedExits()
	switch {
	case slices.Contains([]string{"memset", "memcpy", "memmove"}, f.Name()) || f.Attrs.Fn.Has(`"no-builtins"`):
		return nil, words.Say("%s may be the library's own function, and would then call itself", f)
	case len(exits) == 0 || !countsUpByOne(l, exits[0]) || exits[0].Var.Type().Bits != layout.IndexBits(store.Address().Type()):
		return nil, words.Say("the loop does not count up by 1 to a bound, in a variable as wide as an address")
	}
	found = &idiom{loop: l, exit: exits[0], store: store, fill: repeatedByte(l, store.Operand(0))}
	if !found.sweeps(store) {
		return nil, words.Say("it does not go through the elements of an array one after another")
	}
	if found.fill == nil {
		found.load, _ = store.Operand(0).(*ir.Instr)
		if !l.Defines(store.Operand(0)) || found.load.Op != ir.OpLoad || !found.sweeps(found.load) {
			return nil, words.Say("its value is neither one byte repeated nor an element of another array")
		}
	}
	// All the stores will happen before the loop, so nothing in it may see the difference.
	wholeOf := func(access *ir.Instr) analysis.Location {
		return analysis.Location{Ptr: access.Address(), Size: analysis.Around}
	}
	for _, in := range body {
		if analysis.MayUnwind(in) || analysis.MayNotReturn(in) || analysis.IsVolatile(in) {
			return nil, words.Say("%s may end the loop early", in)
		}
		if may, why := pointers.MayAccess(in, analysis.Reads|analysis.Writes, wholeOf(store)); may && in != store {
			return nil, words.Say("%s may access the same array, since %s", in, why)
		}
		if found.load == nil {
			continue
		}
		if may, why := pointers.MayAccess(in, analysis.Writes, wholeOf(found.load)); may {
			return nil, words.Say("%s may write the array that is copied, since %s", in, why)
		}
	}
	return found, words.Text{}
}

// countsUpByOne recognises "do { ... } while (++i < bound)".
func countsUpByOne(l *analysis.Loop, e analysis.CountedExit) bool {
	test := e.Block.Terminator().Operand(0).(*ir.Instr)
	step, _ := ir.IntValue(e.Step)
	return e.Var.Op == ir.OpPhi && e.Var.Type().IsInt() && step == 1 && !e.Down && e.Start != nil && !l.Defines(e.Bound) &&
		(e.Pred == ir.IntSLT || e.Pred == ir.IntULT) && e.Tested() != e.Var && slices.Contains(test.Operands(), ir.Value(e.Tested()))
}

// sweeps reports whether an access is to element i of an invariant array, and covers all of it.
func (d *idiom) sweeps(access *ir.Instr) bool {
	gep, ok := access.Address().(*ir.Instr)
	if !ok || gep.Op != ir.OpGEP || !access.IsSimpleAccess() || gep.Type() != ir.Ptr {
		return false
	}
	layout := access.Func().Module().Layout()
	t := access.AccessType()
	last := len(gep.Operands()) - 1
	isPlain := (t.IsInt() || t.IsFloat() || t.IsPtr()) && layout.Bits(t) == 8*layout.Size(t)
	return isPlain && gep.Operand(last) == ir.Value(d.exit.Var) && !slices.ContainsFunc(gep.Operands()[:last], d.loop.Defines) &&
		layout.Size(ir.IndexedType(gep.Elem, gep.Operands()[1:])) == layout.Size(t)
}

// repeatedByte returns the byte that an invariant value consists of, or nil.
func repeatedByte(l *analysis.Loop, v ir.Value) ir.Value {
	c, ok := v.(*ir.Const)
	switch {
	case v.Type() == ir.I8 && !l.Defines(v):
		return v
	case ok && c.IsZero():
		return ir.Zero(ir.I8)
	case ok && c.Kind == ir.ConstInt && ir.SameValue(c, ir.NewInt(c.Typ, -1)):
		return ir.NewInt(ir.I8, -1)
	}
	return nil
}

func (d *idiom) apply(c *pass.Context) {
	j := c.Journal
	layout := c.Module.Layout()
	preheader := d.loop.Preheader()
	c.Step(preheader.Func(), words.Say("replace %s in loop %s", d.store, d.loop.Header))
	put := func(in *ir.Instr) ir.Value {
		if v, _ := fold.Simplify(layout, in); v != nil {
			return v
		}
		j.InsertBefore(surgery.Like(in, d.store), preheader.Terminator())
		return in
	}
	// The test is at the bottom, so there is one trip even if the start is past the bound.
	t := d.exit.Var.Type()
	start := d.exit.Start
	second := put(ir.NewInstr(ir.OpAdd, t, start, ir.NewInt(t, 1)))
	goesOn := ir.NewInstr(ir.OpICmp, ir.I1, second, d.exit.Bound)
	goesOn.Pred = d.exit.Pred
	end := put(ir.NewInstr(ir.OpSelect, t, put(goesOn), d.exit.Bound, second))
	trips := put(ir.NewInstr(ir.OpSub, t, end, start))
	size := put(ir.NewInstr(ir.OpMul, t, trips, ir.NewInt(t, int64(layout.Size(d.store.AccessType())))))
	firstAddress := func(access *ir.Instr) ir.Value {
		return put(surgery.Copies{d.exit.Var: start}.Clone(access.Address().(*ir.Instr), "first"))
	}

	name := "llvm.memset"
	counter := countMemset
	source := d.fill
	why := words.Say("the loop sets one element after another to the byte %s, and nothing else in it touches that array", d.fill)
	if d.load != nil {
		name = "llvm.memcpy"
		counter = countMemcpy
		source = firstAddress(d.load)
		why = words.Say("the loop copies one element after another, and the two arrays cannot overlap")
	}
	call := surgery.CallIntrinsic(j, intrinsic.Lookup(name), firstAddress(d.store), source, size, ir.NewBool(false))
	j.InsertBefore(surgery.Like(call, d.store), preheader.Terminator())
	j.Erase(d.store)
	unused := surgery.EraseUnused(j, d.store.Operands()...)
	c.Count(counter, 1)
	c.Moved(pass.Move{
		Kind: "replace", What: words.Say("%s with %s", words.Whole(d.store), name), From: d.loop.Header, To: preheader,
		Why: why, Instrs: append([]*ir.Instr{d.store, call}, unused...),
	})
	c.EndStep()
}
