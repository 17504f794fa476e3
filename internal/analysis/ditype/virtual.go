package ditype

import (
	"slices"
	"strings"

	"irlab/internal/ir"
)

// VirtualBases returns the virtual bases of a class, direct or not, each with its offset in a
// complete object of that class. It returns none, and false, if their places cannot be told.
//
// Debug information holds only where a virtual table keeps each offset. The offsets are read from
// the table if the module has it, and are otherwise worked out by the Itanium C++ ABI's rules.
func (tb *Table) VirtualBases(t *Type) ([]Member, bool) {
	if known, ok := tb.virtual[t]; ok {
		return known.bases, known.ok
	}
	tb.virtual[t] = virtualBases{} // a class that derives from itself has no answer
	bases := tb.listVirtual(t, nil, map[*Type]bool{}, 0)
	ok := len(bases) == 0 || tb.readVirtualOffsets(t, bases) || tb.placeVirtual(t, bases)
	if !ok {
		bases = nil
	}
	tb.virtual[t] = virtualBases{bases, ok}
	return bases, ok
}

type virtualBases struct {
	bases []Member
	ok    bool
}

func (tb *Table) classOf(m Member) *Type { return tb.Complete(m.Type.Underlying()) }

// listVirtual appends the virtual bases of t in inheritance graph order.
func (tb *Table) listVirtual(t *Type, list []Member, seen map[*Type]bool, depth int) []Member {
	if seen[t] || depth > maxDepth {
		return list
	}
	seen[t] = true
	for _, base := range t.Bases {
		if base.Virtual && tb.indexOfBase(list, tb.classOf(base)) < 0 {
			list = append(list, base)
		}
		list = tb.listVirtual(tb.classOf(base), list, seen, depth+1)
	}
	return list
}

func (tb *Table) indexOfBase(list []Member, class *Type) int {
	return slices.IndexFunc(list, func(m Member) bool { return tb.classOf(m) == class })
}

// readVirtualOffsets sets the offsets of bases from the virtual tables of t. Each subobject has a
// table, whose entry for a virtual base is the distance from the subobject to that base.
func (tb *Table) readVirtualOffsets(t *Type, bases []Member) bool {
	tables := tb.virtualTables(t)
	found := make([]bool, len(bases))
	visits := 0
	var walk func(class *Type, at uint64)
	walk = func(class *Type, at uint64) {
		visits++
		if visits > maxVisits {
			return
		}
		for _, base := range class.Bases {
			if !base.Virtual {
				walk(tb.classOf(base), at+base.Offset)
				continue
			}
			// The node's offset counts bytes back from the table's address point.
			entries, back := tables[at], number(base.Node, "offset")/tb.pointerSize
			i := tb.indexOfBase(bases, tb.classOf(base))
			if i >= 0 && !found[i] && back > 2 && back <= uint64(len(entries)) {
				bases[i].Offset = at + uint64(entries[uint64(len(entries))-back])
				found[i] = true
				walk(tb.classOf(base), bases[i].Offset)
			}
		}
	}
	walk(t, 0)
	return !slices.Contains(found, false)
}

// virtualTables returns the entries before the address point of each of t's virtual tables, by the
// offset of the subobject that the table serves. The last two are the offset to the top of the
// object and the type information; without the latter (-fno-rtti) no table is found.
func (tb *Table) virtualTables(t *Type) map[uint64][]int64 {
	g, _ := tb.module.Lookup("_ZTV" + strings.TrimPrefix(t.Identifier, "_ZTS")).(*ir.Global)
	if g == nil {
		return nil
	}
	group, _ := g.Init.(*ir.Const)
	if group == nil {
		return nil
	}
	tables := map[uint64][]int64{}
	for _, v := range group.Elems {
		table, _ := v.(*ir.Const)
		if table == nil {
			continue
		}
		var entries []int64
		for _, entry := range table.Elems {
			if op := ir.AsOperation(entry); op != nil {
				entry = op.Operand(0)
			}
			n, _ := ir.IntValue(entry)
			entries = append(entries, n)
			if info, ok := entry.(*ir.Global); ok && len(entries) > 1 && strings.HasPrefix(info.Name(), "_ZTI") {
				tables[uint64(-entries[len(entries)-2])] = entries
				break
			}
		}
	}
	return tables
}

