package sroa

import (
	"slices"
	"sort"

	"irlab/internal/analysis"
	"irlab/internal/ir"
	"irlab/internal/ir/pointer"
	"irlab/internal/ir/words"
	"irlab/passes/internal/pass"
)

// mostPieces bounds the pieces of one alloca, and so the accesses that one memcpy can become.
const mostPieces = 128

// A slice is a run of the alloca's bytes that one instruction touches. A load or store of a struct
// has a slice for each scalar in it.
type slice struct {
	in       *ir.Instr
	kind     sliceKind
	from, to int64
	typ      *ir.Type // of a load or store
	path     []uint64 // where that scalar is in a struct that is loaded or stored whole
}

type sliceKind uint8

const (
	loaded    sliceKind = iota
	stored              // by a store
	filled              // by a memset
	copiedIn            // by a memcpy or memmove to the alloca
	copiedOut           // by one from it
)

// A piece is a run of bytes that no slice begins or ends inside. It becomes an alloca of its own.
type piece struct {
	from, to int64
	typ      *ir.Type // an array of bytes if only memcpy and memset touch it
	kinds    [copiedOut + 1]*ir.Instr
	alloca   *ir.Instr
}

// A plan is how one alloca is to be split. Making it changes nothing.
type plan struct {
	alloca  *ir.Instr
	layout  *ir.Layout
	size    int64
	slices  []slice     // those of one instruction are together
	helpers []*ir.Instr // the getelementptrs, casts and lifetime markers, each after what it uses
	pieces  []*piece    // in order
}

// planFor returns how to split an alloca, or else why it stays as it is.
func planFor(alloca *ir.Instr) (*plan, *pass.Obstacle) {
	layout := alloca.Func().Module().Layout()
	p := &plan{alloca: alloca, layout: layout, size: int64(layout.Size(alloca.Elem))}
	o := &pass.Obstacle{Subject: alloca}
	why := p.findSlices(o)
	if why.IsZero() {
		why = p.cut()
	}
	if why.IsZero() {
		return p, nil
	}
	o.Why = words.Say("%s stays in memory: %s", alloca, why)
	return nil, o
}

// findSlices follows the alloca's address to every use. It gives the reason if one is not at a known offset.
func (p *plan) findSlices(o *pass.Obstacle) (whyNot words.Text) {
	alloca := p.alloca
	switch {
	case alloca.Block() != alloca.Func().Entry():
		return words.Say("sroa splits only the allocas of the entry block")
	case len(alloca.Operands()) > 0 && !ir.SameValue(alloca.Operand(0), ir.NewInt(alloca.Operand(0).Type(), 1)),
		pointer.IsScalable(alloca.Elem), alloca.Flags != 0, p.size == ir.TooLarge:
		return words.Say("it is not one plain object of a fixed size")
	}
	offsets := map[*ir.Instr]int64{alloca: 0}
	copies := map[*ir.Instr]bool{}
	for work := []*ir.Instr{alloca}; len(work) > 0; work = work[1:] {
		offset := offsets[work[0]]
		for _, u := range ir.SortedUses(work[0]) {
			switch in := u.User; {
			case analysis.IsLifetimeMarker(in):
				p.helpers = append(p.helpers, in)
			case (in.Op == ir.OpGEP || in.Op == ir.OpBitCast) && in.Type().IsPtr():
				step, exact := pointer.Step(p.layout, in)
				if !exact {
					return words.Say("`%s` has an index that is not a constant", words.Whole(in))
				}
				offsets[in] = offset + step
				p.helpers = append(p.helpers, in)
				work = append(work, in)
			case analysis.IsVolatile(in) || in.Ordering != ir.NotAtomic:
				return words.Say("`%s` is volatile or atomic", words.Whole(in))
			case in.Op == ir.OpLoad || in.Op == ir.OpStore && u.Index == 1:
				p.addScalars(in, offset, in.AccessType(), nil)
			case analysis.IsBulk(in) && in.Op == ir.OpCall:
				if copies[in] {
					return words.Say("`%s` copies one part of it to another", words.Whole(in))
				}
				copies[in] = true
				if !p.addBulk(u, offset) {
					return words.Say("`%s` has a length or a byte that is not a constant", words.Whole(in))
				}
			default:
				if f := in.Callee(); f != nil && !f.IsDeclaration() {
					o.Cure = words.Say("run inline first")
				}
				return words.Say("`%s` needs its address", words.Whole(in))
			}
		}
	}
	for _, s := range p.slices {
		if s.from < 0 || s.to < s.from || s.to > p.size {
			return words.Say("`%s` reaches outside it", words.Whole(s.in))
		}
		if s.typ != nil && (s.typ.IsAggregate() || pointer.IsScalable(s.typ) || s.from == s.to) {
			return words.Say("`%s` moves a type that is empty or has too many parts", words.Whole(s.in))
		}
	}
	return words.Text{}
}

