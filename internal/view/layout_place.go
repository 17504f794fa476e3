package view

import (
	"cmp"
	"math"
	"slices"
)

// Distances in a drawing, in pixels.
const (
	boxGap        = 24.0 // between boxes of a rank
	laneGap       = 14.0 // beside a lane
	regionPadding = 12.0
	channelHeight = 36.0 // at least
	arrowRoom     = 8.0  // the straight end of an edge
	turnDepth     = 20.0 // of the control points of an upward edge's turns
)

// A column is a run of vertices in consecutive ranks that move together, so that the hops
// between them stay vertical.
type column struct {
	x           float64
	left, right []tie // it stays at least this far from these
	pulls       []tie // a hop would be vertical if it were at this distance from these
}

type tie struct {
	other    *column
	distance float64
}

// placeAcross gives the vertices their X. Each column is drawn toward those that it has hops to,
// and then overlapping columns are pushed apart; a few dozen rounds settle that.
func (lv *level) placeAcross() {
	of := lv.alignColumns()
	columns := lv.tieColumns(of)
	separate(columns)
	for range 40 {
		for _, c := range columns {
			if len(c.pulls) > 0 {
				c.x = (c.x + c.meanWish()) / 2
			}
		}
		separate(columns)
	}
	for range 4 {
		for _, c := range columns {
			c.straighten()
		}
		slices.Reverse(columns)
	}
	for _, rank := range lv.ranks {
		for _, v := range rank {
			v.X += of[v].x
		}
	}
}

// alignColumns joins the ends of hops that should be vertical and do not cross each other: first
// those between lanes, then those that are the only hop at both ends. It sets X within the column.
func (lv *level) alignColumns() map[*vertex]*column {
	of := map[*vertex]*column{}
	for r, rank := range lv.ranks {
		var chosen []*hop // from left to right
		choose := func(h *hop) {
			i, taken := slices.BinarySearchFunc(chosen, h, func(a, b *hop) int { return a.from.pos - b.from.pos })
			if !taken && (i == 0 || chosen[i-1].to.pos < h.to.pos) && (i == len(chosen) || h.to.pos < chosen[i].to.pos) {
				chosen = slices.Insert(chosen, i, h)
				of[h.to], h.to.X = of[h.from], h.from.X+h.fromX-h.toX
			}
		}
		if r > 0 {
			hops := hopsBelow(lv.ranks[r-1])
			for _, h := range hops {
				if h.from.lane && h.to.lane {
					choose(h)
				}
			}
			for _, h := range hops {
				if len(h.from.downs) == 1 && len(h.to.ups) == 1 {
					if !h.from.lane && h.from.inner == nil && h.to.inner == nil && !h.to.lane {
						h = &hop{from: h.from, to: h.to, fromX: h.from.W / 2, toX: h.toX} // centre the boxes
					}
					choose(h)
				}
			}
		}
		for _, v := range rank {
			if of[v] == nil {
				of[v] = &column{}
			}
		}
	}
	return of
}

// tieColumns records the columns' neighbours, and returns each column after those on its left.
func (lv *level) tieColumns(of map[*vertex]*column) []*column {
	var all []*column
	waiting := map[*column]int{}
	for _, rank := range lv.ranks {
		for i, v := range rank {
			c := of[v]
			if _, known := waiting[c]; !known {
				waiting[c], all = 0, append(all, c)
			}
			if i > 0 {
				u, gap := rank[i-1], boxGap
				if u.lane || v.lane {
					gap = laneGap
				}
				distance := u.X + u.W + gap - v.X
				c.left = append(c.left, tie{of[u], distance})
				of[u].right = append(of[u].right, tie{c, distance})
				waiting[c]++
			}
			for _, h := range v.downs {
				if below := of[h.to]; below != c {
					distance := h.to.X + h.toX - v.X - h.fromX
					c.pulls = append(c.pulls, tie{below, distance})
					below.pulls = append(below.pulls, tie{c, -distance})
				}
			}
		}
	}
	sorted := slices.DeleteFunc(all, func(c *column) bool { return waiting[c] > 0 })
	for i := 0; i < len(sorted); i++ {
		for _, t := range sorted[i].right {
			waiting[t.other]--
			if waiting[t.other] == 0 {
				sorted = append(sorted, t.other)
			}
		}
	}
	return sorted
}

// separate ends all overlap. Pushing everything to the right does, and so does pushing to the
// left; the mean of the two does too, and favours neither side.
func separate(columns []*column) {
	other := make([]float64, len(columns))
	for i, c := range columns {
		other[i], c.x = c.x, max(c.x, c.leftmost())
	}
	for i, c := range slices.Backward(columns) {
		other[i], c.x = c.x, min(other[i], c.rightmost())
	}
	for i, c := range columns {
		c.x = (c.x + other[i]) / 2
	}
}

func (c *column) leftmost() float64 {
	x := math.Inf(-1)
	for _, t := range c.left {
		x = max(x, t.other.x+t.distance)
	}
	return x
}

func (c *column) rightmost() float64 {
	x := math.Inf(1)
	for _, t := range c.right {
		x = min(x, t.other.x-t.distance)
	}
	return x
}

func (c *column) meanWish() float64 {
	sum := 0.0
	for _, t := range c.pulls {
		sum += t.other.x + t.distance
	}
	return sum / float64(len(c.pulls))
}