// placeVirtual lays the bases out one after another behind the rest of t, and reports whether that
// gives t its size. It leaves alone the hierarchies in which a virtual base with no data of its own
// may share a place with another subobject.
func (tb *Table) placeVirtual(t *Type, bases []Member) bool {
	end, align := tb.dataSize(t, 0), tb.alignOf(t, true, 0)
	for i := range bases {
		class := tb.classOf(bases[i])
		size := tb.dataSize(class, 0)
		if class.Incomplete || size == 0 || size == tb.pointerSize && tb.isDynamic(class, 0) {
			return false
		}
		bases[i].Offset = ir.AlignUp(end, tb.alignOf(class, false, 0))
		end = bases[i].Offset + size
		// Whether the tail padding of a base is reused depends on its being plain old data in the
		// sense of C++98, which debug information does not record.
		if size != class.Size && i < len(bases)-1 && !tb.isDynamic(class, 0) {
			next := tb.alignOf(tb.classOf(bases[i+1]), false, 0)
			if ir.AlignUp(end, next) != ir.AlignUp(bases[i].Offset+class.Size, next) {
				return false
			}
		}
	}
	return ir.AlignUp(end, align) == t.Size
}

// dataSize returns where the last byte of t's members ends, leaving out its virtual bases.
func (tb *Table) dataSize(t *Type, depth int) uint64 {
	if size, ok := tb.dataSizes[t]; ok || depth > maxDepth {
		return size
	}
	tb.dataSizes[t] = 0
	var end uint64
	if t.Incomplete {
		end = t.Size
	}
	for _, base := range t.Bases {
		if base.Virtual {
			end = max(end, tb.pointerSize)
		} else if size := tb.dataSize(tb.classOf(base), depth+1); size > 0 {
			end = max(end, base.Offset+size)
		}
	}
	for _, m := range t.Fields {
		end = max(end, m.Offset+m.Size)
	}
	tb.dataSizes[t] = end
	return end
}

// isDynamic reports whether objects of class t start with a pointer to a virtual table.
func (tb *Table) isDynamic(t *Type, depth int) bool {
	if dynamic, ok := tb.dynamic[t]; ok || depth > maxDepth {
		return dynamic
	}
	tb.dynamic[t] = false
	tb.dynamic[t] = slices.ContainsFunc(t.Fields, Member.IsVtablePointer) ||
		slices.ContainsFunc(t.Bases, func(b Member) bool { return b.Virtual || tb.isDynamic(tb.classOf(b), depth+1) })
	return tb.dynamic[t]
}

// Align returns the alignment of t, or 0 if it is not known. Debug information has it only where the
// source states it, and has no trace of packing.
func (tb *Table) Align(t *Type) uint64 {
	if t.ir != nil {
		return tb.module.Layout().Align(t.ir)
	}
	return number(t.Node, "align") / 8
}

type alignKey struct {
	t        *Type
	complete bool
}

// alignOf estimates an alignment: that of the most aligned member, lowered until it agrees with
// every offset. Unless t is complete, its virtual bases do not count.
func (tb *Table) alignOf(t *Type, complete bool, depth int) uint64 {
	key := alignKey{t, complete}
	if align, ok := tb.aligns[key]; ok || depth > maxDepth {
		return max(align, 1)
	}
	tb.aligns[key] = 1
	align := number(t.Node, "align") / 8
	switch {
	case align != 0:
	case t.Kind == Typedef || t.Kind == Qualified || t.Kind == Array && t.Descriptor == "":
		align = tb.alignOf(t.Elem, true, depth+1)
	case t.IsRecord():
		align = tb.alignOfRecord(tb.Complete(t), complete, depth)
	case t.Kind == MemberPointer || t.Kind == Array:
		align = tb.pointerSize
	case t.Encoding == Complex:
		align = t.Size / 2
	case t.Kind != String:
		align = t.Size
	}
	tb.aligns[key] = max(align&-align, 1)
	return tb.aligns[key]
}

func (tb *Table) alignOfRecord(t *Type, complete bool, depth int) uint64 {
	align, limit := uint64(1), uint64(endless)
	for _, m := range t.Fields {
		a := max(tb.alignOf(m.Type, true, depth+1), number(m.Node, "align")/8)
		align = max(align, a)
		if m.Bits == 0 && m.Offset%a != 0 {
			limit = min(limit, m.Offset&-m.Offset)
		}
	}
	for _, base := range t.Bases {
		if base.Virtual {
			align = max(align, tb.pointerSize)
		}
		if complete || !base.Virtual {
			align = max(align, tb.alignOf(tb.classOf(base), complete, depth+1))
		}
	}
	if t.Size != 0 {
		limit = min(limit, t.Size&-t.Size)
	}
	return min(align, limit)
}
