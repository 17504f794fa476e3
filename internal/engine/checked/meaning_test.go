package checked

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"irlab/internal/engine"
	"irlab/internal/engine/enginetest"
	"irlab/internal/engine/lower"
	"irlab/internal/ir"
	"irlab/internal/sem"
)

// forEachCase calls test with each operation on each type, and a way to run it on scalars with unknown bits.
func forEachCase(t *testing.T, test func(c enginetest.Case, apply func([]sem.Partial) ([]engine.Scalar, bool))) {
	for _, typ := range enginetest.Types {
		if testing.Short() && typ != "i8" && typ != "float" {
			continue
		}
		_, cases := enginetest.Cases(t, typ)
		p, _ := New(cases[0].Func.Module(), Options{})
		m := p.NewMachine(engine.Options{})
		for _, c := range cases {
			test(c, func(input []sem.Partial) (_ []engine.Scalar, undefined bool) {
				result, err := m.Call(t.Context(), c.Func, arguments(c.Func, input)...)
				if err != nil && !kindOf(err).IsUndefined() {
					t.Fatal(err)
				}
				if err != nil {
					m = p.NewMachine(engine.Options{})
				}
				return result.Value.Parts, err != nil
			})
		}
	}
}

func arguments(f *ir.Func, input []sem.Partial) (args []engine.Value) {
	for _, t := range f.Sig.Fields {
		arg := engine.Value{Type: t}
		for _, scalar := range sem.Scalars(t) {
			var s engine.Scalar
			for i := range lower.Words(scalar) {
				s.Bits = append(s.Bits, input[0].Bits.Word(i))
				s.Undefined = append(s.Undefined, input[0].Unknown.Word(i))
			}
			arg.Parts = append(arg.Parts, s)
			input = input[1:]
		}
		args = append(args, arg)
	}
	return args
}

func exactly(input []sem.BitVec) (known []sem.Partial) {
	for _, v := range input {
		known = append(known, sem.Exactly(v))
	}
	return known
}

// Unlike the other engines, this one must also find all the poison and undefined behaviour, and no more.
func TestFastPathsAgreeWithSem(t *testing.T) {
	forEachCase(t, func(c enginetest.Case, apply func([]sem.Partial) ([]engine.Scalar, bool)) {
		meaning, types := c.Meaning(), sem.Scalars(c.Func.Result())
		for _, input := range c.Inputs() {
			want := meaning(input)
			scalars, undefined := apply(exactly(input))
			var got []sem.BitVec
			var poison []bool
			for i, s := range scalars {
				got = append(got, sem.FromWords(types[i].Bits, s.Bits...))
				poison = append(poison, s.Undefined != nil)
			}
			if undefined != want.Undefined || !undefined && (!slices.Equal(poison, want.Poison) || !want.Allows(got)) {
				t.Errorf("%s on %v gives %v, poison %v, undefined %v; want poison %v, undefined %v", c.Text, input, got, poison, undefined, want.Poison, want.Undefined)
				return
			}
		}
	})
}

// A bit that is called defined must be the same whatever the undefined bits of the operands are.
func TestDefinedBitsDoNotDependOnUndefinedOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	forEachCase(t, func(c enginetest.Case, apply func([]sem.Partial) ([]engine.Scalar, bool)) {
		inputs := c.Inputs()
		for try := 0; try < 40 && !strings.HasPrefix(c.Text, "freeze"); try++ {
			vague := exactly(inputs[r.IntN(len(inputs))])
			concrete := slices.Clone(vague)
			for i, v := range vague {
				width := v.Bits.Width()
				vague[i].Unknown = sem.Uint(width, r.Uint64N(4)).Shl(r.UintN(uint(width)))
				concrete[i].Bits = v.Bits.Xor(vague[i].Unknown.And(sem.FromWords(width, r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64())))
			}
			claims, stopped := apply(vague)
			facts, undefined := apply(concrete)
			if undefined && !stopped {
				t.Fatalf("%s: %v is undefined behaviour, but %v passes", c.Text, concrete, vague)
			}
			for i := 0; i < len(claims) && !undefined; i++ {
				for w, bits := range claims[i].Bits {
					differ := bits ^ facts[i].Bits[w]
					if claims[i].Undefined != nil {
						differ &^= claims[i].Undefined[w]
					}
					if differ != 0 && !facts[i].Poison {
						t.Fatalf("%s: %v gives %v, but %v gives %v", c.Text, vague, claims, concrete, facts)
					}
				}
			}
		}
	})
}
