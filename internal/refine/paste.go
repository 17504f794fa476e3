package refine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/checked"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/sem"
)

// This file writes a failing input as lines that a person can paste into the lab.

// mostPasted is the most bytes of one object that are written out.
const mostPasted = 1 << 14

// pasteable returns the lines that run the new version on the failing input, or nil if that is
// too large, or needs what `run` cannot be given.
func (t *tester) pasteable() []string {
	t.cutBuffers()
	w := &writer{tester: t, names: map[uint64]string{}}
	var choices []string
	var follow chooser
	if t.script != nil {
		follow = t.script.cuesFor(true).choose
	}
	var call string
	o := t.run(t.after, t.failing, manner{
		limit: 20 * shortRun,
		ready: func(o *outcome) { call = w.call(o) },
		choose: func(at *ir.Instr, kind sem.Choice, width int) (sem.BitVec, bool) {
			if follow == nil {
				return sem.BitVec{}, false
			}
			bits, ok := follow(at, kind, width)
			choices = append(choices, "_")
			if ok {
				choices[len(choices)-1] = bits.String()
				w.noteChoice(at, kind, bits)
			}
			return bits, ok
		},
	})
	o.close()
	isOtherWorld := t.after.module.Triple == pointerListTriple || t.script != nil && (t.script.replacesConstant || t.script.Placed)
	if w.isTooLarge || call == "" || isOtherWorld {
		return nil
	}
	for len(choices) > 0 && choices[len(choices)-1] == "_" {
		choices = choices[:len(choices)-1]
	}
	if len(choices) > 0 {
		call += " --choose " + strings.Join(choices, ",")
	}
	return slices.Concat(w.lines, w.standInDefinitions(o), []string{"run " + call})
}

// cutBuffers shortens each made-up buffer as far as it can be with the same outcome.
func (t *tester) cutBuffers() {
	if t.script != nil {
		return
	}
	d := t.report.Difference
	for _, o := range t.objects {
		for size := uint64(4); !o.isGlobal && o.literal == "" && size < longBuffer && t.ctx.Err() == nil; size *= 2 {
			o.cut = size
			j := t.judge(t.failing, t.limit)
			if j.kind == differs && j.difference.Before == d.Before && j.difference.After == d.After {
				break
			}
			o.cut = 0
		}
	}
}

// A writer turns the memory of a run that is about to begin into IR.
type writer struct {
	*tester
	outcome    *outcome
	names      map[uint64]string // of the globals that stand for buffers, by address
	lines      []string
	isTooLarge bool
}

// mostChoicesNoted is how many choices are put into words.
const mostChoicesNoted = 4

func (w *writer) noteChoice(at *ir.Instr, kind sem.Choice, bits sem.BitVec) {
	d := w.report.Difference
	noted := slices.IndexFunc(d.Where, func(line string) bool { return strings.Contains(line, " chooses ") })
	if at != nil && (noted < 0 || len(d.Where)-noted < mostChoicesNoted) {
		d.Where = append(d.Where, fmt.Sprintf("`%s` chooses %s for %s", asm.Brief(at), bits.SignedBig(), kind))
	}
}

// call returns the call to run. If variables of the module must be set first, that is a function of its own.
func (w *writer) call(o *outcome) string {
	w.outcome = o
	stores := w.stores()
	var plain, typed []string
	for _, arg := range w.argumentsOf(w.failing, func(each *slot, v value) engine.Scalar { return o.resolve(v).scalar(each.typ) }) {
		text := w.constant(arg.Type, &arg.Parts)
		typed = append(typed, arg.Type.String()+" "+text)
		if len(plain) >= len(o.f.Params()) { // an extra argument needs its type
			text = typed[len(plain)]
		}
		plain = append(plain, text)
	}
	if len(stores) == 0 {
		return fmt.Sprintf("%s(%s)", ir.Ref(o.f), strings.Join(plain, ", "))
	}
	name := "@" + w.freshName("counterexample")
	result := o.f.Result().String()
	calleeType := result
	if o.f.Sig.Variadic {
		calleeType = o.f.Sig.String()
	}
	call := fmt.Sprintf("call %s %s(%s)", strings.TrimSpace(o.f.Attrs.Conv+" "+calleeType), ir.Ref(o.f), strings.Join(typed, ", "))
	ending := []string{"  %result = " + call, "  ret " + result + " %result"}
	if o.f.Result() == ir.Void {
		ending = []string{"  " + call, "  ret void"}
	}
	w.lines = slices.Concat(w.lines, []string{fmt.Sprintf("define %s %s() {", result, name)}, stores, ending, []string{"}"})
	return name + "()"
}

