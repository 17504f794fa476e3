package refine

import (
	"errors"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/engine/libc"
	"irlab/internal/ir"
)

const (
	mostOutput   = 16 << 20 // of one run
	madeUpMemory = 64 << 20 // of heap and stack, when a made-up number may be the size of a block
)

// An outcome is one run of one version, whose memory can still be read.
type outcome struct {
	*version
	machine        *checked.Machine
	addresses      map[*object]uint64
	result         *engine.Result
	fault          *engine.Fault
	steps          uint64
	stdout, stderr strings.Builder
	calls          [][]string // of stand-ins: the name, then what each could see
	broken         string     // how the run went against the function's own attributes
}

// ended reports whether the run came to a defined end.
func (o *outcome) ended() bool {
	return o.fault == nil || o.fault.Kind == engine.Aborted || o.fault.Kind == engine.Trapped
}

func (o *outcome) close() { _ = o.machine.Close() } // nothing can have been written

// run runs one version on an input. With a shift, its allocas and heap blocks get other addresses.
func (s *search) run(v *version, in input, limit uint64, shift int) *outcome {
	o := &outcome{version: v, addresses: map[*object]uint64{}, result: &engine.Result{}}
	memory := s.MaxMemory
	if memory == 0 && !s.isProgram() && s.Args == nil {
		memory = v.globalBytes + madeUpMemory
	}
	o.machine = v.program.NewMachine(engine.Options{
		Options:  libc.Options{Stdout: &o.stdout, Stderr: &o.stderr, Host: s.Host.Confined(s.Dir), Dir: s.Dir, MaxOutput: mostOutput},
		MaxSteps: limit, MaxMemory: memory,
	})
	world := &standIns{search: s, outcome: o}
	o.machine.OnStandIn = world.call
	for _, each := range s.objects {
		if !each.isGlobal {
			o.addresses[each] = o.machine.NewBuffer(each.name, append([]byte(each.text), make([]byte, int(each.size)-len(each.text))...))
		}
	}
	for range shift {
		o.machine.NewBuffer("padding", nil)
	}
	var err error
	if s.isProgram() {
		o.result, err = o.machine.Run(s.ctx, engine.Call{})
	} else if err = o.machine.Construct(s.ctx); err == nil {
		if err = s.arrange(o, in, world); err == nil {
			args := s.argumentsOf(in, func(each *slot, v value) engine.Scalar { return o.resolve(v).scalar(each.typ) })
			f := v.symbols[ir.Ref(s.f)].(*ir.Func)
			protected := s.protected(o, f, in)
			if o.result, err = o.machine.Call(s.ctx, f, args...); err == nil {
				o.broken = o.brokenPromise(f, protected)
			}
		}
	}
	if o.fault, _ = errors.AsType[*engine.Fault](err); o.fault == nil && err != nil {
		o.fault = engine.Faultf(engine.Unsupported, "%v", err)
	}
	if o.fault != nil && v.guards[o.fault.Instr()] != "" {
		o.broken = v.guards[o.fault.Instr()]
	}
	o.steps = o.machine.Steps()
	s.spent += o.steps + uint64(len(v.symbols)) // a machine has a slot for each
	for each := range o.machine.Objects() {     // making and comparing memory takes time too
		s.spent += 20 + each.Size/16
	}
	return o
}

func (o *outcome) at(address uint64) checked.Object {
	found, _ := o.machine.Object(address)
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
func (s *search) arrange(o *outcome, in input, world *standIns) (err error) {
	for _, each := range s.objects {
		if each.isGlobal {
			if o.addresses[each], err = o.machine.AddressOf(o.symbols[each.name]); err != nil {
				return err
			}
		}
	}
	for i, each := range s.slots {
		switch memory := o.at(o.addresses[each.object]); {
		case each.kind == standInSlot:
			world.behaviour = in[i].lo
		case in[i].keep || memory.Bytes == nil:
		case each.kind == fillSlot:
			fill(memory.Bytes, each.object.elem, in[i].lo)
			clear(memory.Undefined)
		case each.kind == fieldSlot:
			end := each.offset + s.before.module.Layout().Size(each.typ)
			putBits(memory.Bytes[each.offset:end], o.resolve(in[i]).lo)
			clear(memory.Undefined[each.offset:end])
		}
	}
	return nil
}
