package commands

import (
	"errors"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/view"
)

func goalCommand() *command {
	return &command{
		name: "goal", group: groupLook, usage: "COMMAND [=> LINE]", minArgs: 1, maxArgs: many, passFlags: true,
		summary: "check the answer to an exercise",
		help: "The goal is met if the command works and, when `=>` is given, prints that line (spaces folded). " +
			"One that is not met says why, but does not fail, so an unsolved lesson still runs to its end. " +
			"Whatever the command changes is taken back. A run may take 100 million steps.",
		example:  "goal verify\ngoal run @main() => i32 0",
		complete: completeValues,
		run:      goal,
	}
}

// goalSteps keeps an endless loop in an answer from holding up the goals after it.
const goalSteps = 100_000_000

func goal(c *call) error {
	words := c.args
	want := ""
	arrow := slices.IndexFunc(words, func(a arg) bool { return a.text == "=>" })
	if arrow == 0 || arrow == len(words)-1 {
		return c.usageError(words[arrow], "=> needs a command before it and a line after it")
	}
	if arrow > 0 {
		want = foldSpaces(joinArgs(words[arrow+1:]).text)
		words = words[:arrow]
	}
	if name := words[0].text; !isCommand(name) || name == "goal" {
		return c.usageError(words[0], "a goal tries a command such as run, assert or check, and %s is not one", name)
	}
	tried := joinArgs(words)
	output, err := c.attempt(tried)
	lines := strings.Split(strings.TrimSpace(output), "\n")
	isMet := err == nil && (want == "" || slices.ContainsFunc(lines, func(l string) bool { return foldSpaces(l) == want }))
	switch {
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case c.doubt != "" && isMet:
		c.show(view.Textf(view.Warning, "not yet: %s\n  %s", tried.text, c.doubt))
	case err != nil:
		replaceDebugHint(err, "") // the goal's run has been taken back
		if located, ok := errors.AsType[*diag.Error](err); ok && located.Pos.Source != nil && located.Pos.Source.Name == tried.pos.Source.Name && located.Pos.Line() == tried.pos.Line() {
			err = &diag.Error{Message: located.Message, Notes: located.Notes, Hint: located.Hint} // the place is this line
		}
		c.show(view.Textf(view.Warning, "not yet: %s\n  %v", tried.text, err))
	case want == "":
		c.show(view.Textf(view.Good, "met: %s", tried.text))
	case isMet:
		c.show(view.Textf(view.Good, "met: %s gives %s", tried.text, want))
	case output == "":
		c.show(view.Textf(view.Warning, "not yet: %s should give %s, and prints nothing", tried.text, want))
	default:
		c.show(view.Textf(view.Warning, "not yet: %s should give %s, and gives\n  %s", tried.text, want, strings.Join(lines[:min(len(lines), 20)], "\n  ")))
	}
	return nil
}

func foldSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

// attempt runs a command that is part of this one, and leaves no trace of it.
func (c *call) attempt(command arg) (output string, err error) {
	src := c.entry.Source
	text := strings.Repeat(" ", command.pos.Offset) + command.text
	defer c.session.Rewind(c.session.Mark())
	steps := c.MaxSteps
	defer func() { c.MaxSteps = steps }()
	if steps == 0 || steps > goalSteps {
		c.MaxSteps = goalSteps
	}
	return c.Capture(c.ctx, &script.Entry{Source: &diag.Source{Name: src.Name, Text: text, LinesBefore: src.LinesBefore}}, Console{})
}
