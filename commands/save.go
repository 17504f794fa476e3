package commands

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/view"
)

func saveCommand() *command {
	return &command{
		name: "save", group: groupFiles, usage: "FILE [COMMAND]", minArgs: 1, maxArgs: many, passFlags: true, unrecorded: true,
		flags:    []flag{typedFlag},
		complete: completeFiles(saveExtensions...),
		summary:  "write the module, the commands so far, the session or a picture",
		help: "The file's extension says what is written, and a file that is there is replaced. " +
			"Unless it is just as irlab saved it, its text is kept as FILE.bak.\n\n" +
			"    .ll       the module, as IR\n" +
			"    .irl      the commands that worked, as a replay file that builds this module\n" +
			"    .ipynb    the same, as a notebook\n" +
			"    .session  the module with its history, for `open`\n" +
			"    .svg      what COMMAND shows, or else the latest picture, or else `cfg`",
		example: "save work.ll\nsave steps.irl\nsave loop.svg cfg @work",
		run:     save,
	}
}

var saveExtensions = []string{".ll", ".irl", ".ipynb", ".session", ".svg"}

func save(c *call) (err error) {
	n := 1 + slices.IndexFunc(c.args, func(a arg) bool { return slices.Contains(saveExtensions, extension(a.value())) })
	if n == 0 {
		return joinArgs(c.args).errorf("the file's extension must say what to save").
			WithHint("it is one of %s; `emit` writes other kinds of code", strings.Join(saveExtensions, " "))
	}
	file := joinArgs(c.args[:n])
	rest := c.args[n:]
	kind := extension(file.value())
	if len(rest) > 0 && kind != ".svg" {
		return c.usageError(rest[0], "save does not expect %s here", rest[0].text)
	}
	if looksLikeFlag(file.text) {
		return c.unknownFlag(c.args[0], c.args[0].text)
	}
	if typed, ok := c.flag("typed"); ok && kind != ".ll" {
		return typed.errorf("--typed is for a .ll file")
	}
	var data []byte
	switch kind {
	case ".ll":
		data, err = c.moduleText()
	case ".irl", ".ipynb":
		data, err = c.replayFile(file)
	case ".session":
		data, err = c.session.Encode()
	case ".svg":
		data, err = c.picture(rest)
	}
	if err == nil {
		err = c.writeFile(file, data)
	}
	if err == nil {
		c.confirm("saved %s", file.value())
	}
	return err
}

// nested runs some of the command's words as a command of their own, and returns what that shows.
// It must come before any edit.
func (c *call) nested(words []arg) (view.View, error) {
	whole := joinArgs(words)
	line := c.entry.Source
	text := strings.Repeat(" ", whole.pos.Offset) + whole.text
	src := &diag.Source{Name: line.Name, Text: text, LinesBefore: line.LinesBefore}
	var shown view.Group
	console := c.console
	console.Show = func(v view.View) { shown = append(shown, v) }
	err := c.Execute(c.ctx, &script.Entry{Source: src}, console)
	return shown, err
}

func (c *call) picture(command []arg) (data []byte, err error) {
	v := c.session.Picture()
	if len(command) > 0 {
		v, err = c.nested(command)
	} else if v == nil {
		funcs, err := c.functions(nil)
		if err != nil {
			return nil, err
		}
		var graphs view.Group
		for _, f := range funcs {
			graph, _ := flowGraph(f)
			graphs = append(graphs, graph)
		}
		v = graphs
	}
	if err != nil {
		return nil, err
	}
	svg, err := view.SVG(v)
	return []byte(svg), err
}
