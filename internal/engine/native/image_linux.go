package native

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"sync"

	"irlab/internal/engine"
	"irlab/internal/engine/native/codegen"
	"irlab/internal/ir"
)

// An image is a shared object as it was loaded. It turns addresses into symbols and instructions.
// It reads the object only when asked, and knows nothing of one that it cannot read.
type image struct {
	unit *codegen.Unit
	load func()

	base    uint64
	symbols []elf.Symbol
	debug   *dwarf.Data
}

func newImage(object []byte, entry uint64, unit *codegen.Unit) *image {
	im := &image{unit: unit}
	im.load = sync.OnceFunc(func() {
		file, err := elf.NewFile(bytes.NewReader(object))
		if err != nil || entry == 0 {
			return
		}
		im.symbols, _ = file.Symbols()
		if i := slices.IndexFunc(im.symbols, func(s elf.Symbol) bool { return s.Name == codegen.EntryName }); i >= 0 {
			im.base = entry - im.symbols[i].Value
			im.debug, _ = file.DWARF()
		}
	})
	return im
}

// describe returns the global that an address is in, as in "@table+8", or "".
func (im *image) describe(address uint64) string {
	im.load()
	for _, s := range im.symbols {
		offset, symbol := address-im.base-s.Value, im.unit.Linked[s.Name]
		switch {
		case symbol == nil || symbol.IR == nil || offset >= s.Size:
		case offset == 0:
			return ir.Ref(symbol.IR)
		default:
			return fmt.Sprintf("%s+%d", ir.Ref(symbol.IR), offset)
		}
	}
	return ""
}

// stack returns the calls of the module that were in progress at a signal, and whether that came in other code.
func (im *image) stack(o *outcome) (stack []engine.Frame, inLibrary bool) {
	// The first two frames are the handler's and the kernel's. After the third they are return addresses.
	addresses := []uint64{o.signal.RIP}
	if len(o.frames) > 2 {
		addresses = o.frames[2:]
	}
	im.load()
	known := map[uint64][]engine.Frame{}
	for i, address := range addresses {
		if i > 0 {
			address--
		}
		frames, ok := known[address]
		if !ok && im.debug != nil {
			frames = im.framesAt(address - im.base)
			known[address] = frames
		}
		inLibrary = inLibrary || i == 0 && frames == nil
		stack = append(stack, frames...)
	}
	return stack, inLibrary
}

// framesAt returns the instruction at an offset in the object, and the calls that it was inlined into.
func (im *image) framesAt(pc uint64) (frames []engine.Frame) {
	reader := im.debug.Reader()
	unit, err := reader.SeekPC(pc)
	if err != nil {
		return nil
	}
	lines, err := im.debug.LineReader(unit)
	if err != nil || lines == nil {
		return nil
	}
	row, ok := rowAt(lines, pc)
	if !ok {
		return nil
	}
	add := func(file *dwarf.LineFile, line, column int) {
		if in := im.instruction(file, line, column); in != nil {
			frames = append(frames, engine.Frame{Func: in.Func(), Instr: in})
		}
	}
	for entry, err := reader.Next(); entry != nil && err == nil && entry.Tag != dwarf.TagCompileUnit; entry, err = reader.Next() {
		ranges, _ := im.debug.Ranges(entry)
		if !slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }) {
			if len(ranges) > 0 {
				reader.SkipChildren()
			}
		} else if file, _ := entry.Val(dwarf.AttrCallFile).(int64); entry.Tag == dwarf.TagInlinedSubroutine && int(file) < len(lines.Files()) {
			line, _ := entry.Val(dwarf.AttrCallLine).(int64)
			column, _ := entry.Val(dwarf.AttrCallColumn).(int64)
			add(lines.Files()[file], int(line), int(column))
		}
	}
	add(row.File, row.Line, row.Column)
	if len(frames) == 0 {
		if function := im.functionAt(pc); function != nil {
			frames = append(frames, engine.Frame{Func: function}) // in its prologue
		}
	}
	slices.Reverse(frames)
	return frames
}

// rowAt returns the last row of the line table that starts at or before pc, in the sequence that holds it.
// LineReader.SeekPC takes the sequences to be in order, which cold code is not.
func rowAt(lines *dwarf.LineReader, pc uint64) (found dwarf.LineEntry, ok bool) {
	previous := dwarf.LineEntry{EndSequence: true}
	for row := (dwarf.LineEntry{}); lines.Next(&row) == nil; previous = row {
		if !previous.EndSequence && previous.Address <= pc && pc < row.Address {
			return previous, true
		}
	}
	return found, false
}

func (im *image) instruction(file *dwarf.LineFile, line, column int) *ir.Instr {
	if file == nil {
		return nil
	}
	if in := im.unit.Places[codegen.Place{File: file.Name, Line: line, Column: column}]; in != nil {
		return in
	}
	// A name that is no absolute path has been joined to the compiler's folder, which is the root.
	return im.unit.Places[codegen.Place{File: strings.TrimPrefix(file.Name, "/"), Line: line, Column: column}]
}

func (im *image) functionAt(pc uint64) *ir.Func {
	for _, s := range im.symbols {
		name, _, _ := strings.Cut(s.Name, ".") // as in f.cold and f.isra.0
		if symbol := im.unit.Linked[name]; symbol != nil && pc-s.Value < s.Size {
			f, _ := symbol.IR.(*ir.Func)
			return f
		}
	}
	return nil
}
