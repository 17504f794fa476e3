package dataflow

import (
	"context"

	"irlab/internal/analysis"
	"irlab/internal/ir"
)

// A Run is a [Solver] for someone who does not know the type of its facts, and sees them as words.
// It is good while the function is as it was at the start.
type Run interface {
	CFG() *analysis.CFG
	Direction() Direction
	Order() Order

	// Done reports whether the worklist is empty. Until then the facts are only guesses.
	Done() bool
	// Visit takes one block off the worklist. After an error the Run is of no further use.
	Visit(ctx context.Context) (Visit, error)
	// Counts returns how many visits have been made, and how many of them changed a fact.
	Counts() (visits, changes int)
	// Latest returns the block of the latest visit, or nil.
	Latest() *ir.Block
	// Worklist returns the first blocks that are waiting, in their order, and how many there are in all.
	Worklist(limit int) (first []*ir.Block, length int)
	// Upstream returns the blocks whose facts meet at b.
	Upstream(b *ir.Block) []*ir.Block

	// Facts returns what holds at a point. It is never nil.
	Facts(p Point) []string
	// GenKill returns a block's two sets, if the analysis has such.
	GenKill(b *ir.Block) (gen, kill []string, ok bool)
	// Why explains what a finished analysis says of a value at a point.
	Why(ctx context.Context, v ir.Value, at Point) (Explanation, error)
}

// A Visit is what one turn of the worklist did.
type Visit struct {
	Block   *ir.Block
	Times   int // how often the block has now been visited
	Widened bool
	Changed bool
	Queued  []*ir.Block // the blocks that it put back on the worklist
}

// Finish visits blocks until the worklist is empty.
func Finish(ctx context.Context, r Run) error {
	for !r.Done() {
		if _, err := r.Visit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// CFG implements [Run].
func (s *Solver[F]) CFG() *analysis.CFG { return s.cfg }

// Direction implements [Run].
func (s *Solver[F]) Direction() Direction { return s.analysis.Direction }

// Order implements [Run].
func (s *Solver[F]) Order() Order { return s.order }

// Done implements [Run].
func (s *Solver[F]) Done() bool { return s.pending == 0 }

// Counts implements [Run].
func (s *Solver[F]) Counts() (visits, changes int) { return s.visits, s.changes }

// Latest implements [Run].
func (s *Solver[F]) Latest() *ir.Block { return s.latest }

// Visit implements [Run].
func (s *Solver[F]) Visit(ctx context.Context) (v Visit, err error) {
	err = s.try(ctx, func() { v = s.visit() })
	return v, err
}

func (s *Solver[F]) try(ctx context.Context, work func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.analysis.Try != nil {
		return s.analysis.Try(ctx, work)
	}
	work()
	return nil
}

// Worklist implements [Run].
func (s *Solver[F]) Worklist(limit int) (first []*ir.Block, length int) {
	for i := s.cursor; len(first) < min(limit, s.pending); i++ {
		if n := s.sweep[i%len(s.sweep)]; n.pending {
			first = append(first, n.block)
		}
	}
	return first, s.pending
}

// Upstream implements [Run].
func (s *Solver[F]) Upstream(b *ir.Block) (blocks []*ir.Block) {
	for _, up := range s.nodes[b].upstream {
		blocks = append(blocks, up.block)
	}
	return blocks
}

// Facts implements [Run].
func (s *Solver[F]) Facts(p Point) []string {
	if s.nodes[p.Block] == nil {
		return []string{}
	}
	return append([]string{}, s.analysis.Words(s.At(p))...)
}

// GenKill implements [Run].
func (s *Solver[F]) GenKill(b *ir.Block) (gen, kill []string, ok bool) {
	if s.analysis.GenKill == nil {
		return nil, nil, false
	}
	generated, killed := s.analysis.GenKill(b)
	return s.analysis.Words(generated), s.analysis.Words(killed), true
}

// Why implements [Run].
func (s *Solver[F]) Why(ctx context.Context, v ir.Value, at Point) (e Explanation, err error) {
	if s.nodes[at.Block] == nil {
		return Explanation{Fact: "no path from the entry reaches " + ir.Ref(at.Block) + ", so it has no facts"}, nil
	}
	explain := s.analysis.Explain
	if explain == nil {
		explain = explainByWords[F]
	}
	err = s.try(ctx, func() { e = explain(s, v, at) })
	return e, err
}
