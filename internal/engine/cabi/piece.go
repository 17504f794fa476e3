// Package cabi is what the back ends that answer to a C compiler share: how a lowered signature is
// said in C so that x86-64 System V passes it as LLVM would, which symbols are needed and what they
// are called, C declarations of IR types, and the header of a module.
package cabi

import (
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// A Piece is one C argument, or one member of a C result. LLVM gives each scalar of an aggregate a
// register of its own, where C would pack them, so a struct is never passed as a struct.
type Piece struct {
	Kind  Kind
	Type  *ir.Type // of the scalar or of one lane; for a Copy, of what is pointed to
	First int      // its first scalar, among those of all the parameters or of the result
	Count int      // how many scalars it holds
	// Size is that of the register for Lanes, 8 or 16, and that of the object for a Copy.
	Size, Align uint64
	SignExt     bool
	Param       int // the IR parameter that it is part of
}

// Kind tells the kinds of [Piece] apart.
type Kind uint8

// The kinds of piece.
const (
	Scalar Kind = iota
	Lanes       // of a vector, side by side in one SSE register
	Copy        // a byval argument, which is on the stack however small it is
)

// Params returns the C arguments of a function or a call, and how many come before the "...".
func Params(sig *lower.Signature) (pieces []Piece, fixed int) {
	var s splitter
	for i, param := range sig.Params {
		s.model = Piece{SignExt: param.SignExt, Param: i}
		if param.ByVal != nil {
			s.add(Piece{Kind: Copy, Type: param.ByVal, Count: 1, Size: param.Size, Align: max(param.Align, 8)})
		} else if len(param.Parts) > 0 {
			s.split(param.Type)
		}
		if i < sig.Fixed {
			fixed = len(s.pieces)
		}
	}
	return s.pieces, fixed
}

// Results returns the members of a C result. Several make a struct in which each starts a new
// eight bytes, unless [IsComplex].
func Results(sig *lower.Signature) []Piece {
	s := splitter{model: Piece{SignExt: sig.ResultSignExt}}
	if len(sig.Results) > 0 {
		s.split(sig.Result)
	}
	return s.pieces
}

// IsComplex reports whether a result is C's complex long double, which comes back in x87 registers.
func IsComplex(results []Piece) bool {
	return len(results) == 2 && results[0].Type == ir.X86FP80 && results[1].Type == ir.X86FP80
}

// ReturnsAddress reports whether the function must hand back its first argument, as C's callers
// expect of one that returns a struct in memory.
func ReturnsAddress(sig *lower.Signature) bool {
	return len(sig.Results) == 0 && len(sig.Params) > 0 && sig.Params[0].SRet != nil && sig.Params[0].Type.IsPtr()
}

type splitter struct {
	model   Piece
	pieces  []Piece
	scalars int
}

func (s *splitter) add(p Piece) {
	p.First = s.scalars
	p.SignExt = s.model.SignExt
	p.Param = s.model.Param
	s.pieces, s.scalars = append(s.pieces, p), s.scalars+p.Count
}

func (s *splitter) split(t *ir.Type) {
	switch {
	case t.IsVector() && t.Len > 1 && IsMachineWidth(lower.Bits(t.Elem)) && lower.Bits(t.Elem) <= 64:
		each := lower.Bytes(t.Elem)
		for left := t.Len; left > 0; left -= min(left, 16/each) {
			s.add(Piece{Kind: Lanes, Type: scalar(t.Elem), Count: int(min(left, 16/each)), Size: min(ir.AlignUp(t.Len*each, 8), 16)})
		}
	case t.IsVector() || t.IsAggregate():
		for i := range t.Count() {
			before := s.scalars
			s.split(t.Member(i))
			if s.scalars == before && t.Kind != ir.StructKind {
				break // the other elements are as empty
			}
		}
	default:
		s.add(Piece{Type: scalar(t), Count: 1})
	}
}

func scalar(t *ir.Type) *ir.Type {
	if t.IsPtr() {
		return ir.Ptr
	}
	return t
}

// IsMachineWidth reports whether C has an integer of so many bits.
func IsMachineWidth(bits int) bool { return bits == Container(bits) && bits <= 128 }

// Container returns the width of the C integer that holds so many bits, or of the words that do.
func Container(bits int) int {
	for size := 8; size <= 128; size *= 2 {
		if bits <= size {
			return size
		}
	}
	return (bits + 63) / 64 * 64
}