func (w *writer) freshName(stem string) string {
	name := stem
	for n := 2; w.after.symbols["@"+name] != nil; n++ {
		name = fmt.Sprint(stem, ".", n)
	}
	return name
}

// stores returns the instructions that give the module's variables the contents that the input has for them.
func (w *writer) stores() (lines []string) {
	fresh := w.after.program.NewMachine(engine.Options{})
	defer func() { _ = fresh.Close() }() // nothing has run
	for _, each := range w.objects {
		if !each.isGlobal || w.shared(each.name) == nil {
			continue
		}
		now := w.outcome.at(w.outcome.addresses[each])
		address, _ := fresh.AddressOf(w.after.symbols[each.name])
		initial, _ := fresh.Object(address)
		first, last := -1, -1
		for i := range min(len(now.Bytes), len(initial.Bytes)) {
			if now.Bytes[i] != initial.Bytes[i] || now.Undefined[i] != initial.Undefined[i] {
				last = i
				if first < 0 {
					first = i
				}
			}
		}
		if first >= 0 {
			step := int(min(w.after.module.Layout().Align(each.elem), 8))
			first -= first % step
			end := min(int(ir.AlignUp(uint64(last+1), uint64(step))), len(now.Bytes))
			lines = append(lines, fmt.Sprintf("  store %s, ptr %s, align 1", w.contents(now, first, end, each.elem), offsetFrom(each.name, int64(first))))
		}
	}
	return lines
}

func offsetFrom(name string, offset int64) string {
	if offset == 0 {
		return name
	}
	return fmt.Sprintf("getelementptr (i8, ptr %s, i64 %d)", name, offset)
}

// constant writes a value as IR, and takes its scalars from the front of parts.
func (w *writer) constant(t *ir.Type, parts *[]engine.Scalar) string {
	if t.IsInt() || t.IsFloat() || t.IsPtr() {
		s := (*parts)[0]
		*parts = (*parts)[1:]
		return w.scalar(t, s)
	}
	var members []string
	for i := range t.Count() {
		members = append(members, t.Member(i).String()+" "+w.constant(t.Member(i), parts))
	}
	list := strings.Join(members, ", ")
	switch {
	case t.IsVector():
		return "<" + list + ">"
	case t.Kind == ir.ArrayKind:
		return "[" + list + "]"
	case t.Packed:
		return "<{ " + list + " }>"
	}
	return "{ " + list + " }"
}

func (w *writer) scalar(t *ir.Type, s engine.Scalar) string {
	switch {
	case s.Poison:
		return "poison"
	case s.Undefined != nil:
		return "undef"
	case !t.IsPtr():
		return asm.Operand(sem.FromWords(t.Bits, s.Bits...).Const(t))
	case s.Bits[0] == 0:
		return "null"
	}
	target, ok := w.outcome.machine.Object(s.Bits[0])
	if !ok {
		return fmt.Sprintf("inttoptr (i64 %d to ptr)", int64(s.Bits[0]))
	}
	return offsetFrom(w.nameOf(target), int64(s.Bits[0]-target.Address))
}

// nameOf returns the global that an object is. For a buffer, it first writes one.
func (w *writer) nameOf(o checked.Object) string {
	if w.names[o.Address] != "" {
		return w.names[o.Address]
	}
	switch o.Name {
	case readOnly:
		w.lines = append(w.lines, fmt.Sprintf("%s = constant [%d x i8] zeroinitializer, align 64", readOnly, o.Size))
	case callback, otherCallback:
		w.lines = append(w.lines, "define void "+o.Name+"(...) {", "  ret void", "}")
	}
	w.names[o.Address] = o.Name
	if o.Symbol != nil {
		return o.Name
	}
	i := slices.IndexFunc(w.objects, func(each *object) bool { return w.outcome.addresses[each] == o.Address })
	if i < 0 {
		w.isTooLarge = true
		return o.Name
	}
	buffer := w.objects[i]
	stem := "buffer." + strings.Trim(strings.TrimPrefix(buffer.name, "buffer"), `()%#"`)
	w.names[o.Address] = string(ir.AppendName([]byte("@"), w.freshName(stem)))
	kind := "global"
	if buffer.readOnly {
		kind = "constant"
	}
	contents := w.contents(o, 0, len(o.Bytes), buffer.elem)
	w.lines = append(w.lines, fmt.Sprintf("%s = %s %s, align 64", w.names[o.Address], kind, contents))
	return w.names[o.Address]
}

