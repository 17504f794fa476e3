package commands

import (
	"fmt"
	"slices"

	"irlab/internal/view"
	"irlab/passes"
	"irlab/passes/regalloc"
)

func regallocCommand() *command {
	return &command{
		name: "regalloc", group: groupLook, usage: "[@f...]", maxArgs: many, complete: completeFunctions,
		flags: []flag{
			{name: regalloc.OptionRegisters, value: "K", help: "colour with K registers"},
			{name: "ranges", help: "show the live ranges beside the code"},
			{name: "graph", help: "show the interference graph, uncoloured"},
			jsonFlag,
		},
		summary: "show which register each value gets, and which must be spilled",
		help: "It colours the function as it stands, and changes nothing. `step regalloc` makes the same decisions one at a time, and inserts the spill code. " +
			fmt.Sprintf("K is that of the latest run of that pass, or else %d.", regalloc.DefaultRegisters),
		example: "regalloc @work --registers 3",
		run:     showRegisters,
	}
}

func showRegisters(c *call) error {
	funcs, err := c.functions(c.args)
	if err != nil {
		return err
	}
	options, err := c.regallocOptions()
	if err != nil {
		return err
	}
	reports := []*regalloc.Report{}
	var views view.Group
	for _, f := range funcs {
		r, err := regalloc.Colour(c.journal(), f, options)
		if err != nil {
			return err
		}
		reports = append(reports, r)
		if c.has("ranges") {
			views = append(views, r.Ranges())
		}
		if c.has("graph") {
			views = append(views, r.Graph())
		}
		if !c.has("ranges") && !c.has("graph") {
			views = append(views, r.Result())
		}
	}
	if len(funcs) == 0 {
		views = append(views, view.Textf(view.Note, "no function is defined"))
	}
	return report(c, reports, views)
}

// regallocOptions returns the options that the pass last ran with, and after them the command's own.
func (c *call) regallocOptions() ([]string, error) {
	var options []string
	ran := c.session.PassesSinceEdit()
	if i := slices.IndexFunc(ran, func(s passes.Spec) bool { return s.Pass == regalloc.Pass.Name }); i >= 0 {
		options = slices.Clone(ran[i].Options)
	}
	value, given := c.flag(regalloc.OptionRegisters)
	if !given {
		return options, nil
	}
	registers, err := value.count()
	if err != nil {
		return nil, err
	}
	return append(options, fmt.Sprintf("%s=%d", regalloc.OptionRegisters, registers)), nil
}
