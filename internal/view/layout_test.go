package view

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// A program makes the control-flow graph of random structured code.
type program struct {
	Graph
	rng *rand.Rand
}

type loopContext struct {
	region       *Region
	header, exit int
	outer        *loopContext
}

func (p *program) block(in *loopContext, name, role string) int {
	n := Node{Title: fmt.Sprint(name, len(p.Nodes)), Role: role}
	for range p.rng.IntN(4) {
		n.Lines = append(n.Lines, Line{Text: "%" + strings.Repeat("v", 1+p.rng.IntN(9)) + " = add i32 %a, 1"})
	}
	p.Nodes = append(p.Nodes, n)
	in.region.Nodes = append(in.region.Nodes, len(p.Nodes)-1)
	return len(p.Nodes) - 1
}

func (p *program) edge(from, to int, label string, back bool) {
	p.Edges = append(p.Edges, Edge{from, to, label, back})
}

// statements adds about size blocks after the block at, and returns the last.
func (p *program) statements(in *loopContext, at, size int) int {
	for end := len(p.Nodes) + size; len(p.Nodes) < end; {
		inner := p.rng.IntN(end-len(p.Nodes)) / 2
		next := p.block(in, "end", "")
		switch kind := p.rng.IntN(7); {
		case kind < 2:
			loop := &loopContext{region: &Region{Label: "loop"}, exit: next, outer: in}
			loop.header = p.block(loop, "cond", "header")
			body := p.block(loop, "body", "")
			p.edge(at, loop.header, "", false)
			p.edge(loop.header, body, "true", false)
			p.edge(loop.header, next, "false", false)
			p.edge(p.statements(loop, body, inner), loop.header, "", true)
			in.region.Regions = append(in.region.Regions, *loop.region)
		case kind < 4 && in.outer != nil:
			loop := in
			for loop.outer.outer != nil && p.rng.IntN(3) == 0 {
				loop = loop.outer
			}
			if p.edge(at, next, "true", false); kind == 2 {
				p.edge(at, loop.exit, "false", false)
			} else {
				p.edge(at, loop.header, "false", true)
			}
		default:
			arms := 1 + p.rng.IntN(3)
			for i := range arms {
				arm := p.block(in, "case", "")
				p.edge(at, arm, fmt.Sprint(i), false)
				p.edge(p.statements(in, arm, inner/arms), next, "", false)
			}
			p.edge(at, next, "default", false)
		}
		at = next
	}
	return at
}

// randomCFG returns a graph of about size blocks, with gotos stray edges between any two of them.
func randomCFG(seed uint64, size, gotos int) Graph {
	p, top := &program{rng: rand.New(rand.NewPCG(seed, 1))}, &loopContext{region: &Region{}}
	p.statements(top, p.block(top, "entry", ""), size)
	p.Regions = top.region.Regions
	for range gotos {
		p.edge(p.rng.IntN(len(p.Nodes)), p.rng.IntN(len(p.Nodes)), "", p.rng.IntN(4) == 0)
	}
	return p.Graph
}

func (r Rect) holds(p Point) bool {
	const slack = 0.1
	return p.X > r.X+slack && p.X < r.X+r.W-slack && p.Y > r.Y+slack && p.Y < r.Y+r.H-slack
}

func (r Rect) overlaps(s Rect) bool {
	return r.X < s.X+s.W && s.X < r.X+r.W && r.Y < s.Y+s.H && s.Y < r.Y+r.H
}

func (r Rect) within(s Rect) bool {
	return r.X >= s.X && r.Y >= s.Y && r.X+r.W <= s.X+s.W && r.Y+r.H <= s.Y+s.H
}

// samples returns points along a route, closer together than any box is high.
func (r route) samples() []Point {
	var points []Point
	for i := 1; i < len(r); i += 3 {
		a, b, c, d := r[i-1], r[i], r[i+1], r[i+2]
		steps := 4 + math.Ceil(math.Hypot(d.X-a.X, d.Y-a.Y)/10)
		for step := range int(steps) {
			t := float64(step) / steps
			u := 1 - t
			mix := func(a, b, c, d float64) float64 { return u*u*u*a + 3*u*u*t*b + 3*u*t*t*c + t*t*t*d }
			points = append(points, Point{mix(a.X, b.X, c.X, d.X), mix(a.Y, b.Y, c.Y, d.Y)})
		}
	}
	return points
}

