package view

import (
	"encoding/csv"
	"regexp"
	"strings"
	"sync"
)

// A Table has rows of cells. A column that holds only numbers (with or without a unit, blanks and
// dashes aside) is aligned to the right. Rows may be shorter than the header, which may be absent.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?[0-9][0-9,]*(\.[0-9]+)?([eE][-+]?[0-9]+)? ?(%|x|×|[nµum]?s|[kKMG]?i?B)?$`)
})

// numeric reports for each column whether it is aligned to the right.
func (t Table) numeric() []bool {
	n := len(t.Header)
	for _, row := range t.Rows {
		n = max(n, len(row))
	}
	right := make([]bool, n)
	for i := range right {
		for _, row := range t.Rows {
			if i >= len(row) || row[i] == "" || row[i] == "-" {
				continue
			}
			right[i] = number().MatchString(row[i])
			if !right[i] {
				break
			}
		}
	}
	return right
}

// widestColumn is the most that one long cell widens its column for the other rows.
const widestColumn = 72

func (t Table) print(p *printer) {
	p.title(t.Title)
	right := t.numeric()
	width := make([]int, len(right))
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		for i, cell := range row {
			width[i] = max(width[i], min(columns(cell), widestColumn))
		}
	}
	printRow := func(style Style, row []string) {
		owed := 0 // spaces are printed only before a cell, so that no line ends in them
		for i, cell := range row {
			pad := max(width[i]-columns(cell), 0)
			if right[i] {
				owed, pad = owed+pad, 0
			}
			if cell != "" {
				p.spaces(owed)
				p.put(style, cell)
				owed = 0
			}
			owed += pad + 2
		}
		p.endLine()
	}
	if len(t.Header) > 0 {
		printRow(StyleTitle, t.Header)
	}
	for _, row := range t.Rows {
		printRow(StylePlain, row)
	}
}

// CSV returns the header and rows, all of one length. A cell that a spreadsheet would run as a
// formula, such as "=1+1" or "@main", gets an apostrophe in front.
func (t Table) CSV() Raw {
	var b strings.Builder
	w := csv.NewWriter(&b)
	record := make([]string, len(t.numeric()))
	write := func(row []string) {
		clear(record)
		for i, cell := range row {
			if cell != "" && cell != "-" && strings.IndexByte("=+-@\t\r", cell[0]) >= 0 && !number().MatchString(cell) {
				cell = "'" + cell
			}
			record[i] = cell
		}
		_ = w.Write(record) // a Builder cannot fail
	}
	if len(t.Header) > 0 {
		write(t.Header)
	}
	for _, row := range t.Rows {
		write(row)
	}
	w.Flush()
	return Raw{b.String()}
}
