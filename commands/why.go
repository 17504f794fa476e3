package commands

import (
	"slices"

	"irlab/internal/asm"
	"irlab/internal/builder"
	"irlab/internal/ir"
	"irlab/internal/view"
	"irlab/passes"
)

func init() {
	register(&command{
		name: "why", group: groupTransform, usage: "INSTRUCTION", minArgs: 1, maxArgs: many, flags: []flag{jsonFlag},
		complete: completeValues,
		summary:  "say why an instruction moved, or what keeps it where it is",
		help: "It gives the steps that moved the instruction since the last edit, and then what LICM makes of it now: " +
			"the exact obstacle and, where there is one, the cure. No pass need have run. " +
			"A value that a pass has deleted can still be asked about by name. For an allocation it also tells how its source type was found.\n\n" + selectorHelp,
		example: "pass licm\nwhy %i",
		run:     why,
	})
}

// whyElsewhere has further things to say about a value. Each gives nil if it has nothing.
var whyElsewhere []func(c *call, v ir.Value) view.View

type whyReport struct {
	Subject string          `json:"subject"`
	Moves   []movedBy       `json:"moves"`
	Reasons []passes.Reason `json:"reasons"`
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
	var more view.Group
	for _, ask := range whyElsewhere {
		if answer := ask(c, v); answer != nil {
			more = append(more, answer)
		}
	}
	in, ok := v.(*ir.Instr)
	if !ok {
		return c.whyNoInstruction(v, more)
	}
	r := whyReport{Subject: asm.Brief(in), Moves: []movedBy{}, Reasons: []passes.Reason{}}
	rules, latest := passes.Spec{Pass: "licm"}, true
	var earlier []passes.Spec
	if err := c.session.VisitPasses(c.ctx, in, func(run *passes.Run, in *ir.Instr) {
		r.addHistory(run, in)
		if latest {
			r.Reasons = append(r.Reasons, run.Obstacles(in)...)
		}
		earlier, latest = append(earlier, run.Spec()), false
	}); err != nil {
		return err
	}
	if i := slices.IndexFunc(earlier, func(s passes.Spec) bool { return s.Pass == rules.Pass }); i >= 0 {
		rules.Options = earlier[i].Options
	}
	specs := []passes.Spec{rules}
	if in.Op == ir.OpAlloca || len(earlier) > 0 && earlier[0].Pass == "mem2reg" {
		specs = append(specs, passes.Spec{Pass: "mem2reg"})
	}
	for _, spec := range specs {
		reasons, err := passes.Explain(c.journal(), spec, in)
		if err != nil && more == nil {
			return err
		}
		r.Reasons = append(r.Reasons, reasons...)
	}
	if len(r.Moves)+len(r.Reasons)+len(more) == 0 {
		r.Reasons = append(r.Reasons, passes.Reason{Why: "it is in " + ir.Ref(in.Block()) + ", which is in no loop, and no pass has moved it since the last edit"})
	}
	return report(c, r, view.Group{r.view(), more})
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

func (c *call) whyNoInstruction(v ir.Named, more view.Group) error {
	r := whyReport{Subject: ir.Ref(v), Moves: []movedBy{}}
	_, isParam := v.(*ir.Param)
	switch {
	case more != nil:
		r.Reasons = []passes.Reason{{Why: view.String(more)}}
		return report(c, r, more)
	case isParam:
		r.Reasons = []passes.Reason{{Why: r.Subject + " is a parameter, so it is invariant in every loop and never moves"}}
		return report(c, r, reasonsView(r.Reasons, ""))
	}
	return joinArgs(c.args).errorf("%s is %s, not an instruction", r.Subject, kindOf(v)).
		WithHint("name an instruction, as in `why %%x`, `why store @g` or `why loop:3`")
}
