package quick

import (
	"github.com/tetratelabs/wazero/experimental"

	"irlab/internal/engine"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem/library"
)

func isLibrary(s *lower.Symbol, trait library.Traits) bool {
	return !s.Defined && library.Named(s.Name).Has(trait)
}

func isSetjmp(s *lower.Symbol) bool { return isLibrary(s, library.ReturnsTwice) }

func isLongjmp(s *lower.Symbol) bool { return isLibrary(s, library.JumpsBack) }

// A jump is what setjmp saves: a copy of the machine stack, which holds the stack pointer too.
type jump struct {
	stack   experimental.Snapshot
	scratch uint64
	sp      uint32
	entry   int
}

// setjmp emits a loop. Restoring a copy of the stack uses it up, so longjmp makes the
// call come round again, to take another before it returns.
func (t *translator) setjmp(op *lower.Op) {
	again := t.open(opLoop)
	t.covered = 0
	t.host(op.Args[:1], []lower.Part{{Type: ir.I32}, {Type: ir.I32}}, t.m.setjmp)
	t.branch(opBrIf, again)
	t.popResults(op.Call)
	t.close()
	t.beginBlock()
}

func (m *machine) setjmp(scratch uint64) {
	buffer := le.Uint64(m.Read(scratch, 8))
	m.jumps[buffer] = jump{experimental.GetSnapshotter(m.hostCtx).Snapshot(), scratch, m.sp, m.entry}
	m.putWords(buffer, buffer) // so that a copy of the jmp_buf works too
	m.putWords(scratch, m.jumpValue, 0)
	m.jumpValue = 0
}

func (m *machine) longjmp(scratch uint64) {
	args := m.Read(scratch, 16)
	j, ok := m.jumps[le.Uint64(m.Read(le.Uint64(args), 8))]
	switch {
	case !ok || j.sp < m.sp:
		panic(engine.Faultf(engine.DanglingStack, "longjmp is given a jmp_buf that no function still running has set"))
	case j.entry != m.entry:
		panic(engine.Faultf(engine.Unsupported, "longjmp out of a function that the C library has called is not supported"))
	}
	m.jumpValue = max(uint64(le.Uint32(args[8:])), 1)
	m.putWords(j.scratch, 0, 1)
	j.stack.Restore(nil)
}
