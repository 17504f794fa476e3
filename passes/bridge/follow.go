package bridge

import (
	"iter"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/match"
)

// Between returns the story of a function from one real state of the module to another, the second
// being where the pass with a number left it. Its first and last chapters are silent: they only
// join opt's way of writing the function to the module's.
func (s *Story) Between(before, after *match.Snapshot, number int) *Story {
	now, chapters := s.At(number)
	opening := Chapter{Pairs: match.Pair(before, s.Start)}
	closing := Chapter{Pairs: match.Pair(now, after)}
	return &Story{Start: before, Chapters: slices.Concat([]Chapter{opening}, s.Chapters[:chapters], []Chapter{closing})}
}

// From returns what is left of a story after the pass with a number, at which the function is as given.
func (s *Story) From(now *match.Snapshot, number int) *Story {
	same, chapters := s.At(number)
	return &Story{Start: now, Chapters: slices.Concat([]Chapter{{Pairs: match.Pair(now, same)}}, s.Chapters[chapters:])}
}

// InOneChapter is the story of a function through a program that cannot be taken apart.
func InOneChapter(before, after *match.Snapshot) *Story {
	pairs := match.Pair(before, after)
	return &Story{Start: before, Chapters: []Chapter{{Change{Step: 1}, pairs, pairs.Fates()}}}
}

// Version returns the function as it is after some number of chapters.
func (s *Story) Version(chapters int) *match.Snapshot {
	if chapters == 0 {
		return s.Start
	}
	return s.Chapters[chapters-1].After
}

// An Event is what one change did to the values that are being followed.
type Event struct {
	Change
	Fates []match.Fate
}

// Past follows a value of [Story.Version] back. It returns what happened to it, oldest first, and
// its index at the start, or None if the story made it.
func (s *Story) Past(chapters, value int) (events []Event, origin int) {
	for _, chapter := range slices.Backward(s.Chapters[:chapters]) {
		isNew := chapter.Backward[value] == match.None
		// Of a new value it is also told what it took the place of.
		fates := slices.DeleteFunc(slices.Clone(chapter.Fates), func(f match.Fate) bool {
			return f.New != value || !isNew && f.Old != chapter.Backward[value]
		})
		if len(fates) > 0 {
			events = slices.Insert(events, 0, Event{chapter.Change, fates})
		}
		if isNew {
			return events, match.None
		}
		value = chapter.Backward[value]
	}
	return events, value
}

// Future follows some values of [Story.Version] on, for as long as any is left. For a block, it
// also follows whatever comes into it.
func (s *Story) Future(chapters int, values []int) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		followed := map[int]bool{}
		for _, value := range values {
			followed[value] = true
		}
		for _, chapter := range s.Chapters[chapters:] {
			next := map[int]bool{}
			for value := range followed {
				next[chapter.Forward[value]] = true
			}
			delete(next, match.None)
			event := Event{Change: chapter.Change}
			for _, fate := range chapter.Fates {
				arrives := fate.To != "" && next[chapter.After.Values[fate.New].Block]
				if followed[fate.Old] || arrives {
					event.Fates = append(event.Fates, fate)
				}
				switch {
				case arrives:
					next[fate.New] = true
				case fate.To != "" && followed[fate.Old] && followed[chapter.Before.Values[fate.Old].Block]:
					delete(next, fate.New) // it has left the blocks
				}
			}
			if len(event.Fates) > 0 && !yield(event) {
				return
			}
			followed = next
		}
	}
}

// AtLine returns what happens to the instructions of some source line, copies included, in a story that has lines.
func (s *Story) AtLine(is func(ir.SourceLine) bool) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for _, chapter := range s.Chapters {
			fates := slices.DeleteFunc(slices.Clone(chapter.Fates), func(f match.Fate) bool {
				if f.Old != match.None {
					return !is(chapter.Before.Values[f.Old].Line)
				}
				return !is(chapter.After.Values[f.New].Line)
			})
			if len(fates) > 0 && !yield(Event{chapter.Change, fates}) {
				return
			}
		}
	}
}
