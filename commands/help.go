package commands

import (
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/internal/view"
)

func helpCommand() *command {
	return &command{
		name: "help", group: groupLook, usage: "[COMMAND | CALL | build]", maxArgs: 1, unrecorded: true,
		complete: func(*Lab, string, []string) []string {
			return slices.Concat(commandNames(), builder.Names(), []string{"build"})
		},
		summary: "list the commands, or explain one",
		help:    "`help build` tells how code is built, and lists the builder's calls.",
		example: "help show\nhelp CreateAdd",
		run:     help,
	}
}

const buildHelp = `Any line of LLVM IR can be typed: an instruction, a label, a type, a global, or a whole function, which replaces any of the same name. ` +
	"`define TYPE @NAME(PARAMETERS)` with no brace opens an empty function, with the insert point in a block named `entry`." + `

IRBuilder's calls add an instruction at the insert point, and take their arguments in the same order. A literal takes its type from its context, a block may be named before it exists, and intrinsics and libc functions declare themselves. C++ spellings work too.`

const buildExample = `define i32 @twice(i32 %x)
%y = CreateMul(%x, 2)
auto z = builder.CreateAdd(y, builder.getInt32(0), "z");
ret i32 %z`

func help(c *call) error {
	if len(c.args) == 0 {
		c.show(overview())
		return nil
	}
	topic := c.args[0]
	v := helpOn(topic.text)
	if v == nil {
		return topic.errorf("there is no help on %s", topic.text).WithHint("`help` lists the commands, and `help build` the builder's calls").
			Suggest("", topic.text, slices.Values(slices.Concat(commandNames(), builder.Names())))
	}
	c.show(v)
	return nil
}

func inGroup(g group) []*command {
	return slices.DeleteFunc(rows(), func(cmd *command) bool { return cmd.group != g })
}

func overview() view.View {
	var rows [][]string
	for g := range numGroups {
		heading := g.String()
		if g == groupBuild {
			rows = append(rows, []string{heading, "IR, Create...", "any line of IR, or a builder call: see `help build`"})
			heading = ""
		}
		for _, cmd := range inGroup(g) {
			rows = append(rows, []string{heading, cmd.name, cmd.summary})
			heading = ""
		}
	}
	return view.Group{
		view.Table{Rows: rows},
		view.Textf(view.Note, "\n`help COMMAND` says more. To begin: `define i32 @f(i32 %%x)`, `open FILE.c`, or `irlab lesson` in a shell."),
	}
}

// helpOn returns the help on a command, a builder call or an opcode, or nil.
func helpOn(topic string) view.View {
	if cmd := byName()[topic]; cmd != nil {
		return cmd.helpView()
	}
	if topic == "build" || topic == "define" || topic == "declare" {
		calls := "The calls, each with its own help: " + strings.Join(builder.Names(), " ")
		return view.Group{paragraphs(buildHelp + "\n"), view.Code(indent(buildExample)), paragraphs("\n" + calls)}
	}
	if op := ir.OpcodeByName(topic); op != ir.OpInvalid {
		topic = "Create" + op.Info().Builder
	}
	if usage := builder.Usage(topic); usage != "" {
		return view.Group{view.Code(usage), paragraphs(builder.Summary(topic) + " An argument with ? may be left out; one with ... may be repeated, or listed in braces.")}
	}
	return nil
}

func (cmd *command) helpView() view.View {
	views := view.Group{view.Text{Text: cmd.synopsis()}, paragraphs("\n" + sentence(cmd.summary) + " " + cmd.help)}
	if len(cmd.flags) > 0 {
		var flags view.Table
		for _, f := range cmd.flags {
			flags.Rows = append(flags.Rows, []string{"  " + f.spelling() + " " + f.value, f.help})
		}
		views = append(views, view.Text{Text: "\nFlags:"}, flags)
	}
	if cmd.example != "" {
		views = append(views, view.Text{Text: "\nExample:"}, view.Code(indent(cmd.example)))
	}
	return views
}

func sentence(summary string) string { return strings.ToUpper(summary[:1]) + summary[1:] + "." }

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// helpWidth is the column at which help is wrapped.
const helpWidth = 78

// paragraphs wraps text, except for its indented lines.
func paragraphs(text string) view.Text {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		for paragraph != "" && paragraph[0] != ' ' && len(paragraph) > helpWidth {
			cut := strings.LastIndexByte(paragraph[:helpWidth], ' ')
			if cut < 0 {
				break
			}
			lines = append(lines, paragraph[:cut])
			paragraph = strings.TrimLeft(paragraph[cut:], " ")
		}
		lines = append(lines, paragraph)
	}
	return view.Text{Text: strings.Join(lines, "\n")}
}

// Inspect explains the word at a byte offset of text: a command or a builder call by its help, and
// a value by its definition and uses. Failing that, it explains the line's call or command. It may return nil.
func (l *Lab) Inspect(text string, offset int) view.View {
	lineStart := strings.LastIndexByte(text[:offset], '\n') + 1
	start := offset - len(lastWord(text[lineStart:offset], " \t(),[]{}<>=*"))
	if offset < len(text) && start == offset && strings.IndexByte("%@", text[offset]) >= 0 {
		offset++
	}
	word := strings.TrimPrefix(text[start:script.NameEnd(text, offset)], "builder.")
	if v := helpOn(word); v != nil {
		return v
	}
	if word != "" {
		c := &call{Lab: l}
		if thing, err := c.thing([]arg{{word, (&diag.Source{Text: word}).At(0)}}, nil); err == nil {
			_, _, tree := l.defUse(thing)
			return tree
		}
	}
	for _, earlier := range slices.Backward(textWords(text[lineStart:start])) {
		if v := helpOn(strings.TrimPrefix(earlier, "builder.")); v != nil {
			return v
		}
	}
	return nil
}
