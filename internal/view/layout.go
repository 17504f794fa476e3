package view

import (
	"cmp"
	"errors"
	"slices"
)

// A graph is laid out in layers (Sugiyama, Tagawa and Toda, 1981), one region at a time from the
// inside out. Seen from outside, a finished region is one box, entered at the top and left at the
// bottom, so a loop is always a rectangle that holds its own blocks and no others.
//
// Boxes stand in ranks. An edge passes a rank in a lane, which takes up room as a box does, and
// bends only in the empty channels between ranks; so no edge crosses a box. Edges to one target
// share their lanes. Edges that lead upward run along the left side.

// The limits of a drawing.
const (
	MaxDrawnNodes = 3000
	maxLanes      = 200_000 // counted once for each rank passed
)

var errTangled = errors.New("the graph has too many long edges to draw")

// A vertex is what stands in a rank: a node, a whole inner region, or a lane.
type vertex struct {
	Rect              // within its level
	level      *level // the one that it stands in
	inner      *level // set for a region
	lane       bool
	out        []*link // left to right, once ordered
	ups, downs []*hop
	rank, pos  int
}

// A link is the part, within one level, of all the edges from one vertex to one node.
type link struct {
	from, to   *vertex // nil for the level's top and bottom
	target     int     // the node where the edges end
	label      string
	up         bool
	fromX, toX float64 // the ports, from the left sides of from and to
	first      *hop    // of a downward link
	laneX      float64 // of an upward link
}

// A hop joins vertices of neighbouring ranks.
type hop struct {
	from, to   *vertex
	fromX, toX float64
	next       *hop
}

type linkKey struct {
	from   *vertex
	target int
}

// A level is the inside of a region, or the whole graph. Its first and last ranks are its borders,
// and have only the lanes of edges that come in and go out.
type level struct {
	box         *vertex // stands for it in the level around it
	label       string
	depth       int
	origin      Point // on the canvas
	items       []*vertex
	links       []*link
	linkFor     map[linkKey]*link
	entry, exit map[int]*vertex // lanes in the borders, by target
	ranks       [][]*vertex
	top, bottom []float64 // of each rank
}

// A layout has the places of a graph's parts.
type layout struct {
	nodes  []*vertex
	levels []*level // each before those inside it
	lanes  int
}

// newLayout places nodes of the given sizes. A node is widened if its edges' labels need that.
func newLayout(g Graph, sizes []Rect) (*layout, error) {
	l := &layout{nodes: make([]*vertex, len(g.Nodes))}
	for i, size := range sizes {
		l.nodes[i] = &vertex{Rect: size}
	}
	root := l.addLevel(nil, Region{Regions: g.Regions})
	seen := map[*vertex]bool{}
	for _, v := range l.nodes {
		v.level = cmp.Or(v.level, root)
		for ; v.level != nil && !seen[v]; v = v.level.box {
			seen[v] = true
			v.level.items = append(v.level.items, v)
		}
	}
	for _, e := range g.Edges {
		for i, part := range l.parts(e) {
			k := part.level.link(part.from, part.to, e)
			if i == 0 && k.label != "" && e.Label != "" {
				k.label = Shorten(k.label+", "+e.Label, 24)
			} else if i == 0 && e.Label != "" {
				k.label = Shorten(e.Label, 24)
			}
		}
	}
	for _, lv := range slices.Backward(l.levels) {
		lv.assignRanks()
		l.lanes += lv.addLanes(maxLanes - l.lanes)
		if l.lanes > maxLanes {
			return nil, errTangled
		}
		lv.order()
		lv.assignPorts()
		lv.placeAcross()
		lv.frame()
		lv.placeDown()
	}
	for _, lv := range l.levels[1:] {
		if len(lv.items) > 0 {
			r := lv.box.onCanvas()
			lv.origin = Point{r.X, r.Y}
		}
	}
	return l, nil
}

// addLevel makes the levels of a region. A node belongs to the innermost region that lists it.
func (l *layout) addLevel(outer *level, r Region) *level {
	lv := &level{label: Shorten(r.Label, 60), linkFor: map[linkKey]*link{}, entry: map[int]*vertex{}, exit: map[int]*vertex{}}
	lv.box = &vertex{level: outer, inner: lv}
	if outer != nil {
		lv.depth = outer.depth + 1
	}
	l.levels = append(l.levels, lv)
	for _, n := range r.Nodes {
		l.nodes[n].level = lv
	}
	for _, inner := range r.Regions {
		l.addLevel(lv, inner)
	}
	return lv
}

func (v *vertex) onCanvas() Rect {
	return Rect{v.level.origin.X + v.X, v.level.origin.Y + v.Y, v.W, v.H}
}

// A part is the way of an edge through one level.
type part struct {
	level    *level
	from, to *vertex
}

// parts follows an edge out of the regions around its start, and into those around its end.
func (l *layout) parts(e Edge) []part {
	var out, in []part
	from, to := l.nodes[e.From], l.nodes[e.To]
	for from.level != to.level {
		if from.level.depth >= to.level.depth {
			out, from = append(out, part{from.level, from, nil}), from.level.box
		} else {
			in, to = append(in, part{to.level, nil, to}), to.level.box
		}
	}
	slices.Reverse(in)
	return append(append(out, part{from.level, from, to}), in...)
}

