package analysis

import (
	"cmp"
	"slices"
	"sort"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// An AccessSet finds one among many accesses that may overlap a location, without trying them all.
// Its indexes only narrow the search; [Pointers.Alias] has the last word.
type AccessSet struct {
	pointers   *Pointers
	everywhere *ir.Instr // the first that may touch every global and escaped object
	byRoot     map[*root]*spans
	byBase     map[ir.Value]*runs
	byProfile  map[profile]*runs
	profiles   []profile
	pending    []member // not indexed yet, since many sets are never searched
}

type member struct {
	in *ir.Instr
	Location
}

// runs are members, grouped so that all those with one root can be passed over at once.
type runs struct {
	roots   []*root
	members map[*root][]member
}

// spans are the members with one root, by their offsets from it.
type spans struct {
	list   []span
	sorted bool
}

type span struct {
	member
	from, to int64
	longest  int // which of the spans up to this one ends last
}

// NewAccessSet returns an empty set, which is of no use after the next [Pointers.Forget].
func (p *Pointers) NewAccessSet() *AccessSet {
	return &AccessSet{pointers: p, byRoot: map[*root]*spans{}, byBase: map[ir.Value]*runs{}, byProfile: map[profile]*runs{}}
}

// Add enters one of an instruction's accesses.
func (s *AccessSet) Add(in *ir.Instr, l Location) {
	if l.Ptr == nil {
		s.everywhere = cmp.Or(s.everywhere, in)
		return
	}
	s.pending = append(s.pending, member{in, l})
}

func (s *AccessSet) index(m member) {
	l := m.Location
	place := s.pointers.PlaceOf(l.Ptr)
	same := s.byRoot[place.root]
	if same == nil {
		same = &spans{}
		s.byRoot[place.root] = same
	}
	from, to := l.span(place.Offset)
	same.list = append(same.list, span{member: m, from: from, to: to})
	same.sorted = false
	for _, t := range s.pointers.Targets(l.Ptr) {
		profile := s.pointers.profile(t, l)
		if s.byProfile[profile] == nil {
			s.profiles = append(s.profiles, profile)
		}
		s.byProfile[profile] = s.byProfile[profile].with(place.root, m)
		s.byBase[baseKey(t)] = s.byBase[baseKey(t)].with(place.root, m)
	}
}

// baseKey is t's base, or nil for every null, of which each mention is a constant of its own.
func baseKey(t Target) ir.Value {
	if t.Kind == Null {
		return nil
	}
	return t.Base
}

func (r *runs) with(at *root, m member) *runs {
	if r == nil {
		r = &runs{members: map[*root][]member{}}
	}
	if r.members[at] == nil {
		r.roots = append(r.roots, at)
	}
	r.members[at] = append(r.members[at], m)
	return r
}

// find tries the members whose root is not except, until one is accepted.
func (r *runs) find(except *root, try func(member) bool) bool {
	return r != nil && slices.ContainsFunc(r.roots, func(at *root) bool {
		return at != except && slices.ContainsFunc(r.members[at], try)
	})
}

// find tries the members that overlap some bytes, until one is accepted.
func (s *spans) find(from, to int64, try func(member) bool) bool {
	if s == nil {
		return false
	}
	if !s.sorted {
		s.sort()
	}
	// Go back from the last span that starts before the end, until no earlier one reaches the start.
	last := sort.Search(len(s.list), func(i int) bool { return s.list[i].from >= to }) - 1
	for i := last; i >= 0; i-- {
		longest := s.list[s.list[i].longest]
		if longest.to <= from {
			break
		}
		if i == last && try(longest.member) || s.list[i].to > from && try(s.list[i].member) {
			return true
		}
	}
	return false
}

func (s *spans) sort() {
	slices.SortStableFunc(s.list, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	longest := 0
	for i := range s.list {
		if s.list[i].to > s.list[longest].to {
			longest = i
		}
		s.list[i].longest = longest
	}
	s.sorted = true
}

// Overlapping returns an instruction in the set that may access a byte of l, and why it may; or nil.
// Those that ignore accepts do not count, and it may be nil.
func (s *AccessSet) Overlapping(l Location, ignore func(*ir.Instr) bool) (found *ir.Instr, why words.Text) {
	for _, m := range s.pending {
		s.index(m)
	}
	s.pending = nil
	p := s.pointers
	try := func(m member) bool {
		if ignore != nil && ignore(m.in) {
			return false
		}
		may, reason := p.Alias(l, m.Location)
		if may {
			found = m.in
			why = reason
		}
		return may
	}
	// First those at a constant distance from l, then those in the same object, then those in any object that may be it.
	place := p.PlaceOf(l.Ptr)
	if from, to := l.span(place.Offset); s.byRoot[place.root].find(from, to, try) {
		return found, why
	}
	for _, t := range p.Targets(l.Ptr) {
		if s.byBase[baseKey(t)].find(place.root, try) {
			return found, why
		}
		mine := p.profile(t, l)
		for _, other := range s.profiles {
			if mine.apart(other) == "" && s.byProfile[other].find(place.root, try) {
				return found, why
			}
		}
	}
	if in := s.everywhere; in != nil {
		if exposed, reason := p.Exposed(l); exposed && in.IsCall() {
			return in, words.Say("%s, and no memory attribute keeps the call away from it", reason)
		} else if exposed {
			return in, words.Say("%s, and other threads may access it at a fence or an ordered atomic", reason)
		}
	}
	return nil, words.Text{}
}
