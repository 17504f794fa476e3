package analysis

import (
	"slices"
	"testing"

	"irlab/internal/ir"
)

func TestPostDominanceAgreesWithItsDefinition(t *testing.T) {
	for seed := range uint64(300) {
		g := NewCFG(randomGraph(seed))
		p := g.PostDominators()
		blocks := g.ReversePostOrder()
		postDominates := func(a, b *ir.Block) bool {
			return !slices.ContainsFunc(p.Roots(), func(root *ir.Block) bool { return reaches(b, root, a) })
		}
		for _, a := range blocks {
			if postDominates(nil, a) {
				t.Fatalf("seed %d: %s reaches no root", seed, a.Name())
			}
			for _, b := range blocks {
				if p.PostDominates(a, b) != postDominates(a, b) {
					t.Fatalf("seed %d: wrong about whether %s post-dominates %s", seed, a.Name(), b.Name())
				}
				leadsThere := slices.ContainsFunc(slices.Collect(b.Succs()), func(next *ir.Block) bool { return postDominates(a, next) })
				if want := leadsThere && (a == b || !postDominates(a, b)); slices.Contains(p.Controllers(a), b) != want {
					t.Fatalf("seed %d: wrong about whether %s is control dependent on %s", seed, a.Name(), b.Name())
				}
			}
		}
	}
}
