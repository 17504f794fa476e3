package script

import (
	"strings"

	"irlab/internal/base/diag"
)

// lookalikes are the characters that slides and word processors put in place of plain ones.
var lookalikes = []struct{ characters, cause string }{
	{"\u201c\u201d\u201e\u2018\u2019", "curly quotes; type straight ones"},
	{"\u00a0\u202f\u2007\u2009", "a no-break space; type a plain one"},
	{"\u200b\ufeff\u2060", "an invisible zero-width character; type the line afresh"},
	{"\u2013\u2014\u2212", "a typographic dash; type plain hyphens"},
	{"\x1b", "a terminal's colour codes; copy the text without them"},
	{"\u21d2\u2192", "an arrow character; type it with = or - and >"},
	{"\u2026", "an ellipsis character; type three dots"},
}

// NameLookalikes adds a note to an error for each kind of lookalike character in the code that caused it.
func NameLookalikes(e *diag.Error, code string) {
	for _, l := range lookalikes {
		kind, _, _ := strings.Cut(l.cause, ";")
		if strings.ContainsAny(code, l.characters) && !strings.Contains(e.Error(), kind) {
			e.Notes = append(e.Notes, "the line has "+l.cause)
		}
	}
}
