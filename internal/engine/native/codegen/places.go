package codegen

import (
	"path/filepath"

	"irlab/internal/base/diag"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/host"
	"irlab/internal/ir"
)

// A Place is a position in the debug information. File is an absolute path, or the name of a
// command or cell, or for code that came from nowhere the name of its function.
type Place struct {
	File         string
	Line, Column int
}

// maxColumn is below the last column that GCC keeps.
const maxColumn = 4000

type places struct {
	refs    map[*ir.Instr]jit.Ref
	paths   map[*diag.Source]string
	columns map[Place]int // for a place that is taken, a column below which none to its right is free
}

func newPlaces() places {
	return places{map[*ir.Instr]jit.Ref{}, map[*diag.Source]string{}, map[Place]int{}}
}

// sourcePlace returns the position that a debug node gives; its Line is 0 if there is none.
func sourcePlace(n *ir.Node) Place {
	line := n.SourceLine()
	if line.File == "" {
		return Place{}
	}
	if !filepath.IsAbs(line.File) {
		line.File = filepath.Join(line.Directory, line.File)
	}
	return Place{line.File, line.Line, line.Column}
}

func (p *places) originPlace(pos diag.Pos) Place {
	if !pos.IsValid() {
		return Place{}
	}
	path, ok := p.paths[pos.Source]
	if !ok {
		path = pos.Source.Name
		if (host.Host{}).IsFile(path) { // native code is always for this machine
			path, _ = filepath.Abs(path)
		}
		p.paths[pos.Source] = path
	}
	return Place{path, pos.Line(), 1}
}

// functionPlace returns where a function starts, and whether that is in a source program and not in IR.
func (p *places) functionPlace(f *ir.Func) (place Place, inSource bool) {
	place = sourcePlace(f.Meta.Get("dbg"))
	if place.Line > 0 {
		return place, true
	}
	place = p.originPlace(f.Origin)
	if place.Line > 0 {
		return place, false
	}
	return Place{"@" + f.Name(), 1, 1}, false
}

func (g *generator) location(p Place) jit.Ref {
	return g.t.Context("new_location", jit.String(p.File), jit.Int(p.Line), jit.Int(min(p.Column, maxColumn)))
}

// moveTo makes in the instruction in hand. One with no line of its own has that of the one before.
// Instructions that share a position get the free columns to its right, so that an address in the
// object leads back to exactly one.
func (f *function) moveTo(in *ir.Instr) {
	f.instr = in
	if in == nil || f.source.IR == nil {
		return
	}
	p := &f.places
	own := sourcePlace(in.Loc)
	if !f.inSource {
		own = p.originPlace(in.Origin)
	}
	if own.Line > 0 {
		f.place = own
	}
	f.loc = p.refs[in]
	if f.loc != 0 {
		return
	}
	wanted := f.place
	wanted.Column = min(max(wanted.Column, 1), maxColumn)
	place := wanted
	for place.Column = max(p.columns[wanted], wanted.Column); f.Places[place] != nil && place.Column < maxColumn; {
		place.Column++
	}
	p.columns[wanted] = place.Column
	f.Places[place], f.loc = in, f.location(place)
	p.refs[in] = f.loc
}