// straighten moves the column, within the room it has, to where it is pulled, and from there to
// a place close by that makes a hop vertical, since a slight bend looks like a mistake.
func (c *column) straighten() {
	low, high := c.leftmost(), c.rightmost()
	if len(c.pulls) == 0 {
		return
	}
	wish := min(max(c.meanWish(), low), high)
	nearest := 20.0
	c.x = wish
	for _, t := range c.pulls {
		if x := t.other.x + t.distance; x >= low && x <= high && math.Abs(x-wish) < nearest-0.01 {
			c.x, nearest = x, math.Abs(x-wish)
		}
	}
}

// frame puts the upward links and the label on the left of what is there, and sets the level's
// width. Short links go innermost.
func (lv *level) frame() {
	left := make([]float64, len(lv.ranks))
	right := math.Inf(-1)
	for r, rank := range lv.ranks {
		left[r] = math.Inf(1)
		if len(rank) > 0 {
			last := rank[len(rank)-1]
			left[r], right = rank[0].X, max(right, last.X+last.W)
		}
	}
	if len(lv.items) == 0 {
		return
	}
	lowest := map[int]*link{} // of the upward links to each target
	var lanes []*link
	for _, k := range lv.links {
		if k.up && (lowest[k.target] == nil || k.from.rank > lowest[k.target].from.rank) {
			lowest[k.target] = k
		}
	}
	for _, k := range lv.links {
		if lowest[k.target] == k {
			lanes = append(lanes, k)
		}
	}
	slices.SortStableFunc(lanes, func(a, b *link) int { return cmp.Compare(a.from.rank-a.to.rank, b.from.rank-b.to.rank) })
	for _, k := range lanes {
		passed := left[k.to.rank : k.from.rank+1]
		k.laneX = slices.Min(passed) - laneGap
		for i := range passed {
			passed[i] = k.laneX
		}
	}
	left[0] -= TextWidth(lv.label) + CharWidth
	padding := min(float64(lv.depth), 1) * regionPadding
	shift := padding - slices.Min(left)
	lv.box.W = max(right+shift, padding+TextWidth(lv.label)) + padding
	for _, k := range lv.links {
		if k.up {
			k.laneX = lowest[k.target].laneX
		}
	}
	for _, k := range lv.links {
		k.laneX += shift
	}
	for _, rank := range lv.ranks {
		for _, v := range rank {
			v.X += shift
		}
	}
}

// placeDown gives the ranks their Y, and the level its height. A channel is higher when edges go
// a long way sideways in it.
func (lv *level) placeDown() {
	lv.top = make([]float64, len(lv.ranks))
	lv.bottom = make([]float64, len(lv.ranks))
	y := 0.0
	for r, rank := range lv.ranks {
		height, sideways := 0.0, 0.0
		for _, v := range rank {
			v.Y, height = y, max(height, v.H)
			for _, h := range v.downs {
				sideways = max(sideways, math.Abs(v.X+h.fromX-h.to.X-h.toX))
			}
		}
		channel := channelHeight
		switch {
		case lv.depth == 0 && r == 0:
			channel = 0
		case r == 0:
			height, channel = LineHeight+4, turnDepth+arrowRoom
		case r == len(lv.ranks)-2:
			channel = turnDepth + 4
		}
		lv.top[r], lv.bottom[r] = y, y+height
		y += height + channel + math.Floor(min(sideways/10, 100))
	}
	lv.box.H = lv.top[len(lv.ranks)-1]
}

// A route is a chain of cubic Bézier curves: a start, then three points for each curve.
type route []Point

// lineTo goes straight up or down.
func (r *route) lineTo(y float64) {
	n := len(*r)
	at := (*r)[n-1]
	if n > 1 && (*r)[n-2] == at { // lengthen the last line
		*r, at = (*r)[:n-3], (*r)[n-4]
	}
	*r = append(*r, at, Point{at.X, y}, Point{at.X, y})
}

// bendTo goes to p, leaving and arriving vertically, with control points at the height y.
func (r *route) bendTo(p Point, y float64) {
	at := (*r)[len(*r)-1]
	if math.Abs(at.X-p.X) < 0.05 {
		r.lineTo(p.Y)
		return
	}
	*r = append(*r, Point{at.X, y}, Point{p.X, y}, p)
}

// route returns the way of an edge on the canvas.
func (l *layout) route(e Edge) route {
	var r route
	for _, part := range l.parts(e) {
		lv := part.level
		k, o := lv.linkFor[linkKey{part.from, e.To}], lv.origin
		if r == nil {
			r = route{{o.X + k.from.X + k.fromX, o.Y + k.from.Y + k.from.H}}
		}
		if k.up {
			below := o.Y + lv.bottom[k.from.rank]
			above := o.Y + lv.top[k.to.rank] - arrowRoom
			r.lineTo(below)
			r.bendTo(Point{o.X + k.laneX, below}, below+turnDepth)
			r.lineTo(above)
			r.bendTo(Point{o.X + k.to.X + k.toX, above}, above-turnDepth)
		}
		for h := k.first; h != nil; h = h.next {
			from, to := o.Y+lv.bottom[h.from.rank], o.Y+lv.top[h.to.rank]-arrowRoom
			r.lineTo(from)
			r.bendTo(Point{o.X + h.to.X + h.toX, to}, (from+to)/2)
		}
	}
	r.lineTo(l.nodes[e.To].onCanvas().Y)
	return r
}
