package commands

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/view"
	"irlab/session"
)

func undoCommand() *command {
	return &command{
		name: "undo", group: groupHistory, usage: "[N]", maxArgs: 1,
		summary: "take back the last command that changed anything",
		help:    "The insert point and a pass in progress go back with the module. With a number, that many commands are taken back.",
		example: "rename %sum %total\nundo",
		run:     func(c *call) error { return repeat(c, "undid", c.session.Undo) },
	}
}

func redoCommand() *command {
	return &command{
		name: "redo", group: groupHistory, usage: "[N]", maxArgs: 1,
		summary: "bring back what undo took",
		help:    "Any new change ends the chance to redo, though a checkpoint can still be restored.",
		example: "rename %sum %total\nundo\nredo",
		run:     func(c *call) error { return repeat(c, "redid", c.session.Redo) },
	}
}

func historyCommand() *command {
	return &command{
		name: "history", group: groupHistory, flags: []flag{jsonFlag},
		summary: "list the commands that changed anything",
		help:    "These are what `undo` takes back, last first. Those that have been undone, and that `redo` would bring back, come at the end.",
		example: "rename %sum %total\nhistory",
		run:     history,
	}
}

func checkpointCommand() *command {
	return &command{
		name: "checkpoint", group: groupHistory, usage: "[NAME]", maxArgs: 1, flags: []flag{jsonFlag},
		summary: "give the present state a name, or list the names",
		help:    "`restore`, `diff` and `check` take the name. Using a name again moves it.",
		example: "checkpoint start",
		run:     checkpoint,
	}
}

func restoreCommand() *command {
	return &command{
		name: "restore", group: groupHistory, usage: "NAME", minArgs: 1, maxArgs: 1, complete: completeCheckpoints,
		summary: "return to a checkpoint",
		help:    "The checkpoint may be earlier, later, or on a path that was undone. `undo` takes a restore back.",
		example: "checkpoint start\nrename %sum %total\nrestore start",
		run: func(c *call) error {
			if err := c.session.Restore(c.args[0].value()); err != nil {
				return c.args[0].locate(err)
			}
			c.confirm("restored %s", c.args[0].value())
			return nil
		},
	}
}

func resetCommand() *command {
	return &command{
		name: "reset", group: groupHistory,
		summary: "start again with an empty module",
		help:    "History and checkpoints stay, so `undo` brings the module back.",
		example: "reset",
		run: func(c *call) error {
			c.session.Replace(ir.NewModule())
			c.session.State = session.State{}
			c.confirm("the module is empty; `undo` brings the old one back")
			return nil
		},
	}
}

func quitCommand() *command {
	return &command{
		name: "quit", aliases: []string{"exit"}, group: groupFiles,
		summary: "leave irlab",
		help:    "Ctrl-D does the same. In a script, the lines after it are not run.",
		run:     func(*call) error { return ErrQuit },
	}
}

// repeat makes one move through history, or as many as the command says.
func repeat(c *call, did string, move func() (*session.Entry, error)) error {
	n, err := c.times()
	if err != nil {
		return err
	}
	var moved []string
	for i := range n {
		e, err := move()
		if err != nil && i > 0 {
			return c.args[0].errorf("after %d, %v", i, err)
		} else if err != nil {
			return err
		}
		moved = append(moved, did+": "+firstLine(e.Text()))
	}
	c.confirm("%s", strings.Join(moved, "\n"))
	return nil
}

func firstLine(text string) string {
	if first, _, more := strings.Cut(text, "\n"); more {
		return first + " ..."
	}
	return text
}

type historyRow struct {
	Number      int      `json:"number"`
	Command     string   `json:"command"`
	Undone      bool     `json:"undone"`
	Checkpoints []string `json:"checkpoints"`
}

func history(c *call) error {
	names := map[*session.Entry][]string{}
	for _, name := range c.session.Checkpoints() {
		if e, err := c.session.Find(name); err == nil {
			names[e] = append(names[e], name)
		}
	}
	done, undone := c.session.History()
	rows := []historyRow{}
	var table view.Table
	for i, e := range slices.Concat(done, undone) {
		row := historyRow{i + 1, e.Text(), i >= len(done), append([]string{}, names[e]...)}
		var notes []string
		if row.Undone {
			notes = append(notes, "(undone)")
		}
		for _, name := range row.Checkpoints {
			notes = append(notes, "(checkpoint "+name+")")
		}
		rows = append(rows, row)
		table.Rows = append(table.Rows, []string{strconv.Itoa(row.Number), firstLine(row.Command), strings.Join(notes, " ")})
	}
	if len(rows) == 0 {
		return report(c, rows, view.Textf(view.Note, "nothing has been changed yet"))
	}
	return report(c, rows, table)
}

func checkpoint(c *call) error {
	if len(c.args) == 1 {
		c.session.Checkpoint(c.args[0].value())
		c.confirm("`restore %s` will come back here", c.args[0].text)
		return nil
	}
	names := append([]string{}, c.session.Checkpoints()...)
	if len(names) == 0 {
		return report(c, names, view.Textf(view.Note, "there are no checkpoints; `checkpoint NAME` makes one"))
	}
	return report(c, names, view.Text{Text: strings.Join(names, "\n")})
}
