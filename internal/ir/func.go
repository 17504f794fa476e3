package ir

import (
	"iter"
	"strings"

	"irlab/internal/base/diag"
)

// A Func is a function: a definition if it has blocks, else a declaration.
type Func struct {
	Symbol
	Header

	params      []*Param
	first, last *Block
	// Misnumbered lists the values that were read with a number out of sequence, for the verifier.
	Misnumbered []Misnumber

	version, cfgVersion uint64
	blocks              []*Block         // nil when stale
	numbered            []Local          // nil when stale
	names               map[string]Local // nil until first needed
	suffixes            map[string]int   // for each stem, a suffix below which every name is taken
}

// A Header is what a function's first line says, apart from names.
type Header struct {
	Linkage
	Sig         *Type
	Attrs       CallAttrs
	GC          string
	Prefix      Value
	Prologue    Value
	Personality Value
}

// A Misnumber is an unnamed value that was written with a number too low for its place.
type Misnumber struct {
	Value             Local
	Written, Expected int
	Pos               diag.Pos
}

// NewFunc returns a declaration that is in no module, with a parameter for each in sig. The names
// are those of the first parameters. A nil sig is left for SetSignature.
func NewFunc(name string, sig *Type, paramNames ...string) *Func {
	f := &Func{Symbol: Symbol{name: name}}
	if sig != nil {
		f.SetSignature(sig, paramNames...)
	}
	return f
}

// SetSignature gives a function that is still being made its type and parameters.
func (f *Func) SetSignature(sig *Type, paramNames ...string) {
	f.Sig, f.params = sig, make([]*Param, len(sig.Fields))
	for i, t := range sig.Fields {
		f.params[i] = &Param{typ: t, index: i, fn: f}
		if i < len(paramNames) {
			f.params[i].name = paramNames[i]
		}
	}
	f.dropCaches()
}

// AppendParam adds a parameter to a function that is still being made, and whose Sig is set apart.
func (f *Func) AppendParam(p *Param) {
	p.index, p.fn = len(f.params), f
	f.params = append(f.params, p)
}

// Type returns the type of the function's address.
func (f *Func) Type() *Type { return PtrIn(f.AddrSpace) }

// Link returns the function's linkage.
func (f *Func) Link() *Linkage { return &f.Linkage }

// Result returns the type that the function returns.
func (f *Func) Result() *Type { return f.Sig.Elem }

// Params returns the parameters.
func (f *Func) Params() []*Param { return f.params }

// IsDeclaration reports whether f has no body.
func (f *Func) IsDeclaration() bool { return f.first == nil }

// IsIntrinsic reports whether f, which may be nil, is one of LLVM's own functions.
func (f *Func) IsIntrinsic() bool { return f != nil && strings.HasPrefix(f.Name(), "llvm.") }

// Entry returns the first block, or nil.
func (f *Func) Entry() *Block { return f.first }

// LastBlock returns the last block, or nil.
func (f *Func) LastBlock() *Block { return f.last }

// Blocks returns the blocks in text order. The slice must not be changed, and later edits leave it as it is.
func (f *Func) Blocks() []*Block {
	if f.blocks == nil {
		for b := f.first; b != nil; b = b.next {
			b.index = len(f.blocks)
			f.blocks = append(f.blocks, b)
		}
	}
	return f.blocks
}

// Instrs yields every instruction in text order, on the terms of [Block.Instrs].
func (f *Func) Instrs() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) {
		for _, b := range f.Blocks() {
			for in := range b.Instrs() {
				if !yield(in) {
					return
				}
			}
		}
	}
}

// Version changes whenever the function does, also by undo, so that analyses can be cached.
func (f *Func) Version() uint64 { return f.version }

// CFGVersion changes whenever a block or an edge may have.
func (f *Func) CFGVersion() uint64 { return f.cfgVersion }

func (f *Func) touch(cfg bool) {
	f.version++
	f.numbered = nil
	if cfg {
		f.cfgVersion++
	}
}

func (f *Func) dropCaches() {
	f.touch(true)
	f.blocks = nil
	f.names = nil
	f.suffixes = nil
}

// Append adds a block to a function that is still being made.
func (f *Func) Append(b *Block) { f.insert(b, nil) }

func (f *Func) insert(b, before *Block) {
	b.fn = f
	b.next = before
	b.prev = f.last
	if before != nil {
		b.prev, before.prev = before.prev, b
	} else {
		f.last = b
	}
	if b.prev != nil {
		b.prev.next = b
	} else {
		f.first = b
	}
	if f.names != nil {
		f.enter(b)
		for in := range b.Instrs() {
			f.enter(in)
		}
	}
	f.blocks = nil
	f.touch(true)
}

func (f *Func) remove(b *Block) {
	f.leave(b)
	for in := range b.Instrs() {
		f.leave(in)
	}
	if b.prev != nil {
		b.prev.next = b.next
	} else {
		f.first = b.next
	}
	if b.next != nil {
		b.next.prev = b.prev
	} else {
		f.last = b.prev
	}
	b.fn = nil
	b.prev = nil
	b.next = nil
	f.blocks = nil
	f.touch(true)
}

// swapDefinition exchanges everything but the name between f and other.
func (f *Func) swapDefinition(other *Func) {
	f.Header, other.Header = other.Header, f.Header
	f.Origin, other.Origin = other.Origin, f.Origin
	f.params, other.params = other.params, f.params
	f.first, other.first = other.first, f.first
	f.last, other.last = other.last, f.last
	f.Misnumbered, other.Misnumbered = other.Misnumbered, f.Misnumbered
	for _, each := range []*Func{f, other} {
		for _, p := range each.params {
			p.fn = each
		}
		for b := each.first; b != nil; b = b.next {
			b.fn = each
		}
		each.dropCaches()
	}
}