// contents writes some bytes of an object as a constant with its type: an array of elements where
// that is all that they hold, and otherwise a packed struct.
func (w *writer) contents(o checked.Object, start, end int, elem *ir.Type) string {
	if end-start > mostPasted {
		w.isTooLarge = true
		return ""
	}
	if !isPlainNumber(elem) {
		elem = ir.I8
	}
	var types, members []string
	for at := start; at < end; {
		t := elem
		if at+t.Bits/8 > end || at%(t.Bits/8) != 0 {
			t = ir.I8
		}
		address, isPointer := w.outcome.pointerAt(o, uint64(at))
		if isPointer && at+int(w.outcome.pointerSize()) <= end && w.outcome.isFixed(address) {
			t = ir.Ptr
		}
		s := w.outcome.scalarAt(o, uint64(at), t)
		s.Poison = w.outcome.machine.IsPoison(o.Address + uint64(at))
		types = append(types, t.String())
		members = append(members, t.String()+" "+w.scalar(t, s))
		at += int(w.after.module.Layout().Size(t))
	}
	isZero := len(bytes.Trim(o.Bytes[start:end], "\x00"))+len(bytes.Trim(o.Undefined[start:end], "\x00")) == 0
	switch {
	case len(members) == 1:
		return members[0]
	case isZero:
		return fmt.Sprintf("[%d x i8] zeroinitializer", end-start)
	case len(slices.Compact(slices.Clone(types))) == 1:
		return fmt.Sprintf("[%d x %s] [%s]", len(types), types[0], strings.Join(members, ", "))
	}
	return fmt.Sprintf("<{ %s }> <{ %s }>", strings.Join(types, ", "), strings.Join(members, ", "))
}

// standInDefinitions gives a body to each function that was called but is only declared. It does
// what the stand-in did the first time: it returns that number, throws or exits.
func (w *writer) standInDefinitions(o *outcome) (lines []string) {
	declare := func(ref, line string) {
		if w.after.symbols[ref] == nil && !slices.Contains(lines, line) {
			lines = append([]string{line}, lines...)
		}
	}
	for _, first := range o.firstAnswers {
		f := first.callee
		if ir.Ref(f) == callback || ir.Ref(f) == otherCallback {
			continue
		}
		signature := strings.Replace(f.Sig.String(), " (", " "+ir.Ref(f)+"(", 1)
		lines = append(lines, "define "+strings.TrimSpace(f.Attrs.Conv+" "+signature)+" {")
		switch {
		case first.threw && w.canThrow():
			info := "@_ZTIi"
			if w.script != nil && w.script.Thrown != nil {
				info = asm.Operand(w.script.Thrown)
			}
			declare(info, info+" = external constant ptr")
			declare("@__cxa_allocate_exception", "declare ptr @__cxa_allocate_exception(i64)")
			declare("@__cxa_throw", "declare void @__cxa_throw(ptr, ptr, ptr)")
			lines = append(lines, "  %thrown = call ptr @__cxa_allocate_exception(i64 64)", "  store [8 x i64] zeroinitializer, ptr %thrown",
				"  call void @__cxa_throw(ptr %thrown, ptr "+info+", ptr null)", "  unreachable")
		case first.answer.Type == nil:
			declare("@exit", "declare void @exit(i32)")
			lines = append(lines, "  call void @exit(i32 0)", "  unreachable")
		case f.Result() == ir.Void:
			lines = append(lines, "  ret void")
		case slices.Contains(sem.Scalars(f.Result()), ir.Ptr) || first.answer.Type != f.Result():
			lines = append(lines, "  ret "+f.Result().String()+" zeroinitializer")
		default:
			lines = append(lines, "  ret "+f.Result().String()+" "+w.constant(f.Result(), &first.answer.Parts))
		}
		lines = append(lines, "}")
	}
	return lines
}
