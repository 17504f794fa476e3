package dataflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/words"
)

// An Explanation says why a fact holds at a point, or why it does not.
type Explanation struct {
	Holds   bool
	Fact    string      // "%x is live at the start of %loop"
	Path    []*ir.Block // in the order of execution; nil if no path tells anything
	Reasons []string
}

// Wording is how an analysis of sets speaks of a member. Those of liveness are given as examples.
type Wording struct {
	Member string // what the members are: "an SSA value"
	Holds  string // "live"
	// Gens and Kills follow an instruction: "uses it".
	Gens, Kills string
	// EdgeGens and EdgeKills are whole clauses: "a phi uses it on the last edge".
	EdgeGens, EdgeKills string
	// Boundary is for a path that runs out without the member, and BoundaryGens for one that finds it there.
	Boundary, BoundaryGens string
}

// A question asks why one member is in a set, or why it is not.
type question[F any] struct {
	*Solver[F]
	name  string
	holds func(F) bool
	// decider reports whether a block settles the matter whatever flows into it, and by which instruction, if that is known.
	decider func(b *ir.Block) (in *ir.Instr, ok bool)
	wording Wording
}

func (q question[F]) answer(at Point) Explanation {
	e := Explanation{Holds: q.holds(q.At(at))}
	verb := "is not"
	if e.Holds {
		verb = "is"
	}
	e.Fact = fmt.Sprintf("%s %s %s at %s", q.name, verb, q.wording.Holds, at)

	path, cause := q.trace(at, e.Holds)
	if q.analysis.Direction == Forward {
		slices.Reverse(path)
	}
	e.Path = path
	where := words.Say("on the path %s", words.Path(path))
	if len(path) == 1 {
		where = words.Say("in %s", path[0])
	}
	// One path is enough to overturn the initial guess. The guess stands only if all paths agree with it.
	allAgree := e.Holds == q.holds(q.analysis.Initial)
	switch {
	case path == nil:
		e.Reasons = []string{"every path goes round a cycle for ever, and nothing on it overturns the initial guess"}
	case allAgree && len(path) > 1:
		e.Reasons = []string{fmt.Sprintf("every path agrees: for example, %s, %s", where, cause)}
	default:
		e.Reasons = []string{fmt.Sprintf("%s, %s", where, cause)}
	}
	return e
}

// trace searches against the flow, breadth first, for the nearest place that makes the answer what
// it is. It returns the blocks from the point to that place.
func (q question[F]) trace(at Point, answer bool) (path []*ir.Block, cause string) {
	start := q.nodes[at.Block]
	if q.isAfter(at) {
		if cause := q.blockCause(start, answer); cause != "" {
			return []*ir.Block{at.Block}, cause
		}
	}
	cameFrom := map[*node[F]]*node[F]{start: nil}
	pathTo := func(n *node[F]) (path []*ir.Block) {
		for ; n != nil; n = cameFrom[n] {
			path = append(path, n.block)
		}
		slices.Reverse(path)
		return path
	}
	for queue := []*node[F]{start}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		if len(n.upstream) == 0 {
			return pathTo(n), choose(answer, q.wording.BoundaryGens, q.wording.Boundary)
		}
		for _, up := range n.upstream {
			if q.holds(q.across(up, n, up.after)) != answer {
				continue
			}
			if cause := cmp.Or(q.edgeCause(up, n, answer), q.blockCause(up, answer)); cause != "" {
				return append(pathTo(n), up.block), cause
			}
			if _, seen := cameFrom[up]; !seen {
				cameFrom[up] = n
				queue = append(queue, up)
			}
		}
	}
	return nil, ""
}

// edgeCause says how an edge gives the answer by itself, or returns "".
func (q question[F]) edgeCause(up, down *node[F], answer bool) string {
	for _, fact := range []F{up.after, q.analysis.Initial} {
		if q.holds(fact) != answer && q.holds(q.across(up, down, fact)) == answer {
			return choose(answer, q.wording.EdgeGens, q.wording.EdgeKills)
		}
	}
	return ""
}

// blockCause says how a block gives the answer by itself, or returns "".
func (q question[F]) blockCause(n *node[F], answer bool) string {
	in, ok := q.decider(n.block)
	verb := choose(answer, q.wording.Gens, q.wording.Kills)
	switch {
	case !ok || q.holds(n.after) != answer:
		return ""
	case in == nil:
		return ir.Ref(n.block) + " " + verb
	}
	return words.Say("`%s` %s", words.Whole(in), verb).String()
}

func choose(answer bool, yes, no string) string {
	if answer {
		return yes
	}
	return no
}

// explainByWords serves an analysis of which only the words are known, such as a student's. It
// follows the member that names the value, as "%x" and "%x = 7" both do, or its expression.
func explainByWords[F any](s *Solver[F], v ir.Value, at Point) Explanation {
	a := s.analysis
	name := Name(v)
	in, _ := v.(*ir.Instr)
	expression := Expressions(s.cfg.Func)[in]
	members := a.Words(s.At(at))
	if i := slices.IndexFunc(members, func(m string) bool { return strings.HasPrefix(m, name+" = ") }); i >= 0 {
		name = members[i]
	} else if expression != "" && s.isEverHeld(expression) {
		name = expression
	}
	holds := func(fact F) bool {
		return slices.ContainsFunc(a.Words(fact), func(m string) bool { return m == name || strings.HasPrefix(m, name+" = ") })
	}
	decider := func(b *ir.Block) (*ir.Instr, bool) {
		n := s.nodes[b]
		overturnsGuess := holds(a.Initial) != holds(n.after) && holds(a.Transfer(b, a.Initial)) == holds(n.after)
		return nil, holds(n.before) != holds(n.after) || overturnsGuess
	}
	wording := Wording{
		Holds: "among the facts", Gens: "adds it, by transfer", Kills: "removes it, by transfer",
		EdgeGens: "edge adds it", EdgeKills: "edge removes it",
		Boundary: "nothing adds it, and the boundary does not have it", BoundaryGens: "the boundary has it",
	}
	return question[F]{s, name, holds, decider, wording}.answer(at)
}

func (s *Solver[F]) isEverHeld(member string) bool {
	return slices.ContainsFunc(s.sweep, func(n *node[F]) bool { return slices.Contains(s.analysis.Words(n.after), member) })
}
