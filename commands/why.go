package commands

import (
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/session"
)

func whyCommand() *command {
	return &command{
		name: "why", group: groupTransform, usage: "INSTRUCTION|LOOP|FILE:LINE [-OPTION...]", minArgs: 1, maxArgs: many, passFlags: true,
		flags:    []flag{{name: "pass", value: "NAME", help: "ask only that pass, or another pipeline of LLVM's"}, pluginFlag, allFlag, jsonFlag},
		complete: completeValues,
		summary:  "say why an instruction moved, or what keeps it where it is",
		help: "It gives the steps that have moved the instruction, and then what LICM and the latest pass make of it now: " +
			"the exact obstacle and, where there is one, the cure. No pass need have run. " +
			"A value that a pass has deleted can still be asked about by name. For an allocation it also tells how its source type was found.\n\n" +
			"After an LLVM pipeline it names each of LLVM's passes that moved, replaced or deleted the instruction, and gives LLVM's remarks about it. " +
			"For a loop or a line of the source it tells what the latest pipeline does with it, or what " + usualPipeline + " would, " +
			"and why a loop is not vectorised or unrolled. With options for opt, such as `-force-vector-width=8`, it tells what the pipeline would do with those.\n\n" +
			"`why live %x at BLOCK` explains a fact of a dataflow analysis by a path. While an analysis is stepped, its name can be left out.\n\n" + selectorHelp,
		example: "pass licm\nwhy %i",
		run:     why,
	}
}

type whyReport struct {
	Subject    string             `json:"subject"`
	Moves      []session.PassStep `json:"moves"`
	Reasons    []passes.Reason    `json:"reasons"`
	Allocation *allocationReasons `json:"allocation,omitempty"`
	Pipeline   string             `json:"pipeline,omitempty"`
	Remarks    []bridge.Remark    `json:"remarks,omitempty"` // LLVM's own words; the reasons are irlab's
}

func why(c *call) error {
	if answered, err := c.whyFact(); answered {
		return err
	}
	options := slices.DeleteFunc(slices.Clone(c.args), func(a arg) bool { return !looksLikeFlag(a.text) })
	c.args = slices.DeleteFunc(c.args, func(a arg) bool { return looksLikeFlag(a.text) })
	if len(c.args) == 0 {
		return c.usageError(c.name(), "why needs more than that")
	}
	answered, err := c.whyPlace(options)
	switch {
	case answered:
		return err
	case len(options) > 0:
		return c.unknownFlag(options[0], options[0].text)
	}
	v, err := c.thing(c.args, nil)
	if err != nil {
		return c.whyDeleted(err)
	}
	r := whyReport{Subject: ir.Ref(v), Moves: []session.PassStep{}, Reasons: []passes.Reason{}}
	var typed view.View
	if !c.has("pass") {
		r.Allocation, typed = whyAllocation(c, v)
	}
	in, ok := v.(*ir.Instr)
	if !ok {
		return c.whyNoInstruction(v, r, typed)
	}
	r.Subject = asm.Brief(in)
	c.recall(&r, in)
	c.recallOutside(&r, in, c.session.Jobs())
	specs, err := c.whoToAsk(in)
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
	if len(r.Moves)+len(r.Remarks)+len(r.Reasons) == 0 && typed == nil {
		nothing := "it is in " + ir.Ref(in.Block()) + ", which is in no loop, and no pass has moved it since the last edit"
		if only, ok := c.flag("pass"); ok {
			nothing = only.value() + " has nothing to say about it"
		}
		r.Reasons = append(r.Reasons, passes.Reason{Why: nothing})
	}
	return report(c, r, view.Group{c.whyView(r), typed})
}

// recall adds what the passes have done with an instruction.
func (c *call) recall(r *whyReport, in *ir.Instr) {
	only, confined := c.flag("pass")
	biography := c.session.Biography(c.ctx, in)
	for _, step := range biography.Steps {
		if !confined || step.Pass == only.text {
			r.Moves = append(r.Moves, step)
		}
	}
	if biography.Obstacle != nil && (!confined || c.session.InProgress().Name() == only.text) {
		r.Reasons = append(r.Reasons, *biography.Obstacle)
	}
}

// whoToAsk returns the passes whose view of an instruction is wanted, with the options that they last ran with.
func (c *call) whoToAsk(in *ir.Instr) ([]passes.Spec, error) {
	names := []string{"licm"}
	if in.Op == ir.OpAlloca {
		names = append(names, "mem2reg")
	}
	if p := c.session.InProgress(); p != nil && passes.Exists(p.Name()) && !slices.Contains(names, p.Name()) {
		names = slices.Insert(names, 0, p.Name())
	}
	if only, ok := c.flag("pass"); ok {
		if bridge.Is(only.value()) {
			return nil, nil
		}
		names = []string{only.text}
		if !passes.Exists(only.text) {
			return nil, only.errorf("irlab has no pass named %s", only.text).WithHint("`pass --list` has them all")
		}
	}
	ran := c.session.PassesSinceEdit()
	var specs []passes.Spec
	for _, name := range names {
		spec := passes.Spec{Pass: name}
		if i := slices.IndexFunc(ran, func(s passes.Spec) bool { return s.Pass == name }); i >= 0 {
			spec.Options = ran[i].Options
			spec.Source = ran[i].Source
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func (c *call) whyView(r whyReport) view.View {
	g := view.Group{view.Code(r.Subject), c.movesView(r.Moves), c.remarksView(r.Remarks)}
	if len(r.Reasons) > 0 && c.latestPipeline() != nil {
		return append(g, view.Textf(view.Plain, "irlab's own reading:"), reasonsView(r.Reasons, "  "))
	}
	return append(g, reasonsView(r.Reasons, ""))
}

// whyDeleted answers for a name that the module no longer has, if a pass took it away.
func (c *call) whyDeleted(notFound error) error {
	args, f, err := c.takeFunction(c.args)
	if err != nil || len(args) != 1 {
		return notFound
	}
	word, f, err := c.qualified(args[0], f)
	name, _ := builder.DecodeName(word.text)
	r := whyReport{Subject: "; %" + string(ir.AppendName(nil, name)) + " has been deleted", Reasons: []passes.Reason{}}
	if err != nil {
		former := c.formerFunction(args[0].slice(0, globalNameEnd(args[0].text)))
		if former == nil || !c.recallDeleted(&r, former, name) {
			return notFound
		}
		r.Subject += ", with its function"
		return report(c, r, c.whyView(r))
	}
	if name == "" || len(search(c, f, func(f *ir.Func) []ir.Local {
		return slices.DeleteFunc([]ir.Local{f.Lookup(name)}, func(v ir.Local) bool { return v == nil })
	})) > 0 {
		return notFound
	}
	r.Moves = c.session.Obituary(c.ctx, f, name)
	if r.Moves == nil && !c.recallDeleted(&r, f, name) {
		return notFound
	}
	return report(c, r, c.whyView(r))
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
