package commands

import (
	"errors"

	"irlab/internal/base/diag"
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/passes"
)

func rewriteCommand() *command {
	return &command{
		name: "rewrite", group: groupTransform, usage: "PATTERN => REPLACEMENT [if CONDITION]", minArgs: 1, maxArgs: many, passFlags: true,
		flags:   []flag{jsonFlag},
		summary: "prove a peephole rule of your own, and apply it wherever it fits",
		help: "In a rule, `x` and `y` are any values and `C` is any constant. A rule that is wrong changes nothing, and you get the values that refute it. " +
			"It runs as instcombine with this one rule, so `back`, `why` and `stats` work afterwards. " +
			"For a file of rules, use `pass instcombine --rules=FILE`.",
		example: "rewrite mul x, C => shl x, log2(C) if power_of_two(C)",
		run:     rewrite,
	}
}

func rewrite(c *call) error {
	rule := joinArgs(c.args)
	before := c.session.Head()
	r, steps, err := c.applyRule(rule.text)
	// The pass counts places from the start of the rule, and the user from the start of the line.
	if located, ok := errors.AsType[*diag.Error](err); ok && located.Pos.IsValid() && located.Pos.Source.Text == rule.text {
		located.Pos = rule.pos.Source.At(rule.pos.Offset + located.Pos.Offset)
	}
	if err != nil {
		return err
	}
	c.session.State.BeforePass = before
	verdict := view.Textf(view.Good, "no counterexample at the usual widths, and each use is proved")
	if !r.Changed {
		return report(c, r, view.Group{view.Textf(view.Good, "no counterexample at the usual widths"), idleView(r)})
	}
	return report(c, r, view.Group{verdict, steps})
}

func (c *call) applyRule(text string) (r passReport, steps view.View, err error) {
	if err := c.startPass(passes.Spec{Pass: "instcombine", Source: text}); err != nil {
		return r, nil, err
	}
	from, to, err := c.advance(passes.ToEnd)
	if err != nil {
		return r, nil, err
	}
	r = newPassReport(to)
	if c.has("json") {
		r.Steps = append(r.Steps, c.session.Retell(from, to, to.Steps, nil)...)
	}
	return r, c.stepPages(words.Count(to.Steps, "rewrite"), from, to, mostPages), nil
}
