package checked

import (
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
)

// This file lets the C library look for the undefined behaviour that only it knows of.

var (
	_ libc.Checker = (*host)(nil)
	_ libc.Rounder = (*host)(nil)
)

func (h *host) Undefined(f *libc.Fault, cure string) {
	(*Machine)(h).stopOrWarn(&engine.Fault{Kind: engine.FaultKind(f.Kind), Message: f.Message, Hint: cure})
}

func (h *host) IsAlive(p, n uint64) bool {
	o := (*Machine)(h).find(p)
	return o != nil && !o.isDead() && !o.isExpired() && p >= o.base && p-o.base+n <= o.size
}

func (h *host) Uninitialised(p, n uint64) []byte {
	return (*Machine)(h).access(p, n, "read", false).shadow
}

func (h *host) SpoilResult(bits, p uint64) {
	m := (*Machine)(h)
	s := m.access(p, 1, "read", false)
	m.spoiled = reg{u: bits, cause: m.causeAt(s.object, s.offset)}
}

func (h *host) HasStrictFloat() bool {
	return slices.ContainsFunc(h.program.Lowered.Symbols, func(s *lower.Symbol) bool {
		return strings.HasPrefix(s.Name, "llvm.experimental.constrained.")
	})
}
