package builder

import (
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

const (
	maxStatement = 256 << 10 // bytes of one that is not IR
	maxDepth     = 100       // of calls and lists in a statement
	maxCopies    = 1 << 16   // members given to std::vector's constructor
	maxParts     = 1 << 18   // of a type or constant, which doubles with each line that uses a variable twice
)

func requireShort(e expr) {
	if len(e.text()) <= maxStatement {
		return
	}
	if _, value, _ := e.upTo(maxStatement).assignment(); !isInstruction(value) {
		refuse(e.errorf("a builder statement may be %d KiB long at most", maxStatement>>10).WithHint("write a large constant as IR, in a global"))
	}
}

// requireModest refuses a type or constant from a call that could not be written out and read again.
func requireModest(t term, at expr) {
	left := maxParts
	visit := func(depth int) {
		left--
		if left < 0 || depth > asm.MaxNesting {
			refuse(at.errorf("a type or constant may be nested %d deep and have %d parts at most", asm.MaxNesting, maxParts))
		}
	}
	var walkType func(t *ir.Type, depth int)
	walkType = func(t *ir.Type, depth int) {
		visit(depth)
		if t.Elem != nil {
			walkType(t.Elem, depth+1)
		}
		for _, field := range t.Fields {
			if !t.Named {
				walkType(field, depth+1)
			}
		}
	}
	var walk func(v ir.Value, depth int)
	walk = func(v ir.Value, depth int) {
		if k, ok := v.(*ir.Const); ok {
			walkType(k.Typ, depth)
			for _, part := range k.Parts() {
				walk(part, depth+1)
			}
		}
	}
	switch {
	case t.kind == termType && at.isCall():
		walkType(t.typ, 0)
	case t.kind == termValue && at.isCall():
		walk(t.value, 0)
	}
}
