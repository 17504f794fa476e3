package analysis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"irlab/internal/ir"
)

// graph makes a function whose block i goes to the blocks in succs[i].
func graph(succs [][]int) *ir.Func {
	f := ir.NewFunc("f", ir.FuncOf(ir.Void, nil, false))
	for i := range succs {
		f.Append(ir.NewBlock(fmt.Sprint("b", i)))
	}
	for i, b := range f.Blocks() {
		operands := []ir.Value{ir.Zero(ir.Ptr)}
		for _, s := range succs[i] {
			operands = append(operands, f.Blocks()[s])
		}
		b.Append(ir.NewInstr(ir.OpIndirectBr, ir.Void, operands...))
	}
	return f
}

func randomGraph(seed uint64) *ir.Func {
	r := rand.New(rand.NewPCG(seed, 0))
	succs := make([][]int, 2+r.IntN(12))
	for i := range succs {
		for range 1 + r.IntN(2) {
			succs[i] = append(succs[i], 1+r.IntN(len(succs)-1))
		}
	}
	return graph(succs)
}

// reaches is the naive twin of everything here: whether a path joins two blocks and misses a third.
func reaches(from, to, avoid *ir.Block) bool {
	seen := map[*ir.Block]bool{avoid: true}
	var visit func(b *ir.Block) bool
	visit = func(b *ir.Block) bool {
		if seen[b] {
			return false
		}
		seen[b] = true
		return b == to || slices.ContainsFunc(slices.Collect(b.Succs()), visit)
	}
	return visit(from)
}

func TestDominanceAgreesWithItsDefinition(t *testing.T) {
	for seed := range uint64(1000) {
		f := randomGraph(seed)
		g := NewCFG(f)
		for _, a := range f.Blocks() {
			for _, b := range f.Blocks() {
				want := !reaches(f.Entry(), b, a)
				if g.Dominates(a, b) != want || (g.PathAvoiding(b, a) == nil) != want {
					t.Fatalf("seed %d: %s dominates %s should be %v", seed, a.Name(), b.Name(), want)
				}
				inFrontier := (a == b || !want) && slices.ContainsFunc(b.Preds(), func(p *ir.Block) bool {
					return g.Reachable(p) && g.Dominates(a, p)
				})
				if slices.Contains(g.Frontier(a), b) != inFrontier {
					t.Fatalf("seed %d: %s in the frontier of %s should be %v", seed, b.Name(), a.Name(), inFrontier)
				}
			}
		}
	}
}

func TestLoopsAgreeWithTheirDefinition(t *testing.T) {
	for seed := range uint64(1000) {
		f := randomGraph(seed)
		g := NewCFG(f)
		for _, header := range g.ReversePostOrder() {
			latches := slices.DeleteFunc(header.Preds(), func(p *ir.Block) bool { return !g.Reachable(p) || !g.Dominates(header, p) })
			l := g.Loops().Of(header)
			if (l != nil && l.Header == header) != (len(latches) > 0) {
				t.Fatalf("seed %d: wrong about whether %s is a header", seed, header.Name())
			}
			if len(latches) == 0 {
				continue
			}
			want := slices.DeleteFunc(slices.Clone(g.ReversePostOrder()), func(b *ir.Block) bool {
				return b != header && !slices.ContainsFunc(latches, func(latch *ir.Block) bool { return reaches(b, latch, header) })
			})
			if !slices.Equal(l.Blocks(), want) {
				t.Fatalf("seed %d: wrong blocks in loop %s", seed, header.Name())
			}
		}
	}
}

func TestIrreducibleCycleIsNoLoop(t *testing.T) {
	forest := NewCFG(graph([][]int{{1, 2}, {2}, {1}})).Loops()
	if len(forest.All) != 0 || len(forest.Irreducible) != 1 {
		t.Errorf("%d loops and %d irreducible edges, want 0 and 1", len(forest.All), len(forest.Irreducible))
	}
}

func TestDeepNest(t *testing.T) {
	const depth = 50_000
	succs := make([][]int, 2*depth+2)
	for i := range 2*depth + 1 {
		succs[i] = []int{i + 1}
		if i > depth {
			succs[i] = append(succs[i], 2*depth+1-i)
		}
	}
	if got := NewCFG(graph(succs)).Loops().All[0].Depth; got != depth {
		t.Errorf("the innermost loop has depth %d, want %d", got, depth)
	}
}
