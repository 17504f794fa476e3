package quick

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
)

// Locating a trap costs nothing while the program runs. When a module has DWARF, wazero's errors
// give the code offset of each of the innermost 30 calls, and the sites say what lies there.

// A site says that the code from an offset up to the next site belongs to an operation.
type site struct {
	offset   int
	fn       *lower.Func // nil for code that is not the program's
	op       *lower.Op
	overflow bool // a trap here means that the stack is full
}

// debugSections appends the least DWARF that puts all code in one file.
func (e *encoder) debugSections() {
	const (
		compileUnit, stmtList, lowPC, highPC = 0x11, 0x10, 0x11, 0x12
		formAddr, formSecOffset              = 0x01, 0x17
		version, addressSize                 = 4, 4
		copyRow, setAddress, endSequence     = 1, 2, 1
	)
	sized := func(b ...byte) []byte { return append(le.AppendUint32(nil, uint32(len(b))), b...) }
	first, last := le.AppendUint32(nil, 1), le.AppendUint32(nil, 1<<31-1)
	e.customSection(".debug_abbrev", []byte{1, compileUnit, 0, stmtList, formSecOffset, lowPC, formAddr, highPC, formAddr, 0, 0, 0})
	e.customSection(".debug_info", sized(slices.Concat([]byte{version, 0, 0, 0, 0, 0, addressSize, 1, 0, 0, 0, 0}, first, last)...))
	// The header: instruction sizes, line base and range, one standard opcode, no folders, one file.
	header := sized(slices.Concat([]byte{1, 1, 1, 0, 1, 2, 0, 0}, []byte(hostModule), []byte{0, 0, 0, 0, 0})...)
	at := []byte{0, 1 + addressSize, setAddress}
	e.customSection(".debug_line", sized(slices.Concat([]byte{version, 0}, header, at, first, []byte{copyRow}, at, last, []byte{0, 1, endSequence})...))
}

// trace returns the sites of the calls that an error of wazero's lists, innermost first.
func (m *machine) trace(err error) (sites []site) {
	for _, match := range regexp.MustCompile(`\n\t\t0x([0-9a-f]+): `+hostModule).FindAllStringSubmatch(err.Error(), -1) {
		offset, _ := strconv.ParseInt(match[1], 16, 0)
		i := sort.Search(len(m.sites), func(i int) bool { return m.sites[i].offset > int(offset) })
		if i > 0 && m.sites[i-1].fn != nil {
			sites = append(sites, m.sites[i-1])
		}
	}
	return sites
}

const askChecked = "the checked engine can tell more: `engine checked`, or `irlab run --engine checked`"

func hinted(f *engine.Fault) *engine.Fault {
	f.Hint = askChecked
	return f
}

func errOutside() *engine.Fault {
	return hinted(engine.Faultf(engine.Crashed, "an access through a pointer that is null or outside the program's memory"))
}

func errInvalidFree() *engine.Fault {
	return hinted(engine.Faultf(engine.InvalidFree, "the pointer is not to the start of a heap block, or the block was freed already"))
}

func errSpoiltHeap() *engine.Fault {
	return hinted(engine.Faultf(engine.Crashed, "a free heap block has been overwritten"))
}

func errTooLarge(f *lower.Func, why string) *engine.Fault {
	fault := engine.Faultf(engine.Unsupported, "@%s %s for the quick engine", ir.AppendName(nil, f.Symbol.Name), why)
	fault.Hint = "the checked engine can run it"
	return fault
}

func errStackOverflow() *engine.Fault {
	return engine.Faultf(engine.StackOverflow, "the calls in progress have filled the stack")
}

func errZeroDivisor() *engine.Fault { return engine.Faultf(engine.ZeroDivisor, "the divisor is zero") }

func errDivideOverflow() *engine.Fault {
	return engine.Faultf(engine.DivideOverflow, "the least signed value is divided by -1")
}

// explain turns what stopped the program into a located fault. Any other error is a bug of ours.
func (m *machine) explain(err error) error {
	sites := m.trace(err)
	f, ok := errors.AsType[*engine.Fault](err)
	if inLibrary, is := errors.AsType[*libc.Fault](err); is {
		f = &engine.Fault{Kind: engine.FaultKind(inLibrary.Kind), Message: inLibrary.Message}
	} else if !ok {
		summary, _, _ := strings.Cut(err.Error(), "\n")
		f = m.trapped(summary, sites)
		if f == nil {
			return fmt.Errorf("internal error in the quick engine: %s", summary)
		}
	}
	for _, s := range sites {
		if s.fn.IR != nil && m.programOf(s.fn.Symbol) == m.prog {
			f.Stack = append(f.Stack, engine.Frame{Func: s.fn.IR, Instr: s.op.Instr})
		}
	}
	if strings.Contains(err.Error(), "omitted frames") {
		return f.Note(nil, "only the innermost calls are known")
	}
	return f
}

// trapped explains a trap of WebAssembly itself, or returns nil.
func (m *machine) trapped(summary string, sites []site) *engine.Fault {
	reason, isTrap := strings.CutPrefix(summary, "wasm error: ")
	if strings.HasPrefix(summary, "stack overflow") || isTrap && len(sites) > 0 && sites[0].overflow {
		return errStackOverflow()
	}
	if !isTrap || len(sites) == 0 {
		return nil
	}
	switch op := sites[0].op; {
	case reason == "integer divide by zero":
		return errZeroDivisor()
	case reason == "integer overflow":
		return errDivideOverflow()
	case reason == "out of bounds memory access":
		return m.badAccess(op)
	case op.Code == lower.Fail:
		return engine.FaultOf(op.Fail)
	case op.Code == lower.Trap:
		return engine.Faultf(engine.Trapped, "the program called llvm.trap")
	case op.Code == lower.Unreachable:
		return engine.Faultf(engine.Unreachable, "control reached an unreachable instruction")
	}
	return hinted(engine.Faultf(engine.BadCall, "a call through a pointer that is not to a function"))
}

func (m *machine) badAccess(op *lower.Op) *engine.Fault {
	for _, v := range op.Args {
		if v.Kind == lower.Address && v.Type == ir.Ptr {
			if f := m.brokenVariable(v.Symbol); f != nil {
				return f
			}
		}
	}
	return errOutside()
}