func layOut(t *testing.T, g Graph) *layout {
	t.Helper()
	var sizes []Rect
	for _, n := range g.Nodes {
		sizes = append(sizes, newNodeBox(n, 0).size())
	}
	l, err := newLayout(g, sizes)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func checkBoxes(t *testing.T, l *layout) {
	t.Helper()
	for _, lv := range l.levels {
		for i, v := range lv.items {
			if lv.depth > 0 && !v.onCanvas().within(lv.box.onCanvas()) {
				t.Fatalf("%v is not inside its region %v", v.onCanvas(), lv.box.onCanvas())
			}
			for _, w := range lv.items[:i] {
				if v.overlaps(w.Rect) {
					t.Fatalf("%v overlaps %v", v.Rect, w.Rect)
				}
			}
		}
	}
}

func checkEdges(t *testing.T, g Graph, l *layout) {
	t.Helper()
	var boxes []Rect
	for _, v := range l.nodes {
		boxes = append(boxes, v.onCanvas())
	}
	for _, e := range g.Edges {
		r, from, to := l.route(e), boxes[e.From], boxes[e.To]
		first, last := r[0], r[len(r)-1]
		if !from.holds(Point{first.X, first.Y - 1}) || !to.holds(Point{last.X, last.Y + 1}) {
			t.Fatalf("edge %v goes from %v to %v, and its boxes are %v and %v", e, first, last, from, to)
		}
		for _, p := range r.samples() {
			for i, box := range boxes {
				if box.holds(p) {
					t.Fatalf("edge %v crosses %s at %v", e, g.Nodes[i].Title, p)
				}
			}
		}
	}
}

func TestEdgesJoinTheirBoxesAndCrossNone(t *testing.T) {
	for seed := range uint64(150) {
		size, gotos := int(seed%50), int(seed%3*(seed%7))
		if seed%50 == 49 {
			size = 200
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := randomCFG(seed, size, gotos)
			l := layOut(t, g)
			checkBoxes(t, l)
			checkEdges(t, g, l)
		})
	}
}

func TestStructuredCodeFlowsDownward(t *testing.T) {
	for seed := range uint64(30) {
		g := randomCFG(seed, 40, 0)
		l := layOut(t, g)
		for _, e := range g.Edges {
			if down := l.nodes[e.To].onCanvas().Y > l.nodes[e.From].onCanvas().Y; down == e.Back {
				t.Fatalf("seed %d: edge %v goes the wrong way", seed, e)
			}
		}
	}
}

func TestOrderRemovesAvoidableCrossings(t *testing.T) {
	g := Graph{Nodes: make([]Node, 6)}
	for _, e := range [][2]int{{0, 1}, {0, 2}, {0, 3}, {1, 4}, {2, 5}, {3, 4}} {
		g.Edges = append(g.Edges, Edge{From: e[0], To: e[1]})
	}
	entries := Graph{Nodes: make([]Node, 4), Edges: []Edge{{From: 1, To: 2}, {From: 0, To: 3}}, Regions: []Region{{Nodes: []int{2, 3}}}}
	for _, g := range []Graph{g, entries} {
		if n := layOut(t, g).levels[0].crossings(); n != 0 {
			t.Errorf("%d crossings in a graph that needs none", n)
		}
	}
}

func TestGraphsPastTheLimitsFallBackToText(t *testing.T) {
	tangled := Graph{Nodes: make([]Node, 1500)}
	for i := 1; i < len(tangled.Nodes); i++ {
		tangled.Edges = append(tangled.Edges, Edge{From: i - 1, To: i}, Edge{From: 0, To: i})
	}
	for want, g := range map[string]Graph{"at most 3000": {Nodes: make([]Node, MaxDrawnNodes+1)}, "too many long edges": tangled} {
		if _, err := SVG(g); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("SVG gave %v, want %q", err, want)
		}
		if page := Parts(g)[0].HTML; !strings.Contains(page, want) || strings.Contains(page, "<img") {
			t.Errorf("HTML does not say %q in place of a picture", want)
		}
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, size := range []int{200, 2000} {
		g := randomCFG(1, size, size/50)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				g.Draw()
			}
		})
	}
}
