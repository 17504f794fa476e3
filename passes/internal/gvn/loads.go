package gvn

import (
	"slices"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/internal/sem/library"
	"irlab/passes/internal/pass"
	"irlab/passes/internal/ssa"
	"irlab/passes/internal/surgery"
)

// This file searches back from a load, along every path, for the value that it reads. If every path
// has one, phis can bring them together. If all but one of the edges into the load's block have one,
// a load on that edge makes it so, and the others are spared theirs.

// How far one search goes. The limits keep the pass linear; past them it assumes the worst.
const (
	mostBlocks   = 100
	mostAccesses = 200
)

type loadFinder struct {
	cfg      *analysis.CFG
	pointers *analysis.Pointers
	// touching has, for each block, what may access memory or keep the next instruction from running.
	touching map[*ir.Block][]*ir.Instr
}

func newLoadFinder(cfg *analysis.CFG) *loadFinder {
	f := &loadFinder{cfg: cfg, pointers: analysis.NewPointers(cfg.Func), touching: map[*ir.Block][]*ir.Instr{}}
	for in := range cfg.Func.Instrs() {
		if in.IsCall() || analysis.MemoryMode(in) != 0 {
			f.touching[in.Block()] = append(f.touching[in.Block()], in)
		}
	}
	return f
}

// A finding is what a search of one block comes to. With neither field set, the block leaves the bytes alone.
type finding struct {
	source *ir.Instr // what has loaded or written the value
	value  ir.Value
	spoilt words.Text // why the value is not known
}

// A search is the work on one load.
type search struct {
	*loadFinder
	load   *ir.Instr
	budget int

	blocks   []*ir.Block            // those searched from their ends, in order
	address  map[*ir.Block]ir.Value // what the address is called at the end of each
	findings map[*ir.Block]finding

	local   finding   // if the value is in the load's own block
	missing *ir.Block // the predecessor that needs a new load, or nil
}

// find returns how to replace a load and why that is right, or else nil and the obstacle.
func (f *loadFinder) find(load *ir.Instr) (*search, words.Text) {
	s := &search{loadFinder: f, load: load, budget: mostAccesses, address: map[*ir.Block]ir.Value{}, findings: map[*ir.Block]finding{}}
	stays := func(why words.Text) (*search, words.Text) { return nil, words.Say("%s stays: %s", load, why) }
	home := load.Block()
	s.local = s.scan(home, load, load.Address())
	switch {
	case !s.local.spoilt.IsZero():
		return stays(s.local.spoilt)
	case s.local.value != nil:
		return s, words.Say("%s has the value, and nothing has written it since", s.local.source)
	}
	if why := s.explore(); !why.IsZero() {
		return stays(why)
	}

	lacking := s.lacking()
	preds := s.preds(home)
	missing := slices.DeleteFunc(slices.Clone(preds), func(b *ir.Block) bool { return lacking[b].IsZero() })
	if len(missing) == 0 {
		return s, words.Say("every path to it has loaded or stored its value, by %s", s.sources())
	}
	if len(missing) > 1 || len(preds) == 1 {
		return stays(words.Say("on a path through %s, %s", missing[0], lacking[missing[0]]))
	}
	s.missing = missing[0]
	if why := s.cannotInsert(); !why.IsZero() {
		return stays(words.Say("on a path through %s, %s; and it cannot be loaded there, since %s", s.missing, lacking[s.missing], why))
	}
	return s, words.Say("only the edge from %s lacks its value, so it is loaded there; the others have it from %s", s.missing, s.sources())
}

func (s *search) preds(b *ir.Block) []*ir.Block {
	return slices.DeleteFunc(slices.Compact(s.cfg.Preds(b)), func(pred *ir.Block) bool { return !s.cfg.Reachable(pred) })
}

