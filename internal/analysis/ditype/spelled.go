package ditype

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"irlab/internal/ir"
)

// IR has only the value of a sizeof, so `malloc(sizeof p)` for an int * looks like room for two.
// This file reads from the source text what it was applied to.

// A spelling is how the source writes the arguments of an allocation, with no spaces.
type spelling struct {
	sizeofs []string // the operands
	// isHeaded says that an argument starts with the first sizeof and adds to it.
	isHeaded bool
}

var sizeofPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bsizeof\b\s*(?:\(((?:[^()]|\([^()]*\))*)\)|(\**\w+(?:->\w+|\.\w+|\[[^\]]*\])*))`)
})

// longestCall is how many lines of a call are read.
const longestCall = 4

// spellingOf is the zero spelling unless the source has the call where its location says.
func (a *Analysis) spellingOf(call *ir.Instr) (s spelling) {
	at := call.Loc.SourceLine()
	if a.Source == nil || at.Column == 0 {
		return s
	}
	text, column := "", at.Column-1
	for range longestCall {
		code, _, _ := strings.Cut(a.Source(at), "//")
		text, at.Line = text+code+"\n", at.Line+1
	}
	text, isCall := strings.CutPrefix(strings.TrimPrefix(text[min(column, len(text)):], "std::"), SourceName(calleeName(call)))
	depth := 0
	end := strings.IndexFunc(text, func(r rune) bool {
		depth += strings.Count("(", string(r)) - strings.Count(")", string(r))
		return depth == 0 && r != ' '
	})
	if !isCall || end < 0 {
		return s
	}
	text = text[:end]
	for i, m := range sizeofPattern().FindAllStringSubmatchIndex(text, -1) {
		s.sizeofs = append(s.sizeofs, squeeze(text[max(m[2], m[4]):max(m[3], m[5])]))
		if before := squeeze(text[:m[0]]); i == 0 && (before == "(" || strings.HasSuffix(before, ",")) {
			s.isHeaded = strings.HasPrefix(squeeze(text[m[1]:]), "+")
		}
	}
	return s
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// isOfPointer reports whether the only sizeof is of the pointer that receives a block, or of its type.
func (s spelling) isOfPointer(al *Allocation) bool {
	return len(s.sizeofs) == 1 && (s.sizeofs[0] == al.Name || s.sizeofs[0] == squeeze(al.Type.Unqualified().String()))
}

// ofElement returns, for each sizeof, whether it is of a block's element.
func (s spelling) ofElement(al *Allocation) (are []bool) {
	element := al.Element()
	names := []string{"*" + al.Name, al.Name + "[0]", squeeze(element.Unqualified().String()), squeeze(element.Underlying().String())}
	for _, operand := range s.sizeofs {
		are = append(are, slices.Contains(names, operand))
	}
	return are
}

// hasPayload reports whether the size is that of one element plus something else.
func (s spelling) hasPayload(al *Allocation) bool {
	are := s.ofElement(al)
	return s.isHeaded && are[0] && !slices.Contains(are[1:], true)
}
