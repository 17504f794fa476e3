package lower

import (
	"fmt"
	"strings"

	"irlab/internal/ir"
)

// String lists the function, for tests and for debugging back ends.
func (f *Func) String() string {
	var b strings.Builder
	for _, local := range f.Locals {
		fmt.Fprintf(&b, "local r%d: %d bytes\n", local.Reg, local.Size)
	}
	for _, block := range f.Blocks {
		fmt.Fprintf(&b, "b%d:\n", block.Index)
		for _, op := range block.Ops {
			fmt.Fprintf(&b, "  %s\n", &op)
		}
		for _, e := range block.Edges {
			fmt.Fprintf(&b, "  -> b%d", e.To.Index)
			for _, move := range e.Moves {
				fmt.Fprintf(&b, "; %s", &move)
			}
			b.WriteByte('\n')
		}
	}
	return b.String()
}

func (op *Op) String() string {
	var words []string
	if op.Dst != NoReg {
		words = append(words, fmt.Sprintf("r%d =", op.Dst))
	}
	words = append(words, op.Code.String())
	switch op.Code {
	case ICmp, FCmp:
		words = append(words, op.Pred.String())
	case Call:
		words = append(words, fmt.Sprint(op.Call.Results), op.Call.Callee.String())
	case Apply:
		words = append(words, fmt.Sprint(op.meaning.Results), op.meaning.Name)
	case Fail:
		words = append(words, op.Fail.Message)
	}
	for _, v := range op.Args {
		words = append(words, v.String())
	}
	if op.N != 0 {
		words = append(words, fmt.Sprintf("#%d", op.N))
	}
	return strings.Join(words, " ")
}

func (v Value) String() string {
	switch v.Kind {
	case InReg:
		return fmt.Sprintf("r%d", v.Reg)
	case Address:
		return fmt.Sprintf("@%s+%d", ir.AppendName(nil, v.Symbol.Name), int64(v.Bits))
	case Undef:
		return "undef"
	case Poison:
		return "poison"
	}
	return v.BitVec().String()
}
