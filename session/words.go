package session

import (
	"regexp"
	"slices"
	"strconv"
	"sync"

	"irlab/internal/ir"
	"irlab/passes"
)

// A step is told with the numbers that unnamed values had just before it. Finding those takes time
// in proportion to the function, so saving every step that way would take the square. A saved step
// is therefore a draft, in which a very large number stands for each such value.

// firstStandIn stands for the first of a step's unnamed values. It is a part of format 2.
const firstStandIn = 7_310_582_946_000_000_000

var standInPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`7310582946[0-9]{9}`) })

// makeDraft puts a step into words that can be saved. m must be as it was before the step.
func (s *Step) makeDraft(m *ir.Module) {
	index := map[ir.Local]int{}
	standIn := func(v ir.Local) int {
		if _, known := index[v]; !known {
			index[v] = len(s.unnamed)
			s.unnamed = append(s.unnamed, v)
		}
		return firstStandIn + index[v]
	}
	m.WithStandIns(standIn, func() { s.draft = s.Describe() })
	s.Describe = nil
}

// words returns what a step, which may be nil, did. Unless that is known, the module must be as it was before it.
func (s *Step) words() *passes.Step {
	switch {
	case s == nil:
		return nil
	case s.Words != nil:
	case s.draft != nil:
		s.Words = s.fillDraft()
		s.draft = nil
		s.unnamed = nil
	default:
		s.Words = s.Describe()
		s.Describe = nil
	}
	return s.Words
}

func (s *Step) fillDraft() *passes.Step {
	realNumber := func(standIn string) string {
		n, _ := strconv.Atoi(standIn) // the pattern has seen to that
		if n-firstStandIn >= len(s.unnamed) {
			return standIn // it is a constant of the program
		}
		return strconv.Itoa(ir.Number(s.unnamed[n-firstStandIn]))
	}
	words := *s.draft
	words.Moves = slices.Clone(words.Moves)
	texts := []*string{&words.Title}
	for i := range words.Moves {
		move := &words.Moves[i]
		texts = append(texts, &move.What, &move.From, &move.To, &move.Why)
	}
	for _, text := range texts {
		*text = standInPattern().ReplaceAllStringFunc(*text, realNumber)
	}
	return &words
}
