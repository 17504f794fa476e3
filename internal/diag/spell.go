package diag

import (
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that name is most likely a typo of, or "" if none is close.
// Ties go to the first in alphabetical order, so the order of the candidates does not matter.
func Nearest(name string, candidates iter.Seq[string]) string {
	lower := strings.ToLower(name)
	best, bestDistance := "", min(len(name)/3+1, 4)
	if len(name) > 256 {
		return ""
	}
	for c := range candidates {
		if c == name || max(len(c)-len(name), len(name)-len(c)) > bestDistance {
			continue
		}
		d := levenshtein.ComputeDistance(lower, strings.ToLower(c))
		if d >= len(name) {
			continue // nothing of the name is left
		}
		if d < bestDistance || d == bestDistance && (best == "" || c < best) {
			best, bestDistance = c, d
		}
	}
	return best
}

// Suggest gives e the hint "did you mean X?" if a candidate is close to name; sigil goes before X.
func (e *Error) Suggest(sigil, name string, candidates iter.Seq[string]) *Error {
	if near := Nearest(name, candidates); near != "" {
		e.Hint = "did you mean " + sigil + near + "?"
	}
	return e
}
