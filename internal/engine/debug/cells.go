package debug

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/engine/checked"
)

// A Cell is one scalar of a block, or a stretch that is shown as one.
type Cell struct {
	Path, Value string
	Target      uint64 // for a pointer, the Address of the object that it points into, or 0
	Dangling    bool
	LeftOut     uint64 // if not 0, the cell stands for so many members or elements that are not shown
}

// A block shows its first scalars. Past those it shows a few of each kind that someone may be
// looking for, so that a cut never hides the fault, and counts the rest.
const (
	firstCells   = 12
	cellsPerKind = 8
)

// An interest is why some bytes are worth showing.
type interest int

const (
	livePointer    interest = iota
	firstUndefined          // they have no value, and those just before them have one
	danglingPointer
	interests
)

// A finding is a place in a block that is of interest.
type finding struct {
	address uint64
	kind    interest
}

// findings returns the first few places of each kind in some bytes, in order, and counts the
// dangling pointers. As in closure, any eight defined bytes that hold an address are a pointer.
func (r *Run) findings(address uint64, bytes, undefined []byte, from int) (found []finding, dangling int) {
	var counts [interests]int
	note := func(offset int, kind interest) {
		counts[kind]++
		if counts[kind] <= cellsPerKind {
			found = append(found, finding{address + uint64(offset), kind})
		}
	}
	for at := from; at < len(bytes); at++ {
		if at > 0 && undefined[at] != 0 && undefined[at-1] == 0 {
			note(at, firstUndefined)
		}
		if at+8 > len(bytes) || binary.LittleEndian.Uint64(undefined[at:]) != 0 {
			continue
		}
		pointer := binary.LittleEndian.Uint64(bytes[at:])
		if pointer == 0 {
			continue
		}
		switch to, ok := r.machine.Object(pointer); {
		case ok && to.Dead && (to.Size == 0 || pointer-to.Address <= to.Size):
			note(at, danglingPointer)
		case ok && to.Bytes != nil && pointer-to.Address <= to.Size:
			note(at, livePointer)
		}
	}
	return found, counts[danglingPointer]
}

// cellsOf returns what is shown of the contents of an object.
func (r *Run) cellsOf(d Datum) []Cell {
	picker := cellPicker{run: r, whole: d}
	picker.add("", d)
	if unseen := picker.dangling - cellsPerKind; unseen > 0 {
		picker.cells = append(picker.cells, Cell{Value: fmt.Sprintf("… of which %d dangle too", unseen)})
	}
	return picker.cells
}

type cellPicker struct {
	run      *Run
	whole    Datum
	cells    []Cell
	visited  int // members, so that a long array of empty things ends too
	searched bool
	found    []finding // past the first cells
	dangling int       // how many pointers do, past the first cells
}

func (p *cellPicker) add(path string, d Datum) {
	text, isLeaf := d.leafText()
	if isLeaf || len(path) > 200 {
		cell := Cell{Path: strings.TrimPrefix(path, "."), Value: text}
		if to, ok := p.run.machine.Object(d.target()); ok && (to.Bytes != nil || to.Dead) {
			cell.Target = to.Address
			cell.Dangling = to.Dead
		}
		p.cells = append(p.cells, cell)
		return
	}
	if like, count, stride, isArray := d.elements(); isArray {
		p.addElements(path, d, like, count, stride)
		return
	}
	for step, member := range d.members() {
		if _, wanted := p.nextWanted(member, member.size()); wanted {
			p.add(path+step, member)
		} else {
			p.leaveOut(1)
		}
	}
}

// addElements jumps from one wanted element to the next, since an array may have millions.
func (p *cellPicker) addElements(path string, array, like Datum, count, stride uint64) {
	for i := uint64(0); i < count; i++ {
		offset, wanted := p.nextWanted(array.part(i*stride, like), (count-i)*stride)
		if !wanted {
			p.leaveOut(count - i)
			return
		}
		skipped := offset / max(stride, 1)
		p.leaveOut(skipped)
		i += skipped
		p.add(fmt.Sprintf("%s[%d]", path, i), array.part(i*stride, like))
	}
}

// nextWanted returns the first offset that is to be shown, among size bytes from the start of d.
func (p *cellPicker) nextWanted(d Datum, size uint64) (offset uint64, wanted bool) {
	p.visited++
	if len(p.cells) < firstCells && p.visited < 10*firstCells {
		return 0, true
	}
	if !p.searched {
		p.searched = true
		p.found, p.dangling = p.run.findings(p.whole.address, p.whole.bytes, p.whole.undefined, int(d.address-p.whole.address))
	}
	i := slices.IndexFunc(p.found, func(f finding) bool { return f.address >= d.address && f.address-d.address < size })
	if i < 0 {
		return 0, false
	}
	return p.found[i].address - d.address, true
}

func (p *cellPicker) leaveOut(members uint64) {
	if members == 0 {
		return
	}
	if len(p.cells) == 0 || p.cells[len(p.cells)-1].LeftOut == 0 {
		p.cells = append(p.cells, Cell{})
	}
	cut := &p.cells[len(p.cells)-1]
	cut.LeftOut += members
	cut.Value = fmt.Sprintf("… %d more", cut.LeftOut)
}

// revealDangling adds to a block's text the dangling pointers that it was cut short of.
func revealDangling(text string, cells []Cell) string {
	var hidden []string
	for _, c := range cells {
		if c.Dangling && strings.Contains(text, "...") && !strings.Contains(text, c.Value) {
			hidden = append(hidden, c.Path+" = "+c.Value)
		}
	}
	if hidden == nil {
		return text
	}
	return text + ", where " + strings.Join(hidden, ", ")
}

// holdsDangling reports whether an object has a pointer to a dead one.
func (r *Run) holdsDangling(o checked.Object) bool {
	_, dangling := r.findings(o.Address, o.Bytes, o.Undefined, 0)
	return dangling > 0
}

// shown returns the first limit objects, and up to as many again of the rest that have a dangling pointer.
func (r *Run) shown(objects []checked.Object, limit int) (indices []int) {
	for i, o := range objects {
		if i < limit || len(indices)-limit < limit && r.holdsDangling(o) {
			indices = append(indices, i)
		}
	}
	return indices
}
