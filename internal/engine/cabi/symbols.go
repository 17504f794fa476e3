package cabi

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// MaxIntBits is the width of the widest integer that C code is made for.
const MaxIntBits = 1 << 16

// LinkName returns what the linker calls a symbol.
func LinkName(s *lower.Symbol) string { return strings.TrimPrefix(s.Name, "\x01") }

// Has reports whether the symbol is written with a keyword such as weak or thread_local.
func Has(s *lower.Symbol, keyword string) bool {
	return s.IR != nil && s.IR.Link().Keywords.Has(keyword)
}

// IsExported reports whether other programs may name a definition.
func IsExported(g ir.GlobalValue) bool {
	return g != nil && !g.IsDeclaration() && !g.Link().IsLocal() && !g.Sym().IsNumbered() &&
		!g.Link().Keywords.Has("available_externally") && !strings.HasPrefix(g.Name(), "llvm.")
}

// IsMergeable reports whether other objects may define the symbol too.
func IsMergeable(g ir.GlobalValue) bool {
	return g.Link().IsInterposable() || g.Link().Keywords.Has("linkonce_odr") || g.Link().Keywords.Has("weak_odr")
}

// IsImported reports whether a symbol's address must come from another object.
func IsImported(s *lower.Symbol) bool {
	return !s.Defined || !s.IsFunc && Has(s, "available_externally")
}

// Aliases yields each exported alias, with the definition that it is another name of.
func Aliases(p *lower.Program) iter.Seq2[*ir.Global, *lower.Symbol] {
	return func(yield func(*ir.Global, *lower.Symbol) bool) {
		for g := range p.Module.Globals() {
			if s := p.Symbol(g); g.Kind == ir.Alias && IsExported(g) && s != nil && s.Defined && !yield(g, s) {
				return
			}
		}
	}
}

// Exports returns the symbols that other programs may name, by an alias too.
func Exports(p *lower.Program) (list []*lower.Symbol) {
	for _, s := range p.Symbols {
		if IsExported(s.IR) {
			list = append(list, s)
		}
	}
	for _, s := range Aliases(p) {
		list = append(list, s)
	}
	return list
}

// Ops yields every operation of a function, the moves of its edges too.
func Ops(f *lower.Func) iter.Seq2[*lower.Block, *lower.Op] {
	return func(yield func(*lower.Block, *lower.Op) bool) {
		for _, b := range f.Blocks {
			for i := range b.Ops {
				if !yield(b, &b.Ops[i]) {
					return
				}
			}
			for _, e := range b.Edges {
				for i := range e.Moves {
					if !yield(b, &e.Moves[i]) {
						return
					}
				}
			}
		}
	}
}

// Reach returns the roots, the constructors and destructors, and all that they refer to, in the module's order.
func Reach(p *lower.Program, roots []*lower.Symbol) []*lower.Symbol {
	var list []*lower.Symbol
	seen := map[*lower.Symbol]bool{nil: true}
	add := func(s *lower.Symbol) {
		if !seen[s] {
			seen[s], list = true, append(list, s)
		}
	}
	for _, s := range slices.Concat(roots, p.Constructors(), p.Destructors()) {
		add(s)
	}
	for i := 0; i < len(list); i++ {
		switch s := list[i]; {
		case IsImported(s):
		case s.IsFunc:
			for _, op := range Ops(p.Func(s)) {
				for _, v := range op.Args {
					add(v.Symbol)
				}
				if op.Call != nil {
					add(op.Call.Callee.Symbol)
				}
			}
		default:
			for _, r := range p.Data(s).Relocs {
				add(r.Symbol)
			}
		}
	}
	slices.SortFunc(list, func(a, b *lower.Symbol) int { return cmp.Compare(a.Index, b.Index) })
	return list
}

