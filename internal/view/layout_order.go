package view

import (
	"cmp"
	"slices"
)

// order fills the ranks, in an order with few crossings. It starts from the order in which a walk
// meets the vertices, which is the natural one and is right for trees, and departs from it only
// for an order that is better.
func (lv *level) order() {
	lv.orderByWalk()
	lv.hintPorts()
	best, fewest := cloneRanks(lv.ranks), lv.crossings()
	for sweep := 0; sweep < 8 && fewest > 0; sweep++ {
		if sweep%2 == 0 {
			for _, rank := range lv.ranks[1:] {
				sortRank(rank, func(v *vertex) []*hop { return v.ups }, (*hop).start)
			}
		} else {
			for _, rank := range slices.Backward(lv.ranks[:len(lv.ranks)-1]) {
				sortRank(rank, func(v *vertex) []*hop { return v.downs }, (*hop).end)
			}
		}
		if n := lv.crossings(); n < fewest {
			best, fewest = cloneRanks(lv.ranks), n
		}
	}
	lv.ranks = best
	for _, rank := range lv.ranks {
		renumber(rank)
	}
}

// orderByWalk goes depth first. It takes the ways out of the level last, which keeps them to the
// right, clear of the back edges.
func (lv *level) orderByWalk() {
	seen := map[*vertex]bool{}
	var visit func(v *vertex) // no deeper than there are ranks
	visit = func(v *vertex) {
		if seen[v] {
			return
		}
		seen[v], v.pos = true, len(lv.ranks[v.rank])
		lv.ranks[v.rank] = append(lv.ranks[v.rank], v)
		if v.lane {
			for _, h := range v.downs {
				visit(h.to)
			}
			return
		}
		for _, leaving := range []bool{false, true} {
			for _, k := range v.out {
				if !k.up && (k.to == nil) == leaving {
					visit(k.first.to)
				}
			}
		}
	}
	for _, k := range lv.links {
		if k.from == nil {
			visit(k.first.from)
		}
	}
	for _, v := range lv.items {
		if len(v.ups) == 0 {
			visit(v)
		}
	}
}

// hintPorts tells the hops that leave or enter inner regions where they do, since that cannot change.
func (lv *level) hintPorts() {
	for _, k := range lv.links {
		if !k.up && k.from != nil && k.from.inner != nil {
			k.first.fromX = k.from.inner.exit[k.target].X
		}
		if !k.up && k.to != nil && k.to.inner != nil {
			h := k.first
			for h.next != nil && h.to.ups[0] == h { // a shared lane is followed by the link that made it
				h = h.next
			}
			if h.to == k.to {
				h.toX = k.to.inner.entry[k.target].X
			}
		}
	}
}

// start and end return the places of a hop's ends in the order of their ranks.
func (h *hop) start() float64 { return float64(h.from.pos) + h.fromX/(h.from.W+1) }
func (h *hop) end() float64   { return float64(h.to.pos) + h.toX/(h.to.W+1) }

// sortRank sorts vertices by the mean place of their neighbours in another rank.
func sortRank(rank []*vertex, hops func(*vertex) []*hop, place func(*hop) float64) {
	keys := make([]float64, len(rank))
	for i, v := range rank {
		if len(hops(v)) == 0 && i > 0 {
			keys[i] = keys[i-1] // stay beside the neighbour
		}
		for _, h := range hops(v) {
			keys[i] += place(h)
		}
		keys[i] /= float64(max(len(hops(v)), 1))
	}
	slices.SortStableFunc(rank, func(a, b *vertex) int { return cmp.Compare(keys[a.pos], keys[b.pos]) })
	renumber(rank)
}

func renumber(rank []*vertex) {
	for i, v := range rank {
		v.pos = i
	}
}

func cloneRanks(ranks [][]*vertex) [][]*vertex {
	clone := make([][]*vertex, len(ranks))
	for i, rank := range ranks {
		clone[i] = slices.Clone(rank)
	}
	return clone
}

// crossings counts the pairs of hops that cross, with a Fenwick tree for each channel.
func (lv *level) crossings() int {
	total := 0
	for _, rank := range lv.ranks[:len(lv.ranks)-1] {
		hops := hopsBelow(rank)
		slices.SortFunc(hops, func(a, b *hop) int {
			return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(a.end(), b.end()))
		})
		ends := make([]float64, len(hops))
		for i, h := range hops {
			ends[i] = h.end()
		}
		slices.Sort(ends)
		ended := make([]int, len(ends)+1)
		for earlier, h := range hops {
			place, _ := slices.BinarySearch(ends, h.end())
			total += earlier
			for i := place + 1; i > 0; i -= i & -i {
				total -= ended[i]
			}
			for i := place + 1; i < len(ended); i += i & -i {
				ended[i]++
			}
		}
	}
	return total
}

func hopsBelow(rank []*vertex) []*hop {
	var hops []*hop
	for _, v := range rank {
		hops = append(hops, v.downs...)
	}
	return hops
}
