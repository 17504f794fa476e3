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
		if d == 2 && swapsNeighbours(lower, strings.ToLower(c)) {
			d = 1
		}
		if d >= len(name) {
			continue // nothing of the name is left
		}
		if d < bestDistance || d == bestDistance && (best == "" || c < best) {
			best, bestDistance = c, d
		}
	}
	return best
}

// swapsNeighbours reports whether a is b with two neighbouring letters in the wrong order, which is one slip of the fingers.
func swapsNeighbours(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Suggest gives e the hint "did you mean X?" if a candidate is close to name; sigil goes before X.
func (e *Error) Suggest(sigil, name string, candidates iter.Seq[string]) *Error {
	if near := Nearest(name, candidates); near != "" {
		e.Hint = "did you mean " + sigil + near + "?"
	}
	return e
}
