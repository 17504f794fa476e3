package engine

import (
	"fmt"
	"path/filepath"
	"strings"

	"irlab/internal/engine/libc"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// A FaultKind names what stopped a run, in words fit for a heading.
type FaultKind string

// Undefined behaviour.
const (
	OutOfBounds      FaultKind = "out of bounds"
	NullPointer      FaultKind = "null pointer"
	InvalidPointer   FaultKind = "invalid pointer"
	UseAfterFree     FaultKind = "use after free"
	DoubleFree       FaultKind = "double free"
	InvalidFree      FaultKind = "invalid free"
	DanglingStack    FaultKind = "dangling stack pointer"
	StoreToConstant  FaultKind = "store to a constant"
	OverlappingCopy  FaultKind = "overlapping copy"
	Misaligned       FaultKind = "misaligned access"
	FixedOverflow    FaultKind = "fixed-point overflow"
	ZeroDivisor      FaultKind = "division by zero"
	DivideOverflow   FaultKind = "division overflow"
	PoisonUsed       FaultKind = "use of poison"
	Uninitialised    FaultKind = "use of an uninitialised value"
	Unreachable      FaultKind = "unreachable"
	FalseAssumption  FaultKind = "false assumption"
	BadCall          FaultKind = "invalid call"
	BadLibraryCall             = FaultKind(libc.BadCall)
	MissingArgument            = FaultKind(libc.MissingArgument)
	MistypedArgument           = FaultKind(libc.MistypedArgument)
	Crashed          FaultKind = "crash" // machine code that trapped, for a reason that its engine cannot tell
)

// Other reasons to stop.
const (
	Trapped       FaultKind = "trap"
	Aborted                 = FaultKind(libc.Aborted)
	Thrown        FaultKind = "exception" // that leaves the function that was run
	StackOverflow FaultKind = "stack overflow"
	StepLimit     FaultKind = "step limit"
	MemoryLimit   FaultKind = "memory limit"
	OutputLimit             = FaultKind(libc.OutputLimit)
	OutputFailed            = FaultKind(libc.OutputFailed)
	Interrupted   FaultKind = "interrupted"
	Refused                 = FaultKind(libc.Refused)
	Unsupported             = FaultKind(libc.Unsupported)
	UnknownSymbol FaultKind = "unknown symbol"
	InvalidIR     FaultKind = "invalid IR"
)

// IsUndefined reports whether the program did what LLVM gives no meaning to.
func (k FaultKind) IsUndefined() bool {
	switch k {
	case Trapped, Aborted, Thrown, StackOverflow, StepLimit, MemoryLimit, OutputLimit, OutputFailed, Interrupted, Refused, Unsupported, UnknownSymbol, InvalidIR:
		return false
	}
	return true
}

// A Fault is why a run stopped, and where. It refers to the module's instructions, so take its
// text before the module is edited.
type Fault struct {
	Kind    FaultKind
	Message string
	Stack   []Frame // innermost first; empty if no code was running
	Notes   []Note
	Hint    string
	Object  uint64 // the address of the freed block, for a use after free or a double free; 0 if not known
	// Source, if not nil, gives the text of a line of the program's source, or "".
	Source func(ir.SourceLine) string
}

// A Frame is a call in progress.
type Frame struct {
	Func  *ir.Func
	Instr *ir.Instr // the one being executed, or nil if that is not known
}

// A Note is part of a fault's story, such as where a block was freed.
type Note struct {
	Text  string
	Instr *ir.Instr // may be nil
}

// Faultf returns a fault with no place yet.
func Faultf(kind FaultKind, format string, args ...any) *Fault {
	return &Fault{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// FaultOf returns the fault, with no place yet, of reaching what could not be lowered.
func FaultOf(f *lower.Failure) *Fault {
	if f.Invalid {
		return &Fault{Kind: InvalidIR, Message: f.Message, Hint: f.Hint}
	}
	return &Fault{Kind: Unsupported, Message: f.Message, Hint: f.Hint}
}

// OutOfSteps returns the fault, with no place yet, of a run that has used up its steps.
func OutOfSteps(limit uint64) *Fault {
	return &Fault{Kind: StepLimit, Message: fmt.Sprintf("the run has not ended after %d instructions", limit), Hint: "--max-steps sets the limit"}
}

// Note adds a note, and returns f.
func (f *Fault) Note(in *ir.Instr, format string, args ...any) *Fault {
	f.Notes = append(f.Notes, Note{fmt.Sprintf(format, args...), in})
	return f
}

// Instr returns the instruction at fault, or nil.
func (f *Fault) Instr() *ir.Instr {
	if len(f.Stack) == 0 {
		return nil
	}
	return f.Stack[0].Instr
}

// Heading returns the first line of the report.
func (f *Fault) Heading() string {
	if f.Kind.IsUndefined() && f.Kind != Crashed {
		return fmt.Sprintf("undefined behaviour: %s: %s", f.Kind, f.Message)
	}
	return fmt.Sprintf("%s: %s", f.Kind, f.Message)
}

// Error returns the whole report.
func (f *Fault) Error() string {
	var b strings.Builder
	b.WriteString(f.Heading())
	f.writeInstr(&b, f.Instr())
	for _, note := range f.Notes {
		b.WriteString("\n  " + note.Text)
		f.writeInstr(&b, note.Instr)
	}
	if len(f.Stack) > 0 {
		b.WriteString("\n  call stack:")
		for _, line := range StackLines(f.Stack) {
			b.WriteString("\n    " + line)
		}
	}
	if f.Hint != "" {
		b.WriteString("\n  hint: " + f.Hint)
	}
	return b.String()
}

func (f *Fault) writeInstr(b *strings.Builder, in *ir.Instr) {
	if in == nil || in.Func() == nil {
		return
	}
	b.WriteString("\n    " + asm.Brief(in))
	b.WriteString("\n    in " + Frame{in.Func(), in}.String())
	if line := in.Loc.SourceLine(); line.Line > 0 && f.Source != nil {
		if text := strings.TrimSpace(f.Source(line)); text != "" {
			fmt.Fprintf(b, "\n    %d | %s", line.Line, text)
		}
	}
}

// Place says where an instruction came from: its line in the source program if it has one, then
// the file or command that made it. It is "" if neither is known.
func Place(in *ir.Instr) string {
	if in == nil || in.Func() == nil {
		return ""
	}
	origin := ""
	if in.Origin.IsValid() {
		origin = fmt.Sprintf("%s:%d", in.Origin.Source.Name, in.Origin.Line())
	}
	line := in.Loc.SourceLine()
	if line.Line == 0 {
		return origin
	}
	source := fmt.Sprintf("%s:%d", filepath.Base(line.File), line.Line)
	if line.Column > 0 {
		source += fmt.Sprint(":", line.Column)
	}
	if origin == "" || source == filepath.Base(origin) || strings.HasSuffix(in.Origin.Source.Name, " (IR)") {
		return source // IR that irlab had compiled from the source is in no file
	}
	return source + " (" + origin + ")"
}

// String returns the function and the place, as in "@main at list.c:12:5 (list.ll:80)".
func (f Frame) String() string {
	text := ir.Ref(f.Func)
	if place := Place(f.Instr); place != "" {
		text += " at " + place
	}
	if f.Instr != nil {
		for at, n := f.Instr.Loc.Child("inlinedAt"), 0; at != nil && n < 8; at, n = at.Child("inlinedAt"), n+1 {
			line := at.SourceLine()
			text += fmt.Sprintf(", inlined at %s:%d", filepath.Base(line.File), line.Line)
		}
	}
	return text
}

// StackLines lists a call stack. Repeats of one call are folded, and the middle of a long stack is left out.
func StackLines(stack []Frame) []string {
	const head, tail = 16, 4
	var starts []int
	for i, frame := range stack {
		if i == 0 || frame != stack[i-1] {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(stack))
	var lines []string
	for i := 0; i < len(starts)-1; i++ {
		if resume := len(starts) - 1 - tail; i == head && resume > head {
			lines = append(lines, fmt.Sprintf("... %d more calls ...", starts[resume]-starts[i]))
			i = resume
		}
		line := fmt.Sprintf("#%d %s", starts[i], stack[starts[i]])
		if n := starts[i+1] - starts[i]; n > 1 {
			line += fmt.Sprintf(", %d times", n)
		}
		lines = append(lines, line)
	}
	return lines
}
