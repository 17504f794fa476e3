package refine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/refine/prove"
	"irlab/internal/refine/smt"
	"irlab/internal/sem"
)

// This file says where and why two runs part, and what would mend the new version.

// A Step is a row of the two runs side by side. Either side may be empty.
type Step struct {
	Before      string `json:"before,omitempty"`
	BeforeValue string `json:"before_value,omitempty"`
	After       string `json:"after,omitempty"`
	AfterValue  string `json:"after_value,omitempty"`
	// Parts says why the versions first part here, and is empty on every other row.
	Parts string `json:"parts,omitempty"`
}

// A traced is one instruction as it ran.
type traced struct {
	in      *ir.Instr
	value   engine.Value
	fromBad bool   // an operand was poison
	why     string // it made poison
	flag    string // that made it so
}

func (s traced) text() string {
	if s.value.Type == nil || len(s.value.Parts) == 0 {
		return ""
	}
	return s.value.Text()
}

func isPoison(v engine.Value) bool {
	return slices.ContainsFunc(v.Parts, func(s engine.Scalar) bool { return s.Poison })
}

// Limits on a trace, in instructions.
const (
	mostTraced = 5000
	mostShown  = 12
)

// explain adds to the report's difference the runs side by side, the hints, and the lines that replay it.
func (t *tester) explain() error {
	d := t.report.Difference
	var suspects []traced
	err := t.running(func() error {
		before, _ := t.trace(t.before)
		after, fault := t.trace(t.after)
		if !t.isProgram() {
			d.Steps = sideBySide(before, after, fault, d)
			d.Replay = t.pasteable()
		}
		suspects = slices.DeleteFunc(after, func(s traced) bool { return s.flag == "" })
		return t.ctx.Err()
	})
	if err != nil {
		return err
	}
	d.Hints = append(t.flagToDrop(suspects), t.undefinedArguments()...)
	return t.ctx.Err()
}

// trace runs a version on the failing input, and returns what the function's own instructions gave.
func (t *tester) trace(v *version) (steps []traced, fault *engine.Fault) {
	depth := -1
	var operands []engine.Value
	o := t.run(v, t.failing, manner{limit: 20 * mostTraced, watch: func(o *outcome, next *ir.Instr) {
		if depth < 0 && next.Func() == o.f {
			depth = o.machine.Depth()
		}
		if o.machine.Depth() != depth || next.Func() != o.f || next.Op == ir.OpPhi || next.Op == ir.OpDebug || len(steps) >= mostTraced {
			return
		}
		frame := o.innermost()
		last := len(steps) - 1
		if last >= 0 && steps[last].in.Type() != ir.Void {
			steps[last].value, _ = frame.Value(steps[last].in)
			steps[last].explainPoison(operands)
		}
		if last >= 0 && steps[last].in.IsTerminator() {
			for phi := range next.Block().Phis() {
				value, _ := frame.Value(phi)
				steps = append(steps, traced{in: phi, value: value})
			}
		}
		step := traced{in: next}
		operands = nil
		_, values := sem.Of(next)
		if next.Op == ir.OpRet || next.Op == ir.OpStore || next.IsCondBr() {
			values = next.Operands()[:min(1, len(next.Operands()))]
		}
		for _, operand := range values {
			value, _ := frame.Value(operand)
			operands = append(operands, value)
		}
		if next.Type() == ir.Void && len(operands) == 1 {
			step.value = operands[0]
		}
		steps = append(steps, step)
	}})
	o.close()
	return steps, o.fault
}

// explainPoison finds out why an instruction has made poison of operands that were not.
func (s *traced) explainPoison(operands []engine.Value) {
	s.fromBad = slices.ContainsFunc(operands, isPoison)
	if !isPoison(s.value) || s.fromBad {
		return
	}
	op, _ := sem.Of(s.in)
	promise := sem.ResultPromise(s.in)
	switch {
	case op != nil && len(operands) == len(op.Operands) && !slices.ContainsFunc(operands, func(v engine.Value) bool { return v.Type == nil }):
		e := sem.NewEvaluator[sem.BitVec](sem.Concrete{}, s.in.Func().Module().Layout())
		var args [][]sem.Value[sem.BitVec]
		for _, operand := range operands {
			var lanes []sem.Value[sem.BitVec]
			for i, t := range sem.Scalars(operand.Type) {
				lanes = append(lanes, sem.Value[sem.BitVec]{Bits: sem.FromWords(lower.Bits(t), operand.Parts[i].Bits...), Poison: sem.Bool(false)})
			}
			args = append(args, lanes)
		}
		if op.CallsLibrary() {
			break
		}
		e.Eval(op, args...)
		cause := sem.Cause{}
		if i := slices.IndexFunc(e.Poison, func(c sem.Condition[sem.BitVec]) bool { return !c.When.IsZero() }); i >= 0 {
			cause = e.Poison[i].Cause
		} else if s.in.Op == ir.OpGEP {
			cause = sem.OutOfBounds
		}
		if cause != (sem.Cause{}) {
			s.why = cause.Explain(op)
			s.flag = cause.Flag
			return
		}
	}
	for name, isPromised := range map[string]bool{"range": promise.Ranges != nil, "nonnull": promise.Ranges == nil && promise.NonNull} {
		if isPromised {
			s.why = "the value is not what " + name + " promises"
			s.flag = name
		}
	}
}

