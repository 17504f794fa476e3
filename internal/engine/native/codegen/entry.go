package codegen

import (
	"encoding/binary"
	"hash/fnv"

	"irlab/internal/engine"
	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/ir"
)

// EntryName is the one function that a [Runnable] exports:
//
//	int irlab_entry(int argc, char **argv, char **envp, char *block);
//
// It returns the exit status. See [Unit.Block].
const EntryName = "irlab_entry"

// A Run says what a [Runnable] does.
type Run struct {
	Root *lower.Symbol // main, or a lower.Program.Caller
	// MaxSteps, unless it is zero, makes the code count instructions and stop after so many.
	MaxSteps uint64
	// Wrap makes all signed arithmetic wrap, also where overflow would be undefined behaviour.
	Wrap bool
}

// Runnable makes code for the native engine: one function and all that it needs. Whatever is
// unsupported or unfinished in that is a fault when it is reached.
func Runnable(p *lower.Program, run Run) (*Unit, error) {
	g := newGenerator(p, &run)
	needed := cabi.Reach(p, []*lower.Symbol{run.Root})
	if err := cabi.CheckNames(p, needed, false); err != nil {
		return nil, err
	}
	for _, s := range needed {
		if !s.IsFunc && !cabi.IsImported(s) && p.Data(s).Fail != nil {
			return nil, cabi.Error(p.Data(s).Fail, s, nil)
		}
	}
	g.block = g.t.New("global", jit.Internal, g.ctype(ir.Ptr), jit.String(g.names.New("irlab_block")))
	if run.MaxSteps != 0 {
		g.fuel = g.t.New("global", jit.Internal, g.ctype(ir.I64), jit.String(g.names.New("irlab_fuel")))
	}
	for _, part := range p.Func(run.Root).Sig.Results {
		g.Block = append(g.Block, make([]byte, 8*lower.Words(part.Type))...)
	}
	g.define(needed)
	g.entry()
	g.options(needed, true)
	return g.Unit, nil
}

func (g *generator) entry() {
	var params jit.List
	var args []value
	for i, name := range []string{"argc", "argv", "envp", "block"} {
		t := ir.Ptr
		if i == 0 {
			t = ir.I32
		}
		params = append(params, g.t.New("param", g.ctype(t), jit.String(name)))
		args = append(args, value{t, params[i]})
	}
	f := g.newFunction(g.t.New("function", jit.Exported, g.ctype(ir.I32), jit.String(EntryName), jit.Int(len(params)), params, jit.Int(0)))
	f.set(g.block, args[3].x)
	if g.fuel != 0 {
		f.set(g.fuel, f.word(g.run.MaxSteps).x)
	}
	f.callEach(g.Constructors())

	sig := g.Func(g.run.Root).Sig
	results := f.callSymbol(g.run.Root, sig, f.fitted(sig, args[:3]))
	offset := uint64(0)
	for _, result := range results {
		f.store(f.offset(args[3], offset), result)
		offset += 8 * uint64(lower.Words(result.t))
	}
	status := f.int(ir.I32, 0)
	if g.run.Root.IR != nil && sig.Result.IsInt() {
		status = f.resize(results[0], ir.I32)
	}
	g.t.Call("block_end_with_return", f.at, f.loc, status.x)
}

// fitted returns arguments for a function that the system calls: those given where they suit, and else zeros.
func (f *function) fitted(sig *lower.Signature, given []value) (args []value) {
	for _, param := range sig.Params {
		for _, part := range param.Parts {
			switch i := len(args); {
			case i < len(given) && given[i].t == part.Type:
				args = append(args, given[i])
			case i < len(given) && given[i].t.IsInt() && part.Type.IsInt():
				args = append(args, f.resize(given[i], part.Type))
			default:
				args = append(args, f.constant(lower.Const(part.Type)))
			}
		}
	}
	return args
}

func (f *function) callEach(list []*lower.Symbol) {
	for _, s := range list {
		sig := &lower.Signature{Result: ir.Void}
		if s.Defined {
			sig = f.Func(s).Sig
		}
		f.callSymbol(s, sig, f.fitted(sig, nil))
	}
}

// argument moves a constant of the outermost call out of the code, so that one object serves for all values.
func (f *function) argument(v lower.Value) value {
	offset := uint64(len(f.Block))
	for i := range lower.Words(v.Type) {
		f.Block = binary.LittleEndian.AppendUint64(f.Block, v.Word(i))
	}
	return f.load(v.Type, f.offset(value{ir.Ptr, f.block}, offset))
}

// stop raises a fault at the instruction in hand, and ends the block. Outside a run it only traps.
func (f *function) stop(fault *engine.Fault) {
	if f.run == nil {
		f.eval(f.builtin("trap", nil).x)
	} else {
		if f.source.IR != nil {
			fault.Stack = []engine.Frame{{Func: f.source.IR, Instr: f.instr}}
		}
		f.asm("ud2", operand{"a", f.word(StopTag + uint64(len(f.Stops))).x})
		f.Stops = append(f.Stops, fault)
	}
	f.unreachable()
}

func (f *function) unreachable() {
	f.eval(f.builtin("unreachable", nil).x)
	f.jump(f.at)
}

// stopIf raises a fault in a run, if a condition holds.
func (f *function) stopIf(condition jit.Ref, fault *engine.Fault) {
	if f.run != nil {
		bad, good := f.newBlock(), f.newBlock()
		f.branch(condition, bad, good)
		f.at = bad
		f.stop(fault)
		f.at = good
	}
}

// countSteps takes a block's instructions from the fuel.
func (f *function) countSteps(b *lower.Block) {
	if f.fuel == 0 {
		return
	}
	fuel, cost := value{ir.I64, f.fuel}, f.word(uint64(b.Steps))
	f.stopIf(f.compare(ir.IntULT, fuel, cost), engine.OutOfSteps(f.run.MaxSteps))
	f.set(f.fuel, f.binary(lower.Sub, fuel, cost).x)
}

// moduleHash tells apart modules that can be linked together, by what they export.
func (g *generator) moduleHash() uint32 {
	if g.run != nil {
		return 0
	}
	if g.hash == 0 {
		h := fnv.New32()
		for _, s := range cabi.Exports(g.Program) {
			_, _ = h.Write([]byte(s.Name + "\x00")) // a hash never fails
		}
		g.hash = h.Sum32()
	}
	return g.hash
}
