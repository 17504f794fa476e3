package loopgen

import (
	"fmt"
	"slices"
	"strings"
)

// A loop is one that is being written.
type loop struct {
	exit     string
	counter  string
	arrivals []string // the entries of the exit's phi
	defined  int      // how many of the generator's values are defined on every way out; -1 until there is one
}

func (g *generator) arrival() string { return fmt.Sprintf("[ %s, %s ]", g.sum, g.block) }

// leave writes a branch out of l, taken if the condition is as given.
func (g *generator) leave(l *loop, condition string, when bool, stay string) {
	out := l.exit
	if g.chance(25) {
		out = g.name("out")
	}
	if when {
		g.line("br i1 %s, label %s, label %s", condition, out, stay)
	} else {
		g.line("br i1 %s, label %s, label %s", condition, stay, out)
	}
	if out != l.exit {
		g.label(out)
		g.line("br label %s", l.exit)
	}
	l.arrivals = append(l.arrivals, g.arrival())
	if l.defined < 0 || l.defined > len(g.values) {
		l.defined = len(g.values)
	}
}

// loop writes a counted loop that tests at the top or at the bottom. It may lack a preheader, and
// its exit may be shared.
func (g *generator) loop() {
	g.budget--
	l := &loop{exit: g.name("exit"), defined: -1}
	header, latch := g.name("loop"), g.name("latch")
	bound := g.pick("%n", "%n", "0", "1", "3")
	if g.chance(20) {
		guard := g.def("icmp sgt i32 %s, 0", bound)
		next := header
		if g.chance(60) {
			next = g.name("preheader")
		}
		g.line("br i1 %s, label %s, label %s", guard, next, l.exit)
		l.arrivals = append(l.arrivals, g.arrival())
		l.defined = len(g.values)
		if next != header {
			g.label(next)
			g.line("br label %s", header)
		}
	} else {
		g.line("br label %s", header)
	}
	from := g.block
	nextCounter := g.name("next")
	nextSum := g.name("sum")
	g.label(header)
	counter := g.def("phi i32 [ 0, %s ], [ %s, %s ]", from, nextCounter, latch)
	g.sum = g.def("phi i32 [ %s, %s ], [ %s, %s ]", g.sum, from, nextSum, latch)
	l.counter = counter
	g.values = append(g.values, counter)
	g.loops = append(g.loops, l)
	atTop := g.chance(40)
	if atTop {
		body := g.name("body")
		g.leave(l, g.def("icmp slt i32 %s, %s", counter, bound), false, body)
		g.label(body)
	}
	g.statements(6)
	g.line("br label %s", latch)
	g.label(latch)
	g.line("%s = add nsw i32 %s, 1", nextCounter, counter)
	g.line("%s = add i32 %s, 1", nextSum, g.sum)
	if atTop {
		g.line("br label %s", header)
	} else {
		g.leave(l, g.def("icmp slt i32 %s, %s", nextCounter, bound), false, header)
	}
	g.label(l.exit)
	g.sum = g.def("phi i32 %s", strings.Join(l.arrivals, ", "))
	g.loops = g.loops[:len(g.loops)-1]
	g.values = g.values[:l.defined]
	for range 2 {
		g.fold(g.value())
	}
}

func (g *generator) statements(most int) {
	for range 1 + g.rand.IntN(most) {
		g.statement()
	}
}

func (g *generator) condition() string {
	return g.def("icmp eq i32 %s, 0", g.def("and i32 %s, %s", g.pick(g.value(), g.sum), g.pick("1", "2", "3")))
}

// when writes code that runs only under a condition.
func (g *generator) when(condition string, body func()) {
	then := g.name("then")
	join := g.name("join")
	skipped := g.arrival()
	before := len(g.values)
	g.line("br i1 %s, label %s, label %s", condition, then, join)
	g.label(then)
	body()
	g.line("br label %s", join)
	done := g.arrival()
	g.label(join)
	g.sum = g.def("phi i32 %s, %s", skipped, done)
	g.values = g.values[:before]
	for _, l := range g.loops {
		l.defined = min(l.defined, before)
	}
}

// breakOut leaves one of the loops around, not always the innermost.
func (g *generator) breakOut() {
	target := g.rand.IntN(len(g.loops))
	stay := g.name("stay")
	g.leave(g.loops[target], g.condition(), true, stay)
	g.label(stay)
	// What an inner loop defines may not be defined on the target's other ways out.
	if inner := g.loops[target+1:]; len(inner) > 0 {
		g.loops[target].defined = min(g.loops[target].defined, slices.Index(g.values, inner[0].counter))
	}
}
