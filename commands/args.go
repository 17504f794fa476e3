package commands

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
)

// An arg is one word of a command. Blanks in quotes or brackets do not end it, so `@f(1, 2)` is one.
type arg struct {
	text string // as typed
	pos  diag.Pos
}

// value returns the word as a file name or the like: without quotes around it, and with "\ " as a blank.
func (a arg) value() string {
	if n := len(a.text); n >= 2 && (a.text[0] == '"' || a.text[0] == '\'') && a.text[n-1] == a.text[0] {
		return strings.ReplaceAll(a.text[1:n-1], `\"`, `"`)
	}
	return strings.ReplaceAll(a.text, `\ `, " ")
}

// end returns the offset just past the word.
func (a arg) end() int { return a.pos.Offset + len(a.text) }

// slice returns a part of the word.
func (a arg) slice(from, to int) arg {
	return arg{a.text[from:to], a.pos.Source.At(a.pos.Offset + from)}
}

// errorf makes an error that underlines the word.
func (a arg) errorf(format string, args ...any) *diag.Error {
	err := diag.Errorf(a.pos, format, args...)
	err.Length = len(a.text)
	return err
}

// locate makes err underline the word, if it has no place yet.
func (a arg) locate(err error) error { return diag.Locate(err, a.pos, len(a.text)) }

// count reads the word as a number that is at least 1.
func (a arg) count() (int, error) {
	n, err := strconv.Atoi(a.text)
	if err != nil || n < 1 {
		return 0, a.errorf("expected a number from 1 up, found %s", a.text)
	}
	return n, nil
}

// times reads the optional N of a command such as `undo [N]`.
func (c *call) times() (int, error) {
	if len(c.args) == 0 {
		return 1, nil
	}
	return c.args[0].count()
}

// joinArgs returns the text from the first of some words to the last, as one.
func joinArgs(args []arg) arg {
	first := args[0].pos
	return arg{first.Source.Text[first.Offset:args[len(args)-1].end()], first}
}

// splitWords cuts a command's line into words, from an offset up to any comment.
func splitWords(src *diag.Source, from int) []arg {
	text := src.Text[:script.CodeEnd(src.Text)]
	var words []arg
	for i := from; i < len(text); i++ {
		if text[i] != ' ' && text[i] != '\t' {
			end := wordEnd(text, i)
			words, i = append(words, arg{text[i:end], src.At(i)}), end
		}
	}
	return words
}

func wordEnd(text string, start int) int {
	if text[start] == '\'' {
		if n := strings.IndexByte(text[start+1:], '\''); n >= 0 {
			return start + n + 2
		}
	}
	depth := 0
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			i = script.StringEnd(text, i) - 1
		case strings.HasPrefix(text[i:], `\ `):
			i++
		case (c == ' ' || c == '\t') && depth <= 0:
			return i
		default:
			depth += script.Nesting(c)
		}
	}
	return len(strings.TrimRight(text, " \t"))
}

func looksLikeFlag(word string) bool {
	name := strings.TrimLeft(word, "-")
	return name != word && name != "" && (name[0] < '0' || name[0] > '9') && name[0] != '>'
}

// parseArgs sorts the words from an offset on into flags and arguments, and checks them against the command's row.
func (c *call) parseArgs(from int) error {
	line := c.entry.Source
	if c.command.hasBody {
		first, _, _ := strings.Cut(line.Text, "\n")
		line = &diag.Source{Name: line.Name, Text: first, LinesBefore: line.LinesBefore}
	}
	words := splitWords(line, from)
	c.flags = map[string][]arg{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		spelling, _, assigned := strings.Cut(word.text, "=")
		at := slices.IndexFunc(c.command.flags, func(f flag) bool { return f.spelling() == spelling })
		if at < 0 {
			if looksLikeFlag(word.text) && !c.command.passFlags {
				return c.unknownFlag(word, spelling)
			}
			c.args = append(c.args, word)
			continue
		}
		f := c.command.flags[at]
		switch {
		case f.value == "" && assigned:
			return word.errorf("%s takes no value", spelling)
		case assigned:
			word = word.slice(len(spelling)+1, len(word.text))
		case f.value != "" && i+1 == len(words):
			return word.errorf("%s needs a value: %s %s", spelling, spelling, f.value)
		case f.value != "":
			i++
			word = words[i]
		}
		c.flags[f.name] = append(c.flags[f.name], word)
	}
	if limit := c.command.maxArgs; limit != many && len(c.args) > limit {
		return c.usageError(c.args[limit], "%s does not expect %s here", c.command.name, c.args[limit].text)
	}
	if len(c.args) < c.command.minArgs {
		return c.usageError(c.name(), "%s needs more than that", c.command.name)
	}
	return nil
}

// name returns the command's own word.
func (c *call) name() arg {
	word, _ := script.FirstWord(c.entry.Text())
	return arg{word, c.entry.Pos()}
}

// usageError makes an error at a word, with the command's usage as the cure.
func (c *call) usageError(at arg, format string, args ...any) error {
	return at.errorf(format, args...).WithHint("usage: %s", c.command.synopsis())
}

func (c *call) unknownFlag(word arg, spelling string) error {
	var known []string
	for _, f := range c.command.flags {
		known = append(known, f.spelling())
	}
	return word.errorf("%s has no flag %s", c.command.name, spelling).
		WithHint("usage: %s", c.command.synopsis()).Suggest("", spelling, slices.Values(known))
}

// synopsis returns the command's name with its arguments and flags.
func (cmd *command) synopsis() string {
	parts := []string{cmd.name, cmd.usage}
	for _, f := range cmd.flags {
		parts = append(parts, "["+strings.TrimSpace(f.spelling()+" "+f.value)+"]")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// has reports whether a flag was given. All its values are in c.flags.
func (c *call) has(name string) bool { return len(c.flags[name]) > 0 }

// flag returns the last value given for a flag.
func (c *call) flag(name string) (value arg, ok bool) {
	if values := c.flags[name]; len(values) > 0 {
		return values[len(values)-1], true
	}
	return arg{}, false
}