// addScalars adds a slice for each scalar of a type that is loaded or stored.
func (p *plan) addScalars(in *ir.Instr, offset int64, t *ir.Type, path []uint64) {
	if !t.IsAggregate() || p.layout.Size(t) == 0 || p.layout.Size(t) > mostPieces*8 {
		kind := loaded
		if in.Op == ir.OpStore {
			kind = stored
		}
		p.slices = append(p.slices, slice{in, kind, offset, offset + int64(p.layout.StoreSize(t)), t, path})
		return
	}
	for i := range t.Count() {
		p.addScalars(in, offset+p.offsetOf(t, i), t.Member(i), append(slices.Clip(path), i))
	}
}

func (p *plan) offsetOf(aggregate *ir.Type, member uint64) int64 {
	if aggregate.Kind == ir.StructKind {
		return int64(p.layout.Struct(aggregate).Offsets[member])
	}
	return int64(member * p.layout.Size(aggregate.Elem))
}

func (p *plan) addBulk(u ir.Use, offset int64) (ok bool) {
	in := u.User
	length, ok := ir.IntValue(in.Args()[2])
	kind := copiedOut
	switch {
	case in.CallsIntrinsic("llvm.memset"):
		_, isNumber := ir.IntValue(in.Args()[1])
		ok = ok && isNumber
		kind = filled
	case u.Index == 1:
		kind = copiedIn
	}
	p.slices = append(p.slices, slice{in: in, kind: kind, from: offset, to: offset + length})
	return ok
}

// cut makes the pieces. It cuts wherever a slice begins or ends, so each slice is a row of whole pieces.
func (p *plan) cut() (whyNot words.Text) {
	var cuts []int64
	for _, s := range p.slices {
		cuts = append(cuts, s.from, s.to)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	if len(cuts) > mostPieces+1 {
		return words.Say("it would have more than %d pieces", mostPieces)
	}
	for i := 1; i < len(cuts); i++ {
		p.pieces = append(p.pieces, &piece{from: cuts[i-1], to: cuts[i]})
	}
	for _, s := range p.slices {
		covered := p.piecesOf(s)
		for _, each := range covered {
			each.kinds[s.kind] = s.in
		}
		if len(covered) == 1 && covered[0].typ == nil {
			covered[0].typ = s.typ // the first access to just these bytes gives the type
		}
	}
	p.pieces = slices.DeleteFunc(p.pieces, func(each *piece) bool { return each.kinds == [len(each.kinds)]*ir.Instr{} })
	for _, each := range p.pieces {
		each.chooseType()
	}
	return p.judge()
}

func (p *plan) piecesOf(s slice) []*piece {
	first := sort.Search(len(p.pieces), func(i int) bool { return p.pieces[i].from >= s.from })
	end := sort.Search(len(p.pieces), func(i int) bool { return p.pieces[i].from >= s.to })
	return p.pieces[first:end]
}

// passesThrough reports whether bytes may be copied into the piece and out again. A load could change
// them on the way: one poison byte spoils a whole value, and an integer forgets which object it points to.
func (each *piece) passesThrough() bool {
	return each.kinds[copiedIn] != nil && each.kinds[copiedOut] != nil
}

func (each *piece) isBytes() bool { return each.typ.Kind == ir.ArrayKind }

// chooseType is for a piece that no load or store covers exactly.
func (each *piece) chooseType() {
	size := each.to - each.from
	switch {
	case each.typ != nil:
	case each.kinds[loaded] != nil || each.kinds[stored] != nil, size <= 8 && !each.passesThrough():
		each.typ = ir.Int(8 * int(size))
	default:
		each.typ = ir.ArrayOf(uint64(size), ir.I8)
	}
}

// isBits reports whether a value of a type is just the bits of its bytes, so that it can be cut up or cast.
func (p *plan) isBits(t *ir.Type) bool {
	scalar := t.Scalar()
	isNumber := scalar.IsInt() || scalar.IsFloat() && scalar.Bits <= 64
	return isNumber && scalar.Bits%8 == 0
}

// judge says why the pieces cannot serve every slice, or would be no gain.
func (p *plan) judge() (whyNot words.Text) {
	for _, s := range p.slices {
		covered := p.piecesOf(s)
		for _, each := range covered {
			switch {
			case s.typ != nil && each.passesThrough():
				return words.Say("`%s` and `%s` copy bytes through it that may be poison or a pointer, which a load might not keep",
					words.Whole(each.kinds[copiedIn]), words.Whole(each.kinds[copiedOut]))
			case s.typ == each.typ || each.isBytes():
			case s.typ != nil && (!p.isBits(s.typ) || !p.isBits(each.typ) || s.typ.IsVector() || each.typ.IsVector()):
				// A vector may be poison lane by lane, and a cast would spread that.
				return words.Say("`%s` accesses as %s what is also accessed as %s", words.Whole(s.in), s.typ, each.typ)
			case s.typ == nil && !p.isBits(each.typ) && !each.typ.IsPtr(), s.kind == filled && each.typ.IsVector():
				return words.Say("`%s` covers a %s, which is more than its bytes or less", words.Whole(s.in), each.typ)
			case s.kind == filled && each.typ.IsPtr() && !ir.SameValue(s.in.Args()[1], ir.Zero(ir.I8)):
				return words.Say("`%s` makes a pointer out of bytes", words.Whole(s.in))
			}
		}
	}
	if len(p.pieces) == 1 && p.pieces[0].isBytes() {
		return words.Say("it is only copied or filled as a whole")
	}
	return words.Text{}
}
