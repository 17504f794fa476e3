package passes_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"irlab/internal/base/testenv"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/passes"
	"irlab/passes/regalloc"
)

// A registerFile says which value each register holds.
type registerFile map[int]ir.Value

// A registerCheck runs a function on registers that hold names in place of numbers, along every path.
// It knows nothing of liveness or interference: an allocation is right if each operand is still in
// its register when it is read.
type registerCheck struct {
	register map[ir.Value]int
	atStart  map[*ir.Block]registerFile // what every path so far has left
	work     []*ir.Block
	flaw     string
}

func checkRegisters(f *ir.Func, r *regalloc.Report) string {
	k := &registerCheck{register: map[ir.Value]int{}, atStart: map[*ir.Block]registerFile{}}
	given := map[string]*int{}
	for _, v := range r.Values {
		given[v.Name] = v.Register
	}
	for v := range f.Locals() {
		if register := given[ir.Ref(v)]; register != nil {
			k.register[v] = *register
			if *register >= r.Registers {
				return ir.Ref(v) + " has a register that does not exist"
			}
		}
	}
	start := registerFile{}
	for _, p := range f.Params() {
		k.write(start, p)
	}
	k.arrive(f.Entry(), start)
	for ; len(k.work) > 0 && k.flaw == ""; k.work = k.work[1:] {
		k.run(k.work[0])
	}
	return k.flaw
}

func (k *registerCheck) write(file registerFile, v ir.Value) {
	if register, ok := k.register[v]; ok {
		file[register] = v
	}
}

func (k *registerCheck) read(file registerFile, v ir.Value, user *ir.Instr) {
	register, hasOne := k.register[v]
	in, isInstr := v.(*ir.Instr)
	_, isParam := v.(*ir.Param)
	switch {
	case hasOne && file[register] != v:
		k.flaw = fmt.Sprintf("r%d may not hold %s at %s", register, asm.Operand(v), asm.Brief(user))
	case hasOne, !isInstr && !isParam:
	// Only the frame's own places, and what goes straight to or from a spill slot, may do without.
	case isInstr && (in.Op == ir.OpAlloca || in.Op == ir.OpLoad && isSpillSlot(in.Address())):
	case isParam && user.Op == ir.OpStore && isSpillSlot(user.Address()):
	default:
		k.flaw = asm.Operand(v) + " has no register"
	}
}

func isSpillSlot(v ir.Value) bool {
	in, ok := v.(*ir.Instr)
	return ok && in.Meta.Get("regalloc.slot") != nil
}

func (k *registerCheck) run(b *ir.Block) {
	file := maps.Clone(k.atStart[b])
	for in := b.FirstNonPhi(); in != nil; in = in.Next() {
		if in.Op == ir.OpDebug {
			continue
		}
		for _, v := range in.Operands() {
			k.read(file, v, in)
		}
		k.write(file, in)
	}
	for next := range b.Succs() {
		after := maps.Clone(file)
		for phi := range next.Phis() {
			k.read(file, phi.IncomingFrom(b), phi)
			k.write(after, phi)
		}
		k.arrive(next, after)
	}
}

func (k *registerCheck) arrive(b *ir.Block, file registerFile) {
	known, seen := k.atStart[b]
	size := len(known)
	if seen {
		maps.DeleteFunc(known, func(register int, v ir.Value) bool { return file[register] != v })
	} else {
		k.atStart[b] = file
	}
	if !seen || len(known) < size {
		k.work = append(k.work, b)
	}
}

func colourAndCheck(t *testing.T, j *ir.Journal, option string) {
	t.Helper()
	for f := range j.Module().Definitions() {
		r, err := regalloc.Colour(j, f, strings.Split(option, ";"))
		if err != nil {
			t.Fatal(err)
		}
		if flaw := checkRegisters(f, r); flaw != "" {
			t.Fatalf("%s: %s in\n%s", option, flaw, asm.Func(f))
		}
	}
}

func TestRegistersHoldTheirValues(t *testing.T) {
	spills := 0
	for seed := range uint64(tangles(12)) {
		text := tangledProgram(seed, 3)
		j := mustParse(t, text)
		want := behaviour(t, j.Module(), 1_000_000)
		walkThrough(t, j, []string{"mem2reg", "mem2reg,inline,gvn,loop-rotate,licm,simplifycfg"}[seed%2], passes.ToEnd)
		option := []string{"registers=1", "registers=2", "registers=3", "registers=4", "registers=3;no-coalesce"}[seed%5]
		walkThrough(t, j, "regalloc<"+option+">", passes.ToEnd)
		colourAndCheck(t, j, option)
		if got := behaviour(t, j.Module(), 1_000_000); got != want {
			t.Errorf("seed %d: with spill code it prints\n%s\nwant\n%s", seed, got, want)
		}
		spills += strings.Count(asm.Module(j.Module()), "!regalloc.slot")
	}
	if spills == 0 {
		t.Error("nothing was spilled")
	}
}

func TestRegistersOfCompiledPrograms(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts clang")
	}
	for _, file := range []string{"exceptions.cpp", "programs/machine.c", "programs/vectors.c"} {
		text := testenv.Output(t, "", "clang-19", "-g", "-O2", "-S", "-emit-llvm", "-o", "-", "testdata/"+file)
		j := mustParse(t, text)
		walkThrough(t, j, "regalloc<registers=3>", passes.ToEnd)
		colourAndCheck(t, j, "registers=3")
		if got, want := testenv.Output(t, asm.Module(j.Module()), "lli-19", "-O0"), testenv.Output(t, text, "lli-19", "-O0"); got != want {
			t.Errorf("%s prints\n%s\nwant\n%s", file, got, want)
		}
	}
}

func TestRegisterCheckFindsAClash(t *testing.T) {
	j := mustParse(t, "define i32 @f(i32 %a, i32 %b) {\n%c = add i32 %a, %b\n%d = mul i32 %c, %a\nret i32 %d\n}")
	f := j.Module().Func("f")
	r, err := regalloc.Colour(j, f, nil)
	if err != nil || checkRegisters(f, r) != "" || r.Used != 2 {
		t.Fatalf("%+v, %v", r, err)
	}
	r.Values[2].Register = r.Values[0].Register
	if flaw := checkRegisters(f, r); !strings.Contains(flaw, "may not hold %a") {
		t.Errorf("giving %%c the register of %%a is found to be %q", flaw)
	}
}