// scan searches one block backwards, from before an instruction or, if that is nil, from its end.
func (s *search) scan(b *ir.Block, before *ir.Instr, address ir.Value) finding {
	at := s.pointers.LocationOf(s.load)
	at.Ptr = address
	list := s.touching[b]
	if before != nil {
		end, _ := slices.BinarySearchFunc(list, before, ir.CompareInstrs)
		list = list[:end]
	}
	for _, in := range slices.Backward(list) {
		s.budget--
		if s.budget < 0 {
			return finding{spoilt: words.Say("more than %d accesses lie before it", mostAccesses)}
		}
		if v := s.provided(in, at); v != nil {
			return finding{source: in, value: v}
		}
		if may, why := s.pointers.MayAccess(in, analysis.Writes, at); may {
			return finding{spoilt: words.Say("%s may write it, since %s", in, why)}
		}
	}
	if b == s.cfg.Func.Entry() {
		return finding{spoilt: words.Say("nothing loads or stores it first")}
	}
	return finding{}
}

// provided returns the value that the load's bytes are known to hold just after an instruction, or nil.
func (s *search) provided(in *ir.Instr, at analysis.Location) ir.Value {
	t := s.load.Type()
	isPlain := t.IsInt() && t.Bits%8 == 0 || t.IsFloat() || t.IsPtr()
	switch {
	case in.IsSimpleAccess():
		if in.AccessType() != t || s.pointers.PlaceOf(in.Address()) != s.pointers.PlaceOf(at.Ptr) {
			return nil
		}
		if in.Op == ir.OpStore {
			return in.Operand(0)
		}
		return in
	case isPlain && in.CallsIntrinsic("llvm.memset") && !analysis.IsVolatile(in) && ir.SameValue(in.Args()[1], ir.Zero(ir.I8)):
		if s.pointers.Covers(s.pointers.Accesses(in)[0].Location, at) {
			return ir.Zero(t)
		}
	case isPlain && in.Op == ir.OpCall && pointer.Base(at.Ptr) == ir.Value(in) && library.Called(in) == library.Named("calloc"):
		return ir.Zero(t)
	}
	return nil
}

// explore scans the blocks above the load's, until every path has met the value or an obstacle.
func (s *search) explore() (whyNot words.Text) {
	home := s.load.Block()
	work := []*ir.Block{home}
	for ; len(work) > 0; work = work[1:] {
		b := work[0]
		address := s.address[b]
		if b == home {
			address = s.load.Address()
		}
		for _, pred := range s.preds(b) {
			there := s.translate(address, b, pred, translationDepth)
			if earlier, seen := s.address[pred]; seen {
				if earlier != there {
					return words.Say("two paths through %s lead to it with different addresses", pred)
				}
				continue
			}
			found := finding{spoilt: words.Say("its address has not been computed yet")}
			switch {
			case len(s.blocks) >= mostBlocks:
				found.spoilt = words.Say("more than %d blocks lie before it", mostBlocks)
			case there != nil:
				found = s.scan(pred, nil, there)
			}
			if pred == home && found.value == nil && found.spoilt.IsZero() {
				found.spoilt = words.Say("the trip before had another address")
			}
			s.blocks = append(s.blocks, pred)
			s.address[pred] = there
			s.findings[pred] = found
			if found.value == nil && found.spoilt.IsZero() {
				work = append(work, pred)
			}
		}
	}
	return words.Text{}
}

// translationDepth is how many instructions of a block an address may be computed by.
const translationDepth = 4

// translate returns what a value of the block b is called at the end of a predecessor, or nil. For a
// phi that is its entry. For a computation it is an existing one, on the translated operands.
func (s *search) translate(v ir.Value, b, pred *ir.Block, depth int) ir.Value {
	in, ok := v.(*ir.Instr)
	switch {
	case !ok || in.Block() != b:
		return v
	case in.Op == ir.OpPhi:
		if entry := in.IncomingFrom(pred); entry != ir.Value(pred.Terminator()) { // an invoke's result comes too late
			return entry
		}
		return nil
	case depth == 0 || !isPure(in):
		return nil
	}
	var operands []ir.Value
	var twins []ir.Use
	for _, operand := range in.Operands() {
		there := s.translate(operand, b, pred, depth-1)
		if there == nil {
			return nil
		}
		operands = append(operands, there)
		if twins == nil {
			twins = usesOf(there)
		}
	}
	for _, u := range twins {
		twin := u.User
		if twin.SameOperation(in) && slices.EqualFunc(twin.Operands(), operands, ir.SameValue) && s.cfg.Dominates(twin.Block(), pred) {
			return twin
		}
	}
	return nil
}

