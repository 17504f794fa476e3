package codegen

import (
	"fmt"

	"irlab/internal/engine/cabi"
	"irlab/internal/engine/lower"
	jit "irlab/internal/engine/native/gccjit"
	"irlab/internal/engine/varargs"
	"irlab/internal/ir"
)

// libgccjit has no va_start. So the body of a variadic function is not variadic: it has a further
// parameter for each argument register that its fixed ones leave free, and then one that is passed
// on the stack, whose address is that of the overflow area. To a caller the two are alike.

// The va_list of x86-64 System V, and the register save area that it points to.
const (
	listSize                                    = 24
	gpOffset, fpOffset, overflowArea, savedArea = 0, 4, 8, 16
	gpEnd, fpEnd                                = 6 * 8, 6*8 + 8*16
)

// savedArguments is what va_start needs.
type savedArguments struct {
	gp, fp         uint64 // where the first free register of each kind is saved
	area, overflow value
}

// firstFree returns the offsets in the save area of the registers that follow the fixed parameters.
func firstFree(fixed []cabi.Piece) (gp, fp uint64) {
	fp = gpEnd
	for _, p := range fixed {
		switch {
		case p.Kind == cabi.Copy || p.Type == ir.X86FP80 || isWide(p.Type):
		case p.Kind == cabi.Lanes || p.Type.IsFloat():
			fp = min(fp+16, fpEnd)
		case gp+8*uint64(lower.Words(p.Type)) <= gpEnd:
			gp += 8 * uint64(lower.Words(p.Type))
		}
	}
	return gp, fp
}

func (g *generator) extraParameters(fixed []cabi.Piece) (params []jit.Ref) {
	gp, fp := firstFree(fixed)
	for ; gp < gpEnd; gp += 8 {
		params = append(params, g.t.New("param", g.ctype(ir.I64), jit.String(fmt.Sprint("_gp", gp/8))))
	}
	for ; fp < fpEnd; fp += 16 {
		params = append(params, g.t.New("param", g.sse(), jit.String(fmt.Sprint("_xmm", (fp-gpEnd)/16))))
	}
	return append(params, g.t.New("param", g.onStack(24, 8), jit.String("_overflow")))
}

func (f *function) saveArguments(fixed []cabi.Piece, params []jit.Ref) {
	area := f.local(f.bytes(fpEnd), "_saved")
	f.t.Call("lvalue_set_alignment", area, jit.Int(16))
	s := &savedArguments{area: f.addressOf(area), overflow: f.hide(f.addressOf(params[len(params)-1]))}
	s.gp, s.fp = firstFree(fixed)
	for at := s.gp; at < gpEnd; at += 8 {
		f.store(f.offset(s.area, at), value{ir.I64, params[0]})
		params = params[1:]
	}
	for at := s.fp; at < fpEnd; at += 16 {
		f.store(f.offset(s.area, at), value{ir.FP128, f.bitcast(params[0], f.ctype(ir.FP128))})
		params = params[1:]
	}
	f.saved = s
}

func (f *function) startList(list value) {
	f.store(f.offset(list, gpOffset), f.int(ir.I32, f.saved.gp))
	f.store(f.offset(list, fpOffset), f.int(ir.I32, f.saved.fp))
	f.store(f.offset(list, overflowArea), f.saved.overflow)
	f.store(f.offset(list, savedArea), f.saved.area)
}

// nextArgument advances a list past one argument, and returns that argument's address.
func (f *function) nextArgument(list value, t varargs.Type) value {
	address, done := f.temp(ir.Ptr), f.newBlock()
	if t.Size <= 16 && t.Kind != varargs.X87 {
		field := f.offset(list, gpOffset)
		step := ir.AlignUp(t.Size, 8)
		end := uint64(gpEnd)
		if t.Kind == varargs.Float || t.Kind == varargs.Vector {
			field = f.offset(list, fpOffset)
			step = 16
			end = fpEnd
		}
		at := f.load(ir.I32, field)
		inRegister := f.newBlock()
		onStack := f.newBlock()
		f.branch(f.compare(ir.IntULE, at, f.int(ir.I32, end-step)), inRegister, onStack)
		f.at = inRegister
		f.set(address.x, f.index(f.load(ir.Ptr, f.offset(list, savedArea)), f.resize(at, ir.I64)).x)
		f.store(field, f.op(jit.Plus, at, f.int(ir.I32, step)))
		f.jump(done)
		f.at = onStack
	}
	next := f.load(ir.Ptr, f.offset(list, overflowArea))
	if t.Size > 8 && (t.Size <= 16 || t.Kind == varargs.Vector) {
		next = f.index(next, f.op(jit.And, f.reinterpret(next, ir.I64), f.word(8)))
	}
	f.set(address.x, next.x)
	f.store(f.offset(list, overflowArea), f.offset(address, ir.AlignUp(t.Size, 8)))
	f.jump(done)
	f.at = done
	return address
}
