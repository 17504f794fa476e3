package refine

import (
	"cmp"
	"errors"
	"iter"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

const (
	mostOutput   = 16 << 20 // of one run
	madeUpMemory = 64 << 20 // of heap and stack, when a made-up number may be the size of a block
)

// An outcome is one run of one version, whose memory can still be read.
type outcome struct {
	*version
	f              *ir.Func
	machine        *checked.Machine
	memory         memory
	addresses      map[*object]uint64
	result         *engine.Result
	fault          *engine.Fault
	steps          uint64
	stdout, stderr strings.Builder
	events         []event
	firstAnswers   []firstAnswer
	standInCalls   int
	broken         string // how the run went against the function's own attributes
	unwound        bool   // a stand-in has thrown
	storing        paddedStore
	strayed        bool // it did not go as its script has it
}

// A memory is a machine's, or a copy of that.
type memory interface {
	Object(address uint64) (checked.Object, bool)
	Objects() iter.Seq[checked.Object]
	IsPoison(address uint64) bool
}

// ended reports whether the run came to a defined end.
func (o *outcome) ended() bool {
	return o.fault == nil || o.fault.Kind == engine.Aborted || o.fault.Kind == engine.Trapped || o.fault.Kind == engine.Thrown
}

func (o *outcome) close() { _ = o.machine.Close() } // nothing can have been written

// A chooser answers for the engine wherever LLVM allows several results.
type chooser func(at *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool)

// A manner is how a run is made.
type manner struct {
	limit   uint64
	shift   int // gives the allocas and heap blocks other addresses
	choose  chooser
	watch   func(o *outcome, next *ir.Instr) // is called before each instruction
	ready   func(o *outcome)                 // is called when the input is in memory
	program *checked.Program                 // in place of the version's own
}

// isSeenOutside reports whether an instruction is an access that the world outside may notice.
func isSeenOutside(in *ir.Instr) bool {
	return analysis.IsVolatile(in) || in.CallsIntrinsic("llvm.sideeffect")
}

// run runs one version on an input.
func (t *tester) run(v *version, in input, how manner) *outcome {
	o := &outcome{version: v, f: t.f, addresses: map[*object]uint64{}, result: &engine.Result{}}
	if v == t.after {
		o.f = t.counterpart(t.f)
	}
	memory := t.MaxMemory
	if memory == 0 && !t.isProgram() && t.Args == nil {
		memory = v.globalBytes + madeUpMemory
	}
	world := &standIns{tester: t, outcome: o}
	if t.script != nil {
		world.cues = t.script.cuesFor(v == t.after)
		if how.choose == nil {
			how.choose = world.cues.choose
		}
	}
	program := v.program
	if how.watch != nil || t.hasVolatile || v == t.before && len(t.paddings) > 0 {
		program = v.watched()
	}
	o.machine = cmp.Or(how.program, program).NewMachine(engine.Options{
		Options:  libc.Options{Stdout: &o.stdout, Stderr: &o.stderr, Host: t.Host.Confined(t.Dir), Dir: t.Dir, MaxOutput: mostOutput},
		MaxSteps: how.limit, MaxMemory: memory, Choose: how.choose,
	})
	o.memory = o.machine
	o.machine.OnStandIn = world.call
	o.machine.OnStep = func(next *ir.Instr) {
		o.markPadding(next, t.paddings)
		if isSeenOutside(next) {
			o.noteVolatile(next)
		}
		if how.watch != nil {
			how.watch(o, next)
		}
	}
	t.makeBuffers(o, in)
	if v.isNarrow() {
		t.nameAddresses(o)
	}
	for range how.shift {
		o.machine.Stored(o.machine.NewBuffer("padding", nil))
	}
	err := t.call(o, in, world, how)
	o.fault, _ = errors.AsType[*engine.Fault](err)
	if o.fault == nil && err != nil {
		o.fault = engine.Faultf(engine.Unsupported, "%v", err)
	}
	o.steps = o.machine.Steps()
	t.spent += o.steps + uint64(len(t.inFocus)) // a machine has a slot for each
	for each := range o.machine.Objects() {     // making and comparing memory takes time too
		t.spent += 20 + each.Size/16
	}
	return o
}

func (t *tester) call(o *outcome, in input, world *standIns, how manner) (err error) {
	if t.isProgram() {
		o.result, err = o.machine.Run(t.ctx, engine.Call{})
		return err
	}
	if err := o.machine.Construct(t.ctx); err != nil {
		return err
	}
	if err := t.arrange(o, in, world); err != nil {
		return err
	}
	if how.ready != nil {
		how.ready(o)
	}
	args := t.argumentsOf(in, func(each *slot, v value) engine.Scalar { return o.resolve(v).scalar(each.typ) })
	protected := t.protected(o, o.f, in)
	o.result, err = o.machine.Call(t.ctx, o.f, args...)
	if err == nil {
		o.broken = o.brokenPromise(o.f, protected)
	}
	return err
}

func (t *tester) makeBuffers(o *outcome, in input) {
	length := uint64(0)
	for i, each := range t.slots {
		if each.kind == lengthSlot {
			length = in[i].lo
		}
	}
	for _, each := range t.objects {
		if each.isGlobal {
			continue
		}
		size := each.size
		if each.literal == "" && t.script == nil {
			size = max(size, length)
		}
		contents := make([]byte, size)
		copy(contents, each.text)
		for i, s := range t.slots {
			if s.kind == fillSlot && s.object == each {
				fill(contents, each.elem, in[i].lo)
			}
		}
		if each.cut != 0 {
			contents = contents[:min(each.cut, size)]
		}
		if each.onHeap {
			o.addresses[each] = o.machine.NewHeapBuffer(contents)
		} else {
			o.addresses[each] = o.machine.NewBuffer(each.name, contents)
		}
		if each.readOnly {
			o.machine.Protect(o.addresses[each])
		}
	}
}

func (o *outcome) at(address uint64) checked.Object {
	found, _ := o.memory.Object(address)
	return found
}

// resolve turns a pointer into its address.
func (o *outcome) resolve(v value) value {
	if v.target != nil {
		return value{lo: o.addresses[v.target] + v.lo}
	}
	return v
}

// arrange sets memory as the input says. An object's fill comes before its fields among the slots.
func (t *tester) arrange(o *outcome, in input, world *standIns) (err error) {
	for _, each := range t.objects {
		if each.isGlobal {
			o.addresses[each], err = o.machine.AddressOf(o.symbols[each.name])
			if err != nil {
				return err
			}
		}
	}
	for i, each := range t.slots {
		memory := o.at(o.addresses[each.object])
		switch {
		case each.kind == standInSlot:
			world.behaviour = in[i].lo
		case in[i].keep || memory.Bytes == nil:
		case each.kind == fillSlot && each.object.isGlobal:
			fill(memory.Bytes, each.object.elem, in[i].lo)
			clear(memory.Undefined)
		case each.kind == fieldSlot:
			o.put(memory.Address+each.offset, each.typ, o.resolve(in[i]))
		}
	}
	return nil
}
