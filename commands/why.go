package commands

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
	"irlab/passes"
)

func whyCommand() *command {
	return &command{
		name: "why", group: groupTransform, usage: "INSTRUCTION", minArgs: 1, maxArgs: many,
		flags:    []flag{{name: "pass", value: "NAME", help: "ask only that pass"}, jsonFlag},
		complete: completeValues,
		summary:  "say why an instruction moved, or what keeps it where it is",
		help: "It gives the steps that moved the instruction since the last edit, and then what LICM and the latest pass make of it now: " +
			"the exact obstacle and, where there is one, the cure. No pass need have run. " +
			"A value that a pass has deleted can still be asked about by name. For an allocation it also tells how its source type was found.\n\n" + selectorHelp,
		example: "pass licm\nwhy %i",
		run:     why,
	}
}

type whyReport struct {
	Subject    string             `json:"subject"`
	Moves      []movedBy          `json:"moves"`
	Reasons    []passes.Reason    `json:"reasons"`
	Allocation *allocationReasons `json:"allocation,omitempty"`
}

type movedBy struct {
	Pass string `json:"pass"`
	*passes.Step
}

func why(c *call) error {
	v, err := c.thing(c.args, nil)
	if err != nil {
		return c.whyDeleted(err)
	}
	r := whyReport{Subject: ir.Ref(v), Moves: []movedBy{}, Reasons: []passes.Reason{}}
	var typed view.View
	if !c.has("pass") {
		r.Allocation, typed = whyAllocation(c, v)
	}
	in, ok := v.(*ir.Instr)
	if !ok {
		return c.whyNoInstruction(v, r, typed)
	}
	r.Subject = asm.Brief(in)
	ran, err := c.recall(&r, in)
	if err != nil {
		return err
	}
	specs, err := c.whoToAsk(in, ran)
	if err != nil {
		return err
	}
	for _, spec := range specs {
		reasons, err := passes.Explain(c.journal(), spec, in)
		if err != nil && typed == nil {
			return err
		}
		r.Reasons = append(r.Reasons, reasons...)
	}
	if len(r.Moves)+len(r.Reasons) == 0 && typed == nil {
		nothing := "it is in " + ir.Ref(in.Block()) + ", which is in no loop, and no pass has moved it since the last edit"
		if c.has("pass") {
			nothing = specs[0].Pass + " has nothing to say about it"
		}
		r.Reasons = append(r.Reasons, passes.Reason{Why: nothing})
	}
	return report(c, r, view.Group{r.view(), typed})
}

// recall adds what the passes since the last edit did with an instruction. It returns them, newest first.
func (c *call) recall(r *whyReport, in *ir.Instr) (ran []passes.Spec, err error) {
	only, confined := c.flag("pass")
	err = c.session.VisitPasses(c.ctx, in, func(run *passes.Run, in *ir.Instr) {
		if ran = append(ran, run.Spec()); confined && run.Spec().Pass != only.text {
			return
		}
		if r.addHistory(run, in); len(ran) == 1 {
			r.Reasons = append(r.Reasons, run.Obstacles(in)...)
		}
	})
	return ran, err
}

// whoToAsk returns the passes whose view of an instruction is wanted, with the options that they last ran with.
func (c *call) whoToAsk(in *ir.Instr, ran []passes.Spec) ([]passes.Spec, error) {
	names := []string{"licm"}
	if in.Op == ir.OpAlloca {
		names = append(names, "mem2reg")
	}
	if len(ran) > 0 && !slices.Contains(names, ran[0].Pass) {
		names = slices.Insert(names, 0, ran[0].Pass)
	}
	if only, ok := c.flag("pass"); ok {
		if names = []string{only.text}; !passes.Exists(only.text) {
			return nil, only.errorf("irlab has no pass named %s", only.text).WithHint("`pass --list` has them all")
		}
	}
	var specs []passes.Spec
	for _, name := range names {
		spec := passes.Spec{Pass: name}
		if i := slices.IndexFunc(ran, func(s passes.Spec) bool { return s.Pass == name }); i >= 0 {
			spec.Options = ran[i].Options
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func (r *whyReport) addHistory(run *passes.Run, in *ir.Instr) {
	var moves []movedBy
	for _, s := range run.History(in) {
		moves = append(moves, movedBy{run.Spec().Pass, s})
	}
	r.Moves = slices.Insert(r.Moves, 0, moves...)
}

func (r *whyReport) view() view.View {
	g := view.Group{view.Code(r.Subject)}
	var steps []*passes.Step
	for _, m := range r.Moves {
		g, steps = append(g, stepView(m.Pass, m.Step)), append(steps, m.Step)
	}
	return append(g, numberingNote(steps), reasonsView(r.Reasons, ""))
}

// whyDeleted answers for a name that the module no longer has, if a pass took it away.
func (c *call) whyDeleted(notFound error) error {
	args, f, err := c.takeFunction(c.args)
	if err != nil || len(args) != 1 {
		return notFound
	}
	word, f, err := c.qualified(args[0], f)
	if err != nil {
		return notFound
	}
	name, _ := builder.DecodeName(word.text)
	if name == "" || len(search(c, f, func(f *ir.Func) []ir.Local {
		return slices.DeleteFunc([]ir.Local{f.Lookup(name)}, func(v ir.Local) bool { return v == nil })
	})) > 0 {
		return notFound
	}
	r := whyReport{Subject: "; %" + string(ir.AppendName(nil, name)) + " has been deleted", Reasons: []passes.Reason{}}
	var gone *ir.Instr
	if err := c.session.VisitPasses(c.ctx, nil, func(run *passes.Run, _ *ir.Instr) {
		if gone == nil {
			gone = run.Deleted(f, name)
		}
		if gone != nil {
			r.addHistory(run, gone)
		}
	}); err != nil {
		return err
	}
	if gone == nil {
		return notFound
	}
	return report(c, r, r.view())
}

func (c *call) whyNoInstruction(v ir.Named, r whyReport, typed view.View) error {
	_, isParam := v.(*ir.Param)
	switch {
	case typed != nil:
		return report(c, r, typed)
	case isParam:
		r.Reasons = []passes.Reason{{Why: r.Subject + " is a parameter, so it is invariant in every loop and never moves"}}
		return report(c, r, reasonsView(r.Reasons, ""))
	}
	return joinArgs(c.args).errorf("%s is %s, not an instruction", r.Subject, kindOf(v)).
		WithHint("name an instruction, as in `why %%x`, `why store @g` or `why loop:3`")
}
