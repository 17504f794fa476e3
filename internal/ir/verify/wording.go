package verify

import (
	"fmt"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

// phrase is like fmt.Sprintf, but writes a value as an operand, and keeps types and constants short.
func phrase(format string, args ...any) string {
	worded := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case ir.Value:
			worded[i] = clip(asm.Operand(arg))
		case *ir.Type:
			worded[i] = clip(arg.String())
		case *ir.Node:
			worded[i] = nodeName(arg)
		default:
			worded[i] = arg
		}
	}
	return fmt.Sprintf(format, worded...)
}

func nodeName(n *ir.Node) string {
	if n.ID == ir.Inline {
		return clip(asm.Node(n))
	}
	return fmt.Sprintf("!%d", n.ID)
}

// clip shortens IR text, which is ASCII.
func clip(text string) string {
	const longest = 120
	if len(text) > longest {
		return text[:longest] + "..."
	}
	return text
}

func say(pos diag.Pos, format string, args ...any) *diag.Error {
	return &diag.Error{Pos: pos, Message: phrase(format, args...)}
}

func hint(e *reported, format string, args ...any) { e.Hint = phrase(format, args...) }

func note(e *reported, format string, args ...any) {
	e.Notes = append(e.Notes, phrase(format, args...))
}

// locate points an error at an instruction, and at one of its operands if that can be found in the
// line. For an instruction that came from no text, it quotes the instruction.
func locate(e *diag.Error, in *ir.Instr, operand int) *diag.Error {
	e.Pos = in.Origin
	if !e.Pos.IsValid() {
		if f := in.Func(); f != nil {
			note((*reported)(e), "in block %s of %s: %s", in.Block(), f, clip(asm.Brief(in)))
		}
		return e
	}
	if operand < 0 {
		return e
	}
	const reach = 1000
	text := e.Pos.Source.Text[min(e.Pos.Offset, len(e.Pos.Source.Text)):]
	line, _, _ := strings.Cut(text[:min(len(text), reach)], "\n")
	word, earlier := asm.Operand(in.Operand(operand)), 0
	for _, v := range in.Operands()[:min(operand, reach)] {
		if ir.SameValue(v, in.Operand(operand)) {
			earlier++
		}
	}
	for at := 1; at+len(word) <= len(line); at++ {
		end := at + len(word)
		if line[at:end] == word && strings.IndexByte(" (,[", line[at-1]) >= 0 && (end == len(line) || !ir.IsNameByte(line[end]) && !strings.HasPrefix(line[end:], " x ")) {
			earlier--
			if earlier < 0 {
				e.Pos.Offset, e.Length = e.Pos.Offset+at, len(word)
				break
			}
		}
	}
	return e
}

// called names an opcode both as IR and as the builder call: "fadd (CreateFAdd)".
func called(op ir.Opcode) string { return fmt.Sprintf("%s (Create%s)", op, op.Info().Builder) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// conversion names the casts that take one type to another, or returns "".
func conversion(from, to *ir.Type) string {
	if !sameShape(from, to) {
		return ""
	}
	either := func(signed, unsigned ir.Opcode) string { return called(signed) + " or " + called(unsigned) }
	from, to = from.Scalar(), to.Scalar()
	switch {
	case from == to:
	case from.IsInt() && to.IsInt() && from.Bits < to.Bits:
		return either(ir.OpSExt, ir.OpZExt)
	case from.IsInt() && to.IsInt():
		return called(ir.OpTrunc)
	case from.IsFloat() && to.IsFloat() && from.Bits < to.Bits:
		return called(ir.OpFPExt)
	case from.IsFloat() && to.IsFloat() && from.Bits > to.Bits:
		return called(ir.OpFPTrunc)
	case from.IsInt() && to.IsFloat():
		return either(ir.OpSIToFP, ir.OpUIToFP)
	case from.IsFloat() && to.IsInt():
		return either(ir.OpFPToSI, ir.OpFPToUI)
	case from.IsPtr() && to.IsInt():
		return called(ir.OpPtrToInt)
	case from.IsInt() && to.IsPtr():
		return called(ir.OpIntToPtr)
	case from.IsPtr() && to.IsPtr():
		return called(ir.OpAddrSpaceCast)
	}
	return ""
}

// sameShape reports whether two types are both vectors of one length, or neither is a vector.
func sameShape(a, b *ir.Type) bool {
	return a.IsVector() == b.IsVector() && (!a.IsVector() || a.Len == b.Len && a.Scalable == b.Scalable)
}

// pointee returns the type of the variable that v is the address of, or nil.
func pointee(v ir.Value) *ir.Type {
	switch v := v.(type) {
	case *ir.Global:
		return v.ValueType
	case *ir.Instr:
		if v.Op == ir.OpAlloca {
			return v.Elem
		}
	}
	return nil
}

// cure says how to get a value of the wanted type from v, or returns "".
func cure(v ir.Value, want *ir.Type) string {
	have := v.Type()
	switch {
	case pointee(v) != nil && !want.IsPtr():
		return phrase("%s is the address of a variable: get its value with %s first", v, called(ir.OpLoad))
	case want == ir.I1 && have.IsInt():
		return phrase("compare it first: icmp ne %s %s, 0 (CreateICmpNE)", have, v)
	case want == ir.I1 && have.IsFloat():
		return phrase("compare it first: fcmp une %s %s, 0.0 (CreateFCmpUNE)", have, v)
	case want == ir.I1 && have.IsPtr():
		return phrase("compare it first: icmp ne ptr %s, null (CreateICmpNE)", v)
	case conversion(have, want) != "":
		return phrase("convert it to %s with %s", want, conversion(have, want))
	}
	return ""
}