// lacking gives, for each block at whose end some path has no value, the reason on one such path.
func (s *search) lacking() map[*ir.Block]words.Text {
	lacking := map[*ir.Block]words.Text{}
	var work []*ir.Block
	for _, b := range s.blocks {
		if why := s.findings[b].spoilt; !why.IsZero() {
			lacking[b] = why
			work = append(work, b)
		}
	}
	for ; len(work) > 0; work = work[1:] {
		for next := range work[0].Succs() {
			if found, searched := s.findings[next]; searched && found.value == nil && lacking[next].IsZero() {
				lacking[next] = lacking[work[0]]
				work = append(work, next)
			}
		}
	}
	return lacking
}

// sources returns the instructions whose values the load is to get.
func (s *search) sources() []*ir.Instr {
	var sources []*ir.Instr
	for _, b := range s.blocks {
		if source := s.findings[b].source; source != nil && b != s.missing {
			sources = append(sources, source)
		}
	}
	return sources
}

// cannotInsert says why a load at the end of the missing block could run when the old one did not.
func (s *search) cannotInsert() words.Text {
	home := s.load.Block()
	switch {
	case surgery.Goto(s.missing) == nil:
		return words.Say("%s may also go elsewhere", s.missing)
	case s.cfg.Dominates(home, s.missing):
		return words.Say("that is a back edge, so every trip would still load it")
	case s.address[s.missing] == nil:
		return words.Say("its address has not been computed yet")
	}
	for _, in := range s.touching[home] {
		if in == s.load {
			break
		}
		if analysis.MayNotReturn(in) || analysis.MayUnwind(in) || analysis.IsVolatile(in) {
			return words.Say("%s may keep it from running", in)
		}
	}
	return words.Text{}
}

func removeLoads(c *pass.Context, f *ir.Func) {
	finder := newLoadFinder(c.CFG(f))
	for _, b := range finder.cfg.ReversePostOrder() {
		for _, load := range slices.Clone(finder.touching[b]) {
			if load.Op != ir.OpLoad || !load.IsSimpleAccess() || len(load.Uses()) == 0 {
				continue
			}
			if s, why := finder.find(load); s != nil {
				s.replace(c, why)
			}
		}
	}
}

func (s *search) replace(c *pass.Context, why words.Text) {
	j := c.Journal
	load := s.load
	home := load.Block()
	concerned := []*ir.Instr{load}
	for _, source := range append(s.sources(), s.local.source) {
		if source != nil && source.Op == ir.OpLoad {
			surgery.KeepCommonPromises(j, source, load)
		}
	}

	// The bytes are a variable, which each block with a value assigns. The load reads it at the top of its block.
	u := ssa.New(j, s.cfg, load.Type(), surgery.Suffixed(load, "known"))
	u.Origin = load.Origin
	for _, b := range s.blocks {
		if v := s.findings[b].value; v != nil {
			u.Define(b, v)
		}
	}
	if s.missing != nil {
		inserted := load.Clone(s.address[s.missing]).WithName(surgery.Suffixed(load, "pre"))
		inserted.Meta = surgery.WithoutScopes(load.Meta)
		j.InsertBefore(inserted, s.missing.Terminator())
		s.touching[s.missing] = append(s.touching[s.missing], inserted)
		u.Define(s.missing, inserted)
		concerned = append(concerned, inserted)
		c.Count(countInserted, 1)
	}
	v := s.local.value
	if v == nil {
		v = u.AtEntry(home)
	}

	s.pointers.Replacing(load)
	at, _ := slices.BinarySearchFunc(s.touching[home], load, ir.CompareInstrs)
	s.touching[home] = slices.Delete(s.touching[home], at, at+1)
	j.ReplaceUses(load, v)
	j.Erase(load)
	u.Tidy()
	s.pointers.Forget()
	c.Count(countLoads, 1)
	c.Moved(pass.Move{Kind: "replace", What: words.Whole(load), From: home, Why: why, Instrs: append(concerned, u.Phis...)})
}