// key is what a step has in common with the other version's, if that has it at all.
func (s traced) key() string {
	switch {
	case s.in.Name() != "":
		return s.in.Name()
	case s.in.Op == ir.OpStore:
		return "store " + asm.Value(s.in.Address())
	case s.in.Type() == ir.Void && !s.in.IsCall():
		return s.in.Op.String()
	}
	return asm.Brief(s.in)
}

// sideBySide pairs the steps of two runs, and returns those around where they first part.
func sideBySide(before, after []traced, fault *engine.Fault, d *Difference) []Step {
	const lookAhead = 8
	var rows []Step
	parting, parts := -1, ""
	note := func(why string) {
		if parting < 0 {
			parting, parts = len(rows), why
		}
	}
	mayBePoisonsFault := strings.Contains(d.After, "poison") || d.What == newUndefined
	for len(before) > 0 || len(after) > 0 {
		distance := func(steps, others []traced) int {
			if len(steps) == 0 {
				return -1
			}
			return slices.IndexFunc(others[:min(len(others), lookAhead)], func(s traced) bool { return s.key() == steps[0].key() })
		}
		ahead, behind := distance(before, after), distance(after, before)
		takesBefore := len(before) > 0 && (ahead <= 0 || behind > 0 && behind <= ahead)
		takesAfter := len(after) > 0 && (!takesBefore || ahead == 0 || ahead < 0 && behind < 0)
		var row Step
		var x, y traced
		if takesBefore {
			x, before = before[0], before[1:]
			row.Before = asm.Brief(x.in)
			row.BeforeValue = x.text()
		}
		if takesAfter {
			y, after = after[0], after[1:]
			row.After = asm.Brief(y.in)
			row.AfterValue = y.text()
		}
		isTwin := takesBefore && takesAfter && ahead == 0
		switch {
		case !takesAfter, isTwin && isPoison(x.value):
		case y.why != "" && mayBePoisonsFault:
			note(y.why)
		case fault != nil && fault.Kind.IsUndefined() && len(after) == 0:
			note(fault.Message)
		case isTwin && isPoison(y.value) && y.fromBad && y.in.Type() != ir.Void:
			note("the poison of an operand spreads here")
		case isTwin && differ(x.value, y.value):
			note("the values differ")
		}
		rows = append(rows, row)
	}
	end := len(rows)
	if parting >= 0 {
		rows[parting].Parts = parts
		end = min(end, max(parting+mostShown/3, mostShown))
	}
	return rows[max(end-mostShown, 0):end]
}

// differ reports whether two values are plainly not the same. Pointers to the stack or the heap never are.
func differ(x, y engine.Value) bool {
	if x.Type == nil || y.Type == nil || x.Type.String() != y.Type.String() || x.Type.Scalar().IsPtr() && !isPoison(y) {
		return false
	}
	return x.Text() != y.Text() && !slices.ContainsFunc(x.Parts, func(s engine.Scalar) bool { return s.Undefined != nil })
}

// mostSuspects is how many flags are tried, and hintSteps the solver's budget for each.
const (
	mostSuspects = 4
	hintSteps    = DefaultSteps / 20
)

// flagToDrop looks for one flag that has made poison, and without which the new version is right.
func (t *tester) flagToDrop(suspects []traced) []string {
	var tried []*ir.Instr
	for _, s := range suspects {
		if slices.Contains(tried, s.in) || len(tried) == mostSuspects {
			continue
		}
		tried = append(tried, s.in)
		restore := t.mark()
		t.after.journal.SetProps(s.in, func(p *ir.Props) { drop(p, s.flag) })
		var j judgement
		_ = t.running(func() error { // it has run before
			j = t.judge(t.failing, t.limit)
			return nil
		})
		var proof prove.Result
		if j.kind == agreed {
			refutes := func(c *prove.Counterexample) bool { return c.Exact }
			proof, _ = t.attempt(t.ctx, t.f, prove.Options{Inputs: t.Inputs, Budget: &smt.Budget{Steps: hintSteps}, Confirm: refutes})
		}
		restore()
		name := cmp.Or(ir.Ref(s.in), s.in.Op.String())
		switch {
		case proof.Outcome == prove.Proved:
			return []string{fmt.Sprintf("drop `%s` from %s: without it, the new version is proved right", s.flag, name)}
		case j.kind == agreed && proof.Outcome != prove.Refuted:
			return []string{fmt.Sprintf("drop `%s` from %s: without it, the versions agree on this input", s.flag, name)}
		}
	}
	return nil
}

// drop takes a flag, an attribute of the result or a kind of metadata from an instruction.
func drop(p *ir.Props, name string) {
	for _, flag := range ir.FlagWords {
		if flag.Word == name {
			p.Flags &^= flag.Flag
		}
	}
	if name == "inbounds" {
		p.Flags &^= ir.FlagNUSW
	}
	p.Meta = p.Meta.Keep(func(kind string) bool { return kind != name })
	if more := p.More(); more.Attrs.Result.Has(name) {
		more.Attrs.Result = more.Attrs.Result.Without(name)
		p.Extra = &more
	}
}

// undefinedArguments says how to rule out the poison or undef that the difference needs.
func (t *tester) undefinedArguments() []string {
	var names []string
	kind := "poison"
	for i, s := range t.slots[:t.arguments] {
		if v := t.failing[i]; (v.poison || v.undef) && !slices.Contains(names, s.name) {
			names = append(names, s.name)
		}
		if t.failing[i].undef {
			kind = "undef"
		}
	}
	if names == nil {
		return nil
	}
	return []string{fmt.Sprintf("no difference was found unless an argument is %s. If %s never is, mark it `noundef` in the original, or check with --defined-inputs",
		kind, strings.Join(names, " or "))}
}
