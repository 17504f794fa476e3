package match

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A Line is one line of a diff.
type Line struct {
	Sign byte // ' ', '-' or '+'; or '@', which opens a stretch and names its block
	Text string
	Note string
}

// context is how many unchanged lines are shown around a change.
const context = 3

// Diff returns the lines that differ, with their context. Debug info, the numbers of metadata and
// attribute groups, and the names and numbers of values make no difference.
func (p *Pairs) Diff() []Line {
	olds, oldKeys := p.Before.lines(func(old int) string {
		if p.Before.Values[old].Kind == Block && p.Forward[old] != None || p.Unchanged(old) {
			return strconv.Itoa(p.Forward[old])
		}
		return "old " + strconv.Itoa(old)
	})
	nows, newKeys := p.After.lines(strconv.Itoa)
	unified, err := udiff.ToUnifiedDiff("", "", oldKeys, udiff.Lines(oldKeys, newKeys), context)
	if err != nil {
		panic(err) // the edits were made from this very text
	}
	formerNames := p.formerNames()
	var diff []Line
	shift := 0 // how many more lines the new version has had so far
	for _, hunk := range unified.Hunks {
		old := max(hunk.FromLine-1, 0)
		if old > 0 && old < len(olds) && olds[old].block != "" {
			diff = append(diff, Line{Sign: '@', Text: olds[old].block})
		} else if len(diff) > 0 {
			diff = append(diff, Line{Sign: '@'})
		}
		for _, l := range hunk.Lines {
			switch l.Kind {
			case udiff.Delete:
				diff = appendLines(diff, '-', olds[old].text, "")
				old++
				shift--
			case udiff.Insert:
				now := nows[old+shift]
				diff = appendLines(diff, '+', now.text, p.attrNote(now.value))
				shift++
			default:
				diff = appendLines(diff, ' ', nows[old+shift].text, formerNames[nows[old+shift].value])
				old++
			}
		}
	}
	return diff
}

// formerNames has a note for each value that a removed line knows by another name or number.
func (p *Pairs) formerNames() map[int]string {
	notes := map[int]string{}
	for user := range p.Before.Values {
		if p.Unchanged(user) {
			continue
		}
		for _, o := range p.Before.Values[user].operands {
			if o.local != None && p.Forward[o.local] != None && p.After.Values[p.Forward[o.local]].Ref != o.text {
				notes[p.Forward[o.local]] = "was " + o.text
			}
		}
	}
	return notes
}

// appendLines adds an instruction, which may take several lines, or a label, which may take none.
func appendLines(diff []Line, sign byte, text, note string) []Line {
	if text == "" {
		return diff
	}
	for each := range strings.SplitSeq(text, "\n") {
		diff = append(diff, Line{sign, each, note})
		note = ""
	}
	return diff
}

// A row is an entry in the listing of a snapshot.
type row struct {
	text  string
	value int    // None for the header and the closing brace
	block string // for an instruction
}

// lines lists a snapshot. keys has a line for each row, which is the same in both versions if the row is.
func (s *Snapshot) lines(key func(value int) string) (rows []row, keys string) {
	if s.Ref == "" {
		return nil, ""
	}
	if s.Size() == 0 {
		return []row{{text: s.header.text, value: None}}, s.header.shape + "\n"
	}
	rows = []row{{text: s.header.text + " {", value: None}}
	all := []string{s.header.shape}
	for i := range s.Values {
		v := &s.Values[i]
		if v.Kind == Param {
			continue
		}
		r := row{text: v.text, value: i}
		if v.Kind == Block && v.Name == "" && len(rows) == 1 {
			r.text = "" // IR writes no label for an entry block that has no name
		}
		if v.Kind == Instr {
			r.block = s.Values[v.Block].Ref
		}
		rows = append(rows, r)
		all = append(all, key(i))
	}
	return append(rows, row{text: "}", value: None}), strings.Join(all, "\n") + "\n}\n"
}

// attrNote spells out how the attributes behind a group's number have changed.
func (p *Pairs) attrNote(now int) string {
	was, is := p.Before.header.attrs, p.After.header.attrs
	switch {
	case now == None && p.Before.Ref == "", now != None && p.Backward[now] == None:
		return ""
	case now != None:
		was = p.Before.Values[p.Backward[now]].attrs
		is = p.After.Values[now].attrs
	}
	var parts []string
	if gained := without(is, was); len(gained) > 0 {
		parts = append(parts, "gains "+strings.Join(gained, " "))
	}
	if lost := without(was, is); len(lost) > 0 {
		parts = append(parts, "loses "+strings.Join(lost, " "))
	}
	return strings.Join(parts, "; ")
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(each string) bool { return slices.Contains(others, each) })
}
