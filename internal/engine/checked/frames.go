package checked

import (
	"iter"
	"slices"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A Frame is a call in progress, for inspection. It is good until the machine goes on.
type Frame struct {
	engine.Frame
	Depth int // what Machine.Depth is while this is the innermost call

	m *Machine
	f *frame
}

// Depth returns a number that rises by one with each call, and falls by one with each return.
func (m *Machine) Depth() int { return m.depth }

// Frames yields the calls in progress, innermost first.
func (m *Machine) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for f, depth := m.frame, m.depth; f != nil; f, depth = f.parent, depth-1 {
			if f.fn.IR != nil && !yield(Frame{engine.Frame{Func: f.fn.IR, Instr: f.instr()}, depth, m, f}) {
				return
			}
		}
	}
}

// Value returns what a constant is, or what the registers of a parameter or an instruction hold.
// That means something only if its definition has run. The program must have Options.Debug.
func (f Frame) Value(v ir.Value) (engine.Value, bool) {
	parts, ok := f.f.fn.Values[v]
	if !ok {
		parts, ok = f.m.program.Lowered.Constant(v)
	}
	if !ok {
		return engine.Value{}, false
	}
	var words []reg
	for _, part := range parts {
		if part.Kind == lower.InReg {
			words = append(words, f.f.register(part.Reg)...)
			continue
		}
		from, n := unknownUndef, lower.Words(part.Type)
		if part.Kind == lower.Poison {
			from = unknownPoison
		}
		words = append(words, make([]reg, n)...)
		f.m.fillConstant(words[len(words)-n:], part, from)
	}
	return f.m.value(v.Type(), words), true
}

// Keeps reports whether an instruction's result stays as it is until the instruction runs again.
// That of a cast that changes no bits may not, since it shares its operand's register.
func (f Frame) Keeps(in *ir.Instr) bool {
	return !slices.ContainsFunc(f.f.fn.Values[in], func(v lower.Value) bool {
		return v.Kind == lower.InReg && f.f.fn.Regs[v.Reg].Value != ir.Local(in)
	})
}

// Objects returns the call's stack objects that are alive: its locals, then those made as it ran.
// inner is the frame that it has called, or the zero Frame if it is the innermost.
func (f Frame) Objects(inner Frame) []Object {
	end := len(f.m.dynamic)
	if inner.f != nil {
		end = inner.f.dynamic
	}
	var objects []Object
	for _, slots := range [][]uint32{f.f.slots, f.m.dynamic[f.f.ownObjects():end]} {
		for _, slot := range slots {
			if o, _ := f.m.Object(f.m.objects[slot].base); !o.Dead {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

// A List is a va_list that has been started and not ended.
type List struct {
	Place string
	Read  int // how many of the extra arguments it has passed
}

// Variadic returns the extra arguments of a variadic call, and the lists that are reading them in
// this frame or an inner one. A struct passed by value is given as an array of bytes.
func (f Frame) Variadic() (args []engine.Value, lists []List) {
	if f.f.area == 0 {
		return nil, nil
	}
	area, _ := f.m.Object(f.f.area)
	layout := f.f.link.area.area
	places := layout.Places
	n := 0 // counts the scalars of the call
	for _, param := range f.f.link.sig.Params {
		for _, part := range param.Parts {
			if len(places) > 0 && places[0].Arg == n {
				t := part.Type
				if param.ByVal != nil {
					t = ir.ArrayOf(min(param.Size, 32), ir.I8)
				}
				args = append(args, f.m.valueAt(t, area, places[0].Offset))
				places = places[1:]
			}
			n++
		}
	}
	size := layout.ABI.ListSize()
	for holder := f.m.frame; holder != f.f.parent; holder = holder.parent {
		for _, address := range holder.lists {
			o, _ := f.m.Object(address)
			if offset := address - o.Address; !o.Dead && offset+size <= o.Size && firstSet(o.Undefined[offset:][:size]) < 0 {
				if read, ok := layout.Progress(o.Bytes[offset:], f.m.Stored(area.Address)); ok {
					lists = append(lists, List{o.Place(address), read})
				}
			}
		}
	}
	return args, lists
}

// valueAt reads a value of a type that can be split, and that lies within a live object.
func (m *Machine) valueAt(t *ir.Type, o Object, offset uint64) engine.Value {
	parts, _ := m.program.Lowered.Parts(t)
	var words []reg
	for _, part := range parts {
		n, start := lower.Words(part.Type), offset+part.Offset
		end := start + m.program.Lowered.Layout.StoreSize(part.Type)
		words = append(words, make([]reg, n)...)
		m.decode(words[len(words)-n:], part.Type, span{m.find(o.Address), start, o.Bytes[start:end], o.Undefined[start:end]})
		if part.Type == ir.Ptr {
			words[len(words)-1].v = m.Loaded(words[len(words)-1].v)
		}
	}
	return m.value(t, words)
}

// IsPoison reports whether the byte at an address holds poison, as opposed to a value or nothing yet.
func (m *Machine) IsPoison(address uint64) bool {
	d, _ := m.Object(address)
	offset := address - d.Address
	return offset < uint64(len(d.Undefined)) && d.Undefined[offset] != 0 &&
		m.program.causes[m.causeAt(m.find(address), offset)].isPoison()
}
