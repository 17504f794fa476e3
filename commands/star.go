package commands

import (
	"regexp"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/view"
	"irlab/passes/star"
	"irlab/session"
)

func starCommand() *command {
	return &command{
		name: script.BlockCommand, group: groupTransform, usage: "[NAME]", maxArgs: 1, hasBody: true,
		summary: "write a pass or an analysis of your own, in Starlark",
		help: "The lines after `star NAME`, up to one that says `end`, are the script. " +
			"A pass defines `run(f)`, and is then `star:NAME` to `pass` and `step`. An analysis defines `transfer`, and is `star:NAME` to `dataflow`. " +
			"A script in a file is `star:FILE.star`. Alone, `star` shows the session's scripts. docs/starlark.md has all that a script can use.",
		example: "star loads\ndef run(f):\n    print(f, [i for i in f.instructions if i.opcode == \"load\"])\nend\npass star:loads",
		run:     defineScript,
	}
}

func defineScript(c *call) error {
	if len(c.args) == 0 {
		return listScripts(c)
	}
	name := c.args[0]
	if !regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`).MatchString(name.text) {
		return name.errorf("a script's name has only letters, digits, - and _").WithHint("a script in a file needs no `star`: write `pass star:FILE.star`")
	}
	body, ok := c.entry.Body()
	if !ok {
		return name.errorf("the script %s has no `end`", name.text).WithHint("put `end` on a line of its own after it")
	}
	inPlace := &diag.Source{Name: c.entry.Source.Name, Text: body, LinesBefore: c.entry.Source.LinesBefore}
	compiled, err := star.Compile(inPlace)
	if err != nil {
		return err
	}
	c.session.Define(session.Definition{Kind: session.PassKind, Name: name.text, Source: inPlace})
	verb := "pass"
	if compiled.IsAnalysis() {
		verb = "dataflow"
	}
	c.confirm("defined %s; `%s %s` runs it", name.text, verb, star.Prefix+name.text)
	return nil
}

func listScripts(c *call) error {
	var listings view.Group
	for _, d := range c.session.Definitions(session.PassKind) {
		listings = append(listings, view.Text{Text: script.BlockCommand + " " + d.Name + d.Source.Text + "end"})
	}
	if listings == nil {
		c.show(view.Textf(view.Plain, "the session has no scripts; `help star` says how to write one"))
		return nil
	}
	c.show(listings)
	return nil
}
