package script

import "strings"

// BlockCommand is the command that goes on to a line "end". What lies between is Starlark, in
// which semicolons, brackets and quotes mean other things than here.
const BlockCommand = "star"

const blockEnd = "end"

// opensBlock reports whether a command is "star NAME". A bare "star" is one line.
func opensBlock(code string) bool {
	words := strings.Fields(code)
	return len(words) == 2 && words[0] == BlockCommand && words[1][0] != '-'
}

// block adds the entry that begins on line first and goes on to its "end", and returns its last line.
func (s *splitter) block(first int) int {
	last := first
	for last+1 < len(s.lines) && !strings.EqualFold(s.lines[last].code(), blockEnd) {
		last++
	}
	finished := strings.EqualFold(s.lines[last].code(), blockEnd)
	s.add(span{first, last, 0, len(s.lines[last].text)}, !finished)
	if finished {
		s.expectation(s.lines[last])
	}
	return last
}

// Body returns the text between the first line of a block and its "end", without the indentation
// that all its lines share. An empty line stands for the first, so that lines keep their numbers.
// It reports false if there is no "end".
func (e *Entry) Body() (body string, ok bool) {
	lines := strings.Split(e.Source.Text, "\n")
	last := line{text: lines[len(lines)-1]}
	if len(lines) < 2 || !strings.EqualFold(last.code(), blockEnd) {
		return "", false
	}
	lines = lines[1 : len(lines)-1]
	indent := ""
	for _, l := range lines {
		if code := strings.TrimLeft(l, " \t"); code != "" && code[0] != '#' {
			indent = l[:len(l)-len(code)]
			break
		}
	}
	for i, l := range lines {
		lines[i] = strings.TrimPrefix(l, indent)
	}
	return "\n" + strings.Join(lines, "\n") + "\n", true
}