// link returns the link that carries an edge through the level, and makes it if it is the first.
func (lv *level) link(from, to *vertex, e Edge) *link {
	key := linkKey{from, e.To}
	k := lv.linkFor[key]
	if k == nil {
		k = &link{from: from, to: to, target: e.To, up: e.Back && from != nil && to != nil}
		lv.linkFor[key], lv.links = k, append(lv.links, k)
		if from != nil {
			from.out = append(from.out, k)
		}
	}
	return k
}

// assignRanks puts each item one rank below its lowest predecessor, leaving out links that close
// a cycle. Afterwards a link is marked up exactly when it does not lead to a lower rank.
func (lv *level) assignRanks() {
	const open, done = 1, 2
	state := map[*vertex]int{}
	var postorder []*vertex
	var visit func(v *vertex) // no deeper than MaxDrawnNodes
	visit = func(v *vertex) {
		state[v], v.rank = open, 1
		for _, k := range v.out {
			switch {
			case k.to == nil || k.up:
			case state[k.to] == open:
				k.up = true
			case state[k.to] != done:
				visit(k.to)
			}
		}
		state[v], postorder = done, append(postorder, v)
	}
	for _, k := range lv.links {
		if k.from == nil && state[k.to] == 0 {
			visit(k.to)
		}
	}
	for _, v := range lv.items {
		if state[v] == 0 {
			visit(v)
		}
	}
	lowest := 0
	for _, v := range slices.Backward(postorder) {
		lowest = max(lowest, v.rank)
		for _, k := range v.out {
			if k.to != nil && !k.up {
				k.to.rank = max(k.to.rank, v.rank+1)
			}
		}
	}
	for _, k := range lv.links {
		k.up = k.up && k.to.rank <= k.from.rank
	}
	lv.ranks = make([][]*vertex, lowest+2)
}

// addLanes cuts the downward links into hops, and returns how many lanes that took.
// It gives up once they are more than limit.
func (lv *level) addLanes(limit int) int {
	type laneKey struct{ target, rank int }
	lanes := map[laneKey]*vertex{}
	for _, k := range lv.links {
		if k.up || len(lanes) > limit {
			continue
		}
		at, next := k.from, &k.first
		if at == nil {
			at = &vertex{lane: true}
			lv.entry[k.target] = at
		}
		for {
			h := &hop{from: at, to: k.to}
			*next, next = h, &h.next
			fresh := false
			if key := (laneKey{k.target, at.rank + 1}); k.to == nil || k.to.rank > key.rank {
				fresh = lanes[key] == nil
				if fresh {
					lanes[key] = &vertex{lane: true, rank: key.rank}
				}
				h.to = lanes[key]
			}
			at.downs, h.to.ups = append(at.downs, h), append(h.to.ups, h)
			at = h.to
			if at.rank == len(lv.ranks)-1 {
				lv.exit[k.target] = at
				break
			}
			if !fresh {
				if at.lane {
					h.next = at.downs[0]
				}
				break
			}
		}
	}
	return len(lanes)
}

// assignPorts says where links leave and reach their vertices. A region has settled that already.
// A node is reached in the middle of its top, or left of that by upward links, and its bottom is
// shared out among its links in the order of where they go.
func (lv *level) assignPorts() {
	for _, v := range lv.items {
		if v.inner != nil {
			for _, k := range v.out {
				k.fromX = v.inner.exit[k.target].X
			}
			continue
		}
		slices.SortStableFunc(v.out, func(a, b *link) int { return cmp.Compare(a.heading(), b.heading()) })
		labels := 0.0
		for _, k := range v.out {
			labels += k.labelWidth()
		}
		v.W = max(v.W, labels)
		if slices.ContainsFunc(v.out, func(k *link) bool { return k.label != "" }) {
			v.H += LineHeight
		}
		x, spare := 0.0, (v.W-labels)/float64(len(v.out))
		for _, k := range v.out {
			k.fromX = x + (k.labelWidth()+spare)/2
			x += k.labelWidth() + spare
		}
	}
	for _, k := range lv.links {
		switch {
		case k.to == nil:
		case k.to.inner != nil:
			k.toX = k.to.inner.entry[k.target].X
		case k.up:
			k.toX = k.to.W / 4
		default:
			k.toX = k.to.W / 2
		}
		for h := k.first; h != nil; h = h.next {
			if h == k.first {
				h.fromX = k.fromX
			}
			if !h.to.lane {
				h.toX = k.toX
			} else if h.to.ups[0] != h {
				break // the link that made this lane does the rest
			}
		}
	}
}

// heading orders the links of a vertex from left to right.
func (k *link) heading() float64 {
	if k.up {
		return -1
	}
	return float64(k.first.to.pos)
}

func (k *link) labelWidth() float64 {
	if k.label == "" {
		return CharWidth
	}
	return TextWidth(k.label) + 2*CharWidth
}