// Obstacle returns why no C code can be made of an operation, or nil.
func Obstacle(op *lower.Op) *lower.Failure {
	if op.Code == lower.Fail {
		return op.Fail
	}
	if s := Callee(op); s != nil && !s.Defined && (s.Name == "__cxa_throw" || s.Name == "__cxa_rethrow") {
		return &lower.Failure{Message: "throwing an exception is not supported"}
	}
	widest, bfloat := 0, op.Type == ir.BFloat
	if op.Type != nil {
		widest = op.Type.Bits
	}
	for _, v := range op.Args {
		widest = max(widest, v.Type.Bits)
		bfloat = bfloat || v.Type == ir.BFloat
	}
	switch code := op.Code; {
	case widest > MaxIntBits:
		return &lower.Failure{Message: "integers of more than " + strconv.Itoa(MaxIntBits) + " bits are not supported in machine code"}
	case widest > 128 && code >= lower.FPToUI && code <= lower.SIToFP:
		return &lower.Failure{Message: "converting between a float and an integer of more than 128 bits is not supported in machine code"}
	case bfloat && (code == lower.FCmp || code >= lower.FAdd && code <= lower.FMA || code >= lower.FConvert && code <= lower.SIToFP):
		return &lower.Failure{Message: "arithmetic on bfloat is not supported in machine code"}
	}
	return nil
}

// Callee returns the function that op calls directly, or nil.
func Callee(op *lower.Op) *lower.Symbol {
	if op.Call == nil {
		return nil
	}
	if c := op.Call.Callee; c.Kind == lower.Address && c.Bits == 0 && c.Symbol.IsFunc {
		return c.Symbol
	}
	return nil
}

// Check returns the first reason why some of the symbols cannot be written out for other programs.
func Check(p *lower.Program, symbols []*lower.Symbol) error {
	if pad := engine.Handler(symbols); pad != nil {
		return Error(&lower.Failure{Message: "generated code cannot catch exceptions"}, p.Symbol(pad.Func()), pad)
	}
	for _, s := range symbols {
		if IsImported(s) {
			continue
		}
		if !s.IsFunc {
			if failure := p.Data(s).Fail; failure != nil {
				return Error(failure, s, nil)
			}
			continue
		}
		for _, op := range Ops(p.Func(s)) {
			if failure := Obstacle(op); failure != nil {
				return Error(failure, s, op.Instr)
			}
		}
	}
	return nil
}

// Error places a failure in a symbol, and at an instruction unless that is nil.
func Error(failure *lower.Failure, s *lower.Symbol, in *ir.Instr) error {
	pos := s.IR.Sym().Origin
	if in != nil && in.Origin.IsValid() {
		pos = in.Origin
	}
	return &diag.Error{Pos: pos, Message: "in " + ir.Ref(s.IR) + ": " + failure.Message, Hint: failure.Hint}
}

// IsAtomic reports whether op is a load or a store that is part of an atomic instruction. The
// lowering spells atomicrmw and cmpxchg as a load, arithmetic and a store, which [IsUpdate] tells.
func IsAtomic(op *lower.Op) bool {
	if op.Code != lower.Load && op.Code != lower.Store || op.Instr == nil || op.Instr.Ordering == 0 {
		return false
	}
	t := op.Instr.Type()
	if op.Instr.Op == ir.OpStore || op.Instr.Op == ir.OpCmpXchg {
		t = op.Args[len(op.Args)-1].Type
		if op.Code == lower.Load {
			t = op.Type
		}
	}
	return !t.IsVector() && IsMachineWidth(lower.Bits(t)) && lower.Bits(t) <= 64
}

// IsUpdate reports whether an atomic access is one half of an atomicrmw or a cmpxchg.
func IsUpdate(op *lower.Op) bool { return op.Instr.Op == ir.OpAtomicRMW || op.Instr.Op == ir.OpCmpXchg }

// FenceBefore reports whether a fence, which the lowering drops, stands between operation i of a block and the one before.
func FenceBefore(b *lower.Block, i int) bool {
	var last *ir.Instr
	if i > 0 {
		last = b.Ops[i-1].Instr
	}
	in := b.Ops[i].Instr
	for in != nil && in != last {
		in = in.Prev()
		if in != nil && in.Op == ir.OpFence {
			return true
		}
	}
	return false
}
